"""three.js in headless Chromium. This side hands over the arrays; web/three.js draws and times."""

import json
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np

from benchmarks.contestants import Contestant, glsl
from benchmarks.contestants.chromium import Page
from benchmarks.contestants.tiling import Crowd, merged_tiles
from benchmarks.scenes import view

FOLDER = Path(__file__).parents[1]
BUILD = FOLDER / "node_modules/three/build"
if not BUILD.exists():
    raise ModuleNotFoundError(f"{BUILD} is missing", name="three")

ARRAY_TYPES = {"float32": "Float32Array", "uint16": "Uint16Array", "uint8": "Uint8Array"}
INPUTS = ("position", "normal", "color", "mvp")


class Three(Contestant):
    changes = None  # what the page's style is told before a frame

    def __init__(self, world, size):
        self.world = world
        self.page = Page(size)
        folder = Path(self.page.cleanup.enter_context(tempfile.TemporaryDirectory()))
        (folder / "build").symlink_to(BUILD)
        (folder / "web").symlink_to(FOLDER / "contestants/web")
        with (folder / "arrays.bin").open("wb") as self.arrays:
            scene = {
                "size": size,
                "fov": view.FOV,
                "light": [view.SUN, view.INTENSITY, view.AMBIENT],
                "background": view.BACKGROUND,
                "hud": world.hud and self.hud(),
                **self.describe(),
            }
        (folder / "scene.json").write_text(json.dumps(scene))
        handler = partial(SimpleHTTPRequestHandler, directory=folder)
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.page.open(f"http://127.0.0.1:{server.server_port}/web/")
        self.renderer = self.page.evaluate(
            "import('./three.js').then(async m => (globalThis.bench = await m.start()).driver)"
        )

    @staticmethod
    def hud():
        return [view.HUD_SIZE, view.HUD_TEXT_SIZE, view.HUD_LINE_HEIGHT, view.HUD_MARGIN]

    def store(self, array):
        start = self.arrays.tell()
        self.arrays.write(array.tobytes() + bytes(-array.nbytes % 4))
        return [ARRAY_TYPES[array.dtype.name], start, array.size]

    def store_shape(self, shape):
        colors, triangles = view.linear_bytes(shape.colors), shape.triangles.astype(np.uint16)
        return [self.store(array) for array in (*shape[:2], colors, triangles)]

    def store_moves(self):
        return self.world.moves is not None and [self.store(move) for move in self.world.moves]

    def measure(self, index):
        request = json.dumps([index, self.world.view(index), view.hud_lines(index), self.changes])
        return self.page.evaluate(f"bench.measure(...{request})")

    def picture(self):
        return self.page.picture()

    def close(self):
        self.page.close()


class Natural(Three):
    """A Mesh per object, with MeshLambertMaterial."""

    def describe(self):
        world, count = self.world, len(self.world.positions)
        yaws = np.zeros(count) if world.yaws is None else world.yaws
        scales = np.ones(count) if world.scales is None else world.scales
        objects = np.column_stack([world.shape_of, world.positions, yaws, scales])
        return {
            "style": "natural",
            "moves": self.store_moves(),
            "shapes": [self.store_shape(shape) for shape in world.shapes],
            "objects": self.store(objects.astype(np.float32)),
        }


class Expert(Three):
    """Merged tiles or one InstancedBufferGeometry, with a RawShaderMaterial."""

    def describe(self):
        placement = glsl.placement_of(self.world)
        described = {"style": placement, "shader": [glsl.vertex(placement, INPUTS), glsl.FRAGMENT]}
        if not self.world.is_crowd:
            tiles, shapes = merged_tiles(self.world, self.store_shape)
            return {**described, "shapes": shapes, "bounds": tiles.bounds.tolist()}
        crowd = Crowd(self.world)
        described["moves"] = self.store_moves()
        described |= {"shapes": [self.store_shape(crowd.shape)], "capacity": crowd.capacity}
        if crowd.is_turned:
            described["bounds"] = crowd.tiles.bounds.tolist()
            described["records"] = [self.store(records) for records in crowd.records]
        return described

"""Draw the picture of each example in docs/images. It imports Ray, and starts no cluster."""

import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import PIL.Image
import PIL.ImageDraw

import stillmesh as sm

ROOT = Path(__file__).parents[1]
SIZE = 960, 540


def load(name):
    return runpy.run_path(str(ROOT / "examples" / f"{name}.py"))


def shoot(update, *keys, time=0.0, camera=None):
    frame = sm.Frame()
    update(frame, sm.Tick(time=time, dt=0.05, size=SIZE, keys=frozenset(keys)))
    with sm.Offscreen(*SIZE, samples=4) as screen:
        return PIL.Image.fromarray(screen.render(frame, camera).color[..., :3])


def one_frame_of(name, time):
    """For an example that calls `sm.run` as it is loaded."""
    pictures = []

    def run(update, screen=None):
        pictures.append(shoot(update, time=time, camera=screen and screen.orbit_start))

    with mock.patch("stillmesh.run", run):
        load(name)
    return pictures[0]


def arm():
    """A screenshot, since controls are no part of a frame."""
    sys.path.append(str(ROOT / "tests"))
    import chromium

    command = [sys.executable, ROOT / "examples" / "arm.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            with chromium.launch() as browser, chromium.open_page(browser, SIZE, scale=2) as page:
                page.goto(child.stdout.readline().split()[1])
                for step in range(12):
                    page.get_by_role("slider", name="elbow").fill(f"{step / 40:g}")
                page.wait_for_timeout(2000)
                shot = PIL.Image.fromarray(chromium.decode(page.screenshot())[..., :3])
                return shot.reduce(2)
        finally:
            child.kill()


def racer():
    game = load("racer")["Racer"]()
    game.state, game.clock, game.score, game.speed = "racing", 9.4, 900, 38
    game.progress += 300 + np.array([0, 5, 14, 26])
    game.position, heading = game.track.at(game.progress[0], 0.5)
    game.heading, game.view_heading = heading + 0.2, heading + 0.05
    return shoot(game.update, "up")


def maze():
    game = load("maze")["Maze"]()
    game.state, game.left, game.score, game.crystals = "playing", 104, 700, game.crystals[:0]
    game.seen[:9] = True
    game.position[::2], game.yaw, game.pitch = (21.5, 22), 3.95, 0.1
    game.seen[7, 7] = False  # so that the chart is drawn again
    return shoot(game.update, time=1)


def ray_dataset():
    """Two views: each one's picture with its boxes, and beside it its ids or its depth."""
    program = load("ray_dataset")
    photographer = program["Photographer"](program["make_world"]())
    sheet = PIL.Image.new("RGB", (960, 640))
    for row, (image, objects) in enumerate(zip(*photographer.shoot(range(2)), strict=True)):
        picture = PIL.Image.fromarray(image.color[..., :3])
        for thing in objects:
            PIL.ImageDraw.Draw(picture).rectangle(thing["box"], outline="white")
        palette = np.random.default_rng(0).integers(60, 256, (256, 3), np.uint8)
        palette[0] = 24
        nearness = (255 * image.depth.min() / image.depth).astype(np.uint8)
        sheet.paste(picture, (0, 320 * row))
        sheet.paste(PIL.Image.fromarray(nearness if row else palette[image.ids]), (480, 320 * row))
    photographer.screen.close()
    return sheet


def coco_dataset():
    """One picture of the tests' robot, with its boxes and the outlines of its masks."""
    sys.path.append(str(ROOT / "tests"))
    from model_fixtures import write_robot

    program = load("coco_dataset")
    with tempfile.TemporaryDirectory() as folder:
        robot = sm.load(write_robot(Path(folder) / "robot.glb"))
    photographer = program["Photographer"]([robot], sm.Environment(program["SKY"]), 0)
    with photographer.screen:
        _, image, _ = photographer.shoot(2)
    color, ids = image.color[..., :3].copy(), image.ids
    color[(ids != np.roll(ids, 1, 0)) | (ids != np.roll(ids, 1, 1))] = 0, 255, 255
    picture = PIL.Image.fromarray(color)
    for box in image.boxes().values():
        PIL.ImageDraw.Draw(picture).rectangle(box, outline="white")
    return picture


def simulations():
    """Half of the last sheet of pictures."""
    with tempfile.TemporaryDirectory() as folder, mock.patch("sys.argv", ["", folder]):
        return PIL.Image.fromarray(load("simulations")["sheet"][:512, :, :3])


def robots():
    """The example's arm in fifteen states, from one call of `render_many`."""
    robot, random = sm.load(ROOT / "examples" / "arm.urdf"), np.random.default_rng(3)
    rows, columns = 3, 5
    views = np.arange(rows * columns)
    camera = sm.Camera((1.1, -1.5, 1.5), (0.12, 0, 0.42), up=(0, 0, 1), fov=31)
    lighting = sm.Lighting(sun=sm.Sun((-0.3, 0.6, -1), intensity=0.7, shadows=True), ambient=0.35)
    frame = sm.Frame(camera, lighting=lighting)
    floors = random.uniform((0.3, 0.38, 0.45), (0.42, 0.5, 0.62), (len(views), 3))
    below = np.tile((0, 0, -0.05), (len(views), 1))
    frame.draw_many(sm.Mesh.box((16, 16, 0.1)), below, colors=floors, views=views)
    cubes = random.uniform((0.2, -0.15, 0.04), (0.4, 0.3, 0.04), (len(views), 3))
    frame.draw_many(sm.Mesh.box(0.08), cubes, colors="gold", views=views)
    joints = random.uniform(-0.8, 0.8, (len(views), len(robot.joints))) * (1.6, 0.6, 1, 1)
    frame.draw_many(robot, joints=joints, views=views)
    with sm.Offscreen(SIZE[0] // columns, SIZE[1] // rows, samples=4) as screen:
        tiles = screen.render_many(frame).color[..., :3]
    return PIL.Image.fromarray(np.vstack([np.hstack(row) for row in np.split(tiles, rows)]))


def section():
    return shoot(
        load("section")["update"], camera=sm.Camera((1.1, 0.7, 1.7), (0, -0.05, -0.2), fov=40)
    )


if __name__ == "__main__":
    folder = ROOT / "docs" / "images"
    folder.mkdir(exist_ok=True)
    pictures = {"hello": one_frame_of("hello", 0.6), "warehouse": one_frame_of("warehouse", 3)}
    pictures["turntable"] = one_frame_of("turntable", 0)
    pictures["coco_dataset"] = coco_dataset()
    pictures |= {
        make.__name__: make()
        for make in (arm, racer, maze, ray_dataset, simulations, robots, section)
    }
    for name, picture in pictures.items():
        picture.save(folder / f"{name}.jpg", quality=80, optimize=True)

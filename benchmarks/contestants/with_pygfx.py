"""pygfx on wgpu, which is Vulkan on Linux."""

import math

import numpy as np
import pygfx as gfx

from benchmarks.contestants import Contestant
from benchmarks.contestants.tiling import Crowd, merged_tiles
from benchmarks.scenes import view


def geometry(shape):
    return gfx.Geometry(
        positions=shape.positions.copy(),
        normals=shape.normals.copy(),
        colors=view.linear_bytes(shape.colors[:, :3]) / np.float32(255),
        indices=shape.triangles.astype(np.uint32),
    )


def matte(**options):
    # There is no matte material. Black specular still shines at grazing angles unless narrowed.
    return gfx.MeshPhongMaterial(specular="#000", shininess=1e6, side="front", **options)


class Pygfx(Contestant):
    def __init__(self, world, size):
        self.world, self.size = world, size
        target = gfx.Texture(dim=2, size=(*size, 1), format="rgba8unorm-srgb")
        self.painter = gfx.WgpuRenderer(target, pixel_ratio=1, ppaa="none")
        self.scene = gfx.Scene()
        self.scene.add(gfx.Background.from_color(view.BACKGROUND))
        sun = gfx.DirectionalLight(intensity=math.pi * view.INTENSITY)
        sun.local.position = np.negative(view.SUN)
        self.scene.add(sun, gfx.AmbientLight(intensity=math.pi * view.AMBIENT))
        self.material = matte(color_mode="vertex")
        self.camera = gfx.PerspectiveCamera(view.FOV)
        self.text = self.add_hud() if world.hud else None

    def add_hud(self):
        self.overlay = gfx.Scene()
        self.flat = gfx.ScreenCoordsCamera(invert_y=True)
        width, height = view.HUD_SIZE
        panel = gfx.Mesh(gfx.plane_geometry(width, height), gfx.MeshBasicMaterial(color="#000"))
        panel.local.position = (width / 2, height / 2, 0)
        text = gfx.Text(text="", font_size=view.HUD_TEXT_SIZE, screen_space=True, anchor="top-left")
        text.local.position = (view.HUD_MARGIN, view.HUD_MARGIN, 0)
        panel.material.depth_test = text.material.depth_test = False
        self.overlay.add(panel, text)
        return text

    def draw(self, index):
        wanted = self.world.view(index)
        self.camera.depth_range = (wanted.near, wanted.far)
        self.camera.local.position = wanted.eye
        self.camera.look_at(wanted.target)
        self.update(index)
        self.painter.render(self.scene, self.camera, flush=False, clear=True)
        if self.text:
            self.text.set_text("\n".join(view.hud_lines(index)))
            self.painter.render(self.overlay, self.flat, flush=False, clear=False)
        self.pixels = self.painter.snapshot()
        return {}

    def picture(self):
        return self.pixels[:, :, :3]


class Natural(Pygfx):
    """A Mesh per object."""

    def __init__(self, world, size):
        super().__init__(world, size)
        geometries = [geometry(shape) for shape in world.shapes]
        self.objects = []
        for which, position, yaw, scale in world.placements():
            mesh = gfx.Mesh(geometries[which], self.material)
            mesh.local.position = position
            if world.yaws is not None:
                mesh.local.rotation = (0, math.sin(yaw / 2), 0, math.cos(yaw / 2))
                mesh.local.scale = scale
            self.objects.append(mesh)
        self.scene.add(*self.objects)

    def update(self, index):
        if self.world.moves is not None:
            for mesh, position in zip(self.objects, self.world.positions_at(index), strict=True):
                mesh.local.position = position


class Expert(Pygfx):
    """Merged tiles, hidden by hand since pygfx does not cull, or one InstancedMesh."""

    def __init__(self, world, size):
        super().__init__(world, size)
        if world.is_crowd:
            self.crowd = Crowd(world)
            shape = geometry(self.crowd.shape)
            self.instanced = gfx.InstancedMesh(shape, self.material, self.crowd.capacity)
            self.scene.add(self.instanced)
        else:
            self.tiles, self.meshes = merged_tiles(
                world, lambda tile: gfx.Mesh(geometry(tile), self.material)
            )
            self.scene.add(*self.meshes)

    def update(self, index):
        if not self.world.is_crowd:
            seen = self.tiles.visible(self.world.view(index), self.size)
            order = {tile: rank for rank, tile in enumerate(seen)}
            for tile, mesh in enumerate(self.meshes):
                mesh.visible, mesh.render_order = tile in order, order.get(tile, 0)
            return
        records, buffer = self.crowd.at(index, self.size), self.instanced.instance_buffer
        columns = buffer.data["matrix"][: len(records)]
        columns[:, 3, :3] = records[:, :3]
        if self.crowd.is_turned:
            cos, sin, scale = records[:, 3:].T
            columns[:, 0, 0] = columns[:, 2, 2] = cos * scale
            columns[:, 0, 2], columns[:, 2, 0], columns[:, 1, 1] = -sin * scale, sin * scale, scale
        buffer.update_range(0, len(records))
        buffer.draw_range = (0, len(records))

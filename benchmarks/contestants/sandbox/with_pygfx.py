"""pygfx on wgpu, which is Vulkan on Linux."""

import math
from collections import defaultdict

import numpy as np
import pygfx as gfx

from benchmarks.contestants.sandbox import Scripted
from benchmarks.contestants.with_pygfx import Pygfx, geometry, matte
from benchmarks.scenes import view
from benchmarks.scenes.playground import LINES

MOST_ALIKE = 32  # objects of one mesh and material, of which there are 5 on average


class Sandbox(Scripted, Pygfx):
    """The ground, the meshes and the lines, which both variants have alike."""

    def __init__(self, world, size):
        super().__init__(world, size)
        self.geometries = [geometry(shape) for shape in world.shapes]
        self.materials = [matte(color=color) for color in world.colors.tolist()]
        ends = np.zeros((2 * LINES, 3), np.float32)
        self.lines = gfx.Geometry(positions=ends, colors=ends.copy())
        pen = gfx.LineThinSegmentMaterial(color_mode="vertex")
        self.scene.add(gfx.Mesh(geometry(world.ground), self.material), gfx.Line(self.lines, pen))
        self.objects = {}

    def take(self, changes):
        self.changes = changes
        self.gone, self.new, self.moved = (objects.rows() for objects in changes[:3])

    def update(self, index):
        for number, shape in self.changes.edited.items():
            self.geometries[number].positions.set_data(shape.positions)
            self.geometries[number].normals.set_data(shape.normals)
        self.lines.positions.set_data(self.changes.lines.reshape(-1, 3))
        colors = view.to_linear(self.changes.line_colors / np.float32(255))
        self.lines.colors.set_data(colors.repeat(2, axis=0))


class Natural(Sandbox):
    """A Mesh for each object."""

    def update(self, index):
        super().update(index)
        self.scene.remove(*(self.objects.pop(number) for number, *_ in self.gone))
        for number, shape, material, _, _, scale in self.new:
            mesh = self.objects[number] = gfx.Mesh(self.geometries[shape], self.materials[material])
            mesh.local.scale = scale
            self.scene.add(mesh)
        for number, _, _, position, yaw, _ in self.new + self.moved:
            local = self.objects[number].local
            local.position, local.rotation = position, (0, math.sin(yaw / 2), 0, math.cos(yaw / 2))


class Expert(Sandbox):
    """An InstancedMesh for each mesh and material, since its instances have no colour."""

    def __init__(self, world, size):
        super().__init__(world, size)
        self.members = defaultdict(dict)
        for shape, each in enumerate(self.geometries):
            for number, material in enumerate(self.materials):
                mesh = self.objects[shape, number] = gfx.InstancedMesh(each, material, MOST_ALIKE)
                mesh.visible = False
                self.scene.add(mesh)

    def update(self, index):
        super().update(index)
        for number, shape, material, *_ in self.gone:
            del self.members[shape, material][number]
        for number, shape, material, position, yaw, scale in self.new + self.moved:
            cos, sin = scale * math.cos(yaw), scale * math.sin(yaw)
            columns = (cos, 0, -sin, 0), (0, scale, 0, 0), (sin, 0, cos, 0), (*position, 1)
            self.members[shape, material][number] = columns
        for key in {row[1:3] for row in self.gone + self.new + self.moved}:
            mesh, matrices = self.objects[key], list(self.members[key].values())
            mesh.visible = bool(matrices)
            if matrices:
                mesh.instance_buffer.data["matrix"][: len(matrices)] = matrices
                mesh.instance_buffer.update_range(0, len(matrices))
                mesh.instance_buffer.draw_range = 0, len(matrices)

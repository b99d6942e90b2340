"""raylib, through its raw cffi binding."""

import math

import numpy as np
import raylib as rl
from raylib import ffi

from benchmarks.contestants import glsl
from benchmarks.contestants import with_raylib as common
from benchmarks.contestants.sandbox import Scripted, instancing
from benchmarks.contestants.with_raylib import INPUTS, Raylib, upload
from benchmarks.scenes import view

POSITIONS, NORMALS = 0, 2  # among a mesh's buffers


def edit(meshes, edited):
    for number, shape in edited.items():
        for buffer, array in ((POSITIONS, shape.positions), (NORMALS, shape.normals)):
            rl.UpdateMeshBuffer(meshes[number], buffer, ffi.from_buffer(array), array.nbytes, 0)


def line_calls(changes):
    """The arguments of each DrawLine3D."""
    colors = np.insert(changes.line_colors, 3, 255, axis=1).tolist()
    return [(*ends, color) for ends, color in zip(changes.lines.tolist(), colors, strict=True)]


class Natural(Scripted, Raylib):
    """A DrawModelEx for each object, with its material as the tint, and a DrawLine3D a line."""

    def __init__(self, world, size):
        super().__init__(world, size, glsl.vertex("painted", INPUTS))
        self.meshes = [upload(shape) for shape in (*world.shapes, world.ground)]
        self.models = [rl.LoadModelFromMesh(mesh) for mesh in self.meshes]
        for model in self.models:
            model.materials[0].shader = self.shader
        tints = view.linear_bytes(np.rint(world.colors * 255).astype(int)).tolist()
        self.tints = [ffi.new("Color *", (*tint, 255))[0] for tint in tints]
        self.up, self.objects = ffi.new("Vector3 *", (0, 1, 0))[0], {}

    def take(self, changes):
        self.gone, self.edited = changes.gone.numbers.tolist(), changes.edited
        self.placed, self.lines = changes.new.rows() + changes.moved.rows(), line_calls(changes)

    def draw_objects(self, index):
        for number in self.gone:
            del self.objects[number]
        for number, shape, material, position, yaw, scale in self.placed:
            placement = position, self.up, math.degrees(yaw), (scale,) * 3
            self.objects[number] = (self.models[shape], *placement, self.tints[material])
        edit(self.meshes, self.edited)
        for arguments in self.objects.values():
            rl.DrawModelEx(*arguments)
        rl.DrawModel(self.models[-1], (0, 0, 0), 1.0, rl.WHITE)
        for arguments in self.lines:
            rl.DrawLine3D(*arguments)
        return {}


class Expert(Scripted, Raylib):
    """An instanced call through rlgl for each mesh. rlgl batches the lines."""

    def __init__(self, world, size):
        super().__init__(world, size, glsl.vertex("tinted", INPUTS))
        self.instances, names = instancing.Instances(world), instancing.INSTANCE.names
        self.meshes = [upload(shape) for shape in (*world.shapes, world.ground)]
        self.buffers = [
            common.add_instances(mesh, self.shader, names, world.count) for mesh in self.meshes
        ]

    def take(self, changes):
        self.changes = changes
        self.lines = [
            (ffi.new("Vector3 *", a)[0], ffi.new("Vector3 *", b)[0], ffi.new("Color *", color)[0])
            for a, b, color in line_calls(changes)
        ]

    def draw_objects(self, index):
        self.instances.apply(self.changes)
        edit(self.meshes, self.changes.edited)
        seen = *self.instances.visible(self.world.view(index), self.size), instancing.GROUND
        common.enable(self.shader)
        for mesh, buffer, records in zip(self.meshes, self.buffers, seen, strict=True):
            common.draw_instances(mesh, buffer, records)
        for arguments in self.lines:
            rl.DrawLine3D(*arguments)
        return {}

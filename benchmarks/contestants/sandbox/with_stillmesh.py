"""stillmesh, written the plain way: a handle for each object, and a call for each line."""

import stillmesh as sm
from benchmarks.contestants import with_stillmesh
from benchmarks.contestants.sandbox import Scripted
from benchmarks.contestants.with_stillmesh import mesh_of, quaternions


class Recorder(with_stillmesh.Recorder):
    def __init__(self, world):
        self.world, self.scene, self.handles = world, sm.Scene(), {}
        self.meshes = [mesh_of(shape) for shape in world.shapes]
        self.materials = [sm.Material(color=color) for color in world.colors.tolist()]
        self.scene.add(mesh_of(world.ground))

    def take(self, changes):
        gone, new, moved, self.edited, lines, colors = changes
        self.gone = gone.numbers.tolist()
        self.new, self.moved = (
            each._replace(yaws=quaternions(each.yaws)).rows() for each in (new, moved)
        )
        self.lines = list(zip(lines.tolist(), map(tuple, (colors / 255).tolist()), strict=True))

    def draw(self, frame, index):
        for number in self.gone:
            self.handles.pop(number).remove()
        for number, mesh, material, position, rotation, scale in self.new:
            self.handles[number] = self.scene.add(
                self.meshes[mesh], position, rotation, scale, material=self.materials[material]
            )
        for number, _, _, position, rotation, _ in self.moved:
            self.handles[number].update(position, rotation)
        for number, shape in self.edited.items():
            with self.meshes[number].edit() as data:
                data.positions[:], data.normals[:] = shape.positions, shape.normals
        frame.draw(self.scene)
        for ends, color in self.lines:
            frame.lines(ends, color)


class Recorded(Scripted):
    recording = Recorder

    def take(self, changes):
        self.recorder.take(changes)


class Plain(Recorded, with_stillmesh.Plain):
    pass

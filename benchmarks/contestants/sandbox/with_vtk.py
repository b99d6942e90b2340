"""VTK on its EGL window."""

import math

import numpy as np
from vtkmodules import vtkRenderingCore as core
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData

from benchmarks.contestants.sandbox import Scripted, instancing
from benchmarks.contestants.with_vtk import (
    Vtk,
    add_arrays,
    glyph_mapper,
    mapper_of,
    points,
    poly_data,
)
from benchmarks.scenes import view
from benchmarks.scenes.playground import LINES


class Sandbox(Scripted, Vtk):
    """The ground, the meshes and the lines, which both variants have alike."""

    def __init__(self, world, size):
        super().__init__(world, size)
        self.add(mapper_of(world.ground))
        self.meshes = [poly_data(shape) for shape in world.shapes]
        for mesh in self.meshes:
            mesh.GetPointData().SetScalars(None)
        cells, self.lines = vtkCellArray(), vtkPolyData()
        cells.SetData(2, numpy_to_vtk(np.arange(2 * LINES, dtype=np.int32), deep=True))
        self.lines.SetLines(cells)
        mapper, actor = core.vtkPolyDataMapper(), core.vtkActor()
        mapper.SetInputData(self.lines)
        actor.SetMapper(mapper)
        actor.GetProperty().LightingOff()
        self.scene.AddActor(actor)

    def update(self, index):
        changes = self.changes
        for number, shape in changes.edited.items():
            self.meshes[number].SetPoints(points(shape.positions))
            self.meshes[number].GetPointData().SetNormals(numpy_to_vtk(shape.normals, deep=True))
        self.lines.SetPoints(points(changes.lines.reshape(-1, 3)))
        colors = numpy_to_vtk(changes.line_colors.repeat(2, axis=0), deep=True)
        self.lines.GetPointData().SetScalars(colors)


class Natural(Sandbox):
    """An actor for each object, a mapper for each mesh, and a property for each material."""

    def __init__(self, world, size):
        super().__init__(world, size)
        self.mappers, self.actors = [core.vtkPolyDataMapper() for _ in self.meshes], {}
        for mapper, mesh in zip(self.mappers, self.meshes, strict=True):
            mapper.SetInputData(mesh)
        self.materials = [self.painted(tint) for tint in view.to_linear(world.colors)]

    def take(self, changes):
        self.changes, self.gone = changes, changes.gone.numbers.tolist()
        self.new, self.moved = changes.new.rows(), changes.moved.rows()

    def update(self, index):
        super().update(index)
        for number in self.gone:
            self.scene.RemoveActor(self.actors.pop(number))
        for number, shape, material, _, _, scale in self.new:
            actor = self.actors[number] = self.add(self.mappers[shape])
            actor.SetProperty(self.materials[material])
            actor.SetScale(scale)
        for number, _, _, position, yaw, _ in self.new + self.moved:
            self.actors[number].SetPosition(position)
            self.actors[number].SetOrientation(0, math.degrees(yaw), 0)


class Expert(Sandbox):
    """A vtkGlyph3DMapper for each mesh."""

    def __init__(self, world, size):
        super().__init__(world, size)
        self.instances = instancing.Instances(world)
        self.centers = [vtkPolyData() for _ in self.meshes]
        for mesh, centers in zip(self.meshes, self.centers, strict=True):
            mapper = glyph_mapper(mesh, centers, True)
            mapper.ScalarVisibilityOn()
            self.add(mapper)

    def update(self, index):
        super().update(index)
        self.instances.apply(self.changes)
        seen = self.instances.visible(self.world.view(index), self.size)
        for centers, records in zip(self.centers, seen, strict=True):
            angles = np.zeros((len(records), 3), np.float32)
            angles[:, 1] = np.degrees(np.arctan2(records[:, 4], records[:, 3]))
            centers.SetPoints(points(records[:, :3]))
            add_arrays(centers, angles=angles, scale=records[:, 5])
            tints = (records[:, 6:] * 255 + 0.5).astype(np.uint8)
            centers.GetPointData().SetScalars(numpy_to_vtk(tints, deep=True))

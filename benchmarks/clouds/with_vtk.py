"""VTK on its EGL window: one poly-vertex for a cloud, and "surface with edges" for a mesh."""

import numpy as np
from vtkmodules import vtkRenderingCore as core
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkRenderingOpenGL2 import vtkEGLRenderWindow

from benchmarks.clouds import scenes
from benchmarks.contestants.with_vtk import points


class Vtk:
    def __init__(self, survey):
        positions, colors, triangles = survey
        data, cells, actor = vtkPolyData(), vtkCellArray(), core.vtkActor()
        data.SetPoints(points(positions))
        data.GetPointData().SetScalars(numpy_to_vtk(colors, deep=True))
        look = actor.GetProperty()
        look.LightingOff()
        if triangles is None:
            numbers = np.arange(len(positions), dtype=np.int32)
            cells.SetData(len(positions), numpy_to_vtk(numbers, deep=True))
            data.SetVerts(cells)
            look.SetPointSize(scenes.POINT_SIZE)
        else:
            cells.SetData(3, numpy_to_vtk(triangles.astype(np.int32).ravel(), deep=True))
            data.SetPolys(cells)
            look.BackfaceCullingOn()
            look.EdgeVisibilityOn()
            look.SetEdgeColor(0.5, 0.5, 0.5)
        mapper = core.vtkPolyDataMapper()
        mapper.SetInputData(data)
        mapper.SetColorModeToDirectScalars()
        mapper.StaticOn()
        actor.SetMapper(mapper)
        self.scene, self.window = core.vtkRenderer(), vtkEGLRenderWindow()
        self.scene.AddActor(actor)
        self.window.SetSize(scenes.SIZE)
        self.window.SetMultiSamples(0)
        self.window.SetOffScreenRendering(True)
        self.window.SwapBuffersOff()
        self.window.AddRenderer(self.scene)

    def render(self, eye, target):
        camera, (width, height) = self.scene.GetActiveCamera(), scenes.SIZE
        camera.SetPosition(eye)
        camera.SetFocalPoint(target)
        camera.SetViewUp(scenes.UP)
        camera.SetViewAngle(scenes.FOV)
        camera.SetClippingRange(scenes.NEAR, scenes.FAR)
        self.window.Render()
        pixels = vtkUnsignedCharArray()
        self.window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, pixels, 0)
        return vtk_to_numpy(pixels).reshape(height, width, 4)[::-1]

    def close(self):
        self.window.Finalize()

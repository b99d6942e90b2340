"""VTK on its EGL window."""

import math

import numpy as np
import vtkmodules.vtkRenderingFreeType  # noqa: F401  (importing it registers the text renderer)
from vtkmodules import vtkRenderingCore as core
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkRenderingOpenGL2 import vtkEGLRenderWindow, vtkOpenGLShaderProperty

from benchmarks.contestants import Contestant
from benchmarks.contestants.tiling import Crowd, merged_tiles
from benchmarks.scenes import view

# VTK's plain shading writes linear light as it is; this encodes it, after the stock code.
ENCODE = """//VTK::Light::Impl
gl_FragData[0].rgb = 1.055 * pow(gl_FragData[0].rgb, vec3(1.0 / 2.4)) - 0.055;
"""


def points(positions):
    made = vtkPoints()
    made.SetData(numpy_to_vtk(positions, deep=True))
    return made


def poly_data(shape):
    cells = vtkCellArray()
    cells.SetData(3, numpy_to_vtk(shape.triangles.astype(np.int32).ravel(), deep=True))
    data = vtkPolyData()
    data.SetPoints(points(shape.positions))
    data.SetPolys(cells)
    data.GetPointData().SetNormals(numpy_to_vtk(shape.normals, deep=True))
    data.GetPointData().SetScalars(numpy_to_vtk(view.linear_bytes(shape.colors), deep=True))
    return data


def mapper_of(shape):
    mapper = core.vtkPolyDataMapper()
    mapper.SetInputData(poly_data(shape))
    mapper.SetColorModeToDirectScalars()
    mapper.StaticOn()
    return mapper


def glyph_mapper(source, centers, is_turned):
    """Instances of `source` at `centers`, which if turned have the arrays "angles" and "scale"."""
    mapper = core.vtkGlyph3DMapper()
    mapper.SetSourceData(source)
    mapper.SetInputData(centers)
    mapper.ScalarVisibilityOff()
    mapper.SetScaling(is_turned)
    mapper.SetOrient(is_turned)
    mapper.SetScaleModeToScaleByMagnitude()
    mapper.SetScaleArray("scale")
    mapper.SetOrientationModeToRotation()
    mapper.SetOrientationArray("angles")
    return mapper


def add_arrays(data, **arrays):
    for name, columns in arrays.items():
        array = numpy_to_vtk(columns, deep=True)
        array.SetName(name)
        data.GetPointData().AddArray(array)


class Vtk(Contestant):
    def __init__(self, world, size):
        self.world, self.size = world, size
        self.scene = core.vtkRenderer()
        self.scene.SetBackground(view.BACKGROUND)
        self.scene.TwoSidedLightingOff()
        sun = core.vtkLight()
        sun.SetPosition(0, 0, 0)
        sun.SetFocalPoint(view.SUN)
        self.scene.AddLight(sun)
        self.window = vtkEGLRenderWindow()
        self.window.SetSize(size)
        self.window.SetMultiSamples(0)
        self.window.SetOffScreenRendering(True)
        self.window.SwapBuffersOff()
        self.window.AddRenderer(self.scene)
        self.surface = core.vtkProperty()
        self.surface.SetAmbient(view.AMBIENT)
        self.surface.SetDiffuse(view.INTENSITY)
        self.surface.BackfaceCullingOn()
        self.encoding = vtkOpenGLShaderProperty()
        self.encoding.AddFragmentShaderReplacement("//VTK::Light::Impl", True, ENCODE, False)
        self.pixels = vtkUnsignedCharArray()
        self.text = self.add_hud() if world.hud else None

    def add(self, mapper):
        actor = core.vtkActor()
        actor.SetMapper(mapper)
        actor.SetProperty(self.surface)
        actor.SetShaderProperty(self.encoding)
        actor.ForceOpaqueOn()
        self.scene.AddActor(actor)
        return actor

    def painted(self, color):
        """The common surface, in a linear colour."""
        surface = core.vtkProperty()
        surface.DeepCopy(self.surface)
        surface.SetColor(color)
        return surface

    def add_hud(self):
        text = core.vtkTextActor()
        style = text.GetTextProperty()
        style.SetFontSize(view.HUD_TEXT_SIZE)
        style.SetVerticalJustificationToTop()
        style.SetBackgroundOpacity(1)
        text.SetPosition(view.HUD_MARGIN, self.size[1] - view.HUD_MARGIN)
        self.scene.AddViewProp(text)
        return text

    def draw(self, index):
        wanted, camera = self.world.view(index), self.scene.GetActiveCamera()
        camera.SetPosition(wanted.eye)
        camera.SetFocalPoint(wanted.target)
        camera.SetViewAngle(view.FOV)
        camera.SetClippingRange(wanted.near, wanted.far)
        if self.text:
            self.text.SetInput("\n".join(view.hud_lines(index)))
        self.update(index)
        self.window.Render()
        self.window.GetRGBACharPixelData(0, 0, self.size[0] - 1, self.size[1] - 1, 0, self.pixels)
        return {}

    def picture(self):
        return vtk_to_numpy(self.pixels).reshape(self.size[1], self.size[0], 4)[::-1, :, :3].copy()


class Natural(Vtk):
    """An actor per object, and a mapper per mesh."""

    def __init__(self, world, size):
        super().__init__(world, size)
        mappers = [mapper_of(shape) for shape in world.shapes]
        self.actors = []
        for which, position, yaw, scale in world.placements():
            actor = self.add(mappers[which])
            actor.SetPosition(position)
            actor.SetOrientation(0, math.degrees(yaw), 0)
            actor.SetScale(scale)
            self.actors.append(actor)

    def update(self, index):
        if self.world.moves is not None:
            positions = self.world.positions_at(index).tolist()
            for actor, position in zip(self.actors, positions, strict=True):
                actor.SetPosition(position)


def glyph_records(world):
    """(N, 7) rows of position, angles in degrees and scale."""
    level = np.zeros_like(world.yaws)
    return np.column_stack([world.positions, level, np.degrees(world.yaws), level, world.scales])


class Expert(Vtk):
    """An actor per merged tile, or vtkGlyph3DMapper, which instances."""

    def __init__(self, world, size):
        super().__init__(world, size)
        if not world.is_crowd:
            self.scene.GetCullers().GetLastItem().SetSortingStyleToFrontToBack()
            self.tiles, self.actors = merged_tiles(world, lambda tile: self.add(mapper_of(tile)))
            return
        self.crowd = Crowd(world, glyph_records)
        # A glyph has one colour, so there is a mapper for each colour of the shape.
        self.centers, shape = vtkPolyData(), self.crowd.shape
        face_colors = view.linear_bytes(shape.colors)[shape.triangles[:, 0], :3]
        for color in np.unique(face_colors, axis=0):
            part = poly_data(
                shape._replace(triangles=shape.triangles[(face_colors == color).all(1)])
            )
            part.GetPointData().SetScalars(None)
            mapper = glyph_mapper(part, self.centers, self.crowd.is_turned)
            self.add(mapper).SetProperty(self.painted(color / 255))

    def update(self, index):
        if not self.world.is_crowd:
            # VTK's own culler uses spheres, which keep more tiles than boxes do.
            seen = set(self.tiles.visible(self.world.view(index), self.size))
            for tile, actor in enumerate(self.actors):
                actor.SetVisibility(tile in seen)
            return
        records = self.crowd.at(index, self.size)
        self.centers.SetPoints(points(records[:, :3]))
        if self.crowd.is_turned:
            add_arrays(self.centers, angles=records[:, 3:6], scale=records[:, 6])

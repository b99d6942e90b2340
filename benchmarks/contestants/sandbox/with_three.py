"""three.js. This side hands over the arrays and the changes; web/sandbox.js applies them."""

from benchmarks.contestants import glsl
from benchmarks.contestants.sandbox import Scripted, instancing
from benchmarks.contestants.with_three import Three
from benchmarks.scenes import view
from benchmarks.scenes.playground import LINES


class Natural(Scripted, Three):
    """A Mesh for each object, and one LineSegments."""

    line_colors = staticmethod(view.to_linear)

    def describe(self):
        return {
            "module": "./sandbox.js",
            "style": "natural",
            "shapes": [self.store_shape(shape) for shape in self.world.shapes],
            "ground": self.store_shape(self.world.ground),
            "tints": view.to_linear(self.world.colors).tolist(),
            "lines": LINES,
        }

    def take(self, changes):
        self.changes = {
            "gone": changes.gone.numbers.tolist(),
            "added": changes.new.rows(),
            "moved": changes.moved.rows(),
            "edited": [
                (number, shape.positions.ravel().tolist(), shape.normals.ravel().tolist())
                for number, shape in changes.edited.items()
            ],
            "lines": changes.lines.ravel().tolist(),
            "colors": self.line_colors(changes.line_colors / 255).repeat(2, 0).ravel().tolist(),
        }


class Expert(Natural):
    """An InstancedBufferGeometry for each mesh, filled with what is in view from near to far."""

    @staticmethod
    def line_colors(srgb):
        return srgb

    def describe(self):
        return super().describe() | {
            "style": "expert",
            "shader": [glsl.vertex("tinted"), glsl.FRAGMENT],
            "lineShader": [instancing.line_vertex(), instancing.LINE_FRAGMENT],
            "groundRecord": self.store(instancing.GROUND),
            "count": self.world.count,
        }

"""Labels, grids and guide lines. They are kept apart from a pass's draws, so that framing, sensors
and picking never meet them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers, as_positive, require_choice, require_type
from stillmesh.recording.strokes import SEGMENTS, StrokeCall, stroke_call
from stillmesh.world.camera import Camera, axes_of, lens_of

_AXIS_COLORS = np.array([(242, 85, 90), (95, 208, 104), (91, 157, 255)]) / 255
_FRUSTUM_COLOR = "#f0a030"
_FRUSTUM_ASPECT = 4 / 3
# Places in the picture from -1 to 1: its corners, then a triangle that marks its top.
_FRUSTUM_POINTS = np.array(
    [(-1, -1), (1, -1), (1, 1), (-1, 1), (-0.4, 1.1), (0.4, 1.1), (0, 1.5)], np.float64
)
# Pairs of those points. From 7 on, they are the corners again, at the eye.
_FRUSTUM_LINES = [0, 1, 1, 2, 2, 3, 3, 0, 4, 5, 5, 6, 6, 4, 0, 7, 1, 8, 2, 9, 3, 10]
_EYE_LINES = [7, 8, 8, 9, 9, 10, 10, 7]


class Annotations(NamedTuple):
    """Those of one pass. The lists grow while it is recorded, and are copied when it is sealed."""

    strings: list[str]
    points: list[float]  # three for each string
    strokes: list[StrokeCall]
    grids: list[int]  # the axis that is up for each

    def copy(self) -> "Annotations":
        return Annotations(*(list(each) for each in self))  # type: ignore[arg-type]


class Annotating:
    """The methods of `Frame` that add annotations.

    These follow each viewer's camera, and are left out of framing, depth, ids, normals and `pick`.
    """

    def label(self, string: str, point: ArrayLike) -> None:
        """Show text centred on a point in the world, at one size, and in front of all surfaces.

        Like every annotation, it is left out of framing, depth, ids, normals and `pick`, and out of
        the colour too with `overlays=False`. A point that is not finite shows nothing.
        """
        if not isinstance(string, str):
            raise TypeError(f"string is {string!r:.60}, expected text. Convert it with str().")
        numbers = as_numbers(point, "point")
        if numbers.shape != (3,):
            raise ValueError(f"point is {point!r:.60}, expected 3 numbers.")
        annotations = self._annotations()
        annotations.points.extend(numbers.tolist())
        annotations.strings.append(string)

    def axes(self, matrix: ArrayLike | None = None, size: float = 1) -> None:
        """Annotate a 4x4 transform, or (N, 4, 4), with red, green and blue lines along x, y and z.

        Args:
            matrix: The default is the world's own axes.
            size: Their length, before the transform.
        """
        matrices = np.eye(4) if matrix is None else as_numbers(matrix, "matrix")
        if matrices.shape[-2:] != (4, 4) or matrices.ndim > 3:
            raise ValueError(f"matrix has shape {matrices.shape}, expected (4, 4) or (N, 4, 4).")
        columns = matrices.reshape(-1, 4, 4)[:, :3].swapaxes(1, 2).astype(np.float64)
        ends = np.repeat(columns[:, 3:], 6, axis=1)
        ends[:, 1::2] += as_positive(size, "size") * columns[:, :3]
        self._add_segments(ends.reshape(-1, 3), np.tile(_AXIS_COLORS, (len(ends), 1)), 3)

    def grid(self, up: str = "y") -> None:
        """Annotate the plane through the origin with a grid that fills the view.

        Its cells are powers of ten, chosen by how large they look.

        Args:
            up: The axis that the plane faces: "x", "y" or "z".
        """
        require_choice(up, "up", ("x", "y", "z"))
        grids = self._annotations().grids
        if (axis := "xyz".index(up)) not in grids:
            grids.append(axis)

    def frustum(self, camera: Camera) -> None:
        """Annotate what a camera sees, out to its target, with a triangle over the picture's top.

        The picture is taken to be 4:3, unless the camera came from `from_intrinsics`. A lens
        that bends lines is shown as the pinhole of its focal length.
        """
        require_type(camera, "camera", Camera)
        self._add_segments(_frustum_lines(camera), _FRUSTUM_COLOR, 1.5)

    def _annotations(self) -> Annotations:
        """Those of the pass that is being drawn into."""
        raise NotImplementedError

    def _add_segments(self, ends: Array, color: Any, width: float) -> None:
        self._annotations().strokes.append(stroke_call(0, SEGMENTS, ends, color, width))


def _frustum_lines(camera: Camera) -> Array:
    lens, (right, above, back) = lens_of(camera, _FRUSTUM_ASPECT), axes_of(camera)
    depth = float(np.linalg.norm(np.subtract(camera.target, camera.position)))
    x, y = lens.plane_at(_FRUSTUM_POINTS[:, :1], _FRUSTUM_POINTS[:, 1:])
    sideways = x * right - y * above
    if camera.height:
        points = np.concatenate([sideways - back * depth, sideways[:4]])
        lines: Array = points[_FRUSTUM_LINES + _EYE_LINES]
    else:
        lines = np.concatenate([(sideways - back) * depth, np.zeros((4, 3))])[_FRUSTUM_LINES]
    return lines + camera.position

"""The gizmo: a transform that is moved and turned by handles drawn over the picture."""

import math
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers, require_finite
from stillmesh.screens.controls.control import Control, Description, Refused
from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.world.camera import axes_of, lens_of

# In the order that they are drawn. Where two overlap, the later takes the pointer.
HANDLES = ("turn x", "turn y", "turn z", "move x", "move y", "move z", "move")
_ARROW_PIXELS, _RING_PIXELS = 90, 62
_SHORTEST_ARROW = 0.2  # of its full length: one that points at the eye cannot be dragged along
_EDGE_ON = 0.25  # the cosine below which a ring is too flat for the pointer to go round it
_FARTHEST = 1e15
_CIRCLE = np.linspace(0, 2 * np.pi, 49)


class Gizmo(Control):
    """Its values are 4x4 arrays that are never written to. Moving and turning keep their scale."""

    kind = "gizmo"

    def start(self, value: Any) -> Any:
        name = f"matrix of gizmo {self.label!r}"
        matrix = as_numbers(value, name).astype(np.float64)
        if matrix.shape != (4, 4):
            raise ValueError(
                f"{name} has shape {matrix.shape}, expected (4, 4), such as np.eye(4)."
            )
        require_finite(matrix, name)
        if not np.allclose(matrix[3], (0, 0, 0, 1)) or not np.linalg.det(matrix[:3, :3]):
            raise ValueError(
                f"{name} is {matrix.tolist()}, expected a transform with no scale of 0 and with "
                "its translation in the last column."
            )
        return matrix

    def read(self, given: Any) -> Any:
        """A drag gives a whole matrix. A panel gives [index, number] for one of `details`' six."""
        if isinstance(given, np.ndarray):
            if not np.abs(given).max() < _FARTHEST:
                raise Refused
            return given
        if type(given) is not list or len(given) != 2:
            raise Refused
        index, number = given
        if type(index) is not int or type(number) not in (int, float):
            raise Refused
        if not (0 <= index < 6 and abs(number) < _FARTHEST):
            raise Refused
        matrix = self.newest.copy()
        if index < 3:
            matrix[index, 3] = number
            return matrix
        before = _rotation_of(matrix)
        angles = _angles_of(before)
        angles[index - 3] = math.radians(number)
        x, y, z = map(_turn, np.eye(3), angles)
        matrix[:3, :3] = z @ y @ x @ before.T @ matrix[:3, :3]
        return matrix

    def details(self) -> Description:
        """The position, then roll, pitch and yaw in degrees about the world's x, y and z."""
        angles = map(math.degrees, _angles_of(_rotation_of(self.newest)))
        return {"value": [*self.newest[:3, 3].tolist(), *angles]}


class Handle(NamedTuple):
    """A line to drag: an arrow's two ends, a ring, or the one point of the centre."""

    name: str
    pixels: Array  # (N, 2) in the picture


def handles_of(matrix: Array, shown: ShownFrame) -> list[Handle]:
    """The handles that a viewer sees, which are the same size at any distance."""
    center, axes = matrix[:3, 3], _rotation_of(matrix).T
    unit = _world_per_pixel(center, shown)
    if unit <= 0:
        return []
    cos, sin = np.cos(_CIRCLE)[:, None], np.sin(_CIRCLE)[:, None]
    rings = [_RING_PIXELS * (cos * axes[k - 2] + sin * axes[k - 1]) for k in range(3)]
    arrows = [np.outer((0, _ARROW_PIXELS), axis) for axis in axes]
    handles = []
    for name, offsets in zip(HANDLES, [*rings, *arrows, np.zeros((1, 3))], strict=True):
        pixels = _project(center + unit * offsets, shown)
        is_stub = len(pixels) == 2 and math.dist(*pixels) < _SHORTEST_ARROW * _ARROW_PIXELS
        if np.abs(pixels).max() < 1e6 and not is_stub:
            handles.append(Handle(name, pixels))
    return handles


def handle_under(handles: list[Handle], pixel: Pixel, reach: float) -> str | None:
    for name, pixels in reversed(handles):
        starts, steps = pixels, np.diff(pixels, axis=0, append=pixels[-1:])
        along = ((pixel - starts) * steps).sum(axis=1) / ((steps**2).sum(axis=1) + 1e-9)
        nearest = starts + np.clip(along, 0, 1)[:, None] * steps
        if np.hypot(*(nearest - pixel).T).min() <= reach * (1.5 if name == "move" else 1):
            return name
    return None


class GizmoDrag:
    """Where a gizmo goes while one of its handles follows the pointer."""

    def __init__(self, number: int, matrix: Array, handle: str, shown: ShownFrame, at: Pixel):
        self.number, self.handle = number, handle
        self._matrix, self._center, self._from = matrix, matrix[:3, 3], at
        self._camera, self._viewport = shown.main_camera, shown.viewport
        self._back = axes_of(self._camera)[2]
        self._axis = self._back
        if handle != "move":
            self._axis = _rotation_of(matrix)[:, "xyz".index(handle[-1])]
        self._unit = _world_per_pixel(self._center, shown)

    def to(self, pixel: Pixel) -> Array:
        """The matrix with the pointer at `pixel`. It holds NaN where the pointer leads nowhere."""
        matrix = self._matrix.copy()
        with np.errstate(all="ignore"):
            if self.handle == "move":
                matrix[:3, 3] += self._across(pixel, self._back)
            elif self.handle.startswith("move"):
                # Of the planes that hold the axis, use the one that faces the eye.
                facing = np.cross(self._axis, np.cross(self._ray(self._from)[1], self._axis))
                matrix[:3, 3] += self._axis * (self._across(pixel, facing) @ self._axis)
            else:
                matrix[:3, :3] = _turn(self._axis, self._angle(pixel)) @ matrix[:3, :3]
        return matrix

    def _angle(self, pixel: Pixel) -> float:
        sight = self._ray(self._from)[1]
        if abs(sight @ self._axis) < _EDGE_ON:  # roll it by its near edge, as a wheel
            along = np.cross(sight, self._axis)
            return float(self._across(pixel, self._back) @ along / (self._unit * _RING_PIXELS))
        start, end = (self._on_plane(at, self._axis) for at in (self._from, pixel))
        return math.atan2(np.cross(start, end) @ self._axis, start @ end)

    def _across(self, pixel: Pixel, normal: Array) -> Array:
        return self._on_plane(pixel, normal) - self._on_plane(self._from, normal)

    def _on_plane(self, pixel: Pixel, normal: Array) -> Array:
        """Where a pixel's ray meets a plane through the centre, relative to the centre."""
        origin, direction = self._ray(pixel)
        distance = (self._center - origin) @ normal / (direction @ normal)
        is_ahead = distance > 0 or self._camera.height
        point: Array = origin - self._center + direction * (distance if is_ahead else np.nan)
        return point

    def _ray(self, pixel: Pixel) -> tuple[Array, Array]:
        x, y, width, height = self._viewport
        return self._camera.ray((pixel[0] - x - 0.5, pixel[1] - y - 0.5), (width, height))


def _project(points: Array, shown: ShownFrame) -> Array:
    """To a pointer's coordinates, in which pixels' centres are at halves."""
    x, y, width, height = shown.viewport
    return shown.main_camera.project(points, (width, height)) + (x + 0.5, y + 0.5)


def _world_per_pixel(point: Array, shown: ShownFrame) -> float:
    """At the depth of `point`; negative if that is behind the eye."""
    camera = shown.main_camera
    depth = 1.0 if camera.height else float((camera.position - point) @ axes_of(camera)[2])
    return 2 * depth / lens_of(camera, 1).scale_y / shown.viewport[3]


def _rotation_of(matrix: Array) -> Array:
    """The 3x3 rotation that is left when scale, shear and mirroring are taken out."""
    left, _, right = np.linalg.svd(matrix[:3, :3])
    rotation: Array = left @ right
    rotation[:, 2] *= np.sign(np.linalg.det(rotation))
    return rotation


def _angles_of(rotation: Array) -> list[float]:
    level = math.hypot(rotation[0, 0], rotation[1, 0])
    pitch = math.atan2(-rotation[2, 0], level)
    if level < 1e-9:  # pitched straight up or down, where roll and yaw are one turn
        return [0.0, pitch, math.atan2(-rotation[0, 1], rotation[1, 1])]
    roll = math.atan2(rotation[2, 1], rotation[2, 2])
    return [roll, pitch, math.atan2(rotation[1, 0], rotation[0, 0])]


def _turn(axis: Array, radians: float) -> Array:
    cross = np.cross(np.eye(3), axis)
    turn: Array = np.eye(3) + math.sin(radians) * cross + (1 - math.cos(radians)) * cross @ cross
    return turn

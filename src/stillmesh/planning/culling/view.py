"""A camera as the GPU and the culling see it: matrices, planes and a nearby origin."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import distances_to
from stillmesh.world.camera import Camera, Lens, axes_of, lens_of

# Past this ratio of far to near, 24 bits of ordinary depth no longer keep surfaces apart.
LOG_DEPTH_FROM = 2.0**17
# With the eye inside an object's bounds: the near plane as a share of its size, and at most.
NEAR_SHARE, NEAR_INSIDE = 1 / 256, 0.05
REACH_SHARE = 1e-3  # of the content's size: a near plane farther than this would gain little
EXACT_UNITS = 1024  # how far from its origin float32 serves a view of things one unit away


@dataclass(slots=True)
class View:
    """One camera, fitted to a viewport and to the depth of what it sees."""

    eye: Array
    axes: Array  # right, up and back, as rows
    lens: Lens
    orthographic: bool
    size: tuple[int, int]  # of the viewport, in pixels
    scale: float  # pixels to a logical pixel
    origin: Array  # exact in float32, and near enough for float32 to be exact around the eye
    near: float = 0.0
    far: float = 1.0
    reach: tuple[float, float] | None = None  # distances from the eye that bound it too
    block: bytes = b""  # its uniform block, once that is made
    is_far: bool = field(init=False)  # whether `origin` is other than zero
    forward: Array = field(init=False)

    def __post_init__(self) -> None:
        forward = [-value for value in self.axes[2].tolist()]
        self.forward, self.is_far = np.array(forward), any(self.origin.tolist())

    @staticmethod
    def of(camera: Camera, size: tuple[int, int], scale: float) -> "View":
        eye = np.array(camera.position)
        origin = origin_near(eye, math.dist(camera.position, camera.target))
        lens = lens_of(camera, size[0] / size[1])
        return View(eye, axes_of(camera), lens, camera.height is not None, size, scale, origin)

    @property
    def log_depth(self) -> bool:
        return not self.orthographic and self.far > self.near * LOG_DEPTH_FROM

    @property
    def spread(self) -> float:
        """From the axis to the farthest corner of the picture, at depth 1."""
        lens = self.lens
        y = (1 + abs(lens.shift_y)) / lens.scale_y
        return math.hypot((1 + abs(lens.shift_x) + abs(lens.skew) * y) / lens.scale_x, y)

    def clip_rows(self) -> list[list[float]]:
        """The rows of the matrix from world space, relative to the eye, to clip space.

        For so few numbers plain Python is several times quicker than NumPy, here and below.
        """
        (sx, sy, cx, cy, skew), near, far = self.lens, self.near, self.far
        axes = list(zip(*self.axes.tolist(), strict=True))
        if self.orthographic:
            depth, offset, w = 2 / (near - far), (far + near) / (near - far), [0.0, 0.0, 0.0, 1.0]
        else:
            depth, offset = (far + near) / (near - far), 2 * far * near / (near - far)
            w = [-back for _, _, back in axes] + [0.0]
        return [
            [sx * right + skew * up - cx * back for right, up, back in axes] + [0.0],
            [sy * up - cy * back for _, up, back in axes] + [0.0],
            [depth * back for _, _, back in axes] + [offset],
            w,
        ]

    def planes(self, margin: float = 0.0) -> list[list[float]]:
        """Six inward planes in world space, `margin` logical pixels outside the picture.

        Each is a weight for each of a box's six numbers, and an offset. Their sum is how far
        inside the plane the box's innermost corner is.
        """
        x, y, _, w = self.clip_rows()
        slack = 1e-5 * (self.far - self.near if self.orthographic else self.near)
        (ahead_x, ahead_y, ahead_z), (eye_x, eye_y, eye_z) = (
            self.forward.tolist(),
            self.eye.tolist(),
        )
        planes = [
            [ahead_x, ahead_y, ahead_z, slack - self.near],
            [-ahead_x, -ahead_y, -ahead_z, slack + self.far + 1e-5 * abs(self.far)],
        ]
        for row, side in zip((x, y), self.size, strict=True):
            wider = 1 + margin * self.scale / side
            planes += (
                [wider * a + sign * b for a, b in zip(w, row, strict=True)] for sign in (1, -1)
            )
        return [
            [
                *(min(a, 0), min(b, 0), min(c, 0), max(a, 0), max(b, 0), max(c, 0)),
                d - a * eye_x - b * eye_y - c * eye_z,
            ]
            for a, b, c, d in planes
        ]

    def fit_depth(
        self, camera: Camera, content: Array | None, boxes_within: Callable[[float], Array]
    ) -> None:
        """Choose the planes that the camera leaves open, from the content alone.

        They are rounded to powers of two, so that they seldom move, and neither do depth ties.
        """
        near, far = camera.near, camera.far
        if near is None or far is None:
            eye = self.eye.tolist()
            box = (
                [n + step for step in (-1, 1) for n in eye] if content is None else content.tolist()
            )
            least = most = 0.0
            for low, high, start, along in zip(
                box, box[3:], eye, self.forward.tolist(), strict=False
            ):
                ends = (low - start) * along, (high - start) * along
                least, most = least + min(ends), most + max(ends)
            size = math.dist(box[:3], box[3:]) or abs(most) or 1.0
            if self.orthographic:
                step = power_below(max(size, 1e-5 * abs(most)) / 8)
                fitted = max(0.0, (least // step - 1) * step), (most // step + 2) * step
            else:
                closest = near or self._closest(least, size * REACH_SHARE, boxes_within)
                fitted = power_below(0.99 * closest), 2 * power_below(1.01 * max(most, closest))
            near, far = fitted[0] if near is None else near, fitted[1] if far is None else far
            if near >= far and camera.far is None:
                far = near + max(abs(near), size)
            elif near >= far:
                near = far - size if self.orthographic else far / 2
        self.near, self.far = near, far

    def _closest(self, least: float, reach: float, boxes_within: Callable[[float], Array]) -> float:
        if least >= reach:
            return least
        slant = 1 / math.hypot(1, self.spread)  # the least depth of anything in view, per distance
        boxes = boxes_within(reach)
        if not boxes.size:
            return reach * slant
        sizes = np.linalg.norm(boxes[3:] - boxes[:3], axis=0)
        floors = np.minimum(np.where(sizes > 0, sizes, reach) * NEAR_SHARE, NEAR_INSIDE)
        depths = np.maximum(distances_to(boxes, self.eye) * slant, floors)
        return float(depths.min(initial=reach * slant))


def origin_near(point: Array, detail: float) -> Array:
    """Zero while float32 is fine at `point` for things `detail` away, else a round place nearby."""
    unit = power_below(min(detail, 1.0))
    if max(map(abs, point.tolist())) <= EXACT_UNITS * unit:
        return np.zeros(3)
    rounded: Array = (np.round(point / (16 * unit)) * (16 * unit)).astype(np.float32)
    return rounded.astype(np.float64)


def power_below(value: float) -> float:
    return math.ldexp(0.5, math.frexp(value)[1])

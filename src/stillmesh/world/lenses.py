"""Lenses that bend straight lines: OpenCV's two calibrated models, and the panorama.

Each maps between points in OpenCV's camera axes and a plane that the camera matrix then scales to
pixels. NaN stands for a point that the lens does not see, and for a place that no ray reaches.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers, require_finite

_TABLE_STEPS = 4096
_WIDEST_PINHOLE = math.radians(88)  # from the axis
_MOST_STEPS, _CLOSE_ENOUGH = 24, 1e-9  # of Newton's method


@dataclass(frozen=True)
class Distortion:
    """A pinhole with radial and tangential distortion: k1, k2, p1, p2, k3, k4, k5 and k6."""

    coefficients: tuple[float, ...]
    measures_along_ray: ClassVar[bool] = False

    def to_plane(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        z = np.where(z > 0, z, np.nan)
        x, y = x / z, y / z
        # Past the fold, the polynomials would bring far-off points back into the picture.
        x = np.where(x * x + y * y <= float(_radii(self)[0][-1]) ** 2, x, np.nan)
        return self._distort(x, y)

    def to_ray(self, u: Array, v: Array) -> tuple[Array, Array, Array]:
        """With a z of 1."""
        radii, distorted = _radii(self)
        radius = np.maximum(np.hypot(u, v), 1e-30)
        scale = np.interp(radius, distorted, radii) / radius
        x, y = u * scale, v * scale
        for _ in range(_MOST_STEPS):
            at_u, at_v = self._distort(x, y)
            off_u, off_v = at_u - u, at_v - v
            is_off = np.abs(off_u) + np.abs(off_v) > _CLOSE_ENOUGH
            if not is_off.any():
                break
            xx, xy, yy = self._slopes(x, y)
            area = xx * yy - xy * xy
            area = np.where(area > 0, area, np.nan)
            x, y = x - (yy * off_u - xy * off_v) / area, y - (xx * off_v - xy * off_u) / area
        lost = np.where(is_off | ~(np.hypot(x, y) <= radii[-1]), np.nan, 1.0)
        return x * lost, y * lost, lost

    def table(self) -> tuple[Array, Array]:
        radii = np.tan(np.linspace(0, _WIDEST_PINHOLE, _TABLE_STEPS))
        return radii, radii * self._radial(radii * radii)

    def _radial(self, square: Array) -> Array:
        k1, k2, _, _, k3, k4, k5, k6 = self.coefficients
        factor: Array = 1 + square * (k1 + square * (k2 + square * k3))
        if k4 or k5 or k6:
            factor = factor / (1 + square * (k4 + square * (k5 + square * k6)))
        return factor

    def _distort(self, x: Array, y: Array) -> tuple[Array, Array]:
        p1, p2 = self.coefficients[2:4]
        square = x * x + y * y
        factor = self._radial(square) + 2 * (p1 * y + p2 * x)
        return x * factor + p2 * square, y * factor + p1 * square

    def _slopes(self, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The Jacobian, which is symmetric."""
        p1, p2 = self.coefficients[2:4]
        square = x * x + y * y
        radial = self._radial(square)
        rise = 2e7 * (self._radial(square + 1e-7) - radial)
        return (
            radial + rise * x * x + 2 * p1 * y + 6 * p2 * x,
            rise * x * y + 2 * (p1 * x + p2 * y),
            radial + rise * y * y + 6 * p1 * y + 2 * p2 * x,
        )


@dataclass(frozen=True)
class Fisheye:
    """The equidistant model: the distance from the centre is a polynomial of the ray's angle."""

    coefficients: tuple[float, ...]
    measures_along_ray: ClassVar[bool] = True

    @property
    def widest(self) -> float:
        """The angle from the axis at the rim of its image circle."""
        return float(_radii(self)[0][-1])

    def to_plane(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        aside = np.hypot(x, y)
        angle = np.arctan2(aside, z)
        is_seen = (angle <= self.widest) & ((aside > 0) | (z > 0))
        scale = np.where(is_seen, self._radius(angle), np.nan) / np.maximum(aside, 1e-30)
        return x * scale, y * scale

    def to_ray(self, u: Array, v: Array) -> tuple[Array, Array, Array]:
        """Of unit length."""
        angles, radii = _radii(self)
        radius = np.hypot(u, v)
        angle = np.interp(radius, radii, angles, right=np.nan)
        angle += angle - np.interp(self._radius(angle), radii, angles)  # the table's own error
        scale = np.sin(angle) / np.maximum(radius, 1e-30)
        return u * scale, v * scale, np.cos(angle)

    def table(self) -> tuple[Array, Array]:
        angles = np.linspace(0, math.pi, _TABLE_STEPS)
        return angles, self._radius(angles)

    def _radius(self, angle: Array) -> Array:
        (k1, k2, k3, k4), square = self.coefficients, angle * angle
        radius: Array = angle * (1 + square * (k1 + square * (k2 + square * (k3 + square * k4))))
        return radius


@dataclass(frozen=True)
class Panorama:
    """Equirectangular: the plane's axes are longitude and latitude, in radians."""

    measures_along_ray: ClassVar[bool] = True

    def to_plane(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        return np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))

    def to_ray(self, u: Array, v: Array) -> tuple[Array, Array, Array]:
        return np.sin(u) * np.cos(v), np.sin(v), np.cos(u) * np.cos(v)


LensModel: TypeAlias = Distortion | Fisheye | Panorama


@lru_cache(64)
def _radii(model: Distortion | Fisheye) -> tuple[Array, Array]:
    """The model's table, for as far as the distance from the centre keeps rising."""
    given, bent = model.table()
    end = int(np.argmin(np.append(np.diff(bent) > 0, False))) + 1
    return given[:end], bent[:end]


def calibrated_model(distortion: Any, fisheye: bool, reached: Array) -> LensModel | None:
    """The lens for `from_intrinsics`, or None for a pinhole.

    `reached` has (2, N) places all over the picture, each of which needs one ray.
    """
    numbers = np.zeros(4) if distortion is None else as_numbers(distortion, "distortion")
    require_finite(numbers, "distortion")
    if numbers.size not in ((4,) if fisheye else (4, 5, 8)) or numbers.size not in numbers.shape:
        wanted = "4 for a fisheye: k1 to k4" if fisheye else "4, 5 or 8: k1, k2, p1, p2, k3 to k6"
        raise ValueError(
            f"distortion has shape {numbers.shape}, expected {wanted}. Pass the coefficients of "
            f"cv2.{'fisheye.calibrate' if fisheye else 'calibrateCamera'}"
            + (", or leave out fisheye." if fisheye else ", without thin prism and tilt terms.")
        )
    given = tuple(numbers.ravel().astype(np.float64).tolist())
    if not (fisheye or any(given)):
        return None
    model = Fisheye(given) if fisheye else Distortion(given + (0.0,) * (8 - len(given)))
    # A fisheye that folds only behind itself has an image circle, and empty corners.
    has_circle = isinstance(model, Fisheye) and model.widest >= math.pi / 2
    if not has_circle and np.isnan(model.to_ray(*reached)[0]).any():
        raise ValueError(
            f"distortion is {list(given)}, which folds over inside the picture, so some pixels "
            "have no ray. Check that K and size belong to it, crop size, or calibrate again with "
            "views that reach the corners" + ("." if fisheye else ", perhaps as a fisheye.")
        )
    return model

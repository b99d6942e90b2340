"""A lidar's scan, and the checks of its arguments."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers, require_finite
from stillmesh.world.camera import Camera, opencv_axes


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Scan:
    """What `Offscreen.scan` returns. Each array has the leading shape of the directions.

    Attributes:
        distances: float32 along each beam in world units, `inf` for a miss.
        points: (..., 3) float64 in the world, NaN for a miss.
        ids: uint32, 0 for a miss.
    """

    distances: Array
    points: Array
    ids: Array

    def __repr__(self) -> str:
        return f"<Scan of {self.distances.size} beams>"


class Beams:
    """A pattern of beams, as (3, N) unit directions in the OpenCV axes of a camera.

    Those axes turn with the sensor, so that the pattern's faces serve again wherever it goes.
    """

    def __init__(self, matrix: Any, directions: Any) -> None:
        placed, given = _check_matrix(matrix), as_numbers(directions, "directions")
        if given.shape[-1:] != (3,) or not given.size:
            raise ValueError(
                f"directions has shape {given.shape}, expected (..., 3) with at least one beam. "
                "Give an x, y and z for each."
            )
        require_finite(given, "directions")
        self._shape, linear = given.shape[:-1], placed[:3, :3]
        down, forward = linear[:, 1], linear[:, 2] / np.linalg.norm(linear[:, 2])
        self.camera = Camera(placed[:3, 3], placed[:3, 3] + forward, up=-down)
        rays = np.ascontiguousarray(given.reshape(-1, 3).T, np.float64)
        left_over = opencv_axes(self.camera) @ linear  # any scale, shear or mirror
        if not np.allclose(left_over / left_over[2, 2], np.eye(3), rtol=0, atol=1e-6):
            rays = left_over @ rays
        lengths = np.sqrt(np.einsum("in,in->n", rays, rays))
        if not lengths.all():
            index = [int(n) for n in np.unravel_index(lengths.argmin(), self._shape)]
            raise ValueError(
                f"directions{index or ''} is zero, so it points nowhere. Leave that beam out, or "
                "give it a length above 0."
            )
        self.directions: Array = rays / lengths

    def scan(self, distances: Array, ids: Array) -> Scan:
        reach = np.where(distances < np.inf, distances, np.nan).ravel()
        points = (self.directions * reach).T @ opencv_axes(self.camera) + self.camera.position
        return Scan(
            distances=distances.reshape(self._shape),
            points=points.reshape(*self._shape, 3),
            ids=ids.reshape(self._shape),
        )


def _check_matrix(matrix: Any) -> Array:
    placed = as_numbers(matrix, "matrix").astype(np.float64)
    if placed.shape not in ((4, 4), (3, 4)):
        raise ValueError(f"matrix has shape {placed.shape}, expected (4, 4): the sensor's place.")
    require_finite(placed, "matrix")
    if placed[3:, :3].any() or np.linalg.matrix_rank(placed[:3, :3]) < 3:
        raise ValueError(
            f"matrix is {placed.tolist()}, expected a rotation with the translation in the last "
            "column. Remove any zero scale, or transpose it."
        )
    return placed

"""Quaternions and matrices, and which of them are fit to draw."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array, slices
from stillmesh.core.boxes import determinants
from stillmesh.core.checks import as_numbers, require_finite

# What float32 can carry on the GPU, with room left for sums.
SMALLEST, LARGEST = 1e-30, 1e30
# The volume that a matrix's unit-length columns must span, and the slack in its last row.
FLATTEST, AFFINE_SLACK = 1e-7, 1e-6
NO_TURN = np.array([[0.0], [0.0], [0.0], [1.0]])
_ROWS_AT_ONCE = 8192  # so that some twenty temporary arrays stay in the cache


def rotation(axis: ArrayLike, degrees: ArrayLike) -> Array:
    """The (x, y, z, w) quaternion that turns counter-clockwise about `axis`.

    An (N, 3) array of axes or an (N,) array of angles gives (N, 4) quaternions.
    """
    axes, angles = as_numbers(axis, "axis"), as_numbers(degrees, "degrees")
    if axes.shape == (3,) and angles.ndim == 0:  # the common call, five times faster this way
        x, y, z = axes.tolist()
        length, half = math.hypot(x, y, z), math.radians(angles.item()) / 2
        if 0 < length < math.inf and math.isfinite(half):
            sine = math.sin(half) / length
            return np.array((x * sine, y * sine, z * sine, math.cos(half)))
    if axes.shape[-1:] != (3,):
        raise ValueError(f"axis has shape {axes.shape}, expected (3,) or (N, 3).")
    require_finite(axes, "axis")
    lengths = np.linalg.norm(axes, axis=-1, keepdims=True)
    if not lengths.all():
        raise ValueError("axis is (0, 0, 0), which points nowhere. Use (0, 1, 0), for instance.")
    halves = np.radians(angles, dtype=np.float64)[..., None] / 2
    with np.errstate(invalid="ignore"):
        vectors = axes * (np.sin(halves) / lengths)
        return np.concatenate(
            [vectors, np.broadcast_to(np.cos(halves), vectors[..., :1].shape)], -1
        )


def linear_from(quaternions: Array | None, scales: Array | None) -> Array:
    """(3, 3, N) matrices that scale by (3, N) or (1, N), then rotate by (4, N) quaternions."""
    if quaternions is None:
        assert scales is not None
        linear = np.zeros((3, 3, scales.shape[1]))
        linear[(0, 1, 2), (0, 1, 2)] = scales
        return linear
    linear = np.empty((3, 3, quaternions.shape[1]))
    for part in slices(linear.shape[2], _ROWS_AT_ONCE):
        _rotate(
            quaternions[:, part], None if scales is None else scales[:, part], linear[..., part]
        )
    return linear


def _rotate(quaternions: Array, scales: Array | None, linear: Array) -> None:
    x, y, z, w = quaternions.astype(np.float64, copy=False)
    twice = 2 / (x * x + y * y + z * z + w * w)
    x2, y2, z2 = x * twice, y * twice, z * twice
    xx, yy, zz = x * x2, y * y2, z * z2
    xy, xz, yz, wx, wy, wz = x * y2, x * z2, y * z2, w * x2, w * y2, w * z2
    rows = (
        (1 - yy - zz, xy - wz, xz + wy),
        (xy + wz, 1 - xx - zz, yz - wx),
        (xz - wy, yz + wx, 1 - xx - yy),
    )
    for row, entries in enumerate(rows):
        for column, entry in enumerate(entries):
            linear[row, column] = entry
    if scales is not None:
        linear *= scales.astype(np.float64, copy=False)


def _in_range(values: Array) -> Array:
    return (values > SMALLEST) & (values < LARGEST)


def good_rotations_and_scales(quaternions: Array | None, scales: Array | None) -> Any:
    good: Any = True
    if quaternions is not None:
        good = _in_range(np.einsum("ij,ij->j", quaternions, quaternions, dtype=np.float64))
    if scales is not None:
        good = good & _in_range(np.abs(scales)).all(axis=0)
    return good


def has_volume(linear: Array) -> Array:
    """Mark the (3, 3, N) matrices that, whatever their size, are not singular."""
    lengths = np.sqrt(np.einsum("ijk,ijk->jk", linear, linear, dtype=np.float64))
    sized = _in_range(lengths).all(axis=0)
    good: Array = sized & (np.abs(determinants(linear)) > FLATTEST * lengths.prod(axis=0))
    return good


def good_matrices(planar: Array) -> Array:
    """Mark the (4, 4, N) matrices that are affine and not singular."""
    affine = np.abs(planar[3] - [[0], [0], [0], [1]]).sum(axis=0) <= AFFINE_SLACK
    good: Array = affine & has_volume(planar[:3, :3])
    return good


def as_matrices(place: Any, name: str) -> Array:
    """A float64 copy of (..., 4, 4) matrices, or the 4x4 matrix that moves to one position."""
    given = as_numbers(place, name).astype(np.float64)
    if given.shape == (3,):
        matrix = np.eye(4)
        matrix[:3, 3] = given
        return matrix
    if given.shape[-2:] != (4, 4):
        raise ValueError(
            f"{name} has shape {given.shape}, expected (x, y, z) or a 4x4 matrix with the "
            "translation in the last column."
        )
    return given

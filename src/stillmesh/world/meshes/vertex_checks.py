"""A mesh's arrays, checked and copied so that nobody can change them.

Extremes are found with `argmin` and `argmax`, which on a small mesh take a third of the time of
`min` and `max`. They too stop at a NaN.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array, read_only, read_only_copy
from stillmesh.core.checks import as_numbers, require_finite
from stillmesh.core.color import check_colors

_LARGEST = float(np.finfo(np.float32).max)
# Meshes made from one template have equal indices, and often normals and uvs. So the latest arrays
# of up to this many numbers are remembered, and an equal one shares their bytes and their check.
_MOST_SHARED, _REMEMBERED = 1 << 14, 128


def finite_rows(positions: Array) -> Array | None:
    """A mask of the finite ones among (N, 3) positions, or None if all are."""
    if np.isfinite(positions.min(initial=0)) and np.isfinite(positions.max(initial=0)):
        return None
    x, y, z = np.isfinite(positions).T
    mask: Array = x & y & z
    return mask


def check_positions(positions: ArrayLike, may_have_gaps: bool) -> tuple[Array, tuple[float, ...]]:
    given = as_numbers(positions, "positions")
    if given.size == 0:
        return read_only(np.empty((0, 3), np.float32)), (0.0,) * 6
    if given.ndim != 2 or given.shape[1] != 3:
        raise ValueError(
            f"positions has shape {given.shape}, expected (V, 3). "
            "For flat or nested coordinates, pass np.reshape(positions, (-1, 3))."
        )
    narrow = given.itemsize <= (4 if given.dtype.kind == "f" else 2)
    points = read_only_copy(given, np.float32 if narrow else np.float64)
    box = _box_around(points)
    if may_have_gaps and not all(map(math.isfinite, box)):
        finite = points[finite_rows(points)]
        box = _box_around(finite) if len(finite) else (0.0,) * 6
    if not sum(map(abs, box)) < _LARGEST:
        if not may_have_gaps:
            require_finite(points, "positions")
        raise ValueError(f"positions reach {max(map(abs, box)):g}, past float32. Scale them down.")
    return points, box


def _box_around(points: Array) -> tuple[float, ...]:
    if len(points) >= 4096:  # NumPy reduces long rows far faster than rows of three
        whole = len(points) // 256 * 256
        wide = points[:whole].reshape(-1, 3 * 256)
        extremes = np.concatenate([wide.min(axis=0), wide.max(axis=0), points[whole:].ravel()])
        points = extremes.reshape(-1, 3)
    columns = points.T.copy()
    left, bottom, back = columns.argmin(1).tolist()
    right, top, front = columns.argmax(1).tolist()
    at = columns.item
    return at(0, left), at(1, bottom), at(2, back), at(0, right), at(1, top), at(2, front)


def check_indices(indices: ArrayLike | None, vertex_count: int, corners: int) -> Array:
    if indices is None:
        if vertex_count % corners:
            raise ValueError(
                f"positions has {vertex_count} rows, which is no multiple of {corners}. "
                f"Pass indices, or give {corners} vertices for each primitive."
            )
        return read_only(np.arange(vertex_count, dtype=np.uint32).reshape(-1, corners))
    given = as_numbers(indices, "indices")
    if given.size == 0:
        return read_only(np.empty((0, corners), np.uint32))
    if given.dtype.kind not in "iu":
        raise TypeError(
            f"indices has dtype {given.dtype}, expected integers. "
            "If they are whole numbers, convert with .astype(int)."
        )
    if given.shape[1:] != (corners,) and (given.ndim != 1 or given.size % corners):
        raise ValueError(
            f"indices has shape {given.shape}, expected (T, {corners}) or a flat multiple of "
            f"{corners}. Split quads and polygons into triangles first."
        )
    data = None
    if given.size <= _MOST_SHARED:
        data, highest = _shared_indices(given.astype(np.uint32, copy=False).tobytes())
    if data is None or given.dtype != np.uint32:  # the conversion may have wrapped around
        highest = given.item(given.argmax())
    if highest >= vertex_count or (given.dtype.kind == "i" and given.item(given.argmin()) < 0):
        where = np.argwhere((given < 0) | (given >= vertex_count))[0].tolist()
        raise ValueError(
            f"indices{where} is {given[tuple(where)]}, but the mesh has {vertex_count} vertices. "
            f"Use 0 to {vertex_count - 1}; subtract 1 if your source counts from 1."
        )
    if data is None:
        return read_only_copy(given.reshape(-1, corners), np.uint32)
    return np.ndarray((given.size // corners, corners), np.uint32, data)


def check_attribute(values: ArrayLike | None, name: str, count: int, width: int) -> Array | None:
    if values is None:
        return None
    given = as_numbers(values, name)
    if given.shape != (count, width) and (count or given.size):
        raise ValueError(
            f"{name} has shape {given.shape}, expected ({count}, {width}). "
            "Give one row for each position, or None."
        )
    is_small = 0 < given.size <= _MOST_SHARED
    if is_small and (data := _shared_numbers(given.astype(np.float32, copy=False).tobytes())):
        return np.ndarray(given.shape, np.float32, data)
    copy = read_only_copy(given if count else given.reshape(0, width), np.float32)
    require_finite(copy, name)
    return copy


def check_vertex_colors(colors: ArrayLike | None, count: int) -> Array | None:
    if colors is None:
        return None
    checked = check_colors(colors, "colors")
    if checked.ndim == 1:
        return np.ndarray((count, len(checked)), checked.dtype, checked.tobytes() * count)
    if checked.shape[:-1] != (count,):
        raise ValueError(
            f"colors has shape {checked.shape}, expected ({count}, 3) or ({count}, 4). "
            "Give one row for each position, a single colour, or None."
        )
    return read_only_copy(checked, checked.dtype)


@lru_cache(maxsize=_REMEMBERED)
def _shared_indices(data: bytes) -> tuple[bytes, int]:
    """The first equal bytes that are remembered, and the highest uint32 in them."""
    indices = np.frombuffer(data, np.uint32)
    return data, indices.item(indices.argmax())


@lru_cache(maxsize=_REMEMBERED)
def _shared_numbers(data: bytes) -> bytes | None:
    """The first equal bytes that are remembered; None unless all their float32 are finite."""
    finite = np.isfinite(np.frombuffer(data, np.float32))
    return data if np.count_nonzero(finite) == len(finite) else None

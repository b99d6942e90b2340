"""Steps that every format takes between its own arrays and a `Geometry`."""

from collections.abc import Iterator

import numpy as np

from stillmesh.algorithms.normals import smooth_normals
from stillmesh.core.arrays import Array, dots, run_starts
from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.source import Source
from stillmesh.world.meshes.geometry import NO_EXTRAS, Extras, Geometry, box_of

_BYTES_PER_MESH = 4096  # of Python objects


def used_vertices(indices: Array, count: int) -> tuple[Array | slice, Array]:
    """A selection of the vertices that valid `indices` use, and `indices` renumbered for it."""
    if indices.size * 8 < count:  # a small part of a large pool must not cost the whole pool
        used, renumbered = np.unique(indices, return_inverse=True)
        return used, renumbered.reshape(indices.shape)
    seen = np.zeros(count, bool)
    flat = indices.reshape(-1)
    for start in range(0, len(flat), 1 << 16):  # converted a piece at a time, within the cache
        seen[flat[start : start + (1 << 16)].astype(np.intp, copy=False)] = True
    if seen.all():
        return slice(None), indices
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.uint32) - 1).take(indices)


def split_vertices(indices: Array, keys: Array, count: int) -> tuple[Array, Array, Array]:
    """Copy vertices until all the corners that meet at one have the same key.

    Args:
        indices: The vertex of each corner. Each of the `count` vertices is used.
        keys: An integer for each corner, such as which normal it has.

    Returns:
        The new indices; and for each new vertex, the old one that it copies and its key.
    """
    indices = indices.astype(np.intp)
    picks = np.empty(count, keys.dtype)
    picks[indices] = keys
    # Each vertex now has the key of one of its corners. Only corners that differ need sorting.
    odd = np.flatnonzero(picks[indices] != keys)
    distinct, numbers = np.unique(keys[odd], return_inverse=True)
    wide = indices[odd].astype(np.int64)  # intp has only 32 bits in Pyodide
    pairs, added = np.unique(wide * len(distinct) + numbers, return_inverse=True)
    indices[odd] = count + added
    parents, numbers = np.array(np.divmod(pairs, max(len(distinct), 1)), np.intp)
    return indices, np.append(np.arange(count), parents), np.append(picks, distinct[numbers])


def group_by_key(keys: Array, source: Source) -> Iterator[tuple[int, Array | slice]]:
    """Each distinct integer, with the places that hold it. Each will become a mesh."""
    if keys.min() == keys.max():
        yield int(keys[0]), slice(None)
        return
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys[order])
    source.spend(len(starts) * _BYTES_PER_MESH, "its number of materials")
    for members in np.split(order, starts[1:]):
        yield int(keys[members[0]]), members


def first_invalid_row(values: Array) -> int | None:
    """The first row that holds a NaN, an infinity or a number past the limit."""
    if not values.size or -limits.MAGNITUDE < values.min() <= values.max() < limits.MAGNITUDE:
        return None
    return int(np.argmin((np.abs(values) < limits.MAGNITUDE).reshape(len(values), -1).all(axis=1)))


def require_finite(values: Array, place: str) -> None:
    """Raise for the first invalid row. `place` is what the message puts before its number."""
    if (row := first_invalid_row(values)) is not None:
        raise LoadError(
            f"{place} {row} is {values[row].tolist()}, expected finite numbers below "
            f"{limits.MAGNITUDE:g}."
        )


def zero_invalid(values: Array, name: str, source: Source) -> Array:
    """Normals or UVs with zeros in place of NaN, which exporters write for degenerate faces."""
    if first_invalid_row(values) is None:
        return values
    source.warn(f"some {name} are not finite, and are read as 0.")
    return np.where(np.abs(values) < limits.MAGNITUDE, values, 0)


def fill_zero_normals(normals: Array | None, positions: Array, triangles: Array) -> Array | None:
    """Normals in which those of no length, which would be unlit, follow the faces around them.

    If all are so, the result is None, for flat shading.
    """
    if normals is None or not (missing := dots(normals, normals) == 0).any():
        return normals
    if missing.all():
        return None
    return np.where(missing[:, None], smooth_normals(positions, triangles.reshape(-1, 3)), normals)


def unit_colors(values: Array) -> Array:
    """Colours from 0 to 1, for a file that does not say whether white is 1, 255 or 65535."""
    values = np.nan_to_num(values, posinf=0, neginf=0)
    highest = values.max(initial=0)
    top = 1 if highest < 2 else 255 if highest < 512 else 65535
    colors: Array = (values / top).clip(0, 1).astype(np.float32)
    return colors


def narrow_positions(positions: Array) -> Array:
    """Positions as float32, unless they lie so far from the origin that it would blur them."""
    if positions.dtype.itemsize <= 4 and positions.dtype.kind == "f":
        return positions
    if len(positions):
        columns = np.ascontiguousarray(positions.T, np.float64)
        low, high = columns.min(axis=1), columns.max(axis=1)
        if max(-low.min(), high.max()) > 16 * (high - low).max():
            return positions.astype(np.float64, copy=False)
    return positions.astype(np.float32)


def flip_v(uvs: Array) -> Array:
    """UVs that count from the bottom left, counted from the top left."""
    turned: Array = uvs * (1, -1) + (0, 1)
    return turned


def make_geometry(
    place: str,
    positions: Array,
    indices: Array | None,
    normals: Array | None = None,
    colors: Array | None = None,
    uvs: Array | None = None,
    extras: Extras = NO_EXTRAS,
) -> Geometry:
    """A `Geometry`, or a `LoadError` for bad positions. The caller has checked the rest."""
    try:
        geometry = Geometry(positions, indices, normals, colors, uvs, extras)
    except ValueError:
        require_finite(positions, place)
        raise
    if max(map(abs, box_of(geometry))) >= limits.MAGNITUDE:
        require_finite(positions, place)
    return geometry

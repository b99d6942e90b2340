"""Lines and points in the world. Each call is only checked and kept; all become arrays at once."""

import struct
from collections.abc import Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.core.checks import as_numbers, as_positive
from stillmesh.core.color import as_tint, check_colors, to_tints
from stillmesh.core.tracking import snapshot_of
from stillmesh.core.transforms import LARGEST
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.part import OWN_WIDTHS, Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.materials.material import Blend, Material
from stillmesh.world.meshes.geometry import Extras, Geometry, Topology, nearby_origins

SEGMENTS, STRIP, POINTS = range(3)
_CALL = np.dtype([(name, "i8") for name in ("call", "shape", "size", "tint")] + [("width", "f8")])
_pack_call = struct.Struct("4qd").pack
# A `_CALL`, its (N, 3) points, and their tints if they have one each.
StrokeCall = tuple[bytes, Array, Array | None]


def _stand_in(topology: Topology, blend: Blend) -> Part:
    material = Material(lit=False, double_sided=True, casts_shadows=False, blend=blend)
    geometry = Geometry(np.zeros((2, 3)), _extras=Extras(topology=topology))
    return Part(geometry, snapshot_of(material), stroke=OWN_WIDTHS)


# What a row of strokes is an instance of: `2 * is_points + is_see_through`.
STROKE_PARTS = FrozenItems.of(
    [
        *(_stand_in("lines", "opaque"), _stand_in("lines", "alpha")),
        *(_stand_in("points", "opaque"), _stand_in("points", "alpha")),
    ]
)


class Strokes(NamedTuple):
    """The lines and points of one pass. Each call that draws anything is a row."""

    points: Array  # (V, 3) float32, relative to the translation of their row
    tints: Array
    firsts: Array  # by dot or segment: its first point; a segment ends at the next
    previous: Array  # the segment that each one is joined to, or itself
    counts: Array  # by row: how many dots or segments it has
    widths: Array
    boxes: Array  # (6, N), in the world


def stroke_call(call: int, shape: int, points: Any, color: Any, width: float) -> StrokeCall:
    """Check and copy the arguments of `lines` or `points`."""
    try:
        given = np.asarray(points)
    except ValueError:  # ragged, which the full check explains
        given = np.array(None)
    size = len(given) if given.ndim == 2 and given.shape[1] == 3 else -1
    if size < 0 or given.dtype.kind not in "fi" or (shape == SEGMENTS and size & 1):
        given = _checked_points(points, shape)
        size = len(given)
    elif type(points) is not list and type(points) is not tuple:
        given = given.copy()
    if type(width) is not int or not 0 < width < 1 << 30:
        width = as_positive(width, "size" if shape == POINTS else "width")
    if type(color) is str:
        return _pack_call(call, shape, size, _named_tint(color), width), given, None
    tint, tints = _tints(color, size, shape == SEGMENTS)
    return _pack_call(call, shape, size, tint, width), given, tints


def _checked_points(points: Any, shape: int) -> Array:
    given = as_numbers(points, "positions" if shape == POINTS else "points")
    rest = given.shape[1:]
    if shape == POINTS:
        if given.size and (given.ndim > 2 or given.shape[-1:] != (3,)):
            raise ValueError(f"positions has shape {given.shape}, expected (N, 3).")
    elif given.size:
        paired = rest == (2, 3) or (rest == (3,) and len(given) % 2 == 0)
        if not (rest == (3,) if shape == STRIP else paired):
            raise ValueError(
                f"points has shape {given.shape}, expected (N, 2, 3) or (2N, 3) for separate "
                "segments, or (N, 3) with strip=True for one joined line."
            )
    return given.reshape(-1, 3).copy()


_named_tint = lru_cache(maxsize=256)(as_tint)


def _tints(color: Any, count: int, paired: bool) -> tuple[int, Array | None]:
    if type(color) is tuple and color and type(color[0]) in (int, float):
        return as_tint(color), None
    colors = check_colors(color, "color")
    if colors.ndim == 1:
        return int(to_tints(colors)), None
    tints = to_tints(colors).flatten()
    if paired and colors.shape[:-1] == (count // 2,):
        tints = np.repeat(tints, 2)
    if len(tints) != count:
        raise ValueError(
            f"color has shape {colors.shape}, expected one colour or one for each of the "
            f"{count} points."
        )
    return 0, tints


def gather_strokes(recorded: Sequence[StrokeCall]) -> tuple[Strokes, Rows, Array, int]:
    """The strokes, their rows, the call of each row, and how many were left out as not finite."""
    packed, arrays, own_tints = (list(map(itemgetter(n), recorded)) for n in range(3))
    table = np.frombuffer(b"".join(packed), _CALL)
    calls, shapes, sizes, tints, widths = (table[name].copy() for name in _CALL.names or ())
    points = np.concatenate(arrays)
    points = points.astype(np.promote_types(points.dtype, np.float32), copy=False)
    starts, tints = np.cumsum(sizes) - sizes, np.repeat(tints.astype(np.uint32), sizes)
    if colored := [number for number, each in enumerate(own_tints) if each is not None]:
        joined = np.concatenate([own_tints[number] for number in colored])
        tints[ranges(starts[colored], sizes[colored])] = joined
    counts = np.choose(shapes, [sizes // 2, np.maximum(sizes - 1, 0), sizes])
    owners = np.repeat(np.arange(len(calls)), counts)
    firsts = starts[owners] + ranges(0 * counts, counts) * (1 + (shapes == SEGMENTS))[owners]
    given = len(firsts)
    if not -LARGEST < points.min(initial=0) <= points.max(initial=0) < LARGEST:
        good = np.logical_and.reduce(np.abs(points) < LARGEST, axis=1)  # gaps in scans are normal
        kept = good[firsts] & good[firsts + (shapes != POINTS)[owners]]
        firsts, owners, points = firsts[kept], owners[kept], np.where(good[:, None], points, np.nan)
        counts = np.bincount(owners, minlength=len(calls))
    filled, drawn = sizes > 0, counts > 0
    columns = np.ascontiguousarray(points.T)
    boxes, clearest = np.zeros((6, len(calls))), np.zeros(len(calls), np.uint32)
    if filled.any():
        boxes[:3, filled] = np.fmin.reduceat(columns, starts[filled], axis=1)
        boxes[3:, filled] = np.fmax.reduceat(columns, starts[filled], axis=1)
        clearest[filled] = np.minimum.reduceat(tints, starts[filled])
    boxes[:, ~drawn] = 0
    origins = nearby_origins(boxes)
    if origins.any():
        points = points - np.repeat(origins.T, sizes, axis=0)
    items = 2 * (shapes == POINTS) + (clearest < 0xFF000000)
    previous = _joins(points, firsts, owners, (shapes == STRIP) & (widths > 1))
    points = points.astype(np.float32, copy=False)
    if given > len(firsts):
        points = np.nan_to_num(points)
    strokes = Strokes(
        points, tints, firsts, previous, counts[drawn], widths[drawn], boxes[:, drawn]
    )
    return strokes, Rows(origins[:, drawn], item=items[drawn]), calls[drawn], given - len(firsts)


def _joins(points: Array, firsts: Array, owners: Array, joined: Array) -> Array:
    """For each segment of the `joined` calls, the one that ends where it starts; else itself."""
    previous = np.arange(len(firsts))
    if joined.any() and len(firsts):
        heads = np.flatnonzero(np.diff(owners, prepend=-1))
        tails = np.append(heads[1:], len(firsts)) - 1
        previous[1:] -= joined[owners[1:]] & (np.diff(firsts) == 1) & (np.diff(owners) == 0)
        heads, tails = heads[joined[owners[heads]]], tails[joined[owners[heads]]]
        closed = (points[firsts[heads]] == points[firsts[tails] + 1]).all(axis=1)
        previous[heads[closed]] = tails[closed]
    return previous

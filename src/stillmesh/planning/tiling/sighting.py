"""Which rows each view of a group sees, at which level of detail and in what order. Pure."""

import math
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranks_among_equals
from stillmesh.core.boxes import union
from stillmesh.planning.batching.queue import is_blended
from stillmesh.planning.culling.levels import pixel_lengths
from stillmesh.planning.culling.selection import Selection, with_traits
from stillmesh.planning.sources.source import Placement
from stillmesh.planning.sources.table import TableSource
from stillmesh.planning.tiling.layout import CROSSES, ROW_BITS, VIEW_BITS, Tiling, TooManyTiles
from stillmesh.planning.tiling.views import TileViews
from stillmesh.recording.culling import Culling
from stillmesh.recording.views.flattening import EVERY_VIEW
from stillmesh.world.materials.snapshot import SHADOW_ONLY

_ROUNDING = 2.0**-22  # of float32, over the few steps that clipping a triangle takes
# Bounds on that rounding, in pixels: to need no gutter; for depth to stay true; for any gutter.
_HARMLESS_ERROR, _MOST_DRIFT, _MOST_ERROR = 0.1, 0.25, 8


class TileSource(TableSource):
    """The flat table of a group. Its selections have list entries in place of rows."""

    def calls(self, rows: Array) -> tuple[Array, Array]:
        return super().calls(rows & (1 << ROW_BITS) - 1)


class TileSighting(NamedTuple):
    """What a group draws."""

    # Its boxes hold nothing but each entry's depth, or a number that sorts as that should.
    selections: list[Selection]
    tiling: Tiling
    culled: int
    any_blended: bool


class _Pairs(NamedTuple):
    """Rows, each as one view sees it."""

    rows: Array
    views: Array
    centers: Array  # (3, N) of the row's box, relative to the eye
    halves: Array

    def take(self, mask: Array) -> "_Pairs":
        if mask.all():
            return self
        which = np.flatnonzero(mask)
        return _Pairs(*(values.take(which, axis=-1) for values in self))


def sight(
    source: TileSource, view_of_rows: Array, views: TileViews, count: int, culling: Culling
) -> TileSighting:
    """Raises `TooManyTiles` if something is too large to be clipped to its tile in float32."""
    filled = source.items.instances[source.placed_items()] > 0
    shared = np.flatnonzero(filled & (view_of_rows == EVERY_VIEW))
    own = np.flatnonzero(filled & (view_of_rows != EVERY_VIEW))
    rows = np.concatenate([np.repeat(shared, count), own])
    numbers = np.concatenate([np.tile(np.arange(count), len(shared)), view_of_rows[own]])
    low, high = source.boxes[:3], source.boxes[3:]
    centers = ((low + high) / 2).take(rows, axis=1) - views.of(views.cameras.eyes, numbers)
    pairs = _Pairs(rows, numbers, centers, ((high - low) / 2).take(rows, axis=1))

    inside, crosses = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    for side in views.sides:
        middle, reach = _along(views.of(side, numbers), pairs)
        middle += views.orthographic
        inside &= middle >= -1.0001 * reach
        crosses |= middle < reach
    if culling.frustum:
        pairs, crosses = pairs.take(inside), crosses[inside]
    gaps = np.maximum(np.abs(pairs.centers) - pairs.halves, 0)
    distances, sizes = _lengths(gaps), 2 * _lengths(pairs.halves)
    content = _contents(source.boxes, shared, own, view_of_rows[own], views, count)
    views.fit_depth(content, pairs.views, distances, sizes)

    depths, reach = _along(views.of(views.forward, pairs.views), pairs)
    near, far = views.of(views.near, pairs.views), views.of(views.far, pairs.views)
    slack = 1e-5 * (far - near if views.orthographic else near)
    inside = distances <= (culling.max_distance or np.inf)
    if culling.frustum:
        inside &= (depths + reach >= near - slack) & (
            depths - reach <= far + 1e-5 * abs(far) + slack
        )
    crosses &= inside
    extents = (_lengths(pairs.centers) + sizes)[crosses]
    if views.orthographic:
        errors = extents * views.of(views.cameras.lenses[:2].max(axis=0), pairs.views[crosses])
    else:
        errors = extents / np.maximum(distances * views.of(views.slant, pairs.views), near)[crosses]
    leaves = _leaves(source, pairs, views, distances)
    tiling = _tiling(views.size, count, errors, source.items.triangles[leaves[crosses]])

    entries = pairs.rows | pairs.views << ROW_BITS | crosses * CROSSES
    boxes = np.zeros((6, len(entries)))
    boxes[2], boxes[5] = depths - reach, depths + reach
    placement = Placement(source, None, 0, 0, 0)
    seen = Selection(placement, entries, leaves, source.flags[pairs.rows], boxes).where(inside)
    selections = with_traits([seen], unwanted=SHADOW_ONLY)
    any_blended = bool(selections) and _order_blended(selections[0])
    return TileSighting(selections, tiling, len(rows) - len(seen), any_blended)


def _along(directions: Array, pairs: _Pairs) -> tuple[Array, Array]:
    """How far along (3, N) or (3, 1) directions each box's centre lies, and how far it reaches."""
    middles = np.einsum("in,in->n", directions, pairs.centers)
    return middles, np.einsum("in,in->n", np.abs(directions), pairs.halves)


def _lengths(vectors: Array) -> Array:
    lengths: Array = np.sqrt(np.einsum("in,in->n", vectors, vectors))
    return lengths


def _contents(
    boxes: Array, shared: Array, own: Array, own_views: Array, views: TileViews, count: int
) -> Array:
    """The (6, N) box around all that each view draws, in sight or not."""
    content = np.repeat([[np.inf]] * 3 + [[-np.inf]] * 3, count, axis=1)
    if len(shared):
        content[:] = union(boxes.take(shared, axis=1))[:, None]
    for axis, (ends, values) in enumerate(zip(content, boxes.take(own, axis=1), strict=True)):
        (np.minimum if axis < 3 else np.maximum).at(ends, own_views, values)
    # A view that draws nothing must not widen the planes of a camera that it shares.
    filled = np.isfinite(content[0])
    stand_in = (
        content[:, filled.argmax(), None] if filled.any() else np.tile(views.origin, 2)[:, None]
    )
    return np.where(filled, content, stand_in)


def _tiling(size: tuple[int, int], count: int, ratios: Array, triangles: Array) -> Tiling:
    """Tiles with gutters wide enough for the rounding where a triangle is clipped.

    That rounding grows with the target, and with the size of the triangle.

    Args:
        ratios: For each clipped instance, its size over its distance from the eye.
    """
    errors = ratios * (_ROUNDING * max(Tiling(size, count).whole) / 2)
    error = float(errors.max(initial=0))
    # A floor of two triangles is as large as its box. One of many is probably cut up evenly.
    drift = float((errors / np.sqrt(np.maximum(triangles / 2, 1))).max(initial=0))
    if (excess := max(error / _MOST_ERROR, drift / _MOST_DRIFT)) > 1:
        raise TooManyTiles(int(0.9 * count / excess**2))
    return Tiling(size, count, 0 if error < _HARMLESS_ERROR else 2 * math.ceil(error))


def _leaves(source: TileSource, pairs: _Pairs, views: TileViews, distances: Array) -> Array:
    """The leaf of each pair, at its level of detail. Hysteresis is left out."""
    items, item = source.items, source.placed_items()[pairs.rows]
    if items.width == 1:
        return item
    measure = _lengths(pairs.centers)
    if (by_error := items.by_error[item]).any():
        scales = views.cameras.lenses[:2] * np.array(views.size)[:, None]
        lengths: Array = views.of(2 / scales.max(axis=0), pairs.views)
        if not views.orthographic:
            axes, slant = (views.of(x, pairs.views) for x in (views.cameras.axes, views.slant))
            lengths = lengths * pixel_lengths(pairs.centers, pairs.halves, distances, axes, slant)
        stretch = source.stretch(np.arange(source.size))[pairs.rows]
        measure = np.where(by_error, lengths / stretch, measure)
    leaves: Array = item * items.width + (measure >= items.thresholds.take(item, axis=1)).sum(
        axis=0
    )
    return leaves


def _order_blended(selection: Selection) -> bool:
    """Give blended entries depths that draw the farthest of every view, then the next, and so on.

    That keeps each view's own order, while equal geometry of different views shares a call.
    Returns whether there are any.
    """
    blended = np.flatnonzero(is_blended(selection))
    if not len(blended):
        return False
    assert selection.rows is not None and selection.boxes is not None
    entries, boxes = selection.rows[blended], selection.boxes
    calls, rows = selection.source.calls(entries)
    order = np.lexsort((rows, calls, -(boxes[2, blended] + boxes[5, blended])))
    turns = ranks_among_equals(entries[order] >> ROW_BITS & (1 << VIEW_BITS) - 1)
    blended, leaves = blended[order], len(selection.source.items.geometry)
    boxes[2, blended] = boxes[5, blended] = -(turns * leaves + selection.leaf[blended])
    return True

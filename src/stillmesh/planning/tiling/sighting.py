"""Which rows each view of a group sees, at which level of detail and in what order. Pure."""

from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranks_among_equals
from stillmesh.core.boxes import union
from stillmesh.planning.batching.queue import is_blended
from stillmesh.planning.culling.selection import Selection, with_traits
from stillmesh.planning.sources.source import Placement
from stillmesh.planning.tiling.layout import ROW_BITS, VIEW_BITS, Tiling, fit_tiling
from stillmesh.planning.tiling.pairs import Pairs, TileSource, lengths_of
from stillmesh.planning.tiling.views import TileViews
from stillmesh.recording.culling import Culling
from stillmesh.recording.views.flattening import EVERY_VIEW
from stillmesh.world.materials.snapshot import SHADOW_ONLY


class TileSighting(NamedTuple):
    """What a group draws."""

    # Its boxes hold nothing but each entry's depth, or a number that sorts as that should.
    selections: list[Selection]
    tiling: Tiling
    culled: int
    any_blended: bool
    contents: Array  # the (6, N) box around all that each view draws


def find_sighting(
    source: TileSource, view_of_rows: Array, views: TileViews, count: int, culling: Culling
) -> TileSighting:
    """Raises `TooManyTiles` if something is too large to be clipped to its tile in float32."""
    filled = source.items.instances[source.placed_items()] > 0
    shared = np.flatnonzero(filled & (view_of_rows == EVERY_VIEW))
    own = np.flatnonzero(filled & (view_of_rows != EVERY_VIEW))
    pairs = Pairs.of(source, views, shared, own, view_of_rows[own], count)
    total = len(pairs.rows)

    inside, crosses = np.ones(total, bool), np.zeros(total, bool)
    for side in views.sides:
        middle, reach = pairs.along(views.of(side, pairs.views))
        middle += views.orthographic
        inside &= middle >= -1.0001 * reach
        crosses |= middle < reach
    if culling.frustum:
        pairs, crosses = pairs.take(inside), crosses[inside]
    distances, sizes = pairs.distances(), 2 * lengths_of(pairs.halves)
    content = _contents(source.boxes, shared, own, view_of_rows[own], views, count)
    views.fit_depth(content, pairs.views, distances, sizes)

    depths, reach = pairs.along(views.of(views.forward, pairs.views))
    near, far = views.of(views.near, pairs.views), views.of(views.far, pairs.views)
    slack = 1e-5 * (far - near if views.orthographic else near)
    inside = distances <= (culling.max_distance or np.inf)
    if culling.frustum:
        inside &= depths + reach >= near - slack
        inside &= depths - reach <= far + 1e-5 * abs(far) + slack
    crosses &= inside
    extents = (lengths_of(pairs.centers) + sizes)[crosses]
    if views.orthographic:
        errors = extents * views.of(views.cameras.lenses[:2].max(axis=0), pairs.views[crosses])
    else:
        errors = extents / np.maximum(distances * views.of(views.slant, pairs.views), near)[crosses]
    leaves = pairs.leaves(source, views, distances)
    tiling = fit_tiling(views.size, count, errors, source.items.triangles[leaves[crosses]])

    entries = pairs.entries(crosses)
    boxes = np.zeros((6, len(entries)))
    boxes[2], boxes[5] = depths - reach, depths + reach
    placement = Placement(source, None, 0, 0, 0)
    seen = Selection(placement, entries, leaves, source.flags[pairs.rows], boxes).where(inside)
    selections = with_traits([seen], unwanted=SHADOW_ONLY)
    any_blended = bool(selections) and _order_blended(selections[0])
    return TileSighting(selections, tiling, total - len(seen), any_blended, content)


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

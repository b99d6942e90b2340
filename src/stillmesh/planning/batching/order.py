"""The order rules: what regroups freely, and what keeps its place."""

from collections.abc import Callable
from itertools import repeat
from operator import attrgetter

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.planning.batching.batch import Batch, DrawMode, Storage, batches_of
from stillmesh.planning.batching.queue import Queue, is_blended, is_streamed
from stillmesh.planning.batching.regrouping import regroup
from stillmesh.planning.culling.ordering import DepthOrder
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.sources.source import Source

_MOST_TURNS = 16
_AFTER_SURFACES = 1 << 17  # a place beyond any that `regroup` gives


def make_batches(
    selections: list[Selection],
    storage_of: Callable[[Source], Storage],
    view: View | None,
    *,
    depth_order: DepthOrder | None = None,
    keep_blended_order: bool = False,
    most_pulled_triangles: int = 0,
    merge: bool = True,
) -> list[Batch]:
    """Calls in the order to make them.

    Without a view only depth is drawn, so nothing is blended. Without a `depth_order`, opaque
    entries are not sorted.
    """
    free, ordered = [], []
    for selection in filter(len, selections):
        source = selection.source
        fixed = None if source.immediate is None or source.strokes else is_streamed(selection)
        if view and selection.may_be_blended:
            fixed = is_blended(selection) if fixed is None else fixed | is_blended(selection)
        if fixed is None or not fixed.any():
            free.append(selection)
            continue
        ordered.append(selection.where(fixed))
        if not fixed.all():
            free.append(selection.where(~fixed))
    queue = Queue(ordered, view, keep_blended_order) if ordered else None
    batches = []
    for selection in free:
        segments = queue.segments_of(selection) if queue else None
        if selection.source.strokes:
            batches += _solid_strokes(selection, segments)
        else:
            stored = storage_of(selection.source)
            batches += regroup(selection, stored, depth_order, segments, merge, view is None)
    if queue:
        opaque_segments = sorted({batch.rank[0] for batch in batches})
        batches += queue.runs(storage_of, opaque_segments, most_pulled_triangles)
    return sorted(batches, key=attrgetter("rank"))


def _solid_strokes(selection: Selection, segments: Array | None) -> list[Batch]:
    """Calls in the recorded order; but if lines and points often take turns, one for each kind."""
    parts = np.zeros(len(selection), np.intp) if segments is None else segments
    entries, starts = np.arange(len(selection)), run_starts(parts, selection.leaf)
    if len(starts) > _MOST_TURNS:
        entries = np.lexsort((selection.leaf, parts))
        starts = run_starts(parts[entries], selection.leaf[entries])
    firsts = entries[starts]
    ranks = zip(
        parts[firsts].tolist(), repeat(0), (firsts + _AFTER_SURFACES).tolist(), strict=False
    )
    return batches_of(selection, entries, starts, repeat(DrawMode.STREAMED), repeat(0), ranks)

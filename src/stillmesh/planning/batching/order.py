"""The order rules: what regroups freely, and what keeps its place."""

from collections.abc import Mapping

import numpy as np

from stillmesh.core.arrays import Array, distinct, run_starts
from stillmesh.planning.batching.batch import (
    IN_ORDER_ROUND,
    Batch,
    DrawMode,
    Storage,
    batch_of,
    depths_along,
)
from stillmesh.planning.batching.regrouping import regroup
from stillmesh.planning.culling.frustum import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.sources import Source
from stillmesh.world.instances.item_table import BLENDED, FADED, UNMERGEABLE


def make_batches(
    selections: list[Selection],
    storage: Mapping[Source, Storage],
    view: View | None,
    *,
    near_first: bool = True,
    keep_blended_order: bool = False,
) -> list[Batch]:
    """Calls in the order to make them. Without a view only depth is drawn, in any order."""
    free, ordered = [], []
    for selection in filter(len, selections):
        source = selection.source
        fixed = None if source.immediate is None else _is_streamed(selection)
        if view and (source.items.any_traits & BLENDED or selection.flags.max() >= FADED):
            fixed = _is_blended(selection) if fixed is None else fixed | _is_blended(selection)
        if fixed is None or not fixed.any():
            free.append(selection)
            continue
        ordered.append(selection.where(fixed))
        if not fixed.all():
            free.append(selection.where(~fixed))
    queue = _Queue(ordered, view, keep_blended_order) if ordered else None
    batches = []
    for selection in free:
        segments = queue.segments_of(selection) if queue else None
        batches += regroup(
            selection, storage[selection.source], view if near_first else None, segments
        )
    if queue:
        batches += queue.runs(storage, sorted({batch.rank[0] for batch in batches}))
    return sorted((batch for batch in batches if batch.instances), key=lambda batch: batch.rank)


def _is_streamed(selection: Selection) -> Array:
    source = selection.source
    if source.immediate is None:
        return np.zeros(len(selection.leaf), bool)
    streamed: Array = source.immediate[selection.leaf // source.items.width]
    return streamed


def _is_blended(selection: Selection) -> Array:
    traits = selection.source.items.traits[selection.leaf]
    blended: Array = (traits & BLENDED > 0) | (selection.flags & FADED > 0)
    return blended


class _Queue:
    """The entries whose order is fixed: immediate ones, and blended ones."""

    def __init__(self, selections: list[Selection], view: View | None, keep_order: bool) -> None:
        self._selections = selections
        sources: dict[Source, int] = {}  # one call may draw several scenes, each in its own order
        columns = []
        for selection in selections:
            assert selection.rows is not None and selection.boxes is not None
            last, depths = np.zeros(len(selection), bool), np.zeros(len(selection))
            if view and not keep_order:
                last = _is_blended(selection)
                depths = depths_along(selection.boxes, view, np.tile(view.forward, 2) / 2) * last
            owners = np.full(len(selection), sources.setdefault(selection.source, len(sources)))
            columns.append((*selection.source.calls(selection.rows), owners, last, depths))
        calls, within, owners, last, depths = map(np.concatenate, zip(*columns, strict=True))
        # Ties in depth keep the recorded order, so that coplanar decals stack as they were drawn.
        self._order = np.lexsort((within, owners, calls, -depths, last))
        self._barriers = distinct(calls[~last])
        after_all = len(self._barriers)
        self._segments = np.where(last, after_all, np.searchsorted(self._barriers, calls))

    def segments_of(self, selection: Selection) -> Array | None:
        """For each opaque entry, how many barriers come before it."""
        if not len(self._barriers):
            return None
        rows = selection.rows if selection.boxes is not None else np.zeros(1, np.intp)
        assert rows is not None
        return np.searchsorted(self._barriers, selection.source.calls(rows)[0])

    def runs(self, storage: Mapping[Source, Storage], opaque_segments: list[int]) -> list[Batch]:
        """Batches of compatible neighbours that no opaque batch comes between."""
        columns = []
        for number, selection in enumerate(self._selections):
            stored = storage[selection.source]
            slots, streamed = stored.slots[selection.leaf], _is_streamed(selection)
            alone = np.bincount(slots)[slots] == 1
            alone &= selection.source.items.traits[selection.leaf] & UNMERGEABLE == 0
            # What neighbours must share: a way of drawing, or else their very geometry.
            mode = np.where(
                streamed, -DrawMode.STREAMED.value, np.where(alone, -DrawMode.MERGED.value, slots)
            )
            owner, entry = np.full(len(selection), number), np.arange(len(selection))
            columns.append((owner, entry, stored.styles[selection.leaf] + selection.flags, mode))
        owner, entry, styles, mode = (
            np.concatenate(column)[self._order] for column in zip(*columns, strict=True)
        )
        segments = self._segments[self._order]
        gaps = np.searchsorted(opaque_segments, segments, side="right")
        bounds = run_starts(owner, styles, mode, gaps).tolist()
        batches = []
        for start, end in zip(bounds, [*bounds[1:], len(owner)], strict=True):
            selection, how = self._selections[owner[start]], DrawMode(max(-int(mode[start]), 0))
            if how is DrawMode.MERGED and end - start == 1:
                how = DrawMode.INSTANCED
            stored, rank = storage[selection.source], (int(segments[start]), 1, start)
            batches.append(batch_of(selection, entry[start:end], stored, how, IN_ORDER_ROUND, rank))
        return batches

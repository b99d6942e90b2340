"""Turning selections into as few draw calls as the order rules allow. Pure.

The order depends on the frame and the view alone, never on where a host keeps things, so that
surfaces at equal depth come out the same whatever was drawn before.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from stillmesh.planning.sources import Source, ranks_among_equals
from stillmesh.planning.view import View
from stillmesh.planning.visibility import Selection
from stillmesh.processing.arrays import Array, run_starts
from stillmesh.world.item_table import BLENDED, FADED, UNMERGEABLE

# A merged call draws each geometry once, so one that is drawn more often takes several rounds.
MOST_ROUNDS = 16
IN_ORDER_ROUND = MOST_ROUNDS


class Way(Enum):
    INSTANCED = 0  # one geometry, many rows
    MERGED = 1  # many geometries, one row each
    STREAMED = 2  # immediate rows


class Storage(NamedTuple):
    """By leaf of one source: which geometry it is to the host, and whether its faces are flat."""

    slots: Array
    faceted: Array


@dataclass(slots=True)
class Batch:
    source: Source
    way: Way
    rows: Array | None  # None for every row of the source
    leaf: int  # of any entry: all share its look
    flags: int
    instances: int
    shift: int = 0
    slots: Array | None = None  # of each row, if merged
    round: int = 0
    rank: tuple[int, int, float] = (0, 0, 0.0)  # segment, opaque or not, then place


def make_batches(
    selections: list[Selection],
    storage: Callable[[Source], Storage],
    view: View | None,
    *,
    near_first: bool = True,
    keep_blended_order: bool = False,
) -> list[Batch]:
    """Calls in the order to make them. Without a view only depth is drawn, in any order."""
    free, ordered = [], []
    for selection in selections:
        if len(selection):
            fixed = _is_streamed(selection)
            if view and selection.boxes is not None:
                fixed = fixed | _is_blended(selection)
            if not fixed.any():
                free.append(selection)
                continue
            ordered.append(selection.where(fixed))
            if not fixed.all():
                free.append(selection.where(~fixed))
    queue = _Queue(ordered, view, keep_blended_order) if ordered else None
    batches = []
    for selection in free:
        segments = queue.segments_of(selection) if queue else None
        batches += _regroup(selection, storage(selection.source), view, near_first, segments)
    if queue:
        batches += queue.runs(storage, sorted({batch.rank[0] for batch in batches}))
    batches.sort(key=lambda batch: batch.rank)
    return batches


def _is_streamed(selection: Selection) -> Array:
    source = selection.source
    if source.immediate is None:
        return np.zeros(len(selection.leaf), bool)
    return source.immediate[selection.leaf // source.items.width]


def _is_blended(selection: Selection) -> Array:
    traits = selection.source.items.traits[selection.leaf]
    blended: Array = (traits & BLENDED > 0) | (selection.flags & FADED > 0)
    return blended


def _styles(selection: Selection, storage: Storage) -> Array:
    """Equal for entries that one program, look and winding can draw."""
    leaf = selection.leaf
    styles: Array = (selection.source.items.state * 8 + storage.faceted * 4)[leaf] + selection.flags
    return styles


def _depths(boxes: Array, view: View, weights: Array) -> Array:
    depths: Array = np.einsum("i,ij->j", weights, boxes) - view.forward @ view.eye
    return depths


def _stable_order(keys: Array) -> Array:
    small = int(keys.max()) < 1 << 16  # NumPy sorts 16 bits by radix, several times faster
    return np.argsort(keys.astype(np.uint16) if small else keys, kind="stable")


def _regroup(
    selection: Selection,
    storage: Storage,
    view: View | None,
    near_first: bool,
    segments: Array | None,
) -> list[Batch]:
    source = selection.source
    if selection.boxes is None:
        leaf, flags = int(selection.leaf[0]), int(selection.flags[0])
        rank = (0 if segments is None else int(segments[0]), 0, 0.0)
        return [
            Batch(source, Way.INSTANCED, selection.rows, leaf, flags, len(selection), rank=rank)
        ]
    assert selection.rows is not None
    order, depths = np.arange(len(selection)), np.zeros(len(selection), np.uint16)
    if view and near_first:
        # By the far side, so that the ground and other backdrops come last and are mostly hidden.
        weights = np.concatenate([np.minimum(view.forward, 0), np.maximum(view.forward, 0)])
        farthest = np.abs(_depths(selection.boxes, view, weights)).astype(np.float32)
        depths = (farthest.view(np.uint32) >> 15).astype(np.uint16)
        order = np.argsort(depths, kind="stable")
    styles, slots = _styles(selection, storage)[order], storage.slots[selection.leaf[order]]
    if segments is not None:
        styles = styles + segments[order] * (styles.max() + 1)
    keys = styles * (int(slots.max()) + 1) + slots
    by_key = _stable_order(keys)
    starts = run_starts(keys[by_key])
    rounds = None
    if not selection.shift and len(starts) > 1:
        traits = source.items.traits[selection.leaf[order[by_key[starts]]]]
        rounds = _merge_rounds(styles, slots, by_key, starts, traits & UNMERGEABLE == 0)
    if rounds is not None:
        merged_keys = styles * MOST_ROUNDS + rounds
        keys = np.where(rounds >= 0, merged_keys, keys + merged_keys.max() + 1)
        by_key = _stable_order(keys)
        starts = run_starts(keys[by_key])
    batches = []
    bounds = starts.tolist()
    for start, end in zip(bounds, [*bounds[1:], len(keys)], strict=True):
        members = by_key[start:end]
        entries = order[members]
        first = entries[0]
        count = end - start if selection.counts is None else int(selection.counts[entries].sum())
        leaf, flags = int(selection.leaf[first]), int(selection.flags[first])
        batch = Batch(source, Way.INSTANCED, selection.rows[entries], leaf, flags, count)
        batch.shift = selection.shift
        segment = 0 if segments is None else int(segments[first])
        batch.rank = segment, 0, int(depths[first]) + int(members[0]) / len(keys)
        if rounds is not None and rounds[members[0]] >= 0:
            batch.way, batch.slots, batch.round = (
                Way.MERGED,
                slots[members],
                int(rounds[members[0]]),
            )
        batches.append(batch)
    return batches


def _merge_rounds(
    styles: Array, slots: Array, by_key: Array, starts: Array, mergeable: Array
) -> Array | None:
    """The round in which each entry is merged, or -1; None if instancing alone is as good.

    `starts` divides `by_key` into runs of one style and geometry, sorted by style.
    """
    counts = np.diff(starts, append=len(styles))
    mergeable = mergeable & (counts <= MOST_ROUNDS)
    if mergeable.sum() < 2:
        return None
    run_styles = styles[by_key[starts]]
    style_number = np.cumsum(np.diff(run_styles, prepend=run_styles[0]) != 0)
    cells = (style_number * (MOST_ROUNDS + 1) + counts)[mergeable]
    shape = (int(style_number[-1]) + 1, MOST_ROUNDS + 1)
    # For each style: n rounds cost n calls, and save one for each geometry drawn up to n times.
    saved = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).cumsum(axis=1)
    best = (saved - np.arange(MOST_ROUNDS + 1)).argmax(axis=1)
    merging = mergeable & (counts <= best[style_number])
    if not merging.any():
        return None
    merged = np.zeros(len(styles), bool)
    merged[by_key] = np.repeat(merging, counts)
    rounds = np.full(len(styles), -1)
    chosen = slots[merged]
    rounds[merged] = 0 if np.bincount(chosen).max() == 1 else ranks_among_equals(chosen)
    rounds[rounds >= MOST_ROUNDS] = -1
    return rounds


class _Queue:
    """The entries whose order is fixed: immediate ones, and blended ones."""

    def __init__(self, selections: list[Selection], view: View | None, keep_order: bool) -> None:
        self._selections = selections
        columns = []
        for selection in selections:
            assert selection.rows is not None and selection.boxes is not None
            last, depths = np.zeros(len(selection), bool), np.zeros(len(selection))
            if view and not keep_order:
                last = _is_blended(selection)
                depths = _depths(selection.boxes, view, np.tile(view.forward, 2) / 2) * last
            columns.append((*selection.source.calls(selection.rows), last, depths))
        calls, within, last, depths = map(np.concatenate, zip(*columns, strict=True))
        # Ties in depth keep the recorded order, so that coplanar decals stack as they were drawn.
        self._order = np.lexsort((within, calls, -depths, last))
        self._barriers = np.unique(calls[~last])
        after_all = len(self._barriers)
        self._segments = np.where(last, after_all, np.searchsorted(self._barriers, calls))

    def segments_of(self, selection: Selection) -> Array | None:
        """For each opaque entry, how many barriers come before it."""
        if not len(self._barriers):
            return None
        rows = selection.rows if selection.boxes is not None else np.zeros(1, np.intp)
        assert rows is not None
        return np.searchsorted(self._barriers, selection.source.calls(rows)[0])

    def runs(self, storage: Callable[[Source], Storage], opaque_segments: list[int]) -> list[Batch]:
        """Batches of compatible neighbours that no opaque batch comes between."""
        columns = []
        for number, selection in enumerate(self._selections):
            stored = storage(selection.source)
            slots, streamed = stored.slots[selection.leaf], _is_streamed(selection)
            alone = np.bincount(slots)[slots] == 1
            alone &= selection.source.items.traits[selection.leaf] & UNMERGEABLE == 0
            way = np.where(streamed, -Way.STREAMED.value, np.where(alone, -Way.MERGED.value, slots))
            owner, entry = np.full(len(selection), number), np.arange(len(selection))
            columns.append((owner, entry, _styles(selection, stored), way, slots))
        owner, entry, styles, way, slots = (
            np.concatenate(column)[self._order] for column in zip(*columns, strict=True)
        )
        segments = self._segments[self._order]
        gaps = np.searchsorted(opaque_segments, segments, side="right")
        bounds = run_starts(owner, styles, way, gaps).tolist()
        batches = []
        for start, end in zip(bounds, [*bounds[1:], len(owner)], strict=True):
            selection, first = self._selections[owner[start]], entry[start]
            assert selection.rows is not None
            leaf, flags = int(selection.leaf[first]), int(selection.flags[first])
            rows, how = selection.rows[entry[start:end]], Way(max(-int(way[start]), 0))
            if how is Way.MERGED and len(rows) == 1:
                how = Way.INSTANCED
            batch = Batch(selection.source, how, rows, leaf, flags, len(rows))
            batch.slots, batch.round = slots[start:end], IN_ORDER_ROUND
            batch.rank = int(segments[start]), 1, start
            batches.append(batch)
        return batches

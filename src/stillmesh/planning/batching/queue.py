"""The entries whose order is fixed: immediate ones, and blended ones."""

from collections.abc import Callable
from itertools import repeat

import numpy as np

from stillmesh.core.arrays import Array, distinct, run_starts
from stillmesh.planning.batching.batch import (
    IN_ORDER_ROUND,
    Batch,
    DrawMode,
    Storage,
    batches_of,
    styles_of,
)
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.sources.source import Source
from stillmesh.world.instances.facts import FLAT, POSED, STROKE, UNMERGEABLE
from stillmesh.world.instances.rows import FADED
from stillmesh.world.materials.snapshot import ADDITIVE, BLENDED, EDGED, HOOKED

# Pulling vertices needs a program and a copy of the geometry, so it must save this many calls.
_FEWEST_CALLS_SAVED = 32
_MODES = list(DrawMode)


def is_streamed(selection: Selection) -> Array:
    source = selection.source
    if source.immediate is None:
        return np.zeros(len(selection.leaf), bool)
    streamed: Array = source.immediate[selection.leaf // source.items.width]
    return streamed


def is_blended(selection: Selection) -> Array:
    traits = selection.source.items.traits[selection.leaf]
    blended: Array = (traits & BLENDED > 0) | (selection.flags & FADED > 0)
    return blended


class Queue:
    """Immediate entries in the order of their calls, then blended ones from far to near."""

    def __init__(self, selections: list[Selection], view: View | None, keep_order: bool) -> None:
        self._selections = selections
        columns = []
        for number, selection in enumerate(selections):
            assert selection.rows is not None
            last, additive = np.zeros((2, len(selection)), bool)
            if view:
                additive = selection.source.items.traits[selection.leaf] & ADDITIVE > 0
                last = last if keep_order else is_blended(selection)
            owners = np.full(len(selection), number)
            columns.append((*selection.placement.calls(selection.rows), owners, last, additive))
        calls, within, owners, last, self._additive = map(
            np.concatenate, zip(*columns, strict=True)
        )
        self._barriers = distinct(calls[~last])
        after_all = len(self._barriers)
        self._segments = np.where(last, after_all, np.searchsorted(self._barriers, calls))
        self._order = np.arange(len(calls))
        if not (last & self._additive).all():  # light adds up the same in any order
            depths = np.zeros(len(calls))
            if view and last.any():
                weights = np.tile(view.forward, 2) / 2
                boxes = (np.asarray(selection.boxes) for selection in selections)
                depths = np.concatenate([np.einsum("i,ij->j", weights, each) for each in boxes])
            self._order = _far_to_near(np.where(last, -depths, -np.inf), (within, owners, calls))

    def segments_of(self, selection: Selection) -> Array | None:
        """For each opaque entry, how many barriers come before it."""
        if not len(self._barriers):
            return None
        rows = selection.rows if selection.boxes is not None else np.zeros(1, np.intp)
        assert rows is not None
        if selection.shift:  # all rows of a scene are from one call
            rows = np.zeros_like(rows)
        return np.searchsorted(self._barriers, selection.placement.calls(rows)[0])

    def runs(
        self, storage_of: Callable[[Source], Storage], opaque_segments: list[int], most_pulled: int
    ) -> list[Batch]:
        """Batches of compatible neighbours that no opaque batch comes between."""
        columns = [
            _columns(number, selection, storage_of(selection.source), most_pulled)
            for number, selection in enumerate(self._selections)
        ]
        owner, entry, styles, mode, pull_styles = map(np.concatenate, zip(*columns, strict=True))
        gaps = np.searchsorted(opaque_segments, self._segments, side="right")
        order = self._order
        if self._additive.any():
            additive = self._additive[order]
            # Additive neighbours regroup, but pass nothing else.
            stretch = np.cumsum(~additive | ~np.roll(additive, 1)) + gaps[order] * len(order)
            kinds = (styles * (mode.max() + 4) + mode)[order] * len(columns) + owner[order]
            if kinds.min() < kinds.max():  # by first use, as styles are numbered by chance
                _, firsts, kinds = np.unique(kinds, return_index=True, return_inverse=True)
                kinds = firsts[kinds]
            if (np.diff(kinds) * (np.diff(stretch) == 0) < 0).any():
                order = order[np.lexsort((kinds, stretch))]
        owner, entry, styles, mode, gaps = (c[order] for c in (owner, entry, styles, mode, gaps))
        starts = run_starts(owner, styles, mode, gaps)
        if len(starts) > _FEWEST_CALLS_SAVED:
            pull_styles = pull_styles[order]
            pullable = pull_styles >= 0
            fewer = run_starts(
                owner, np.where(pullable, ~pull_styles, styles), mode * ~pullable, gaps
            )
            if len(starts) - len(fewer) >= _FEWEST_CALLS_SAVED:
                # A run that was one call already stays as it was.
                joins = np.diff(np.searchsorted(starts, np.append(fewer, len(mode)))) > 1
                mode[fewer[joins]], starts = -DrawMode.PULLED.value, fewer
        counts, ways = np.diff(starts, append=len(mode)), np.maximum(-mode[starts], 0)
        ways[(ways == DrawMode.MERGED.value) & (counts == 1)] = DrawMode.INSTANCED.value
        segments, batches = self._segments[order[starts]], []
        for number, selection in enumerate(self._selections):
            own = owner[starts] == number
            modes = map(_MODES.__getitem__, ways[own].tolist())
            ranks = zip(segments[own].tolist(), repeat(1), starts[own].tolist(), strict=False)
            firsts = np.cumsum(counts[own]) - counts[own]
            entries = entry[owner == number]
            batches += batches_of(selection, entries, firsts, modes, repeat(IN_ORDER_ROUND), ranks)
        return batches


def _columns(
    number: int, selection: Selection, storage: Storage, most_pulled: int
) -> tuple[Array, ...]:
    items, leaf = selection.source.items, selection.leaf
    slots, streamed, traits = storage.slots[leaf], is_streamed(selection), items.traits[leaf]
    alone = (np.bincount(slots)[slots] == 1) & (traits & UNMERGEABLE == 0)
    # What neighbours must share: a way of drawing, or else their very geometry.
    mode = np.where(alone, -DrawMode.MERGED.value, slots)
    mode[streamed] = -DrawMode.STREAMED.value
    pullable = (traits & (POSED | STROKE | UNMERGEABLE | EDGED) == 0) & ~streamed
    pullable &= items.triangles[leaf] <= most_pulled
    pullable &= traits & (HOOKED | FLAT) != HOOKED | FLAT  # a hook would see normals made up
    # Pulled meshes need only the same style of material, whatever their vertices hold.
    pull_styles = np.where(pullable, items.state[leaf] * 4 + selection.flags, -1)
    owner, entry = np.full(len(leaf), number), np.arange(len(leaf))
    return owner, entry, styles_of(selection, storage), mode, pull_styles


def _far_to_near(keys: Array, ties: tuple[Array, ...]) -> Array:
    """The order of `keys`. Ties keep the recorded order, so coplanar decals stack as drawn."""
    order = np.argsort(keys)
    ordered = keys[order]
    return np.lexsort((*ties, keys)) if (ordered[1:] == ordered[:-1]).any() else order

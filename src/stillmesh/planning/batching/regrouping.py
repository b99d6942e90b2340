"""Grouping opaque entries into instanced and merged calls, near to far."""

from itertools import repeat

import numpy as np

from stillmesh.core.arrays import Array, ranks_among_equals, run_starts
from stillmesh.planning.batching.batch import (
    MOST_ROUNDS,
    Batch,
    DrawMode,
    Storage,
    batches_of,
    styles_of,
)
from stillmesh.planning.culling.ordering import DepthOrder
from stillmesh.planning.culling.selection import Selection
from stillmesh.world.instances.facts import UNMERGEABLE


def regroup(
    selection: Selection,
    storage: Storage,
    depth_order: DepthOrder | None,
    segments: Array | None,
    merge: bool,
    depth_only: bool,
) -> list[Batch]:
    """Entries of different `segments` never share a call. Without an order, rows keep their own."""
    source = selection.source
    if selection.boxes is None:
        leaf, flags = int(selection.leaf[0]), int(selection.flags[0])
        rank = (0 if segments is None else int(segments[0]), 0, 0.0)
        return [
            Batch(
                selection.placement,
                DrawMode.INSTANCED,
                selection.rows,
                leaf,
                flags,
                len(selection),
                rank=rank,
            )
        ]
    if depth_order:
        depths = depth_order.keys(selection.boxes)
        order = depths.argsort(kind="stable")
    else:
        order, depths = np.arange(len(selection)), np.zeros(len(selection), np.uint16)
    leaves = selection.leaf[order]
    styles, slots = styles_of(selection, storage, depth_only)[order], storage.slots[leaves]
    if segments is not None:
        styles += segments[order] * (styles.max() + 1)
    may_merge = None
    if merge and not selection.shift:
        may_merge = source.items.traits[leaves] & UNMERGEABLE == 0
    members, starts, rounds = _groups(styles, slots, may_merge)
    entries = order[members]
    places = (depths[entries[starts]] + members[starts] / len(order)).tolist()
    parts = [0] * len(places) if segments is None else segments[entries[starts]].tolist()
    modes = (DrawMode.INSTANCED if round < 0 else DrawMode.MERGED for round in rounds)
    ranks = zip(parts, repeat(0), places, strict=False)
    return batches_of(selection, entries, starts, modes, rounds, ranks)


def _groups(styles: Array, slots: Array, may_merge: Array | None) -> tuple[Array, Array, list[int]]:
    """The members of all calls, where each call's start, and its round of merging or -1."""
    if styles.min() == styles.max():  # the two commonest cases need no sorting
        most = np.bincount(slots).max()
        if most == len(slots) or (most == 1 and may_merge is not None and may_merge.all()):
            return np.arange(len(slots)), np.zeros(1, np.intp), [-1 if most == len(slots) else 0]
    keys = styles * (int(slots.max()) + 1) + slots
    by_key = _stable_order(keys)
    starts = run_starts(keys[by_key])
    rounds = None
    if may_merge is not None:
        rounds = _merge_rounds(styles, slots, by_key, starts, may_merge[by_key[starts]])
    if rounds is None:
        return by_key, starts, [-1] * len(starts)
    merged_keys = styles * MOST_ROUNDS + rounds
    keys = np.where(rounds >= 0, merged_keys, keys + merged_keys.max() + 1)
    by_key = _stable_order(keys)
    starts = run_starts(keys[by_key])
    return by_key, starts, rounds[by_key[starts]].tolist()


def _stable_order(keys: Array) -> Array:
    small = int(keys.max()) < 1 << 16  # NumPy sorts 16 bits by radix, several times faster
    return np.argsort(keys.astype(np.uint16) if small else keys, kind="stable")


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

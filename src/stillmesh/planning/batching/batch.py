"""One draw call, before it is encoded."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.profile import DriverProfile
from stillmesh.planning.sources.source import Placement
from stillmesh.world.materials.snapshot import OCCLUDES, TWO_SIDED

# A merged call draws each geometry once, so one that is drawn more often takes several rounds.
MOST_ROUNDS = 16
IN_ORDER_ROUND = MOST_ROUNDS


class DrawMode(Enum):
    """How one call finds the vertices and the record of each instance."""

    INSTANCED = 0  # one geometry, many rows
    MERGED = 1  # many geometries, one row each
    STREAMED = 2  # immediate rows
    PULLED = 3  # many small geometries in any order, whose corners are read from a texture


class Storage(NamedTuple):
    """By leaf of one source: what its geometry is to the host."""

    slots: Array
    faces: Array


def styles_of(selection: Selection, storage: Storage, depth_only: bool = False) -> Array:
    """For each entry, a number that is equal for those which one call can draw.

    Where only depth is drawn, solid materials differ in nothing but the sides that they show.
    """
    items, leaf = selection.source.items, selection.leaf
    # Worked out for each leaf or for each entry, whichever are fewer.
    own: Any = leaf if len(leaf) < len(items.state) else slice(None)
    states = items.state[own]
    if depth_only:
        traits = items.traits[own]
        states = np.where(traits & OCCLUDES, traits & TWO_SIDED > 0, states + 2)
    styles = (states * len(items.layouts) + items.layout[own]) * 16 + storage.faces[own] * 4
    result: Array = (styles if own is leaf else styles[leaf]) + selection.flags
    return result


Rank = tuple[int, int, float]  # segment between barriers, whether its order is fixed, then place


@dataclass(slots=True)
class Batch:
    """Instances of one placement that share a program, its state and its textures."""

    placement: Placement
    mode: DrawMode
    rows: Array | None  # None for every row of the source
    leaf: int  # of any entry: all share its style
    flags: int
    instances: int
    shift: int = 0
    leaves: Array | None = None  # of each row, if merged or pulled
    round: int = 0
    rank: Rank = (0, 0, 0.0)
    flush: bool = False  # whether the driver should start on it at once
    uniform: bool = False  # whether all its rows are known to be of one item
    clipped: bool = False  # in tiles: whether any instance reaches past its own


def batches_of(
    selection: Selection,
    entries: Array,
    starts: Array,
    modes: Iterable[DrawMode],
    rounds: Iterable[int],
    ranks: Iterable[Rank],
) -> list[Batch]:
    """A call for each run of `entries`, less those entries that occlusion has hidden."""
    assert selection.rows is not None
    firsts, bounds = entries[starts], np.append(starts, len(entries))
    if selection.hidden is not None:
        shown = ~selection.hidden[entries]
        entries, bounds = entries[shown], np.append(0, np.cumsum(shown))[bounds]
    totals = bounds
    if selection.counts is not None:
        totals = np.append(0, np.cumsum(selection.counts[entries]))[bounds]
    rows, leaves, ends = selection.rows[entries], selection.leaf[entries], bounds.tolist()
    columns = selection.leaf[firsts], selection.flags[firsts], totals[1:] - totals[:-1]
    placement, shift = selection.placement, selection.shift
    return [
        Batch(
            *(placement, mode, rows[start:end], leaf, flags, count, shift),
            *(None if mode is DrawMode.INSTANCED else leaves[start:end], round, rank),
        )
        for start, end, leaf, flags, count, mode, round, rank in zip(
            ends,
            ends[1:],
            *(column.tolist() for column in columns),
            modes,
            rounds,
            ranks,
            strict=False,
        )
        if count
    ]


def in_pieces(batches: list[Batch], profile: DriverProfile) -> list[Batch]:
    """Cut up the heaviest calls of a scene, so that a software driver can fill the pixels of one
    piece while it transforms the next."""
    if not profile.cuts:
        return batches
    pieces = []
    for batch in batches:
        cuts = None
        if batch.mode is DrawMode.MERGED or batch.shift:
            triangles = batch.instances * batch.placement.source.items.triangles[batch.leaf]
            cuts = next((cuts for least, cuts in profile.cuts if triangles >= least), None)
        if not cuts or batch.rows is None:
            pieces.append(batch)
            continue
        ends = [round(share * len(batch.rows)) for share in (0, *cuts, 1)]
        for start, end in pairwise(ends):
            if start < end:
                leaves = None if batch.leaves is None else batch.leaves[start:end]
                # Only the total is known of clusters, and only the total is counted.
                before, after = (batch.instances * n // len(batch.rows) for n in (start, end))
                rows, count = batch.rows[start:end], after - before
                pieces.append(replace(batch, rows=rows, leaves=leaves, instances=count, flush=True))
    return pieces

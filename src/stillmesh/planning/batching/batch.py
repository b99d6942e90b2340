"""One draw call, before it is encoded."""

from dataclasses import dataclass, replace
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.frustum import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.profile import DriverProfile
from stillmesh.planning.sources import Source

# A merged call draws each geometry once, so one that is drawn more often takes several rounds.
MOST_ROUNDS = 16
IN_ORDER_ROUND = MOST_ROUNDS


class DrawMode(Enum):
    INSTANCED = 0  # one geometry, many rows
    MERGED = 1  # many geometries, one row each
    STREAMED = 2  # immediate rows


class Storage(NamedTuple):
    """By leaf of one source: which geometry it is to the host, and what can be drawn together."""

    slots: Array
    styles: Array  # equal for leaves that one program and look can draw; a row's flags fit below


Rank = tuple[int, int, float]  # segment between barriers, whether its order is fixed, then place


@dataclass(slots=True)
class Batch:
    source: Source
    mode: DrawMode
    rows: Array | None  # None for every row of the source
    leaf: int  # of any entry: all share its look
    flags: int
    instances: int
    shift: int = 0
    slots: Array | None = None  # of each row, if merged
    round: int = 0
    rank: Rank = (0, 0, 0.0)
    flush: bool = False  # whether the driver should start on it at once


def batch_of(
    selection: Selection, entries: Array, storage: Storage, mode: DrawMode, round: int, rank: Rank
) -> Batch:
    """The call for some entries, in their order, less those that occlusion has hidden."""
    assert selection.rows is not None
    leaf, flags = int(selection.leaf[entries[0]]), int(selection.flags[entries[0]])
    if selection.hidden is not None:
        entries = entries[~selection.hidden[entries]]
    count = len(entries) if selection.counts is None else int(selection.counts[entries].sum())
    slots = storage.slots[selection.leaf[entries]] if mode is DrawMode.MERGED else None
    rows = selection.rows[entries]
    return Batch(
        selection.source, mode, rows, leaf, flags, count, selection.shift, slots, round, rank
    )


def depths_along(boxes: Array, view: View, weights: Array) -> Array:
    """View depths of the point of each box that six weights pick."""
    depths: Array = np.einsum("i,ij->j", weights, boxes) - view.forward @ view.eye
    return depths


def in_pieces(batches: list[Batch], profile: DriverProfile) -> list[Batch]:
    """Cut up the heaviest calls of a scene, so that a software driver can fill the pixels of one
    piece while it transforms the next."""
    if not profile.cuts:
        return batches
    pieces = []
    for batch in batches:
        triangles = batch.instances * batch.source.items.triangles[batch.leaf]
        cuts = next((cuts for least, cuts in profile.cuts if triangles >= least), None)
        if not cuts or batch.rows is None or not (batch.mode is DrawMode.MERGED or batch.shift):
            pieces.append(batch)
            continue
        ends = [round(share * len(batch.rows)) for share in (0, *cuts, 1)]
        for start, end in pairwise(ends):
            if start < end:
                slots = None if batch.slots is None else batch.slots[start:end]
                # Only the total is known of clusters, and only the total is counted.
                before, after = (batch.instances * n // len(batch.rows) for n in (start, end))
                rows, count = batch.rows[start:end], after - before
                pieces.append(replace(batch, rows=rows, slots=slots, instances=count, flush=True))
    return pieces

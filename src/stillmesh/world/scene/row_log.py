"""A scene's rows as a log that is only appended to, so that a snapshot is a length of it.

Each row has a slot that it keeps for life, and its newest record in the log is the true one. A
full log is replaced by one that holds just those, which costs a constant for each record written.
"""

from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, grown
from stillmesh.core.tracking import new_id
from stillmesh.world.instances.rows import IDENTITY, Rows

EMPTY, REJECTED = -1, -2  # in place of an item; hidden and removed rows are empty
NOWHERE = -1  # in place of a place
RECORD = np.dtype(
    [
        ("translation", "f8", 3),
        ("linear", "f8", (3, 3)),
        ("tint", "u4"),
        ("id", "u4"),
        ("item", "i8"),
        ("order", "i8"),  # rises with the time of adding, and breaks ties in depth
        ("slot", "i4"),
        ("place", "i4"),  # in the scene's `SpatialOrder`
    ]
)
DRAWN_WORDS = 14  # how many of a record's 64-bit words the GPU gets
_BYTES = np.dtype((np.void, RECORD.itemsize))  # NumPy moves these far faster than structures


def to_records(rows: Rows, order: Array, slots: Array) -> Array:
    records = np.empty(len(rows), RECORD)
    records["translation"] = rows.translation.T
    records["linear"] = np.eye(3) if rows.linear is None else rows.linear.transpose(2, 0, 1)
    for name in ("tint", "id", "item"):
        records[name] = rows.column(name)
    records["order"], records["slot"] = order, slots
    return records


def empty_records(slots: Array) -> Array:
    records = np.zeros(len(slots), RECORD)
    records["item"], records["slot"], records["place"] = EMPTY, slots, NOWHERE
    return records


def from_records(records: Array, turned: bool) -> Rows:
    """`turned` says whether any may have a rotation or scale."""
    linear = np.ascontiguousarray(records["linear"].transpose(1, 2, 0)) if turned else IDENTITY
    return Rows(
        np.ascontiguousarray(records["translation"].T),
        None if not turned or (linear == IDENTITY).all() else linear,
        records["tint"],
        records["id"],
        records["item"],
    )


def take_records(records: Array, indices: Array) -> Array:
    return records.view(_BYTES).take(indices).view(RECORD)


class FrozenRows(NamedTuple):
    """A scene's rows at one moment. The first record stands for slots that were never written."""

    records: Array
    slots: int
    log: int  # names the log that `records` is the start of
    turned: bool  # whether any record has ever had a rotation or scale

    def positions(self) -> Array:
        """Where in `records` the newest one of each slot is."""
        positions = np.zeros(self.slots, np.int64)
        positions[self.records["slot"][1:]] = np.arange(1, len(self.records))
        return positions

    def __reduce__(self) -> tuple[Any, ...]:
        newest = np.concatenate([[0], self.positions()])
        return _frozen_anew, (take_records(self.records, newest), self.slots, self.turned)


def _frozen_anew(records: Array, slots: int, turned: bool) -> FrozenRows:
    return FrozenRows(records, slots, new_id(), turned)


NO_ROWS = FrozenRows(empty_records(np.zeros(1)), 0, 0, False)


class RowLog:
    """The writing end of a log."""

    def __init__(self) -> None:
        self.slots = 0
        self.turned = False
        self._records, self._length, self._id = NO_ROWS.records, 1, new_id()
        self._positions = np.zeros(0, np.int64)  # by slot

    def freeze(self) -> FrozenRows:
        return FrozenRows(self._records[: self._length], self.slots, self._id, self.turned)

    def read(self, slots: Array) -> Array:
        return take_records(self._records, self._positions[slots])

    def append(self, records: Array) -> None:
        """Add records of distinct slots."""
        if not len(records):
            return
        slots = records["slot"].astype(np.intp)
        self.slots = max(self.slots, int(slots.max()) + 1)
        if self.slots > len(self._positions):
            self._positions = grown(self._positions, self.slots * 3 // 2)
        if self._length + len(records) > len(self._records):
            self._positions[slots] = 0
            self._start_again(len(records))
        start, end = self._length, self._length + len(records)
        self._records.view(_BYTES)[start:end] = records.view(_BYTES)
        self._positions[slots], self._length = np.arange(start, end), end

    def _start_again(self, incoming: int) -> None:
        live = np.flatnonzero(self._positions)
        records = np.empty(2 * (len(live) + incoming) + 16, RECORD)
        kept = np.concatenate([[0], self._positions[live]])
        self._records.view(_BYTES).take(kept, out=records.view(_BYTES)[: len(kept)], mode="clip")
        self._positions[live] = np.arange(1, len(kept))
        self._records, self._length, self._id = records, len(kept), new_id()

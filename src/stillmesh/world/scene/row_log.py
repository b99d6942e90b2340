"""A scene's rows as a log that is only appended to, so that a snapshot is a length of it.

Each row has a slot that it keeps for life, and its newest record in the log is the true one. A
full log is replaced by one that holds just those, which costs a constant for each record written.
A slot with no record is read from the `RowBlock` that has it, and is empty if none has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, grown, run_starts, slices
from stillmesh.core.tracking import new_id
from stillmesh.world.instances.rows import IDENTITY, Rows
from stillmesh.world.scene.row_block import RowBlock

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


@dataclass(slots=True, eq=False)
class FrozenRows:
    """A scene's rows at one moment. Reading them takes their `positions`, which readers keep."""

    records: Array  # the first stands for the slots that have none
    blocks: tuple[RowBlock, ...]  # by rising slot
    slots: int
    log: int  # names the log that `records` is the start of
    turned: bool  # whether any row has ever had a rotation or scale

    def positions(self, length: int = 0) -> Array:
        """Where in `records` the newest one of each slot is, for at least `length` slots."""
        positions = np.zeros(max(self.slots, length), np.int32)
        positions[self.records["slot"][1:]] = np.arange(1, len(self.records))
        return positions

    def read_records(self, slots: Array, positions: Array) -> Array:
        """The records of some slots, given the position of each."""
        records = take_records(self.records, positions)
        for block, which in self._in_blocks(slots, positions):
            own = slots[which]
            made = to_records(block.read(own), block.orders(own), own)
            made["place"] = own + (block.first_place - block.first_slot)
            records.view(_BYTES)[which] = made.view(_BYTES)
        return records

    def read(self, slots: Array, positions: Array) -> Rows:
        """The same as rows."""
        block = self._only_block(slots, positions)
        if block:
            return block.read(slots)
        return from_records(self.read_records(slots, positions), self.turned)

    def read_items(self, slots: Array, positions: Array) -> Array:
        items: Array = self.records["item"][positions]
        for block, which in self._in_blocks(slots, positions):
            items[which] = block.item
        return items

    def read_orders(self, slots: Array, positions: Array) -> Array:
        orders: Array = self.records["order"][positions]
        for block, which in self._in_blocks(slots, positions):
            orders[which] = block.orders(slots[which])
        return orders

    def differs_from(self, old: "FrozenRows") -> Array:
        """A mask of the slots whose rows may have been others in an earlier snapshot."""
        positions, old_positions = self.positions(), old.positions(self.slots)[: self.slots]
        differs: Array = positions != old_positions
        if self.log != old.log:
            logged = np.flatnonzero(positions | old_positions)
            for some in slices(len(logged)):
                slots = logged[some]
                before = old.read_records(slots, old_positions[slots])
                differs[slots] = before != self.read_records(slots, positions[slots])
        for block in set(self.blocks) ^ set(old.blocks):
            differs[block.slots] = True
        return differs

    def _only_block(self, slots: Array, positions: Array) -> RowBlock | None:
        if not self.blocks or not len(slots) or positions.any():
            return None
        low, high = int(slots.min()), int(slots.max())
        block = next((each for each in self.blocks if high < each.slots.stop), None)
        return block if block and block.first_slot <= low else None

    def _in_blocks(self, slots: Array, positions: Array) -> Iterator[tuple[RowBlock, Array]]:
        """Each block that some of the slots are read from, and their indices among those given."""
        if not self.blocks or not len(which := np.flatnonzero(positions == 0)):
            return
        ends = [end for block in self.blocks for end in (block.first_slot, block.slots.stop)]
        spans = np.searchsorted(ends, slots[which], side="right")  # odd ones lie within a block
        order = np.argsort(spans, kind="stable")
        which, spans = which[order], spans[order]
        starts = run_starts(spans)
        for span, own in zip(spans[starts].tolist(), np.split(which, starts[1:]), strict=True):
            if span % 2:
                yield self.blocks[span // 2], own

    def __reduce__(self) -> tuple[Any, ...]:
        positions = self.positions()
        newest = take_records(self.records, np.append(0, positions[positions > 0]))
        return _frozen_anew, (newest, self.blocks, self.slots, self.turned)


def _frozen_anew(
    records: Array, blocks: tuple[RowBlock, ...], slots: int, turned: bool
) -> FrozenRows:
    return FrozenRows(records, blocks, slots, new_id(), turned)


NO_ROWS = FrozenRows(empty_records(np.zeros(1)), (), 0, 0, False)


class RowLog:
    """The writing end of a log."""

    def __init__(self) -> None:
        self.turned = False
        self._slots = 0
        self._records, self._length, self._id = NO_ROWS.records, 1, new_id()
        self._blocks: tuple[RowBlock, ...] = ()
        self._positions = np.zeros(0, np.int32)  # by slot

    def reserve(self, slots: int) -> None:
        if slots > len(self._positions):
            self._positions = grown(self._positions, slots * 5 // 4)

    def freeze(self) -> FrozenRows:
        records = self._records[: self._length]
        return FrozenRows(records, self._blocks, self._slots, self._id, self.turned)

    def read(self, slots: Array) -> Array:
        return self.freeze().read_records(slots, self._positions[slots])

    def read_items(self, slots: Array) -> Array:
        return self.freeze().read_items(slots, self._positions[slots])

    def logged(self, slots: slice) -> Array:
        """Those of a run of slots that have a record."""
        found: Array = slots.start + np.flatnonzero(self._positions[slots])
        return found

    def append(self, records: Array) -> None:
        """Add records of distinct slots."""
        if not len(records):
            return
        slots = records["slot"].astype(np.intp)
        self._slots = max(self._slots, int(slots.max()) + 1)
        if self._length + len(records) > len(self._records):
            self._start_again(slots, len(records))
        start, end = self._length, self._length + len(records)
        self._records.view(_BYTES)[start:end] = records.view(_BYTES)
        self._positions[slots], self._length = np.arange(start, end), end

    def add_block(self, block: RowBlock) -> None:
        """Let a block stand for its slots, which must be empty."""
        if len(logged := self.logged(block.slots)):
            self._start_again(logged, 0)
        self._blocks = tuple(sorted((*self._blocks, block), key=lambda each: each.first_slot))
        self._slots = max(self._slots, block.slots.stop)
        self.turned |= block.read(np.array([block.first_slot])).linear is not None

    def remove_block(self, block: RowBlock) -> None:
        self._blocks = tuple(each for each in self._blocks if each is not block)

    def _start_again(self, dropped: Array, incoming: int) -> None:
        """Begin a log with the newest records, but for those of the `dropped` slots."""
        self._positions[dropped] = 0
        slots = self._records["slot"][1 : self._length]
        kept = np.flatnonzero(self._positions[slots] == np.arange(1, self._length))
        live, kept = slots[kept], np.append(0, kept + 1)
        records = np.empty(2 * (len(live) + incoming) + 16, RECORD)
        self._records.view(_BYTES).take(kept, out=records.view(_BYTES)[: len(kept)], mode="clip")
        self._positions[live] = np.arange(1, len(kept))
        self._records, self._length, self._id = records, len(kept), new_id()

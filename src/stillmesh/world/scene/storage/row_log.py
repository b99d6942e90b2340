"""A scene's rows as a log that is only appended to, so that a snapshot is a length of it.

Each row has a slot that it keeps for life, and its newest record in the log is the true one. A
full log is replaced by one that holds just those, which costs a constant for each record written.
A slot with no record is read from the `RowBlock` that has it, and is empty if none has.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, grown, slices
from stillmesh.core.tracking import new_id
from stillmesh.world.instances.rows import Rows
from stillmesh.world.scene.storage.row_block import NO_BLOCKS, RowBlock, RowBlocks
from stillmesh.world.scene.storage.row_records import (
    RECORD,
    RECORD_BYTES,
    empty_records,
    from_records,
    take_records,
    to_records,
)


@dataclass(slots=True, eq=False)
class FrozenRows:
    """A scene's rows at one moment. Reading them takes their `positions`, which readers keep."""

    records: Array  # the first stands for the slots that have none
    blocks: RowBlocks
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
            records.view(RECORD_BYTES)[which] = made.view(RECORD_BYTES)
        return records

    def read(self, slots: Array, positions: Array) -> Rows:
        """The same as rows."""
        if self.blocks.all and not positions.any() and (block := self.blocks.holding_all(slots)):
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
        for block in (*self.blocks.missing_from(old.blocks), *old.blocks.missing_from(self.blocks)):
            differs[block.slots] = True
        return differs

    def _in_blocks(self, slots: Array, positions: Array) -> Iterator[tuple[RowBlock, Array]]:
        """Each block that some of the slots are read from, and their indices among those given."""
        if self.blocks.all and len(unlogged := np.flatnonzero(positions == 0)):
            for block, which in self.blocks.holding(slots[unlogged]):
                yield block, unlogged[which]

    def __reduce__(self) -> tuple[Any, ...]:
        positions = self.positions()
        newest = take_records(self.records, np.append(0, positions[positions > 0]))
        return _frozen_anew, (newest, self.blocks, self.slots, self.turned)


def _frozen_anew(records: Array, blocks: RowBlocks, slots: int, turned: bool) -> FrozenRows:
    return FrozenRows(records, blocks, slots, new_id(), turned)


NO_ROWS = FrozenRows(empty_records(np.zeros(1)), NO_BLOCKS, 0, 0, False)


class RowLog:
    """The writing end of a log."""

    def __init__(self) -> None:
        self.turned = False
        self._slots = 0
        self._records, self._length, self._id = NO_ROWS.records, 1, new_id()
        self._blocks = NO_BLOCKS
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
        self._records.view(RECORD_BYTES)[start:end] = records.view(RECORD_BYTES)
        self._positions[slots], self._length = np.arange(start, end), end

    def add_block(self, block: RowBlock) -> None:
        """Let a block stand for its slots, which must be empty."""
        if len(logged := self.logged(block.slots)):
            self._start_again(logged, 0)
        self._blocks = RowBlocks([*self._blocks.all, block])
        self._slots = max(self._slots, block.slots.stop)
        self.turned |= block.read(np.array([block.first_slot])).linear is not None

    def remove_block(self, block: RowBlock) -> None:
        self._blocks = RowBlocks(each for each in self._blocks.all if each is not block)

    def _start_again(self, dropped: Array, incoming: int) -> None:
        """Begin a log with the newest records, but for those of the `dropped` slots."""
        self._positions[dropped] = 0
        slots = self._records["slot"][1 : self._length]
        kept = np.flatnonzero(self._positions[slots] == np.arange(1, self._length))
        live, kept = slots[kept], np.append(0, kept + 1)
        records = np.empty(2 * (len(live) + incoming) + 16, RECORD)
        self._records.view(RECORD_BYTES).take(
            kept, out=records.view(RECORD_BYTES)[: len(kept)], mode="clip"
        )
        self._positions[live] = np.arange(1, len(kept))
        self._records, self._length, self._id = records, len(kept), new_id()

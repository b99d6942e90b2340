"""Many rows of a scene that are read straight from the arrays of their `add_many`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.world.instances.rows import Rows, compose
from stillmesh.world.scene.placement_table import Placements


@dataclass(frozen=True, slots=True, eq=False)
class RowBlock:
    """Rows of one item, sorted in space, in consecutive slots and at consecutive places.

    A row that changes gets a record in the scene's log and a place elsewhere. Its slot stays.
    """

    placements: Placements
    instances: Array  # the number among `placements` of each row
    part: Rows | None  # one row: where the item is within its model
    item: int
    first_slot: int
    first_place: int
    first_order: int  # that of instance 0
    order_step: int

    @property
    def slots(self) -> slice:
        return slice(self.first_slot, self.first_slot + len(self.instances))

    @property
    def places(self) -> slice:
        return slice(self.first_place, self.first_place + len(self.instances))

    def read(self, slots: Array) -> Rows:
        rows = self.placements.rows(self.instances.take(slots - self.first_slot).astype(np.intp))
        if self.part is not None:
            rows = compose(rows, self.part.take(np.zeros(len(slots), np.intp)))
        rows.item = np.full(len(slots), self.item)
        return rows

    def orders(self, slots: Array) -> Array:
        instances = self.instances.take(slots - self.first_slot).astype(np.int64)
        return self.first_order + instances * self.order_step


class RowBlocks:
    """A scene's blocks at one moment, found by slot."""

    def __init__(self, blocks: Iterable[RowBlock]) -> None:
        self.all = sorted(blocks, key=lambda block: block.first_slot)
        # A slot lies within a block if an odd number of these are at or below it.
        self._ends = np.array([(b.first_slot, b.slots.stop) for b in self.all], np.intp).ravel()

    def missing_from(self, other: "RowBlocks") -> list[RowBlock]:
        if other is self:
            return []
        others = set(other.all)
        return [block for block in self.all if block not in others]

    def holding(self, slots: Array) -> Iterator[tuple[RowBlock, Array]]:
        """Each block that has any of the slots, and the indices of those."""
        spans = np.searchsorted(self._ends, slots, side="right")
        order = np.argsort(spans, kind="stable")
        starts = run_starts(spans := spans[order])
        for span, which in zip(spans[starts].tolist(), np.split(order, starts[1:]), strict=False):
            if span % 2:
                yield self.all[span // 2], which

    def holding_all(self, slots: Array) -> RowBlock | None:
        if not len(slots):
            return None
        low, high = np.searchsorted(self._ends, (slots.min(), slots.max()), side="right").tolist()
        return self.all[low // 2] if low == high and low % 2 else None


NO_BLOCKS = RowBlocks(())

"""How the rows of a large `add_many` are stored: as blocks that share its arrays."""

from collections.abc import Iterable

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import spatial_argsort
from stillmesh.world.instances.rows import Rows
from stillmesh.world.scene.placement_table import PlacementTable
from stillmesh.world.scene.storage.row_block import RowBlock
from stillmesh.world.scene.storage.row_store import RowStore

BLOCKED_FROM = 1 << 15  # instances; fewer are sorted in with the scene's other rows
# Blocks are never merged, and each one more on the same ground widens the clusters of all.
_MOST_LAYERS = 2
_SAMPLED_ROWS = 256


def has_room(table: PlacementTable, boxes: Iterable[Array]) -> bool:
    """Whether a table may be one more layer over those in `boxes` that place the same thing."""
    points = table.sample(_SAMPLED_ROWS)
    within = (((low <= points) & (points <= high)).all(axis=0) for low, high in boxes)
    return bool(sum(map(np.count_nonzero, within)) < (_MOST_LAYERS - 0.5) * _SAMPLED_ROWS)


class BlockedTable:
    """The slots of one table, with a `RowBlock` for each part of what it places.

    Instances that are bad, or that change later, leave the blocks and are written as records.
    """

    def __init__(self, store: RowStore, count: int, parts: int) -> None:
        self._store, self._count, self._parts = store, count, parts
        self._first_slot = store.allocate_run(count * parts)
        self._blocks: list[RowBlock] = []
        self._instances = np.zeros(0, np.int32)  # by slot of the first part
        self._offsets: Array | None = None  # the inverse of that, once it is needed
        self._has_left = np.zeros(0, bool)  # by instance
        self._left = 0
        self.box = np.zeros((2, 3, 1))  # around a sample of its positions

    @property
    def is_worn(self) -> bool:
        """Whether so many instances have left that the blocks are full of holes."""
        return 4 * self._left > self._count

    def fill(
        self, table: PlacementTable, items: tuple[int, ...], layout: Rows | None, first_order: int
    ) -> Array:
        """Store the table anew. Returns its bad instances, which the caller must write."""
        self.clear()
        placements, good = table.freeze(), table.good(None)
        positions, bad = placements.take("positions", None), np.flatnonzero(~good)
        if not len(bad):
            instances = spatial_argsort(positions)
        elif len(instances := np.flatnonzero(good)):
            instances = instances[spatial_argsort(positions.take(instances, axis=1))]
        sample = table.sample(_SAMPLED_ROWS)
        self.box = np.stack([sample.min(axis=1), sample.max(axis=1)])[..., None]
        self._instances, self._offsets = np.concatenate([instances, bad], dtype=np.int32), None
        shown = self._instances[: len(instances)]
        for number, item in enumerate(items if len(shown) else ()):
            part = None if layout is None else layout.take(np.array([number]))
            firsts = self._first_slot + number * self._count, self._store.take_places(len(shown))
            block = RowBlock(
                placements, shown, part, item, *firsts, first_order + number, self._parts
            )
            self._blocks.append(block)
            self._store.add_block(block)
        return bad

    def few_changes(self, table: PlacementTable, items: tuple[int, ...]) -> Array | None:
        """The instances that may differ from what is stored; None if `fill` would be cheaper."""
        if tuple(block.item for block in self._blocks) != items:
            return None
        changed = table.freeze().differs_from(self._blocks[0].placements) | self._has_left
        return np.flatnonzero(changed) if 2 * np.count_nonzero(changed) < self._count else None

    def leave(self, instances: Array) -> None:
        """Note that some distinct instances are about to be written as records."""
        self._left += len(instances) - int(np.count_nonzero(self._has_left[instances]))
        self._has_left[instances] = True

    def slots_of(self, instances: Array | None) -> Array:
        """The (N, parts) slots of some instances, or of all."""
        if self._offsets is None:
            self._offsets = np.empty(self._count, np.int32)
            self._offsets[self._instances] = np.arange(self._count, dtype=np.int32)
        offsets = self._offsets if instances is None else self._offsets[instances]
        slots: Array = offsets[:, None] + (self._first_slot + self._count * np.arange(self._parts))
        return slots

    def clear(self) -> None:
        """Empty the slots, and keep them."""
        self.drop_blocks()
        self._store.empty_run(self._slots())
        self._has_left, self._left = np.zeros(self._count, bool), 0

    def drop_blocks(self) -> None:
        while self._blocks:
            self._store.remove_block(self._blocks.pop())

    def release(self) -> None:
        self.clear()
        self._store.free_run(self._slots())

    def _slots(self) -> slice:
        return slice(self._first_slot, self._first_slot + self._count * self._parts)

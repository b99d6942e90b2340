"""Many rows of a scene that are read straight from the arrays of their `add_many`."""

from dataclasses import dataclass

import numpy as np

from stillmesh.core.arrays import Array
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

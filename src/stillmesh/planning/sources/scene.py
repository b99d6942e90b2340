"""A scene, or a large model, whose placements stay on the GPU."""

import weakref

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.sources.source import Source
from stillmesh.world.instances.rows import Rows
from stillmesh.world.scene.index import SceneIndex
from stillmesh.world.scene.snapshot import SceneSnapshot


class SceneSource(Source):
    """Follows one scene from snapshot to snapshot. Its rows are numbered by slot."""

    def __init__(self) -> None:
        super().__init__()
        self.index = SceneIndex()
        self.items = self.index.items
        # What residency has not taken yet, beyond `changed_rows`.
        self.changed_row_runs: list[slice] = []
        self.changed_places: list[Array] = []
        self.changed_place_runs: list[slice] = []
        self.own_rows = 0  # those that are shown, counting a nested thing as one
        self._snapshot: weakref.ref[SceneSnapshot] | None = None

    @property
    def snapshot(self) -> SceneSnapshot | None:
        """The one that it was last updated to, while that lives."""
        return self._snapshot() if self._snapshot else None

    def update(self, snapshot: SceneSnapshot) -> None:
        self.frozen, self.material = snapshot.items, snapshot.material
        if snapshot is self.snapshot:
            return
        self._snapshot = weakref.ref(snapshot)
        self.version += 1
        changes = self.index.sync(snapshot.rows, snapshot.items, snapshot.material)
        for waiting, changed in (
            (self.changed_items, changes.items.indices),
            (self.changed_rows, changes.slots),
            (self.changed_places, changes.places),
        ):
            if len(changed):
                waiting.append(changed)
        self.changed_row_runs += changes.slot_runs
        self.changed_place_runs += changes.place_runs
        self.count, self.rejected = self.index.count, snapshot.rejected
        self.box, self.size, self.own_rows = self.index.box, snapshot.rows.slots, snapshot.own_rows

    def read(self, rows: Array) -> Rows:
        return self.index.read(rows)

    def calls(self, rows: Array) -> tuple[Array, Array]:
        return np.zeros(len(rows), np.int64), self.index.with_details(rows).order[rows]

    def stretch(self, rows: Array) -> Array:
        return self.index.with_details(rows).stretch[rows]

    def identities(self, rows: Array) -> Array:
        return self.index.with_details(rows).order[rows]

    def placed_items(self) -> Array:
        return self.index.item[: self.size]

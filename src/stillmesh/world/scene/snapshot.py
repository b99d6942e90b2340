"""A scene at one moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import place_boxes, union
from stillmesh.world.instances.facts import INHERITED, LARGE, LOOSE, facts_of, padded_boxes
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.posed import JoinedItems
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import LARGE_ABOVE, Assembly, Group, nested_key
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.scene.index import SceneIndex
from stillmesh.world.scene.storage.row_log import FrozenRows
from stillmesh.world.scene.storage.row_records import from_records, take_records


class SceneIdentity:
    """Shared by a scene's snapshots, so what was made from one is updated to the next."""

    spare_index: SceneIndex | None = None  # for bounds and picking, which have no screen

    def __reduce__(self) -> tuple[Any, ...]:
        return SceneIdentity, ()


@dataclass(eq=False)
class SceneSnapshot(Assembly):
    """Rows whose placements stay on the GPU."""

    identity: SceneIdentity
    rows: FrozenRows
    items: FrozenItems
    shown: int  # instances, with what is nested multiplied out; likewise the next
    rejected: int = 0
    own_rows: int = 0  # the same two, with a nested thing counted as one
    own_rejected: int = 0
    material: MaterialSnapshot | None = None
    _flat: Group | None = None

    @property
    def instances(self) -> int:
        return self.shown

    def flattened(self) -> Group:
        if self._flat is None:
            records = self.rows.read_records(np.arange(self.rows.slots), self.rows.positions())
            shown = np.flatnonzero(records["item"] >= 0)
            in_order = take_records(records, shown[np.argsort(records["order"][shown])])
            rows = from_records(in_order, self.rows.turned)
            used = np.bincount(rows.column("item")) > 0
            rows.item = (np.cumsum(used) - 1)[rows.column("item")]
            items = [self.items.at(index) for index in np.flatnonzero(used).tolist()]
            group = Group(items, rows, rejected=self.own_rejected)
            self._flat = group.with_material(self.material) if self.material else group
        return self._flat

    def all_items(self) -> tuple[object, FrozenItems]:
        return self.identity, self.items

    def _restyle(self, material: MaterialSnapshot) -> "SceneSnapshot":
        counts = self.shown, self.rejected, self.own_rows, self.own_rejected
        return SceneSnapshot(self.identity, self.rows, self.items, *counts, material)

    def _measure(self) -> bytes:
        if self.rows.slots <= LARGE_ABOVE:
            return self.flattened().key
        with borrowed_index(self) as index:
            traits = LARGE | LOOSE * index.loose | index.items.any_traits & INHERITED
            stretch = index.items.most_stretch * index.most_stretch
            return nested_key(index.box, stretch, traits, index.count, self.rejected)


@contextmanager
def borrowed_index(snapshot: SceneSnapshot) -> Iterator[SceneIndex]:
    """An index of `snapshot` for use away from any screen. The scene keeps it for next time.

    It is taken out while in use, so threads never share one, and one that is left half updated is
    not put back.
    """
    index = vars(snapshot.identity).pop("spare_index", None) or SceneIndex()
    index.sync(snapshot.rows, snapshot.items, snapshot.material)
    yield index
    snapshot.identity.spare_index = index


def exact_box(assembly: Assembly) -> Array | None:
    """The (6,) box around the boxes of its rows, without the room that hulls add; or None."""
    (facts,) = facts_of([assembly.key])
    if not facts["traits"] & LOOSE:
        return facts["box"].copy() if facts["geometry"] else None
    group = assembly.flattened()
    boxes = exact_row_boxes(list(group.items), group.rows)
    return union(boxes) if boxes.size else None


def exact_row_boxes(items: Sequence[Any], rows: Rows) -> Array:
    """The (6, N) boxes of those rows that draw anything."""
    facts = items.facts() if isinstance(items, JoinedItems) else facts_of([i.key for i in items])
    own = padded_boxes(facts, facts["padding"])
    for number in np.flatnonzero((facts["traits"] & LOOSE) * facts["geometry"]).tolist():
        own[:, number] = exact_box(items[number])
    if not facts["geometry"].all():
        rows = rows.take(np.flatnonzero(facts["geometry"][rows.column("item")]))
    own = own[:, :1] if rows.item is None else own.take(rows.item, axis=1)
    return place_boxes(own, rows.linear, rows.translation)

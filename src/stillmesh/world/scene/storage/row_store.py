"""A scene's rows and items: their slots, their order in space, and how many each item has."""

import numpy as np

from stillmesh.core.arrays import Array, first_run, grown
from stillmesh.core.boxes import apply_linear
from stillmesh.world.instances.facts import NESTED, SENSED, facts_of, unpack_facts
from stillmesh.world.instances.item_pages import FrozenItems, ItemPages
from stillmesh.world.instances.part import Item
from stillmesh.world.instances.rows import Rows
from stillmesh.world.scene.snapshot import SceneIdentity, SceneSnapshot
from stillmesh.world.scene.storage.row_block import RowBlock
from stillmesh.world.scene.storage.row_log import FrozenRows, RowLog
from stillmesh.world.scene.storage.row_records import (
    REJECTED,
    empty_records,
    from_records,
    to_records,
)
from stillmesh.world.scene.storage.spatial_order import SpatialOrder

# An edited item with more rows than this gets a hull, so that the next edits leave its rows alone.
_HULL_ABOVE = 1024
_HULL_ROOM = 0.125  # on each side, as a share of its size


class RowStore:
    """Collects writes, and makes a snapshot of them."""

    def __init__(self) -> None:
        self.items = ItemPages()
        self._log = RowLog()
        self._order = SpatialOrder()
        self._slots = 0
        self._free = np.zeros(0, np.intp)
        self._uses = np.zeros(0, np.int64)  # by item, as are the next two
        self._centers = np.zeros((3, 0))
        self._extra = np.zeros((2, 0), np.int64)  # instances beyond one, and rejected ones
        self._shown = self._rejected = 0
        self._nests = False
        self._unread: dict[int, bytes] = {}  # the keys of items that are not in those columns yet
        self._released: list[Array] = []
        self._written: list[Array] = []

    @property
    def is_sparse(self) -> bool:
        """Whether most slots are free, so that a new store would be much smaller."""
        return len(self._free) > 3 * (self._slots - len(self._free)) + 16384

    def add_item(self, item: Item) -> int:
        index = self.items.add(item)
        self._unread[index] = item.key
        return index

    def replace_item(self, index: int, item: Item) -> None:
        old = self.items.read(index)
        assert old is not None
        if old.key == item.key:
            return
        self.items.write(index, item)
        self._unread[index] = item.key
        if index in self.items.hulls or (
            index < len(self._uses) and self._uses[index] > _HULL_ABOVE
        ):
            self._fit_hull(index, unpack_facts(old.key)[:6], unpack_facts(item.key)[:6])

    def allocate(self, count: int) -> Array:
        """Free slots, in rising order."""
        reused, self._free = self._free[:count], self._free[count:]
        start = self._extend(count - len(reused))
        return np.concatenate([reused, np.arange(start, self._slots)])

    def release(self, slots: Array) -> None:
        """Empty some slots. Call it before `allocate`, so that they are used again at once."""
        self._empty(slots)
        self._free = np.concatenate([np.sort(slots), self._free])

    def allocate_run(self, count: int) -> int:
        """The first of some consecutive free slots."""
        free = np.sort(self._free)
        if not count or (at := first_run(free, count)) < 0:
            return self._extend(count)
        self._free = np.delete(free, slice(at, at + count))
        return int(free[at])

    def empty_run(self, slots: slice) -> None:
        """Empty the slots of a run that have records."""
        if len(logged := self._log.logged(slots)):
            self._empty(logged)

    def free_run(self, slots: slice) -> None:
        """Give back a run of empty slots."""
        self._free = np.concatenate([self._free, np.r_[slots]])

    def take_places(self, count: int) -> int:
        return self._order.take_places(count)

    def add_block(self, block: RowBlock) -> None:
        """Store a block in empty slots, at places from `take_places`."""
        self._commit()  # which may still have to empty them
        self._log.add_block(block)
        self._uses[block.item] += len(block.instances)
        self._shown += len(block.instances)

    def remove_block(self, block: RowBlock) -> None:
        """Empty those of a block's slots that have no record, and free its places."""
        stayed = len(block.instances) - len(self._log.logged(block.slots))
        self._log.remove_block(block)
        self._order.free_places(block.places)
        self._uses[block.item] -= stayed
        self._shown -= stayed

    def _extend(self, count: int) -> int:
        self._slots += count
        self._log.reserve(self._slots)
        self._order.reserve(self._slots)
        return self._slots - count

    def _empty(self, slots: Array) -> None:
        self._order.remove(slots)
        self._released.append(slots)

    def write(self, slots: Array, rows: Rows, orders: Array) -> None:
        """Store rows in distinct slots. Their `item` may be EMPTY or REJECTED."""
        self._read_items()
        self._log.turned |= rows.linear is not None
        self._written.append(to_records(rows, orders, slots))
        self._locate(slots, rows)

    def move(self, slots: Array, positions: Array) -> None:
        """Give stored rows new (N, 3) positions."""
        self._read_items()
        records = self._log.read(slots)
        records["translation"] = positions
        self._written.append(records)
        self._locate(slots, from_records(records, self._log.turned))

    def _locate(self, slots: Array, rows: Rows) -> None:
        item = rows.column("item")
        if item.min() < 0:
            shown = np.flatnonzero(item >= 0)
            slots, rows, item = slots[shown], rows.take(shown), item[shown]
        centers = self._centers.take(item, axis=1)
        if rows.linear is not None:
            centers = apply_linear(rows.linear, centers)
        self._order.move(slots, centers + rows.translation, item)

    def snapshot(self, identity: SceneIdentity) -> SceneSnapshot:
        self._commit()
        extra, rejected = (self._extra @ self._uses).tolist() if self._nests else (0, 0)
        counts = self._shown + extra, self._rejected + rejected, self._shown, self._rejected
        return SceneSnapshot(identity, self._log.freeze(), self.items.freeze(), *counts)

    def _commit(self) -> None:
        """Append to the log what was written, emptied or only given another place."""
        self._read_items()
        if not self._written and not self._released:
            return
        sorted_slots = self._order.tidy()
        pieces, self._written = self._written, []
        if len(sorted_slots) or self._released:
            covered = np.zeros(self._slots, bool)
            for records in pieces:
                covered[records["slot"]] = True
            pieces += [empty_records(slots[~covered[slots]]) for slots in self._released]
            if len(others := sorted_slots[~covered[sorted_slots]]):
                pieces.insert(0, self._log.read(others))
            self._released = []
        for records in pieces:
            slots = records["slot"].astype(np.intp)
            records["place"] = self._order.places(slots)
            self._count(self._log.read_items(slots), records["item"])
            self._log.append(records)

    def _count(self, old: Array, new: Array) -> None:
        """Note that some rows go from one item to another."""
        if not (changed := old != new).any():
            return
        for sign, which in ((-1, old[changed]), (1, new[changed])):
            shown = which[which >= 0]
            np.add.at(self._uses, shown, sign)
            self._shown += sign * len(shown)
            self._rejected += sign * int(np.count_nonzero(which == REJECTED))

    def _read_items(self) -> None:
        if not self._unread:
            return
        if len(self.items) > len(self._uses):
            for name in ("_uses", "_centers", "_extra"):
                setattr(self, name, grown(getattr(self, name), len(self.items) * 3 // 2))
        indices, facts = np.array(list(self._unread)), facts_of(self._unread.values())
        self._unread = {}
        self._centers[:, indices] = (facts["box"][:, :3] + facts["box"][:, 3:]).T / 2
        self._extra[:, indices] = facts["instances"] - 1, facts["rejected"]
        self._nests = self._nests or bool((facts["traits"] & (NESTED | SENSED)).any())

    def _fit_hull(self, index: int, old: tuple[float, ...], box: tuple[float, ...]) -> None:
        if box == old:
            return
        room = _HULL_ROOM * max(box[axis + 3] - box[axis] for axis in range(3))
        hull = self.items.hulls.get(index, old)
        gaps = [*(box[n] - hull[n] for n in range(3)), *(hull[n] - box[n] for n in range(3, 6))]
        if index not in self.items.hulls or min(gaps) < 0 or max(gaps) > 4 * room:
            self.items.hulls[index] = (*(v - room for v in box[:3]), *(v + room for v in box[3:]))


def fixed_rows(items: list[Item], rows: Rows) -> FrozenRows:
    """A model's rows as a scene would store them."""
    store = RowStore()
    for item in items:
        store.add_item(item)
    store.write(store.allocate(len(rows)), rows, np.arange(len(rows)))
    return store.snapshot(SceneIdentity()).rows


def fixed_scene(identity: SceneIdentity, rows: FrozenRows, items: list[Item]) -> SceneSnapshot:
    """The snapshot of a model that is kept like a scene, on rows from `fixed_rows`."""
    return SceneSnapshot(identity, rows, FrozenItems.of(items), rows.slots, 0, rows.slots)

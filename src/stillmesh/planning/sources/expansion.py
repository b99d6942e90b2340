"""The contents of the models and scenes that are nested in a source, copied out as they come into
view. They stay, so that a camera which moves sends only what it has not seen before."""

from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, distinct, grown, ranges, scrambled
from stillmesh.core.tracking import new_id
from stillmesh.planning.sources.source import Source
from stillmesh.world.instances.facts import facts_of
from stillmesh.world.instances.item_table import ItemTable
from stillmesh.world.instances.part import Item
from stillmesh.world.instances.rows import Rows, expand, row_hashes
from stillmesh.world.instances.snapshots import Group

_SPARE_ROWS = 1 << 14
_COLUMNS = ("translation", "linear", "tint", "id", "item")


class Expansion(Source):
    """Rows in the space of `parent`, a run of them for each nested row of that."""

    _item_count: int
    _used: int  # rows that the present frame has asked for
    _runs: Array
    _item_runs: Array

    def __init__(self, parent: Source) -> None:
        super().__init__()
        self.parent = parent
        self._clear()

    def start_frame(self) -> None:
        """Forget everything if most of it has gone out of use, or has another material."""
        wasted = max(self.size, self._item_count) > 4 * self._used + _SPARE_ROWS
        if self.items.override(self.parent.material) or (wasted and self._used):
            self._clear()
        self.material, self._used = self.parent.material, 0

    def rows_of(self, parents: Array) -> Array:
        """The rows that stand for some nested rows of the parent, in that order."""
        if self.parent.size > self._runs.shape[1]:
            self._runs = grown(self._runs, self.parent.size * 5 // 4)
        placed = self.parent.read(parents)
        item = placed.column("item")
        self._take_items(item)
        stamps = row_hashes(placed) + scrambled(self._item_runs[3, item] << 28 | item)
        stale = np.flatnonzero(self._runs[2, parents] != stamps)
        if len(stale):
            self._lay_out(parents[stale], placed.take(stale))
            self._runs[2, parents[stale]] = stamps[stale]
        rows = ranges(*self._runs[:2, parents])
        self._used += len(rows)
        return rows

    def item(self, index: int) -> Item:
        owner = self._owners.item(index)
        return self._group(owner).items[index - int(self._item_runs[0, owner])]

    def read(self, rows: Array) -> Rows:
        return self.rows.take(rows)

    def calls(self, rows: Array) -> tuple[Array, Array]:
        """The order within a call is that in which `rows_of` gave them."""
        return self.parent.calls(self._parents[rows])[0], np.zeros(len(rows), np.int64)

    def identities(self, rows: Array) -> Array:
        parents = self._parents[rows]
        names: Array = (
            scrambled(self.parent.identities(parents) + 1) + rows - self._runs[0, parents]
        )
        return names

    def placed_items(self) -> Array:
        return self.rows.column("item")[: self.size]

    def _clear(self) -> None:
        self.version += 1
        self.items = ItemTable()
        self.items.override(self.parent.material)
        none = np.zeros(0, np.uint32)
        self.rows = Rows(np.zeros((3, 0)), np.zeros((3, 3, 0)), none, none, np.zeros(0, np.int32))
        self.boxes, self.flags = np.zeros((6, 0)), np.zeros(0, np.uint8)
        self.turned = False  # whether any row has ever had a rotation or scale
        self.size = self._item_count = self._used = 0
        self.changed_rows = []
        self._parents = np.zeros(0, np.intp)  # by row
        self._owners = np.zeros(0, np.intp)  # by item: the parent's item that it came from
        # By row of the parent: the start and length of its run, and a hash of what made that.
        self._runs = np.zeros((3, 0), np.int64)
        # By item of the parent: the start and length of its items, its serial, and a stamp.
        self._item_runs = np.zeros((4, 0), np.int64)

    def _group(self, owner: int) -> Group:
        nested: Any = self.parent.item(owner)
        group: Group = nested.flattened()
        return group

    def _take_items(self, owners: Array) -> None:
        serials = self.parent.items.serial
        if len(serials) > self._item_runs.shape[1]:
            self._item_runs = grown(self._item_runs, len(serials))
        owners = distinct(owners[self._item_runs[2, owners] != serials[owners]])
        if not len(owners):
            return
        lists = [self._group(owner).items for owner in owners.tolist()]
        counts = np.array(list(map(len, lists)))
        starts, self._item_count = _placed(self._item_runs[:2, owners], counts, self._item_count)
        self._item_runs[:3, owners] = starts, counts, serials[owners]
        self._item_runs[3, owners] = new_id()
        if self._item_count > len(self._owners):
            self._owners = grown(self._owners, self._item_count * 3 // 2)
        indices, table = ranges(starts, counts), self.items
        self._owners[indices] = np.repeat(owners, counts)
        items = [item for own in lists for item in own]
        before = table.width, np.count_nonzero(table.varied)
        changes = table.write(indices, facts_of([item.key for item in items]), items)
        # Earlier selections name leaves by the old width, and know of no table of materials.
        self.version += before != (table.width, np.count_nonzero(table.varied))
        if len(changes.shifted):
            self.changed_rows.append(np.flatnonzero(np.isin(self.placed_items(), changes.shifted)))

    def _lay_out(self, parents: Array, placed: Rows) -> None:
        item = placed.column("item")
        owners = distinct(item)
        placed.item = np.searchsorted(owners, item)
        layouts = [self._group(owner).rows for owner in owners.tolist()]
        new, origins = expand(placed, layouts, self._item_runs[0, owners])
        counts, old_size = np.bincount(origins, minlength=len(parents)), self.size
        starts, self.size = _placed(self._runs[:2, parents], counts, self.size)
        self._runs[:2, parents] = starts, counts
        if self.size > len(self.flags):
            self._grow(self.size * 3 // 2)
        rows = ranges(starts, counts)
        # Rows that follow one another are far quicker to reach as a slice.
        in_order = (np.diff(starts) == counts[:-1]).all()
        where: Any = slice(starts.item(0), starts.item(0) + len(rows)) if in_order else rows
        differs = rows >= old_size
        for name in _COLUMNS:
            own, values = getattr(self.rows, name), new.column(name)
            if not differs.all():
                differs |= (own[..., where] != values).reshape(-1, len(rows)).any(axis=0)
            own[..., where] = values
        self.turned = self.turned or new.linear is not None
        self.boxes[:, where], self.flags[where] = self.items.place(new)
        self._parents[where] = parents[origins]
        self.changed_rows.append(rows[differs])

    def _grow(self, size: int) -> None:
        self.rows = Rows(*(grown(getattr(self.rows, name), size) for name in _COLUMNS))
        self.boxes, self.flags = grown(self.boxes, size), grown(self.flags, size)
        self._parents = grown(self._parents, size)


def _placed(old: Array, counts: Array, end: int) -> tuple[Array, int]:
    """Where runs go: in their old places if they fit, or else at `end`. And the new end."""
    starts, old_counts = old
    added = counts * (counts > old_counts)
    return np.where(added, end + np.cumsum(added) - added, starts), end + int(added.sum())

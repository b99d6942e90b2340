"""What culling needs to know of a scene, brought from snapshot to snapshot by their difference."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, distinct, grown, slices, with_room
from stillmesh.core.boxes import stretches
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.item_table import ItemChanges, ItemTable
from stillmesh.world.instances.rows import FADED, Rows
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.scene.hierarchy import FAN_BITS, MIXED, PAGE_LEVEL, Hierarchy
from stillmesh.world.scene.row_boxes import empty_boxes
from stillmesh.world.scene.storage.row_block import RowBlock
from stillmesh.world.scene.storage.row_log import NO_ROWS, FrozenRows
from stillmesh.world.scene.storage.row_records import (
    DRAWN_WORDS,
    EMPTY,
    NOWHERE,
    from_records,
    take_records,
)

_SPARE_BOXES = 1 << 20  # of rows that searches have left behind
_NONE = np.zeros(0, np.intp)


class SceneChanges(NamedTuple):
    """What differs between two snapshots of a scene."""

    items: ItemChanges
    slots: Array  # the shown rows whose GPU records are out of date
    places: Array  # those that may hold another row, or none
    slot_runs: tuple[slice, ...] = ()  # more of each, for whole blocks
    place_runs: tuple[slice, ...] = ()


class SceneIndex(Hierarchy):
    """A hierarchy over a scene's rows, with a few facts about each row."""

    def __init__(self) -> None:
        super().__init__()
        self.items = ItemTable()
        self.item = np.zeros(0, np.int32)  # by slot, as are the next three
        self.flags = np.zeros(0, np.uint8)
        # A row of a block has these two only after `node_boxes` or `with_details` has met it.
        self.stretch = np.zeros(0, np.float32)  # the most that a row lengthens anything
        self.order = np.zeros(0, np.int64)
        self.turned = False  # whether any row has ever had a rotation or scale
        self.most_stretch = 1.0  # that any row has ever had
        self.loose = False  # whether any box is from an item's hull, and so larger than its row
        self._position = np.zeros(0, np.int32)  # by slot: in the log
        self._rows = NO_ROWS
        self._widest_search = 0  # the most boxes of rows that were asked for at once

    def sync(
        self, rows: FrozenRows, items: FrozenItems, material: MaterialSnapshot | None
    ) -> SceneChanges:
        self.items.override(material)
        changes = self.items.sync(items)
        self.loose = bool(items.hulls)
        old, self._rows = self._rows, rows
        same_log = old.log == rows.log and len(old.records) <= len(rows.records)
        is_same = same_log and len(old.records) == len(rows.records) and old.blocks is rows.blocks
        if is_same and not len(changes.outgrown):
            return SceneChanges(changes, _NONE, _NONE)
        if rows.slots > len(self.item):
            self._grow_slots(with_room(rows.slots, len(self.item)))
        # Two spare entries at the end answer for empty and rejected rows.
        outgrown, shifted = np.zeros((2, len(self.items.clusters) + 2), bool)
        outgrown[changes.outgrown] = shifted[changes.shifted] = True
        self._regrouped = bool(len(changes.outgrown))
        gone, new = old.blocks.missing_from(rows.blocks), rows.blocks.missing_from(old.blocks)
        renewed = new
        if len(changes.outgrown):
            renewed = [block for block in rows.blocks.all if outgrown[block.item] or block in new]
        if gone or renewed:
            self._row_boxes.close_all()
            self._reserve_places(max((block.places.stop for block in renewed), default=0))
        for block in gone:
            self._clear_block(block)
        outdated, touched = self._take_log(old, same_log, outgrown, shifted)
        for block in renewed:
            self._show_block(block)
        if renewed:  # a group that the log opened within one of them lacks its other rows
            self._row_boxes.close_all()
            self._open(touched, FAN_BITS)
        place_runs = tuple(block.places for block in (*gone, *renewed))
        if len(touched) or place_runs:
            self._refit(touched, place_runs)
        slot_runs = tuple(b.slots for b in renewed if shifted[b.item] or b in new)
        return SceneChanges(changes, outdated, touched, slot_runs, place_runs)

    def read(self, slots: Array) -> Rows:
        return self._rows.read(slots, self._position[slots])

    def with_details(self, slots: Array) -> "SceneIndex":
        """Itself, once `order` and `stretch` are right for some shown rows."""
        if self._row_boxes.is_sparse and not (known := self.stretch[slots]).all():
            self._read_details(slots[known == 0])
        return self

    def node_boxes(self, level: int, nodes: Array) -> Array:
        """The (6, N) boxes of some nodes of a level. Those of level 0 are places."""
        if level:
            return self.levels[level].box.take(nodes, axis=1)
        boxes = self._row_boxes
        if boxes.is_sparse:
            self._widest_search = max(self._widest_search, len(nodes))
            if boxes.opened > 4 * self._widest_search + _SPARE_BOXES:
                boxes.close_all()
            self._open(nodes, FAN_BITS * PAGE_LEVEL)  # whole pages, so that few frames open any
        return boxes.box.take(boxes.columns(nodes), axis=1)

    def boxes(self, places: Array) -> Array:
        """The exact (6, N) boxes of the shown rows at some places."""
        if self.loose:
            return self.items.place(self.read(self.slot[places]))[0]
        return self.node_boxes(0, places)

    def search(self, keep: Callable[[Array], Array]) -> Array:
        """The places of the shown rows whose (6, N) boxes `keep` marks, and perhaps of others.

        It must mark every box around one that it marks.
        """
        level, nodes = self.start()
        while True:
            nodes = nodes[keep(self.node_boxes(level, nodes))]
            if level == 0 or not len(nodes):
                return nodes
            level, nodes = self.descend(level, nodes)

    def _take_log(
        self, old: FrozenRows, same_log: bool, outgrown: Array, shifted: Array
    ) -> tuple[Array, Array]:
        """Take in the records that differ. Returns the outdated slots and the touched places."""
        slots, before = self._follow_log(old, same_log, outgrown)
        outdated, places = [_NONE], [_NONE]
        for some in slices(len(slots)):
            found = self._update(slots[some], old, before[some], outgrown, shifted)
            outdated.append(found[0])
            places += found[1:]
        return np.concatenate(outdated), distinct(np.concatenate(places))

    def _follow_log(self, old: FrozenRows, same_log: bool, outgrown: Array) -> tuple[Array, Array]:
        """Find the newest records. Returns the slots to look at, and their positions in `old`."""
        rows, known = self._rows, self._position
        if not same_log:
            logged = [each.records["slot"][1:] for each in (old, rows)]
            slots = distinct(np.concatenate(logged)).astype(np.intp)
            before, known[slots] = known[slots], 0
            known[logged[1]] = np.arange(1, len(rows.records))
            return slots, before
        slots = rows.records["slot"][len(old.records) :].astype(np.intp)
        positions = np.arange(len(old.records), len(rows.records))
        before = known[slots]
        known[slots] = positions
        newest = known[slots] == positions
        slots, before = slots[newest], before[newest]
        if len(items := np.flatnonzero(outgrown)):
            others = self.item == items.item(0) if len(items) == 1 else outgrown.take(self.item)
            others[slots] = False
            more = np.flatnonzero(others)
            more = more[known[more] > 0]
            slots, before = np.append(slots, more), np.append(before, known[more])
        return slots, before

    def _update(
        self, slots: Array, old: FrozenRows, old_positions: Array, outgrown: Array, shifted: Array
    ) -> tuple[Array, Array, Array]:
        """Returns the outdated ones of some slots, and the places that they left and took."""
        positions = self._position[slots]
        before = old.read_records(slots, old_positions)
        after = self._rows.read_records(slots, positions)
        words = (each.view(np.uint64).reshape(len(each), -1) for each in (before, after))
        # Eight comparisons at a time are read as one word.
        low, high = np.not_equal(*words).view(np.uint64).T
        moved = (low | high & np.uint64((1 << 8 * (DRAWN_WORDS - 8)) - 1)) > 0
        item, left = after["item"], before["place"].astype(np.intp)
        outdated = slots[(moved | shifted[item]) & (item >= 0)]
        wanted = (low | high > 0) | outgrown[item] | (old_positions == 0)  # its block may be gone
        if not wanted.all():
            slots, left = slots[wanted], left[wanted]
            after = take_records(after, np.flatnonzero(wanted))
        item, places = after["item"], after["place"].astype(np.intp)
        self._reserve_places(int(places.max(initial=0)) + 1)
        self._regrouped = self._regrouped or bool((self.item[slots] != item).any())
        self.item[slots], self.order[slots] = item, after["order"]
        # A mesh with no triangles is nowhere, and so moves no bounds.
        shown = np.append(self.items.instances, [0, 0])[item] > 0
        places[~shown] = NOWHERE
        leaving = (left >= 0) & (left != places)
        left = left[leaving]
        if len(left):
            left, self._regrouped = left[self.slot[left] == slots[leaving]], True
            self.slot[left] = NOWHERE
            self._put_boxes(left, empty_boxes(1))
        if not shown.all():
            slots, places = slots[shown], places[shown]
            after = take_records(after, np.flatnonzero(shown))
        if len(slots):
            self._show(slots, places, from_records(after, self._rows.turned))
        return outdated, left, places

    def _show(self, slots: Array, places: Array, rows: Rows) -> None:
        rows.item = np.ascontiguousarray(rows.column("item"))
        boxes, flags = self.items.place(rows, hulls=True)
        self._put_boxes(places, boxes)
        self._regrouped = self._regrouped or bool(
            ((self.slot[places] != slots) | (self.flags[slots] != flags)).any()
        )
        self.slot[places], self.flags[slots], self.stretch[slots] = (
            slots,
            flags,
            self._stretch(rows),
        )

    def _stretch(self, rows: Rows) -> Array | float:
        if rows.linear is None:
            return 1.0
        stretch = stretches(rows.linear)
        self.turned, self.most_stretch = True, max(self.most_stretch, float(stretch.max()))
        return stretch

    def _put_boxes(self, places: Array, boxes: Array) -> None:
        self._open(places, FAN_BITS)
        columns = self._row_boxes.columns(places)
        for own, values in zip(self._row_boxes.box, boxes, strict=True):
            own[columns] = values

    def _open(self, wanted: Array, bits: int) -> None:
        """Work out the boxes that are missing, with those in the same runs of `2 ** bits`."""
        closed = self._row_boxes.closed(wanted, bits)
        for some in slices(len(closed)):
            places = closed[some]
            boxes, slots = empty_boxes(len(places)), self.slot[places]
            shown = slots >= 0
            # During `sync`, a place may still have a row that the log has emptied.
            shown[shown] = self._rows.read_items(slots[shown], self._position[slots[shown]]) >= 0
            if len(slots := slots[shown].astype(np.intp)):
                boxes[:, shown] = self.items.place(self._read_details(slots), hulls=True)[0]
            self._row_boxes.open(places, boxes)

    def _read_details(self, slots: Array) -> Rows:
        rows = self.read(slots)
        self.stretch[slots] = self._stretch(rows)
        self.order[slots] = self._rows.read_orders(slots, self._position[slots])
        return rows

    def _clear_block(self, block: RowBlock) -> None:
        self.item[block.slots][self._position[block.slots] == 0] = EMPTY
        self._empty_run(block.places)

    def _show_block(self, block: RowBlock) -> None:
        """Take in the rows that have stayed in a block."""
        is_filled = self.items.instances[block.item] > 0
        firsts = block.first_slot, block.first_place
        for some in slices(len(block.instances)):
            own, places = (slice(first + some.start, first + some.stop) for first in firsts)
            slots = np.arange(own.start, own.stop)
            rows, stayed = block.read(slots), self._position[own] == 0
            self._stretch(rows)
            boxes, flags = self.items.place(rows, hulls=True)
            np.copyto(self.item[own], block.item, where=stayed)
            np.copyto(self.flags[own], flags, where=stayed)
            self.stretch[own][stayed & (self.stretch[own] > 0)] = 0  # for `with_details`
            self.slot[places] = np.where(stayed & is_filled, slots, NOWHERE)
            self._fill_run(places, boxes)

    def _contents(self, slots: Array) -> tuple[Array, Array]:
        shown, flags = slots >= 0, self.flags.take(slots)
        item = self.item.take(slots) * shown
        clusters = self.items.clusters.take(item) & (flags & FADED == 0)
        kinds = np.where(shown, np.where(clusters, item * 4 + flags, MIXED), EMPTY)
        return self.items.instances.take(item) * shown, kinds

    def _grow_slots(self, size: int) -> None:
        self.item = grown(self.item, size, EMPTY)
        for name in ("flags", "stretch", "order", "_position"):
            setattr(self, name, grown(getattr(self, name), size))

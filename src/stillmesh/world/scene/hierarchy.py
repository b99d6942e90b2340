"""A bounding hierarchy over a scene's rows, brought from snapshot to snapshot by their difference.

Level 0 is the rows, in the scene's `SpatialOrder`. Node `n` of each level above covers nodes `8n`
to `8n + 7` of the level below, so no pointers are needed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, distinct, grown, run_starts
from stillmesh.core.boxes import stretches, union
from stillmesh.core.tracking import new_id
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.item_table import ItemChanges, ItemTable
from stillmesh.world.instances.rows import FADED, Rows
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.scene.row_log import (
    DRAWN_WORDS,
    EMPTY,
    NO_ROWS,
    NOWHERE,
    FrozenRows,
    from_records,
    take_records,
)

FAN_BITS = 3
LEVELS = 5
PAGE_LEVEL = 3
MIXED = -2  # in place of a node's kind
_FAN = 1 << FAN_BITS
_EACH_CHILD = np.ones(_FAN, np.int64)
_ROWS_AT_ONCE = 1 << 14
# Testing this many boxes costs about as much as one more step down the hierarchy.
_FLAT_TEST = 2048
_NONE = np.zeros(0, np.intp)


class SceneChanges(NamedTuple):
    """What differs between two snapshots of a scene."""

    items: ItemChanges
    slots: Array  # the shown rows whose GPU records are out of date
    places: Array  # those that may hold another row, or none


class Level:
    """The nodes of one level."""

    def __init__(self) -> None:
        self.box = np.zeros((6, 0))
        self.count = np.zeros(0, np.int64)  # of the instances that its shown rows multiply out to
        # `item * 4 + flags` where all shown rows agree and may be drawn as a cluster.
        self.kind = np.zeros(0, np.int32)
        self.stamp = np.zeros(0, np.int64)  # new whenever a row within it changes; above level 0

    def grow(self, size: int) -> None:
        self.box = np.concatenate(
            [grown(self.box[:3], size, np.inf), grown(self.box[3:], size, -np.inf)]
        )
        self.count, self.kind = grown(self.count, size), grown(self.kind, size, EMPTY)
        self.stamp = grown(self.stamp, size)


class SceneIndex:
    """The hierarchy, with what culling needs to know of each row."""

    def __init__(self) -> None:
        self.items = ItemTable()
        self.levels = [Level() for _ in range(LEVELS)]
        self.slot = np.zeros(0, np.int32)  # by place
        self.item = np.zeros(0, np.int32)  # by slot from here on
        self.flags = np.zeros(0, np.uint8)
        self.stretch = np.zeros(0, np.float32)  # the most that a row lengthens anything
        self.order = np.zeros(0, np.int64)
        self.turned = False  # whether any row has ever had a rotation or scale
        self.most_stretch = 1.0  # that any row has ever had
        self.loose = False  # whether any box is from an item's hull, and so larger than its row
        self.box: Array | None = None
        self.count = 0
        self._place = np.zeros(0, np.int32)
        self._position = np.zeros(0, np.int64)  # in the log
        self._rows = NO_ROWS
        self._regrouped = False  # whether more than boxes has changed since the last refit
        self._start: tuple[int, Array] = 0, _NONE

    def sync(
        self, rows: FrozenRows, items: FrozenItems, material: MaterialSnapshot | None
    ) -> SceneChanges:
        self.items.override(material)
        changes = self.items.sync(items)
        self.loose = bool(items.hulls)
        old = self._rows
        same_log = old.log == rows.log and len(old.records) <= len(rows.records)
        if same_log and len(old.records) == len(rows.records) and not len(changes.outgrown):
            return SceneChanges(changes, _NONE, _NONE)
        if rows.slots > len(self.item):
            self._grow_slots(rows.slots * 5 // 4)
        if same_log:
            slots = rows.records["slot"][len(old.records) :].astype(np.intp)
            positions = np.arange(len(old.records), len(rows.records))
            before = self._position[slots]
            self._position[slots] = positions
            newest = self._position[slots] == positions
            slots, before = slots[newest], before[newest]
        else:
            slots = np.arange(max(old.slots, rows.slots))
            before, self._position = self._position[slots], grown(rows.positions(), len(self.item))
        self._rows = rows
        # Two spare entries at the end answer for empty and rejected rows.
        outgrown, shifted = np.zeros((2, len(self.items.clusters) + 2), bool)
        outgrown[changes.outgrown] = shifted[changes.shifted] = True
        if same_log and len(changes.outgrown):
            others = self._has_any(changes.outgrown, outgrown)
            others[slots] = False
            more = np.flatnonzero(others)
            slots, before = np.append(slots, more), np.append(before, self._position[more])
        outdated, places = [_NONE], [_NONE]
        for start in range(0, len(slots), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            earlier = take_records(old.records, before[some])
            found = self._update(slots[some], earlier, outgrown, shifted)
            outdated.append(found[0])
            places += found[1:]
        touched = distinct(np.concatenate(places))
        if len(touched):
            self._refit(touched)
        return SceneChanges(changes, np.concatenate(outdated), touched)

    def read(self, slots: Array) -> Rows:
        return from_records(
            take_records(self._rows.records, self._position[slots]), self._rows.turned
        )

    def boxes(self, places: Array) -> Array:
        """The exact (6, N) boxes of the shown rows at some places."""
        if self.loose:
            return self.items.place(self.read(self.slot[places]))[0]
        return self.levels[0].box.take(places, axis=1)

    def search(self, keep: Callable[[Array], Array]) -> Array:
        """The places of the shown rows whose (6, N) boxes `keep` marks, and perhaps of others.

        It must mark every box around one that it marks.
        """
        level, nodes = self.start()
        while True:
            nodes = nodes[keep(self.levels[level].box.take(nodes, axis=1))]
            if level == 0 or not len(nodes):
                return nodes
            level, nodes = self.descend(level, nodes)

    def start(self) -> tuple[int, Array]:
        """The level at which to begin a search, and its nodes that hold anything."""
        return self._start

    def descend(self, level: int, nodes: Array, steps: int = 0) -> tuple[int, Array]:
        """What `nodes` hold, `steps` levels down; or, for 0, as far down as is cheap to test."""
        if not steps:
            steps = 1
            while steps < level and len(nodes) << FAN_BITS * (steps + 1) <= _FLAT_TEST:
                steps += 1
        span = 1 << FAN_BITS * steps
        below = (nodes[:, None] * span + np.arange(span)).ravel()
        return level - steps, below[self.levels[level - steps].count[below] > 0]

    def _has_any(self, items: Array, mask: Array) -> Array:
        """By slot: whether it is of one of the items, which `mask` marks too."""
        found: Array = self.item == items.item(0) if len(items) == 1 else mask.take(self.item)
        return found

    def _update(
        self, slots: Array, before: Array, outgrown: Array, shifted: Array
    ) -> tuple[Array, Array, Array]:
        """Take in the newest records. Returns the outdated slots, and the places left and taken."""
        after = take_records(self._rows.records, self._position[slots])
        old, new = (each.view(np.uint64).reshape(len(each), -1) for each in (before, after))
        # Eight comparisons at a time are read as one word.
        differs = old != new
        low, high = differs.view(np.uint64).T
        moved = (low | high & np.uint64((1 << 8 * (DRAWN_WORDS - 8)) - 1)) > 0
        item = after["item"]
        outdated = slots[(moved | shifted[item]) & (item >= 0)]
        wanted = (low | high > 0) | outgrown[item]
        if not wanted.all():
            slots, after = slots[wanted], take_records(after, np.flatnonzero(wanted))
        places, left = after["place"].astype(np.intp), self._place[slots]
        if places.max(initial=0) >= len(self.slot):
            self._grow_places(int(places.max(initial=0)) + len(self.slot) // 4)
        self.item[slots], self.order[slots] = after["item"], after["order"]
        # A mesh with no triangles is nowhere, and so moves no bounds.
        shown = np.append(self.items.instances, [0, 0])[after["item"]] > 0
        places[~shown] = NOWHERE
        self._place[slots] = places
        leaving = (left >= 0) & (left != places)
        left = left[leaving]
        if len(left):
            left, rows, self._regrouped = (
                left[self.slot[left] == slots[leaving]],
                self.levels[0],
                True,
            )
            self.slot[left], rows.count[left], rows.kind[left] = NOWHERE, 0, EMPTY
            rows.box[:3, left], rows.box[3:, left] = np.inf, -np.inf
        if not shown.all():
            slots, places = slots[shown], places[shown]
            after = take_records(after, np.flatnonzero(shown))
        if len(slots):
            self._show(slots, places, from_records(after, self._rows.turned))
        return outdated, left, places

    def _show(self, slots: Array, places: Array, rows: Rows) -> None:
        if rows.linear is None:
            self.stretch[slots] = 1
        else:
            self.stretch[slots] = stretch = stretches(rows.linear)
            self.turned, self.most_stretch = True, max(self.most_stretch, float(stretch.max()))
        rows.item = item = np.ascontiguousarray(rows.column("item"))
        boxes, flags = self.items.place(rows, hulls=True)
        level = self.levels[0]
        for own, values in zip(level.box, boxes, strict=True):
            own[places] = values
        clusters = self.items.clusters[item] & (flags & FADED == 0)
        kinds, counts = np.where(clusters, item * 4 + flags, MIXED), self.items.instances[item]
        if ((level.kind[places] != kinds) | (level.count[places] != counts)).any():
            level.kind[places], level.count[places], self._regrouped = kinds, counts, True
        self.slot[places] = slots
        self.flags[slots] = flags

    def _refit(self, places: Array) -> None:
        nodes, stamp = places, new_id()
        for below, level in zip(self.levels, self.levels[1:], strict=False):
            nodes = nodes >> FAN_BITS
            nodes = nodes[run_starts(nodes)]
            level.stamp[nodes] = stamp
            for start in range(0, len(nodes), _FLAT_TEST):
                _merge_boxes(below, level, nodes[start : start + _FLAT_TEST])
            if self._regrouped:
                _merge_contents(below, level, nodes)
        top = self.levels[-1]
        if not self._regrouped:
            self.box = union(top.box)
            return
        self._regrouped = False
        nodes = np.flatnonzero(top.count)
        self.count = int(top.count.sum())
        self.box = union(top.box) if len(nodes) else None
        height = LEVELS - 1
        while height and len(nodes) * _FAN <= 2 * _FLAT_TEST:
            if len(lower := self.descend(height, nodes, 1)[1]) > _FLAT_TEST:
                break
            height, nodes = height - 1, lower
        self._start = height, nodes

    def _grow_slots(self, size: int) -> None:
        self.item, self._place = grown(self.item, size, EMPTY), grown(self._place, size, NOWHERE)
        for name in ("flags", "stretch", "order", "_position"):
            setattr(self, name, grown(getattr(self, name), size))

    def _grow_places(self, places: int) -> None:
        top = (places >> FAN_BITS * (LEVELS - 1)) + 1
        for height, level in enumerate(reversed(self.levels)):
            level.grow(top << FAN_BITS * height)
        self.slot = grown(self.slot, len(self.levels[0].count), NOWHERE)


def _merge_boxes(below: Level, level: Level, nodes: Array) -> None:
    # Each node's children are fetched as one piece, and then laid out for whole-array steps.
    boxes = np.ascontiguousarray(below.box.reshape(6, -1, _FAN).take(nodes, axis=1).swapaxes(1, 2))
    level.box[:3, nodes], level.box[3:, nodes] = boxes[:3].min(axis=1), boxes[3:].max(axis=1)


def _merge_contents(below: Level, level: Level, nodes: Array) -> None:
    level.count[nodes] = below.count.reshape(-1, _FAN).take(nodes, axis=0) @ _EACH_CHILD
    kinds = np.ascontiguousarray(below.kind.reshape(-1, _FAN).take(nodes, axis=0).T)
    highest = kinds.max(axis=0)
    agree = ((kinds == highest) | (kinds == EMPTY)).all(axis=0) & (kinds != MIXED).all(axis=0)
    level.kind[nodes] = np.where(agree, highest, MIXED)

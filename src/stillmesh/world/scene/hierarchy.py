"""A bounding hierarchy over a scene's rows, brought from snapshot to snapshot by their difference.

Node `n` of a level covers nodes `8n` to `8n + 7` of the level below, and level 0 is the rows
themselves. The scene stores neighbours together, so no pointers are needed.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, grown, run_starts
from stillmesh.core.boxes import place_boxes, union
from stillmesh.world.instances.item_table import FADED, ItemChanges, ItemTable
from stillmesh.world.instances.pages import (
    EMPTY,
    REJECTED,
    ROWS_PER_PAGE,
    FrozenRows,
    from_records,
    take_records,
)
from stillmesh.world.instances.rows import IDENTITY
from stillmesh.world.instances.snapshots import SceneSnapshot

FAN_BITS = 3
LEVELS = 5
PAGE_LEVEL = 3
MIXED = -2  # in place of a node's kind
_FAN = 1 << FAN_BITS
_CHILDREN = np.arange(_FAN)
_PAGES_AT_ONCE = 64
# Testing this many boxes costs about as much as one more step down the hierarchy.
_FLAT_TEST = 2048


class SceneChanges(NamedTuple):
    items: ItemChanges
    rows: Array  # in rising order, those whose GPU records are out of date


class Level:
    def __init__(self) -> None:
        self.box = np.zeros((6, 0))
        self.count = np.zeros(0, np.int32)  # of shown rows
        # `item * 4 + flags` where all shown rows agree and may be drawn as a cluster.
        self.kind = np.zeros(0, np.int32)

    def grow(self, size: int) -> None:
        self.box = np.concatenate(
            [grown(self.box[:3], size, np.inf), grown(self.box[3:], size, -np.inf)]
        )
        self.count, self.kind = grown(self.count, size), grown(self.kind, size, EMPTY)


class SceneIndex:
    def __init__(self) -> None:
        self.items = ItemTable()
        self.levels = [Level() for _ in range(LEVELS)]
        self.item = np.zeros(0, np.int32)  # by row
        self.flags = np.zeros(0, np.uint8)
        self.stretch = np.zeros(0, np.float32)  # the most that a row lengthens anything
        self.order = np.zeros(0, np.int64)
        self.rejected = 0
        self.turned = False  # whether any row has ever had a rotation or scale
        self.box: Array | None = None
        self.count = 0
        self._rows = FrozenRows((), np.zeros(0, np.int64))
        self._start: tuple[int, Array] = 0, np.zeros(0, np.intp)

    def sync(self, snapshot: SceneSnapshot) -> SceneChanges:
        items = self.items.sync(snapshot.items)
        old, new = self._rows, snapshot.rows
        if old is new and not len(items.reshaped):
            return SceneChanges(items, items.shifted)
        pages = max(len(old.pages), len(new.pages))
        if pages * ROWS_PER_PAGE > len(self.item):
            self._grow(pages * ROWS_PER_PAGE + len(self.item) // 4)
        edited = grown(old.stamps, pages, -1) != grown(new.stamps, pages, -1)
        # Two spare entries at the end answer for empty and rejected rows.
        reshaped, shifted = np.zeros((2, len(self.items.clusters) + 2), bool)
        reshaped[items.reshaped] = shifted[items.shifted] = True
        if len(items.reshaped):
            kinds = self.levels[PAGE_LEVEL].kind[:pages]
            suspects = np.flatnonzero(~edited & ((kinds == MIXED) | reshaped[kinds >> 2]))
            rows = self.item.reshape(-1, ROWS_PER_PAGE)[suspects]
            edited[suspects] = reshaped[rows].any(axis=1)
        numbers = np.flatnonzero(edited)
        outdated = [
            self._update(old, new, numbers[start : start + _PAGES_AT_ONCE], reshaped, shifted)
            for start in range(0, len(numbers), _PAGES_AT_ONCE)
        ]
        self._rows = new
        if outdated:
            self._summarise()
        return SceneChanges(items, np.concatenate([numbers[:0], *outdated]))

    def search(self, keep: Callable[[Array], Array]) -> Array:
        """The shown rows whose (6, N) boxes `keep` marks. It must mark all boxes around those."""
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

    def _update(
        self, old: FrozenRows, new: FrozenRows, numbers: Array, reshaped: Array, shifted: Array
    ) -> Array:
        before, after = old.read_pages(numbers), new.read_pages(numbers)
        old_words, new_words = (r.view(np.uint64).reshape(len(r), -1) for r in (before, after))
        moved = (old_words != new_words).any(axis=1)
        which = np.flatnonzero(moved | reshaped[after["item"]])
        if not len(which):
            return which
        places = numbers[which // ROWS_PER_PAGE] * ROWS_PER_PAGE + which % ROWS_PER_PAGE
        records = take_records(after, which)
        item = records["item"].copy()
        self.rejected += int((item == REJECTED).sum()) - int((self.item[places] == REJECTED).sum())
        self.item[places] = item
        rows = self.levels[0]
        rows.count[places] = item >= 0
        gone = places[item < 0]
        rows.box[:3, gone], rows.box[3:, gone], rows.kind[gone] = np.inf, -np.inf, EMPTY
        if len(shown := np.flatnonzero(item >= 0)):
            self._show(places[shown], take_records(records, shown) if len(gone) else records)
        nodes = places
        for below, level in zip(self.levels, self.levels[1:], strict=False):
            nodes = nodes >> FAN_BITS
            nodes = nodes[run_starts(nodes)]
            _merge(below, level, nodes)
        outdated: Array = places[moved[which] | shifted[item]]
        return outdated

    def _show(self, places: Array, records: Array) -> None:
        rows = from_records(records)
        rows.linear = np.ascontiguousarray(rows.column("linear"))
        self.stretch[places] = 1
        if (rows.linear == IDENTITY).all():
            rows.linear = None
        else:
            self.turned = True
            self.stretch[places] = stretches(rows.linear)
        boxes, flags = self.items.place(rows)
        item = records["item"]
        self.levels[0].box[:, places] = boxes
        clusters = self.items.clusters[item] & (flags & FADED == 0)
        self.levels[0].kind[places] = np.where(clusters, item * 4 + flags, MIXED)
        self.flags[places] = flags
        self.order[places] = records["order"]
        if self.items.any_empty:  # a mesh with no triangles is nowhere, and so moves no bounds
            nowhere, level = places[self.items.is_empty(item)], self.levels[0]
            level.box[:3, nowhere], level.box[3:, nowhere] = np.inf, -np.inf
            level.count[nowhere] = 0

    def _summarise(self) -> None:
        top = self.levels[-1]
        nodes = np.flatnonzero(top.count)
        self.count = int(top.count.sum())
        self.box = union(top.box) if len(nodes) else None
        level = LEVELS - 1
        while level and len(lower := self.descend(level, nodes, 1)[1]) <= _FLAT_TEST:
            level, nodes = level - 1, lower
        self._start = level, nodes

    def _grow(self, rows: int) -> None:
        top = (rows >> FAN_BITS * (LEVELS - 1)) + 1
        for height, level in enumerate(reversed(self.levels)):
            level.grow(top << FAN_BITS * height)
        size = len(self.levels[0].count)
        self.item = grown(self.item, size, EMPTY)
        self.flags, self.order = grown(self.flags, size), grown(self.order, size)
        self.stretch = grown(self.stretch, size)


def stretches(linear: Array) -> Array:
    """Bounds on how much (3, 3, N) matrices lengthen a vector; exact unless they shear."""
    wide = linear.astype(np.float64)
    gram = np.abs(np.einsum("kin,kjn->ijn", wide, wide))
    result: Array = np.sqrt(gram.sum(axis=0).max(axis=0))
    return result


def _merge(below: Level, level: Level, nodes: Array) -> None:
    children = nodes * _FAN + _CHILDREN[:, None]
    boxes = below.box.take(children, axis=1)
    level.box[:3, nodes], level.box[3:, nodes] = boxes[:3].min(axis=1), boxes[3:].max(axis=1)
    level.count[nodes] = below.count[children].sum(axis=0)
    kinds = below.kind[children]
    highest = kinds.max(axis=0)
    agree = ((kinds == highest) | (kinds == EMPTY)).all(axis=0) & (kinds != MIXED).all(axis=0)
    level.kind[nodes] = np.where(agree, highest, MIXED)


@contextmanager
def borrowed_index(snapshot: SceneSnapshot) -> Iterator[SceneIndex]:
    """An index of `snapshot` for use away from any screen. The scene keeps it for next time."""
    identity = snapshot.identity
    index = (
        vars(identity).pop("spare_index", None) or SceneIndex()
    )  # atomic, so threads never share
    index.sync(snapshot)
    yield index
    identity.spare_index = index


def scene_box(snapshot: SceneSnapshot) -> Array | None:
    """The (6,) box around a scene and the scenes inside it, or None if nothing is shown."""
    with borrowed_index(snapshot) as index:
        boxes = [] if index.box is None else [index.box[:, None]]
    for child, rows, _ in snapshot.children:
        if len(rows) and (box := scene_box(child)) is not None:
            boxes.append(place_boxes(box[:, None], rows.linear, rows.translation))
    return union(np.concatenate(boxes, axis=1)) if boxes else None

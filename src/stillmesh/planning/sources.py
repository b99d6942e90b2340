"""The two kinds of thing that a pass draws from: tables of rows, and scenes.

A source lasts from frame to frame, so that only what changed is worked out again. Between frames
it holds no geometry.
"""

from functools import cached_property

import numpy as np

from stillmesh.core.arrays import Array, ranks_among_equals
from stillmesh.core.boxes import distances_to, place_boxes, union
from stillmesh.core.color import WHITE_TINT
from stillmesh.recording.content import DrawTable, SceneDraw
from stillmesh.world.instances.item_table import FADED, ItemTable, row_flags
from stillmesh.world.instances.pages import FrozenItems, FrozenRows
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.rows import IDENTITY, Rows
from stillmesh.world.scene.hierarchy import SceneIndex, stretches

NO_ITEMS = FrozenItems((), ())
# From this many instances of one mesh, each gets neither a box of its own nor a place in an order.
_CROWD_FROM = 1 << 15
_SCATTER = 0x2545F4914F6CDD1D  # odd, so distinct names stay distinct, and far apart


class Source:
    items: ItemTable
    frozen = NO_ITEMS  # set for the length of a frame
    box: Array | None = None  # around everything, in world space
    count = rejected = 0
    version = 0  # rises with any change to what it draws
    root: Rows | None = None
    immediate: Array | None = None  # a mask by item

    def __init__(self) -> None:
        self.changed_items: list[Array] = []  # since residency last took them

    def part(self, leaf: int) -> Part:
        return self.items.part(self.frozen, leaf)

    def boxes_within(self, point: Array, reach: float) -> Array:
        """The (6, N) boxes of the rows within `reach` of `point`, and perhaps others."""
        raise NotImplementedError

    def calls(self, rows: Array) -> tuple[Array, Array]:
        """For each row, the call that recorded it and its order within that call."""
        raise NotImplementedError

    def stretch(self, rows: Array) -> Array:
        raise NotImplementedError

    def identities(self, rows: Array) -> Array:
        """Numbers that name the same instances in the next frame too."""
        raise NotImplementedError

    def placed_items(self) -> Array:
        """The item of every row; negative where there is none."""
        raise NotImplementedError

    def _note_items(self, indices: Array) -> None:
        if len(indices):
            self.changed_items.append(indices)
            self.version += 1


class TableSource(Source):
    def __init__(self) -> None:
        super().__init__()
        self.items = ItemTable()
        self.rows = Rows(np.zeros((3, 0)))
        self.rows_version = 0  # rises when the GPU's records go out of date
        self.flags = np.zeros(0, np.uint8)
        self.crowd = False
        self._calls: Array | int = 0

    def update(self, table: DrawTable) -> None:
        self.frozen, self.immediate, self._calls = table.items, table.immediate, table.calls
        changes = self.items.sync(table.items)
        self._note_items(changes.indices)
        moved = not same_rows(self.rows, table.rows)
        if moved or len(changes.shifted):
            self.rows_version += 1
            self.version += 1
        if moved:
            self.rows, self.count = table.rows, len(table.rows)
            self.flags = row_flags(self.rows)
        crowd = (
            self.count >= _CROWD_FROM
            and self.rows.item is None
            and bool(self.items.clusters[0])
            and self.flags.min() == self.flags.max() < FADED
        )
        if moved or len(changes.reshaped) or crowd != self.crowd:
            self.crowd = crowd
            for name in ("boxes", "points", "_identities"):
                vars(self).pop(name, None)
            if crowd and self.rows.linear is None:
                ends = np.concatenate([self.points.min(axis=1), self.points.max(axis=1)])
                self.box = self.items.box[:, 0] + ends
            else:
                self.box = union(self.boxes)

    @cached_property
    def points(self) -> Array:
        return self.items.translations(self.rows)

    @cached_property
    def boxes(self) -> Array:
        local = self.items.box
        local = local[:, :1] if self.rows.item is None else local.take(self.rows.item, axis=1)
        return place_boxes(local, self.rows.linear, self.points)

    def boxes_within(self, point: Array, reach: float) -> Array:
        if self.crowd and self.rows.linear is None:
            local, x = self.items.box[:, :1], self.points[0]
            low, high = point[0] - reach - local[3, 0], point[0] + reach - local[0, 0]
            slab = np.flatnonzero((x >= float(low)) & (x <= float(high)))
            return place_boxes(local, None, self.points.take(slab, axis=1))
        slab = (self.boxes[0] <= point[0] + reach) & (self.boxes[3] >= point[0] - reach)
        return self.boxes.compress(slab, axis=1)

    def calls(self, rows: Array) -> tuple[Array, Array]:
        calls = self._calls
        return np.full(len(rows), calls) if isinstance(calls, int) else calls[rows], rows

    def stretch(self, rows: Array) -> Array:
        linear = self.rows.linear
        return np.ones(len(rows)) if linear is None else stretches(linear.take(rows, axis=2))

    def identities(self, rows: Array) -> Array:
        return self._identities[rows]

    def placed_items(self) -> Array:
        return self.rows.column("item")

    @cached_property
    def _identities(self) -> Array:
        """By the chain drawn, its id, and its rank among the draws that share both."""
        names = self.items.geometry[
            self.placed_items() * self.items.width
        ] << 32 | self.rows.column("id")
        identities: Array = names * _SCATTER + ranks_among_equals(names)
        return identities


class SceneSource(Source):
    def __init__(self) -> None:
        super().__init__()
        self.index = SceneIndex()
        self.items = self.index.items
        self.rows = FrozenRows((), np.zeros(0))
        self.changed_rows: list[Array] = []  # since residency last took them
        self.root_flags = np.uint8(0)
        self._call = 0

    def update(self, draw: SceneDraw) -> None:
        self.frozen, self.rows, self._call = draw.snapshot.items, draw.snapshot.rows, draw.call
        changes = self.index.sync(draw.snapshot)
        self._note_items(changes.items.indices)
        if len(changes.rows):
            self.changed_rows.append(changes.rows)
            self.version += 1
        root = _unless_neutral(draw.root)
        if root is not self.root and not (root and self.root and same_rows(root, self.root)):
            self.root, self.root_flags = root, row_flags(draw.root)[0]
            self.version += 1
        self.count, self.rejected = self.index.count, self.index.rejected
        box = self.index.box
        self.box = None if box is None else self.to_world(box[:, None])[:, 0]

    def to_world(self, boxes: Array) -> Array:
        root = self.root
        return boxes if root is None else place_boxes(boxes, root.linear, root.translation)

    def boxes_within(self, point: Array, reach: float) -> Array:
        rows = self.index.search(lambda boxes: distances_to(self.to_world(boxes), point) <= reach)
        return self.to_world(self.index.levels[0].box.take(rows, axis=1))

    def calls(self, rows: Array) -> tuple[Array, Array]:
        return np.full(len(rows), self._call), self.index.order[rows]

    def stretch(self, rows: Array) -> Array:
        own = self.index.stretch[rows]
        return own if self.root is None else own * stretches(self.root.column("linear"))

    def identities(self, rows: Array) -> Array:
        return self.index.order[rows]

    def placed_items(self) -> Array:
        return self.index.item


def same_rows(a: Rows, b: Rows) -> bool:
    if a is b:
        return True
    pairs = [(getattr(a, name), getattr(b, name)) for name in Rows.__slots__]
    return all(
        x is y if x is None or y is None else x.shape == y.shape and _equal(x, y) for x, y in pairs
    )


def _equal(a: Array, b: Array) -> bool:
    # Arrays that differ at all mostly differ at the start, and then the rest is never read.
    return bool((a[..., :64] == b[..., :64]).all() and (a == b).all())


def _unless_neutral(root: Rows) -> Rows | None:
    neutral = (
        not root.translation.any()
        and (root.linear is None or (root.linear == IDENTITY).all())
        and (root.tint is None or root.tint[0] == WHITE_TINT)
        and (root.id is None or root.id[0] == 0)
    )
    return None if neutral else root

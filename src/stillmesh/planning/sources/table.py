"""The rows that a pass's `draw`, `draw_many`, `lines` and `points` calls recorded."""

import numpy as np

from stillmesh.core.arrays import Array, ranks_among_equals, same_array, scrambled
from stillmesh.core.boxes import place_boxes, union
from stillmesh.core.tracking import new_id
from stillmesh.planning.sources.source import HUGE_FROM, Source
from stillmesh.recording.content import DrawTable
from stillmesh.world.instances.facts import NESTED, SENSED
from stillmesh.world.instances.item_table import ItemTable
from stillmesh.world.instances.rows import FADED, Rows, row_flags, same_rows


class TableSource(Source):
    """Compares each frame's table with the last one's."""

    def __init__(self) -> None:
        super().__init__()
        self.items = ItemTable()
        self.rows = Rows(np.zeros((3, 0)))
        self.rows_version = 0  # new when the GPU's records go out of date
        self.flags = np.zeros(0, np.uint8)
        # Huge numbers of one mesh get neither a box each nor a place in an order.
        self.crowd = False
        self._calls: Array | int = 0
        self._points: Array | None = None
        self._boxes: Array | None = None
        self._identities: Array | None = None

    def update(self, table: DrawTable) -> None:
        self.frozen = table.items
        changes = self.items.sync(table.items)
        if len(changes.indices):
            self.changed_items.append(changes.indices)
            self._identities = None
        moved = not (same_rows(self.rows, table.rows) and _same(self.strokes, table.strokes))
        regrouped = not (_same(self._calls, table.calls) and _same(self.immediate, table.immediate))
        if not (moved or regrouped or len(changes.indices)):
            return
        self.version += 1
        self.immediate, self._calls = table.immediate, table.calls
        if moved or len(changes.shifted):
            self.rows_version = new_id()
        if moved:
            self.rows, self.strokes, self.size = table.rows, table.strokes, len(table.rows)
            self.flags = row_flags(self.rows)
        self.count, self.rejected = self.size, 0
        if self.items.any_traits & (NESTED | SENSED):
            item = self.placed_items()
            self.count = int(self.items.instances[item].sum())
            self.rejected = int(self.items.rejected[item].sum())
        crowd = (
            self.size >= HUGE_FROM
            and self.rows.item is None
            and bool(self.items.clusters[0])
            and self.flags.min() == self.flags.max() < FADED
        )
        if moved or len(changes.reshaped) or crowd != self.crowd:
            self.crowd = crowd
            self._points = self._boxes = self._identities = None
            self.box = self._whole_box()

    @property
    def points(self) -> Array:
        """Where the rows put their geometries' origins."""
        if self._points is None:
            self._points = self.items.translations(self.rows)
        return self._points

    @property
    def boxes(self) -> Array:
        if self.strokes:
            return self.strokes.boxes
        if self._boxes is None:
            local = self.items.box
            local = local[:, :1] if self.rows.item is None else local.take(self.rows.item, axis=1)
            self._boxes = place_boxes(local, self.rows.linear, self.points)
        return self._boxes

    def boxes_within(self, point: Array, reach: float) -> Array:
        """The (6, N) boxes of the rows within `reach` of `point`, and perhaps others."""
        if self.crowd and self.rows.linear is None:
            local, x = self.items.box[:, :1], self.points[0]
            low, high = point[0] - reach - local[3, 0], point[0] + reach - local[0, 0]
            slab = np.flatnonzero((x >= float(low)) & (x <= float(high)))
            return place_boxes(local, None, self.points.take(slab, axis=1))
        slab = (self.boxes[0] <= point[0] + reach) & (self.boxes[3] >= point[0] - reach)
        return self.boxes.compress(slab, axis=1)

    def read(self, rows: Array) -> Rows:
        return self.rows.take(rows)

    def calls(self, rows: Array) -> tuple[Array, Array]:
        calls = self._calls
        return np.full(len(rows), calls) if isinstance(calls, int) else calls[rows], rows

    def identities(self, rows: Array) -> Array:
        """By what is drawn, its id, and its rank among the draws that share both."""
        if self._identities is None:
            geometry = self.items.geometry[self.placed_items() * self.items.width]
            names = geometry << 32 | self.rows.column("id")
            self._identities = scrambled(names) + ranks_among_equals(names)
        return self._identities[rows]

    def placed_items(self) -> Array:
        return self.rows.column("item")

    def _whole_box(self) -> Array | None:
        if self.crowd and self.rows.linear is None:
            ends = np.concatenate([self.points.min(axis=1), self.points.max(axis=1)])
            box: Array = self.items.box[:, 0] + ends
            return box
        boxes = self.boxes
        if self.items.any_empty:
            boxes = boxes.compress(self.items.instances[self.placed_items()] > 0, axis=1)
        return union(boxes) if boxes.size else None


def _same(a: object, b: object) -> bool:
    if isinstance(a, np.ndarray) and isinstance(b, np.ndarray):
        return same_array(a, b)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return a is b or all(map(same_array, a, b))
    return type(a) is type(b) and a == b

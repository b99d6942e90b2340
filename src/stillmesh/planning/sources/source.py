"""What all sources have in common, and how one is placed in a pass."""

from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import place_boxes, stretches
from stillmesh.core.color import WHITE_TINT
from stillmesh.recording.strokes import Strokes
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.item_table import ItemTable
from stillmesh.world.instances.part import Item, Part
from stillmesh.world.instances.rows import IDENTITY, UNPLACED, Rows, row_flags, row_hashes
from stillmesh.world.materials.snapshot import MaterialSnapshot

NO_ITEMS = FrozenItems((), ())
# From this many rows, a source gets programs that read only what its records hold.
HUGE_FROM = 1 << 15


class Source:
    """Rows of items, in a space of their own."""

    items: ItemTable
    box: Array | None = None  # around everything
    count = rejected = 0  # instances, with what is nested multiplied out
    size = 0  # no row has a higher number
    version = 0  # rises with any change to what it draws
    drawn = 0  # the last frame that used it
    immediate: Array | None = None  # a mask by item
    strokes: Strokes | None = None
    # These two are set for the length of a frame.
    frozen = NO_ITEMS
    material: MaterialSnapshot | None = None  # stands for those of all its items

    def __init__(self) -> None:
        # What residency has not taken yet: items, and rows whose records are out of date.
        self.changed_items: list[Array] = []
        self.changed_rows: list[Array] = []
        self.textures: dict[int, list[Any]] = {}  # residency's notes, by the signature of a leaf

    def item(self, index: int) -> Item:
        """An item with its own materials."""
        return self.frozen.at(index)

    def part(self, leaf: int) -> Part:
        part = self.item(leaf // self.items.width).levels[leaf % self.items.width]
        return part.with_material(self.material) if self.material else part

    def read(self, rows: Array) -> Rows:
        raise NotImplementedError

    def calls(self, rows: Array) -> tuple[Array, Array]:
        """For each row, the call that recorded it and its order within that call."""
        raise NotImplementedError

    def stretch(self, rows: Array) -> Array:
        linear = self.read(rows).linear
        return np.ones(len(rows)) if linear is None else stretches(linear)

    def identities(self, rows: Array) -> Array:
        """Numbers that name the same instances in the next frame too."""
        raise NotImplementedError

    def placed_items(self) -> Array:
        """The item of every row; negative where there is none."""
        raise NotImplementedError

    def let_go(self) -> None:
        """Drop every reference to the frame, so that its geometry can die."""
        self.frozen, self.material = NO_ITEMS, None


class Placement:
    """A source as one call draws it.

    Attributes:
        root: The one row that places, tints and names it; None if that would change nothing.
        call: Added to the calls of its rows.
        draw: Which of the pass's tables and scenes it is, or is nested in.
        name: Tells it from other placements of the source, in the next frame too.
    """

    __slots__ = ("call", "draw", "flags", "name", "root", "source")

    def __init__(self, source: Source, root: Rows | None, call: int, draw: int, name: int) -> None:
        self.source, self.call, self.draw, self.name = source, call, draw, name
        self.root = None if root is None or root is UNPLACED or _is_neutral(root) else root
        self.flags = 0 if self.root is None else row_flags(self.root).item()

    @property
    def box(self) -> Array | None:
        """Around everything, in the world."""
        box = self.source.box
        return box if box is None or self.root is None else self.to_world(box[:, None])[:, 0]

    @property
    def root_hash(self) -> int:
        return 0 if self.root is None else int(row_hashes(self.root)[0])

    def to_world(self, boxes: Array) -> Array:
        root = self.root
        return boxes if root is None else place_boxes(boxes, root.linear, root.translation)

    def calls(self, rows: Array) -> tuple[Array, Array]:
        calls, within = self.source.calls(rows)
        return calls + self.call, within

    def stretch(self, rows: Array) -> Array:
        own = self.source.stretch(rows)
        return own if self.root is None else own * stretches(self.root.column("linear"))


def _is_neutral(root: Rows) -> bool:
    return bool(
        not np.count_nonzero(root.translation)
        and (root.linear is None or (root.linear == IDENTITY).all())
        and (root.tint is None or root.tint[0] == WHITE_TINT)
        and (root.id is None or root.id[0] == 0)
    )

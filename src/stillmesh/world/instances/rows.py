"""Placed instances in bulk, one array for each property."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.core.boxes import apply_linear
from stillmesh.core.color import WHITE_TINT, multiply_tints

IDENTITY = np.eye(3)[:, :, None]
_DEFAULTS: dict[str, Any] = {
    "linear": IDENTITY,
    "tint": np.full(1, WHITE_TINT, np.uint32),
    "id": np.zeros(1, np.uint32),
    "item": np.zeros(1, np.int32),
}


@dataclass(slots=True, eq=False)
class Rows:
    """N instances, along the last axis of every array. None means the default for them all."""

    translation: Array  # (3, N) float64, or float32 if the user's array was
    linear: Array | None = None  # (3, 3, N) by row and column; float64, as it may turn 1e7
    tint: Array | None = None  # uint32 sRGB, red in the low byte
    id: Array | None = None  # uint32
    item: Array | None = None  # int32: what each instance is, in a list kept beside the rows

    def __len__(self) -> int:
        return int(self.translation.shape[1])

    def column(self, name: str) -> Array:
        """A column with its default filled in. Do not write to it."""
        values: Array | None = getattr(self, name)
        if values is None:
            return np.repeat(_DEFAULTS[name], len(self), axis=-1)
        return values

    def take(self, indices: Array) -> "Rows":
        columns = (self.linear, self.tint, self.id, self.item)
        taken = (None if values is None else values.take(indices, axis=-1) for values in columns)
        return Rows(self.translation.take(indices, axis=-1), *taken)

    @staticmethod
    def from_matrices(matrices: Array, item: Array | None = None) -> "Rows":
        """Rows for (N, 4, 4) matrices that are known to be good."""
        planar = np.moveaxis(matrices, 0, -1)
        linear = planar[:3, :3].astype(np.float64, order="C")
        translation = planar[:3, 3].astype(np.float64, order="C")
        return Rows(translation, None if (linear == IDENTITY).all() else linear, item=item)

    @staticmethod
    def join(parts: "Sequence[Rows]") -> "Rows":
        if len(parts) == 1:
            return parts[0]
        joined = Rows(np.concatenate([np.empty((3, 0)), *(p.translation for p in parts)], axis=1))
        for name in _DEFAULTS:
            if any(getattr(part, name) is not None for part in parts):
                setattr(joined, name, np.concatenate([p.column(name) for p in parts], axis=-1))
        return joined


def compose(outer: Rows, inner: Rows) -> Rows:
    """Place each inner row by the outer row beside it. A non-zero outer id replaces the inner."""
    placed = Rows(inner.translation, inner.linear, inner.tint, inner.id, inner.item)
    if outer.linear is not None:
        placed.translation = apply_linear(outer.linear, inner.translation)
        placed.linear = outer.linear
        if inner.linear is not None:
            columns = [apply_linear(outer.linear, inner.linear[:, axis]) for axis in range(3)]
            placed.linear = np.stack(columns, axis=1)
    placed.translation = np.add(placed.translation, outer.translation, dtype=np.float64)
    if outer.tint is not None:
        placed.tint = outer.tint if inner.tint is None else multiply_tints(outer.tint, inner.tint)
    if outer.id is not None:
        placed.id = outer.id if inner.id is None else np.where(outer.id, outer.id, inner.id)
    return placed


def expand(rows: Rows, layouts: Sequence[Rows | None], offsets: Array) -> tuple[Rows, Array]:
    """Replace each row by the layout that its `item` names; None is a layout of one plain row.

    `offsets` is added to the items of each layout. Also returns the row that each new one came
    from, in rising order.
    """
    kinds = rows.column("item")
    grouped = [kind for kind, layout in enumerate(layouts) if layout is not None]
    if not grouped:
        plain = Rows(rows.translation, rows.linear, rows.tint, rows.id, offsets[kinds])
        return plain, np.arange(len(rows))
    real = [Rows(np.zeros((3, 1))), *(layout for layout in layouts if layout is not None)]
    which = np.zeros(len(layouts), np.intp)
    which[grouped] = np.arange(1, len(real))
    sizes = np.array([len(layout) for layout in real])
    starts, counts = (np.cumsum(sizes) - sizes)[which[kinds]], sizes[which[kinds]]
    parents = np.repeat(np.arange(len(rows)), counts)
    placed = compose(rows.take(parents), Rows.join(real).take(ranges(starts, counts)))
    placed.item = placed.column("item") + offsets[kinds[parents]]
    return placed, parents

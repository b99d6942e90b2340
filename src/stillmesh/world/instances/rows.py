"""Placed instances in bulk, one array for each property."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, ranges, read_only, same_array, scrambled
from stillmesh.core.boxes import apply_linear, determinants
from stillmesh.core.color import WHITE_TINT, multiply_tints

# Bits of a row's flags.
MIRRORED, FADED = 1, 2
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
        for name, default in _DEFAULTS.items():
            given = [values for part in parts if (values := getattr(part, name)) is not None]
            if len(given) == len(parts) > 0:
                setattr(joined, name, np.concatenate(given, axis=-1))
            elif given:
                has = [getattr(part, name) is not None for part in parts]
                column = np.repeat(default, len(joined), axis=-1)
                column[..., np.repeat(has, list(map(len, parts)))] = np.concatenate(given, axis=-1)
                setattr(joined, name, column)
        return joined


# One row that changes nothing. It is shared, so do not assign to it.
UNPLACED = Rows(read_only(np.zeros((3, 1))), item=read_only(np.zeros(1, np.int32)))


def row_flags(rows: Rows) -> Array:
    flags = np.zeros(len(rows), np.uint8)
    if rows.linear is not None:
        flags |= determinants(rows.linear) < 0
    if rows.tint is not None:
        flags |= (rows.tint < 0xFF000000) * np.uint8(FADED)
    return flags


def row_hashes(rows: Rows) -> Array:
    """An int64 for each row that changes with its placement, tint or id."""
    numbers = [rows.translation.astype(np.float64, copy=False)]
    if rows.linear is not None:
        numbers.append((rows.linear - IDENTITY).reshape(9, -1))  # so that no turn adds nothing
    words = scrambled(np.concatenate(numbers).view(np.int64))
    words *= np.arange(3, 2 * len(words) + 3, 2)[:, None]
    labels = rows.column("tint").astype(np.int64) << 32 | rows.column("id")
    return scrambled(scrambled(words).sum(axis=0) + labels)


def same_rows(a: Rows, b: Rows) -> bool:
    if a is b:
        return True
    for name in Rows.__slots__:
        x, y = getattr(a, name), getattr(b, name)
        if x is not y and (x is None or y is None or not same_array(x, y)):
            return False
    return True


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
    if len(rows) == 1 and (only := layouts[kinds.item(0)]) is not None:  # such as one pose
        parents = np.zeros(len(only), np.intp)
        placed = compose(rows.take(parents), only)
        placed.item = placed.column("item") + offsets[kinds.item(0)]
        return placed, parents
    real = [Rows(np.zeros((3, 1))), *(layout for layout in layouts if layout is not None)]
    which = np.zeros(len(layouts), np.intp)
    which[grouped] = np.arange(1, len(real))
    sizes = np.array([layout.translation.shape[1] for layout in real])
    starts, counts = (np.cumsum(sizes) - sizes)[which[kinds]], sizes[which[kinds]]
    parents = np.repeat(np.arange(len(rows)), counts)
    placed = compose(rows.take(parents), Rows.join(real).take(ranges(starts, counts)))
    placed.item = placed.column("item") + offsets[kinds[parents]]
    return placed, parents

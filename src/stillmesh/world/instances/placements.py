"""The array arguments of `draw_many` and `add_many`, checked and copied."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import check_colors, to_tints
from stillmesh.core.transforms import (
    LARGEST,
    good_matrices,
    good_rotations_and_scales,
    linear_from,
)
from stillmesh.world.instances.rows import Rows

MAX_ID = 2**32 - 1
_MOST_PLAIN = 3072
_NAMES = ("positions", "rotations", "scales", "matrices", "colors", "ids")


@dataclass(slots=True)
class Columns:
    """Whichever arguments were given, with instances along the last axis. Singles have length 1.

    Numbers are float32 if they were given so, and else float64. Even scales are (1, N).
    """

    positions: Array | None = None
    rotations: Array | None = None
    scales: Array | None = None
    matrices: Array | None = None
    colors: Array | None = None
    ids: Array | None = None
    count: int | None = None  # None if every argument was a single value
    arrays: tuple[str, ...] = ()  # the names of the others

    def is_empty(self) -> bool:
        return all(getattr(self, name) is None for name in _NAMES)

    def spread(self, count: int) -> "Columns":
        """Repeat the single values, so that every column has `count` instances."""
        for name in _NAMES:
            values = getattr(self, name)
            if values is not None and values.shape[-1] != count:
                setattr(self, name, np.repeat(values, count, axis=-1))
        self.count = count
        return self


def plain_positions(positions: Any) -> Array | None:
    """A (3, N) view of a small (N, 3) array of floats that are all good; None for anything else.

    Small calls take this way past `read_columns`, whose checks would be most of their cost.
    """
    if type(positions) is not np.ndarray or positions.size > _MOST_PLAIN:
        return None
    if positions.shape[1:] != (3,) or positions.dtype.kind != "f" or not positions.size:
        return None
    return positions.T if float(np.vdot(positions, positions)) < LARGEST else None


def read_columns(
    positions: Any, rotations: Any, scales: Any, matrices: Any, colors: Any, ids: Any
) -> Columns:
    if matrices is not None and not (positions is None and rotations is None and scales is None):
        raise ValueError(
            "matrices was given with positions, rotations or scales. Pass matrices alone."
        )
    columns = Columns()
    lengths: dict[str, int] = {}

    def put(name: str, values: Array, shape: tuple[int, ...], dtype: Any = None) -> None:
        if values.shape == (0,):
            values = values.reshape(0, *shape)
        if values.shape == shape:
            values = values[None]
        elif values.shape[1:] == shape:
            lengths[name] = len(values)
        else:
            wanted = ", ".join(map(str, ("N", *shape)))
            raise ValueError(
                f"{name} has shape {values.shape}, expected ({wanted}) or one for all."
            )
        planar = values.transpose(*range(1, values.ndim), 0)
        dtype = dtype or (np.float32 if values.dtype == np.float32 else np.float64)
        setattr(columns, name, planar.astype(dtype, order="C"))

    if positions is not None:
        put("positions", as_numbers(positions, "positions"), (3,))
    if rotations is not None:
        put("rotations", as_numbers(rotations, "rotations"), (4,))
    if scales is not None:
        factors = as_numbers(scales, "scales")
        if factors.ndim < 2:
            factors = factors[..., None]
        shape = (1,) if factors.shape[1:] in ((), (1,)) else (3,)
        put("scales", factors[0] if factors.shape == (1, 3) else factors, shape)
    if matrices is not None:
        put("matrices", as_numbers(matrices, "matrices"), (4, 4))
    if colors is not None:
        put("colors", to_tints(check_colors(colors, "colors")), (), np.uint32)
    if ids is not None:
        put("ids", check_ids(ids, "ids"), (), np.uint32)
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        hint = " For one (x, y, z) scale, pass [[x, y, z]]." if lengths.get("scales") == 3 else ""
        raise ValueError(f"The arrays differ in length: {found}. Give one row an instance.{hint}")
    columns.count, columns.arrays = next(iter(lengths.values()), None), tuple(lengths)
    return columns


def check_ids(ids: Any, name: str) -> Array:
    values = as_numbers(ids, name)
    if values.size and values.dtype.kind not in "iu":
        raise TypeError(f"{name} is {ids!r:.60}, expected whole numbers. Convert them to int.")
    if values.size and not 0 <= int(values.min()) <= int(values.max()) <= MAX_ID:
        wrong = values.min() if values.min() < 0 else values.max()
        raise ValueError(f"{name} holds {wrong}, but ids run from 0 to {MAX_ID}.")
    return values


def to_rows(columns: Columns) -> tuple[Rows, Array | None]:
    """Rows for spread columns, and a mask of those with a good transform, or None if all have."""
    assert columns.count is not None
    translation, linear = columns.positions, None
    good: Any = True
    with np.errstate(all="ignore"):
        if columns.matrices is not None:
            translation = columns.matrices[:3, 3].astype(np.float64)
            linear = columns.matrices[:3, :3].astype(np.float64)
            good = good_matrices(columns.matrices)
        elif columns.rotations is not None or columns.scales is not None:
            linear = linear_from(columns.rotations, columns.scales)
            good = good_rotations_and_scales(columns.rotations, columns.scales)
    if translation is None:
        translation = np.zeros((3, columns.count))
    if columns.count and not -LARGEST < translation.min() <= translation.max() < LARGEST:
        good = good & (np.abs(translation) < LARGEST).all(axis=0)
    rows = Rows(translation, linear, columns.colors, columns.ids)
    return rows, None if np.all(good) else good

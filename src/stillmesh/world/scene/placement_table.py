"""The arguments of `add_many`, kept so that any of them can be changed alone.

They stay as narrow as they were given: float32 is not widened, a rotation is a quaternion, an even
scale is one number, and a value for all is stored once.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, read_only, slices
from stillmesh.core.color import WHITE_TINT
from stillmesh.core.transforms import (
    LARGEST,
    NO_TURN,
    good_matrices,
    good_rotations_and_scales,
    linear_from,
)
from stillmesh.world.instances.placements import Columns
from stillmesh.world.instances.rows import IDENTITY, Rows

_SPARSE_FROM = 1 << 15  # instances
_DEFAULTS = {
    "positions": read_only(np.zeros((3, 1), np.float32)),
    "rotations": read_only(NO_TURN.astype(np.float32)),
    "scales": read_only(np.ones((1, 1), np.float32)),
    # Where this column exists, it stands for the rotations and scales.
    "linear": read_only(IDENTITY.astype(np.float32)),
    "good_linear": read_only(np.ones(1, bool)),
    "colors": read_only(np.full(1, WHITE_TINT, np.uint32)),
    "ids": read_only(np.zeros(1, np.uint32)),
}


@dataclass(slots=True, eq=False)
class Placements:
    """Columns with `count` instances along their last axis, or with one that stands for all."""

    count: int
    columns: dict[str, Array]

    def column(self, name: str) -> Array:
        return self.columns.get(name, _DEFAULTS[name])

    def take(self, name: str, picked: Array | None) -> Array:
        """A column's values for each picked instance. Do not write to them."""
        values = self.column(name)
        if values.shape[-1] != self.count:
            return values.repeat(self.count if picked is None else len(picked), axis=-1)
        return values if picked is None else values.take(picked, axis=-1)

    def given(self, name: str, picked: Array | None) -> Array | None:
        """The same, or None if the column was never given."""
        return self.take(name, picked) if name in self.columns else None

    def linear(self, picked: Array | None) -> Array | None:
        if "linear" in self.columns:
            return self.take("linear", picked).astype(np.float64, copy=False)
        if "rotations" not in self.columns and "scales" not in self.columns:
            return None
        with np.errstate(all="ignore"):
            return linear_from(self.given("rotations", picked), self.given("scales", picked))

    def rows(self, picked: Array | None) -> Rows:
        translation = self.take("positions", picked).astype(np.float64, copy=False)
        labels = self.given("colors", picked), self.given("ids", picked)
        return Rows(translation, self.linear(picked), *labels)

    def differs_from(self, other: "Placements") -> Array:
        """A mask of the instances that another state of the same table places otherwise."""
        differs = np.zeros(self.count, bool)
        for name in self.columns.keys() | other.columns.keys():
            if (own := self.column(name)) is not (others := other.column(name)):
                unequal = own != others
                differs |= unequal.reshape(-1, unequal.shape[-1]).any(axis=0)
        return differs


class PlacementTable:
    """The rows of one `ManyHandle`."""

    def __init__(self, columns: Columns) -> None:
        self._now = Placements(1 if columns.count is None else columns.count, {})
        self._is_all_good = False  # False also while that is not known
        self._was_read_whole = False
        self.assign(columns, None)
        if len(self) >= _SPARSE_FROM:
            self._now.columns = {k: _without_zeros(v) for k, v in self._now.columns.items()}

    def __len__(self) -> int:
        return self._now.count

    def pick(self, rows: Any) -> Array:
        """The indices that a `rows=` argument names."""
        count = len(self)
        if isinstance(rows, slice):
            return np.arange(*rows.indices(count))
        picked = np.atleast_1d(rows)
        if picked.dtype == bool and picked.shape == (count,):
            return np.flatnonzero(picked)
        if picked.ndim != 1 or (picked.size and picked.dtype.kind not in "iu"):
            raise ValueError(
                f"rows is {rows!r:.60}, expected indices, a slice or {count} booleans."
            )
        if len(outside := picked[(picked < -count) | (picked >= count)]):
            raise ValueError(
                f"rows holds {outside[0]}, but there are {count}. Use 0 to {count - 1}."
            )
        return picked.astype(np.intp) % max(count, 1)

    def sample(self, count: int) -> Array:
        """The (3, count) positions of some instances, evenly spaced in the table."""
        return self._now.take("positions", np.arange(count) * len(self) // count)

    def move_all(self, positions: Array) -> bool:
        """Set every position to a good one, if all rows are good. Otherwise do nothing."""
        if self._is_all_good:
            self._now.columns["positions"] = positions.astype(np.float64, order="C")
        return self._is_all_good

    def assign(self, given: Columns, picked: Array | None) -> None:
        """Store the columns that are given. Doing it again changes nothing more."""
        self._is_all_good = False
        if given.matrices is not None:
            self._assign_matrices(given.matrices, picked)
        for name in ("positions", "rotations", "scales", "colors", "ids"):
            if (values := getattr(given, name)) is not None:
                self._put(name, values, picked)
        if given.rotations is None and given.scales is None:
            return
        now = self._now
        rotations, scales = now.given("rotations", picked), now.given("scales", picked)
        with np.errstate(all="ignore"):
            self._put_good(good_rotations_and_scales(rotations, scales), picked)
            if picked is None:
                now.columns.pop("linear", None)
            elif "linear" in now.columns:
                self._put("linear", linear_from(rotations, scales), picked)

    def good(self, picked: Array | None) -> Array:
        """A mask of the picked rows that have good transforms."""
        if self._is_all_good:
            return np.ones(len(self) if picked is None else len(picked), bool)
        good, positions = (self._now.take(name, picked) for name in ("good_linear", "positions"))
        if len(good) and not -LARGEST < positions.min() <= positions.max() < LARGEST:
            good = good & (np.abs(positions) < LARGEST).all(axis=0)
        self._is_all_good = picked is None and bool(good.all())
        return good

    def rows(self, picked: Array | None) -> tuple[Rows, Array]:
        """The picked rows, with harmless values in the bad ones, and the mask of the good ones."""
        rows, good = self._now.rows(picked), self.good(picked)
        if picked is None:
            if self._was_read_whole and rows.linear is not None:  # it may be so in every frame
                self._now.columns["linear"] = rows.linear
            self._was_read_whole = True
        if self._is_all_good or good.all():
            return rows, good
        linear = None if rows.linear is None else np.where(good, rows.linear, IDENTITY)
        return Rows(np.where(good, rows.translation, 0), linear, rows.tint, rows.id), good

    def freeze(self) -> Placements:
        """The rows as they are now. Each column is shared until the table next changes it."""
        for values in self._now.columns.values():
            values.flags.writeable = False
        return Placements(len(self), self._now.columns.copy())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.freeze()  # a frame in the same pickle may share columns, which arrive unlocked

    def _assign_matrices(self, matrices: Array, picked: Array | None) -> None:
        columns = self._now.columns
        if picked is not None and "linear" not in columns:
            linear = self._now.linear(None)
            columns["linear"] = _DEFAULTS["linear"] if linear is None else linear
        self._put("linear", matrices[:3, :3].copy(), picked)
        self._put("positions", matrices[:3, 3].copy(), picked)
        for name in columns.keys() & {"rotations", "scales"}:
            self._put(name, _DEFAULTS[name], picked)
        good = np.empty(matrices.shape[-1], bool)
        with np.errstate(all="ignore"):
            for some in slices(len(good)):
                good[some] = good_matrices(matrices[..., some])
        self._put_good(good, picked)

    def _put_good(self, good: Array, picked: Array | None) -> None:
        if good.all() and (picked is None or "good_linear" not in self._now.columns):
            self._now.columns.pop("good_linear", None)
        else:
            self._put("good_linear", good, picked)

    def _put(self, name: str, values: Array, picked: Array | None) -> None:
        if picked is not None:
            column = self._now.column(name)
            shape = (*max(column.shape[:-1], values.shape[:-1]), len(self))
            dtype = np.promote_types(column.dtype, values.dtype)
            if (column.shape, column.dtype, column.flags.writeable) != (shape, dtype, True):
                column = np.broadcast_to(column, shape).astype(dtype, order="C")
            column[..., picked] = values
            values = column
        self._now.columns[name] = values


def _without_zeros(column: Array) -> Array:
    """An equal array in which components that are zero throughout take no memory.

    Upright things have two of those in their quaternions, and four in their matrices.
    """
    components = column.reshape(-1, column.shape[-1])
    if (used := components.any(axis=1)).all():
        return column
    sparse = np.zeros(components.shape, column.dtype)  # takes no memory until written
    for number in np.flatnonzero(used).tolist():
        sparse[number] = components[number]
    return sparse.reshape(column.shape)

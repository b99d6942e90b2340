"""The arguments of `add_many`, kept so that any of them can be changed alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, distinct
from stillmesh.core.transforms import LARGEST, NO_TURN, good_rotations_and_scales, linear_from
from stillmesh.world.instances.placements import Columns, to_rows
from stillmesh.world.instances.rows import IDENTITY, Rows


class PlacementTable:
    """The rows of one `ManyHandle`.

    Their matrices are most of their size. So those of rotations and scales are worked out when
    asked for, until the whole table is first changed.
    """

    def __init__(self, columns: Columns) -> None:
        count = 1 if columns.count is None else columns.count
        self._rows = Rows(np.zeros((3, count)))
        self._rotations: Array | None = None
        self._scales: Array | None = None
        self._good_linear = np.ones(count, bool)
        self._all_good: Array | None = None  # a mask of ones, while that is known to be right
        self._store(columns.spread(count), None)

    def __len__(self) -> int:
        return len(self._rows)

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

    def distinct(self, pieces: list[Array]) -> Array:
        """The indices that any of several picks holds."""
        return distinct(np.concatenate(pieces))

    def move_all(self, positions: Array) -> bool:
        """Set every position to a good one, if all rows are good. Otherwise do nothing."""
        if self._all_good is None:
            return False
        self._keep_linear()
        self._rows.translation[...] = positions
        return True

    def assign(self, columns: Columns, picked: Array | None) -> None:
        """Store the columns that are given. Doing it again changes nothing more."""
        if picked is None or columns.matrices is not None:
            self._keep_linear()
        self._store(columns, picked)

    def _store(self, columns: Columns, picked: Array | None) -> None:
        self._all_good = None
        where = slice(None) if picked is None else picked
        rows = self._rows
        if columns.matrices is not None:
            rows.translation[:, where] = columns.matrices[:3, 3]
            turns = columns.matrices.copy()
            turns[:3, 3] = 0  # translations are judged apart, as they change apart
            self._set_linear(Columns(matrices=turns, count=columns.count), where)
            for kept, plain in ((self._rotations, NO_TURN), (self._scales, 1)):
                if kept is not None:
                    kept[:, where] = plain
        if columns.positions is not None:
            rows.translation[:, where] = columns.positions
        if columns.rotations is not None:
            if self._rotations is None:
                self._rotations = np.repeat(NO_TURN, len(self), axis=1)
            self._rotations[:, where] = columns.rotations
        if columns.scales is not None:
            if self._scales is None:
                self._scales = np.ones((3, len(self)))
            self._scales[:, where] = columns.scales
        if columns.rotations is not None or columns.scales is not None:
            rotations, scales = self._turns(where)
            if rows.linear is None:
                with np.errstate(all="ignore"):
                    self._good_linear[where] = good_rotations_and_scales(rotations, scales)
            else:
                self._set_linear(Columns(None, rotations, scales, count=columns.count), where)
        for name, values in (("tint", columns.colors), ("id", columns.ids)):
            if values is not None:
                setattr(rows, name, rows.column(name))
                rows.column(name)[where] = values

    def rows(self, picked: Array | None) -> tuple[Rows, Array]:
        """The picked rows, with harmless values in the bad ones, and the mask of the good ones."""
        rows = self._rows if picked is None else self._rows.take(picked)
        if rows.linear is None:
            rows = replace(rows, linear=self._linear(slice(None) if picked is None else picked))
        if picked is None and self._all_good is not None:
            return rows, self._all_good
        good = self._good_linear if picked is None else self._good_linear[picked]
        good = good & (np.abs(rows.translation) < LARGEST).all(axis=0)
        if good.all():
            self._all_good = good if picked is None else self._all_good
            return rows, good
        linear = None if rows.linear is None else np.where(good, rows.linear, IDENTITY)
        return Rows(np.where(good, rows.translation, 0), linear, rows.tint, rows.id), good

    def _turns(self, where: Array | slice) -> tuple[Array | None, Array | None]:
        rotations = None if self._rotations is None else self._rotations[:, where]
        return rotations, None if self._scales is None else self._scales[:, where]

    def _linear(self, where: Array | slice) -> Array | None:
        if self._rotations is None and self._scales is None:
            return None
        with np.errstate(all="ignore"):
            return linear_from(*self._turns(where))

    def _keep_linear(self) -> None:
        if self._rows.linear is None:
            self._rows.linear = self._linear(slice(None))

    def _set_linear(self, columns: Columns, where: Array | slice) -> None:
        new, good = to_rows(columns)
        self._rows.linear = self._rows.column("linear")
        self._rows.linear[:, :, where] = new.linear
        self._good_linear[where] = True if good is None else good

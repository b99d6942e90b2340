"""The rows of a `draw_many` that has `views=`, `joints=` or `links=`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.core.checks import as_numbers
from stillmesh.recording.content import Bulk
from stillmesh.world.instances.placements import Columns, to_rows
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Deferred, Group
from stillmesh.world.models.states import States


@dataclass(frozen=True, slots=True, eq=False)
class PosedRows(Deferred):
    """A model that is drawn once for each row, each time in its own state."""

    model: Group  # with any material that the call gave
    rows: Rows
    states: States

    @property
    def instances(self) -> int:
        return len(self.rows) * len(self.states.rest.rig.layout)

    def lay_out(self) -> tuple[Group, Array]:
        """The parts of all the rows, and the row that each is from."""
        return self.states.lay_out(self.model.items, self.rows)

    @classmethod
    def resolve_all(cls, snapshots: Sequence[Self]) -> list[Group]:
        return [each.lay_out()[0] for each in snapshots]


@dataclass(frozen=True, slots=True, eq=False)
class ViewRows:
    """Rows that each appear in one view alone."""

    what: Any
    rows: Rows
    states: States | None
    views: Array  # of each row, in rising order

    def within(self, views: Array) -> tuple[Bulk | PosedRows | None, Array]:
        """The call as if it had only the rows of some views, and which of those each row is in."""
        starts = np.searchsorted(self.views, views)
        counts = np.searchsorted(self.views, views, "right") - starts
        which = ranges(starts, counts)
        kind = _kind(self.what, self.rows.take(which), self.states and self.states.take(which))
        return kind, np.repeat(np.arange(len(views)), counts)


def check_views(views: Any) -> Array:
    """(N,) view numbers, or one for all rows."""
    numbers = as_numbers(views, "views")
    if numbers.ndim > 1:
        raise ValueError(f"views has shape {numbers.shape}, expected (N,) or one for all.")
    if numbers.size and numbers.dtype.kind not in "iu":
        raise TypeError(f"views is {views!r:.60}, expected whole numbers. Convert them to int.")
    if numbers.size and not 0 <= int(numbers.min()) <= int(numbers.max()) < 2**31:
        wrong = numbers.min() if numbers.min() < 0 else numbers.max()
        raise ValueError(
            f"views holds {wrong}, but views run from 0 to {2**31 - 1}. For rows that appear in "
            "every view, make another call without views."
        )
    return numbers.astype(np.int64)


def gather_rows(
    what: Any, columns: Columns, states: States | None, views: Array | None
) -> tuple[Bulk | PosedRows | ViewRows | None, int, int]:
    """What to record of one call, and how many of its rows are good and how many bad."""
    lengths = dict.fromkeys(columns.arrays[:1], columns.count)
    if views is not None and views.ndim:
        lengths["views"] = len(views)
    if states:
        lengths[states.argument] = len(states.values)
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"The arrays differ in length: {found}. Give one row an instance.")
    count = next(iter(lengths.values()), 1) or 0
    rows, good = to_rows(columns.spread(count))
    if states:
        good = states.finite() if good is None else good & states.finite()
    which = np.arange(count) if good is None else np.flatnonzero(good)
    if views is not None:
        views = np.broadcast_to(views, count)
        which = which[np.argsort(views[which], kind="stable")]
    if not np.array_equal(which, np.arange(count)):
        rows, states = rows.take(which), states and states.take(which)
    kind = (
        _kind(what, rows, states) if views is None else ViewRows(what, rows, states, views[which])
    )
    return kind, len(which), count - len(which)


def _kind(what: Any, rows: Rows, states: States | None) -> Bulk | PosedRows | None:
    if not len(rows):
        return None
    return PosedRows(what, rows, states) if states else Bulk(what, rows)

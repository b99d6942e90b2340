"""What some views draw, as one table in which nothing is nested."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.recording.content import Bulk, DrawTable, Immediate, instances_in
from stillmesh.recording.passes import Calls
from stillmesh.recording.sealed import Recording
from stillmesh.recording.views.rows import PosedRows, ViewRows
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.rows import Rows, expand
from stillmesh.world.instances.snapshots import Assembly, resolve
from stillmesh.world.models.pose import PoseSnapshot

EVERY_VIEW = -1
_SAMPLES = 32
_NO_ROWS = Rows(np.zeros((3, 0)))


class FlatTable(NamedTuple):
    """Rows of parts and chains. Within each view they are in the order they were recorded."""

    table: DrawTable
    views: Array  # for each row, its place among the views that were asked for, or `EVERY_VIEW`
    rejected: int


def count_instances(calls: Calls) -> tuple[int, int]:
    """What a pass multiplies out to: in every view, and in all of its rows that have a view."""
    shared = own = 0
    for kind, uses in zip(calls.recorded_kinds, calls.recorder.uses(), strict=False):
        if type(kind) is ViewRows:
            own += len(kind.rows) * instances_in(kind.what)
        else:
            shared += uses * instances_in(kind)
    return shared, own


def count_triangles(recording: Recording) -> int:
    """Roughly how many one view draws, before culling and at the finest levels."""
    total = 0.0
    for calls in (each.calls for each in recording.passes):
        for kind, uses in zip(calls.kinds, calls.recorder.uses(), strict=False):
            total += uses * instances_in(kind) * _mean_triangles(kind)
    return int(total)


def flatten(passes: Sequence[Calls], views: Array) -> FlatTable:
    """`passes` has one pass for all the views, or one for each."""
    kinds: list[Any] = []
    runs, own_views = [], {}
    for number, calls in enumerate(passes):
        rows = calls.recorder.to_rows()
        runs.append(replace(rows, item=rows.column("item") + len(kinds)))
        for kind in calls.recorded_kinds:
            if type(kind) is ViewRows and len(passes) == 1:
                kind, own_views[len(kinds)] = kind.within(views)
            elif type(kind) is ViewRows:
                kind = kind.within(views[number : number + 1])[0]
            kinds.append(kind)
    recorded, lengths = Rows.join(runs), list(map(len, runs))

    items: list[Any] = []
    layouts: list[Rows | None] = []
    offsets = []
    for number, kind in enumerate(kinds):
        offsets.append(len(items))
        if type(kind) is PosedRows:
            group, parents = kind.lay_out()
            items += group.items
            layouts.append(group.rows)
            if number in own_views:
                own_views[number] = own_views[number][parents]
        elif kind is None:
            layouts.append(_NO_ROWS)
        else:
            items.append(kind.what if type(kind) is Bulk else kind)
            layouts.append(kind.rows if type(kind) is Bulk else None)
    rows, calls_of_rows = expand(recorded, layouts, np.array(offsets, np.int32))
    if len(passes) == 1:
        view_of = np.full(len(rows), EVERY_VIEW)
        kind_of = recorded.column("item")[calls_of_rows]
        for number, start in _first_rows(kind_of, list(own_views)):
            view_of[start : start + len(own_views[number])] = own_views[number]
    else:
        view_of = np.repeat(np.arange(len(passes)), lengths)[calls_of_rows]
        calls_of_rows = calls_of_rows - (np.cumsum(lengths) - lengths)[view_of]

    rejected = sum(calls.rejected for calls in passes)
    while True:
        items = resolve(_distinct_items(items, rows))
        groups = [item.flattened() if isinstance(item, Assembly) else None for item in items]
        if not any(groups):
            table = DrawTable(FrozenItems.of(items), rows, calls_of_rows, 0)
            return FlatTable(table, view_of, rejected)
        inner = [
            group.items if group else (item,) for group, item in zip(groups, items, strict=True)
        ]
        sizes = np.array(list(map(len, inner)), np.int32)
        rejected += int(np.array([g.rejected if g else 0 for g in groups])[rows.item].sum())
        rows, parents = expand(
            rows, [g.rows if g else None for g in groups], np.cumsum(sizes) - sizes
        )
        items = [item for each in inner for item in each]
        view_of, calls_of_rows = view_of[parents], calls_of_rows[parents]


def _mean_triangles(kind: Any) -> float:
    """For each instance, judged by a few of the things that it holds."""
    if isinstance(kind, Bulk | Immediate):
        return _mean_triangles(kind[0])
    if isinstance(kind, PosedRows | PoseSnapshot):
        return _mean_triangles(kind.model if isinstance(kind, PosedRows) else kind.rest)
    if isinstance(kind, Assembly):
        items = [item for page in kind.all_items()[1].pages[:1] for item in page[:_SAMPLES] if item]
        return sum(map(_mean_triangles, items)) / max(len(items), 1)
    return float(kind.levels[0].geometry.triangle_count) if kind else 0


def _first_rows(kind_of: Array, kinds: list[int]) -> list[tuple[int, int]]:
    """Where the rows of each of these kinds start. Each was drawn by a single call."""
    starts = np.flatnonzero(np.diff(kind_of, prepend=-1))
    first = dict(zip(kind_of[starts].tolist(), starts.tolist(), strict=True))
    return [(kind, first[kind]) for kind in kinds if kind in first]


def _distinct_items(items: list[Any], rows: Rows) -> list[Any]:
    """Each item once. `rows` is renumbered to match."""
    numbers = {item: number for number, item in enumerate(dict.fromkeys(items))}
    if len(numbers) < len(items):
        rows.item = np.array(list(map(numbers.__getitem__, items)), np.int32)[rows.column("item")]
    return list(numbers)

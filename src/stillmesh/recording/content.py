"""A pass's calls, gathered into the tables and scenes that planning and picking read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LimitError
from stillmesh.world.instances.pages import FrozenItems
from stillmesh.world.instances.part import Item, LodChain, Part
from stillmesh.world.instances.rows import Rows, compose, expand
from stillmesh.world.instances.snapshots import Group, SceneSnapshot, Snapshot, resolve

# From this many rows, an array is a table of its own and so is never copied.
_OWN_TABLE_FROM = 4096
# Drawn more often than this, a scene or a large model is cheaper as plain instances.
_MOST_RESIDENT_DRAWS = 8
_MOST_ROWS = 1 << 28
_NOTHING = Rows(np.zeros((3, 0)))


class Bulk(NamedTuple):
    """One `draw_many`."""

    what: Snapshot
    rows: Rows


class Immediate(NamedTuple):
    """A part whose vertices are streamed."""

    part: Part


@dataclass(slots=True, eq=False)
class DrawTable:
    """Rows in the order they were recorded. `rows.item` indexes `items`."""

    items: FrozenItems
    rows: Rows
    calls: Array | int  # the call that each row came from, counted within the pass
    immediate: Array | None = None  # a mask by item


class SceneDraw(NamedTuple):
    snapshot: SceneSnapshot
    root: Rows  # the one row that places, tints and names the whole scene
    call: int


class Content:
    """Everything that one pass draws."""

    def __init__(self, kinds: Sequence[Any], rows: Rows, rejected: int) -> None:
        """`rows` has one row for each call, and its `item` indexes `kinds`."""
        self.tables: list[DrawTable] = []
        self.scenes: list[SceneDraw] = []
        self.rejected = rejected
        if not len(rows):
            return
        if rejected:  # so that what was only ever refused is not uploaded
            used, rows.item = np.unique(rows.column("item"), return_inverse=True)
            kinds = [kinds[number] for number in used.tolist()]
        if all(type(kind) is Part for kind in kinds):
            self.tables.append(DrawTable(FrozenItems.of(kinds), rows, np.arange(len(rows))))
            return
        resolved = resolve([kind.what if isinstance(kind, Bulk) else kind for kind in kinds])
        uses = np.bincount(rows.column("item"), minlength=len(kinds)).tolist()
        items: list[Item] = []
        layouts: list[Rows | None] = []
        offsets, streamed = [], []
        for number, (kind, what) in enumerate(zip(kinds, resolved, strict=True)):
            offsets.append(len(items))
            layout = None
            if isinstance(what, Immediate):
                streamed.append(len(items))
                items.append(what.part)
            elif isinstance(kind, Bulk):
                layout = self._add_bulk(what, kind.rows, rows, number, items)
            elif isinstance(what, Part | LodChain):
                items.append(what)
            elif _is_scene(what, uses[number]):
                calls = np.flatnonzero(rows.column("item") == number)
                self._add_scene(
                    _scene_of(what), rows if len(calls) == len(rows) else rows.take(calls), calls
                )
                layout = _NOTHING
            else:
                items += what.items
                layout = what.rows
            layouts.append(layout)
        if not items:
            return
        _check_size(sum(uses[n] * len(layout) for n, layout in enumerate(layouts) if layout))
        placed, calls = expand(rows, layouts, np.array(offsets, np.int32))
        if len(placed):
            immediate = np.isin(np.arange(len(items)), streamed) if streamed else None
            self.tables.insert(0, DrawTable(FrozenItems.of(items), placed, calls, immediate))

    def _add_bulk(self, what: Any, bulk: Rows, rows: Rows, kind: int, items: list[Item]) -> Rows:
        """The layout that stands for one `draw_many` in the shared table."""

        def call() -> int:
            return int(np.argmax(rows.column("item") == kind))

        if _is_scene(what, len(bulk)):
            self._add_scene(_scene_of(what), bulk, np.full(len(bulk), call()))
            return _NOTHING
        parts = what.items if isinstance(what, Group) else [what]
        if isinstance(what, Group):
            bulk = _instances_of(what, bulk)[0]
        if len(bulk) < _OWN_TABLE_FROM:
            items += parts
            return bulk
        self.tables.append(DrawTable(FrozenItems.of(parts), bulk, call()))
        return _NOTHING

    def _add_scene(self, snapshot: SceneSnapshot, roots: Rows, calls: Array) -> None:
        if len(roots) <= _MOST_RESIDENT_DRAWS:
            for index, call in enumerate(calls.tolist()):
                root = roots if len(roots) == 1 else roots.take(np.array([index]))
                self.scenes.append(SceneDraw(snapshot, root, call))
        else:
            group, rejected = snapshot.flattened()
            self.rejected += rejected * len(roots)
            placed, parents = _instances_of(group, roots)
            if len(placed):
                self.tables.append(DrawTable(FrozenItems.of(group.items), placed, calls[parents]))
        for child, rows, rejected in snapshot.children:
            self.rejected += rejected * len(roots)
            _check_size(len(roots) * len(rows))
            outer, inner = np.divmod(np.arange(len(roots) * len(rows)), max(len(rows), 1))
            self._add_scene(child, compose(roots.take(outer), rows.take(inner)), calls[outer])


def instances_in(kind: Any) -> int:
    """What one call multiplies out to, found without making it. A pose counts as one."""
    if isinstance(kind, Bulk):
        return len(kind.rows) * instances_in(kind.what)
    if isinstance(kind, SceneSnapshot):
        nested = (len(rows) * instances_in(child) for child, rows, _ in kind.children)
        return kind.rows.shown + sum(nested)
    return len(kind.rows) if isinstance(kind, Group) else 1


def _is_scene(what: Any, uses: int) -> bool:
    if isinstance(what, Group):
        return what.resident is not None and uses <= _MOST_RESIDENT_DRAWS
    return isinstance(what, SceneSnapshot)


def _scene_of(what: Any) -> SceneSnapshot:
    snapshot = what.resident if isinstance(what, Group) else what
    assert isinstance(snapshot, SceneSnapshot)
    return snapshot


def _instances_of(group: Group, rows: Rows) -> tuple[Rows, Array]:
    _check_size(len(rows) * len(group.rows))
    plain = Rows(rows.translation, rows.linear, rows.tint, rows.id)
    return expand(plain, [group.rows], np.zeros(1, np.int32))


def _check_size(rows: int) -> None:
    if rows > _MOST_ROWS:
        raise LimitError(
            f"The frame's models multiply out to {rows:,} instances, and no screen takes more "
            f"than {_MOST_ROWS:,}. Draw fewer copies."
        )

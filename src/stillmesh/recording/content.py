"""A pass's calls, gathered into the tables and scenes that planning and picking read."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.recording.strokes import STROKE_PARTS, StrokeCall, Strokes, gather_strokes
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.part import Item, LodChain, Part
from stillmesh.world.instances.posed import JoinedItems, PosedItems, posed_origin
from stillmesh.world.instances.rows import Rows, expand
from stillmesh.world.instances.snapshots import (
    LARGE_ABOVE,
    Assembly,
    Deferred,
    Group,
    Snapshot,
    require_drawable_count,
    resolve,
)
from stillmesh.world.materials.pixels import EditHistory, PixelCell
from stillmesh.world.scene.snapshot import SceneSnapshot

# From this many rows, an array is a table of its own and so is never copied.
_OWN_TABLE_FROM = 4096
# With more draws of scenes and large models than this, they are culled together, as rows.
_MOST_SCENE_DRAWS = 8
# A model with fewer parts than this gains too little from being culled as a whole.
_NESTED_FROM = 8
_NOTHING = Rows(np.zeros((3, 0)))


class Bulk(NamedTuple):
    """One `draw_many`."""

    what: Snapshot
    rows: Rows


class Immediate(NamedTuple):
    """A part whose vertices are streamed."""

    part: Part


@dataclass(eq=False)
class DrawTable:
    """Rows in the order they were recorded. `rows.item` indexes `items`."""

    items: FrozenItems
    rows: Rows
    calls: Array | int  # the call that each row came from, counted within the pass
    moment: int  # in the pass's `EditHistory`, at which its textures are read
    immediate: Array | None = None  # a mask by item
    strokes: Strokes | None = None  # the vertices of each row, if they are lines and points


class SceneDraw(NamedTuple):
    """One draw of a scene whose placements stay on the GPU."""

    snapshot: SceneSnapshot
    root: Rows  # the one row that places, tints and names the whole scene
    call: int
    moment: int


class Content:
    """Everything that one pass draws."""

    def __init__(
        self,
        kinds: Sequence[Any],
        rows: Rows,
        strokes: Sequence[StrokeCall],
        rejected: int,
        history: EditHistory,
    ) -> None:
        """`rows` has one row for each call, and its `item` indexes `kinds`."""
        self.tables: list[DrawTable] = []
        self.scenes: list[SceneDraw] = []
        self.rejected = rejected
        self.history = history
        if len(kinds) == 1 and type(kinds[0]) is SceneSnapshot and len(rows) == 1:
            self.scenes.append(SceneDraw(kinds[0], rows, 0, 0))  # the commonest pass of all
            return
        calls, item = np.arange(len(rows)), rows.column("item")
        for start, end in pairwise([0, *_texture_changes(kinds, history), len(kinds)]):
            if end - start == len(kinds):
                self._gather(kinds, rows, calls, end - 1)
            else:
                own = np.flatnonzero((item >= start) & (item < end))
                some = rows.take(own)
                some.item = item[own] - start
                self._gather(kinds[start:end], some, own, end - 1)
        if strokes:
            gathered, placed, stroke_calls, left_out = gather_strokes(strokes)
            self.rejected += left_out
            if len(placed):
                streamed = np.ones(len(STROKE_PARTS.pages[0]), bool)
                self.tables.append(
                    DrawTable(STROKE_PARTS, placed, stroke_calls, 0, streamed, gathered)
                )

    def _gather(self, kinds: Sequence[Any], rows: Rows, calls: Array, moment: int) -> None:
        if not len(rows):
            return
        if not self.rejected and {*map(type, kinds)} <= {Part, LodChain}:
            self.tables.append(DrawTable(FrozenItems.of(kinds), rows, calls, moment))
            return
        if len(kinds) == 1 and kinds[0] is None:  # only lines and points
            return
        item = rows.column("item")
        uses = np.bincount(item, minlength=len(kinds)).tolist()
        given = [kind.what if type(kind) is Bulk else kind for kind in kinds]
        copies = [len(k.rows) if type(k) is Bulk else n for k, n in zip(kinds, uses, strict=True)]
        resolved = resolve(given)
        as_scenes, as_rows = _ways_to_draw(given, resolved, copies)
        items: list[Item] = []
        layouts: list[Rows | None] = []
        offsets, streamed = [], []
        posed = _posed_in_bulk(given, resolved, as_rows)
        for number, (kind, what) in enumerate(zip(kinds, resolved, strict=True)):
            offsets.append(len(items))
            layout = kind.rows if type(kind) is Bulk else None
            if what is None or not uses[number]:  # strokes, or what was only ever refused
                layout = _NOTHING
            elif type(what) is Immediate:
                streamed.append(len(items))
                items.append(what.part)
            elif number in posed:
                layout = what.rows if layout is None else _instances_of(what, layout)
            elif number in as_scenes:
                own = np.flatnonzero(item == number)
                roots = layout or (rows if len(own) == len(rows) else rows.take(own))
                self._add_scene(what, roots, calls[own], moment)
                layout = _NOTHING
            else:
                parts = [what]
                if type(what) is not Part and isinstance(what, Group) and number not in as_rows:
                    require_drawable_count(copies[number] * len(what.rows))
                    parts = list(what.items)
                    layout = what.rows if layout is None else _instances_of(what, layout)
                if layout and type(kind) is Bulk and layout.translation.size >= 3 * _OWN_TABLE_FROM:
                    call = calls.item(np.argmax(item == number))
                    self.tables.append(DrawTable(FrozenItems.of(parts), layout, call, moment))
                    layout = _NOTHING
                else:
                    items += parts
            layouts.append(layout)
        listed: Sequence[Item] = items
        if posed:
            sets = list({id(each): each for each, _ in posed.values()}.values())
            listed = JoinedItems(items, sets)
            starts = dict(zip(map(id, sets), listed.starts[1:], strict=False))
            for number, (each, start) in posed.items():
                offsets[number] = starts[id(each)] + start
        if listed:
            placed, parents = expand(rows, layouts, np.array(offsets, np.int32))
            if len(placed):
                self.tables.insert(0, _table(listed, placed, calls[parents], moment, streamed))

    def _add_scene(self, what: Any, roots: Rows, calls: Array, moment: int) -> None:
        snapshot: Any = what.resident if isinstance(what, Group) else what
        for index in range(len(roots)):
            root = roots if len(roots) == 1 else roots.take(np.array([index]))
            self.scenes.append(SceneDraw(snapshot, root, calls.item(index % len(calls)), moment))


def instances_in(kind: Any) -> int:
    """What one call multiplies out to, found without making it."""
    if type(kind) is Bulk:
        return len(kind.rows) * instances_in(kind.what)
    return kind.instances if isinstance(kind, Assembly | Deferred) else 1


def _ways_to_draw(
    given: list[Any], resolved: list[Any], copies: list[int]
) -> tuple[set[int], set[int]]:
    """The kinds to draw as scenes, and those to nest as single rows. Other models are laid out."""
    scenes, models = set(), set()
    for number, what in enumerate(resolved):
        if type(what) is Part or not isinstance(what, Assembly):
            continue
        require_drawable_count(copies[number] * what.instances)
        if not isinstance(what, Group) or what.resident:
            scenes.add(number)
        elif len(what.rows) >= _NESTED_FROM:
            is_new_pose = copies[number] == 1 and isinstance(given[number], Deferred)
            if not is_new_pose:
                models.add(number)
    if sum(copies[number] * resolved[number].instances for number in models) <= LARGE_ABOVE:
        models.clear()
    if sum(copies[number] for number in scenes) <= _MOST_SCENE_DRAWS:
        return scenes, models
    return set(), scenes | models


def _posed_in_bulk(
    given: list[Any], resolved: list[Any], nested: set[int]
) -> dict[int, tuple[PosedItems, int]]:
    """The kinds whose items stay in the arrays that they were posed in, and where in those."""
    found = {
        number: origin
        for number, what in enumerate(given)
        if isinstance(what, Deferred) and number not in nested
        if (origin := posed_origin(resolved[number].items))
    }
    used = sum(len(resolved[number].items) for number in found)
    held = sum({id(each): len(each) for each, _ in found.values()}.values())
    return found if 2 * used >= held else {}  # most of the arrays may be for other passes


def _table(
    items: Sequence[Item], rows: Rows, calls: Array, moment: int, streamed: list[int]
) -> DrawTable:
    if streamed:
        immediate = np.isin(np.arange(len(items)), streamed)
        return DrawTable(FrozenItems.of(items), rows, calls, moment, immediate)
    if isinstance(items, JoinedItems):
        return DrawTable(FrozenItems.of(items), rows, calls, moment)
    # Poses of one model, and calls of `draw_many`, mostly repeat the same parts.
    distinct = list(dict.fromkeys(items))
    if len(distinct) < len(items):
        numbers = dict(zip(distinct, range(len(distinct)), strict=True))
        rows.item = np.array(list(map(numbers.__getitem__, items)))[rows.column("item")]
    return DrawTable(FrozenItems.of(distinct), rows, calls, moment)


def _instances_of(group: Group, rows: Rows) -> Rows:
    plain = Rows(rows.translation, rows.linear, rows.tint, rows.id)
    return expand(plain, [group.rows], np.zeros(1, np.int32))[0]


def _texture_changes(kinds: Sequence[Any], history: EditHistory) -> list[int]:
    """The kinds before which a texture was edited that an earlier kind may show."""
    edits = history.edits_within(len(kinds))
    changes: list[int] = []
    if not edits:
        return changes
    shown: set[PixelCell | None] = set()
    for number, kind in enumerate(kinds[: max(edits) + 1]):
        if number in edits and (None in shown or shown & edits[number]):
            changes.append(number)
            shown = set()
        shown |= _cells_of(kind[0] if isinstance(kind, Bulk | Immediate) else kind)
    return changes


def _cells_of(what: Any) -> set[PixelCell | None]:
    """The cells of the textures that something shows; None stands for any."""
    if what is None:
        return set()
    if not isinstance(what, Part | LodChain):
        return {None}
    materials = [part.material for part in what.levels]
    return {t.cell for each in materials for t in (*each.maps.values(), *each.samplers.values())}

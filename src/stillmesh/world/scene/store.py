"""The bookkeeping behind a scene: what its rows are instances of, and where they are stored."""

from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.world.instances.pages import EMPTY, REJECTED, ItemPages, RowPages, to_records
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.row_recorder import RowRecorder
from stillmesh.world.instances.rows import Rows, expand
from stillmesh.world.instances.snapshots import (
    Drawable,
    Group,
    SceneSnapshot,
    Snapshot,
    freeze,
    resolve,
)
from stillmesh.world.materials.material import Material

SHOWN = 0
_LONGEST_QUEUE = 1 << 16


class Kind:
    """One drawable with one material override, shared by every handle that places it."""

    __slots__ = ("handles", "is_scene", "items", "layout", "material", "what")

    def __init__(self, what: Drawable, material: Material | None) -> None:
        self.what = what
        self.material = material
        self.items: list[int] = []  # where its parts are in the scene's item pages
        self.layout: Rows | None = None  # the parts' own placements, for a model
        self.is_scene = False  # which is kept whole, and not copied into rows
        self.handles = 0

    @property
    def size(self) -> int:
        """Rows for each instance."""
        return 1 if self.layout is None else len(self.layout)


class Entry:
    """What the scene knows of one handle. Holding the handle would make the scene a cycle."""

    __slots__ = ("kind", "order", "place", "places", "visible")

    def __init__(self, kind: Kind, order: int) -> None:
        self.kind = kind
        self.order = order
        self.visible = True
        self.place = -1  # of a lone row, which spares most entries an array
        self.places: Any = None


class SceneStore:
    def __init__(self) -> None:
        self.rows = RowPages()
        self.items = ItemPages()
        self.kinds: dict[Drawable, dict[Material | None, Kind]] = {}
        self.restyled: set[Kind] = set()  # kinds whose material override can change
        self.stale: set[Any] = set()  # drawables and materials that changed
        self.next_order = 0
        # Single handles wait here, so that thousands are written in one pass.
        self.recorder = RowRecorder()
        self.queue: dict[Entry, tuple[int, int]] = {}  # recorded row, and state

    def acquire(self, what: Drawable, material: Material | None, frozen: Snapshot) -> Kind:
        styles = self.kinds.setdefault(what, {})
        kind = styles.get(material)
        if kind is None:
            kind = styles[material] = Kind(what, material)
            self._write_items(kind, frozen)
            if material is not None and material._can_change():
                self.restyled.add(kind)
        kind.handles += 1
        return kind

    def release(self, kind: Kind) -> None:
        kind.handles -= 1
        if kind.handles == 0:
            for index in kind.items:
                self.items.release(index)
            self.restyled.discard(kind)
            styles = self.kinds[kind.what]
            del styles[kind.material]
            if not styles:
                del self.kinds[kind.what]

    def enter(self, kind: Kind, count: int) -> Entry:
        entry = Entry(kind, self.next_order)
        self.next_order += count * kind.size
        return entry

    def remove(self, entry: Entry) -> None:
        self.queue.pop(entry, None)
        if entry.place >= 0 or entry.places is not None:
            self.rows.release(np.ravel(entry.place if entry.places is None else entry.places))
        self.release(entry.kind)

    def enqueue(self, entry: Entry, row: int, state: int) -> None:
        self.queue[entry] = row, state
        if len(self.recorder) >= _LONGEST_QUEUE:
            self._write_queue()

    def write(
        self, kinds: list[Kind], rows: Rows, states: Array, orders: Array, places: Array | None
    ) -> Array:
        """Store instances of `kinds[rows.item]`, and return the places of all their rows.

        `places` are the ones that they have already, with -1 for rows that are new.
        """
        sizes = np.array([len(kind.items) for kind in kinds])
        layouts = [kind.layout for kind in kinds]
        placed, parents = expand(rows, layouts, np.cumsum(sizes) - sizes)
        items = np.array([index for kind in kinds for index in kind.items], np.int32)
        placed.item = items[placed.column("item")]
        if places is None:
            places = np.full(len(placed), -1)
        if len(new := np.flatnonzero(places < 0)):
            places[new] = self.rows.allocate(
                placed if len(new) == len(placed) else placed.take(new)
            )
        first = np.searchsorted(parents, parents) if len(parents) != len(rows) else parents
        part = np.arange(len(placed)) - first
        if states.any():
            # A bad instance counts once, however many parts it has.
            state = np.where((states[parents] == REJECTED) & (part > 0), EMPTY, states[parents])
            placed.item = np.where(state == SHOWN, placed.item, state)
        self.rows.write(places, to_records(placed, orders[parents] + part))
        return places

    def flush(self) -> None:
        self._write_queue()
        changed = {self.stale.pop() for _ in range(len(self.stale))}
        kinds = [kind for what in changed for kind in self.kinds.get(what, {}).values()]
        if any(isinstance(source, Material) for source in changed):
            kinds += [kind for kind in self.restyled if kind.material in changed]
        for kind in kinds:
            self._write_items(kind, freeze(kind.what, kind.material))

    def _write_items(self, kind: Kind, snapshot: Snapshot) -> None:
        if type(snapshot) is Part and not kind.items:  # a new mesh, by far the commonest
            kind.items = [self.items.allocate()]
            self.items.write(kind.items[0], snapshot)
            return
        (frozen,) = resolve([snapshot])
        if isinstance(frozen, SceneSnapshot):
            kind.is_scene = True
            return
        items = frozen.items if isinstance(frozen, Group) else [frozen]
        if isinstance(frozen, Group):
            kind.layout = frozen.rows
        kind.items = kind.items or [self.items.allocate() for _ in items]
        for index, item in zip(kind.items, items, strict=True):
            self.items.write(index, item)

    def _write_queue(self) -> None:
        queue, recorder = self.queue, self.recorder
        self.queue, self.recorder = {}, RowRecorder()
        if not queue:
            return
        numbers: dict[Kind, int] = {}
        table = [
            (row, state, entry.order, numbers.setdefault(entry.kind, len(numbers)), entry.place)
            for entry, (row, state) in queue.items()
        ]
        recorded, states, orders, kind_numbers, single_places = np.array(table).T
        rows = recorder.to_rows().take(recorded)
        rows.item = kind_numbers
        sizes = np.array([kind.size for kind in numbers])[kind_numbers]
        starts = np.cumsum(sizes) - sizes
        places = np.repeat(single_places, sizes)
        entries = list(queue)
        models = np.flatnonzero(sizes != 1)
        if known := [n for n in models.tolist() if entries[n].places is not None]:
            places[ranges(starts[known], sizes[known])] = np.concatenate(
                [entries[n].places for n in known]
            )
        places = self.write(list(numbers), rows, states, orders, places)
        for entry, start, size in zip(entries, starts.tolist(), sizes.tolist(), strict=True):
            if size == 1:
                entry.place = places.item(start)
            elif entry.places is None:
                entry.places = places[start : start + size].copy()

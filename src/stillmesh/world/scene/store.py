"""Turns a scene's changed entries into rows, thousands in one pass."""

from collections.abc import Callable, Collection
from itertools import compress
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, distinct, ranges
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.row_recorder import positions_of, unpack_placements
from stillmesh.world.instances.rows import Rows, expand
from stillmesh.world.instances.snapshots import Drawable, Group, freeze, resolve
from stillmesh.world.materials.material import Material
from stillmesh.world.scene.blocked_table import BLOCKED_FROM, BlockedTable, has_room
from stillmesh.world.scene.entries import Entry
from stillmesh.world.scene.row_log import EMPTY, REJECTED
from stillmesh.world.scene.row_store import RowStore

SHOWN = 0
# A model is stored whole, as one row, if it has more parts than the first number; or more than the
# second, in an entry that would multiply out to more than the third.
_MOST_PARTS, _FEW_PARTS, _MOST_ROWS = 256, 16, 1 << 20


class Kind:
    """One drawable with one material override, shared by every entry that places it."""

    __slots__ = ("entries", "items", "layout", "material", "size", "what", "whole")

    def __init__(self, what: Drawable, material: Material | None, whole: bool) -> None:
        self.what = what
        self.material = material
        self.whole = whole  # whether a model is one nested item
        self.items: list[int] = []  # where its parts are among the scene's items
        self.layout: Rows | None = None  # the parts' own placements, for a model
        self.size = 1  # rows for each instance
        self.entries = 0


class SceneStore:
    """All that is derived from a scene's entries. If an update fails, make a new one."""

    def __init__(self) -> None:
        self.rows = RowStore()
        self._kinds: dict[Any, dict[tuple[Material | None, bool], Kind]] = {}
        self._with_shaders: set[Kind] = set()  # kinds whose material override can change
        self._blocked: list[Entry] = []  # those that have blocks, or had
        self._next_order = 0
        self._has_models = False

    def update(
        self,
        dirty: dict[Entry, list[Array] | None],
        moved: dict[Entry, None],
        stale: set[Any],
        follow: Callable[[object], None],
    ) -> None:
        """Store the changed entries, and the items of `stale` drawables and materials."""
        kinds = [kind for what in stale for kind in self._kinds.get(what, {}).values()]
        if self._with_shaders and any(isinstance(source, Material) for source in stale):
            kinds += [kind for kind in self._with_shaders if kind.material in stale]
        frozen = resolve([freeze(kind.what, kind.material) for kind in kinds])
        for kind, snapshot in zip(kinds, frozen, strict=True):
            self._write_items(kind, snapshot)
        if moved:
            self._move([entry for entry in moved if entry not in dirty] if dirty else moved, dirty)
        singles: list[Entry] = []
        tables: list[tuple[Entry, Array | None]] = []
        removed: list[Entry] = []
        for entry, pieces in dirty.items():
            kind = entry.kind
            if entry.what is None:
                removed += [entry] * (kind is not None)
                continue
            if kind is None or kind.material is not entry.material:
                pieces = pieces if self._assign_kind(entry, follow) else None
            if entry.table is None:
                singles.append(entry)
            elif pieces is None:
                tables += [(entry, None)] * (len(entry.table) > 0)
            elif pieces and len(picked := distinct(np.concatenate(pieces))):
                tables.append((entry, picked))
        if removed:
            self._remove(removed)
        # Blocks come first, as storing one commits what was written before it.
        tables = [left for each in tables for left in self._write_blocks(*each)]
        if singles:
            self._write_singles(singles)
        if tables:
            self._write_tables(tables)

    def _move(self, entries: Collection[Entry], dirty: dict[Entry, list[Array] | None]) -> None:
        """Give lone rows their new positions. Models join `dirty`."""
        slots = np.fromiter([entry.slot for entry in entries], np.intp, len(entries))
        positions = positions_of(b"".join([entry.row for entry in entries]))
        lone = slots >= 0
        if self._has_models:
            lone &= np.array([entry.kind.layout is None for entry in entries], bool)
        if not lone.all():
            dirty.update(dict.fromkeys(compress(entries, (~lone).tobytes())))
            slots, positions = slots[lone], positions[lone]
        if len(slots):
            self.rows.move(slots, positions)

    def _assign_kind(self, entry: Entry, follow: Callable[[object], None]) -> bool:
        """Give an entry the kind for its material. True if its rows can stay as they are."""
        what, material, old = entry.what, entry.material, entry.kind
        assert what is not None
        count = 1 if entry.table is None else len(entry.table)
        styles = self._kinds.setdefault(what, {})
        if not styles:
            follow(what)
        whole = old.whole if old else _is_kept_whole(what, count)
        kind = styles.get((material, whole))
        if kind is None:
            if old and old.entries == 1 and count > 1:  # so that no row need change
                kind = styles.pop((old.material, whole))
                kind.material = material
                self._with_shaders.discard(kind)
            else:
                kind = Kind(what, material, whole)
            styles[material, whole] = kind
            if material is not None and material.shader:
                follow(material)
                self._with_shaders.add(kind)
            self._write_items(kind, freeze(what, material))
        entry.material = kind.material  # an equal one, so that identity tells of the next change
        if kind is old:
            return True
        entry.kind = kind
        kind.entries += 1
        if old:
            self._release(old)
        else:
            entry.order, self._next_order = self._next_order, self._next_order + count * kind.size
        return False

    def _write_items(self, kind: Kind, snapshot: Any) -> None:
        frozen = snapshot if type(snapshot) is Part else resolve([snapshot])[0]
        items = [frozen]
        if isinstance(frozen, Group) and not kind.whole:
            items, kind.layout, kind.size = list(frozen.items), frozen.rows, len(frozen.rows)
            self._has_models = True
        if kind.items:
            for index, item in zip(kind.items, items, strict=True):
                self.rows.replace_item(index, item)
        else:
            kind.items = [self.rows.add_item(item) for item in items]

    def _release(self, kind: Kind) -> None:
        kind.entries -= 1
        if kind.entries == 0:
            for index in kind.items:
                self.rows.items.release(index)
            self._with_shaders.discard(kind)
            styles = self._kinds[kind.what]
            del styles[kind.material, kind.whole]
            if not styles:
                del self._kinds[kind.what]

    def _remove(self, entries: list[Entry]) -> None:
        lone = np.array([entry.slot for entry in entries if entry.slot >= 0], np.intp)
        arrays = [entry.slots.ravel() for entry in entries if entry.slots is not None]
        self.rows.release(np.concatenate([lone, *arrays]))
        for entry in entries:
            if entry.blocks:
                entry.blocks.release()
            self._release(entry.kind)
            # Otherwise a forgotten handle would keep the mesh alive.
            entry.kind = entry.slots = entry.blocks = None

    def _write_singles(self, entries: list[Entry]) -> None:
        rows, good = unpack_placements([e.row for e in entries], [e.extras for e in entries])
        states = np.where(good, SHOWN, REJECTED)
        states[~np.frombuffer(bytes([entry.visible for entry in entries]), bool)] = EMPTY
        kinds, rows.item = _numbered([entry.kind for entry in entries])
        sizes = np.array([kind.size for kind in kinds])[rows.item]
        starts = np.cumsum(sizes) - sizes
        slots = np.repeat([entry.slot for entry in entries], sizes)
        models = np.flatnonzero(sizes != 1).tolist()
        if known := [n for n in models if entries[n].slots is not None]:
            places = ranges(starts[known], sizes[known])
            slots[places] = np.concatenate([entries[n].slots for n in known])
        if len(new := np.flatnonzero(slots < 0)):
            slots[new] = self.rows.allocate(len(new))
            for entry, start, size in zip(entries, starts.tolist(), sizes.tolist(), strict=True):
                if size == 1:
                    entry.slot = slots.item(start)
                elif entry.slots is None:
                    entry.slots = slots[start : start + size].copy()
        self._write(kinds, rows, states, np.array([entry.order for entry in entries]), slots)

    def _write_blocks(self, entry: Entry, picked: Array | None) -> list[tuple[Entry, Array | None]]:
        """Store a large table as blocks. Returns what is still to be written as records."""
        table, kind = entry.table, entry.kind
        assert table is not None
        if len(table) < BLOCKED_FROM or entry.slots is not None or not kind.size:
            return [(entry, picked)]
        if entry.blocks is None:
            self._blocked = [other for other in self._blocked if other.blocks]
            if not has_room(table, (e.blocks.box for e in self._blocked if e.kind is kind)):
                return [(entry, picked)]
            entry.blocks = BlockedTable(self.rows, len(table), kind.size)
            self._blocked.append(entry)
        blocks = entry.blocks
        if not entry.visible:
            blocks.clear()
            return []
        if picked is None or 2 * len(picked) >= len(table):
            picked = blocks.few_changes(table, kind.items)
        if picked is None:
            picked = blocks.fill(table, kind.items, kind.layout, entry.order)
        blocks.leave(picked)
        if blocks.is_worn:
            blocks.drop_blocks()
            entry.slots, entry.blocks, picked = blocks.slots_of(None), None, None
        return [(entry, picked)] if picked is None or len(picked) else []

    def _write_tables(self, changed: list[tuple[Entry, Array | None]]) -> None:
        pieces, masks, slots, numbers = [], [], [], []
        for entry, picked in changed:
            assert entry.table is not None
            rows, good = entry.table.rows(picked)
            if entry.blocks:
                slots.append(entry.blocks.slots_of(picked).ravel())
            else:
                if entry.slots is None:
                    shape = len(rows), entry.kind.size
                    entry.slots = self.rows.allocate(shape[0] * shape[1]).reshape(shape)
                slots.append((entry.slots if picked is None else entry.slots[picked]).ravel())
            pieces.append(rows)
            masks.append(good)
            numbers.append(np.arange(len(good)) if picked is None else picked)
        entries, counts = [entry for entry, _ in changed], [len(good) for good in masks]
        joined = Rows.join(pieces)
        kinds, which = _numbered([entry.kind for entry in entries])
        item = np.repeat(which, counts)
        states = np.where(np.concatenate(masks), SHOWN, REJECTED)
        states[np.repeat([not entry.visible for entry in entries], counts)] = EMPTY
        orders = np.repeat([entry.order for entry in entries], counts)
        orders += np.concatenate(numbers) * np.array([kind.size for kind in kinds])[item]
        rows = Rows(joined.translation, joined.linear, joined.tint, joined.id, item)
        self._write(kinds, rows, states, orders, np.concatenate(slots))

    def _write(
        self, kinds: list[Kind], rows: Rows, states: Array, orders: Array, slots: Array
    ) -> None:
        """Store instances of `kinds[rows.item]`. `slots` has one for each of their parts."""
        if not len(slots):
            return
        sizes = np.array([len(kind.items) for kind in kinds])
        placed, parents = expand(rows, [kind.layout for kind in kinds], np.cumsum(sizes) - sizes)
        items = np.array([index for kind in kinds for index in kind.items])
        placed.item = items[placed.column("item")]
        if any(kind.size != 1 for kind in kinds):
            part = np.arange(len(placed)) - np.searchsorted(parents, parents)
            # A bad instance counts once, however many parts it has.
            states = np.where((states[parents] == REJECTED) & (part > 0), EMPTY, states[parents])
            orders = orders[parents] + part
        if states.any():
            placed.item = np.where(states == SHOWN, placed.item, states)
        self.rows.write(slots, placed, orders)


def _is_kept_whole(what: Drawable, count: int) -> bool:
    frozen = freeze(what)
    if type(frozen) is Part or not isinstance(group := resolve([frozen])[0], Group):
        return False
    parts = len(group.rows)
    return parts > _MOST_PARTS or (parts > _FEW_PARTS and parts * count > _MOST_ROWS)


def _numbered(kinds: list[Kind]) -> tuple[list[Kind], Array]:
    """The distinct kinds, and the number of each given one among those."""
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    if len(numbers) == 1:
        return kinds[:1], np.zeros(len(kinds), np.intp)
    return list(numbers), np.array(list(map(numbers.__getitem__, kinds)))

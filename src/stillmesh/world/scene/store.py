"""Turns a scene's changed entries into rows, thousands in one pass."""

from collections.abc import Callable, Collection
from itertools import compress
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, distinct, ranges
from stillmesh.world.instances.row_recorder import positions_of, unpack_placements
from stillmesh.world.instances.rows import Rows, expand
from stillmesh.world.scene.blocked_table import BLOCKED_FROM, BlockedTable, has_room
from stillmesh.world.scene.entries import Entry
from stillmesh.world.scene.kinds import Kind, Kinds
from stillmesh.world.scene.storage.row_records import EMPTY, REJECTED
from stillmesh.world.scene.storage.row_store import RowStore

SHOWN = 0


class SceneStore:
    """All that is derived from a scene's entries. If an update fails, make a new one."""

    def __init__(self) -> None:
        self.rows = RowStore()
        self._kinds = Kinds(self.rows)
        self._blocked: list[Entry] = []  # those that have blocks, or had
        self._next_order = 0

    def update(
        self,
        dirty: dict[Entry, list[Array] | None],
        moved: dict[Entry, None],
        stale: set[Any],
        follow: Callable[[object], None],
    ) -> None:
        """Store the changed entries, and the items of `stale` drawables and materials."""
        self._kinds.refresh(stale)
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
                self._assign_kind(entry, follow)
                pieces = pieces if entry.kind is kind else None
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
        if self._kinds.has_models:
            lone &= np.array([entry.kind.layout is None for entry in entries], bool)
        if not lone.all():
            dirty.update(dict.fromkeys(compress(entries, (~lone).tobytes())))
            slots, positions = slots[lone], positions[lone]
        if len(slots):
            self.rows.move(slots, positions)

    def _assign_kind(self, entry: Entry, follow: Callable[[object], None]) -> None:
        """Give an entry the kind for its material, and a new entry its place in the order."""
        assert entry.what is not None
        old, count = entry.kind, 1 if entry.table is None else len(entry.table)
        kind = entry.kind = self._kinds.acquire(entry.what, entry.material, count, old, follow)
        entry.material = kind.material  # an equal one, so that identity tells of the next change
        if old is None:
            entry.order, self._next_order = self._next_order, self._next_order + count * kind.size

    def _remove(self, entries: list[Entry]) -> None:
        lone = np.array([entry.slot for entry in entries if entry.slot >= 0], np.intp)
        arrays = [entry.slots.ravel() for entry in entries if entry.slots is not None]
        self.rows.release(np.concatenate([lone, *arrays]))
        for entry in entries:
            if entry.blocks:
                entry.blocks.release()
            self._kinds.release(entry.kind)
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


def _numbered(kinds: list[Kind]) -> tuple[list[Kind], Array]:
    """The distinct kinds, and the number of each given one among those."""
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    if len(numbers) == 1:
        return kinds[:1], np.zeros(len(kinds), np.intp)
    return list(numbers), np.array(list(map(numbers.__getitem__, kinds)))

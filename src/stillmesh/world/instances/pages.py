"""A scene's storage: fixed-size pages, copied on write, so that a snapshot shares them all."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, grown, run_starts
from stillmesh.core.boxes import morton_codes
from stillmesh.world.instances.part import Item
from stillmesh.world.instances.rows import Rows

ROWS_PER_PAGE = 512
ITEMS_PER_PAGE = 256
# This many rows of one item get pages of their own, so that whole clusters draw as one.
_OWN_PAGES_FROM = 2 * ROWS_PER_PAGE
EMPTY, REJECTED = -1, -2  # in place of an item; hidden rows are empty
RECORD = np.dtype(
    [
        ("translation", "f8", 3),
        ("order", "i8"),  # rises with the time of adding, and breaks ties between blended rows
        ("linear", "f8", (3, 3)),
        ("tint", "u4"),
        ("id", "u4"),
        ("item", "i4"),
        ("padding", "u4"),  # to whole 64-bit words, which records are compared in
    ]
)
_BYTES = np.dtype((np.void, RECORD.itemsize))  # NumPy moves these far faster than structures


def empty_records(count: int) -> Array:
    records = np.zeros(count, RECORD)
    records["item"] = EMPTY
    return records


_EMPTY_PAGE = empty_records(ROWS_PER_PAGE)  # shared: a page is copied before its first write


def to_records(rows: Rows, order: Array) -> Array:
    records = np.zeros(len(rows), RECORD)
    records["translation"] = rows.translation.T
    records["order"] = order
    records["linear"] = np.eye(3) if rows.linear is None else rows.linear.transpose(2, 0, 1)
    for name in ("tint", "id", "item"):
        records[name] = rows.column(name)
    return records


def from_records(records: Array) -> Rows:
    linear = records["linear"].transpose(1, 2, 0)
    return Rows(records["translation"].T, linear, records["tint"], records["id"], records["item"])


def take_records(records: Array, indices: Array) -> Array:
    return records.view(_BYTES).take(indices).view(RECORD)


class FrozenRows(NamedTuple):
    pages: tuple[Array, ...]
    stamps: Array  # one for each page; equal stamps mean equal pages
    shown: int = 0  # how many rows are neither empty nor rejected

    def read_pages(self, numbers: Array) -> Array:
        """Pages that this snapshot does not have yet read as empty."""
        held = self.pages
        pages = [(held[n] if n < len(held) else _EMPTY_PAGE).view(_BYTES) for n in numbers.tolist()]
        return np.concatenate(pages).view(RECORD) if pages else empty_records(0)

    def read(self, rows: Array) -> Array:
        numbers, where = np.unique(rows // ROWS_PER_PAGE, return_inverse=True)
        return take_records(self.read_pages(numbers), where * ROWS_PER_PAGE + rows % ROWS_PER_PAGE)


class RowPages:
    def __init__(self) -> None:
        self._pages: list[Array] = []
        self._stamps = np.zeros(0, np.int64)
        self._stamp = 1  # pages that carry it are in no snapshot yet
        self._used = np.zeros(0, bool)
        self._fill = np.zeros(0, np.int64)
        self._shown = np.zeros(0, np.int64)
        self._reserved = np.zeros(0, bool)  # pages that belong to one item

    def freeze(self) -> FrozenRows:
        self._stamp += 1
        stamps = self._stamps[: len(self._pages)].copy()
        return FrozenRows(tuple(self._pages), stamps, int(self._shown.sum()))

    def allocate(self, rows: Rows) -> Array:
        """Free places for `rows`, chosen so that neighbours in space are neighbours in storage."""
        items = rows.column("item")
        order = np.argsort(morton_codes(rows.translation))
        numerous = np.bincount(items) >= _OWN_PAGES_FROM
        groups = np.where(numerous[items], items, -1)[order]
        if groups.min() != groups.max():
            by_group = np.argsort(groups, kind="stable")
            order, groups = order[by_group], groups[by_group]
        places = np.empty(len(rows), np.int64)
        starts = run_starts(groups)
        for start, members in zip(starts, np.split(order, starts[1:]), strict=True):
            places[members] = self._claim(len(members), reserve=groups[start] >= 0)
        return places

    def release(self, places: Array) -> None:
        self.write(places, empty_records(len(places)))
        self._used[places] = False
        np.subtract.at(self._fill, places // ROWS_PER_PAGE, 1)

    def write(self, places: Array, records: Array) -> None:
        if not len(places):
            return
        order = np.argsort(places)
        numbers, slots = np.divmod(places[order], ROWS_PER_PAGE)
        data = records.view(_BYTES).take(order)
        starts = run_starts(numbers).tolist()
        for start, end in zip(starts, [*starts[1:], len(data)], strict=True):
            number = numbers[start]
            if self._stamps[number] != self._stamp:
                self._pages[number] = self._pages[number].view(_BYTES).copy().view(RECORD)
                self._stamps[number] = self._stamp
            self._pages[number].view(_BYTES)[slots[start:end]] = data[start:end]
            self._shown[number] = np.count_nonzero(self._pages[number]["item"] >= 0)

    def _claim(self, count: int, *, reserve: bool) -> Array:
        vacant = self._fill == 0
        room = np.where(
            vacant if reserve else vacant | ~self._reserved, ROWS_PER_PAGE - self._fill, 0
        )
        if (missing := count - int(room.sum())) > 0:
            self._grow(max(-(-missing // ROWS_PER_PAGE), len(self._fill) // 4))
            return self._claim(count, reserve=reserve)
        numbers = np.flatnonzero(room[: np.searchsorted(np.cumsum(room), count) + 1])
        self._pages += [_EMPTY_PAGE] * (numbers[-1] + 1 - len(self._pages))
        page, slot = np.nonzero(~self._used.reshape(-1, ROWS_PER_PAGE)[numbers])
        places: Array = numbers[page[:count]] * ROWS_PER_PAGE + slot[:count]
        self._used[places] = True
        self._fill[numbers] += np.bincount(page[:count], minlength=len(numbers))
        self._reserved[numbers] = reserve
        return places

    def _grow(self, pages: int) -> None:
        total = len(self._fill) + pages
        self._stamps, self._fill = grown(self._stamps, total), grown(self._fill, total)
        self._reserved, self._shown = grown(self._reserved, total), grown(self._shown, total)
        self._used = grown(self._used, total * ROWS_PER_PAGE)


class FrozenItems(NamedTuple):
    pages: tuple[Sequence[Item | None], ...]
    stamps: tuple[Hashable, ...]  # one for each page; equal stamps mean equal pages

    @staticmethod
    def of(items: Sequence[Item]) -> "FrozenItems":
        starts = range(0, len(items), ITEMS_PER_PAGE)
        pages = tuple(items[start : start + ITEMS_PER_PAGE] for start in starts)
        return FrozenItems(pages, (object(),) * len(pages))

    def at(self, index: int) -> Item:
        item = self.pages[index // ITEMS_PER_PAGE][index % ITEMS_PER_PAGE]
        assert item is not None
        return item


class ItemPages:
    def __init__(self) -> None:
        self._pages: list[list[Item | None]] = []
        self._stamps: list[int] = []
        self._stamp = 1
        self._free: list[int] = []

    def freeze(self) -> FrozenItems:
        self._stamp += 1
        return FrozenItems(tuple(self._pages), tuple(self._stamps))

    def allocate(self) -> int:
        if not self._free:
            start = len(self._pages) * ITEMS_PER_PAGE
            self._free = list(reversed(range(start, start + ITEMS_PER_PAGE)))
            self._pages.append([None] * ITEMS_PER_PAGE)
            self._stamps.append(self._stamp)
        return self._free.pop()

    def release(self, index: int) -> None:
        self.write(index, None)
        self._free.append(index)

    def write(self, index: int, item: Item | None) -> None:
        number, slot = divmod(index, ITEMS_PER_PAGE)
        if self._stamps[number] != self._stamp:
            self._pages[number] = self._pages[number].copy()
            self._stamps[number] = self._stamp
        self._pages[number][slot] = item

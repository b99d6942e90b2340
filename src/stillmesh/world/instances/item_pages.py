"""Lists of items in fixed-size pages, copied on write, so that a snapshot shares them all."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stillmesh.core.tracking import new_id
from stillmesh.world.instances.part import Item
from stillmesh.world.instances.posed import JoinedItems

ITEMS_PER_PAGE = 256


class FrozenItems(NamedTuple):
    """An immutable list of items, some of which may be missing."""

    pages: tuple[Sequence[Item | None], ...]
    stamps: tuple[int, ...]  # one for each page; equal stamps mean equal pages
    # For items that are edited and have many rows: a box that holds their own with room to spare.
    hulls: Mapping[int, tuple[float, ...]] = {}
    whole: JoinedItems | None = None  # the same items, if they need not be read one by one

    @staticmethod
    def of(items: Sequence[Item]) -> "FrozenItems":
        whole = items if isinstance(items, JoinedItems) else None
        if len(items) <= ITEMS_PER_PAGE:
            return FrozenItems((items,), (new_id(),), {}, whole)
        starts = range(0, len(items), ITEMS_PER_PAGE)
        pages = tuple(items[start : start + ITEMS_PER_PAGE] for start in starts)
        return FrozenItems(pages, (new_id(),) * len(pages), {}, whole)

    def at(self, index: int) -> Item:
        item = self.pages[index // ITEMS_PER_PAGE][index % ITEMS_PER_PAGE]
        assert item is not None
        return item

    def __reduce__(self) -> tuple[object, ...]:
        return _restamped, (self.pages, self.hulls)


def _restamped(
    pages: tuple[Sequence[Item | None], ...], hulls: Mapping[int, tuple[float, ...]]
) -> FrozenItems:
    return FrozenItems(pages, (new_id(),) * len(pages), hulls)


class ItemPages:
    """A scene's items, each at an index that stays the same until it is released."""

    def __init__(self) -> None:
        self.hulls: dict[int, tuple[float, ...]] = {}
        self._pages: list[list[Item | None]] = []
        self._stamps: list[int] = []
        self._stamp = new_id()  # pages that carry it are in no snapshot yet
        self._free: list[int] = []
        self._count = 0
        self._frozen: FrozenItems | None = None

    def __len__(self) -> int:
        return self._count

    def freeze(self) -> FrozenItems:
        if self._frozen is None:
            self._stamp = new_id()
            self._frozen = FrozenItems(tuple(self._pages), tuple(self._stamps), self.hulls.copy())
        return self._frozen

    def add(self, item: Item) -> int:
        if self._free:
            index = self._free.pop()
        else:
            index, self._count = self._count, self._count + 1
            if index % ITEMS_PER_PAGE == 0:
                self._pages.append([])
                self._stamps.append(self._stamp)
            self._writable(index // ITEMS_PER_PAGE).append(None)
        self.write(index, item)
        return index

    def release(self, index: int) -> None:
        self.write(index, None)
        self.hulls.pop(index, None)
        self._free.append(index)

    def read(self, index: int) -> Item | None:
        return self._pages[index // ITEMS_PER_PAGE][index % ITEMS_PER_PAGE]

    def write(self, index: int, item: Item | None) -> None:
        self._writable(index // ITEMS_PER_PAGE)[index % ITEMS_PER_PAGE] = item

    def _writable(self, number: int) -> list[Item | None]:
        if self._stamps[number] != self._stamp:
            self._pages[number] = self._pages[number].copy()
            self._stamps[number] = self._stamp
        self._frozen = None
        return self._pages[number]

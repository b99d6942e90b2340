"""An order of a scene's rows in which neighbours in space are neighbours, whatever its history.

Rows that arrive, or stray from their neighbours, join an unsorted tail. Once that is longer than a
page it is sorted, together with the runs before it that are not much longer. So there are few runs,
and a row is sorted again only a logarithmic number of times.

A `RowBlock` is sorted already, and just reserves places. The other rows are numbered by rank, as if
there were no blocks, and each section of ranks is given a section of places that is free.
"""

import numpy as np

from stillmesh.core.arrays import Array, first_run, grown, ranges, run_starts
from stillmesh.core.boxes import spatial_argsort
from stillmesh.world.scene.storage.row_records import NOWHERE

_PAGE = 512
_SECTION = 4096  # the places under one node at the top of a hierarchy
# This many rows of one item get pages of their own, so that whole clusters draw as one.
_OWN_PAGES_FROM = 2 * _PAGE
_NEIGHBOURS = 64  # a row has strayed once it moves farther than this many neighbours spread


class SpatialOrder:
    """Gives each slot a place."""

    def __init__(self) -> None:
        # By slot. It is 0 for none, so that the slots of blocks take no memory.
        self._rank_plus_one = np.zeros(0, np.int32)
        self._slot = np.full(1, NOWHERE, np.int32)  # by rank, as are the next four
        self._item = np.zeros(1, np.int32)
        self._center = np.zeros((3, 1))  # now
        self._home = np.zeros((3, 1))  # when it was last sorted
        self._leeway = np.zeros(1)
        self._runs: list[int] = []  # where each starts
        self._tail = self._end = self._filled = 0
        self._shifts = np.zeros(0, np.int64)  # by section of ranks: from a rank to its place
        self._is_taken = np.zeros(0, bool)  # by section of places

    def reserve(self, slots: int) -> None:
        if slots > len(self._rank_plus_one):
            self._rank_plus_one = grown(self._rank_plus_one, slots * 5 // 4)

    def places(self, slots: Array) -> Array:
        ranks = self._ranks(slots)
        if not self._shifts.any():
            return ranks
        return np.where(ranks < 0, NOWHERE, ranks + self._shifts[ranks // _SECTION])

    def take_places(self, count: int) -> int:
        """Reserve consecutive places, and return the first."""
        sections = -(-count // _SECTION)
        taken = np.append(self._is_taken, np.zeros(sections, bool))
        free = np.flatnonzero(~taken)
        first = int(free[first_run(free, sections)])
        taken[first : first + sections] = True
        self._is_taken = taken[: max(len(self._is_taken), first + sections)]
        return first * _SECTION

    def free_places(self, places: slice) -> None:
        self._is_taken[places.start // _SECTION : -(-places.stop // _SECTION)] = False

    def remove(self, slots: Array) -> None:
        ranks = self._ranks(slots)
        ranks = ranks[ranks >= 0]
        self._slot[ranks], self._rank_plus_one[slots] = NOWHERE, 0
        self._filled -= len(ranks)

    def move(self, slots: Array, centers: Array, items: Array) -> None:
        """Note the (3, N) centres and the items of distinct slots, new or not."""
        ranks = self._ranks(slots)
        drift = np.abs(centers - self._home.take(ranks, axis=1)).max(axis=0)
        arriving = np.flatnonzero((ranks < 0) | (drift > self._leeway[ranks]))
        if len(arriving):
            self.remove(slots[arriving])
            ranks[arriving] = new = self._end + np.arange(len(arriving))
            self._put(slots[arriving], new)
            self._leeway[new] = np.inf
            self._filled += len(arriving)
        self._item[ranks] = items
        for own, values in zip(self._center, centers, strict=True):
            own[ranks] = values

    def tidy(self) -> Array:
        """Sort what is due, and return the slots that may have new places."""
        if self._end > 2 * self._filled + 4 * _PAGE:  # mostly holes
            self._runs, self._tail = [], 0
        elif self._end - self._tail <= _PAGE:
            return np.zeros(0, np.intp)
        start = self._tail
        while self._runs and start - self._runs[-1] <= 2 * (self._end - start):
            start = self._runs.pop()
        ranks = start + np.flatnonzero(self._slot[start : self._end] >= 0)
        slots = self._slot[ranks].astype(np.intp)
        self._slot[start : self._end], self._end = NOWHERE, start
        if len(slots):
            self._sort(slots, self._center.take(ranks, axis=1), self._item[ranks], start)
            self._runs.append(start)
        self._tail = self._end = -(-self._end // _PAGE) * _PAGE
        return slots

    def _ranks(self, slots: Array) -> Array:
        ranks: Array = np.subtract(self._rank_plus_one[slots], 1, dtype=np.intp)
        return ranks

    def _sort(self, slots: Array, centers: Array, items: Array, start: int) -> None:
        order = spatial_argsort(centers)
        groups = np.where(np.bincount(items)[items] >= _OWN_PAGES_FROM, -1 - items, 0)[order]
        if groups.min() != groups.max():
            by_group = np.argsort(groups, kind="stable")
            order, groups = order[by_group], groups[by_group]
        slots, centers = slots[order], centers.take(order, axis=1)
        firsts = run_starts(groups)
        counts = np.diff(firsts, append=len(slots))
        room = -(-counts // _PAGE) * _PAGE
        ranks = ranges(start + np.cumsum(room) - room, counts)
        self._put(slots, ranks)
        starts = run_starts(ranks // _NEIGHBOURS)
        spread = np.maximum.reduceat(centers, starts, 1) - np.minimum.reduceat(centers, starts, 1)
        self._leeway[ranks] = np.repeat(spread.max(axis=0), np.diff(starts, append=len(slots)))
        self._item[ranks] = items[order]
        for center, home, values in zip(self._center, self._home, centers, strict=True):
            center[ranks] = home[ranks] = values

    def _put(self, slots: Array, ranks: Array) -> None:
        self._end = int(ranks[-1]) + 1
        if self._end > len(self._slot):
            size = self._end * 5 // 4
            self._slot = grown(self._slot, size, NOWHERE)
            for name in ("_item", "_center", "_home", "_leeway"):
                setattr(self, name, grown(getattr(self, name), size))
        if (known := len(self._shifts)) * _SECTION < self._end:
            firsts = range(known * _SECTION, self._end, _SECTION)
            self._shifts = np.append(self._shifts, [self.take_places(1) - n for n in firsts])
        self._slot[ranks], self._rank_plus_one[slots] = slots, ranks + 1

"""An order of a scene's rows in which neighbours in space are neighbours, whatever its history.

Rows that arrive, or stray from their neighbours, join an unsorted tail. Once that is longer than a
page it is sorted, together with the runs before it that are not much longer. So there are few runs,
and a row is sorted again only a logarithmic number of times.
"""

import numpy as np

from stillmesh.core.arrays import Array, grown, ranges, run_starts
from stillmesh.core.boxes import spatial_ranks
from stillmesh.world.scene.row_log import NOWHERE

PAGE = 512
# This many rows of one item get pages of their own, so that whole clusters draw as one.
_OWN_PAGES_FROM = 2 * PAGE
_NEIGHBOURS = 64  # a row has strayed once it moves farther than this many neighbours spread


class SpatialOrder:
    """Gives each slot a place."""

    def __init__(self) -> None:
        self.place = np.zeros(0, np.int32)  # by slot, as are the next three
        self._center = np.zeros((3, 0))  # now
        self._home = np.zeros((3, 0))  # when it was last sorted
        self._leeway = np.zeros(0)
        self._slot = np.zeros(0, np.int32)  # by place
        self._runs: list[int] = []  # where each starts
        self._tail = self._end = self._filled = 0

    def reserve(self, slots: int) -> None:
        if slots > len(self.place):
            size = slots * 5 // 4
            self.place, self._leeway = grown(self.place, size, NOWHERE), grown(self._leeway, size)
            self._center, self._home = grown(self._center, size), grown(self._home, size)

    def remove(self, slots: Array) -> None:
        places = self.place[slots]
        places = places[places >= 0]
        self._slot[places], self.place[slots] = NOWHERE, NOWHERE
        self._filled -= len(places)

    def move(self, slots: Array, centers: Array) -> None:
        """Note where distinct slots, new or not, have their (3, N) centres."""
        self._center[:, slots] = centers
        drift = np.abs(centers - self._home.take(slots, axis=1)).max(axis=0)
        arriving = slots[(self.place[slots] < 0) | (drift > self._leeway[slots])]
        if len(arriving):
            self.remove(arriving)
            self._put(arriving, self._end + np.arange(len(arriving)))
            self._leeway[arriving] = np.inf
            self._filled += len(arriving)

    def tidy(self, items: Array) -> Array:
        """Sort what is due, and return the slots that may have new places. `items` is by slot."""
        if self._end > 2 * self._filled + 4 * PAGE:  # mostly holes
            self._runs, self._tail = [], 0
        elif self._end - self._tail <= PAGE:
            return np.zeros(0, np.intp)
        start = self._tail
        while self._runs and start - self._runs[-1] <= 2 * (self._end - start):
            start = self._runs.pop()
        slots = self._slot[start : self._end].astype(np.intp)
        slots = slots[slots >= 0]
        self._slot[start : self._end], self._end = NOWHERE, start
        if len(slots):
            self._sort(slots, items[slots], start)
            self._runs.append(start)
        self._tail = self._end = -(-self._end // PAGE) * PAGE
        return slots

    def _sort(self, slots: Array, items: Array, start: int) -> None:
        centers = self._center.take(slots, axis=1)
        order = spatial_ranks(centers)
        shown = np.maximum(items, -1) + 1
        groups = np.where(np.bincount(shown)[shown] >= _OWN_PAGES_FROM, -shown, 0)[order]
        if groups.min() != groups.max():
            by_group = np.argsort(groups, kind="stable")
            order, groups = order[by_group], groups[by_group]
        slots, centers = slots[order], centers.take(order, axis=1)
        firsts = run_starts(groups)
        counts = np.diff(firsts, append=len(slots))
        room = -(-counts // PAGE) * PAGE
        places = ranges(start + np.cumsum(room) - room, counts)
        self._put(slots, places)
        blocks = run_starts(places // _NEIGHBOURS)
        spread = np.maximum.reduceat(centers, blocks, 1) - np.minimum.reduceat(centers, blocks, 1)
        self._leeway[slots] = np.repeat(spread.max(axis=0), np.diff(blocks, append=len(slots)))
        self._home[:, slots] = centers

    def _put(self, slots: Array, places: Array) -> None:
        self._end = int(places[-1]) + 1
        if self._end > len(self._slot):
            self._slot = grown(self._slot, self._end * 3 // 2, NOWHERE)
        self._slot[places], self.place[slots] = slots, places

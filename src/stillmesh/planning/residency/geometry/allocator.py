"""Handing out ranges of a buffer, and taking them back for reuse."""

from bisect import bisect_left, insort

import numpy as np

from stillmesh.core.arrays import Array, run_starts


class RangeAllocator:
    """Best fit, with free neighbours joined."""

    def __init__(self) -> None:
        self.top = 0  # nothing at or past it is in use
        self._gaps: list[tuple[int, int]] = []  # (size, start), sorted
        self._size_from: dict[int, int] = {}
        self._start_before: dict[int, int] = {}

    def allocate(self, size: int) -> int:
        """The start of the smallest gap that fits, or else of new room at the top."""
        found = bisect_left(self._gaps, (size, 0))
        if found == len(self._gaps):
            self.top += size
            return self.top - size
        room, start = self._gaps[found]
        self._remove(start)
        if room > size:
            self._add(start + size, room - size)
        return start

    def allocate_all(self, sizes: Array) -> Array:
        if self._gaps:
            return np.array(list(map(self.allocate, sizes.tolist())), np.int64)
        starts: Array = self.top + np.cumsum(sizes) - sizes
        self.top += int(sizes.sum())
        return starts

    def free_all(self, starts: Array, sizes: Array) -> None:
        """Ranges that were handed out together mostly come back together, and go as one."""
        order = np.argsort(starts)
        starts, sizes = starts[order], sizes[order]
        runs = run_starts(starts - np.cumsum(sizes) + sizes)
        for start, size in zip(
            starts[runs].tolist(), np.add.reduceat(sizes, runs).tolist(), strict=True
        ):
            self.free(start, size)

    def free(self, start: int, size: int) -> None:
        end = start + size
        if end in self._size_from:
            end += self._remove(end)
        if start in self._start_before:
            start = self._start_before[start]
            self._remove(start)
        if end == self.top:
            self.top = start
        else:
            self._add(start, end - start)

    def _add(self, start: int, size: int) -> None:
        insort(self._gaps, (size, start))
        self._size_from[start], self._start_before[start + size] = size, start

    def _remove(self, start: int) -> int:
        size = self._size_from.pop(start)
        del self._start_before[start + size], self._gaps[bisect_left(self._gaps, (size, start))]
        return size

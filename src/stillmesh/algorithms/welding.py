"""Finding the vertices that are copies of one another."""

from collections.abc import Sequence

import numpy as np

from stillmesh.core.arrays import Array, run_starts


def weld(rows: Array | Sequence[Array]) -> tuple[Array, Array]:
    """The first of each set of equal columns in (K, N) rows, and the set of each column."""
    # Sorting by a hash brings equal columns together in one sort, where `lexsort` would take K.
    hashes = np.zeros(len(rows[0]), np.uint64)
    for row in rows:
        hashes ^= np.add(row, 0.0, dtype=np.float64).view(np.uint64)  # adding turns -0.0 into 0.0
        for _ in range(2):
            hashes ^= hashes >> 32
            hashes *= np.uint64(0xD6E8FEB86659FD93)
    order = np.argsort(hashes)
    starts = run_starts(*(row[order] for row in rows))
    # Sets are numbered as they first occur, which keeps the mesh's own locality in memory.
    firsts = np.minimum.reduceat(order, starts)
    is_first = np.zeros(len(order), bool)
    is_first[firsts] = True
    numbers = np.empty(len(order), np.intp)
    numbers[order] = np.repeat(
        (np.cumsum(is_first) - 1)[firsts], np.diff(starts, append=len(order))
    )
    return np.flatnonzero(is_first), numbers

"""Finding the vertices that are copies of one another."""

import numpy as np

from stillmesh.core.arrays import Array, run_starts


def weld(rows: Array) -> tuple[Array, Array]:
    """The first of each set of equal columns in (K, N) rows, and the set of each column."""
    order = np.lexsort(rows)
    starts = run_starts(*rows[:, order])
    # Sets are numbered as they first occur, which keeps the mesh's own locality in memory.
    firsts = order[starts]
    is_first = np.zeros(len(order), bool)
    is_first[firsts] = True
    numbers = np.empty(len(order), np.intp)
    numbers[order] = np.repeat(
        (np.cumsum(is_first) - 1)[firsts], np.diff(starts, append=len(order))
    )
    return np.flatnonzero(is_first), numbers

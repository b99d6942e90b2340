"""Operations on planar arrays, and on the edges of (3, T) triangles."""

from collections.abc import Iterator

import numpy as np

from stillmesh.core.arrays import Array, run_starts

NEXT = [1, 2, 0]
TINY = 1e-30  # keeps a float32 divisor from being zero
_BLOCK = 6000


def blocks(count: int) -> Iterator[slice]:
    """Slices of `count` columns that are short enough for their temporaries to stay in cache."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def gather(rows: Array, columns: Array) -> Array:
    """`rows[:, columns]`, but quicker."""
    return rows.take(columns, axis=1, mode="wrap")


def dot(a: Array, b: Array) -> Array:
    """The (N,) dot products of two (D, N) arrays, column by column."""
    products: Array = np.einsum("dn,dn->n", a, b)
    return products


def cross(a: Array, b: Array) -> Array:
    return np.stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def stable_sort(keys: Array) -> tuple[Array, Array]:
    """Integer keys of 0 or more in rising order, and where each came from."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        order = np.argsort(keys, kind="stable")
        return keys[order], order
    # Sorting values is several times quicker than `argsort`, so each key carries its own index.
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def match_edges(triangles: Array) -> tuple[Array, Array]:
    """Two (3, T) arrays about the edges that run from each corner to the next.

    Returns:
        Another triangle that has the edge, or else its own; and whether the edge is open, which
        means that the triangles do not run along it equally often in both directions.
    """
    starts, ends = triangles.ravel(), triangles[NEXT].ravel()
    forward = starts < ends
    keys = np.minimum(starts, ends)
    keys *= int(starts.max()) + 1
    keys += np.maximum(starts, ends, out=ends)
    del ends
    keys, order = stable_sort(keys)
    runs = run_starts(keys)
    del keys
    sizes = np.diff(runs, append=len(order))
    balanced = 2 * np.add.reduceat(forward[order], runs, dtype=np.int32) == sizes
    is_open = np.zeros(len(order), bool)
    is_open[order[np.repeat(~balanced, sizes)]] = True
    others = np.roll(order, -1)
    others[runs + sizes - 1] = order[runs]
    beside = np.empty(len(order), np.int32)
    beside[order] = others
    beside %= triangles.shape[1]
    return beside.reshape(triangles.shape), is_open.reshape(triangles.shape)


def renumber(count: int, used: Array) -> tuple[Array, Array]:
    """Those of `count` entries that `used` names, in order, and the new number of each."""
    present = np.zeros(count, bool)
    present[used] = True
    return np.flatnonzero(present), np.cumsum(present) - 1

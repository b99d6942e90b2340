"""Names for the array types that pass between modules, and the idioms they share."""

from collections.abc import Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Vector: TypeAlias = tuple[float, float, float]

_ArrayT = TypeVar("_ArrayT", bound=Array)
_SMALL = 1 << 16
_ROWS_AT_ONCE = 1 << 14  # enough to hide the cost of a NumPy call, and still fit a cache


def read_only(array: _ArrayT) -> _ArrayT:
    """Lock an array that nobody else holds, and return a view that cannot be unlocked."""
    if isinstance(array.base, np.ndarray):
        array.base.flags.writeable = False
    array.flags.writeable = False
    return array.view()


def read_only_copy(array: Array, dtype: DTypeLike) -> Array:
    """A C-ordered copy that cannot be unlocked."""
    if array.size > _SMALL:
        return read_only(array.astype(dtype, order="C"))
    # Bytes need no locked array behind the view, which saves time and memory on small meshes.
    return np.ndarray(array.shape, dtype, array.astype(dtype, copy=False).tobytes())


def dots(a: Array, b: Array) -> Array:
    """The (N,) dot products of two (N, D) arrays, row by row."""
    products: Array = np.einsum("ij,ij->i", a, b)
    return products


def ranges(starts: Array, counts: Array) -> Array:
    """Join `arange(start, start + count)` for each pair."""
    ends = np.cumsum(counts)
    total = int(ends[-1]) if len(ends) else 0
    joined: Array = np.repeat(starts - ends + counts, counts) + np.arange(total)
    return joined


def slices(length: int, step: int = _ROWS_AT_ONCE) -> Iterator[slice]:
    """Pieces of `range(length)`, so that work on a long array needs only short temporary ones."""
    for start in range(0, length, step):
        yield slice(start, min(start + step, length))


def first_run(rising: Array, length: int) -> int:
    """The first index from which `length` of the distinct numbers are consecutive, or -1."""
    lasts = rising[length - 1 :]
    found = np.flatnonzero(lasts - rising[: len(lasts)] == length - 1)
    return int(found[0]) if len(found) else -1


def run_starts(*columns: Array) -> Array:
    """Indices at which any of the equally long columns takes a new value."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def ranks_among_equals(keys: Array) -> Array:
    """For each key, how many equal ones come before it."""
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys[order])
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - np.repeat(starts, np.diff(starts, append=len(keys)))
    return ranks


def distinct(values: Array) -> Array:
    """The values in rising order, once each. `np.unique` is slower, and imports `numpy.ma`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def spanning_runs(rising: Array, gap: int) -> tuple[tuple[Array, Array], Array]:
    """The starts and counts of runs that hold some numbers, and all that the runs hold.

    Numbers at most `gap` apart share a run.
    """
    if not len(rising):
        return (rising, rising), rising
    breaks = np.flatnonzero(rising[1:] - rising[:-1] > gap)
    starts = rising[np.concatenate([[0], breaks + 1])]
    counts = rising[np.concatenate([breaks, [-1]])] + 1 - starts
    return (starts, counts), ranges(starts, counts)


def as_slice(indices: Array) -> Any:
    """A slice, which is far quicker to index with, if the indices rise by one; else the indices."""
    first, count = indices.item(0), len(indices)
    is_run = indices.item(-1) - first == count - 1 and (count < 3 or (np.diff(indices) == 1).all())
    return slice(first, first + count) if is_run else indices


def same_array(a: Array, b: Array) -> bool:
    """Whether two arrays have the same shape, type and bytes."""
    if a.shape != b.shape or a.dtype != b.dtype:
        return False
    if a.size <= 4096:
        return a.tobytes() == b.tobytes()
    # Arrays that differ at all mostly differ at the start, and then the rest is never read.
    return bool((a[..., :64] == b[..., :64]).all() and (a == b).all())


def scrambled(numbers: Array) -> Array:
    """Hashes of int64 numbers. Distinct numbers stay distinct, and 0 stays 0."""
    mixed = numbers * 0x2545F4914F6CDD1D
    mixed ^= (mixed >> 32) & 0xFFFFFFFF
    mixed *= 0x5851F42D4C957F2D
    return mixed


def with_room(needed: int, length: int) -> int:
    """The length for an array of `length` that has become too short.

    It grows by at least a quarter, so that growing costs a constant on average. After a leap it
    has little to spare, since what arrives all at once may never grow again.
    """
    return max(length * 5 // 4, needed + min(needed // 4, max(needed // 64, _SMALL)))


def grown(array: Array, length: int, fill: float = 0) -> Array:
    """A copy of `array` whose last axis is padded to `length`."""
    larger = np.zeros((*array.shape[:-1], length), array.dtype)  # takes no memory until written
    if fill:
        larger[..., array.shape[-1] :] = fill
    larger[..., : array.shape[-1]] = array
    return larger

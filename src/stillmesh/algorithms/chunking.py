"""Dividing a point cloud into compact chunks, any leading part of which is an even sample."""

from functools import cache
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array

_AT_ONCE = 1 << 16  # points whose temporary arrays fit a cache
_SMALLEST_LIMIT, _LARGEST_LIMIT = 1 << 12, 1 << 16  # on the points in a chunk
_MOST_LEVELS = 16


class Chunks(NamedTuple):
    """Runs of a cloud's drawing order."""

    starts: Array
    counts: Array
    boxes: Array  # (6, C)


def make_chunks(positions: Array, members: Array | None, box: Array) -> tuple[Array, Chunks]:
    """The order in which to store some of (N, 3) positions, and its chunks.

    Args:
        members: The points to take, or None for all.
        box: (6,) around those.
    """
    count = len(positions if members is None else members)
    if not count:
        none = np.zeros(0, np.int64)
        return np.zeros(0, np.uint32), Chunks(none, none, np.zeros((6, 0)))
    limit = min(max(count >> 10, _SMALLEST_LIMIT), _LARGEST_LIMIT)
    order, starts = _octree_leaves(positions, members, box, limit)
    counts = np.diff(starts, append=count)
    for start, size in zip(starts.tolist(), counts.tolist(), strict=True):
        # Neighbours in space are neighbours here, so taking every second, then every fourth and
        # so on thins the chunk evenly. Reversing the bits of the places puts those samples first.
        places = _sampling_order((size - 1).bit_length())
        run = order[start : start + size]
        run[:] = run.take(places[places < size])
    return order, Chunks(starts, counts, chunk_boxes(positions, order, starts, counts))


def chunk_boxes(positions: Array, order: Array, starts: Array, counts: Array) -> Array:
    """The (6, C) boxes around runs of `order`."""
    boxes = np.empty((6, len(starts)))
    for number, (start, size) in enumerate(zip(starts.tolist(), counts.tolist(), strict=True)):
        columns = positions.take(order[start : start + size], axis=0).T.copy()
        boxes[:3, number], boxes[3:, number] = columns.min(axis=1), columns.max(axis=1)
    return boxes


def _octree_leaves(
    positions: Array, members: Array | None, box: Array, limit: int
) -> tuple[Array, Array]:
    """The members in Morton order, and where each leaf of at most `limit` points starts."""
    count = len(positions if members is None else members)
    # A point's number shares a word with its code, since sorting values in place is several times
    # faster than `argsort` and takes a third of the memory.
    number_bits = (count - 1).bit_length()
    levels = min((63 - number_bits) // 3, _MOST_LEVELS)
    keys = _morton_keys(positions, members, box, levels, number_bits)
    keys.sort()
    starts, cells, crowded = [], np.zeros(1, np.int64), np.zeros((2, 0), np.int64)
    for level in range(levels + 1):
        if level:
            cells = (cells[:, None] * 8 + np.arange(8)).ravel()
        shift = number_bits + 3 * (levels - level)
        first = np.searchsorted(keys, cells << shift)
        end = np.searchsorted(keys, (cells << shift) + ((1 << shift) - 1), side="right")
        is_full = end - first > limit
        starts.append(first[(end > first) & ~is_full])
        cells, crowded = cells[is_full], np.array([first[is_full], end[is_full]])
        if not len(cells):
            break
    keys &= (1 << number_bits) - 1
    order = (keys if members is None else members.take(keys)).astype(np.uint32)
    del keys
    for start, stop in crowded.T.tolist():  # one far outlier makes the smallest cells huge
        own = chunk_boxes(positions, order, np.array([start]), np.array([stop - start]))[:, 0]
        if (own[3:] - own[:3]).max() < 1e-30:
            starts.append(np.arange(start, stop, limit))
        else:
            order[start:stop], inner = _octree_leaves(positions, order[start:stop], own, limit)
            starts.append(start + inner)
    return order, np.sort(np.concatenate(starts))


def _morton_keys(
    positions: Array, members: Array | None, box: Array, levels: int, number_bits: int
) -> Array:
    keys = np.arange(len(positions if members is None else members), dtype=np.int64)
    scale = ((1 << levels) - 0.5) / max(float((box[3:] - box[:3]).max()), 1e-30)
    spread = _spread_bits()[: 1 << levels] << number_bits
    for start in range(0, len(keys), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        some = positions[part] if members is None else positions.take(members[part], axis=0)
        for axis in range(3):
            cells = (np.subtract(some[:, axis], box[axis], dtype=float) * scale).astype(np.intp)
            keys[part] |= spread.take(cells, mode="clip") << axis
    return keys


@cache
def _spread_bits() -> Array:
    """Each number's bits, moved three apart."""
    numbers = np.arange(1 << _MOST_LEVELS, dtype=np.int64)
    return np.asarray(sum((numbers >> bit & 1) << 3 * bit for bit in range(_MOST_LEVELS)))


@cache
def _sampling_order(bits: int) -> Array:
    numbers = np.zeros(1, np.intp)
    for _ in range(bits):
        numbers = np.concatenate([2 * numbers, 2 * numbers + 1])
    # Each doubling is made in eight sweeps through space, since a software driver is up to a
    # fifth quicker when points follow their neighbours. Part of a sweep is barely uneven.
    for bit in range(4, bits):
        numbers[1 << bit : 2 << bit].reshape(8, -1).sort(axis=1)
    return numbers

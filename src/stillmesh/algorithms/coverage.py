"""The tiles of a picture that triangles are certain to cover, whichever GPU draws them.

The picture is cut into upright strips. A triangle that crosses a whole strip leaves a trapezoid in
it, and the trapezoids of one object are stacked wherever no crack can open between them. So a wall
of triangles wider than a strip covers its tiles, at any resolution and for any number of samples.
"""

import math
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranges

# Pixels by which a strip must be overlapped on both sides. Triangles that a GPU may draw farther
# than this from their true place are not counted on.
_OVERLAP = 0.25
_NEXT = np.array([1, 2, 0])


class Triangles(NamedTuple):
    """T triangles as a camera sees them."""

    corners: Array  # (3, 4, T): by corner, x * w and y * w in pixels, depth * w, and w
    owners: Array  # the number of each one's object
    facing: Array  # 1 if it is drawn when counter-clockwise, -1 when clockwise, and 0 always
    spread: Array  # a GPU's float32 error on the screen is at most `spread / w` pixels


def covered_depths(triangles: Triangles, size: tuple[int, int], tile: int, snap: float) -> Array:
    """For (rows, columns) tiles from the bottom left: a depth from 0 to 1 that no sample is beyond.

    Triangles may reach behind the eye. Their parts that are nearer than depth 0 cover nothing.
    `snap` is how far a GPU may move a corner to its grid, in pixels.
    """
    shape = math.ceil(size[1] / tile), math.ceil(size[0] / tile)
    with np.errstate(all="ignore"):  # whatever is not finite fails the tests that it meets
        lines, owners, first, counts = _set_up(triangles, size[0], tile)
        strips = ranges(first, counts)
        sides = np.stack([strips * tile - _OVERLAP, (strips + 1) * tile + _OVERLAP])
        pieces = _trapezoids(np.repeat(lines, counts, axis=-1), sides, size[1], snap)
    which = np.flatnonzero(pieces.is_sure)
    if not len(which):
        return np.ones(shape, np.float32)
    stack = np.repeat(owners, counts)[which] * shape[1] + strips[which]
    middles = (pieces.bottom[0] + pieces.top[0] + pieces.bottom[1] + pieces.top[1])[which]
    order = np.argsort(stack + middles / (4 * size[1] + 16))
    which, stack = which[order], stack[order]
    bottom, top = pieces.bottom.take(which, axis=1), pieces.top.take(which, axis=1)
    depth, slack, strips = pieces.depth[which], pieces.slack[which], strips[which]
    overlaps = top[:, :-1] - bottom[:, 1:]
    is_shared = (overlaps[0] == 0) & (overlaps[1] == 0)
    is_lapped = np.minimum(*overlaps) >= slack[:-1] + slack[1:]
    is_joined = (is_shared | is_lapped) & (stack[:-1] == stack[1:])
    starts = np.flatnonzero(np.concatenate([[True], ~is_joined]))
    ends = np.append(starts[1:], len(stack)) - 1
    lows, highs = np.maximum(*bottom) + slack, np.minimum(*top) - slack
    # Each piece counts alone too, as it may be much nearer than the farthest of its stack.
    return _paint(
        np.concatenate([strips, strips[starts]]),
        np.concatenate([lows, lows[starts]]),
        np.concatenate([highs, highs[ends]]),
        np.concatenate([depth, np.maximum.reduceat(depth, starts)]),
        size[1],
        tile,
        shape,
    )


def _set_up(triangles: Triangles, width: int, tile: int) -> tuple[Array, Array, Array, Array]:
    """For the triangles that face the eye: their lines, owners, first strips and strip counts.

    The lines are (5, 3, T). For each edge: its slope, its height at x = 0, and whether the triangle
    lies above it. Then depth and `spread / w`, each as the factors of x, y and 1.
    """
    corners = triangles.corners
    x, w = corners[:, 0], corners[:, 3]
    across, is_cut = x / w, w.min(axis=0) <= 0
    first = np.ceil((across.min(axis=0) + _OVERLAP) / tile)
    end = np.floor((across.max(axis=0) - _OVERLAP) / tile)
    strips = math.ceil(width / tile)
    first, end = np.where(is_cut, 0, first).clip(0), np.where(is_cut, strips, end).clip(0, strips)
    (x0, y0, _, w0), (x1, y1, _, w1), (x2, y2, _, w2) = corners
    area = x0 * (y1 * w2 - w1 * y2) + y0 * (w1 * x2 - x1 * w2) + w0 * (x1 * y2 - y1 * x2)
    kept = np.flatnonzero((end > first) & (area * triangles.facing >= 0) & (w.max(axis=0) > 0))
    x, y, z, w = corners.take(kept, axis=2).swapaxes(0, 1)
    next_x, next_y, next_w = x[_NEXT], y[_NEXT], w[_NEXT]
    # Edge k runs from corner k to the next, and is positive inside. Two triangles that share an
    # edge get the very same numbers for it, but for their sign.
    edges = np.stack([y * next_w - w * next_y, w * next_x - x * next_w, x * next_y - y * next_x])
    weights = edges / area[kept]  # of the corner opposite, over w
    a, b, c = edges
    b = np.where(b == 0, 1e-30 * np.copysign(a, area[kept]), b)
    # Edges that merely lie on one line may crack, so a tiny offset from its ends tells each apart.
    trace = 1e-7 * np.frexp(np.abs(a) + np.abs(b) + np.abs((x + next_x) + (y + next_y)))[0]
    lines = np.empty((5, 3, len(kept)))
    lines[0], lines[1], lines[2] = -a / b, trace - c / b, b * area[kept] > 0
    lines[3] = (weights * z[[2, 0, 1]]).sum(axis=1)
    lines[4] = weights.sum(axis=1) * triangles.spread[kept]
    first, end = first[kept].astype(np.intp), end[kept].astype(np.intp)
    return lines, triangles.owners[kept], first, end - first


class _Trapezoids(NamedTuple):
    """One for each triangle and strip."""

    bottom: Array  # (2, N) at the left and right sides
    top: Array
    depth: Array  # the farthest
    slack: Array  # how far up or down a GPU may draw its bottom and top
    is_sure: Array  # whether a GPU draws all the rest of it


def _trapezoids(lines: Array, sides: Array, height: int, snap: float) -> _Trapezoids:
    slopes, offsets, is_above, depth, spread = lines
    heights, is_floor = slopes[:, None] * sides + offsets[:, None], is_above[:, None] > 0
    bottom = np.where(is_floor, heights, -2).max(axis=0, initial=-2)
    top = np.where(is_floor, height + 2, heights).min(axis=0, initial=height + 2)
    base = depth[0] * sides + depth[2]
    low, high = base + depth[1] * bottom, base + depth[1] * top
    nearest, farthest = np.minimum(*np.minimum(low, high)), np.maximum(*np.maximum(low, high))
    widest = spread[0] * sides + spread[2] + spread[1] * np.where(spread[1] > 0, top, bottom)
    error = snap + np.maximum(*widest)
    rise = np.maximum(np.abs(bottom[1] - bottom[0]), np.abs(top[1] - top[0]))
    is_sure = (np.minimum(*(top - bottom)) >= 0) & (nearest > 1e-4) & (error <= _OVERLAP)
    return _Trapezoids(bottom, top, farthest, error * (1 + rise / (sides[1] - sides[0])), is_sure)


def _paint(
    strips: Array,
    lows: Array,
    highs: Array,
    depths: Array,
    height: int,
    tile: int,
    shape: tuple[int, int],
) -> Array:
    """The least depth in each tile, of the spans of height that hold all of it."""
    rows, columns = shape
    first = np.ceil(lows / tile).clip(0).astype(np.intp)
    end = np.where(highs >= height, rows, highs // tile).astype(np.intp)
    kept = np.flatnonzero(end > first)
    first, end, strips, depths = first[kept], end[kept], strips[kept], depths[kept]
    # A span is two overlapping runs of 2**k rows. Each run then hands its depth to its halves.
    powers = np.frexp(end - first)[1].astype(np.intp) - 1
    runs = np.ones((rows.bit_length(), rows, columns))
    for row in (first, end - (1 << powers)):
        np.minimum.at(runs.reshape(-1), (powers * rows + row) * columns + strips, depths)
    for power in range(len(runs) - 1, 0, -1):
        half, whole, halves = 1 << power - 1, runs[power], runs[power - 1]
        np.minimum(halves, whole, out=halves)
        np.minimum(halves[half:], whole[:-half], out=halves[half:])
    tiles: Array = runs[0].astype(np.float32)
    return tiles

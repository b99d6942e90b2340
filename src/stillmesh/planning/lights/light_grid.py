"""Sorting point and spot lights into a grid over the world, so a pixel meets only those nearby.

The grid does not depend on the camera. Its shape is rounded, so that it seldom changes, and each
cell's list depends only on the lights that reach the cell. So moving a light redoes only the cells
around it, and gives the lists that a new grid would have.
"""

import math
from collections.abc import Sequence
from operator import is_not
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, grown, ranges
from stillmesh.core.color import to_linear
from stillmesh.world.lighting import PointLight, SpotLight

_MOST_CELLS, _MOST_ENTRIES = 1 << 16, 1 << 18
_COUNT_BITS = 10  # a cell's word is the start of its list, above its length
_MOST_CHANGES = 8  # with more, a new grid is as quick
# Rows of the table of lights. Four more hold the cone.
_POSITION, _RANGE, _COLOR = slice(0, 3), slice(3, 4), slice(4, 7)


class GridShape(NamedTuple):
    """Where the cells are. The outermost reach to infinity."""

    corner: tuple[float, ...]
    cell: float
    size: tuple[int, ...]  # cells along each axis
    most_per_cell: int


class LightGrid:
    """The lists of one pass, kept from frame to frame."""

    shape: GridShape | None = None

    def __init__(self) -> None:
        self.words = np.zeros(0, np.uint32)  # one for each cell, then the lists, then spare room
        self.changed: list[Array] | None = (
            None  # the words that the last update wrote; None for all
        )
        self._end = 0
        self._lights: Sequence[PointLight | SpotLight] = ()
        self._table = np.zeros((11, 0))  # a column for each light

    def update(self, lights: Sequence[PointLight | SpotLight], most_per_cell: int) -> None:
        old, shared = self._table, min(len(lights), len(self._lights))
        others = np.flatnonzero(np.frombuffer(bytes(map(is_not, lights, self._lights)), bool))
        read = np.concatenate([others, np.arange(shared, len(lights))])
        table = np.empty((11, len(lights)))
        table[:, :shared] = old[:, :shared]
        if len(read):
            table[:, read] = _columns([lights[number] for number in read.tolist()])
        others = others[(table[:, others] != old[:, others]).any(axis=0)]
        # Each light as it was and as it is, if those differ.
        changes = np.concatenate(
            [old[:, others], old[:, shared:], table[:, others], table[:, shared:]], axis=1
        )
        shape, old_shape = _shape_for(table, most_per_cell), self.shape
        self._lights, self._table, self.shape = lights, table, shape
        cells = math.prod(shape.size)
        is_worn = self._end > cells + 2 * _MOST_ENTRIES
        if shape != old_shape or changes.shape[1] > 2 * _MOST_CHANGES or is_worn:
            self.words, self._end, self.changed = np.zeros(cells, np.uint32), cells, None
            self._fill(shape, np.zeros((3, 1), np.int64), np.array(shape.size)[:, None] - 1)
            return
        self.changed, (low, high) = [], _cells_reached(changes, shape)
        if len(others) == 1 == changes.shape[1] // 2 and (abs(low[:, 0] - low[:, 1]) <= 1).all():
            low, high = low.min(axis=1, keepdims=True), high.max(axis=1, keepdims=True)
        for number in range(low.shape[1]):
            self._fill(shape, low[:, number, None], high[:, number, None])

    def texels(self) -> Array:
        """(N * 3, 4) float32, as `shaders/light/local_lights.glsl` reads them."""
        assert self.shape is not None
        table, texels = self._table, np.zeros((self._table.shape[1], 12), np.float32)
        texels[:, :3] = table[_POSITION].T - self.shape.corner
        texels[:, 3], texels[:, 4:7] = 1 / table[3] ** 2, table[_COLOR].T
        texels[:, 7], texels[:, 8:11] = table[10], table[7:10].T
        return texels.reshape(-1, 4)

    def _fill(self, shape: GridShape, first: Array, last: Array) -> None:
        """Make the lists of the cells from `first` to `last`, which are (3, 1)."""
        table, size, cell = self._table, shape.size, shape.cell
        low, high = _cells_reached(table, shape)
        low = np.maximum(low, first)
        spans = np.maximum(np.minimum(high, last) - low + 1, 0)
        light = np.flatnonzero(spans.all(axis=0))
        number, gap = np.zeros(len(light), np.int64), np.zeros(len(light))
        box = (last - first + 1).ravel().tolist()
        for axis in (2, 1, 0):  # each light becomes one entry for each cell within its range
            counts = spans[axis, light]
            index = ranges(low[axis, light], counts)
            light, number, gap = light.repeat(counts), number.repeat(counts), gap.repeat(counts)
            offset = (index + 0.5) * cell + shape.corner[axis] - table[axis, light]
            gap += np.maximum(np.abs(offset) - cell / 2, 0) ** 2
            near = gap < table[3, light] ** 2
            number = number * box[axis] + index - first.item(axis)
            light, number, gap = light[near], number[near], gap[near]
        strength = (1 - gap / table[3, light] ** 2) ** 2 * table[_COLOR].max(axis=0)[light]
        light, number, strength = (column[strength > 0] for column in (light, number, strength))
        counts = np.bincount(number, minlength=math.prod(box))
        # The brightest come first, so that a cell with too many keeps those.
        dimness = ~strength.astype(np.float32).view(np.uint32) >> 1
        keys = np.sort(number << 43 | dimness.astype(np.int64) << 12 | light)
        kept = np.minimum(counts, shape.most_per_cell)
        lists = keys[ranges(np.cumsum(counts) - counts, kept)] & 4095
        start, self._end = self._end, self._end + len(lists)
        if self._end > len(self.words):
            self.words, self.changed = grown(self.words, self._end * 3 // 2), None
        x, y, z = (np.arange(first.item(axis), last.item(axis) + 1) for axis in range(3))
        cells = ((z[:, None, None] * size[1] + y[:, None]) * size[0] + x).ravel()
        self.words[cells] = (np.cumsum(kept) - kept + start) << _COUNT_BITS | kept
        self.words[start : self._end] = lists
        if self.changed is not None:
            self.changed += cells, np.arange(start, self._end)


def _columns(lights: Sequence[PointLight | SpotLight]) -> Array:
    places = [(*light.position, light.range, light.intensity) for light in lights]  # type: ignore[misc]
    table = np.array(places)
    colors = to_linear([light.color for light in lights])[:, :3] * table[:, 4:]
    return np.column_stack([table[:, :4], colors, _cones(lights)]).T


def _shape_for(table: Array, most_per_cell: int) -> GridShape:
    middle = table.shape[1] // 2
    typical = 2.0 ** (round(4 * math.log2(np.partition(table[3], middle)[middle])) / 4)
    least, most = table[_POSITION].min(axis=1) - typical, table[_POSITION].max(axis=1) + typical
    cell = 0.7 * typical
    while True:
        first, last = np.floor(least / cell / 2) * 2 - 1, np.ceil(most / cell / 2) * 2 + 1
        size = last - first
        if size.prod() <= _MOST_CELLS:
            sizes = tuple(map(int, size))
            shape = GridShape(tuple((first * cell).tolist()), cell, sizes, most_per_cell)
            low, high = _cells_reached(table, shape)
            x, y, z = high - low + 1
            if x @ (y * z) <= _MOST_ENTRIES:
                return shape
        cell *= 1.3


def _cells_reached(table: Array, shape: GridShape) -> tuple[Array, Array]:
    """The (3, N) first and last cells of the box around each light's range."""
    middle = (table[_POSITION] - np.array(shape.corner)[:, None]) / shape.cell
    reach, last = table[_RANGE] / shape.cell, np.array(shape.size)[:, None] - 1.0
    low, high = (np.minimum(np.maximum(end, 0), last) for end in (middle - reach, middle + reach))
    return low.astype(np.int64), high.astype(np.int64)


def _cones(lights: Sequence[PointLight | SpotLight]) -> Array:
    """An axis and an offset for each light, so that `offset + axis . ray` is 1 inside its cone."""
    cones = np.tile([0.0, 0.0, 0.0, 1.0], (len(lights), 1))
    spots = {n: light for n, light in enumerate(lights) if isinstance(light, SpotLight)}
    if spots:
        axes = np.array([spot.direction for spot in spots.values()])
        angle, softness = np.array([(spot.angle, spot.softness) for spot in spots.values()]).T
        outer, inner = np.cos(np.radians([angle, angle * (1 - softness)]))
        steepness = 1 / np.maximum(inner - outer, 1e-4)
        axes *= (steepness / np.linalg.norm(axes, axis=1))[:, None]
        cones[list(spots)] = np.column_stack([axes, -outer * steepness])
    return cones

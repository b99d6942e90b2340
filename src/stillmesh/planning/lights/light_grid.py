"""Sorting point and spot lights into a grid over the world, so a pixel meets only those nearby.

The grid does not depend on the camera, so it is made and sent again only when the lights change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.core.color import to_linear
from stillmesh.world.lighting import PointLight, SpotLight

_MOST_CELLS, _MOST_ENTRIES = 1 << 16, 1 << 18


class LightGrid(NamedTuple):
    corner: Array
    cell: float
    size: Array  # cells along each axis; the outermost reach to infinity
    lights: Array  # (N * 3, 4) float32
    words: Array  # where each cell's list starts, one more start, then the lists


def build_grid(lights: Sequence[PointLight | SpotLight], most_per_cell: int) -> LightGrid:
    positions = np.array([light.position for light in lights])
    reach = np.array([light.range for light in lights])[:, None]
    colors = to_linear([light.color for light in lights])[:, :3]
    colors *= np.array([light.intensity for light in lights])[:, None]
    typical = float(np.median(reach))
    cell = 0.7 * typical
    while True:
        corner = positions.min(axis=0) - typical - cell
        size = np.floor((positions.max(axis=0) + typical + cell - corner) / cell) + 1
        low, high = (
            np.clip((positions + r - corner) // cell, 0, size - 1) for r in (-reach, reach)
        )
        spans = high - low + 1
        if size.prod() <= _MOST_CELLS and spans.prod(axis=1).sum() <= _MOST_ENTRIES:
            break
        cell *= 1.3
    size, spans = size.astype(np.int64), spans.astype(np.int64)
    counts = spans.prod(axis=1)
    light, within = np.repeat(np.arange(len(lights)), counts), ranges(0 * counts, counts)
    number, gap = np.zeros(len(light), np.int64), np.zeros(len(light))
    local = positions - corner
    for axis in (2, 1, 0):
        within, step = np.divmod(within, spans[light, axis])
        index = step + low[light, axis].astype(np.int64)
        number = number * size[axis] + index
        gap += np.maximum(np.abs((index + 0.5) * cell - local[light, axis]) - cell / 2, 0) ** 2
    strength = np.maximum(1 - gap / reach[light, 0] ** 2, 0) ** 2 * colors.max(axis=1)[light]
    light, number, strength = (column[strength > 0] for column in (light, number, strength))
    per_cell = np.bincount(number, minlength=size.prod())
    if per_cell.max() > most_per_cell:  # keep the brightest
        order = np.lexsort((-strength, number))[
            ranges(np.cumsum(per_cell) - per_cell, np.minimum(per_cell, most_per_cell))
        ]
        per_cell = np.minimum(per_cell, most_per_cell)
    else:
        order = np.argsort(number.astype(np.uint16), kind="stable")
    starts = np.concatenate([[0], np.cumsum(per_cell)]) + len(per_cell) + 1
    cones = _cones(lights)
    texels = np.column_stack([local, reach**-2.0, colors, cones[:, 3], cones[:, :3], 0 * reach])
    words = np.concatenate([starts, light[order]]).astype(np.uint32)
    return LightGrid(corner, cell, size, texels.astype(np.float32).reshape(-1, 4), words)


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

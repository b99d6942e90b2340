"""The image of farthest depths that boxes are tested against."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.occlusion.bounds import ScreenBounds
from stillmesh.world.instances.facts import STROKE


def farthest_by_tile(depths: Array, tile: int) -> Array:
    """What `farthest.frag` makes of (H, W) uint32 depths."""
    for _ in range(2):  # rows, then columns; `np.maximum.reduceat` is several times slower
        farthest = depths[::tile].copy(order="K")
        for step in range(1, tile):
            others = depths[step::tile]
            np.maximum(farthest[: len(others)], others, out=farthest[: len(others)])
        depths = farthest.T
    return np.multiply(depths, 2.0**-32, dtype=np.float32)


class FarthestDepths:
    """The farthest depth within any rectangle of tiles, in four look-ups."""

    def __init__(self, tiles: Array) -> None:
        height, width = tiles.shape
        # [j, i, y, x] is the maximum over 2**j rows and 2**i columns from (x, y).
        table = np.empty((height.bit_length(), width.bit_length(), height, width), np.float32)
        table[0, 0] = tiles
        for i in range(1, table.shape[1]):
            half, below = 1 << i - 1, table[0, i - 1]
            np.maximum(below[:, :-half], below[:, half:], out=table[0, i, :, :-half])
            table[0, i, :, -half:] = 1
        for j in range(1, table.shape[0]):
            half, valid = 1 << j - 1, height - (1 << j) + 1
            below = table[j - 1]
            np.maximum(below[:, :valid], below[:, half : half + valid], out=table[j, :, :valid])
        self._table = table

    def hides(self, bounds: ScreenBounds, tile: int) -> Array:
        table = self._table
        height, width = table.shape[2:]
        last = np.array([[width - 1], [height - 1]])
        # Half a pixel of slack covers rounding, and samples off the pixel's centre.
        low = np.clip((bounds.low - 0.5) / tile, 0, last).astype(np.intp)
        high = np.minimum((bounds.high + 0.5) / tile, last).astype(np.intp)
        powers = np.frexp(high - low + 1)[1].astype(np.intp) - 1
        second = high + 1 - (1 << powers)
        base = (powers[1] * table.shape[1] + powers[0]) * (height * width)
        rows = base + np.stack([low[1], second[1]]) * width
        farthest = table.take(np.concatenate([rows + low[0], rows + second[0]])).max(axis=0)
        selection = bounds.selection
        widened = selection.source.items.traits[selection.leaf] & STROKE > 0
        hidden: Array = (bounds.depth > farthest) & ~widened
        return hidden

"""Where the tiles of a target lie, and how a list entry names a row and a view."""

import math
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array

# An entry is a row, then a view, then whether it reaches past its tile. See tiles.glsl.
ROW_BITS, VIEW_BITS = 20, 10
CROSSES = 1 << ROW_BITS + VIEW_BITS
# Float32 places a vertex less exactly within a pixel as the target grows.
_LONGEST_SIDE = 2048
_ROUNDING = 2.0**-22  # of float32, over the few steps that clipping a triangle takes
# Bounds on that rounding, in pixels: to need no gutter; for depth to stay true; for any gutter.
_HARMLESS_ERROR, _MOST_DRIFT, _MOST_ERROR = 0.1, 0.25, 8


class TooManyTiles(Exception):
    """A group cannot be drawn as it is, though it could in groups of `most` views; perhaps 1."""

    def __init__(self, most: int = 1) -> None:
        self.most = max(most, 1)


class Tiling(NamedTuple):
    """Tiles in rows, from the bottom left."""

    size: tuple[int, int]  # of one view
    views: int
    gutter: int = 0  # unused pixels on every side of each tile; even

    @property
    def pitch(self) -> tuple[int, int]:
        """It is even, so that shaders find their derivatives from the same 2x2 pixels as alone."""
        width, height = (side + side % 2 + 2 * self.gutter for side in self.size)
        return width, height

    @property
    def columns(self) -> int:
        width, height = self.pitch
        return min(math.ceil(math.sqrt(self.views * height / width)), self.views)

    @property
    def whole(self) -> tuple[int, int]:
        """The size of the target."""
        return self.columns * self.pitch[0], -(-self.views // self.columns) * self.pitch[1]

    def corners(self) -> Array:
        """The (N, 2) bottom left pixel of each tile."""
        rows, columns = np.divmod(np.arange(self.views), self.columns)
        corners: Array = np.column_stack([columns, rows]) * self.pitch + self.gutter
        return corners

    def table(self) -> Array:
        """The (N, 19, 4) texels of tiles.glsl, with only the two that place each tile filled in."""
        corners, scale = self.corners(), np.divide(self.size, self.whole)
        texels = np.zeros((self.views, 19, 4), np.float32)
        texels[:, 0, :2], texels[:, 0, 2:] = scale, 2 * corners / self.whole + scale - 1
        texels[:, 1, :2] = 1 + self.gutter / np.array(self.size)  # clipped half way across it
        return texels

    def cut(self, pixels: Array, out: Array, views: Array) -> None:
        """Copy a target's (H, W, C) pixels, bottom row first, into `out[views]`, top row first."""
        (width, height), columns, start = self.size, self.columns, self.gutter
        tiles = pixels.reshape(-1, self.pitch[1], columns, self.pitch[0], pixels.shape[2])
        out = out if out.ndim == 4 else out[..., None]
        tiles = tiles[:, start : start + height, :, start : start + width, : out.shape[3]]
        for number, row in enumerate(tiles[:, ::-1].swapaxes(1, 2)):
            own = views[number * columns : (number + 1) * columns]
            out[own] = row[: len(own)]


def fit_tiling(size: tuple[int, int], count: int, ratios: Array, triangles: Array) -> Tiling:
    """Tiles with gutters wide enough for the rounding where a triangle is clipped.

    That rounding grows with the target, and with the size of the triangle.

    Args:
        ratios: For each clipped instance, its size over its distance from the eye.
    """
    errors = ratios * (_ROUNDING * max(Tiling(size, count).whole) / 2)
    error = float(errors.max(initial=0))
    # A floor of two triangles is as large as its box. One of many is probably cut up evenly.
    drift = float((errors / np.sqrt(np.maximum(triangles / 2, 1))).max(initial=0))
    if (excess := max(error / _MOST_ERROR, drift / _MOST_DRIFT)) > 1:
        raise TooManyTiles(int(0.9 * count / excess**2))
    return Tiling(size, count, 0 if error < _HARMLESS_ERROR else 2 * math.ceil(error))


def most_tiles(size: tuple[int, int], max_size: int) -> int:
    """How many views of this size to draw at once."""
    side = min(_LONGEST_SIDE, max_size // 2)
    width, height = Tiling(size, 1).pitch
    return min((side // width) * (side // height), 1 << VIEW_BITS)

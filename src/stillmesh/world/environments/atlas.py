"""A panorama blurred for each roughness, in the one image that `light/environment.glsl` reads.

Tile 0 is the panorama itself. Tiles 1 to 8 are blurred by GGX, for roughness 1/8 to 1; the last is
also the diffuse light. Tiles 9 to 12 are blurred by the sheen's lobe, for roughness 1/4 to 1.
Tile 13 is the table of albedos. Each has a column at either side, copied from the opposite edge.
"""

from functools import partial

import numpy as np

from stillmesh.algorithms import reflectance
from stillmesh.algorithms.panoramas import convolved, resampled
from stillmesh.core.arrays import Array
from stillmesh.world.materials.pixels import Pixels

_ATLAS_SHAPE = 896, 1026
_WIDEST_BACKGROUND = 4096
_LARGEST_TEXEL = 65408.0  # of the shared-exponent format
_TEXELS_AT_ONCE = 1 << 18


class RadiancePixels(Pixels):
    """An image whose four bytes to a texel are three mantissas and their shared exponent."""

    __slots__ = ()
    is_radiance = True

    @property
    def translucent(self) -> bool:
        return False


class Panorama:
    """The images of an environment. Their texels times `scale` are its light."""

    def __init__(self, atlas: Pixels, sharp: Pixels, scale: float) -> None:
        self.atlas, self.sharp, self.scale = atlas, sharp, scale

    def __repr__(self) -> str:
        return "<panorama {1}x{0}>".format(*self.sharp.array.shape)


def prefilter(light: Array) -> Panorama:
    """From (H, W, 3) float32, which is left as it is."""
    scale = max(float(light.mean(dtype=np.float64)), float(light.max()) / _LARGEST_TEXEL, 1e-20)
    if max(light.shape) > _WIDEST_BACKGROUND:
        light = resampled(light, _WIDEST_BACKGROUND)
    sized = {1024: resampled(light, 1024) / np.float32(scale)}
    for width in (512, 256, 128):
        sized[width] = resampled(sized[2 * width], width)
    lobes = [partial(reflectance.ggx_lobe, roughness=level / 8) for level in range(1, 9)]
    lobes += [partial(reflectance.sheen_lobe, roughness=level / 4) for level in range(1, 5)]
    tiles = [sized[1024]]
    tiles += [convolved(sized[max(512 >> n, 128)], lobe) for n, lobe in enumerate(lobes)]
    atlas = np.zeros((*_ATLAS_SHAPE, 4), np.uint8)
    for number, tile in enumerate([*tiles, reflectance.albedo_table()]):
        x, y = _corner(number)
        texels = _shared_exponent(np.pad(tile, ((0, 0), (1, 1), (0, 0)), "wrap"), 1.0)
        atlas[y : y + texels.shape[0], x : x + texels.shape[1]] = texels
    return Panorama(RadiancePixels(atlas), RadiancePixels(_shared_exponent(light, scale)), scale)


def _corner(tile: int) -> tuple[int, int]:
    if tile < 3:
        return ((0, 0), (0, 512), (514, 512))[tile]
    row, column = divmod(tile - 3, 7)
    return 130 * column, 768 + 64 * row


def _shared_exponent(light: Array, scale: float) -> Array:
    """`light / scale` as (H, W, 4) bytes of GL_RGB9_E5."""
    flat = light.reshape(-1, 3)
    words = np.empty(len(flat), "<u4")
    for start in range(0, len(flat), _TEXELS_AT_ONCE):
        some = slice(start, start + _TEXELS_AT_ONCE)
        values = np.clip(np.divide(flat[some].T, scale, order="C"), 0, _LARGEST_TEXEL)
        # Raised by half a step, so that the largest mantissa cannot round up to 512.
        peak = np.maximum(values.max(axis=0) * np.float32(1 + 1 / 1020), np.float32(2.0**-16))
        exponent = np.minimum(np.frexp(peak)[1], 16)
        red, green, blue = np.rint(np.ldexp(values, 9 - exponent)).astype(np.uint32)
        words[some] = red | green << 9 | blue << 18 | (exponent + 15).astype(np.uint32) << 27
    return words.view(np.uint8).reshape(*light.shape[:2], 4)

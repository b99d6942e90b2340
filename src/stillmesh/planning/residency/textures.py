"""The images and samplers that one host holds."""

import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_linear, to_srgb
from stillmesh.core.tracking import Lease
from stillmesh.errors import LimitError
from stillmesh.packet.layout import FILTERS, TEXTURE_UNITS, TextureFormat
from stillmesh.packet.writer import PACKET_BYTES
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.world.materials.layers import COLOR_MAPS
from stillmesh.world.materials.pixels import TILE, Pixels
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.materials.texture import Sampling, TextureBinding


class Encoding(IntEnum):
    """What a host's copy of an image holds."""

    COLOR = 0
    NUMBERS = 1
    # Colour times alpha, so that filtering gives no weight to the colour of what is invisible.
    PREMULTIPLIED = 2


TextureKey = tuple[int, Encoding]  # with the id of the pixels
UNIT_OF = {name: unit for unit, name in enumerate(TEXTURE_UNITS)}
_WRAPS = {"repeat": 0, "clamp": 1, "mirror": 2}
_ENCODINGS = dict.fromkeys(("texture", "emissive_texture", *COLOR_MAPS), Encoding.COLOR)


def textures_of(material: MaterialSnapshot) -> Iterator[tuple[int, TextureBinding, Encoding]]:
    """Each texture of a material, with its unit."""
    for name, texture in material.maps.items():
        if name == "texture" and material.premultiplies:
            yield UNIT_OF[name], texture, Encoding.PREMULTIPLIED
        else:
            unit = material.layers.units.get(name, name) if material.layers else name
            yield UNIT_OF[unit], texture, _ENCODINGS.get(name, Encoding.NUMBERS)
    for number, texture in enumerate(material.samplers.values()):
        yield UNIT_OF["custom0"] + number, texture, Encoding.COLOR


def texture_key(pixels: Pixels, encoding: Encoding) -> TextureKey:
    if encoding is Encoding.PREMULTIPLIED and not pixels.translucent:
        encoding = Encoding.COLOR  # which is then the same, and may be held already
    return pixels.id, encoding


def resident_size(pixels: Pixels) -> int:
    return pixels.array.nbytes * (3 if pixels.is_radiance else 4) // 3  # others have mipmaps


class _LeaseWatch(weakref.ref[Lease]):
    """Tells which image to free when its lease ends."""

    __slots__ = ("key",)
    key: TextureKey


@dataclass(slots=True)
class GpuTexture:
    """One image on the host."""

    id: int
    bytes: int
    lease: weakref.ref[Lease]
    drawn: float  # the last frame that drew it


class TexturePool:
    """Holds each image until it dies, is released or is evicted."""

    def __init__(self, channel: HostChannel) -> None:
        self.held: dict[TextureKey, GpuTexture] = {}
        self.resident_bytes = 0
        self._channel = channel
        self._samplers: dict[tuple[object, ...], int] = {}
        self._ended: deque[_LeaseWatch] = deque()  # filled by any thread that drops a lease

    def check_size(self, pixels: Pixels) -> None:
        height, width = pixels.array.shape[:2]
        if max(width, height) > (largest := self._channel.capabilities.max_size):
            raise LimitError(
                f"A texture is {width}x{height}, and this GPU takes at most {largest} pixels "
                "a side. Scale the image down."
            )

    def free_unleased(self) -> None:
        """Free what has died or been released, unless this frame draws it."""
        for _ in range(len(self._ended)):
            watch = self._ended.popleft()
            if (held := self.held.get(watch.key)) and held.lease is watch:
                if held.drawn == self._channel.frame:
                    self._ended.append(watch)
                else:
                    self.free(watch.key)

    def free(self, key: TextureKey) -> None:
        held = self.held.pop(key)
        self.resident_bytes -= held.bytes
        self._channel.delete(held.id)

    def upload(self, key: TextureKey, pixels: Pixels) -> None:
        channel, (height, width) = self._channel, pixels.array.shape[:2]
        id = self._hold(key, pixels, channel.new_id())
        self.resident_bytes += resident_size(pixels)
        stored = TextureFormat.LINEAR if key[1] is Encoding.NUMBERS else TextureFormat.SRGB
        if pixels.is_radiance:
            stored = TextureFormat.RADIANCE
        channel.writer.resource("texture", id, stored, width, height, not pixels.is_radiance)
        step = max(1, 16 * PACKET_BYTES // (4 * width))  # each piece rebuilds the mipmaps
        for top in range(0, height, step):
            self._send(id, key[1], pixels.array, [(0, top, width, min(step, height - top))])

    def patch(self, pending: dict[TextureKey, Pixels]) -> None:
        """Take out of `pending` the images that were edited from one which the host can spare, and
        send only the tiles that differ."""
        for key, pixels in list(pending.items()):
            for ancestor, tiles in pixels.ancestors:
                held = self.held.get((ancestor, key[1]))
                if held and held.drawn != self._channel.frame and tiles.mean() <= 0.5:
                    del self.held[ancestor, key[1]], pending[key]
                    self._hold(key, pixels, held.id)
                    self._send(held.id, key[1], pixels.array, _rectangles(tiles, pixels.array))
                    break

    def sampler(self, sampling: Sampling) -> int:
        wrap_u, wrap_v, magnify, minify, mipmap = key = sampling[:5]
        if key not in self._samplers:
            self._samplers[key] = self._channel.new_id()
            filters = magnify, f"{minify}_mipmap_{mipmap}" if mipmap else minify
            numbers = _WRAPS[wrap_u], _WRAPS[wrap_v], *(FILTERS.index(f.upper()) for f in filters)
            self._channel.writer.resource("sampler", self._samplers[key], *numbers)
        return self._samplers[key]

    def _hold(self, key: TextureKey, pixels: Pixels, id: int) -> int:
        lease = _LeaseWatch(pixels.lease, self._ended.append)
        lease.key = key
        self.held[key] = GpuTexture(id, resident_size(pixels), lease, self._channel.frame)
        return id

    def _send(
        self, id: int, encoding: Encoding, image: Array, rectangles: list[tuple[int, ...]]
    ) -> None:
        pieces = [image[y : y + height, x : x + width] for x, y, width, height in rectangles]
        if not pieces:
            return
        texels = (
            pieces[0] if len(pieces) == 1 else np.concatenate([p.reshape(-1, 4) for p in pieces])
        )
        if encoding is Encoding.PREMULTIPLIED:
            texels = _premultiplied(texels)
        self._channel.writer.resource("texture_data", id, np.array(rectangles, np.uint32), texels)
        self._channel.stats.texture_bytes += texels.nbytes


def _rectangles(tiles: Array, image: Array) -> list[tuple[int, ...]]:
    """The x, y, width and height of each run of marked tiles."""
    height, width = image.shape[:2]
    rows, edges = np.nonzero(np.diff(tiles, axis=1, prepend=False, append=False))
    x, y = edges[::2] * TILE, rows[::2] * TILE
    sizes = np.minimum(edges[1::2] * TILE, width) - x, np.minimum(TILE, height - y)
    return list(map(tuple, np.column_stack([x, y, *sizes]).tolist()))


def _premultiplied(texels: Array) -> Array:
    result = np.array(texels, order="C").reshape(-1, 4)
    rows = result[:, 3].astype(np.uint16) << 8
    for channel in range(3):
        result[:, channel] = _products().take(rows | result[:, channel])
    return result


@cache
def _products() -> Array:
    """By `alpha << 8 | level`: the sRGB level that stands for their product in linear light."""
    shares = np.arange(256) / 255
    levels: Array = np.rint(255 * to_srgb(np.outer(shares, to_linear(shares))))
    return levels.astype(np.uint8).ravel()

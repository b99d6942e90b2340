"""The images and samplers that one host holds."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stillmesh.core.tracking import Lease
from stillmesh.errors import LimitError
from stillmesh.packet.layout import FILTERS, TEXTURE_UNITS, TextureFormat
from stillmesh.packet.writer import PACKET_BYTES
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.world.materials.material import MaterialSnapshot
from stillmesh.world.materials.texture import Pixels, Sampling, TextureSnapshot

TextureKey = tuple[int, TextureFormat]  # of the pixels, as colour or as plain numbers
UNIT_OF = {name: unit for unit, name in enumerate(TEXTURE_UNITS)}
_WRAPS = {"repeat": 0, "clamp": 1, "mirror": 2}
_COLOR_MAPS = ("texture", "emissive_texture")


def textures_of(material: MaterialSnapshot) -> Iterator[tuple[int, TextureKey, TextureSnapshot]]:
    """Each texture of a look, with its unit."""
    for name, texture in material.maps.items():
        encoding = TextureFormat.SRGB if name in _COLOR_MAPS else TextureFormat.LINEAR
        yield UNIT_OF[name], (texture.pixels.id, encoding), texture
    for number, texture in enumerate(material.samplers.values()):
        yield UNIT_OF[f"custom{number}"], (texture.pixels.id, TextureFormat.SRGB), texture


def resident_size(pixels: Pixels) -> int:
    return pixels.array.nbytes * 4 // 3  # with mipmaps


@dataclass(slots=True)
class GpuTexture:
    id: int
    bytes: int
    lease: weakref.ref[Lease]
    drawn: int


class TexturePool:
    def __init__(self, channel: HostChannel) -> None:
        self.held: dict[TextureKey, GpuTexture] = {}
        self.resident_bytes = 0
        self._channel = channel
        self._samplers: dict[tuple[object, ...], int] = {}

    def need(self, key: TextureKey, pixels: Pixels, pending: dict[TextureKey, Pixels]) -> None:
        if key in self.held:
            self.held[key].drawn = self._channel.frame
            return
        height, width = pixels.array.shape[:2]
        if max(width, height) > (largest := self._channel.capabilities.max_size):
            raise LimitError(
                f"A texture is {width}x{height}, and this GPU takes at most {largest} pixels "
                "a side. Scale the image down."
            )
        pending[key] = pixels

    def free_unleased(self) -> None:
        frame = self._channel.frame
        for key in [k for k, held in self.held.items() if held.drawn != frame and not held.lease()]:
            self.free(key)

    def free(self, key: TextureKey) -> None:
        held = self.held.pop(key)
        self.resident_bytes -= held.bytes
        self._channel.delete(held.id)

    def upload(self, key: TextureKey, pixels: Pixels) -> None:
        channel, (height, width) = self._channel, pixels.array.shape[:2]
        held = GpuTexture(
            channel.new_id(), resident_size(pixels), weakref.ref(pixels.lease), channel.frame
        )
        self.held[key] = held
        self.resident_bytes += held.bytes
        channel.writer.resource("texture", held.id, key[1], width, height, 1)
        step = max(1, 16 * PACKET_BYTES // (4 * width))  # each piece rebuilds the mipmaps
        for top in range(0, height, step):
            piece = pixels.array[top : top + step]
            rect = np.array([0, top, width, len(piece)], np.uint32)
            channel.writer.resource("texture_data", held.id, rect, piece)
        channel.stats.texture_bytes += pixels.array.nbytes

    def sampler(self, sampling: Sampling) -> int:
        wrap_u, wrap_v, magnify, minify, mipmap = key = sampling[:5]
        if key not in self._samplers:
            self._samplers[key] = self._channel.new_id()
            filters = magnify, f"{minify}_mipmap_{mipmap}" if mipmap else minify
            numbers = _WRAPS[wrap_u], _WRAPS[wrap_v], *(FILTERS.index(f.upper()) for f in filters)
            self._channel.writer.resource("sampler", self._samplers[key], *numbers)
        return self._samplers[key]

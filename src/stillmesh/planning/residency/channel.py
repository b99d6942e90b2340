"""The line to one host, which every part of a residency writes to."""

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.layout import MAIN_CAMERA_ID, TextureFormat
from stillmesh.packet.writer import PacketWriter
from stillmesh.planning.profile import profile_for
from stillmesh.planning.stats import Stats


class HostChannel:
    writer: PacketWriter  # of the frame being planned
    stats: Stats

    def __init__(self, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.profile = profile_for(capabilities.software)
        self.frame = 0
        # Data textures are this wide, or a single shorter row.
        self.width_bits = min(13, capabilities.max_size.bit_length() - 1)
        self.most_texels = capabilities.max_size << self.width_bits
        self._last_id = MAIN_CAMERA_ID
        self._free_ids: list[int] = []

    def new_id(self) -> int:
        if self._free_ids:
            return self._free_ids.pop()
        self._last_id += 1
        return self._last_id

    def delete(self, id: int) -> None:
        self.writer.resource("delete", id)
        self._free_ids.append(id)


class DataTexture:
    """A flat array of words or vectors that shaders read."""

    def __init__(self, channel: HostChannel, texture_format: TextureFormat) -> None:
        self.id = 0
        self.capacity = 0
        self._channel = channel
        self._format = texture_format
        self._mirror: Array | None = None

    def reserve(self, texels: int, spare: float = 0.5) -> None:
        """Make room. That may mean a new texture, which holds zeros."""
        channel = self._channel
        if self.id and texels <= self.capacity <= max(8 * texels, 1 << 16):
            return
        if texels > channel.most_texels:
            raise LimitError(
                f"The frame needs a table of {texels:,} texels, and this GPU's largest has "
                f"{channel.most_texels:,}. Draw fewer instances in one scene or array."
            )
        wanted = min(int(texels * (1 + spare)) + 16, channel.most_texels)
        width = min(wanted, 1 << channel.width_bits)
        height = -(-wanted // width)
        self.id, self.capacity, self._mirror = self.id or channel.new_id(), width * height, None
        channel.writer.resource("texture", self.id, self._format, width, height, 0)

    def write(self, start: int, texels: Array) -> int:
        """Overwrite a run of texels, and return its bytes."""
        bits, end = self._channel.width_bits, start + len(texels)
        width, rects = 1 << bits, []
        while start < end:
            x, y = start % width, start >> bits
            rows = 0 if x else (end - start) >> bits
            rects.append((0, y, width, rows) if rows else (x, y, min(width - x, end - start), 1))
            start += rects[-1][2] * rects[-1][3]
        self._channel.writer.resource("texture_data", self.id, np.array(rects, np.uint32), texels)
        return texels.nbytes

    def write_runs(self, starts: Array, counts: Array, texels: Array) -> int:
        """Overwrite several runs, whose texels are joined in `texels`."""
        if len(starts) == 1:
            return self.write(int(starts[0]), texels)
        bits, ends = self._channel.width_bits, starts + counts
        pieces = ((ends - 1) >> bits) - (starts >> bits) + 1
        y = ranges(starts >> bits, pieces)
        left = np.maximum(np.repeat(starts, pieces) - (y << bits), 0)
        right = np.minimum(np.repeat(ends, pieces) - (y << bits), 1 << bits)
        rects = np.column_stack([left, y, right - left, np.ones_like(y)]).astype(np.uint32)
        self._channel.writer.resource("texture_data", self.id, rects, texels)
        return texels.nbytes

    def upload(self, texels: Array) -> int:
        """Hold `texels`, sending only the stretch that differs from last time."""
        self.reserve(len(texels))
        old, self._mirror = self._mirror, texels
        start, end = 0, len(texels)
        if old is not None and (shared := min(end, len(old))):
            differs = (old[:shared] != texels[:shared]).ravel()
            words = len(differs) // shared
            start = int(differs.argmax()) // words if differs.any() else shared
            if end == shared and start < end:
                end -= int(differs[::-1].argmax()) // words
        return self.write(start, texels[start:end]) if start < end else 0

    def delete(self) -> None:
        if self.id:
            self._channel.delete(self.id)
        self.id, self.capacity, self._mirror = 0, 0, None


class Block:
    """A uniform block that is sent only when its contents change."""

    def __init__(self, channel: HostChannel, id: int = 0) -> None:
        self.id = id or channel.new_id()
        self._channel = channel
        self._data = b""

    def upload(self, data: bytes) -> int:
        if data != self._data:
            self._data = data
            self._channel.writer.resource("block", self.id, data)
        return self.id

    def delete(self) -> None:
        if self._data:
            self._channel.delete(self.id)


class Target:
    """A render target that is made again when its shape changes."""

    def __init__(self, channel: HostChannel) -> None:
        self.id = channel.new_id()
        self._channel = channel
        self._shape: tuple[int, ...] = ()

    def shape(self, kind: int, size: tuple[int, int], samples: int = 1) -> bool:
        """True if that made a new target."""
        old, self._shape = self._shape, (kind, *size, samples)
        if old != self._shape:
            self._channel.writer.resource("target", self.id, *self._shape)
        return old != self._shape

    def delete(self) -> None:
        if self._shape:
            self._channel.delete(self.id)

"""The line to one host, which every part of a residency writes to."""

from collections.abc import Callable

import numpy as np

from stillmesh.core.arrays import Array, ranges, spanning_runs
from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.layout import MAIN_CAMERA_ID, PIXEL_LAYOUTS, TextureFormat
from stillmesh.packet.writer import PacketWriter
from stillmesh.planning.output import Delivery
from stillmesh.planning.profile import profile_for
from stillmesh.planning.stats import Stats

_GAP_WORTH_SKIPPING = 640  # bytes that cost no more to send than one more call does


class HostChannel:
    """Hands out resource ids, and holds the writer and the counters of the frame being planned."""

    writer: PacketWriter
    stats: Stats
    delivery = Delivery.DIRECT
    is_arriving = False  # whether the frame leaves points of a cloud to be sent with later ones

    def __init__(self, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.profile = profile_for(capabilities)
        self.frame = 0
        self.version = 0  # rises when commands that were written earlier may no longer be right
        # Data textures are this wide, or a single shorter row.
        self.width_bits = min(13, capabilities.max_size.bit_length() - 1)
        self.most_texels = capabilities.max_size << self.width_bits
        self._last_id = MAIN_CAMERA_ID
        self._free_ids: list[int] = []

    def new_id(self) -> int:
        self.version += 1
        if self._free_ids:
            return self._free_ids.pop()
        self._last_id += 1
        return self._last_id

    def delete(self, id: int) -> None:
        self.version += 1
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

    def write_at(self, entries: Array, stride: int, texels_of: Callable[[Array], Array]) -> int:
        """Overwrite some entries of `stride` texels each, given in rising order.

        Short gaps are sent too, so `texels_of` may be asked for other entries.
        """
        if not len(entries):
            return 0
        size = stride * PIXEL_LAYOUTS[self._format].bytes
        (starts, counts), spanned = spanning_runs(entries, _GAP_WORTH_SKIPPING // size)
        return self.write_runs(starts * stride, counts * stride, texels_of(spanned))

    def upload(self, texels: Array) -> int:
        """Hold `texels`, sending only those that differ from last time."""
        self.reserve(len(texels))
        old, self._mirror = self._mirror, texels
        shared = 0 if old is None else min(len(old), len(texels))
        if old is None or not shared:
            return self.write(0, texels) if len(texels) else 0
        # If nearly all of a sample differ, comparing the rest would cost more than it saves.
        step = shared // 64 | 1
        if step > 16 and len(_differing(old[:shared:step], texels[:shared:step])) > 48:
            return self.write(0, texels)
        changed = _differing(old[:shared], texels[:shared])
        if len(texels) > shared:
            changed = np.concatenate([changed, np.arange(shared, len(texels))])
        if 4 * len(changed) > len(texels):
            return self.write(changed.item(0), texels[changed.item(0) : changed.item(-1) + 1])
        return self.write_at(changed, 1, lambda entries: texels.take(entries, axis=0))

    def delete(self) -> None:
        if self.id:
            self._channel.delete(self.id)
        self.id, self.capacity, self._mirror = 0, 0, None


def _differing(old: Array, new: Array) -> Array:
    differs = old != new
    return np.flatnonzero(differs if differs.ndim == 1 else differs.view(np.uint32) > 0)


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

    def forget(self) -> None:
        """Send the next contents whatever they are, since the host's may have been changed."""
        self._data = self._data[:1]

    def delete(self) -> None:
        if self._data:
            self._channel.delete(self.id)

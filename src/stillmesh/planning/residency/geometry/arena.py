"""A host's vertex and index buffers for one vertex format."""

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.packet.layout import VERTEX_STRIDES
from stillmesh.packet.writer import PACKET_BYTES
from stillmesh.planning.residency.channel import HostChannel

_SMALLEST_BUFFER = 1 << 16


class Arena:
    """A pair of buffers that grow and shrink with what they hold."""

    def __init__(self, channel: HostChannel, vertex_format: int) -> None:
        self.id = 0
        self.stride = VERTEX_STRIDES[vertex_format]
        self._channel, self._format = channel, vertex_format
        self._sizes = [0, 0]

    def fit(self, vertices: int, indices: int) -> None:
        """Grow or shrink to hold this many, keeping those that are there."""
        if not vertices:
            return self.delete()
        sizes = list(map(_fitted, self._sizes, (vertices * self.stride, 4 * indices)))
        sizes[1] *= indices > 0
        if sizes != self._sizes:
            self.id, self._sizes = self.id or self._channel.new_id(), sizes
            self._channel.writer.resource("arena", self.id, self._format, *sizes)

    def write(self, is_index: bool, first: int, values: Array) -> None:
        step = PACKET_BYTES // values.itemsize
        for start in range(0, len(values), step):
            offset, piece = (first + start) * values.itemsize, values[start : start + step]
            self._channel.writer.resource("arena_data", self.id, is_index, offset, piece)

    def write_pieces(self, is_index: bool, firsts: Array, counts: Array, values: Array) -> None:
        """Write pieces that are joined in `values`, each at its own place."""
        if not len(counts):
            return
        starts = np.cumsum(counts) - counts
        runs = run_starts(firsts - starts)
        for first, piece in zip(firsts[runs], np.split(values, starts[runs[1:]]), strict=True):
            self.write(is_index, int(first), piece)

    def delete(self) -> None:
        if self.id:
            self._channel.delete(self.id)
        self.id, self._sizes = 0, [0, 0]


def _fitted(size: int, needed: int) -> int:
    if needed <= size <= 4 * needed + _SMALLEST_BUFFER:
        return size
    roomy = size * 3 // 2 if needed > size else 2 * needed
    return (max(needed, roomy, _SMALLEST_BUFFER) + 3) & ~3

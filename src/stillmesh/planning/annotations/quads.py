"""What annotations share on a host: a buffer of quads, and a table that their shader reads."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import TOPOLOGIES, TextureFormat, VertexFormat
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.geometry.arena import Arena
from stillmesh.planning.residency.textures import UNIT_OF

_TWO_TRIANGLES = np.array([0, 1, 2, 1, 3, 2], np.uint32)


class TableQuads:
    """Quads whose vertices are blank. A shader finds each one's row and corner by `gl_VertexID`.

    So when a few annotations move, only their texels are sent.
    """

    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._arena = Arena(channel, VertexFormat.PLAIN)
        self._table = DataTexture(channel, TextureFormat.VECTORS)
        self._capacity = self._count = 0

    def upload(self, count: int, texels: Array) -> None:
        """Hold `count` quads, and a table of (N, 4) float32."""
        self._count, stats = count, self._channel.stats
        if not count:
            return
        if not count <= self._capacity <= 8 * count + 1024:
            self._capacity = capacity = count + count // 4
            indices = np.arange(0, 4 * capacity, 4, dtype=np.uint32)[:, None] + _TWO_TRIANGLES
            self._arena.fit(4 * capacity, indices.size)
            self._arena.write(True, 0, indices.ravel())
            stats.immediate_bytes += indices.nbytes
        stats.immediate_bytes += self._table.upload(texels.view(np.uint32))

    def draw(self, encoder: Encoder) -> None:
        if self._count:
            encoder.bind_texture(UNIT_OF["custom0"], self._table.id)
            topology = TOPOLOGIES.index("TRIANGLES")
            encoder.call("draw", self._arena.id, topology, 0, 6 * self._count, 1)

    def delete(self) -> None:
        self._arena.delete()
        self._table.delete()

"""Drawing instances of many small meshes in one call, in any order.

Blended instances must go from far to near, whichever meshes they are of. So each is cut into
pieces of a few triangles, and the shader reads the corners of each piece from a texture.
"""

import numpy as np

from stillmesh.core.arrays import Array, distinct, ranges
from stillmesh.packet.layout import TextureFormat, VertexFormat
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.geometry.arena import Arena
from stillmesh.planning.residency.geometry.sharing import repeats_corners
from stillmesh.planning.residency.geometry.vertices import VERTEX_TYPES, pack, put
from stillmesh.planning.sources.source import Source
from stillmesh.world.meshes.geometry import Geometry

PIECE_CORNERS = 12
PIECES_PER_INSTANCE = 64  # drivers are slow to start an instance
CORNER_STRIDE = 3
_SPARE_CORNERS = 1 << 16


class CornerTable:
    """The corners of the geometries that are pulled, and vertices that only count the pieces."""

    def __init__(self, channel: HostChannel) -> None:
        self.corners = DataTexture(channel, TextureFormat.VECTORS)
        self.arena = Arena(channel, VertexFormat.PLAIN)
        self._channel = channel
        self._texels = np.zeros((0, 4), np.uint32)
        self._places: dict[int, tuple[int, int]] = {}  # by geometry: first corner, and pieces

    def hold(self, drawn: list[tuple[Source, Array]]) -> None:
        """Have the geometries of these leaves."""
        if not self.arena.id:
            self._make_arena()
        wanted = {
            source.items.geometry.item(leaf): (source, leaf)
            for source, leaves in drawn
            for leaf in distinct(leaves).tolist()
        }
        if wanted.keys() <= self._places.keys():
            return
        used = sum(self._places[id][1] for id in wanted if id in self._places) * PIECE_CORNERS
        if len(self._texels) // CORNER_STRIDE > 4 * used + _SPARE_CORNERS:
            self._texels, self._places = self._texels[:0], {}
        pieces, end = [self._texels], len(self._texels) // CORNER_STRIDE
        for id, (source, leaf) in wanted.items():
            if id not in self._places:
                corners = self._corners_of(source.part(leaf).geometry)
                self._places[id] = end, len(corners) // PIECE_CORNERS
                pieces.append(corners.reshape(-1, 4))
                end += len(corners)
        self._texels = np.concatenate(pieces)
        self._channel.stats.geometry_bytes += self.corners.upload(self._texels)

    def pieces(self, source: Source, rows: Array, leaves: Array) -> Array:
        """The list for some instances: the row and the first corner of each piece."""
        used = distinct(leaves)
        places = np.array([self._places[id] for id in source.items.geometry[used].tolist()])
        firsts, counts = places[np.searchsorted(used, leaves)].T
        corners = np.repeat(firsts, counts) + ranges(0 * counts, counts) * PIECE_CORNERS
        return np.column_stack([np.repeat(rows, counts), corners]).ravel()

    def delete(self) -> None:
        self.corners.delete()
        self.arena.delete()

    def _make_arena(self) -> None:
        numbers = np.arange(PIECE_CORNERS * PIECES_PER_INSTANCE, dtype=np.uint32)
        vertices = np.zeros(len(numbers), VERTEX_TYPES[VertexFormat.PLAIN])
        put(vertices, "slot", numbers // PIECE_CORNERS)
        self.arena.fit(len(numbers), len(numbers))
        self.arena.write(False, 0, vertices)
        self.arena.write(True, 0, numbers)

    def _corners_of(self, geometry: Geometry) -> Array:
        """(N, 3, 4) words: position and colour; normal; uvs. Those that pad a piece are zero."""
        shares = np.array([self._channel.profile.shares_corners and repeats_corners(geometry)])
        packed = pack([geometry], VertexFormat.TEXTURED, np.zeros(1), shares)
        vertices = packed.vertices[packed.indices]

        def column(name: str, dtype: type) -> Array:
            return vertices[name].copy().view(dtype).reshape(len(vertices), -1)

        words = np.zeros((-(-len(vertices) // PIECE_CORNERS) * PIECE_CORNERS, 3, 4), np.uint32)
        own = words[: len(vertices)]
        own[:, 0, :3], own[:, 0, 3:] = column("position", np.uint32), column("color", np.uint32)
        own[:, 1] = (column("normal", np.int16) / np.float32(32767)).view(np.uint32)
        if geometry.normals is None:  # shaded flat, like the others by its corners' normals
            a, b, c = column("position", np.float32).reshape(-1, 3, 3).swapaxes(0, 1).astype(float)
            across = np.cross(b - a, c - a).repeat(3, axis=0)
            across /= np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-300)
            own[:, 1, :3] = across.astype(np.float32).view(np.uint32)
        own[:, 2] = column("uvs", np.uint32)
        return words

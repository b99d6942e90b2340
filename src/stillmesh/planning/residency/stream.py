"""Vertices that belong to one frame: those of immediate draws, lines and points."""

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.packet.layout import MESH_FORMATS, VertexFormat
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.geometry.arena import Arena
from stillmesh.planning.residency.geometry.sharing import repeats_corners
from stillmesh.planning.residency.geometry.vertices import (
    SEGMENT_ENDS,
    SEGMENT_SIDES,
    VERTEX_TYPES,
    chunks,
    measure,
    pack,
    put,
    segment_indices,
)
from stillmesh.planning.sources.table import TableSource
from stillmesh.recording.strokes import Strokes
from stillmesh.world.materials.snapshot import EDGED


class Stream:
    """Where the vertices of each streamed row of a table are."""

    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._arenas = [Arena(channel, number) for number in MESH_FORMATS]
        self._reset(0)

    def send_meshes(self, source: TableSource, immediate: Array, faces: Array) -> None:
        """Send the rows of the items that `immediate` marks, and fill in their leaves' `faces`."""
        item, width = source.placed_items(), source.items.width
        drawn = immediate & (source.items.geometry[::width][: len(immediate)] != 0)
        geometries = {n: source.part(n * width).geometry for n in np.flatnonzero(drawn).tolist()}
        sizes = np.zeros((len(immediate), 3), np.int64)
        sizes[drawn] = np.reshape([measure(geometry) for geometry in geometries.values()], (-1, 3))
        # Turned as retained triangles are, since the order of corners shows in a depth's last bit.
        shares = np.zeros(len(immediate), bool)
        if self._channel.profile.shares_corners:
            shares[drawn] = list(map(repeats_corners, geometries.values()))
        self._reset(source.size)
        formats, self.vertices, self.indices = sizes[item].T
        for number in MESH_FORMATS:
            rows = np.flatnonzero(drawn[item] & (formats == number))
            has_edges = bool((source.items.traits[item[rows] * width] & EDGED).any())
            arena, first_vertex = self._fit(number, rows, has_edges), 0
            for part in chunks(self.vertices[rows]):
                some, items = rows[part], item[rows[part]]
                packed = pack([geometries[n] for n in items.tolist()], number, some, shares[items])
                faces[items * width] = packed.faces
                indices = packed.indices + np.uint32(first_vertex)
                self._write(arena, first_vertex, packed.vertices, int(self.first[some[0]]), indices)
                first_vertex += len(packed.vertices)
                if has_edges:
                    edges = _edges(indices, self.indices[some])
                    arena.write(True, int(self.first_edge[some[0]]), edges)
                    self._channel.stats.immediate_bytes += edges.nbytes

    def send_strokes(self, strokes: Strokes, items: Array) -> None:
        self._reset(len(items))
        is_dots = items >= 2
        owners = np.repeat(np.arange(len(items), dtype=np.uint32), strokes.counts)
        dots = np.repeat(is_dots, strokes.counts)
        joined = bool((strokes.previous != np.arange(len(owners))).any())
        self.vertices = strokes.counts * np.where(is_dots, 1, 4 + joined)
        self.indices = strokes.counts * np.where(is_dots, 1, 6 + 6 * joined)
        for number, own, which in (
            (VertexFormat.PLAIN, is_dots, dots),
            (VertexFormat.TEXTURED, ~is_dots, ~dots),
        ):
            arena = self._fit(number, np.flatnonzero(own))
            if not own.any():
                continue
            firsts, rows = strokes.firsts[which], owners[which]
            if number is VertexFormat.PLAIN:
                vertices = _stroke_vertices(strokes, number, firsts, rows)
                indices = np.arange(len(vertices), dtype=np.uint32)
            else:
                previous = (np.cumsum(which) - 1)[strokes.previous[which]] if joined else None
                vertices, indices = _segments(strokes, firsts, rows, previous)
            self._write(arena, 0, vertices, 0, indices)
        self._arenas[VertexFormat.SKINNED].delete()

    def delete(self) -> None:
        for arena in self._arenas:
            arena.delete()

    def _reset(self, rows: int) -> None:
        self.arena, self.first, self.indices, self.vertices = np.zeros((4, rows), np.int64)
        self.first_edge = np.zeros(rows, np.int64)

    def _fit(self, vertex_format: int, rows: Array, has_edges: bool = False) -> Arena:
        """Give rows their places, one after another, in the arena of their format."""
        arena, counts = self._arenas[vertex_format], self.indices[rows]
        arena.fit(int(self.vertices[rows].sum()), int(counts.sum()) * (3 if has_edges else 1))
        self.arena[rows], self.first[rows] = arena.id, np.cumsum(counts) - counts
        self.first_edge[rows] = counts.sum() + 2 * self.first[rows]
        return arena

    def _write(
        self, arena: Arena, first_vertex: int, vertices: Array, first_index: int, indices: Array
    ) -> None:
        arena.write(False, first_vertex, vertices)
        arena.write(True, first_index, indices)
        self._channel.stats.immediate_bytes += vertices.nbytes + indices.nbytes


def _edges(indices: Array, counts: Array) -> Array:
    """Two indices for each of `indices`, whose runs of `counts` are triangles where they can be."""
    within = ranges(0 * counts, counts)
    following = np.arange(len(indices)) + np.where(within % 3 == 2, -2, 1)
    return np.column_stack([indices, indices.take(following, mode="clip")]).ravel()


def _stroke_vertices(strokes: Strokes, vertex_format: int, points: Array, rows: Array) -> Array:
    """In place of a normal: the width's whole part, its fraction, and the widest of all."""
    widths = np.zeros((len(strokes.widths), 4), np.int16)
    widths[:, 0], widths[:, 1] = np.divmod(
        np.rint(np.minimum(strokes.widths, 32767) * 32767), 32767
    )
    widths[:, 2] = widths[:, 0].max()
    vertices = np.zeros(len(points), VERTEX_TYPES[vertex_format])
    put(vertices, "position", strokes.points.take(points, axis=0))
    put(vertices, "color", strokes.tints.take(points))
    put(vertices, "normal", widths.view(np.uint64).take(rows))
    put(vertices, "slot", rows)
    return vertices


def _segments(
    strokes: Strokes, firsts: Array, rows: Array, previous: Array | None
) -> tuple[Array, Array]:
    """Each vertex knows the other end and its own side, in its uvs."""
    size = 4 if previous is None else 5
    own, other = firsts[:, None] + SEGMENT_ENDS[:size], firsts[:, None] + 1 - SEGMENT_ENDS[:size]
    vertices = _stroke_vertices(strokes, VertexFormat.TEXTURED, own.ravel(), rows.repeat(size))
    uvs = np.empty((*own.shape, 4), np.float32)
    uvs[..., :3], uvs[..., 3] = strokes.points.take(other, axis=0), SEGMENT_SIDES[:size]
    put(vertices, "uvs", uvs)
    return vertices, segment_indices(len(firsts), previous)

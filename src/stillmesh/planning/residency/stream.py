"""Sending the vertices of immediate draws, anew in each frame."""

from functools import partial

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import VertexFormat
from stillmesh.planning.residency.arena import Arena
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.sharing import repeats_corners
from stillmesh.planning.residency.transient import TransientCache
from stillmesh.planning.residency.vertices import chunks, measure, pack
from stillmesh.planning.sources import TableSource


class Stream:
    """By row of a table: where its immediate vertices are, in this frame."""

    def __init__(self, count: int) -> None:
        self.arena, self.first, self.indices, self.vertices, self.faces = np.zeros(
            (5, count), np.int64
        )


def send_stream(
    channel: HostChannel, arenas: TransientCache, source: TableSource, immediate: Array
) -> Stream:
    """`immediate` is a mask by item."""
    item, width = source.placed_items(), source.items.width
    drawn = immediate & (source.items.geometry[::width][: len(immediate)] != 0)
    geometries = {n: source.part(n * width).geometry for n in np.flatnonzero(drawn).tolist()}
    sizes = np.zeros((len(immediate), 3), np.int64)
    sizes[drawn] = np.reshape([measure(geometry) for geometry in geometries.values()], (-1, 3))
    # Turned as retained triangles are, since the order of corners shows in a depth's last bit.
    shares = np.zeros(len(immediate), bool)
    shares[drawn] = [
        channel.profile.shares_corners and repeats_corners(g) for g in geometries.values()
    ]
    stream = Stream(source.count)
    formats, stream.vertices, stream.indices = sizes[item].T
    for number in VertexFormat:
        rows = np.flatnonzero(drawn[item] & (formats == number))
        if not len(rows):
            continue
        arena = arenas.get(("stream", number), partial(Arena, vertex_format=number))
        vertex_counts, index_counts = stream.vertices[rows], stream.indices[rows]
        arena.fit(int(vertex_counts.sum()), int(index_counts.sum()))
        stream.arena[rows] = arena.id
        stream.first[rows] = np.cumsum(index_counts) - index_counts
        first_vertex = 0
        for part in chunks(vertex_counts):
            some, items = rows[part], item[rows[part]]
            vertices, indices, stream.faces[some] = pack(
                [geometries[n] for n in items.tolist()], number, some, shares[items]
            )
            indices += np.uint32(first_vertex)
            arena.write(False, first_vertex, vertices)
            arena.write(True, int(stream.first[some[0]]), indices)
            first_vertex += len(vertices)
            channel.stats.immediate_bytes += vertices.nbytes + indices.nbytes
    return stream

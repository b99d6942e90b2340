"""Drawing a flat-shaded mesh from a fraction of its vertices.

Such a mesh repeats each corner for every face that meets there. But a `flat` shader input comes
from a triangle's last vertex alone, so the other two can be any vertices at the same place. A
driver then transforms about a third as many. It is not done where Metal or Direct3D may lie
beneath: they have to emulate that rule, which could cost more than it saves.
"""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.meshes.geometry import Geometry, extras_of

_TURNS = np.array([[0, 1, 2], [1, 2, 0], [2, 0, 1], [0, 1, 2]])
_MIXER = np.uint32(0x9E3779B1)


def repeats_corners(geometry: Geometry) -> bool:
    """A smooth mesh has half a vertex to a triangle, and a flat-shaded one two or three."""
    triangles = geometry.triangle_count
    return 0 < 3 * triangles <= 2 * len(geometry.positions) and not extras_of(geometry).deforms


def busiest_last(triangles: Array, vertex_count: int) -> Array:
    """Turn (T, 3) corners so that the triangles of one face mostly end with the same vertex."""
    uses = np.bincount(triangles.ravel(), minlength=vertex_count)
    first, second, third = (uses * vertex_count - np.arange(vertex_count)).take(triangles).T
    turn = ((first > second) & (first > third)) + 2 * ((second > first) & (second > third))
    places = _TURNS.take(turn, axis=0)
    places += np.arange(0, triangles.size, 3)[:, None]
    turned: Array = triangles.take(places)
    return turned


def shared_corners(
    triangles: Array, places: list[Array], shading: list[Array], solid: Array
) -> Array:
    """The same (T, 3) triangles, made of fewer vertices.

    Args:
        places: Columns of uint32, by vertex. Vertices that agree in all are the same corner.
        shading: Columns that a triangle takes from its last vertex, if it is `solid`.
    """
    own, last = np.arange(len(places[0])), triangles[:, 2].astype(np.intp)
    twins = _twins(places, own, last)
    alike = np.logical_and.reduce([column.take(twins) == column for column in shading])
    equals = np.where(alike, twins, own).astype(np.uint32)
    stand_ins = twins if solid.all() else np.where(solid, twins, equals)
    shared: Array = stand_ins.astype(np.uint32).take(triangles)
    shared[:, 2] = equals.take(last)
    return shared


def _twins(places: list[Array], own: Array, preferred: Array) -> Array:
    """For each vertex, one that stands for its corner. A clash of hashes only loses a saving."""
    hashes = np.zeros(len(own), np.uint32)
    for column in places:
        hashes ^= hashes >> 15
        hashes += column
        hashes *= _MIXER
    bits = min(len(own).bit_length() + 2, 26)
    buckets = (hashes >> 32 - bits).astype(np.intp)
    table = np.empty(1 << bits, np.uint32)
    table[buckets] = own
    table[buckets.take(preferred)] = preferred
    found = table.take(buckets).astype(np.intp)
    same = np.logical_and.reduce([column.take(found) == column for column in places])
    return np.where(same, found, own)

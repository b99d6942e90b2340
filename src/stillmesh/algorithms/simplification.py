"""Ever coarser versions of a mesh, each with its measured error.

Colours, normals and texture coordinates count as further coordinates of a vertex, scaled to
lengths. One distance then says both how far the surface has moved and how far its pattern has.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.collapsing import Collapser
from stillmesh.algorithms.deviation import Surface, deviation
from stillmesh.algorithms.normals import unit_rows
from stillmesh.algorithms.welding import weld
from stillmesh.core.arrays import Array

# Lengths are in diagonals of the mesh's box from here on.
_COLOR_LENGTH = 1 / 4  # from black to white in one channel
_NORMAL_LENGTH = 1 / 64
_LEAST_ERROR = 1e-6  # about what float32 positions resolve
# The worst place can lie between the places that are measured.
_SAMPLING_MARGIN = 1.15
_SHRINK = 3  # from one level's triangles to the next's
_WORTH_A_LEVEL = 0.7
_FEWEST_TRIANGLES = 24
_BRISK = 0.12  # the share of the points that a round should remove
_MOST_STALLS = 4


class Level(NamedTuple):
    """Its vertex `n` has the position of vertex `placed[n]` and the rest of vertex `styled[n]`."""

    placed: Array
    styled: Array
    triangles: Array  # (T, 3)
    error: float  # in the units of the positions


def simplify(
    positions: Array,
    triangles: Array,
    normals: Array | None,
    colors: Array | None,
    uv_sets: Sequence[Array],
) -> list[Level]:
    """Levels with falling triangle counts and rising errors; none if nothing can go."""
    if len(triangles) <= _FEWEST_TRIANGLES:
        return []
    low, high = positions.min(axis=0).astype(np.float64), positions.max(axis=0)
    diagonal = float(np.linalg.norm(high - low)) or 1.0
    places = (positions - (low + high) / 2) / diagonal
    spatial = np.concatenate([places.T, *(_scaled_uvs(uvs, places, triangles) for uvs in uv_sets)])
    features = np.stack([*spatial, *_shades(normals, colors)])
    first_of_point, point_of = weld(positions.T)
    styled = vertex_of = np.arange(len(positions))
    if len(first_of_point) < len(positions):
        styled, vertex_of = weld(np.concatenate([point_of[None], features[3:]]))
    a, b, c = point_of[triangles.T]
    corners = vertex_of[triangles[(a != b) & (b != c) & (c != a)].T]
    if not corners.size:
        return []
    mesh = Collapser(features.T[styled], point_of[styled], corners, len(spatial))
    fine, error = _surface(mesh), 0.0
    levels: list[Level] = []
    for _ in _stages(mesh):
        coarse = _surface(mesh)
        # Neighbouring levels are quick to compare, and their distances add up to a bound.
        error += _SAMPLING_MARGIN * deviation(fine, coarse, mesh.heir, _LEAST_ERROR)
        used, renumbered = np.unique(mesh.corners.T, return_inverse=True)
        placed = first_of_point[mesh.point_of[used]]
        if levels and error <= 16 * _LEAST_ERROR:  # nothing has been lost yet
            levels.pop()
        levels.append(Level(placed, styled[used], renumbered.reshape(-1, 3), error * diagonal))
        fine = coarse
    return levels


def _stages(mesh: Collapser) -> Iterator[None]:
    """Collapse `mesh`, cheapest moves first, and pause wherever it is worth keeping as a level."""
    kept = count = mesh.corners.shape[1]
    limit, stalls = _LEAST_ERROR**2, 0
    while count > _FEWEST_TRIANGLES and stalls < _MOST_STALLS and mesh.free.any():
        planned = mesh.propose(limit)
        if np.count_nonzero(planned <= limit) < _BRISK * np.count_nonzero(mesh.free):
            known = mesh.costs[mesh.free & (mesh.costs >= 0)]
            rank = len(known) * (2 + stalls) // (2 + _MOST_STALLS)  # a third, more when stuck
            wanted = 2 * float(np.partition(known, rank)[rank])
            if wanted > 25 * limit and count <= _WORTH_A_LEVEL * kept:  # the cheap moves ran out
                kept = count
                yield
            limit = max(1.5 * limit, wanted)
        mesh.collapse(limit)
        stalls = stalls + 1 if mesh.corners.shape[1] > 0.98 * count else 0
        count = mesh.corners.shape[1]
        if count * _SHRINK <= kept:
            kept = count
            yield
    if count <= _WORTH_A_LEVEL * kept:
        yield


def _surface(mesh: Collapser) -> Surface:
    seamed = len(mesh.point_of) > len(mesh.heir)
    return Surface(mesh.features.take(mesh.corners, axis=0), mesh.point_of[mesh.corners], seamed)


def _scaled_uvs(uvs: Array, places: Array, triangles: Array) -> Array:
    on_surface, in_texture = (_length_of_edges(values, triangles) for values in (places, uvs))
    # At twice the texture's size on the surface, nearly all of a slide shows as distance.
    return uvs.T.astype(np.float64) * (2 * on_surface / (in_texture or 1))


def _shades(normals: Array | None, colors: Array | None) -> list[Array]:
    """The channels that vary, as lengths."""
    channels = []
    if normals is not None:
        channels += list(unit_rows(normals).T * _NORMAL_LENGTH)
    if colors is not None:
        channels += list(colors.T * (_COLOR_LENGTH / (255 if colors.dtype == np.uint8 else 1)))
    return [channel for channel in channels if np.ptp(channel)]


def _length_of_edges(values: Array, triangles: Array) -> float:
    some = triangles[:: len(triangles) // 4096 + 1]
    edges = values[some].astype(np.float64) - values[some[:, [1, 2, 0]]]
    return float(np.linalg.norm(edges, axis=2).sum())

"""Ever coarser versions of meshes, each with its measured error.

Colours, normals and texture coordinates count as further coordinates of a vertex, scaled to
lengths. One distance then says both how far the surface has moved and how far its pattern has.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.simplification.collapsing import Collapser
from stillmesh.algorithms.simplification.deviation import deviation
from stillmesh.algorithms.simplification.planar import TINY, dot, gather
from stillmesh.algorithms.welding import weld
from stillmesh.core.arrays import Array

# Small meshes are simplified together, this many triangles at a time, to share NumPy's overhead.
BATCH_TRIANGLES = 60_000
FEWEST_TRIANGLES = 24
# Lengths are in diagonals of the mesh's box from here on.
_COLOR_LENGTH = 1 / 4  # from black to white in one channel
_NORMAL_LENGTH = 1 / 64
_LEAST_ERROR = 1e-6  # about what float32 positions resolve
# The worst place can lie between the places that are measured.
_SAMPLING_MARGIN = 1.15
_SHRINK = 3  # from one level's triangles to the next's
_WORTH_A_LEVEL = 0.7
_BRISK = 0.12  # the share of the points that a round should remove
_MOST_STALLS = 4


class Source(NamedTuple):
    """A mesh to simplify, with (V, K) attributes and (T, 3) triangles."""

    positions: Array
    triangles: Array
    normals: Array | None
    colors: Array | None
    uv_sets: Sequence[Array]


class Level(NamedTuple):
    """Its vertex `n` has the position of vertex `placed[n]` and the rest of vertex `styled[n]`."""

    placed: Array
    styled: Array
    triangles: Array  # (T, 3)
    error: float  # in the units of the positions


def simplify(sources: Sequence[Source]) -> list[list[Level]]:
    """For each mesh, levels with falling triangle counts and rising errors; perhaps none."""
    batches: list[list[int]] = []
    filling: dict[int, tuple[list[int], int]] = {}  # by the number of uv sets, with its triangles
    for index, source in enumerate(sources):
        if (count := len(source.triangles)) > FEWEST_TRIANGLES:
            batch, total = filling.get(len(source.uv_sets), ([], BATCH_TRIANGLES))
            if total >= BATCH_TRIANGLES:
                batches.append(batch := [])
                total = 0
            batch.append(index)
            filling[len(source.uv_sets)] = batch, total + count
    levels: dict[int, list[Level]] = {}
    for batch in batches:
        levels.update(zip(batch, _simplify_batch([sources[i] for i in batch]), strict=True))
    return [levels.get(index, []) for index in range(len(sources))]


def _simplify_batch(sources: Sequence[Source]) -> list[list[Level]]:
    levels: list[list[Level]] = [[] for _ in sources]
    features, diagonals, spatial = _features(sources)
    sizes = [len(source.positions) for source in sources]
    owners = np.repeat(np.arange(len(sources), dtype=np.int32), sizes)
    firsts = np.cumsum([0, *sizes])
    placed, point_of = weld([*np.concatenate([each.positions for each in sources]).T, owners])
    styled = vertex_of = np.arange(len(owners))
    if len(placed) < len(owners):
        styled, vertex_of = weld([point_of, *features[3:]])
    corners = np.concatenate([s.triangles + n for s, n in zip(sources, firsts, strict=False)]).T
    a, b, c = point_of[corners]
    corners = vertex_of[corners.compress((a != b) & (b != c) & (c != a), axis=1)]
    if not corners.size:
        return levels
    features, point_of = gather(features, styled), point_of[styled]
    del a, b, c, vertex_of
    meshes = Collapser(features, point_of, corners, owners[placed], spatial)
    del features, point_of, corners
    seamed = np.bincount(owners[styled]) > np.bincount(owners[placed])
    schedule, errors = _Schedule(len(sources)), np.zeros(len(sources))
    while True:
        worth_keeping = schedule.collapse_one_level(meshes)
        if not worth_keeping.any():
            return levels
        coarse, lineage = meshes.result()
        # Neighbouring levels are quick to compare, and their distances add up to a bound.
        errors += _SAMPLING_MARGIN * deviation(
            meshes.surface, coarse, lineage, seamed, _LEAST_ERROR
        )
        meshes.next_level(
            coarse.corners.compress(worth_keeping[lineage.owners[coarse.points[0]]], 1)
        )
        del coarse, lineage
        places, styles = placed[meshes.placed[meshes.point_of]], styled[meshes.styled]
        vertex_ends = np.searchsorted(styles, firsts).tolist()
        ends = np.cumsum([0, *meshes.triangle_counts(len(sources))]).tolist()
        for mesh in np.flatnonzero(worth_keeping).tolist():
            if levels[mesh] and errors[mesh] <= 16 * _LEAST_ERROR:  # nothing has been lost yet
                levels[mesh].pop()
            own, first = slice(*vertex_ends[mesh : mesh + 2]), firsts[mesh]
            triangles = meshes.surface.corners[:, ends[mesh] : ends[mesh + 1]].T - own.start
            error = float(errors[mesh]) * diagonals[mesh]
            levels[mesh].append(Level(places[own] - first, styles[own] - first, triangles, error))


class _Schedule:
    """Collapses meshes, cheapest moves first, and stops each where it makes a level."""

    def __init__(self, meshes: int) -> None:
        self._limits = np.full(meshes, _LEAST_ERROR**2, np.float32)
        self._stalls = np.zeros(meshes, np.intp)

    def collapse_one_level(self, meshes: Collapser) -> Array:
        """Returns which meshes have lost enough to be a level. The others are finished."""
        limits, stalls, total = self._limits, self._stalls, len(self._limits)
        before = meshes.triangle_counts(total)
        counts, working, paused = before, np.ones(total, bool), np.zeros(total, bool)
        starts = np.searchsorted(meshes.owners, np.arange(total + 1))
        while True:
            free = np.diff(np.searchsorted(np.flatnonzero(meshes.free), starts))
            spent = (counts <= FEWEST_TRIANGLES) | (stalls >= _MOST_STALLS) | (free == 0)
            if (stopping := working & (spent | paused | (counts * _SHRINK <= before))).any():
                meshes.rest(stopping)
                working &= ~stopping
            if not working.any():
                return (counts <= _WORTH_A_LEVEL * before) & (counts > 0)
            movers = meshes.propose(np.where(working, limits, -1))
            costs, owners = meshes.costs[movers], meshes.owners[movers]
            cheap = np.bincount(owners[costs <= limits[owners]], minlength=total)
            if (slow := working & (cheap < _BRISK * free)).any():
                # Twice the cost of the point a third of the way up, or further up when stuck.
                wanted = 2 * _quantiles(meshes, slow, (2 + stalls) / (2 + _MOST_STALLS))
                # Where the cheap moves have run out, keep the mesh before it gets worse.
                paused = slow & (wanted > 25 * limits) & (counts <= _WORTH_A_LEVEL * before)
                limits[slow] = np.maximum(1.5 * limits, wanted)[slow]
            meshes.collapse(movers[(costs <= limits[owners]) & ~paused[owners]])
            left = np.where(working, meshes.triangle_counts(total), counts)
            stalls[working & ~paused] = ((stalls + 1) * (left > 0.98 * counts))[working & ~paused]
            counts = left


def _quantiles(meshes: Collapser, wanted: Array, shares: Array) -> Array:
    """For each wanted mesh, the known cost that its share of the free points lie below."""
    known = np.flatnonzero(meshes.free & (meshes.costs >= 0) & wanted[meshes.owners])
    keys = meshes.owners[known].astype(np.int64) << 32 | meshes.costs[known].view(np.int32)
    keys.sort()
    starts = np.searchsorted(keys, np.arange(len(wanted) + 1, dtype=np.int64) << 32)
    ranks = starts[:-1] + (np.diff(starts) * shares).astype(np.intp)
    costs: Array = np.append(keys, 0).take(ranks, mode="clip").astype(np.int32).view(np.float32)
    return costs * (np.diff(starts) > 0)


def _features(sources: Sequence[Source]) -> tuple[Array, list[float], int]:
    """The (D, V) coordinates of all vertices, each mesh's diagonal, and how many are spatial."""
    spatial = 3 + 2 * len(sources[0].uv_sets)
    features = np.zeros((spatial + 7, sum(len(each.positions) for each in sources)), np.float32)
    diagonals, rest = [], features
    for positions, triangles, normals, colors, uv_sets in sources:
        own, rest = rest[:, : len(positions)], rest[:, len(positions) :]
        places = positions.T.astype(np.float64, order="C")
        low, high = places.min(axis=1, keepdims=True), places.max(axis=1, keepdims=True)
        diagonals.append(float(np.linalg.norm(high - low)) or 1.0)
        places -= (low + high) / 2
        own[:3] = places / diagonals[-1]
        for row, uvs in zip(range(3, spatial, 2), uv_sets, strict=True):
            on_surface, in_texture = (_length_of_edges(x, triangles) for x in (own[:3].T, uvs))
            # At twice the texture's size on the surface, nearly all of a slide shows as distance.
            own[row : row + 2] = (uvs - uvs[0]).T * (2 * on_surface / (in_texture or 1))
        if normals is not None:
            turns = normals.T.astype(np.float64, order="C")
            own[spatial : spatial + 3] = turns * _NORMAL_LENGTH / np.sqrt(dot(turns, turns) + TINY)
        if colors is not None:
            scale = _COLOR_LENGTH / (255 if colors.dtype == np.uint8 else 1)
            own[spatial + 3 : spatial + 3 + colors.shape[1]] = colors.T * scale
        own[spatial:] -= own[spatial:, :1].copy()
    # A channel that never varies is now all zeros, and would change no distance.
    varies = features.any(axis=1) | (np.arange(len(features)) < spatial)
    return features[varies], diagonals, spatial


def _length_of_edges(values: Array, triangles: Array) -> float:
    some = triangles[:: len(triangles) // 4096 + 1]
    edges = values[some].astype(np.float64) - values[some[:, [1, 2, 0]]]
    return float(np.linalg.norm(edges, axis=2).sum())

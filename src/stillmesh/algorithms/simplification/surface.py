"""Triangles in any number of dimensions, and the distances from samples to them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.simplification.planar import (
    TINY,
    blocks,
    dot,
    gather,
    match_edges,
    stable_sort,
)
from stillmesh.core.arrays import Array, ranges

_MOST_STEPS = 7
_SAMPLES_AT_ONCE = 1 << 15
_NEAR_THE_TOP = 0.8  # of the greatest squared distance


class Samples(NamedTuple):
    """Places to measure from, and where on a surface to start looking for each."""

    coordinates: Array  # (D, N)
    starts: Array  # (N,) triangles
    hints: Array  # (3, N) points
    owners: Array  # (N,) meshes

    def take(self, which: Array) -> "Samples":
        return Samples(*(values.take(which, axis=-1) for values in self))

    @property
    def bare(self) -> "Samples":
        """The same samples with positions alone."""
        return self._replace(coordinates=self.coordinates[:3])


class Surface:
    """Triangles that are searched by walking from one to its neighbours.

    A search that stops short of the nearest triangle overstates the distance. None understates it.

    Args:
        features: (D, V) float32 coordinates of the vertices: the position, then scaled attributes.
        corners: (3, T) vertices.
        points: (3, T) numbers that are equal where corners touch.
    """

    def __init__(self, features: Array, corners: Array, points: Array) -> None:
        self.features, self.corners, self.points = features, corners, points

    @cached_property
    def edges(self) -> tuple[Array, Array]:
        """The triangle across each of (3, T) edges, and which edges are open borders."""
        return match_edges(self.points)

    @cached_property
    def _fans(self) -> tuple[Array, Array, Array]:
        """The triangles at each point: one list of them all, and each point's start and count."""
        counts = np.bincount(self.points.ravel())
        around = stable_sort(self.points.ravel())[1].astype(np.int32) % self.points.shape[1]
        return around, np.cumsum(counts) - counts, counts

    def farthest(self, samples: Samples, caps: Array, floors: Array, seamed: Array) -> Array:
        """Raise each mesh's floor to the greatest distance of its samples within their `caps`.

        Returns the numbers of the samples that lie farther than that.

        Args:
            seamed: For each mesh, whether attributes can differ between corners that touch.
        """
        squares, nearest, arrived = self._walk(samples)
        owners = samples.owners
        # Only the greatest matters. Settling the likely winners first spares the others a search.
        likely = np.minimum(squares, caps * caps) * arrived
        tops = np.zeros(len(floors), np.float32)
        np.maximum.at(tops, owners, likely)
        first = likely >= (tops * _NEAR_THE_TOP)[owners]
        distances = np.sqrt(squares)
        for group in (first, ~first):
            which = np.flatnonzero(group & (distances > floors[owners]))
            some = samples.take(which)._replace(starts=nearest[which])
            enough = floors[some.owners]
            found = self.search(some, enough)[0]
            if len(stuck := np.flatnonzero((found > enough) & seamed[some.owners])):
                # A stripe of another colour bars the way, so cross it by position alone.
                some = some.take(stuck)
                under = self.search(some.bare)[1]
                some = some._replace(starts=under, hints=gather(self.points, under))
                found[stuck] = np.minimum(found[stuck], self.search(some, enough[stuck])[0])
            distances[which] = found
            np.maximum.at(floors, owners[which], found * (found <= caps[which]))
        return np.flatnonzero(distances > floors[owners])

    def search(self, samples: Samples, enough: Array | None = None) -> tuple[Array, Array]:
        """The distance from each sample to the surface, and the triangle there.

        It tries all the triangles at the hints and around the best so far, until that gets no
        nearer or is near `enough`.
        """
        nearest = samples.starts.astype(np.intp)
        distances = np.full(len(nearest), np.inf, np.float32)
        for start in range(0, len(nearest), _SAMPLES_AT_ONCE):
            which = np.arange(start, min(start + _SAMPLES_AT_ONCE, len(nearest)))
            around = np.concatenate([gather(self.points, nearest[which]), samples.hints[:, which]])
            while len(which):
                before = distances[which]
                found, nearest[which] = self._nearest_at(gather(samples.coordinates, which), around)
                distances[which] = found
                which = which[(found < before) & (found > (0 if enough is None else enough[which]))]
                around = gather(self.points, nearest[which])
        return distances, nearest

    def weights(self, coordinates: Array, triangles: Array) -> Array:
        """(3, N) corner weights of the places on triangles that lie under, or near, samples."""
        second, third = _clamped(*self._in_frames(coordinates, triangles)[1:])
        return np.stack([1 - second - third, second, third])

    def _walk(self, samples: Samples) -> tuple[Array, Array, Array]:
        """Step from each start towards its sample, one triangle at a time.

        Returns the least squared distance on the way, its triangle, and whether the walk arrived.
        """
        nearest = samples.starts.astype(np.int32)
        squares, arrived = np.full(len(nearest), np.inf, np.float32), np.ones(len(nearest), bool)
        beside, count = self.edges[0].ravel(), self.points.shape[1]
        for start in range(0, len(nearest), _SAMPLES_AT_ONCE):
            which = np.arange(start, min(start + _SAMPLES_AT_ONCE, len(nearest)))
            here = behind = nearest[which].astype(np.intp)
            for _ in range(_MOST_STEPS):
                found, exits = np.empty(len(which), np.float32), np.empty(len(which), np.intp)
                for part in blocks(len(which)):
                    some = gather(samples.coordinates, which[part])
                    found[part], exits[part] = self._step(some, here[part])
                better = np.flatnonzero(found < squares[which])
                squares[which[better]], nearest[which[better]] = found[better], here[better]
                ahead = beside[exits * count + here]
                going = np.flatnonzero((exits >= 0) & (ahead != behind) & (ahead != here))
                which, behind, here = which[going], here[going], ahead[going].astype(np.intp)
                if not len(which):
                    break
            arrived[which] = False
        return squares, nearest, arrived

    def _nearest_at(self, coordinates: Array, points: Array) -> tuple[Array, Array]:
        """The distance to, and number of, the best triangle at each sample's (K, N) points."""
        around, starts, counts = self._fans
        points = np.sort(points.T)
        sizes = counts[points]
        sizes[:, 1:] *= points[:, 1:] != points[:, :-1]
        ends = np.cumsum(sizes.sum(axis=1))
        # A distance and its triangle share an integer, so that one minimum finds both.
        best = np.empty(len(points), np.int64)
        low = 0
        while low < len(points):
            high = int(np.searchsorted(ends, ends[low] + 4 * _SAMPLES_AT_ONCE))
            near = around[ranges(starts[points[low:high].ravel()], sizes[low:high].ravel())]
            totals = sizes[low:high].sum(axis=1)
            whose = np.repeat(np.arange(low, high), totals)
            found = np.empty(len(near), np.float32)
            for part in blocks(len(near)):
                found[part] = self._measure(gather(coordinates, whose[part]), near[part])
            packed = found.view(np.int32).astype(np.int64) << 32 | near
            best[low:high] = np.minimum.reduceat(packed, np.cumsum(totals) - totals)
            low = high
        return np.sqrt((best >> 32).astype(np.int32).view(np.float32)), best & 0xFFFFFFFF

    def _in_frames(self, coordinates: Array, triangles: Array) -> tuple[Array, ...]:
        """Samples in the frames where their triangles are (0, 0), (base, 0), (apex_x, apex_y).

        Returns the squared distance from the plane, x, y, base, apex_x and apex_y.
        """
        features = self.features[: len(coordinates)]
        origin, along, across = (gather(features, row) for row in gather(self.corners, triangles))
        offsets = coordinates - origin
        along -= origin
        across -= origin
        base = np.sqrt(dot(along, along))
        along *= 1 / (base + TINY)
        apex_x, x = dot(across, along), dot(offsets, along)
        # Taking each part away in turn keeps float32 accurate, even on slivers.
        across -= np.multiply(along, apex_x, out=origin)
        offsets -= np.multiply(along, x, out=origin)
        apex_y = np.sqrt(dot(across, across))
        across *= 1 / (apex_y + TINY)
        y = dot(offsets, across)
        offsets -= np.multiply(across, y, out=origin)
        return dot(offsets, offsets), x, y, base, apex_x, apex_y

    def _step(self, coordinates: Array, triangles: Array) -> tuple[Array, Array]:
        """Squared distances to triangles, and the edge that each sample lies beyond, or -1.

        Beyond an edge the distance is a quick one, which may be too long.
        """
        off_plane, x, y, base, apex_x, apex_y = self._in_frames(coordinates, triangles)
        # Each is the weight of the corner across from an edge, times twice the area.
        first, third = y * base, x * apex_y - y * apex_x
        least = np.minimum(np.minimum(first, third), base * apex_y - first - third)
        edges = (first != least) * ((third == least).view(np.int8) + 1)
        along, up = _clamped(x, y, base, apex_x, apex_y)
        squares = off_plane + (x - along * base - up * apex_x) ** 2 + (y - up * apex_y) ** 2
        return squares, (edges + 1) * (least <= 0) - 1

    def _measure(self, coordinates: Array, triangles: Array) -> Array:
        """The exact squared distance from each sample to its triangle."""
        off_plane, x, y, base, apex_x, apex_y = self._in_frames(coordinates, triangles)
        inside = (y > 0) & (x * apex_y > y * apex_x) & ((x - base) * apex_y < y * (apex_x - base))
        sideways = np.minimum(
            np.minimum(_to_segment(x, y, apex_x, apex_y), _to_segment(x, y, base, 0 * base)),
            _to_segment(x - base, y, apex_x - base, apex_y),
        )
        squares: Array = off_plane + sideways * ~inside
        return squares


def _clamped(x: Array, y: Array, base: Array, apex_x: Array, apex_y: Array) -> tuple[Array, Array]:
    """The weights of the second and third corners at (x, y), or at a place nearby if outside."""
    third = (y / (apex_y + TINY)).clip(0, 1)
    return np.minimum(((x - third * apex_x) / (base + TINY)).clip(0, 1), 1 - third), third


def _to_segment(x: Array, y: Array, end_x: Array, end_y: Array) -> Array:
    """Squared distances from points of a plane to segments that start at its origin."""
    share = (x * end_x + y * end_y) / (end_x * end_x + end_y * end_y + TINY)
    share.clip(0, 1, out=share)
    squares: Array = (x - share * end_x) ** 2 + (y - share * end_y) ** 2
    return squares

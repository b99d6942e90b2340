"""How far two versions of a surface lie from each other, in any number of dimensions."""

import math

import numpy as np

from stillmesh.processing.arrays import Array, ranges

_PAIRS_AT_ONCE = 8192
_NEXT = [1, 2, 0]
_SCOUTS = 24
_TINY = 1e-300


class Surface:
    """Triangles that can be searched by walking from one to its neighbours.

    Args:
        corners: (3, T, D) coordinates.
        points: (3, T) numbers that are equal where corners touch.
    """

    def __init__(self, corners: Array, points: Array) -> None:
        self.corners, self.points = corners, points
        self._around = np.argsort(points.ravel()) % points.shape[1]
        self._counts = np.bincount(points.ravel())
        self._starts = np.cumsum(self._counts) - self._counts
        # In its own frame, a triangle is (0, 0), (base, 0), (apex_x, apex_y).
        along, across = corners[1] - corners[0], corners[2] - corners[0]
        base = np.sqrt(_dot(along, along))
        along /= base[:, None] + _TINY
        apex_x = _dot(across, along)
        across -= along * apex_x[:, None]
        apex_y = np.sqrt(_dot(across, across))
        across *= np.where(apex_y > 1e-9 * base, 1 / (apex_y + _TINY), 0)[:, None]
        self._along, self._across, self._shape = along, across, np.stack([base, apex_x, apex_y])

    def farthest(self, samples: Array, hints: Array, slides: Array, floor: float) -> float:
        """The greatest distance from (N, D) samples to the surface, or `floor` if that is more.

        Each search starts at the points that (N, K) `hints` names. One that stops short of the
        nearest triangle overstates the distance; none understates it.

        A patch of colour that is gone has no match however near one looks, but its loss shows no
        more than the way that it slid. So beyond its `slides`, only a sample's position counts.
        """
        if not len(samples):
            return floor
        squares, nearest = self._nearest_around(samples, hints[:, :1])
        caps, worst = slides * slides, floor * floor
        # Settling the likely winners first spares most of the others their walk.
        scouts = np.argpartition(-np.minimum(squares, caps), min(_SCOUTS, len(caps) - 1))[:_SCOUTS]
        for walking in (scouts, np.arange(len(samples))):
            others = hints[:, 1:]
            while len(walking := walking[np.minimum(squares[walking], caps[walking]) > worst]):
                around = np.concatenate([self.points.T[nearest[walking]], others[walking]], axis=1)
                others = others[:, :0]
                found, nearest[walking] = self._nearest_around(samples[walking], around)
                settled = found >= squares[walking]
                worst = float(np.minimum(found, caps[walking]).max(where=settled, initial=worst))
                squares[walking] = found
                walking = walking[~settled]
        if not len(capped := np.flatnonzero(squares > worst)):
            return math.sqrt(worst)
        bare = Surface(np.ascontiguousarray(self.corners[..., :3]), self.points)
        endless = np.full(len(capped), np.inf)
        return bare.farthest(samples[capped, :3], hints[capped], endless, math.sqrt(worst))

    def _nearest_around(self, samples: Array, points: Array) -> tuple[Array, Array]:
        """The squared distance to, and number of, the best triangle at each of (N, K) points."""
        counts = self._counts[points]
        totals = counts.sum(axis=1)
        ends = np.cumsum(totals)
        squares, nearest = np.empty(len(samples)), np.empty(len(samples), np.intp)
        start = 0
        while start < len(samples):
            part = slice(start, int(np.searchsorted(ends, ends[start] + _PAIRS_AT_ONCE, "right")))
            sizes = totals[part]
            near = self._around[ranges(self._starts[points[part].ravel()], counts[part].ravel())]
            found = self._squared_distances(np.repeat(samples[part], sizes, axis=0), near)
            squares[part] = np.minimum.reduceat(found, np.cumsum(sizes) - sizes)
            best = np.flatnonzero(found == np.repeat(squares[part], sizes))
            nearest[start + np.searchsorted(np.cumsum(sizes), best, "right")] = near[best]
            start = part.stop
        return squares, nearest

    def _squared_distances(self, samples: Array, triangles: Array) -> Array:
        offsets = samples - self.corners[0].take(triangles, axis=0)
        x = _dot(offsets, self._along.take(triangles, axis=0))
        y = _dot(offsets, self._across.take(triangles, axis=0))
        base, apex_x, apex_y = self._shape.take(triangles, axis=1)
        inside = (y > 0) & (x * apex_y > y * apex_x) & ((x - base) * apex_y < y * (apex_x - base))
        sideways = np.minimum(
            np.minimum(_to_segment(x, y, apex_x, apex_y), _to_segment(x, y, base, 0.0)),
            _to_segment(x - base, y, apex_x - base, apex_y),
        )
        squares: Array = np.abs(_dot(offsets, offsets) - x * x - y * y) + sideways * ~inside
        return squares


def deviation(fine: Surface, coarse: Surface, heir: Array, floor: float) -> float:
    """The greatest distance from either surface to the other, and at least `floor`.

    It is taken at the corners, the middles of the edges and the centres of the triangles.
    `heir` gives, for each point of `fine`, a point of `coarse` close to it.
    """
    heirs = heir[fine.points]
    places = np.zeros((len(heir), 3))
    places[fine.points] = fine.corners[..., :3]
    slides = np.linalg.norm(places[heir] - places, axis=1)
    gone = heirs != fine.points
    one_corner = np.full(len(heir), -1)
    one_corner[fine.points[gone]] = np.flatnonzero(gone)
    lost = np.flatnonzero(one_corner >= 0)
    changed = gone.any(axis=0)
    corners = fine.corners.reshape(gone.size, -1)[one_corner[lost]]
    floor = coarse.farthest(
        np.concatenate([corners, fine.corners.mean(axis=0)[changed]]),
        np.concatenate([np.repeat(heir[lost, None], 3, axis=1), heirs.T[changed]]),
        np.concatenate([slides[lost], slides[fine.points].mean(axis=0)[changed]]),
        floor,
    )

    arrivals = np.zeros(len(heir))
    np.maximum.at(arrivals, heir[lost], slides[lost])
    slid = arrivals[coarse.points]
    once = coarse.points < coarse.points[_NEXT]  # the triangle beside it has the same edge
    turned = coarse.points[[[0, 1, 2], _NEXT, [2, 0, 1]], :].transpose(0, 2, 1)
    middles = (coarse.corners[once] + coarse.corners[_NEXT][once]) / 2
    return fine.farthest(
        np.concatenate([middles, coarse.corners.mean(axis=0)]),
        np.concatenate([turned[once], coarse.points.T]),
        np.concatenate([(slid + slid[_NEXT])[once] / 2, slid.mean(axis=0)]),
        floor,
    )


def _dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("ij,ij->i", a, b)
    return products


def _to_segment(x: Array, y: Array, end_x: Array, end_y: Array | float) -> Array:
    """Squared distances from points of a plane to segments that start at its origin."""
    share = (x * end_x + y * end_y) / (end_x * end_x + end_y * end_y + _TINY)
    share = np.minimum(np.maximum(share, 0), 1)
    squares: Array = (x - share * end_x) ** 2 + (y - share * end_y) ** 2
    return squares

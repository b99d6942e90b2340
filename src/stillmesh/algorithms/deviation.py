"""How far two versions of a surface lie from each other, in any number of dimensions."""

from functools import cached_property

import numpy as np

from stillmesh.core.arrays import Array, dots, ranges

_PAIRS_AT_ONCE = 3000  # so that the temporaries stay in cache
_NEXT = [1, 2, 0]
_TURNS = [[0, 1, 2], _NEXT, [2, 0, 1]]
_SCOUTS = 24
_TINY = 1e-300


class Surface:
    """Triangles that can be searched by walking from one to its neighbours.

    Args:
        corners: (3, T, D) coordinates.
        points: (3, T) numbers that are equal where corners touch.
        seamed: Whether the coordinates after the first three can differ between such corners.
    """

    def __init__(self, corners: Array, points: Array, seamed: bool = False) -> None:
        self.corners, self.points, self.seamed = corners, points, seamed
        self._around = np.argsort(points.ravel()) % points.shape[1]
        self._counts = np.bincount(points.ravel())
        self._starts = np.cumsum(self._counts) - self._counts
        # In its own frame, a triangle is (0, 0), (base, 0), (apex_x, apex_y).
        along, across = corners[1] - corners[0], corners[2] - corners[0]
        base = np.sqrt(dots(along, along))
        along /= base[:, None] + _TINY
        apex_x = dots(across, along)
        across -= along * apex_x[:, None]
        apex_y = np.sqrt(dots(across, across))
        across *= np.where(apex_y > 1e-9 * base, 1 / (apex_y + _TINY), 0)[:, None]
        self._along, self._across, self._shape = along, across, np.stack([base, apex_x, apex_y])

    def search(self, samples: Array, hints: Array) -> tuple[Array, Array]:
        """The distance from each of (N, D) samples to the surface, and the triangle there.

        A search starts at the points that (N, K) `hints` names. One that stops short of the
        nearest triangle overstates the distance; none understates it.
        """
        found = self._nearest_around(samples, hints[:, :1])
        self._walk(samples, hints, found, np.arange(len(samples)), 0.0)
        return np.sqrt(found[0]), found[1]

    def farthest(
        self, samples: Array, hints: Array, caps: Array, floor: float
    ) -> tuple[float, Array]:
        """The greatest distance of the samples that lie within their `caps`, or `floor` if more.

        Also returns the numbers of those that lie farther than that.
        """
        squares, _ = found = self._nearest_around(samples, hints[:, :1])
        # Settling the likely winners first spares most of the others their walk.
        order = np.argsort(np.minimum(squares, caps * caps))
        for walking in (order[-_SCOUTS:], order[:-_SCOUTS]):
            self._walk(samples, hints, found, walking, floor)
            if self.seamed and len(stuck := walking[squares[walking] > floor * floor]):
                # A stripe of another colour bars the way, so cross it by position alone.
                under = self.bare.search(samples[stuck, :3], hints[stuck])[1]
                again = self.search(samples[stuck], self.points.T[under])[0]
                squares[stuck] = np.minimum(squares[stuck], again * again)
            distances = np.sqrt(squares[walking])
            floor = float(distances.max(where=distances <= caps[walking], initial=floor))
        return floor, np.flatnonzero(np.sqrt(squares) > floor)

    @cached_property
    def bare(self) -> "Surface":
        """The same triangles with positions alone."""
        return Surface(np.ascontiguousarray(self.corners[..., :3]), self.points)

    def weights(self, samples: Array, triangles: Array) -> Array:
        """(3, N) corner weights of the places on triangles that lie under, or near, samples."""
        _, x, y = self._in_frames(samples, triangles)
        base, apex_x, apex_y = self._shape.take(triangles, axis=1)
        third = np.clip(y / (apex_y + 1e-100), 0, 1)
        second = np.clip((x - third * apex_x) / (base + 1e-100), 0, 1 - third)
        return np.stack([1 - second - third, second, third])

    def _walk(
        self, samples: Array, hints: Array, found: tuple[Array, Array], which: Array, enough: float
    ) -> None:
        """Improve some entries of `found` until they are within `enough`, or get no nearer."""
        (squares, nearest), others = found, hints[:, 1:]
        while len(which := which[squares[which] > enough * enough]):
            around = np.concatenate([self.points.T[nearest[which]], others[which]], axis=1)
            before = squares[which]
            squares[which], nearest[which] = self._nearest_around(samples[which], around)
            which, others = which[squares[which] < before], others[:, :0]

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

    def _in_frames(self, samples: Array, triangles: Array) -> tuple[Array, Array, Array]:
        offsets = samples - self.corners[0].take(triangles, axis=0)
        x = dots(offsets, self._along.take(triangles, axis=0))
        return offsets, x, dots(offsets, self._across.take(triangles, axis=0))

    def _squared_distances(self, samples: Array, triangles: Array) -> Array:
        offsets, x, y = self._in_frames(samples, triangles)
        base, apex_x, apex_y = self._shape.take(triangles, axis=1)
        inside = (y > 0) & (x * apex_y > y * apex_x) & ((x - base) * apex_y < y * (apex_x - base))
        sideways = np.minimum(
            np.minimum(_to_segment(x, y, apex_x, apex_y), _to_segment(x, y, base, 0.0)),
            _to_segment(x - base, y, apex_x - base, apex_y),
        )
        squares: Array = np.abs(dots(offsets, offsets) - x * x - y * y) + sideways * ~inside
        return squares


def deviation(fine: Surface, coarse: Surface, heir: Array, floor: float) -> float:
    """How far `coarse`, or what it shows, lies from `fine` at the worst; and at least `floor`.

    `heir` gives, for each point of `fine`, the point of `coarse` that it has gone into.
    """
    places = np.zeros((len(heir), 3))
    places[fine.points] = fine.corners[..., :3]
    heirs = heir[fine.points]
    gone = heirs != fine.points
    one_corner = np.full(len(heir), -1)
    one_corner[fine.points[gone]] = np.flatnonzero(gone)
    lost = np.flatnonzero(one_corner >= 0)
    slides = np.zeros(len(heir))
    np.maximum.at(slides, heir[lost], np.linalg.norm(places[heir[lost]] - places[lost], axis=1))
    slid = slides[coarse.points]

    once = coarse.points < coarse.points[_NEXT]  # the triangle beside it has the same edge
    middles = (coarse.corners[once] + coarse.corners[_NEXT][once]) / 2
    floor = _farthest_shown(
        fine,
        np.concatenate([middles, coarse.corners.mean(axis=0)]),
        np.concatenate([coarse.points[_TURNS, :].transpose(0, 2, 1)[once], coarse.points.T]),
        np.concatenate([(slid + slid[_NEXT])[once] / 2, slid.mean(axis=0)]),
        floor,
    )

    changed = gone.any(axis=0)
    corners = fine.corners.reshape(gone.size, -1)[one_corner[lost]]
    samples = np.concatenate([corners, fine.corners.mean(axis=0)[changed]])
    homes = np.concatenate([np.repeat(lost[:, None], 3, axis=1), fine.points.T[changed]])
    plausible = np.full(len(homes), floor if coarse.seamed else 2 * floor)
    floor, unmatched = coarse.farthest(samples, heir[homes], plausible, floor)
    if not len(unmatched):
        return floor
    # A thin stripe that is gone may have no match for miles, yet its loss shows only across its
    # width. So ask instead how far off the thing is that `coarse` shows in its place.
    spots, homes = samples[unmatched, :3], homes[unmatched]
    distances, triangles = coarse.bare.search(spots, heir[homes])
    floor = max(floor, float(distances.max()))
    weights = coarse.bare.weights(spots, triangles)
    shown = np.einsum("kn,knd->nd", weights, coarse.corners[:, triangles])
    return _farthest_shown(fine, shown, homes, (weights * slid[:, triangles]).sum(axis=0), floor)


def _farthest_shown(
    fine: Surface, samples: Array, hints: Array, slides: Array, floor: float
) -> float:
    """Attributes that `fine` has nowhere near are no more wrong than the points there have slid."""
    floor, unmatched = fine.farthest(samples, hints, slides, floor)
    if len(unmatched):
        distances = fine.bare.search(samples[unmatched, :3], hints[unmatched])[0]
        floor = float(max(floor, distances.max(), slides[unmatched].max()))
    return floor


def _to_segment(x: Array, y: Array, end_x: Array, end_y: Array | float) -> Array:
    """Squared distances from points of a plane to segments that start at its origin."""
    share = (x * end_x + y * end_y) / (end_x * end_x + end_y * end_y + _TINY)
    share = np.minimum(np.maximum(share, 0), 1)
    squares: Array = (x - share * end_x) ** 2 + (y - share * end_y) ** 2
    return squares

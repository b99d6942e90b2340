"""Edge collapses in bulk: each round moves many points, no two of them neighbours, onto others.

A *point* is a position, and its *vertices* are the sets of attributes that meet there. Points
move whole, so seams stay shut, and those on open borders stay put, so no hole opens or grows.
"""

import numpy as np

from stillmesh.core.arrays import Array, dots, run_starts

_NEXT = [1, 2, 0]
_TURNS = np.arange(3)[:, None]
# A quadric is the upper triangle of a symmetric 4x4 matrix.
_ROWS, _COLUMNS = np.triu_indices(4)
_TWICE = np.where(_ROWS == _COLUMNS, 1.0, 2.0)
_TERMS = len(_ROWS) + 1
_LEAST_COSINE = 0.2  # between a triangle's normals before and after a move
_TINY = 1e-300
_AT_ONCE = 4096  # triangles, so that the temporaries stay in cache


class Collapser:
    """A mesh that gets coarser with each `propose` and `collapse`.

    Attributes:
        features: (V, D) coordinates of the vertices: the position, then scaled attributes.
        point_of: (V,) the point at which each vertex now lies.
        corners: (3, T) vertices of the remaining triangles.
        heir: (P,) the remaining point that each point has gone into.
        free: (P,) whether a point remains and may move.
        costs: (P,) the squared error of each point's last proposed move; NaN before its first.
    """

    def __init__(self, features: Array, point_of: Array, corners: Array, spatial: int) -> None:
        """The first `spatial` features say where things are, and the rest how they look."""
        self._spatial = spatial
        self.features, self.point_of = features.copy(), point_of.copy()
        self.corners = corners.copy(order="C")
        count = int(point_of.max()) + 1
        self.heir, self._target = np.arange(count), np.arange(count)
        self.costs = np.full(count, np.nan)
        self._places = np.empty((count, 3))
        self._places[point_of] = features[:, :3]
        padded = np.concatenate([self._places, np.ones((count, 1))], axis=1)
        self._monomials = np.ascontiguousarray(padded[:, _ROWS] * padded[:, _COLUMNS] * _TWICE)
        self._random = np.random.default_rng(0)
        triangles = point_of[self.corners]
        self._valence = np.bincount(triangles.ravel(), minlength=count)
        borders = _unpaired_edges(triangles)
        self.free = self._valence > 0
        self.free[triangles[borders]] = self.free[triangles[_NEXT][borders]] = False
        seams = borders if count == len(point_of) else _unpaired_edges(self.corners)
        self._quadrics = _quadrics(self._places, triangles, seams)

    def propose(self, limit: float) -> Array:
        """Plan a round among the points not known to cost more than `limit`, a squared length.

        Returns the cost of each planned move; `costs` learns them too.
        """
        triangles = self.point_of[self.corners]
        movers = self._apart(self.free & ~(self.costs > limit), triangles)
        # Each triangle has one mover at most. Its fan lists them with the mover's corner first.
        slots = np.flatnonzero(movers[triangles])
        self._slots = slots
        fan = self.corners.ravel()[(slots + _TURNS * triangles.shape[1]) % triangles.size]
        points = self._fan_points = self.point_of[fan]
        self._movers = np.flatnonzero(movers)
        errors, folds = np.zeros(len(movers)), np.zeros(len(movers), bool)
        if not len(slots):
            return errors[:0]
        self._choose_targets(fan, points, errors)
        targets = self._target[points[0]]
        ahead, behind = targets == points[1], targets == points[2]
        self._shrinks = ahead | behind
        # A vertex becomes the one that it shares a collapsing edge with. Any other lies across a
        # seam from that edge, and takes its own attributes along.
        partner = np.arange(len(self.point_of))
        partner[fan[0, behind]], partner[fan[0, ahead]] = fan[2, behind], fan[1, ahead]
        self._partners = partner[fan[0]]
        staying = np.flatnonzero(~self._shrinks)
        for start in range(0, len(staying), _AT_ONCE):
            part = staying[start : start + _AT_ONCE]
            bends, folded = self._bending(fan[:, part], self._partners[part], targets[part])
            np.maximum.at(errors, points[0, part], bends)
            folds[points[0, part[folded]]] = True
        self.costs[self._movers] = errors[self._movers]
        self._movers = self._movers[~folds[self._movers]]
        return self.costs[self._movers]

    def collapse(self, limit: float) -> None:
        """Make the planned moves that cost no more than `limit`."""
        movers = self._movers[self.costs[self._movers] <= limit]
        if not len(movers):
            return
        moving = np.zeros(len(self.heir), bool)
        moving[movers] = True
        points = self._fan_points
        while True:
            lost = points.compress(self._shrinks & moving[points[0]], axis=1)
            valence = self._valence - np.bincount(lost.ravel(), minlength=len(moving))
            movers = np.flatnonzero(moving)
            targets = self._target[movers]
            np.add.at(valence, targets, valence[movers])
            # A point that lost all its triangles would take a thin or small piece out of sight.
            if not (bare := (valence[lost[1:]] == 0).any(axis=0)).any():
                break
            moving[lost[0, bare]] = False
        self._valence = valence
        self.free[movers] = False
        cells = targets[:, None] * _TERMS + np.arange(_TERMS)
        np.add.at(self._quadrics.ravel(), cells.ravel(), self._quadrics[movers].ravel())
        step = np.arange(len(moving))
        step[movers] = targets
        self.heir = step[self.heir]
        going = moving[points[0]]
        self.corners.ravel()[self._slots[going]] = self._partners[going]
        kept = np.ones(self.corners.shape[1], bool)
        kept[self._slots[going & self._shrinks] % len(kept)] = False
        self.corners = self.corners.compress(kept, axis=1)
        moved = np.flatnonzero(moving[self.point_of])
        self.point_of[moved] = step[self.point_of[moved]]
        self.features[moved, :3] = self._places[self.point_of[moved]]

    def _choose_targets(self, fan: Array, points: Array, errors: Array) -> None:
        """Aim each mover at the neighbour nearest to its planes, and note the mean square."""
        quadrics = self._quadrics.take(points[0], axis=0)
        sums = dots(quadrics[:, :-1], self._monomials.take(points[1], axis=0))
        squares = np.abs(sums) / (quadrics[:, -1] + _TINY)
        edges = self.features.take(fan[0], axis=0) - self.features.take(fan[1], axis=0)
        # Short edges win on flat ground. The jitter lets a point whose best move is refused try
        # another in a later round.
        jitter = 1 + self._random.random(len(squares))
        scores = (squares + 1e-6 * jitter * dots(edges, edges)) * jitter
        least = np.full(len(errors), np.inf)
        np.minimum.at(least, points[0], scores)
        best = np.flatnonzero(scores == least[points[0]])
        self._target[points[0, best]], errors[points[0, best]] = points[1, best], squares[best]

    def _bending(self, fan: Array, partners: Array, targets: Array) -> tuple[Array, Array]:
        """The squared error of swinging triangles about their far edges, and which fold over."""
        here, pivot, end = self.features.take(fan, axis=0)
        there = self.features.take(partners, axis=0)
        there[:, :3] = self._places.take(targets, axis=0)
        # By coordinate from here on: the hinge, the old corner and the new one.
        arms = np.ascontiguousarray((np.stack([end, here, there]) - pivot).transpose(0, 2, 1))
        in_space = np.einsum("idn,jdn->ijn", arms[:, :3], arms[:, :3])
        old, both, new = _across_hinge(in_space)
        folds = (both <= _LEAST_COSINE * np.sqrt(np.abs(old * new))) | (
            new < 1e-10 * in_space[2, 2]
        )
        folds &= old > 1e-12 * in_space[1, 1]  # one without area has no side to fold over to
        if arms.shape[1] > 3:
            whole = in_space + np.einsum("idn,jdn->ijn", arms[:, 3:], arms[:, 3:])
            old, both, new = _across_hinge(whole)
        off_plane = new - both * both / np.maximum(old, 1e-30)
        step = (there - here)[:, : self._spatial]  # a pattern slides no farther than this
        # The swinging corner overstates it: the surface itself moves about half as far.
        return np.minimum(off_plane, dots(step, step)) / 4, folds

    def _apart(self, allowed: Array, triangles: Array) -> Array:
        """Pick many of the allowed points, no two in one triangle."""
        ranks = (1 + self._random.random(len(allowed))) * allowed
        picked = np.zeros(len(allowed), bool)
        for _ in range(3):
            around = ranks[triangles]
            highest = around.max(axis=0)
            winners = ranks > 0
            winners[triangles[around < highest]] = False
            picked |= winners
            decided = winners[triangles].any(axis=0)
            ranks[triangles.compress(decided, axis=1)] = 0
            triangles = triangles.compress(~decided & (highest > 0), axis=1)
        return picked


def _across_hinge(products: Array) -> tuple[Array, Array, Array]:
    """From (3, 3, N) dot products, those of the last two vectors at right angles to the first."""
    across = products[1:, 1:] - products[1:, :1] * (products[:1, 1:] / (products[0, 0] + _TINY))
    return across[0, 0], across[0, 1], across[1, 1]


def _unpaired_edges(triangles: Array) -> Array:
    """Mark the (3, T) edges, from each corner to the next, that no edge runs back along."""
    starts, ends = triangles.ravel(), triangles[_NEXT].ravel()
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    order = np.argsort(keys)
    runs = run_starts(keys[order])
    balance = np.add.reduceat(np.sign(ends - starts)[order], runs)
    unpaired = np.empty(len(keys), bool)
    unpaired[order] = np.repeat(balance != 0, np.diff(runs, append=len(keys)))
    return unpaired.reshape(triangles.shape)


def _quadrics(places: Array, triangles: Array, seams: Array) -> Array:
    """(P, 11): each point's weighted sum of squared distances to planes, and the total weight."""
    quadrics = np.zeros((_TERMS, len(places)))

    def add(normals: Array, weights: Array, points: Array) -> None:
        normals = normals / np.sqrt(dots(normals, normals) + _TINY)[:, None]
        planes = np.concatenate([normals.T, -dots(normals, places[points[0]])[None]])
        terms = np.concatenate([planes[_ROWS] * planes[_COLUMNS] * weights, weights[None]])
        for sums, term in zip(quadrics, terms, strict=True):
            sums += np.bincount(points.ravel(), np.concatenate([term] * len(points)), len(sums))

    a, b, c = places.take(triangles, axis=0)
    normals = np.cross(b - a, c - a)
    # By length rather than area, or a low wall would count for nothing beside a wide floor.
    add(normals, dots(normals, normals) ** 0.25, triangles)
    if seams.any():  # a plane that stands on each seam keeps it from wandering over the surface
        ends = np.stack([triangles[seams], triangles[_NEXT][seams]])
        edges = places[ends[1]] - places[ends[0]]
        add(np.cross(edges, normals[np.nonzero(seams)[1]]), np.sqrt(dots(edges, edges)), ends)
    return np.ascontiguousarray(quadrics.T)

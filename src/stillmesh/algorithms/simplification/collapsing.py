"""Edge collapses in bulk: each round moves many points, no two of them neighbours, onto others.

Points move whole, so seams stay shut. Those on open borders stay put, so no hole opens or grows.
"""

import numpy as np

from stillmesh.algorithms.simplification.deviation import Lineage
from stillmesh.algorithms.simplification.planar import (
    NEXT,
    TINY,
    blocks,
    dot,
    gather,
    match_edges,
    renumber,
)
from stillmesh.algorithms.simplification.quadrics import mean_squares, quadrics_of
from stillmesh.algorithms.simplification.surface import Surface
from stillmesh.core.arrays import Array

_LEAST_COSINE = 0.2  # between a triangle's normals before and after a move
_FLAT = 1e-8  # a mean squared distance, in squared diagonals


class Collapser:
    """Meshes that get coarser with each `propose` and `collapse`, from one level to the next.

    What happens to a mesh never depends on the others, or the same mesh could give two pictures.

    Attributes:
        surface: The meshes as they were when this level was begun.
        owners: (P,) the mesh of each point.
        free: (P,) whether a point remains and may move.
        costs: (P,) the squared error of each point's last proposed move; NaN before its first.
        placed: (P,) the number that each point had at the start.
        styled: (V,) the number that each vertex had at the start.
        point_of: (V,) the point at which each vertex now lies.
    """

    def __init__(
        self, features: Array, point_of: Array, corners: Array, owners: Array, spatial: int
    ) -> None:
        """The first `spatial` of (D, V) features say where things are; the rest, how they look."""
        self._spatial, self.owners = spatial, owners
        self.placed, self.styled = np.arange(len(owners)), np.arange(len(point_of))
        self._places = np.empty((3, len(owners)), np.float32)
        self._places[:, point_of] = features[:3]
        self.costs = np.full(len(owners), np.nan, np.float32)
        self._seeds = (self.placed - np.searchsorted(owners, owners) + 1).astype(np.uint32)
        self._begin(features, point_of, corners)
        points, borders = self.surface.points, self.surface.edges[1]
        self.free = self._valence > 0
        self.free[points[borders]] = self.free[points[NEXT][borders]] = False
        seams = borders if len(owners) == len(point_of) else match_edges(corners)[1]
        self._quadrics = quadrics_of(self._places, points, seams)

    def _begin(self, features: Array, point_of: Array, corners: Array) -> None:
        points = (
            corners if np.array_equal(point_of, np.arange(len(point_of))) else point_of[corners]
        )
        self.surface = Surface(features, corners, points)
        self._features, self.point_of = features.copy(), point_of
        self._corners, self._points = corners.copy(), points.copy()
        self._sources = np.arange(corners.shape[1])
        self._heirs = np.arange(len(self.owners))
        self._valence = np.bincount(points.ravel(), minlength=len(self.owners))
        self._resting: list[tuple[Array, Array]] = []

    def triangle_counts(self, meshes: int) -> Array:
        """How many triangles each mesh has now, or 0 if it rests."""
        firsts = np.searchsorted(self.owners, np.arange(meshes + 1))
        # Points are in no order within a mesh, but each mesh's are above those of the one before.
        return np.diff(np.searchsorted(self._points[0], firsts))

    def rest(self, meshes: Array) -> None:
        """Leave the marked meshes as they are for the remainder of this level."""
        resting = meshes[self.owners[self._points[0]]]
        self._resting.append((self._sources[resting], self._corners.compress(resting, axis=1)))
        self._keep(np.flatnonzero(~resting))

    def result(self) -> tuple[Surface, Lineage]:
        """The meshes once all rest, and how they came from `surface`."""
        sources, corners = (np.concatenate(x, axis=-1) for x in zip(*self._resting, strict=True))
        order = np.argsort(sources, kind="stable")
        corners = gather(corners, order)
        coarse = Surface(self._features, corners, self.point_of[corners])
        return coarse, Lineage(self._heirs, sources[order], self._places, self.owners)

    def next_level(self, corners: Array) -> None:
        """Begin again from these of the result's triangles, and drop what they do not use."""
        vertices, vertex_numbers = renumber(len(self.point_of), corners)
        points, point_numbers = renumber(len(self.owners), self.point_of[vertices])
        self.styled, self.placed = self.styled[vertices], self.placed[points]
        self.owners, self.free = self.owners[points], self.free[points]
        self.costs, self._seeds = self.costs[points], self._seeds[points]
        self._places, self._quadrics = gather(self._places, points), gather(self._quadrics, points)
        point_of = point_numbers[self.point_of[vertices]]
        self._begin(gather(self._features, vertices), point_of, vertex_numbers[corners])

    def propose(self, limits: Array) -> Array:
        """Plan a round among the points not known to cost more than their mesh's squared limit.

        Returns the points that can move; `costs` learns what that would cost.
        """
        working = limits[self.owners]
        ranks = self._shuffle(working >= 0)
        movers = _apart(
            ranks * (self.free & ~(self.costs > working) & (working >= 0)), self._points
        )
        # Each triangle has one mover at most. Its fan lists them with the mover's corner first.
        self._slots = slots = np.flatnonzero(movers.take(self._points, mode="wrap"))
        count = self._points.shape[1]
        turns = [slots + turn * count for turn in range(3)]
        fan = [self._corners.take(turn, mode="wrap") for turn in turns]
        points = self._fan_points = [self.point_of[row] for row in fan]
        del turns
        self._targets, errors = self._choose_targets(fan, points, ranks)
        targets = self._targets[points[0]]
        ahead, behind = np.flatnonzero(targets == points[1]), np.flatnonzero(targets == points[2])
        self._shrinking = np.concatenate([ahead, behind])
        # A vertex becomes the one that it shares a collapsing edge with. Any other lies across a
        # seam from that edge, and takes its own attributes along.
        partner = np.arange(len(self.point_of))
        partner[fan[0][behind]], partner[fan[0][ahead]] = fan[2][behind], fan[1][ahead]
        self._partners = partner[fan[0]]
        staying = np.flatnonzero((targets != points[1]) & (targets != points[2]))
        folds = np.zeros(len(movers), bool)
        for block in blocks(len(staying)):
            part = staying[block]
            corners = [row[part] for row in fan]
            bends, folded = self._bending(corners, self._partners[part], targets[part])
            np.maximum.at(errors, points[0][part], bends)
            folds[points[0][part[folded]]] = True
        np.copyto(self.costs, errors, where=movers)
        return np.flatnonzero(movers & ~folds)

    def collapse(self, movers: Array) -> None:
        """Make the planned moves of these points."""
        moving = np.zeros(len(self.owners), bool)
        moving[movers] = True
        points = self._fan_points
        while True:
            shrunk = self._shrinking[moving[points[0][self._shrinking]]]
            lost = np.stack([row[shrunk] for row in points])
            valence = self._valence - np.bincount(lost.ravel(), minlength=len(moving))
            targets = self._targets[movers]
            np.add.at(valence, targets, valence[movers])
            # A point that lost all its triangles would take a thin or small piece out of sight.
            if not (bare := (valence[lost[1:]] == 0).any(axis=0)).any():
                break
            moving[lost[0, bare]] = False
            movers = np.flatnonzero(moving)
        self._valence = valence
        self.free[movers] = False
        for sums, passed_on in zip(self._quadrics, gather(self._quadrics, movers), strict=True):
            np.add.at(sums, targets, passed_on)
        step = np.arange(len(moving))
        step[movers] = targets
        self._heirs = step[self._heirs]
        going = np.flatnonzero(moving[points[0]])
        slots, partners = self._slots[going], self._partners[going]
        self._corners.ravel()[slots] = partners
        self._points.ravel()[slots] = step[points[0][going]]
        carried = partners[moving[self.point_of[partners]]]
        self.point_of = step[self.point_of]
        self._features[:3, carried] = gather(self._places, self.point_of[carried])
        kept = np.ones(self._points.shape[1], bool)
        kept[self._slots[shrunk] % len(kept)] = False
        self._keep(np.flatnonzero(kept))
        del self._slots, self._fan_points, self._partners, self._shrinking, self._targets

    def _keep(self, triangles: Array) -> None:
        self._corners = gather(self._corners, triangles)
        self._points, self._sources = gather(self._points, triangles), self._sources[triangles]

    def _shuffle(self, working: Array) -> Array:
        """A random number above 0 for each point, and no two alike within a mesh."""
        seeds = self._seeds * np.uint32(0x7FEB352D)
        seeds ^= seeds >> 15
        seeds *= np.uint32(0x846CA68B)
        seeds ^= seeds >> 16
        np.copyto(self._seeds, seeds, where=working)
        return seeds

    def _choose_targets(
        self, fan: list[Array], points: list[Array], ranks: Array
    ) -> tuple[Array, Array]:
        """For each point that moves, the neighbour nearest to its planes, and the mean square."""
        # A score and its place in the fan share an integer, so that one minimum finds both.
        best = np.full(len(ranks), np.iinfo(np.int64).max)
        squares, noise = np.empty(len(fan[0]), np.float32), ranks.astype(np.uint16)
        for part in blocks(len(squares)):
            here, there = points[0][part], points[1][part]
            scores = mean_squares(gather(self._quadrics, here), gather(self._places, there))
            squares[part] = scores
            # The jitter lets a point whose best move is refused try another in a later round.
            jitter = 1 + (noise[here] + noise[there]) * np.float32(2**-16)
            if len(flat := np.flatnonzero(scores < _FLAT)):  # there, short edges win
                edges = gather(self._features, fan[0][part][flat])
                edges -= gather(self._features, fan[1][part][flat])
                scores[flat] += 1e-6 * jitter[flat] * dot(edges, edges)
            scores *= jitter
            packed = scores.view(np.int32).astype(np.int64) << 32
            np.minimum.at(best, here, packed + np.arange(part.start, part.start + len(here)))
        movers = np.flatnonzero(best < np.iinfo(np.int64).max)
        chosen = best[movers] & 0xFFFFFFFF
        targets, errors = np.zeros(len(ranks), np.intp), np.zeros(len(ranks), np.float32)
        targets[movers], errors[movers] = points[1][chosen], squares[chosen]
        return targets, errors

    def _bending(self, fan: list[Array], partners: Array, targets: Array) -> tuple[Array, Array]:
        """The squared error of swinging triangles about their far edges, and which fold over."""
        old, pivot, hinge = (gather(self._features, row) for row in fan)
        new = np.concatenate([gather(self._places, targets), gather(self._features[3:], partners)])
        step = new[: self._spatial] - old[: self._spatial]  # a pattern slides no farther than this
        for arm in (old, hinge, new):
            arm -= pivot
        flat_old, flat_new = _across_hinge(hinge[:3], old[:3], new[:3])
        was, now = dot(flat_old, flat_old), dot(flat_new, flat_new)
        folds = dot(flat_old, flat_new) <= _LEAST_COSINE * np.sqrt(was) * np.sqrt(now)
        folds |= now < 1e-10 * dot(new[:3], new[:3])
        folds &= was > 1e-12 * dot(old[:3], old[:3])  # one without area has no side to fold over to
        old, new = _across_hinge(hinge, old, new) if len(old) > 3 else (flat_old, flat_new)
        new -= old * (dot(old, new) / (dot(old, old) + TINY))
        # The swinging corner overstates it: the surface itself moves about half as far.
        return np.minimum(dot(new, new), dot(step, step)) / 4, folds


def _across_hinge(hinge: Array, *arms: Array) -> list[Array]:
    """The part of each (D, N) arm that is at right angles to the hinge."""
    scale = 1 / (dot(hinge, hinge) + TINY)
    return [arm - hinge * (dot(arm, hinge) * scale) for arm in arms]


def _apart(ranks: Array, triangles: Array) -> Array:
    """Pick many of the points whose rank is not 0, no two in one triangle."""
    picked = np.zeros(len(ranks), bool)
    for last in (False, False, True):
        highest = ranks.take(triangles, mode="wrap").max(axis=0)
        tops = np.zeros(len(ranks), ranks.dtype)
        for row in triangles:
            np.maximum.at(tops, row, highest)
        winners = (tops == ranks) & (ranks > 0)
        picked |= winners
        if not last:
            # Two points that are still undecided may share only a triangle without a winner.
            decided = winners.take(triangles, mode="wrap").any(axis=0)
            ranks[gather(triangles, np.flatnonzero(decided))] = 0
            triangles = gather(triangles, np.flatnonzero(~decided & (highest > 0)))
    return picked

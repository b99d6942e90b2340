"""A robot's joints, and the forward kinematics of many sets of joint values at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, Vector, ranks_among_equals


class Coordinate(NamedTuple):
    """One number of a robot's state, as `model.joints` lists it."""

    name: str
    low: float
    high: float
    rest: float = 0.0


class Joint(NamedTuple):
    """A hinge or slider that moves a node, in the node's own space, away from its rest pose."""

    node: int
    coordinate: int  # the one that drives it; a mimic joint shares another joint's
    slides: bool
    axis: Vector  # of unit length
    pivot: Vector = (0.0, 0.0, 0.0)
    multiplier: float = 1.0


class Kinematics:
    """The joints of a rig. Several joints of one node apply in the order they are listed."""

    def __init__(
        self, coordinates: Sequence[Coordinate] = (), joints: Sequence[Joint] = ()
    ) -> None:
        self.coordinates, self.joints = tuple(coordinates), tuple(joints)
        self.indices = {coordinate.name: index for index, coordinate in enumerate(coordinates)}
        self.rest = np.array([coordinate.rest for coordinate in coordinates], np.float64)
        if not joints:
            return
        nodes, self._drivers, self._slides, axes, pivots, self._multipliers = map(
            np.array, zip(*joints, strict=True)
        )
        # A joint's matrix is the identity, plus these two times sin and 1 - cos of its angle
        # (Rodrigues' formula). For a slider the first is multiplied by the distance.
        self._first = np.zeros((len(nodes), 4, 4))
        self._first[:, :3, :3] = np.cross(np.eye(3), axes[:, None])
        self._first[:, :3, 3] = np.cross(pivots, axes)
        self._first[self._slides] = 0
        self._first[self._slides, :3, 3] = axes[self._slides]
        self._second = self._first @ self._first
        # Each round moves a node at most once, so that it is a single array operation.
        ranks = ranks_among_equals(nodes)
        rounds = (np.flatnonzero(ranks == rank) for rank in range(ranks.max() + 1))
        self._rounds = [(members, nodes[members]) for members in rounds]

    def move(self, local: Array, values: Array) -> None:
        """Apply (P, J) joint values to (P, N, 4, 4) local matrices at rest, in place."""
        if not self.joints:
            return
        amounts = (values - self.rest).take(self._drivers, axis=1) * self._multipliers
        sines = np.where(self._slides, amounts, np.sin(amounts))[..., None, None]
        motions = sines * self._first + (1 - np.cos(amounts))[..., None, None] * self._second
        motions += np.eye(4)
        for members, nodes in self._rounds:
            local[:, nodes] = local.take(nodes, axis=1) @ motions.take(members, axis=1)


NO_JOINTS = Kinematics()

"""The direction along which opaque things are sorted, so that the nearest are drawn first."""

import math
from operator import mul
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.view import View, power_below

_STEPS = 8  # to which each component of a direction is rounded


class DepthOrder(NamedTuple):
    """Depth along a direction, from a plane across it."""

    forward: tuple[float, ...]
    start: float

    @staticmethod
    def of(view: View, distance: float = 0.0) -> "DepthOrder":
        """For a view whose content is at least `distance` away.

        From afar it is rounded, so that a moving camera keeps one order for many frames. It is
        still a function of the camera alone.
        """
        forward = view.forward.tolist()
        if distance:
            forward = [round(value * _STEPS) / _STEPS for value in forward]
        start = sum(map(mul, forward, view.eye.tolist()))
        if distance > 1e-9 * abs(start):
            step = power_below(distance)
            start = math.floor(start / step) * step
        return DepthOrder(tuple(forward), start)

    def keys(self, boxes: Array) -> Array:
        """16 bits that sort (6, N) boxes by their far sides.

        So the ground and other backdrops come last, and are mostly hidden.
        """
        weights = [min(f, 0) for f in self.forward] + [max(f, 0) for f in self.forward]
        depths = np.abs(np.einsum("i,ij->j", weights, boxes) - self.start).astype(np.float32)
        keys: Array = (depths.view(np.uint32) >> 15).astype(np.uint16)
        return keys

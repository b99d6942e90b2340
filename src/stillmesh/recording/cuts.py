"""The planes of `Frame.clip`."""

import math
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, Vector
from stillmesh.core.checks import as_direction, as_list, as_vector

MOST_CUTS = 8
Cuts = tuple[tuple[Vector, Vector], ...]  # a point and a normal for each plane


def check_cuts(clip: Any) -> Cuts:
    planes = [] if clip is None else as_list(clip, "clip")
    if len(planes) > MOST_CUTS:
        raise ValueError(f"clip has {len(planes)} planes, and the limit is {MOST_CUTS}. Use fewer.")
    checked = []
    for number, plane in enumerate(planes):
        if not isinstance(plane, tuple | list | np.ndarray) or len(plane) != 2:
            raise ValueError(
                f"clip[{number}] is {plane!r:.60}, expected (point, normal). "
                "For one plane, write clip=[(point, normal)]."
            )
        point = as_vector(plane[0], f"the point of clip[{number}]")
        checked.append((point, as_direction(plane[1], f"the normal of clip[{number}]")))
    return tuple(checked)


def unit_normal(normal: Vector) -> Array:
    return np.array([value / math.hypot(*normal) for value in normal])


def are_kept(cuts: Cuts, points: Array) -> Array:
    """Mark the (N, 3) points that no plane removes. One that lies on a plane is kept."""
    kept = np.ones(len(points), bool)
    for point, normal in cuts:
        rounding = 1e-12 * np.abs(points).max(axis=1, initial=1)
        kept &= (points - point) @ unit_normal(normal) <= rounding
    return kept

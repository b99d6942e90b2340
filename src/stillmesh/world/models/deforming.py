"""Where skinned and morphed vertices end up: exactly, or as a box that costs no pass over them."""

from collections.abc import Sequence

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.meshes.geometry import Geometry, extras_of


def deformed_positions(geometry: Geometry, joints: Array | None, weights: Array | None) -> Array:
    """The (V, 3) positions that the GPU arrives at for one pose."""
    extras = extras_of(geometry)
    points: Array = geometry.positions.astype(np.float64)
    if weights is not None and extras.morph_positions is not None:
        for target in np.flatnonzero(weights).tolist():
            points += np.float64(weights[target]) * extras.morph_positions[target]
    if joints is None or extras.joints is None or extras.weights is None:
        return points
    skinned = np.zeros_like(points)
    for slot in range(4):
        matrices = joints.take(extras.joints[:, slot], axis=0)
        moved = np.einsum("vij,vj->vi", matrices[:, :, :3], points) + matrices[:, :, 3]
        skinned += moved * extras.weights[:, slot, None]
    return skinned


class DeformBounds:
    """The box of the vertices that each joint pulls, and how far each morph target moves any."""

    def __init__(self, geometry: Geometry) -> None:
        extras = extras_of(geometry)
        self.joints = np.zeros(1, np.intp)
        low, high = geometry.bounds[:, None]
        if extras.joints is not None and extras.weights is not None:
            vertices, slots = np.nonzero(extras.weights)
            self.joints, which = np.unique(extras.joints[vertices, slots], return_inverse=True)
            low, high = np.full((2, len(self.joints), 3), [[[np.inf]], [[-np.inf]]])
            for axis in range(3):
                coordinates = geometry.positions[vertices, axis].astype(np.float64)
                np.minimum.at(low[:, axis], which, coordinates)
                np.maximum.at(high[:, axis], which, coordinates)
        self.centers, self.extents = (low + high) / 2, (high - low) / 2
        offsets = np.zeros((0, 1, 3)) if extras.morph_positions is None else extras.morph_positions
        ranges = [(target.min(axis=0), target.max(axis=0)) for target in offsets]
        low, high = np.array(ranges, np.float64).reshape(-1, 2, 3).transpose(1, 0, 2)
        self.morph_centers, self.morph_extents = (low + high) / 2, (high - low) / 2

    def boxes(self, joints: Array | None, weights: Array | None) -> Array:
        """(P, 6) boxes around the vertices, for (P, J, 3, 4) joints and (P, targets) weights.

        A skinned vertex is an average of where its joints take it, so it stays among their boxes.
        """
        centers, extents = self.centers[None], self.extents[None]
        if weights is not None:
            centers = centers + (weights @ self.morph_centers)[:, None]
            extents = extents + (np.abs(weights) @ self.morph_extents)[:, None]
        centers, extents = centers.T, extents.T  # by axis, joint and pose from here on
        if joints is not None:
            centers, extents = _moved(centers, extents, joints.take(self.joints, axis=1))
        return np.concatenate([(centers - extents).min(axis=1), (centers + extents).max(axis=1)]).T


def skinned_boxes(parts: Sequence[DeformBounds], joints: Array) -> Array:
    """(parts, P, 6): what `boxes` gives for each of several parts that only one skin bends."""
    centers = np.concatenate([each.centers for each in parts]).T[..., None]
    extents = np.concatenate([each.extents for each in parts]).T[..., None]
    used = np.concatenate([each.joints for each in parts])
    centers, extents = _moved(centers, extents, joints.take(used, axis=1))
    starts = np.cumsum([0, *(len(each.joints) for each in parts[:-1])])
    low = np.minimum.reduceat(centers - extents, starts, axis=1)
    high = np.maximum.reduceat(centers + extents, starts, axis=1)
    return np.concatenate([low, high]).transpose(1, 2, 0)


def _moved(centers: Array, extents: Array, joints: Array) -> tuple[Array, Array]:
    """Boxes by axis, joint and pose, after (P, J, 3, 4) joints have moved them."""
    x, y, z, offset = np.ascontiguousarray(joints.T, np.float64)
    extents = abs(x) * extents[0] + abs(y) * extents[1] + abs(z) * extents[2]
    return x * centers[0] + y * centers[1] + z * centers[2] + offset, extents

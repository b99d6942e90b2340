"""Rays against boxes and triangles. Distances are multiples of each ray's direction."""

from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, dots
from stillmesh.core.boxes import morton_codes

_FAN = 16
_CHILDREN = np.arange(_FAN)
# So that rounding lets no ray slip between two triangles, or past a box with no thickness.
_EDGE_SLACK, _BOX_SLACK = 1e-9, 1e-6


class Crossings(NamedTuple):
    """Each place where a ray passes through a triangle."""

    ray: Array
    triangle: Array
    distance: Array
    weights: Array  # (N, 3), of the triangle's corners
    front: Array  # whether the ray meets its counter-clockwise side


def box_spans(boxes: Array, origins: Array, directions: Array) -> tuple[Array, Array]:
    """Where (3, N) lines enter and leave (6, N) boxes; they miss where `enter > leave`.

    One line for all the boxes may be given as (3, 1).
    """
    low, high = boxes[:3] - origins, boxes[3:] - origins
    slack = _BOX_SLACK * np.maximum(np.abs(low), np.abs(high)).max(axis=0)
    with np.errstate(over="ignore"):
        steps = 1 / np.where(directions == 0, 1e-200, directions)
        low, high = (low - slack) * steps, (high + slack) * steps
    return np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)


class TriangleTree:
    """A bounding volume hierarchy over a mesh's triangles. It does not keep the mesh alive.

    Node `n` of a level covers nodes `16n` to `16n + 15` of the next, and the last covers triangles.
    """

    def __init__(self, positions: Array, triangles: Array) -> None:
        """There must be at least one triangle."""
        boxes = np.empty((6, len(triangles)), positions.dtype)
        for axis in range(3):
            corners = positions[:, axis][triangles.T.copy()]
            boxes[axis], boxes[axis + 3] = corners.min(axis=0), corners.max(axis=0)
        centres = np.add(boxes[:3], boxes[3:], dtype=np.float64)
        self._order = np.argsort(morton_codes(centres)).astype(np.uint32)
        boxes = boxes.take(self._order, axis=1)
        self._levels: list[Array] = []
        while boxes.shape[1] > _FAN:
            starts = np.arange(0, boxes.shape[1], _FAN)
            low = np.minimum.reduceat(boxes[:3], starts, axis=1)
            boxes = np.concatenate([low, np.maximum.reduceat(boxes[3:], starts, axis=1)])
            self._levels.insert(0, boxes)

    def cast(
        self, positions: Array, triangles: Array, origins: Array, directions: Array
    ) -> Crossings:
        """All crossings of (3, R) lines, ahead of their origins or behind, with the tree's mesh."""
        rays = np.arange(origins.shape[1])
        nodes = np.zeros_like(rays)
        for boxes in self._levels:
            rays, nodes = _children(rays, nodes, boxes.shape[1])
            enter, leave = box_spans(boxes[:, nodes], origins[:, rays], directions[:, rays])
            rays, nodes = rays[enter <= leave], nodes[enter <= leave]
        rays, nodes = _children(rays, nodes, len(self._order))
        tested = self._order[nodes]
        a, b, c = positions[triangles[tested].T].astype(np.float64)
        along, to_b, to_c, start = directions.T[rays], b - a, c - a, origins.T[rays] - a
        normals, swept = np.cross(to_b, to_c), np.cross(start, along)
        facing = -dots(normals, along)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            u, v = dots(swept, to_c) / facing, -dots(swept, to_b) / facing
            weights = np.stack([1 - u - v, u, v], axis=1)
        hit = (weights >= -_EDGE_SLACK).all(axis=1)
        distances = dots(start[hit], normals[hit]) / facing[hit]
        return Crossings(rays[hit], tested[hit], distances, weights[hit], facing[hit] > 0)


def _children(rays: Array, nodes: Array, count: int) -> tuple[Array, Array]:
    below = (nodes[:, None] * _FAN + _CHILDREN).ravel()
    return np.repeat(rays, _FAN)[below < count], below[below < count]

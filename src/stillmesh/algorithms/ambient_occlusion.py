"""How much of its surroundings each vertex sees blocked, by rays cast with Embree."""

from collections.abc import Iterable, Iterator

import numpy as np

from stillmesh.algorithms.normals import unit_rows
from stillmesh.core.arrays import Array
from stillmesh.errors import import_extra

_RAYS_AT_ONCE = 1 << 15
# Rays start above the surface by this share of its coordinates, to clear float32's rounding.
_LIFT = 8e-6
# The steps of the R2 sequence, which covers a square evenly however few of its points are used.
_STEPS = np.array([[0.7548776662466927], [0.5698402909980532]])


class Occluders:
    """Triangles that block rays from either side. Coordinates should be near the origin."""

    def __init__(self, meshes: Iterable[tuple[Array, Array]]) -> None:
        """`meshes` yields (V, 3) positions with (T, 3) triangles."""
        scenes, construction = (
            import_extra(f"embreex.{name}", "ao", "Baking ambient occlusion")
            for name in ("rtcore_scene", "mesh_construction")
        )
        self._scene = scenes.EmbreeScene(robust=True)
        for positions, triangles in meshes:
            construction.TriangleMesh(
                self._scene, positions.astype(np.float32), triangles.astype(np.int32)
            )

    def blocked(self, origins: Array, directions: Array, distance: float) -> Array:
        """Mark the (N, 3) float32 rays that meet anything within `distance`."""
        reach = np.full(len(origins), min(distance, 1e37), np.float32)
        hit: Array = self._scene.run(origins, directions, dists=reach, query="OCCLUDED") != -1
        return hit


def occlusion(
    positions: Array, triangles: Array, occluders: Occluders, rays: int, distance: float
) -> Iterator[tuple[Array, Array]]:
    """Yield batches of vertices, with the cosine-weighted share of each one's rays that is blocked.

    A vertex's rays leave from the triangles around it, shared out by their angles there. So a
    convex mesh never shades itself, and a vertex in a crease is on the right side of both walls.
    """
    corners = positions[triangles]
    ahead, behind = corners[:, [1, 2, 0]] - corners, corners[:, [2, 0, 1]] - corners
    normals = np.cross(ahead[:, 0], behind[:, 0])
    areas = np.linalg.norm(normals, axis=1, keepdims=True)
    angles = (np.arctan2(areas, (ahead * behind).sum(axis=2)) * (areas > 0)).ravel()
    order = np.argsort(triangles.ravel(), kind="stable")
    order = order[angles[order] > 1e-6]
    turned = np.cumsum(angles[order])
    totals = np.bincount(triangles.ravel()[order], angles[order])
    vertices = np.flatnonzero(totals)
    totals = totals[vertices]
    last = np.searchsorted(triangles.ravel()[order], vertices, "right") - 1
    frames = _frames(unit_rows(normals))
    starts = _starts(corners, (ahead + behind) / 3, frames[:, 2]).reshape(-1, 3)
    shares, pattern = (np.arange(rays) + 0.5) / rays, _hemisphere(rays)
    step = max(1, _RAYS_AT_ONCE // rays)
    for first in range(0, len(vertices), step):
        part = slice(first, first + step)
        around = turned[last[part], None] - totals[part, None] * shares
        corner = order[np.searchsorted(turned, around)]
        directions = np.einsum("rk,vrki->vri", pattern, frames.take(corner // 3, axis=0))
        origins = starts.take(corner.ravel(), axis=0)
        blocked = occluders.blocked(origins, directions.reshape(-1, 3), distance)
        yield vertices[part], blocked.reshape(-1, rays).mean(axis=1)


def _hemisphere(count: int) -> Array:
    """(N, 3) cosine-weighted directions about +Z."""
    spread, turn = (0.5 + _STEPS * np.arange(count)) % 1
    radii = np.sqrt((np.argsort(np.argsort(spread)) + 0.5) / count)
    angles = 2 * np.pi * turn
    columns = radii * np.cos(angles), radii * np.sin(angles), np.sqrt(1 - radii**2)
    return np.stack(columns, axis=1).astype(np.float32)


def _frames(normals: Array) -> Array:
    """(T, 3, 3): two tangents and the normal. Triangles of one plane get the same."""
    aside = np.where(np.abs(normals[:, :1]) < 0.83, (1, 0, 0), (0, 1, 0))
    tangents = unit_rows(np.cross(normals, aside))
    return np.stack([tangents, np.cross(normals, tangents), normals], axis=1)


def _starts(corners: Array, inward: Array, normals: Array) -> Array:
    """(T, 3, 3) points just inside each corner, and just off the surface."""
    lifts = _LIFT * np.abs(corners).max(axis=(1, 2), keepdims=True)
    lengths = np.linalg.norm(inward, axis=2, keepdims=True) + 1e-300
    shares = np.clip(16 * lifts / lengths, 1e-3, 0.25)
    starts: Array = corners + inward * shares + normals[:, None] * lifts
    return starts.astype(np.float32)

"""Error quadrics: for each point, a weighted sum of squared distances to planes.

They are (11, P): the upper triangle of a symmetric 4x4 matrix, then the total weight. The sums
nearly cancel, so they need float64.
"""

import numpy as np

from stillmesh.algorithms.simplification.planar import NEXT, blocks, cross, dot, gather
from stillmesh.core.arrays import Array

_ROWS, _COLUMNS = np.triu_indices(4)
_TWICE = np.where(_ROWS == _COLUMNS, 1.0, 2.0)[:, None]
_TINY = 1e-300


def quadrics_of(places: Array, triangles: Array, seams: Array) -> Array:
    """The quadrics of (3, P) points, from their triangles and the (3, T) edges that are seams."""
    places = places.astype(np.float64)
    quadrics = np.zeros((len(_ROWS) + 1, places.shape[1]))

    def add(normals: Array, weights: Array, points: Array) -> None:
        normals /= np.sqrt(dot(normals, normals) + _TINY)
        planes = np.concatenate([normals, -dot(normals, gather(places, points[0]))[None]])
        terms = [*(planes[_ROWS] * planes[_COLUMNS] * _TWICE * weights), weights]
        # In the order of the triangles, so that rounding does not depend on where a block ends.
        points, repeats = points.T.ravel(), len(points)
        for sums, term in zip(quadrics, terms, strict=True):
            np.add.at(sums, points, term.repeat(repeats))

    def normals_of(points: Array) -> Array:
        a, b, c = (gather(places, row) for row in points)
        return cross(b - a, c - a)

    for part in blocks(triangles.shape[1]):
        normals = normals_of(triangles[:, part])
        # By length rather than area, or a low wall would count for nothing beside a wide floor.
        add(normals, np.sqrt(np.sqrt(dot(normals, normals))), triangles[:, part])
    # A plane that stands on each seam keeps it from wandering over the surface.
    corners, faces = np.nonzero(seams)
    for part in blocks(len(faces)):
        corner, face = corners[part], faces[part]
        ends = np.stack([triangles[corner, face], triangles[np.take(NEXT, corner), face]])
        edges = gather(places, ends[1]) - gather(places, ends[0])
        add(cross(edges, normals_of(gather(triangles, face))), np.sqrt(dot(edges, edges)), ends)
    return quadrics


def mean_squares(quadrics: Array, places: Array) -> Array:
    """The mean squared distance from each of (3, N) places to the planes of its quadric."""
    x, y, z = places.astype(np.float64)
    xx, xy, xz, xw, yy, yz, yw, zz, zw, ww, weight = quadrics
    sums = x * (x * xx + y * xy + z * xz + xw) + y * (y * yy + z * yz + yw) + z * (z * zz + zw) + ww
    squares: Array = (np.abs(sums) / (weight + _TINY)).astype(np.float32)
    return squares

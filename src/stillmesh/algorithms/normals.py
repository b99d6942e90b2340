"""Vertex normals."""

import numpy as np

from stillmesh.core.arrays import Array

_SAME_DIRECTION = np.cos(np.radians(0.5))


def unit_rows(vectors: Array) -> Array:
    """Scale (N, 3) rows to length 1. Rows of length 0 stay 0."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    lengths[lengths == 0] = 1
    unit: Array = (vectors / lengths[:, None]).astype(np.float32)
    return unit


def smooth_normals(positions: Array, triangles: Array) -> Array:
    """(V, 3) unit normals, averaged by area. A vertex with no area around it points up."""
    a, b, c = positions.astype(np.float64)[triangles.T]
    faces = np.cross(b - a, c - a)
    sums = [
        np.bincount(triangles.ravel(), np.repeat(faces[:, axis], 3), len(positions))
        for axis in range(3)
    ]
    normals = unit_rows(np.stack(sums, axis=1))
    normals[~normals.any(axis=1), 1] = 1
    return normals


def are_faceted(corners: Array, normals: Array) -> bool:
    """Whether (T, 3, 3) corner normals say no more than the triangles at those corners do."""
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).astype(float)
    areas = np.linalg.norm(faces, axis=1)
    cosines = np.einsum("tci,ti->tc", unit_rows(normals.reshape(-1, 3)).reshape(-1, 3, 3), faces)
    # Rounding turns the thinnest triangles any way, so they are judged by their share of the area.
    bent = cosines.min(axis=1) < areas * _SAME_DIRECTION
    return bool(areas[bent].sum() < 1e-4 * areas.sum())

"""Several geometries, each moved into place, as one."""

from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_bytes
from stillmesh.core.transforms import as_matrices, good_matrices
from stillmesh.world.meshes.geometry import Geometry, extras_of


def joined(parts: list[tuple[Geometry, Any]]) -> Geometry:
    positions, indices, normals, colors, uvs = [], [], [], [], []
    start = 0
    for geometry, place in parts:
        if extras_of(geometry).topology != "triangles":
            raise ValueError(
                f"A part is made of {extras_of(geometry).topology}. Use sm.Model for it."
            )
        matrix = _as_matrix(place)
        linear, count = matrix[:3, :3], len(geometry.positions)
        positions.append(geometry.positions @ linear.T + matrix[:3, 3])
        indices.append(geometry.indices[:, :: 1 if np.linalg.det(linear) > 0 else -1] + start)
        colors.append(to_bytes(np.ones((count, 4)) if geometry.colors is None else geometry.colors))
        if geometry.normals is not None:
            normals.append(geometry.normals @ np.linalg.inv(linear))
        if geometry.uvs is not None:
            uvs.append(geometry.uvs)
        start += count
    directions, coordinates = (
        np.concatenate(a) if len(a) == len(parts) else None for a in (normals, uvs)
    )
    shades = np.concatenate(colors) / 255
    return Geometry(
        np.concatenate(positions), np.concatenate(indices), directions, shades, coordinates
    )


def _as_matrix(place: Any) -> Array:
    matrix = as_matrices(place, "A part's place")
    if matrix.ndim != 2 or not good_matrices(matrix[:, :, None])[0]:
        raise ValueError(
            f"A part's place is {matrix.tolist()}, expected (x, y, z) or an affine 4x4 matrix that "
            "is not singular."
        )
    return matrix

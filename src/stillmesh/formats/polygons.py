"""Polygons to triangles."""

import numpy as np

from stillmesh.core.arrays import Array, dots, ranges
from stillmesh.errors import LoadError
from stillmesh.formats import limits

_CORNERS_AT_ONCE = 1 << 15


def triangulate(positions: Array, vertices: Array, sizes: Array) -> Array:
    """Split each polygon of n >= 3 corners into n - 2 triangles within its outline, in order.

    Args:
        vertices: The vertex at each corner, polygon after polygon.
        sizes: How many corners each polygon has.

    Returns:
        (T, 3) indices into `vertices`.
    """
    if len(vertices) == 3 * len(sizes):
        return np.arange(len(vertices)).reshape(-1, 3)
    sizes = sizes.astype(np.intp, copy=False)  # which is 32 bits in Pyodide
    starts, counts = np.cumsum(sizes) - sizes, sizes - 2
    second = ranges(starts + 1, counts)
    triangles = np.column_stack([np.repeat(starts, counts), second, second + 1])
    firsts = np.cumsum(counts) - counts
    larger = np.flatnonzero(sizes > 3)
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes[larger]) // _CORNERS_AT_ONCE)) + 1
    for some in np.split(larger, cuts):
        fans = vertices[triangles[ranges(firsts[some], counts[some])]]
        folded, normals = _folded(positions, fans, counts[some])
        quads = some[folded & (sizes[some] == 4)]  # a concave quad needs only its other diagonal
        triangles[firsts[quads]] = starts[quads, None] + [1, 2, 3]
        triangles[firsts[quads] + 1] = starts[quads, None] + [1, 3, 0]
        folded &= sizes[some] > 4
        for polygon, normal in zip(some[folded].tolist(), normals[folded], strict=True):
            start, first, size = starts[polygon], firsts[polygon], sizes[polygon]
            if size > limits.CONCAVE_CORNERS:
                raise LoadError(
                    f"face {polygon + 1} is concave with {size:,} corners, and the limit is "
                    f"{limits.CONCAVE_CORNERS:,}. Export it as triangles."
                )
            outline = positions[vertices[start : start + size]]
            triangles[first : first + size - 2] = start + _clip_ears(outline, normal)
    return triangles


def _folded(positions: Array, fans: Array, counts: Array) -> tuple[Array, Array]:
    """Which polygons have a fan triangle that faces backwards, and all their normals."""
    hub, left, right = positions.take(fans.T, axis=0).astype(np.float64, copy=False)
    areas = np.cross(left - hub, right - hub)
    firsts = np.cumsum(counts) - counts
    normals = np.add.reduceat(areas, firsts)
    facing = dots(areas, np.repeat(normals, counts, axis=0))
    slack = 1e-9 * dots(normals, normals)
    return np.minimum.reduceat(facing, firsts) < -slack, normals


def _clip_ears(outline: Array, normal: Array) -> Array:
    from mapbox_earcut import triangulate_float64

    axis = int(np.abs(normal).argmax())
    plane = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normal[axis] > 0 else -1]
    flat = np.ascontiguousarray((outline - outline[0])[:, plane], np.float64)
    # Seen from its front, as here, earcut winds every triangle counter-clockwise.
    ears = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    # It skips repeated corners. Empty triangles take their places, to keep the count at n - 2.
    triangles = np.zeros((len(flat) - 2, 3), np.intp)
    triangles[: len(ears)] = ears[: len(triangles)]
    return triangles

"""Finding faces that lie back to back, as SketchUp writes a wall with a material on each side.

Drawn double-sided, two such faces cover each other. Drawn one-sided, each shows from its front.
"""

from collections.abc import Callable

import numpy as np

from stillmesh.core.arrays import Array, dots, ranges

NO_TWIN = -1
_PARALLEL = 0.999  # the least cosine between the normals of a flat quad's two triangles


def one_sided_faces(
    positions: Array, vertices: Array, sizes: Array, appearance: Callable[[Array, Array], Array]
) -> Array:
    """A mask of the polygons that have another at their back, which looks different.

    Corners are compared by position, since exporters often repeat the vertices for each side.

    Args:
        vertices: The vertex at each corner, polygon after polygon.
        sizes: How many corners each polygon has.
        appearance: Takes the indices of N corners and of their polygons, and gives (N, K) numbers
            that decide how those corners look, such as their material, colour and UV.
    """
    twins = _twins(positions, vertices, sizes)
    marked: Array = twins != NO_TWIN
    if len(faces := np.flatnonzero(marked)):
        corners = ranges((np.cumsum(sizes) - sizes)[faces], sizes[faces])
        looks = appearance(corners, np.repeat(faces, sizes[faces]))
        points = np.column_stack([positions[vertices[corners]], looks])
        marked[faces] = _twins(points, np.arange(len(corners)), sizes[faces]) == NO_TWIN
        # Where a face is listed more than once, all of its copies must go the same way.
        marked[twins[marked]] = True
        marked[faces] |= marked[twins[faces]]
    return marked


def _twins(positions: Array, vertices: Array, sizes: Array) -> Array:
    """For each polygon, one that has the same outline the other way round, or `NO_TWIN`.

    Any columns of `positions` after x, y and z must agree as well.
    """
    starts = np.cumsum(sizes) - sizes
    keys = _outline_keys(positions, vertices, starts, sizes)
    twins = _opposites(keys)
    # A quad that was exported as triangles may be cut along another diagonal on each side. The
    # key of its outline is the sum of its triangles' keys, in which the diagonal cancels.
    single = (sizes == 3) & (twins == NO_TWIN)
    firsts = np.flatnonzero(single[:-1] & single[1:])
    others = _opposites(keys[firsts] + keys[firsts + 1])
    firsts, others = firsts[others != NO_TWIN], firsts[others[others != NO_TWIN]]
    # The two halves of a tetrahedron share an outline too.
    one, two = (_normals(positions, vertices, starts[faces]) for faces in (firsts, firsts + 1))
    flat = dots(one, two) > _PARALLEL * np.sqrt(dots(one, one) * dots(two, two))
    for half in (0, 1):
        twins[firsts[flat] + half] = others[flat] + half
    return twins


def _outline_keys(positions: Array, vertices: Array, starts: Array, sizes: Array) -> Array:
    """A hash of each polygon's directed edges, whose sign changes when the polygon is reversed."""
    bits = (positions.astype(np.float64) + 0.0).view(np.uint64)  # adding turns -0.0 into 0.0
    hashes = np.zeros(len(bits), np.uint64)
    for column in bits.T:
        hashes = _scrambled(hashes + column)
    first, second = hashes.take(vertices), _scrambled(hashes).take(vertices)
    following = np.arange(1, len(vertices) + 1)
    following[starts + sizes - 1] = starts
    edges = first * second.take(following) - second * first.take(following)
    keys: Array = np.add.reduceat(edges, starts).view(np.int64)
    return keys


def _scrambled(values: Array) -> Array:
    """uint64 values in which every bit depends on every bit of the input."""
    for _ in range(2):
        values = (values ^ (values >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    mixed: Array = values ^ (values >> np.uint64(32))
    return mixed


def _opposites(keys: Array) -> Array:
    """For each key, where its negative is, or `NO_TWIN`. A key of 0 belongs to an empty face."""
    twins = np.full(len(keys), NO_TWIN, np.intp)
    ordered = np.sort(np.abs(keys))  # most models end here, and this is far quicker than argsort
    if not ((ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)).any():
        return twins
    order = np.argsort(keys)
    ordered = keys[order]
    places = np.searchsorted(ordered, -ordered).clip(max=len(keys) - 1)
    found = (ordered[places] == -ordered) & (ordered != 0)
    twins[order[found]] = order[places[found]]
    return twins


def _normals(positions: Array, vertices: Array, starts: Array) -> Array:
    a, b, c = (positions[vertices[starts + corner], :3].astype(np.float64) for corner in range(3))
    return np.cross(b - a, c - a)

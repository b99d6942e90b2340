"""Axis-aligned boxes in bulk.

A set of boxes is a (6, N) array: three rows of minima, then three of maxima. Keeping each
coordinate contiguous makes NumPy several times faster than (N, 3) does.
"""

import numpy as np

from stillmesh.core.arrays import Array, distinct, slices

# Larger products make BLAS start threads, which then spin on cores the rasteriser needs.
_COLUMNS_PER_PRODUCT = 6000
_SPREAD = np.array([int(f"{byte:b}", 8) for byte in range(256)], np.int64)  # bits, three apart
_CROWDED_CELL = 512
LEAST_SPAN = 1e-300  # dividing by less would overflow
_CORNER_ROWS = np.array([[x, y, z] for x in (0, 3) for y in (1, 4) for z in (2, 5)])


def apply_linear(linear: Array, vectors: Array) -> Array:
    """Multiply (3, N) vectors by (3, 3, N) matrices; either N may be 1."""
    moved: Array = linear[:, 0] * vectors[0] + linear[:, 1] * vectors[1] + linear[:, 2] * vectors[2]
    return moved


def determinants(linear: Array) -> Array:
    """The (N,) determinants of (3, 3, N) matrices, in float64."""
    (a, b, c), (d, e, f), (g, h, i) = linear.astype(np.float64, copy=False)
    result: Array = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return result


def stretches(linear: Array) -> Array:
    """Bounds on how much (3, 3, N) matrices lengthen a vector; exact unless they shear."""
    wide = linear.astype(np.float64, copy=False)
    gram = np.abs(np.einsum("kin,kjn->ijn", wide, wide))
    result: Array = np.sqrt(gram.sum(axis=0).max(axis=0))
    return result


def place_boxes(boxes: Array, linear: Array | None, translation: Array) -> Array:
    """The boxes around `boxes` after an affine transform each. Any N may be 1."""
    if linear is None:
        return np.concatenate([boxes[:3] + translation, boxes[3:] + translation])
    centers = apply_linear(linear, (boxes[:3] + boxes[3:]) * 0.5) + translation
    extents = apply_linear(np.abs(linear), (boxes[3:] - boxes[:3]) * 0.5)
    return np.concatenate([centers - extents, centers + extents])


def union(boxes: Array) -> Array:
    """The (6,) box around one or more boxes."""
    return np.concatenate([boxes[:3].min(axis=1), boxes[3:].max(axis=1)])


def corners(box: Array) -> Array:
    """The (8, 3) corners of a (6,) box."""
    return box.take(_CORNER_ROWS)


def distances_to(boxes: Array, point: Array) -> Array:
    """The (N,) distances from a (3,) point to the nearest point of each box; 0 inside."""
    gaps = np.maximum(boxes[:3] - point[:, None], point[:, None] - boxes[3:])
    np.maximum(gaps, 0, out=gaps)
    result: Array = np.sqrt(np.einsum("ij,ij->j", gaps, gaps))
    return result


def inside_planes(planes: Array, columns: Array) -> Array:
    """Mark the (K, N) columns on the inner side of all (P, K + 1) planes.

    Columns are points, or boxes for planes that weigh all six numbers. A box that touches the
    region is always kept; one just outside a corner of it may be.
    """
    weights, offsets = planes[:, :-1], -planes[:, -1:]
    if columns.shape[1] <= _COLUMNS_PER_PRODUCT:
        marks: Array = np.logical_and.reduce(weights @ columns >= offsets, axis=0)
        return marks
    inside = np.empty(columns.shape[1], bool)
    for part in slices(len(inside), _COLUMNS_PER_PRODUCT):
        np.logical_and.reduce(weights @ columns[:, part] >= offsets, axis=0, out=inside[part])
    return inside


def morton_codes(points: Array) -> Array:
    """(N,) keys of 48 bits that sort (3, N) points into compact clusters."""
    low = points.min(axis=1, keepdims=True).astype(np.float64)
    span = max(float((points.max(axis=1, keepdims=True) - low).max()), LEAST_SPAN)
    codes = np.zeros(points.shape[1], np.int64)
    for some in slices(len(codes)):
        cells = ((points[:, some] - low) * (65535 / span)).astype(np.intp)
        for axis, along in enumerate(cells):
            codes[some] |= (_SPREAD.take(along & 255) | _SPREAD.take(along >> 8) << 24) << axis
    return codes


def spatial_argsort(points: Array) -> Array:
    """The indices of (3, N) points, in an order that keeps neighbours together.

    One far outlier makes the cells of `morton_codes` huge, so crowded cells are sorted again.
    """
    # With each point's index below its code, a plain sort does, which is far faster than argsort.
    keys, bits = morton_codes(points), points.shape[1].bit_length()
    keys >>= max(bits - 15, 0)
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    order: Array = keys & (1 << bits) - 1
    keys >>= bits
    if keys[0] != keys[-1]:
        crowded = keys[_CROWDED_CELL:][keys[_CROWDED_CELL:] == keys[:-_CROWDED_CELL]]
        for cell in distinct(crowded).tolist():
            members = order[slice(*np.searchsorted(keys, [cell, cell + 1]))]
            members[:] = members[spatial_argsort(points.take(members, axis=1))]
    return order

"""COLLADA's triangles, polygons and lines, each as a geometry."""

from typing import Any

import numpy as np

from stillmesh.algorithms.normals import are_faceted
from stillmesh.algorithms.welding import weld
from stillmesh.core.arrays import Array, ranges
from stillmesh.errors import LoadError
from stillmesh.formats.polygons import triangulate
from stillmesh.formats.source import Source
from stillmesh.formats.vertices import (
    flip_v,
    make_geometry,
    require_finite,
    split_vertices,
    unit_colors,
    used_vertices,
    zero_invalid,
)
from stillmesh.world.meshes.geometry import Extras, Geometry

_ATTRIBUTES = {"NORMAL": 3, "COLOR": 3, "TEXCOORD": 2}  # and the fewest numbers that each has


def read_primitive(primitive: Any, place: str, source: Source) -> Geometry | None:
    """None if it is empty. Each corner indexes its position and its other attributes separately."""
    if not primitive.index.size:
        return None
    corners = primitive.index.reshape(-1, primitive.nindices)
    lines = type(primitive).__name__ == "LineSet"
    if hasattr(primitive, "vcounts"):
        sizes = np.asarray(primitive.vcounts, np.intp)
        if sizes.min() < 0 or sizes.sum() != len(corners):
            raise LoadError(f"{place} has {len(corners)} corners, but counts {sizes.sum()}.")
        whole = sizes >= 3
        corners = corners[ranges((np.cumsum(sizes) - sizes)[whole], sizes[whole])]
        if not len(corners):
            return None
        positions, indices = _input(primitive, "VERTEX", corners, place)
        require_finite(positions, f"{place}, vertex")
        corners = corners[triangulate(positions, indices, sizes[whole]).ravel()]
    positions, indices = _input(primitive, "VERTEX", corners, place)
    arrays = {"VERTEX": positions}
    for name, width in _ATTRIBUTES.items():
        if primitive.sources.get(name) and (name == "COLOR" or not lines):
            values, keys = _input(primitive, name, corners, place)
            if name == "NORMAL" and values.shape[1] == width:
                # CAD exporters give each face its own normal. Flat shading shows the same with a
                # sixth of the vertices.
                by_corner = positions[indices].reshape(-1, 3, 3), values[keys].reshape(-1, 3, 3)
                if are_faceted(*by_corner):
                    continue
            if values.shape[1] >= width:
                count = len(arrays["VERTEX"])
                indices, parents, picks = split_vertices(indices, keys, count)
                arrays = {key: array[parents] for key, array in arrays.items()}
                arrays[name] = values[picks]
    normals, colors, uvs = map(arrays.get, _ATTRIBUTES)
    return make_geometry(
        f"{place}, vertex",
        arrays["VERTEX"],
        indices.reshape(-1, 2 if lines else 3),
        None if normals is None else zero_invalid(normals, "normals", source),
        None if colors is None else unit_colors(colors[:, :3]),
        None if uvs is None else flip_v(zero_invalid(uvs[:, :2], "texture coordinates", source)),
        Extras(topology="lines" if lines else "triangles"),
    )


def _input(primitive: Any, name: str, corners: Array, place: str) -> tuple[Array, Array]:
    """The distinct values of an attribute, and which of them each corner has.

    Many exporters write a normal for every corner, which would triple the number of vertices.
    """
    offset, *_, values = primitive.sources[name][0]
    indices = corners[:, offset]
    if not 0 <= indices.min() <= indices.max() < len(values.data):
        wrong = indices.min() if indices.min() < 0 else indices.max()
        raise LoadError(f"{place} uses {name} {wrong}, but there are {len(values.data)}.")
    used, indices = used_vertices(indices, len(values.data))
    rows = values.data[used]
    firsts, numbers = weld(rows.T)
    return rows[firsts], numbers[indices]

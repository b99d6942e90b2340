"""Geometry in the layout that the GPU reads. Many small meshes are packed in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stillmesh.packet.layout import ATTRIBUTES, VERTEX_STRIDES, VertexFormat
from stillmesh.processing.arrays import Array
from stillmesh.processing.normals import smooth_normals
from stillmesh.world.color import to_bytes
from stillmesh.world.geometry import Geometry

_BYTES = {"FLOAT": 4, "UNSIGNED_INT": 4, "SHORT": 2, "UNSIGNED_SHORT": 2, "UNSIGNED_BYTE": 1}
_VERTICES_AT_ONCE = 1 << 15  # enough to hide NumPy's overhead, and still fit a cache
_QUAD_ENDS = [0, 0, 1, 1]  # the end of a segment that each corner of its quad is at
_WHITE = np.full((1, 4), 255, np.uint8)


def _vertex_type(stride: int) -> np.dtype[np.void]:
    held = [attribute for attribute in ATTRIBUTES if attribute.offset < stride]
    # Opaque bytes copy a whole attribute at once, where NumPy would loop over its few numbers.
    return np.dtype([(a.name, f"V{a.size * _BYTES[a.type]}") for a in held])


VERTEX_TYPES = [_vertex_type(stride) for stride in VERTEX_STRIDES]


class Packed(NamedTuple):
    vertices: Array
    indices: Array  # flat, counted from the first vertex of the pack
    faceted: Array  # for each geometry: whether every triangle has one normal at all its corners


def measure(geometry: Geometry) -> tuple[int, int, int]:
    """Its vertex format, and how many vertices and indices it takes."""
    extras = geometry._extras
    if extras.joints is not None:
        kind = VertexFormat.SKINNED
    elif geometry.uvs is None and extras.second_uvs is None and extras.topology != "lines":
        kind = VertexFormat.PLAIN
    else:
        kind = VertexFormat.TEXTURED
    if extras.topology == "lines":
        return kind, 4 * len(geometry.indices), 6 * len(geometry.indices)
    return kind, len(geometry.positions), geometry.indices.size


def chunks(vertex_counts: Array) -> Iterator[slice]:
    """Runs of geometries to pack together."""
    ends = np.cumsum(vertex_counts)
    start = 0
    while start < len(ends):
        limit = ends[start] - vertex_counts[start] + _VERTICES_AT_ONCE
        end = max(start + 1, int(np.searchsorted(ends, limit, side="right")))
        yield slice(start, end)
        start = end


def put(vertices: Array, name: str, values: Array) -> None:
    vertices[name] = np.ascontiguousarray(values).reshape(-1).view(vertices.dtype[name])


def pack(geometries: Sequence[Geometry], vertex_format: int, slots: Array) -> Packed:
    """Pack non-empty geometries of one format, marking each one's vertices with its slot."""
    meshes = [_as_quads(g) if g._extras.topology == "lines" else g for g in geometries]
    counts = np.array([len(mesh.positions) for mesh in meshes])
    index_counts = np.array([mesh.indices.size for mesh in meshes])
    indices = np.concatenate([mesh.indices.reshape(-1) for mesh in meshes])
    indices += np.repeat((np.cumsum(counts) - counts).astype(np.uint32), index_counts)
    positions = np.concatenate(
        [m.positions - m._origin if any(m._origin) else m.positions for m in meshes],
        dtype=np.float32,
    )
    vertices = np.zeros(len(positions), VERTEX_TYPES[vertex_format])
    put(vertices, "position", positions)
    put(vertices, "color", _colors(meshes))
    put(vertices, "slot", np.repeat(slots.astype(np.uint32), counts))
    faceted = np.array([m.normals is not None and m.indices.shape[1] == 3 for m in meshes])
    if faceted.any():
        normals = _normals(meshes, positions, faceted)
        put(vertices, "normal", normals)
        corners = normals.view(np.uint64).reshape(-1)[indices]
        starts = np.cumsum(index_counts) - index_counts
        if (index_counts % 3 == 0).all():
            flat = (corners[::3] == corners[1::3]) & (corners[::3] == corners[2::3])
            faceted &= np.logical_and.reduceat(flat, starts // 3)
        else:
            faceted[:] = False
    if vertex_format != VertexFormat.PLAIN:
        first = _joined([m.uvs for m in meshes], counts, 2)
        others = [m._extras.second_uvs for m in meshes]
        second = _joined(others, counts, 2) if any(o is not None for o in others) else first
        put(vertices, "uvs", np.stack([first.view(np.uint64), second.view(np.uint64)], axis=1))
    if vertex_format == VertexFormat.SKINNED:
        joints = _joined([m._extras.joints for m in meshes], counts, 4)
        put(vertices, "joints", joints.astype(np.uint16))
        put(vertices, "weights", _joined([m._extras.weights for m in meshes], counts, 4))
    return Packed(vertices, indices, faceted)


def morph_texels(geometry: Geometry) -> Array:
    """A position and a normal offset for each target and vertex."""
    extras = geometry._extras
    assert extras.morph_positions is not None
    texels = np.zeros((*extras.morph_positions.shape[:2], 2, 4), np.float32)
    texels[:, :, 0, :3] = extras.morph_positions
    if extras.morph_normals is not None:
        texels[:, :, 1, :3] = extras.morph_normals
    if extras.topology == "lines":
        texels = texels[:, geometry.indices[:, _QUAD_ENDS].ravel()]
    return texels.reshape(-1, 4)


def _joined(arrays: list[Array | None], counts: Array, width: int) -> Array:
    filled = [np.zeros((n, width)) if a is None else a for a, n in zip(arrays, counts, strict=True)]
    return np.concatenate(filled, dtype=np.float32, casting="unsafe")


def _colors(meshes: list[Geometry]) -> Array:
    colors = [_WHITE.repeat(len(m.positions), 0) if m.colors is None else m.colors for m in meshes]
    if len({(array.dtype, array.shape[1]) for array in colors}) > 1:
        colors = [to_bytes(array) for array in colors]
    return to_bytes(np.concatenate(colors))


def _normals(meshes: list[Geometry], positions: Array, given: Array) -> Array:
    counts = np.array([len(mesh.positions) for mesh in meshes])
    normals = _joined([mesh.normals for mesh in meshes], counts, 3)
    x, y, z = normals.T
    with np.errstate(over="ignore"):
        lengths = np.sqrt(x * x + y * y + z * z)
    broken = ~((lengths > 1e-18) & (lengths < 1e18))
    if broken.any():  # such normals point nowhere: take those of the faces around
        starts = np.cumsum(counts) - counts
        for number in np.flatnonzero(given & np.logical_or.reduceat(broken, starts)).tolist():
            own = slice(starts[number], starts[number] + counts[number])
            mended = smooth_normals(positions[own], meshes[number].indices)
            normals[own] = np.where(broken[own, None], mended, normals[own])
        lengths[broken] = 1
    packed = np.zeros((len(normals), 4), np.int16)
    factors = 32767 / lengths
    for axis in range(3):
        packed[:, axis] = np.rint(normals[:, axis] * factors)
    return packed


def _as_quads(lines: Geometry) -> Geometry:
    """Four vertices for each segment. Each knows the other end and its own side, in its uvs."""
    own, other = lines.indices[:, _QUAD_ENDS].ravel(), lines.indices[:, _QUAD_ENDS[::-1]].ravel()
    local = lines.positions - lines._origin
    extras = lines._extras
    quads = replace(
        extras,
        topology="triangles",
        origin=(0.0, 0.0, 0.0),
        second_uvs=np.column_stack([local[other, 2], np.resize([1, -1], len(own))]),
        joints=None if extras.joints is None else extras.joints[own],
        weights=None if extras.weights is None else extras.weights[own],
    )
    indices = np.arange(0, len(own), 4)[:, None] + [0, 1, 2, 0, 2, 3]
    colors = None if lines.colors is None else lines.colors[own]
    return Geometry(local[own], indices.ravel(), None, colors, local[other, :2], quads)

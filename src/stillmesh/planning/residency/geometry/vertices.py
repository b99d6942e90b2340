"""Geometry in the layout that the GPU reads. Many small meshes are packed in one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.normals import smooth_normals
from stillmesh.core.arrays import Array
from stillmesh.core.color import to_bytes
from stillmesh.packet.layout import ATTRIBUTES, MESH_FORMATS, VERTEX_STRIDES, VertexFormat
from stillmesh.planning.encoding.variants import Faces
from stillmesh.planning.residency.geometry.sharing import busiest_last, shared_corners
from stillmesh.world.meshes.geometry import Geometry, extras_of, origin_of

_BYTES = {"FLOAT": 4, "UNSIGNED_INT": 4, "SHORT": 2, "UNSIGNED_SHORT": 2, "UNSIGNED_BYTE": 1}
_VERTICES_AT_ONCE = 1 << 15  # enough to hide NumPy's overhead, and still fit a cache
# A segment is a quad, and has a fifth vertex in the middle of its start if any segment is joined.
SEGMENT_ENDS, SEGMENT_SIDES = np.array([0, 0, 1, 1, 0]), np.array([1, -1, 1, -1, 0], np.float32)
_QUAD = np.array([0, 1, 2, 0, 2, 3], np.uint32)
_WORDS_OF = {
    a.name: slice(a.offset // 4, (a.offset + a.size * _BYTES[a.type]) // 4) for a in ATTRIBUTES
}
_WHITE = np.full((1, 4), 255, np.uint8)


def _vertex_type(stride: int) -> np.dtype[np.void]:
    held = [attribute for attribute in ATTRIBUTES if attribute.offset < stride]
    # Opaque bytes copy a whole attribute at once, where NumPy would loop over its few numbers.
    return np.dtype([(a.name, f"V{a.size * _BYTES[a.type]}") for a in held])


VERTEX_TYPES = [_vertex_type(stride) for stride in VERTEX_STRIDES[: len(MESH_FORMATS)]]


class Packed(NamedTuple):
    """Some geometries, one after another."""

    vertices: Array
    indices: Array  # flat, counted from the first vertex of the pack
    faces: Array  # the `Faces` of each geometry
    mended: Array  # whether each had normals that point nowhere


def measure(geometry: Geometry) -> tuple[int, int, int]:
    """Its vertex format, and how many vertices and indices it takes."""
    extras = extras_of(geometry)
    if extras.chunks:
        kind = VertexFormat.POINT if geometry.normals is None else VertexFormat.LIT_POINT
        return kind, len(geometry.indices), 0
    if extras.joints is not None:
        kind = VertexFormat.SKINNED
    elif geometry.uvs is None and extras.second_uvs is None and extras.topology != "lines":
        kind = VertexFormat.PLAIN
    else:
        kind = VertexFormat.TEXTURED
    if extras.topology == "lines":
        count = len(geometry.indices)
        return kind, (4 + extras.is_strip) * count, (6 + 6 * extras.is_strip) * count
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


def pack(geometries: Sequence[Geometry], vertex_format: int, slots: Array, shares: Array) -> Packed:
    """Pack non-empty geometries of one format, marking each one's vertices with its slot.

    `shares` marks those to prepare for `shared_indices`.
    """
    meshes = [_as_quads(g) if extras_of(g).topology == "lines" else g for g in geometries]
    counts = np.array([len(mesh.positions) for mesh in meshes])
    index_counts = np.array([mesh.indices.size for mesh in meshes])
    indices = np.concatenate([mesh.indices.reshape(-1) for mesh in meshes])
    indices += np.repeat((np.cumsum(counts) - counts).astype(np.uint32), index_counts)
    positions = np.concatenate(
        [m.positions - origin_of(m) if any(origin_of(m)) else m.positions for m in meshes],
        dtype=np.float32,
    )
    vertices = np.zeros(len(positions), VERTEX_TYPES[vertex_format])
    put(vertices, "position", positions)
    colors = np.ascontiguousarray(_colors(meshes)).view(np.uint32).reshape(-1)
    put(vertices, "color", colors)
    put(vertices, "slot", np.repeat(slots.astype(np.uint32), counts))
    has_normals = np.array([mesh.normals is not None for mesh in meshes])
    normals, mended = np.zeros(len(positions), np.uint64), np.zeros(len(meshes), bool)
    if has_normals.any():
        normals = _normals(meshes, positions, has_normals, mended).view(np.uint64).reshape(-1)
        put(vertices, "normal", normals)
    if vertex_format != VertexFormat.PLAIN:
        first = _joined([m.uvs for m in meshes], counts, 2)
        others = [extras_of(m).second_uvs for m in meshes]
        second = _joined(others, counts, 2) if any(o is not None for o in others) else first
        put(vertices, "uvs", np.stack([first.view(np.uint64), second.view(np.uint64)], axis=1))
    if vertex_format == VertexFormat.SKINNED:
        joints = _joined([extras_of(m).joints for m in meshes], counts, 4)
        put(vertices, "joints", joints.astype(np.uint16))
        put(vertices, "weights", _joined([extras_of(m).weights for m in meshes], counts, 4))
    faces = np.full(len(meshes), Faces.SMOOTH)
    surfaces = np.array([geometry.triangle_count > 0 for geometry in geometries])
    if surfaces.any():
        triangles = _part(indices, surfaces, index_counts).reshape(-1, 3)
        starts = (np.cumsum(index_counts[surfaces]) - index_counts[surfaces]) // 3
        faceted = _is_constant(normals, triangles, starts)
        solid = faceted & shares[surfaces]
        if solid.any():
            solid &= _is_constant(colors, triangles, starts)
        faces[surfaces] = np.select(
            [solid, faceted & has_normals[surfaces]], [Faces.SOLID, Faces.FACETED]
        )
    if shares.all():
        indices = busiest_last(indices.reshape(-1, 3), len(vertices)).reshape(-1)
    elif shares.any():
        mask = np.repeat(shares, index_counts)
        indices[mask] = busiest_last(indices[mask].reshape(-1, 3), len(vertices)).reshape(-1)
    return Packed(vertices, indices, faces, mended)


def shared_indices(packed: Packed, shares: Array, counts: Array, index_counts: Array) -> Array:
    """Other indices for the geometries that `shares` marks, which use fewer of their vertices."""
    vertices = packed.vertices
    words = vertices.view(np.uint32).reshape(len(vertices), -1)

    def columns(name: str) -> list[Array]:
        return list(words[:, _WORDS_OF[name]].T.copy())  # none if the format lacks it

    # Adding zero turns -0.0 into 0.0.
    places = [(column.view(np.float32) + 0).view(np.uint32) for column in columns("position")]
    places += [*columns("uvs"), np.repeat(np.arange(len(counts), dtype=np.uint32), counts)]
    triangles = _part(packed.indices, shares, index_counts).reshape(-1, 3)
    solid = np.repeat(packed.faces == Faces.SOLID, counts)
    return shared_corners(triangles, places, columns("normal") + columns("color"), solid).ravel()


def segment_indices(count: int, previous: Array | None) -> Array:
    """Flat indices for segments. `previous` has the one that each is joined to, or itself."""
    starts = np.arange(count, dtype=np.uint32) * np.uint32(4 if previous is None else 5)
    indices: Array = starts[:, None] + _QUAD
    if previous is not None:
        # A bevel on each side, from the end of the segment before; with none, it has no area.
        ends, joined = starts[previous], previous != np.arange(count)
        left, right = np.where(joined, ends + 3, starts), np.where(joined, ends + 2, starts + 1)
        indices = np.column_stack(
            [indices, starts + 4, left, starts, starts + 4, right, starts + 1]
        )
    return indices.ravel()


def morph_texels(geometry: Geometry) -> Array:
    """A position and a normal offset for each target and vertex."""
    extras = extras_of(geometry)
    assert extras.morph_positions is not None
    texels = np.zeros((*extras.morph_positions.shape[:2], 2, 4), np.float32)
    texels[:, :, 0, :3] = extras.morph_positions
    if extras.morph_normals is not None:
        texels[:, :, 1, :3] = extras.morph_normals
    if extras.topology == "lines":
        texels = texels[:, geometry.indices[:, SEGMENT_ENDS[:4]].ravel()]
    return texels.reshape(-1, 4)


def _part(indices: Array, which: Array, index_counts: Array) -> Array:
    return indices if which.all() else indices[np.repeat(which, index_counts)]


def _is_constant(values: Array, triangles: Array, starts: Array) -> Array:
    """For each run of triangles: whether every one has the same value at all its corners."""
    first, second, third = values.take(triangles).T
    constant: Array = np.logical_and.reduceat((first == second) & (first == third), starts)
    return constant


def _joined(arrays: list[Array | None], counts: Array, width: int) -> Array:
    filled = [np.zeros((n, width)) if a is None else a for a, n in zip(arrays, counts, strict=True)]
    return np.concatenate(filled, dtype=np.float32, casting="unsafe")


def _colors(meshes: list[Geometry]) -> Array:
    colors = [_WHITE.repeat(len(m.positions), 0) if m.colors is None else m.colors for m in meshes]
    if len({(array.dtype, array.shape[1]) for array in colors}) > 1:
        colors = [to_bytes(array) for array in colors]
    return to_bytes(np.concatenate(colors))


def _normals(meshes: list[Geometry], positions: Array, given: Array, was_mended: Array) -> Array:
    counts = np.array([len(mesh.positions) for mesh in meshes])
    normals = _joined([mesh.normals for mesh in meshes], counts, 3)
    x, y, z = normals.T
    with np.errstate(over="ignore"):
        lengths = np.sqrt(x * x + y * y + z * z)
    broken = ~((lengths > 1e-18) & (lengths < 1e18))
    if broken.any():  # such normals point nowhere: take those of the faces around
        starts = np.cumsum(counts) - counts
        for number in np.flatnonzero(given & np.logical_or.reduceat(broken, starts)).tolist():
            was_mended[number] = True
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
    """A quad for each segment. Each vertex knows the other end and its own side, in its uvs."""
    extras = extras_of(lines)
    ends, sides = SEGMENT_ENDS[: 4 + extras.is_strip], SEGMENT_SIDES[: 4 + extras.is_strip]
    own, other = lines.indices[:, ends].ravel(), lines.indices[:, 1 - ends].ravel()
    local = lines.positions - origin_of(lines)
    quads = replace(
        extras,
        topology="triangles",
        origin=(0.0, 0.0, 0.0),
        second_uvs=np.column_stack([local[other, 2], np.tile(sides, len(lines.indices))]),
        joints=None if extras.joints is None else extras.joints[own],
        weights=None if extras.weights is None else extras.weights[own],
    )
    indices = segment_indices(len(lines.indices), _joins(lines) if extras.is_strip else None)
    colors = None if lines.colors is None else lines.colors[own]
    return Geometry(local[own], indices.ravel(), None, colors, local[other, :2], quads)


def _joins(strip: Geometry) -> Array:
    """For each segment, the one that ends where it starts; else itself."""
    starts, ends = strip.indices.T
    previous = np.arange(len(starts))
    previous[1:] -= ends[:-1] == starts[1:]
    if (strip.positions[starts[0]] == strip.positions[ends[-1]]).all():
        previous[0] = len(starts) - 1
    return previous

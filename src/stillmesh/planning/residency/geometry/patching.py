"""The few vertices that turn a host's copy of a geometry into that of an edit of it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, distinct, spanning_runs
from stillmesh.planning.encoding.variants import Faces
from stillmesh.planning.residency.geometry.vertices import pack
from stillmesh.world.meshes.geometry import Edit, Geometry, extras_of, origin_of

_SAMPLED_TRIANGLES = 64
_GAP_WORTH_SKIPPING = 16  # vertices or triangles


class Patch(NamedTuple):
    """Packed vertices and indices, with the runs that they belong at as (starts, counts)."""

    vertex_runs: tuple[Array, Array]
    vertices: Array
    index_runs: tuple[Array, Array]
    indices: Array
    faces: int


def make_patch(
    geometry: Geometry, edit: Edit, vertex_format: int, slot: int, shares: bool, faces: int
) -> Patch | None:
    """`faces` is that of the ancestor. None if the result would differ from a whole upload's."""
    if extras_of(geometry).topology == "lines":
        return _patch_of_lines(geometry, edit, vertex_format, slot)
    if shares and len(edit.triangles):
        return None
    vertex_runs, vertices = spanning_runs(edit.vertices, _GAP_WORTH_SKIPPING)
    (starts, counts), triangles = spanning_runs(edit.triangles, _GAP_WORTH_SKIPPING)
    slots, sharing = np.array([slot]), np.array([shares])
    # A few triangles go along, since one that is smooth settles that the whole is.
    sample = geometry.indices[:: len(geometry.indices) // _SAMPLED_TRIANGLES + 1]
    used = distinct(np.concatenate([vertices, sample.ravel()]))
    packed = pack([_subset(geometry, used, sample)], vertex_format, slots, sharing)
    if packed.mended[0]:  # such normals depend on vertices that are not among these
        return None
    if edit.shading or len(triangles):
        faces = int(packed.faces[0])
        if faces != Faces.SMOOTH:
            faces = int(pack([geometry], vertex_format, slots, sharing).faces[0])
    corners = geometry.indices.shape[1]
    return Patch(
        vertex_runs,
        packed.vertices[np.searchsorted(used, vertices)],
        (starts * corners, counts * corners),
        geometry.indices[triangles].ravel(),
        faces,
    )


def _patch_of_lines(lines: Geometry, edit: Edit, vertex_format: int, slot: int) -> Patch | None:
    """Each segment has vertices of its own, so those with a changed end are packed again."""
    extras, changed = extras_of(lines), np.zeros(len(lines.positions), bool)
    changed[edit.vertices] = True
    may_open_or_close = extras.is_strip and changed[lines.indices[[0, -1], [0, 1]]].any()
    if len(edit.triangles) or may_open_or_close or extras.deforms:
        return None
    first, second = changed[lines.indices].T
    (starts, counts), segments = spanning_runs(np.flatnonzero(first | second), 1)
    some = lines.indices[segments if len(segments) else [0]]
    subset = _subset(lines, distinct(some.ravel()), some)
    packed = pack([subset], vertex_format, np.array([slot]), np.array([False]))
    size, none = 4 + extras.is_strip, packed.indices[:0]
    vertices = packed.vertices[: size * len(segments)]
    return Patch((starts * size, counts * size), vertices, (none, none), none, Faces.SMOOTH)


def _subset(geometry: Geometry, used: Array, primitives: Array) -> Geometry:
    def some(values: Array | None) -> Array | None:
        return None if values is None else values[used]

    own = extras_of(geometry)
    extras = replace(
        own,
        origin=origin_of(geometry),
        second_uvs=some(own.second_uvs),
        joints=some(own.joints),
        weights=some(own.weights),
    )
    attributes = some(geometry.normals), some(geometry.colors), some(geometry.uvs)
    return Geometry(
        geometry.positions[used], np.searchsorted(used, primitives), *attributes, extras
    )

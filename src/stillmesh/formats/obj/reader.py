"""Wavefront OBJ: one mesh for each material."""

from collections.abc import Iterator

import numpy as np

from stillmesh.algorithms.normals import smooth_normals
from stillmesh.core.arrays import Array, ranges
from stillmesh.errors import LoadError
from stillmesh.formats.obj.library import Library
from stillmesh.formats.obj.statements import ABSENT, UNNAMED, Elements, Statements
from stillmesh.formats.polygons import triangulate
from stillmesh.formats.sides import one_sided_faces
from stillmesh.formats.source import Source
from stillmesh.formats.text import Text
from stillmesh.formats.vertices import (
    fill_zero_normals,
    flip_v,
    group_by_key,
    narrow_positions,
    split_vertices,
    unit_colors,
    used_vertices,
    zero_invalid,
)
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Extras, Geometry
from stillmesh.world.meshes.mesh import mesh_from
from stillmesh.world.models.model import Model

# How a face is shaded. Faces of one material that differ in this go into separate meshes.
_FLAT, _SMOOTHED, _GIVEN = range(3)


def read(data: bytes, source: Source) -> Model:
    statements = Statements(Text(data, continued=True), source)
    faces, lines, points = map(statements.elements, "flp")
    if not len(statements.positions):
        raise LoadError("it defines no vertices, so it is cut short or is not OBJ.")
    pools, names = _Pools(statements, source), list(statements.material_names)
    used = np.flatnonzero(np.bincount(faces.materials)).tolist() if faces else []
    library = Library(statements.libraries, [names[number] for number in used], source)
    meshes = []
    if faces:
        materials = {n: library.material(names[n], tinted=pools.tinted) for n in used}
        one_sided = pools.one_sided(faces, materials)
        for number, both_sides, geometry in pools.surfaces(faces, one_sided):
            material = library.material(names[number], double_sided=both_sides, tinted=pools.tinted)
            meshes.append(mesh_from(geometry, material))
    if not (faces or lines or points):  # a point cloud
        if len(statements.uvs) or statements.libraries or not data.endswith((b"\n", b"\r")):
            source.warn("it has no faces, so it is shown as points. It may be cut short.")
        everything = np.arange(len(pools.positions))[:, None]
        meshes.append(mesh_from(pools.strokes(everything), library.material(UNNAMED, lit=False)))
    for elements, corners in ((lines, 2), (points, 1)):
        if elements:
            counts = elements.sizes + 1 - corners
            starts = ranges(np.cumsum(elements.sizes) - elements.sizes, counts)
            indices = elements.corners[0][starts[:, None] + np.arange(corners)]
            for number, some in group_by_key(np.repeat(elements.materials, counts), source):
                material = library.material(names[number], lit=False, tinted=pools.tinted)
                meshes.append(mesh_from(pools.strokes(indices[some]), material))
    return Model(meshes)


class _Pools:
    """The file's positions, UVs and normals, which each corner picks from separately."""

    def __init__(self, statements: Statements, source: Source) -> None:
        self._source = source
        self.positions = narrow_positions(statements.positions)
        # A corner without a UV has the index ABSENT, which is -1, and picks the added row.
        uvs = np.concatenate([zero_invalid(statements.uvs, "texture vertices", source), [[0, 0]]])
        self._uvs = flip_v(uvs).astype(np.float32)
        self._normals = zero_invalid(statements.normals, "normals", source).astype(np.float32)
        self._colors = None
        self.tinted = len(statements.tints) > 0
        if self.tinted:
            self._colors = np.ones((len(self.positions), 3), np.float32)
            self._colors[statements.tinted_vertices] = unit_colors(statements.tints)

    def one_sided(self, faces: Elements, materials: dict[int, Material]) -> Array:
        """A mask of the faces that have another at their back, which looks different."""
        distinct: dict[Material, int] = {}
        look, textured = np.zeros((2, max(materials) + 1), np.intp)
        for number, material in materials.items():
            look[number] = distinct.setdefault(material, len(distinct))
            textured[number] = material.texture is not None
        if len(distinct) == 1 and not textured.any() and not self.tinted:
            return np.zeros(len(faces.sizes), bool)

        def appearance(corners: Array, owners: Array) -> Array:
            numbers = faces.materials[owners]
            columns = [
                look[numbers],
                self._uvs[faces.corners[1, corners]] * textured[numbers, None],
            ]
            if self._colors is not None:
                columns.append(self._colors[faces.corners[0, corners]])
            return np.column_stack(columns)

        return one_sided_faces(self.positions, faces.corners[0], faces.sizes, appearance)

    def surfaces(self, faces: Elements, one_sided: Array) -> Iterator[tuple[int, bool, Geometry]]:
        """Each geometry, after its material's number and whether it is double-sided."""
        triangles = triangulate(self.positions, faces.corners[0], faces.sizes)
        starts, counts = np.cumsum(faces.sizes) - faces.sizes, faces.sizes - 2
        has_normals = np.minimum.reduceat(faces.corners[2], starts) != ABSENT
        shading = np.where(has_normals, _GIVEN, (faces.smoothing != 0) * _SMOOTHED)
        groups = np.repeat(faces.smoothing, counts)
        material_count = int(faces.materials.max()) + 1
        keys = (one_sided * material_count + faces.materials) * 3 + shading
        for key, some in group_by_key(np.repeat(keys, counts), self._source):
            corners = faces.corners.take(triangles[some].ravel(), axis=1)
            is_one_sided, material = divmod(key // 3, material_count)
            yield material, not is_one_sided, self._surface(corners, key % 3, groups[some])

    def _surface(self, corners: Array, shading: int, groups: Array) -> Geometry:
        used, indices = used_vertices(corners[0], len(self.positions))
        origins = np.arange(len(self.positions)) if isinstance(used, slice) else used
        normals = uvs = None
        if shading == _GIVEN:
            indices, parents, picks = split_vertices(indices, corners[2], len(origins))
            origins, normals = origins[parents], self._normals.take(picks, axis=0)
        elif shading == _SMOOTHED:
            numbers = np.repeat(np.unique(groups, return_inverse=True)[1], 3)
            indices, parents, _ = split_vertices(indices, numbers, len(origins))
            origins = origins[parents]
            normals = smooth_normals(self.positions.take(origins, axis=0), indices.reshape(-1, 3))
        if corners[1].max() != ABSENT:
            indices, parents, picks = split_vertices(indices, corners[1], len(origins))
            origins, uvs = origins[parents], self._uvs.take(picks, axis=0)
            normals = None if normals is None else normals.take(parents, axis=0)
        colors = None if self._colors is None else self._colors.take(origins, axis=0)
        positions = self.positions.take(origins, axis=0)
        normals = fill_zero_normals(normals, positions, indices)
        return Geometry(positions, indices, normals, colors, uvs)

    def strokes(self, indices: Array) -> Geometry:
        """Lines or points, by the width of `indices`."""
        used, indices = used_vertices(indices, len(self.positions))
        colors = None if self._colors is None else self._colors[used]
        extras = Extras(topology="lines" if indices.shape[1] == 2 else "points")
        return Geometry(self.positions[used], indices, None, colors, None, extras)

"""PLY meshes, edges and point clouds, under the property names that exporters use."""

import re
from dataclasses import replace

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_bytes
from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.images import Images
from stillmesh.formats.ply.colors import read_colors
from stillmesh.formats.ply.elements import Element, Lists, read_elements
from stillmesh.formats.polygons import triangulate
from stillmesh.formats.sides import one_sided_faces
from stillmesh.formats.source import Source
from stillmesh.formats.text import quoted
from stillmesh.formats.vertices import (
    fill_zero_normals,
    first_invalid_row,
    flip_v,
    group_by_key,
    narrow_positions,
    require_finite,
    split_vertices,
    used_vertices,
    zero_invalid,
)
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Extras, Geometry, Topology
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.model import Model

_NORMALS = ("nx ny nz", "normal_x normal_y normal_z")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_PLAIN = Material(double_sided=True)
_TEXTURE_FILE = re.compile(rb"(?i)comment\s+TextureFile\s+(.+)")


def read(data: bytes, source: Source) -> Model:
    elements, comments = read_elements(data, source)
    if "vertex" not in elements:
        raise LoadError("its header has no vertex element.")
    filled = {name: element for name, element in elements.items() if element.count}
    vertices = _Vertices(elements["vertex"], source)
    meshes = []
    if faces := filled.get("face") or filled.get("tristrips"):
        require_finite(vertices.positions, "vertex")
        meshes += _surfaces(faces, vertices, _materials(comments, source), source)
    if edges := filled.get("edge"):
        require_finite(vertices.positions, "vertex")
        ends = edges.columns(["vertex1 vertex2", "v1 v2"])
        if ends is None:
            source.warn("its edges are left out: they have no vertex1 and vertex2.")
        else:
            lines = vertices.checked(ends, "an edge")
            meshes.append(vertices.mesh(lines, "lines", read_colors(edges)))
    if not faces and not meshes and len(vertices.positions):
        points = np.arange(len(vertices.positions), dtype=np.uint32)
        if first_invalid_row(vertices.positions) is not None:  # depth cameras write NaN for gaps
            points = points[(np.abs(vertices.positions) < limits.MAGNITUDE).all(axis=1)]
            source.warn(
                f"{len(vertices.positions) - len(points):,} points are not finite; skipped."
            )
        meshes += [vertices.mesh(points[:, None], "points")] if len(points) else []
    return Model(meshes)


class _Vertices:
    """The vertex table, from which each mesh takes the rows that it uses."""

    def __init__(self, element: Element, source: Source) -> None:
        positions = element.columns(["x y z"]) if element.count else np.zeros((0, 3))
        if positions is None:
            raise LoadError("its vertices have no x, y and z.")
        self.positions = positions
        normals, uvs = element.columns(_NORMALS), element.columns(_UVS)
        # Some tools fill in zeros where they have no normals.
        self.normals = None
        if normals is not None and normals.any():
            self.normals = zero_invalid(normals, "normals", source)
        self.uvs = None if uvs is None else flip_v(zero_invalid(uvs, "UVs", source))
        self.colors = read_colors(element)

    def checked(self, indices: Array, owner: str) -> Array:
        count = len(self.positions)
        inside = not indices.size or (indices.min() >= 0 and indices.max() < count)
        if not inside or (indices.dtype.kind == "f" and (indices != np.floor(indices)).any()):
            wrong = indices[~((indices >= 0) & (indices < count) & (indices % 1 == 0))][0]
            raise LoadError(
                f"{owner} uses vertex {wrong:.10g}, but they run from 0 to {count - 1}."
            )
        return indices.astype(np.uint32) if indices.dtype.kind == "f" else indices

    def mesh(
        self,
        indices: Array,
        topology: Topology,
        row_colors: Array | None = None,
        corner_uvs: Array | None = None,
        material: Material = _PLAIN,
    ) -> Mesh:
        """A mesh of the vertices that `indices` use. Colours by row and UVs by corner win."""
        used, indices = used_vertices(indices, len(self.positions))
        own = {"positions": self.positions, "normals": self.normals}
        own |= {"colors": self.colors, "uvs": self.uvs}
        arrays = {name: values[used] for name, values in own.items() if values is not None}
        if row_colors is not None:
            row_colors = np.repeat(to_bytes(row_colors), indices.shape[1], axis=0)
        for name, values in (("colors", row_colors), ("uvs", corner_uvs)):
            if values is not None:
                keys = values.view(f"i{values[0].nbytes}")[:, 0]
                flat, parents, picks = split_vertices(
                    indices.ravel(), keys, len(arrays["positions"])
                )
                arrays = {other: array.take(parents, axis=0) for other, array in arrays.items()}
                arrays[name], indices = (
                    picks[:, None].view(values.dtype),
                    flat.reshape(indices.shape),
                )
        colors = arrays.get("colors")
        if colors is not None and colors.shape[1] == 4:
            # An alpha of 0 throughout is a field that the exporter never filled in.
            opaque = colors[:, 3].min() == (255 if colors.dtype == np.uint8 else 1)
            colors = colors[:, :3] if opaque or not colors[:, 3].any() else colors
        if material.texture and colors is not None and not colors[:, :3].any():
            colors = None  # never filled in either, and it would blacken the texture
        if colors is not None and colors.shape[1] == 4:
            material = replace(material, blend="alpha")
        if topology != "triangles":  # a scan's colours already hold its light
            material = replace(material, lit="normals" in arrays and colors is None)
        positions, extras = narrow_positions(arrays["positions"]), Extras(topology=topology)
        normals = arrays.get("normals")
        if topology == "triangles":
            normals = fill_zero_normals(normals, positions, indices)
        geometry = Geometry(positions, indices, normals, colors, arrays.get("uvs"), extras)
        return mesh_from(geometry, material)


def _surfaces(
    faces: Element, vertices: _Vertices, materials: list[Material], source: Source
) -> list[Mesh]:
    """One mesh for each texture, and another for its faces that lie back to back."""
    lists = faces.lists.get("vertex_indices") or faces.lists.get("vertex_index")
    if lists is None:
        raise LoadError(f"its {faces.name} element has no list named vertex_indices.")
    if faces.name == "tristrips":
        triangles = vertices.checked(_unstrip(lists), "a strip")
        return [vertices.mesh(triangles, "triangles")] if len(triangles) else []
    indices = vertices.checked(_packed(lists.values), "a face").reshape(-1)
    owners: Array | slice = slice(None)  # the face of each triangle
    corners: Array | slice = slice(None)
    if lists.values.shape[1:] != (3,):
        whole = lists.sizes >= 3
        if not whole.all():
            source.warn(f"face {whole.argmin()} has too few corners; such faces are skipped.")
        kept = np.flatnonzero(np.repeat(whole, lists.sizes))
        corners = kept[triangulate(vertices.positions, indices[kept], lists.sizes[whole]).ravel()]
        owners = np.repeat(np.flatnonzero(whole), lists.sizes[whole] - 2)
    triangles, colors = indices[corners].reshape(-1, 3), read_colors(faces)
    if not len(triangles):
        return []
    if colors is not None and vertices.colors is not None and _is_one_grey(colors):
        # MeshLab saves a default colour for faces beside the real ones of the vertices.
        colors = colors if _is_one_grey(vertices.colors) else None
    by_corner = _corner_uvs(faces, lists.sizes, source)
    uvs = None if by_corner is None else by_corner[corners].reshape(-1, 3, 2)
    if uvs is None and vertices.uvs is None and any(m.texture for m in materials):
        source.warn("it has textures but no UVs. Export it with its texture coordinates.")
    keys = np.zeros(1, np.intp)  # twice the index into `materials`, plus 1 if one-sided
    if colors is not None or len(materials) > 1:
        numbers = _material_numbers(faces, len(materials))
        if by_corner is None and vertices.uvs is not None:
            by_corner = vertices.uvs[indices]
        by_face = numbers[:, None] if colors is None else np.column_stack([numbers, colors])
        one_sided = _one_sided(vertices.positions, indices, lists.sizes, by_face, by_corner)
        keys = (2 * numbers + one_sided)[owners]
    return [
        vertices.mesh(
            triangles[some],
            "triangles",
            None if colors is None else colors[owners][some],
            None if uvs is None else uvs[some].reshape(-1, 2),
            replace(materials[key // 2], double_sided=key % 2 == 0),
        )
        for key, some in group_by_key(keys, source)
    ]


def _corner_uvs(faces: Element, sizes: Array, source: Source) -> Array | None:
    """A UV for each corner, if faces have lists of them, as MeshLab writes."""
    texcoords = faces.lists.get("texcoord")
    if texcoords is None or not texcoords.sizes.any():
        return None
    given = texcoords.sizes > 0
    if (wrong := given & (texcoords.sizes != 2 * sizes)).any():
        raise LoadError(f"face {wrong.argmax()} should have two texcoord numbers a corner.")
    uvs = np.zeros((sizes.sum(), 2), np.float32)
    uvs[np.repeat(given, sizes)] = flip_v(
        zero_invalid(texcoords.values.reshape(-1, 2), "UVs", source)
    )
    return uvs


def _material_numbers(faces: Element, count: int) -> Array:
    """Each face's index among `count` materials. The last one, at -1, has no texture."""
    if count <= 2 or "texnumber" not in faces.scalars:
        return np.zeros(faces.count, np.intp)
    numbers = faces.scalars["texnumber"].astype(np.float64)
    return np.where((numbers >= 0) & (numbers < count - 1), numbers, -1).astype(np.intp)


def _one_sided(
    positions: Array, indices: Array, sizes: Array, by_face: Array, by_corner: Array | None
) -> Array:
    """A mask of the faces that differ from one at their back, in either table of values."""
    whole = sizes >= 3
    kept = slice(None) if whole.all() else np.repeat(whole, sizes)

    def appearance(corners: Array, owners: Array) -> Array:
        own = by_face[whole][owners]
        return own if by_corner is None else np.column_stack([own, by_corner[kept][corners]])

    one_sided = np.zeros(len(sizes), bool)
    one_sided[whole] = one_sided_faces(positions, indices[kept], sizes[whole], appearance)
    return one_sided


def _is_one_grey(colors: Array) -> bool:
    return bool(colors[:, :3].min() == colors[:, :3].max())


def _unstrip(strips: Lists) -> Array:
    """The triangles of strips, which -1 or the end of a list separates."""
    order = np.insert(strips.values.ravel().astype(np.float64), np.cumsum(strips.sizes), -1)
    steps = np.arange(len(order))
    along = (steps - np.maximum.accumulate(np.where(order == -1, steps, -1)))[2:]
    triangles = np.column_stack([order[:-2], order[1:-1], order[2:]])
    triangles[along % 2 == 0] = triangles[along % 2 == 0][:, [1, 0, 2]]
    return triangles[along >= 3]


def _materials(comments: list[bytes], source: Source) -> list[Material]:
    """A material for each texture that the comments name, and then one without any."""
    images = Images(source)

    def textured(name: bytes) -> Material:
        # In MeshLab's files, <this> stands for the model's own name.
        path = name.decode(errors="surrogateescape").strip('"').replace("<this>", source.stem)
        texture = images.read(quoted(name), lambda: source.read_reference(path))
        return replace(_PLAIN, texture=texture, blend=images.guessed_blend(texture))

    return [*(textured(m[1]) for line in comments if (m := _TEXTURE_FILE.match(line))), _PLAIN]


def _packed(rows: Array) -> Array:
    """A contiguous copy of strided rows, in the machine's byte order."""
    if rows.ndim == 2 and rows.size:  # whole rows copy several times faster than their numbers do
        rows = np.ascontiguousarray(rows.view(f"V{rows[0].nbytes}")).view(rows.dtype)
    return rows.astype(rows.dtype.newbyteorder("="), copy=False)

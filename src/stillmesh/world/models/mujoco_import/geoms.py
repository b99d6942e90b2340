"""The geoms of an `MjModel` as meshes. Geoms of one shape share a geometry, whatever their size."""

from typing import Any, NamedTuple

import numpy as np

from stillmesh.algorithms import shapes
from stillmesh.algorithms.normals import smooth_normals
from stillmesh.algorithms.welding import weld
from stillmesh.core.arrays import Array, Vector
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Geometry
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.mujoco_import.materials import Materials, TextureMapping

_UNSCALED = (1.0, 1.0, 1.0)
# These turn row vectors. MuJoCo's round shapes stand along Z, with their texture's seam at +X.
_Y_TO_Z = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
_Y_TO_Z_AND_Z_TO_X = np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]])
# For each face of an OpenGL cube map (+X, -X, +Y, -Y, +Z, -Z), the directions of u and of v.
_CUBE_U = np.array([[0, 0, -1], [0, 0, 1], [1, 0, 0], [1, 0, 0], [1, 0, 0], [-1, 0, 0]])
_CUBE_V = np.array([[0, -1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1], [0, -1, 0], [0, -1, 0]])
_CUBE_MARGIN = 0.004  # keeps the filter from reading the next face in the stack


class Visual(NamedTuple):
    """What one geom draws."""

    mesh: Mesh
    scale: Vector
    is_plane: bool


class _Surface(NamedTuple):
    """The arrays of a shape, before its material's textures are laid on it."""

    positions: Array
    indices: Array
    normals: Array | None
    uvs: Array | None


class Geoms:
    """Makes the mesh of each geom, and reuses those that are alike."""

    def __init__(self, mujoco: Any, model: Any) -> None:
        self._mujoco, self._model = mujoco, model
        self._materials = Materials(mujoco, model)
        self._segments = min(max(int(model.vis.quality.numslices), 4), 256)
        self._geometries: dict[tuple[Any, ...], Geometry] = {}
        self._meshes: dict[tuple[Geometry, Material], Mesh] = {}

    def visual(self, geom: int) -> Visual | None:
        """None if the geom is invisible."""
        if (found := self._materials.of(geom)) is None:
            return None
        material, mapping = found
        model = self._model
        kind = self._mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
        x, y, z = size = tuple(model.geom_size[geom].tolist())
        scale: Vector = _UNSCALED
        detail: Any = None  # what else decides the shape
        if kind == "plane":
            endless = float(model.vis.map.zfar * model.stat.extent)  # as far as MuJoCo draws
            detail = x if x > 0 else endless, y if y > 0 else endless
        elif kind == "capsule":
            detail = x, y
        elif kind in ("mesh", "sdf", "hfield"):
            detail = int(model.geom_dataid[geom])
            if detail < 0:
                return None
        else:
            scale = {"sphere": (x, x, x), "cylinder": (x, x, y)}.get(kind, (x, y, z))
        key = kind, detail, mapping and (mapping, size)
        if key not in self._geometries:
            surface = self._surface(kind, detail)
            if mapping is None:
                surface = surface._replace(uvs=None) if kind != "mesh" else surface
            elif mapping.cube_faces:
                surface = _cube_mapped(surface, mapping, scale)
            else:
                surface = surface._replace(uvs=_flat_uvs(surface, mapping, kind, size))
            positions, indices, normals, uvs = surface
            self._geometries[key] = Geometry(positions.astype("f4"), indices, normals, None, uvs)
        geometry = self._geometries[key]
        mesh = self._meshes.setdefault((geometry, material), mesh_from(geometry, material))
        return Visual(mesh, scale, kind == "plane")

    def _surface(self, kind: str, detail: Any) -> _Surface:
        if kind in ("mesh", "sdf"):
            return _mesh(self._model, detail)
        if kind == "hfield":
            return _height_field(self._model, detail)
        if kind == "plane":
            shape = shapes.plane(2 * np.array(detail))
        elif kind == "capsule":
            shape = shapes.capsule(detail[0], 2 * detail[1], self._segments)
        elif kind == "cylinder":
            shape = shapes.cylinder(1, 2, self._segments)
        elif kind == "box":
            shape = shapes.box(np.full(3, 2))
        else:
            shape = shapes.sphere(1, self._segments)
        turn = _Y_TO_Z if kind in ("plane", "box") else _Y_TO_Z_AND_Z_TO_X
        positions, normals, uvs = shape.positions @ turn, shape.normals @ turn, shape.uvs
        if kind == "cylinder":  # a texture lies flat on its ends
            uvs = np.where(normals[:, 2:] == 0, uvs, positions[:, :2] / 2 + 0.5)
        return _Surface(positions, shape.indices, normals, uvs)


def _mesh(model: Any, index: int) -> _Surface:
    """MuJoCo indexes positions, normals and uvs separately, as OBJ does."""
    faces = slice(model.mesh_faceadr[index], model.mesh_faceadr[index] + model.mesh_facenum[index])
    corners = [
        model.mesh_face[faces].ravel() + model.mesh_vertadr[index],
        model.mesh_facenormal[faces].ravel() + model.mesh_normaladr[index],
    ]
    a, b, c = model.mesh_vert[corners[0]].reshape(-1, 3, 3).transpose(1, 0, 2)
    flat = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    flat /= np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1e-30)
    normals = model.mesh_normal[corners[1]]
    # MuJoCo averages normals across sharp edges too, and then draws such corners flat.
    sharp = np.einsum("ij,ij->i", normals, flat) < 0.8
    normals[sharp] = flat[sharp]
    if textured := model.mesh_texcoordadr[index] >= 0:
        corners.append(model.mesh_facetexcoord[faces].ravel() + model.mesh_texcoordadr[index])
    firsts, indices = weld(np.vstack([corners[0], *corners[2:], *normals.T.view(np.int32)]))
    uvs = model.mesh_texcoord[corners[2][firsts]] if textured else None
    positions = model.mesh_vert[corners[0][firsts]]
    return _Surface(positions, indices.reshape(-1, 3), normals[firsts], uvs)


def _height_field(model: Any, index: int) -> _Surface:
    """A grid of heights, with walls down to the bottom of its base."""
    rows, columns, start = (
        model.hfield_nrow[index],
        model.hfield_ncol[index],
        model.hfield_adr[index],
    )
    wide, deep, high, base = model.hfield_size[index]
    x, y = np.meshgrid(np.linspace(-wide, wide, columns), np.linspace(-deep, deep, rows))
    top = np.column_stack([x.ravel(), y.ravel(), model.hfield_data[start:][: x.size] * high])
    grid = np.arange(x.size).reshape(rows, columns)
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1).reshape(
        -1, 4
    )
    rim = top[np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])]
    foot = rim * (1, 1, 0) - (0, 0, base)
    walls = np.stack([foot, np.roll(foot, -1, 0), np.roll(rim, -1, 0), rim], axis=1).reshape(-1, 3)
    bottom = np.array([[-1, -1, 1], [-1, 1, 1], [1, 1, 1], [1, -1, 1]]) * (wide, deep, -base)
    positions = np.concatenate([top, walls, bottom])
    quads = np.concatenate([quads, np.arange(len(top), len(positions)).reshape(-1, 4)])
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return _Surface(positions, triangles, smooth_normals(positions, triangles), None)


def _flat_uvs(
    surface: _Surface, mapping: TextureMapping, kind: str, size: tuple[Any, ...]
) -> Array:
    """A shape's own uvs, repeated; or else the texture projected along Z."""
    extent = np.array([length if length > 0 else 1.0 for length in size[:2]])
    repeat = np.array(mapping.repeat) * (extent if mapping.uniform else 1)
    if kind == "mesh" and surface.uvs is not None:
        return surface.uvs
    if surface.uvs is not None and (kind != "plane" or min(size[:2]) > 0):
        repeated: Array = surface.uvs * repeat
        return repeated
    projected: Array = surface.positions[:, :2] / extent * repeat * (0.5, -0.5) - 0.5
    return projected


def _cube_mapped(surface: _Surface, mapping: TextureMapping, scale: Vector) -> _Surface:
    """Give each triangle the uvs of the cube's face that it lies toward."""
    directions = surface.positions * (scale if mapping.uniform else 1)
    middles = directions[surface.indices].sum(axis=1)
    axes = np.abs(middles).argmax(axis=1)
    faces = 2 * axes + (middles[np.arange(len(axes)), axes] < 0)
    pairs, indices = np.unique(surface.indices * 6 + faces[:, None], return_inverse=True)
    vertices, faces = np.divmod(pairs, 6)
    points = directions[vertices]
    depths = np.maximum(np.abs(points[np.arange(len(points)), faces // 2]), 1e-30)
    uvs = np.stack([(points * way[faces]).sum(axis=1) / depths for way in (_CUBE_U, _CUBE_V)], 1)
    uvs = (uvs / 2 + 0.5).clip(_CUBE_MARGIN, 1 - _CUBE_MARGIN)
    if mapping.cube_faces == 6:
        uvs[:, 1] = (uvs[:, 1] + faces) / 6
    normals = None if surface.normals is None else surface.normals[vertices]
    return _Surface(surface.positions[vertices], indices.reshape(-1, 3), normals, uvs)

"""Editable triangle meshes."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.algorithms import shapes
from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_count, as_list, as_numbers, as_positive, require_type
from stillmesh.core.color import ColorLike, Rgba, parse_color
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.instances.part import Part
from stillmesh.world.materials.material import DEFAULT_MATERIAL, Material
from stillmesh.world.meshes.geometry import Geometry, Topology, end_lease, extras_of, revised
from stillmesh.world.meshes.joining import joined
from stillmesh.world.meshes.mesh_data import MeshData, edited, writable

_Maker = Callable[..., shapes.Shape]
_MOST_SEGMENTS_KEPT = 64


class Mesh(Tracked[Part]):
    """Triangles with a material. Its arrays are uploaded once, and again only after an edit.

    Args:
        positions: (V, 3) vertices. Use float64 for coordinates far from the origin.
        indices: (T, 3) or flat, counter-clockwise. The default takes the vertices in threes.
        normals: (V, 3). Without them the mesh is shaded flat.
        colors: (V, 3) or (V, 4), or one colour for all.
        uvs: (V, 2) texture coordinates, (0, 0) at the top left.
        material: The default is matte white.
    """

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        colors: ColorLike | None = None,
        uvs: ArrayLike | None = None,
        material: Material | None = None,
    ) -> None:
        self._geometry = Geometry(positions, indices, normals, colors, uvs)
        self._material = DEFAULT_MATERIAL
        if material is not None:
            self.material = material

    @property
    def geometry(self) -> Geometry:
        """The arrays as they are now. Later edits do not alter it."""
        return self._geometry

    @property
    def material(self) -> Material:
        """How it looks. Assigning another uploads no geometry."""
        return self._material

    @material.setter
    def material(self, material: Material | None) -> None:
        require_type(material, "material", Material, optional=True)
        self._follow(material)
        self._replace("_material", DEFAULT_MATERIAL if material is None else material)

    @property
    def positions(self) -> Array:
        """Read-only (V, 3)."""
        return self._geometry.positions

    @property
    def indices(self) -> Array:
        """Read-only (T, 3); (N, 2) or (N, 1) if `topology` is "lines" or "points"."""
        return self._geometry.indices

    @property
    def normals(self) -> Array | None:
        """Read-only (V, 3), or None."""
        return self._geometry.normals

    @property
    def colors(self) -> Array | None:
        """Read-only (V, 3) or (V, 4), or None."""
        return self._geometry.colors

    @property
    def uvs(self) -> Array | None:
        """Read-only (V, 2), or None."""
        return self._geometry.uvs

    @property
    def topology(self) -> Topology:
        """What `indices` lists: "triangles", or the "lines" or "points" that a file held."""
        return extras_of(self._geometry).topology

    @property
    def bounds(self) -> Array:
        """The (2, 3) minimum and maximum of the positions."""
        return self._geometry.bounds

    @property
    def triangle_count(self) -> int:
        """How many triangles there are."""
        return self._geometry.triangle_count

    @contextmanager
    def edit(self) -> Iterator[MeshData]:
        """Change or replace the arrays inside a `with` block.

        They are checked and copied when it ends. A failed edit changes nothing.
        """
        data = writable(self._geometry)
        yield data
        replace_geometry(self, edited(data))

    def copy(self) -> "Mesh":
        """Another mesh that shares this geometry, and its GPU memory, until either is edited."""
        return mesh_from(self._geometry, self._material, type(self))

    def release(self) -> None:
        """Free the GPU copy at each screen's next frame that does not draw it.

        The mesh stays usable, and uploads again when it is drawn.
        """
        end_lease(self._geometry)

    def _snapshot(self) -> Part:
        return Part(self._geometry, snapshot_of(self._material))

    def __reduce__(self) -> tuple[Any, ...]:
        return mesh_from, (self._geometry, self._material, type(self))

    def __repr__(self) -> str:
        return f"<Mesh: {len(self.positions)} vertices, {self.triangle_count} triangles>"

    @classmethod
    def join(cls, parts: Iterable["Mesh | tuple[Mesh, ArrayLike]"]) -> "Mesh":
        """One mesh made of several that share a material, such as a tree from two shapes.

        Each part is a mesh, or a mesh with its position or its 4x4 matrix. It is never needed for
        speed. The result has normals, or uvs, only if every part has.
        """
        placed = [
            part if isinstance(part, tuple | list) and len(part) == 2 else (part, (0, 0, 0))
            for part in as_list(parts, "parts")
        ]
        for mesh, _ in placed:
            require_type(mesh, "a part", Mesh)
        materials = {mesh.material for mesh, _ in placed}
        if len(materials) != 1:
            raise ValueError(
                f"parts has {len(placed)} meshes with {len(materials)} materials, expected one "
                "material. For several, use sm.Model."
            )
        return mesh_from(joined([(m.geometry, place) for m, place in placed]), materials.pop(), cls)

    @classmethod
    def from_trimesh(cls, mesh: Any) -> "Mesh":
        """Copy a `trimesh.Trimesh`, with its colours or its texture."""
        from stillmesh.world.meshes.trimesh_import import read_trimesh

        return mesh_from(*read_trimesh(mesh), cls)

    @classmethod
    def box(
        cls,
        size: ArrayLike = 1,
        *,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A box whose `size` is one length or (x, y, z)."""
        return cls._shape(_box, _lengths(size, 3), color, material)

    @classmethod
    def plane(
        cls,
        size: ArrayLike = 1,
        *,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A rectangle facing +Y, whose `size` is one length or (x, z)."""
        return cls._shape(_plane, _lengths(size, 2), color, material)

    @classmethod
    def sphere(
        cls,
        radius: float = 1,
        *,
        segments: int = 32,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A sphere with `segments` around its equator."""
        return cls._shape(shapes.sphere, _round(segments, radius=radius), color, material)

    @classmethod
    def cone(
        cls,
        radius: float = 1,
        height: float = 2,
        *,
        segments: int = 32,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A closed cone with its tip at +Y."""
        sizes = _round(segments, radius=radius, height=height)
        return cls._shape(shapes.cone, sizes, color, material)

    @classmethod
    def cylinder(
        cls,
        radius: float = 1,
        height: float = 2,
        *,
        segments: int = 32,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A closed cylinder."""
        sizes = _round(segments, radius=radius, height=height)
        return cls._shape(shapes.cylinder, sizes, color, material)

    @classmethod
    def capsule(
        cls,
        radius: float = 0.5,
        height: float = 1,
        *,
        segments: int = 32,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A cylinder of `height` with a half sphere added at each end."""
        sizes = _round(segments, radius=radius, height=height)
        return cls._shape(shapes.capsule, sizes, color, material)

    @classmethod
    def torus(
        cls,
        radius: float = 1,
        tube: float = 0.25,
        *,
        segments: int = 32,
        color: ColorLike = "white",
        material: Material | None = None,
    ) -> "Mesh":
        """A ring: `radius` reaches the middle of a tube whose own radius is `tube`."""
        sizes = _round(segments, radius=radius, tube=tube)
        return cls._shape(shapes.torus, sizes, color, material)

    @classmethod
    def _shape(
        cls, make: _Maker, sizes: tuple[Any, ...], color: ColorLike, material: Material | None
    ) -> "Mesh":
        rgba = parse_color("white" if color is None else color)
        if material is None and rgba[3] < 1:
            material = Material(blend="alpha")
        is_small = make in (_box, _plane) or sizes[-1] <= _MOST_SEGMENTS_KEPT
        shape = (
            _kept_colored_shape(make, sizes, rgba)
            if is_small
            else revised(_shape(make, sizes), colors=rgba)
        )
        return mesh_from(revised(shape), material, cls)


def _shape(make: _Maker, sizes: tuple[Any, ...]) -> Geometry:
    shape = make(*sizes)
    return Geometry(
        shape.positions.astype(np.float32), shape.indices, shape.normals, None, shape.uvs
    )


# Programs make the same small shape many times over, and those can share their arrays.
_kept_shape = lru_cache(maxsize=64)(_shape)


@lru_cache(maxsize=64)
def _kept_colored_shape(make: _Maker, sizes: tuple[Any, ...], color: Rgba) -> Geometry:
    return revised(_kept_shape(make, sizes), colors=color)


def _box(*lengths: float) -> shapes.Shape:
    return shapes.box(np.array(lengths))


def _plane(*lengths: float) -> shapes.Shape:
    return shapes.plane(np.array(lengths))


def mesh_from(geometry: Geometry, material: Material | None = None, cls: type[Mesh] = Mesh) -> Mesh:
    """A mesh on a geometry that is checked already, and so is not copied."""
    mesh = cls.__new__(cls)
    mesh._geometry, mesh._material = geometry, DEFAULT_MATERIAL
    if material is not None:
        mesh.material = material
    return mesh


def replace_geometry(mesh: Mesh, geometry: Geometry) -> None:
    mesh._replace("_geometry", geometry)


def _lengths(size: ArrayLike, count: int) -> tuple[float, ...]:
    if type(size) in (int, float) and 0 < size < math.inf:  # type: ignore[operator]
        return (float(size),) * count  # type: ignore[arg-type]
    lengths = as_numbers(size, "size")
    if lengths.shape not in ((), (count,)) or not (np.isfinite(lengths) & (lengths > 0)).all():
        raise ValueError(f"size is {size!r:.60}, expected one or {count} lengths above 0.")
    return tuple(np.broadcast_to(lengths, count).astype(np.float64).tolist())


def _round(segments: int, **lengths: float) -> tuple[Any, ...]:
    checked = (as_positive(length, name) for name, length in lengths.items())
    return *checked, as_count(segments, "segments", 3)

"""Retained points and lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_count, as_flag, as_number, as_numbers, as_positive
from stillmesh.core.color import ColorLike, check_colors, is_solid, to_bytes
from stillmesh.core.tracking import snapshot_of
from stillmesh.world.instances.facts import WIDEST_STROKE
from stillmesh.world.instances.part import Part
from stillmesh.world.materials.material import DEFAULT_MATERIAL, Material
from stillmesh.world.meshes.clouds import central_origin, is_near_origin, revised_cloud, with_chunks
from stillmesh.world.meshes.edits import note_edits
from stillmesh.world.meshes.geometry import Extras, Geometry, extras_of, revised
from stillmesh.world.meshes.mesh import Mesh, mesh_from, replace_geometry
from stillmesh.world.meshes.mesh_data import MeshData, changes_of, writable
from stillmesh.world.meshes.vertex_checks import finite_rows

_SEE_THROUGH = Material(blend="alpha")


class _Strokes(Mesh):
    """A mesh of points or lines, which are as wide on the screen at any distance."""

    _pixels = 1.0
    _budget: int | None = None
    _editable: tuple[str, ...] = ()

    @contextmanager
    def edit(self) -> Iterator[MeshData]:
        """Change or replace `positions`, `colors` or a cloud's `normals` inside a `with` block.

        They are checked and copied when it ends. A failed edit changes nothing.
        """
        data = writable(self._geometry)
        yield data
        old, given = changes_of(data)
        for name in given.keys() - self._editable:
            if not np.array_equal(given.pop(name), getattr(old, name)):
                raise ValueError(
                    f"{name} was changed, but {type(self).__name__} has none to edit. "
                    f"Change only: {', '.join(self._editable)}."
                )
        new = self._revised(old, given)
        note_edits(old, new)
        replace_geometry(self, new)

    def copy(self) -> Self:
        """Another that shares these arrays, and their GPU memory, until either is edited."""
        return _restored(type(self), self._geometry, self._material, self._pixels, self._budget)  # type: ignore[no-any-return]

    def _revised(self, old: Geometry, arrays: dict[str, Any]) -> Geometry:
        raise NotImplementedError

    def _snapshot(self) -> Part:
        geometry, material = self._geometry, self._material
        if material is DEFAULT_MATERIAL and not is_solid(geometry.colors):
            material = _SEE_THROUGH
        return Part(geometry, snapshot_of(material), None, self._pixels, self._budget or 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), self._geometry, self._material, self._pixels, self._budget)

    # What these three make is triangles, whichever class is asked for it.

    @classmethod
    def join(cls, parts: Any) -> Mesh:
        return Mesh.join(parts)

    @classmethod
    def from_trimesh(cls, mesh: Any) -> Mesh:
        return Mesh.from_trimesh(mesh)

    @classmethod
    def _shape(cls, *arguments: Any) -> Mesh:
        return Mesh._shape(*arguments)


class Points(_Strokes):
    """A point cloud. It is drawn, edited and uploaded once like a `Mesh`, which it is a kind of.

    Each point is a disc that faces the camera, and is that in depth, ids and `pick` too.

    Args:
        positions: (N, 3). Use float64 for survey coordinates. Points that are not finite keep their
            rows, but are not drawn, and count in `Stats.rejected`.
        colors: (N, 3) or (N, 4), or one colour for all. The default is white.
        normals: (N, 3). With them the points are lit, from either side.
        size: Logical pixels across, up to 255.
        budget: The most points to draw in one view. They are spread evenly over the picture, so
            the cloud is thinned most where it is far away. With None, all in view are drawn.
    """

    _editable = "positions", "colors", "normals"

    def __init__(
        self,
        positions: ArrayLike,
        *,
        colors: ColorLike | None = None,
        normals: ArrayLike | None = None,
        size: float = 2,
        budget: int | None = None,
    ) -> None:
        self._material, self.size, self.budget = DEFAULT_MATERIAL, size, budget
        own, normals = _bytes(colors), _without_gaps(normals)
        extras = Extras(topology="points", is_sensed=True, color=_one_of(own))
        self._geometry = with_chunks(Geometry(positions, [], normals, own, None, extras))

    @property
    def size(self) -> float:
        """Logical pixels across. Assigning another uploads nothing."""
        return self._pixels

    @size.setter
    def size(self, size: float) -> None:
        self._replace("_pixels", _as_pixels(size, "size"))

    @property
    def budget(self) -> int | None:
        """The most points to draw in one view, or None. Assigning another uploads nothing."""
        return self._budget

    @budget.setter
    def budget(self, budget: int | None) -> None:
        self._replace("_budget", None if budget is None else as_count(budget, "budget"))

    def _revised(self, old: Geometry, arrays: dict[str, Any]) -> Geometry:
        count = len(as_numbers(arrays.get("positions", old.positions), "positions"))
        if "normals" in arrays:
            arrays["normals"] = _without_gaps(arrays["normals"])
        return revised_cloud(old, _with_colors(old, arrays, count), count)

    def __repr__(self) -> str:
        return f"<Points: {len(self.indices)} points>"


class Lines(_Strokes):
    """Unlit segments. They are drawn, edited and uploaded once like a `Mesh`, and are a kind of it.

    They enter depth, ids and `pick` as wide as they look.

    Args:
        points: (N, 2, 3) or (2N, 3) ends; with `strip`, the (N, 3) points of one joined line. They
            become `positions`. A segment with an end that is not finite is not drawn, and counts
            in `Stats.rejected`.
        colors: One for all, for each separate segment or for each point.
        width: In logical pixels, up to 255.
    """

    _editable = "positions", "colors"

    def __init__(
        self,
        points: ArrayLike,
        *,
        colors: ColorLike = "white",
        width: float = 1,
        strip: bool = False,
    ) -> None:
        self._material, self.width = DEFAULT_MATERIAL, width
        ends = _as_ends(points, "points", strip := as_flag(strip, "strip"))
        own = _for_each_end(_bytes(colors), len(ends), strip)
        extras = Extras(topology="lines", is_sensed=True, color=_one_of(own), is_strip=strip)
        self._geometry = _with_segments(Geometry(ends, [], None, own, None, extras), None)

    @property
    def width(self) -> float:
        """In logical pixels. Assigning another uploads nothing."""
        return self._pixels

    @width.setter
    def width(self, width: float) -> None:
        self._replace("_pixels", _as_pixels(width, "width"))

    def _revised(self, old: Geometry, arrays: dict[str, Any]) -> Geometry:
        is_strip = extras_of(old).is_strip
        if "positions" in arrays:
            arrays["positions"] = _as_ends(arrays["positions"], "positions", is_strip)
        count = len(arrays.get("positions", old.positions))
        if "colors" in (arrays := _with_colors(old, arrays, count)):
            arrays["colors"] = _for_each_end(arrays["colors"], count, is_strip)
        return _with_segments(revised(old, **arrays, indices=[]), old)

    def __repr__(self) -> str:
        return f"<Lines: {len(self.indices)} segments>"


def loaded_points(geometry: Geometry, material: Material | None = None) -> Points:
    """`Points` on the arrays of a file's cloud. They are copied only if it lists just some rows."""
    used, arrays = geometry.indices.ravel(), {}
    if len(used) and not np.array_equal(used, np.arange(len(geometry.positions))):
        given = {name: getattr(geometry, name) for name in Points._editable}
        arrays = {name: values[used] for name, values in given.items() if values is not None}
    extras = replace(extras_of(geometry), is_sensed=True, second_uvs=None)
    cloud = with_chunks(revised(geometry, extras, **arrays, indices=[], uvs=None))
    points: Points = _restored(Points, cloud, material, 2.0, None)
    return points


def _restored(
    cls: type[Mesh],
    geometry: Geometry,
    material: Material | None,
    pixels: float,
    budget: int | None,
) -> Any:
    strokes: Any = mesh_from(geometry, None if material == DEFAULT_MATERIAL else material, cls)
    strokes._pixels, strokes._budget = pixels, budget
    return strokes


def _as_pixels(value: Any, name: str) -> float:
    return as_number(as_positive(value, name), name, 0, WIDEST_STROKE)


def _bytes(colors: Any) -> Array | None:
    """Checked colours. One for all is repeated for each point, and so is made small first."""
    if colors is None:
        return None
    checked = check_colors(colors, "colors")
    return to_bytes(checked) if checked.ndim == 1 else checked


def _one_of(colors: Array | None) -> Array | None:
    return colors.copy() if colors is not None and colors.ndim == 1 else None


def _without_gaps(normals: Any) -> Array | None:
    """A scan's gaps have normals that are not finite either. Those become zero."""
    if normals is None:
        return None
    given = as_numbers(normals, "normals")
    return given if np.isfinite(given).all() else np.nan_to_num(given, posinf=0, neginf=0)


def _with_colors(old: Geometry, arrays: dict[str, Any], count: int) -> dict[str, Any]:
    """One colour for all stays that when the number of points changes."""
    colors = old.colors
    if "colors" in arrays:
        return arrays | {"colors": _bytes(arrays["colors"])}
    if count == len(old.positions) or colors is None or (colors != colors[:1]).any():
        return arrays
    return arrays | {"colors": colors[0] if len(colors) else extras_of(old).color}


def _as_ends(points: Any, name: str, is_strip: bool) -> Array:
    given = as_numbers(points, name)
    rest = given.shape[1:]
    is_paired = rest == (2, 3) or (rest == (3,) and len(given) % 2 == 0)
    if given.size and not (rest == (3,) if is_strip else is_paired):
        raise ValueError(
            f"{name} has shape {given.shape}, expected (N, 2, 3) or (2N, 3) for separate "
            "segments, or (N, 3) with strip=True for one joined line."
        )
    return given.reshape(-1, 3)


def _for_each_end(colors: Array | None, count: int, is_strip: bool) -> Array | None:
    if colors is None or colors.ndim == 1 or is_strip:
        return colors
    if colors.shape[:-1] == (count // 2,):
        return colors.repeat(2, axis=0)
    return colors.reshape(count, -1) if count and colors.shape[:-1] == (count // 2, 2) else colors


def _with_segments(geometry: Geometry, old: Geometry | None) -> Geometry:
    """The same points, with the indices of the segments whose ends are both finite."""
    extras, count = extras_of(geometry), len(geometry.positions)
    firsts = np.arange(0, max(count - 1, 0), 1 if extras.is_strip else 2)
    given, good = len(firsts), finite_rows(geometry.positions)
    if good is not None:
        firsts = firsts[good[firsts] & good[firsts + 1]]
    origin = extras.origin if old and is_near_origin(geometry) else central_origin(geometry)
    extras = replace(extras, origin=origin, left_out=given - len(firsts))
    return revised(geometry, extras, indices=np.column_stack([firsts, firsts + 1]))

"""Immutable vertex data, checked once."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array, Vector
from stillmesh.core.boxes import LEAST_SPAN
from stillmesh.core.tracking import Lease, new_id
from stillmesh.world.meshes.vertex_checks import (
    check_attribute,
    check_indices,
    check_positions,
    check_vertex_colors,
)

if TYPE_CHECKING:
    from stillmesh.algorithms.chunking import Chunks
Topology = Literal["triangles", "lines", "points"]
_CORNERS = {"triangles": 3, "lines": 2, "points": 1}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Extras:
    """What files and the renderer add to a mesh. Whoever fills it in checks the values."""

    topology: Topology = "triangles"
    second_uvs: Array | None = None  # (V, 2)
    joints: Array | None = None  # (V, 4) indices into a pose's joint matrices
    weights: Array | None = None  # (V, 4), each row summing to 1
    morph_positions: Array | None = None  # (targets, V, 3) offsets
    morph_normals: Array | None = None
    origin: Vector | None = None  # overrides the choice of `Geometry._origin`
    # The rest is of `Points` and `Lines`, whose positions need not all be finite.
    is_sensed: bool = False  # whether it is one of those, which enter depth, ids and `pick`
    left_out: int = 0  # points or segments that are not finite, and so not among the indices
    color: Array | None = None  # the one for all that it was made with
    is_strip: bool = False
    chunks: "Chunks | None" = None
    chunk_extent: float = 0.0  # the sum of their sides, when they were made
    intensities: Array | None = None  # (V,) as a scanner recorded them

    @property
    def deforms(self) -> bool:
        return self.joints is not None or self.morph_positions is not None


NO_EXTRAS = Extras()


class Edit(NamedTuple):
    """How a geometry differs from an earlier one of the same size, so a screen can patch that."""

    ancestor: int  # its id
    vertices: Array  # the numbers of those that differ, rising
    triangles: Array
    shading: bool  # whether normals or colours differ


class Geometry:
    """The immutable arrays of a mesh at one moment, from `mesh.geometry`. It is drawable.

    Attributes:
        id: A number that no other geometry of this process has had or will have.
        positions: (V, 3), float32 if that holds the given type exactly and else float64.
        indices: (T, 3) uint32.
        normals: (V, 3), or None for flat shading.
        colors: (V, 3) or (V, 4) sRGB, uint8 if given so and else float32; or None.
        uvs: (V, 2) with (0, 0) at a texture's top left, or None.
    """

    __slots__ = (
        *("id", "positions", "indices", "normals", "colors", "uvs"),
        *("_extras", "_box", "_origin", "_lease", "_edits", "__weakref__"),
    )
    id: int
    positions: Array
    indices: Array
    normals: Array | None
    colors: Array | None
    uvs: Array | None
    _extras: Extras
    _box: tuple[float, ...]  # minima, then maxima
    _origin: Vector  # subtracted before float32, for vertices far from (0, 0, 0)
    _lease: Lease
    _edits: tuple[Edit, ...]  # the latest first

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        _extras: Extras = NO_EXTRAS,
    ) -> None:
        points, box = check_positions(positions, _extras.is_sensed)
        count = len(points)
        self._fill(
            points,
            check_indices(indices, count, _CORNERS[_extras.topology]),
            check_attribute(normals, "normals", count, 3),
            check_vertex_colors(colors, count),
            check_attribute(uvs, "uvs", count, 2),
            _extras,
            box,
        )

    def _fill(
        self,
        positions: Array,
        indices: Array,
        normals: Array | None,
        colors: Array | None,
        uvs: Array | None,
        extras: Extras,
        box: tuple[float, ...],
        origin: Vector | None = None,
    ) -> None:
        put = super().__setattr__
        put("positions", positions)
        put("indices", indices)
        put("normals", normals)
        put("colors", colors)
        put("uvs", uvs)
        put("_extras", extras)
        put("_box", box)
        origin = extras.origin or origin or ((0.0,) * 3 if extras.deforms else _nearby_origin(box))
        put("_origin", origin)
        put("_lease", Lease())
        put("_edits", ())
        put("id", new_id())

    @property
    def bounds(self) -> Array:
        """The (2, 3) minimum and maximum of the positions."""
        return np.reshape(self._box, (2, 3))

    @property
    def triangle_count(self) -> int:
        """How many triangles there are."""
        return len(self.indices) if self._extras.topology == "triangles" else 0

    @property
    def _frozen(self) -> "Geometry":
        return self

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"Geometry is immutable. Change {name} inside `with mesh.edit()`.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Geometry, (*arrays_of(self), self._extras)

    def __repr__(self) -> str:
        kind = self._extras.topology
        return f"<Geometry {self.id}: {len(self.positions)} vertices, {len(self.indices)} {kind}>"


def extras_of(geometry: Geometry) -> Extras:
    return geometry._extras


def box_of(geometry: Geometry) -> tuple[float, ...]:
    """The three minima, then the three maxima, of the positions."""
    return geometry._box


def origin_of(geometry: Geometry) -> Vector:
    """The point that is subtracted from the positions before they are rounded to float32."""
    return geometry._origin


def arrays_of(geometry: Geometry) -> tuple[Array, Array, Array | None, Array | None, Array | None]:
    """The arrays, in the order of `Geometry`'s arguments."""
    return geometry.positions, geometry.indices, geometry.normals, geometry.colors, geometry.uvs


def revised(old: Geometry, extras: Extras | None = None, **arrays: Any) -> Geometry:
    """A new geometry with some arrays replaced. The rest are shared, and not checked again."""
    positions, indices, normals, colors, uvs = arrays_of(old)
    extras, box = extras or old._extras, old._box
    if "positions" in arrays:
        positions, box = check_positions(arrays["positions"], extras.is_sensed)
    count = len(positions)
    if count != len(old.positions):
        kept = {"indices": indices, "normals": normals, "colors": colors, "uvs": uvs}
        arrays = kept | arrays
    if "indices" in arrays:
        indices = check_indices(arrays["indices"], count, _CORNERS[extras.topology])
    if "normals" in arrays:
        normals = check_attribute(arrays["normals"], "normals", count, 3)
    if "colors" in arrays:
        colors = check_vertex_colors(arrays["colors"], count)
    if "uvs" in arrays:
        uvs = check_attribute(arrays["uvs"], "uvs", count, 2)
    new = Geometry.__new__(Geometry)
    new._fill(
        positions,
        indices,
        normals,
        colors,
        uvs,
        extras,
        box,
        old._origin if box is old._box else None,
    )
    return new


def edits_of(geometry: Geometry) -> tuple[Edit, ...]:
    return geometry._edits


def set_edits(geometry: Geometry, edits: tuple[Edit, ...]) -> None:
    object.__setattr__(geometry, "_edits", edits)


def lease_of(geometry: Geometry) -> Lease:
    return geometry._lease


def end_lease(geometry: Geometry) -> None:
    """Let every screen free its copy of the geometry."""
    object.__setattr__(geometry, "_lease", Lease())


def _nearby_origin(box: tuple[float, ...]) -> Vector:
    left, bottom, back, right, top, front = box
    size = max(right - left, top - bottom, front - back)
    away = max(-left, -bottom, -back, right, top, front)
    if away <= 16 * size or away <= min(4096 * size, 1024):
        return 0.0, 0.0, 0.0
    least = max(size, away * 1e-15, LEAST_SPAN)  # the second may underflow to 0
    step = 2.0 ** math.ceil(math.log2(least))  # so subtracting rounds nothing
    x, y, z = (round((box[axis] + box[axis + 3]) / 2 / step) * step for axis in range(3))
    return x, y, z


def nearby_origins(boxes: Array) -> Array:
    """The (3, N) origins that geometries with these (6, N) boxes would get."""
    size, away = (boxes[3:] - boxes[:3]).max(axis=0), np.abs(boxes).max(axis=0)
    near = (away <= 16 * size) | (away <= np.minimum(4096 * size, 1024))
    step = 2.0 ** np.ceil(
        np.log2(np.where(near, 1, np.maximum(size, away * 1e-15).clip(LEAST_SPAN)))
    )
    return np.where(near, 0, np.rint((boxes[:3] + boxes[3:]) / 2 / step) * step)

"""What a drawable freezes into: parts, and chains of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.tracking import new_id, snapshot_of
from stillmesh.world.materials.material import DEFAULT_MATERIAL, MaterialSnapshot
from stillmesh.world.meshes.geometry import Geometry, box_of, extras_of

_STROKES = {"triangles": 0.0, "lines": 1.0, "points": 2.0}


class Deformation(NamedTuple):
    """One pose of a skinned or morphed geometry. The GPU morphs first, then skins."""

    box: tuple[float, ...]  # minima and maxima around the posed vertices
    joints: Array | None = None  # (J, 3, 4) float32, from the geometry's space to the part's
    morph_weights: Array | None = None  # (targets,) float32


class Part:
    """One geometry with one look. Parts with equal `key` draw alike."""

    __slots__ = ("deformation", "geometry", "key", "material", "stroke")

    def __init__(
        self,
        geometry: Geometry,
        material: MaterialSnapshot | None = None,
        deformation: Deformation | None = None,
        stroke: float = 0.0,
    ) -> None:
        self.geometry = geometry
        self.material = material or snapshot_of(DEFAULT_MATERIAL)
        self.deformation = deformation
        # The width of lines or points in logical pixels; 0 for triangles.
        self.stroke = stroke or _STROKES[extras_of(geometry).topology]
        self.key: tuple[Any, ...] = (
            geometry.id,
            self.material.key,
            self.stroke,
            deformation and new_id(),
        )

    @property
    def levels(self) -> "tuple[Part, ...]":
        return (self,)

    @property
    def box(self) -> tuple[float, ...]:
        """Around everything that it can draw, shader displacement included."""
        box = self.deformation.box if self.deformation else box_of(self.geometry)
        if self.material.revision and (padding := self.material.revision.bounds_padding):
            return (*(low - padding for low in box[:3]), *(high + padding for high in box[3:]))
        return box

    @property
    def layout(self) -> tuple[Any, ...]:
        """All that a program needs to know of its vertices."""
        geometry, extras, pose = self.geometry, extras_of(self.geometry), self.deformation
        return (
            extras.topology,
            geometry.normals is None,
            geometry.uvs is None and extras.second_uvs is None,
            extras.joints is None,
            extras.morph_positions is None,
            pose and pose.joints is None,
        )

    def with_material(self, material: MaterialSnapshot) -> "Part":
        return Part(self.geometry, material, self.deformation, self.stroke)

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (self.geometry, self.material, self.deformation, self.stroke)


class LodThresholds(NamedTuple):
    """When a chain goes from each level to the next coarser one."""

    # Distances to the centre of the bounds; or, if `by_error`, the length in the mesh's units
    # that must shrink to one pixel on screen.
    thresholds: tuple[float, ...]
    hysteresis: float = 0.0
    by_error: bool = False


class LodChain:
    """Levels of detail, finest first. Their geometries share one `_origin`."""

    __slots__ = ("box", "key", "levels", "lod")

    def __init__(self, levels: Sequence[Part], lod: LodThresholds) -> None:
        self.levels = tuple(levels)
        self.lod = lod
        self.key: tuple[Any, ...] = (*(level.key for level in levels), lod)
        boxes = np.array([p.box for p in levels if len(p.geometry.indices)] or [levels[0].box])
        self.box = (*boxes[:, :3].min(axis=0).tolist(), *boxes[:, 3:].max(axis=0).tolist())

    def with_material(self, material: MaterialSnapshot) -> "LodChain":
        return LodChain([level.with_material(material) for level in self.levels], self.lod)

    def __reduce__(self) -> tuple[Any, ...]:
        return LodChain, (self.levels, self.lod)


Item: TypeAlias = Part | LodChain

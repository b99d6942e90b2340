"""What a mesh or a LOD chain freezes into."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.tracking import new_id, snapshot_of
from stillmesh.world.instances.facts import (
    CHAIN,
    CLOUD,
    FLAT,
    NARROW_STROKE,
    NOT_FOR_STROKES,
    POSED,
    SENSED,
    STROKE,
    UNMERGEABLE,
    WIDE,
    pack_facts,
    unpack_facts,
)
from stillmesh.world.materials.material import DEFAULT_MATERIAL
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.meshes.geometry import NO_EXTRAS, Geometry, box_of, extras_of, origin_of

OWN_WIDTHS = -1.0  # in place of a stroke: each vertex carries its width
_STROKES = {"triangles": 0.0, "lines": 1.0, "points": 2.0}
_DEFAULT = snapshot_of(DEFAULT_MATERIAL)


class Item(Protocol):
    """What a row is an instance of: a part, a chain, or a nested model or scene."""

    @property
    def key(self) -> bytes:
        """Its `FACTS`. Items with equal keys draw alike."""

    @property
    def levels(self) -> "tuple[Part, ...]":
        """Its parts, finest first; none if it is nested."""

    def with_material(self, material: MaterialSnapshot) -> "Item": ...


class Deformation(NamedTuple):
    """One pose of a skinned or morphed geometry. The GPU morphs first, then skins."""

    box: tuple[float, ...]  # minima and maxima around the posed vertices
    joints: Array | None = None  # (J, 3, 4) float32, from the geometry's space to the part's
    morph_weights: Array | None = None  # (targets,) float32


class Part:
    """One geometry with one material."""

    __slots__ = ("budget", "deformation", "geometry", "key", "layout", "material", "stroke")

    def __init__(
        self,
        geometry: Geometry,
        material: MaterialSnapshot | None = None,
        deformation: Deformation | None = None,
        stroke: float = 0.0,
        budget: int = 0,
    ) -> None:
        self.geometry = geometry
        self.material = material = material or _DEFAULT
        self.deformation = deformation
        extras, traits, triangles = extras_of(geometry), material.traits, len(geometry.indices)
        layout = (geometry.normals is None) | (geometry.uvs is None) << 1
        traits |= FLAT * (layout & 1)
        drawn, serial = geometry.id if triangles else 0, 0
        if extras is not NO_EXTRAS:
            stroke = stroke or _STROKES[extras.topology]
            layout |= (extras.second_uvs is None) << 2 | (extras.joints is None) << 3
            layout ^= 0b1100  # so that extras which hold neither count as none
            if stroke:
                traits, triangles = traits & ~NOT_FOR_STROKES | STROKE, 0
                layout |= int(_STROKES[extras.topology]) << 4 | (stroke == OWN_WIDTHS) << 6
            if extras.is_sensed:  # which share a call only at one width and budget
                serial = hash((stroke, budget)) & (1 << 40) - 1
                layout |= serial << 20 | 1 << 19 | extras.is_strip << 18
                traits |= SENSED | WIDE * (stroke > NARROW_STROKE)
                traits |= (CLOUD | UNMERGEABLE) * (extras.chunks is not None)
            if extras.morph_positions is not None:  # each has a texture of its own to bind
                traits |= UNMERGEABLE
                layout |= 1 << 9
        if deformation:
            traits |= POSED
            layout |= 1 << 7 | (deformation.joints is None) << 8
        self.stroke = stroke  # the width of lines or points in logical pixels; 0 for triangles
        self.layout = layout
        self.budget = budget  # the most points to draw in a view; 0 for all
        self.key = pack_facts(
            *(deformation.box if deformation else box_of(geometry)),
            *origin_of(geometry),
            material.padding,
            1.0,
            drawn,
            hash(material.style),
            hash(material.numbers),
            layout,
            traits,
            triangles,
            1,
            extras.left_out,
            new_id() if deformation else serial,
        )

    @property
    def levels(self) -> "tuple[Part, ...]":
        return (self,)

    @property
    def box(self) -> tuple[float, ...]:
        """Around everything that it can draw, shader displacement included."""
        box = self.deformation.box if self.deformation else box_of(self.geometry)
        if padding := self.material.padding:
            return (*(low - padding for low in box[:3]), *(high + padding for high in box[3:]))
        return box

    def with_material(self, material: MaterialSnapshot) -> "Part":
        return Part(self.geometry, material, self.deformation, self.stroke, self.budget)

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (self.geometry, self.material, self.deformation, self.stroke, self.budget)


class LodThresholds(NamedTuple):
    """When a chain goes from each level to the next coarser one."""

    # Distances to the centre of the bounds; or, if `by_error`, the length in the mesh's units
    # that must shrink to one pixel on screen.
    thresholds: tuple[float, ...]
    hysteresis: float = 0.0
    by_error: bool = False


class LodChain:
    """Levels of detail, finest first. Their geometries share one origin."""

    __slots__ = ("box", "key", "levels", "lod")

    def __init__(self, levels: Sequence[Part], lod: LodThresholds) -> None:
        self.levels = tuple(levels)
        self.lod = lod
        filled = [part for part in levels if len(part.geometry.indices)] or levels[:1]
        boxes = np.array([part.box for part in filled])
        self.box = (*boxes[:, :3].min(axis=0).tolist(), *boxes[:, 3:].max(axis=0).tolist())
        *_, drawn, style, numbers, layout, traits, triangles, _, gaps, _ = unpack_facts(
            filled[0].key
        )
        serial = hash(b"".join([repr(lod).encode(), *(part.key for part in levels)]))
        counts = drawn, style, numbers, layout, traits | CHAIN, triangles, 1, gaps, serial
        self.key = pack_facts(*self.box, *origin_of(levels[0].geometry), 0.0, 1.0, *counts)

    def with_material(self, material: MaterialSnapshot) -> "LodChain":
        return LodChain([level.with_material(material) for level in self.levels], self.lod)

    def __reduce__(self) -> tuple[Any, ...]:
        return LodChain, (self.levels, self.lod)

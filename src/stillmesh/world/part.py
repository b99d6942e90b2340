"""What a drawable freezes into: parts, and chains of them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stillmesh.processing.arrays import Array
from stillmesh.world.geometry import Geometry
from stillmesh.world.live import new_id
from stillmesh.world.material import DEFAULT_MATERIAL, Look

_STROKES = {"triangles": 0.0, "lines": 1.0, "points": 2.0}


class Deformation(NamedTuple):
    """One pose of a skinned or morphed geometry. The GPU morphs first, then skins."""

    box: tuple[float, ...]  # minima and maxima around the posed vertices
    joints: Array | None = None  # (J, 3, 4) float32, from the geometry's space to the part's
    morph_weights: Array | None = None  # (targets,) float32


class Part:
    """One geometry with one look. Parts with equal `key` draw alike."""

    __slots__ = ("deformation", "geometry", "key", "look", "stroke")

    def __init__(
        self,
        geometry: Geometry,
        look: Look | None = None,
        deformation: Deformation | None = None,
        stroke: float = 0.0,
    ) -> None:
        self.geometry = geometry
        self.look = look or DEFAULT_MATERIAL._freeze()
        self.deformation = deformation
        # The width of lines or points in logical pixels; 0 for triangles.
        self.stroke = stroke or _STROKES[geometry._extras.topology]
        self.key: tuple[Any, ...] = (
            geometry.id,
            self.look.key,
            self.stroke,
            deformation and new_id(),
        )

    @property
    def levels(self) -> "tuple[Part, ...]":
        return (self,)

    @property
    def box(self) -> tuple[float, ...]:
        """Around everything that it can draw, shader displacement included."""
        box = self.deformation.box if self.deformation else self.geometry._box
        if self.look.revision and (padding := self.look.revision.bounds_padding):
            return (*(low - padding for low in box[:3]), *(high + padding for high in box[3:]))
        return box

    @property
    def layout(self) -> tuple[Any, ...]:
        """All that a program needs to know of its vertices."""
        geometry, extras, pose = self.geometry, self.geometry._extras, self.deformation
        return (
            extras.topology,
            geometry.normals is None,
            geometry.uvs is None and extras.second_uvs is None,
            extras.joints is None,
            extras.morph_positions is None,
            pose and pose.joints is None,
        )

    def restyled(self, look: Look) -> "Part":
        return Part(self.geometry, look, self.deformation, self.stroke)

    def __reduce__(self) -> tuple[Any, ...]:
        return Part, (self.geometry, self.look, self.deformation, self.stroke)


class Switching(NamedTuple):
    """When a chain goes from each level to the next coarser one."""

    # Distances to the centre of the bounds; or, if `by_error`, the length in the mesh's units
    # that must shrink to one pixel on screen.
    thresholds: tuple[float, ...]
    hysteresis: float = 0.0
    by_error: bool = False


class Chain:
    """Levels of detail, finest first. Their geometries share one `_origin`."""

    __slots__ = ("box", "key", "levels", "switching")

    def __init__(self, levels: Sequence[Part], switching: Switching) -> None:
        self.levels = tuple(levels)
        self.switching = switching
        self.key: tuple[Any, ...] = (*(level.key for level in levels), switching)
        boxes = np.array([p.box for p in levels if len(p.geometry.indices)] or [levels[0].box])
        self.box = (*boxes[:, :3].min(axis=0).tolist(), *boxes[:, 3:].max(axis=0).tolist())

    def restyled(self, look: Look) -> "Chain":
        return Chain([level.restyled(look) for level in self.levels], self.switching)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chain, (self.levels, self.switching)


Item: TypeAlias = Part | Chain

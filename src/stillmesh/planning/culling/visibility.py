"""What one pass's camera and sun see. It is kept for as long as nothing that it read changes.

Each result is a function of the frame alone, so keeping it can never change a picture.
"""

import math
from collections.abc import Hashable
from copy import copy
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import corners, union
from stillmesh.core.tracking import new_id
from stillmesh.planning.culling.frustum import Region, narrow, select
from stillmesh.planning.culling.levels import LevelMemory, choose_levels
from stillmesh.planning.culling.nesting import NestedSearch
from stillmesh.planning.culling.ordering import DepthOrder
from stillmesh.planning.culling.selection import Selection, with_traits
from stillmesh.planning.culling.view import View
from stillmesh.planning.culling.viewpoint import Sunlight, Viewpoint
from stillmesh.planning.lights.cascades import Cascade, ShadowFit, fit_shadows
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.planning.sources.source import Placement, Source
from stillmesh.planning.sources.table import TableSource
from stillmesh.world.camera import Camera
from stillmesh.world.instances.facts import NARROW_STROKE, NESTED, WIDE, WIDEST_STROKE
from stillmesh.world.materials.snapshot import CASTS, SHADOW_ONLY, TRANSMITS

if TYPE_CHECKING:
    from stillmesh.planning.lights.lamps import Lamps

_NO_MEMORY, _NO_BOXES = LevelMemory(), np.zeros((6, 0))


class Sighting:
    """The entries that one view sees, and the nested sources that they were found through."""

    def __init__(self, view: View, selections: list[Selection], reached: dict[Source, int]) -> None:
        self.id = new_id()
        self.view, self.selections, self.reached = view, selections, reached
        self.needs: Any = None  # residency's notes on it


class Visibility:
    """The view of a pass, what that sees, and what casts shadows into each cascade."""

    def __init__(
        self,
        viewpoint: Viewpoint,
        placements: list[Placement],
        contents: Hashable,
        sources: SourceCache,
        previous: "Visibility | None",
    ) -> None:
        """`contents` is equal for as long as the placements draw the same."""
        self.viewpoint, self.contents = viewpoint, contents
        self.placements = [each for each in placements if each.source.box is not None]
        self.view = view = View.of(viewpoint.camera, viewpoint.size, viewpoint.scale)
        view.reach = viewpoint.reach
        self._boxes: list[Any] = [each.box for each in self.placements]
        boxes = self._boxes
        self.content = union(np.array(boxes).T) if len(boxes) > 1 else next(iter(boxes), None)
        view.fit_depth(viewpoint.camera, self.content, partial(self._boxes_within, sources))
        self.lighting: Any = None  # that `lighting_block` was made for
        self.lighting_block = b""
        if previous and previous.viewpoint == viewpoint:
            is_as_deep = (previous.view.near, previous.view.far) == (view.near, view.far)
            if is_as_deep and not viewpoint.sunlight:
                self.lighting, self.lighting_block = previous.lighting, previous.lighting_block
            self.view = view = previous.view if is_as_deep else view
        self._levels: dict[Hashable, LevelMemory] = {}
        strokes = (p.source.strokes.widths.max() for p in self.placements if p.source.strokes)
        margin = 1 + max([NARROW_STROKE, *strokes])
        for placement in self.placements:
            if placement.source.items.any_traits & WIDE:
                margin = max(margin, 1 + WIDEST_STROKE)
        remembered = previous._levels if previous else {}
        found, reached = self._search(sources, view, margin, remembered)
        self.culled = sum(p.source.count for p in placements) - sum(s.instances for s in found)
        self.seen = Sighting(view, with_traits(found, unwanted=SHADOW_ONLY), reached)
        self.shadows: ShadowFit | None = None
        self.casters: dict[Cascade, Sighting] = {}
        if viewpoint.sunlight and self.content is not None:
            self._find_casters(sources, viewpoint.sunlight, self.content, previous)
        self.lamp_casters: list[Sighting] = []  # for each tile of the lamps' atlas
        if viewpoint.lamps:
            self._find_lamp_casters(sources, viewpoint.lamps, previous)
        self.may_show_glass = any(each.source.items.any_traits & TRANSMITS for each in found)
        # What later steps make of it, which is kept with it.
        self.batches: Any = None
        self.subsets: dict[str, tuple[Any, list[Any]]] = {}  # of those, each with their list
        self.hidden = 0  # instances that occlusion has found unseen
        self.occlusion_tests = 0
        self.occluders: list[Selection] = []  # of the last test
        self.occluder_batches: Any = None
        # Remote viewers get a fixed order, as sorting again would send the lists again. They sort
        # near to far only once the camera is inside the content.
        distance = 0.0 if self.content is None else _distance(self.content, viewpoint.camera)
        is_sorted = not (viewpoint.is_remote and distance)
        self.depth_order = DepthOrder.of(view, distance) if is_sorted else None
        if previous and self._draws_as(previous):
            self.batches, self.seen.needs = previous.batches, copy(previous.seen.needs)

    def borrow_shadows(self, lender: "Visibility") -> None:
        self.shadows, self.casters, self.lighting = lender.shadows, lender.casters, None
        self.lamp_casters = lender.lamp_casters

    def is_current(self, sources: SourceCache) -> bool:
        """Whether the nested sources are as they were. If so, this frame now uses them."""
        sightings = self.seen, *self.casters.values(), *self.lamp_casters
        reached = [each.reached for each in sightings if each.reached]
        return all(map(sources.revisit, reached))

    def _draws_as(self, other: "Visibility") -> bool:
        """Whether the batches of another camera's view are those that this one would make."""
        own, others = self.seen.selections, other.seen.selections
        return (
            not other.hidden
            and self.depth_order == other.depth_order
            and self._has_only_moved(other)
            and self.seen.reached == other.seen.reached
            and len(own) == len(others)
            and all(map(Selection.is_same, own, others))
            and not any(each.may_be_blended for each in own)
        )

    def _has_only_moved(self, previous: "Visibility") -> bool:
        """Whether nothing but the camera has changed since an earlier visibility."""
        return previous.contents == self.contents and previous.viewpoint[1:] == self.viewpoint[1:]

    def _search(
        self, sources: SourceCache, view: View, margin: float, memory: dict[Hashable, LevelMemory]
    ) -> tuple[list[Selection], dict[Source, int]]:
        """What `view` sees, at the levels of detail that the pass's own camera asks for."""
        culling = self.viewpoint.culling
        planes = view.planes(margin) if culling.frustum else None
        region = Region(planes, self.view.eye, culling.max_distance, self.viewpoint.longest_list)
        search = NestedSearch(
            sources, partial(select, region=region), partial(narrow, region=region)
        )
        found = search.find(self.placements)
        for number, selection in enumerate(() if self.viewpoint.steerable else found):
            if selection.source.items.width > 1:
                name = selection.source, selection.placement.name
                found[number], levels = choose_levels(
                    selection, self.view, memory.get(name, _NO_MEMORY)
                )
                if view is self.view and levels is not None:
                    self._levels[name] = levels
        return found, search.reached

    def _find_casters(
        self, sources: SourceCache, sun: Sunlight, content: Array, previous: "Visibility | None"
    ) -> None:
        viewpoint = self.viewpoint
        far = self.view.far
        if sun.around:
            far = sun.around.far or float(
                np.linalg.norm(corners(content) - self.view.eye, axis=1).max()
            )
        ends = far, sun.fog_end, viewpoint.culling.max_distance
        reach = None if viewpoint.steerable else min((end for end in ends if end), default=0.0)
        self.shadows = fit = fit_shadows(
            np.array(sun.direction),
            content,
            sun.atlas,
            sun.around or viewpoint.camera,
            self.view,
            reach,
            is_all_around=sun.around is not None,
        )
        kept = previous.casters if previous and self._has_only_moved(previous) else {}
        for cascade in fit.cascades:
            old = kept.get(cascade)
            light = old.view if old else fit.view(cascade)
            self.casters[cascade] = self._casters(sources, light, old)

    def _find_lamp_casters(
        self, sources: SourceCache, lamps: "Lamps", previous: "Visibility | None"
    ) -> None:
        kept = previous.lamp_casters if previous and self._has_only_moved(previous) else []
        views = [view for each in lamps.lamps for view in lamps.views(each)]
        self.lamp_casters = [
            self._casters(sources, light, old) for light, old in zip_longest(views, kept)
        ]

    def _casters(self, sources: SourceCache, light: View, kept: Sighting | None) -> Sighting:
        """What casts shadows into a light's view. `kept` is the last frame's, if that may serve."""
        if kept and not self._depends_on_camera(kept) and sources.revisit(kept.reached):
            return kept
        found, reached = self._search(sources, light, 0.0, self._levels)
        return Sighting(light, with_traits(found, CASTS), reached)

    def _depends_on_camera(self, casters: Sighting) -> bool:
        sources = [*(each.source for each in self.placements), *casters.reached]
        has_levels = any(source.items.width > 1 for source in sources)
        return has_levels or self.viewpoint.culling.max_distance is not None

    def _boxes_within(self, sources: SourceCache, reach: float) -> Array:
        eye, found, searched = self.view.eye, [_NO_BOXES], []
        for placement, box in zip(self.placements, self._boxes, strict=True):
            source = placement.source
            if _distance(box, self.viewpoint.camera) > reach:
                continue
            if isinstance(source, TableSource) and not source.items.any_traits & NESTED:
                found.append(source.boxes_within(eye, reach))
            else:
                searched.append(placement)
        if searched:
            region = Region(None, eye, reach, 1 << 62)
            search = NestedSearch(
                sources, partial(select, region=region), partial(narrow, region=region)
            )
            found += [s.boxes for s in search.find(searched) if s.boxes is not None]
        return np.concatenate(found, axis=1) if len(found) > 1 else _NO_BOXES


def _distance(box: Array, camera: Camera) -> float:
    """As `distances_to` gives it, but several times sooner for one box."""
    ends, eye = box.tolist(), camera.position
    return math.hypot(*(max(ends[n] - eye[n], eye[n] - ends[n + 3], 0) for n in range(3)))

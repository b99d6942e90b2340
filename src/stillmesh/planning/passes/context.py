"""One `begin_pass` of a frame, as every render pass sees it: a view and what lies before it."""

from typing import Any, NamedTuple

from stillmesh.planning.culling.viewpoint import Sunlight, Viewpoint
from stillmesh.planning.culling.visibility import Sighting, Visibility
from stillmesh.planning.encoding.setups import Drawing
from stillmesh.planning.encoding.variants import PassFeatures
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.residency.needs import Needs
from stillmesh.planning.residency.store import PassNeeds
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.recording.culling import Culling
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.regions import flip_area, viewport_area
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, axes_of
from stillmesh.world.lighting import direction_of, has_effects
from stillmesh.world.materials.pixels import PixelCell, Pixels


class Quality(NamedTuple):
    """What `Lighting.quality` stands for."""

    shadow_atlas: int
    shadow_taps: int  # along each axis
    lights_per_cell: int


QUALITIES = {
    "low": Quality(1024, 1, 4),
    "medium": Quality(2048, 2, 64),
    "high": Quality(4096, 3, 512),
}
_LONGEST_LIST = {Delivery.DIRECT: 4096, Delivery.WIRE: 768, Delivery.REPLAY: 768}
_NO_CULLING = Culling(frustum=False, occlusion=False)


class PassContext:
    """The camera, lighting and sources of one recorded pass. It writes no commands."""

    visibility: Visibility
    role: int  # the number of the first pass that shares its visibility, and so its lists
    is_face = False  # of a lens
    glow = 0  # the target with a face's light for bloom
    lead: "PassContext | None" = None  # the face of the same lens whose shadows it uses

    def __init__(
        self,
        output: Output,
        recording: Recording,
        number: int,
        recorded: RecordedPass,
        camera: Camera,
        sources: SourceCache,
        max_size: int,
    ) -> None:
        content, lighting = recorded.calls.content, recorded.lighting
        self.number, self.camera, self.lighting = number, camera, lighting
        self.quality = QUALITIES[lighting.quality]
        self.annotations = recorded.annotations if output.overlays else None
        self.area = flip_area(
            viewport_area(recorded.viewport, output.size, output.scale), output.size
        )
        self.placements = sources.placements(content)
        self.rejected = content.rejected + sum(p.source.rejected for p in self.placements)
        self._history = content.history
        self._moments = [each.moment for each in (*content.tables, *content.scenes)]  # type: ignore[attr-defined]
        sun, sunlight = lighting.sun, None
        if lighting.lit and sun and sun.shadows:
            direction = direction_of(sun, axes_of(camera)) if sun.follows_camera else sun.direction
            atlas = min(self.quality.shadow_atlas, max_size)
            sunlight = Sunlight(direction, atlas, lighting.fog.end if lighting.fog else None)
        self.has_effects, lamps = has_effects(lighting), None
        if self.has_effects:
            from stillmesh.planning.lights.lamps import Lamps

            lamps = Lamps.of(lighting, min(self.quality.shadow_atlas, max_size))
        steerable = output.steerable and number == 0
        self.viewpoint = Viewpoint(
            *(camera, self.area[2:], output.scale),
            _NO_CULLING if steerable else recording.culling,
            *(steerable, _LONGEST_LIST[output.delivery], sunlight),
            output.delivery is not Delivery.DIRECT,
            (output.delivery, output.samples, recording.transparency),
            recording.cuts,
            lamps,
        )
        self.contents = tuple(
            (p.source, p.source.version, p.call, p.root_hash) for p in self.placements
        )

    @property
    def shadow_role(self) -> int:
        return (self.lead or self).role

    def cast_shadows_all_around(self, camera: Camera) -> None:
        """Fit the sun's shadows to every direction from a camera, and not just to this view."""
        if sunlight := self.viewpoint.sunlight:
            self.viewpoint = self.viewpoint._replace(sunlight=sunlight._replace(around=camera))

    def pixels_of(self, cell: PixelCell, draw: int) -> Pixels:
        return self._history.pixels(cell, self._moments[draw])

    def needs(self) -> PassNeeds:
        visibility = self.visibility
        sightings = [visibility.seen, *visibility.casters.values(), *visibility.lamp_casters]
        for sighting in sightings:
            if sighting.needs is None:
                depth_only = sighting is not visibility.seen
                sighting.needs = Needs(sighting.selections, depth_only=depth_only)
        far = any(sighting.view.is_far for sighting in sightings)
        return PassNeeds(self.placements, [s.needs for s in sightings], self.pixels_of, far)

    def drawing(self, features: PassFeatures, sighting: Sighting | None = None) -> Drawing:
        """How to draw what the camera sees, or else what `sighting` does."""
        sighting = sighting or self.visibility.seen
        viewpoint, keys = self.viewpoint, sighting.needs.texture_keys
        if viewpoint.cuts:
            features = features._replace(cuts=len(viewpoint.cuts))
        return Drawing(sighting.view, features, self.pixels_of, keys, None, viewpoint)


def find_visibility(
    contexts: list[PassContext], sources: SourceCache, previous: list[Visibility]
) -> None:
    """Give each pass its visibility: that of an equal pass in this frame or the last, or a new one.

    `previous` has the last frame's, by pass.
    """
    distinct: dict[Any, PassContext] = {}
    for context in contexts:
        key = len(contexts) > 1 and (context.viewpoint, context.contents)
        context.role = distinct.setdefault(key, context).number
    last = dict(enumerate(previous))
    # Copying out what one view sees may renumber what another has selected, so all are checked
    # again after any has searched.
    may_be_stale = True
    while may_be_stale:
        may_be_stale = False
        for context in distinct.values():
            old, viewpoint = last.get(context.number), context.viewpoint
            if context.lead:
                viewpoint = viewpoint.with_borrowed_shadows()
            is_same = old and (old.viewpoint, old.contents) == (viewpoint, context.contents)
            if not (old and is_same and old.is_current(sources)):
                last[context.number] = Visibility(
                    viewpoint, context.placements, context.contents, sources, old
                )
                may_be_stale = may_be_stale or sources.has_expansions
    for context in contexts:
        context.visibility = last[context.role]
        if context.lead:
            context.visibility.borrow_shadows(context.lead.visibility)
            context.viewpoint = context.viewpoint._replace(sunlight=context.lead.viewpoint.sunlight)

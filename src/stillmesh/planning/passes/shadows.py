"""The shadow pass.

Reads: the shadow casters that the sun sees.
Writes: those parts of a shadow atlas that are out of date, and binds it for the colour pass.
"""

from dataclasses import dataclass
from typing import Any

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.visibility import Sighting
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.lights.cascades import Cascade
from stillmesh.planning.lights.footprints import Footprints
from stillmesh.planning.occlusion.tester import OcclusionTester
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.passes.occluder_depth import read_back_method
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.materials.texture import Sampling

_CASTING = PassFeatures(PassKind.DEPTH, two_sided=True)  # a lone plane casts from either side
_NEAREST = Sampling("clamp", "clamp", "nearest", "nearest", None)
_MOST_ATLASES = 4  # further passes take turns with these


@dataclass(slots=True)
class _Drawn:
    """What one cascade of an atlas was last drawn from."""

    setting: Any  # all that is not in the casters' footprints
    casters: int  # the id of their sighting
    footprints: Footprints | None


_NOTHING = _Drawn(None, 0, None)


def draw_shadows(encoder: Encoder, output: Output, context: PassContext) -> None:
    fit = context.visibility.shadows
    if fit is None:
        return
    role = "shadows", context.shadow_role % _MOST_ATLASES
    atlas = encoder.targets.get(role, TargetKind.SHADOW, (fit.atlas, fit.atlas))
    kept = {} if output.delivery is Delivery.REPLAY else atlas.contents or {}
    atlas.contents = {}
    for number, (cascade, casters) in enumerate(context.visibility.casters.items()):
        sunlight, programs = context.viewpoint.sunlight, encoder.residency.programs.version
        setting = (
            cascade,
            sunlight,
            programs,
            set(casters.needs.texture_keys),
            context.viewpoint.cuts,
        )
        old = kept.get(number, _NOTHING)
        drawn = atlas.contents[number] = _Drawn(setting, casters.id, None)
        stays = old.setting == setting
        if stays and old.casters == casters.id:
            drawn.footprints = old.footprints or Footprints(casters)
            continue
        # While a cascade follows a moving camera it is drawn whole, and they would go unused.
        if stays or (old is _NOTHING and output.delivery is not Delivery.REPLAY):
            drawn.footprints = Footprints(casters)
        areas = None
        if stays and old.footprints and drawn.footprints:
            areas = drawn.footprints.changed_areas(old.footprints, casters.selections)
        if areas is None:
            whole = 0, 0, cascade.pixels, cascade.pixels
            areas = [(whole, _unhidden(encoder, output, context, casters, number))]
        _draw_areas(encoder, context, atlas.id, cascade, casters, number, areas)
    sun, sampler = context.lighting.sun, 0
    if sun and sun.angular_diameter:  # soft shadows read depths, and not comparisons
        sampler = encoder.residency.textures.sampler(_NEAREST)
    encoder.bind_texture(UNIT_OF["shadow_map"], atlas.id, sampler)


def _unhidden(
    encoder: Encoder, output: Output, context: PassContext, casters: Sighting, number: int
) -> list[Selection]:
    """The casters of a cascade, less any that lie wholly in the shadow of others."""
    light, selections = casters.view, casters.selections
    if not context.viewpoint.culling.occlusion or context.viewpoint.cuts:
        return selections
    role = "casters", context.number, number
    tester = encoder.transient.get(role, OcclusionTester)
    if not tester.takes_turn():
        return selections
    method = read_back_method(encoder, output, context.drawing(_CASTING, casters), 1, role)
    findings = tester.test(method or tester.computing(light, two_sided=True), light, selections)
    masks = {id(selection): mask for selection, mask in findings.hidden} if findings else {}
    return [each.where(~masks[id(each)]) if id(each) in masks else each for each in selections]


def _draw_areas(
    encoder: Encoder,
    context: PassContext,
    atlas: int,
    cascade: Cascade,
    casters: Sighting,
    number: int,
    areas: list[tuple[tuple[int, ...], list[Selection]]],
) -> None:
    light, (left, bottom) = casters.view, cascade.corner
    for turn, ((x, y, width, height), selections) in enumerate(areas):
        encoder.begin(atlas, (left + x, bottom + y, width, height), CLEAR_DEPTH)
        encoder.viewport((left, bottom, *light.size))
        role = "shadow", number, context.number
        encoder.upload_block("Camera", role, blocks.camera_block(light))
        batches = make_batches(selections, encoder.residency.storage_of, None)
        encoder.draw(batches, context.drawing(_CASTING, casters), (role, turn))

"""Drawing the sun's shadow maps, unless they would come out as they are."""

from collections.abc import Hashable

import numpy as np

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning import blocks
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.output import Delivery
from stillmesh.planning.passes.stage import Stage, with_traits
from stillmesh.planning.residency.link import Link, Target
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.shadows import ShadowFit, fit_shadows
from stillmesh.planning.variants import Purpose, Setting
from stillmesh.world.item_table import CASTS

_CASTING = Setting(Purpose.DEPTH, two_sided=True)  # a lone plane casts from either side


class _ShadowMap(Target):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.contents: dict[int, object] = {}  # what each cascade was last drawn from


def draw_shadows(stage: Stage) -> ShadowFit | None:
    encoder, lighting, sun = stage.encoder, stage.lighting, stage.lighting.sun
    if not (lighting.lit and sun and sun.shadows and stage.content is not None):
        return None
    atlas = min(stage.quality.shadow_atlas, encoder.link.capabilities.max_size)
    ends = stage.view.far, lighting.fog and lighting.fog.end, stage.culling.max_distance
    reach = None if stage.steerable else min((end for end in ends if end), default=0.0)
    fit = fit_shadows(
        np.array(sun.direction), stage.content, atlas, stage.camera, stage.view, reach
    )
    shadow_map = stage.scratch.get(("shadows", stage.number), _ShadowMap)
    is_new = shadow_map.shape(TargetKind.SHADOW, (atlas, atlas))
    kept = {} if is_new or stage.output.delivery is Delivery.REPLAY else shadow_map.contents
    casters = _caster_key(stage)
    shadow_map.contents = {n: (casters, sun.direction, c) for n, c in enumerate(fit.cascades)}
    for number, cascade in enumerate(fit.cascades):
        if kept.get(number) != shadow_map.contents[number]:
            light, role = fit.view(cascade), ("shadow", number)
            batches = make_batches(with_traits(stage.select(light), CASTS), stage.storage, None)
            encoder.begin(shadow_map.id, (*cascade.corner, *light.size), CLEAR_DEPTH)
            encoder.show_block("Camera", (role, stage.number), blocks.camera_block(light))
            stage.draw(batches, light, _CASTING, role)
    encoder.bind_texture(UNIT_OF["shadow_map"], shadow_map.id)
    return fit


def _caster_key(stage: Stage) -> Hashable:
    """Equal for as long as the casters would draw the same shadow map."""
    casting = [h for source, h in stage.holdings.items() if source.items.any_traits & CASTS]
    key: list[Hashable] = [(h.id, h.source.version, h.tail) for h in casting]
    key += stage.encoder.residency.programs.version, stage.culling
    if stage.culling.max_distance is not None or any(h.source.items.width > 1 for h in casting):
        key += stage.camera, stage.view.size  # it decides which of them are drawn, and how
    return tuple(key)

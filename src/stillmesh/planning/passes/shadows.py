"""The shadow pass.

Reads: the shadow casters that the sun sees.
Writes: the cascades of the shadow atlas that are out of date, and binds it for the colour pass.
"""

from collections.abc import Hashable

import numpy as np

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.lights.cascades import ShadowFit, fit_shadows
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.passes.context import PassContext, with_traits
from stillmesh.planning.residency.channel import HostChannel, Target
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.instances.item_table import CASTS

_CASTING = PassFeatures(PassKind.DEPTH, two_sided=True)  # a lone plane casts from either side


class _ShadowMap(Target):
    def __init__(self, channel: HostChannel) -> None:
        super().__init__(channel)
        self.contents: dict[int, object] = {}  # what each cascade was last drawn from


def draw_shadows(encoder: Encoder, output: Output, context: PassContext) -> ShadowFit | None:
    lighting, sun = context.lighting, context.lighting.sun
    if not (lighting.lit and sun and sun.shadows and context.content is not None):
        return None
    atlas = min(context.quality.shadow_atlas, encoder.channel.capabilities.max_size)
    ends = context.view.far, lighting.fog and lighting.fog.end, context.culling.max_distance
    reach = None if context.steerable else min((end for end in ends if end), default=0.0)
    fit = fit_shadows(
        np.array(sun.direction), context.content, atlas, context.camera, context.view, reach
    )
    shadow_map = encoder.transient.get(("shadows", context.number), _ShadowMap)
    is_new = shadow_map.shape(TargetKind.SHADOW, (atlas, atlas))
    kept = {} if is_new or output.delivery is Delivery.REPLAY else shadow_map.contents
    casters = _caster_key(context, encoder.residency.programs.version)
    shadow_map.contents = {n: (casters, sun.direction, c) for n, c in enumerate(fit.cascades)}
    for number, cascade in enumerate(fit.cascades):
        if kept.get(number) != shadow_map.contents[number]:
            light, role = fit.view(cascade), ("shadow", number)
            batches = make_batches(with_traits(context.select(light), CASTS), context.storage, None)
            encoder.begin(shadow_map.id, (*cascade.corner, *light.size), CLEAR_DEPTH)
            encoder.upload_block("Camera", (role, context.number), blocks.camera_block(light))
            encoder.draw(
                batches, context.all_gpu_instances, light, _CASTING, (role, context.number)
            )
    encoder.bind_texture(UNIT_OF["shadow_map"], shadow_map.id)
    return fit


def _caster_key(context: PassContext, programs_version: int) -> Hashable:
    """Equal for as long as the casters would draw the same shadow map."""
    casting = [
        h for source, h in context.all_gpu_instances.items() if source.items.any_traits & CASTS
    ]
    key: list[Hashable] = [(h.id, h.source.version, h.has_id_texel) for h in casting]
    key += programs_version, context.culling
    if context.culling.max_distance is not None or any(h.source.items.width > 1 for h in casting):
        key += context.camera, context.view.size  # it decides which of them are drawn, and how
    return tuple(key)

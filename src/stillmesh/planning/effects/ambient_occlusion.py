"""The ambient occlusion pass.

Reads: the opaque batches and shadow catchers.
Writes: a picture of how much light from all around reaches each pixel, and binds it.
"""

from stillmesh.packet.layout import CLEAR_DEPTH, Blend, TargetKind
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.fullscreen import CLAMPED, NEAREST, bind, fill
from stillmesh.planning.encoding.variants import PassFeatures, PassKind

_DIRECTIONS = {"low": 2, "medium": 4, "high": 8}


def draw_ambient_occlusion(effect_pass: EffectPass) -> None:
    encoder, area = effect_pass.encoder, (0, 0, *effect_pass.size)
    log_depth = effect_pass.context.visibility.view.log_depth
    depth = effect_pass.target("occlusion depth", TargetKind.DEPTH, effect_pass.size)
    encoder.begin(depth, area, CLEAR_DEPTH)
    effect_pass.draw("occluding", PassFeatures(PassKind.DEPTH, log_depth=log_depth), "occluding")
    for step in ({"DIRECTIONS": _DIRECTIONS[effect_pass.context.lighting.quality]}, {"BLUR": 1}):
        target = effect_pass.target(("occlusion", *step), TargetKind.MIPMAPPED, effect_pass.size)
        encoder.begin(target, area, 0)
        fill(
            encoder,
            "ambient_occlusion",
            depth,
            NEAREST,
            Blend.NONE,
            (),
            LOG_DEPTH=log_depth,
            **step,
        )
        bind(encoder, "screen_occlusion", target, CLAMPED)

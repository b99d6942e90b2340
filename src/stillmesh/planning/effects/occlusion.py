"""The ambient occlusion pass.

Reads: the opaque batches and shadow catchers.
Writes: a picture of how much light from all around reaches each pixel, and binds it.
"""

from stillmesh.packet.layout import CLEAR_DEPTH, Blend, TargetKind
from stillmesh.planning.effects.filling import CLAMPED, NEAREST, bind, fill
from stillmesh.planning.effects.stage import Stage
from stillmesh.planning.encoding.variants import PassFeatures, PassKind

_DIRECTIONS = {"low": 2, "medium": 4, "high": 8}


def draw_occlusion(stage: Stage) -> None:
    encoder, area = stage.encoder, (0, 0, *stage.size)
    log_depth = stage.context.visibility.view.log_depth
    depth = stage.target("occlusion depth", TargetKind.DEPTH, stage.size)
    encoder.begin(depth, area, CLEAR_DEPTH)
    stage.draw("occluding", PassFeatures(PassKind.DEPTH, log_depth=log_depth), "occluding")
    for step in ({"DIRECTIONS": _DIRECTIONS[stage.context.lighting.quality]}, {"BLUR": 1}):
        target = stage.target(("occlusion", *step), TargetKind.MIPMAPPED, stage.size)
        encoder.begin(target, area, 0)
        fill(encoder, "occlusion", depth, NEAREST, Blend.NONE, (), LOG_DEPTH=log_depth, **step)
        bind(encoder, "screen_occlusion", target, CLAMPED)

"""The pass that draws what lies behind glass.

Reads: the background, and every batch but those of glass.
Writes: a picture with mipmaps, in which glass looks up what it refracts.
"""

from stillmesh.packet.layout import CLEAR_DEPTH, Blend, TargetKind
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.fullscreen import CLAMPED, fill
from stillmesh.planning.effects.glass_area import area_behind_glass
from stillmesh.planning.effects.scenery import begin_surfaces, draw_texture
from stillmesh.planning.encoding.variants import PassFeatures
from stillmesh.planning.passes.color import clear_area
from stillmesh.recording.sealed import Recording
from stillmesh.world.environments.environment import Environment
from stillmesh.world.materials.texture import TextureSnapshot


def draw_behind_glass(
    effect_pass: EffectPass,
    features: PassFeatures,
    recording: Recording,
    sky: Environment | None,
    is_over: bool,
) -> int:
    """A target with everything but the glass, before tone mapping."""
    encoder, output, context, picture = effect_pass
    area, part = (0, 0, *effect_pass.size), (*context.area, *output.size)
    target = effect_pass.target(
        "behind glass", TargetKind.MIPMAPPED, effect_pass.size, min(output.samples, 4)
    )
    if is_over:
        encoder.resolve(picture)
    clear_area(encoder, target, area, recording.background)
    visibility, drawn = context.visibility, area
    if not context.viewpoint.steerable:
        drawn = area_behind_glass(visibility.seen.selections, visibility.view)
    encoder.begin(target, drawn, CLEAR_DEPTH)
    encoder.viewport(area)
    if is_over:
        fill(encoder, "copy", picture, CLAMPED, Blend.NONE, part)
    elif isinstance(recording.scenery, TextureSnapshot):
        draw_texture(encoder, recording.scenery, part)
    begin_surfaces(effect_pass, sky, 0)
    effect_pass.draw_again("not glass", features, "behind glass")
    encoder.resolve(target)
    return target

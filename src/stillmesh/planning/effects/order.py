"""A colour pass that has effects, with the passes that those need before and after it."""

from collections.abc import Sequence

from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.effects.ambient_occlusion import draw_ambient_occlusion
from stillmesh.planning.effects.bloom import add_bloom
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.glass import draw_behind_glass
from stillmesh.planning.effects.lamp_shadows import draw_lamp_shadows
from stillmesh.planning.effects.peeling import draw_peeled
from stillmesh.planning.effects.scenery import begin_surfaces, draw_texture
from stillmesh.planning.encoding.variants import Effects, PassFeatures, Sensors
from stillmesh.planning.passes.context import PassContext
from stillmesh.recording.sealed import Recording
from stillmesh.world.environments.environment import Environment
from stillmesh.world.materials.texture import TextureSnapshot


def draw_with_effects(
    effect_pass: EffectPass,
    features: PassFeatures,
    recording: Recording,
    earlier: Sequence[PassContext],
) -> None:
    """Stands in for the colour pass's one draw. Its lights are bound and its depth is cleared."""
    encoder, output, context, _ = effect_pass
    lighting, scenery = context.lighting, recording.scenery
    # A pass that lies over an earlier one keeps that as its background.
    is_over = any(overlap(context.area, each.area) for each in earlier)
    sky = scenery if isinstance(scenery, Environment) and not is_over else None
    if isinstance(scenery, TextureSnapshot) and not earlier:
        encoder.begin(effect_pass.picture, (0, 0, *output.size), 0)
        draw_texture(encoder, scenery, (0, 0, *output.size, *output.size))
    features = features._replace(effects=_prepare_light(effect_pass))
    unmapped = features._replace(tone_mapping="none", sensors=Sensors.NONE)
    if any(context.area[:2]):  # the clouds' depth is read by pixel, and other targets begin at 0
        unmapped = unmapped._replace(eye_dome=False)
    if lighting.lit and effect_pass.batches("glass"):
        behind = draw_behind_glass(effect_pass, unmapped, recording, sky, is_over)
    else:
        behind = 0
    effect_pass.return_to_picture()
    begin_surfaces(
        effect_pass, sky, behind, TONE_MAP=lighting.lit and lighting.tone_mapping != "none"
    )
    if recording.transparency == "exact" and effect_pass.batches("blended"):
        effect_pass.draw("opaque", features, "opaque")
        draw_peeled(effect_pass, features)
    else:
        encoder.draw(context.visibility.batches, context.drawing(features), ("color", context.role))
    if lighting.lit and lighting.bloom:
        glow = effect_pass.target(("glow", output.subview), TargetKind.HALF_FLOAT, effect_pass.size)
        encoder.begin(glow, (0, 0, *effect_pass.size), CLEAR_COLOR | CLEAR_DEPTH)
        begin_surfaces(effect_pass, sky, behind, GLOW=True)
        effects = (features.effects or Effects())._replace(glow=True)
        effect_pass.draw_again("all", unmapped._replace(effects=effects), "glow")
        if context.is_face:  # it spreads across the faces, so it waits until they are joined
            context.glow = glow
        else:
            add_bloom(effect_pass, glow)


def _prepare_light(effect_pass: EffectPass) -> Effects | None:
    """Draw and bind what the lighting reads, and say what that is."""
    encoder, output, context, _ = effect_pass
    lighting, visibility, lamps = context.lighting, context.visibility, context.viewpoint.lamps
    if not lighting.lit:
        return None
    if lamps:
        draw_lamp_shadows(encoder, output, context, lamps)
        encoder.bind_camera(visibility.view, context.role)
    if lighting.ambient_occlusion:
        draw_ambient_occlusion(effect_pass)
    return Effects(
        environment=lighting.environment is not None,
        soft_shadows=bool(lighting.sun and lighting.sun.angular_diameter),
        lamps=len(lamps.lamps) if lamps else 0,
        screen_occlusion=lighting.ambient_occlusion,
    )


def overlap(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether two areas, each an x, y, width and height, share a pixel."""
    return all(
        first[n] < second[n] + second[n + 2] and second[n] < first[n] + first[n + 2] for n in (0, 1)
    )

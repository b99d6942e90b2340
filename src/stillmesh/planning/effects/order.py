"""A colour pass that has effects, with the passes that those need before and after it."""

from collections.abc import Sequence

from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, Blend, TargetKind
from stillmesh.planning.effects.bloom import add_bloom
from stillmesh.planning.effects.filling import CLAMPED, MIPMAPPED, bind, fill
from stillmesh.planning.effects.glass import area_behind_glass
from stillmesh.planning.effects.lamp_shadows import draw_lamp_shadows
from stillmesh.planning.effects.occlusion import draw_occlusion
from stillmesh.planning.effects.peeling import draw_peeled
from stillmesh.planning.effects.scenery import bind_environment, draw_sky, draw_texture
from stillmesh.planning.effects.stage import Stage
from stillmesh.planning.encoding.variants import Effects, PassFeatures, Sensors
from stillmesh.planning.passes.color import clear_area
from stillmesh.planning.passes.context import PassContext
from stillmesh.recording.sealed import Recording
from stillmesh.world.environments.environment import Environment
from stillmesh.world.materials.texture import TextureSnapshot


def draw_with_effects(
    stage: Stage, features: PassFeatures, recording: Recording, earlier: Sequence[PassContext]
) -> None:
    """Stands in for the colour pass's one draw. Its lights are bound and its depth is cleared."""
    encoder, output, context, _ = stage
    lighting, scenery = context.lighting, recording.scenery
    # A pass that lies over an earlier one keeps that as its background.
    is_over = any(overlap(context.area, each.area) for each in earlier)
    sky = scenery if isinstance(scenery, Environment) and not is_over else None
    if isinstance(scenery, TextureSnapshot) and not earlier:
        encoder.begin(stage.picture, (0, 0, *output.size), 0)
        draw_texture(encoder, scenery, (0, 0, *output.size, *output.size))
    features = features._replace(effects=_prepare_light(stage))
    unmapped = features._replace(tone_mapping="none", sensors=Sensors.NONE)
    if any(context.area[:2]):  # the clouds' depth is read by pixel, and other targets begin at 0
        unmapped = unmapped._replace(eye_dome=False)
    if lighting.lit and stage.batches("glass"):
        behind = _draw_behind_glass(stage, unmapped, recording, sky, is_over)
    else:
        behind = 0
    stage.return_to_picture()
    _set_scene(stage, sky, behind, TONE_MAP=lighting.lit and lighting.tone_mapping != "none")
    if recording.transparency == "exact" and stage.batches("blended"):
        stage.draw("opaque", features, "opaque")
        draw_peeled(stage, features)
    else:
        encoder.draw(context.visibility.batches, context.drawing(features), ("color", context.role))
    if lighting.lit and lighting.bloom:
        glow = stage.target(("glow", output.subview), TargetKind.HALF_FLOAT, stage.size)
        encoder.begin(glow, (0, 0, *stage.size), CLEAR_COLOR | CLEAR_DEPTH)
        _set_scene(stage, sky, behind, GLOW=True)
        effects = (features.effects or Effects())._replace(glow=True)
        stage.draw_again("all", unmapped._replace(effects=effects), "glow")
        if context.is_face:  # it spreads across the faces, so it waits until they are joined
            context.glow = glow
        else:
            add_bloom(stage, glow)


def _prepare_light(stage: Stage) -> Effects | None:
    """Draw and bind what the lighting reads, and say what that is."""
    encoder, output, context, _ = stage
    lighting, visibility, lamps = context.lighting, context.visibility, context.viewpoint.lamps
    if not lighting.lit:
        return None
    if lamps:
        draw_lamp_shadows(encoder, output, context, lamps)
        encoder.bind_camera(visibility.view, context.role)
    if lighting.ambient_occlusion:
        draw_occlusion(stage)
    return Effects(
        environment=lighting.environment is not None,
        soft_shadows=bool(lighting.sun and lighting.sun.angular_diameter),
        lamps=len(lamps.lamps) if lamps else 0,
        screen_occlusion=lighting.ambient_occlusion,
    )


def _set_scene(stage: Stage, sky: Environment | None, behind: int, **defines: bool) -> None:
    """Draw any sky, and then bind what surfaces read on the units that the sky has used."""
    encoder, lighting, number = stage.encoder, stage.context.lighting, stage.context.number
    if sky:
        draw_sky(encoder, sky, number, lighting.exposure if lighting.lit else 1.0, **defines)
    if lighting.lit and lighting.environment:
        bind_environment(encoder, lighting.environment, number)
    if behind:
        bind(encoder, "picture", behind, MIPMAPPED)


def _draw_behind_glass(
    stage: Stage,
    features: PassFeatures,
    recording: Recording,
    sky: Environment | None,
    is_over: bool,
) -> int:
    """A target with everything but the glass, before tone mapping."""
    encoder, output, context, picture = stage
    area, part = (0, 0, *stage.size), (*context.area, *output.size)
    target = stage.target("behind glass", TargetKind.MIPMAPPED, stage.size, min(output.samples, 4))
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
    _set_scene(stage, sky, 0)
    stage.draw_again("not glass", features, "behind glass")
    encoder.resolve(target)
    return target


def overlap(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    return all(
        first[n] < second[n] + second[n + 2] and second[n] < first[n] + first[n + 2] for n in (0, 1)
    )

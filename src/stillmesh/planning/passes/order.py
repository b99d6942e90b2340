"""A frame's render passes, in the order that they run."""

from stillmesh.planning.batching.batch import Batch, in_pieces
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.output import Output, Targets
from stillmesh.planning.passes.color import begin_color, clear_picture
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.passes.occluders import draw_occluders
from stillmesh.planning.passes.overlay import draw_overlay
from stillmesh.planning.passes.prepass import draw_prepass
from stillmesh.planning.passes.present import present
from stillmesh.planning.passes.sensors import draw_sensors, sensors_with_color
from stillmesh.planning.passes.shadows import draw_shadows
from stillmesh.recording.sealed import Recording


def draw_passes(
    encoder: Encoder, output: Output, recording: Recording, contexts: list[PassContext]
) -> Targets:
    find_batches(encoder, output, recording, contexts)
    together = sensors_with_color(output, recording, contexts)
    picture = clear_picture(encoder, output, recording.background, together)
    has_effects = recording.scenery or recording.transparency == "exact"
    for turn, context in enumerate(contexts):
        draw_shadows(encoder, output, context)
        if context.lighting.eye_dome:
            from stillmesh.planning.passes.eye_dome import draw_cloud_depth

            draw_cloud_depth(encoder, output, context)
        features = begin_color(encoder, output, context, picture, bool(together))
        visibility = context.visibility
        if has_effects or context.has_effects or visibility.may_show_glass:
            from stillmesh.planning.effects.effect_pass import EffectPass
            from stillmesh.planning.effects.order import draw_with_effects

            effect_pass = EffectPass(encoder, output, context, picture)
            draw_with_effects(effect_pass, features, recording, contexts[:turn])
        else:
            if visibility.occluders:
                draw_prepass(encoder, context, features)
            encoder.draw(visibility.batches, context.drawing(features), ("color", context.role))
        if context.annotations:
            from stillmesh.planning.passes.annotations import draw_annotations

            draw_annotations(encoder, context.annotations, context.visibility.view, context.number)
    sensors = picture if together else draw_sensors(encoder, output, contexts)
    draw_overlay(encoder, output, recording.overlays, picture)
    present(encoder, output, picture)
    return Targets(picture, sensors)


def find_batches(
    encoder: Encoder, output: Output, recording: Recording, contexts: list[PassContext]
) -> None:
    """Occluders are read back, so those of all passes come before anything else is drawn."""
    for context in contexts:
        visibility = context.visibility
        if context.role == context.number:
            draw_occluders(encoder, output, context)
        if visibility.batches is None:
            visibility.batches = _batch(encoder, context, recording)
        encoder.stats.culled += visibility.culled + visibility.hidden


def _batch(encoder: Encoder, context: PassContext, recording: Recording) -> list[Batch]:
    visibility = context.visibility
    batches = make_batches(
        visibility.seen.selections,
        encoder.residency.storage_of,
        visibility.view,
        depth_order=visibility.depth_order,
        keep_blended_order=recording.transparency == "recorded",
        most_pulled_triangles=encoder.profile.most_pulled_triangles,
    )
    return in_pieces(batches, encoder.profile)

"""The sensor pass.

Reads: the colour pass's batches, less additive ones, and strokes other than `Points` and `Lines`.
Writes: a target of ids, depths and perhaps normals.
"""

from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind, Sensors
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.recording.sealed import Recording
from stillmesh.world.instances.facts import SENSED, STROKE
from stillmesh.world.instances.rows import FADED
from stillmesh.world.materials.snapshot import ADDITIVE, BLENDED, EDGED


def sensors_with_color(
    output: Output, recording: Recording, contexts: list[PassContext]
) -> Sensors:
    """Those that the colour pass can write itself, which saves drawing everything again.

    It can if each pixel shows one surface, and sensors see every surface that is drawn.
    """
    wanted = Sensors.of(output)
    if not (wanted and output.one_pass) or output.samples > 1:
        return Sensors.NONE
    if recording.scenery or any(
        each.annotations
        or each.lighting.bloom
        or (each is not contexts[0] and each.visibility.may_show_glass)
        for each in contexts
    ):
        return Sensors.NONE
    if output.prepare:
        return wanted
    if output.overlays and recording.overlays:
        return Sensors.NONE
    for batch in (batch for context in contexts for batch in context.visibility.batches):
        traits = batch.placement.source.items.traits[batch.leaf]
        if batch.flags & FADED or traits & (BLENDED | EDGED) or not _is_sensed(traits):
            return Sensors.NONE
    return wanted


def draw_sensors(encoder: Encoder, output: Output, contexts: list[PassContext]) -> int:
    """The target that it drew, or 0 if the output asks for no sensor.

    It keeps the colour pass's order, so that equal depths go to the same surface in both.
    """
    if not (output.sensors or output.normals):
        return 0
    kind = TargetKind.SENSOR_NORMALS if output.normals else TargetKind.SENSOR
    target = encoder.target(kind, output)
    encoder.begin(target, (0, 0, *output.size), CLEAR_COLOR)
    for context in contexts:
        view, batches = context.visibility.view, context.visibility.batches
        encoder.begin(target, context.area, CLEAR_DEPTH)
        encoder.bind_camera(view, context.role)
        solid = [b for b in batches if _is_sensed(b.placement.source.items.traits[b.leaf])]
        features = PassFeatures(PassKind.SENSOR, log_depth=view.log_depth, motion=output.motion)
        drawing = context.drawing(features._replace(reach=view.reach is not None))
        if len(solid) == len(batches):  # the colour pass's lists serve again
            encoder.draw(batches, drawing, ("color", context.role))
        else:
            encoder.draw(solid, drawing, ("sensor", context.role))
    return target


def _is_sensed(traits: int) -> bool:
    return not traits & ADDITIVE and traits & (STROKE | SENSED) != STROKE

"""The sensor pass.

Reads: the colour pass's batches, less lines, points and additive surfaces.
Writes: a target of ids, depths and perhaps normals.
"""

from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.world.instances.facts import STROKE
from stillmesh.world.materials.snapshot import ADDITIVE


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
        unseen = STROKE | ADDITIVE
        solid = [b for b in batches if not b.placement.source.items.traits[b.leaf] & unseen]
        drawing = context.drawing(PassFeatures(PassKind.SENSOR, log_depth=view.log_depth))
        if len(solid) == len(batches):  # the colour pass's lists serve again
            encoder.draw(batches, drawing, ("color", context.role))
        else:
            encoder.draw(solid, drawing, ("sensor", context.role))
    return target

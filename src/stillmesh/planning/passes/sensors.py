"""The sensor pass.

Reads: the colour pass's batches, less lines, points and additive surfaces.
Writes: a target of ids, depths and perhaps normals.
"""

from stillmesh.packet.layout import CLEAR_COLOR, CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.batch import Batch
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.world.instances.item_table import ADDITIVE, STROKE


def draw_sensors(
    encoder: Encoder, output: Output, batched: list[tuple[PassContext, list[Batch]]]
) -> int:
    """The target that it drew, or 0 if the output asks for no sensor.

    It keeps the colour pass's order, so that equal depths go to the same surface in both.
    """
    if not (output.sensors or output.normals):
        return 0
    kind = TargetKind.SENSOR_NORMALS if output.normals else TargetKind.SENSOR
    target = encoder.target(kind, output)
    encoder.begin(target, (0, 0, *output.size), CLEAR_COLOR)
    for context, batches in batched:
        view, number = context.view, context.number
        encoder.begin(target, context.area, CLEAR_DEPTH)
        encoder.bind_camera(view, number)
        solid = [b for b in batches if not b.source.items.traits[b.leaf] & (STROKE | ADDITIVE)]
        # With the same batches, the colour pass's lists serve again and nothing more is sent.
        role = "color" if len(solid) == len(batches) else "sensor"
        features = PassFeatures(PassKind.SENSOR, log_depth=view.log_depth)
        encoder.draw(solid, context.all_gpu_instances, view, features, (role, number))
    return target

"""What one 3D pass sees, drawn in colour and again for the sensors."""

from stillmesh.core.boxes import distances_to
from stillmesh.packet.layout import CLEAR_DEPTH
from stillmesh.planning.batching.batch import Batch, in_pieces
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.lights.local_lights import bind_local_lights
from stillmesh.planning.output import Delivery
from stillmesh.planning.passes.context import PassContext, with_traits
from stillmesh.planning.passes.occluders import mark_hidden
from stillmesh.planning.passes.shadows import draw_shadows
from stillmesh.world.instances.item_table import ADDITIVE, SHADOW_ONLY, STROKE


def visible_batches(context: PassContext, *, keep_blended_order: bool) -> list[Batch]:
    """This may send a packet and read it back, so every pass does it before any of them draws."""
    view, sources, output = context.view, context.all_gpu_instances, context.output
    margin = 1 + max((source.items.widest_stroke for source in sources), default=0)
    found = context.select(view, margin=margin)
    context.encoder.channel.stats.culled += sum(s.count for s in sources) - sum(
        s.instances for s in found
    )
    found = with_traits(found, unwanted=SHADOW_ONLY)
    mark_hidden(context, found)
    # Over a wire, an order that holds still is worth more, until the eye is among the objects.
    near_first = output.delivery is Delivery.DIRECT or (
        context.content is not None and not distances_to(context.content[:, None], view.eye)[0]
    )
    batches = make_batches(
        found, context.storage, view, near_first=near_first, keep_blended_order=keep_blended_order
    )
    return in_pieces(batches) if context.encoder.channel.software else batches


def draw_color(context: PassContext, batches: list[Batch], target: int) -> None:
    view, lighting = context.view, context.lighting
    shadows, grid = draw_shadows(context), bind_local_lights(context)
    features = PassFeatures(
        PassKind.COLOR,
        log_depth=view.log_depth,
        lit=lighting.lit,
        suns=len(blocks.suns_of(lighting)),
        shadow_taps=context.quality.shadow_taps if shadows else 0,
        local_lights=grid is not None,
        fog=lighting.fog is not None,
        tone_mapping=lighting.tone_mapping,
    )
    context.encoder.begin(target, context.area, CLEAR_DEPTH)
    context.bind_camera()
    data = blocks.lighting_block(lighting, view, context.camera.up, shadows, grid)
    context.encoder.upload_block("Lighting", context.number, data)
    context.draw(batches, view, features, "color")


def draw_sensors(context: PassContext, batches: list[Batch], target: int) -> None:
    """In the picture's own order, so that equal depths go to the same surface in both."""
    context.encoder.begin(target, context.area, CLEAR_DEPTH)
    context.bind_camera()
    solid = [b for b in batches if not b.source.items.traits[b.leaf] & (STROKE | ADDITIVE)]
    # With the same batches, the picture's lists serve again and nothing more is sent.
    role = "color" if len(solid) == len(batches) else "sensor"
    context.draw(
        solid, context.view, PassFeatures(PassKind.SENSOR, log_depth=context.view.log_depth), role
    )

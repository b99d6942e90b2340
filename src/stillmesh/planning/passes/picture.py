"""What one 3D pass sees, drawn in colour and again for the sensors."""

from stillmesh.packet.layout import CLEAR_DEPTH
from stillmesh.planning import blocks
from stillmesh.planning.batching.batch import Batch, in_pieces
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.output import Delivery
from stillmesh.planning.passes.local_lights import bind_local_lights
from stillmesh.planning.passes.probe import mark_hidden
from stillmesh.planning.passes.stage import Stage, with_traits
from stillmesh.planning.passes.sun_shadows import draw_shadows
from stillmesh.planning.variants import Purpose, Setting
from stillmesh.processing.boxes import distances_to
from stillmesh.world.item_table import ADDITIVE, SHADOW_ONLY, STROKE


def visible_batches(stage: Stage, *, keep_blended_order: bool) -> list[Batch]:
    """This may send a packet and read it back, so every pass does it before any of them draws."""
    view, sources, output = stage.view, stage.holdings, stage.output
    margin = 1 + max((source.items.widest_stroke for source in sources), default=0)
    found = stage.select(view, margin=margin)
    stage.encoder.link.stats.culled += sum(s.count for s in sources) - sum(
        s.instances for s in found
    )
    found = with_traits(found, unwanted=SHADOW_ONLY)
    mark_hidden(stage, found)
    # Over a wire, an order that holds still is worth more, until the eye is among the objects.
    near_first = output.delivery is Delivery.DIRECT or (
        stage.content is not None and not distances_to(stage.content[:, None], view.eye)[0]
    )
    batches = make_batches(
        found, stage.storage, view, near_first=near_first, keep_blended_order=keep_blended_order
    )
    return in_pieces(batches) if stage.encoder.link.software else batches


def draw_color(stage: Stage, batches: list[Batch], target: int) -> None:
    view, lighting = stage.view, stage.lighting
    shadows, grid = draw_shadows(stage), bind_local_lights(stage)
    setting = Setting(
        Purpose.COLOR,
        log_depth=view.log_depth,
        lit=lighting.lit,
        suns=len(blocks.suns_of(lighting)),
        shadow_taps=stage.quality.shadow_taps if shadows else 0,
        local_lights=grid is not None,
        fog=lighting.fog is not None,
        tone_mapping=lighting.tone_mapping,
    )
    stage.encoder.begin(target, stage.area, CLEAR_DEPTH)
    stage.bind_camera()
    data = blocks.lighting_block(lighting, view, stage.camera.up, shadows, grid)
    stage.encoder.show_block("Lighting", stage.number, data)
    stage.draw(batches, view, setting, "color")


def draw_sensors(stage: Stage, batches: list[Batch], target: int) -> None:
    """In the picture's own order, so that equal depths go to the same surface in both."""
    stage.encoder.begin(target, stage.area, CLEAR_DEPTH)
    stage.bind_camera()
    solid = [b for b in batches if not b.source.items.traits[b.leaf] & (STROKE | ADDITIVE)]
    # With the same batches, the picture's lists serve again and nothing more is sent.
    role = "color" if len(solid) == len(batches) else "sensor"
    stage.draw(solid, stage.view, Setting(Purpose.SENSOR, log_depth=stage.view.log_depth), role)

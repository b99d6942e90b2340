"""The shadow pass of point and spot lights.

Reads: the shadow casters that each light sees.
Writes: those tiles of an atlas that are out of date, and binds it for the colour pass.
"""

from typing import Any

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.lights.lamps import Lamps
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.textures import UNIT_OF

_CASTING = PassFeatures(PassKind.DEPTH, two_sided=True)
_MOST_ATLASES = 4  # further passes take turns with these


def draw_lamp_shadows(encoder: Encoder, output: Output, context: PassContext, lamps: Lamps) -> None:
    size, pixels = (lamps.atlas, lamps.atlas), lamps.pixels
    atlas = encoder.targets.get(
        ("lamps", context.shadow_role % _MOST_ATLASES), TargetKind.SHADOW, size
    )
    kept = {} if output.delivery is Delivery.REPLAY else atlas.contents or {}
    atlas.contents = {}
    for tile, casters in enumerate(context.visibility.lamp_casters):
        programs = encoder.residency.programs.version
        atlas.contents[tile] = casters.id, programs, set(casters.needs.texture_keys)
        if kept.get(tile) == atlas.contents[tile]:
            continue
        row, column = divmod(tile, lamps.columns)
        encoder.begin(atlas.id, (column * pixels, row * pixels, pixels, pixels), CLEAR_DEPTH)
        role = "lamp", tile, context.number
        encoder.upload_block("Camera", role, blocks.camera_block(casters.view))
        batches = make_batches(casters.selections, encoder.residency.storage_of, None)
        encoder.draw(batches, context.drawing(_CASTING, casters), role)
    encoder.bind_texture(UNIT_OF["lamp_shadows"], atlas.id)
    encoder.upload_block("Lamps", context.number, _block(lamps))


def _block(lamps: Lamps) -> bytes:
    members: dict[str, Any] = {"lamp_rights": [], "lamp_ups": [], "lamp_lenses": []}
    tile = 0
    for lamp in lamps.lamps:
        first, *others = lamps.views(lamp)
        members["lamp_rights"] += *first.axes[0].tolist(), lamp.number
        members["lamp_ups"] += *first.axes[1].tolist(), tile
        members["lamp_lenses"] += first.lens.scale_x, first.near, first.far, 1 + len(others)
        tile += 1 + len(others)
    atlas = lamps.columns, lamps.pixels, 1 / lamps.atlas
    return blocks.pack_block("Lamps", lamp_atlas=atlas, **members)

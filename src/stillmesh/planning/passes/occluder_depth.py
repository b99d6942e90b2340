"""Drawing the depth of occluders and reading it back, which only a software driver does cheaply."""

import math
from collections.abc import Hashable
from operator import attrgetter

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.setups import Drawing
from stillmesh.planning.occlusion.choosing import OccluderPrices
from stillmesh.planning.occlusion.depths import farthest_by_tile
from stillmesh.planning.occlusion.tester import DepthMethod, tile_size
from stillmesh.planning.output import Output

_TILES = 25_600
_COST_OF_A_PIXEL = 0.1  # that is drawn and read, in triangles drawn


def read_back_method(
    encoder: Encoder, output: Output, drawing: Drawing, samples: int, role: Hashable
) -> DepthMethod | None:
    """None unless the host can be read, and its profile says to. `role` names the view."""
    read, view = output.read, drawing.view
    if not (read and encoder.profile.reads_occluders):
        return None
    (width, height), tile = view.size, tile_size(view, _TILES)
    # Views of one size share their targets. A window's has one size at a time.
    is_resizable = not drawing.features.two_sided and (output.present or output.is_resizable)
    size_role = is_resizable or view.size, samples, output.subview

    def depths(occluders: list[Selection]) -> Array:
        target = encoder.targets.get(("occluders", size_role), TargetKind.DEPTH, view.size, samples)
        encoder.begin(target.id, (0, 0, width, height), CLEAR_DEPTH)
        encoder.bind_camera(view, ("occluders", role))
        batches = make_batches(occluders, encoder.residency.storage_of, None)
        encoder.draw(batches, drawing, ("occluders", role))
        if samples == 1:
            encoder.flush(ends_frame=False)
            return farthest_by_tile(read(target.id)[..., 0], tile)
        size = math.ceil(width / tile), math.ceil(height / tile)
        tiles = encoder.targets.get(("tiles", size_role), TargetKind.FLOAT, size).id
        encoder.begin(tiles, (0, 0, *size), 0)
        encoder.fill(
            "farthest.frag", target.id, (width - 1, height - 1), SAMPLES=samples, TILE=tile
        )
        encoder.stats.draw_calls += 1
        encoder.flush(ends_frame=False)
        return read(tiles)[..., 0]

    prices = OccluderPrices(width * height * _COST_OF_A_PIXEL, attrgetter("triangles"))
    return DepthMethod(prices, tile, depths)

"""What the colour, sensor and shadow passes of a group share: batches, and the table of views."""

from collections.abc import Hashable

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.batching.batch import Batch, DrawMode
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.culling.ordering import DepthOrder
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.tiling.layout import CROSSES, ROW_BITS, VIEW_BITS
from stillmesh.world.camera import Lens

# Batches are sorted as if by this view, along whose axis the entries' depths are laid.
ALONG_Z = View(np.zeros(3), np.diag([-1.0, 1, -1]), Lens(1, 1), True, (1, 1), 1.0, np.zeros(3))
# With fewer geometries than this, each is one instanced call, however few the views are.
_FEWEST_TO_MERGE = 64


def tile_batches(
    encoder: Encoder, selections: list[Selection], view: View | None, keep_order: bool = False
) -> list[Batch]:
    """As `make_batches` gives them, with what tiles need to know of each."""
    if not selections:
        return []
    source = selections[0].source
    batches = make_batches(
        selections,
        encoder.residency.storage_of,
        view,
        depth_order=DepthOrder.of(view) if view else None,
        keep_blended_order=keep_order,
        most_pulled_triangles=encoder.profile.most_pulled_triangles,
        merge=int(np.count_nonzero(source.items.instances)) >= _FEWEST_TO_MERGE,
    )
    placed = source.placed_items()
    for batch in batches:
        entries = np.asarray(batch.rows)
        items = placed[entries & (1 << ROW_BITS) - 1]
        batch.uniform = bool(items.min() == items.max())
        # Clipping slows a software driver by a tenth, so it is on only where it is needed.
        batch.clipped = bool(entries.max() >= CROSSES)
        if batch.mode is DrawMode.INSTANCED:  # it is also quicker when it fills tile after tile
            views = (entries >> ROW_BITS & (1 << VIEW_BITS) - 1).astype(np.uint16)
            batch.rows = entries[views.argsort(kind="stable")]
    return batches


def bind_views(encoder: Encoder, role: Hashable, texels: Array) -> None:
    """Bind the (N, 19, 4) float32 table that tiles.glsl reads."""
    table = encoder.transient.get(("views", role), _vectors)
    table.upload(texels.view(np.uint32).reshape(-1, 4))
    encoder.bind_texture(UNIT_OF["views"], table.id)


def _vectors(channel: HostChannel) -> DataTexture:
    return DataTexture(channel, TextureFormat.VECTORS)

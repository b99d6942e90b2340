"""The depth prepass, which spares costly shading the pixels that something nearer will cover.

Reads: the occluders that the occluder pass chose.
Writes: the picture's depth, a little behind them. The colour pass then draws them as it would have,
so no pixel changes, even if a driver computes their depth differently in another program.
"""

from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.passes.context import PassContext
from stillmesh.world.materials.snapshot import EDGED, HOOKED, TEXTURED


def draw_prepass(encoder: Encoder, context: PassContext, features: PassFeatures) -> None:
    """Call it once the colour pass, which has these features, has begun."""
    visibility, traits = context.visibility, 0
    for selection in visibility.seen.selections:
        traits |= selection.source.items.any_traits
    if not (features.shadow_taps or features.local_lights or traits & (TEXTURED | HOOKED)):
        return
    # Faces beneath edges are pushed back too, and may then lie behind their own prepass.
    if traits & EDGED or (features.centroid and encoder.profile.centroids_follow_depth):
        return
    if visibility.occluder_batches is None:
        visibility.occluder_batches = make_batches(
            visibility.occluders, encoder.residency.storage_of, None
        )
    drawing = context.drawing(PassFeatures(PassKind.DEPTH, reach=features.reach))
    encoder.command("color_writes", False)
    encoder.command("depth_bias", 1)
    encoder.draw(visibility.occluder_batches, drawing, ("prepass", context.role))
    encoder.command("depth_bias", 0)
    encoder.command("color_writes", True)

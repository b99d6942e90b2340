"""The pass that eye-dome lighting needs before the colour pass.

Reads: the colour pass's batches of point clouds.
Writes: a depth image of the clouds alone, and binds it for the colour pass.
"""

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.instances.facts import CLOUD


def draw_cloud_depth(encoder: Encoder, output: Output, context: PassContext) -> None:
    view, batches = context.visibility.view, context.visibility.batches
    clouds = [each for each in batches if each.placement.source.items.traits[each.leaf] & CLOUD]
    if not clouds:
        return
    target = encoder.target(TargetKind.DEPTH, output)
    # The whole is cleared, since points at the viewport's border look past it.
    encoder.begin(target, (0, 0, *output.size), CLEAR_DEPTH)
    encoder.begin(target, context.area, 0)
    encoder.bind_camera(view, context.role)
    features = PassFeatures(PassKind.DEPTH, log_depth=view.log_depth)
    encoder.draw(clouds, context.drawing(features), ("eye dome", context.role))
    encoder.bind_texture(UNIT_OF["cloud_depth"], target)

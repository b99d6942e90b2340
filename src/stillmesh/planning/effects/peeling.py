"""Exact transparency, by depth peeling.

Reads: the blended batches.
Writes: the depths of each pixel's nearest layers; then those layers' colour, from far to near.

A fragment is blended in the one step whose two depths it lies between. So whatever lies beyond
the last layer is still drawn, in sorted order, and smoothed edges leave no cracks.
"""

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.effects.filling import NEAREST, bind
from stillmesh.planning.effects.stage import Stage
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.variants import Effects, PassFeatures, PassKind

_LAYERS = {"low": 4, "medium": 8, "high": 16}


def draw_peeled(stage: Stage, features: PassFeatures) -> None:
    encoder, count = stage.encoder, _LAYERS[stage.context.lighting.quality]
    layers = [stage.target(("layer", n), TargetKind.DEPTH, stage.output.size) for n in range(count)]
    depths = PassFeatures(
        PassKind.DEPTH, log_depth=features.log_depth, effects=Effects(peeled=True)
    )
    for number, layer in enumerate(layers):
        encoder.begin(layer, stage.context.area, CLEAR_DEPTH)
        _bind_layers(stage, layers, number, has_farther=False)
        stage.draw("blended", depths, "blended")
    stage.return_to_picture()
    colors = features._replace(effects=(features.effects or Effects())._replace(peeled=True))
    for number in range(count, -1, -1):
        _bind_layers(stage, layers, number, has_farther=number < count)
        (stage.draw_again if number else stage.draw)("blended", colors, "blended")


def _bind_layers(stage: Stage, layers: list[int], number: int, has_farther: bool) -> None:
    """A layer that is not read is bound all the same, to any target but the one being drawn."""
    bounds = number > 0, has_farther
    stage.encoder.upload_block("Peeling", bounds, blocks.pack_block("Peeling", layer_bounds=bounds))
    bind(stage.encoder, "nearer_layer", layers[number - 1], NEAREST)
    bind(stage.encoder, "farther_layer", layers[number - (not has_farther)], NEAREST)

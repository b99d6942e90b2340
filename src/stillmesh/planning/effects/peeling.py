"""Exact transparency, by depth peeling.

Reads: the blended batches.
Writes: the depths of each pixel's nearest layers; then those layers' colour, from far to near.

A fragment is blended in the one step whose two depths it lies between. So whatever lies beyond
the last layer is still drawn, in sorted order, and smoothed edges leave no cracks.
"""

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.fullscreen import NEAREST, bind
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.variants import Effects, PassFeatures, PassKind

_LAYERS = {"low": 4, "medium": 8, "high": 16}


def draw_peeled(effect_pass: EffectPass, features: PassFeatures) -> None:
    encoder, count = effect_pass.encoder, _LAYERS[effect_pass.context.lighting.quality]
    layers = [
        effect_pass.target(("layer", n), TargetKind.DEPTH, effect_pass.output.size)
        for n in range(count)
    ]
    depths = PassFeatures(
        PassKind.DEPTH, log_depth=features.log_depth, effects=Effects(peeled=True)
    )
    for number, layer in enumerate(layers):
        encoder.begin(layer, effect_pass.context.area, CLEAR_DEPTH)
        _bind_layers(effect_pass, layers, number, has_farther=False)
        effect_pass.draw("blended", depths, "blended")
    effect_pass.return_to_picture()
    colors = features._replace(effects=(features.effects or Effects())._replace(peeled=True))
    for number in range(count, -1, -1):
        _bind_layers(effect_pass, layers, number, has_farther=number < count)
        (effect_pass.draw_again if number else effect_pass.draw)("blended", colors, "blended")


def _bind_layers(
    effect_pass: EffectPass, layers: list[int], number: int, has_farther: bool
) -> None:
    """Bind the two depths that bound layer `number`.

    Where there is none, any other layer is bound, since a sampler must not hold the target.
    """
    bounds = number > 0, has_farther
    effect_pass.encoder.upload_block(
        "Peeling", bounds, blocks.pack_block("Peeling", layer_bounds=bounds)
    )
    bind(effect_pass.encoder, "nearer_layer", layers[number - 1], NEAREST)
    bind(effect_pass.encoder, "farther_layer", layers[number - (not has_farther)], NEAREST)

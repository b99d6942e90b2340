"""Blurring the light that is brighter than white, and adding it to the picture."""

import math
import struct

from stillmesh.packet.layout import Blend, TargetKind
from stillmesh.planning.effects.effect_pass import EffectPass
from stillmesh.planning.effects.fullscreen import CLAMPED, fill

_COARSEST = 12  # pixels of height in the last level, whatever the picture's


def add_bloom(effect_pass: EffectPass, glow: int) -> None:
    """Blur `glow`, a target of the pass's size with the light beyond white, into the picture."""
    encoder, (width, height) = effect_pass.encoder, effect_pass.size
    count = max(round(math.log2(height / _COARSEST)), 1)
    sizes = [(max(width >> n, 1), max(height >> n, 1)) for n in range(1, count + 1)]
    levels = [
        (effect_pass.target(("bloom", n), TargetKind.HALF_FLOAT, s), s) for n, s in enumerate(sizes)
    ]
    source = glow
    for blend, steps in ((Blend.NONE, levels), (Blend.ADD, levels[-2::-1])):
        for target, size in steps:
            encoder.begin(target, (0, 0, *size), 0)
            fill(encoder, "bloom", source, CLAMPED, blend, _bits(1.0))
            source = target
    effect_pass.return_to_picture()
    strength = min(effect_pass.context.lighting.bloom, 1e6) / count
    fill(encoder, "bloom", source, CLAMPED, Blend.ADD, _bits(strength))


def _bits(number: float) -> tuple[int, ...]:
    return struct.unpack("<i", struct.pack("<f", number))

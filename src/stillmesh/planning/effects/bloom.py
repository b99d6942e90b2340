"""Blurring the light that is brighter than white, and adding it to the picture."""

import math
import struct

from stillmesh.packet.layout import Blend, TargetKind
from stillmesh.planning.effects.filling import CLAMPED, fill
from stillmesh.planning.effects.stage import Stage

_COARSEST = 12  # pixels of height in the last level, whatever the picture's


def add_bloom(stage: Stage, glow: int) -> None:
    """`glow` is a target of the pass's size that holds that light."""
    encoder, (width, height) = stage.encoder, stage.size
    count = max(round(math.log2(height / _COARSEST)), 1)
    sizes = [(max(width >> n, 1), max(height >> n, 1)) for n in range(1, count + 1)]
    levels = [
        (stage.target(("bloom", n), TargetKind.HALF_FLOAT, s), s) for n, s in enumerate(sizes)
    ]
    source = glow
    for blend, steps in ((Blend.NONE, levels), (Blend.ADD, levels[-2::-1])):
        for target, size in steps:
            encoder.begin(target, (0, 0, *size), 0)
            fill(encoder, "bloom", source, CLAMPED, blend, _bits(1.0))
            source = target
    stage.return_to_picture()
    strength = min(stage.context.lighting.bloom, 1e6) / count
    fill(encoder, "bloom", source, CLAMPED, Blend.ADD, _bits(strength))


def _bits(number: float) -> tuple[int, ...]:
    return struct.unpack("<i", struct.pack("<f", number))

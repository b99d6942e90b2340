"""The overlay pass.

Reads: the frame's text, shapes and images.
Writes: the picture's colour, over everything in 3D.
"""

from collections.abc import Sequence

from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.output import Output
from stillmesh.planning.overlay.drawing import draw_quads
from stillmesh.recording.overlay import Overlay


def draw_overlay(
    encoder: Encoder, output: Output, overlays: Sequence[Overlay], picture: int
) -> None:
    if overlays and output.overlays:
        draw_quads(encoder, overlays, output, picture)

"""The present pass.

Reads: the picture's samples.
Writes: their average, which is what gets read back; and the window or canvas, if there is one.
"""

from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.output import Output


def present(encoder: Encoder, output: Output, picture: int) -> None:
    encoder.resolve(picture)
    if output.present:
        encoder.begin(0, (0, 0, *output.size), 0)
        encoder.fill("present.frag", picture)

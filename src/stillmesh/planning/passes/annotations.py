"""The annotation pass, which follows a colour pass within its viewport and camera.

Reads: the pass's grids, guide lines and labels, and the picture's depth.
Writes: the picture's colour.

The near and far planes are fitted to the surfaces alone, so an annotation may lie outside them.
Its shaders do not clip to them, and clamp its depth instead.
"""

from stillmesh.packet.layout import Blend
from stillmesh.planning.annotations.guides import GpuGuides
from stillmesh.planning.annotations.labels import GpuLabels
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.recording.annotations import Annotations


def draw_annotations(encoder: Encoder, annotations: Annotations, view: View, number: int) -> None:
    for up in annotations.grids:
        files = "annotations/grid.vert", "annotations/grid.frag"
        program = encoder.residency.programs.simple(*files, UP=up, LOG_DEPTH=int(view.log_depth))
        encoder.use(program, 0, 0)
        encoder.command("state", Blend.OVER, False, False, True, False)
        encoder.call("fill")
    if annotations.strokes:
        encoder.transient.get(("guides", number), GpuGuides).draw(
            encoder, annotations.strokes, view
        )
    if annotations.strings:
        encoder.transient.get(("labels", number), GpuLabels).draw(encoder, annotations, view)

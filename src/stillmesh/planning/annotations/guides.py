"""Lines and dots that annotate, as quads that a shader widens on the screen."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import Blend
from stillmesh.planning.annotations.quads import TableQuads
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.recording.strokes import StrokeCall, gather_strokes


class GpuGuides:
    """One pass's lines and dots."""

    def __init__(self, channel: HostChannel) -> None:
        self._solid, self._see_through = TableQuads(channel), TableQuads(channel)

    def draw(self, encoder: Encoder, calls: list[StrokeCall], view: View) -> None:
        rows, is_see_through, rejected = _rows_of(calls, view.origin)
        encoder.stats.rejected += rejected
        files = "annotations/guide.vert", "annotations/guide.frag"
        encoder.use(encoder.residency.programs.simple(*files, LOG_DEPTH=int(view.log_depth)), 0, 0)
        for quads, is_solid in (self._solid, True), (self._see_through, False):
            own = rows[is_see_through != is_solid]
            quads.upload(len(own), own.reshape(-1, 4))
            if len(own):
                encoder.command("state", Blend.OVER, False, False, True, is_solid)
                quads.draw(encoder)

    def delete(self) -> None:
        self._solid.delete()
        self._see_through.delete()


def _rows_of(calls: list[StrokeCall], origin: Array) -> tuple[Array, Array, int]:
    """(N, 3, 4) texels: each end with its tint, then the width. A dot is both its ends."""
    strokes, placed, _, rejected = gather_strokes(calls)
    is_dot, is_see_through = np.divmod(np.repeat(placed.column("item"), strokes.counts), 2)
    ends = np.column_stack([strokes.firsts, strokes.firsts + 1 - is_dot])
    offsets = np.repeat(placed.translation.T - origin, strokes.counts, axis=0)
    rows = np.zeros((len(ends), 3, 4), np.float32)
    rows[:, :2, :3] = strokes.points[ends] + offsets[:, None]
    rows.view(np.uint32)[:, :2, 3] = strokes.tints[ends]
    rows[:, 2, 0], rows[:, 2, 1] = np.repeat(strokes.widths, strokes.counts), is_dot
    return rows, is_see_through.astype(bool), rejected

"""Labels, as a plate and glyphs that a shader places about each one's point."""

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.core.transforms import LARGEST
from stillmesh.packet.layout import Blend
from stillmesh.planning.annotations.quads import TableQuads
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.overlay.glyphs import AtlasFull, GlyphAtlas
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.recording.annotations import Annotations

# In logical pixels.
_TEXT_SIZE, _PADDING = 13, (5, 1)
_PLATE = -1  # in place of a glyph's x in the atlas


class GpuLabels:
    """One pass's labels. They have an atlas of their own, which no other text can clear."""

    def __init__(self, channel: HostChannel) -> None:
        self._atlas, self._quads = GlyphAtlas(channel), TableQuads(channel)
        self._laid_out: tuple[list[str], float] = [], 0.0
        self._rows = np.zeros((0, 4), np.float32)
        self._placed: tuple[list[float], list[float]] | None = None

    def draw(self, encoder: Encoder, annotations: Annotations, view: View) -> None:
        if (annotations.strings, view.scale) != self._laid_out:
            self._rows = self._lay_out(annotations.strings, view.scale)
            self._laid_out, self._placed = (annotations.strings, view.scale), None
        if (placed := (annotations.points, view.origin.tolist())) != self._placed:
            table = np.concatenate([self._rows, _anchors(annotations.points, view.origin)])
            self._quads.upload(len(self._rows) // 2, table)
            self._placed = placed
        files = "annotations/label.vert", "annotations/label.frag"
        programs = encoder.residency.programs
        encoder.use(programs.simple(*files, LOG_DEPTH=0), 0, 0)
        encoder.command("state", Blend.OVER, False, False, False, False)
        encoder.bind_texture(UNIT_OF["glyphs"], self._atlas.id)
        encoder.values(len(self._rows), round(view.scale * 65536))
        self._quads.draw(encoder)

    def delete(self) -> None:
        self._atlas.delete()
        self._quads.delete()

    def _lay_out(self, strings: list[str], scale: float) -> Array:
        """Two texels for each quad: its box about the point; its atlas place and label."""
        font = None, max(1, round(_TEXT_SIZE * scale))
        while True:
            try:
                layouts = [self._atlas.layout(string, font, 0.5) for string in strings]
                break
            except AtlasFull:
                self._atlas.make_room()
        pieces, *sides = zip(*layouts, strict=True)
        sizes, lengths = np.transpose(sides), np.array(list(map(len, pieces)))
        corners, padding = -(sizes // 2), np.rint(np.multiply(_PADDING, scale))
        plates = np.cumsum(lengths + 1) - lengths - 1
        rows = np.zeros((int(lengths.sum()) + len(strings), 8), np.float32)
        rows[:, 6] = np.repeat(np.arange(len(strings)), lengths + 1)
        rows[plates, :2], rows[plates, 4] = corners - padding, _PLATE
        rows[plates, 2:4] = (sizes + 2 * padding) * (lengths > 0)[:, None]
        glyphs = np.concatenate(pieces)
        glyphs[:, :2] += np.repeat(corners, lengths, axis=0)
        rows[ranges(plates + 1, lengths), :6] = glyphs
        return rows.reshape(-1, 4)


def _anchors(points: list[float], origin: Array) -> Array:
    """Each point from the view's origin, and 1 if it is finite."""
    offsets = np.array(points, np.float64).reshape(-1, 3) - origin
    is_finite = (np.abs(offsets) < LARGEST).all(axis=1, keepdims=True)
    return np.hstack([np.where(is_finite, offsets, 0), is_finite], dtype=np.float32)

"""Drawing a frame's 2D calls, in their order, as quads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_bytes
from stillmesh.packet.layout import TOPOLOGIES, Blend, TextureFormat, VertexFormat
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.output import Output
from stillmesh.planning.overlay.glyphs import AtlasFull, GlyphAtlas
from stillmesh.planning.residency.arena import Arena
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.residency.vertices import VERTEX_TYPES, put
from stillmesh.recording.overlay import Box, Overlay, Text

_SHAPE, _GLYPH, _IMAGE = range(3)
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_TWO_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint32)
# A quad is a row of: x, y, width, height; u, v and their spans; a shape's half size and corner
# radius; its kind; and its colour.
_COLUMNS = 16


class _Quads(Arena):
    def __init__(self, channel: HostChannel) -> None:
        super().__init__(channel, VertexFormat.TEXTURED)
        self.held = np.zeros((0, _COLUMNS), np.float32)


def draw_quads(encoder: Encoder, overlays: Sequence[Overlay], output: Output) -> None:
    residency = encoder.residency
    atlas, arena = (
        residency.transient.get("glyphs", GlyphAtlas),
        residency.transient.get("2d", _Quads),
    )
    while True:
        try:
            pieces = [_quads(overlay, atlas, output.scale) for overlay in overlays]
            break
        except AtlasFull:
            atlas.make_room()
    quads = np.concatenate(pieces, dtype=np.float32)
    if not np.array_equal(quads, arena.held):
        _upload(encoder.channel, arena, quads)
    runs: list[list[Any]] = []
    for overlay, piece in zip(overlays, pieces, strict=True):
        image = overlay.image if isinstance(overlay, Box) else None
        if runs and runs[-1][0] == image:
            runs[-1][1] += len(piece)
        elif len(piece):
            runs.append([image, len(piece)])
    encoder.command("state", Blend.OVER, False, False, False, False)
    first = 0
    for image, count in runs:
        defines = {"IMAGE": 1} if image else {}
        encoder.use(residency.programs.simple("overlay.vert", "overlay.frag", **defines), 0, 0)
        if image:
            held = residency.textures.held[image.pixels.id, TextureFormat.SRGB]
            encoder.bind_texture(
                UNIT_OF["picture"], held.id, residency.textures.sampler(image.sampling)
            )
        else:
            encoder.bind_texture(UNIT_OF["glyphs"], atlas.id)
        encoder.command("values", *output.size, 0, 0, 0, 0, 0, 0)
        encoder.call("draw", arena.id, TOPOLOGIES.index("TRIANGLES"), 6 * first, 6 * count, 1)
        first += count


def _quads(overlay: Overlay, atlas: GlyphAtlas, scale: float) -> Any:
    if isinstance(overlay, Text):
        return _text_quads(overlay, atlas, scale)
    x, y, width, height, radius = (length * scale for length in overlay[:5])
    if overlay.image:
        return [(x, y, width, height, 0, 0, 1, 1, 0, 0, 0, _IMAGE, *overlay.color)]
    # A pixel more on each side leaves room for the soft edge.
    outer, half = (width + 2, height + 2), (width / 2, height / 2)
    local = -half[0] - 1, -half[1] - 1, *outer
    return [(x - 1, y - 1, *outer, *local, *half, radius, _SHAPE, *overlay.color)]


def _text_quads(text: Text, atlas: GlyphAtlas, scale: float) -> Array:
    font = text.font, max(1, round(text.size * scale))
    glyphs, width, height = atlas.layout(text.string, font, text.anchor[0])
    x, y = text.x * scale - width * text.anchor[0], text.y * scale - height * text.anchor[1]
    quads = np.empty((len(glyphs), _COLUMNS), np.float32)
    quads[:] = round(x), round(y), *(0,) * 9, _GLYPH, *text.color
    quads[:, :6] += glyphs
    quads[:, 6:8] = glyphs[:, 2:4]
    return quads


def _upload(channel: HostChannel, arena: _Quads, quads: Array) -> None:
    arena.held = quads
    arena.fit(4 * len(quads), 6 * len(quads))
    if not len(quads):
        return
    rows, corners = np.repeat(quads, 4, axis=0), np.tile(_CORNERS, (len(quads), 1))
    vertices = np.zeros(len(rows), VERTEX_TYPES[VertexFormat.TEXTURED])
    put(vertices, "position", np.hstack([rows[:, :2] + corners * rows[:, 2:4], rows[:, 10:11]]))
    put(vertices, "uvs", np.hstack([rows[:, 4:6] + corners * rows[:, 6:8], rows[:, 8:10]]))
    put(vertices, "slot", rows[:, 11].astype(np.uint32))
    put(vertices, "color", to_bytes(rows[:, 12:]))
    indices = (np.arange(0, len(rows), 4, dtype=np.uint32)[:, None] + _TWO_TRIANGLES).ravel()
    arena.write(False, 0, vertices)
    arena.write(True, 0, indices)
    channel.stats.immediate_bytes += vertices.nbytes + indices.nbytes

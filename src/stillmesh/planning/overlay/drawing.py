"""Drawing a frame's 2D calls, in their order, as quads."""

from collections.abc import Iterable, Sequence
from itertools import chain, cycle
from operator import attrgetter, itemgetter

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_tints
from stillmesh.packet.layout import TOPOLOGIES, Blend, VertexFormat
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.output import Output
from stillmesh.planning.overlay.glyphs import AtlasFull, GlyphAtlas
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.geometry.arena import Arena
from stillmesh.planning.residency.geometry.vertices import VERTEX_TYPES
from stillmesh.planning.residency.textures import UNIT_OF, Encoding, texture_key
from stillmesh.recording.overlay import Box, Overlay, Text
from stillmesh.world.materials.texture import TextureSnapshot

_SHAPE, _GLYPH, _FIRST_IMAGE = range(3)
# One call shows this many images, on the units that `overlay.frag` names in this order.
_IMAGE_UNITS = [
    *(UNIT_OF[name] for name in ("picture", "texture", "normal_texture", "emissive_texture")),
    *(UNIT_OF[f"custom{number}"] for number in range(4)),
]
_CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
_TWO_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint32)
# A quad is a row of: x, y, width, height; u, v and their spans; a shape's half size and corner
# radius; its kind; and its colour.
_COLUMNS = 16
_color = attrgetter("color")


class _Quads(Arena):
    """The quads that the host holds."""

    def __init__(self, channel: HostChannel) -> None:
        super().__init__(channel, VertexFormat.TEXTURED)
        self.held = np.zeros((0, _COLUMNS), np.float32)
        self.source: object = None  # what they were made from
        self.firsts: list[int] = []  # the quad of each box


def draw_quads(encoder: Encoder, overlays: Sequence[Overlay], output: Output, picture: int) -> None:
    residency = encoder.residency
    atlas, arena = (
        residency.transient.get("glyphs", GlyphAtlas),
        residency.transient.get("2d", _Quads),
    )
    boxes = [overlay for overlay in overlays if type(overlay) is Box]
    # Images are named by id, so that remembering them does not keep them alive.
    source = [
        (*each[:-1], each.image.pixels.id, each.image.sampling)
        if type(each) is Box and each.image
        else each
        for each in overlays
    ]
    if (source, output.scale, atlas.id) != arena.source:
        arena.source = None
        encoder.start_driver()
        _lay_out(encoder.channel, arena, atlas, overlays, output.scale)
        arena.source = source, output.scale, atlas.id
    runs, quads = _share_units(boxes, arena.firsts)[1], arena.held
    encoder.begin(picture, (0, 0, *output.size), 0)
    encoder.command("state", Blend.OVER, False, False, False, False)
    encoder.bind_texture(UNIT_OF["glyphs"], atlas.id)
    pool, ends = residency.textures, [*(first for first, _ in runs[1:]), len(quads)]
    for (first, images), end in zip(runs, ends, strict=True):
        units = _IMAGE_UNITS if len(images) > 1 else _IMAGE_UNITS[: len(images)]
        encoder.use(
            residency.programs.simple("overlay.vert", "overlay.frag", IMAGES=len(units)), 0, 0
        )
        for unit, (pixels, sampling) in zip(units, cycle(images), strict=False):
            held = pool.held[texture_key(pixels, Encoding.PREMULTIPLIED)]
            encoder.bind_texture(unit, held.id, pool.sampler(sampling))
        if end > first:
            encoder.values(*output.size)
            topology = TOPOLOGIES.index("TRIANGLES")
            encoder.call("draw", arena.id, topology, 6 * first, 6 * (end - first), 1)


def _lay_out(
    channel: HostChannel,
    arena: _Quads,
    atlas: GlyphAtlas,
    overlays: Sequence[Overlay],
    scale: float,
) -> None:
    boxes = [overlay for overlay in overlays if type(overlay) is Box]
    texts = [overlay for overlay in overlays if type(overlay) is Text]
    while True:
        try:
            glyphs, lengths = _text_quads(texts, atlas, scale)
            break
        except AtlasFull:
            atlas.make_room()
    is_box = np.array([type(overlay) is Box for overlay in overlays])
    counts = np.ones(len(overlays), np.intp)
    counts[~is_box] = lengths
    arena.firsts = (np.cumsum(counts) - counts)[is_box].tolist()
    kinds = _share_units(boxes, arena.firsts)[0]
    from_box = np.repeat(is_box, counts)
    quads = np.empty((len(from_box), _COLUMNS), np.float32)
    quads[from_box], quads[~from_box] = _box_quads(boxes, kinds, scale), glyphs
    if not np.array_equal(quads, arena.held):
        _upload(channel, arena, quads)


def _share_units(
    boxes: list[Box], firsts: list[int]
) -> tuple[list[int], list[tuple[int, dict[TextureSnapshot, int]]]]:
    """The kind of each box; and for each call, its first quad and its images."""
    images: dict[TextureSnapshot, int] = {}
    kinds, runs = [], [(0, images)]
    for box, first in zip(boxes, firsts, strict=True):
        kind = _SHAPE if box.image is None else images.get(box.image)
        if kind is None and box.image:
            if len(images) == len(_IMAGE_UNITS):
                images = {}
                runs.append((first, images))
            kind = images[box.image] = _FIRST_IMAGE + len(images)
        kinds.append(kind or _SHAPE)
    return kinds, runs


def _box_quads(boxes: list[Box], kinds: list[int], scale: float) -> Array:
    quads = np.zeros((len(boxes), _COLUMNS))
    if boxes:
        table, colors = (
            _table(map(itemgetter(slice(5)), boxes), 5) * scale,
            _table(map(_color, boxes), 4),
        )
        corners, sizes = table[:, :2], table[:, 2:4]
        # A pixel more on each side of a shape leaves room for its soft edge.
        shapes = np.hstack(
            [corners - 1, sizes + 2, -sizes / 2 - 1, sizes + 2, sizes / 2, table[:, 4:]]
        )
        quads[:, :4], quads[:, 6:8], quads[:, 11], quads[:, 12:] = table[:, :4], 1, kinds, colors
        is_shape = quads[:, 11] == _SHAPE
        quads[is_shape, :11] = shapes[is_shape]
    return quads


def _text_quads(texts: list[Text], atlas: GlyphAtlas, scale: float) -> tuple[Array, list[int]]:
    """The quads of all the glyphs, and how many each text has."""
    if not texts:
        return np.zeros((0, _COLUMNS), np.float32), []
    layouts = [
        atlas.layout(text.string, (text.font, max(1, round(text.size * scale))), text.anchor[0])
        for text in texts
    ]
    pieces, sizes = [each.quads for each in layouts], _table(map(itemgetter(1, 2), layouts), 2)
    points, anchors = (
        _table(map(get, texts), 2) for get in (attrgetter("x", "y"), attrgetter("anchor"))
    )
    shared = np.zeros((len(texts), _COLUMNS), np.float32)
    shared[:, :2] = np.rint(points * scale - sizes * anchors)
    shared[:, 11], shared[:, 12:] = _GLYPH, _table(map(_color, texts), 4)
    lengths, glyphs = list(map(len, pieces)), np.concatenate(pieces)
    quads = np.repeat(shared, lengths, axis=0)
    quads[:, :6] += glyphs
    quads[:, 6:8] = glyphs[:, 2:4]
    return quads, lengths


def _table(rows: Iterable[Iterable[float]], width: int) -> Array:
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, width)


def _upload(channel: HostChannel, arena: _Quads, quads: Array) -> None:
    arena.held = quads
    arena.fit(4 * len(quads), 6 * len(quads))
    if not len(quads):
        return
    # As 32-bit words: position and radius; no normal; colour; kind; uv and half size.
    words = np.zeros((len(quads), 4, VERTEX_TYPES[VertexFormat.TEXTURED].itemsize // 4), np.uint32)
    vertices = words.view(VERTEX_TYPES[VertexFormat.TEXTURED]).reshape(-1)
    numbers, columns = words.view(np.float32), np.ascontiguousarray(quads.T)
    for corner, (right, down) in enumerate(_CORNERS):
        numbers[:, corner, 0], numbers[:, corner, 7] = columns[0:5:4] + right * columns[2:7:4]
        numbers[:, corner, 1], numbers[:, corner, 8] = columns[1:6:4] + down * columns[3:8:4]
    numbers[..., 2], numbers[..., 9], numbers[..., 10] = (columns[n, :, None] for n in (10, 8, 9))
    words[..., 5], words[..., 6] = to_tints(quads[:, 12:])[:, None], columns[11, :, None]
    indices = (np.arange(0, len(vertices), 4, dtype=np.uint32)[:, None] + _TWO_TRIANGLES).ravel()
    arena.write(False, 0, vertices)
    arena.write(True, 0, indices)
    channel.stats.immediate_bytes += vertices.nbytes + indices.nbytes

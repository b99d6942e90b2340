"""Remake the glyph images that stand in for the default font where there is no Pillow."""

import numpy as np

from stillmesh.planning.overlay.fonts import BAKED_FONT, DEFAULT_FONT, OutlineFont

SIZE = 64
# Latin, Greek, Cyrillic, punctuation, currency, arrows, shapes, stars, card suits and ticks.
RANGES = [
    *((0x20, 0x7E), (0xA0, 0x17F), (0x384, 0x3CE), (0x400, 0x45F), (0x2010, 0x2027)),
    *((0x20AC, 0x20AC), (0x2190, 0x2195), (0x2212, 0x2212), (0x25A0, 0x25CF), (0x2605, 0x2606)),
    *((0x2660, 0x2667), (0x2713, 0x2718)),
]
MISSING = 0x10FFFF

font = OutlineFont(str(DEFAULT_FONT), SIZE)
codes = [code for first, last in RANGES for code in range(first, last + 1)] + [MISSING]
glyphs = [font.glyph(chr(code)) for code in codes]
starts = np.cumsum([0] + [glyph.ink.size for glyph in glyphs])
table = [
    (start, *glyph.ink.shape[::-1], glyph.left, glyph.top, round(64 * glyph.advance))
    for start, glyph in zip(starts, glyphs, strict=False)
]
np.savez_compressed(
    BAKED_FONT,
    size=SIZE,
    metrics=(font.ascent, font.descent),
    codes=codes,
    table=table,
    ink=np.concatenate([glyph.ink.ravel() for glyph in glyphs]),
)

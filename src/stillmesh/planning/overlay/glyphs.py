"""Laying text out, from one atlas of glyphs."""

import unicodedata
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LimitError
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.overlay.fonts import Font, open_font
from stillmesh.planning.residency.channel import HostChannel

_FIRST_SIDE, _LARGEST_SIDE = 512, 8192
_MOST_LAYOUTS = 4096
FontKey = tuple[str | None, int]


class Layout(NamedTuple):
    """The glyphs of one string."""

    quads: Array  # (N, 6): x and y from the top left, width, height, and place in the atlas
    width: int
    height: int


class AtlasFull(Exception):
    """There is no room for another glyph."""


class GlyphAtlas:
    """Glyphs are copied texel for texel, so where they lie in it never shows in a picture."""

    def __init__(self, channel: HostChannel) -> None:
        self.id = channel.new_id()
        self._channel = channel
        self._side = _FIRST_SIDE
        self._cleared = -1
        self._clear()

    def make_room(self) -> None:
        """After `AtlasFull`: forget every glyph, and grow if this frame alone filled it."""
        if self._cleared == self._channel.frame:
            if 2 * self._side > min(_LARGEST_SIDE, self._channel.capabilities.max_size):
                raise LimitError(
                    f"The frame's glyphs need more than {self._side}x{self._side} pixels. "
                    "Use fewer or smaller text sizes."
                )
            self._side *= 2
        self._clear()

    def layout(self, string: str, font: FontKey, align: float) -> Layout:
        key = string, font, align
        if key not in self._layouts:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            self._layouts[key] = self._lay_out(string, font, align)
        return self._layouts[key]

    def delete(self) -> None:
        self._channel.delete(self.id)

    def _clear(self) -> None:
        self._cleared = self._channel.frame
        self._fonts: dict[FontKey, Font] = {}
        self._glyphs: dict[tuple[FontKey, str], tuple[tuple[int, ...], float]] = {}
        self._kernings: dict[tuple[FontKey, str], float] = {}
        self._layouts: dict[tuple[str, FontKey, float], Layout] = {}
        self._x = self._y = self._shelf = 0
        side = self._side
        self._channel.writer.resource("texture", self.id, TextureFormat.COVERAGE, side, side, 0)

    def _lay_out(self, string: str, key: FontKey, align: float) -> Layout:
        if key not in self._fonts:
            self._fonts[key] = open_font(*key)
        font = self._fonts[key]
        lines = unicodedata.normalize("NFC", string).expandtabs(4).splitlines() or [""]
        quads, widths = [], []
        for number, line in enumerate(lines):
            pen, baseline = 0.0, number * (font.ascent + font.descent) + font.ascent
            for index, character in enumerate(line):
                if index:
                    pair = key, line[index - 1 : index + 1]
                    if pair not in self._kernings:
                        self._kernings[pair] = font.kerning(pair[1])
                    pen += self._kernings[pair]
                (left, top, *rest), advance = self._glyphs.get((key, character)) or self._add(
                    key, character
                )
                if rest[0] and rest[1]:
                    quads.append((round(pen) + left, baseline + top, *rest, number))
                pen += advance
            widths.append(round(pen))
        table = np.array(quads, np.int64).reshape(-1, 7)
        table[:, 0] += ((max(widths) - np.array(widths)) * align).astype(np.int64)[table[:, 6]]
        return Layout(table[:, :6], max(widths), len(lines) * (font.ascent + font.descent))

    def _add(self, key: FontKey, character: str) -> tuple[tuple[int, ...], float]:
        ink, left, top, advance = self._fonts[key].glyph(character)
        height, width = ink.shape
        if self._x + width > self._side:
            self._x, self._y, self._shelf = 0, self._y + self._shelf, 0
        if self._y + height > self._side or width > self._side:
            raise AtlasFull
        if ink.size:
            rect = np.array([self._x, self._y, width, height], np.uint32)
            self._channel.writer.resource("texture_data", self.id, rect, ink)
            self._channel.stats.texture_bytes += ink.size
        self._glyphs[key, character] = (left, top, width, height, self._x, self._y), advance
        self._x, self._shelf = self._x + width, max(self._shelf, height)
        return self._glyphs[key, character]

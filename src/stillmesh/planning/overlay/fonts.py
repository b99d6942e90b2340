"""Glyph images and metrics at one pixel size."""

import importlib.util
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import Error, LoadError

FOLDER = Path(__file__).parents[2] / "fonts"
DEFAULT_FONT = FOLDER / "DejaVuSans.ttf"
BAKED_FONT = FOLDER / "DejaVuSans.npz"


class Glyph(NamedTuple):
    """One character's coverage, and how it sits on its line."""

    ink: Array  # (H, W) uint8
    left: int  # from the pen, which is on the baseline
    top: int
    advance: float


class Font(Protocol):
    """A typeface at one size."""

    ascent: int
    descent: int

    def glyph(self, character: str) -> Glyph: ...
    def kerning(self, pair: str) -> float: ...


def open_font(path: str | None, size: int) -> Font:
    if importlib.util.find_spec("PIL"):
        return OutlineFont(path or str(DEFAULT_FONT), size)
    if path:
        raise Error(f"{path}: a font of your own needs Pillow. Install it, or leave out font=.")
    return BakedFont(size)


class OutlineFont:
    """A font file, drawn by Pillow."""

    def __init__(self, path: str, size: int) -> None:
        from PIL import ImageFont

        try:
            self._font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
        except OSError as error:
            raise LoadError(f"{path}: cannot be read as a font: {error}") from error
        self.ascent, self.descent = self._font.getmetrics()

    def glyph(self, character: str) -> Glyph:
        mask, (left, top) = self._font.getmask2(character, "L", anchor="ls")
        ink = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
        return Glyph(ink, left, top, self._font.getlength(character))

    def kerning(self, pair: str) -> float:
        measure = self._font.getlength
        return measure(pair) - measure(pair[0]) - measure(pair[1])


class BakedFont:
    """The default font from images made beforehand, for Pyodide, which may have no Pillow."""

    def __init__(self, size: int) -> None:
        self._baked = _baked()
        self._scale = size / int(self._baked["size"])
        self.ascent, self.descent = (math.ceil(m * self._scale) for m in self._baked["metrics"])

    def glyph(self, character: str) -> Glyph:
        # The last entry is the box that stands for any missing glyph.
        found = np.flatnonzero(self._baked["codes"] == ord(character))
        start, width, height, left, top, advance = self._baked["table"][
            found[0] if len(found) else -1
        ]
        ink = self._baked["ink"][start : start + width * height].reshape(height, width)
        (x, across), (y, down) = self._weights(left, width), self._weights(top, height)
        return Glyph(
            (down @ ink @ across.T + 0.5).astype(np.uint8), x, y, advance * self._scale / 64
        )

    def kerning(self, pair: str) -> float:
        return 0.0

    def _weights(self, start: int, length: int) -> tuple[int, Array]:
        """The first new pixel, and how much of each new pixel each old one covers."""
        old = (start + np.arange(length + 1)) * self._scale
        new = np.arange(math.floor(old[0]), math.ceil(old[-1]))[:, None]
        half = max(self._scale, 1) / 2  # enlarging blends neighbours
        share = np.minimum(new + 0.5 + half, old[1:]) - np.maximum(new + 0.5 - half, old[:-1])
        return math.floor(old[0]), np.maximum(share, 0) / (2 * half)


@cache
def _baked() -> dict[str, Array]:
    with np.load(BAKED_FONT) as arrays:
        return dict(arrays)

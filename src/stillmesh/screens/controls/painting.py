"""Drawing a window's panel into images, which stay on the GPU while their rows are unchanged."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from stillmesh.core.arrays import Array
from stillmesh.planning.overlay.fonts import DEFAULT_FONT
from stillmesh.screens.controls.control import Description

# In logical pixels.
PADDING, INDENT, LINE, FIELD_SHARE = 10, 8, 17, 0.58
_TEXT_SIZE, _SMALL_SIZE = 12, 10
HEIGHTS = {"group": 28, "slider": 38, "channel": 24, "option": 24, "gizmo": 54, "plot": 90}
USUAL_HEIGHT = 30
# The colours of client/style.js.
BACKGROUND, EDGE, _FIELD, _WELL = "#171a21", "#4a4d54", "#2b303b", "#0d0f14"
_INK, _LABEL, _FAINT, _ACCENT = "#eef1f6", "#c3cad6", "#9aa3b3", "#6db3ff"
_SMOOTHING = 3  # Pillow's shapes have hard edges, so they are drawn this much larger


class Row(NamedTuple):
    """All that decides how one row looks."""

    kind: str  # a control's, or "group", an open choice's "option", or an open colour's "channel"
    key: Any  # the control's number, or the group's path
    label: str
    height: int
    indent: int
    description: Description
    state: Any = None  # whether it is open or chosen, or a text's caret, or a channel's index
    has_focus: bool = False


@lru_cache(maxsize=8)
def _font(size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(DEFAULT_FONT), size, layout_engine=ImageFont.Layout.BASIC)


def _width_of(text: str) -> float:
    return _font(10 * _TEXT_SIZE).getlength(text) / 10 * 1.02  # hinting may widen small text


def _fitting(text: str, width: float) -> int:
    """How many of the first characters fit in a width."""
    count = min(len(text), int(width))
    while count and (needed := _width_of(text[:count])) > width:
        count = min(count - 1, math.ceil(count * width / needed))
    return count


@lru_cache(maxsize=256)
def wrapped(text: str, width: float) -> tuple[str, ...]:
    """The lines of a note, of which there are at most as many as a tall window shows."""
    lines: list[str] = []
    for rest in text.expandtabs(4).splitlines() or [""]:
        while len(lines) < 60 and 0 < (count := _fitting(rest, width)) < len(rest):
            count = rest.rfind(" ", 1, count + 1) + 1 or count
            lines.append(rest[:count])
            rest = rest[count:]
        lines.append(rest)
    return tuple(lines[:60])


def paint(rows: Sequence[Row], width: int, scale: float) -> Array:
    """The (H, W, 3) image of rows, one below another."""
    pen, top = _Pen(width, sum(row.height for row in rows), scale), 0
    for row in rows:
        pen.left, pen.top, pen.middle = PADDING + row.indent, top, top + row.height / 2
        if row.has_focus:
            pen.box(1, top + 3, 3, top + row.height - 3, _ACCENT, 1)
        getattr(pen, f"draw_{row.kind}")(row)
        top += row.height
    return pen.finish()


def _number_text(value: float, span: float) -> str:
    size = span or abs(value) or 1
    if size < 1e-5 or abs(value) >= 1e12 or size >= 1e12:
        return f"{value:.2e}"
    return f"{value:z.{max(0, 2 - math.floor(math.log10(size)))}f}"


class _Pen:
    """Draws each kind of row, between `left` and `right` and from `top` down."""

    def __init__(self, width: int, height: int, scale: float) -> None:
        self.left, self.right, self.top, self.middle = 0, width - PADDING, 0, 0.0
        self._field_left = width * (1 - FIELD_SHARE)
        self._scale, self._large = scale, scale * _SMOOTHING
        size = round(width * scale) * _SMOOTHING, round(height * scale) * _SMOOTHING
        self._image = Image.new("RGB", size, BACKGROUND)
        self._shapes = ImageDraw.Draw(self._image)
        self._texts: list[tuple[float, float, str, str, str, float]] = []

    def finish(self) -> Array:
        image, scale = self._image.reduce(_SMOOTHING), self._scale
        words = ImageDraw.Draw(image)
        for x, y, text, color, anchor, size in self._texts:
            place = round(x * scale), round(y * scale)
            words.text(place, text, color, _font(size * scale), anchor)
        return np.asarray(image)

    def box(self, x0: float, y0: float, x1: float, y1: float, fill: str, radius: float = 4) -> None:
        corners = [value * self._large for value in (x0, y0, max(x0, x1), y1)]
        self._shapes.rounded_rectangle(corners, radius * self._large, fill)

    def draw_group(self, row: Row) -> None:
        if row.key:
            self.box(0, self.top, self.right + PADDING, self.top + 1, _FIELD, 0)
        self._text(f"{'▾' if row.state else '▸'} {row.label}", self.left, self.right, color=_INK)

    def draw_slider(self, row: Row) -> None:
        value, low, high, step = (row.description[n] for n in ("value", "low", "high", "step"))
        self._heading(row.label, f"{value:.12g}" if step else _number_text(value, high - low))
        self._track(self.left, self.top + 27, (value - low) / (high - low or 1), _ACCENT)

    def draw_channel(self, row: Row) -> None:
        level = bytes.fromhex(row.description["value"][1:])[row.state]
        self._track(
            self.left, self.middle, level / 255, ("#f2555a", "#5fd068", "#5b9dff")[row.state]
        )

    def draw_checkbox(self, row: Row) -> None:
        is_ticked, left = row.description["value"], self.right - 16
        self._text(row.label, self.left, left - 6)
        self.box(left, self.middle - 8, self.right, self.middle + 8, _ACCENT if is_ticked else EDGE)
        if is_ticked:
            ticks = [
                (left + 4, self.middle),
                (left + 7, self.middle + 4),
                (left + 12, self.middle - 4),
            ]
            self._line(ticks, BACKGROUND, 2)

    def draw_button(self, row: Row) -> None:
        self._field(self.left, EDGE if row.state else _FIELD)
        self._text(row.label, self.left + 6, self.right - 6, color=_INK, anchor="mm")

    def draw_choice(self, row: Row) -> None:
        self._text(row.label, self.left, self._field_left - 6)
        self._field(self._field_left)
        self._text(row.description["value"], self._field_left + 6, self.right - 18, color=_INK)
        self._text("▴" if row.state else "▾", self.right - 15, self.right, color=_INK)

    def draw_option(self, row: Row) -> None:
        if row.state:
            self._field(self.left + INDENT)
        self._text(row.label, self.left + INDENT + 6, self.right - 6, color=_INK)

    def draw_text(self, row: Row) -> None:
        self._text(row.label, self.left, self._field_left - 6)
        self._field(self._field_left)
        text, left, right = row.description["value"], self._field_left + 6, self.right - 6
        if row.has_focus:  # scroll, so that the caret is in view
            start, caret = row.state
            first = caret - _fitting(text[:caret][::-1], right - left - 2)
            text, x = text[first:], left + _width_of(text[first:caret]) / 1.02
            text = text[: _fitting(text, right - left)]
            mark = (x, x + 1, _INK) if start == caret else (left, x, "#35608f")
            self.box(mark[0], self.middle - 8, mark[1], self.middle + 8, mark[2], 0)
        self._text(text, left, right, color=_INK)

    def draw_color(self, row: Row) -> None:
        self._text(row.label, self.left, self.right - 58)
        self._field(self.right - 52, row.description["value"])

    def draw_gizmo(self, row: Row) -> None:
        self._heading(row.label, "")
        x, y, z, *angles = row.description["value"]
        turns = "   ".join(
            f"{n} {a:z.1f}°" for n, a in zip(("roll", "pitch", "yaw"), angles, strict=True)
        )
        for down, line in (29, f"x {x:z.3f}   y {y:z.3f}   z {z:z.3f}"), (44, turns):
            self._texts.append((self.left, self.top + down, line, _FAINT, "lm", _SMALL_SIZE))

    def draw_note(self, row: Row) -> None:
        for number, line in enumerate(row.state):
            y = self.top + 3 + LINE * (number + 0.5)
            self._texts.append((self.left, y, line, _INK, "lm", _TEXT_SIZE))

    def draw_plot(self, row: Row) -> None:
        last, (low, high) = row.description["value"], row.description["range"]
        self._heading(row.label, "" if last is None else _number_text(last, high - low))
        self.box(self.left, self.top + 22, self.right, self.top + 74, _WELL)
        heights = np.array(row.description["heights"])
        xs = np.linspace(self.left + 3, self.right - 3, len(heights))
        points = np.column_stack([xs, self.top + 70 - heights * 0.044])
        for run in np.split(np.arange(len(heights)), np.flatnonzero(heights < 0)):
            self._line(points[run[heights[run] >= 0]].tolist(), _ACCENT, 1.5)
        ends = f"{_number_text(low, high - low)} to {_number_text(high, high - low)}"
        self._texts.append((self.left, self.top + 82, ends, _FAINT, "lm", _SMALL_SIZE))

    def _heading(self, label: str, number: str) -> None:
        self.middle = self.top + 11
        self._text(label, self.left, self.right - _width_of(number) - 6)
        self._texts.append((self.right, self.middle, number, _INK, "rm", _TEXT_SIZE))

    def _text(
        self, text: str, left: float, right: float, *, color: str = _LABEL, anchor: str = "lm"
    ) -> None:
        text = " ".join(text.splitlines())
        if _fitting(text, right - left) < len(text):
            text = text[: _fitting(text, right - left - _width_of("…"))] + "…"
        x = left if anchor == "lm" else (left + right) / 2
        self._texts.append((x, self.middle, text, color, anchor, _TEXT_SIZE))

    def _field(self, left: float, fill: str = _FIELD) -> None:
        self.box(left, self.middle - 12, self.right, self.middle + 12, EDGE, 5)
        self.box(left + 1, self.middle - 11, self.right - 1, self.middle + 11, fill)

    def _track(self, left: float, y: float, share: float, color: str) -> None:
        x = left + 6 + share * (self.right - left - 12)
        self.box(left, y - 2, self.right, y + 2, EDGE, 2)
        self.box(left, y - 2, x, y + 2, color, 2)
        self.box(x - 6, y - 6, x + 6, y + 6, color, 6)

    def _line(self, points: Sequence[Sequence[float]], color: str, width: float) -> None:
        large = [(x * self._large, y * self._large) for x, y in points]
        self._shapes.line(large, color, round(width * self._large))

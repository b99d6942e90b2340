"""The 2D calls of a frame, checked. Lengths are logical pixels from the top left."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from stillmesh.core.checks import as_number, as_positive, as_tuple, require_choice
from stillmesh.core.color import Rgba, parse_color
from stillmesh.errors import LoadError
from stillmesh.world.materials.images import read_image
from stillmesh.world.materials.pixels import Pixels
from stillmesh.world.materials.texture import Sampling, Texture, TextureSnapshot, binding_of

MAX_TEXT_SIZE = 512
_PLAIN = (int, float)
# Where the named point lies across and down the text's box.
ANCHORS = {
    "top-left": (0.0, 0.0),
    "top": (0.5, 0.0),
    "top-right": (1.0, 0.0),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottom-left": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottom-right": (1.0, 1.0),
}


class Box(NamedTuple):
    """A rectangle with round corners, which a circle is too; perhaps filled with an image."""

    x: float
    y: float
    width: float
    height: float
    radius: float
    color: Rgba
    image: TextureSnapshot | None = None


class Text(NamedTuple):
    """A string to lay out and draw."""

    string: str
    x: float
    y: float
    size: float
    color: Rgba
    anchor: tuple[float, float]
    font: str | None


Overlay: TypeAlias = Box | Text


def text(string: str, position: Any, size: float, color: Any, anchor: str, font: Any) -> Text:
    if not isinstance(string, str):
        raise TypeError(f"string is {string!r:.60}, expected text. Convert it with str().")
    require_choice(anchor, "anchor", ANCHORS)
    x, y = _pair(position, "position")
    if type(size) not in _PLAIN or not 0 < size <= MAX_TEXT_SIZE:
        size = as_number(as_positive(size, "size"), "size", 0, MAX_TEXT_SIZE)
    if font is not None:
        font = os.path.abspath(font)
        if not Path(font).is_file():
            raise LoadError(f"{font}: there is no such font. Give the path of a .ttf or .otf file.")
    return Text(string, x, y, size, parse_color(color), ANCHORS[anchor], font)


def rect(
    position: Any, size: Any, color: Any, radius: float, image: TextureSnapshot | None = None
) -> Box:
    x, y = _pair(position, "position")
    width, height = _pair(size, "size")
    if width < 0 or height < 0:
        x, y, width, height = min(x, x + width), min(y, y + height), abs(width), abs(height)
    if radius or type(radius) is not int:
        radius = min(as_number(radius, "radius", 0), width / 2, height / 2)
    return Box(x, y, width, height, radius, parse_color(color), image)


def _pair(value: Any, name: str) -> tuple[float, ...]:
    if type(value) is tuple and len(value) == 2:  # a HUD makes thousands of these calls
        x, y = value
        if type(x) in _PLAIN and type(y) in _PLAIN and -1e30 < x < 1e30 and -1e30 < y < 1e30:
            return value
    return as_tuple(value, name, 2)


def circle(center: Any, radius: float, color: Any) -> Box:
    x, y = _pair(center, "center")
    radius = as_number(radius, "radius", 0)
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, radius, parse_color(color))


def image(source: Any, position: Any, size: Any, color: Any) -> Box:
    if isinstance(source, Texture):
        cell, sampling = binding_of(source)
        pixels = cell.now
    else:
        pixels, sampling = Pixels(read_image(source)), Sampling()
    size = pixels.array.shape[1::-1] if size is None else size
    return rect(position, size, color, 0, TextureSnapshot(pixels, _clamped(sampling)))


@lru_cache(maxsize=64)
def _clamped(sampling: Sampling) -> Sampling:
    return sampling._replace(wrap_u="clamp", wrap_v="clamp")

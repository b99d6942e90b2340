"""Colours as users write them, turned into sRGB numbers with straight alpha."""

import math
import re
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import PLAIN_NUMBERS
from stillmesh.core.color_names import COLOR_NAMES

ColorLike: TypeAlias = str | ArrayLike
Rgba: TypeAlias = tuple[float, float, float, float]

WHITE_TINT = 0xFFFFFFFF
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")


def parse_color(color: Any, name: str = "color") -> Rgba:
    """One colour as four numbers from 0 to 1."""
    if isinstance(color, str):
        return _parse_text(color, name)
    if type(color) is tuple and 3 <= len(color) <= 4:  # spared NumPy, which is ten times slower
        red, green, blue, alpha = color if len(color) == 4 else (*color, 1.0)
        plain = {type(red), type(green), type(blue), type(alpha)} <= PLAIN_NUMBERS
        if plain and 0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1 and 0 <= alpha <= 1:
            return float(red), float(green), float(blue), float(alpha)
    values = check_colors(color, name)
    if values.ndim != 1:
        raise ValueError(f"{name} has shape {values.shape}, expected one colour of 3 or 4 numbers.")
    numbers = values / 255 if values.dtype == np.uint8 else values
    if (given := np.asarray(color)).dtype.kind == "f":  # not rounded, so they read back exactly
        numbers = given.astype(np.float64)
    red, green, blue, alpha = [*numbers.tolist(), 1.0][:4]
    return red, green, blue, alpha


@lru_cache(maxsize=1024)
def _parse_text(text: str, name: str) -> Rgba:
    word = text.strip().lower()
    match = _HEX.fullmatch(word)
    digits = match[1] if match else COLOR_NAMES.get(word)
    if digits is None:
        raise ValueError(
            f"{name} is {text!r}, which is not a colour. Use a CSS name such as 'tomato', "
            "hex such as '#ff6347', or numbers from 0 to 1."
        )
    if len(digits) <= 4:
        digits = "".join(digit * 2 for digit in digits)
    red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
    return red / 255, green / 255, blue / 255, alpha / 255


def check_colors(colors: Any, name: str) -> Array:
    """`colors` as (..., 3) or (..., 4): uint8 from 0 to 255, or else float32 from 0 to 1.

    The result may share memory with `colors`.
    """
    if isinstance(colors, str):
        return np.array(_parse_text(colors, name), np.float32)
    try:
        values = np.asarray(colors)
        if values.dtype.kind == "O" and values.ndim:  # as a column of pandas gives them
            values = np.asarray(colors := values.tolist())
    except ValueError:  # names and numbers mixed, or some with alpha and some without
        values = np.array([parse_color(color, name) for color in colors])
    if values.dtype.kind == "U":
        words, where = np.unique(values, return_inverse=True)
        values = np.array([_parse_text(word, name) for word in words.tolist()])[where]
    if values.dtype.kind not in "fiub":
        raise TypeError(f"{name} is {colors!r:.60}, expected a colour name, hex or numbers.")
    if values.shape == (0,):
        values = values.reshape(0, 4)
    if values.ndim == 0 or values.shape[-1] not in (3, 4):
        raise ValueError(f"{name} has shape {values.shape}, expected 3 or 4 numbers per colour.")
    if values.dtype == np.uint8:
        return values
    if not values.size or (values.min() >= 0 and values.max() <= 1):
        return values.astype(np.float32, order="C", copy=False)
    if not is_uint16(values):
        raise ValueError(f"{name} holds {_out_of_range(values)}")
    if values.max() <= 255:  # many scanners keep 8-bit colours in 16-bit fields
        return values.astype(np.uint8, order="C")
    return values.astype(np.float32, order="C") / np.float32(65535)


def is_uint16(values: Array) -> bool:
    """Whether an array holds unsigned 16-bit numbers, in either byte order."""
    return values.dtype.kind == "u" and values.dtype.itemsize == 2


def _out_of_range(values: Array) -> str:
    """The worst of some numbers that are not all from 0 to 1, and a cure that mends them all."""
    low, high = values.min(), values.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        worst = high if np.isfinite(low) else low
        cure = "Replace such values, for instance with np.nan_to_num(values, posinf=1, neginf=0)."
    elif low < 0 and values.dtype == np.int8:
        worst, cure = low, "If they are bytes, pass values.view(np.uint8)."
    elif low < 0 and high >= 2:
        worst, cure = low, f"Clip them at 0, then divide by {_full_scale(high)}."
    elif high < 2:
        worst, cure = low if low < 0 else high, "Clip them first."
    else:
        kind = {255: ", or pass a uint8 array", 65535: ", or pass a uint16 array"}
        worst, cure = high, f"Divide by {_full_scale(high)}{kind.get(_full_scale(high), '')}."
    return f"{worst}, but colours run from 0 to 1. {cure}"


def _full_scale(highest: Any) -> int:
    """The number that probably stands for white, among colours that reach `highest`."""
    return next((top for top in (255, 65535) if float(highest) <= top), math.ceil(float(highest)))


def is_solid(*colors: Any) -> bool:
    """Whether checked colours, or arrays of them, have an alpha of 1 throughout. None has."""
    arrays = [np.asarray(each) for each in colors if each is not None]
    return all(
        (values[..., 3:] == (255 if values.dtype == np.uint8 else 1)).all() for values in arrays
    )


def to_bytes(colors: Array) -> Array:
    """Checked (..., 3) or (..., 4) colours as (..., 4) uint8."""
    if colors.dtype != np.uint8:
        colors = (colors.astype(np.float32, copy=False) * 255 + 0.5).astype(np.uint8)
    if colors.shape[-1] == 4:
        return np.ascontiguousarray(colors)
    padded = np.full((*colors.shape[:-1], 4), 255, np.uint8)
    for channel in range(3):
        padded[..., channel] = colors[..., channel]
    return padded


def to_tints(colors: Array) -> Array:
    """Checked colours as one uint32 each, red in the low byte."""
    return to_bytes(colors).view(np.uint32)[..., 0]


def as_tint(color: Any, name: str = "color") -> int:
    """One colour as a uint32, red in the low byte."""
    return _tint_of(parse_color(color, name))


@lru_cache(maxsize=1024)
def _tint_of(color: Rgba) -> int:
    levels = (int(np.float32(value) * 255 + 0.5) for value in color)
    return int.from_bytes(bytes(levels), "little")


def to_linear(srgb: Any) -> Array:
    values = np.asarray(srgb, np.float64)
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: ArrayLike) -> Array:
    values: Array = np.clip(np.asarray(linear), 0, 1)
    curve: Array = 1.055 * values ** (1 / 2.4) - 0.055
    return np.where(values <= 0.0031308, values * 12.92, curve)


def linear_rgba(color: Any) -> Rgba:
    """A colour from `parse_color`, in linear light. Its field may be typed as any colour."""
    return _linear_rgba(color)


@lru_cache(maxsize=256)
def _linear_rgba(color: Rgba) -> Rgba:
    red, green, blue = to_linear(color[:3]).tolist()
    return red, green, blue, color[3]


def multiply_tints(first: Array, second: Array) -> Array:
    """The products, in linear light, of two equally long arrays of tints."""
    a, b = (np.ascontiguousarray(t).view(np.uint8).reshape(-1, 4) / 255 for t in (first, second))
    product = a * b
    product[:, :3] = to_srgb(to_linear(a[:, :3]) * to_linear(b[:, :3]))
    return to_tints(product)

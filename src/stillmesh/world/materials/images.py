"""Reading files, Pillow images and arrays as RGBA pixels."""

import os
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import check_colors, to_bytes
from stillmesh.errors import LoadError


def read_image(source: Any) -> Array:
    """Anything that `Texture` accepts, as a new (H, W, 4) uint8 array."""
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        return _read_file(source)
    if hasattr(source, "getbands"):
        return _from_pillow(source)
    values = as_numbers(source, "image")
    if values.ndim not in (2, 3) or values.size == 0 or values.shape[2:] > (4,):
        raise ValueError(
            f"image has shape {values.shape}, expected (H, W), (H, W, 3) or (H, W, 4)."
        )
    values = np.atleast_3d(values)
    if values.dtype == np.uint16:
        values = values / 65535
    if values.shape[2] < 3:  # grey, perhaps with alpha
        values = values[..., [0, 0, 0, 1][: values.shape[2] + 2]]
    pixels = to_bytes(check_colors(values, "image"))
    return pixels.copy() if np.may_share_memory(pixels, values) else pixels


def _read_file(source: Any) -> Array:
    from PIL import Image

    try:
        with Image.open(source) as image:
            return _from_pillow(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "image")
        raise LoadError(f"{name}: cannot be read as an image: {error}") from error


def _from_pillow(image: Any) -> Array:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white
        return read_image(np.asarray(image).astype(np.uint16))
    return np.array(image.convert("RGBA"))

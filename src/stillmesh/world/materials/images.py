"""Reading files, Pillow images and arrays as RGBA pixels."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, Literal

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import check_colors, is_uint16, to_bytes
from stillmesh.errors import LoadError

MOST_DECODED_PIXELS = 1 << 28  # 16,384 squared, the largest texture of most GPUs
_CLEAR, _SOLID = 16, 240  # alphas that only compression or dithering keeps from 0 and 255
_MOST_PARTIAL_IN_A_MASK = 0.2


def read_image(source: Any) -> Array:
    """Anything that `Texture` accepts, as a new (H, W, 4) uint8 array."""
    if isinstance(source, str | os.PathLike) or hasattr(source, "read"):
        return _read_file(source)
    if hasattr(source, "getbands"):
        return _from_pillow(source)
    values = as_numbers(source, "image")
    if values.ndim not in (2, 3) or values.size == 0 or values.shape[2:] > (4,):
        planar = values.ndim == 3 and values.shape[0] in (1, 3, 4)
        raise ValueError(
            f"image has shape {values.shape}, expected (H, W), (H, W, 3) or (H, W, 4)."
            + " If its channels come first, pass np.moveaxis(image, 0, -1)." * planar
        )
    values = np.atleast_3d(values)
    if is_uint16(values):
        values = ((values.astype(np.uint32) + 128) // 257).astype(np.uint8)
    if values.shape[2] < 3:  # grey, perhaps with alpha
        values = values[..., [0, 0, 0, 1][: values.shape[2] + 2]]
    pixels = to_bytes(check_colors(values, "image"))
    return pixels.copy() if np.may_share_memory(pixels, values) else pixels


def open_image(file: IO[bytes], formats: Sequence[str] | None = None) -> Any:
    """A Pillow image whose pixels are not decoded yet. The caller must check its size.

    `Image.open` warns of an attack at a third of the size of a scan's texture, and only a global
    setting turns that off. So the formats that such textures come in are opened by their classes.
    """
    from PIL import Image

    file.seek(0)
    start = file.read(12)
    file.seek(0)
    if start.startswith(b"\x89PNG"):
        from PIL.PngImagePlugin import PngImageFile

        return PngImageFile(file)
    if start.startswith(b"\xff\xd8\xff"):
        from PIL.JpegImagePlugin import JpegImageFile

        return JpegImageFile(file)
    try:
        return Image.open(file, formats=None if formats is None else tuple(formats))
    except Image.DecompressionBombError:
        raise LoadError(
            "it is past the limit on pixels for its format. Scale it down, or save it as PNG or "
            f"JPEG, which may have {MOST_DECODED_PIXELS:,}."
        ) from None


def blend_for_alpha(pixels: Array) -> Literal["opaque", "mask", "alpha"]:
    """How to draw an image whose alpha is opacity: cut out, unless much of it is see-through."""
    if pixels[..., 3].min() == 255:
        return "opaque"
    alpha = pixels[::4, ::4, 3]
    partial = ((alpha > _CLEAR) & (alpha < _SOLID)).mean()
    return "alpha" if partial > _MOST_PARTIAL_IN_A_MASK else "mask"


def guess_blend(pixels: Array) -> Literal["opaque", "mask", "alpha"]:
    """How to draw a colour texture when its file does not say what the alpha means.

    Opacity has both clear and visible parts. Any other alpha is gloss, or was never filled in.
    """
    alpha = pixels[..., 3]
    return blend_for_alpha(pixels) if alpha.min() <= _CLEAR < alpha.max() else "opaque"


def _read_file(source: Any) -> Array:
    from PIL import Image, UnidentifiedImageError

    is_path = isinstance(source, str | os.PathLike)
    name = source if is_path else getattr(source, "name", "image")
    try:
        with open_image(io.BytesIO(file_contents(source))) as image:
            allowed = Image.MAX_IMAGE_PIXELS  # a program may have raised or lifted it
            if allowed and image.width * image.height > max(MOST_DECODED_PIXELS, 2 * allowed):
                raise LoadError(
                    f"it is {image.width} x {image.height}, and the limit is "
                    f"{MOST_DECODED_PIXELS:,} pixels. Scale it down."
                )
            return _from_pillow(image)
    except UnidentifiedImageError:
        raise LoadError(f"{name}: cannot be read as an image. Save it as PNG or JPEG.") from None
    except (OSError, ValueError, SyntaxError, LoadError, Image.DecompressionBombError) as error:
        raise LoadError(f"{name}: cannot be read as an image: {error}") from error


def file_contents(source: Any) -> bytes:
    """All the bytes of a path or of an open file, which need not be able to seek."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            return file.read()
    with suppress(AttributeError, io.UnsupportedOperation):
        source.seek(0)
    data: bytes = source.read()
    return data


def _from_pillow(image: Any) -> Array:
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey to white
        return read_image(np.asarray(image).clip(0, 65535).astype(np.uint16))
    if image.mode == "F" and image.getextrema()[1] <= 1:  # it would make these black
        return read_image(np.nan_to_num(np.asarray(image)).clip(0, 1))
    return np.array(image.convert("RGBA"))

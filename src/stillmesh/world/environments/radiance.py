"""Reading files, pictures and arrays as (H, W, 3) float32 linear light."""

import io
import os
import re
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.color import to_linear
from stillmesh.errors import LoadError, import_extra
from stillmesh.world.materials.images import file_contents, read_image
from stillmesh.world.materials.texture import Texture

MOST_PIXELS = 1 << 27  # 16,384 x 8,192
_BRIGHTEST = 1e30
_EXR_MAGIC = b"\x76\x2f\x31\x01"
_RESOLUTION = re.compile(rb"([-+])Y +(\d{1,10}) +([-+])X +(\d{1,10}) *\r?\n")
_LONGEST_HEADER = 1 << 16


def read_file(source: Any) -> tuple[str, bytes]:
    """The name and the bytes of a path or an open file."""
    is_path = isinstance(source, str | os.PathLike)
    name = str(source if is_path else getattr(source, "name", "image"))
    try:
        return name, file_contents(source)
    except OSError as error:
        raise LoadError(f"{name}: cannot be read: {error.strerror or error}.") from error


def decode_radiance(name: str, data: bytes) -> Array:
    """A file's light. Its first bytes tell its format."""
    try:
        if data.startswith(b"#?"):
            return _checked(_decode_hdr(data), "its light")
        if data.startswith(_EXR_MAGIC):
            return _checked(_decode_exr(data), "its light")
    except (LoadError, ValueError) as error:
        raise LoadError(f"{name}: {error}") from None
    file = io.BytesIO(data)
    file.name = name
    return _from_srgb(read_image(file))


def as_radiance(image: Any) -> Array:
    """The light of an array, a Pillow image or a `Texture`. It may share the array's memory."""
    if isinstance(image, Texture):
        return _from_srgb(image.pixels)
    if hasattr(image, "getbands") and image.mode != "F":
        return _from_srgb(read_image(image))
    values = as_numbers(image, "image")
    if values.dtype.kind != "f":
        return _from_srgb(read_image(values))
    if values.ndim < 2 or not values.size or values.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"image has shape {values.shape}, expected (H, W, 3) or (H, W).")
    return _checked(np.atleast_3d(values)[..., :3], "image")


def _from_srgb(pixels: Array) -> Array:
    return to_linear(np.arange(256) / 255).astype(np.float32)[pixels[..., :3]]


def _checked(values: Array, name: str) -> Array:
    if not 0 <= float(values.min()) <= float(values.max()) < _BRIGHTEST:
        fits = np.isfinite(values) & (values >= 0) & (values < np.float64(_BRIGHTEST))
        place = np.unravel_index(fits.argmin(), fits.shape)
        raise ValueError(
            f"{name} is {values[place]} at row {place[0]}, column {place[1]}, expected a finite "
            "radiance from 0. Mend it with np.nan_to_num(image, posinf=65504).clip(0, 65504)."
        )
    return np.ascontiguousarray(np.broadcast_to(values, (*values.shape[:2], 3)), np.float32)


def _require_size(width: int, height: int) -> None:
    if not 0 < width * height <= MOST_PIXELS:
        raise LoadError(
            f"it is {width} x {height}, and the limit is 1 to {MOST_PIXELS:,} pixels. "
            "Use a smaller copy."
        )


def _decode_exr(data: bytes) -> Array:
    exr = import_extra("OpenEXR", "exr", "An EXR image")
    try:
        low, high = exr.File(io.BytesIO(data), header_only=True).header()["dataWindow"]
        _require_size(int(high[0]) - int(low[0]) + 1, int(high[1]) - int(low[1]) + 1)
        channels = exr.File(io.BytesIO(data)).channels()
    except LoadError:
        raise
    except Exception as error:  # OpenEXR raises many kinds for damaged data
        raise LoadError(f"it is damaged or cut short: {error}") from None
    for name in ("RGB", "RGBA", "Y"):
        if name in channels:
            return np.atleast_3d(channels[name].pixels)[..., :3]
    raise LoadError(f"its channels are {list(channels)}, expected R, G and B.")


def _decode_hdr(data: bytes) -> Array:
    """Radiance's RGBE format: a text header, then rows that are flat or run-length encoded."""
    gap = re.search(rb"\n\r?\n", data[:_LONGEST_HEADER])
    size = gap and _RESOLUTION.match(data, gap.end())
    if not gap or not size:
        raise LoadError("its header is cut short, or has no size such as '-Y 512 +X 1024'.")
    if b"FORMAT=32-bit_rle_xyze" in data[: gap.start()]:
        raise LoadError("its colours are XYZ. Save it as RGB.")
    height, width = int(size[2]), int(size[4])
    _require_size(width, height)
    texels = _read_rows(data, size.end(), width, height)
    texels = texels[:: 1 if size[1] == b"-" else -1, :, :: 1 if size[3] == b"+" else -1]
    scales = np.ldexp(np.float32(1), np.arange(256, dtype=np.int32) - 136)
    scales[0] = 0
    light = np.empty((height, width, 3), np.float32)
    np.multiply(texels[:, :3], scales[texels[:, 3:]], out=light.transpose(0, 2, 1))
    return light


def _read_rows(data: bytes, at: int, width: int, height: int) -> Array:
    """(H, 4, W) bytes. They grow as they are read, so a false size allocates nothing."""
    texels = bytearray()
    encoded = b"\2\2" + width.to_bytes(2, "big") if 8 <= width < 1 << 15 else None
    for row in range(height):
        end = len(texels) + 4 * width
        if encoded and data.startswith(encoded, at):
            at += 4
            while len(texels) < end and at < len(data):
                count = data[at]
                if count > 128:
                    texels += data[at + 1 : at + 2] * (count - 128)
                    at += 2
                else:
                    texels += data[at + 1 : at + 1 + count]
                    at += 1 + count
        else:
            flat, at = data[at : at + 4 * width], at + 4 * width
            texels += b"".join(flat[channel::4] for channel in range(4))
        if len(texels) != end:
            state = "cut short" if len(texels) < end else "damaged"
            raise LoadError(f"it is {state} at row {row} of {height}. Download or copy it again.")
    return np.frombuffer(texels, np.uint8).reshape(height, 4, width)

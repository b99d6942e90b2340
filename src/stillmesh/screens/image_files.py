"""Writing a picture to an image file."""

import io
import os
from pathlib import Path
from typing import Any

import PIL.Image

from stillmesh.core.arrays import Array
from stillmesh.screens.alpha import over_black

_WITHOUT_ALPHA = ("BMP", "DIB", "EPS", "JPEG", "MPO", "PCX", "PPM")
# Pillow's defaults smear the hard edges and small text of a rendered picture.
_OPTIONS: dict[str | None, dict[str, Any]] = {
    "JPEG": {"quality": 92, "subsampling": 0},
    "WEBP": {"quality": 92},
}


def save_picture(color: Array, path: str | os.PathLike[str]) -> None:
    kind = PIL.Image.registered_extensions().get(Path(path).suffix.lower())
    if kind not in PIL.Image.SAVE:
        raise ValueError(f"path is {str(path)!r}, which names no image format. End it in .png.")
    data = encode(color, kind)
    try:
        _write_atomically(Path(os.path.realpath(path)), data)
    except OSError as error:  # it would name the temporary file, or none
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def encode(color: Array, kind: str | None) -> bytes:
    """(H, W, 4) pixels as a file in one of Pillow's formats."""
    encoded = io.BytesIO()
    pixels = over_black(color) if kind in _WITHOUT_ALPHA else color
    PIL.Image.fromarray(pixels).save(encoded, kind, **_OPTIONS.get(kind, {}))
    return encoded.getvalue()


def _write_atomically(path: Path, data: bytes) -> None:
    """Write to a temporary file and rename it, so that a failure leaves the old file intact."""
    exists = path.exists()
    renamable = path.is_file() and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)
    if exists and not renamable:  # a pipe, a device, or a file or folder that is read-only
        path.write_bytes(data)
        return
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        if exists:
            partial.chmod(path.stat().st_mode & 0o777)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

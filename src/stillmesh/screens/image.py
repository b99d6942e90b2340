"""A rendered frame, as arrays."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_linear, to_srgb
from stillmesh.planning.stats import Stats
from stillmesh.recording.regions import CameraRegion

_WITHOUT_ALPHA = ("BMP", "DIB", "EPS", "JPEG", "MPO", "PCX", "PPM")
# Pillow's defaults smear the hard edges and small text of a rendered picture.
_OPTIONS: dict[str | None, dict[str, Any]] = {
    "JPEG": {"quality": 92, "subsampling": 0},
    "WEBP": {"quality": 92},
}


@dataclass(frozen=True, slots=True, kw_only=True, eq=False, repr=False)
class Image:
    """What `Offscreen.render` returns. Row 0 is the top; arrays that were not asked for are None.

    Attributes:
        color: (H, W, 4) uint8 sRGB with straight alpha.
        depth: (H, W) float32 along the view axis in world units, `inf` where empty. That of a
            fisheye or a panorama is along the ray.
        ids: (H, W) uint32, 0 where empty.
        normals: (H, W, 3) float32 in world space, 0 where empty.
        flow: (H, W, 2) float32 pixels, as x and y: where each pixel's surface was in the previous
            frame, minus where it is now. NaN where there is none.
        stats: The counters of this frame.
    """

    color: Array
    depth: Array | None = None
    ids: Array | None = None
    normals: Array | None = None
    flow: Array | None = None
    stats: Stats
    _regions: tuple[CameraRegion, ...] | None = None

    def boxes(self) -> dict[int, tuple[int, int, int, int]]:
        """The (left, top, right, bottom) of each visible id but 0, the last two exclusive."""
        from stillmesh.screens.labels import boxes_of

        if self.ids is None:
            raise ValueError("This image has no ids to find boxes in. Render it with ids=True.")
        return boxes_of(self.ids)

    def points(self) -> Array:
        """The (H, W, 3) float64 world position of each pixel's surface; NaN where it is empty."""
        from stillmesh.screens.labels import points_of

        if self.depth is None or self._regions is None:
            raise ValueError("This image has no depth from a camera. Render it with depth=True.")
        return points_of(self.depth, self._regions)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colour image, in the format of the suffix: .png, .jpg, .webp and more.

        A format without alpha, such as JPEG, gets the picture laid over black. If writing fails,
        an older file at `path` is kept.
        """
        import PIL.Image

        suffix = Path(path).suffix.lower()
        kind = PIL.Image.registered_extensions().get(suffix)
        if kind not in PIL.Image.SAVE:
            raise ValueError(f"path is {str(path)!r}, which names no image format. End it in .png.")
        encoded = io.BytesIO()
        pixels = _over_black(self.color) if kind in _WITHOUT_ALPHA else self.color
        PIL.Image.fromarray(pixels).save(encoded, kind, **_OPTIONS.get(kind, {}))
        try:
            _write_atomically(Path(os.path.realpath(path)), encoded.getvalue())
        except OSError as error:  # it would name the temporary file, or none
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None

    def _repr_png_(self) -> bytes:
        import PIL.Image

        encoded = io.BytesIO()
        PIL.Image.fromarray(self.color).save(encoded, "PNG")
        return encoded.getvalue()

    def __repr__(self) -> str:
        return f"<Image {self.color.shape[1]}x{self.color.shape[0]}>"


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


def _over_black(color: Array) -> Array:
    """The (H, W, 3) picture that a black background would have given."""
    flat = color[..., :3].copy()
    see_through = color[..., 3] < 255
    if see_through.any():
        levels = np.arange(256) / 255
        blended = (to_srgb(np.outer(levels, to_linear(levels))) * 255 + 0.5).astype(np.uint8)
        flat[see_through] = blended[color[see_through, 3:], flat[see_through]]
    return flat


def straighten_alpha(color: Any) -> None:
    """Undo, in place, the multiplication by alpha that blending in linear light leaves."""
    alpha = color[..., 3]
    partial = (alpha > 0) & (alpha < 255)
    pixels = color[partial]
    linear = to_linear(np.arange(256) / 255)[pixels[:, :3]] / (pixels[:, 3:] / 255)
    pixels[:, :3] = to_srgb(linear) * 255 + 0.5
    color[partial] = pixels

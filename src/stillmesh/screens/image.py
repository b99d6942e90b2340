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

_WITHOUT_ALPHA = (".jpg", ".jpeg", ".ppm")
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
        depth: (H, W) float32 along the view axis in world units, `inf` where empty.
        ids: (H, W) uint32, 0 where empty.
        normals: (H, W, 3) float32 in world space, 0 where empty.
        stats: The counters of this frame.
    """

    color: Array
    depth: Array | None = None
    ids: Array | None = None
    normals: Array | None = None
    stats: Stats

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the colour image, in the format of the suffix: .png, .jpg, .webp and more."""
        import PIL.Image

        suffix = Path(path).suffix.lower()
        kind = PIL.Image.registered_extensions().get(suffix)
        if kind not in PIL.Image.SAVE:
            raise ValueError(f"path is {str(path)!r}, which names no image format. End it in .png.")
        encoded = io.BytesIO()  # so that a failure to encode leaves an older file alone
        pixels = self.color[..., :3] if suffix in _WITHOUT_ALPHA else self.color
        PIL.Image.fromarray(pixels).save(encoded, kind, **_OPTIONS.get(kind, {}))
        Path(path).write_bytes(encoded.getbuffer())

    def _repr_png_(self) -> bytes:
        import PIL.Image

        encoded = io.BytesIO()
        PIL.Image.fromarray(self.color).save(encoded, "PNG")
        return encoded.getvalue()

    def __repr__(self) -> str:
        return f"<Image {self.color.shape[1]}x{self.color.shape[0]}>"


def straighten_alpha(color: Any) -> None:
    """Undo, in place, the multiplication by alpha that blending in linear light leaves."""
    alpha = color[..., 3]
    partial = (alpha > 0) & (alpha < 255)
    pixels = color[partial]
    linear = to_linear(np.arange(256) / 255)[pixels[:, :3]] / (pixels[:, 3:] / 255)
    pixels[:, :3] = to_srgb(linear) * 255 + 0.5
    color[partial] = pixels

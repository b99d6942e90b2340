"""Images that wrap surfaces."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.checks import require_choice
from stillmesh.core.tracking import Lease, Tracked, new_id
from stillmesh.world.materials.images import read_image

Wrap = Literal["repeat", "clamp", "mirror"]
Filter = Literal["linear", "nearest"]


class Pixels:
    """An immutable (H, W, 4) uint8 image. Textures that share one upload it once."""

    __slots__ = ("__weakref__", "array", "id", "lease")

    def __init__(self, array: Array) -> None:
        self.array = read_only(array)
        self.id = new_id()
        self.lease = Lease()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pixels, (self.array,)


class Sampling(NamedTuple):
    """How a texture is read. Files use all of this, and `Texture`'s arguments the first five."""

    wrap_u: Wrap = "repeat"
    wrap_v: Wrap = "repeat"
    magnify: Filter = "linear"
    minify: Filter = "linear"
    mipmap: Filter | None = "linear"
    uv_set: int = 0  # 1 reads a geometry's second uvs
    # Two rows that multiply (u, v, 1).
    transform: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)

    @property
    def most_taps(self) -> int:
        """The limit of anisotropic filtering. Hard texels and unmipmapped textures get none."""
        return 8 if self.mipmap and self.minify == "linear" else 1


class TextureSnapshot(NamedTuple):
    pixels: Pixels
    sampling: Sampling


@dataclass(slots=True)
class TextureData:
    """The writable (H, W, 4) uint8 `pixels` of a texture being edited."""

    pixels: Any


class Texture(Tracked[TextureSnapshot]):
    """An image for a material, a shader or `Frame.image`. UV (0, 0) is its top left corner.

    Args:
        image_or_path: A path, an open binary file, a Pillow image, or an (H, W), (H, W, 3) or
            (H, W, 4) array of uint8, of uint16 or of numbers from 0 to 1. It is copied.
        wrap: "repeat", "clamp" or "mirror".
        filter: "linear", or "nearest" for hard texels.
        mipmaps: Whether distant surfaces read smaller copies, which stops them shimmering.
    """

    def __init__(
        self,
        image_or_path: Any,
        *,
        wrap: Wrap = "repeat",
        filter: Filter = "linear",
        mipmaps: bool = True,
    ) -> None:
        require_choice(wrap, "wrap", ("repeat", "clamp", "mirror"))
        require_choice(filter, "filter", ("linear", "nearest"))
        self._pixels = Pixels(read_image(image_or_path))
        self._sampling = Sampling(wrap, wrap, filter, filter, "linear" if mipmaps else None)

    @property
    def pixels(self) -> Array:
        """The read-only (H, W, 4) uint8 image, row 0 at the top."""
        return self._pixels.array

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @contextmanager
    def edit(self) -> Iterator[TextureData]:
        """Change or replace `data.pixels` inside a `with` block. A failed edit changes nothing."""
        data = TextureData(self.pixels.copy())
        yield data
        self._pixels = Pixels(read_image(data.pixels))
        self._changed()

    def release(self) -> None:
        """Free the GPU copy at each screen's next frame that does not draw it."""
        self._pixels.lease = Lease()

    def _snapshot(self) -> TextureSnapshot:
        return TextureSnapshot(self._pixels, self._sampling)

    def __getstate__(self) -> dict[str, Any]:
        return {"_pixels": self._pixels, "_sampling": self._sampling}

    def __repr__(self) -> str:
        return "<Texture {}x{}>".format(*self.size)


def sampling_of(texture: Texture) -> Sampling:
    return texture._sampling


def with_sampling(texture: Texture, sampling: Sampling) -> Texture:
    """Another texture on the same pixels, which are uploaded once for both."""
    other = copy.copy(texture)
    other._sampling = sampling
    return other

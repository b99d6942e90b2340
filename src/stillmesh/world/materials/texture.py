"""Images that wrap surfaces."""

import copy
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import require_choice
from stillmesh.core.tracking import Lease
from stillmesh.world.materials.images import read_image
from stillmesh.world.materials.pixels import PixelCell, Pixels

Wrap = Literal["repeat", "clamp", "mirror"]
Filter = Literal["linear", "nearest"]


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
    strength: float = 1.0  # of a clear coat's normal map

    @property
    def most_taps(self) -> int:
        """The limit of anisotropic filtering. Hard texels and unmipmapped textures get none."""
        return 8 if self.mipmap and self.minify == "linear" else 1


class TextureBinding(NamedTuple):
    """A texture as a material refers to it."""

    cell: PixelCell
    sampling: Sampling


class TextureSnapshot(NamedTuple):
    """A texture with its pixels at one moment."""

    pixels: Pixels
    sampling: Sampling


@dataclass(slots=True)
class TextureData:
    """The writable (H, W, 4) uint8 `pixels` of a texture being edited."""

    pixels: Any


class Texture:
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
        self._cell = PixelCell(Pixels(read_image(image_or_path)))
        self._sampling = Sampling(wrap, wrap, filter, filter, "linear" if mipmaps else None)

    @property
    def pixels(self) -> Array:
        """The read-only (H, W, 4) uint8 image, row 0 at the top."""
        return self._cell.now.array

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)."""
        return self.pixels.shape[1], self.pixels.shape[0]

    @contextmanager
    def edit(self) -> Iterator[TextureData]:
        """Change or replace `data.pixels` inside a `with` block. A failed edit changes nothing."""
        old = self._cell.now
        pixels = old.array.copy()
        # Every view of the copy leads back to this array. So if it is dead after the block, nobody
        # can write to the copy any more, and it need not be copied again.
        data = TextureData(np.asarray(pixels.data))
        lent = weakref.ref(data.pixels)
        yield data
        is_as_lent = getattr(data.pixels, "shape", None) == pixels.shape and data.pixels is lent()
        if is_as_lent and data.pixels.dtype == np.uint8:
            data.pixels = None
            new = Pixels(pixels if lent() is None else pixels.copy(), old)
            data.pixels = new.array if lent() is None else lent()
        else:
            new = Pixels(read_image(data.pixels), old)
        self._cell.replace(new)

    def release(self) -> None:
        """Free the GPU copy at each screen's next frame that does not draw it."""
        self._cell.now.lease = Lease()

    def __copy__(self) -> "Texture":
        other = type(self).__new__(type(self))
        vars(other).update(vars(self), _cell=PixelCell(self._cell.now))
        return other

    def __repr__(self) -> str:
        return "<Texture {}x{}>".format(*self.size)


def binding_of(texture: Texture) -> TextureBinding:
    return TextureBinding(texture._cell, texture._sampling)


def sampling_of(texture: Texture) -> Sampling:
    return texture._sampling


def with_sampling(texture: Texture, sampling: Sampling) -> Texture:
    """Another texture on the same pixels, which are uploaded once for both."""
    other = copy.copy(texture)
    other._sampling = sampling
    return other

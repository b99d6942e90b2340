"""The images that a model refers to, each decoded once."""

import io
from collections.abc import Callable
from typing import Any

from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.source import Source
from stillmesh.world.materials.images import (
    MOST_DECODED_PIXELS,
    guess_blend,
    open_image,
    read_image,
)
from stillmesh.world.materials.material import Blend
from stillmesh.world.materials.texture import Sampling, Texture, with_sampling

# Named, because some of Pillow's other decoders start programs such as Ghostscript.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA", "AVIF")


class Images:
    """Decodes the images of one model, and keeps them within the limits."""

    def __init__(self, source: Source) -> None:
        self._source = source
        # By content, as exporters often store one image twice.
        self._decoded: dict[bytes, Texture] = {}
        self._sampled: dict[tuple[Texture, Sampling], Texture] = {}
        self._blends: dict[Texture, Blend] = {}
        self._pixels = 0

    def read(self, name: str, fetch: Callable[[], bytes]) -> Texture | None:
        """The image that `fetch` supplies, or None and a warning if it is missing or broken."""
        try:
            data = fetch()
            if data not in self._decoded:
                self._decoded[data] = self._decode(data)
        except LoadError as error:
            self._source.warn(f"the texture {name} is left out: {error}")
            return None
        return self._decoded[data]

    def sampled(self, image: Texture, sampling: Sampling) -> Texture:
        """One texture for each way of reading an image, so that equal materials compare equal."""
        if (image, sampling) not in self._sampled:
            self._sampled[image, sampling] = with_sampling(image, sampling)
        return self._sampled[image, sampling]

    def guessed_blend(self, texture: Texture | None) -> Blend:
        """How to draw a colour texture in a format that does not say what its alpha means."""
        if texture is None:
            return "opaque"
        if texture not in self._blends:
            self._blends[texture] = guess_blend(texture.pixels)
        return self._blends[texture]

    def count(self, width: int, height: int) -> None:
        """Account for an image that is about to be made."""
        if self._pixels + width * height > limits.MODEL_PIXELS:
            raise LoadError(
                f"the model's images pass the limit of {limits.MODEL_PIXELS:,} pixels. "
                "Scale them down."
            )
        self._pixels += width * height

    def _decode(self, data: bytes) -> Texture:
        from PIL import UnidentifiedImageError

        try:
            with open_image(io.BytesIO(data), _FORMATS) as image:
                size = _kept_size(*image.size)
                self.count(*size)
                return Texture(image if size == image.size else _shrunk(image, size))
        except (UnidentifiedImageError, KeyError):  # KeyError: a Pillow without AVIF
            raise LoadError(f"it is none of {', '.join(_FORMATS)}. Save it as PNG.") from None
        except LoadError:
            raise
        except Exception as error:  # Pillow's decoders raise many kinds for damaged data
            raise LoadError(f"it cannot be decoded: {error}") from error


def _kept_size(width: int, height: int) -> tuple[int, int]:
    """An image's size, halved until it is within the limits on a texture."""
    if width * height > MOST_DECODED_PIXELS:
        raise LoadError(
            f"it is {width} x {height}, and the limit is {MOST_DECODED_PIXELS:,} pixels. "
            "Scale it down."
        )
    while max(width, height) > limits.IMAGE_SIDE or width * height > limits.IMAGE_PIXELS:
        width, height = (width + 1) // 2, (height + 1) // 2
    return width, height


def _shrunk(image: Any, size: tuple[int, int]) -> Any:
    from PIL import Image

    image.draft(None, size)  # a JPEG is then decoded at the smaller size
    if image.size == size:
        return image
    if image.mode not in ("L", "RGB", "RGBA") or "transparency" in image.info:
        image = Image.fromarray(read_image(image))
    # One channel at a time, since Pillow would blacken the colour wherever alpha is 0.
    bands = [image.getchannel(band).resize(size, Image.Resampling.BOX) for band in image.getbands()]
    return Image.merge(image.mode, bands)

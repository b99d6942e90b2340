"""The images that a model refers to, each decoded once."""

import io
from collections.abc import Callable

from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.source import Source
from stillmesh.world.materials.texture import Sampling, Texture, with_sampling

# Named, because some of Pillow's other decoders start programs such as Ghostscript.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA", "AVIF")


class Images:
    def __init__(self, source: Source) -> None:
        self._source = source
        # By content, as exporters often store one image twice.
        self._decoded: dict[bytes, Texture] = {}
        self._sampled: dict[tuple[Texture, Sampling], Texture] = {}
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

    def count(self, width: int, height: int) -> None:
        """Account for an image that is about to be made."""
        if max(width, height) > limits.IMAGE_SIDE or width * height > limits.IMAGE_PIXELS:
            raise LoadError(
                f"it is {width} x {height}, and the limits are {limits.IMAGE_SIDE:,} a side and "
                f"{limits.IMAGE_PIXELS:,} pixels. Scale it down."
            )
        if self._pixels + width * height > limits.MODEL_PIXELS:
            raise LoadError(f"the model's images pass the limit of {limits.MODEL_PIXELS:,} pixels.")
        self._pixels += width * height

    def _decode(self, data: bytes) -> Texture:
        from PIL import Image, UnidentifiedImageError

        try:
            with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
                self.count(*image.size)
                return Texture(image)
        except (UnidentifiedImageError, KeyError):  # KeyError: a Pillow without AVIF
            raise LoadError(f"it is none of {', '.join(_FORMATS)}.") from None
        except LoadError:
            raise
        except Exception as error:  # Pillow's decoders raise many kinds for damaged data
            raise LoadError(f"it cannot be decoded: {error}") from error

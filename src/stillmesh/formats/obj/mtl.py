"""The statements of an MTL file, as materials. Whatever is wrong warns and is left out."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from stillmesh.formats import limits
from stillmesh.formats.images import Images
from stillmesh.formats.source import Source
from stillmesh.formats.text import Text, plain_numbers, quoted
from stillmesh.world.materials.images import blend_for_alpha
from stillmesh.world.materials.texture import Sampling, Texture, Wrap, sampling_of, with_sampling

# The most values that each option of a texture takes.
_OPTIONS = {b"-o": 3, b"-s": 3, b"-t": 3, b"-mm": 2} | dict.fromkeys(
    b"-blendu -blendv -bm -boost -cc -clamp -colorspace -imfchan -texres -type".split(), 1
)
COMMENT = re.compile(rb"\s#.*")
_BRIGHTEST_SHARE = 10  # a `Kd` above this is not overbright, but counts to 255


class Definition:
    """The statements under one `newmtl`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder  # where its textures' paths start
        self.statements: dict[bytes, tuple[bytes, str]] = {}  # by keyword: the rest, and the place


def parse(data: bytes, name: str, folder: Path) -> dict[bytes, Definition]:
    """The definitions in the MTL file called `name`, by the names of their materials."""
    definitions: dict[bytes, Definition] = {}
    definition = Definition(folder)
    number = 1
    for line in Text(data, continued=True).data.split(b"\n"):
        word, rest, *_ = *line.replace(b"\v", b" ").strip().split(None, 1), b"", b""
        if word.lower() == b"newmtl":
            definition = definitions[rest] = Definition(folder)
        elif word and not word.startswith(b"#"):
            definition.statements[word.lower()] = rest, f"{name}, line {number}"
        number += 1 + line.count(b"\v")
    return definitions


class MaterialReader:
    """Turns definitions into the fields of a `Material`, decoding each image once."""

    def __init__(self, source: Source) -> None:
        self._source, self._images = source, Images(source)
        self._cutouts: dict[tuple[Texture | None, Texture], Texture] = {}

    def opacity(self, definition: Definition) -> float:
        """The value of `d`. Beside an opacity map, a 0 is a placeholder."""
        (opacity,) = self._numbers(definition, b"d", 1) or (1.0,)
        return 1.0 if opacity == 0 and _names_a_map(definition, b"map_d") else opacity

    def fields(self, definition: Definition, tinted: bool) -> dict[str, Any]:
        """The arguments of `Material`. `tinted` says that the vertices have colours."""
        opacity, color = self.opacity(definition), self._numbers(definition, b"kd", 3)
        # Maya writes black where the colour comes from elsewhere, and we multiply the two.
        if not any(color) and (not color or tinted or _names_a_map(definition, b"map_kd")):
            color = [1, 1, 1]
        texture = self._map(definition, b"map_kd")
        blend = self._images.guessed_blend(texture)
        if mask := self._map(definition, b"map_d"):
            texture = self._cut_out(texture, mask)
            blend = blend_for_alpha(texture.pixels)
        fields: dict[str, Any] = {
            "color": (*color, opacity),
            "blend": "alpha" if opacity < 1 else blend,
            "texture": texture,
            "metallic": (self._numbers(definition, b"pm", 1) or [0])[0],
            "roughness": (self._numbers(definition, b"pr", 1) or [1])[0],
            "normal_texture": self._normal_map(definition),
            "emissive_texture": self._map(definition, b"map_ke"),
        }
        # Without its map, the whole surface would glow.
        lost_map = _names_a_map(definition, b"map_ke") and not fields["emissive_texture"]
        if any(emissive := self._numbers(definition, b"ke", 3)) and not lost_map:
            fields["emissive"] = emissive
        return fields

    def _normal_map(self, definition: Definition) -> Texture | None:
        for word in (b"norm", b"map_kn", b"map_bump", b"bump"):
            # Exporters put both height maps and normal maps under "bump"; only the latter are blue.
            if bump := self._map(definition, word):
                red, _, blue, _ = bump.pixels[::8, ::8].mean(axis=(0, 1))
                if b"bump" not in word or blue > red + 48:
                    return bump
        return None

    def _numbers(self, definition: Definition, word: bytes, count: int) -> list[float]:
        """`count` numbers from 0 to 1, or none if the statement is absent or wrong."""
        if word not in definition.statements:
            return []
        rest, place = definition.statements[word]
        words = plain_numbers(rest).partition(b"#")[0].removeprefix(b"-halo").split()
        numbers = [number for number in map(_number, words) if number is not None]
        if len(numbers) != len(words) or len(numbers) not in (1, count, count + 1):
            wanted = "a finite number" if count == 1 else "three finite numbers"
            self._source.warn(f"{place} is skipped: it has {quoted(rest)}, expected {wanted}.")
            return []
        top = 255 if word == b"kd" and max(numbers) > _BRIGHTEST_SHARE else 1
        return [min(max(number / top, 0.0), 1.0) for number in (numbers * count)[:count]]

    def _map(self, definition: Definition, word: bytes) -> Texture | None:
        if word not in definition.statements:
            return None
        rest, place = definition.statements[word]
        options, name = _split_options(rest)
        if not name:  # some exporters list every kind of map, filled or not
            return None

        def fetch() -> bytes:
            return self._source.read_reference(*spellings(name), beside=definition.folder)

        image = self._images.read(f"{quoted(name)} ({place})", fetch)
        wide, tall, *_ = *(_number(v) or 1.0 for v in options.get(b"-s", [])), 1.0, 1.0
        left, bottom, *_ = *(_number(v) or 0.0 for v in options.get(b"-o", [])), 0.0, 0.0
        wrap: Wrap = "clamp" if options.get(b"-clamp") == [b"on"] else "repeat"
        transform = wide, 0.0, left, 0.0, tall, 1 - tall - bottom  # our v counts from the top
        return image and self._images.sampled(image, Sampling(wrap, wrap, transform=transform))

    def _cut_out(self, color: Texture | None, mask: Texture) -> Texture:
        """The colour texture, with the mask's alpha, or else its brightness, as opacity."""
        from PIL import Image

        if color and color.pixels is mask.pixels:
            return color
        if (color, mask) not in self._cutouts:
            base = color or mask
            self._images.count(*base.size)
            pixels = color.pixels.copy() if color else np.full_like(mask.pixels, 255)
            channel = mask.pixels[..., 3 if mask.pixels[..., 3].min() < 255 else 0]
            pixels[..., 3] = Image.fromarray(channel).resize(base.size)
            self._cutouts[color, mask] = with_sampling(Texture(pixels), sampling_of(base))
        return self._cutouts[color, mask]


def _split_options(statement: bytes) -> tuple[dict[bytes, list[bytes]], bytes]:
    """A texture statement's options, and the file name after them, which may hold spaces."""
    options: dict[bytes, list[bytes]] = {}
    words = list(re.finditer(rb"\S+", statement))
    at = 0
    while at < len(words) and (option := words[at][0].lower()) in _OPTIONS:
        values = options[option] = []
        at += 1
        while at < len(words) - 1 and len(values) < _OPTIONS[option]:
            if values and _number(words[at][0]) is None:
                break
            values.append(words[at][0].lower())
            at += 1
    return options, statement[words[at].start() :] if at < len(words) else b""


def _number(word: bytes) -> float | None:
    with suppress(ValueError):
        if math.fabs(number := float(word)) < limits.MAGNITUDE:
            return number
    return None


def _names_a_map(definition: Definition, word: bytes) -> bool:
    return word in definition.statements and bool(_split_options(definition.statements[word][0])[1])


def spellings(name: bytes) -> list[str]:
    """What a file name may stand for: itself, or itself without a comment and quotes.

    Last comes the name with spaces for its underscores, as some exporters replace them.
    """
    bare = COMMENT.sub(b"", name).strip().strip(b'"')
    names = dict.fromkeys([name, bare, bare.replace(b"_", b" ")])
    return [name.decode(errors="surrogateescape") for name in names]

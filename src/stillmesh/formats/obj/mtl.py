"""The MTL material libraries of an OBJ file. Whatever is wrong in one warns and is left out."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.images import Images
from stillmesh.formats.source import Source
from stillmesh.formats.text import Text, shown
from stillmesh.world.materials.material import Material
from stillmesh.world.materials.texture import Sampling, Texture, Wrap, sampling_of, with_sampling

# The most values that each option of a texture takes.
_OPTIONS = {b"-o": 3, b"-s": 3, b"-t": 3, b"-mm": 2} | dict.fromkeys(
    b"-blendu -blendv -bm -boost -cc -clamp -colorspace -imfchan -texres -type".split(), 1
)
_COMMENT = re.compile(rb"\s#.*")


class _Definition:
    """The statements under one `newmtl`."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self.statements: dict[bytes, tuple[bytes, str]] = {}  # by keyword: the rest, and the place


class Library:
    """All the materials that an OBJ file's `mtllib` statements lead to."""

    def __init__(self, references: Iterable[bytes], source: Source) -> None:
        self._source, self._images = source, Images(source)
        self._definitions: dict[bytes, _Definition] = {}
        self._made: dict[tuple[_Definition | None, bool], Material] = {}
        self._distinct: dict[Material, Material] = {}
        self._cutouts: dict[tuple[Texture | None, Texture], Texture] = {}
        self._parsed: set[Path] = set()
        self._complete = True
        for reference in references:
            self._open(reference)
        self._loosely = {_loose(name): found for name, found in self._definitions.items()}

    def material(self, name: bytes, *, lit: bool = True) -> Material:
        definition = self._definitions.get(name) or self._loosely.get(_loose(name))
        if definition is None and self._complete and name not in (b"", b"None", b"(null)"):
            self._source.warn(f"the material {shown(name)} is defined nowhere, so it is white.")
        if (definition, lit) not in self._made:
            fields = self._fields(definition) if definition else {}
            material = Material(double_sided=True, lit=lit, **fields)
            self._made[definition, lit] = self._distinct.setdefault(material, material)
        return self._made[definition, lit]

    def _open(self, reference: bytes) -> None:
        """A reference is one name with spaces in it, or else several names."""
        names = [reference]
        words = _COMMENT.sub(b"", reference).split()
        if all(word.strip(b'"').lower().endswith(b".mtl") for word in words):
            names = words
        for name in names:
            try:
                path = self._source.find(*_spellings(name))
                if path not in self._parsed:
                    self._parsed.add(path)
                    self.parse(self._source.read_path(path), path.name, path.parent)
            except LoadError as error:
                self._complete = False
                self._source.warn(f"the material library {shown(name)} is left out: {error}")

    def parse(self, data: bytes, name: str, folder: Path | None) -> None:
        definition = _Definition(folder)
        number = 1
        for line in Text(data, continued=True).data.split(b"\n"):
            word, rest, *_ = *line.replace(b"\v", b" ").strip().split(None, 1), b"", b""
            if word.lower() == b"newmtl":
                definition = self._definitions[rest] = _Definition(folder)
            elif word and not word.startswith(b"#"):
                definition.statements[word.lower()] = rest, f"{name}, line {number}"
            number += 1 + line.count(b"\v")

    def _fields(self, definition: _Definition) -> dict[str, Any]:
        (opacity,) = self._numbers(definition, b"d", 1) or (1.0,)
        fields: dict[str, Any] = {
            "color": (*(self._numbers(definition, b"kd", 3) or (1, 1, 1)), opacity),
            "blend": "alpha" if opacity < 1 else "opaque",
            "texture": self._map(definition, b"map_kd"),
            "metallic": (self._numbers(definition, b"pm", 1) or [0])[0],
            "roughness": (self._numbers(definition, b"pr", 1) or [1])[0],
            "emissive_texture": self._map(definition, b"map_ke"),
        }
        if any(emissive := self._numbers(definition, b"ke", 3)):
            fields["emissive"] = emissive
        for word in (b"norm", b"map_kn", b"map_bump", b"bump"):
            # Exporters file height maps and normal maps under "bump"; only the latter are blue.
            if bump := self._map(definition, word):
                red, _, blue, _ = bump.pixels[::8, ::8].mean(axis=(0, 1))
                if b"bump" not in word or blue > red + 48:
                    fields["normal_texture"] = bump
                    break
        if mask := self._map(definition, b"map_d"):
            fields["texture"] = cutout = self._cut_out(fields["texture"], mask)
            alpha = cutout.pixels[::4, ::4, 3]
            if opacity == 1 and cutout.pixels[..., 3].min() < 255:
                fields["blend"] = "alpha" if ((alpha > 16) & (alpha < 240)).mean() > 0.2 else "mask"
        return fields

    def _numbers(self, definition: _Definition, word: bytes, count: int) -> list[float]:
        """`count` numbers from 0 to 1, or none if the statement is absent or wrong."""
        if word not in definition.statements:
            return []
        rest, place = definition.statements[word]
        words = rest.partition(b"#")[0].removeprefix(b"-halo").split()
        numbers = [number for number in map(_number, words) if number is not None]
        if len(numbers) != len(words) or len(numbers) not in (1, count, count + 1):
            wanted = "a number" if count == 1 else "three numbers"
            self._source.warn(f"{place} is skipped: it has {shown(rest)}, expected {wanted}.")
            return []
        return [min(max(number, 0.0), 1.0) for number in (numbers * count)[:count]]

    def _map(self, definition: _Definition, word: bytes) -> Texture | None:
        if word not in definition.statements:
            return None
        rest, place = definition.statements[word]
        options, name = _split_options(rest)
        if not name:  # some exporters list every kind of map, filled or not
            return None

        def fetch() -> bytes:
            return self._source.read_path(self._source.find(*spellings, beside=definition.folder))

        spellings = _spellings(name)
        image = self._images.read(f"{shown(name)} ({place})", fetch)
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


def _spellings(name: bytes) -> list[str]:
    """What a file name may stand for: itself, or itself without a comment and quotes."""
    names = dict.fromkeys([name, _COMMENT.sub(b"", name).strip().strip(b'"')])
    return [name.decode(errors="surrogateescape") for name in names]


def _loose(name: bytes) -> bytes:
    return b" ".join(re.sub(rb"\s#(\s.*)?$", b"", name).strip(b'"').lower().split())

"""STL, as text or binary. Facet normals and vendors' colour bits are ignored."""

import re

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError
from stillmesh.formats.source import Source
from stillmesh.formats.text import Text, keyword
from stillmesh.formats.vertices import make_geometry, narrowed, require_fit
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.mesh import mesh_from
from stillmesh.world.models.model import Model

_HEADER_BYTES, _FACET_BYTES = 84, 50
_FACET = ("facet", "outer", "vertex", "vertex", "vertex", "endloop", "endfacet")
_FACET_KEYS = np.array([keyword(word) for word in _FACET], np.uint64)
_TEXT_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:solid|facet)|\xff\xfes\0|\xfe\xff\0s")


def read(data: bytes, source: Source) -> Model:
    # Binary files often start with "solid" too, but their count holds a zero byte, as no text does.
    is_text = _TEXT_START.match(data) and (b"\0" not in data[:134].rstrip(b"\0") or data[0] >= 0xFE)
    fits = len(data) == _HEADER_BYTES + _FACET_BYTES * int.from_bytes(data[80:84], "little")
    positions = (
        _read_text(Text(data), source) if is_text and not fits else _read_binary(data, source)
    )
    if not len(positions):
        return Model([])
    geometry = make_geometry("vertex", positions, None)
    return Model([mesh_from(geometry, Material(double_sided=True))])


def _read_binary(data: bytes, source: Source) -> Array:
    if len(data) < _HEADER_BYTES:
        raise LoadError(f"it is cut short: its {len(data)} bytes end within the STL header.")
    count = int.from_bytes(data[80:84], "little")
    present, spare = divmod(len(data) - _HEADER_BYTES, _FACET_BYTES)
    if count > present:
        raise LoadError(
            f"it is cut short, or not STL: the header promises {count:,} triangles, but there are "
            f"bytes for {present:,}."
        )
    if not count and present:
        if spare:
            raise LoadError("it is not STL: the header promises no triangles, yet more follows.")
        source.warn(f"its header promises no triangles; the {present:,} that follow are read.")
        count = present
    elif present > count:
        source.warn(f"it goes on past the {count:,} triangles that its header promises.")
    facet = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "V2")])
    corners = np.frombuffer(data, facet, count, _HEADER_BYTES)["corners"]
    return corners.copy().view("<f4").reshape(-1, 3)


def _read_text(text: Text, source: Source) -> Array:
    pieces, done, closed = [np.zeros(0)], 0, False
    for block in text.blocks():
        keys = block.keys(block.first)
        # A name may follow "solid" with no space between.
        opens, closes = keys & np.uint64(2**40 - 1) == keyword("solid"), keys == keyword("endsolid")
        closes |= keys == keyword("end")
        closed = bool(closes[-1]) if len(keys) else closed
        lines = np.flatnonzero(~(opens | closes))
        steps = (np.arange(len(lines)) + done) % len(_FACET)
        if (wrong := keys[lines] != _FACET_KEYS[steps]).any():
            expected = _FACET[steps[wrong.argmax()]]
            raise block.error(block.first[lines[wrong.argmax()]], f"should start with {expected}")
        done += len(lines)
        lines = lines[keys[lines] == keyword("vertex")]
        if (wrong := block.sizes[lines] != 4).any():
            raise block.error(block.first[lines[wrong.argmax()]], "should have three numbers")
        pieces.append(block.numbers((block.first[lines, None] + [1, 2, 3]).ravel()))
    if done % len(_FACET) or not (done or closed):
        raise LoadError(f"it is cut short: {text.line_at(len(text.data))} is within a facet.")
    if not closed:
        source.warn("it lacks the final endsolid, so it may be cut short.")
    positions = np.concatenate(pieces).reshape(-1, 3)
    require_fit(positions, "vertex")
    return narrowed(positions)

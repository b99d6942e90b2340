"""STL, as text or binary. Facet normals are ignored, since exporters often get them wrong."""

import re
from collections.abc import Iterator

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LoadError
from stillmesh.formats.detection import has_binary_stl_length
from stillmesh.formats.sides import one_sided_faces
from stillmesh.formats.source import Source
from stillmesh.formats.text import Text, keyword
from stillmesh.formats.vertices import group_by_key, make_geometry, narrow_positions, require_finite
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Geometry
from stillmesh.world.meshes.mesh import Mesh, mesh_from
from stillmesh.world.models.model import Model

_HEADER_BYTES, _FACET_BYTES = 84, 50
_BINARY_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "<u2")])
_MESHLAB_HEADER = b"COLOR=\x7f\x7f\x7f MATERIAL="
_FACET = ("facet", "outer", "vertex", "vertex", "vertex", "endloop", "endfacet")
_FACET_KEYS = np.array([keyword(word) for word in _FACET], np.uint64)
_TEXT_START = re.compile(rb"(?i)(?:\xef\xbb\xbf)?\s*(?:solid|facet)|\xff\xfes\0|\xfe\xff\0s")


def read(data: bytes, source: Source) -> Model:
    # Binary files often start with "solid" too, but their count holds a zero byte, as no text does.
    is_text = _TEXT_START.match(data) and (b"\0" not in data[:134].rstrip(b"\0") or data[0] >= 0xFE)
    if is_text and not has_binary_stl_length(data):
        positions, colors = _read_text(Text(data), source), None
    else:
        facets = _read_binary(data, source)
        positions = facets["corners"].copy().view("<f4").reshape(-1, 3)
        colors = _facet_colors(data[:80], facets["attribute"].copy())
    if not len(positions):
        return Model([])
    if colors is None:
        geometry = make_geometry("vertex", positions, None)
        return Model([mesh_from(geometry, Material(double_sided=True))])
    return Model(_colored_meshes(positions, colors, source))


def _colored_meshes(positions: Array, colors: Array, source: Source) -> Iterator[Mesh]:
    """One mesh, and another for the facets that have a different colour at their back."""
    require_finite(positions, "vertex")
    one_sided = np.zeros(len(colors), bool)
    if (colors != colors[0]).any():
        vertices, sizes = np.arange(len(positions)), np.full(len(colors), 3)
        one_sided = one_sided_faces(positions, vertices, sizes, lambda _, facets: colors[facets])
    for is_one_sided, some in group_by_key(one_sided, source):
        corners = positions.reshape(-1, 9)[some].reshape(-1, 3)
        geometry = Geometry(corners, colors=np.repeat(colors[some], 3, axis=0))
        yield mesh_from(geometry, Material(double_sided=not is_one_sided))


def _facet_colors(header: bytes, attributes: Array) -> Array | None:
    """(F, 3) uint8 colours, from the three fields of 5 bits that some vendors put in each facet.

    Magics says COLOR= in the header, followed by the part's colour. It has red in the lowest
    bits, and sets the top bit where a facet takes the part's colour. MeshLab writes such a header
    too, but sets that bit on every colour. VisCAM and SolidView have no header, have blue in the
    lowest bits, and set the top bit where a facet has a colour.
    """
    top_bit, part = attributes >= 0x8000, header.partition(b"COLOR=")[2][:3]
    default, shifts, has_own = b"\xff\xff\xff", [0, 5, 10], top_bit
    if len(part) < 3:
        shifts.reverse()
    elif not header.startswith(_MESHLAB_HEADER):
        # Exporters that know only the part's colour leave every facet at 0, which is not black.
        default, has_own = part, ~top_bit & attributes.any()
    if not has_own.any() and default == b"\xff\xff\xff":
        return None
    levels = (np.arange(1 << 16)[:, None] >> shifts & 31) * 255 / 31
    colors = np.rint(levels).astype(np.uint8).take(attributes, axis=0)
    colors[~has_own] = list(default)
    return None if colors.min(initial=255) == 255 else colors


def _read_binary(data: bytes, source: Source) -> Array:
    """The facets, as records."""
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
    return np.frombuffer(data, _BINARY_FACET, count, _HEADER_BYTES)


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
    require_finite(positions, "vertex")
    return narrow_positions(positions)

"""The statements of an OBJ file, gathered into arrays."""

import re
from dataclasses import dataclass, fields

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.formats import limits
from stillmesh.formats.source import Source
from stillmesh.formats.text import Block, Text, keyword, parse_numbers
from stillmesh.formats.vertices import first_invalid_row

ABSENT = -1
UNNAMED = b""  # the material of whatever comes before the first `usemtl`
FEWEST_CORNERS = {"f": 3, "l": 2, "p": 1}
_POOLS = {"v": "vertex", "vt": "texture vertex", "vn": "normal"}
_NOT_DRAWN = "o g mg lod vp usemap maplib bevel c_interp d_interp shadow_obj trace_obj ctech stech"
_CURVES = "cstype deg bmat step curv curv2 surf parm trim hole scrv sp end con"
_KNOWN = np.array(
    [*map(keyword, [*_POOLS, *FEWEST_CORNERS, "s", "usemtl", "mtllib", *_NOT_DRAWN.split()])], "u8"
)
_POLYPAINT = re.compile(rb"\n#MRGB +((?:[0-9a-fA-F]{8})+)")
_SMOOTHING_OFF = np.array([keyword("off"), keyword("0"), keyword("null")], np.uint64)


@dataclass(slots=True)
class Elements:
    """All of a file's faces, or its polylines, or its points."""

    corners: Array  # (3, C): the vertex, texture vertex and normal of each corner, from 0
    sizes: Array  # of each element, like the arrays below
    offsets: Array  # in the text
    materials: Array  # indices into `Statements.material_names`
    smoothing: Array  # equal within a smoothing group, and 0 outside any


class Statements:
    """Everything that an OBJ file states, as arrays, before any of it is put together.

    Attributes:
        positions, uvs, normals: The pools that corners pick from.
        tinted_vertices, tints: The vertices that have colours, and those colours.
        libraries: What follows each `mtllib`.
        material_names: A number for what follows each `usemtl`.
    """

    def __init__(self, text: Text, source: Source) -> None:
        self._text, self._source = text, source
        self.libraries: dict[bytes, None] = {}
        self.material_names: dict[bytes, int] = {UNNAMED: 0}
        self._material, self._smoothing = 0, 0
        self._counts = np.zeros(3, np.int64)
        self._pools: dict[str, list[Array]] = {name: [] for name in _POOLS}
        self._tinted: list[tuple[Array, Array]] = []
        self._elements: dict[str, list[Elements]] = {name: [] for name in FEWEST_CORNERS}
        self._warned: set[str] = set()  # once each, because finding a line's number is slow
        for block in text.blocks():
            self._read(block)
        self.positions, self.uvs, self.normals = (
            np.concatenate([np.zeros((0, 2 if name == "vt" else 3)), *self._pools.pop(name)])
            for name in _POOLS
        )
        if not self._tinted:
            self._read_polypaint()
        self.tinted_vertices = np.concatenate([np.zeros(0, np.intp), *(v for v, _ in self._tinted)])
        self.tints = np.concatenate([np.zeros((0, 3)), *(colors for _, colors in self._tinted)])

    def elements(self, name: str) -> Elements | None:
        """All the "f", "l" or "p" statements, with their indices checked."""
        pieces = self._elements.pop(name)
        if not pieces:
            return None
        columns = ([getattr(piece, column.name) for piece in pieces] for column in fields(Elements))
        joined = Elements(*(np.concatenate(column, axis=-1) for column in columns))
        for indices, count, noun in zip(joined.corners, self._counts, _POOLS.values(), strict=True):
            if indices.max() < count:
                continue
            if not count and noun != "vertex":
                self._source.warn(f"its faces refer to a {noun}, but it defines none.")
                indices[:] = ABSENT
                continue
            corner = int((indices >= count).argmax())
            offset = joined.offsets[np.searchsorted(np.cumsum(joined.sizes), corner, "right")]
            raise self._text.error(offset, f"uses {noun} {indices[corner] + 1} of {count}")
        return joined

    def _read_polypaint(self) -> None:
        """ZBrush writes vertex colours in comments, as a mask byte and RGB in hexadecimal."""
        if b"#MRGB" not in self._text.data:
            return
        digits = b"".join(_POLYPAINT.findall(self._text.data))
        colors = np.frombuffer(bytes.fromhex(digits.decode()), np.uint8).reshape(-1, 4)[:, 1:]
        if len(colors) == len(self.positions):
            self._tinted.append((np.arange(len(colors)), colors / 255))
        else:
            self._source.warn(
                f"its #MRGB colours are left out: there are {len(colors):,} of them for "
                f"{len(self.positions):,} vertices."
            )

    def _read(self, block: Block) -> None:
        keys = block.keys(block.first)
        pool_lines = [np.flatnonzero(keys == keyword(name)) for name in _POOLS]
        for name, lines in zip(_POOLS, pool_lines, strict=True):
            if len(lines):
                self._read_pool(block, name, lines)
        for word in block.first[keys == keyword("mtllib")].tolist():
            self.libraries[block.rest(word)] = None
        switches, names = np.flatnonzero(keys == keyword("usemtl")), self.material_names
        used = [names.setdefault(block.rest(w), len(names)) for w in block.first[switches].tolist()]
        materials = np.array([self._material, *used], np.int32)
        groupings = np.flatnonzero((keys == keyword("s")) & (block.sizes > 1))
        groups = block.keys(block.first[groupings] + 1)
        groups = np.append(np.uint64(self._smoothing), groups * ~np.isin(groups, _SMOOTHING_OFF))
        for name in FEWEST_CORNERS:
            lines = self._complete_lines(block, name, np.flatnonzero(keys == keyword(name)))
            if len(lines):
                first, sizes = block.first[lines], block.sizes[lines] - 1
                corners = self._read_corners(block, lines, pool_lines)
                material = materials[np.searchsorted(switches, lines)]
                group = groups[np.searchsorted(groupings, lines)]
                elements = Elements(corners, sizes, block.offsets(first), material, group)
                self._elements[name].append(elements)
        self._material, self._smoothing = materials[-1], groups[-1]
        self._counts += [len(lines) for lines in pool_lines]
        if (unknown := ~np.isin(keys, _KNOWN)).any():
            line = unknown.argmax()
            is_curve = keys[line] in map(keyword, _CURVES.split())
            cause = "belongs to a free-form curve" if is_curve else "is not an OBJ statement"
            self._skip(block, block.first[line], cause)

    def _skip(self, block: Block, word: int, cause: str) -> None:
        if cause not in self._warned:
            self._warned.add(cause)
            self._source.warn(str(block.error(word, f"{cause}; such lines are skipped")))

    def _complete_lines(self, block: Block, name: str, lines: Array) -> Array:
        """The lines that have enough corners. Exporters do write the odd face of two."""
        short = block.sizes[lines] <= FEWEST_CORNERS[name]
        if short.any():
            word = block.first[lines[short][-1]]
            if self._text.data.find(b"\n", block.offsets(word)) < 0:
                raise block.error(word, "has too few corners")
            self._skip(block, word, "has too few corners")
        return lines[~short]

    def _read_pool(self, block: Block, name: str, lines: Array) -> None:
        first, sizes = block.first[lines], block.sizes[lines] - 1
        allowed = {"v": (3, 4, 6, 7), "vt": (1, 2, 3, 4), "vn": (3, 4)}[name]
        if (wrong := ~np.isin(sizes, allowed)).any():
            wanted = " or ".join(map(str, allowed))
            raise block.error(first[wrong.argmax()], f"should have {wanted} numbers")
        numbers, starts = block.numbers(ranges(first + 1, sizes)), np.cumsum(sizes) - sizes
        columns = np.arange(2 if name == "vt" else 3)
        values = numbers.take(starts[:, None] + columns, mode="clip")
        if name == "vt":
            values[sizes == 1, 1] = 0
        elif name == "v":
            if (row := first_invalid_row(values)) is not None:
                cause = f"should have numbers below {limits.MAGNITUDE:g}"
                if not np.isfinite(values[row]).all():
                    cause += ", but has NaN or infinity in place of a number. Mend that vertex"
                raise block.error(first[row], cause)
            if len(tinted := np.flatnonzero(sizes >= 6)):
                colors = numbers[starts[tinted, None] + 3 + columns]
                given = ~(colors == -1).all(axis=1)  # the mark of a vertex that has none
                self._tinted.append((tinted[given] + self._counts[0], colors[given]))
        self._pools[name].append(values)

    def _read_corners(self, block: Block, lines: Array, pool_lines: list[Array]) -> Array:
        sizes = block.sizes[lines] - 1
        words = ranges(block.first[lines] + 1, sizes)
        written = _parse_corners(block.text_of(words), len(words))
        if written is None:
            word = block.first_failing(words, _parse_corners)
            raise block.error(word, "should have corners such as 1, 1/2, 1//3 or 1/2/3")
        corners = written - 1
        wrong = (written[0] == 0) | (written >= 2**31).any(axis=0)
        if written.min() < 0:  # these count back from the last one defined before their line
            for pool, defined in enumerate(pool_lines):
                before = np.repeat(self._counts[pool] + np.searchsorted(defined, lines), sizes)
                relative = written[pool] < 0
                corners[pool, relative] = (written[pool] + before)[relative]
                wrong |= relative & (corners[pool] < 0)
        if wrong.any():
            cause = "has an index that refers to nothing; they count from 1, or back from -1"
            raise block.error(words[wrong.argmax()], cause)
        return corners.astype(np.int32)


def _parse_corners(text: bytes, count: int) -> Array | None:
    """(3, count) indices as written, with 0 for those left out; or None if any is malformed."""
    written = np.zeros((3, count), np.int64)
    if b"/" not in text:
        numbers = parse_numbers(text, count, np.int64)
        if numbers is not None:
            written[0] = numbers
        return None if numbers is None else written
    text = text.replace(b"//", b"/0/").replace(b"/ ", b"/0 ")
    letters = np.frombuffer(text, np.uint8)
    separators = letters[1:][((letters[1:] == 47) | (letters[1:] == 32)) & (letters[:-1] != 32)]
    ends = np.flatnonzero(separators == 32) + 1
    widths = np.diff(ends, prepend=0)
    numbers = parse_numbers(text.replace(b"/", b" "), len(separators), np.int64)
    if numbers is None or widths.max() > 3 or b" /" in text or text[0] == 47:
        return None
    if widths.min() == widths.max():
        written[: widths[0]] = numbers.reshape(count, -1).T
    else:
        for pool in range(3):
            written[pool] = numbers.take(ends - widths + pool, mode="clip") * (widths > pool)
    return written

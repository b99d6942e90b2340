"""The container of a PLY file: a header, then tables of scalars and lists, as text or binary."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.errors import LoadError
from stillmesh.formats.source import Source
from stillmesh.formats.text import Text, quoted

_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    **{f"{sign}int{8 * n}": f"{sign or 'i'}{n}" for sign in ("", "u") for n in (1, 2, 4, 8)},
    "float": "f4",
    "double": "f8",
    "float32": "f4",
    "float64": "f8",
}
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_HEADER_END = re.compile(rb"(?i)[\r\n][ \t\0]*end_header[ \t]*(?:\r*\n|\r|\Z)")
_LONGEST_HEADER = 1 << 20


class Property(NamedTuple):
    """A column of a table, as the header declares it."""

    name: str
    declared: np.dtype[Any]
    stored: np.dtype[Any]  # text is parsed into float64 first
    length: np.dtype[Any] | None  # how a list's length is stored; None for a scalar


class Lists(NamedTuple):
    """A column that has a list in each row."""

    values: Array  # joined; or (count, length) where all have one length
    sizes: Array


@dataclass(slots=True)
class Element:
    """One table, such as the vertices or the faces, with its columns by name."""

    name: str
    count: int
    properties: list[Property] = field(default_factory=list)
    scalars: dict[str, Array] = field(default_factory=dict)
    lists: dict[str, Lists] = field(default_factory=dict)

    def columns(self, spellings: Sequence[str]) -> Array | None:
        """The scalars of the first of `spellings`, such as "x y z", that are all there."""
        for names in map(str.split, spellings):
            if all(name in self.scalars for name in names):
                return np.column_stack([self.scalars[name] for name in names])
        return None


def read_elements(data: bytes, source: Source) -> tuple[dict[str, Element], list[bytes]]:
    """A file's tables by name, and its header's comments."""
    end = _HEADER_END.search(data, 0, _LONGEST_HEADER)
    # Exporters written in C leave the NUL that ends a string in their comments.
    header = data[: end.start() + 1].replace(b"\0", b" ") if end else data[:4096].split(b"\0")[0]
    lines = Text(header).data.split(b"\n")
    if b"".join(lines).strip()[:3].lower() != b"ply":
        raise LoadError(f"it starts with {quoted(data[:16])}, not with 'ply' in plain text.")
    if end is None:
        within = f" in its first {_LONGEST_HEADER:,} bytes" if len(data) > _LONGEST_HEADER else ""
        raise LoadError(f"it is cut short or broken: its header has no end_header{within}.")
    is_text, elements, comments = _read_header(lines)
    body: Any = memoryview(data)[end.end() :]
    if is_text:
        text = Text(bytes(body), first_line=len(lines) + 1)
        numbers = [block.numbers(np.arange(block.sizes.sum())) for block in text.blocks()]
        body = np.concatenate([np.zeros(0), *numbers]).view(np.uint8).data
    try:
        position = 0
        for element in elements:
            position = _read_table(element, body, position)
        if is_text and position < len(body):
            raise LoadError("it holds more numbers than its header promises.")
    except LoadError:
        if is_text:
            _blame_a_line(text, elements)
        raise
    if bytes(body[position:]).strip(b"\0 \r\n"):
        source.warn(f"it goes on for {len(body) - position:,} bytes past what its header promises.")
    return {element.name: element for element in elements}, comments


def _read_header(lines: list[bytes]) -> tuple[bool, list[Element], list[bytes]]:
    order, comments = None, []
    elements: list[Element] = []
    for number, line in enumerate(lines, 1):
        match line.lower().decode(errors="replace").split():
            case ["format", name, *_] if name in _ORDERS and order is None:
                order = _ORDERS[name]
            case ["element", name, count] if order and re.fullmatch("[0-9]{1,15}", count):
                elements.append(Element(name, int(count)))
            case ["property", kind, name] if elements and kind in _TYPES:
                elements[-1].properties.append(_property(name, order, kind, None))
            case ["property", "list", size, kind, name] if elements and {size, kind} <= {*_TYPES}:
                elements[-1].properties.append(_property(name, order, kind, size))
            case ["format" | "element" | "property", *_]:
                raise LoadError(
                    f"line {number} ({quoted(line.strip())}) is not a valid PLY header."
                )
            case _:  # some exporters leave out the word "comment"
                comments.append(line.strip())
    if order is None:
        raise LoadError("its header has no format line.")
    return order == "=", elements, comments


def _property(name: str, order: str | None, kind: str, size: str | None) -> Property:
    def stored(kind: str) -> np.dtype[Any]:
        return np.dtype("f8" if order == "=" else f"{order}{_TYPES[kind]}")

    return Property(name, np.dtype(_TYPES[kind]), stored(kind), stored(size) if size else None)


def _read_table(element: Element, body: memoryview, start: int) -> int:
    """Fill in an element's columns, and return where the next element starts."""
    count, properties = element.count, element.properties
    if not count or not properties:
        return start
    if start + count * sum((p.length or p.stored).itemsize for p in properties) > len(body):
        raise _cut_short(element)
    # Nearly always every row is as long as the first, and then columns are views, not copies.
    offsets, sizes, stride = _walk(element, body, start, 1)
    stride -= start
    if start + count * stride <= len(body):

        def column(dtype: np.dtype[Any], offset: int, *width: int) -> Array:
            strides = (stride, dtype.itemsize)[: 1 + len(width)]
            return np.ndarray((count, *width), dtype, body, offset, strides)

        found = list(zip(properties, offsets[0].tolist(), sizes[0].tolist(), strict=True))
        if all(
            (column(p.length, at - p.length.itemsize) == n).all() for p, at, n in found if p.length
        ):
            for (name, _, stored, length), offset, size in found:
                if length is None:
                    element.scalars[name] = column(stored, offset)
                else:
                    values = column(stored, offset, size) if size else np.zeros((count, 0), stored)
                    element.lists[name] = Lists(values, np.broadcast_to(np.intp(size), count))
            return start + count * stride
    offsets, sizes, end = _walk(element, body, start, count)
    for (name, _, stored, length), first, size in zip(properties, offsets.T, sizes.T, strict=True):
        room = max(len(body) + 1 - stored.itemsize, 0)
        at_any_byte: Array = np.ndarray(room, stored, body, strides=(1,))
        within = ranges(np.zeros_like(size), size) * stored.itemsize
        values = at_any_byte[np.repeat(first, size) + within]
        if length is None:
            element.scalars[name] = values
        else:
            element.lists[name] = Lists(values, size)
    return end


def _walk(element: Element, body: memoryview, position: int, rows: int) -> tuple[Array, Array, int]:
    """Where each row's values are and how many there are, by property; and where the rows end.

    A row starts where the one before ends, so the lengths of lists are read in a Python loop.
    """
    start, steps, gap = position, [], 0
    for _, _, stored, length in element.properties:
        if length is None:
            gap += stored.itemsize
        else:
            code = {"i8": "q", "u8": "Q"}.get(length.str[1:], length.char)
            unpack = struct.Struct(length.str[0].replace("|", "<") + code).unpack_from
            steps.append((gap, unpack, length.itemsize, stored.itemsize))
            gap = 0
    lengths, end = [], len(body)
    try:
        for row in range(rows):
            for skip, unpack, head, width in steps:
                (size,) = unpack(body, position + skip)
                if not size >= 0 or size % 1:
                    raise LoadError(f"{element.name} {row} has a list of length {size}.")
                position += skip + head + int(size) * width
                lengths.append(size)
            position += gap
            if position > end:
                raise _cut_short(element)
    except (struct.error, OverflowError):
        raise _cut_short(element) from None
    heads = np.array([p.length.itemsize if p.length else 0 for p in element.properties])
    sizes = np.ones((rows, len(heads)), np.intp)
    sizes[:, heads > 0] = np.reshape(lengths, (rows, len(steps)))
    spans = sizes * [p.stored.itemsize for p in element.properties]
    return start + np.cumsum(spans + heads).reshape(rows, -1) - spans, sizes, position


def _cut_short(element: Element) -> LoadError:
    return LoadError(
        f"it is cut short: it ends within the {element.count:,} {element.name} rows that its "
        "header promises."
    )


def _blame_a_line(text: Text, elements: list[Element]) -> None:
    """Raise for the first line that does not hold exactly the row that the header expects there."""
    tables = [element for element in elements if element.properties]
    ends, done = np.cumsum([float(element.count) for element in tables]), 0
    for block in text.blocks():
        numbers = block.numbers(np.arange(block.sizes.sum()))
        which = np.searchsorted(ends, np.arange(len(block.first)) + done, "right")
        done += len(which)
        for number in np.unique(which).tolist():
            first, sizes = block.first[which == number], block.sizes[which == number]
            if number == len(tables):
                raise block.error(first[0], "comes after all the rows that the header promises")
            needed = np.zeros(len(first))
            for prop in tables[number].properties:
                if prop.length:
                    at = first + np.nan_to_num(needed).clip(0, sizes - 1).astype(np.intp)
                    needed += numbers[at]
                needed += 1
            if (wrong := needed != sizes).any():
                row, name = wrong.argmax(), tables[number].name
                cause = f"has {sizes[row]} numbers, but a {name} here needs {needed[row]:g}"
                raise block.error(first[row], cause)

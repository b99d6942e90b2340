"""Text files of numbers, split into lines and words by NumPy, a block at a time."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.errors import LoadError

_BOM = b"\xef\xbb\xbf"
_JOINT = b"\v"  # stands for the break in a continued line, so that lines are still counted
_BLOCK_BYTES = 1 << 19  # the arrays made from one block stay in the CPU's cache
# Infinity and NaN as Microsoft's C runtimes print them: 1.#INF00, -1.#IND, 1.#QNAN0e+000 and
# -nan(ind), or 1.#J, 1.#R and 1.$ when rounded to fewer digits.
_NOT_FINITE = re.compile(rb"(?i)(?<![^\s+-])(?:1\.(?:#[IJQRS]\S*|\$)|nan\(\w*\)|nan[qs])")
_FORTRAN_EXPONENT = re.compile(rb"(?<=[\d.])[dD](?=[-+]?\d)")
_LOWER_CASE = np.uint64(0x2020202020202020)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


def keyword(word: str) -> int:
    """What `Block.keys` gives for a word, whatever its letter case. Only 8 letters count."""
    return int.from_bytes(bytes(byte | 0x20 for byte in word.encode()[:8]), "little")


class Text:
    """A file's bytes, with one kind of line ending. Names stay bytes, so any encoding works."""

    def __init__(self, data: bytes, *, continued: bool = False, first_line: int = 1) -> None:
        data = data.rstrip(b"\0\x1a")
        if b"\0" in data:
            raise LoadError("it is not plain text. If it is UTF-16, save it again as UTF-8.")
        if not data.isascii():
            data = data.replace(_BOM, b"")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if continued and b"\\" in data:
            # A comment that ends in a Windows folder's name must not swallow the next line.
            data = re.sub(rb"#.*|\\[ \t]*\n", lambda m: m[0] if m[0][0] == 35 else _JOINT, data)
        self.data = data
        self._first_line = first_line

    def blocks(self) -> "Iterator[Block]":
        start = 0
        while start < len(self.data):
            end = self.data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(self.data)
            yield Block(self, start, end)
            start = end

    def line_at(self, offset: int) -> str:
        """Such as "line 12", for a byte of `data`."""
        before = self.data.count(b"\n", 0, offset) + self.data.count(_JOINT, 0, offset)
        return f"line {before + self._first_line}"

    def error(self, offset: int, cause: str) -> LoadError:
        end = self.data.find(b"\n", offset)
        line = self.data[self.data.rfind(b"\n", 0, offset) + 1 : None if end < 0 else end]
        hint = " The file may be cut short." if end < 0 else ""
        return LoadError(f"{self.line_at(offset)} ({quoted(line.strip())}) {cause}.{hint}")


def quoted(word: bytes) -> str:
    """Bytes from a file, as a message shows them."""
    return repr(word[:80].decode(errors="replace") + "..." * (len(word) > 80))


class Block:
    """Whole lines of a text, without their comments. Blank lines are not counted.

    Attributes:
        first: The first word of each line.
        sizes: How many words each line has.
    """

    def __init__(self, text: Text, start: int, end: int) -> None:
        self._text, self._offset = text, start - 1
        # A line break on either side, and room to read 8 bytes from any word.
        self._bytes = np.full(end - start + 10, ord("\n"), np.uint8)
        self._bytes[1:-9] = np.frombuffer(text.data, np.uint8, end - start, start)
        breaks = np.flatnonzero(self._bytes == ord("\n"))
        if text.data.find(b"#", start, end) >= 0:
            self._erase_comments(breaks)
        np.maximum(self._bytes, np.uint8(ord(" ")), out=self._bytes)
        inked = self._bytes != ord(" ")
        edges = np.flatnonzero(inked[1:] != inked[:-1]) + 1
        self._starts, self._ends = edges[::2].copy(), edges[1::2]
        after_break = np.searchsorted(self._starts, breaks)
        sizes = np.diff(after_break)
        self.first, self.sizes = after_break[:-1][sizes > 0], sizes[sizes > 0]

    def _erase_comments(self, breaks: Array) -> None:
        marks = np.flatnonzero(self._bytes == ord("#"))
        marks = marks[self._bytes[marks - 1] != ord(".")]  # Windows prints infinity as 1.#INF
        ends, first = np.unique(breaks[np.searchsorted(breaks, marks)], return_index=True)
        self._bytes[ranges(marks[first], ends - marks[first])] = ord(" ")

    def keys(self, words: Array) -> Array:
        """A number for each word, to compare with `keyword`."""
        windows: Array = np.ndarray(len(self._bytes) - 7, "<u8", self._bytes, strides=(1,))
        starts = self._starts[words]
        keys: Array = (windows[starts] | _LOWER_CASE) & _FIRST_BYTES.take(
            self._ends[words] - starts, mode="clip"
        )
        return keys

    def offsets(self, words: Any) -> Any:
        """Where words start in the whole text."""
        return self._starts[words] + self._offset

    def rest(self, word: int) -> bytes:
        """What follows a word on its line, comment and all: names may hold '#'."""
        start = self._ends[word] + self._offset
        end = self._text.data.find(b"\n", start)
        return self._text.data[start : None if end < 0 else end].replace(_JOINT, b" ").strip()

    def error(self, word: Any, cause: str) -> LoadError:
        return self._text.error(int(self.offsets(word)), cause)

    def text_of(self, words: Array) -> bytes:
        """The words, which must be in rising order, each followed by spaces."""
        if not len(words):
            return b""
        low, high = words[0], words[-1]
        bounds = np.append(self._starts[low : high + 1], self._ends[high] + 1)
        wanted = np.zeros(high + 1 - low, bool)
        wanted[words - low] = True
        turns = np.flatnonzero(np.diff(wanted, prepend=False, append=False))
        keep = np.repeat(wanted[turns[:-1]], np.diff(bounds[turns]))
        letters: Array = self._bytes[bounds[0] : bounds[-1]][keep]
        return letters.tobytes()

    def numbers(self, words: Array) -> Array:
        """The float64 values of words in rising order."""
        text = self.text_of(words)
        # Whole numbers parse several times faster, and the faces of a PLY are nothing else.
        others = text.translate(None, b" 0123456789")
        values = None if others else parse_numbers(text, len(words), np.int64)
        if values is None or values.max(initial=0) >= 2**53:
            # Unusual spellings are mended first, since NumPy before 2.3 would warn about them.
            unusual = others.translate(None, b".eE+-nafi")
            values = None if unusual else parse_numbers(text, len(words), np.float64)
        if values is None:
            values = _parse_any_spelling(text, len(words))
        if values is None:
            word = self.first_failing(words, _parse_any_spelling)
            found = self.text_of(np.array([word])).strip()
            hint = "; write decimals with a point" if b"," in found else ""
            raise self.error(word, f"has {quoted(found)} in place of a number{hint}")
        return values.astype(np.float64, copy=False)

    def first_failing(self, words: Array, parse: Any) -> int:
        """The first word for which `parse(text, count)` gives None. There must be one."""
        while len(words) > 1:
            half = words[: len(words) // 2]
            words = half if parse(self.text_of(half), len(half)) is None else words[len(half) :]
        return int(words[0])


def plain_numbers(text: bytes) -> bytes:
    """Text whose numbers are respelled, where old runtimes print them in ways of their own."""
    return _FORTRAN_EXPONENT.sub(b"e", _NOT_FINITE.sub(b"nan", text))


def _parse_any_spelling(text: bytes, count: int) -> Array | None:
    return parse_numbers(plain_numbers(text), count, np.float64)


def parse_numbers(text: bytes, count: int, dtype: Any) -> Array | None:
    """Exactly `count` numbers, or None."""
    try:
        # NumPy before 2.3 stops at a bad character without raising. It then misses the last 0.
        values = np.fromstring(text + b" 0", dtype, sep=" ")
    except (ValueError, DeprecationWarning):  # the second where the program makes warnings errors
        return None
    return values[:-1] if len(values) == count + 1 else None

"""The files that one `load` may read, its memory budget and its warnings."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.references import FileFinder

_MOST_WARNINGS = 20


class Source:
    """What a reader uses to open a model's other files, to count its memory and to warn.

    Attributes:
        folder: Where references start. Like `root`, it holds no symbolic link.
        root: The folder that references must stay within.
        stem: The model's file name without its suffix.
    """

    def __init__(self, folder: Path | None, root: Path | None, stem: str = "") -> None:
        self.stem = stem
        self.folder = folder or root
        self.root = root or folder
        self.root_given = root is not None
        self._part = ""  # what starts a warning about a file that the model refers to
        self.warnings: dict[str, None] = {}
        self._budget = limits.DECODED_ALLOWANCE
        self._spent = 0
        self._files: dict[Path, bytes] = {}
        self._finder = FileFinder()

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        """Let references start from another file's folder, and warnings name that file."""
        before = self.folder, self._part
        self.folder, self._part = path.parent, f"{path.name}: "
        try:
            yield
        finally:
            self.folder, self._part = before

    def warn(self, message: str) -> None:
        message = self._part + message
        if len(self.warnings) >= _MOST_WARNINGS:
            message = "there are more such problems, which are not listed."
        self.warnings[message] = None

    def spend(self, size: int, place: str) -> None:
        """Account for `size` bytes that are about to be allocated."""
        self._spent += size
        if self._spent > self._budget:
            raise LoadError(
                f"{place} takes the decoded model to {self._spent:,} bytes, past the limit of "
                f"{self._budget:,} for files of this size. If the file is sound, export it "
                "uncompressed or in several parts."
            )

    def read_stream(self, stream: IO[bytes]) -> bytes:
        pieces, size = [], 0
        while piece := stream.read(1 << 26):
            if not isinstance(piece, bytes | bytearray):
                raise TypeError('path_or_file is open as text. Open it with mode "rb".')
            _check_size(size := size + len(piece))
            pieces.append(piece)
        self._budget += size * limits.DECODED_MULTIPLE
        return b"".join(pieces)

    def read_path(self, path: Path) -> bytes:
        if path not in self._files:
            try:
                status = path.stat()
                if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device may never end
                    kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
                    raise LoadError(f"it is {kind}, not a file.")
                _check_size(status.st_size)
                self._files[path] = path.read_bytes()
            except OSError as error:
                raise LoadError(f"it cannot be read: {error.strerror}.") from error
            self._budget += status.st_size * limits.DECODED_MULTIPLE
        return self._files[path]

    def read_reference(self, *spellings: str, beside: Path | None = None) -> bytes:
        """The bytes of the file that `find` gives."""
        return self.read_path(self.find(*spellings, beside=beside))

    def find(self, *spellings: str, beside: Path | None = None) -> Path:
        """The file that a reference names. It raises for the first spelling if none is usable."""
        errors = []
        for spelling in spellings:
            try:
                return self._finder.find(spelling, beside or self.folder, self.root, self.warn)
            except LoadError as error:
                errors.append(error)
            except (OSError, ValueError, RuntimeError):  # too long, a NUL, or a loop of links
                errors.append(LoadError("it is not a usable file name."))
        raise errors[0]


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise LoadError(f"it is larger than the limit of {limits.FILE_BYTES:,} bytes. Split it.")

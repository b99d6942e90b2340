"""The files that one `load` may read, its memory budget and its warnings."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from stillmesh.errors import LoadError
from stillmesh.formats import limits

_MOST_WARNINGS = 20
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")  # one letter is a Windows drive
_UNDECODED = re.compile("[\udc80-\udcff]")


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
        self._listings: dict[Path, list[str]] = {}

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

    def find(self, *spellings: str, beside: Path | None = None) -> Path:
        """The file that a reference names. It raises for the first spelling if none is usable."""
        errors = []
        for spelling in spellings:
            try:
                return self._find(spelling, beside or self.folder)
            except LoadError as error:
                errors.append(error)
            except (OSError, ValueError, RuntimeError):  # too long, a NUL, or a loop of links
                errors.append(LoadError("it is not a usable file name."))
        raise errors[0]

    def _find(self, reference: str, folder: Path | None) -> Path:
        if _ADDRESS.match(reference):
            raise LoadError("it is an address, and nothing is ever fetched. Use a relative path.")
        if folder is None or self.root is None:
            raise LoadError("the model came from no folder. Pass root= to say where its files are.")
        written = PureWindowsPath(reference)
        # The path is checked as text first, since opening \\host\share would reach the network.
        exact = Path(os.path.normpath(folder / written.as_posix()))
        is_inside = exact.is_relative_to(self.root)
        found = self._as_saved(exact) if is_inside else None
        if found is None:
            found = self._moved(written, folder)
            if found and not written.anchor:  # the file that it really names may be another
                self.warn(f"{reference[:200]!r} is read from {found}, which has the same name.")
        if found and found.resolve().is_relative_to(self.root):
            return found
        if found is None and is_inside:
            raise LoadError(f"there is no such file. Put {written.name[:80]!r} in {folder}.")
        advice = _way_in(found or exact, written, folder, self.root)
        raise LoadError(f"it lies outside {self.root}. {advice}")

    def _moved(self, written: PureWindowsPath, folder: Path) -> Path | None:
        """A file by the last two names of its path, or the last: downloads lose their folders."""
        assert self.root is not None
        names = written.parts[1:] if written.anchor else written.parts
        paths = [Path(os.path.normpath(folder.joinpath(*names[-depth:]))) for depth in (2, 1)]
        inside = [path for path in paths if path.is_relative_to(self.root)]
        return next(filter(None, map(self._as_saved, inside)), None)

    def _as_saved(self, path: Path) -> Path | None:
        """`path` as it is spelled on disk, where letter case and accents may differ."""
        if path.exists():
            return path
        assert self.root is not None
        found = self.root
        for name in path.relative_to(self.root).parts:
            if not (found / name).exists():
                if not found.is_dir():
                    return None
                if found not in self._listings:
                    self._listings[found] = os.listdir(found)
                # Bytes that were not UTF-8 stand for accented letters, whichever they may be.
                vague = bool(_UNDECODED.search(name))
                wanted = _folded(name, vague)
                matches = [n for n in self._listings[found] if _folded(n, vague) == wanted]
                if len(matches) != 1:
                    return None
                name = matches[0]
            found /= name
        return found


def _way_in(path: Path, written: PureWindowsPath, folder: Path, root: Path) -> str:
    """Advice for a reference that leads outside the root."""
    if written.anchor:
        return (
            f"Copy {written.name[:80]!r} to {folder}. If the path is one of this machine, root= "
            "or --root may instead name a folder that holds both it and the model."
        )
    # A path that is still below the model's folder leaves it through a link.
    target = path.resolve() if path.is_relative_to(folder) else path
    holders = (f for f in (folder, *folder.parents) if target.is_relative_to(f))
    shared = next((f for f in holders if root.is_relative_to(f)), folder)
    return f"To allow that, pass {shared} as root= to sm.load, or as --root to the command."


def _folded(name: str, vague: bool) -> str:
    name = unicodedata.normalize("NFC", name).lower()
    return re.sub(r"[^\x00-\x7f]", "?", name) if vague else name


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise LoadError(f"it is larger than the limit of {limits.FILE_BYTES:,} bytes. Split it.")

"""From the name that a model gives another file to a path on disk, always within a root."""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from stillmesh.errors import LoadError

_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")  # one letter is a Windows drive
_UNDECODED = re.compile("[\udc80-\udcff]")


class FileFinder:
    """Follows references, allowing for letter case, accents and lost folders."""

    def __init__(self) -> None:
        self._listings: dict[Path, list[str]] = {}

    def find(
        self, reference: str, folder: Path | None, root: Path | None, warn: Callable[[str], None]
    ) -> Path:
        if _ADDRESS.match(reference):
            raise LoadError("it is an address, and nothing is ever fetched. Use a relative path.")
        if folder is None or root is None:
            raise LoadError("the model came from no folder. Pass root= to say where its files are.")
        written = PureWindowsPath(reference)
        # The path is checked as text first, since opening \\host\share would reach the network.
        exact = Path(os.path.normpath(folder / written.as_posix()))
        is_inside = exact.is_relative_to(root)
        found = self._as_saved(exact, root) if is_inside else None
        if found is None:
            found = self._moved(written, folder, root)
            if found and not written.anchor:  # the file that it really names may be another
                warn(f"{reference[:200]!r} is read from {found}, which has the same name.")
        if found and found.resolve().is_relative_to(root):
            return found
        if found is None and is_inside:
            raise LoadError(f"there is no such file. Put {written.name[:80]!r} in {folder}.")
        advice = _advice_for_outside(found or exact, written, folder, root)
        raise LoadError(f"it lies outside {root}. {advice}")

    def _moved(self, written: PureWindowsPath, folder: Path, root: Path) -> Path | None:
        """A file by the last two names of its path, or the last: downloads lose their folders."""
        names = written.parts[1:] if written.anchor else written.parts
        paths = [Path(os.path.normpath(folder.joinpath(*names[-depth:]))) for depth in (2, 1)]
        inside = [path for path in paths if path.is_relative_to(root)]
        return next(filter(None, (self._as_saved(path, root) for path in inside)), None)

    def _as_saved(self, path: Path, root: Path) -> Path | None:
        """`path` as it is spelled on disk, where letter case and accents may differ."""
        if path.exists():
            return path
        found = root
        for name in path.relative_to(root).parts:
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


def _advice_for_outside(path: Path, written: PureWindowsPath, folder: Path, root: Path) -> str:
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

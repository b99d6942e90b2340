"""Which of the files beside a script go into its site."""

import os
from collections.abc import Iterator
from pathlib import Path

# All that a build writes is index.html and this folder. The settings in it mark a folder as a site.
APP = "app"
SETTINGS = Path(APP, "stillmesh.json")

MOST_BYTES, MOST_FILES = 500_000_000, 20_000
_CACHES = ("__pycache__", "node_modules")


class Assets:
    """The files in and below the script's folder, and what was left out and why."""

    def __init__(self, script: Path, excluded: list[Path]) -> None:
        self._root, self._script, self._excluded = script.parent, script, excluded
        self.sizes: dict[Path, int] = {}
        self.left_out: dict[Path, str] = {}
        total = 0
        for path in self._walk(self._root):
            self.sizes[path] = path.stat().st_size
            total += self.sizes[path]
            if total > MOST_BYTES or len(self.sizes) > MOST_FILES:
                raise ValueError(
                    f"Everything beside {script.name} goes into the site, and {self._root} holds "
                    f"more than {megabytes(MOST_BYTES)} or {MOST_FILES:,} files, as of {path}. "
                    "Move the script and its assets to a folder of their own."
                )

    def report(self) -> Iterator[str]:
        """A line for each file and folder beside the script, and for each thing left out."""
        entries: dict[str, list[int]] = {}
        for path, size in self.sizes.items():
            first, *rest = path.relative_to(self._root).parts
            entries.setdefault(first + "/" * bool(rest), []).append(size)
        for name, sizes in entries.items():
            count = f"{len(sizes)} file{'s' * (len(sizes) > 1)}, " * name.endswith("/")
            yield f"took {name} ({count}{megabytes(sum(sizes))})"
        for path, reason in self.left_out.items():
            yield f"left out {path.relative_to(self._root)} ({reason})"

    def _walk(self, folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path == self._script:
                yield path
            elif path.name in _CACHES or path in self._excluded:
                continue
            elif reason := _reason_to_leave(path):
                self.left_out[path] = reason
            elif path.is_dir():
                yield from self._walk(path)
            else:
                yield path


def _reason_to_leave(path: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if path.is_symlink():  # a site is published, and a link can lead anywhere
        return "a link; copy its target here to include it"
    if any(os.path.exists(path / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return "a virtual environment"
    if os.path.exists(path / SETTINGS):
        return "a built site"
    if not (path.is_file() or path.is_dir()):
        return "not a file"
    return None


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 100_000 else f"{size / 1e3:.1f} kB"

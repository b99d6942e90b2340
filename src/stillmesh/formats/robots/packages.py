"""ROS packages: the default root of a robot, and what `package://` names."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from stillmesh.errors import LoadError
from stillmesh.formats.markup import parse_xml
from stillmesh.formats.source import Source

_PACKAGE_PATH = re.compile(r"(?s)(?:package|model)://([^/\\]*)[/\\]*(.*)")
_MOST_FOLDERS_SEARCHED = 20_000
_LARGEST_MANIFEST = 1 << 20


def package_in(reference: str) -> str | None:
    """The name of the package that a reference starts with."""
    match = _PACKAGE_PATH.fullmatch(reference.strip())
    return match[1] if match else None


def widen_root(source: Source, named: Collection[str | None] = ()) -> None:
    """Unless the caller gave a root, make it the package that holds the robot.

    That is the nearest folder with a package.xml. A copy that has lost its package.xml is known by
    the usual layout, `name/urdf/`, where the file has `named` that package.
    """
    if source.root_given or source.folder is None:
        return
    folders = [source.folder, *source.folder.parents]
    with_manifest = (folder for folder in folders if _manifest_name(folder))
    by_layout = (
        f.parent for f in folders if f.name in ("urdf", "robots") and f.parent.name in named
    )
    source.root = next(with_manifest, None) or next(by_layout, source.root)


class Packages:
    """Finds the files that a robot refers to, within the root of its source."""

    def __init__(self, source: Source) -> None:
        self._source, self._folder = source, source.folder
        self._found: dict[str, list[Path]] = {}
        self._unsearched = self._walk()

    def find(self, reference: str) -> Path:
        """The file that a path, a `file://` address or a `package://` address names."""
        reference = reference.strip()
        match = _PACKAGE_PATH.fullmatch(reference)
        # Onshape's exporter writes package:///name.stl for a file beside the robot.
        if not match or not match[1] or self._source.root is None:
            path = match[2] if match else reference.removeprefix("file://")
            return self._source.find(path, unquote(path), beside=self._folder)
        errors = []
        # A workspace has a folder of each package's name under build/, install/ and src/.
        for folder in self._folders(match[1]):
            try:
                return self._source.find(match[2], unquote(match[2]), beside=folder)
            except LoadError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        raise LoadError(
            f"there is no package {match[1]!r} within {self._source.root}. Pass root= to "
            "sm.load, or --root to the command, with a folder that holds it and the robot."
        )

    def _folders(self, name: str) -> Iterator[Path]:
        """The folders that go by a name, searching no further than the caller reads."""
        yield from list(self._found.get(name, ()))
        for folder in self._unsearched:
            names = {folder.name, _manifest_name(folder) or folder.name}
            for each in names:
                self._found.setdefault(each, []).append(folder)
            if name in names:
                yield folder

    def _walk(self) -> Iterator[Path]:
        """The folders that hold the robot, nearest first, and then the rest from the top down."""
        root, folder = self._source.root, self._folder
        assert root is not None and folder is not None
        enclosing = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
        yield from enclosing
        queue = [root]
        for folder in queue:
            if folder not in enclosing:
                yield folder
            if len(queue) < _MOST_FOLDERS_SEARCHED:
                queue += _subfolders(folder)


def _subfolders(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return [folder / name for name in sorted(names) if not name.startswith(".")]


def _manifest_name(folder: Path) -> str | None:
    """The name that a folder's package.xml gives it."""
    path = folder / "package.xml"
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST_MANIFEST:
            return None
        manifest = parse_xml(path.read_bytes())
    except (OSError, LoadError):
        return None
    return manifest.findtext("name", "").strip() if manifest.tag == "package" else None

"""Which Pyodide a built site runs on, and which of its packages the program needs."""

import ast
import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

PYODIDE_VERSION = "314.0.8"
OFFICIAL_URL = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"

_LOCK = "pyodide-lock.json"
_RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_READ_BY_PILLOW = {
    *(".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tga", ".tif", ".tiff", ".webp"),
    *(".glb", ".gltf", ".otf", ".ttf"),
}


def needed_modules(script: Path, files: Iterable[Path]) -> list[str]:
    """The top-level modules that `script`, its own modules and its assets call for."""
    needed = {"numpy"}
    own: dict[str, list[Path]] = {}
    for path in files:
        if path.suffix == ".py":
            name = path.relative_to(script.parent).parts[0].removesuffix(".py")
            own.setdefault(name, []).append(path)
        elif path.suffix.lower() in _READ_BY_PILLOW:
            needed.add("PIL")
    unread = [script]
    while unread:
        for name in _imports(unread.pop()):
            if name in own:
                unread += own[name]
                own[name] = []
            else:
                needed.add(name)
    return sorted(needed)


def _imports(path: Path) -> set[str]:
    names: list[str] = []
    with suppress(SyntaxError, ValueError):  # the page shows these, as it does any other error
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


class LocalRuntime:
    """The part of a Pyodide distribution on this machine that provides `modules`."""

    def __init__(self, folder: Path, modules: Iterable[str]) -> None:
        self._folder = folder
        cure = f"Give the folder of an unpacked Pyodide {PYODIDE_VERSION} release, with its NumPy."
        for name in (*_RUNTIME, _LOCK):
            if not (folder / name).is_file():
                raise ValueError(f"--pyodide is {folder}, which has no {name}. {cure}")
        self._packages: dict[str, Any] = {}
        self.missing: list[str] = []  # packages that are needed and listed, but not in the folder
        try:
            lock = json.loads((folder / _LOCK).read_bytes())
            self._info, listed = lock["info"], lock["packages"]
            for name, package in listed.items():
                if not set(package["imports"]).isdisjoint(modules):
                    self._take(name, listed)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"{folder / _LOCK} is damaged ({error!r}). {cure}") from error
        if "numpy" not in self._packages:
            raise ValueError(f"--pyodide is {folder}, which lacks the NumPy that it lists. {cure}")

    def copy_to(self, target: Path) -> None:
        target.mkdir()
        for name in (*_RUNTIME, *(package["file_name"] for package in self._packages.values())):
            shutil.copyfile(self._folder / name, target / name)
        (target / _LOCK).write_text(json.dumps({"info": self._info, "packages": self._packages}))

    def _take(self, name: str, listed: dict[str, Any]) -> None:
        if name in self._packages or name in self.missing:
            return
        package = {**listed[name], "file_name": Path(listed[name]["file_name"]).name}
        if not (self._folder / package["file_name"]).is_file():
            self.missing.append(name)
            return
        self._packages[name] = package
        for other in package["depends"]:
            self._take(other.lower().replace("_", "-").replace(".", "-"), listed)

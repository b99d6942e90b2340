"""Which Pyodide a built site runs on, and which of its packages the program needs."""

import ast
import json
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

PYODIDE_VERSION = "314.0.8"
OFFICIAL_URL = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"

_LOCK = "pyodide-lock.json"
_RUNTIME = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
_READ_BY_PILLOW = {
    *(".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tga", ".tif", ".tiff", ".webp"),
    *(".glb", ".gltf", ".otf", ".ttf"),
}
# Of the standard library, what Pyodide leaves out.
_NOT_IN_A_PAGE = {
    *("curses", "dbm", "ensurepip", "fcntl", "grp", "idlelib", "msvcrt", "pwd", "resource"),
    *("syslog", "termios", "tkinter", "turtle", "turtledemo", "venv", "winreg", "winsound"),
}
_ALWAYS_THERE = {"stillmesh", "js", "pyodide", "pyodide_js"}


class Needs(NamedTuple):
    """The top-level modules that a program calls for."""

    modules: list[str]
    required: dict[str, Path]  # those imported outside any `try`, each with a file that does


def needs_of(script: Path, files: Iterable[Path]) -> Needs:
    """Read `script` and those of its own modules that it imports. A syntax error is raised."""
    needed, required = {"numpy"}, dict[str, Path]()
    own: dict[str, list[Path]] = {}
    for path in files:
        if path.suffix == ".py":
            name = path.relative_to(script.parent).parts[0].removesuffix(".py")
            own.setdefault(name, []).append(path)
        elif path.suffix.lower() in _READ_BY_PILLOW:
            needed.add("PIL")
    unread = [script]
    while unread:
        path = unread.pop()
        for name, is_optional in _imports(_parse(path, is_run=path.parent == script.parent)):
            if name in own:
                unread += own[name]
                own[name] = []
            else:
                needed.add(name)
                if not is_optional:
                    required.setdefault(name, path)
    return Needs(sorted(needed), required)


def lacking(needs: Needs, runtime: "LocalRuntime | None") -> dict[str, Path]:
    """The required modules that neither the runtime nor its standard library has."""
    # The file holds the imports in the pinned release's lock file, as a test checks.
    listed = Path(__file__).with_name("pyodide_imports.txt").read_text().split()
    there = {*(runtime.imports if runtime else listed), *_ALWAYS_THERE}
    there |= sys.stdlib_module_names - _NOT_IN_A_PAGE
    return {name: path for name, path in needs.required.items() if name not in there}


def _parse(path: Path, *, is_run: bool) -> ast.AST:
    """A package may hold files that are never imported, so an error in one is only a warning."""
    try:
        source = path.read_bytes()
        compile(source, path, "exec")  # which finds more than parsing does
        return ast.parse(source)
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        problem = f"{path}{line} has a syntax error: {getattr(error, 'msg', error)}."
        if is_run:
            raise ValueError(f"{problem} Nothing was built.") from None
        warnings.warn(problem, stacklevel=1)
        return ast.parse("")


def _imports(node: ast.AST, is_optional: bool = False) -> Iterator[tuple[str, bool]]:
    if isinstance(node, ast.Import):
        yield from ((alias.name.partition(".")[0], is_optional) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0], is_optional
    is_optional |= isinstance(node, ast.Try) and bool(node.handlers)
    is_optional |= isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _imports(child, is_optional)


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

    @property
    def imports(self) -> set[str]:
        """The modules of the packages that it has."""
        return {name for package in self._packages.values() for name in package["imports"]}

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

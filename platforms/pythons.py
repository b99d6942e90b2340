"""Other Pythons with our dependencies, made once and kept in .cache/platforms."""

import os
import shutil
import subprocess
import sys
import zlib
from collections.abc import Callable
from pathlib import Path

from platforms import ROOT

CACHE = (ROOT / ".cache/platforms").resolve()
PROJECT = ROOT / "pyproject.toml"
TEST_TOOLS = ["pytest", "psutil", "trimesh", "hypothesis", "playwright"]
WINE = {
    "WINEPREFIX": str(CACHE / "windows/prefix"),
    "WINEDEBUG": "-all",
    # NumPy needs Microsoft's C runtime. With the other two off, Wine offers no downloads.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
}


def newest() -> Path:
    """A conda-forge environment with a recent Python and Mesa, and the newest dependencies."""

    def make(home: Path) -> None:
        _conda(home, "python=3.14", "mesalib", "libegl", "libopengl")
        _uv("pip", "install", "-p", home / "bin/python", f"{ROOT}[all]", *TEST_TOOLS)

    return _kept("newest", make)


def oldest() -> Path:
    """This Python with the lowest version of each dependency that the project allows."""

    def make(home: Path) -> None:
        _uv("venv", "-p", sys.executable, home)
        install = "pip", "install", "-p", home / "bin/python"
        _uv(*install, "-r", PROJECT, "--extra=all", "--resolution=lowest-direct", "--no-build")
        _uv(*install, ROOT, *TEST_TOOLS)

    return _kept("oldest", make)


def windows() -> Path:
    """Python for Windows, and a Wine prefix that can run it under the variables in `WINE`."""

    def make(home: Path) -> None:
        _conda(home, "--platform=win-64", "python=3.12", "ucrt", CONDA_OVERRIDE_WIN="10")
        shutil.rmtree(home / "lib", ignore_errors=True)  # Wine would take it for Lib
        (home / "DLLs/_wmi.pyd").unlink()  # it hangs under Wine, and Python does without
        target = "--python-version=3.12", "--python-platform=x86_64-pc-windows-msvc"
        site = f"--target={home}/Lib/site-packages"
        _uv("pip", "install", site, *target, "--no-build", "-r", PROJECT, "--extra=all")
        _uv("pip", "install", site, "--no-deps", ROOT)
        # It needs bcryptprimitives.dll, which Wine 8 lacks. laspy imports only if it is absent.
        shutil.rmtree(home / "Lib/site-packages/lazrs")
        _run("winecfg", "-v", "win10", **WINE)
        _run("wineserver", "--wait", **WINE)
        shutil.copy(home / "ucrtbase.dll", home / "prefix/drive_c/windows/system32")

    return _kept("windows", make)


def _kept(name: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills. It is made again when the project's dependencies change."""
    home, stamp = CACHE / name, str(zlib.crc32(PROJECT.read_bytes() + Path(__file__).read_bytes()))
    if not (home / f"made-{stamp}").exists():
        print(f"Installing in {home}", file=sys.stderr)
        shutil.rmtree(home, ignore_errors=True)
        make(home)
        (home / f"made-{stamp}").touch()
    return home


def _conda(home: Path, *arguments: str, **variables: str) -> None:
    if not shutil.which("micromamba"):
        raise FileNotFoundError("This platform comes from conda-forge. Install micromamba first.")
    channel = "--override-channels", "-c", "conda-forge"
    _run("micromamba", "create", "--yes", "--quiet", "-p", home, *channel, *arguments, **variables)


def _uv(*arguments: object) -> None:
    _run(sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *arguments)


def _run(*command: object, **variables: str) -> None:
    environment = {**os.environ, **variables}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"{' '.join(map(str, command))} failed: {done.stderr[-500:]}")

"""Make a static site that runs a script in the visitor's browser, with no Python server."""

import argparse
import json
import shlex
import tempfile
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path

from stillmesh.cli.site.assets import APP, SETTINGS, Assets, megabytes
from stillmesh.cli.site.runtime import OFFICIAL_URL, LocalRuntime, lacking, needs_of
from stillmesh.screens.web.bundle import page

_PACKAGE = Path(__file__).parents[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "script", type=Path, help="a Python file that calls sm.run; the files beside it come along"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("site"),
        metavar="FOLDER",
        help="a new or empty folder, or an earlier build (default: site)",
    )
    parser.add_argument(
        "--pyodide",
        type=Path,
        metavar="FOLDER",
        help="copy the Python runtime from this Pyodide distribution, so that the site works "
        "offline (default: visitors fetch it from Pyodide's CDN)",
    )


def run(arguments: argparse.Namespace) -> None:
    script, output = arguments.script.resolve(), arguments.output.resolve()
    if not script.is_file() or script.suffix != ".py":
        problem = "is not a .py file" if script.exists() else "does not exist"
        raise ValueError(f"{arguments.script} {problem}. Name the script that calls sm.run.")
    pyodide = arguments.pyodide and arguments.pyodide.resolve()
    _check_output(output, script)
    assets = Assets(script, [output, pyodide])
    needs = needs_of(script, assets.sizes)
    modules = needs.modules
    runtime = LocalRuntime(pyodide, modules) if pyodide else None

    # Built aside and moved in, so that a failure leaves the earlier build as it was.
    output.parent.mkdir(parents=True, exist_ok=True)
    aside = output if output.exists() else output.parent
    with tempfile.TemporaryDirectory(prefix=".stillmesh-", dir=aside) as temporary:
        staged = Path(temporary)
        _write_site(staged, script, assets, modules, runtime)
        size = sum(path.stat().st_size for path in staged.rglob("*") if path.is_file())
        output.mkdir(exist_ok=True)
        if (output / APP).exists():
            (output / APP).rename(staged / "earlier")
        (staged / APP).rename(output / APP)
        (staged / "index.html").replace(output / "index.html")

    for line in assets.report():
        print(f"  {line}")
    for name in runtime.missing if runtime else ():
        print(f"  {arguments.pyodide} has no {name}, so what needs it will fail on the page")
    for name, path in lacking(needs, runtime).items():
        warnings.warn(
            f"{path.relative_to(script.parent)} imports {name}, which the site's runtime lacks, so "
            "the page will fail there. If it is pure Python, copy it beside the script.",
            stacklevel=1,
        )
    source = "runs offline" if runtime else "loads Python from Pyodide's CDN"
    print(f"Built {arguments.output} ({megabytes(size)}), which {source}. To try it:")
    print(f"  python -m http.server --bind 127.0.0.1 -d {shlex.quote(str(arguments.output))}")


def _check_output(output: Path, script: Path) -> None:
    if script.is_relative_to(output):
        raise ValueError(f"{output} holds {script.name} itself. Give -o a folder of its own.")
    if output.is_file():
        raise ValueError(f"{output} is a file. Give -o a new or empty folder.")
    # Hidden files do not count: a fresh clone for publishing holds a .git, and nothing is at risk.
    shown = sorted(path.name for path in output.glob("[!.]*"))
    if shown and not (output / SETTINGS).is_file():
        raise ValueError(
            f"{output} holds {shown[0]} and is not an earlier build, so it was left alone. "
            "Give -o a new or empty folder."
        )


def _write_site(
    site: Path, script: Path, assets: Assets, modules: list[str], runtime: LocalRuntime | None
) -> None:
    app = site / APP
    app.mkdir()
    _write_zip(app / "stillmesh.zip", _PACKAGE.parent, _core_files())
    _write_zip(app / "program.zip", script.parent, assets.sizes)
    if runtime:
        runtime.copy_to(app / "pyodide")
    settings = {
        "script": script.name,
        "modules": modules,
        "pyodide": "pyodide/" if runtime else OFFICIAL_URL,
    }
    (site / SETTINGS).write_text(json.dumps(settings, indent=2))
    (site / "index.html").write_bytes(page(script.stem, "screens/web/client/site.js"))


def _core_files() -> list[Path]:
    files = (path for path in sorted(_PACKAGE.rglob("*")) if path.is_file())
    return [path for path in files if path.suffix != ".pyc"]


def _write_zip(target: Path, root: Path, files: Iterable[Path]) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in files:
            archive.write(path, path.relative_to(root))

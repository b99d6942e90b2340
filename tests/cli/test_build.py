"""What `stillmesh build` takes, writes and refuses."""

import json
import os
import re
import zipfile
from pathlib import Path

import pytest
from sites import PYODIDE

from stillmesh.cli.main import main
from stillmesh.cli.site import assets, runtime

RUNTIME = ["pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide.mjs", "python_stdlib.zip"]


def write(folder, *names, text="x = 1\n"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def taken(site):
    with zipfile.ZipFile(site / "app" / "program.zip") as archive:
        return sorted(archive.namelist())


def settings(site):
    return json.loads((site / "app" / "stillmesh.json").read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    write(tmp_path / "project", "game.py")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def distribution(project):
    """A stand-in for a Pyodide release, which lists Pillow but does not have it."""
    packages = {"numpy": [], "scipy": ["numpy", "Open_BLAS"], "open-blas": [], "pandas": []}
    listed = {
        name: {"file_name": f"{name}.whl", "imports": [name], "depends": depends}
        for name, depends in packages.items()
    }
    write(project / "runtime", *RUNTIME, *(f"{name}.whl" for name in packages))
    listed["pillow"] = {"file_name": "pillow.whl", "imports": ["PIL"], "depends": []}
    write(project, "runtime/pyodide-lock.json", text=json.dumps({"info": {}, "packages": listed}))
    return project / "runtime"


def test_assets_come_along_and_private_things_do_not(project, capsys):
    write(project, "levels/één.txt", "levels/deep/two.txt", "helper.py", "../secret.txt")
    write(project, ".env", ".git/config", "levels/.notes", "env/pyvenv.cfg", "env/lib/big.py")
    write(project, "__pycache__/game.pyc", "node_modules/a.js")
    (project / "link.txt").symlink_to("../secret.txt")
    os.mkfifo(project / "pipe")
    os.utime(project / "helper.py", (0, 0))  # older than any date that a zip file can hold

    assert main(["build", "game.py", "-o", "first"]) == 0
    capsys.readouterr()
    for _ in range(2):
        assert main(["build", "game.py"]) == 0

    expected = ["game.py", "helper.py", "levels/deep/two.txt", "levels/één.txt"]
    assert taken(project / "site") == expected
    said = capsys.readouterr().out
    for line in ("took helper.py", "took levels/ (2 files", "left out .env (hidden)"):
        assert line in said
    for line in ("env (a virtual environment)", "first (a built site)", "link.txt (a link"):
        assert f"left out {line}" in said


def test_building_again_replaces_the_build_and_keeps_what_was_added(project):
    write(project, "old.txt", "site/.git/config")
    assert main(["build", "game.py"]) == 0
    write(project, "site/CNAME")
    (project / "old.txt").unlink()
    assert main(["build", "game.py"]) == 0

    assert taken(project / "site") == ["game.py"]
    assert sorted(os.listdir(project / "site")) == [".git", "CNAME", "app", "index.html"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "missing.py does not exist"),
        (["docs"], "docs is not a .py file"),
        (["game.py", "-o", "docs"], "holds index.html and is not an earlier build"),
        (["game.py", "-o", "docs/index.html"], "is a file"),
        (["game.py", "-o", "."], "holds game.py itself"),
        (["game.py", "-o", ".."], "holds game.py itself"),
        (["game.py", "--pyodide", "docs"], "has no pyodide.mjs"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(project, capsys, arguments, message):
    write(project, "docs/index.html")
    before = contents(project.parent)
    assert main(["build", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert contents(project.parent) == before
    assert not (project / "site").exists()


def test_a_build_that_fails_half_way_leaves_the_earlier_one(project, monkeypatch, capsys):
    assert main(["build", "game.py"]) == 0
    before = contents(project / "site")

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "write", fail)
    assert main(["build", "game.py"]) == 1
    assert "No space left" in capsys.readouterr().err
    assert contents(project / "site") == before


def test_a_script_in_a_crowded_folder_is_refused(project, monkeypatch, capsys):
    monkeypatch.setattr(assets, "MOST_FILES", 2)
    write(project, "a.txt", "b.txt")
    assert main(["build", "game.py"]) == 1
    assert "a folder of their own" in capsys.readouterr().err


def test_the_scripts_name_stays_text(project):
    write(project, "<b>&amp.py")
    assert main(["build", "<b>&amp.py"]) == 0
    assert "<title>&lt;b&gt;&amp;amp</title>" in (project / "site/index.html").read_text("utf-8")
    assert settings(project / "site")["script"] == "<b>&amp.py"


def test_only_the_packages_that_the_program_needs_are_copied(project, distribution, capsys):
    write(project, "game.py", text="import helper")
    write(project, "helper.py", text="import game\nfrom scipy.spatial import KDTree")
    write(project, "unrelated.py", text="import pandas")
    write(project, "sprite.PNG", "broken.py", text="(")
    assert main(["build", "game.py", "--pyodide", "runtime"]) == 0

    copied = set(os.listdir(project / "site/app/pyodide"))
    assert copied == {*RUNTIME, "pyodide-lock.json", "numpy.whl", "scipy.whl", "open-blas.whl"}
    assert not any(name.startswith("runtime") for name in taken(project / "site"))
    assert "runtime has no pillow" in capsys.readouterr().out


def test_a_syntax_error_in_the_program_stops_the_build(project, capsys):
    write(project, "game.py", text="import helper")
    write(project, "helper.py", text="x = 1\nreturn x")
    assert main(["build", "game.py"]) == 1
    assert "helper.py, line 2 has a syntax error" in capsys.readouterr().err
    assert not (project / "site").exists()


def test_an_import_that_the_runtime_lacks_is_a_warning(project, distribution, capsys):
    optional = "try:\n    import numba\nexcept ImportError:\n    pass"
    write(project, "game.py", text=f"import os, stillmesh, yaml, torch, tkinter\n{optional}")
    for options, names in ([], "torch tkinter"), (["--pyodide", "runtime"], "yaml torch tkinter"):
        assert main(["build", "game.py", *options]) == 0
        assert (
            re.findall(r"warning: game.py imports (\w+)", capsys.readouterr().err) == names.split()
        )


def test_the_list_of_the_default_runtimes_modules_is_that_of_its_release():
    packages = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())["packages"].values()
    names = {name.partition(".")[0] for package in packages for name in package["imports"]}
    listed = Path(runtime.__file__).with_name("pyodide_imports.txt").read_text()
    assert listed.split() == sorted(names)


def test_a_damaged_distribution_is_named(project, distribution, capsys):
    (distribution / "numpy.whl").unlink()
    assert main(["build", "game.py", "--pyodide", "runtime"]) == 1
    assert "lacks the NumPy" in capsys.readouterr().err
    write(distribution, "pyodide-lock.json", text="{}")
    assert main(["build", "game.py", "--pyodide", "runtime"]) == 1
    assert "pyodide-lock.json is damaged" in capsys.readouterr().err

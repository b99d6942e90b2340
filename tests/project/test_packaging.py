"""The wheel is pure Python, and works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
from model_fixtures import write_robot
from PIL import Image

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_and_renders_a_model(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("stillmesh-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
        packed = set(archive.namelist())
    files = [path for path in (ROOT / "src/stillmesh").rglob("*.*") if path.suffix != ".pyc"]
    assert {path.relative_to(ROOT / "src").as_posix() for path in files} <= packed

    write_robot(tmp_path / "robot.glb")
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "installed")}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, capture_output=True
        )

    assert b"installed" in python("-c", "import stillmesh; print(stillmesh.__file__)").stdout
    python("-m", "stillmesh", "render", "robot.glb", "-o", "out.png")
    assert np.asarray(Image.open(tmp_path / "out.png").convert("L")).std() > 10

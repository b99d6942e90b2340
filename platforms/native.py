"""The catalogue through OpenGL, on other drivers, window systems and Pythons."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import catalogue
import numpy as np
from xvfb import Display, wait_for, weston, without_display, xvfb

from platforms import ROOT, pythons
from platforms.comparing import compare, expected, samples_of
from platforms.outcome import Outcome
from platforms.parent import PATIENCE, child

DESKTOP = 640, 480
SOURCES = {"PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT / "tests")])}
# The tests that lean most on Python's own messages and on the libraries around the renderer.
TESTS = ["tests/formats", "tests/cli/test_cli.py", "tests/screens/recorders/test_video.py"]


def offscreen(python: list, environment: dict[str, str], folder: Path, driver: str) -> Outcome:
    """The catalogue from an `Offscreen`, whose description must match the pattern `driver`."""
    with child(python, "offscreen", environment, folder) as program:
        wrong = [] if re.search(driver, program.about) else [f"It did not run on {driver}."]
        return Outcome(program.about, wrong).then(compare(program.picture, folder))


def in_a_window(display: Display, environment: dict[str, str], folder: Path) -> Outcome:
    """The catalogue's opaque scenes, from screenshots of a window on the display."""
    width, height = catalogue.SIZE
    display.xdotool("mousemove", 0, 0)  # so that no pointer is in the picture
    with child([sys.executable], "window", {**environment, **SOURCES}, folder) as program:

        def find_window() -> tuple[int, ...] | None:
            rows, columns = (np.array(display.screenshot()) == (0, 255, 0)).all(axis=2).nonzero()
            if len(rows) == width * height:
                return columns[0], rows[0], columns[0] + width, rows[0] + height
            return None

        def photograph(scene: str) -> np.ndarray:
            program.show("lime", samples_of(scene))
            box = wait_for(find_window, "the window", 10)
            program.show(scene, samples_of(scene))
            deadline = time.monotonic() + 3  # the display shows a frame in its own time
            while True:
                seen = np.array(display.screenshot().crop(box).convert("RGBA"))
                if np.array_equal(seen, expected(scene)) or time.monotonic() > deadline:
                    return seen

        opaque = [scene for scene in catalogue.SCENES if expected(scene)[..., 3].min() == 255]
        return compare(photograph, folder, opaque)


def some_tests(home: Path, environment: dict[str, str], folder: Path) -> Outcome:
    """Run `TESTS` with the Python in `home`."""
    command = [home / "bin/python", "-m", "pytest", "-q", "-p", "no:cacheprovider", *TESTS]
    command += ["-W", "error::DeprecationWarning:stillmesh"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    (folder / "tests.log").write_text(done.stdout + done.stderr)
    failed = re.findall(r"(?m)^(?:FAILED|ERROR) (\S+)", done.stdout) or ["See tests.log."]
    totals = done.stdout.strip().rpartition("\n")[2].partition(" in ")[0]
    return Outcome(f"tests: {totals}", failed if done.returncode else [])


def doctor(python: list, environment: dict[str, str], folder: Path) -> Outcome:
    """Run `stillmesh doctor`, which opens a window and a server, and imports each extra."""
    command = [*python, "-m", "stillmesh", "doctor"]
    done = subprocess.run(
        command, env=environment, input="", capture_output=True, text=True, timeout=PATIENCE
    )
    (folder / "doctor.log").write_text(done.stdout + done.stderr)
    failures = re.findall(r"(?m)^no .*", done.stdout)
    return Outcome("doctor", failures or (["See doctor.log."] if done.returncode else []))


def softpipe(folder: Path) -> Outcome:
    """Mesa's reference rasteriser."""
    environment = {**without_display(), **SOURCES, "GALLIUM_DRIVER": "softpipe"}
    return offscreen([sys.executable], environment, folder, "softpipe")


def zink(folder: Path) -> Outcome:
    """OpenGL on Vulkan, under the profile for GPUs."""
    variables = {"GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1", "STILLMESH_PROFILE": "gpu"}
    environment = {**without_display(), **SOURCES, **variables}
    return offscreen([sys.executable], environment, folder, "zink")


def x11(folder: Path) -> Outcome:
    """A window on an X server."""
    with xvfb(DESKTOP) as display:
        return Outcome("A window on Xvfb", []).then(in_a_window(display, display.env, folder))


def wayland(folder: Path) -> Outcome:
    """A window under Weston."""
    with xvfb(DESKTOP) as display, weston(display) as environment:
        return Outcome("A window on Weston", []).then(in_a_window(display, environment, folder))


def wine(folder: Path) -> Outcome:
    """Python for Windows and its wheels, through WGL. Threads also open screens all at once."""
    python = ["wine", pythons.windows() / "python.exe"]
    paths = ";".join(f"Z:{ROOT / name}" for name in ("src", "tests"))
    with xvfb() as display:
        environment = {**display.env, **pythons.WINE, "PYTHONPATH": paths}
        try:
            outcome = offscreen(python, environment, folder, "Windows")
            with child(python, "threads", environment, folder) as program:
                failures = compare(program.picture, folder, ["shapes"]).failures
            outcome = outcome.then(Outcome("screens opened by many threads at once", failures))
            return outcome.then(doctor(python, environment, folder))
        finally:
            subprocess.run(["wineserver", "--kill"], env=environment)  # of our prefix alone


def newest(folder: Path) -> Outcome:
    """A recent Python and Mesa, with the newest of each dependency."""
    home = pythons.newest()
    # Sharing a shader cache with an older Mesa ends in a bus error.
    environment = {**without_display(), **SOURCES, "MESA_SHADER_CACHE_DIR": str(home / "cache")}
    outcome = offscreen([home / "bin/python"], environment, folder, r"Python 3\.14")
    return outcome.then(some_tests(home, environment, folder))


def oldest(folder: Path) -> Outcome:
    """The lowest version that the project allows of each dependency."""
    home, environment = pythons.oldest(), {**without_display(), **SOURCES}
    outcome = offscreen([home / "bin/python"], environment, folder, r"NumPy 2\.0")
    return outcome.then(some_tests(home, environment, folder))

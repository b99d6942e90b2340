"""Whether every dependency has a wheel for each system, so that no user needs a compiler."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platforms import ROOT
from platforms.outcome import Outcome

SYSTEMS = [
    f"{machine}-{system}"
    for system in ("manylinux_2_28", "apple-darwin", "pc-windows-msvc")
    for machine in ("x86_64", "aarch64")
]
PYTHON = "3.12"  # the oldest for which Windows on Arm has wheels of everything


def check(folder: Path) -> Outcome:
    """Resolve the project with all its extras for each system, from wheels alone."""

    def resolve(system: str) -> str | None:
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", ROOT / "pyproject.toml"]
        command += ["--extra=all", "--only-binary=:all:", f"--output-file={folder / system}.txt"]
        command += [f"--python-platform={system}", f"--python-version={PYTHON}"]
        command += ["--no-python-downloads"]  # resolving needs no interpreter of that version
        done = subprocess.run(command, capture_output=True, text=True)
        return f"{system}: {' '.join(done.stderr.split())}" if done.returncode else None

    with ThreadPoolExecutor(len(SYSTEMS)) as pool:  # each mostly waits for the network
        failures = [failure for failure in pool.map(resolve, SYSTEMS) if failure]
    return Outcome(f"Every extra, for {len(SYSTEMS)} systems with Python {PYTHON}", failures)

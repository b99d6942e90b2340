"""Starting `child.py` on another driver or Python, and asking it for pictures."""

import base64
import json
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import catalogue
import numpy as np

from platforms import ROOT
from platforms.comparing import samples_of

PATIENCE = 180  # seconds for one scene


class Child:
    """The parent's end of `child.py`."""

    def __init__(self, process: subprocess.Popen) -> None:
        self._process = process
        self.about = self._answer()["about"]

    def show(self, scene: str, samples: int) -> bytes:
        """Have a scene drawn. Returns its pixels, or nothing from a window."""
        print(scene, samples, file=self._process.stdin, flush=True)
        answer = self._answer()
        assert "error" not in answer, answer["error"]
        return base64.b64decode(answer["pixels"])

    def picture(self, scene: str) -> np.ndarray:
        """A scene as (H, W, 4) pixels."""
        pixels = self.show(scene, samples_of(scene))
        return np.frombuffer(pixels, np.uint8).reshape(*catalogue.SIZE[::-1], 4)

    def _answer(self) -> dict[str, str]:
        if not select.select([self._process.stdout], [], [], PATIENCE)[0]:
            raise TimeoutError(f"There was no answer in {PATIENCE} s.")
        if not (line := self._process.stdout.readline()):
            raise ChildProcessError(f"The program ended with status {self._process.wait()}.")
        return json.loads(line)


@contextmanager
def child(python: list, mode: str, environment: dict[str, str], folder: Path) -> Iterator[Child]:
    """Run `child.py` in one of its modes, with its errors going to a log in `folder`."""
    command = [*python, "-P", ROOT / "platforms/child.py", mode]
    # Under Wine, Python does not start if its errors go straight to a file.
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with (
        (folder / f"{mode}.log").open("w") as log,
        subprocess.Popen(command, env=environment, text=True, **pipes) as process,
        subprocess.Popen(["cat"], stdin=process.stderr, stdout=log) as copier,
    ):
        try:
            yield Child(process)
        finally:
            process.kill()
            copier.kill()  # Wine's server keeps the pipe open

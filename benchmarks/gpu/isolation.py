"""Running each step in a child process, so that a driver's crash or hang costs only that step."""

import multiprocessing
import os
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

PATIENCE = 120  # seconds for one step


class StepFailed(Exception):
    """A step raised, crashed or hung. The message is one line."""


class Sandbox:
    """Calls functions in a child process, and starts another after any failure.

    Calls share the child, and so its caches.
    """

    def __init__(self) -> None:
        self._process: Any = None

    def call(self, function: Callable, *arguments: Any, seconds: float = PATIENCE) -> Any:
        """The result of a module's function. Raises `StepFailed` if there is none in time."""
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
        try:
            self._pipe.send((function, arguments))
            answered = self._pipe.poll(seconds)
            error, result = self._pipe.recv() if answered else (f"no answer in {seconds} s", None)
        except (EOFError, OSError):
            self._process.join()
            error = f"the process crashed with status {self._process.exitcode}"
        if error:
            self.close()
            raise StepFailed(error)
        return result

    def close(self) -> None:
        """End the child, which frees all that it holds on the GPU."""
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()
            self._pipe.close()


def use_profile(name: str) -> None:
    """Choose the driver profile of the screens that this process opens next."""
    os.environ["STILLMESH_PROFILE"] = name


def _serve(pipe: Connection) -> None:
    while True:
        function, arguments = pipe.recv()
        try:
            answer = None, function(*arguments)
        except Exception as error:
            traceback.print_exc()
            answer = " ".join(f"{type(error).__name__}: {error}".split())[:400], None
        pipe.send(answer)

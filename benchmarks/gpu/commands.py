"""The sections that are benchmarks with a command of their own."""

import importlib
import importlib.util
import io
import sys
from contextlib import redirect_stdout

from benchmarks.gpu.section import Run, Section

SECONDS = 600


def output_of(benchmark: str, arguments: tuple[str, ...]) -> str:
    """What `python -m benchmarks.<benchmark>` prints. It is imported only in the child."""
    with redirect_stdout(io.StringIO()) as output:
        importlib.import_module(f"benchmarks.{benchmark}.__main__").main(arguments)
    return output.getvalue().strip()


def views(run: Run, *arguments: str) -> Section:
    """Many views of a robot, beside MuJoCo if it is installed and has EGL to draw with."""
    names = ["batch", "frames", "loop"]
    if sys.platform == "linux" and importlib.util.find_spec("mujoco"):
        names.insert(0, "mujoco")
    text = run.sandbox.call(output_of, "views", ("--only", *names, *arguments), seconds=SECONDS)
    return Section(text, failures=[row for row in text.splitlines() if "DIFFERS" in row])


def clouds(run: Run, *arguments: str) -> Section:
    """Point clouds and edges, without `huge`, which needs more memory than many machines have."""
    arguments = "--scenes", "all_in_view", "within", "edges", *arguments
    return Section(run.sandbox.call(output_of, "clouds", arguments, seconds=SECONDS))

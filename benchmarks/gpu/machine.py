"""The section that names the card, the driver and the software."""

import os
import platform
import subprocess
from contextlib import suppress

import numpy as np

from benchmarks.gpu import ROOT
from benchmarks.gpu.section import Run, Section


def describe_driver() -> dict[str, str]:
    """What the default device says of itself."""
    import stillmesh as sm
    from stillmesh.screens.native.devices import open_context

    context = open_context(None)
    from OpenGL import GL

    from stillmesh.hosts.gl.host import is_software, renderer_name

    with context.current():
        card, version = renderer_name(), GL.glGetString(GL.GL_VERSION).decode(errors="replace")
    context.destroy()
    return {
        "Card": card,
        "Kind": "a software driver, NOT a GPU" if is_software(card) else "hardware",
        "OpenGL": version,
        "All devices": "; ".join(f"{device.index}: {device.name}" for device in sm.devices()),
    }


def report(run: Run) -> Section:
    """List the facts that a reader needs to judge the figures."""
    facts = {
        **run.sandbox.call(describe_driver),
        "System": f"{platform.platform()}, {os.cpu_count()} cores",
        "Python": f"{platform.python_version()}, NumPy {np.__version__}",
    }
    with suppress(OSError, subprocess.CalledProcessError):  # a download has no history
        command = ["git", "describe", "--always", "--dirty"]
        commit = subprocess.check_output(command, cwd=ROOT, text=True, stderr=subprocess.DEVNULL)
        facts["Commit"] = commit.strip()
    return Section("\n".join(f"- {name}: {fact}" for name, fact in facts.items()), facts)

"""Linking shader variants with Khronos's reference compiler, which is stricter than Mesa's."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from unittest import mock

import catalogue

import stillmesh as sm
from platforms import ROOT
from platforms.outcome import Outcome
from stillmesh.hosts.gl.resources import Resources


def headers() -> dict[str, str]:
    """The lines that each host puts before a shader's source."""
    script = (ROOT / "src/stillmesh/hosts/webgl/programs.js").read_text()
    types = re.findall(r'"(\w+)"', re.search(r"PRECISE_TYPES = \[(.*?)\]", script, re.S)[1])
    precision = " ".join(f"precision highp {name};" for name in types)
    return {"330": "#version 330 core\n", "300es": f"#version 300 es\n{precision}\n"}


def variants() -> dict[tuple[str, str], str]:
    """The vertex and fragment source of each program that the catalogue compiles, with a name.

    Scenes are drawn under both driver profiles, with and without sensors.
    """
    found: dict[tuple[str, str], str] = {}
    frames = {name: make() for name, make in catalogue.SCENES.items()}
    build = Resources.program

    def note(resources: Resources, *fields: memoryview) -> None:
        sources = str(fields[-2], "utf-8"), str(fields[-1], "utf-8")
        found.setdefault(sources, f"{scene}.{len(found)}")
        build(resources, *fields)

    for profile in ("gpu", "software"):
        with (
            mock.patch.dict(os.environ, STILLMESH_PROFILE=profile),
            mock.patch.object(Resources, "program", note),
            sm.Offscreen(*catalogue.SIZE) as screen,
        ):
            for scene in frames:
                screen.render(frames[scene], depth=True, ids=True, normals=True)
    return found


def link(stem: Path, header: str, sources: tuple[str, str]) -> str | None:
    """Write a program's two files and link them. Returns the first error, if there is one."""
    files = [Path(f"{stem}.{stage}") for stage in ("vert", "frag")]
    for file, source in zip(files, sources, strict=True):
        file.write_text(header + source, "utf-8")
    done = subprocess.run(["glslangValidator", "-l", *files], capture_output=True, text=True)
    if not done.returncode:
        return None
    errors = re.findall("ERROR.*", done.stdout)
    return f"{stem.name}: {errors[0] if errors else done.stdout + done.stderr}"


def check(folder: Path) -> Outcome:
    """Link every variant as GLSL 330 core and as GLSL ES 300."""
    programs = variants()
    jobs = [
        (folder / f"{name}.{dialect}", header, sources)
        for (sources, name), (dialect, header) in product(programs.items(), headers().items())
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [error for error in pool.map(lambda job: link(*job), jobs) if error]
    if not programs:
        failures.append("The catalogue compiled no program.")
    return Outcome(f"{len(programs)} programs, each linked as 330 core and 300 es", failures)

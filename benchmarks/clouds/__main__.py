"""Frame times of point clouds and of a mesh with edges. README.md has the method."""

import argparse
import importlib
import statistics
import sys
import time
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec

from benchmarks.clouds import scenes
from benchmarks.clouds.opengl import OpenGl
from benchmarks.clouds.with_stillmesh import Stillmesh


def peers(**others):
    """These, and VTK if it is installed and has EGL to draw with."""
    if sys.platform == "linux" and find_spec("vtkmodules"):
        others["vtk"] = importlib.import_module("benchmarks.clouds.with_vtk").Vtk
    return others


def race(scene, survey, makers, path, rounds):
    """Print a row for each contestant, and return their frame times and set-up times."""
    with ExitStack() as stack:
        running, set_up, covered = {}, {}, {}
        for name, make in makers.items():
            start = time.perf_counter()
            running[name] = stack.enter_context(closing(make(survey)))
            picture = running[name].render(*path(0))
            set_up[name] = time.perf_counter() - start
            covered[name] = picture[..., :3].any(axis=2).mean()
        times = {name: [] for name in running}
        for turn in range(1, rounds + 1):
            for name, each in running.items():
                start = time.perf_counter()
                each.render(*path(turn))
                times[name].append(1000 * (time.perf_counter() - start))
        medians = {name: statistics.median(each) for name, each in times.items()}
        for name, each in running.items():
            note = ""
            if stats := getattr(each, "stats", None):
                sent = stats.geometry_bytes + stats.instance_bytes + stats.immediate_bytes
                held = stats.resident_bytes / len(survey.positions)
                note = f"{stats.vertices:,} drawn, {sent} bytes sent, {held:.0f} held for each"
            cells = f"{medians[name]:,.0f} | {set_up[name]:.1f} | {covered[name]:.1%} | {note}"
            print(f"| {scene} | {name} | {cells} |", flush=True)
    return medians, set_up


def all_in_view(scale, rounds):
    makers = {"stillmesh": Stillmesh, "stillmesh, eye dome": partial(Stillmesh, eye_dome=1)}
    survey, makers = scenes.cloud(2 * scale), makers | peers(opengl=OpenGl)
    times, _ = race("all_in_view", survey, makers, scenes.from_above, rounds)
    return {"2M points, over OpenGL's time": (times["stillmesh"] / times["opengl"], 1)}


def within(scale, rounds):
    makers = {"stillmesh, budget": partial(Stillmesh, budget=scale), "stillmesh": Stillmesh}
    survey, makers = scenes.cloud(20 * scale), makers | peers(opengl=OpenGl)
    times, set_up = race("within", survey, makers, scenes.from_within, rounds)
    budgeted = times.pop("stillmesh, budget")
    return {
        "20M points with a budget, over the best time without": (
            budgeted / min(times.values()),
            0.2,
        ),
        "20M points, seconds to set up": (set_up["stillmesh, budget"], 10),
    }


def huge(scale, rounds):
    """It measures the process's peak, so it must come before any scene as large as its own."""
    survey, before = scenes.cloud(100 * scale), peak_gigabytes()
    makers = {"stillmesh, budget": partial(Stillmesh, budget=scale)}
    race("huge", survey, makers, scenes.from_within, rounds)
    return {"100M points, GB beyond the caller's arrays": (peak_gigabytes() - before, 6)}


def edges(scale, rounds):
    survey, makers = scenes.mesh(scale), peers(stillmesh=Stillmesh)
    times, _ = race("edges", survey, makers, scenes.from_above, rounds)
    if "vtk" not in times:
        return {}
    return {"1M triangles with edges, over VTK's time": (times["stillmesh"] / times["vtk"], 1)}


def peak_gigabytes():
    import resource  # which Windows lacks

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


SCENES = {each.__name__: each for each in (huge, all_in_view, within, edges)}


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.clouds", description=__doc__)
    add = parser.add_argument
    add("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    add("--rounds", type=int, default=7, help="turns for each contestant")
    add("--million", type=int, default=1_000_000, help="a multiple of 1,000 that stands for 1M")
    options, aims = parser.parse_args(arguments), {}
    print("| Scene | Contestant | Frame, ms | Set-up, s | Pixels covered | Notes |")
    print("|---|---|---:|---:|---:|---|")
    for name, run in SCENES.items():
        if name in options.scenes:
            aims |= run(options.million, options.rounds)
    print()
    for aim, (value, most) in aims.items():
        print(f"- {aim}: {value:.2f}, {'met' if value <= most else 'MISSED'} {most}")


if __name__ == "__main__":
    main()

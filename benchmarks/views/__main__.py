"""Views a second of a robot in many states, with colour and depth. README.md has the method."""

import argparse
import importlib
import os
import statistics
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np

import stillmesh as sm
from benchmarks.results.pictures import difference, is_same
from benchmarks.views import robot, with_stillmesh

# Each one's module and class, and the least share of the tiles' speed that it should reach.
CONTESTANTS = {
    "tiles": ("tiles", "Tiles", None),
    "mujoco": ("with_mujoco", "Mujoco", None),
    "batch": ("with_stillmesh", "Batch", 1.0),
    "frames": ("with_stillmesh", "Frames", 0.5),
    "loop": ("with_stillmesh", "Loop", 0.25),
}
TIMES_MUJOCO = 4


def race(makers, links, side, rounds):
    """The median views a second of each, as they take turns, and the pictures that each gave."""
    with ExitStack() as stack:
        running = {
            name: stack.enter_context(closing(make(side, len(links))))
            for name, make in makers.items()
        }
        pictures = {name: each.render(links) for name, each in running.items()}
        rates = {name: [] for name in running}
        for _ in range(rounds):
            for name, each in running.items():
                start = time.perf_counter()
                each.render(links)
                rates[name].append(len(links) / (time.perf_counter() - start))
    return {name: statistics.median(values) for name, values in rates.items()}, pictures


def agreement(name, pictures):
    """MuJoCo lights in sRGB, so only its depth can be compared."""
    (color, depth), (their_color, their_depth) = pictures[name], pictures["tiles"]
    same = np.isclose(depth, their_depth, atol=0.01).mean() > 0.99
    stacked = (each[..., :3].reshape(-1, each.shape[2], 3) for each in (color, their_color))
    return "same" if same and (name == "mujoco" or is_same(difference(*stacked))) else "DIFFERS"


def compare(names, side, count, rounds):
    makers = {}
    for name in dict.fromkeys(["tiles", *names]):
        module, kind, _ = CONTESTANTS[name]
        contestant = getattr(importlib.import_module(f"benchmarks.views.{module}"), kind)
        makers[name] = partial(contestant, robot.parts())
    rates, pictures = race(makers, robot.states(count), side, rounds)
    for name, rate in rates.items():
        share, least = rate / rates["tiles"], CONTESTANTS[name][2]
        notes = [f"{'met' if share >= least else 'MISSED'} {least}"] if least else []
        if name == "batch" and "mujoco" in rates:
            times = rate / rates["mujoco"]
            notes.append(f"{times:.1f} x mujoco" + " MISSED" * (times < TIMES_MUJOCO))
        cells = f"{rate:,.0f} | {share:.2f} | {agreement(name, pictures)} | {', '.join(notes)}"
        print(f"| {side}x{side} | {name} | {cells} |", flush=True)


def measure_file(path, side, count, rounds):
    """A real robot in random states, with and without levels of detail."""
    model = sm.load(path)
    low, high = np.clip(list(model.joints.values()), -np.pi, np.pi).reshape(-1, 2).T
    angles = np.random.default_rng(0).uniform(low, high, (count, len(low)))
    poses = [model.pose(joints=each) for each in angles]
    links = np.array([list(pose.matrices.values()) for pose in poses])
    corners = np.concatenate([pose.bounds for pose in poses[:16]])
    camera = sm.Camera.framing([corners.min(axis=0), corners.max(axis=0)], up=(0, 0, 1))
    start = time.perf_counter()
    models = {"as loaded": model, "with_lod()": model.with_lod()}
    seconds = time.perf_counter() - start
    makers = {k: partial(with_stillmesh.Batch, each, camera=camera) for k, each in models.items()}
    notes = f"{model.triangle_count:,} triangles", f"built in {seconds:.1f} s"
    for (name, rate), note in zip(race(makers, links, side, rounds)[0].items(), notes, strict=True):
        print(f"| {side}x{side} | {path.name}, {name} | {rate:,.0f} | | | {note} |", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.views", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    add("--sides", nargs="+", type=int, default=[64, 128], help="of the square pictures")
    add("--views", type=int, default=256)
    add("--rounds", type=int, default=7, help="turns for each contestant")
    add("--robot", type=Path, help="a URDF or MJCF file to measure as well")
    options = parser.parse_args(arguments)
    os.environ["MUJOCO_GL"] = "egl"
    print("| Size | Contestant | Views a second | Of the tiles | Picture | Notes |")
    print("|---|---|---:|---:|---|---|")
    for side in options.sides:
        compare(options.only, side, options.views, options.rounds)
        if options.robot:
            measure_file(options.robot, side, options.views, options.rounds)


if __name__ == "__main__":
    main()

"""The largest `static` scene that stillmesh draws 60 times a second."""

import sys
import time
from statistics import median

import numpy as np

import stillmesh as sm
from benchmarks.contestants.with_stillmesh import Recorder, mesh_of
from benchmarks.scenes import fields, shapes

BUDGET_MS = 1000 / 60
SHAPES = 2_000


def frame_ms(world, size):
    """The median of up to 30 frames of a world of meshes, each recorded, drawn and read back."""
    recorder, times = Recorder(world, drawable=lambda mesh: mesh), []
    with sm.Offscreen(*size) as screen:
        screen.render(recorder.frame(0))
        while len(times) < 30 and sum(times) < 2000:
            start = time.perf_counter()
            screen.render(recorder.frame(len(times) + 1))
            times.append((time.perf_counter() - start) * 1000)
    return median(times)


def search(size, seconds=np.inf):
    """Double the number of rocks until a frame is too slow, then narrow it down to a tenth.

    It stops early at a limit, or after `seconds`; `ended_at` says which.
    """
    random, deadline = np.random.default_rng(1), time.monotonic() + seconds
    rocks, meshes, trials = shapes.rocks(SHAPES, random), [], []
    vertices, holds, fails, ended_at = len(rocks[0].positions), 0, None, "the speed of the driver"
    while fails is None or fails - holds > max(1, holds // 10):
        if time.monotonic() > deadline:
            ended_at = "its time limit, so more may hold"
            break
        count = max(16, 2 * holds) if fails is None else (holds + fails) // 2
        # Shapes repeat, which saves making them. Each mesh still has vertices of its own.
        meshes += [mesh_of(rocks[number % SHAPES]) for number in range(len(meshes), count)]
        trials.append(trial := {"vertices": count * vertices})
        try:
            trial["frame_ms"] = frame_ms(fields.field_of(meshes[:count], 2.6, random), size)
        except sm.LimitError as error:
            trial["limit"], ended_at = str(error), "a limit, so more may hold"
            break
        print(trial, file=sys.stderr)
        if trial["frame_ms"] <= BUDGET_MS:
            holds = count
        else:
            fails = count
    return {"vertices": holds * vertices, "ended_at": ended_at, "trials": trials}

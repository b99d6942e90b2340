"""The largest `static` scene that stillmesh draws 60 times a second."""

import sys
import time
from statistics import median

import numpy as np

import stillmesh as sm
from benchmarks import scenes, shapes
from benchmarks.contestants.with_stillmesh import Recorder

BUDGET_MS = 1000 / 60


def frame_ms(world, size):
    """The median of up to 30 frames, each recorded, drawn and read back."""
    recorder, times = Recorder(world), []
    with sm.Offscreen(*size) as screen:
        screen.render(recorder.frame(0))
        while len(times) < 30 and sum(times) < 2000:
            start = time.perf_counter()
            screen.render(recorder.frame(len(times) + 1))
            times.append((time.perf_counter() - start) * 1000)
    return median(times)


def search(size):
    """Double the number of rocks until a frame is too slow, then narrow it down to a tenth."""
    random, rocks, trials = np.random.default_rng(1), [], []
    holds, fails = 0, None
    while fails is None or fails - holds > max(1, holds // 10):
        count = max(16, 2 * holds) if fails is None else (holds + fails) // 2
        rocks += shapes.rocks(max(0, count - len(rocks)), random)
        trial = {"vertices": count * len(rocks[0].positions)}
        try:
            trial["frame_ms"] = frame_ms(scenes.field_of(rocks[:count], 2.6, random), size)
        except sm.LimitError as error:
            trial["limit"] = str(error)
        print(trial, file=sys.stderr)
        trials.append(trial)
        if trial.get("frame_ms", np.inf) <= BUDGET_MS:
            holds = count
        else:
            fails = count
    return {"vertices": holds * len(rocks[0].positions), "trials": trials}

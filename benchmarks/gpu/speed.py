"""The sections that time the benchmark scenes, and find how much holds 60 frames a second."""

import importlib
import time
from functools import lru_cache
from statistics import median

from benchmarks import contestants, scenes
from benchmarks.gpu.isolation import StepFailed, use_profile
from benchmarks.gpu.section import PROFILES, Run, Section
from benchmarks.results.pictures import difference, is_same
from benchmarks.results.report import number, table

WARM_UP_SECONDS, SECONDS, FRAMES = 0.3, 1.0, 120
CAPACITY_SECONDS = 100
HAND_WRITTEN = "opengl"


@lru_cache(maxsize=1)
def world_of(scene: str) -> object:
    """A scene's arrays, built once for all its contestants."""
    return scenes.MAIN[scene]()


def measure(scene: str, contestant: str, size: tuple[int, int]) -> dict:
    """The median of each figure over about a second of frames, and the first frame's `picture`.

    `contestant` is a driver profile for stillmesh, or `HAND_WRITTEN`.
    """
    if contestant == HAND_WRITTEN:
        kind = contestants.load("opengl:HandWritten", scene)
    else:
        use_profile(contestant)
        kind = contestants.load("with_stillmesh:Plain", scene)
    player = kind(world_of(scene), size)

    def play(seconds: float, least: int) -> list[dict]:
        samples, end = [], time.perf_counter() + seconds
        while len(samples) < least or (len(samples) < FRAMES and time.perf_counter() < end):
            samples.append(player.measure(len(samples) + 1))
        return samples

    try:
        player.measure(0)
        picture = player.picture()
        play(WARM_UP_SECONDS, 1)  # an idle GPU runs at a low clock
        samples = play(SECONDS, 3)
    finally:
        player.close()
    figures = {name: median(sample[name] for sample in samples) for name in samples[0]}
    return {**figures, "frames": len(samples), "picture": picture}


def time_scene(run: Run, scene: str) -> tuple[dict[str, dict], list[str]]:
    """Each contestant's figures, and the failures. A picture unlike the hand-written one fails."""
    figures, pictures, failures = {}, {}, []
    for contestant in (HAND_WRITTEN, *PROFILES):
        try:
            figures[contestant] = run.sandbox.call(measure, scene, contestant, run.size)
        except StepFailed as error:
            failures.append(f"{scene}, {contestant}: {error}")
            continue
        pictures[contestant] = figures[contestant].pop("picture")
        if HAND_WRITTEN in pictures:
            # The top left corner is left out, since a HUD there has another font.
            found = difference(pictures[contestant], pictures[HAND_WRITTEN], True, scene)
            if not is_same(found):
                failures.append(f"{scene}, {contestant}: another picture than OpenGL's, {found}")
    return figures, failures


def cells(figures: dict[str, dict]) -> list[str]:
    """One scene's row of the table."""
    by_hand = figures.get(HAND_WRITTEN)
    row = [number(by_hand["ms"]) if by_hand else "failed"]
    for ours in map(figures.get, PROFILES):
        ratio = f" ({ours['ms'] / by_hand['ms']:.2f}x)" if ours and by_hand else ""
        row += [number(ours["ms"]) + ratio, number(ours["python_ms"])] if ours else ["failed", ""]
    return row


def report(run: Run) -> Section:
    """Time each scene by hand-written OpenGL, and by stillmesh under each profile."""
    figures, failures = {}, []
    for scene in scenes.MAIN:
        figures[scene], failed = time_scene(run, scene)
        failures += failed
    head = ["Scene", "Hand-written OpenGL"]
    for profile in PROFILES:
        head += [f"stillmesh, {profile} profile", "Of that, Python"]
    method = "Median milliseconds to record, draw and read back a frame of {}x{}.".format(*run.size)
    rows = [[scene, *cells(found)] for scene, found in figures.items()]
    return Section(f"{method}\n\n{table(head, rows)}", figures, failures)


def search(size: tuple[int, int]) -> dict:
    """`capacity.search`, which is imported only in the child."""
    return importlib.import_module("benchmarks.harness.capacity").search(size, CAPACITY_SECONDS)


def capacity(run: Run) -> Section:
    """Find the most static vertices that the default profile draws 60 times a second."""
    found = run.sandbox.call(search, run.size, seconds=3 * CAPACITY_SECONDS)
    text = f"{found['vertices']:,} static vertices hold 60 frames a second, read-back included."
    if not found["vertices"]:
        text = "Not even one mesh holds 60 frames a second at this size, read-back included."
    rows = [
        [f"{trial['vertices']:,}", trial.get("limit") or number(trial["frame_ms"])]
        for trial in found["trials"]
    ]
    text += f" The search ended at {found['ended_at']}.\n\n{table(['Vertices', 'Frame, ms'], rows)}"
    return Section(text, found)

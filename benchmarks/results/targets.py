"""The project's speed targets, worked out from the results of one run."""

from typing import NamedTuple

from benchmarks.results.pictures import is_same
from benchmarks.scenes import MAIN

FRAME_OVER_BEST_EXPERT = {
    "city": 0.12,
    "forest": 0.5,
    "interior": 0.5,
    "static": 0.8,
    "swarm": 0.9,
    "calls": 1.0,
    "sandbox": 1.0,
    "small": 1.5,
}
ALL_BUT_SMALL = [scene for scene in MAIN if scene != "small"]
GPU_PLAN_OVER_OPENGL = dict.fromkeys(ALL_BUT_SMALL, 1)
# In these two, the program's own calls outweigh the rest.
GPU_PLAN_OWN_UNITS = {scene: 2 for scene in MAIN if scene not in ("calls", "sandbox")}
BROWSER_OVER_THREE = dict.fromkeys(ALL_BUT_SMALL, 1) | {"city": 0.5}
OWN_OVER_BEST_NATURAL = {"static": 0.1, "city": 0.08, "calls": 0.35, "swarm": 0.015}
LABELS = {
    "frame_ms": "frame",
    "page_ms": "time in the page",
    "own_ms": "own cost",
    "python_ms": "recording and planning",
    "memory_bytes": "memory",
}


class Target(NamedTuple):
    what: str
    measured: float
    at_most: float
    unit: str

    @property
    def is_met(self):
        return self.measured <= self.at_most


def best(figures, kind, key):
    """The name of the fastest peer of a kind, among those that drew the right picture."""
    timed = {
        name: result[key]
        for name, result in figures.items()
        if result.get("kind") == kind
        and key in result
        and ("picture" not in result or is_same(result["picture"]))
    }
    return min(timed, key=timed.get, default=None)


def evaluate(results):
    """Every target whose contestants were measured."""
    scenes, probes, targets = results["scenes"], results.get("probes", {}), []

    def ratio(scene, key, ours, theirs, at_most):
        figures = scenes.get(scene, {})
        if theirs in ("expert", "natural"):
            theirs = best(figures, theirs, key)
        above, below = (figures.get(name, {}).get(key) for name in (ours, theirs))
        if above is not None and below:
            what = f"{scene}: {LABELS[key]}, {ours} / {theirs}"
            targets.append(Target(what, above / below, at_most, "x"))

    def amount(what, figures, key, at_most, unit, per=1):
        if key in figures:
            targets.append(Target(what, figures[key] / per, at_most, unit))

    def ours(scene, name="stillmesh"):
        return scenes.get(scene, {}).get(name, {})

    for scene, at_most in FRAME_OVER_BEST_EXPERT.items():
        ratio(scene, "frame_ms", "stillmesh", "expert", at_most)
    for scene, at_most in GPU_PLAN_OVER_OPENGL.items():
        ratio(scene, "frame_ms", "stillmesh-gpu", "opengl", at_most)
    for scene, at_most in GPU_PLAN_OWN_UNITS.items():
        figures = ours(scene, "stillmesh-gpu")
        amount(f"{scene}: own cost, stillmesh-gpu", figures, "own_units", at_most, " units")
    for scene, at_most in OWN_OVER_BEST_NATURAL.items():
        ratio(scene, "own_ms", "stillmesh", "natural", at_most)
    amount("forest: own cost", ours("forest"), "own_ms", 8, " ms")
    ratio("forest", "python_ms", "stillmesh-10x", "stillmesh", 2)
    ratio("city", "frame_ms", "stillmesh", "opengl", 0.25)
    ratio("static", "frame_ms", "stillmesh-lod", "expert", 1 / 3)
    ratio("static", "own_ms", "stillmesh", "stillmesh-immediate", 1 / 20)
    ratio("small", "frame_ms", "stillmesh", "stillmesh-immediate", 1)
    for scene, at_most in BROWSER_OVER_THREE.items():
        ratio(scene, "frame_ms", "stillmesh-webgl", "three-expert", at_most)
        ratio(scene, "page_ms", "stillmesh-webgl", "three-expert", at_most)
    amount("static: draw calls", ours("static"), "draw_calls", 10, "")
    amount("city: set-up", ours("city"), "setup_s", 2, " s")
    wide = ours("forest", "stillmesh-10x")
    amount("forest: set-up, stillmesh-10x", wide, "setup_s", 10, " s")
    amount("forest: memory, stillmesh-10x", wide, "memory_bytes", 1.5, " GB", per=1e9)
    ratio("city", "memory_bytes", "stillmesh", "raylib-natural", 1)
    ratio("city", "memory_bytes", "stillmesh", "raylib-expert", 1)
    amount("import, after NumPy's", probes, "import_ms", 100, " ms")
    amount("first image", probes, "first_image_s", 1, " s")
    amount("moving one of a million instances", probes, "move_one_bytes", 64 * 1024, " bytes")
    return targets

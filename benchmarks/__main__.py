"""Run the benchmarks, and write their tables, chart and pictures. README.md has the method."""

import argparse
import compileall
import importlib.metadata
import importlib.util
import json
import os
import platform
import re
import sys
import time
from pathlib import Path

from benchmarks import scenes
from benchmarks.harness import roster
from benchmarks.harness.runner import SECONDS_A_TURN, Settings, run_scene
from benchmarks.results import report
from benchmarks.scenes import view

PROBES = "probes"
PACKAGES = {"stillmesh", "numpy", "pyopengl", "panda3d", "raylib", "vtk", "pygfx"}


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    known, names = [*scenes.SCENES, PROBES], ", ".join(entry.name for entry in roster.ROSTER)
    add = parser.add_argument
    add("--scenes", help=f"some of {', '.join(known)}, joined by commas")
    add("--only", help=f"some of {names}; or a peer (raylib); or ours, expert or natural")
    add("--size", type=view.parse_size, default=view.SIZE, help="WIDTHxHEIGHT (default 640x360)")
    add("--rounds", type=int, default=5, help="turns for each contestant (default 5)")
    add("--turn", type=float, default=SECONDS_A_TURN, help="seconds in each (default %(default)s)")
    add("--limit", type=float, default=15, help="seconds for a natural variant's first frame")
    add("--model", type=Path, help="a skinned glTF model, without which foxes is left out")
    add("--own-cost", choices=("none", "usual", "all"), default="usual", help="whose to measure")
    add("--capacity", action="store_true", help="only find the most static vertices at 60 Hz")
    add("--out", type=Path, default=Path("out/benchmarks"), help="default: %(default)s")
    options = parser.parse_args()

    if options.rounds < 1 or options.limit <= 0:
        parser.error("--rounds and --limit must be above 0")
    words = options.only.split(",") if options.only else [entry.name for entry in roster.ROSTER]
    for word in words:
        if not roster.named(word):
            parser.error(f"--only: there is no contestant {word!r}; choose from {names}")
    options.entries = [e for e in roster.ROSTER if any(e in roster.named(word) for word in words)]
    everything = [scene for scene in known if scene != "foxes" or options.model]
    wanted = options.scenes.split(",") if options.scenes else everything
    for scene in set(wanted) - set(known):
        parser.error(f"--scenes: there is no scene {scene!r}; choose from {', '.join(known)}")
    if "foxes" in wanted and not (options.model and options.model.is_file()):
        parser.error(f"foxes needs the path of a skinned model as --model; got {options.model}")
    options.scenes = [] if options.capacity else [scene for scene in known if scene in wanted]
    return options


def about(options):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {d.name.lower(): d.version for d in importlib.metadata.distributions()}
    three = Path(__file__).parent / "node_modules/three/package.json"
    versions = [f"{name} {installed[name]}" for name in sorted(PACKAGES & installed.keys())]
    if three.exists():
        versions.append(f"three.js {json.loads(three.read_text())['version']}")
    return {
        "processor": processor[1] if processor else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "load at the start": round(os.getloadavg()[0], 2),
        "software": ", ".join([f"Python {platform.python_version()}", *versions]),
        "size": "{}x{}".format(*options.size),
        "rounds": options.rounds,
    }


def hopeless(scene, result, limit):
    """Why a natural variant need not be tried on the later scenes, which have more objects."""
    if scene in scenes.APPLICATIONS:
        return None  # their cost is in more than the number of objects
    if result["status"] == "too slow":
        return f"{scene} had {result['detail']}"
    if scene == "swarm" and 10 * result.get("setup_s", 0) > limit:
        return f"swarm, a tenth of the objects, took {result['setup_s']:.1f} s to its first frame"
    return None


def measure_scenes(options, results):
    settings = Settings(
        options.size,
        options.rounds,
        options.limit,
        options.own_cost,
        options.out.resolve(),
        options.turn,
    )
    out_of_the_race = {}
    for scene in options.scenes:
        entries = [entry for entry in options.entries if scene in entry.scenes]
        if not entries:
            continue
        start = time.perf_counter()
        build = scenes.SCENES[scene]
        world = build(options.model.resolve()) if scene == "foxes" else build()
        running = [entry for entry in entries if entry.name not in out_of_the_race]
        figures = out_of_the_race | run_scene(scene, world, running, settings)
        results["scenes"][scene] = {entry.name: figures[entry.name] for entry in entries}
        for entry in running:
            result = figures[entry.name]
            if entry.kind == "natural" and (reason := hopeless(scene, result, options.limit)):
                out_of_the_race[entry.name] = {
                    "status": "too slow",
                    "detail": f"not tried, as {reason}",
                }
            if renderer := result.pop("renderer", None):
                results["about"]["browser" if "ANGLE" in renderer else "driver"] = renderer
        print(report.scene_table(scene, results["scenes"][scene]), flush=True)
        print(f"({scene} took {time.perf_counter() - start:.0f} s)\n", file=sys.stderr)


def main():
    options, start = parse(), time.perf_counter()
    for folder in ("logs", "pictures"):
        (options.out / folder).mkdir(parents=True, exist_ok=True)
    # As pip does for a wheel; otherwise an editable install may be timed compiling its source.
    compileall.compile_dir(Path(importlib.util.find_spec("stillmesh").origin).parent, quiet=1)
    results = {"about": about(options), "scenes": {}}
    try:
        measure_scenes(options, results)
        # Imported late, so that this process holds no GL context while the contestants run.
        if PROBES in options.scenes and roster.ROSTER[0] in options.entries:
            results[PROBES] = importlib.import_module("benchmarks.harness.probes").run()
        if options.capacity:
            results["capacity"] = importlib.import_module("benchmarks.harness.capacity").search(
                options.size
            )
    finally:
        results["about"]["seconds"] = round(time.perf_counter() - start)
        (options.out / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        (options.out / "results.md").write_text(report.markdown(results), encoding="utf-8")
    if importlib.util.find_spec("matplotlib"):
        importlib.import_module("benchmarks.results.chart").save(results, options.out / "chart")
    else:
        print("No chart, since matplotlib is not installed.", file=sys.stderr)
    print(report.closing_tables(results))
    print(f"Results are in {options.out}", file=sys.stderr)
    figures = [result for scene in results["scenes"].values() for result in scene.values()]
    return any(result["status"] == "failed" for result in figures)


if __name__ == "__main__":
    sys.exit(main())

"""Print the own cost of ordinary programs. benchmarks/README.md has the method."""

import argparse
import os
import time
from contextlib import ExitStack
from statistics import median

# Mesa then drops all drawing, which leaves our own cost. It must be set before OpenGL is loaded.
os.environ.update(GALLIUM_NOOP="1", GALLIUM_THREAD="0", OPENBLAS_NUM_THREADS="1")

import stillmesh as sm
from benchmarks.programs import calls, worlds

WARM_UP = 5


def interleaved(fills, frames):
    """For each way to fill a frame: its median milliseconds of CPU, and its last stats."""
    with ExitStack() as stack:
        screens = [stack.enter_context(sm.Offscreen(320, 180)) for _ in fills]
        times = [[] for _ in fills]
        for step in range(WARM_UP + frames):
            for fill, screen, own in zip(fills, screens, times, strict=True):
                start = time.thread_time()
                frame = sm.Frame(culling=sm.Culling(occlusion=False))  # that driver has no depth
                fill(frame, step)
                screen.render(frame)
                own.append(1000 * (time.thread_time() - start))
        return [(median(t[WARM_UP:]), s.stats) for t, s in zip(times, screens, strict=True)]


def kilobytes(stats):
    kinds = stats.geometry_bytes, stats.instance_bytes, stats.immediate_bytes, stats.texture_bytes
    return f"{sum(kinds) / 1000:.1f}"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.programs", description=__doc__)
    parser.add_argument("--count", type=int, default=30_000, help="things in the smaller world")
    parser.add_argument("--frames", type=int, default=40)
    options = parser.parse_args()
    if options.count < 1000 or options.frames < 1:
        parser.error("--count must be at least 1000, and --frames at least 1")

    print("| Program | Own cost, ms | With ten times the world | Draw calls | KB a frame |")
    print("|---|--:|--:|--:|--:|")
    for name, set_up in worlds.PROGRAMS.items():
        fills = [set_up(options.count), set_up(10 * options.count)]
        (small, _), (large, stats) = interleaved(fills, options.frames)
        cells = f"{small:.2f} | {large / small:.2f} | {stats.draw_calls} | {kilobytes(stats)}"
        print(f"| {name.replace('_', ' ').capitalize()} | {cells} |", flush=True)

    print("\n| A thousand calls | Own cost, ms | Over that of `draw` | Draw calls |")
    print("|---|--:|--:|--:|")
    results = interleaved(list(calls.PROGRAMS.values()), options.frames)
    for name, (cost, stats) in zip(calls.PROGRAMS, results, strict=True):
        print(f"| {name} | {cost:.2f} | {cost / results[0][0]:.1f} | {stats.draw_calls} |")


if __name__ == "__main__":
    main()

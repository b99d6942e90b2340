"""Small measurements of stillmesh alone: starting up, one `draw` call, and moving one instance."""

import subprocess
import sys
import time
from statistics import median

import numpy as np

import stillmesh as sm
from benchmarks.contestants.with_stillmesh import counters, mesh_of
from benchmarks.scenes import fields

IMPORT = """
import time, numpy
start = time.perf_counter()
import stillmesh
print(time.perf_counter() - start)
"""
FIRST_IMAGE = """
import time
start = time.perf_counter()
import stillmesh as sm
frame = sm.Frame()
frame.draw(sm.Mesh.sphere(color="orange"))
sm.Offscreen(640, 360).render(frame)
print(time.perf_counter() - start)
"""


def seconds_in_new_process(program, runs=5):
    command = [sys.executable, "-c", program]
    return median(float(subprocess.check_output(command)) for _ in range(runs))


def microseconds_a_draw(positions, rotation=None, scale=1, color=None):
    """The cost of the loop and the call, without planning."""
    mesh, times = sm.Mesh.box(), []
    for _ in range(9):
        frame = sm.Frame()
        start = time.perf_counter()
        if rotation is None:
            for position in positions:
                frame.draw(mesh, position)
        else:
            for position in positions:
                frame.draw(mesh, position, rotation, scale, color=color)
        times.append(time.perf_counter() - start)
    return median(times) / len(positions) * 1e6


def bytes_to_move_one_tree():
    world, scene = fields.forest(), sm.Scene()
    trees = scene.add_many(mesh_of(world.shapes[0]), world.positions)
    eye, target, near, far = world.view(0)
    row = int(np.linalg.norm(world.positions - (0, 0, -10), axis=1).argmin())

    def uploaded(screen):
        frame = sm.Frame(sm.Camera(eye, target, near=near, far=far))
        frame.draw(scene)
        return counters(screen.render(frame).stats)["uploaded_bytes"]

    with sm.Offscreen(160, 90) as screen:
        uploaded(screen)
        trees.update(rows=[row], positions=[(0, 0, -8)])
        return uploaded(screen)


def run():
    rows = fields.calls().positions.astype(np.float64)
    tuples = list(map(tuple, rows.tolist()))
    return {
        "import_ms": seconds_in_new_process(IMPORT) * 1000,
        "first_image_s": seconds_in_new_process(FIRST_IMAGE),
        "draw_tuple_us": microseconds_a_draw(tuples),
        "draw_numpy_row_us": microseconds_a_draw(list(rows)),
        "draw_placed_and_tinted_us": microseconds_a_draw(
            tuples, (0, 0.6, 0, 0.8), 1.5, (1, 0.5, 0)
        ),
        "move_one_bytes": bytes_to_move_one_tree(),
    }

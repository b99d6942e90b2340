"""Use batches, clouds, environments, lenses and controls over and over, each made afresh.

The last pictures must equal the first, and memory must stay level.
"""

import argparse
import time

import numpy as np
import psutil

import stillmesh as sm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=int, default=600)
seconds = parser.parse_args().seconds

SIZE, K = (32, 32), [[40, 0, 15.5], [0, 40, 15.5], [0, 0, 1]]
camera, process = sm.Camera((0, 2, 4), (0, 0, 0)), psutil.Process()
glass = sm.Mesh.sphere(0.5, material=sm.Material(transmission=1, roughness=0.2))
box = sm.Mesh.box(0.5, color="red")


def pictures_at(step):
    random, ui = np.random.default_rng(step), screen.poll().ui
    size = ui.slider(f"size {step}", 1, 4, 2)
    sky = sm.Environment(random.random((8, 16, 3)), azimuth=step)
    frame = sm.Frame(camera, lighting=sm.Lighting(environment=sky, eye_dome=1), background=sky)
    frame.draw(sm.Points(random.normal(size=(2000, 3)), size=size, budget=500), id=1)
    frame.draw(glass, (step % 5 / 5, 0, 1), id=2)
    screen.show(frame)
    lens = sm.Camera.from_intrinsics(
        K, SIZE, camera.world_to_camera, distortion=random.uniform(0, 0.1, 4), fisheye=step % 2 > 0
    )
    many = sm.Frame(camera)
    many.draw_many(box, random.normal(size=(step % 40 + 2, 3)), views=np.arange(step % 40 + 2))
    return (
        screen.render(frame, lens).color,
        screen.render(frame, previous=many, previous_camera=lens).flow,
        screen.scan(frame, np.eye(4), random.normal((0, 0, 9), size=(50, 3))).distances,
        screen.render_many(many, depth=True).depth,
    )


with sm.Offscreen(*SIZE) as screen:
    first, start, step, early = pictures_at(0), time.monotonic(), 0, 0
    while (elapsed := time.monotonic() - start) < seconds:
        step += 1
        pictures_at(step)
        if elapsed < seconds / 2:
            early = process.memory_info().rss
    grown = (process.memory_info().rss - early) / 1e6
    for last, expected in zip(pictures_at(0), first, strict=True):
        np.testing.assert_array_equal(last, expected)
print(f"{step:,} rounds; memory grew by {grown:.1f} MB over the second half")
assert first[0].std() > 10 and grown < 30

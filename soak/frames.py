"""Draw 140,000 tiny frames. The last must equal the first, and memory must stay level."""

import argparse

import numpy as np
import psutil

import stillmesh as sm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--frames", type=int, default=140_000)
count = parser.parse_args().frames

box, cloth, scene = sm.Mesh.box(color="red"), sm.Mesh.plane(), sm.Scene()
handle = scene.add(sm.Mesh.cone(0.5, 1))
camera, process = sm.Camera((0, 2, 4), (0, 0, 0)), psutil.Process()


def frame_at(step):
    handle.update((step % 7 / 4, 0, 0))
    with cloth.edit() as data:
        data.positions[:, 1] = step % 5 / 10
    frame = sm.Frame(camera)
    frame.draw(scene)
    frame.draw(cloth, (0, 0, 1))
    frame.draw(box, (-1, 0, 0), material=sm.Material(color=(1, 1, step % 1009 / 1009)))
    frame.text(str(step), (0, 0), size=8)
    return frame


with sm.Offscreen(32, 32) as screen:
    first = screen.render(frame_at(0)).color
    for step in range(1, count):
        screen.render(frame_at(step))
        if step == count // 4:
            early = process.memory_info().rss
    grown = (process.memory_info().rss - early) / 1e6
    np.testing.assert_array_equal(screen.render(frame_at(0)).color, first)
print(f"{count:,} frames; memory grew by {grown:.1f} MB over the last three quarters")
assert first.std() > 10 and grown < 10

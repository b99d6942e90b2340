"""Lenses, flow and lidar beside a pinhole frame with depth: python -m benchmarks.sensors"""

import statistics
import time
from itertools import pairwise

import numpy as np

import stillmesh as sm

SIZE, TURNS = (640, 480), 15
DISTORTION = [-0.28, 0.08, 0.0005, -0.0003, 0.0]
WIDE = [[190, 0, 319.5], [0, 190, 239.5], [0, 0, 1]]


def frames(count, objects, rich):
    """Things that stand around a moving camera, and ten that move. `rich` is PBR with shadows."""
    random, yard = np.random.default_rng(0), sm.Scene()
    finish = sm.Material(roughness=0.5) if rich else sm.Material()
    shapes = [make(material=finish) for make in (sm.Mesh.box, sm.Mesh.sphere, sm.Mesh.torus)]
    yard.add(sm.Mesh.plane(80, color="gray", material=finish))
    for id in range(1, objects + 1):
        angle, reach = random.uniform((0, 5), (2 * np.pi, 35))
        place = reach * np.sin(angle), 0.7, reach * np.cos(angle)
        yard.add(shapes[id % 3], place, color=random.uniform(0.3, 1, 3), id=id)
    lighting = sm.Lighting(sun=sm.Sun((-1, -1.5, -0.5), shadows=rich))
    for step in range(count):
        frame = sm.Frame(sm.Camera((step / 50, 1.7, 0), (0, 0.5, -9)), lighting=lighting)
        frame.draw(yard)
        frame.draw_many(shapes[1], [(n - 5 + step / 40, 2, -7) for n in range(10)])
        yield frame


def beams():
    up, around = np.meshgrid(
        np.radians(np.linspace(-22.5, 22.5, 64)), np.arange(1024) * np.pi / 512
    )
    return np.stack([np.cos(up) * np.sin(around), np.sin(up), np.cos(up) * np.cos(around)], axis=2)


def measure(objects, rich):
    """The median milliseconds of each job. They take turns, each on a screen of its own."""
    shown, directions, milliseconds = list(frames(TURNS + 3, objects, rich)), beams(), {}

    def through(screen, frame, matrix=None, **lens):
        own = frame.camera
        matrix = matrix or own.intrinsics(SIZE)
        camera = sm.Camera.from_intrinsics(matrix, SIZE, own.world_to_camera, **lens)
        screen.render(frame, camera, depth=True)

    def scan(screen, frame, _):
        matrix = np.eye(4)
        matrix[:3, 3] = frame.camera.position
        screen.scan(frame, matrix, directions)

    jobs = {
        "pinhole": lambda screen, frame, _: through(screen, frame),
        "distorted": lambda screen, frame, _: through(screen, frame, distortion=DISTORTION),
        "fisheye": lambda screen, frame, _: through(screen, frame, WIDE, fisheye=True),
        "flow": lambda screen, frame, before: screen.render(frame, depth=True, previous=before),
        "scan": scan,
    }
    screens = {name: sm.Offscreen(*SIZE) for name in jobs}
    for before, frame in pairwise(shown):
        for name, job in jobs.items():
            start = time.perf_counter()
            job(screens[name], frame, before)
            milliseconds.setdefault(name, []).append(1000 * (time.perf_counter() - start))
    for screen in screens.values():
        screen.close()
    return {name: statistics.median(times[2:]) for name, times in milliseconds.items()}


def table():
    rows = []
    for objects, rich in ((30, False), (1000, False), (300, True)):
        times = measure(objects, rich)
        base = times.pop("pinhole")
        rows.append(
            [
                f"{objects:,}" + ", PBR with shadows" * rich,
                f"{base:.1f}",
                *(f"{each / base:.2f}" for each in times.values()),
            ]
        )
    heading = ["Objects", "Pinhole, ms", *map(str.title, times)]
    lines = [heading, ["--:"] * len(heading), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


if __name__ == "__main__":
    print(table())

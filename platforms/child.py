"""The program that runs on another driver or Python: `child.py offscreen|window|threads`.

It first prints what it runs on. Then, for each line that names a scene and its samples, it draws
the scene and prints its pixels in base 64, or an error. Each answer is one line of JSON.
"""

import base64
import json
import platform
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import catalogue
import numpy as np

import stillmesh as sm

THREADS = 12
# The lime one shows the parent where a window is.
SCENES = {**catalogue.SCENES, "lime": lambda: sm.Frame(background="lime")}


def offscreen(frame, samples):
    with sm.Offscreen(*catalogue.SIZE, samples=samples) as screen:
        return screen.render(frame).color


def threads(frame, samples):
    """The picture of several threads that all open a screen at the same moment."""
    start = threading.Barrier(THREADS)

    def draw(_):
        start.wait()
        return offscreen(frame, samples)

    with ThreadPoolExecutor(THREADS) as pool:
        first, *others = pool.map(draw, range(THREADS))
    assert all(np.array_equal(first, other) for other in others), "the threads' pictures differ"
    return first


windows = {}


def window(frame, samples):
    """Leave the scene showing, for the parent to photograph."""
    if samples not in windows:
        while windows:
            windows.popitem()[1].close()
        windows[samples] = sm.Window(*catalogue.SIZE, samples=samples)
    for _ in range(3):  # a compositor may first tell the window its size
        windows[samples].show(frame)
    return b""


def main(mode):
    draw = {"offscreen": offscreen, "threads": threads, "window": window}[mode]
    # Listing devices starts the driver, which the threads must be the first to do.
    driver = sm.devices()[0].name if mode == "offscreen" else ""
    software = f"Python {platform.python_version()}, NumPy {np.__version__}"
    print(json.dumps({"about": f"{platform.system()}, {software}, {driver}"}), flush=True)
    for line in sys.stdin:
        scene, samples = line.split()
        try:
            pixels = draw(SCENES[scene](), int(samples))
            answer = {"pixels": base64.b64encode(pixels).decode()}
        except Exception as error:
            answer = {"error": repr(error)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

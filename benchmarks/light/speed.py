"""What an environment costs to make, and a frame of ToyCar.glb beside three.js's.

    python -m benchmarks.light.speed CORPUS/pbr

The frame needs Chromium, Playwright and `npm install` in benchmarks/. Both pages are in one
Chromium with four samples to a pixel, and take turns. Each is timed to the pixels read.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import chromium
import numpy as np

import stillmesh as sm
from benchmarks.light import fidelity
from stillmesh.world.environments.radiance import decode_radiance

HERE, SIZE = Path(__file__).parent, (640, 360)
MAKING = """
import re, sys, time, stillmesh as sm
start = time.process_time()
sm.Environment(sys.argv[1])
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(f"{time.process_time() - start:.2f} s of CPU time, {int(peak) / 1024:.0f} MB at most")
"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def time_environments(path, folder):
    light = decode_radiance(path.name, path.read_bytes())
    exponent = np.frexp(np.maximum(light.max(axis=2, keepdims=True), 1e-30))[1]
    texels = np.dstack([np.ldexp(light, 8 - exponent), exponent + 128]).astype(np.uint8)
    large = texels.repeat(4, axis=0).repeat(4, axis=1)
    header = "#?RADIANCE\n\n-Y {} +X {}\n".format(*large.shape).encode()
    (folder / "large.hdr").write_bytes(header + large.tobytes())
    for name, file in (("1k", path), ("4k", folder / "large.hdr")):
        print(f"A {name} environment: ", end="", flush=True)
        subprocess.run([sys.executable, "-c", MAKING, file], check=True)


def time_frames(corpus, case, folder, options):
    links = {"three": options.three, "index.html": HERE / "product.html"}
    links |= {"sky.hdr": corpus / case["environment"], "model.glb": corpus / case["file"]}
    for name, target in links.items():
        (folder / name).symlink_to(target.resolve())
    frame = fidelity.frame_of(corpus, case, sm.Environment(links["sky.hdr"]))
    times = {"stillmesh, in the page": [], "stillmesh, with Python": [], "three.js": []}
    with ExitStack() as stack:
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder))
        stack.enter_context(server)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        flags = chromium.SWIFTSHADER if options.swiftshader else chromium.MESA
        browser, screen = map(stack.enter_context, (chromium.launch(flags), sm.Browser(samples=4)))
        ours, theirs = (stack.enter_context(chromium.open_page(browser, SIZE)) for _ in range(2))
        ours.add_init_script(path=HERE.parent / "contestants/web/watch.js")
        ours.goto(screen.url)
        theirs.goto(f"http://127.0.0.1:{server.server_port}/")
        theirs.wait_for_function("globalThis.measure !== undefined")
        for number in range(-2, options.frames):
            position = np.multiply(case["camera"]["position"], 1 + number / 1000).tolist()
            camera = case["camera"] | {"position": position}
            ours.evaluate("bench.expectFrame({}, {})".format(*SIZE))
            start = time.perf_counter()
            screen.show(frame, sm.Camera(**camera))
            row = [ours.evaluate("bench.drawn"), 1000 * (time.perf_counter() - start)]
            row.append(theirs.evaluate("measure", camera))
            for column, value in zip(times.values(), row, strict=True):
                column.append(value)
    for name, column in times.items():
        print(f"{name}: {statistics.median(column[2:]):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--three", type=Path, default=HERE.parent / "node_modules/three")
    parser.add_argument("--frames", type=int, default=15)
    parser.add_argument("--swiftshader", action="store_true", help="and not the system's driver")
    options = parser.parse_args()
    (case,) = (each for each in fidelity.cases(options.folder) if each["id"] == "ToyCar")
    with tempfile.TemporaryDirectory() as folder:
        time_environments(options.folder / case["environment"], Path(folder))
        time_frames(options.folder, case, Path(folder), options)


if __name__ == "__main__":
    main()

"""Hold 20 viewers on one Browser, over loopback: 10 sound, 5 stalled and 5 that send rubbish.

    python soak/viewers.py --seconds 600

The program edits a mesh in every frame. The run fails if its memory, threads or descriptors grow,
or if a sound viewer is dropped or goes a tenth of the run without a frame.
"""

import argparse
import contextlib
import logging
import multiprocessing
import random
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from websockets.exceptions import ConnectionClosed

import stillmesh as sm

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from screens.web.rubbish import rubbish
from screens.web.stand_in import HELLO, StandIn, open_socket

SOUND, STALLED, FAULTY = 10, 5, 5
SPELLS = 10
VIEWER_HZ = 10
MOST_GROWTH_MB = 20


def watch(url, frames, number):
    with open_socket(url) as socket:
        viewer = StandIn(socket)
        while True:
            viewer.next_frame()
            frames[number] += 1
            viewer.say(type="turn", dx=1, dy=0)
            time.sleep(1 / VIEWER_HZ)


def stall(url, number):
    """It never reads. Every other one claims to have, so that its socket fills."""
    with open_socket(url, max_queue=1) as socket:
        viewer = StandIn(socket)
        while True:
            time.sleep(0.1)
            if number % 2:
                viewer.say(type="done", serial=2**40, gpu_ms=-1)


def babble(url, number):
    """It comes straight back whenever it is dropped."""
    chance = random.Random(number)
    while True:
        with contextlib.suppress(ConnectionClosed), open_socket(url, max_queue=None) as socket:
            StandIn(socket).say(**HELLO)
            while True:
                noise = chance.randbytes(chance.choice([9, 99_999]))
                socket.send(noise if chance.random() < 0.05 else rubbish(chance))
                time.sleep(0.1)


def audience(url, frames, trouble):
    """In a process of its own, so that the program's memory is the server's alone."""

    def start(target, *arguments):
        threading.Thread(target=target, args=(url, *arguments), daemon=True).start()

    for number in range(SOUND):
        start(watch, frames, number)
    trouble.wait()
    for number in range(STALLED):
        start(stall, number)
    for number in range(FAULTY):
        start(babble, number)
    multiprocessing.parent_process().join()


def play(web, mesh, world, seconds):
    end, shown = time.monotonic() + seconds, 0
    while time.monotonic() < end:
        with mesh.edit() as data:
            data.positions[0, 0] = random.random()
        frame = sm.Frame()
        frame.draw(world)
        frame.draw(mesh)
        # The labels repeat: new ones would fill each viewer's cache of layouts, 2 MB, all run long.
        frame.text(f"{web.poll().time % 10:.1f}", (10, 10))
        web.show(frame)
        shown += 1
        time.sleep(0.01)
    return shown / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=600)
    spell = parser.parse_args().seconds / SPELLS
    logging.getLogger("stillmesh").addFilter(lambda entry: "A browser could" not in entry.args[0])
    mesh, world = sm.Mesh.sphere(), sm.Scene()
    world.add_many(sm.Mesh.box(0.1), np.random.default_rng(0).normal(size=(2000, 3)))
    spawn, process = multiprocessing.get_context("spawn"), psutil.Process()
    frames, trouble, rows = spawn.RawArray("q", SOUND), spawn.Event(), []
    with sm.Browser() as web:
        viewers = spawn.Process(target=audience, args=(web.url, frames, trouble), daemon=True)
        viewers.start()
        while not all(frames) and viewers.is_alive():
            play(web, mesh, world, 0.5)
        print("viewers  program Hz  slowest sound viewer Hz      MB  threads  descriptors")
        for _ in range(1 + SPELLS):  # the first has the sound viewers alone, for comparison
            before = np.array(frames)
            rate = play(web, mesh, world, spell)
            slowest = (np.array(frames) - before).min() / spell
            held = process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()
            rows.append((len(web._session.viewers), rate, slowest, *held))
            print("{:7} {:11.1f} {:24.1f} {:7.1f} {:8} {:12}".format(*rows[-1]), flush=True)
            trouble.set()
        viewers.terminate()
    _, _, slowest, memory, threads, descriptors = np.transpose(rows)
    failures = {
        "a sound viewer was starved": slowest.min() == 0,
        "memory grew": memory[-1] > memory[SPELLS // 3] + MOST_GROWTH_MB,
        "threads piled up": threads[-1] > threads[0] + 2 * (STALLED + FAULTY),
        "descriptors piled up": descriptors[-1] > descriptors[0] + 2 * (STALLED + FAULTY),
    }
    sys.exit(", ".join(name for name, failed in failures.items() if failed) or 0)


if __name__ == "__main__":
    main()

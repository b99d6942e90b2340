"""The process of one contestant. It reads requests and writes replies, one JSON line each."""

import ctypes
import gc
import json
import mmap
import os
import pickle
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks import contestants
from benchmarks.harness.unit import unit_ms

MOST_FRAMES_A_ROUND = 30


def save_world(world, path):
    """Pickle a world with its arrays in a file beside it, which all workers then share."""
    spans = []
    with path.with_suffix(".arrays").open("wb") as file:

        def write(buffer):
            spans.append((file.tell(), file.write(buffer.raw())))
            file.write(bytes(-file.tell() % 16))

        body = pickle.dumps(world, protocol=5, buffer_callback=write)
    path.write_bytes(pickle.dumps((body, spans)))


def load_world(path):
    body, spans = pickle.loads(path.read_bytes())
    with path.with_suffix(".arrays").open("rb") as file:
        flags = mmap.MAP_SHARED | mmap.MAP_POPULATE
        arrays = memoryview(mmap.mmap(file.fileno(), 0, flags, mmap.PROT_READ))
    return pickle.loads(body, buffers=[arrays[start : start + length] for start, length in spans])


def private_bytes():
    """Memory in use by this process and its children, less what is mapped from files."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    me, total = psutil.Process(), 0
    for process in (me, *me.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total


def play_round(contestant, first, seconds, picture):
    """Draw frames from `first` on for about `seconds`, and save the first as `picture`."""
    samples, end = [], time.perf_counter() + seconds
    for index in range(first, first + MOST_FRAMES_A_ROUND):
        busy = time.thread_time()
        sample = contestant.measure(index)
        samples.append({**sample, "thread_ms": (time.thread_time() - busy) * 1000})
        if picture and index == first:
            np.save(picture, contestant.picture())
        if time.perf_counter() > end:
            break
    unit = {"unit_ms": unit_ms()}  # after the frames, so that it cools no cache of theirs
    return [sample | unit for sample in samples]


def main(source, scene, world_path, width, height):
    # Libraries print to standard output as they please, so replies get a copy of it to themselves.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    def reply(message):
        print(json.dumps(message), file=replies)

    try:
        kind = contestants.load(source, scene)
    except ModuleNotFoundError as error:
        return reply({"missing": error.name.split(".")[0]})
    world = load_world(Path(world_path))
    gc.freeze()  # the scene's data is not the contestant's, so collections should not walk it
    before = private_bytes()
    reply({})
    sys.stdin.readline()  # imports overlap with the others', but a timed set-up waits its turn

    start = time.perf_counter()
    contestant = kind(world, (int(width), int(height)))
    try:
        contestant.measure(0)
        reply({"setup_s": time.perf_counter() - start, "renderer": contestant.renderer})
        for line in sys.stdin:
            if request := json.loads(line):
                reply(play_round(contestant, **request))
            else:
                reply({"memory_bytes": private_bytes() - before})
    finally:
        contestant.close()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""A unit of CPU cost that slows down as the machine does: half a millisecond to one."""

import struct
import time

import numpy as np

POSITION, COLUMN = struct.Struct("3d"), np.linspace(0, 1, 3_000)


def work():
    """A little of what a frame does: Python that packs positions, and small NumPy calls."""
    pack, positions = POSITION.pack, bytearray()
    for x in range(4_000):
        positions += pack(x, 1.5, x)
    for _ in range(100):
        (COLUMN * 3).max()


def unit_ms():
    """The CPU time of the work, once it is in the caches."""
    times = []
    for _ in range(3):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return 1000 * min(times)

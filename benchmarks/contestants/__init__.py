"""One module per renderer. Each imports its library, so only its own process loads it."""

import importlib
import time

from benchmarks.scenes import APPLICATIONS


def load(source, scene):
    """The class that draws a scene, given the module:class that draws the plain ones."""
    module, name = source.split(":")
    folder = f"{__name__}.{scene}" if scene in APPLICATIONS else __name__
    return getattr(importlib.import_module(f"{folder}.{module}"), name)


class Contestant:
    """Built with `(world, size)`; then draws whichever frames it is asked for."""

    renderer = None  # the driver's name, where the contestant can tell

    def draw(self, index):
        """Draw a frame, wait for it and read it back. Return the counters that are known."""
        raise NotImplementedError

    def picture(self):
        """The last frame as (H, W, 3) uint8 sRGB, top row first. This is not timed."""
        raise NotImplementedError

    def measure(self, index):
        start = time.perf_counter()
        counters = self.draw(index)
        return {"ms": (time.perf_counter() - start) * 1000, **counters}

    def close(self):
        """Release what the end of the process would not."""

"""stillmesh's live page in headless Chromium, timed from recording in Python to the pixels read."""

import time
from pathlib import Path

import stillmesh as sm
from benchmarks.contestants import Contestant
from benchmarks.contestants.chromium import Page
from benchmarks.contestants.with_stillmesh import Recorder, counters

WATCHER = Path(__file__).parent / "web/watch.js"


class WebGl(Contestant):
    recording = Recorder

    def __init__(self, world, size):
        self.world, self.page = world, Page(size)
        self.screen = self.page.cleanup.enter_context(sm.Browser(samples=1))
        self.page.call("Page.addScriptToEvaluateOnNewDocument", source=WATCHER.read_text())
        self.page.open(self.screen.url)
        self.recorder = self.recording(world)

    def measure(self, index):
        self.page.evaluate("bench.expectFrame({}, {})".format(*self.page.size))
        start = time.perf_counter()
        frame = self.recorder.frame(index)
        recorded = time.perf_counter()
        self.screen.show(frame)
        page_ms = self.page.evaluate("bench.drawn")
        return {
            "ms": (time.perf_counter() - start) * 1000,
            "page_ms": page_ms,
            **counters(self.screen.stats, (recorded - start) * 1000),
        }

    def picture(self):
        return self.page.picture()

    def close(self):
        self.page.close()

"""Fly through a night city of over a million vertices, each uploaded once.

Space swaps the tour for a camera that you steer by dragging. Escape closes the window.

examples:
  stillmesh demo
  stillmesh demo --browser
  stillmesh demo -o city.jpg --size 1600x700
  stillmesh demo -o city.mp4 --duration 10
"""

from argparse import ArgumentParser, Namespace
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING

import stillmesh as sm
from stillmesh.cli import options
from stillmesh.cli.console import print_line
from stillmesh.cli.live import show_live
from stillmesh.cli.outputs import PICTURES, SAMPLES, VIDEOS, kind_of, record

if TYPE_CHECKING:
    from stillmesh.demo.world import City

_VIDEO_SECONDS = 5.0


def add_arguments(parser: ArgumentParser) -> None:
    options.add_screen(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="write a picture or a video instead"
    )
    options.add_size(parser)
    parser.add_argument(
        "--time", type=options.seconds, default=0, metavar="SECONDS", help="how far into the tour"
    )
    options.add_timing(parser, "the length of a video (default: 5)")


def run(arguments: Namespace) -> None:
    from stillmesh.demo.tour import camera_at
    from stillmesh.demo.world import City

    path, start = arguments.output, arguments.time
    if path is None:
        show_live("stillmesh", arguments, camera_at(0), _Flight(City("low"), start).advance)
        return
    is_video = kind_of(path, (*PICTURES, *VIDEOS)) in VIDEOS
    path.parent.mkdir(parents=True, exist_ok=True)
    city = City("high")

    def frame_at(time: float, stats: sm.Stats) -> sm.Frame:
        frame = city.frame(start + time, camera_at(start + time))
        _draw_counters(frame, city, stats)
        return frame

    if is_video:
        video = sm.VideoRecorder(path, *arguments.size, fps=arguments.fps)
        duration = arguments.duration or _VIDEO_SECONDS
        record(video, lambda time: frame_at(time, video.stats), duration, arguments.fps)
    else:
        with sm.Offscreen(*arguments.size, samples=SAMPLES) as screen:
            # The counters describe the frame before, and the very first uploads everything.
            for time in (-0.2, -0.1, 0):
                image = screen.render(frame_at(time, screen.stats))
        image.save(path)
    print_line(str(path))


class _Flight:
    """Makes the frames of the live demo, and measures their rate."""

    def __init__(self, city: "City", start: float) -> None:
        self._city, self._start = city, start
        self._touring = True
        self._stats = sm.Stats()
        self._drawn_at: deque[float] = deque(maxlen=20)

    def advance(self, tick: sm.Tick, stats: sm.Stats) -> sm.Frame:
        from stillmesh.demo.tour import camera_at

        self._touring ^= "space" in tick.pressed
        # A browser may skip frames, so count those drawn. The first few are slow with uploads.
        if stats is not self._stats and stats.draw_calls and not stats.geometry_bytes:
            self._drawn_at.append(tick.time)
        self._stats = stats
        time = self._start + tick.time
        frame = self._city.frame(time, camera_at(time) if self._touring else None)
        hint = "Space: steer it yourself" if self._touring else "Drag to look. Space: the tour"
        if len(times := self._drawn_at) > 1:
            hint = f"{(len(times) - 1) / (times[-1] - times[0]):.0f} fps    {hint}"
        _draw_counters(frame, self._city, stats, hint)
        return frame


def _draw_counters(frame: sm.Frame, city: "City", stats: sm.Stats, hint: str = "") -> None:
    rows = {
        "vertices in the city": f"{city.vertex_count:,}",
        "triangles drawn": f"{stats.triangles:,}",
        "objects culled": f"{stats.culled:,}",
        "draw calls": f"{stats.draw_calls:,}",
        "geometry uploaded": f"{stats.geometry_bytes:,} B",
    }
    frame.rect((16, 16), (264, 20 * (len(rows) + bool(hint)) + 20), (0, 0.01, 0.05, 0.6), radius=8)
    for number, (name, value) in enumerate(rows.items()):
        frame.text(name, (30, 28 + 20 * number), size=13, color="#a9b4d6")
        frame.text(value, (266, 28 + 20 * number), size=13, color="#ffe2b8", anchor="top-right")
    if hint:
        frame.text(hint, (30, 30 + 20 * len(rows)), size=11, color="#8590b4")

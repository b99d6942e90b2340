"""Look at a model in a window, or in a browser if there is no display.

controls:
  drag           turn; with Shift or the right button, pan
  wheel          zoom
  Space          pause or play
  Left, Right    switch clips
  Escape         close the window
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import stillmesh as sm
from stillmesh.cli import options
from stillmesh.cli.console import printable
from stillmesh.cli.showing import show_live
from stillmesh.cli.studio import Studio

_MOST_SHADOWED_TRIANGLES = 300_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=options.MODEL_HELP)
    options.add_size(parser)
    options.add_staging(parser)
    options.add_screen(parser)


def run(arguments: Namespace) -> None:
    studio = Studio(arguments.file, arguments, play=True)
    studio.shadows = studio.model.triangle_count <= _MOST_SHADOWED_TRIANGLES
    show_live(arguments.file.name, arguments, studio.camera, Player(studio).advance)


class Player:
    """Plays a model's clips as the keys say."""

    def __init__(self, studio: Studio) -> None:
        self._studio = studio
        self._time = studio.start
        self._paused = False

    def advance(self, tick: sm.Tick, _: object = None) -> sm.Frame | None:
        """The next frame, or None if the last one still holds."""
        studio, clips = self._studio, self._studio.model.animations
        if studio.clip is None:
            return None if tick.index else studio.frame(0)
        self._paused ^= "space" in tick.pressed
        if step := ("right" in tick.pressed) - ("left" in tick.pressed):
            studio.clip, self._time = (studio.clip + step) % len(clips), 0.0
        elif not self._paused:
            self._time += tick.dt
        elif "space" not in tick.pressed:
            return None
        frame = studio.frame(self._time)
        name = printable(clips[studio.clip].name or "Clip")[:80]
        keys = "Space plays" if self._paused else "Space pauses"
        keys += ", ← → switch clips" if len(clips) > 1 else ""
        frame.text(f"{name}  {studio.clip + 1}/{len(clips)}", (14, 12), color="#b8bfcc")
        frame.text(keys, (14, 36), size=12, color="#8a93a3")
        return frame

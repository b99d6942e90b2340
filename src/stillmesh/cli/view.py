"""Inspect a model in a window, or in a browser if there is no display.

The panel has a slider for each joint, and the clips. Click a part for its name and position.

controls:
  drag           turn; with Shift or the right button, pan
  wheel          zoom
  double click   focus on a point, or on the background to fit all
  Space          pause or play
  Left, Right    switch clips
  Escape         close the window
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from stillmesh.cli import options
from stillmesh.cli.inspector import Inspector
from stillmesh.cli.live import show_live
from stillmesh.cli.staging.studio import Studio

_MOST_SHADOWED_TRIANGLES = 300_000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help=options.MODEL_HELP)
    options.add_size(parser)
    options.add_studio(parser)
    options.add_screen(parser)


def run(arguments: Namespace) -> None:
    studio = Studio(arguments.file, arguments, play=True)
    studio.shadows = studio.model.triangle_count <= _MOST_SHADOWED_TRIANGLES
    advance = Inspector(studio, arguments.file.name).advance
    show_live(arguments.file.name, arguments, studio.camera, advance, studio.framed_bounds)

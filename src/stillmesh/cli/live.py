"""Running a command's frames in a window or a browser."""

import time
from argparse import Namespace
from collections.abc import Callable

import numpy as np

import stillmesh as sm

_IDLE_SECONDS = 1 / 120


def show_live(
    title: str,
    arguments: Namespace,
    start: sm.Camera,
    advance: "Callable[[sm.Tick, sm.Stats], sm.Frame | None]",
    bounds: np.ndarray | None = None,
) -> None:
    """Show what `advance` returns until the user stops it. A still picture is not drawn again.

    With `bounds`, each viewer starts as near as its own screen's shape shows all of that box.
    """
    from stillmesh.screens.loop import open_screen
    from stillmesh.screens.orbit import FittedStart
    from stillmesh.screens.screen import pace

    host, port = arguments.host, arguments.port
    browser = arguments.browser or port > 0 or host is not None
    with open_screen(title, browser=browser, host=host, port=port, size=arguments.size) as screen:
        screen.orbit_start = start if bounds is None else FittedStart.of(start, bounds)
        while screen.is_open:
            tick = screen.poll()
            if "escape" in tick.pressed and isinstance(screen, sm.Window):
                break
            if frame := advance(tick, screen.stats):
                screen.show(frame)
                pace(screen)
            else:
                time.sleep(_IDLE_SECONDS)

"""Running a command's frames in a window or a browser."""

import time
from argparse import Namespace
from collections.abc import Callable

import stillmesh as sm

_IDLE_SECONDS = 1 / 120


def show_live(
    title: str,
    arguments: Namespace,
    start: sm.Camera,
    advance: "Callable[[sm.Tick, sm.Stats], sm.Frame | None]",
) -> None:
    """Show what `advance` returns until the user stops it. A still picture is not drawn again."""
    from stillmesh.screens.loop import open_screen
    from stillmesh.screens.screen import pace

    browser = arguments.browser or arguments.port > 0
    with open_screen(title, browser=browser, port=arguments.port, size=arguments.size) as screen:
        screen.orbit_start = start
        while screen.is_open:
            tick = screen.poll()
            if "escape" in tick.pressed and isinstance(screen, sm.Window):
                break
            if frame := advance(tick, screen.stats):
                screen.show(frame)
                pace(screen)
            else:
                time.sleep(_IDLE_SECONDS)

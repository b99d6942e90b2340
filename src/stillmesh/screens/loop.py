"""The frame loop, for programs that do not write their own."""

import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from stillmesh.core.checks import as_count, require_choice
from stillmesh.errors import DeviceError
from stillmesh.recording.frame import Frame, set_pick_camera
from stillmesh.screens.screen import Screen, favour_speed, pace
from stillmesh.screens.tick import Tick, has_quit, known_camera

if TYPE_CHECKING:
    from stillmesh.screens.native.window import Window
    from stillmesh.screens.web.browser import Browser

WINDOW_SIZE = 1280, 720


def run(
    update: Callable[[Frame, Tick], object],
    *,
    screen: Screen | None = None,
    frames: int | None = None,
) -> None:
    """Call `update(frame, tick)` and show the frame, until the screen closes or `tick.quit()`.

    Args:
        screen: Where to show the frames; it is left open. The default is a window if there is a
            display, and otherwise a `Browser`, whose address is printed. The environment variable
            STILLMESH_SCREEN, "window" or "browser", overrides that choice.
        frames: Stop after this many.
    """
    if not callable(update):
        raise TypeError(f"update is {update!r:.60}, expected a function of a frame and a tick.")
    if not isinstance(screen, Screen | None):
        raise TypeError(f"screen is {screen!r:.60}, expected an open screen, such as sm.Window.")
    frames = None if frames is None else as_count(frames, "frames", 0)
    if sys.platform == "emscripten" and screen is None:
        from stillmesh.screens.web.pyodide import run_in_page

        run_in_page(update, frames)
        return
    with nullcontext(screen) if screen else open_screen(_program_name()) as shown:
        for index in count() if frames is None else range(frames):
            if index:
                if not shown.is_open:
                    break
                pace(shown)
            frame, tick = Frame(), shown.poll()
            if not shown.is_open:
                break
            set_pick_camera(frame, known_camera(tick))
            update(frame, tick)
            if shown.is_open:
                shown.show(frame)
            if has_quit(tick):
                break


def open_screen(
    title: str,
    *,
    browser: bool = False,
    host: str | None = None,
    port: int = 0,
    size: tuple[int, int] = WINDOW_SIZE,
) -> "Window | Browser":
    """A window where one can be opened, and otherwise a browser view whose address is printed."""
    wanted = "browser" if browser else os.environ.get("STILLMESH_SCREEN")
    if wanted:
        require_choice(wanted, "STILLMESH_SCREEN", ("window", "browser"))
    if wanted == "window" or (not wanted and has_display()):
        from stillmesh.screens.native.window import Window

        try:
            window = Window(*size, title=title)
            favour_speed(window)
            return window
        except DeviceError as error:
            if wanted:
                raise
            print(f"Showing this in a browser instead of a window. {error}", file=sys.stderr)
    from stillmesh.screens.web.browser import Browser

    web = Browser(host=host or "127.0.0.1", port=port, title=title)
    favour_speed(web)
    print(f"Open {web.url} in a browser. Ctrl-C stops.", flush=True)
    return web


def has_display() -> bool:
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform in ("darwin", "win32") or bool(named)


def _program_name() -> str:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(script).stem if script else "stillmesh"

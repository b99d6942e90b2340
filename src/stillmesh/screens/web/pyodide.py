"""The screen of a built site, where Pyodide runs the program in the page. See `client/site.js`.

The page steps a generator, once for each refresh. Under asyncio, Pyodide would run Python on a
switched WebAssembly stack, and Chromium's allocation sampler now and then crashes the tab on those.
"""

import importlib
import os
import sys
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from pyodide.ffi import create_proxy, to_js

from stillmesh.errors import DeviceError
from stillmesh.recording.frame import Frame, set_pick_camera
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.screens.tick import Tick, has_quit, known_camera
from stillmesh.screens.web.session import Session
from stillmesh.screens.web.web_screen import WebScreen

Update = Callable[[Frame, Tick], object]

_ONLY_THE_PAGE = "A built site draws only on its page. Call sm.run(update) and open no screen."
_ONLY_PYODIDE = "A built site has only the script's own modules and its Pyodide runtime's packages."


class Page(WebScreen):
    """A screen with one viewer, whose messages are function calls."""

    def __init__(self, bridge: Any) -> None:
        super().__init__((1, 1), DEFAULT_LIMITS)
        self._session = Session(self._input, DEFAULT_LIMITS, samples=4)
        self._favour_speed()
        self._viewer = self._session.join(
            lambda message: bridge.deliver(to_js(message)), compress=False
        )
        self.loops: deque[Iterator[None]] = deque()
        bridge.connect(create_proxy(self._viewer.receive))

    def play(self, update: Update, frames: int | None) -> Iterator[None]:
        for _ in count() if frames is None else range(frames):
            yield from self._wait_for_viewer()
            frame, tick = Frame(), self.poll()
            set_pick_camera(frame, known_camera(tick))
            update(frame, tick)
            self.show(frame)
            self._viewer.serve()
            if has_quit(tick):
                break
        while self._viewer.is_behind:
            yield from self._wait_for_viewer()
            self._viewer.serve()

    def _wait_for_viewer(self) -> Iterator[None]:
        yield
        # A viewer that is due after a resize or a drag gets a new frame, not the old one again.
        while not (self._viewer.wants_next_frame or self._viewer.is_due):
            yield


@cache
def _the_page() -> Page:
    try:
        return Page(importlib.import_module("_stillmesh_site"))
    except ModuleNotFoundError:
        raise DeviceError(
            "Under Pyodide, sm.run draws only in a site made by `stillmesh build`."
        ) from None


def run_in_page(update: Update, frames: int | None) -> None:
    """`sm.run` in a page, which cannot wait: the frames follow once the script has ended."""
    page = _the_page()
    page.loops.append(page.play(update, frames))


def run_script(script: str) -> Generator[None, None, str]:
    """Run a file as `python` would, then its frames. Returns what went wrong, or ""."""
    page, path = _the_page(), Path(script)
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    sys.argv = [path.name]
    namespace = vars(sys.modules["__main__"])
    namespace["__file__"] = script
    try:
        _execute(path, namespace)
        if not page.loops:
            return f"{path.name} ended without calling sm.run(update)."
        while page.loops:
            yield from page.loops.popleft()
    except SystemExit as exit:
        return f"{path.name} exited: {exit.code}" if exit.code else ""
    except BaseException as error:
        return _describe(error)
    return ""


def _execute(path: Path, namespace: dict[str, Any]) -> None:
    try:
        exec(compile(path.read_bytes(), path, "exec"), namespace)
    except SystemExit as exit:
        if exit.code:  # `sys.exit(main())` is an ordinary end, with the frames still to come
            raise


def _describe(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        # Pyodide's own advice is to call micropip, which a script that cannot wait cannot do.
        error.__notes__ = []
        needs_server = (error.name or "").startswith("websockets")
        error.add_note(_ONLY_THE_PAGE if needs_server else _ONLY_PYODIDE)
    elif isinstance(error, DeviceError):
        error.add_note(_ONLY_THE_PAGE)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [entry for entry in report.stack if entry.filename != __file__]
    # The message comes first, since a long traceback would push it off a small screen.
    lines = list(report.format())
    message = list(report.format_exception_only())
    return "".join(lines if lines == message else [*message, "\n", *lines])

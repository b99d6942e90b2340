"""The screen of a built site, where Pyodide runs the program in the page. See `web/site.js`."""

import asyncio
import importlib
import os
import sys
import traceback
from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from pyodide.ffi import can_run_sync, create_proxy, run_sync, to_js

from stillmesh.errors import DeviceError
from stillmesh.recording.frame import Frame
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.screens.tick import Tick
from stillmesh.screens.viewed_screen import ViewedScreen
from stillmesh.screens.viewer import Viewer

Update = Callable[[Frame, Tick], object]

_ONLY_THE_PAGE = "A built site draws only on its page. Call sm.run(update) and open no screen."
_ONLY_PYODIDE = "A built site has only the script's own modules and its Pyodide runtime's packages."


class Page(ViewedScreen):
    """A screen with one viewer, whose messages are function calls."""

    def __init__(self, bridge: Any) -> None:
        super().__init__((1, 1), DEFAULT_LIMITS, samples=4)
        self._favour_speed()
        self._bridge = bridge
        self._viewer = Viewer(self, lambda message: bridge.deliver(to_js(message)), compress=False)
        self._viewers.append(self._viewer)
        self._turn = asyncio.Lock()
        self.was_used = False
        self.unfinished: list[asyncio.Future[BaseException | None]] = []
        bridge.connect(create_proxy(self._viewer.receive))

    async def play(self, update: Update, frames: int | None) -> BaseException | None:
        """Return what `update` raises: a SystemExit that left a task would end the event loop."""
        async with self._turn:
            try:
                for _ in count() if frames is None else range(frames):
                    await self._wait_for_viewer()
                    frame, tick = Frame(), self.poll()
                    update(frame, tick)
                    self.show(frame)
                    self._viewer.serve()
                    if tick._quit:
                        break
                while self._viewer.is_behind:
                    await self._wait_for_viewer()
                    self._viewer.serve()
            except BaseException as error:
                return error
        return None

    async def _wait_for_viewer(self) -> None:
        await self._bridge.refresh()
        # A viewer that is due after a resize or a drag gets a new frame, not the old one again.
        while not (self._viewer.is_hungry or self._viewer.is_due):
            await self._bridge.refresh()


@cache
def _the_page() -> Page:
    try:
        return Page(importlib.import_module("_stillmesh_site"))
    except ModuleNotFoundError:
        raise DeviceError(
            "Under Pyodide, sm.run draws only in a site made by `stillmesh build`."
        ) from None


def run_in_page(update: Update, frames: int | None) -> None:
    """`sm.run` in a page. Where the browser cannot suspend Python, it returns before the frames."""
    page = _the_page()
    page.was_used = True
    playing = asyncio.ensure_future(page.play(update, frames))
    if not can_run_sync():
        page.unfinished.append(playing)
    elif error := run_sync(playing):
        raise error


async def run_script(script: str) -> str:
    """Run a file as `python` would, to the end of its frames. Returns what went wrong, or ""."""
    page, path = _the_page(), Path(script)
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    sys.argv = [path.name]
    namespace = vars(sys.modules["__main__"])
    namespace["__file__"] = script
    try:
        exec(compile(path.read_bytes(), script, "exec"), namespace)
        for playing in page.unfinished:
            if failure := await playing:
                raise failure
    except SystemExit as exit:
        return f"{path.name} exited: {exit.code}" if exit.code else ""
    except BaseException as error:
        return _describe(error)
    finally:
        for playing in page.unfinished:
            playing.cancel()
    return "" if page.was_used else f"{path.name} ended without calling sm.run(update)."


def _describe(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        needs_server = (error.name or "").startswith("websockets")
        error.add_note(_ONLY_THE_PAGE if needs_server else _ONLY_PYODIDE)
    elif isinstance(error, DeviceError):
        error.add_note(_ONLY_THE_PAGE)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [entry for entry in report.stack if entry.filename != __file__]
    return "".join(report.format())

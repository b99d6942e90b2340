"""Showing frames in a notebook's output, over the kernel's own channel."""

import contextvars
import sys
import threading
import time
from functools import partial
from typing import Any

from stillmesh.core.checks import as_count
from stillmesh.errors import import_extra
from stillmesh.planning.limits import Limits
from stillmesh.recording.frame import Frame
from stillmesh.recording.sealed import Recording
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.screens.web import bundle
from stillmesh.screens.web.threaded_session import ThreadedSession
from stillmesh.screens.web.viewer import Viewer, ViewerGone
from stillmesh.screens.web.viewer_messages import BadMessage
from stillmesh.screens.web.web_screen import WebScreen
from stillmesh.world.camera import Camera
from stillmesh.world.instances.snapshots import Drawable

_MOST_VIEWS = 16  # a page that crashes never says that its views have gone
_UNANSWERED_PERIOD = 0.1  # seconds between pairs of frames


class Notebook(WebScreen):
    """A screen in a notebook cell's output. It needs the `notebook` extra, but no port or OpenGL.

    It appears at its first `show`, and wherever it is a cell's last value. As with `Browser`,
    `show` never waits. After `close`, its last frame can still be seen and orbited.

    Args:
        height: In logical pixels. It is as wide as the cell.
        samples: For each pixel; 4 smooths edges.
        counters: Show each frame's counters in a corner.
    """

    def __init__(
        self,
        *,
        height: int = 400,
        samples: int = 4,
        counters: bool = False,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        height = as_count(height, "height")
        super().__init__((2 * height, height), limits)
        self._session: ThreadedSession = ThreadedSession(self._input, limits, samples, counters)
        anywidget = import_extra("anywidget", "notebook", "A notebook view")
        import traitlets  # comes with anywidget

        class View(anywidget.AnyWidget):  # type: ignore[name-defined, misc]
            """The widget, whose only state is its height."""

            _esm = bundle.script("screens/web/client/widget.js")
            height = traitlets.Int().tag(sync=True)

        self._widget = View(height=height)
        self._widget.on_msg(self._on_message)
        # ipykernel 7 hands a widget's messages to the shell that last sent on it, and this one may
        # be busy with a frame loop. So forget it, and always send as an answer to a view, which
        # JupyterLab gives a shell of its own.
        self._widget.comm.__dict__.pop("_reply_subshell_id", None)
        self._answering = contextvars.Context()
        self._views: dict[str, Viewer] = {}
        self._is_displayed = False
        self._appeared_in: int | None = None  # the cell whose `show` displayed it
        self._heard_on: int | None = None  # the thread that views' messages come on
        self._last_nudge = 0.0

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self._is_displayed = True
        data, metadata = self._widget._repr_mimebundle_(**options)
        return {**data, "text/plain": "<stillmesh view>"}, metadata

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if self._appeared_in is None or self._appeared_in != _running_cell():
            data, metadata = self._repr_mimebundle_()
            display(data, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
        self._appeared_in = None

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        # A kernel that reads messages on this thread reads none until the cell has ended.
        now = time.perf_counter()
        if self._heard_on == threading.get_ident() and now > self._last_nudge + _UNANSWERED_PERIOD:
            self._last_nudge = now
            for viewer in self._session.viewers.copy():
                viewer.stop_waiting()
        super()._show(recording, camera)
        if not self._is_displayed and (cell := _running_cell()) is not None:
            self._ipython_display_()
            self._appeared_in = cell

    def _close(self) -> None:
        self._dry_run = None

    def _on_message(self, _widget: Any, content: Any, _buffers: Any) -> None:
        """A widget's messages reach all its views, so each names the one it is from or for."""
        name = content.get("view") if isinstance(content, dict) else None
        if not isinstance(name, str) or len(name) > 64:
            return
        self._heard_on, self._answering = threading.get_ident(), contextvars.copy_context()
        viewer = self._views.pop(name, None) or self._session.join(partial(self._send, name))
        try:
            self._session.receive(viewer, content.get("text"))
        except BadMessage as error:
            self._session.leave(viewer)
            if "text" in content:  # a view says goodbye with none
                self._widget.send({"view": name, "refusal": str(error)})
            return
        self._views[name] = viewer
        if len(self._views) > _MOST_VIEWS:
            name = next(iter(self._views))
            self._session.leave(self._views.pop(name))
            refusal = f"Only {_MOST_VIEWS} copies of a view are live. Run the cell again."
            self._widget.send({"view": name, "refusal": refusal})

    def _send(self, name: str, message: bytes) -> None:
        if self._widget.comm is None:
            raise ViewerGone
        self._answering.copy().run(self._widget.send, {"view": name}, [message])


def view_of(what: Frame | Drawable) -> Any:
    """The display data of a new view that shows `what` for good."""
    frame = what
    if not isinstance(frame, Frame):
        drawable, frame = frame, Frame()
        frame.draw(drawable)
    with Notebook() as view:
        data, metadata = view._repr_mimebundle_()
        view.show(frame)
    return {**data, "text/plain": repr(what)}, metadata


def _running_cell() -> int | None:
    """The number of the cell that a notebook's kernel is running, or None outside of one."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return int(shell.execution_count) if shell and hasattr(shell, "kernel") else None

"""Showing frames in a notebook's output, over the kernel's own channel."""

import secrets
import threading
import time
import weakref
from functools import cache, partial
from typing import Any

from stillmesh.core.checks import as_count
from stillmesh.errors import import_extra
from stillmesh.planning.limits import Limits
from stillmesh.recording.frame import Frame
from stillmesh.recording.sealed import Recording
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.screens.web import bundle
from stillmesh.screens.web.jupyter.kernel import running_shell, tap_of
from stillmesh.screens.web.jupyter.outputs import Poster, displayed_in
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
        import_extra("anywidget", "notebook", "A notebook view")
        self._widget = _widget_class()(height=height, name=secrets.token_hex(8))
        self._poster = Poster()
        self._views: dict[str, Viewer] = {}
        self._is_displayed = False
        self._appeared_in: int | None = None  # the cell whose `show` displayed it
        self._heard_on: int | None = None  # the thread that views' messages come on
        self._last_nudge = 0.0
        # The kernel keeps every open widget, so nothing in that may keep this screen alive.
        hear = weakref.WeakMethod(self._hear)
        self._widget.on_msg(lambda _, content, __: (method := hear()) and method(content))
        self._tap = tap_of(running_shell())
        if self._tap:
            self._tap.listen(self._widget.model_id, self._hear)
        weakref.finalize(self, _dispose, self._widget, self._session).atexit = False

    def _repr_mimebundle_(self, **options: Any) -> Any:
        self._is_displayed = True
        displayed_in(running_shell()).add(self)
        data, metadata = self._widget._repr_mimebundle_(**options)
        return {**data, "text/plain": "<stillmesh view>"}, metadata

    def _ipython_display_(self) -> None:
        if self._appeared_in is None or self._appeared_in != _running_cell():
            self._display("<stillmesh view>")
        self._appeared_in = None

    def _display(self, text: str) -> None:
        from IPython.display import display

        data, metadata = self._repr_mimebundle_()
        display({**data, "text/plain": text}, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]
        if running_shell():
            self._poster.display()

    def _gather_input(self) -> None:
        if self._tap:
            self._tap.pump()
        super()._gather_input()

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        if self._tap:
            self._tap.pump()
        elif self._heard_on == threading.get_ident():
            self._stop_waiting()  # this kernel reads no answers until the cell has ended
        super()._show(recording, camera)
        if not self._is_displayed and (cell := _running_cell()) is not None:
            self._ipython_display_()
            self._appeared_in = cell

    def _stop_waiting(self) -> None:
        if (now := time.perf_counter()) > self._last_nudge + _UNANSWERED_PERIOD:
            self._last_nudge = now
            for viewer in self._session.viewers.copy():
                viewer.stop_waiting()

    def _close(self) -> None:
        self._dry_run = None

    def _hear(self, content: Any) -> None:
        """A widget's messages reach all its views, so each names the one it is from or for."""
        name = content.get("view") if isinstance(content, dict) else None
        if not isinstance(name, str) or len(name) > 64:
            return
        self._heard_on = threading.get_ident()
        if "poster" in content:
            self._poster.update(content["poster"])
        elif isinstance(texts := content.get("texts"), list):
            self._receive(name, texts)
        else:
            self._dismiss(name)
            if content.get("removed") is True and not self._views:
                displayed_in(running_shell()).discard(self)

    def _receive(self, name: str, texts: list[Any]) -> None:
        viewer = self._views.pop(name, None)
        viewer = self._views[name] = viewer or self._session.join(
            partial(_send, self._widget, name)
        )
        try:
            for text in texts:
                self._session.receive(viewer, text)
        except BadMessage as error:
            self._dismiss(name, str(error))
        if len(self._views) > _MOST_VIEWS:
            refusal = f"Only {_MOST_VIEWS} copies of a view are live. Run the cell again."
            self._dismiss(next(iter(self._views)), refusal)

    def _dismiss(self, name: str, refusal: str = "") -> None:
        if viewer := self._views.pop(name, None):
            self._session.leave(viewer)
        if refusal:
            self._widget.send({"view": name, "refusal": refusal})


def view_of(what: Frame | Drawable) -> Any:
    """The display data of a new view that shows `what` for good."""
    with Notebook() as view:
        data, metadata = view._repr_mimebundle_()
        view.show(_frame_of(what))
    return {**data, "text/plain": repr(what)}, metadata


def display_view(what: Frame | Drawable) -> None:
    """Like `view_of`, but it displays the view itself, with the picture that a saved file keeps."""
    frame = _frame_of(what)
    with Notebook() as view:
        view._display(repr(what))
        view.show(frame)


def _frame_of(what: Frame | Drawable) -> Frame:
    if isinstance(what, Frame):
        return what
    frame = Frame()
    frame.draw(what)
    return frame


@cache
def _widget_class() -> Any:
    import anywidget
    import traitlets  # comes with anywidget

    class View(anywidget.AnyWidget):
        """The widget. Frames and input go as messages, so its state is never more than this."""

        _esm = bundle.script("screens/web/client/widget.js")
        height = traitlets.Int().tag(sync=True)
        name = traitlets.Unicode().tag(sync=True)

    return View


def _send(widget: Any, name: str, message: bytes) -> None:
    if widget.comm is None:
        raise ViewerGone
    widget.send({"view": name}, [message])


def _dispose(widget: Any, session: ThreadedSession) -> None:
    for viewer in session.viewers.copy():
        session.leave(viewer)
    session.drop_frames()
    widget.layout.close()
    widget.close()


def _running_cell() -> int | None:
    """The number of the cell that a notebook's kernel is running, or None outside of one."""
    shell = running_shell()
    return int(shell.execution_count) if shell else None

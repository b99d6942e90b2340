"""Contexts that belong to a window, through glfw."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from stillmesh.errors import DeviceError
from stillmesh.screens.native.context import Context, ContextLost, is_forked, require_own_driver
from stillmesh.screens.native.system_gl import release_current

_INSTALL_GL = (
    "On Debian or Ubuntu, install it with: sudo apt install libgl1 libglx-mesa0 libgl1-mesa-dri"
    if sys.platform == "linux"
    else "Install a graphics driver that has it."
)
_NEEDS_MAIN_THREAD = sys.platform == "darwin"
# glfw may not destroy a window from another thread or inside a callback, where collection can run.
_abandoned: list["GlfwContext"] = []


def start_glfw() -> Any:
    """The glfw module, connected to the display. Others may share it, so it is never terminated."""
    require_own_driver()
    _require_main_thread()
    try:
        import glfw
    except ImportError as error:
        raise DeviceError(
            "The glfw library cannot be loaded. Install it with: pip install --force-reinstall glfw"
        ) from error
    with _complaints(glfw) as complaints:
        if not glfw.init():
            raise DeviceError(
                f"There is no display to open a window on ({'; '.join(complaints)}). "
                "Use sm.Browser or sm.Offscreen, or --browser on the command line."
            )
    return glfw


class GlfwContext(Context):
    """`opened` is given each new window, which is still hidden: a lost context takes its window."""

    def __init__(self, size: tuple[int, int], title: str, opened: Callable[[Any], None]) -> None:
        super().__init__()
        self.glfw = start_glfw()
        self.window: Any = None
        self._size, self._title, self._opened = size, title, opened
        self._callers_window: Any = None
        while _abandoned:
            _abandoned.pop().destroy()
        self.renew()

    def renew(self) -> None:
        _require_main_thread()
        glfw = self.glfw
        lost_size = self.window and glfw.get_window_size(self.window)
        self.destroy()
        hints = {
            glfw.CONTEXT_VERSION_MAJOR: 3,
            glfw.CONTEXT_VERSION_MINOR: 3,
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
            glfw.OPENGL_FORWARD_COMPAT: True,
            glfw.CONTEXT_ROBUSTNESS: glfw.LOSE_CONTEXT_ON_RESET,
            glfw.SCALE_TO_MONITOR: True,
            glfw.VISIBLE: False,
            # The window only receives a finished picture.
            **dict.fromkeys((glfw.ALPHA_BITS, glfw.DEPTH_BITS, glfw.STENCIL_BITS), 0),
        }
        restore = release_current()  # making a window makes its context current for a moment
        try:
            with _complaints(glfw) as complaints:
                glfw.default_window_hints()
                for hint, value in hints.items():
                    glfw.window_hint(hint, value)
                self.window = glfw.create_window(*self._size, self._title, None, None) or None
                glfw.default_window_hints()
        finally:
            release_current()
            restore()
        if not self.window:
            raise DeviceError(
                f"The display has no OpenGL 3.3 ({'; '.join(complaints)}). {_INSTALL_GL}"
            )
        if lost_size:
            glfw.set_window_size(self.window, *lost_size)
        self._opened(self.window)

    def destroy(self) -> None:
        if _is_wrong_thread():
            return self.abandon()
        window, self.window = self.window, None
        if window:
            self.glfw.destroy_window(window)

    def abandon(self) -> None:
        if not is_forked():
            _abandoned.append(self)

    def _make_current(self) -> None:
        if not self.window:
            raise ContextLost
        self._callers_window = self.glfw.get_current_context()
        with _complaints(self.glfw) as complaints:
            self.glfw.make_context_current(self.window)
        if complaints:
            raise ContextLost

    def _release(self) -> None:
        # glfw keeps its own note of what is current, which a caller who also uses it relies on.
        self.glfw.make_context_current(self._callers_window)
        release_current()


def hidden_context() -> Context:
    """A context for offscreen work where there is no EGL: on macOS and Windows."""
    return GlfwContext((16, 16), "stillmesh", lambda _: None)


def _is_wrong_thread() -> bool:
    """macOS ends a process that makes or destroys a window on any thread but the main one."""
    return _NEEDS_MAIN_THREAD and threading.current_thread() is not threading.main_thread()


def _require_main_thread() -> None:
    if _is_wrong_thread():
        raise DeviceError("On macOS a Window or Offscreen must be opened on the main thread.")


@contextmanager
def _complaints(glfw: Any) -> Iterator[list[str]]:
    """Collect glfw's errors, which would otherwise be warnings or go to the caller's handler."""
    messages: list[str] = []
    callers = glfw.set_error_callback(
        lambda _, text: messages.append(text.decode(errors="replace"))
    )
    try:
        yield messages
    finally:
        glfw.set_error_callback(callers)

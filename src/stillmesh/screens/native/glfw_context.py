"""Contexts that belong to a window, through glfw."""

import os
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
# glfw's start-up, window hints, window list and error callback are shared by the whole process,
# and it has no lock of its own.
_lock = threading.RLock()
# Contexts to destroy when the next one is opened. The garbage collector may run on another thread
# or inside a callback, where glfw must not destroy a window.
_abandoned: list["GlfwContext"] = []


def start_glfw() -> Any:
    """The glfw module, connected to the display. Others may share it, so it is never terminated."""
    require_own_driver()
    _require_main_thread()
    with _lock:
        glfw = _import_glfw()
        with _captured_errors(glfw) as errors:
            if not glfw.init():
                raise DeviceError(
                    f"There is no display to open a window on ({'; '.join(errors)}). "
                    "Use sm.Browser or sm.Offscreen, or --browser on the command line."
                )
    return glfw


def is_wayland(glfw: Any) -> bool:
    """Whether glfw is connected to a Wayland compositor."""
    if not hasattr(glfw, "get_platform"):  # GLFW 3.3 is built for one platform, which it names
        return b"Wayland" in glfw.get_version_string()
    return bool(glfw.get_platform() == glfw.PLATFORM_WAYLAND)


class GlfwContext(Context):
    """An OpenGL context together with the glfw window that owns it.

    Replacing a lost context replaces its window too, so `opened` is called with each new window,
    while that is still hidden.
    """

    def __init__(self, size: tuple[int, int], title: str, opened: Callable[[Any], None]) -> None:
        super().__init__()
        self.glfw = start_glfw()
        self.window: Any = None
        self._size, self._title, self._opened = size, title, opened
        self._callers_window: Any = None
        with _lock:
            while _abandoned:
                _abandoned.pop().destroy()
        self.renew()

    def renew(self) -> None:
        _require_main_thread()
        glfw = self.glfw
        lost_size = self.window and glfw.get_window_size(self.window)
        self.destroy()
        # A robust context reports driver resets, but some drivers refuse to make one.
        for robustness in (glfw.LOSE_CONTEXT_ON_RESET, glfw.NO_ROBUSTNESS):
            with _captured_errors(glfw) as errors:
                self.window = self._create_window(robustness)
            if self.window:
                break
        else:
            raise DeviceError(f"The display has no OpenGL 3.3 ({'; '.join(errors)}). {_INSTALL_GL}")
        if lost_size:
            glfw.set_window_size(self.window, *lost_size)
        self._opened(self.window)

    def destroy(self) -> None:
        if _is_wrong_thread():
            return self.abandon()
        window, self.window = self.window, None
        if window:
            with _captured_errors(self.glfw):  # on Windows, it may have ended with its thread
                self.glfw.destroy_window(window)

    def abandon(self) -> None:
        if not is_forked():
            _abandoned.append(self)

    def _create_window(self, robustness: int) -> Any:
        """A hidden window, or None if the driver refuses."""
        glfw = self.glfw
        hints = {
            glfw.CONTEXT_VERSION_MAJOR: 3,
            glfw.CONTEXT_VERSION_MINOR: 3,
            glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
            glfw.OPENGL_FORWARD_COMPAT: True,
            glfw.CONTEXT_ROBUSTNESS: robustness,
            glfw.SCALE_TO_MONITOR: True,
            glfw.VISIBLE: False,
            # The window only receives a finished picture.
            **dict.fromkeys((glfw.ALPHA_BITS, glfw.DEPTH_BITS, glfw.STENCIL_BITS), 0),
        }
        restore = release_current()  # making a window makes its context current for a moment
        try:
            glfw.default_window_hints()
            for hint, value in hints.items():
                glfw.window_hint(hint, value)
            return glfw.create_window(*self._size, self._title, None, None) or None
        finally:
            glfw.default_window_hints()
            release_current()
            restore()

    def _make_current(self) -> None:
        if not self.window:
            raise ContextLost
        self._callers_window = self.glfw.get_current_context()
        with _captured_errors(self.glfw) as errors:
            self.glfw.make_context_current(self.window)
        if errors:
            raise ContextLost

    def _release(self) -> None:
        # glfw tracks the current context itself, and a caller who also uses glfw relies on that.
        self.glfw.make_context_current(self._callers_window)
        release_current()


def hidden_context() -> Context:
    """A context for offscreen work on Windows, where every context needs a window."""
    return GlfwContext((16, 16), "stillmesh", lambda _: None)


def _import_glfw() -> Any:
    # The Linux wheel holds one library for X11 and one for Wayland, and picks on import by
    # XDG_SESSION_TYPE. That is unset in containers and WSL, and wrong under xvfb-run or ssh -X.
    variable = "PYGLFW_LIBRARY_VARIANT"
    displays = {"x11": "DISPLAY", "wayland": "WAYLAND_DISPLAY"}
    available = [variant for variant, name in displays.items() if os.environ.get(name)]
    chooses = len(available) == 1 and variable not in os.environ and "glfw" not in sys.modules
    if chooses:
        os.environ[variable] = available[0]
    try:
        import glfw
    except ImportError as error:
        raise DeviceError(
            "The glfw library cannot be loaded. Install it with: pip install --force-reinstall glfw"
        ) from error
    finally:
        if chooses:
            del os.environ[variable]
    return glfw


def _is_wrong_thread() -> bool:
    """macOS ends a process that makes or destroys a window on any thread but the main one."""
    return _NEEDS_MAIN_THREAD and threading.current_thread() is not threading.main_thread()


def _require_main_thread() -> None:
    if _is_wrong_thread():
        raise DeviceError("On macOS a Window must be opened on the main thread.")


@contextmanager
def _captured_errors(glfw: Any) -> Iterator[list[str]]:
    """Lock glfw and collect its errors, which would be warnings or go to the caller's handler."""
    messages: list[str] = []
    with _lock:
        callers = glfw.set_error_callback(
            lambda _, text: messages.append(text.decode(errors="replace"))
        )
        try:
            yield messages
        finally:
            glfw.set_error_callback(callers)

"""An OpenGL context that is current only while stillmesh uses it."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stillmesh.errors import DeviceError
from stillmesh.screens.native.system_gl import release_current

INSTALL_GL = (
    "On Debian or Ubuntu, install it with: sudo apt install libegl1 libopengl0 libgl1-mesa-dri"
    if sys.platform == "linux"
    else "Install a graphics driver that has OpenGL 3.3."
)
# The id of the process that loaded the driver. The driver's threads do not survive a fork, so a
# child that used it would hang.
_driver_process: list[int] = []


class ContextLost(DeviceError):
    """A context cannot be made current, as after a driver reset."""

    def __init__(self, message: str = f"The driver cannot use its context. {INSTALL_GL}") -> None:
        super().__init__(message)


def require_own_driver() -> None:
    """Raise `DeviceError` in a process that was forked after the driver was loaded."""
    if not _driver_process:
        _driver_process.append(os.getpid())
    elif _driver_process[0] != os.getpid():
        raise DeviceError(
            "OpenGL was already in use when this process was forked, and cannot work in it. "
            "Start workers with multiprocessing.get_context('spawn')."
        )


def is_forked() -> bool:
    """Whether this process was forked after the driver was loaded."""
    return bool(_driver_process) and _driver_process[0] != os.getpid()


class Context:
    """The base of the OpenGL contexts, with one subclass for each system interface."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    @contextmanager
    def current(self) -> Iterator[None]:
        """Make the context current on this thread, and restore the caller's afterwards."""
        require_own_driver()
        with self._lock:
            restore = release_current()
            try:
                self._make_current()
                try:
                    yield
                finally:
                    self._release()
            finally:
                restore()

    def renew(self) -> None:
        """Replace a context that was lost with an empty one."""
        raise NotImplementedError

    def destroy(self) -> None:
        """Free the context and all that it holds. Calling it again does nothing."""
        raise NotImplementedError

    def abandon(self) -> None:
        """Destroy the context of a screen that was dropped unclosed, from whatever thread."""
        if not is_forked():
            self.destroy()

    def _make_current(self) -> None:
        """Raises `ContextLost` if it is gone."""
        raise NotImplementedError

    def _release(self) -> None:
        raise NotImplementedError

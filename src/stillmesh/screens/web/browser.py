"""Showing frames live in web browsers."""

import os
import socket

from stillmesh.core.checks import as_count, require_type
from stillmesh.errors import DeviceError
from stillmesh.planning.limits import Limits
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.screens.web.access import AccessPolicy
from stillmesh.screens.web.server import Server
from stillmesh.screens.web.threaded_session import ThreadedSession
from stillmesh.screens.web.web_screen import WebScreen

_SIZE_UNWATCHED = 1280, 720


class Browser(WebScreen):
    """A screen that any number of browsers may watch at `url`. It needs no display and no OpenGL.

    `show` never waits: each viewer takes the newest frame when it is ready for one, at its own
    size and, if the frame has no camera, through an orbit camera of its own. `stats` is of the
    frame last sent to any viewer.

    Args:
        host: The interface to listen on. The default is reachable only from this machine.
        port: 0 takes any that is free.
        title: Of the page.
        samples: For each pixel; 4 smooths edges.
        counters: Show each frame's counters in a corner of the page.
        public_url: The address at which viewers reach a proxy in front of this server.
        token: The secret in `url`, in place of a new one for each run. With a fixed `port`, an
            open tab then follows the program when it is run again. It needs 16 characters if other
            machines can reach the server.
    """

    def __init__(
        self,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        title: str = "stillmesh",
        samples: int = 4,
        counters: bool = False,
        public_url: str | None = None,
        token: str | None = None,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        super().__init__(_SIZE_UNWATCHED, limits)
        self._session: ThreadedSession = ThreadedSession(self._input, limits, samples, counters)
        require_type(host, "host", str)
        require_type(title, "title", str)
        if (port := as_count(port, "port", 0)) > 65535:
            raise ValueError(f"port is {port}, expected 1 to 65535, or 0 for any that is free.")
        access = AccessPolicy(host, public_url, token)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            raise DeviceError(
                f"Cannot listen on {host!r}, port {port}: {error.strerror or error}. Check that "
                "the host is one of this machine's, or pass port=0 for any that is free."
            ) from error
        self._url = access.url(listener.getsockname()[1])
        self._process = os.getpid()
        self._server = Server(self._session, listener, access, title)

    @property
    def url(self) -> str:
        """The address to open. It holds a secret token: whoever has it can watch and send input."""
        return self._url

    def _require_open(self) -> None:
        super()._require_open()
        if os.getpid() != self._process:
            raise DeviceError(
                "This Browser's server stayed in the parent process. Open one in this process, or "
                'start workers with multiprocessing\'s "spawn" method.'
            )

    def _close(self) -> None:
        if os.getpid() != self._process:
            return
        try:
            self._session.flush(0.5)
        finally:
            self._server.close()
            super()._close()

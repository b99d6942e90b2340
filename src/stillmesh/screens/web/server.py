"""One port that serves the live page and its WebSocket, on a thread of its own."""

import asyncio
import base64
import hashlib
import logging
import socket
import threading
import time
import weakref
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import suppress
from functools import partial
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from stillmesh.screens.web import bundle
from stillmesh.screens.web.access import AccessPolicy
from stillmesh.screens.web.threaded_session import ThreadedSession
from stillmesh.screens.web.viewer import ViewerGone
from stillmesh.screens.web.viewer_messages import LONGEST_MESSAGE, BadMessage

_ENTRY = "screens/web/client/page.js"
_MOST_VIEWERS = 64
# A viewer that says more than this is left unread for the rest of the second.
_MESSAGES_PER_SECOND = 2000
_BYTES_PER_MESSAGE = 1024  # a longer one counts as several
_CLOSING_SECONDS = 0.5

# websockets logs a traceback for each port scan and each spare connection that a browser opens.
_QUIET = logging.Logger("stillmesh.server", logging.CRITICAL)


class Server:
    """Serves the page over HTTP, and joins each of its WebSockets to the session."""

    def __init__(
        self, session: ThreadedSession, listener: socket.socket, access: AccessPolicy, title: str
    ) -> None:
        self._session, self._access = session, access
        self._page = bundle.page(title, _ENTRY)
        self._started: Future[None] = Future()
        self._stopped: Future[bool] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._run(listener)), name="stillmesh server", daemon=True
        )
        self._thread.start()
        self._started.result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._stopped.set_result(True)

    async def _run(self, listener: socket.socket) -> None:
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        transports: weakref.WeakSet[asyncio.BaseTransport] = weakref.WeakSet()

        class Connection(ServerConnection):
            """Notes its transport, so that closing can end those that never sent a request."""

            def connection_made(self, transport: asyncio.BaseTransport) -> None:
                transports.add(transport)
                super().connection_made(transport)

        try:
            # Pings keep proxies from hanging up on a paused program. Their answers are not awaited:
            # on a slow link they would queue behind a large upload.
            server = await serve(
                self._serve_socket,
                sock=listener,
                process_request=self._answer_request,
                create_connection=Connection,
                compression=None,
                max_size=LONGEST_MESSAGE,
                ping_timeout=None,
                server_header=None,
                logger=_QUIET,
            )
        except BaseException as error:
            self._started.set_exception(error)
            return
        self._started.set_result(None)
        await self._stopping.wait()
        server.close(close_connections=False)
        code = CloseCode.SERVICE_RESTART if self._access.outlives_run else CloseCode.NORMAL_CLOSURE
        goodbyes = [_hang_up(c, code, "") for c in server.connections]
        await asyncio.gather(*goodbyes)
        for transport in list(transports):  # browsers open spare ones, and never ask for anything
            transport.close()
        await asyncio.sleep(0)

    def _answer_request(self, connection: ServerConnection, request: Request) -> Response | None:
        headers = request.headers
        refusal = self._access.refusal(
            request.path, headers.get_all("Host"), headers.get_all("Origin")
        )
        if refusal is None and len(self._session.viewers) >= _MOST_VIEWERS:
            refusal = HTTPStatus.SERVICE_UNAVAILABLE, f"There are {_MOST_VIEWERS} viewers already."
        if refusal:
            return connection.respond(refusal[0], refusal[1] + "\n")
        if "Upgrade" in headers:
            return None
        return Response(HTTPStatus.OK, "OK", _page_headers(len(self._page)), self._page)

    async def _serve_socket(self, connection: ServerConnection) -> None:
        viewer = self._session.join(partial(self._send, connection))
        heard, since = 0, time.monotonic()
        try:
            async for text in connection:
                self._session.receive(viewer, text)
                heard += 1 + len(text) // _BYTES_PER_MESSAGE
                if heard >= _MESSAGES_PER_SECOND:
                    await asyncio.sleep(since + 1 - time.monotonic())
                    heard, since = 0, time.monotonic()
        except ConnectionClosed:
            pass
        except BadMessage as error:
            await _hang_up(connection, CloseCode.POLICY_VIOLATION, str(error))
        except Exception as error:
            self._session.log_error("A viewer's message could not be acted on.", error)
        finally:
            self._session.leave(viewer)

    def _send(self, connection: ServerConnection, message: bytes) -> None:
        """Runs on the viewer's thread, and blocks for as long as its page does not read."""
        sending = _deliver(connection, message)
        try:
            sent = asyncio.run_coroutine_threadsafe(sending, self._loop)
            # What is handed to a loop in its last moments is never run, nor cancelled.
            wait((sent, self._stopped), return_when=FIRST_COMPLETED)
            delivered = sent.result(timeout=0)
        except (CancelledError, RuntimeError, TimeoutError):
            sending.close()
            delivered = False
        if not delivered:
            raise ViewerGone


async def _deliver(connection: ServerConnection, message: bytes) -> bool:
    """Returns False for a closed socket: a traceback would keep the viewer's planner alive."""
    try:
        await connection.send(message)
    except ConnectionClosed:
        return False
    return True


async def _hang_up(connection: ServerConnection, code: int, reason: str) -> None:
    """`close` alone would wait for a stalled viewer to read all that was sent to it."""
    with suppress(TimeoutError):
        await asyncio.wait_for(connection.close(code, reason), _CLOSING_SECONDS)
    connection.transport.abort()


def _page_headers(length: int) -> Headers:
    digest = base64.b64encode(hashlib.sha256(bundle.script(_ENTRY).encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src ws: wss:"
    )
    return Headers(
        {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": str(length),
            "Content-Security-Policy": policy,
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "Connection": "close",
        }
    )

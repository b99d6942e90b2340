"""Hearing widgets while a cell runs.

A kernel reads a widget's messages only between cells, and under Run All not even then, since they
queue behind the cells that wait. So this takes ours off ipykernel's shell socket as they arrive.
"""

import sys
import threading
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

Listener = Callable[[Any], None]
_MOST_UNANSWERED = 200


def running_shell() -> Any:
    """The IPython shell of a notebook's kernel, or None outside of one."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


@cache
def tap_of(shell: Any) -> "ShellTap | None":
    """None for kernels other than ipykernel, whose widgets are heard in the usual way."""
    stream = getattr(getattr(shell, "kernel", None), "shell_stream", None)
    return ShellTap(shell) if getattr(stream, "_recv_callback", None) else None


class ShellTap:
    """Stands before the kernel's handler of shell messages, and takes those of its listeners."""

    def __init__(self, shell: Any) -> None:
        self._kernel = kernel = shell.kernel
        self._listeners: dict[str, weakref.WeakMethod[Listener]] = {}  # by comm id
        self._lock = threading.Lock()
        self._cell = kernel.get_parent("shell")  # the request that is running, if any
        self._unanswered: list[dict[str, Any]] = []  # the headers of messages that were taken
        self._thread = threading.get_ident()
        shell.events.register("pre_execute", self._start_cell)
        shell.events.register("post_execute", self._end_cell)
        # pyzmq's `on_recv` can replace the handler, but cannot say what it was.
        self._pass_on = kernel.shell_stream._recv_callback
        kernel.shell_stream._recv_callback = self._receive

    def listen(self, comm_id: str, method: Listener) -> None:
        """Call a bound method with each custom message of a widget, while its object lives."""
        self._listeners[comm_id] = weakref.WeakMethod(
            method, lambda _: self._listeners.pop(comm_id, None)
        )

    def pump(self) -> None:
        """ipykernel 7 reads the socket on a thread of its own. Before that, a running cell must."""
        has_reader = getattr(self._kernel, "shell_channel_thread", None)
        if not has_reader and threading.get_ident() == self._thread:
            import zmq  # comes with ipykernel

            self._kernel.shell_stream.flush(zmq.POLLIN)  # which only queues the kernel's own

    def _start_cell(self) -> None:
        request = self._kernel.get_parent("shell")
        if request.get("msg_type") == "execute_request":  # other widgets' messages come here too
            self._cell = request

    def _end_cell(self) -> None:
        if self._kernel.get_parent("shell").get("msg_type") == "execute_request":
            with self._lock:
                self._cell = None
                self._answer()

    def _receive(self, frames: list[Any]) -> Any:
        session = self._kernel.session
        try:
            parts = session.feed_identities(frames, copy=False)[1]
            listener = self._listener_of(session.unpack(parts[1].bytes), parts[4])
        except (ValueError, LookupError, AttributeError, TypeError):
            listener = None  # the kernel reports a malformed message itself
        if listener is None:
            return self._pass_on(frames)
        message = session.deserialize(parts, copy=False)  # which checks its signature
        try:
            listener(message["content"]["data"].get("content"))
        finally:
            with self._lock:
                self._unanswered.append(message["header"])
                if not self._cell or len(self._unanswered) >= _MOST_UNANSWERED:
                    self._answer()
        return None

    def _listener_of(self, header: dict[str, Any], packed: Any) -> Listener | None:
        if header["msg_type"] != "comm_msg":
            return None
        content = self._kernel.session.unpack(packed.bytes)
        method = self._listeners.get(content["comm_id"])
        return method() if method and content["data"]["method"] == "custom" else None

    def _answer(self) -> None:
        """A page keeps each message until it is told "idle" for it, and then shows the kernel idle.

        So while a cell runs, answers go seldom and together, and are followed by "busy".
        """
        for header in self._unanswered:
            self._announce("idle", header)
        self._unanswered.clear()
        if self._cell:
            self._announce("busy", self._cell)

    def _announce(self, state: str, parent: dict[str, Any]) -> None:
        kernel = self._kernel
        kernel.session.send(kernel.iopub_socket, "status", {"execution_state": state}, parent)

"""How long the GPU took, asked without ever waiting for it."""

import ctypes
from collections import deque

from stillmesh.hosts.gl.api import gl

_MOST_PENDING = 4


class Timer:
    def __init__(self) -> None:
        self.milliseconds: float | None = None  # of the latest frame that has finished
        self._pending: deque[int] = deque()
        self._running = False

    def start(self) -> None:
        if not self._running and len(self._pending) < _MOST_PENDING:
            self._pending.append(int(gl.glGenQueries(1)[0]))
            gl.glBeginQuery(gl.GL_TIME_ELAPSED, self._pending[-1])
            self._running = True

    def stop(self) -> None:
        if self._running:
            gl.glEndQuery(gl.GL_TIME_ELAPSED)
            self._running = False

    def collect(self) -> None:
        pending = self._pending
        while pending and gl.glGetQueryObjectiv(pending[0], gl.GL_QUERY_RESULT_AVAILABLE):
            nanoseconds = ctypes.c_uint64()
            gl.glGetQueryObjectui64v(pending[0], gl.GL_QUERY_RESULT, ctypes.byref(nanoseconds))
            self.milliseconds = nanoseconds.value / 1e6
            gl.glDeleteQueries(1, [pending.popleft()])

    def delete(self) -> None:
        self.stop()
        while self._pending:
            gl.glDeleteQueries(1, [self._pending.pop()])

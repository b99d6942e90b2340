"""Measuring the GPU's time for a frame, without ever waiting for it."""

from collections import deque
from ctypes import byref, c_int, c_uint64

from stillmesh.hosts.gl.api import gl, unchecked

_QUERIES = 4


class Timer:
    """Times frames with a few reused queries. A frame that finds none free is not timed."""

    def __init__(self) -> None:
        self.milliseconds: float | None = None  # of the latest frame that has finished
        self._queries = [int(query) for query in gl.glGenQueries(_QUERIES)]
        self._free = self._queries.copy()
        self._pending: deque[int] = deque()
        self._running = False

    def start(self) -> None:
        if self._free and not self._running:
            self._pending.append(self._free.pop())
            unchecked.glBeginQuery(gl.GL_TIME_ELAPSED, self._pending[-1])
            self._running = True

    def stop(self) -> None:
        if self._running:
            unchecked.glEndQuery(gl.GL_TIME_ELAPSED)
            self._running = False

    def collect(self) -> None:
        """Take the results of the frames that have finished."""
        while self._pending:
            query, available, nanoseconds = self._pending[0], c_int(), c_uint64()
            unchecked.glGetQueryObjectiv(query, gl.GL_QUERY_RESULT_AVAILABLE, byref(available))
            if not available:
                return
            unchecked.glGetQueryObjectui64v(query, gl.GL_QUERY_RESULT, byref(nanoseconds))
            self.milliseconds = nanoseconds.value / 1e6
            self._free.append(self._pending.popleft())

    def delete(self) -> None:
        self.stop()
        gl.glDeleteQueries(len(self._queries), self._queries)

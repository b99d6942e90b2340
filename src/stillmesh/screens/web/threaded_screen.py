"""Serving each viewer on a thread of its own, so that neither `show` nor another viewer waits."""

import threading
import time
from collections.abc import Callable

from stillmesh.planning.limits import Limits
from stillmesh.recording.sealed import Recording
from stillmesh.screens.web.viewed_screen import ViewedScreen
from stillmesh.screens.web.viewer import Viewer, ViewerGone
from stillmesh.world.camera import Camera

_IDLE_SECONDS = 2.0  # after which a viewer's thread ends
_PERIOD_ALONE = 1 / 60
_LONGEST_PERIOD = 1 / 50  # longer than a 60 Hz viewer's, so that the viewer sets the pace


class ThreadedScreen(ViewedScreen):
    def __init__(
        self, size: tuple[int, int], limits: Limits, samples: int, counters: bool = False
    ) -> None:
        super().__init__(size, limits, samples, counters)
        self._lock = threading.RLock()
        self._viewer_moved = threading.Condition(self._lock)
        self._threads: dict[Viewer, tuple[threading.Thread, threading.Condition]] = {}
        self._busy: set[Viewer] = set()
        self._paced = 0.0

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        super()._show(recording, camera)
        with self._lock:
            for viewer in self._viewers:
                self._wake(viewer)

    def _pace(self) -> None:
        period = _LONGEST_PERIOD if self._viewers else _PERIOD_ALONE
        with self._lock:
            self._viewer_moved.wait_for(
                lambda: any(viewer.is_hungry for viewer in self._viewers),
                self._paced + period - time.perf_counter(),
            )
        self._paced = time.perf_counter()

    def _join(self, send: Callable[[bytes], None]) -> Viewer:
        viewer = Viewer(self, send)
        with self._lock:
            self._viewers.append(viewer)
        return viewer

    def _hear(self, viewer: Viewer, text: object) -> None:
        viewer.receive(text)
        with self._lock:
            self._wake(viewer)
            if viewer.is_hungry:
                self._viewer_moved.notify_all()

    def _leave(self, viewer: Viewer) -> None:
        with self._lock:
            if viewer in self._viewers:
                super()._leave(viewer)
            if viewer in self._threads:
                self._threads[viewer][1].notify()

    def _flush(self, seconds: float) -> None:
        """Give viewers a moment to be sent the newest frame."""
        with self._lock:
            self._viewer_moved.wait_for(
                lambda: not self._busy and not any(v.is_behind for v in self._viewers), seconds
            )

    def _wake(self, viewer: Viewer) -> None:
        if not viewer.is_due:
            return
        if viewer in self._threads:
            self._threads[viewer][1].notify()
            return
        due = threading.Condition(self._lock)
        thread = threading.Thread(
            target=self._serve, args=(viewer, due), name="stillmesh viewer", daemon=True
        )
        thread.start()
        self._threads[viewer] = thread, due

    def _serve(self, viewer: Viewer, due: threading.Condition) -> None:
        def has_news() -> bool:
            return viewer.is_due or viewer not in self._viewers

        while True:
            with self._lock:
                self._busy.discard(viewer)
                self._viewer_moved.notify_all()
                if not due.wait_for(has_news, _IDLE_SECONDS) or viewer not in self._viewers:
                    del self._threads[viewer]
                    return
                self._busy.add(viewer)
            try:
                viewer.serve()
            except ViewerGone:
                self._leave(viewer)
            except Exception as error:
                self._complain("A viewer could not be served.", error)

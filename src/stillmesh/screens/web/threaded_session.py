"""Serving each viewer on a thread of its own, so that neither `show` nor another viewer waits."""

import threading
import time
from collections.abc import Callable

from stillmesh.planning.limits import Limits
from stillmesh.recording.sealed import Recording
from stillmesh.screens.input import Input
from stillmesh.screens.web.session import Session
from stillmesh.screens.web.viewer import Viewer, ViewerGone
from stillmesh.world.camera import Camera

_IDLE_SECONDS = 2.0  # after which a viewer's thread ends
_PERIOD_ALONE = 1 / 60
_LONGEST_PERIOD = 1 / 50  # longer than a 60 Hz viewer's, so that the viewer sets the pace


class ThreadedSession(Session):
    """A session that plans and sends each viewer's frames on a thread of that viewer's own."""

    def __init__(self, input: Input, limits: Limits, samples: int, counters: bool = False) -> None:
        super().__init__(input, limits, samples, counters)
        self._lock = threading.RLock()
        self._progress = threading.Condition(self._lock)
        self._threads: dict[Viewer, tuple[threading.Thread, threading.Condition]] = {}
        self._busy: set[Viewer] = set()
        self._paced = 0.0

    def show(self, recording: Recording, camera: Camera | None, start: Camera | None) -> None:
        super().show(recording, camera, start)
        self._wake_all()

    def prepare(self, recording: Recording, camera: Camera | None, start: Camera | None) -> None:
        super().prepare(recording, camera, start)
        self._wake_all()

    def pace(self) -> None:
        period = _LONGEST_PERIOD if self.viewers else _PERIOD_ALONE
        with self._lock:
            self._progress.wait_for(
                lambda: any(viewer.wants_next_frame for viewer in self.viewers),
                self._paced + period - time.perf_counter(),
            )
        self._paced = time.perf_counter()

    def join(self, send: Callable[[bytes], None], *, compress: bool = True) -> Viewer:
        with self._lock:
            return super().join(send, compress=compress)

    def receive(self, viewer: Viewer, text: object) -> None:
        viewer.receive(text)
        with self._lock:
            for other in self.viewers if self.input.requests.controls else [viewer]:
                self._wake(other)  # one viewer's edit is news to all
            if viewer.wants_next_frame:
                self._progress.notify_all()

    def leave(self, viewer: Viewer) -> None:
        with self._lock:
            if viewer in self.viewers:
                super().leave(viewer)
            if viewer in self._threads:
                self._threads[viewer][1].notify()

    def flush(self, seconds: float) -> None:
        """Give viewers a moment to be sent the newest frame."""
        with self._lock:
            self._progress.wait_for(
                lambda: not self._busy and not any(v.is_behind for v in self.viewers), seconds
            )

    def _wake_all(self) -> None:
        with self._lock:
            for viewer in self.viewers:
                self._wake(viewer)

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
            return viewer.is_due or viewer not in self.viewers

        while True:
            with self._lock:
                self._busy.discard(viewer)
                self._progress.notify_all()
                if not due.wait_for(has_news, _IDLE_SECONDS) or viewer not in self.viewers:
                    del self._threads[viewer]
                    return
                self._busy.add(viewer)
            try:
                viewer.serve()
            except ViewerGone:
                self.leave(viewer)
            except Exception as error:
                self.log_error("A viewer could not be served.", error)

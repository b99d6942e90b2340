"""The state that all viewers of one web screen share. It has no socket and no thread."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from stillmesh.core.checks import as_count
from stillmesh.errors import Error, LimitError
from stillmesh.planning.limits import Limits
from stillmesh.planning.stats import Stats
from stillmesh.recording.sealed import Recording
from stillmesh.screens.input import Input
from stillmesh.screens.web.viewer import Viewer
from stillmesh.screens.web.viewer_input import ViewerInput
from stillmesh.world.camera import Camera

_MOST_LOGGED_ERRORS = 20
_MOST_PREPARED = 16


class SharedFrame(NamedTuple):
    """A frame that the program has shown or prepared, waiting for each viewer to take it."""

    number: int  # counted from 1
    recording: Recording
    camera: Camera | None
    orbit_start: Camera | None


class Session:
    """Holds the newest frame and the viewers. A viewer that is not ready skips frames."""

    def __init__(self, input: Input, limits: Limits, samples: int, counters: bool = False) -> None:
        self.input, self.limits = input, limits
        self.samples = as_count(samples, "samples")
        self.shows_counters = bool(counters)
        self.favours_speed = False  # whether viewers with no GPU do without multisampling
        self.viewers: list[Viewer] = []
        self.shown: SharedFrame | None = None
        self.prepared: tuple[SharedFrame, ...] = ()
        self.actor: ViewerInput | None = None  # the viewer that acted last, while it is here
        self.stats = Stats()
        self.has_passed_limits = False
        self._prepared_count = 0
        self._logged: set[str] = set()

    @property
    def leader(self) -> ViewerInput | None:
        """The viewer whose size and camera ticks have: the last to act, or else the newest."""
        sized = (viewer.input for viewer in self.viewers[::-1] if viewer.input.size)
        return self.actor or next(sized, None)

    def show(self, recording: Recording, camera: Camera | None, start: Camera | None) -> None:
        number = self.shown.number + 1 if self.shown else 1
        self.shown = SharedFrame(number, recording, camera, start)
        # Prepared frames wait for the first viewer, since a page usually opens after play starts.
        viewers = self.viewers.copy()
        if self.prepared and viewers and all(viewer.has_prepared for viewer in viewers):
            self.prepared = ()

    def prepare(self, recording: Recording, camera: Camera | None, start: Camera | None) -> None:
        self._prepared_count += 1
        frame = SharedFrame(self._prepared_count, recording, camera, start)
        self.prepared = (*self.prepared, frame)[-_MOST_PREPARED:]

    def pace(self) -> None:
        """Wait until the next frame is wanted."""

    def join(self, send: Callable[[bytes], None], *, compress: bool = True) -> Viewer:
        viewer = Viewer(self, send, compress=compress)
        self.viewers.append(viewer)
        return viewer

    def leave(self, viewer: Viewer) -> None:
        self.viewers.remove(viewer)
        viewer.close()
        if self.actor is viewer.input:
            self.actor = None
        self.update_pointer_lock()
        for name in viewer.input.keys:
            self.update_key(name)

    def update_key(self, name: str) -> None:
        self.input.key(name, any(name in viewer.input.keys for viewer in self.viewers.copy()))

    def update_pointer_lock(self) -> None:
        self.input.pointer_locked = any(
            viewer.input.holds_pointer for viewer in self.viewers.copy()
        )

    def log_error(self, text: str, error: Exception | None = None) -> None:
        """Log each text once. It is not raised, since one viewer must not end a long job."""
        self.has_passed_limits |= isinstance(error, LimitError)
        if text not in self._logged and len(self._logged) < _MOST_LOGGED_ERRORS:
            self._logged.add(text)
            unforeseen = None if isinstance(error, Error) else error
            logging.getLogger("stillmesh").error("%s", text, exc_info=unforeseen)

    def drop_frames(self) -> None:
        self.shown, self.prepared = None, ()

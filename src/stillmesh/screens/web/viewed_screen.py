"""What screens that are watched from pages have in common. It has no socket and no thread."""

import logging
from typing import NamedTuple, Self

from stillmesh.core.checks import as_count
from stillmesh.errors import Error, LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.writer import PacketWriter
from stillmesh.planning.limits import Limits
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.stats import Stats
from stillmesh.recording.overlay import Box
from stillmesh.recording.sealed import Recording
from stillmesh.screens.screen import DEFAULT_LIMITS, Screen
from stillmesh.screens.web.viewer import Viewer
from stillmesh.world.camera import Camera

_ANY_GPU = Capabilities(1 << 20, 1, software=True)  # where geometry takes the most room
_MOST_COMPLAINTS = 20


class Shown(NamedTuple):
    number: int  # counted from 1
    recording: Recording
    camera: Camera | None


class ViewedScreen(Screen):
    """Keeps the newest frame. Each viewer takes it when ready, or never if a newer comes first."""

    def __init__(
        self, size: tuple[int, int], limits: Limits, samples: int, counters: bool = False
    ) -> None:
        super().__init__(size, limits)
        self._samples = as_count(samples, "samples")
        self._favours_speed = False
        self._counters = bool(counters)
        self._shown: Shown | None = None
        self._viewers: list[Viewer] = []
        self._complaints: set[str] = set()
        # Checking a frame in `show` costs as much as uploading it. So it is done only for a program
        # that has set limits, or has been seen to pass them.
        self._checks_limits = limits != DEFAULT_LIMITS
        self._rehearsal: Residency | None = None

    def _favour_speed(self) -> Self:
        """Do without smoothing for viewers with no GPU, where it is most of a frame's time."""
        self._favours_speed = True
        return self

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        if self._checks_limits:
            self._rehearse(recording)
        self._shown = Shown(self._shown.number + 1 if self._shown else 1, recording, camera)

    def _close(self) -> None:
        self._shown = self._rehearsal = None

    def _leave(self, viewer: Viewer) -> None:
        self._viewers.remove(viewer)
        viewer.close()
        self._update_lock()
        for name in viewer.keys:
            self._update_key(name)

    def _update_key(self, name: str) -> None:
        self._input.key(name, any(name in viewer.keys for viewer in self._viewers.copy()))

    def _update_lock(self) -> None:
        self._input.pointer_locked = any(viewer.holds_pointer for viewer in self._viewers.copy())

    def _take_stats(self, stats: Stats) -> None:
        if not self._closed:
            self._stats = stats

    def _complain(self, text: str, error: Exception | None = None) -> None:
        """Tell the program's user, once. One viewer's trouble must not end a long job."""
        self._checks_limits |= isinstance(error, LimitError)
        if text not in self._complaints and len(self._complaints) < _MOST_COMPLAINTS:
            self._complaints.add(text)
            unforeseen = None if isinstance(error, Error) else error
            logging.getLogger("stillmesh").error("%s", text, exc_info=unforeseen)

    def _rehearse(self, recording: Recording) -> None:
        """Upload the frame to nowhere, which raises `LimitError` as a viewer's planner would."""
        residency, self._rehearsal = self._rehearsal or Residency(_ANY_GPU, self._limits), None
        residency.channel.stats, residency.channel.writer = Stats(), PacketWriter(lambda _: None, 0)
        images = [o.image.pixels for o in recording.overlays if isinstance(o, Box) and o.image]
        try:
            residency.admit([recorded.calls.content for recorded in recording.passes], images)
            residency.upload()
        finally:
            residency.let_go()
            del residency.channel.writer
        self._rehearsal = residency

"""The program's end of one page's canvas: its planner, size, orbit camera and pace.

It has no socket and no thread. Give it the page's messages with `receive`, and call `serve` when
`is_due`; the two may run on different threads.
"""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from stillmesh.errors import Error
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.planner import Planner
from stillmesh.planning.stats import Stats
from stillmesh.screens.orbit import Orbit
from stillmesh.screens.web import counters, wire
from stillmesh.screens.web.viewer_messages import BadMessage, read_message

if TYPE_CHECKING:
    from stillmesh.screens.web.viewed_screen import Shown, ViewedScreen

# Two, so that one frame is planned and carried while another is drawn.
_FRAMES_IN_FLIGHT = 2
_MOST_REPORTS = 4096
_LONGEST_LOG = 4000
_LARGEST_SIDE = 8192


class ViewerGone(Exception):
    """Raised by a `send` whose page will never get the message."""


class _Start:
    """All that lasts only until the page's context is lost."""

    def __init__(self, number: int, capabilities: Capabilities) -> None:
        self.number = number
        self.capabilities = capabilities
        self.planner: Planner | None = None
        self.encoder = wire.PacketEncoder(0)
        self.reports: dict[int, ShaderReport] = {}
        self.planned: object = None  # what the last frame was made from
        self.state: dict[str, Any] = {}  # what the page has been told
        self.planning_error = ""
        self.gpu_ms: float | None = None


class Viewer:
    """`send` may block, which holds back this viewer alone. Without `compress`, bytes are free."""

    def __init__(
        self, screen: "ViewedScreen", send: Callable[[bytes], None], *, compress: bool = True
    ) -> None:
        self._screen, self._send, self._compress = screen, send, compress
        self._lock = threading.Lock()
        self._start: _Start | None = None
        self._epoch = 0
        self._sent = self._done = 0  # serial numbers of frames
        self._size: tuple[int, int, float] | None = None  # pixels, and pixels to a logical pixel
        self._orbit = Orbit()
        self._is_orbiting = False
        self._orbit_moves = 0
        self.keys: frozenset[str] = frozenset()
        self.holds_pointer = False

    @property
    def is_due(self) -> bool:
        """Whether `serve` has anything to do."""
        start = self._start
        return start is not None and (bool(start.reports) or self._needs_frame(start))

    @property
    def is_behind(self) -> bool:
        """Whether it can draw, and has yet to take the newest frame."""
        start = self._start
        return start is not None and start.planned != self._wanted()

    @property
    def is_hungry(self) -> bool:
        """Whether it has taken the newest frame and could take another."""
        return self._start is not None and self._has_room() and not self.is_behind

    def receive(self, text: object) -> None:
        """Act on a message from the page. Raises `BadMessage` and nothing else."""
        kind, fields = read_message(text)
        with self._lock:
            getattr(self, f"_on_{kind}")(**fields)

    def stop_waiting(self) -> None:
        """Count the frames that were sent as drawn, for a page whose answers cannot get through."""
        self._done = self._sent

    def close(self) -> None:
        """Free its planner now. A dead connection's exceptions hold on to the viewer for long."""
        self._start = None

    def serve(self) -> None:
        """Pass on shader reports, and send the newest frame if the page is ready for it."""
        screen = self._screen
        with self._lock:
            start, shown, size = self._start, screen._shown, self._size
            if start is None:
                return
            reports, start.reports = start.reports, {}
            serial = 0
            if shown and size and self._needs_frame(start):
                self._sent = serial = self._sent + 1
                start.planned = shown.number, size, self._orbit_moves
        if start.planner and reports:
            start.planner.take_reports(reports.values())
        if shown and size and serial:
            samples = (
                1 if start.capabilities.software and screen._favours_speed else screen._samples
            )
            self._send_frame(start, shown, _output(size, start, samples), serial)
        elif news := self._news(start):
            self._send(wire.message({"start": start.number, **news}))

    def _has_room(self) -> bool:
        return self._size is not None and self._sent - self._done < _FRAMES_IN_FLIGHT

    def _wanted(self) -> object:
        shown = self._screen._shown
        return shown and (shown.number, self._size, self._orbit_moves)

    def _needs_frame(self, start: _Start) -> bool:
        return self._has_room() and self._wanted() not in (None, start.planned)

    def _send_frame(self, start: _Start, shown: "Shown", output: Output, serial: int) -> None:
        note: dict[str, Any] = {"start": start.number, "serial": serial}
        try:
            stats, packet = self._plan(start, shown, output)
        except ViewerGone:
            raise
        except Exception as error:
            kind = "" if isinstance(error, Error) else f"{type(error).__name__}: "
            start.planning_error = f"This frame cannot be shown. {kind}{error}"
            self._screen._complain(start.planning_error, error)
            self._send(wire.message({**note, **self._news(start)}))
            return
        start.planning_error, stats.gpu_ms = "", start.gpu_ms
        self._screen._take_stats(stats)
        note.update(epoch=self._epoch, size=output.size, **self._news(start))
        note["counters"] = counters.attributes(stats, shown.number)
        if self._screen._counters:
            note["legend"] = counters.legend(stats)
        self._send(start.encoder.encode(note, packet))

    def _plan(self, start: _Start, shown: "Shown", output: Output) -> tuple[Stats, bytearray]:
        """Send all of a frame's packets but the last, which goes with its counters."""
        if not (start.planner and start.planner.is_intact):
            with self._lock:
                self._epoch, start.reports = self._epoch + 1, {}
            start.planner = Planner(start.capabilities, self._screen._limits, self._epoch)
            start.encoder = wire.PacketEncoder(int(self._compress))
        planner, last, progress = start.planner, [], [0, 0]

        def sink(packet: bytearray) -> None:
            if wire.ends_frame(packet):
                last.append(packet)
                return
            progress[0] += len(packet)
            progress[1] = progress[1] or int(planner.pending_bytes)
            note = {"start": start.number, "epoch": self._epoch, "progress": progress}
            self._send(start.encoder.encode(note, packet))

        self._orbit.start_from(self._screen.orbit_start)  # which may be set after a page has come
        own = None if shown.camera else self._orbit.camera(shown.recording, output.size)
        self._is_orbiting = own is not None
        return planner.plan(shown.recording, shown.camera or own, output, sink).stats, last[0]

    def _news(self, start: _Start) -> dict[str, Any]:
        """The part of the page's state that it has not been told yet."""
        logs = start.planner.shader_errors if start.planner else []
        failures = [f"A shader did not compile.\n{log}" for log in logs]
        state = {
            "errors": "\n\n".join(filter(None, [start.planning_error, *failures])),
            "lock": self._screen._input.requests.pointer_lock,
        }
        told, start.state = start.state, state
        return {name: value for name, value in state.items() if told.get(name) != value}

    def _on_hello(self, version: int, start: int, **capabilities: Any) -> None:
        self._start, self._done = _Start(start, Capabilities(**capabilities)), self._sent

    def _on_lost(self) -> None:
        self._start = None

    def _on_failed(self, message: str) -> None:
        if self._start:
            self._screen._complain(
                f"A browser could not draw the frame: {message[:_LONGEST_LOG]!r}"
            )
        self._start = None

    def _on_size(self, width: int, height: int, scale: float) -> None:
        self._size = width, height, scale
        self._lead()

    def _on_done(self, serial: int, gpu_ms: float) -> None:
        self._done = max(self._done, min(serial, self._sent))
        if self._start:
            self._start.gpu_ms = None if gpu_ms < 0 else float(gpu_ms)

    def _on_report(self, epoch: int, group: int, error: str) -> None:
        if (start := self._start) and epoch == self._epoch:
            if len(start.reports) >= _MOST_REPORTS:
                raise BadMessage("This page reported on more shaders than it was sent.")
            if error or group not in start.reports:
                start.reports[group] = ShaderReport(group, error[:_LONGEST_LOG] or None)

    def _on_key(self, name: str, down: bool) -> None:
        self.keys = self.keys | {name} if down else self.keys - {name}
        self._lead()
        self._screen._update_key(name)

    def _on_move(self, x: float, y: float, dx: float, dy: float) -> None:
        self._lead()
        self._screen._input.move((float(x), float(y)), (dx, dy))

    def _on_lock(self, held: bool) -> None:
        self.holds_pointer = held
        self._screen._update_lock()

    def _on_wheel(self, notches: float) -> None:
        self._screen._input.scroll(notches)

    def _on_turn(self, dx: float, dy: float) -> None:
        self._steer(lambda height: self._orbit.turn(dx, dy, height))

    def _on_pan(self, dx: float, dy: float) -> None:
        self._steer(lambda height: self._orbit.pan(dx, dy, height))

    def _on_zoom(self, notches: float) -> None:
        self._steer(lambda _: self._orbit.zoom(notches))

    def _steer(self, move: Callable[[float], None]) -> None:
        if self._is_orbiting and self._size:
            move(self._size[1] / self._size[2])
            self._orbit_moves += 1

    def _lead(self) -> None:
        """Ticks have the size of the viewer that acted last, so that its pointer lies within it."""
        if self._size:
            width, height, scale = self._size
            self._screen._size = max(1, round(width / scale)), max(1, round(height / scale))


def _output(size: tuple[int, int, float], start: _Start, samples: int) -> Output:
    """A canvas too large for its GPU gets a smaller picture, which the browser stretches."""
    width, height, scale = size
    shrink = min(1, min(start.capabilities.max_size, _LARGEST_SIDE) / max(width, height))
    return Output(
        size=(max(1, round(width * shrink)), max(1, round(height * shrink))),
        scale=scale * shrink,
        samples=samples,
        present=True,
        delivery=Delivery.WIRE,
    )

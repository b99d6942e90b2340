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
from stillmesh.screens.shown import ShownFrame
from stillmesh.screens.web import counters, wire
from stillmesh.screens.web.panel_updates import PanelUpdates
from stillmesh.screens.web.viewer_input import ViewerInput
from stillmesh.screens.web.viewer_messages import BadMessage, read_message

if TYPE_CHECKING:
    from stillmesh.screens.web.session import Session, SharedFrame

# Two, so that one frame is planned and carried while another is drawn.
_FRAMES_IN_FLIGHT = 2
_MOST_ON_THE_WAY = 4  # more than are in flight, for a notebook that cannot hear its page
_MOST_REPORTS = 4096
_LONGEST_LOG = 4000
_LARGEST_SIDE = 8192


class ViewerGone(Exception):
    """Raised by a `send` whose page will never get the message."""


class _ContextState:
    """What a viewer holds for one WebGL context of its page, and drops when that is lost."""

    def __init__(self, number: int, capabilities: Capabilities, panel: PanelUpdates) -> None:
        self.panel = panel
        self.number = number
        self.capabilities = capabilities
        self.planner: Planner | None = None
        self.encoder = wire.PacketEncoder(0)
        self.reports: dict[int, ShaderReport] = {}
        self.planned: object = None  # what the last frame was made from
        self.is_arriving = False  # whether that frame left part of a cloud for the next to send
        self.state: dict[str, Any] = {}  # what the page has been told
        self.prepared = 0  # the number of the last frame that was prepared
        self.planning_error = ""
        self.gpu_ms: float | None = None


class Viewer:
    """Plans the session's frames for one canvas, and passes that canvas's input on.

    `send` may block, which holds back this viewer alone. `compress=False` suits a page in the same
    process, where bytes cost nothing.
    """

    def __init__(
        self, session: "Session", send: Callable[[bytes], None], *, compress: bool = True
    ) -> None:
        self._session, self._send, self._compress = session, send, compress
        self._lock = threading.Lock()
        self._context: _ContextState | None = None
        self._epoch = 0
        self._sent = self._done = 0  # serial numbers of frames
        self._size: tuple[int, int, float] | None = None  # pixels, and pixels to a logical pixel
        self.input = ViewerInput(session)
        self._steering = self.input.steering
        self._on_the_way: dict[int, ShownFrame] = {}  # sent but not yet on screen, by serial

    @property
    def is_due(self) -> bool:
        """Whether `serve` has anything to do."""
        context = self._context
        return context is not None and bool(
            context.reports
            or self._needs_frame(context)
            or self._unprepared(context)
            or (context.panel.is_due and self._has_room())
        )

    @property
    def has_prepared(self) -> bool:
        """Whether it can draw, and has taken every prepared frame."""
        context = self._context
        return context is not None and self._size is not None and not self._unprepared(context)

    @property
    def is_behind(self) -> bool:
        """Whether it can draw, and has yet to take the newest frame."""
        context = self._context
        return context is not None and context.planned != self._wanted()

    @property
    def wants_next_frame(self) -> bool:
        """Whether it has taken the newest frame and could take another."""
        return self._context is not None and self._has_room() and not self.is_behind

    def receive(self, text: object) -> None:
        """Act on a message from the page. Raises `BadMessage` and nothing else."""
        kind, fields = read_message(text)
        with self._lock:
            (getattr(self.input, f"on_{kind}", None) or getattr(self, f"_on_{kind}"))(**fields)

    def stop_waiting(self) -> None:
        """Count the frames that were sent as drawn, for a page whose answers cannot get through."""
        self._done = self._sent

    def close(self) -> None:
        """Free its planner now, since a dead connection's tracebacks may keep the viewer alive."""
        self._context, self._on_the_way, self._steering.on_screen = None, {}, None
        self._steering.release()

    def serve(self) -> None:
        """Pass on shader reports, and send the newest frame if the page is ready for it."""
        session = self._session
        self._send_prepared()
        with self._lock:
            context, shown, size = self._context, session.shown, self._size
            if context is None:
                return
            reports, context.reports = context.reports, {}
            serial = 0
            if shown and size and self._needs_frame(context):
                self._sent = serial = self._sent + 1
                context.planned = shown.number, size, self._steering.moves
                context.is_arriving = False
        if context.planner and reports:
            context.planner.take_reports(reports.values())
        if shown and size and serial:
            self._send_frame(context, shown, self._output(size, context), serial)
        elif news := self._news(context):
            self._send(wire.message({"start": context.number, **news}))

    def _unprepared(self, context: _ContextState) -> list["SharedFrame"]:
        frames = self._session.prepared if self._size else ()
        return [frame for frame in frames if frame.number > context.prepared]

    def _send_prepared(self) -> None:
        context, size = self._context, self._size
        if context and size:
            for frame in self._unprepared(context):
                context.prepared = frame.number
                output = self._output(size, context)._replace(prepare=True, present=False)
                self._send_frame(context, frame, output, serial=0)

    def _output(self, size: tuple[int, int, float], context: _ContextState) -> Output:
        """A canvas too large for its GPU gets a smaller picture, which the browser stretches."""
        width, height, scale = size
        shrink = min(1, min(context.capabilities.max_size, _LARGEST_SIDE) / max(width, height))
        unsmoothed = context.capabilities.software and self._session.favours_speed
        return Output(
            size=(max(1, round(width * shrink)), max(1, round(height * shrink))),
            scale=scale * shrink,
            samples=1 if unsmoothed else self._session.samples,
            present=True,
            delivery=Delivery.WIRE,
            gpu_ms=context.gpu_ms,
        )

    def _has_room(self) -> bool:
        return self._size is not None and self._sent - self._done < _FRAMES_IN_FLIGHT

    def _wanted(self) -> object:
        shown = self._session.shown
        return shown and (shown.number, self._size, self._steering.moves)

    def _needs_frame(self, context: _ContextState) -> bool:
        wanted = self._wanted()
        is_stale = wanted != context.planned or context.is_arriving
        return self._has_room() and wanted is not None and is_stale

    def _send_frame(
        self, context: _ContextState, shown: "SharedFrame", output: Output, serial: int
    ) -> None:
        note: dict[str, Any] = {"start": context.number, **({"serial": serial} if serial else {})}
        try:
            stats, packet = self._plan(context, shown, output, serial)
        except ViewerGone:
            raise
        except Exception as error:
            kind = "" if isinstance(error, Error) else f"{type(error).__name__}: "
            context.planning_error = f"This frame cannot be shown. {kind}{error}"
            self._session.log_error(context.planning_error, error)
            self._send(wire.message({**note, **self._news(context)}))
            return
        if output.prepare:
            self._send(context.encoder.encode({**note, "epoch": self._epoch}, packet))
            return
        context.planning_error, stats.gpu_ms = "", context.gpu_ms
        context.is_arriving = bool(context.planner and context.planner.is_arriving)
        self._session.stats = stats
        note.update(epoch=self._epoch, size=output.size, **self._news(context))
        note["counters"] = counters.attributes(stats, shown.number)
        if self._session.shows_counters:
            note["legend"] = counters.legend(stats)
        self._send(context.encoder.encode(note, packet))

    def _plan(
        self, context: _ContextState, shown: "SharedFrame", output: Output, serial: int
    ) -> tuple[Stats, bytearray]:
        """Send all of a frame's packets but the last, which goes with its counters."""
        if not (context.planner and context.planner.is_intact):
            with self._lock:
                self._epoch, context.reports = self._epoch + 1, {}
            context.planner = Planner(context.capabilities, self._session.limits, self._epoch)
            context.encoder = wire.PacketEncoder(int(self._compress))
        planner, last, progress = context.planner, [], [0, 0]

        def sink(packet: bytearray) -> None:
            if wire.ends_frame(packet):
                last.append(packet)
                return
            progress[0] += len(packet)
            progress[1] = progress[1] or int(planner.pending_bytes)
            note = {"start": context.number, "epoch": self._epoch, "progress": progress}
            self._send(context.encoder.encode(note, packet))

        if output.prepare:  # only a shown frame may start the viewer's orbit
            camera = shown.camera or Orbit(shown.orbit_start).camera(shown.recording, output.size)
        else:
            size = output.size[0] / output.scale, output.size[1] / output.scale
            seen = self._steering.look_at(shown.recording, shown.camera, shown.orbit_start, size)
            with self._lock:
                recent = [*self._on_the_way.items(), (serial, seen)][-_MOST_ON_THE_WAY:]
                self._on_the_way, camera = dict(recent), seen.camera
        return planner.plan(shown.recording, camera, output, sink).stats, last[0]

    def _news(self, context: _ContextState) -> dict[str, Any]:
        """The part of the page's state that it has not been told yet."""
        logs = context.planner.shader_errors if context.planner else []
        failures = [f"A shader did not compile.\n{log}" for log in logs]
        state = {
            "errors": "\n\n".join(filter(None, [context.planning_error, *failures])),
            "lock": self._session.input.requests.pointer_lock,
            "orbits": self._steering.is_orbiting,
            "place": self._steering.place,
        }
        told, context.state = context.state, state
        news = {name: value for name, value in state.items() if told.get(name) != value}
        with self._lock:
            newest = next(reversed(self._on_the_way.values()), self._steering.on_screen)
        return news | context.panel.take(newest)

    def _on_hello(self, version: int, start: int, **capabilities: Any) -> None:
        panel = PanelUpdates(self._session, self.input)
        self._context = _ContextState(start, Capabilities(**capabilities), panel)
        self._done = self._sent

    def _on_lost(self) -> None:
        self._context = None

    def _on_failed(self, message: str) -> None:
        if self._context:
            self._session.log_error(
                f"A browser could not draw the frame: {message[:_LONGEST_LOG]!r}"
            )
        self._context = None

    def _on_size(self, width: int, height: int, scale: float) -> None:
        self._size = width, height, scale
        self.input.resize((max(1, round(width / scale)), max(1, round(height / scale))))

    def _on_shown(self, serial: int) -> None:
        self._steering.on_screen = self._on_the_way.get(serial) or self._steering.on_screen
        self._on_the_way = {n: frame for n, frame in self._on_the_way.items() if n > serial}

    def _on_done(self, serial: int, gpu_ms: float) -> None:
        self._on_shown(serial)
        self._done = max(self._done, min(serial, self._sent))
        if self._context:
            self._context.gpu_ms = None if gpu_ms < 0 else float(gpu_ms)

    def _on_report(self, epoch: int, group: int, error: str) -> None:
        if (context := self._context) and epoch == self._epoch:
            if len(context.reports) >= _MOST_REPORTS:
                raise BadMessage("This page reported on more shaders than it was sent.")
            if error or group not in context.reports:
                context.reports[group] = ShaderReport(group, error[:_LONGEST_LOG] or None)

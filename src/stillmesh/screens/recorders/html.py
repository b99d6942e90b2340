"""Recording frames to a page that plays them by itself."""

import base64
import os
from pathlib import Path
from typing import Any

from stillmesh.core.checks import as_count, as_number, as_size, require_type
from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.planned import Planned
from stillmesh.planning.planner import Planner
from stillmesh.recording.sealed import Recording
from stillmesh.screens.orbit import FittedStart, Orbit
from stillmesh.screens.recorders.recorder import Recorder
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.screens.web import bundle, counters, wire
from stillmesh.world.camera import Camera, model_of

# Nobody knows where it will be played. WebGL2 promises 2048, but devices that have it take this.
_ANY_BROWSER = Capabilities(max_size=4096, max_samples=4)
_UNIT_BOX = [-1, -1, -1, 1, 1, 1]  # stands for the content of a frame of annotations alone
_ELEMENT = b'<script type="text/plain">%b</script>\n'


class HtmlRecorder(Recorder):
    """A screen that adds each frame to one HTML file, which plays offline. It needs no OpenGL.

    Its ticks are `1 / fps` apart. Unchanged geometry is stored once, and frames with no camera can
    be orbited. Frames go to `name.partial.html`, which takes the place of `path` on closing. A
    recording that is cut short keeps its frames, but never replaces an older file.

    Args:
        fps: Frames a second.
        size: (width, height) in logical pixels, for 2D, viewports and the shape of the picture.
        title: Of the page.
        samples: For each pixel; 4 smooths edges.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        fps: float = 30,
        size: tuple[int, int] = (1280, 720),
        title: str = "stillmesh",
        samples: int = 4,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        self._fps = as_number(fps, "fps", 0.01, 1000)
        super().__init__(as_size(size), limits, self._fps)
        require_type(title, "title", str)
        if max(self._size) > _ANY_BROWSER.max_size:
            raise ValueError(f"size is {self._size}, and a side can be {_ANY_BROWSER.max_size}.")
        self._samples = as_count(samples, "samples")
        self._orbit = Orbit()
        self._planner: Planner | None = None
        self._epoch = 0
        self._clip = 0, ""  # its number and name
        self._sent_state: dict[str, Any] = {}
        self._encoder = wire.PacketEncoder(2)
        self._open_output(Path(path), lambda partial: _PageFile(partial, title))

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        # After a frame that fails half way, the player is told to start again from nothing.
        planner, self._planner = self._planner, None
        if planner is None:
            self._epoch, self._sent_state, self._encoder = (
                self._epoch + 1,
                {},
                wire.PacketEncoder(2),
            )
            planner = Planner(_ANY_BROWSER, self._limits, self._epoch)
        try:
            messages = self._plan(planner, recording, camera)
        except LimitError:
            self._planner = planner if planner.is_intact else None
            raise
        self._record(messages)
        self._planner = planner

    def _plan(self, planner: Planner, recording: Recording, camera: Camera | None) -> list[bytes]:
        self._orbit.start_from(self.orbit_start)
        own = None if camera else self._orbit.camera(recording, self._size)
        passes = [p for p in recording.passes if not p.is_empty]
        # The player can steer only the first pass, so no other may share its camera.
        steerable = own is not None and all(p.camera for p in passes[1:]) and not passes[0].camera
        # A player moves one pinhole camera, and knows nothing of the faces of a lens.
        cameras = filter(None, (own, *(each.camera for each in passes)))
        steerable = steerable and not any(map(model_of, cameras))
        # Text is stored as pixels, so there are enough of them for a HiDPI screen.
        scale = 2 if 2 * max(self._size) <= _ANY_BROWSER.max_size else 1
        output = Output(
            size=(self._size[0] * scale, self._size[1] * scale),
            scale=scale,
            samples=self._samples,
            present=True,
            delivery=Delivery.REPLAY,
            steerable=steerable,
        )
        messages, last = [], []

        def sink(packet: bytearray) -> None:
            if wire.ends_frame(packet):
                last.append(packet)
            else:
                messages.append(self._encoder.encode({}, packet))

        planned = planner.plan(recording, camera or own, output, sink)
        self._stats = planned.stats
        is_plain = len(passes) <= 1 and not any(p.viewport for p in passes)
        state = {
            "fps": self._fps,
            "clip": self._clip,
            "size": output.size,
            "picture": (planned.picture, self._samples),
            "background": recording.background,
            "resizable": is_plain and not recording.overlays and recording.transparency != "exact",
            "orbit": _orbit_frame(own, planned, self.orbit_start) if own and steerable else None,
            "counters": counters.attributes(planned.stats, 0),
        }
        news = {name: value for name, value in state.items() if self._sent_state.get(name) != value}
        self._sent_state = state
        return [*messages, self._encoder.encode(news, last[0])]

    def _viewer_camera(self) -> Camera | None:
        return self._named_camera or self._orbit.current

    def _close(self) -> None:
        self._planner, self._encoder = None, wire.PacketEncoder(2)
        super()._close()


def start_clip(recorder: HtmlRecorder, name: str) -> None:
    """Put the frames that follow in a clip of their own, which the page offers by name."""
    recorder._clip = recorder._clip[0] + 1, name


def _orbit_frame(camera: Camera, planned: Planned, start: Camera | None) -> dict[str, Any] | None:
    """What the player needs to make camera blocks of its own."""
    view = planned.view
    if view is None:
        return None
    return {
        "position": camera.position,
        "target": camera.target,
        "up": camera.up,
        "lens": (view.lens.scale_x, view.lens.scale_y),
        "origin": view.origin.tolist(),
        "content": _UNIT_BOX if planned.content is None else planned.content.tolist(),
        "orthographic": view.orthographic,
        "isFraming": start is None,
        "subject": start.bounds.ravel().tolist() if isinstance(start, FittedStart) else None,
        "logDepth": bool(view.log_depth),
    }


class _PageFile:
    """Appends each message as an element after the player, so a truncated file still plays."""

    def __init__(self, path: Path, title: str) -> None:
        self._path = path
        self._head = bundle.page(title, "screens/web/client/player/player.js")

    def add(self, messages: list[bytes]) -> None:
        length = self._path.stat().st_size
        try:
            with self._path.open("ab") as file:
                file.write(b"" if length else self._head)
                file.writelines(_ELEMENT % base64.b64encode(message) for message in messages)
        except BaseException:
            os.truncate(self._path, length)  # the file holds whole frames only
            raise

    def finish(self) -> None:
        with self._path.open("ab") as file:
            os.fsync(file.fileno())  # before it takes the place of an older file

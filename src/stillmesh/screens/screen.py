"""What all screens have in common."""

from types import TracebackType
from typing import Self

from stillmesh.core.checks import require_type
from stillmesh.errors import DeviceError
from stillmesh.planning.limits import Limits, require_within
from stillmesh.planning.stats import Stats
from stillmesh.recording.frame import Frame, seal
from stillmesh.recording.sealed import Recording
from stillmesh.screens.input import Input
from stillmesh.screens.shown import ShownFrame
from stillmesh.screens.tick import Tick
from stillmesh.world.camera import Camera

DEFAULT_LIMITS = Limits()


class Screen:
    """Somewhere to show frames. Use it in a `with` block, or call `close`."""

    def __init__(self, size: tuple[int, int], limits: Limits, fps: float | None = None) -> None:
        require_type(limits, "limits", Limits)
        self._size = size  # in logical pixels
        self._limits = limits
        self._input = Input(None if fps is None else 1 / fps)
        self._stats = Stats()
        self._orbit_start: Camera | None = None
        self._named_camera: Camera | None = None  # that of the last frame shown, if it had one
        self._closed = False

    @property
    def is_open(self) -> bool:
        """False once it is closed, by the program or by its user."""
        return not self._closed

    @property
    def stats(self) -> Stats:
        """The counters of the last frame."""
        return self._stats

    @property
    def orbit_start(self) -> Camera | None:
        """Where a viewer's own camera starts, and which way is up for it; None frames the content.

        Assign it before the first frame. Screens that nobody can steer ignore it.
        """
        return self._orbit_start

    @orbit_start.setter
    def orbit_start(self, camera: Camera | None) -> None:
        require_type(camera, "orbit_start", Camera, optional=True)
        self._orbit_start = camera

    def show(self, frame: Frame, camera: Camera | None = None) -> None:
        """Show a frame. `camera` replaces that of its first pass."""
        self._show(self._accept_shown(frame, camera), camera)

    def prepare(self, frame: Frame, camera: Camera | None = None) -> None:
        """Compile and upload what a frame needs without showing it, so that play has no stall."""
        self._prepare(self._accept(frame, camera), camera)

    def poll(self) -> Tick:
        """The time and input since the last call."""
        self._require_open()
        self._gather_input()
        camera = self._viewer_camera() or self._named_camera or self._orbit_start
        return self._input.tick(self._size, camera)

    def close(self) -> None:
        """Free everything that the screen holds. Calling it again does nothing."""
        if not self._closed:
            self._closed = True
            self._stats = Stats()
            self._input.drop_frames()
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        raise NotImplementedError

    def _prepare(self, recording: Recording, camera: Camera | None) -> None:
        """Plan with `Output(prepare=True)`, on screens that have a host to compile on."""

    def _gather_input(self) -> None:
        """Report waiting events to `_input`, on screens that are not told of them."""

    def _viewer_camera(self) -> Camera | None:
        """The camera of the viewer that acted last, on screens that have viewers."""

    def _pace(self) -> None:
        """Called by `run` between frames, for screens whose `show` would let it spin."""

    def _favour_speed(self) -> object:
        """Give up multisampling on a software driver, on screens that show frames live."""

    def _close(self) -> None:
        raise NotImplementedError

    def _accept(self, frame: Frame, camera: Camera | None) -> Recording:
        self._require_open()
        require_type(frame, "frame", Frame)
        require_type(camera, "camera", Camera, optional=True)
        recording = seal(frame)
        # Planning counts them too, but only once it has spent memory on making them.
        require_within(
            self._limits, "instances", sum(p.calls.fewest_instances for p in recording.passes)
        )
        return recording

    def _accept_shown(self, frame: Frame, camera: Camera | None) -> Recording:
        """Also publish the tick's controls, and note the frame's camera for the next tick."""
        recording, requests = self._accept(frame, camera), self._input.requests
        self._named_camera = named = camera or recording.passes[0].camera
        requests.unframed = None if named else ShownFrame(recording, None, self._size)
        if requests.controls:
            requests.controls.publish()
        return recording

    def _require_open(self) -> None:
        if self._closed:
            raise DeviceError(f"This {type(self).__name__} is closed. Open a new one.")


def pace(screen: Screen) -> None:
    """Wait until the screen wants its next frame, so that a frame loop does not spin."""
    screen._pace()


def favour_speed(screen: Screen) -> None:
    """Give up multisampling on a software driver, where it is most of a frame's time."""
    screen._favour_speed()

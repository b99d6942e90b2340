"""The base of the screens whose viewers are web pages."""

from stillmesh.packet.capabilities import Capabilities
from stillmesh.planning.output import Output
from stillmesh.planning.planner import Planner
from stillmesh.planning.stats import Stats
from stillmesh.recording.sealed import Recording
from stillmesh.screens.screen import DEFAULT_LIMITS, Screen
from stillmesh.screens.web.session import Session
from stillmesh.world.camera import Camera

_ANY_GPU = Capabilities(1 << 20, 1, software=True)  # where geometry takes the most room


class WebScreen(Screen):
    """Hands frames to a `Session`, which a subclass makes and connects to its pages."""

    _session: Session
    _dry_run: Planner | None = None

    @property
    def stats(self) -> Stats:
        """The counters of the frame last sent to any viewer."""
        return self._stats if self._closed else self._session.stats

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        self._check_limits(recording, camera)
        self._session.show(recording, camera, self.orbit_start)

    def _prepare(self, recording: Recording, camera: Camera | None) -> None:
        self._check_limits(recording, camera)
        self._session.prepare(recording, camera, self.orbit_start)

    def _gather_input(self) -> None:
        if leader := self._session.leader:
            self._size = leader.size or self._size

    def _viewer_camera(self) -> Camera | None:
        leader = self._session.leader
        return leader.steering.camera if leader else None

    def _pace(self) -> None:
        self._session.pace()

    def _favour_speed(self) -> None:
        self._session.favours_speed = True

    def _close(self) -> None:
        self._dry_run = None
        self._session.drop_frames()

    def _check_limits(self, recording: Recording, camera: Camera | None) -> None:
        """Plan the frame for no host, which raises `LimitError` as a viewer's planner would.

        That costs as much as a real upload, so it is done only for a program that has set limits,
        or has been seen to pass them.
        """
        if self._limits == DEFAULT_LIMITS and not self._session.has_passed_limits:
            return
        if not (self._dry_run and self._dry_run.is_intact):
            self._dry_run = Planner(_ANY_GPU, self._limits, 0)
        camera = camera or recording.passes[0].camera or self.orbit_start
        self._dry_run.plan(recording, camera, Output(size=self._size), lambda _: None)

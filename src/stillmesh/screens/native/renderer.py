"""A planner joined to the OpenGL host, on one context."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from stillmesh.errors import DeviceError
from stillmesh.hosts.gl.host import ContextReset, Host
from stillmesh.packet.writer import Sink
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.planned import Planned
from stillmesh.planning.planner import Planner
from stillmesh.recording.sealed import Recording
from stillmesh.screens.native.context import Context, ContextLost, is_forked
from stillmesh.world.camera import Camera

if TYPE_CHECKING:
    from stillmesh.planning.tiling.splitting import TileGroup

_ResultT = TypeVar("_ResultT")
# It takes the planner, which is replaced whenever the context is.
_Plan = Callable[[Planner], Callable[[Output, Sink], Planned]]


class Renderer:
    """A frame that fails half way, like a lost context, leaves a host that holds nothing."""

    def __init__(self, context: Context, limits: Limits) -> None:
        self.context = context
        self._limits = limits
        self._lock = threading.RLock()
        self._epoch = 0
        self._gpu_ms: float | None = None
        try:
            with context.current():
                self._start()
        except BaseException:
            context.destroy()
            raise

    def render(
        self,
        recording: Recording,
        camera: Camera | None,
        output: Output,
        finish: Callable[[Host, Planned], _ResultT],
    ) -> _ResultT:
        """Draw a frame, then call `finish` while the context is still current."""
        return self._run(lambda planner: partial(planner.plan, recording, camera), output, finish)

    def render_tiles(
        self, group: "TileGroup", output: Output, finish: Callable[[Host, Planned], _ResultT]
    ) -> _ResultT:
        """Likewise for a group of views, as `Planner.plan_tiles` draws them."""
        return self._run(lambda planner: partial(planner.plan_tiles, group), output, finish)

    def _run(
        self, plan: _Plan, output: Output, finish: Callable[[Host, Planned], _ResultT]
    ) -> _ResultT:
        with self._lock:
            for _ in range(2):
                with suppress(ContextLost, ContextReset), self.context.current():
                    return self._render(plan, output, finish)
                self.host.abandon()
                self.planner.is_intact = False
                self.context.renew()
        raise DeviceError(
            "The GPU's context was lost, and lost again once rebuilt. Try again later."
        )

    def close(self) -> None:
        if is_forked():  # the context is the parent's
            return
        with self._lock:
            # Destroying the context frees whatever a failing driver would not.
            with suppress(DeviceError), self.context.current():
                self.host.delete()
            self.context.destroy()

    def _start(self) -> None:
        self._epoch += 1
        self.host = Host(self._epoch)
        self.planner = Planner(self.host.capabilities, self._limits, self._epoch)

    def _render(
        self, plan: _Plan, output: Output, finish: Callable[[Host, Planned], _ResultT]
    ) -> _ResultT:
        if not self.planner.is_intact:
            self.host.delete()
            self._start()
        host = self.host
        output = output._replace(read=host.read, gpu_ms=self._gpu_ms)
        try:
            planned = plan(self.planner)(output, host.execute)
        except BaseException:
            host.interrupt()
            raise
        if reports := host.take_reports():
            self.planner.take_reports(reports)
        result = finish(host, planned)
        planned.stats.gpu_ms = self._gpu_ms = host.gpu_milliseconds()
        return result

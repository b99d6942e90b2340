"""From a recorded frame to packets for one host."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from stillmesh.core.arrays import Array
from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.packet.writer import PacketWriter, Sink
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.passes.order import draw_passes
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.stats import Stats
from stillmesh.recording.framing import with_cameras
from stillmesh.recording.overlay import Box
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera


@dataclass(slots=True)
class Planned:
    stats: Stats
    picture: int  # the target that holds the colour image
    sensors: int  # the one with ids, depth and normals; 0 if not asked for
    view: View | None = None  # of the first pass that draws anything
    content: Array | None = None  # the (6,) box around what that pass draws


class Planner:
    """Plans for one host from the moment that host holds nothing.

    Every packet that it makes must be executed, in order. If `plan` raises while `is_intact` turns
    False, or the host loses its context, start again with a new planner, host and epoch.
    """

    def __init__(self, capabilities: Capabilities, limits: Limits, epoch: int) -> None:
        self.is_intact = True
        self.residency = Residency(capabilities, limits)
        self._epoch = epoch

    @property
    def pending_bytes(self) -> int:
        """How much geometry and texture the frame that is being planned uploads."""
        return self.residency.pending_bytes()

    @property
    def shader_errors(self) -> list[str]:
        return self.residency.programs.errors()

    def plan(
        self, recording: Recording, camera: Camera | None, output: Output, sink: Sink
    ) -> Planned:
        """Hand `sink` the frame's packets. `camera` replaces the first pass's."""
        start, stats, channel = time.perf_counter(), Stats(), self.residency.channel

        def timed(work: Callable[[Any], Any]) -> Callable[[Any], Any]:
            def run(argument: Any) -> Any:
                before = time.perf_counter()
                result = work(argument)
                stats.submit_ms += 1000 * (time.perf_counter() - before)
                return result

            return run

        channel.stats, channel.writer = stats, PacketWriter(timed(sink), self._epoch)
        # Drivers round other counts up in silence, and occlusion must read every sample there is.
        wanted = 1 if output.samples == 1 else max(4, 1 << (output.samples - 1).bit_length())
        samples = min(wanted, channel.capabilities.max_samples)
        output = replace(output, samples=samples, read=output.read and timed(output.read))
        try:
            planned = self._plan(recording, camera, output)
        finally:
            self.residency.let_go()
            del channel.writer
        stats.resident_meshes = len(self.residency.geometry.slot_of)
        stats.resident_bytes = self.residency.resident_bytes
        stats.plan_ms = 1000 * (time.perf_counter() - start) - stats.submit_ms
        return planned

    def take_reports(self, reports: Iterable[ShaderReport]) -> None:
        """Pass on what the host said of custom shaders, all of a frame's reports at once."""
        self.residency.programs.take_reports(reports)

    def _plan(self, recording: Recording, camera: Camera | None, output: Output) -> Planned:
        residency, channel = self.residency, self.residency.channel
        check_size(output.size, channel.capabilities)
        logical = output.size[0] / output.scale, output.size[1] / output.scale
        seen = with_cameras(recording, camera, logical)
        for recorded, _ in seen:
            if recorded.viewport:
                width, height = (round(side * output.scale) for side in recorded.viewport[2:])
                check_size((width, height), channel.capabilities)
        contents = [recorded.calls.content for recorded, _ in seen]
        overlays = recording.overlays if output.overlays else ()
        images = [o.image.pixels for o in overlays if isinstance(o, Box) and o.image]
        self.is_intact = False
        try:
            all_gpu_instances = residency.admit(contents, images)
        except LimitError:
            self.is_intact = True
            raise
        residency.upload()
        channel.stats.rejected = sum(content.rejected for content in contents)
        channel.stats.rejected += sum(
            gpu_instances.source.rejected for held in all_gpu_instances for gpu_instances in held
        )

        encoder = Encoder(residency)
        contexts = [
            PassContext(output, recording.culling, number, *seen[number], held)
            for number, held in enumerate(all_gpu_instances)
        ]
        planned = Planned(channel.stats, *draw_passes(encoder, output, recording, contexts))
        if contexts:
            planned.view, planned.content = contexts[0].view, contexts[0].content
        encoder.flush(ends_frame=True)
        self.is_intact = True
        return planned


def check_size(size: tuple[int, int], capabilities: Capabilities) -> None:
    if max(size) > capabilities.max_size:
        raise LimitError(
            f"The picture is {size[0]}x{size[1]}, and this GPU draws at most "
            f"{capabilities.max_size} pixels a side. Use a smaller size."
        )

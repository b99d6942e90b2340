"""From a recorded frame to packets for one host."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.packet.layout import CLEAR_COLOR, TargetKind
from stillmesh.packet.writer import PacketWriter, Sink
from stillmesh.planning.encoder import Encoder
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.overlay.drawing import draw_overlays
from stillmesh.planning.residency.link import Target
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.planning.stats import Stats
from stillmesh.planning.view import View
from stillmesh.planning.world_pass import WorldPass
from stillmesh.processing.arrays import Array
from stillmesh.recording.framing import with_cameras
from stillmesh.recording.overlay import Box
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera
from stillmesh.world.color import linear_rgba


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

    def plan(
        self, recording: Recording, camera: Camera | None, output: Output, sink: Sink
    ) -> Planned:
        """Hand `sink` the frame's packets. `camera` replaces the first pass's."""
        start, stats, link = time.perf_counter(), Stats(), self.residency.link

        def timed(work):  # type: ignore[no-untyped-def]
            def run(argument):  # type: ignore[no-untyped-def]
                before = time.perf_counter()
                result = work(argument)
                stats.submit_ms += 1000 * (time.perf_counter() - before)
                return result

            return run

        link.stats, link.writer = stats, PacketWriter(timed(sink), self._epoch)
        try:
            planned = self._plan(
                recording, camera, replace(output, read=output.read and timed(output.read))
            )
        finally:
            self.residency.let_go()
            del link.writer
        stats.resident_meshes = len(self.residency.geometry.slot_of)
        stats.resident_bytes = self.residency.resident_bytes
        stats.plan_ms = 1000 * (time.perf_counter() - start) - stats.submit_ms
        return planned

    def take_reports(self, reports: Iterable[ShaderReport]) -> None:
        """Pass on what the host said of custom shaders, all of a frame's reports at once."""
        self.residency.programs.take_reports(reports)

    def _plan(self, recording: Recording, camera: Camera | None, output: Output) -> Planned:
        residency, link = self.residency, self.residency.link
        check_size(output.size, link.capabilities)
        logical = output.size[0] / output.scale, output.size[1] / output.scale
        seen = with_cameras(recording, camera, logical)
        for recorded, _ in seen:
            if recorded.viewport:
                width, height = (round(side * output.scale) for side in recorded.viewport[2:])
                check_size((width, height), link.capabilities)
        contents = [recorded.calls.content for recorded, _ in seen]
        overlays = recording.overlays if output.overlays else ()
        images = [o.image.pixels for o in overlays if isinstance(o, Box) and o.image]
        self.is_intact = False
        try:
            holdings = residency.admit(contents, images)
        except LimitError:
            self.is_intact = True
            raise
        residency.upload()
        link.stats.rejected = sum(content.rejected for content in contents)
        link.stats.rejected += sum(holding.source.rejected for held in holdings for holding in held)

        encoder = Encoder(residency)
        samples = min(output.samples, link.capabilities.max_samples)
        passes = [
            WorldPass(
                encoder, recording, output, n, *seen[n], holdings[n], output.steerable and not n
            )
            for n in range(len(seen))
        ]
        for world in passes:
            world.find_visible(samples)
        whole = (0, 0, *output.size)
        picture = self._target(TargetKind.COLOR, output, samples)
        *color, alpha = linear_rgba(recording.background)
        encoder.begin(picture, whole, CLEAR_COLOR, (*(value * alpha for value in color), alpha))
        for world in passes:
            world.draw_color(picture, world.draw_shadows())
        if overlays:
            encoder.begin(picture, whole, 0)
            draw_overlays(encoder, overlays, output)
        link.writer.draw("resolve", picture)
        planned = Planned(link.stats, picture, 0)
        if passes:
            planned.view, planned.content = passes[0].view, passes[0].content
        if output.sensors or output.normals:
            kind = TargetKind.SENSOR_NORMALS if output.normals else TargetKind.SENSOR
            planned.sensors = self._target(kind, output, 1)
            encoder.begin(planned.sensors, whole, CLEAR_COLOR)
            for world in passes:
                world.draw_sensors(planned.sensors)
        if output.present:
            encoder.begin(0, whole, 0)
            encoder.use(residency.programs.simple("fill.vert", "present.frag"), 0, 0)
            encoder.command("state", 0, False, False, False, False)
            encoder.bind_texture(UNIT_OF["picture"], picture)
            link.writer.draw("fill")
        encoder.flush(ends_frame=True)
        self.is_intact = True
        return planned

    def _target(self, kind: TargetKind, output: Output, samples: int) -> int:
        # Images of several sizes are often taken in turn. A window has one size at a time.
        target = self.residency.scratch.get((kind, output.present or output.size), Target)
        target.shape(kind, output.size, samples)
        return target.id


def check_size(size: tuple[int, int], capabilities: Capabilities) -> None:
    if max(size) > capabilities.max_size:
        raise LimitError(
            f"The picture is {size[0]}x{size[1]}, and this GPU draws at most "
            f"{capabilities.max_size} pixels a side. Use a smaller size."
        )

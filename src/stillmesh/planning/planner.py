"""From a recorded frame to packets for one host."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.packet.writer import PacketWriter, Sink
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.visibility import Visibility
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.limits import Limits, require_within
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext, find_visibility
from stillmesh.planning.passes.order import draw_passes
from stillmesh.planning.planned import Planned
from stillmesh.planning.preparing import add_samples, find_samples
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.planning.stats import Stats
from stillmesh.recording.framing import with_cameras
from stillmesh.recording.overlay import Box
from stillmesh.recording.regions import CameraRegion
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, model_of

if TYPE_CHECKING:
    from stillmesh.planning.tiling.splitting import TileGroup

_has_effects = attrgetter("has_effects")


class Planner:
    """Plans for one host from the moment that host holds nothing.

    Every packet that it makes must be executed, in order. If `plan` raises while `is_intact` turns
    False, or the host loses its context, start again with a new planner, host and epoch.
    """

    def __init__(self, capabilities: Capabilities, limits: Limits, epoch: int) -> None:
        self.is_intact = True
        self.residency = Residency(capabilities, limits)
        self._limits, self._epoch = limits, epoch
        self._sources = SourceCache()
        self._visibility: list[Visibility] = []  # of the last frame, by pass

    @property
    def pending_bytes(self) -> int:
        """How much geometry and texture the frame that is being planned uploads."""
        return self.residency.pending_bytes

    @property
    def is_arriving(self) -> bool:
        """Whether the last frame left part of a cloud unsent, so that it must be planned again."""
        return self.residency.channel.is_arriving

    @property
    def shader_errors(self) -> list[str]:
        return self.residency.programs.errors()

    def plan(
        self, recording: Recording, camera: Camera | None, output: Output, sink: Sink
    ) -> Planned:
        """Hand `sink` the frame's packets. `camera` replaces the first pass's."""
        return self._run(partial(self._plan, recording, camera), output, sink)

    def plan_tiles(self, group: "TileGroup", output: Output, sink: Sink) -> Planned:
        """Hand `sink` the packets that draw a group of views, each of the output's size.

        If it raises `TooManyTiles` or `LimitError`, nothing has been sent.
        """
        return self._run(partial(self._plan_tiles, group), output, sink)

    def _run(self, plan: Callable[[Output], Planned], output: Output, sink: Sink) -> Planned:
        start, stats, channel = time.perf_counter(), Stats(), self.residency.channel

        def timed(work: Callable[[Any], Any]) -> Callable[[Any], Any]:
            def run(argument: Any) -> Any:
                before = time.perf_counter()
                result = work(argument)
                stats.submit_ms += 1000 * (time.perf_counter() - before)
                return result

            return run

        channel.stats, channel.writer = stats, PacketWriter(timed(sink), self._epoch)
        channel.delivery, channel.is_arriving = output.delivery, False
        # Drivers round other counts up in silence, and occlusion must read every sample there is.
        wanted = 1 if output.samples == 1 else max(4, 1 << (output.samples - 1).bit_length())
        samples = min(wanted, channel.capabilities.max_samples)
        output = output._replace(samples=samples, read=output.read and timed(output.read))
        try:
            planned = plan(output)
        finally:
            self.residency.let_go()
            self._sources.let_go()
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
        if output.beams is not None:
            seen = [(recorded, seen_by) for recorded, seen_by in seen if seen_by is camera]
        is_separate, separate = output.beams is not None or bool(output.previous), None
        for recorded, seen_by in seen:
            is_separate = is_separate or model_of(seen_by) is not None
            if recorded.viewport:
                width, height = (round(side * output.scale) for side in recorded.viewport[2:])
                check_size((width, height), channel.capabilities)
        self.is_intact = False
        sources, max_size = self._sources, channel.capabilities.max_size
        sources.start_frame()
        channel.frame = sources.frame
        try:
            if is_separate:
                from stillmesh.planning.lenses.compositing import Compositor
                from stillmesh.planning.lenses.lidar import LidarPasses

                kind = Compositor if output.beams is None else LidarPasses
                separate = kind(residency, sources, output, recording, seen)
                wholes, contexts = separate.wholes, separate.contexts
            else:
                wholes = contexts = [
                    PassContext(output, recording, number, *pair, sources, max_size)
                    for number, pair in enumerate(seen)
                ]
            instances = sum(p.source.count for context in wholes for p in context.placements)
            require_within(self._limits, "instances", instances)
            samples = self._admit(recording, contexts, output)
        except LimitError:
            self.is_intact = True
            raise
        residency.upload(self._sources.take_finished())
        for context, own in zip(contexts, samples, strict=False):
            if context.role == context.number:
                add_samples(context, own, residency)
        channel.stats.rejected = sum(context.rejected for context in wholes)
        encoder = Encoder(residency, output.delivery)
        if separate:
            planned = Planned(channel.stats, *separate.draw(encoder), separate=separate.passes)
        else:
            planned = Planned(channel.stats, *draw_passes(encoder, output, recording, contexts))
        if output.sensors:
            planned.regions = tuple(
                CameraRegion.from_bottom(each.camera, each.area, output.size) for each in wholes
            )
        if contexts:
            planned.view, planned.content = (
                contexts[0].visibility.view,
                contexts[0].visibility.content,
            )
        encoder.flush(ends_frame=True)
        if output.remembers:
            self._visibility = [] if output.prepare else [each.visibility for each in contexts]
        self.is_intact = True
        return planned

    def _plan_tiles(self, group: "TileGroup", output: Output) -> Planned:
        from stillmesh.planning.tiling.drawing import TilePass, draw_tiles
        from stillmesh.planning.tiling.layout import TooManyTiles
        from stillmesh.planning.tiling.pairs import TileSource
        from stillmesh.recording.views.flattening import flatten

        residency, sources, channel = self.residency, self._sources, self.residency.channel
        flat = flatten([each.calls for each in group.passes], group.views)
        self.is_intact = False
        sources.start_frame()
        channel.frame = sources.frame
        try:
            source, max_size = sources.tiled(TileSource), channel.capabilities.max_size
            tiles = TilePass.of(group, flat, source, output.size, max_size)
            residency.admit(sources.in_use, [tiles.pass_needs()], tiles.images())
        except (TooManyTiles, LimitError):
            self.is_intact = True
            raise
        residency.upload(sources.take_finished())
        channel.stats.rejected, channel.stats.culled = flat.rejected, tiles.seen.culled
        encoder = Encoder(residency, output.delivery)
        targets = draw_tiles(encoder, output, tiles)
        encoder.flush(ends_frame=True)
        self.is_intact = True
        return Planned(channel.stats, *targets, tiling=tiles.seen.tiling)

    def _admit(
        self, recording: Recording, contexts: list[PassContext], output: Output
    ) -> list[list[Selection]]:
        """Find what each pass sees, and check that it fits. Nothing is sent."""
        sources = self._sources
        samples = find_samples(contexts, sources) if output.prepare else []
        find_visibility(
            contexts, sources, self._visibility if output.remembers and not output.prepare else []
        )
        overlays = recording.overlays if output.overlays else ()
        images = {o.image.pixels for o in overlays if isinstance(o, Box) and o.image}
        if recording.scenery or any(map(_has_effects, contexts)):
            from stillmesh.planning.effects.scenery import images_for

            images |= images_for(recording.scenery, [context.lighting for context in contexts])
        needs = [context.needs() for context in contexts]
        self.residency.admit(sources.in_use, needs, sorted(images, key=lambda each: each.id))
        return samples


def check_size(size: tuple[int, int], capabilities: Capabilities) -> None:
    if max(size) > capabilities.max_size:
        raise LimitError(
            f"The picture is {size[0]}x{size[1]}, and this GPU draws at most "
            f"{capabilities.max_size} pixels a side. Use a smaller size."
        )

"""The extra step of occlusion culling: draw the occluders' depth, read it back, mark the hidden."""

import math

from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning import occlusion
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.passes.stage import Stage
from stillmesh.planning.residency.link import Link, Target
from stillmesh.planning.sources import SceneSource
from stillmesh.planning.variants import Purpose, Setting
from stillmesh.planning.visibility import Selection
from stillmesh.processing.arrays import Array

_LONGEST_PAUSE = 64


class _Probe:
    """It is tried ever more rarely while it saves less than it costs."""

    def __init__(self, link: Link) -> None:
        self.depth, self.tiles = Target(link), Target(link)
        self.pause = self.wait = 0
        self.paid = False  # the last time
        self.hindsight = occlusion.Hindsight()

    def delete(self) -> None:
        self.depth.delete()
        self.tiles.delete()


def mark_hidden(stage: Stage, selections: list[Selection]) -> None:
    view, output = stage.view, stage.output
    has_scene = any(isinstance(source, SceneSource) for source in stage.holdings)
    if not (stage.culling.occlusion and has_scene and output.read):
        return
    probe = stage.scratch.get(("probe", stage.number, output.present or view.size), _Probe)
    probe.wait -= 1
    overhead = occlusion.overhead(view, output.software)
    outlines = [] if probe.wait >= 0 else occlusion.outlines(selections, view, 2 * overhead)
    if not outlines:
        return
    if not probe.paid:
        probe.hindsight = occlusion.Hindsight()
    occluders, cost = occlusion.choose_occluders(
        outlines, view, probe.hindsight, rehearse=not probe.paid
    )
    saved = 0
    if occluders:
        tile = occlusion.tile_size(view)
        depths = occlusion.FarthestDepths(_farthest_by_tile(stage, probe, occluders, tile))
        for outline in outlines:
            selection = outline.selection
            hidden = selection.hidden = depths.hides(outline, tile)
            counts = hidden if selection.counts is None else selection.counts[hidden]
            stage.encoder.link.stats.culled += int(counts.sum())
            saved += int(outline.triangles @ hidden)
        probe.hindsight.learn(outlines, view.size[0] * view.size[1])
    probe.paid = saved > cost + overhead
    probe.pause = probe.wait = 0 if probe.paid else min(2 * probe.pause + 1, _LONGEST_PAUSE)


def _farthest_by_tile(stage: Stage, probe: _Probe, occluders: list[Selection], tile: int) -> Array:
    encoder, view, output = stage.encoder, stage.view, stage.output
    width, height = view.size
    probe.depth.shape(TargetKind.DEPTH, view.size, output.samples)
    encoder.begin(probe.depth.id, (0, 0, width, height), CLEAR_DEPTH)
    stage.bind_camera()
    stage.draw(make_batches(occluders, stage.storage, view), view, Setting(Purpose.DEPTH), "probe")
    size = math.ceil(width / tile), math.ceil(height / tile)
    probe.tiles.shape(TargetKind.FLOAT, size)
    encoder.begin(probe.tiles.id, (0, 0, *size), 0)
    last = width - 1, height - 1
    encoder.fill("farthest.frag", probe.depth.id, last, SAMPLES=output.samples, TILE=tile)
    encoder.link.stats.draw_calls += 1
    encoder.flush(ends_frame=False)
    assert output.read
    return output.read(probe.tiles.id)[..., 0]

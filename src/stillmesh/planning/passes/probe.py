"""The extra step of occlusion culling: draw the occluders' depth, read it back, mark the hidden."""

import math
from typing import NamedTuple

import numpy as np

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
_MUCH_WORSE = 1.25


class _Verdict(NamedTuple):
    hidden: list[Array]  # a mask for each outline
    cost: int  # triangles drawn as occluders
    hindsight: occlusion.Hindsight


class _Probe:
    """It is tried ever more rarely while it saves less than it costs."""

    def __init__(self, link: Link) -> None:
        self.depth, self.tiles = Target(link), Target(link)
        self.pause = self.wait = 0
        self.hindsight: occlusion.Hindsight | None = None  # of the last time, if that paid
        self.unguided = 0  # frames for which to do without it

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
    overhead = occlusion.overhead(view, stage.encoder.link.software)
    outlines = [] if probe.wait >= 0 else occlusion.outlines(selections, view, 2 * overhead)
    if not outlines:
        return
    verdict = _best_verdict(stage, probe, outlines)
    for outline, hidden in zip(outlines, verdict.hidden, strict=True):
        selection = outline.selection
        selection.hidden = hidden
        counts = hidden if selection.counts is None else selection.counts[hidden]
        stage.encoder.link.stats.culled += int(counts.sum())
    saved = sum(int(outline.triangles.sum()) for outline in outlines) - verdict.hindsight.left
    paid = saved > verdict.cost + overhead
    probe.hindsight = verdict.hindsight if paid else None
    probe.pause = probe.wait = 0 if paid else min(2 * probe.pause + 1, _LONGEST_PAUSE)


def _best_verdict(stage: Stage, probe: _Probe, outlines: list[occlusion.Outline]) -> _Verdict:
    """Try the few occluders that hindsight suggests; and all the others if they do much worse."""
    last = probe.hindsight
    probe.unguided -= 1
    if last is None or probe.unguided >= 0:
        return _test(stage, probe, outlines, None)
    guided = _test(stage, probe, outlines, last)
    if guided.hindsight.left <= _MUCH_WORSE * last.left:
        return guided
    unguided = _test(stage, probe, outlines, None)
    if guided.hindsight.left > _MUCH_WORSE * unguided.hindsight.left:
        probe.unguided = _LONGEST_PAUSE
    return unguided


def _test(
    stage: Stage, probe: _Probe, outlines: list[occlusion.Outline], last: occlusion.Hindsight | None
) -> _Verdict:
    view, rehearse = stage.view, probe.hindsight is None
    occluders, cost = occlusion.choose_occluders(outlines, view, last, rehearse=rehearse)
    if occluders:
        tile = occlusion.tile_size(view)
        depths = occlusion.FarthestDepths(_farthest_by_tile(stage, probe, occluders, tile))
        hidden = [depths.hides(outline, tile) for outline in outlines]
    else:
        hidden = [np.zeros(len(outline.depth), bool) for outline in outlines]
    return _Verdict(hidden, cost, occlusion.Hindsight(outlines, hidden, view))


def _farthest_by_tile(stage: Stage, probe: _Probe, occluders: list[Selection], tile: int) -> Array:
    encoder, view, output = stage.encoder, stage.view, stage.output
    width, height = view.size
    probe.depth.shape(TargetKind.DEPTH, view.size, output.samples)
    encoder.begin(probe.depth.id, (0, 0, width, height), CLEAR_DEPTH)
    stage.bind_camera()
    stage.draw(make_batches(occluders, stage.storage, view), view, Setting(Purpose.DEPTH), "probe")
    assert output.read
    if encoder.link.software and output.samples == 1:  # NumPy is faster than its shaders
        encoder.flush(ends_frame=False)
        return occlusion.farthest_by_tile(output.read(probe.depth.id)[..., 0], tile)
    size = math.ceil(width / tile), math.ceil(height / tile)
    probe.tiles.shape(TargetKind.FLOAT, size)
    encoder.begin(probe.tiles.id, (0, 0, *size), 0)
    last = width - 1, height - 1
    encoder.fill("farthest.frag", probe.depth.id, last, SAMPLES=output.samples, TILE=tile)
    encoder.link.stats.draw_calls += 1
    encoder.flush(ends_frame=False)
    return output.read(probe.tiles.id)[..., 0]

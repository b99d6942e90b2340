"""The occluder pass.

Reads: the selections that survive frustum culling.
Writes: a depth image of the best occluders, which it reads back; and each selection's `hidden`.
"""

import math
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.culling import occlusion
from stillmesh.planning.culling.frustum import Selection
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.channel import HostChannel, Target
from stillmesh.planning.sources import SceneSource

_LONGEST_PAUSE = 64
_MUCH_WORSE = 1.25


class _TestResult(NamedTuple):
    hidden: list[Array]  # a mask for each outline
    cost: int  # triangles drawn as occluders
    history: occlusion.OcclusionHistory


class _OcclusionState:
    """Decides whether to cull by occlusion, backing off while it costs more than it saves."""

    def __init__(self, channel: HostChannel) -> None:
        self.depth, self.tiles = Target(channel), Target(channel)
        self.pause = self.wait = 0
        self.history: occlusion.OcclusionHistory | None = None  # of the last time, if that paid
        self.unguided = 0  # frames for which to do without it

    def delete(self) -> None:
        self.depth.delete()
        self.tiles.delete()


def draw_occluders(
    encoder: Encoder, output: Output, context: PassContext, selections: list[Selection]
) -> None:
    view = context.view
    has_scene = any(isinstance(source, SceneSource) for source in context.all_gpu_instances)
    if not (context.culling.occlusion and has_scene and output.read):
        return
    state = encoder.transient.get(
        ("probe", context.number, output.present or view.size), _OcclusionState
    )
    state.wait -= 1
    overhead = occlusion.overhead(view, encoder.profile)
    screen_bounds = (
        [] if state.wait >= 0 else occlusion.screen_bounds(selections, view, 2 * overhead)
    )
    if not screen_bounds:
        return
    result = _best_result(encoder, output, context, state, screen_bounds)
    for bounds, hidden in zip(screen_bounds, result.hidden, strict=True):
        selection = bounds.selection
        selection.hidden = hidden
        counts = hidden if selection.counts is None else selection.counts[hidden]
        encoder.stats.culled += int(counts.sum())
    saved = sum(int(bounds.triangles.sum()) for bounds in screen_bounds) - result.history.left
    paid = saved > result.cost + overhead
    state.history = result.history if paid else None
    state.pause = state.wait = 0 if paid else min(2 * state.pause + 1, _LONGEST_PAUSE)


def _best_result(
    encoder: Encoder,
    output: Output,
    context: PassContext,
    state: _OcclusionState,
    screen_bounds: list[occlusion.ScreenBounds],
) -> _TestResult:
    """Try the few occluders that hindsight suggests; and all the others if they do much worse."""
    last = state.history
    state.unguided -= 1
    if last is None or state.unguided >= 0:
        return _test(encoder, output, context, state, screen_bounds, None)
    guided = _test(encoder, output, context, state, screen_bounds, last)
    if guided.history.left <= _MUCH_WORSE * last.left:
        return guided
    unguided = _test(encoder, output, context, state, screen_bounds, None)
    if guided.history.left > _MUCH_WORSE * unguided.history.left:
        state.unguided = _LONGEST_PAUSE
    return unguided


def _test(
    encoder: Encoder,
    output: Output,
    context: PassContext,
    state: _OcclusionState,
    screen_bounds: list[occlusion.ScreenBounds],
    last: occlusion.OcclusionHistory | None,
) -> _TestResult:
    view, rehearse = context.view, state.history is None
    occluders, cost = occlusion.choose_occluders(screen_bounds, view, last, rehearse=rehearse)
    if occluders:
        tile = occlusion.tile_size(view)
        depths = occlusion.FarthestDepths(
            _farthest_by_tile(encoder, output, context, state, occluders, tile)
        )
        hidden = [depths.hides(bounds, tile) for bounds in screen_bounds]
    else:
        hidden = [np.zeros(len(bounds.depth), bool) for bounds in screen_bounds]
    return _TestResult(hidden, cost, occlusion.OcclusionHistory(screen_bounds, hidden, view))


def _farthest_by_tile(
    encoder: Encoder,
    output: Output,
    context: PassContext,
    state: _OcclusionState,
    occluders: list[Selection],
    tile: int,
) -> Array:
    view = context.view
    width, height = view.size
    state.depth.shape(TargetKind.DEPTH, view.size, output.samples)
    encoder.begin(state.depth.id, (0, 0, width, height), CLEAR_DEPTH)
    encoder.bind_camera(view, context.number)
    batches, role = make_batches(occluders, context.storage, view), ("occluders", context.number)
    encoder.draw(batches, context.all_gpu_instances, view, PassFeatures(PassKind.DEPTH), role)
    assert output.read
    if encoder.profile.reduces_depth_in_numpy and output.samples == 1:
        encoder.flush(ends_frame=False)
        return occlusion.farthest_by_tile(output.read(state.depth.id)[..., 0], tile)
    size = math.ceil(width / tile), math.ceil(height / tile)
    state.tiles.shape(TargetKind.FLOAT, size)
    encoder.begin(state.tiles.id, (0, 0, *size), 0)
    last = width - 1, height - 1
    encoder.fill("farthest.frag", state.depth.id, last, SAMPLES=output.samples, TILE=tile)
    encoder.stats.draw_calls += 1
    encoder.flush(ends_frame=False)
    return output.read(state.tiles.id)[..., 0]

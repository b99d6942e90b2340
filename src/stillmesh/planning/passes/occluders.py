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
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.output import Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.channel import HostChannel

_LONGEST_PAUSE = 64
_MUCH_WORSE = 1.25
_TESTS_OF_A_STILL_VIEW = 2  # the second is guided by the first


class _TestResult(NamedTuple):
    """What one test found."""

    hidden: list[Array]  # a mask for each selection
    cost: int  # triangles drawn as occluders
    history: occlusion.OcclusionHistory


class _OcclusionState:
    """Decides whether to cull by occlusion, backing off while it costs more than it saves."""

    def __init__(self, channel: HostChannel) -> None:
        self.pause = self.wait = 0
        self.history: occlusion.OcclusionHistory | None = None  # of the last time, if that paid
        self.unguided = 0  # frames for which to do without it

    def delete(self) -> None:
        pass


def draw_occluders(encoder: Encoder, output: Output, context: PassContext) -> None:
    visibility, view = context.visibility, context.visibility.view
    if not (context.viewpoint.culling.occlusion and output.read) or output.prepare:
        return
    if visibility.occlusion_tests >= _TESTS_OF_A_STILL_VIEW:
        return
    role = "occlusion", context.number, output.present or output.is_resizable or view.size
    state = encoder.transient.get(role, _OcclusionState)
    state.wait -= 1
    if state.wait >= 0:
        return
    visibility.occlusion_tests += 1
    overhead = occlusion.overhead(view, encoder.profile)
    screen_bounds = occlusion.screen_bounds(visibility.seen.selections, view, 2 * overhead)
    if not screen_bounds:
        return
    for bounds in screen_bounds:
        bounds.selection.hidden = None
    result = _best_result(encoder, output, context, state, screen_bounds)
    visibility.hidden, visibility.batches = 0, None
    for bounds, hidden in zip(screen_bounds, result.hidden, strict=True):
        selection = bounds.selection
        selection.hidden = hidden
        counts = hidden if selection.counts is None else selection.counts[hidden]
        visibility.hidden += int(counts.sum())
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
    """Try the few occluders that the last test suggests. If they hide much less, try the rest."""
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
    view, rehearse = context.visibility.view, state.history is None
    occluders, cost = occlusion.choose_occluders(screen_bounds, view, last, rehearse=rehearse)
    if occluders:
        tile = occlusion.tile_size(view)
        depths = occlusion.FarthestDepths(
            _farthest_by_tile(encoder, output, context, occluders, tile)
        )
        hidden = [depths.hides(bounds, tile) for bounds in screen_bounds]
    else:
        hidden = [np.zeros(len(bounds.depth), bool) for bounds in screen_bounds]
    return _TestResult(hidden, cost, occlusion.OcclusionHistory(screen_bounds, hidden, view))


def _farthest_by_tile(
    encoder: Encoder,
    output: Output,
    context: PassContext,
    occluders: list[Selection],
    tile: int,
) -> Array:
    view = context.visibility.view
    width, height = view.size
    role = output.present or output.is_resizable or view.size, output.subview
    depth = encoder.targets.get(("occluders", role), TargetKind.DEPTH, view.size, output.samples).id
    encoder.begin(depth, (0, 0, width, height), CLEAR_DEPTH)
    encoder.bind_camera(view, context.number)
    batches = make_batches(occluders, encoder.residency.storage_of, view)
    encoder.draw(
        batches, context.drawing(PassFeatures(PassKind.DEPTH)), ("occluders", context.number)
    )
    assert output.read
    if encoder.profile.reduces_depth_in_numpy and output.samples == 1:
        encoder.flush(ends_frame=False)
        return occlusion.farthest_by_tile(output.read(depth)[..., 0], tile)
    size = math.ceil(width / tile), math.ceil(height / tile)
    tiles = encoder.targets.get(("tiles", role), TargetKind.FLOAT, size).id
    encoder.begin(tiles, (0, 0, *size), 0)
    last = width - 1, height - 1
    encoder.fill("farthest.frag", depth, last, SAMPLES=output.samples, TILE=tile)
    encoder.stats.draw_calls += 1
    encoder.flush(ends_frame=False)
    return output.read(tiles)[..., 0]

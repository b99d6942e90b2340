"""The occluder pass.

Reads: the selections that survive frustum culling.
Writes: each selection's `hidden`. On a software driver at hand, it first draws a depth image of the
best occluders and reads that back. No other host is ever waited for, or sent anything.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import CLEAR_DEPTH, TargetKind
from stillmesh.planning.batching.order import make_batches
from stillmesh.planning.culling.ordering import DepthOrder
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures, PassKind
from stillmesh.planning.occlusion.bounds import ScreenBounds, screen_bounds
from stillmesh.planning.occlusion.choosing import OccluderPrices, OcclusionHistory, choose_occluders
from stillmesh.planning.occlusion.depths import FarthestDepths, farthest_by_tile
from stillmesh.planning.occlusion.faces import MOST_FACES, OccluderFaces
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.world.instances.facts import POSED
from stillmesh.world.materials.snapshot import EDGED

_LONGEST_PAUSE = 64
_MUCH_WORSE = 1.25
_TESTS_OF_A_STILL_VIEW = 2  # the second is guided by the first
_DRAWN_TILES, _COMPUTED_TILES = 25_600, 6_400
_COST_OF_A_PIXEL = 0.1  # that is drawn and read, in triangles drawn
_OCCLUDER_SHARE = 0.12
# What working depths out takes of the CPU: for a test, and for each triangle of an occluder.
_TEST_MS, _FACE_MS = 2.0, 3e-4


class _Method(NamedTuple):
    """One way to find the occluders' depth."""

    prices: OccluderPrices
    tile: int  # pixels along a side
    depths: Callable[[list[Selection]], Array]  # the farthest in each tile


class _TestResult(NamedTuple):
    """What one test found."""

    occluders: list[Selection]
    hidden: list[Array]  # a mask for each selection
    cost: int  # of its occluders, in triangles drawn
    history: OcclusionHistory


class _OcclusionState:
    """Decides whether to cull by occlusion, backing off while it costs more than it saves."""

    def __init__(self, channel: HostChannel) -> None:
        self.pause = self.wait = 0
        self.history: OcclusionHistory | None = None  # of the last time, if that paid
        self.unguided = 0  # frames for which to do without it
        self.faces = OccluderFaces()

    def delete(self) -> None:
        pass


def draw_occluders(encoder: Encoder, output: Output, context: PassContext) -> None:
    visibility, view = context.visibility, context.visibility.view
    if not (context.viewpoint.culling.occlusion and output.hides) or output.prepare:
        return
    if visibility.occlusion_tests >= _TESTS_OF_A_STILL_VIEW:
        return
    role = "occlusion", context.number, output.present or output.is_resizable or view.size
    state = encoder.transient.get(role, _OcclusionState)
    state.wait -= 1
    if state.wait >= 0 or not (method := _method(encoder, output, context, state)):
        return
    visibility.occlusion_tests += 1
    found = screen_bounds(visibility.seen.selections, view, 2 * method.prices.overhead)
    if not found:
        return
    for bounds in found:
        bounds.selection.hidden = None
    result = _best_result(partial(_test, method, view, found, state.history is None), state)
    was_hidden, visibility.hidden = visibility.hidden, 0
    for bounds, hidden in zip(found, result.hidden, strict=True):
        selection = bounds.selection
        selection.hidden = hidden
        counts = hidden if selection.counts is None else selection.counts[hidden]
        visibility.hidden += int(counts.sum())
    if was_hidden or visibility.hidden:
        visibility.batches = None
    saved = sum(int(bounds.triangles.sum()) for bounds in found) - result.history.left
    paid = saved > result.cost + method.prices.overhead
    state.history = result.history if paid else None
    visibility.occluders, visibility.occluder_batches = result.occluders, None
    state.pause = state.wait = 0 if paid else min(2 * state.pause + 1, _LONGEST_PAUSE)


def _method(
    encoder: Encoder, output: Output, context: PassContext, state: _OcclusionState
) -> _Method | None:
    view = context.visibility.view
    pixels = view.size[0] * view.size[1]
    if output.read and encoder.profile.reads_occluders:
        tile = max(2, math.ceil(math.sqrt(pixels / _DRAWN_TILES)))
        prices = OccluderPrices(
            pixels * _COST_OF_A_PIXEL, _OCCLUDER_SHARE, lambda bounds: bounds.triangles
        )
        return _Method(prices, tile, partial(_drawn_depths, encoder, output, context, tile))
    # A player may draw at another size, and only shaders know what cuts and reach leave of a face.
    if output.delivery is Delivery.REPLAY or context.viewpoint.cuts or view.reach:
        return None
    if not state.history and output.gpu_ms is not None and output.gpu_ms < 2 * _TEST_MS:
        return None
    tile = max(2, math.ceil(math.sqrt(pixels / _COMPUTED_TILES)))
    snap = 0.5 ** (encoder.channel.capabilities.subpixel_bits + 1)
    rate = encoder.profile.triangles_per_ms
    costs = partial(_cost_of_faces, _FACE_MS * rate)
    prices = OccluderPrices(_TEST_MS * rate, _OCCLUDER_SHARE, costs, POSED | EDGED)
    return _Method(prices, tile, partial(state.faces.depths, view=view, tile=tile, snap=snap))


def _cost_of_faces(cost_of_one: float, bounds: ScreenBounds) -> Array:
    selection = bounds.selection
    faces = np.minimum(selection.source.items.triangles[selection.leaf], MOST_FACES)
    costs: Array = cost_of_one * faces * (1 if selection.counts is None else selection.counts)
    return costs


def _best_result(
    test: Callable[[OcclusionHistory | None], _TestResult], state: _OcclusionState
) -> _TestResult:
    """Try the few occluders that the last test suggests. If they hide much less, try the rest."""
    last = state.history
    state.unguided -= 1
    if last is None or state.unguided >= 0:
        return test(None)
    guided = test(last)
    if guided.history.left <= _MUCH_WORSE * last.left:
        return guided
    unguided = test(None)
    if guided.history.left > _MUCH_WORSE * unguided.history.left:
        state.unguided = _LONGEST_PAUSE
    return unguided


def _test(
    method: _Method,
    view: View,
    found: list[ScreenBounds],
    rehearse: bool,
    last: OcclusionHistory | None,
) -> _TestResult:
    occluders, cost = choose_occluders(found, view, method.prices, last, rehearse=rehearse)
    if occluders:
        depths = FarthestDepths(method.depths(occluders))
        hidden = [depths.hides(bounds, method.tile) for bounds in found]
    else:
        hidden = [np.zeros(len(bounds.depth), bool) for bounds in found]
    return _TestResult(occluders, hidden, cost, OcclusionHistory(found, hidden, view))


def _drawn_depths(
    encoder: Encoder, output: Output, context: PassContext, tile: int, occluders: list[Selection]
) -> Array:
    view = context.visibility.view
    width, height = view.size
    role = output.present or output.is_resizable or view.size, output.subview
    depth = encoder.targets.get(("occluders", role), TargetKind.DEPTH, view.size, output.samples).id
    encoder.begin(depth, (0, 0, width, height), CLEAR_DEPTH)
    encoder.bind_camera(view, context.number)
    batches = make_batches(
        occluders, encoder.residency.storage_of, None, depth_order=DepthOrder.of(view)
    )
    features = PassFeatures(PassKind.DEPTH, reach=view.reach is not None)
    encoder.draw(batches, context.drawing(features), ("occluders", context.number))
    assert output.read
    if output.samples == 1:
        encoder.flush(ends_frame=False)
        return farthest_by_tile(output.read(depth)[..., 0], tile)
    size = math.ceil(width / tile), math.ceil(height / tile)
    tiles = encoder.targets.get(("tiles", role), TargetKind.FLOAT, size).id
    encoder.begin(tiles, (0, 0, *size), 0)
    last = width - 1, height - 1
    encoder.fill("farthest.frag", depth, last, SAMPLES=output.samples, TILE=tile)
    encoder.stats.draw_calls += 1
    encoder.flush(ends_frame=False)
    return output.read(tiles)[..., 0]

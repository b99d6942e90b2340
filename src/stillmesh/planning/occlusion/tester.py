"""Testing one view for hidden entries, frame after frame, for as long as that pays."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.occlusion.bounds import ScreenBounds, screen_bounds
from stillmesh.planning.occlusion.choosing import OccluderPrices, OcclusionHistory, choose_occluders
from stillmesh.planning.occlusion.depths import FarthestDepths
from stillmesh.planning.occlusion.faces import MOST_FACES, OccluderFaces
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.world.instances.facts import POSED
from stillmesh.world.materials.snapshot import EDGED

_LONGEST_PAUSE = 64
_MUCH_WORSE = 1.25
_TILES = 6_400
# What working depths out takes of the CPU: for a test, and for each triangle of an occluder.
TEST_MS, _FACE_MS = 2.0, 3e-4


class DepthMethod(NamedTuple):
    """One way to find the occluders' depth."""

    prices: OccluderPrices
    tile: int  # pixels along a side
    depths: Callable[[list[Selection]], Array]  # the farthest in each tile


class Findings(NamedTuple):
    """What one test found."""

    occluders: list[Selection]
    hidden: list[tuple[Selection, Array]]  # with a mask of its entries
    cost: int  # of the occluders, in triangles drawn
    history: OcclusionHistory


class OcclusionTester:
    """Backs off while testing costs more than it saves."""

    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._pause = self._wait = 0
        self._history: OcclusionHistory | None = None  # of the last time, if that paid
        self._unguided = 0  # tests for which to do without it
        self._faces = OccluderFaces()

    @property
    def is_paying(self) -> bool:
        return self._history is not None

    def takes_turn(self) -> bool:
        """Count one chance to test, and say whether to take it."""
        self._wait -= 1
        return self._wait < 0

    def computing(self, view: View, *, two_sided: bool = False) -> DepthMethod:
        """The method that works depths out from the occluders' triangles, and asks no host."""
        tile, rate = tile_size(view, _TILES), self._channel.profile.triangles_per_ms
        snap = 0.5 ** (self._channel.capabilities.subpixel_bits + 1)
        prices = OccluderPrices(TEST_MS * rate, partial(_cost, _FACE_MS * rate), POSED | EDGED)
        depths = partial(self._faces.depths, view=view, tile=tile, snap=snap, two_sided=two_sided)
        return DepthMethod(prices, tile, depths)

    def test(self, method: DepthMethod, view: View, selections: list[Selection]) -> Findings | None:
        """None if there is too little to gain."""
        found = screen_bounds(selections, view, 2 * method.prices.overhead)
        if not found:
            return None
        findings = self._best(partial(_test, method, view, found, not self.is_paying))
        saved = sum(int(bounds.triangles.sum()) for bounds in found) - findings.history.left
        paid = saved > findings.cost + method.prices.overhead
        self._history = findings.history if paid else None
        self._pause = self._wait = 0 if paid else min(2 * self._pause + 1, _LONGEST_PAUSE)
        return findings

    def delete(self) -> None:
        pass

    def _best(self, test: Callable[[OcclusionHistory | None], Findings]) -> Findings:
        """Try the few occluders that the last test suggests; if they hide much less, the rest."""
        last = self._history
        self._unguided -= 1
        if last is None or self._unguided >= 0:
            return test(None)
        guided = test(last)
        if guided.history.left <= _MUCH_WORSE * last.left:
            return guided
        unguided = test(None)
        if guided.history.left > _MUCH_WORSE * unguided.history.left:
            self._unguided = _LONGEST_PAUSE
        return unguided


def tile_size(view: View, tiles: int) -> int:
    """The side of a tile, if the view is to have about so many."""
    return max(2, math.ceil(math.sqrt(view.size[0] * view.size[1] / tiles)))


def _cost(of_a_face: float, bounds: ScreenBounds) -> Array:
    selection = bounds.selection
    faces = np.minimum(selection.source.items.triangles[selection.leaf], MOST_FACES)
    costs: Array = of_a_face * faces * (1 if selection.counts is None else selection.counts)
    return costs


def _test(
    method: DepthMethod,
    view: View,
    found: list[ScreenBounds],
    rehearse: bool,
    last: OcclusionHistory | None,
) -> Findings:
    occluders, cost = choose_occluders(found, view, method.prices, last, rehearse=rehearse)
    if occluders:
        depths = FarthestDepths(method.depths(occluders))
        masks = [depths.hides(bounds, method.tile) for bounds in found]
    else:
        masks = [np.zeros(len(bounds.depth), bool) for bounds in found]
    hidden = [(bounds.selection, mask) for bounds, mask in zip(found, masks, strict=True)]
    return Findings(occluders, hidden, cost, OcclusionHistory(found, masks, view))

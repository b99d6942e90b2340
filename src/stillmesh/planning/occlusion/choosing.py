"""Which entries are worth using as occluders."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.occlusion.bounds import ScreenBounds
from stillmesh.world.instances.rows import FADED
from stillmesh.world.materials.snapshot import OCCLUDES

_MOST_OCCLUDERS = 384
_OCCLUDER_SHARE = 0.12  # of the triangles in view, which may be spent on occluders


class OccluderPrices(NamedTuple):
    """What one way of finding the occluders' depth costs, in triangles drawn."""

    overhead: float  # of a test, besides its occluders
    of: Callable[[ScreenBounds], Array]  # each entry as an occluder
    unfit: int = 0  # traits that it cannot work with


class OcclusionHistory:
    """What a test found. It guides only the next choice of occluders, so it may be wrong."""

    def __init__(self, found: list[ScreenBounds], hidden: list[Array], view: View) -> None:
        self.hidden = np.zeros(1 << 16, bool)  # by name
        self.left = 0  # triangles
        for bounds, mask in zip(found, hidden, strict=True):
            self.hidden[bounds.names] = mask
            self.left += int(bounds.triangles @ ~mask)
        self.density = self.left / (view.size[0] * view.size[1])


def choose_occluders(
    found: list[ScreenBounds],
    view: View,
    prices: OccluderPrices,
    history: OcclusionHistory | None,
    *,
    rehearse: bool,
) -> tuple[list[Selection], int]:
    """The solid entries that cover most, and their cost.

    With `rehearse`, none are chosen unless a quick test on boxes says that they would hide much.
    """
    triangles = _joined([bounds.triangles for bounds in found])
    budget, own_costs = _OCCLUDER_SHARE * triangles.sum(), list(map(prices.of, found))
    area = _joined(
        [_worth(*each, prices.unfit, history) for each in zip(found, own_costs, strict=True)]
    )
    costs = _joined(own_costs)
    area *= costs <= budget
    best = np.flatnonzero(area)
    if len(best) > _MOST_OCCLUDERS:
        best = best[np.argpartition(-area[best], _MOST_OCCLUDERS)[:_MOST_OCCLUDERS]]
    best = best[np.argsort(-area[best])]
    best = best[np.cumsum(costs[best]) <= budget]
    chosen = np.zeros(len(area), bool)
    chosen[best] = True
    if rehearse and not _would_hide_much(found, triangles, chosen, view):
        return [], 0
    occluders, start = [], 0
    for bounds in found:
        end = start + len(bounds.depth)
        if len(own := np.flatnonzero(chosen[start:end])):
            occluders.append(bounds.selection.take(own))
            occluders[-1].hidden = None  # which an earlier test may have set
        start = end
    return occluders, int(costs[best].sum())


def _worth(
    bounds: ScreenBounds, costs: Array, unfit: int, history: OcclusionHistory | None
) -> Array:
    """The area of each entry's box, or zero if it would make a poor occluder."""
    selection, (width, height) = bounds.selection, bounds.high - bounds.low
    area: Array = width * height
    fits = selection.flags < FADED
    fits &= selection.source.items.traits.take(selection.leaf) & (OCCLUDES | unfit) == OCCLUDES
    if history:  # one should cover more of what is left to draw than it costs
        fits &= (costs <= area * history.density) & ~history.hidden[bounds.names]
    area *= fits
    return area


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _would_hide_much(
    found: list[ScreenBounds], triangles: Array, chosen: Array, view: View
) -> bool:
    """A rehearsal with boxes on a sample: most scenes hide nothing, and should pay nothing."""
    boxes = np.concatenate([np.asarray(o.selection.boxes) for o in found], axis=1)
    sample = np.arange(0, len(chosen), len(chosen) // 64 + 1)
    centers = (boxes[:3, sample] + boxes[3:, sample]) / 2
    sight = -view.far * view.forward[:, None] if view.orthographic else view.eye[:, None] - centers
    # How far along its way to the eye each centre's line is within each occluder, axis by axis.
    enters, leaves = 0, 1
    for axis, mode in enumerate(np.where(sight == 0, 1e-30, sight)):
        low, high = (boxes[axis::3, None, chosen] - centers[axis, :, None]) / mode[:, None]
        enters = np.maximum(enters, np.minimum(low, high))
        leaves = np.minimum(leaves, np.maximum(low, high))
    # The boxes of clusters overlap, so lying within one says nothing.
    single = np.concatenate([np.full(len(o.depth), not o.selection.shift) for o in found])[chosen]
    behind = np.any((enters <= leaves) & (single | (enters > 0)), axis=1) & ~chosen[sample]
    return bool(triangles[sample][behind].sum() >= 0.4 * triangles[sample].sum())

"""Leaving out what is hidden, judged against depth that was really drawn in this frame.

The largest solid things are first drawn into a depth image alone. The picture is then drawn in its
usual order, so occlusion cannot even change which of two equal depths wins.
"""

import math
from dataclasses import dataclass

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.profile import DriverProfile
from stillmesh.world.instances.facts import STROKE
from stillmesh.world.instances.rows import FADED
from stillmesh.world.materials.snapshot import OCCLUDES

_FEWEST_TRIANGLES = 50_000
_MOST_OCCLUDERS = 384
_OCCLUDER_SHARE = 0.12  # of the triangles in view
_TILES = 25_600


@dataclass(slots=True)
class ScreenBounds:
    """Where a selection's boxes fall on the screen."""

    selection: Selection
    low: Array  # (2, N) pixels from the bottom left
    high: Array
    depth: Array  # the least, as the depth buffer has it; -1 if the box crosses the near plane
    triangles: Array
    names: Array  # 16 bits that mostly tell an entry from the others, in the next frame too


def overhead(view: View, profile: DriverProfile) -> float:
    """What an occlusion test costs besides its occluders, in triangles."""
    return view.size[0] * view.size[1] * profile.occlusion_per_pixel + profile.occlusion_per_read


def tile_size(view: View) -> int:
    return max(2, math.ceil(math.sqrt(view.size[0] * view.size[1] / _TILES)))


def screen_bounds(selections: list[Selection], view: View, least_gain: float) -> list[ScreenBounds]:
    """The bounds of the selections that have boxes; none if there is too little to gain."""
    boxed = [s for s in selections if s.boxes is not None and len(s)]
    triangles = [
        s.source.items.triangles[s.leaf] * (1 if s.counts is None else s.counts) for s in boxed
    ]
    if view.log_depth or sum(t.sum() for t in triangles) < max(_FEWEST_TRIANGLES, least_gain):
        return []
    return [_on_screen(s, view, triangles[n], n) for n, s in enumerate(boxed)]


def _on_screen(selection: Selection, view: View, triangles: Array, number: int) -> ScreenBounds:
    assert selection.rows is not None and selection.boxes is not None
    matrix = np.array(view.clip_rows(), np.float32)[[0, 1, 3]]
    if view.orthographic:
        matrix[2] = [*view.forward, 0]
    ends = (selection.boxes.reshape(2, 3, -1) - view.eye[:, None]).astype(np.float32)
    x, y, z = (matrix[:, axis, None, None] * ends[:, axis] for axis in range(3))
    corners = (x[:, :, None, None] + y[:, None, :, None] + z[:, None, None, :]).reshape(3, 8, -1)
    near, far = view.near, view.far
    least = corners[2].min(axis=0).astype(np.float64)
    if view.orthographic:
        points, depth = corners[:2], (least - near) / (far - near) - 1e-5
    else:
        points = corners[:2] / np.maximum(corners[2], np.float32(near))
        depth = far / (far - near) * (1 - near / np.maximum(least * 0.999, near)) - 1e-6
    size = np.array(view.size, np.float32)[:, None]
    low, high = ((np.clip(p, -1, 1) + 1) * (size / 2) for p in (points.min(1), points.max(1)))
    names = ((selection.rows >> selection.shift) + 7919 * number) & 0xFFFF
    return ScreenBounds(selection, low, high, np.where(least > near, depth, -1), triangles, names)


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
    found: list[ScreenBounds], view: View, history: OcclusionHistory | None, *, rehearse: bool
) -> tuple[list[Selection], int]:
    """The solid entries that cover most, and their triangles.

    With `rehearse`, none are chosen unless a quick test on boxes says that they would hide much.
    """
    triangles = _joined([bounds.triangles for bounds in found])
    budget = _OCCLUDER_SHARE * triangles.sum()
    area = _joined([_worth(bounds, history, budget) for bounds in found])
    best = np.flatnonzero(area)
    if len(best) > _MOST_OCCLUDERS:
        best = best[np.argpartition(-area[best], _MOST_OCCLUDERS)[:_MOST_OCCLUDERS]]
    best = best[np.argsort(-area[best])]
    best = best[np.cumsum(triangles[best]) <= budget]
    chosen = np.zeros(len(area), bool)
    chosen[best] = True
    if rehearse and not _would_hide_much(found, triangles, chosen, view):
        return [], 0
    occluders, start = [], 0
    for bounds in found:
        end = start + len(bounds.depth)
        if len(own := np.flatnonzero(chosen[start:end])):
            occluders.append(bounds.selection.take(own))
        start = end
    return occluders, int(triangles[best].sum())


def _worth(bounds: ScreenBounds, history: OcclusionHistory | None, budget: float) -> Array:
    """The area of each entry's box, or zero if it would make a poor occluder."""
    selection, (width, height) = bounds.selection, bounds.high - bounds.low
    area: Array = width * height
    fits = (bounds.triangles <= budget) & (selection.flags < FADED)
    fits &= selection.source.items.traits.take(selection.leaf) & OCCLUDES > 0
    if history:  # one should cover more of what is left to draw than it costs to draw twice
        fits &= (bounds.triangles <= area * history.density) & ~history.hidden[bounds.names]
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


def farthest_by_tile(depths: Array, tile: int) -> Array:
    """What `farthest.frag` makes of (H, W) uint32 depths."""
    for _ in range(2):  # rows, then columns; `np.maximum.reduceat` is several times slower
        farthest = depths[::tile].copy(order="K")
        for step in range(1, tile):
            others = depths[step::tile]
            np.maximum(farthest[: len(others)], others, out=farthest[: len(others)])
        depths = farthest.T
    return np.multiply(depths, 2.0**-32, dtype=np.float32)


class FarthestDepths:
    """The farthest depth within any rectangle of tiles, in four look-ups."""

    def __init__(self, tiles: Array) -> None:
        height, width = tiles.shape
        # [j, i, y, x] is the maximum over 2**j rows and 2**i columns from (x, y).
        table = np.empty((height.bit_length(), width.bit_length(), height, width), np.float32)
        table[0, 0] = tiles
        for i in range(1, table.shape[1]):
            half, below = 1 << i - 1, table[0, i - 1]
            np.maximum(below[:, :-half], below[:, half:], out=table[0, i, :, :-half])
            table[0, i, :, -half:] = 1
        for j in range(1, table.shape[0]):
            half, valid = 1 << j - 1, height - (1 << j) + 1
            below = table[j - 1]
            np.maximum(below[:, :valid], below[:, half : half + valid], out=table[j, :, :valid])
        self._table = table

    def hides(self, bounds: ScreenBounds, tile: int) -> Array:
        table = self._table
        height, width = table.shape[2:]
        last = np.array([[width - 1], [height - 1]])
        # Half a pixel of slack covers rounding, and samples off the pixel's centre.
        low = np.clip((bounds.low - 0.5) / tile, 0, last).astype(np.intp)
        high = np.minimum((bounds.high + 0.5) / tile, last).astype(np.intp)
        powers = np.frexp(high - low + 1)[1].astype(np.intp) - 1
        second = high + 1 - (1 << powers)
        base = (powers[1] * table.shape[1] + powers[0]) * (height * width)
        rows = base + np.stack([low[1], second[1]]) * width
        farthest = table.take(np.concatenate([rows + low[0], rows + second[0]])).max(axis=0)
        selection = bounds.selection
        widened = selection.source.items.traits[selection.leaf] & STROKE > 0
        hidden: Array = (bounds.depth > farthest) & ~widened
        return hidden

"""Where the boxes of a view's entries fall on the screen."""

from dataclasses import dataclass

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View

_FEWEST_TRIANGLES = 50_000


@dataclass(slots=True)
class ScreenBounds:
    """Where a selection's boxes fall on the screen."""

    selection: Selection
    low: Array  # (2, N) pixels from the bottom left
    high: Array
    depth: Array  # the least, as the depth buffer has it; -1 if the box crosses the near plane
    triangles: Array
    names: Array  # 16 bits that mostly tell an entry from the others, in the next frame too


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

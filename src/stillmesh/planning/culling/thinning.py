"""How many points of each of a cloud's chunks to draw. Pure, so one camera gives one picture."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import distances_to
from stillmesh.planning.culling.view import View

# A chunk counts for at least this share of its squared diagonal. Ground seen edge on covers almost
# no pixels, but it still needs points.
_LEAST_AREA = 0.03


def covered_areas(boxes: Array, view: View | None) -> Array:
    """About how much of the picture each of (6, N) boxes covers, in no particular unit.

    Without a view they are taken to be equally far away, and seen from any side.
    """
    x, y, z = sides = boxes[3:] - boxes[:3]
    faces, squares = np.array([y * z, z * x, x * y]), (sides * sides).sum(axis=0)
    least = _LEAST_AREA * squares
    if view is None:
        areas = faces.sum(axis=0) / 2 + least
    elif view.orthographic:
        areas = (np.abs(view.forward)[:, None] * faces).sum(axis=0) + least
    else:
        towards = np.abs((boxes[:3] + boxes[3:]) / 2 - view.eye[:, None])
        towards /= np.maximum(np.linalg.norm(towards, axis=0), 1e-150)
        # By the nearest point, so that the near side of a chunk has no holes.
        distances = np.maximum(distances_to(boxes, view.eye) ** 2, np.maximum(squares / 64, 1e-150))
        areas = ((towards * faces).sum(axis=0) + least) / distances
    return np.asarray(areas)


def share_out(counts: Array, weights: Array, budget: int) -> Array:
    """Shares of `budget` in proportion to `weights`, but none above its count.

    What a full chunk cannot use goes to the others.
    """
    if counts.sum() <= budget:
        return counts
    weights = np.maximum(weights / (weights.max() or 1), 1e-12)
    order = np.argsort(counts / weights, kind="stable")  # in the order that they fill up
    full = np.cumsum(counts[order]) - counts[order]
    rates = (budget - full) / np.cumsum(weights[order][::-1])[::-1]
    rate = rates[np.argmax(rates * weights[order] < counts[order])]
    # Rounding the running total keeps the sum, and leaves no region of small shares empty.
    ends = np.minimum(np.cumsum(np.minimum(rate * weights, counts)) + 1e-6, budget)
    shares: Array = np.minimum(np.diff(ends.astype(np.int64), prepend=0), counts)
    return shares

"""Which part of the picture glass can show, so that no more of it is drawn twice. Pure."""

import numpy as np

from stillmesh.core.arrays import Array, distinct
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.world.materials.layers import LAYER_NUMBERS
from stillmesh.world.materials.snapshot import HOOKED, TRANSMITS

_MOST_KINDS = 32  # with more, finding the area would cost more than it is likely to save
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8) * 3 + np.arange(3)[:, None]


def area_behind_glass(selections: list[Selection], view: View) -> tuple[int, int, int, int]:
    """The x, y, width and height of all that `light/transmission.glsl` may read."""
    whole = (0, 0, *view.size)
    boxes, roughest = [], 0.0
    for selection in selections:
        source, items = selection.source, selection.source.items
        is_glass = items.traits[selection.leaf] & TRANSMITS > 0
        leaves = distinct(selection.leaf[is_glass]) if is_glass.any() else np.zeros(0, np.intp)
        if len(leaves) > _MOST_KINDS or (len(leaves) and selection.boxes is None):
            return whole
        for leaf in leaves.tolist():
            material = source.part(leaf).material
            assert material.layers and selection.boxes is not None
            thickness = LAYER_NUMBERS.unpack(material.layers.numbers)[2]
            own = items.box[:, leaf // items.width]
            size = float(np.prod(own[3:] - own[:3])) ** (1 / 3)
            if material.traits & HOOKED or (thickness and not size):
                return whole
            placed = selection.boxes[:, selection.leaf == leaf]
            # No instance is scaled by more than its diagonal over the mesh's mean side.
            reach = np.linalg.norm(placed[3:] - placed[:3], axis=0) * (
                thickness and thickness / size
            )
            boxes.append([*(placed[:3] - reach).min(axis=1), *(placed[3:] + reach).max(axis=1)])
            roughest = max(roughest, material.params.roughness)
    blur = (2 ** (10 * roughest) - 1) * view.size[1] / 1024
    return _covering(np.array(boxes).T, view, 6 + 4 * blur) or whole


def _covering(boxes: Array, view: View, margin: float) -> tuple[int, int, int, int] | None:
    """The pixels within `margin` of (6, N) boxes, or None if those reach behind the eye."""
    rows, size = np.array(view.clip_rows()), np.array(view.size)
    clip = rows[:, :3] @ (boxes[_CORNERS].reshape(3, -1) - view.eye[:, None]) + rows[:, 3:]
    if not (clip[3] > 0).all():
        return None
    pixels = (clip[:2] / clip[3] + 1) * size[:, None] / 2
    low = np.clip(pixels.min(axis=1) - margin, 0, size - 1).astype(int)
    high = np.clip(pixels.max(axis=1) + margin + 1, low + 1, size).astype(int)
    x, y, width, height = np.concatenate([low, high - low]).tolist()
    return x, y, width, height

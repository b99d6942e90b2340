"""Placements and poses in the layout that `shaders/instance.glsl` and `deform.glsl` read."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import WHITE_TINT
from stillmesh.world.instances.part import Deformation
from stillmesh.world.instances.rows import Rows

FULL_STRIDE = 5


def pack_records(rows: Rows, translations: Array, *, linear: bool, has_id_texel: bool) -> Array:
    """(N * stride, 4) words. Only what varies is sent: a bare translation takes one texel."""
    words = np.empty((len(rows), 4 * (1 + 3 * linear + has_id_texel)), np.uint32)
    numbers = words.view(np.float32)
    for axis in range(3):
        numbers[:, axis] = translations[axis]
    words[:, 3] = WHITE_TINT if rows.tint is None else rows.tint
    if linear:
        matrices = rows.column("linear")
        for column in range(3):
            for row in range(3):
                numbers[:, 4 + 4 * column + row] = matrices[row, column]
        words[:, 7] = words[:, 11] = words[:, 15] = 0 if rows.item is None else rows.item
    if has_id_texel:
        for axis in range(3):
            numbers[:, axis - 4] = translations[axis] - numbers[:, axis]
        words[:, -1] = 0 if rows.id is None else rows.id
    return words.reshape(-1, 4)


def pack_poses(poses: dict[int, Deformation]) -> Array:
    """(N, 4) words: a heading for every item number up to the last posed one, then the poses."""
    headings = np.zeros((max(poses) + 1, 4), np.uint32)
    pieces = [headings.view(np.float32)]
    end = len(headings)
    table = []
    skins: dict[int, int] = {}  # the parts of one skin share one array, which is sent once
    for _, joints, weights in poses.values():
        start = end
        if weights is not None and len(active := np.flatnonzero(weights)):
            pieces.append(np.zeros((len(active), 4), np.float32))
            pieces[-1][:, 0], pieces[-1][:, 1] = weights[active], active
            end += len(active)
        is_new = id(joints) not in skins
        table.append((start, end - start, skins.setdefault(id(joints), end)))
        if joints is not None and is_new:
            pieces.append(joints.reshape(-1, 4))
            end += len(pieces[-1])
    headings[list(poses), :3] = table
    return np.concatenate(pieces, dtype=np.float32).view(np.uint32)

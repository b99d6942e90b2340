"""Placements, materials and poses in the layouts that the vertex shader reads."""

from collections.abc import Sequence

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import WHITE_TINT, to_linear
from stillmesh.world.instances.part import Deformation
from stillmesh.world.instances.posed import PoseRun
from stillmesh.world.instances.rows import IDENTITY, Rows
from stillmesh.world.materials.snapshot import NUMBERS, MaterialSnapshot

FULL_STRIDE = 5
MATERIAL_STRIDE = 4
LAYER_STRIDE = 6


def pack_records(rows: Rows, translations: Array, *, linear: bool, has_id_texel: bool) -> Array:
    """(N * stride, 4) words. Only what varies is sent: a bare translation takes one texel."""
    words = np.empty((len(rows), 4 * (1 + 3 * linear + has_id_texel)), np.uint32)
    numbers = words.view(np.float32)
    for axis in range(3):
        numbers[:, axis] = translations[axis]
    words[:, 3] = WHITE_TINT if rows.tint is None else rows.tint
    if linear:
        matrices = IDENTITY if rows.linear is None else rows.linear
        for column in range(3):
            for row in range(3):
                numbers[:, 4 + 4 * column + row] = matrices[row, column]
        words[:, 7] = words[:, 11] = words[:, 15] = 0 if rows.item is None else rows.item
    if has_id_texel:
        for axis in range(3):
            numbers[:, axis - 4] = translations[axis] - numbers[:, axis]
        words[:, -1] = 0 if rows.id is None else rows.id
    return words.reshape(-1, 4)


def pack_materials(materials: Sequence[MaterialSnapshot]) -> Array:
    """(N, 4, 4) float32: the first four members of the `Material` block, for each material."""
    size = NUMBERS.size
    numbers = np.frombuffer(b"".join([each.numbers[:size] for each in materials]))
    numbers = numbers.reshape(-1, 4, 4).copy()
    numbers[:, (0, 1, 3), :3] = to_linear(numbers[:, (0, 1, 3), :3])
    numbers[:, 1, :3] *= numbers[:, 3, 3:]
    return numbers.astype(np.float32)


def pack_poses(poses: dict[int, Deformation], runs: Sequence[PoseRun]) -> Array:
    """(N, 4) words: a heading for every item number up to the last posed one, then the poses."""
    headings = np.zeros((max([0, *poses, *(run.items[-1] for run in runs)]) + 1, 4), np.uint32)
    pieces, end = [headings.view(np.float32)], len(headings)
    skins: dict[int, int] = {}  # the parts of one skin share one array, which is sent once

    def add(texels: Array) -> int:
        nonlocal end
        pieces.append(texels.reshape(-1, 4))
        start, end = end, end + len(pieces[-1])
        return start

    def add_joints(joints: Array | None) -> int:
        if joints is not None and id(joints) not in skins:
            skins[id(joints)] = add(joints)
        return skins.get(id(joints), 0)

    table = []
    for _, joints, weights in poses.values():
        start = end if weights is None else add(_active_weights(weights[None])[0])
        table.append((start, end - start, add_joints(joints)))
    headings[list(poses), :3] = np.reshape(table, (-1, 3))
    for items, joints, weights in runs:
        if weights is not None:
            texels, counts = _active_weights(weights)
            headings[items, 0], headings[items, 1] = (
                add(texels) + np.cumsum(counts) - counts,
                counts,
            )
        if joints is not None:
            headings[items, 2] = add_joints(joints) + np.arange(len(items)) * 3 * joints.shape[1]
    return np.concatenate(pieces, dtype=np.float32).view(np.uint32)


def _active_weights(weights: Array) -> tuple[Array, Array]:
    """A (weight, target) texel for each of (P, targets) that is not 0, and each pose's count."""
    pose, target = np.nonzero(weights)
    texels = np.zeros((len(pose), 4), np.float32)
    texels[:, 0], texels[:, 1] = weights[pose, target], target
    return texels, np.bincount(pose, minlength=len(weights))

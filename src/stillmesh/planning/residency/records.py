"""Placements, materials and poses in the layouts that the vertex shader reads."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.core.color import WHITE_TINT, to_linear
from stillmesh.world.instances.part import PoseData
from stillmesh.world.instances.rows import Rows
from stillmesh.world.materials.snapshot import MaterialSnapshot

FULL_STRIDE = 5
MATERIAL_STRIDE = 4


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


def pack_materials(materials: Sequence[MaterialSnapshot]) -> Array:
    """(N, 4, 4) float32: the first four members of the `Material` block, for each material."""
    numbers = np.frombuffer(b"".join([each.numbers for each in materials])).reshape(-1, 4, 4).copy()
    numbers[:, (0, 1, 3), :3] = to_linear(numbers[:, (0, 1, 3), :3])
    numbers[:, 1, :3] *= numbers[:, 3, 3:]
    return numbers.astype(np.float32)


def pack_poses(poses: dict[int, PoseData]) -> Array:
    """(N, 4) words: a heading for every item number up to the last posed one, then the poses.

    Parts that share a skin share its array, which is sent once.
    """
    items, data = np.fromiter(poses, np.intp, len(poses)), list(poses.values())
    headings = np.zeros((int(items.max()) + 1, 4), np.uint32)
    pieces, end = [headings.view(np.float32)], len(headings)
    indices = np.maximum(np.fromiter(map(itemgetter(2), data), np.intp, len(data)), 0)
    for weights, which in _by_array(list(map(itemgetter(1), data))):
        table = weights.reshape(-1, weights.shape[-1])
        pose, target = np.nonzero(table)
        pieces.append(np.zeros((len(pose), 4), np.float32))
        pieces[-1][:, 0], pieces[-1][:, 1] = table[pose, target], target
        counts = np.bincount(pose, minlength=len(table))
        headings[items[which], 0] = (end + np.cumsum(counts) - counts)[indices[which]]
        headings[items[which], 1] = counts[indices[which]]
        end += len(pose)
    for joints, which in _by_array(list(map(itemgetter(0), data))):
        headings[items[which], 2] = end + indices[which] * 3 * joints.shape[-3]
        pieces.append(joints.reshape(-1, 4))
        end += len(pieces[-1])
    return np.concatenate(pieces, dtype=np.float32).view(np.uint32)


def _by_array(arrays: list[Array | None]) -> Iterator[tuple[Array, Array]]:
    """Each distinct array of a list, in the order of their first use, with where it stands."""
    ids = np.fromiter(map(id, arrays), np.int64, len(arrays))
    order = np.argsort(ids, kind="stable")
    for which in sorted(np.split(order, run_starts(ids[order])[1:]), key=itemgetter(0)):
        if (array := arrays[which[0]]) is not None:
            yield array, which

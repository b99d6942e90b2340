"""A model's node hierarchy, and where it puts the parts and joints in many poses at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import determinants
from stillmesh.core.transforms import LARGEST, NO_TURN, has_volume, linear_from
from stillmesh.world.instances.rows import Rows, compose
from stillmesh.world.models.clips import ROTATION, SCALE, TRS_WIDTH

REST_TRS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0)
# The thickness, as a share of its width, that is given back to a part which a node squashes flat.
_SLIVER = 1e-5


class Skin(NamedTuple):
    joints: Array  # (J,) nodes
    inverse_binds: Array  # (J, 4, 4)


class Deformer(NamedTuple):
    """How one item of a model bends."""

    item: int
    skin: int | None
    weights: slice | None  # its morph weights, among the rig's


@dataclass(eq=False)
class Rig:
    """Immutable once made. The default has one unnamed node, which stays at the origin."""

    layout: Rows  # each placed part, relative to its anchor
    anchors: Array  # by row: a node, or the number of nodes plus a skin
    names: dict[str, int] = field(default_factory=dict)
    generations: Sequence[tuple[Array, Array]] = ()  # children and their parents, from the top
    rest: Array = field(default_factory=lambda: np.eye(4)[None])  # (N, 4, 4) local matrices
    trs: Array = field(default_factory=lambda: np.array([REST_TRS]))  # for the animated nodes
    weights: Array = field(default_factory=lambda: np.zeros(0))
    skins: Sequence[Skin] = ()
    deformers: Sequence[Deformer] = ()

    @property
    def size(self) -> int:
        """How many matrices one pose works out."""
        return len(self.rest) + len(self.layout) + sum(len(skin.joints) for skin in self.skins)

    def place(self, local: Array) -> tuple[list[Rows], list[Array]]:
        """Each pose's rows and each skin's (P, J, 3, 4) joints, for (P, N, 4, 4) local matrices."""
        poses, count = len(local), len(self.layout)
        with np.errstate(all="ignore"):
            world = to_world(local, self.generations)
            skinned = [_skin(world, skin) for skin in self.skins]
            anchors = np.concatenate([world, *(anchor[:, None] for anchor, _ in skinned)], axis=1)
            picked = (np.arange(poses)[:, None] * anchors.shape[1] + self.anchors).ravel()
            inner = self.layout.take(np.tile(np.arange(count), poses)) if poses > 1 else self.layout
            rows = compose(Rows.from_matrices(anchors.reshape(-1, 4, 4)).take(picked), inner)
            good = _drawable(rows)
        if not good.all():
            rows = rows.take(np.flatnonzero(good))
        ends = np.cumsum(good.reshape(poses, count).sum(axis=1)).tolist()
        translation, linear, item = rows.translation, rows.linear, rows.column("item")
        each = [
            Rows(
                translation[:, part], None if linear is None else linear[..., part], item=item[part]
            )
            for part in map(slice, [0, *ends], ends)
        ]
        return each, [joints for _, joints in skinned]


def to_world(local: Array, generations: Sequence[tuple[Array, Array]]) -> Array:
    """The world matrices of (P, N, 4, 4) local ones."""
    world = local.copy()
    for children, parents in generations:
        world[:, children] = world.take(parents, axis=1) @ local.take(children, axis=1)
    return world


def matrices_from(trs: Array) -> Array:
    """(..., 4, 4) float64 matrices for (..., 10) placements. A zero quaternion does not turn."""
    columns = np.ascontiguousarray(trs.reshape(-1, TRS_WIDTH).T)
    quaternions = columns[ROTATION:SCALE]
    unturned = np.einsum("ij,ij->j", quaternions, quaternions) < 1e-300
    planar = np.zeros((4, 4, len(unturned)))
    planar[:3, :3] = linear_from(np.where(unturned, NO_TURN, quaternions), columns[SCALE:])
    planar[:3, 3] = columns[:ROTATION]
    planar[3, 3] = 1
    return np.ascontiguousarray(planar.transpose(2, 0, 1)).reshape(*trs.shape[:-1], 4, 4)


def trs_from(matrix: Array) -> Array:
    """The ten numbers nearest to a finite 4x4 matrix."""
    scale = np.linalg.norm(matrix[:3, :3], axis=0)
    scale[0] *= -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1
    (a, b, c), (d, e, f), (g, h, i) = matrix[:3, :3] / np.where(scale == 0, 1, scale)
    # The quaternion is this symmetric matrix's leading eigenvector, whatever the angle.
    lower = [[a - e - i, 0, 0, 0], [b + d, e - a - i, 0, 0], [c + g, f + h, i - a - e, 0]]
    turn = np.linalg.eigh([*lower, [h - f, c - g, d - b, a + e + i]])[1][:, -1]
    return np.concatenate([matrix[:3, 3], turn, scale])


def _skin(world: Array, skin: Skin) -> tuple[Array, Array]:
    """The (P, 4, 4) placement of a skin's parts, and the (P, J, 3, 4) joints within it.

    The placement takes over the first joint's offset, which may be too large for float32, and its
    mirroring, which must reach the row for the winding to flip.
    """
    joints = world.take(skin.joints, axis=1)[:, :, :3] @ skin.inverse_binds
    anchor = np.tile(np.eye(4), (len(world), 1, 1))
    anchor[:, :3, 3] = joints[:, 0, :, 3]
    joints[..., 3] -= anchor[:, None, :3, 3]
    mirrored = determinants(joints[:, 0, :, :3].transpose(1, 2, 0)) < 0
    anchor[mirrored, 0, 0] = -1
    joints[mirrored, :, 0] *= -1
    overflowed = ~(np.abs(joints).reshape(len(world), -1).max(axis=1) < LARGEST)
    anchor[overflowed] = joints[overflowed] = 0
    return anchor, joints.astype(np.float32)


def _drawable(rows: Rows) -> Array:
    """Mark the rows with a good transform, after mending those that are merely flat.

    Animations hide parts by scaling them to nothing, but a card scaled to no thickness still shows.
    """
    near: Array = np.abs(rows.translation).max(axis=0) < LARGEST
    if rows.linear is None:
        return near
    good = has_volume(rows.linear)
    doubtful = np.flatnonzero(~good)
    doubtful = doubtful[np.isfinite(rows.linear[..., doubtful]).all(axis=(0, 1))]
    if len(doubtful):
        left, sizes, right = np.linalg.svd(rows.linear[..., doubtful].T.astype(np.float64))
        flat = sizes[:, 1] > sizes[:, 0] * _SLIVER
        sizes[:, 2] = sizes[:, 1] * _SLIVER * np.linalg.det(left @ right) * flat
        rows.linear = rows.linear.copy()
        rows.linear[..., doubtful] = (left * sizes[:, None] @ right).T
        good[doubtful] = flat & has_volume(rows.linear[..., doubtful])
    return near & good

"""A model's node hierarchy, and where it puts the parts and joints in many poses at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import determinants
from stillmesh.core.transforms import LARGEST, NO_TURN, has_volume, linear_from
from stillmesh.world.instances.rows import IDENTITY, Rows
from stillmesh.world.models.clips import ROTATION, SCALE, TRS_WIDTH
from stillmesh.world.models.kinematics import NO_JOINTS, Kinematics

REST_TRS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0)
# A part that a node scales flat gets this thickness, relative to its width, to stay invertible.
_SLIVER = 1e-5


class Skin(NamedTuple):
    """The nodes that bend a skinned mesh."""

    joints: Array  # (J,) nodes
    inverse_binds: Array  # (J, 4, 4)


class Deformer(NamedTuple):
    """How one item of a model bends."""

    item: int
    skin: int | None
    weights: slice | None  # its morph weights, among the rig's


class Placed(NamedTuple):
    """Where a rig puts its parts in P poses."""

    rows: Rows  # pose after pose, without those that have no good transform
    counts: Array  # (P,) rows of each pose
    skins: list[Array]  # for each skin, its (P, J, 3, 4) joint matrices


@dataclass(eq=False)
class Rig:
    """A model's node hierarchy, and the parts that hang from it. Immutable once made.

    The default has one unnamed node, which stays at the origin.
    """

    layout: Rows  # each placed part, relative to its anchor
    anchors: Array  # by row: a node, or the number of nodes plus a skin
    names: dict[str, int] = field(default_factory=dict)  # the named nodes are the links
    generations: Sequence[tuple[Array, Array]] = ()  # children and their parents, from the top
    rest: Array = field(default_factory=lambda: np.eye(4)[None])  # (N, 4, 4) local matrices
    trs: Array = field(default_factory=lambda: np.array([REST_TRS]))  # for the animated nodes
    weights: Array = field(default_factory=lambda: np.zeros(0))
    skins: Sequence[Skin] = ()
    deformers: Sequence[Deformer] = ()
    kinematics: Kinematics = NO_JOINTS
    unbounded: Sequence[int] = ()  # items that lie outside `bounds`, such as a ground plane

    @property
    def size(self) -> int:
        """How many matrices one pose works out."""
        return len(self.rest) + len(self.layout) + sum(len(skin.joints) for skin in self.skins)

    @cached_property
    def links(self) -> Array:
        """The node of each link."""
        return np.array(list(self.names.values()), np.intp)

    def world_from_links(self, links: Array) -> Array:
        """The (P, N, 4, 4) world matrices for (P, L, 4, 4) links. Unnamed nodes stay at rest."""
        if np.array_equal(self.links, np.arange(len(self.rest))):
            return links
        world = np.repeat(to_world(self.rest[None], self.generations), len(links), axis=0)
        world[:, self.links] = links
        return world

    def place(self, world: Array, ids: Array | None = None) -> Placed:
        """Place the parts by (P, N, 4, 4) world matrices, and label them by (P, L) link ids."""
        poses, count = len(world), len(self.layout)
        with np.errstate(all="ignore"):
            skinned = [_skin(world, skin) for skin in self.skins]
            if skinned:
                world = np.concatenate([world, *(at[:, None] for at, _ in skinned)], axis=1)
            rows = _attach(self.layout, world.take(self.anchors, axis=1))
            good = _drawable(rows)
        if ids is not None:
            by_node = np.zeros((poses, len(self.rest)), np.uint32)
            by_node[:, self.links] = ids
            # A skinned part hangs from no one node, so it takes the id of its skin's first joint.
            owners = np.array([*range(len(self.rest)), *(skin.joints[0] for skin in self.skins)])
            rows.id = by_node.take(owners[self.anchors], axis=1).ravel()
        if not good.all():
            rows = rows.take(np.flatnonzero(good))
        counts = np.count_nonzero(good.reshape(poses, count), axis=1)
        return Placed(rows, counts, [joints for _, joints in skinned])


def generations_of(parents: Sequence[int]) -> list[tuple[Array, Array]]:
    """The children at each depth with their parents, from the top. A root's parent is -1.

    Nodes in or under a cycle are in no generation.
    """
    children: dict[int, list[int]] = {}
    for child, parent in enumerate(parents):
        children.setdefault(parent, []).append(child)
    generations = []
    level = children.get(-1, [])
    while level := [child for node in level for child in children.get(node, ())]:
        generations.append((np.array(level), np.array([parents[child] for child in level])))
    return generations


def unique_names(given: Sequence[str]) -> list[str]:
    """The names, with '#' and its index added to each that is empty or repeats an earlier one."""
    first = {name: index for index, name in reversed(list(enumerate(given))) if name}
    names: dict[str, None] = {}
    for index, name in enumerate(given):
        while not name or first.get(name, index) != index or name in names:
            name += f"#{index}"
        names[name] = None
    return list(names)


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


def _attach(layout: Rows, anchors: Array) -> Rows:
    """The layout's R rows in each of P poses, given the (P, R, 4, 4) matrices they hang from."""
    planar = np.ascontiguousarray(anchors[:, :, :3].transpose(2, 3, 0, 1))  # (3, 4, P, R)
    linear, translation = planar[:, :3], planar[:, 3]
    if layout.translation.any():
        translation = translation + np.einsum("ijpr,jr->ipr", linear, layout.translation)
    if layout.linear is not None:
        linear = np.einsum("ijpr,jkr->ikpr", linear, layout.linear)
    linear = np.ascontiguousarray(linear).reshape(3, 3, -1)
    return Rows(
        np.ascontiguousarray(translation).reshape(3, -1),
        None if (linear == IDENTITY).all() else linear,
        item=np.tile(layout.column("item"), len(anchors)),
    )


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

"""A model at one moment of a clip, or moved by hand.

Making a pose only stores its arguments. All the poses of one model in a frame are evaluated
together, when the frame is first shown.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.instances.part import Item
from stillmesh.world.instances.posed import Bending, PosedItems
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Deferred, Group
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.models.bounds import exact_bounds
from stillmesh.world.models.clips import Animation, sample
from stillmesh.world.models.deforming import DeformBounds, skinned_boxes
from stillmesh.world.models.overrides import Overrides
from stillmesh.world.models.rig import Rig, matrices_from, to_world

# Poses are evaluated in batches of about this many matrices, which stay in the CPU's cache.
MATRICES_AT_ONCE = 1 << 13


@dataclass(eq=False)
class RestPose(Group):
    """A model's snapshot, with what it takes to pose it."""

    rig: Rig = field(kw_only=True)
    deform_bounds: Sequence[DeformBounds] = field(kw_only=True)  # for each of the rig's deformers


class PoseSnapshot(Deferred):
    """A pose's arguments, with its model as that was when the pose was drawn."""

    __slots__ = ("clip", "group", "material", "overrides", "rest", "time")

    def __init__(
        self,
        rest: RestPose,
        clip: Animation | None,
        time: float,
        overrides: Overrides | None,
        material: MaterialSnapshot | None = None,
    ) -> None:
        self.rest = rest
        self.clip = clip
        self.time = time
        self.overrides = overrides
        self.material = material
        self.group: Group | None = None  # the result, so that a pose drawn again costs nothing

    @property
    def instances(self) -> int:
        return len(self.rest.rig.layout)

    def with_material(self, material: MaterialSnapshot) -> "PoseSnapshot":
        return PoseSnapshot(self.rest, self.clip, self.time, self.overrides, material)

    @classmethod
    def resolve_all(cls, snapshots: Sequence[Self]) -> list[Group]:
        alike: dict[tuple[Any, ...], list[PoseSnapshot]] = {}
        for pose in snapshots:
            if pose.group is None and (pose.clip or pose.overrides or pose.material):
                alike.setdefault((pose.rest, pose.material), []).append(pose)
        for (rest, material), poses in alike.items():
            items = [i.with_material(material) for i in rest.items] if material else rest.items
            clips = {clip: n for n, clip in enumerate(dict.fromkeys(pose.clip for pose in poses))}
            poses.sort(key=lambda pose: clips[pose.clip])  # so that a batch samples few clips
            step = max(1, MATRICES_AT_ONCE // rest.rig.size)
            for start in range(0, len(poses), step):
                _resolve(poses[start : start + step], items)
        return [pose.group or pose.rest for pose in snapshots]

    def __reduce__(self) -> tuple[Any, ...]:
        return PoseSnapshot, (self.rest, self.clip, self.time, self.overrides, self.material)


def evaluate(poses: Sequence[PoseSnapshot]) -> tuple[Array, Array, Array | None]:
    """The (P, N, 4, 4) world matrices, (P, W) morph weights and (P, L) ids of one model's poses."""
    rig = poses[0].rest.rig
    local, weights = np.tile(rig.rest, (len(poses), 1, 1, 1)), np.tile(rig.weights, (len(poses), 1))
    playing: dict[Animation, list[int]] = {}
    for index, pose in enumerate(poses):
        if pose.clip is not None:
            playing.setdefault(pose.clip, []).append(index)
    for clip, members in playing.items():
        times = np.array([poses[index].time for index in members])
        nodes, trs, weights[members] = sample(clip, times, rig.trs, rig.weights)
        local[np.array(members)[:, None], nodes] = matrices_from(trs)
    by_hand = [(index, pose.overrides) for index, pose in enumerate(poses) if pose.overrides]
    with np.errstate(all="ignore"):
        if joints := {index: own.joints for index, own in by_hand if own.joints is not None}:
            values = [joints.get(index, rig.kinematics.rest) for index in range(len(poses))]
            rig.kinematics.move(local, np.array(values))
        for index, own in by_hand:
            for node, matrix in (own.nodes or {}).items():
                local[index, node] = matrix
        links = {index: own.links for index, own in by_hand if own.links is not None}
        world = local if len(links) == len(poses) else to_world(local, rig.generations)
    if links:
        world[list(links)] = rig.world_from_links(np.array(list(links.values())))
    ids = None
    if labelled := {index: own.ids for index, own in by_hand if own.ids is not None}:
        ids = np.zeros((len(poses), len(rig.names)), np.uint32)
        ids[list(labelled)] = list(labelled.values())
    return world, weights, ids


def posed_items(
    rest: RestPose, items: Sequence[Item], skins: Sequence[Array], weights: Array
) -> PosedItems:
    """The items in each of P poses. `skins` are from `Rig.place`."""
    bendings = {}
    only_skinned: dict[int, dict[int, DeformBounds]] = {}  # which are measured a skin at a time
    for (item, skin, targets), bounds in zip(rest.rig.deformers, rest.deform_bounds, strict=True):
        if targets is None and skin is not None:
            only_skinned.setdefault(skin, {})[item] = bounds
            continue
        joints = None if skin is None else skins[skin]
        morphs = None if targets is None else weights[:, targets].clip(-1e30, 1e30).astype("f4")
        bendings[item] = Bending(bounds.boxes(joints, morphs), joints, morphs)
    for skin, parts in only_skinned.items():
        for item, boxes in zip(parts, skinned_boxes([*parts.values()], skins[skin]), strict=True):
            bendings[item] = Bending(boxes, skins[skin], None)
    return PosedItems(items, bendings, len(weights))


def _resolve(poses: list[PoseSnapshot], items: Sequence[Item]) -> None:
    """Give each of these poses of one model its group."""
    rest = poses[0].rest
    world, weights, ids = evaluate(poses)
    rows, counts, skins = rest.rig.place(world, ids)
    ends = np.cumsum(counts).tolist()
    translation, linear, item = rows.translation, rows.linear, rows.column("item")
    lists: Iterable[Sequence[Item]] = repeat(items)
    if rest.rig.deformers:
        lists = map(posed_items(rest, items, skins, weights).of_pose, range(len(poses)))
    for pose, own, some in zip(poses, lists, map(slice, [0, *ends], ends), strict=False):
        turns = None if linear is None else linear[..., some]
        labels = None if rows.id is None else rows.id[some]
        pose.group = Group(own, Rows(translation[:, some], turns, None, labels, item[some]))


class Pose(Tracked[PoseSnapshot]):
    """A model in one pose, from `model.pose`. It is drawable, and follows the model's meshes."""

    _bounds: tuple[PoseSnapshot, Array] | None = None

    def __init__(
        self,
        model: Tracked[RestPose],
        clip: Animation | None,
        time: float,
        overrides: Overrides | None,
    ) -> None:
        self._model, self._clip, self._time, self._overrides = model, clip, time, overrides
        self._follow(model)

    @property
    def bounds(self) -> Array:
        """The exact (2, 3) minimum and maximum of the posed vertices."""
        frozen = snapshot_of(self)
        if self._bounds is None or self._bounds[0] is not frozen:
            (group,) = PoseSnapshot.resolve_all([frozen])
            self._bounds = frozen, exact_bounds(group, frozen.rest.rig.unbounded)
        return self._bounds[1]

    @cached_property
    def matrices(self) -> Mapping[str, Array]:
        """The read-only 4x4 matrix of each link or node, in the model's space."""
        frozen = snapshot_of(self)
        world = read_only(evaluate([frozen])[0][0].copy())
        return MappingProxyType({name: world[node] for name, node in frozen.rest.rig.names.items()})

    def _snapshot(self) -> PoseSnapshot:
        return PoseSnapshot(snapshot_of(self._model), self._clip, self._time, self._overrides)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pose, (self._model, self._clip, self._time, self._overrides)

    def __repr__(self) -> str:
        return f"<Pose: {self._clip!r} at {self._time:g} s>" if self._clip else "<Pose>"

"""A model at one moment of a clip, or with nodes moved by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.instances.part import Deformation, Item, Part
from stillmesh.world.instances.snapshots import Deferred, Group
from stillmesh.world.materials.material import MaterialSnapshot
from stillmesh.world.models.bounds import exact_bounds
from stillmesh.world.models.clips import Animation
from stillmesh.world.models.deforming import DeformBounds
from stillmesh.world.models.rig import Rig, matrices_from

# Poses are worked out in batches of about this many matrices, which stay in the CPU's cache.
_MATRICES_AT_ONCE = 1 << 13


@dataclass(slots=True, eq=False)
class RestPose(Group):
    """A model's snapshot, with what it takes to pose it."""

    rig: Rig = field(kw_only=True)
    reaches: Sequence[DeformBounds] = field(kw_only=True)  # one for each of the rig's deformers


class PoseSnapshot(Deferred):
    __slots__ = ("clip", "group", "material", "nodes", "rest", "time")

    def __init__(
        self,
        rest: RestPose,
        clip: Animation | None,
        time: float,
        nodes: dict[int, Array] | None,
        material: MaterialSnapshot | None = None,
    ) -> None:
        self.rest = rest
        self.clip = clip
        self.time = time
        self.nodes = nodes
        self.material = material
        self.group: Group | None = None  # kept, so that a pose which is held is worked out once

    def with_material(self, material: MaterialSnapshot) -> "PoseSnapshot":
        return PoseSnapshot(self.rest, self.clip, self.time, self.nodes, material)

    @classmethod
    def resolve_all(cls, snapshots: Sequence[Self]) -> list[Group]:
        alike: dict[tuple[Any, ...], list[PoseSnapshot]] = {}
        for pose in snapshots:
            if pose.group is None:
                alike.setdefault((pose.rest, pose.clip, pose.material), []).append(pose)
        for (rest, clip, material), poses in alike.items():
            if material is None and clip is None and not any(pose.nodes for pose in poses):
                continue
            items = (
                [item.with_material(material) for item in rest.items] if material else rest.items
            )
            step = max(1, _MATRICES_AT_ONCE // rest.rig.size)
            for start in range(0, len(poses), step):
                _work_out(poses[start : start + step], items)
        return [pose.group or pose.rest for pose in snapshots]

    def __reduce__(self) -> tuple[Any, ...]:
        return PoseSnapshot, (self.rest, self.clip, self.time, self.nodes, self.material)


def _work_out(poses: list[PoseSnapshot], items: Sequence[Item]) -> None:
    """Give each of these poses of one model and one clip its group."""
    rest, clip = poses[0].rest, poses[0].clip
    rig = rest.rig
    local, weights = np.tile(rig.rest, (len(poses), 1, 1, 1)), np.tile(rig.weights, (len(poses), 1))
    if clip is not None:
        trs, weights = clip._sample(np.array([pose.time for pose in poses]), rig.trs, rig.weights)
        local[:, clip._nodes] = matrices_from(trs)
    for matrices, pose in zip(local, poses, strict=True):
        for node, matrix in (pose.nodes or {}).items():
            matrices[node] = matrix
    rows, skins = rig.place(local)
    posed = [list(items) for _ in poses]
    nothing = [None] * len(poses)
    # Parts that share a skin get the very same array of joints, so it can be sent once.
    joints_by_pose = [list(joints) for joints in skins]
    for (item, skin, targets), reach in zip(rig.deformers, rest.reaches, strict=True):
        part = items[item]
        assert isinstance(part, Part)
        morphs = None if targets is None else weights[:, targets].clip(-1e30, 1e30).astype("f4")
        boxes = reach.boxes(None if skin is None else skins[skin], morphs).tolist()
        deformations = map(
            Deformation,
            map(tuple, boxes),
            nothing if skin is None else joints_by_pose[skin],
            nothing if morphs is None else morphs,
        )
        for own, deformation in zip(posed, deformations, strict=True):
            own[item] = Part(part.geometry, part.material, deformation)
    for pose, own, placed in zip(poses, posed, rows, strict=True):
        pose.group = Group(own, placed)


class Pose(Tracked[PoseSnapshot]):
    """A model in one pose, from `model.pose`. It is drawable, and follows the model's meshes."""

    _bounds: tuple[PoseSnapshot, Array] | None = None

    def __init__(
        self,
        model: Tracked[RestPose],
        clip: Animation | None,
        time: float,
        nodes: dict[int, Array] | None,
    ) -> None:
        self._model, self._clip, self._time, self._nodes = model, clip, time, nodes
        self._follow(model)

    @property
    def bounds(self) -> Array:
        """The exact (2, 3) minimum and maximum of the posed vertices."""
        frozen = self._freeze()
        if self._bounds is None or self._bounds[0] is not frozen:
            self._bounds = frozen, exact_bounds(PoseSnapshot.resolve_all([frozen])[0])
        return self._bounds[1]

    def _snapshot(self) -> PoseSnapshot:
        return PoseSnapshot(snapshot_of(self._model), self._clip, self._time, self._nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pose, (self._model, self._clip, self._time, self._nodes)

    def __repr__(self) -> str:
        return f"<Pose: {self._clip!r} at {self._time:g} s>" if self._clip else "<Pose>"

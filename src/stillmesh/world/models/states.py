"""One model in many states, as `draw_many` takes them with `joints=` or `links=`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers
from stillmesh.core.transforms import LARGEST
from stillmesh.world.instances.part import Item
from stillmesh.world.instances.placements import check_ids
from stillmesh.world.instances.posed import JoinedItems, PosedItems
from stillmesh.world.instances.rows import Rows, compose
from stillmesh.world.instances.snapshots import Group
from stillmesh.world.models.overrides import check_joints, check_links
from stillmesh.world.models.pose import MATRICES_AT_ONCE, RestPose, posed_items
from stillmesh.world.models.rig import to_world


class States(NamedTuple):
    """N states of a model. They are turned into rows only for the views that are being drawn."""

    rest: RestPose
    values: Array  # (N, J) joints, or (N, L, 4, 4) links
    ids: Array | None  # (N, L)

    @property
    def argument(self) -> str:
        return "joints" if self.values.ndim == 2 else "links"

    def take(self, which: Array) -> "States":
        return States(self.rest, self.values[which], None if self.ids is None else self.ids[which])

    def finite(self) -> Array:
        """Mark the states that have not diverged."""
        numbers = self.values.reshape(len(self.values), self.values[:1].size)
        highest, lowest = numbers.max(axis=1, initial=0), numbers.min(axis=1, initial=0)
        finite: Array = (highest < LARGEST) & (lowest > -LARGEST)
        return finite

    def lay_out(self, items: Sequence[Item], placements: Rows) -> tuple[Group, Array]:
        """Every part of every state at its placement, and the state that each row is from.

        `items` are the model's, perhaps with another material.
        """
        rig, runs, counts = self.rest.rig, [], [np.zeros(0, np.intp)]
        posed: list[PosedItems] = []
        step = max(1, MATRICES_AT_ONCE // rig.size)
        for start in range(0, len(self.values), step):
            some = slice(start, start + step)
            world = self._world(self.values[some])
            rows, count, skins = rig.place(world, None if self.ids is None else self.ids[some])
            if rig.deformers:
                weights = np.tile(rig.weights, (len(world), 1))
                posed.append(posed_items(self.rest, items, skins, weights))
                states = np.repeat(np.arange(start, start + len(world)), count)
                rows.item = rows.column("item") + states * len(items)
            runs.append(rows)
            counts.append(count)
        parents = np.repeat(np.arange(len(self.values)), np.concatenate(counts))
        all_items = JoinedItems((), posed) if posed else items
        return Group(all_items, compose(placements.take(parents), Rows.join(runs))), parents

    def _world(self, values: Array) -> Array:
        rig = self.rest.rig
        if self.argument == "links":
            return rig.world_from_links(values)
        local = np.tile(rig.rest, (len(values), 1, 1, 1))
        with np.errstate(all="ignore"):
            rig.kinematics.move(local, values)
            return to_world(local, rig.generations)


def check_states(rest: Any, joints: Any, links: Any, ids: Any) -> tuple[States, Any]:
    """Copy these arguments of `draw_many`. Also returns `ids`, unless they are by link."""
    if not isinstance(rest, RestPose):
        raise TypeError(
            "joints or links was given, but only a Model has those. Pass the model itself, not a "
            "pose, mesh or scene."
        )
    if joints is not None and links is not None:
        raise ValueError("joints and links were both given. Pass one of them.")
    if isinstance(joints, Mapping):
        raise TypeError("joints is a mapping, expected (N, J) values in the order of model.joints.")
    if links is None:
        values = check_joints(rest.rig, joints, many=True)
    else:
        values = check_links(rest.rig, links, many=True)
    if ids is None or as_numbers(ids, "ids").ndim < 2:
        return States(rest, values, None), ids
    by_link, shape = check_ids(ids, "ids").astype(np.uint32), (len(values), len(rest.rig.names))
    if by_link.shape not in (shape, (1, shape[1])):
        raise ValueError(
            f"ids has shape {by_link.shape}, expected {shape}: one for each of model.links in each "
            "row. A single row of them, as [ids], serves all."
        )
    return States(rest, values, np.broadcast_to(by_link, shape)), None

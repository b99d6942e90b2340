"""Putting a rig together from nodes, parts, joints and whole models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.instances.rows import Rows
from stillmesh.world.meshes.lod import Lod
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.clips import Animation, channels_of
from stillmesh.world.models.kinematics import Coordinate, Joint, Kinematics
from stillmesh.world.models.rig import (
    REST_TRS,
    Deformer,
    Rig,
    Skin,
    generations_of,
    unique_names,
)

_IDENTITY = np.eye(4)


class RigBuilder:
    """Collects a model's nodes, parts and joints. `rig` numbers them once all are known."""

    def __init__(self) -> None:
        self.leaves: list[Mesh | Lod] = []
        self.animations: list[Animation] = []
        self.coordinates: list[Coordinate] = []
        self.joints: list[Joint] = []
        self._items: dict[tuple[Mesh | Lod, bool], int] = {}
        self._unbounded: list[int] = []
        self._names: dict[int, str] = {}  # by node, in the order of the links
        self._parents: list[int] = []
        self._rest: list[Array] = []
        self._trs: list[Sequence[float]] = []
        # Runs of rows: their matrices, their items, and their anchors, a skin's as -1 minus it.
        self._rows: list[tuple[Any, Any, Any]] = [(np.zeros((0, 4, 4)), (), ())]
        self._weights: list[float] = []
        self._skins: list[Skin] = []
        self._deformers: list[Deformer] = []

    def add_node(self, name: str | None, parent: int = -1, matrix: Array = _IDENTITY) -> int:
        """Add a node and return its number. It is a link unless `name` is None."""
        if name is not None:
            self._names[len(self._parents)] = name
        self._parents.append(parent)
        self._rest.append(matrix)
        self._trs.append(REST_TRS)
        return len(self._parents) - 1

    def add_part(self, leaf: Mesh | Lod, node: int, matrix: Array, *, bounded: bool = True) -> None:
        """Hang a mesh or chain from a node. Unless it is `bounded`, it lies outside `bounds`."""
        self._rows.append((matrix[None], [self._item(leaf, bounded)], [node]))

    def add_model(
        self, leaves: Sequence[Mesh | Lod], rig: Rig, clips: Sequence[Animation], matrix: Array
    ) -> None:
        """Add all of another model, under a node of its own that `matrix` places."""
        top = self.add_node(None, -1, matrix)
        node, skin, weight = top + 1, len(self._skins), len(self._weights)  # the first of each
        parents = np.full(len(rig.rest), top)
        for children, above in rig.generations:
            parents[children] = above + node
        self._parents += parents.tolist()
        self._rest += list(rig.rest)
        self._trs += rig.trs.tolist()
        self._names.update((index + node, name) for name, index in rig.names.items())
        self._weights += rig.weights.tolist()
        self._skins += [each._replace(joints=each.joints + node) for each in rig.skins]

        deformers = {deformer.item: deformer for deformer in rig.deformers}
        items = []
        for item, leaf in enumerate(leaves):
            if item not in deformers:
                items.append(self._item(leaf, item not in rig.unbounded))
                continue
            _, own_skin, targets = deformers[item]
            own_skin = None if own_skin is None else own_skin + skin
            targets = targets and slice(targets.start + weight, targets.stop + weight)
            self._deformers.append(Deformer(len(self.leaves), own_skin, targets))
            items.append(len(self.leaves))
            self.leaves.append(leaf)
        skins = rig.anchors - len(rig.rest)
        anchors = np.where(skins < 0, rig.anchors + node, -1 - skins - skin)
        row_items = np.array(items, np.intp)[rig.layout.column("item")]
        self._rows.append((matrices_of(rig.layout), row_items, anchors))

        self.joints += [
            joint._replace(
                node=joint.node + node, coordinate=joint.coordinate + len(self.coordinates)
            )
            for joint in rig.kinematics.joints
        ]
        self.coordinates += rig.kinematics.coordinates
        for clip in clips:
            channels = [
                channel._replace(column=channel.column + weight)
                if channel.node is None
                else channel._replace(node=channel.node + node)
                for channel in channels_of(clip)
            ]
            self.animations.append(Animation(clip.name, clip.duration, channels))

    def rig(self) -> Rig:
        """The rig of all that was added. `rig.layout.item` indexes `leaves`."""
        if not self._parents:
            self.add_node(None)
        matrices, items, anchors = map(np.concatenate, zip(*self._rows, strict=True))
        names = unique_names([coordinate.name for coordinate in self.coordinates])
        coordinates = [c._replace(name=n) for c, n in zip(self.coordinates, names, strict=True)]
        return Rig(
            Rows.from_matrices(matrices, items.astype(np.int32)),
            np.where(anchors < 0, len(self._parents) - 1 - anchors, anchors).astype(np.intp),
            dict(zip(unique_names(list(self._names.values())), self._names, strict=True)),
            generations_of(self._parents),
            np.array(self._rest),
            np.array(self._trs),
            np.array(self._weights),
            self._skins,
            self._deformers,
            Kinematics(coordinates, self.joints),
            self._unbounded,
        )

    def _item(self, leaf: Mesh | Lod, bounded: bool) -> int:
        item = self._items.setdefault((leaf, bounded), len(self.leaves))
        if item == len(self.leaves):
            self.leaves.append(leaf)
            if not bounded:
                self._unbounded.append(item)
        return item


def matrices_of(rows: Rows) -> Array:
    """The (N, 4, 4) matrices of rows."""
    matrices = np.tile(_IDENTITY, (len(rows), 1, 1))
    matrices[:, :3, :3] = rows.column("linear").transpose(2, 0, 1)
    matrices[:, :3, 3] = rows.translation.T
    return matrices

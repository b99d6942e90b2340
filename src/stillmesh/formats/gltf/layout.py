"""What the nodes of a glTF scene draw: rows, instances, skins and morph weights."""

import numpy as np

from stillmesh.core.arrays import Array, ranges
from stillmesh.core.transforms import linear_from
from stillmesh.errors import LoadError
from stillmesh.formats import limits
from stillmesh.formats.gltf.buffers import Buffers
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.nodes import Nodes
from stillmesh.formats.gltf.primitives import Primitives
from stillmesh.formats.source import Source
from stillmesh.world.instances.rows import Rows
from stillmesh.world.meshes.geometry import extras_of
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.rig import Deformer, Rig, Skin

INSTANCING = "EXT_mesh_gpu_instancing"
_BYTES_PER_ROW = 128
_BYTES_PER_PART = 512  # of Python objects


class Layout:
    """Collects the meshes that the default scene draws, and where each is placed.

    Attributes:
        leaves: The model's meshes. One that deforms is listed again for each node that shows it.
        morphs: Each morphing node's slice of the rig's weights.
        variant_materials: For the meshes that variants change, the material of each by number.
    """

    def __init__(self, nodes: Nodes, buffers: Buffers, source: Source) -> None:
        self._nodes, self._buffers, self._source = nodes, buffers, source
        self._primitives = Primitives(buffers, source)
        self.leaves: list[Mesh] = []
        self.variant_materials = self._primitives.variant_materials
        self.morphs: dict[int, slice] = {}
        self._items: dict[Mesh, int] = {}
        self._weights: list[float] = []
        self._skins: list[Skin] = []
        self._skin_numbers: dict[str, int] = {}
        self._deformers: list[Deformer] = []
        self._instances = [Rows(np.zeros((3, 1)))]  # the first is for nodes with no instancing
        # For each mesh of each node: indices into `leaves`, the rig's anchors and `_instances`.
        self._placements: list[tuple[int, int, int]] = []
        self._placed = 0
        for index in nodes.in_scene:
            if "mesh" in nodes.entries[index]:
                self._add(index, nodes.entries[index])

    def rig(self) -> Rig:
        items, anchors, which = np.array(self._placements, np.intp).reshape(-1, 3).T
        sizes = np.array([len(instances) for instances in self._instances])
        starts, counts = (np.cumsum(sizes) - sizes)[which], sizes[which]
        rows = Rows.join(self._instances).take(ranges(starts, counts))
        rows.item = np.repeat(items, counts).astype(np.int32)
        if not len(self._nodes.entries):
            return Rig(rows, anchors)
        return Rig(
            rows,
            np.repeat(anchors, counts),
            self._nodes.names(),
            self._nodes.generations,
            self._nodes.rest,
            self._nodes.trs,
            np.array(self._weights),
            self._skins,
            self._deformers,
        )

    def _add(self, index: int, node: Entry) -> None:
        entry = node.follow("mesh", "meshes")
        meshes = self._primitives.of(entry, "skin" in node)
        self._source.spend(len(meshes) * _BYTES_PER_PART, node.place)
        instancing = node.extension(INSTANCING)
        which = self._add_instances(instancing, len(meshes)) if instancing else 0
        if not instancing:
            self._count(len(meshes), node.place)
        for mesh in meshes:
            extras = extras_of(mesh.geometry)
            skin = targets = None
            if extras.deforms:
                self._source.spend(mesh.positions.nbytes, node.place)
                if extras.joints is not None:
                    skin = self._skin(node, extras.joints)
                if extras.morph_positions is not None:
                    targets = self._targets(index, entry, len(extras.morph_positions))
                self._deformers.append(Deformer(item := len(self.leaves), skin, targets))
            else:
                item = self._items.setdefault(mesh, len(self.leaves))
            if item == len(self.leaves):
                self.leaves.append(mesh)
            # Joints alone place a skinned mesh: glTF ignores its own node.
            anchor = index if skin is None else len(self._nodes.entries) + skin
            self._placements.append((item, anchor, which))

    def _count(self, rows: int, place: str) -> None:
        self._placed += rows
        if self._placed > limits.PLACED_PARTS:
            raise LoadError(f"{place} passes the limit of {limits.PLACED_PARTS:,} placed parts.")
        self._source.spend(rows * _BYTES_PER_ROW, place)

    def _add_instances(self, instancing: Entry, parts: int) -> int:
        attributes = instancing.child("attributes")
        counts = {attributes.follow(n, "accessors").integer("count") for n in attributes.fields}
        if len(counts) != 1:
            raise LoadError(f"{attributes.place} must name accessors that all have one count.")
        count = counts.pop()
        self._count(count * max(parts, 1), instancing.place)
        translations, rotations, scales = (
            self._buffers.finite(attributes, name, kind).T.astype(np.float64, order="C")
            if name in attributes
            else None
            for name, kind in (("TRANSLATION", "VEC3"), ("ROTATION", "VEC4"), ("SCALE", "VEC3"))
        )
        rows = Rows(np.zeros((3, count)) if translations is None else translations)
        if rotations is not None:
            rotations[3, ~rotations.any(axis=0)] = 1
        if rotations is not None or scales is not None:
            rows.linear = linear_from(rotations, scales)
        self._instances.append(rows)
        return len(self._instances) - 1

    def _skin(self, node: Entry, used: Array) -> int:
        entry = node.follow("skin", "skins")
        if entry.place not in self._skin_numbers:
            joints = np.array(entry.indices("joints", "nodes"), np.intp)
            binds = np.tile(np.eye(4), (len(joints), 1, 1))
            if "inverseBindMatrices" in entry:
                stored = self._buffers.finite(entry, "inverseBindMatrices", "MAT4")
                if len(stored) < len(joints):
                    raise LoadError(
                        f"{entry.place} has {len(joints)} joints but {len(stored)} bind matrices."
                    )
                binds[:, :3] = stored[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)[:, :3]
            self._skin_numbers[entry.place] = len(self._skins)
            self._skins.append(Skin(joints, binds))
        number = self._skin_numbers[entry.place]
        if used.max() >= (count := len(self._skins[number].joints)):
            raise LoadError(
                f"the mesh of {node.place} uses joint {used.max()}, but {entry.place} has {count}."
            )
        return number

    def _targets(self, index: int, mesh: Entry, count: int) -> slice:
        if index not in self.morphs:
            node = self._nodes.entries[index]
            self._source.spend(count * 32, node.place)
            owner = node if node.array("weights") else mesh
            self.morphs[index] = slice(len(self._weights), len(self._weights) + count)
            zeros = [0.0] * count
            self._weights += owner.numbers("weights", zeros) if owner.array("weights") else zeros
        targets = self.morphs[index]
        if targets.stop - targets.start != count:
            raise LoadError(f"the primitives of {mesh.place} differ in their number of targets.")
        return targets

"""glTF mesh primitives, as meshes. Those that use the same accessors share one geometry."""

from itertools import count as count_up
from itertools import takewhile
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.color import to_srgb
from stillmesh.errors import LoadError
from stillmesh.formats.gltf import draco
from stillmesh.formats.gltf.buffers import Buffers, Values
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.materials import Materials
from stillmesh.formats.gltf.variants import mapped_materials
from stillmesh.formats.source import Source
from stillmesh.formats.vertices import make_geometry, require_finite, used_vertices, zero_invalid
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Extras, Geometry, Topology
from stillmesh.world.meshes.mesh import Mesh, mesh_from

POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
_TOPOLOGIES: dict[int, Topology] = {1: "points", 2: "lines", 3: "triangles"}
_NOTICEABLE_WEIGHT = 0.05


class Primitives:
    """Reads the primitives of a file's meshes, each geometry once."""

    def __init__(self, buffers: Buffers, source: Source) -> None:
        self._buffers = buffers
        self._source = source
        self._materials = Materials(buffers, source)
        self._lists: dict[tuple[str, bool], list[Mesh]] = {}
        self._geometries: dict[str, Geometry | None] = {}
        self._meshes: dict[tuple[Any, ...], Mesh] = {}
        self.variant_materials: dict[Mesh, dict[int, Material]] = {}

    def of(self, mesh: Entry, skinned: bool) -> list[Mesh]:
        """The primitives of a glTF mesh that draw anything."""
        if (mesh.place, skinned) not in self._lists:
            made = [self._mesh(primitive, skinned) for primitive in mesh.items("primitives")]
            self._lists[mesh.place, skinned] = list(filter(None, made))
        return self._lists[mesh.place, skinned]

    def _mesh(self, primitive: Entry, skinned: bool) -> Mesh | None:
        attributes = primitive.child("attributes")
        if "POSITION" not in attributes:
            self._source.warn(f"{primitive.place} is left out: it has no POSITION.")
            return None
        mode = primitive.choice("mode", range(7), TRIANGLES)
        mapped = mapped_materials(primitive)
        materials, uv_sets = self._materials.of(
            [primitive, *mapped.values()], mode >= TRIANGLES or "NORMAL" in attributes
        )
        packed = primitive.extension(draco.DRACO)
        named = [attributes, *primitive.items("targets")]
        data = [sorted((name, entry.integer(name)) for name in entry.fields) for entry in named]
        indices = primitive.integer("indices") if "indices" in primitive else None
        key = repr((data, indices, packed and packed.integer("bufferView"), mode, uv_sets, skinned))
        if key not in self._geometries:
            reader = _Reader(primitive, packed, self._buffers, self._source)
            self._geometries[key] = reader.geometry(mode, uv_sets, skinned)
        geometry = self._geometries[key]
        if geometry is None:
            return None
        materials = [self._materials.opaque_if_solid(each, geometry.colors) for each in materials]
        identity = geometry.id, *map(id, materials), *mapped
        mesh = self._meshes.setdefault(identity, mesh_from(geometry, materials[0]))
        if mapped:
            self.variant_materials[mesh] = dict(zip(mapped, materials[1:], strict=True))
        return mesh


class _Reader:
    """Reads one primitive's accessors into a `Geometry`."""

    def __init__(self, primitive: Entry, packed: Entry | None, buffers: Buffers, source: Source):
        self._primitive, self._buffers, self._source = primitive, buffers, source
        self._attributes = primitive.child("attributes")
        self._unpacked: dict[str, Values] = {}
        self._order: Array | None = None
        if packed:
            self._unpacked, self._order = draco.decode(primitive, packed, buffers, source)
        elif "indices" in primitive:
            self._order = buffers.values(primitive, "indices", ["SCALAR"]).unsigned()[:, 0]
        positions = self._unpacked.get("POSITION")
        self._count = len(
            (positions or buffers.values(self._attributes, "POSITION", ["VEC3"])).stored
        )
        self._used: Array | slice = slice(None)
        self._kept = self._count

    def geometry(self, mode: int, uv_sets: tuple[int, ...], skinned: bool) -> Geometry | None:
        indices = self._indices(TRIANGLES if self._unpacked and mode > TRIANGLES else mode)
        if not len(indices):
            return None
        self._used, indices = used_vertices(indices, self._count)
        self._kept = self._count if isinstance(self._used, slice) else len(self._used)
        normals = self._attribute("NORMAL", 3)
        uvs = [self._attribute(f"TEXCOORD_{number}", 2) for number in uv_sets]
        extras: dict[str, Any] = self._morphs(normals is not None)
        if skinned and "JOINTS_0" in self._attributes:
            extras["joints"], extras["weights"] = self._influences()
        if len(uvs) > 1 and uvs[1] is not None:
            extras["second_uvs"] = np.array(uvs[1], np.float32)
        return make_geometry(
            f"{self._primitive.place}: vertex",
            self._values(self._attributes, "POSITION", 3).floats(self._used),
            indices,
            normals,
            self._colors(),
            uvs[0],
            Extras(
                topology=_TOPOLOGIES[indices.shape[1]],
                **{name: read_only(array) for name, array in extras.items()},
            ),
        )

    def _values(self, owner: Entry, name: str, *widths: int) -> Values:
        values = self._unpacked.get(name) if owner is self._attributes else None
        values = values or self._buffers.values(owner, name, [f"VEC{width}" for width in widths])
        if values.stored.shape not in [(self._count, width) for width in widths]:
            raise LoadError(
                f"{owner.at(name)} has shape {values.stored.shape}, expected "
                f"({self._count}, {widths[0]}): one row for each position."
            )
        self._source.spend(self._kept * widths[-1] * 4, owner.at(name))
        return values

    def _attribute(self, name: str, width: int) -> Array | None:
        if name not in self._attributes:
            return None
        floats = self._values(self._attributes, name, width).floats(self._used)
        return zero_invalid(floats, f"{name} values", self._source)

    def _indices(self, mode: int) -> Array:
        order, place = self._order, self._primitive.place
        self._source.spend((self._count if order is None else len(order)) * 12, place)
        if order is None:
            order = np.arange(self._count, dtype=np.uint32)
        elif len(order) and order.max() >= self._count:
            raise LoadError(f"{place} has the index {order.max()}, but {self._count} vertices.")
        if mode in (POINTS, LINES, TRIANGLES):
            corners = {POINTS: 1, LINES: 2, TRIANGLES: 3}[mode]
            if spare := len(order) % corners:
                self._source.warn(f"{place} ends in {spare} vertices that make nothing.")
            return order[: len(order) - spare].reshape(-1, corners)
        if mode == LINE_LOOP and len(order) > 1:
            order = np.append(order, order[0])
        if mode in (LINE_LOOP, LINE_STRIP):
            return np.column_stack([order[:-1], order[1:]])
        triangles = np.column_stack([order[:-2], order[1:-1], order[2:]])
        if mode == TRIANGLE_FAN:
            triangles[:, 0] = order[:1]
        else:
            triangles[1::2] = triangles[1::2, [0, 2, 1]]
        return triangles

    def _colors(self) -> Array | None:
        if "COLOR_0" not in self._attributes:
            return None
        # Integer colours mean shares of their range, whether or not the exporter said so.
        values = self._values(self._attributes, "COLOR_0", 3, 4)._replace(normalized=True)
        colors: Array = zero_invalid(
            values.floats(self._used), "COLOR_0 values", self._source
        ).clip(0, 1)
        colors[:, :3] = to_srgb(colors[:, :3]).clip(0, 1)
        return colors

    def _influences(self) -> tuple[Array, Array]:
        """The four strongest joints of each vertex, and weights that sum to 1."""
        attributes, used = self._attributes, self._used
        sets = list(takewhile(lambda number: f"JOINTS_{number}" in attributes, count_up()))
        joints = np.hstack(
            [self._values(attributes, f"JOINTS_{n}", 4).unsigned()[used] for n in sets]
        )
        weights = np.hstack(
            [self._values(attributes, f"WEIGHTS_{n}", 4).floats(used) for n in sets]
        )
        require_finite(weights, f"{attributes.at('WEIGHTS_0')} element")
        weights = np.maximum(weights, 0)
        if len(sets) > 1:
            strongest = np.argsort(-weights, axis=1, kind="stable")
            joints = np.take_along_axis(joints, strongest[:, :4], axis=1)
            weights, dropped = np.hsplit(np.take_along_axis(weights, strongest, axis=1), [4])
            if dropped.sum(axis=1).max() > _NOTICEABLE_WEIGHT:
                self._source.warn("some vertices follow only the strongest four of their joints.")
        weights[~weights.any(axis=1), 0] = 1
        weights = weights / weights.sum(axis=1, keepdims=True)
        joints = np.where(weights > 0, joints, 0)  # unused slots often hold rubbish
        if joints.max() > 0xFFFF:
            raise LoadError(f"{attributes.at('JOINTS_0')} holds {joints.max()}, past 16 bits.")
        return joints.astype(np.uint16), weights

    def _morphs(self, has_normals: bool) -> dict[str, Array]:
        targets = self._primitive.items("targets")
        wanted = {"morph_positions": "POSITION"} if targets else {}
        if has_normals and any("NORMAL" in target for target in targets):
            wanted["morph_normals"] = "NORMAL"
        if any(name.startswith(("TEXCOORD", "COLOR")) for t in targets for name in t.fields):
            self._source.warn("morph targets move positions and normals only, not UVs or colours.")
        morphs = {}
        for field, name in wanted.items():
            self._source.spend(len(targets) * self._kept * 12, self._primitive.at("targets"))
            morphs[field] = np.zeros((len(targets), self._kept, 3), np.float32)
            for offsets, target in zip(morphs[field], targets, strict=True):
                if name in target:
                    floats = self._values(target, name, 3).floats(self._used)
                    offsets[:] = zero_invalid(floats, "morph offsets", self._source)
        return morphs

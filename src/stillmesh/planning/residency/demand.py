"""What one frame asks its host to hold, gathered before anything is sent."""

from collections import defaultdict

import numpy as np

from stillmesh.core.arrays import Array, distinct
from stillmesh.planning.residency.geometry.pool import (
    CROWD,
    TINY_VERTICES,
    GeometryPool,
    PendingUpload,
)
from stillmesh.planning.residency.gpu_instances import GpuInstances
from stillmesh.planning.residency.needs import (
    Needs,
    PixelsOf,
    Visited,
    parts_of,
    parts_within,
    retained,
    textured_materials,
)
from stillmesh.planning.residency.textures import (
    Encoding,
    TextureKey,
    TexturePool,
    resident_size,
    texture_key,
    textures_of,
)
from stillmesh.planning.sources.source import Placement, Source
from stillmesh.world.instances.facts import NESTED
from stillmesh.world.instances.snapshots import Assembly
from stillmesh.world.materials.pixels import Pixels
from stillmesh.world.materials.snapshot import TEXTURED, MaterialSnapshot
from stillmesh.world.meshes.geometry import Geometry


class Demand:
    """What the host lacks. That which is in view is required; the rest is sent if it fits."""

    def __init__(self, geometry: GeometryPool, textures: TexturePool, frame: int) -> None:
        self.geometry: dict[int, Geometry] = {}
        self.textures: dict[TextureKey, Pixels] = {}
        self.required: set[int | TextureKey] = set()
        self.unlocated: list[tuple[GpuInstances, Array]] = []  # leaves that get slots with it
        self.unsettled: list[Needs] = []
        self._pool, self._images, self._frame = geometry, textures, frame
        self._copies: defaultdict[int, int] = defaultdict(int)

    def uploads(self, shares_corners: bool) -> list[PendingUpload]:
        copies = self._copies
        return [PendingUpload.of(g, copies[id], shares_corners) for id, g in self.geometry.items()]

    def texture_bytes(self) -> int:
        return sum(map(resident_size, self.textures.values()))

    def add_recorded(
        self, gpu: GpuInstances, draw: int, pixels_of: PixelsOf, visited: Visited
    ) -> None:
        """Ask for the items that are new to a source, whether or not they are in view."""
        source, items = gpu.source, gpu.source.items
        if source.material:
            self._add_material(source.material, draw, pixels_of)
        if not source.changed_items:
            return
        changed = source.changed_items
        indices = changed[0] if len(changed) == 1 else distinct(np.concatenate(changed))
        leaves = items.leaves_of(indices)
        self._add_leaves(gpu, retained(source, leaves[items.geometry[leaves] > 0]))
        if items.any_traits & TEXTURED and not source.material:
            for material in textured_materials(source, leaves):
                self._add_material(material, draw, pixels_of)
        if not items.any_traits & NESTED:
            return
        nested = indices[items.traits[indices * items.width] & NESTED > 0]
        for index, uses in zip(nested.tolist(), _uses(source, nested), strict=True):
            assembly = source.item(index)
            assert isinstance(assembly, Assembly)
            for part, override, copies in parts_of(assembly, uses, visited):
                if part.geometry.id not in self._pool.slot_of and len(part.geometry.indices):
                    self.geometry[part.geometry.id] = part.geometry
                    self._copies[part.geometry.id] += int(copies)
                if not source.material:
                    self._add_material(override or part.material, draw, pixels_of)

    def require(self, needs: Needs, held: dict[Source, GpuInstances], pixels_of: PixelsOf) -> None:
        pool = self._pool
        if needs.pool_version == pool.version:
            pool.drawn[needs.slots] = self._frame
        else:
            for source, leaves in needs.leaves:
                self.required.update(self._add_leaves(held[source], leaves))
                pool.drawn[held[source].storage.slots[leaves]] = self._frame
            self.unsettled.append(needs)
        needs.texture_keys = [
            self.require_image(pixels_of(cell(), draw), encoding)  # type: ignore[arg-type]
            for cell, encoding, draw in needs.textures
        ]

    def require_image(self, pixels: Pixels, encoding: Encoding) -> TextureKey:
        key = texture_key(pixels, encoding)
        if held := self._images.held.get(key):
            held.drawn = self._frame
        else:
            self._images.check_size(pixels)
            self.textures[key] = pixels
            self.required.add(key)
        return key

    def protect_recorded(self, placement: Placement, pixels_of: PixelsOf) -> None:
        """Rank all that a table or scene holds above what the frame does not record at all."""
        pool, rank, source = self._pool, self._frame - 0.5, placement.source
        for part, override, _ in parts_within(source.frozen, 1, Visited()):
            slot = pool.slot_of.get(part.geometry.id, 0)
            pool.drawn[slot] = max(pool.drawn[slot], rank)
            for _, texture, encoding in textures_of(source.material or override or part.material):
                key = texture_key(pixels_of(texture.cell, placement.draw), encoding)
                if held := self._images.held.get(key):
                    held.drawn = max(held.drawn, rank)

    def _add_leaves(self, gpu: GpuInstances, leaves: Array) -> list[int]:
        """Ask for the geometry of some leaves, and return the ids of what the host lacks."""
        source, items = gpu.source, gpu.source.items
        missing = gpu.locate(self._pool, leaves)
        if not len(missing):
            return []
        self.unlocated.append((gpu, missing))
        ids: list[int] = items.geometry[missing].tolist()
        if self.geometry.keys() >= set(ids):
            return ids
        uses = _uses(source, missing // items.width)
        for id, leaf, copies in zip(ids, missing.tolist(), uses, strict=True):
            if id not in self.geometry:
                part = source.item(leaf // items.width).levels[leaf % items.width]
                self.geometry[id] = part.geometry
                if copies >= CROWD and len(part.geometry.positions) <= TINY_VERTICES:
                    self._copies[id] = copies
        return ids

    def _add_material(self, material: MaterialSnapshot, draw: int, pixels_of: PixelsOf) -> None:
        if material.traits & TEXTURED:
            for _, texture, encoding in textures_of(material):
                pixels = pixels_of(texture.cell, draw)
                if (key := texture_key(pixels, encoding)) not in self._images.held:
                    self._images.check_size(pixels)
                    self.textures[key] = pixels


def _uses(source: Source, indices: Array) -> list[int]:
    """About how many rows each of some items has."""
    if len(source.items.clusters) == 1:
        return [source.size] * len(indices)
    if source.size < CROWD and not source.items.any_traits & NESTED:
        return [1] * len(indices)
    placed = source.placed_items()
    step = len(placed) >> 12 | 1  # a sample is enough to tell a crowd
    counts = np.bincount(
        np.maximum(placed[::step], -1) + 1, minlength=int(indices.max(initial=0)) + 2
    )
    uses: list[int] = (counts[indices + 1] * step).tolist()
    return uses

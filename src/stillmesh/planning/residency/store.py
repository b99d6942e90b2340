"""Everything that one host holds, kept within its limits."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.planning.batching.batch import Storage
from stillmesh.planning.limits import Limits, require_within
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.demand import Demand
from stillmesh.planning.residency.geometry.pool import GeometryPool, PendingUpload
from stillmesh.planning.residency.gpu_instances import GpuInstances, placement_bytes
from stillmesh.planning.residency.needs import Needs, PixelsOf, Visited
from stillmesh.planning.residency.programs import Programs
from stillmesh.planning.residency.records import FULL_STRIDE
from stillmesh.planning.residency.textures import Encoding, TexturePool, resident_size
from stillmesh.planning.residency.transient import TargetPool, TransientCache
from stillmesh.planning.sources.source import Placement, Source
from stillmesh.world.materials.pixels import Pixels


class PassNeeds(NamedTuple):
    """What one pass records, and what of that it draws."""

    placements: list[Placement]
    needs: list[Needs]
    pixels_of: PixelsOf
    far: bool  # whether its view is far from zero


class Residency:
    """A frame is first admitted, which may refuse it and sends nothing, and then uploaded."""

    def __init__(self, capabilities: Capabilities, limits: Limits) -> None:
        self.channel = HostChannel(capabilities)
        self.geometry = GeometryPool(self.channel)
        self.textures = TexturePool(self.channel)
        self.programs = Programs(self.channel)
        self.transient = TransientCache(self.channel)
        self.targets = TargetPool(self.channel)
        self.instances: dict[Source, GpuInstances] = {}
        self.pending_bytes = 0  # of the geometry and textures that the admitted frame uploads
        self._limits = limits
        self._placement_bytes = 0
        self._visited, self._was_refused = Visited(), False
        # The rest is of the admitted frame.
        self._sources: list[Source] = []
        self._is_over = False  # whether it passes the limits unless something goes
        self._far: set[Source] = set()  # those that are seen from far from zero
        self._demand: Demand | None = None
        self._uploads: list[PendingUpload] = []

    @property
    def resident_bytes(self) -> int:
        return self.geometry.resident_bytes + self.textures.resident_bytes + self._placement_bytes

    def admit(
        self, sources: list[Source], passes: Sequence[PassNeeds], images: Iterable[Pixels]
    ) -> None:
        """Work out what to upload; or raise `LimitError`, if what is in view cannot fit."""
        channel, held = self.channel, self.instances
        for source in sources:
            if source.size * FULL_STRIDE > channel.most_texels:
                raise LimitError(
                    f"A scene or array has {source.size:,} instances; this GPU takes "
                    f"{channel.most_texels // FULL_STRIDE:,}. Split it."
                )
            if source not in held:
                held[source] = GpuInstances(channel, source)
            held[source].fit()
        demand = self._demand = Demand(self.geometry, self.textures, channel.frame)
        if self._was_refused:  # so what it recorded was never uploaded
            self._visited.clear()
        self._was_refused, visited = True, self._visited
        recorded = {p.source: (p.draw, each.pixels_of) for each in passes for p in each.placements}
        for source, (draw, pixels_of) in recorded.items():
            demand.add_recorded(held[source], draw, pixels_of, visited)
        for each in passes:
            for needs in each.needs:
                demand.require(needs, held, each.pixels_of)
        for pixels in images:
            demand.require_image(pixels, Encoding.PREMULTIPLIED)
        self._uploads, self.pending_bytes = [], 0
        if demand.geometry or demand.textures:
            self._uploads = demand.uploads(channel.profile.shares_corners)
            self.pending_bytes = sum(u.bytes for u in self._uploads) + demand.texture_bytes()
        self._is_over = max(self._excess(sources)) > 0
        if self._is_over:
            self._fit_limits(demand, sources, passes)
        self._was_refused, self._sources = False, sources
        self._far = {p.source for each in passes if each.far for p in each.placements}

    def upload(self, finished: list[Source]) -> None:
        """Free what is dead, evict what no longer fits, and send what the admitted frame lacks."""
        demand, pool, held = self._demand, self.geometry, self.instances
        assert demand is not None
        sources = self._sources
        for source in finished:
            self._drop(source)
        if self.pending_bytes:
            self._uploads = pool.patch(self._uploads, [s.items.geometry for s in sources])
            self.textures.patch(demand.textures)
            self.pending_bytes = sum(u.bytes for u in self._uploads) + demand.texture_bytes()
        pool.free_unleased()
        self.textures.free_unleased()
        self.programs.free_dead()
        self.transient.sweep()
        if self._is_over:
            self._evict(sources)
        pool.upload(self._uploads)
        for key, pixels in demand.textures.items():
            self.textures.upload(key, pixels)
        for gpu, leaves in demand.unlocated:
            gpu.locate(pool, leaves)
        for source in sources:
            gpu = held[source]
            source.changed_items = []
            self._placement_bytes -= gpu.resident_bytes
            gpu.upload(source in self._far)
            self._placement_bytes += gpu.resident_bytes
        for needs in demand.unsettled:
            self.settle(needs)

    def let_go(self) -> None:
        """Drop every reference to the frame, so that its geometry can die."""
        self._demand, self._uploads = None, []

    def storage_of(self, source: Source) -> Storage:
        return self.instances[source].storage

    def settle(self, needs: Needs) -> None:
        """Note the slots of geometry that the host has, and send its materials and records."""
        slots = [needs.slots[:0]]
        for source, leaves in needs.leaves:
            slots.append(self.instances[source].storage.slots[leaves])
        for source, leaves in needs.every_leaf:
            if source.items.any_varied:
                self.instances[source].upload_materials(leaves)
        for selection in needs.selections:
            self.instances[selection.source].upload_waiting(selection)
        needs.slots, needs.pool_version = np.concatenate(slots), self.geometry.version

    def _drop(self, source: Source) -> None:
        if gpu := self.instances.pop(source, None):
            self._placement_bytes -= gpu.resident_bytes
            gpu.delete()
            self.geometry.version += 1  # so that its slots are looked up again if it comes back

    def _excess(self, sources: list[Source]) -> tuple[int, int]:
        """How many meshes and bytes too many there would be, with nothing evicted."""
        growth = sum(placement_bytes(s) - self.instances[s].resident_bytes for s in sources)
        return (
            len(self.geometry.slot_of) + len(self._uploads) - self._limits.meshes,
            self.resident_bytes + growth + self.pending_bytes - self._limits.resident_bytes,
        )

    def _fit_limits(
        self, demand: Demand, sources: list[Source], passes: Sequence[PassNeeds]
    ) -> None:
        """Check what is required, and leave out as much of the rest as there is no room for."""
        pool, frame, limits = self.geometry, self.channel.frame, self._limits
        costs: list[tuple[Any, int, int]] = [(u.geometry.id, 1, u.bytes) for u in self._uploads]
        costs += [(key, 0, resident_size(pixels)) for key, pixels in demand.textures.items()]
        optional = [cost for cost in costs if cost[0] not in demand.required]

        def kept(rank: float) -> tuple[int, int]:
            """The meshes and bytes of what is required, and of what is held at `rank` or above."""
            slots = (pool.drawn >= rank) & (pool.geometry > 0)
            required = [cost for cost in costs if cost[0] in demand.required]
            size = int(pool.bytes[slots].sum()) + sum(map(placement_bytes, sources))
            size += sum(t.bytes for t in self.textures.held.values() if t.drawn >= rank)
            return int(slots.sum()) + sum(c[1] for c in required), size + sum(
                c[2] for c in required
            )

        meshes, size = kept(frame)
        require_within(limits, "meshes", meshes)
        require_within(limits, "resident_bytes", size)
        if not optional:
            return
        for each in passes:
            for placement in each.placements:
                demand.protect_recorded(placement, each.pixels_of)
        meshes, size = kept(frame - 0.5)
        for key, count, cost in optional:
            if meshes + count <= limits.meshes and size + cost <= limits.resident_bytes:
                meshes, size = meshes + count, size + cost
            else:
                del (demand.geometry if count else demand.textures)[key]
                self.pending_bytes -= cost
        self._uploads = [each for each in self._uploads if each.geometry.id in demand.geometry]

    def _evict(self, sources: list[Source]) -> None:
        pool, frame = self.geometry, self.channel.frame
        slots = np.flatnonzero((pool.geometry > 0) & (pool.drawn != frame))
        slots = slots[np.argsort(pool.drawn[slots], kind="stable")]
        meshes = max(self._excess(sources)[0], 0)
        pool.free(slots[:meshes])
        slots = slots[meshes:]
        if (excess := self._excess(sources)[1]) <= 0:
            return
        textures = [(t.drawn, t.bytes, key) for key, t in self.textures.held.items()]
        scenes = [(s.drawn, gpu.resident_bytes, s) for s, gpu in self.instances.items()]
        others: list[Any] = [e for e in (*textures, *scenes) if e[0] != frame and e[1]]
        order = np.argsort([*pool.drawn[slots], *(entry[0] for entry in others)], kind="stable")
        sizes = np.array([*pool.bytes[slots], *(entry[1] for entry in others)])[order]
        going = order[: np.searchsorted(np.cumsum(sizes), excess) + 1]
        pool.free(slots[going[going < len(slots)]])
        for number in (going[going >= len(slots)] - len(slots)).tolist():
            key = others[number][2]
            if isinstance(key, Source):
                self._drop(key)
            else:
                self.textures.free(key)

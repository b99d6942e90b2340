"""Everything that one host holds, kept within its limits. This is all of a planner's state."""

import weakref
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.limits import Limits, require_within
from stillmesh.planning.residency.channel import HostChannel
from stillmesh.planning.residency.geometry_pool import GeometryPool, PendingUpload
from stillmesh.planning.residency.gpu_instances import GpuInstances
from stillmesh.planning.residency.programs import Programs
from stillmesh.planning.residency.records import FULL_STRIDE
from stillmesh.planning.residency.textures import TextureKey, TexturePool, resident_size
from stillmesh.planning.residency.transient import TransientCache
from stillmesh.planning.sources import NO_ITEMS, SceneSource, TableSource
from stillmesh.recording.content import Content
from stillmesh.world.instances.snapshots import SceneIdentity
from stillmesh.world.materials.texture import Pixels

_IDLE_FRAMES = 32  # after which a table's holding goes


class _Key(NamedTuple):
    """What tells a source in one frame from the others, and finds it in the next."""

    identity: weakref.ref[SceneIdentity] | None  # of a scene; None for a table
    number: int  # how many of the same come before it in the frame


class Residency:
    def __init__(self, capabilities: Capabilities, limits: Limits) -> None:
        self.channel = HostChannel(capabilities)
        self.geometry = GeometryPool(self.channel)
        self.textures = TexturePool(self.channel)
        self.programs = Programs(self.channel)
        self.transient = TransientCache(self.channel)
        self._limits = limits
        self._gpu_instances: dict[_Key, GpuInstances] = {}
        self._drawn: list[GpuInstances] = []
        self._new_geometry: dict[int, PendingUpload] = {}
        self._new_textures: dict[TextureKey, Pixels] = {}

    @property
    def resident_bytes(self) -> int:
        placements = sum(h.resident_bytes for h in self._gpu_instances.values() if h.records.id)
        return self.geometry.resident_bytes + self.textures.resident_bytes + placements

    def admit(
        self, contents: Sequence[Content], images: Sequence[Pixels]
    ) -> list[list[GpuInstances]]:
        """The holdings of each pass; or `LimitError`, if the frame cannot fit. It sends nothing."""
        self.channel.frame += 1
        seen: Counter[Hashable] = Counter()
        passes = [self._gpu_instances_of(content, seen) for content in contents]
        instances = sum(gpu_instances.source.count for gpu_instances in self._drawn)
        require_within(self._limits, "instances", instances)
        largest = max((gpu_instances.source.count for gpu_instances in self._drawn), default=0)
        if largest * FULL_STRIDE > self.channel.most_texels:
            most = self.channel.most_texels // FULL_STRIDE
            raise LimitError(
                f"A scene or array has {largest:,} instances; this GPU takes {most:,}. Split it."
            )
        for gpu_instances in self._drawn:
            gpu_instances.find_needs(self.geometry, self._new_geometry)
            for key, reference in gpu_instances.textures.items():
                pixels = reference()
                assert pixels is not None  # the frame holds them
                self.textures.need(key, pixels, self._new_textures)
        for pixels in images:
            self.textures.need((pixels.id, TextureFormat.SRGB), pixels, self._new_textures)
        if max(self._excess()) > 0:
            pool, frame = self.geometry, self.channel.frame
            kept = (pool.drawn == frame) & (pool.geometry > 0)
            require_within(self._limits, "meshes", int(kept.sum()) + len(self._new_geometry))
            textures = sum(t.bytes for t in self.textures.held.values() if t.drawn == frame)
            placements = sum(gpu_instances.resident_bytes for gpu_instances in self._drawn)
            needed = int(pool.bytes[kept].sum()) + textures + placements + self.pending_bytes()
            require_within(self._limits, "resident_bytes", needed)
        return passes

    def upload(self) -> None:
        """Free what is dead, evict what no longer fits, and send what the admitted frame lacks."""
        for key in list(filter(self._is_finished, self._gpu_instances)):
            self._gpu_instances.pop(key).delete()
        self.geometry.free_unleased()
        self.textures.free_unleased()
        self.programs.free_dead()
        self.transient.sweep()
        if max(self._excess()) > 0:
            self._evict()
        self.geometry.upload(list(self._new_geometry.values()))
        for name, pixels in self._new_textures.items():
            self.textures.upload(name, pixels)
        for gpu_instances in self._drawn:
            gpu_instances.upload(self.geometry)

    def let_go(self) -> None:
        """Drop every reference to the frame, so that its geometry can die."""
        for gpu_instances in self._drawn:
            gpu_instances.source.frozen = NO_ITEMS
        self._drawn, self._new_geometry, self._new_textures = [], {}, {}

    def _gpu_instances_of(self, content: Content, seen: Counter[Hashable]) -> list[GpuInstances]:
        first = len(self._drawn)
        for table in content.tables:
            source = self._gpu_instances_for(None, seen).source
            assert isinstance(source, TableSource)
            source.update(table)
        for draw in content.scenes:
            source = self._gpu_instances_for(weakref.ref(draw.snapshot.identity), seen).source
            assert isinstance(source, SceneSource)
            source.update(draw)
        return self._drawn[first:]

    def _gpu_instances_for(
        self, identity: weakref.ref[SceneIdentity] | None, seen: Counter[Hashable]
    ) -> GpuInstances:
        key = _Key(identity, seen[identity])
        seen[identity] += 1
        if key not in self._gpu_instances:
            self._gpu_instances[key] = GpuInstances(
                self.channel, SceneSource() if identity else TableSource()
            )
        self._drawn.append(self._gpu_instances[key])
        return self._drawn[-1]

    def _is_finished(self, key: _Key) -> bool:
        """A living scene keeps one holding, however long it goes undrawn."""
        if key.identity and key.identity() is None:
            return True
        idle = self.channel.frame - self._gpu_instances[key].drawn > _IDLE_FRAMES
        return idle and not (key.identity and key.number == 0)

    def pending_bytes(self) -> int:
        geometry = sum(upload.bytes for upload in self._new_geometry.values())
        return geometry + sum(map(resident_size, self._new_textures.values()))

    def _excess(self) -> tuple[int, int]:
        """How many meshes and bytes too many there would be, with nothing evicted."""
        placements = sum(
            gpu_instances.resident_bytes for gpu_instances in self._gpu_instances.values()
        )
        held = self.geometry.resident_bytes + self.textures.resident_bytes + placements
        return (
            len(self.geometry.slot_of) + len(self._new_geometry) - self._limits.meshes,
            held + self.pending_bytes() - self._limits.resident_bytes,
        )

    def _evict(self) -> None:
        pool, frame = self.geometry, self.channel.frame
        slots = np.flatnonzero((pool.geometry > 0) & (pool.drawn != frame))
        slots = slots[np.argsort(pool.drawn[slots], kind="stable")]
        meshes = max(self._excess()[0], 0)
        pool.free(slots[:meshes])
        slots = slots[meshes:]
        textures = [(t.drawn, t.bytes, key) for key, t in self.textures.held.items()]
        scenes = [(h.drawn, h.resident_bytes, key) for key, h in self._gpu_instances.items()]
        others = [entry for entry in (*textures, *scenes) if entry[0] != frame and entry[1]]
        if (excess := self._excess()[1]) <= 0:
            return
        order = np.argsort([*pool.drawn[slots], *(entry[0] for entry in others)], kind="stable")
        sizes = np.array([*pool.bytes[slots], *(entry[1] for entry in others)])[order]
        going = order[: np.searchsorted(np.cumsum(sizes), excess) + 1]
        pool.free(slots[going[going < len(slots)]])
        for number in (going[going >= len(slots)] - len(slots)).tolist():
            key = others[number][2]
            if isinstance(key, _Key):
                self._gpu_instances.pop(key).delete()
            else:
                self.textures.free(key)

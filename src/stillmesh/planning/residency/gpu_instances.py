"""What a host holds for one source: its slots, records, poses and streamed vertices."""

import weakref
from collections import Counter

import numpy as np

from stillmesh.core.arrays import Array, distinct, ranges
from stillmesh.core.color import WHITE_TINT
from stillmesh.core.tracking import new_id
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.batching.batch import Storage
from stillmesh.planning.culling.levels import LevelMemory
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.geometry_pool import (
    CROWD,
    TINY_VERTICES,
    GeometryPool,
    PendingUpload,
)
from stillmesh.planning.residency.records import FULL_STRIDE, pack_poses, pack_records
from stillmesh.planning.residency.stream import Stream, send_stream
from stillmesh.planning.residency.textures import TextureKey, textures_of
from stillmesh.planning.residency.transient import TransientCache
from stillmesh.planning.sources import SceneSource, Source, TableSource
from stillmesh.world.instances.pages import ROWS_PER_PAGE, from_records
from stillmesh.world.instances.part import Deformation
from stillmesh.world.materials.texture import Pixels

_RECORDS_AT_ONCE = 1 << 14
_GAP_WORTH_SKIPPING = 8  # rows


class GpuInstances:
    def __init__(self, channel: HostChannel, source: Source) -> None:
        self.source = source
        self.id = new_id()  # names it in the keys of what was drawn from it
        self.drawn = 0  # the last frame that recorded it
        self.slots = np.zeros(0, np.int64)  # by leaf
        self.faces = np.zeros(0, np.int64)
        self.storage = Storage(self.slots, self.slots)
        self.levels = LevelMemory()
        self.records = DataTexture(channel, TextureFormat.VECTORS)
        self.linear = self.has_id_texel = self.tinted = False  # what the records hold
        self.poses = DataTexture(channel, TextureFormat.VECTORS)
        self.stream = Stream(0)
        self.transient = TransientCache(channel)
        self.textures: dict[TextureKey, weakref.ref[Pixels]] = {}
        self._channel = channel
        self._unplaced = np.zeros(0, np.intp)  # leaves that may have no slot yet
        self._evictions = 0
        self._restyle = False
        self._streamed: Array | None = None
        self._item_textures: dict[int, list[TextureKey]] = {}
        self._texture_uses: Counter[TextureKey] = Counter()
        self._deformations: dict[int, Deformation] = {}
        self._poses_changed = False
        self._rows_version = -1

    @property
    def stride(self) -> int:
        return 1 + 3 * self.linear + self.has_id_texel

    @property
    def resident_bytes(self) -> int:
        source = self.source
        rows = source.count if isinstance(source, SceneSource) else 0
        return rows * FULL_STRIDE * 16

    def find_needs(self, pool: GeometryPool, pending: dict[int, PendingUpload]) -> None:
        """Mark the geometry that the source draws, and add what the host lacks to `arrivals`."""
        source, items = self.source, self.source.items
        self.drawn = self._channel.frame
        if len(self.slots) != len(items.geometry):
            self.slots = np.zeros_like(items.geometry)
        streamed = source.immediate
        if source.changed_items:
            self._read_items(distinct(np.concatenate(source.changed_items)))
        if (
            source.changed_items
            or self._evictions != pool.evictions
            or not (streamed is None and self._streamed is None)
        ):
            source.changed_items.clear()
            self._restyle = True
            self._evictions, self._streamed = pool.evictions, streamed
            wanted = items.geometry
            if streamed is not None:
                wanted = wanted.copy()
                wanted[items.leaves_of(np.flatnonzero(streamed))] = 0
            stale = np.flatnonzero(pool.geometry[self.slots] != wanted)
            self.slots[wanted == 0] = 0
            stale = stale[wanted[stale] != 0]
            self.slots[stale] = [pool.slot_of.get(id, 0) for id in wanted[stale].tolist()]
            self._unplaced = stale[self.slots[stale] == 0]
        elif len(self._unplaced):  # the last frame was refused
            self.slots[self._unplaced] = self._slots_for(self._unplaced, pool)
        pool.drawn[self.slots] = self.drawn
        instances = None
        for leaf in self._unplaced.tolist():
            geometry = source.part(leaf).geometry
            if geometry.id not in pending and geometry.id not in pool.slot_of:
                crowd = 0
                if source.count >= CROWD and len(geometry.positions) <= TINY_VERTICES:
                    if instances is None:
                        placed = source.placed_items()
                        instances = np.bincount(placed[placed >= 0], minlength=len(items.clusters))
                    crowd = instances[leaf // items.width]
                pending[geometry.id] = PendingUpload.of(
                    geometry, crowd, self._channel.profile.shares_corners
                )

    def upload(self, pool: GeometryPool) -> None:
        """Bring the host up to date, once the pool holds the geometry."""
        if len(self._unplaced):
            self.slots[self._unplaced] = self._slots_for(self._unplaced, pool)
            self._unplaced = self._unplaced[:0]
        if self._restyle:
            self.faces = pool.faces[self.slots]
        if self._poses_changed and self._deformations:
            self._channel.stats.instance_bytes += self.poses.upload(pack_poses(self._deformations))
        self._poses_changed = False
        if isinstance(self.source, SceneSource):
            self._upload_scene(self.source)
        elif isinstance(self.source, TableSource) and self.source.immediate is not None:
            self.stream = send_stream(
                self._channel, self.transient, self.source, self.source.immediate
            )
            rows = np.flatnonzero(self.stream.arena)
            leaves = self.source.placed_items()[rows] * self.source.items.width
            self.faces[leaves] = self.stream.faces[rows]
        if self._restyle:
            self.storage = Storage(self.slots, self.source.items.state * 16 + self.faces * 4)
        self._restyle = False
        self.transient.sweep()

    def upload_table(self, far: bool) -> None:
        """A table's records need the low bits of translations only for a view far from zero."""
        source = self.source
        if not isinstance(source, TableSource):
            return
        rows = source.rows
        linear = rows.linear is not None or bool(self._deformations)
        has_id_texel = rows.id is not None or far
        if (
            self._rows_version != source.rows_version
            or linear > self.linear
            or has_id_texel > self.has_id_texel
        ):
            self._rows_version, self.linear, self.has_id_texel = (
                source.rows_version,
                linear,
                has_id_texel,
            )
            self.tinted = rows.tint is not None
            texels = pack_records(rows, source.points, linear=linear, has_id_texel=has_id_texel)
            self.records.reserve(len(texels))
            self._channel.stats.instance_bytes += self.records.write(0, texels)

    def reads_linear(self) -> bool:
        source = self.source
        if isinstance(source, SceneSource):
            return source.index.turned or bool(self._deformations)
        return self.linear

    def delete(self) -> None:
        for resource in (self.records, self.poses, self.transient):
            resource.delete()

    def _slots_for(self, leaves: Array, pool: GeometryPool) -> list[int]:
        return [pool.slot_of.get(id, 0) for id in self.source.items.geometry[leaves].tolist()]

    def _read_items(self, indices: Array) -> None:
        source = self.source
        present = ~source.items.is_empty(indices)
        for index, is_there in zip(indices.tolist(), present.tolist(), strict=True):
            for key in self._item_textures.pop(index, ()):
                self._texture_uses[key] -= 1
                if not self._texture_uses[key]:
                    del self._texture_uses[key], self.textures[key]
            self._deformations.pop(index, None)
            for part in source.frozen.at(index).levels if is_there else ():
                if part.deformation:
                    self._deformations[index], self._poses_changed = part.deformation, True
                if part.material.maps or part.material.samplers:
                    for _, key, (pixels, _) in textures_of(part.material):
                        self._item_textures.setdefault(index, []).append(key)
                        self._texture_uses[key] += 1
                        self.textures[key] = weakref.ref(pixels)

    def _upload_scene(self, source: SceneSource) -> None:
        self.linear = self.has_id_texel = True
        changed, source.changed_rows = source.changed_rows, []
        total = len(source.rows.pages) * ROWS_PER_PAGE
        if total * FULL_STRIDE > self.records.capacity:
            self.records.reserve(total * FULL_STRIDE, spare=0.25)
            rows = np.flatnonzero(source.index.item >= 0)
        elif changed:
            rows = changed[0] if len(changed) == 1 else distinct(np.concatenate(changed))
            rows = rows[rows < self.records.capacity // FULL_STRIDE]
        else:
            return
        for start in range(0, len(rows), _RECORDS_AT_ONCE):
            some = rows[start : start + _RECORDS_AT_ONCE]
            breaks = np.flatnonzero(np.diff(some) > _GAP_WORTH_SKIPPING)
            starts = some[np.concatenate([[0], breaks + 1])]
            counts = some[np.append(breaks, -1)] + 1 - starts
            placed = from_records(source.rows.read(ranges(starts, counts)))
            shown = placed.column("item") >= 0
            self.tinted = self.tinted or bool((placed.column("tint")[shown] != WHITE_TINT).any())
            placed.item = placed.column("item") * shown
            placed.tint = placed.column("tint") * shown  # tint 0 hides a row
            texels = pack_records(
                placed, source.items.translations(placed), linear=True, has_id_texel=True
            )
            sent = self.records.write_runs(starts * FULL_STRIDE, counts * FULL_STRIDE, texels)
            self._channel.stats.instance_bytes += sent

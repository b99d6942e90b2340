"""What a host holds for one source: its records, materials, poses and streamed vertices."""

from itertools import repeat

import numpy as np

from stillmesh.core.arrays import Array, distinct, grown, slices, with_room
from stillmesh.core.color import WHITE_TINT
from stillmesh.packet.layout import TextureFormat
from stillmesh.packet.writer import PACKET_BYTES
from stillmesh.planning.batching.batch import Storage
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.geometry.pool import GeometryPool
from stillmesh.planning.residency.records import (
    FULL_STRIDE,
    LAYER_STRIDE,
    MATERIAL_STRIDE,
    pack_materials,
    pack_poses,
    pack_records,
)
from stillmesh.planning.residency.stream import Stream
from stillmesh.planning.sources.expansion import Expansion
from stillmesh.planning.sources.scene import SceneSource
from stillmesh.planning.sources.source import Source
from stillmesh.planning.sources.table import TableSource
from stillmesh.world.instances.facts import POSED

_FEWEST_RECORDS = 512
# Each run of records costs a call of the driver. With more than this many, those out of view wait.
_MOST_RUNS = 256


class GpuInstances:
    """The host's side of a `Source`."""

    def __init__(self, channel: HostChannel, source: Source) -> None:
        self.source = source
        self.storage = Storage(np.zeros(0, np.int64), np.zeros(0, np.int64))
        self.records = DataTexture(channel, TextureFormat.VECTORS)
        self.linear = self.has_id_texel = self.tinted = False  # what the records hold
        self.materials = DataTexture(channel, TextureFormat.VECTORS)
        self.layers = DataTexture(channel, TextureFormat.VECTORS)
        self.poses = DataTexture(channel, TextureFormat.VECTORS)
        self.stream: Stream | None = None
        self.resident_bytes = 0
        self._channel = channel
        self._order = DataTexture(channel, TextureFormat.WORDS)
        self._unordered: list[Array] = []  # places that `_order` is out of date for
        self._hashes = np.zeros(0, np.int64)  # by item, of the numbers that `materials` holds
        self._numbers = np.zeros((0, 4), np.uint32)  # a copy of `materials`
        self._layer_numbers = self._numbers  # and of `layers`
        self._waiting = np.zeros(0, np.intp)  # rows whose records have not been sent, rising
        self._rows_version = 0
        self._poses_sent: object = None

    @property
    def stride(self) -> int:
        return 1 + 3 * self.linear + self.has_id_texel

    @property
    def reads_linear(self) -> bool:
        """Whether draws need the middle of the records, which also holds the item."""
        source = self.source
        if source.items.any_traits & POSED or source.items.any_varied:
            return True
        if isinstance(source, SceneSource):
            return source.index.turned
        return source.turned if isinstance(source, Expansion) else self.linear

    def fit(self) -> None:
        """Make room for the source's leaves. A slot that is wrong is found out by `locate`."""
        count = len(self.source.items.geometry)
        if len(self.storage.slots) != count:
            self.storage = Storage(*(grown(each[:count], count) for each in self.storage))

    def locate(self, pool: GeometryPool, leaves: Array) -> Array:
        """Look up the slots of some leaves, and return those whose geometry the pool lacks."""
        wanted, (slots, faces) = self.source.items.geometry, self.storage
        known = slots[leaves]
        faces[leaves] = pool.faces[known]
        stale: Array = leaves[pool.geometry[known] != wanted[leaves]]
        if not len(stale):
            return stale
        stale, slot_of = distinct(stale), pool.slot_of.get
        found = np.fromiter(map(slot_of, wanted[stale].tolist(), repeat(0)), np.int64, len(stale))
        slots[stale] = found
        faces[stale] = pool.faces[found]
        missing: Array = stale[found == 0]
        return missing

    def upload(self, far: bool) -> None:
        """Bring the records and poses up to date. `far` says that the view is far from zero."""
        source, items = self.source, self.source.items
        if items.any_traits & POSED and self._poses_sent != (items, items.poses_version):
            self._poses_sent = items, items.poses_version
            texels = pack_poses(items.poses, items.pose_runs)
            self._channel.stats.instance_bytes += self.poses.upload(texels)
        if isinstance(source, TableSource):
            self._upload_table(source, far)
        else:
            self._upload_rows()
        if isinstance(source, SceneSource):
            self.resident_bytes = placement_bytes(source)
            self._upload_runs(source)
            if source.changed_places and self._order.id:
                self._unordered += source.changed_places
                if len(self._unordered) > 64:  # no cluster has been drawn for a while
                    self._order.delete()
            source.changed_places = []

    def upload_waiting(self, selection: Selection) -> None:
        """Send the records that were left waiting and that a selection draws."""
        waiting, rows = self._waiting, selection.rows
        if not len(waiting) or rows is None:
            return
        due = np.ones(len(waiting), bool)
        if not selection.shift:  # clusters are so many rows that all may as well go
            at = np.minimum(np.searchsorted(waiting, rows), len(waiting) - 1)
            due[:] = False
            due[at[waiting[at] == rows]] = True
        self._waiting = waiting[~due]
        self._send_records(waiting[due])

    def upload_materials(self, leaves: Array) -> None:
        """Put in the table the numbers of those leaves that share a style with others."""
        source, items = self.source, self.source.items
        if len(self._hashes) < len(items.clusters):
            self._hashes = grown(self._hashes, len(items.clusters))
        leaves = leaves[items.varied[items.state[leaves]]]
        leaves = leaves[self._hashes[leaves // items.width] != items.numbers[leaves]]
        if not len(leaves):
            return
        leaves = distinct(leaves)
        item = leaves // items.width
        self._hashes[item] = items.numbers[leaves]
        numbers = np.zeros((len(self._hashes), MATERIAL_STRIDE, 4), np.uint32)
        numbers.reshape(-1, 4)[: len(self._numbers)] = self._numbers
        materials = [source.part(leaf).material for leaf in leaves.tolist()]
        numbers[item] = pack_materials(materials).view(np.uint32)
        self._numbers = numbers.reshape(-1, 4)
        self.materials.upload(self._numbers)
        if layered := {n: each.layers for n, each in enumerate(materials) if each.layers}:
            numbers = np.zeros((len(self._hashes), LAYER_STRIDE, 4), np.uint32)
            numbers.reshape(-1, 4)[: len(self._layer_numbers)] = self._layer_numbers
            joined = np.frombuffer(b"".join(each.numbers for each in layered.values()), np.uint32)
            numbers[item[list(layered)]] = joined.reshape(-1, LAYER_STRIDE, 4)
            self._layer_numbers = numbers.reshape(-1, 4)
            self.layers.upload(self._layer_numbers)

    def order_texture(self) -> int:
        """A scene's slots by place, which clusters are drawn through."""
        assert isinstance(self.source, SceneSource)
        slots = self.source.index.slot.view(np.uint32)
        changed, self._unordered = self._unordered, []
        if len(slots) > self._order.capacity:
            self._order.reserve(len(slots), spare=0)
            self._send_order(slice(0, len(slots)))
        elif changed:
            self._order.write_at(distinct(np.concatenate(changed)), 1, slots.take)
        return self._order.id

    def delete(self) -> None:
        tables = self.records, self.materials, self.layers, self.poses, self._order
        for resource in (*tables, self.stream):
            if resource:
                resource.delete()

    def _upload_table(self, source: TableSource, far: bool) -> None:
        rows, items = source.rows, source.items
        linear = rows.linear is not None or bool(items.any_traits & POSED) or items.any_varied
        has_id_texel = rows.id is not None or far  # which also holds a translation's low bits
        is_new = self._rows_version != source.rows_version
        if is_new or linear > self.linear or has_id_texel > self.has_id_texel:
            self._rows_version, self.tinted = source.rows_version, rows.tint is not None
            self._channel.version += (linear, has_id_texel) != (self.linear, self.has_id_texel)
            self.linear, self.has_id_texel = linear, has_id_texel
            texels = pack_records(rows, source.points, linear=linear, has_id_texel=has_id_texel)
            self._channel.stats.instance_bytes += self.records.upload(texels)
        if source.immediate is not None:
            self.stream = self.stream or Stream(self._channel)
            streamed = items.leaves_of(np.flatnonzero(source.immediate))
            self.storage.slots[streamed] = self.storage.faces[streamed] = 0
            if not source.strokes:
                self.stream.send_meshes(source, source.immediate, self.storage.faces)
            elif is_new:
                self.stream.send_strokes(source.strokes, source.placed_items())
        elif self.stream:
            self.stream.delete()
            self.stream = None

    def _upload_rows(self) -> None:
        source = self.source
        self.linear = self.has_id_texel = True
        changed, source.changed_rows = source.changed_rows, []
        if source.size * FULL_STRIDE > self.records.capacity:
            size = with_room(
                max(source.size, _FEWEST_RECORDS), self.records.capacity // FULL_STRIDE
            )
            self.records.reserve(min(size * FULL_STRIDE, self._channel.most_texels), spare=0)
            self._waiting = self._waiting[:0]
            if isinstance(source, SceneSource):
                source.changed_row_runs = []
            self._send_run(slice(0, source.size))
        elif changed:
            rows = distinct(np.concatenate(changed))
            rows = rows[rows < source.size]
            if isinstance(source, SceneSource) and np.count_nonzero(np.diff(rows) > 8) > _MOST_RUNS:
                self._waiting = distinct(np.concatenate([self._waiting, rows]))
                if len(self._waiting) <= source.size // 16:
                    return
                rows, self._waiting = self._waiting, rows[:0]
            self._send_records(rows)

    def _upload_runs(self, source: SceneSource) -> None:
        while source.changed_row_runs:
            self._send_run(source.changed_row_runs.pop())
        while source.changed_place_runs:
            places = source.changed_place_runs.pop()
            if len(source.index.slot) <= self._order.capacity:  # or it is sent whole when needed
                self._send_order(places)

    def _send_order(self, places: slice) -> None:
        assert isinstance(self.source, SceneSource)
        slots = self.source.index.slot[places].view(np.uint32)
        for some in slices(len(slots), PACKET_BYTES // slots.itemsize):
            self._order.write(places.start + some.start, slots[some].copy())

    def _send_run(self, rows: slice) -> None:
        """Send the records of those rows of a run that are shown."""
        items = self.source.placed_items()[rows]
        for some in slices(len(items)):
            self._send_records(rows.start + some.start + np.flatnonzero(items[some] >= 0))

    def _send_records(self, rows: Array) -> None:
        for some in slices(len(rows)):
            sent = self.records.write_at(rows[some], FULL_STRIDE, self._records_of)
            self._channel.stats.instance_bytes += sent

    def _records_of(self, rows: Array) -> Array:
        placed = self.source.read(rows)
        shown = placed.column("item") >= 0
        if not self.tinted and (placed.column("tint")[shown] != WHITE_TINT).any():
            self.tinted, self._channel.version = True, self._channel.version + 1
        placed.item = placed.column("item") * shown
        translations = self.source.items.translations(placed)
        return pack_records(placed, translations, linear=True, has_id_texel=True)


def placement_bytes(source: Source) -> int:
    """What a source's records count for in `Limits.resident_bytes`."""
    return source.own_rows * FULL_STRIDE * 16 if isinstance(source, SceneSource) else 0

"""The geometry that one host holds, packed into one shared arena for each vertex format."""

import weakref
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, grown, ranges
from stillmesh.core.tracking import Lease
from stillmesh.packet.layout import MESH_FORMATS, VERTEX_STRIDES, TextureFormat
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.geometry.allocator import RangeAllocator
from stillmesh.planning.residency.geometry.arena import Arena
from stillmesh.planning.residency.geometry.patching import Patch, make_patch
from stillmesh.planning.residency.geometry.sharing import repeats_corners
from stillmesh.planning.residency.geometry.vertices import (
    chunks,
    measure,
    morph_texels,
    pack,
    shared_indices,
)
from stillmesh.world.meshes.geometry import Geometry, edits_of, extras_of, lease_of

if TYPE_CHECKING:
    from stillmesh.planning.residency.geometry.clouds import GpuCloud
    from stillmesh.planning.residency.geometry.edges import EdgeFinder
# Drivers are slow to start an instance, so a tiny mesh that first appears in a crowd is stored
# several times over, and each instance draws that many.
TINY_VERTICES, CROWD = 256, 256
_MOST_COPIES, _VERTICES_PER_INSTANCE = 32, 1024
_GIVEN_COLUMNS = (
    "geometry",
    "format",
    "copies",
    "shares",
    "vertices",
    "indices",
    "triangles",
    "bytes",
)
_FOUND_COLUMNS = (
    "first_vertex",
    "first_index",
    "first_shared",
    "faces",
    "mended",
    "first_edge",
    "edges",
)


class PendingUpload(NamedTuple):
    """A geometry that is about to be uploaded."""

    geometry: Geometry
    format: int
    vertices: int
    indices: int
    copies: int
    shares: bool  # whether it gets a second run of indices, as in `sharing.py`
    bytes: int

    @staticmethod
    def of(geometry: Geometry, instances: int, shares_corners: bool) -> "PendingUpload":
        vertex_format, vertices, indices = measure(geometry)
        extras = extras_of(geometry)
        copies = 1
        if instances >= CROWD and vertices <= TINY_VERTICES and not extras.deforms and indices:
            copies = min(_MOST_COPIES, _VERTICES_PER_INSTANCE // vertices)
        shares = shares_corners and repeats_corners(geometry)
        size = copies * (vertices * VERTEX_STRIDES[vertex_format] + 4 * indices * (1 + shares))
        if extras.morph_positions is not None:
            size += 32 * len(extras.morph_positions) * vertices
        return PendingUpload(geometry, vertex_format, vertices, indices, copies, shares, size)


class _LeaseWatch(weakref.ref[Lease]):
    """Tells which slot to free when a geometry's lease ends."""

    __slots__ = ("slot",)
    slot: int


class GeometryPool:
    """Columns by slot. Slot 0 stands for no geometry. `vertices` and `indices` are of one copy."""

    geometry: Array
    format: Array
    copies: Array
    first_vertex: Array
    vertices: Array
    first_index: Array
    first_shared: Array  # the same as `first_index` if there is no second run
    indices: Array
    triangles: Array
    bytes: Array
    faces: Array
    shares: Array  # whether its triangles are turned so that they could share corners
    mended: Array  # whether it has normals that were made up from its faces
    first_edge: Array
    edges: Array  # how many indices draw its edges; 0 until a material asks for them

    def __init__(self, channel: HostChannel) -> None:
        self.slot_of: dict[int, int] = {}
        self.resident_bytes = 0
        self.version = 0  # rises when a slot loses its geometry
        self.drawn = np.zeros(1)  # by slot: the last frame that drew it
        self.arenas = [Arena(channel, number) for number in MESH_FORMATS]
        self.clouds: dict[int, GpuCloud] = {}  # by slot; they are in no shared arena
        self._edge_finder: EdgeFinder | None = None
        self.morphs: dict[int, DataTexture] = {}
        self._channel = channel
        self._fitted = 0  # the version at which the arenas were last fitted
        self._space = [(RangeAllocator(), RangeAllocator()) for _ in self.arenas]
        self._watches: list[_LeaseWatch | None] = [None]
        self._free_slots: list[int] = []
        self._ended: deque[_LeaseWatch] = deque()  # filled by any thread that drops a lease
        self._on_end = self._ended.append
        self._unleased: set[int] = set()
        for name in (*_GIVEN_COLUMNS, *_FOUND_COLUMNS):
            setattr(self, name, np.zeros(1, np.int64))

    def free_unleased(self) -> None:
        """Free what has died or been released, unless this frame draws it."""
        while self._ended:
            watch = self._ended.popleft()
            if self._watches[watch.slot] is watch:
                self._unleased.add(watch.slot)
        if self._unleased:
            slots = np.array(sorted(self._unleased))
            self.free(slots[self.drawn[slots] != self._channel.frame])

    def free(self, slots: Array) -> None:
        for slot in slots[self.edges[slots] > 0].tolist():
            self._drop_edges(slot)
        formats = self.format[slots]
        for kind in set(formats.tolist()).intersection(MESH_FORMATS):
            own, (vertex_space, index_space) = slots[formats == kind], self._space[kind]
            vertex_space.free_all(self.first_vertex[own], self.vertices[own] * self.copies[own])
            seconds = own[self.first_shared[own] != self.first_index[own]]
            firsts, both = (
                np.append(self.first_index[own], self.first_shared[seconds]),
                np.append(own, seconds),
            )
            index_space.free_all(firsts, self.indices[both] * self.copies[both])
        for slot, id in zip(slots.tolist(), self.geometry[slots].tolist(), strict=True):
            del self.slot_of[id]
            if slot in self.morphs:
                self.morphs.pop(slot).delete()
            if slot in self.clouds:
                self.clouds.pop(slot).arena.delete()
            self._watches[slot] = None
            self._unleased.discard(slot)
            self._free_slots.append(slot)
        self.version += len(slots)
        self.resident_bytes -= int(self.bytes[slots].sum())
        self.geometry[slots] = self.bytes[slots] = 0

    def upload(self, pending: list[PendingUpload]) -> None:
        """Add geometries, and fit the arenas to what they now hold."""
        if not pending and self._fitted == self.version:
            return
        self._fitted = self.version
        slots = self._place(pending) if pending else np.zeros(0, np.intp)
        for number, (arena, space) in enumerate(zip(self.arenas, self._space, strict=True)):
            arena.fit(space[0].top, space[1].top)
            if not len(slots):
                continue
            which = np.flatnonzero(self.format[slots] == number)
            copies = self.copies[slots[which]]
            # Each copy is packed as a geometry of its own, with the next number as its slot.
            which, copy = np.repeat(which, copies), ranges(0 * copies, copies)
            for part in chunks(self.vertices[slots[which]]):
                geometries = [pending[n].geometry for n in which[part].tolist()]
                self._send(arena, geometries, slots[which[part]], copy[part])

    def add_edges(self, slot: int, geometry: Geometry) -> None:
        """Send the indices that draw a geometry's edges, unless the host has them."""
        if self.edges[slot]:
            return
        from stillmesh.planning.residency.geometry.edges import EdgeFinder

        self._edge_finder = self._edge_finder or EdgeFinder()
        edges, kind = self._edge_finder.edges_of(geometry.indices), self.format[slot]
        moves = self.first_vertex[slot] + self.vertices[slot] * np.arange(self.copies[slot])
        indices = (edges + moves.astype(np.uint32)[:, None]).ravel()
        vertex_space, index_space = self._space[kind]
        self.first_edge[slot], self.edges[slot] = index_space.allocate(len(indices)), len(edges)
        self.arenas[kind].fit(vertex_space.top, index_space.top)
        self.arenas[kind].write(True, self.first_edge.item(slot), indices)
        self.bytes[slot] += indices.nbytes
        self.resident_bytes += indices.nbytes
        self._channel.stats.geometry_bytes += indices.nbytes

    def _drop_edges(self, slot: int) -> None:
        if count := self.edges.item(slot) * self.copies.item(slot):
            self._space[self.format[slot]][1].free(self.first_edge.item(slot), count)
            self.edges[slot] = 0
            self.bytes[slot] -= 4 * count
            self.resident_bytes -= 4 * count

    def patch(self, pending: list[PendingUpload], recorded: list[Array]) -> list[PendingUpload]:
        """Make edited geometries out of ancestors that the host can spare, and return the rest.

        `recorded` holds the ids of the geometries that the frame's sources have.
        """
        return [each for each in pending if not self._patch(each, recorded)]

    def _patch(self, upload: PendingUpload, recorded: list[Array]) -> bool:
        geometry = upload.geometry
        for edit in edits_of(geometry):
            slot = self.slot_of.get(edit.ancestor, 0)
            if not slot or self.drawn[slot] == self._channel.frame or self.mended[slot]:
                continue
            is_alive = (watch := self._watches[slot]) and watch()
            if self.copies[slot] > 1 or (
                is_alive and any(edit.ancestor in ids for ids in recorded)
            ):
                continue
            if slot in self.clouds:
                if len(edit.triangles):  # its points are in another order
                    continue
                self._take_over(slot, geometry)
                self.clouds[slot].patch(geometry, edit)
                return True
            patch = make_patch(geometry, edit, upload.format, slot, upload.shares, self.faces[slot])
            if patch:
                self._apply(patch, slot, geometry)
                return True
        return False

    def _take_over(self, slot: int, geometry: Geometry) -> None:
        """Give an ancestor's slot to a geometry that is about to be patched into it."""
        del self.slot_of[int(self.geometry[slot])]
        self._unleased.discard(slot)
        self._watch(slot, geometry)
        self.geometry[slot] = geometry.id
        self.drawn[slot], self.version = self._channel.frame, self.version + 1
        self._channel.stats.mesh_uploads += 1

    def _apply(self, patch: Patch, slot: int, geometry: Geometry) -> None:
        self._take_over(slot, geometry)
        self.faces[slot] = patch.faces
        if len(patch.indices):
            self._drop_edges(slot)
        if self.first_shared[slot] != self.first_index[slot]:
            # The second run may use a vertex that has changed. The first gives the same picture.
            # The room stays in `bytes`, since a whole upload would take it again.
            space = self._space[self.format[slot]][1]
            space.free(int(self.first_shared[slot]), int(self.indices[slot]))
            self.first_shared[slot] = self.first_index[slot]
        arena, first_vertex = self.arenas[self.format[slot]], self.first_vertex[slot]
        starts, counts = patch.vertex_runs
        arena.write_pieces(False, first_vertex + starts, counts, patch.vertices)
        starts, counts = patch.index_runs
        indices = patch.indices + np.uint32(first_vertex)
        arena.write_pieces(True, self.first_index[slot] + starts, counts, indices)
        self._channel.stats.geometry_bytes += patch.vertices.nbytes + indices.nbytes

    def _watch(self, slot: int, geometry: Geometry) -> None:
        watch = self._watches[slot] = _LeaseWatch(lease_of(geometry), self._on_end)
        watch.slot = self.slot_of[geometry.id] = slot

    def _place(self, pending: list[PendingUpload]) -> Array:
        table = []
        for geometry, vertex_format, vertices, indices, copies, shares, size in pending:
            slot = self._free_slots.pop() if self._free_slots else len(self._watches)
            if slot == len(self._watches):
                self._watches.append(None)
            self._watch(slot, geometry)
            counts = vertices, indices, geometry.triangle_count, size
            # One that is edited often would not repay a second run.
            has_second = shares and len(edits_of(geometry)) < 2
            table.append((slot, has_second, geometry.id, vertex_format, copies, shares, *counts))
            if not indices:
                from stillmesh.planning.residency.geometry.clouds import GpuCloud

                self.clouds[slot] = GpuCloud(self._channel, geometry, vertex_format)
            if extras_of(geometry).morph_positions is not None:
                texels = morph_texels(geometry)
                morphs = self.morphs[slot] = DataTexture(self._channel, TextureFormat.VECTORS)
                morphs.reserve(len(texels), spare=0)
                morphs.write(0, texels)
        slots, has_second, *columns = np.array(table, np.int64).T
        if len(self.geometry) < len(self._watches):
            for name in (*_GIVEN_COLUMNS, *_FOUND_COLUMNS, "drawn"):
                setattr(self, name, grown(getattr(self, name), len(self._watches) * 3 // 2))
        for name, values in zip(_GIVEN_COLUMNS, columns, strict=True):
            getattr(self, name)[slots] = values
        self.drawn[slots], formats = self._channel.frame, self.format[slots]
        for kind in set(formats.tolist()).intersection(MESH_FORMATS):
            own, (vertex_space, index_space) = slots[formats == kind], self._space[kind]
            self.first_vertex[own] = vertex_space.allocate_all(
                self.vertices[own] * self.copies[own]
            )
            self.first_index[own] = index_space.allocate_all(self.indices[own] * self.copies[own])
            self.first_shared[own] = self.first_index[own]
            # These follow all the first runs, so that neighbours in either join into one range.
            own = slots[(formats == kind) & (has_second > 0)]
            self.first_shared[own] = index_space.allocate_all(self.indices[own] * self.copies[own])
        sizes, is_mesh = self.bytes[slots], self.indices[slots] > 0
        self.resident_bytes += int(sizes.sum())
        self._channel.stats.geometry_bytes += int(sizes[is_mesh].sum())  # clouds count their own
        self.faces[slots[~is_mesh]] = self.mended[slots[~is_mesh]] = 0
        self._channel.stats.mesh_uploads += len(pending)
        result: Array = slots
        return result

    def _send(self, arena: Arena, geometries: list[Geometry], slots: Array, copy: Array) -> None:
        packed = pack(geometries, int(self.format[slots[0]]), slots + copy, self.shares[slots] > 0)
        shares = self.first_shared[slots] != self.first_index[slots]
        self.faces[slots], self.mended[slots] = packed.faces, packed.mended
        counts, index_counts = self.vertices[slots], self.indices[slots]
        first_vertex = self.first_vertex[slots] + copy * counts
        arena.write_pieces(False, first_vertex, counts, packed.vertices)
        moves = (first_vertex - (np.cumsum(counts) - counts)).astype(np.uint32)
        runs = [(packed.indices, self.first_index, np.ones_like(shares))]
        if shares.any():
            shared = shared_indices(packed, shares, counts, index_counts)
            runs.append((shared, self.first_shared, shares))
        for indices, firsts, which in runs:
            indices += np.repeat(moves[which], index_counts[which])  # WebGL2 has no base vertex
            places = firsts[slots] + copy * index_counts
            arena.write_pieces(True, places[which], index_counts[which], indices)

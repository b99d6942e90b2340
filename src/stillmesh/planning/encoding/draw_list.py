"""Turning batches into commands. If nothing has changed, the last frame's are used again."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.packet.layout import TOPOLOGIES, TextureFormat
from stillmesh.planning.batching.batch import Batch, DrawMode
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.pulling import PIECE_CORNERS, PIECES_PER_INSTANCE, CornerTable
from stillmesh.planning.encoding.script import Script
from stillmesh.planning.encoding.setups import Drawing, Setup, set_up
from stillmesh.planning.encoding.slot_table import SlotTable
from stillmesh.planning.encoding.variants import PassFeatures, PassKind, Reads
from stillmesh.planning.residency.channel import Block, DataTexture, HostChannel
from stillmesh.planning.residency.gpu_instances import GpuInstances
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF, texture_key
from stillmesh.planning.residency.transient import TransientCache
from stillmesh.planning.sources.source import Placement

_TRIANGLES = TOPOLOGIES.index("TRIANGLES")
_LIST, _ORDER = UNIT_OF["list"], UNIT_OF["order"]
_ANY_NUMBER = 2**31 - 1


@dataclass(slots=True)
class _Encoded:
    """A script, and what it was made for besides its batches."""

    script: Script
    key: Any
    view: View
    roots: dict[Placement, tuple[int, int]]  # as `_prepare` gives them
    has_clouds: bool


class DrawList:
    """The lists and tables that one role's batches are drawn through, and their commands."""

    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._lists = DataTexture(channel, TextureFormat.WORDS)
        self._tables = TransientCache(channel)  # of slots, corners and root blocks
        self._swept = channel.frame
        self._batches: list[Batch] | None = None
        self._versions = (-1, -1)
        self._scripts: dict[PassKind, _Encoded] = {}
        self._setups: dict[tuple[PassFeatures, float], dict[Hashable, Setup]] = {}
        self._starts: list[int] = []  # in the lists, of each batch and of what follows the last
        self._slot_tables: dict[tuple[Placement, int], SlotTable] = {}

    def script(self, residency: Residency, batches: list[Batch], drawing: Drawing) -> Script:
        channel, features = self._channel, drawing.features
        if self._swept != channel.frame:
            self._swept = channel.frame
            self._tables.sweep()
        if batches is not self._batches or self._versions != (
            channel.version,
            residency.geometry.version,
        ):
            self._batches, self._scripts = batches, {}
            self._upload_lists(residency, batches)
        if self._versions[0] != channel.version:
            self._setups = {}
        kept = self._scripts.get(features.kind)
        if (
            kept is None
            or kept.script.is_partial
            or kept.key != (features, drawing.texture_keys)
            or not self._follow(residency, kept, drawing.view)
        ):
            kept = self._scripts[features.kind] = self._encode(residency, batches, drawing)
        self._versions = channel.version, residency.geometry.version
        return kept.script

    def delete(self) -> None:
        self._lists.delete()
        self._tables.delete()

    def _follow(self, residency: Residency, kept: _Encoded, view: View) -> bool:
        """Bring root blocks up to a moved camera, and say whether the commands serve it too."""
        if view is kept.view:
            return True
        kept.view = view
        return not kept.has_clouds and all(
            self._prepare(residency.instances[placement.source], placement, view, number) == old
            for number, (placement, old) in enumerate(kept.roots.items())
        )

    def _upload_lists(self, residency: Residency, batches: list[Batch]) -> None:
        merged: dict[tuple[Placement, int], list[Any]] = {}
        lists, self._starts = [], [0]
        if pulled := [b for b in batches if b.mode is DrawMode.PULLED]:
            corners = self._tables.get("corners", CornerTable)
            corners.hold([(b.placement.source, np.asarray(b.leaves)) for b in pulled])
        for batch in batches:
            words = batch.rows
            if batch.mode is DrawMode.MERGED:
                merged.setdefault((batch.placement, batch.round), []).append((batch.leaves, words))
            elif batch.mode is DrawMode.PULLED:
                words = corners.pieces(
                    batch.placement.source, *map(np.asarray, (words, batch.leaves))
                )
            if words is None or batch.mode in (DrawMode.MERGED, DrawMode.STREAMED):
                self._starts.append(self._starts[-1])
            else:
                lists.append(words)
                self._starts.append(self._starts[-1] + len(words))
        if lists:
            self._lists.upload(np.concatenate(lists, dtype=np.uint32, casting="unsafe"))
        self._slot_tables = {}
        for (placement, number), pairs in merged.items():
            gpu, (leaves, rows) = residency.instances[placement.source], zip(*pairs, strict=True)
            table = self._tables.get((placement.source, placement.name, number), SlotTable)
            table.point(gpu, gpu.storage.slots[np.concatenate(leaves)], np.concatenate(rows))
            self._slot_tables[placement, number] = table

    def _encode(self, residency: Residency, batches: list[Batch], drawing: Drawing) -> _Encoded:
        script, pool, most = Script(), residency.geometry, self._channel.profile.flush_triangles
        roots: dict[Placement, tuple[int, int]] = {}
        images, pixels_of, queued = residency.textures.held, drawing.pixels_of, 0
        setups, last = self._setups.setdefault((drawing.features, drawing.view.scale), {}), None
        clouds = None
        if len(setups) > 4 * len(batches) + 64:
            setups.clear()
        for number, batch in enumerate(batches):
            placement, mode = batch.placement, batch.mode
            source = placement.source
            gpu = residency.instances[source]
            if placement not in roots:
                roots[placement] = self._prepare(gpu, placement, drawing.view, len(roots))
            reads, root = roots[placement]
            reads |= batch.flags * Reads.MIRRORED
            if mode is not DrawMode.STREAMED and batch.rows is not None:
                reads |= Reads.LIST | Reads.CLUSTERS * (batch.shift > 0)
            items, override = source.items, source.material and source.material.key
            varied = items.any_varied and items.varied.item(items.state.item(batch.leaf))
            varied = varied and not batch.uniform
            how = reads, root, varied, batch.uniform, batch.clipped, drawing.light
            key = source, items.signature.item(batch.leaf), override, mode is DrawMode.PULLED, how
            setup = setups.get(key)
            if setup is None:
                setup = setups[key] = set_up(residency, batch, drawing, *how[:3])
            if setup.state != last:
                script.set_all(last := setup.state)
            for unit, cell, encoding, sampler in setup.images:
                held = images[texture_key(pixels_of(cell(), placement.draw), encoding)]  # type: ignore[arg-type]
                script.bind_texture(unit, held.id, sampler)
            self._bind_lists(script, gpu, batch)
            topology = setup.topology
            firsts = pool.first_shared if setup.may_share_corners else pool.first_index
            record = batch.shift | reads << 8, gpu.stride
            if setup.edge_state:  # so that the faces beside an edge never cover it
                from stillmesh.planning.encoding.edges import draw_edges, edge_width

                script.commands.append(("depth_bias", (edge_width(drawing.view.scale),)))
            if setup.is_cloud:
                from stillmesh.planning.encoding.clouds import CloudDraws

                clouds = clouds or CloudDraws(residency, batches, drawing.view, drawing.viewpoint)
                start = 0 if batch.rows is None else self._starts[number]
                counts = clouds.draw(script, batch, start, record), 0
            elif mode is DrawMode.INSTANCED:
                counts = self._instanced(script, residency, batch, topology, firsts, record, number)
            elif mode is DrawMode.MERGED:
                counts = self._merged(script, residency, batch, topology, firsts, record)
            elif mode is DrawMode.PULLED:
                counts = self._pulled(script, residency, batch, record, number)
            else:
                counts = _streamed(script, gpu, np.asarray(batch.rows), topology, record)
            if setup.edge_state:
                script.commands.append(("depth_bias", (0,)))
                last = setup.edge_state
                draw_edges(script, residency, batch, last, edge_width(drawing.view.scale))
            script.instances += batch.instances
            script.vertices += counts[0]
            script.triangles += counts[1] * setup.is_surface
            queued += counts[1]
            if batch.flush or (most and queued >= most):
                queued = 0
                script.commands.append(("flush", ()))
        made_for = drawing.features, drawing.texture_keys
        return _Encoded(script, made_for, drawing.view, roots, clouds is not None)

    def _prepare(
        self, gpu: GpuInstances, placement: Placement, view: View, number: int
    ) -> tuple[int, int]:
        """What draws from a placement read, and the id of its root block, if it has one."""
        origin, block = view.origin, 0
        if placement.root is not None:
            origin = blocks.scene_origin(placement.root, view)
            data = blocks.root_block(placement.root, view, origin)
            block = self._tables.get(("root", number), Block).upload(data)
        reads = Reads.LINEAR * gpu.reads_linear | Reads.TINT * gpu.tinted | Reads.ROOT * (block > 0)
        if gpu.has_id_texel:
            reads |= Reads.ID | Reads.FAR * bool(np.count_nonzero(origin))
        return reads, block

    def _bind_lists(self, script: Script, gpu: GpuInstances, batch: Batch) -> None:
        # Programs name the order and the list even if they do not read them, so any will do.
        if batch.shift or not script.calls:
            script.bind_texture(_ORDER, gpu.order_texture() if batch.shift else gpu.records.id)
        if batch.mode is DrawMode.MERGED:
            script.bind_texture(_LIST, self._slot_tables[batch.placement, batch.round].texture.id)
        else:
            script.bind_texture(_LIST, self._lists.id or gpu.records.id)

    def _instanced(
        self,
        script: Script,
        residency: Residency,
        batch: Batch,
        topology: int,
        firsts: Array,
        record: tuple[int, int],
        number: int,
    ) -> tuple[int, int]:
        pool = residency.geometry
        slot = residency.instances[batch.placement.source].storage.slots.item(batch.leaf)
        count = batch.instances if batch.rows is None else len(batch.rows) << batch.shift
        copies, vertices = min(pool.copies.item(slot), count), pool.vertices.item(slot)
        morphing = 0, 0
        if slot in pool.morphs:
            script.bind_texture(UNIT_OF["morphs"], pool.morphs[slot].id)
            morphing = pool.first_vertex.item(slot), vertices
        start = 0 if batch.rows is None else self._starts[number]
        script.values(-slot, copies, count, start, *record, *morphing)
        arena, indices = pool.arenas[pool.format.item(slot)].id, pool.indices.item(slot) * copies
        script.draw(arena, topology, firsts.item(slot), indices, -(-count // copies))
        return vertices * batch.instances, pool.triangles.item(slot) * batch.instances

    def _merged(
        self,
        script: Script,
        residency: Residency,
        batch: Batch,
        topology: int,
        firsts: Array,
        record: tuple[int, int],
    ) -> tuple[int, int]:
        pool = residency.geometry
        slots = residency.instances[batch.placement.source].storage.slots[batch.leaves]
        first_slot = self._slot_tables[batch.placement, batch.round].first_slot
        script.values(-first_slot, 0, _ANY_NUMBER, 0, *record, 0, 0)
        arena, counts = pool.arenas[pool.format[slots[0]]].id, pool.indices[slots]
        script.draw_ranges(arena, topology, firsts[slots], counts)
        return int(pool.vertices[slots].sum()), int(counts.sum()) // 3

    def _pulled(
        self,
        script: Script,
        residency: Residency,
        batch: Batch,
        record: tuple[int, int],
        number: int,
    ) -> tuple[int, int]:
        pool, table = residency.geometry, self._tables.get("corners", CornerTable)
        start, end = self._starts[number : number + 2]
        pieces = (end - start) // 2
        together = min(pieces, PIECES_PER_INSTANCE)
        script.bind_texture(UNIT_OF["corners"], table.corners.id)
        script.values(0, together, pieces, start, *record, 0, PIECE_CORNERS)
        script.draw(table.arena.id, _TRIANGLES, 0, together * PIECE_CORNERS, -(-pieces // together))
        slots = residency.instances[batch.placement.source].storage.slots[batch.leaves]
        return int(pool.vertices[slots].sum()), int(pool.triangles[slots].sum())


def _streamed(
    script: Script, gpu: GpuInstances, rows: Array, topology: int, record: tuple[int, int]
) -> tuple[int, int]:
    stream = gpu.stream
    assert stream is not None
    script.values(0, 0, _ANY_NUMBER, 0, *record, 0, 0)
    counts = stream.indices[rows]
    script.draw_ranges(int(stream.arena[rows[0]]), topology, stream.first[rows], counts)
    return int(stream.vertices[rows].sum()), int(counts.sum()) // 3

"""Writing batches as draw commands, leaving out state that the host has already."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.packet.layout import (
    BLOCK_BINDINGS,
    BLOCKS,
    MAIN_CAMERA_ID,
    TOPOLOGIES,
    Blend,
    TargetKind,
    TextureFormat,
)
from stillmesh.planning.batching.batch import Batch, DrawMode
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.variants import PassFeatures, PassKind, RecordLayout
from stillmesh.planning.output import Output
from stillmesh.planning.residency.channel import Block, DataTexture, HostChannel, Target
from stillmesh.planning.residency.gpu_instances import GpuInstances
from stillmesh.planning.residency.slot_table import SlotTable
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF, textures_of
from stillmesh.planning.sources import Source
from stillmesh.world.instances.item_table import FADED, MIRRORED
from stillmesh.world.instances.part import Part
from stillmesh.world.meshes.geometry import extras_of

_BINDING_OF = {name: binding for binding, name in enumerate(BLOCK_BINDINGS)}
_TRIANGLES, _POINTS = TOPOLOGIES.index("TRIANGLES"), TOPOLOGIES.index("POINTS")
_ANY_NUMBER = 2**31 - 1
_ZEROS = bytes(16 * max(sum(members.values()) for members in BLOCKS.values()))


class _GpuMaterial:
    """A look's uniform blocks, and the programs already chosen for it."""

    def __init__(self, channel: HostChannel) -> None:
        self.material, self.custom = Block(channel), Block(channel)
        self.sent = False
        self.programs: dict[Hashable, tuple[int, ...]] = {}
        self.programs_version = -1

    def delete(self) -> None:
        self.material.delete()
        self.custom.delete()


class Encoder:
    """Lasts for one frame."""

    def __init__(self, residency: Residency) -> None:
        self._queued_triangles = 0
        self.residency = residency
        self.channel = residency.channel
        self.stats, self.profile = self.channel.stats, self.channel.profile
        self.transient = residency.transient
        self._set: dict[Hashable, tuple[Any, ...]] = {}

    def command(self, name: str, *fields: Any, slot: Hashable = None) -> None:
        """Write a command that sets state, unless it is so already."""
        if self._set.get((name, slot)) != fields:
            self._set[name, slot] = fields
            self.channel.writer.draw(name, *fields)

    def bind_block(self, name: str, id: int) -> None:
        self.command("bind_block", _BINDING_OF[name], id, slot=name)

    def upload_block(self, name: str, role: Hashable, data: bytes) -> None:
        self.bind_block(name, self.transient.get((name, role), Block).upload(data))

    def bind_texture(self, unit: int, id: int, sampler: int = 0) -> None:
        self.command("bind_texture", unit, id, sampler, slot=unit)

    def use(self, *programs: int) -> None:
        if self._set.get(("use", None)) != programs:
            self._set.pop(("values", None), None)  # they belong to the program
        self.command("use", *programs)

    def call(self, name: str, *fields: Any) -> None:
        self.channel.writer.draw(name, *fields)
        self.stats.draw_calls += 1

    def begin(
        self, target: int, area: tuple[int, ...], clear: int, color: tuple[float, ...] = (0,) * 4
    ) -> None:
        if not self._set:  # WebGL2 wants a buffer behind every block, read or not
            zeros = self.transient.get("zeros", Block).upload(_ZEROS)
            for name in BLOCKS:
                self.bind_block(name, zeros)
        self.channel.writer.draw("begin", target, *area, clear, *color)

    def fill(
        self, fragment: str, picture: int, values: tuple[int, ...] = (), **defines: int
    ) -> None:
        """Run a fragment shader over the viewport, reading the picture of a target."""
        self.use(self.residency.programs.simple("fill.vert", fragment, **defines), 0, 0)
        self.command("state", Blend.NONE, False, False, False, False)
        if values:
            self.command("values", *values, *(0,) * (8 - len(values)))
        self.bind_texture(UNIT_OF["picture"], picture)
        self.channel.writer.draw("fill")

    def bind_camera(self, view: View, pass_number: int) -> None:
        data = blocks.camera_block(view)
        if pass_number:
            self.upload_block("Camera", pass_number, data)
        else:  # always sent, since a player may have steered it
            self.bind_block("Camera", Block(self.channel, MAIN_CAMERA_ID).upload(data))

    def target(self, kind: TargetKind, output: Output, samples: int = 1) -> int:
        """A render target of the output's size."""
        # Images of several sizes are often taken in turn. A window has one size at a time.
        target = self.transient.get((kind, output.present or output.size), Target)
        target.shape(kind, output.size, samples)
        return target.id

    def resolve(self, target: int) -> None:
        self.channel.writer.draw("resolve", target)

    def flush(self, *, ends_frame: bool) -> None:
        self.channel.writer.flush(ends_frame=ends_frame)
        self._set.clear()

    def draw(
        self,
        batches: list[Batch],
        all_gpu_instances: dict[Source, GpuInstances],
        view: View,
        features: PassFeatures,
        role: Hashable,
    ) -> None:
        """`role` tells this pass's lists from those of the frame's other passes."""
        listed = [b.rows for b in batches if b.mode is DrawMode.INSTANCED and b.rows is not None]
        lists = None
        if listed:
            lists = self.transient.get(("list", role), _word_texture)
            lists.upload(np.concatenate(listed, dtype=np.uint32, casting="unsafe"))
        tables = self._point_tables(batches, all_gpu_instances, role)
        layouts = {
            source: self._prepare(gpu_instances, view, role)
            for source, gpu_instances in all_gpu_instances.items()
        }
        pool, start = self.residency.geometry, 0
        for batch in batches:
            gpu_instances, part = all_gpu_instances[batch.source], batch.source.part(batch.leaf)
            layout, root = layouts[batch.source]
            if batch.mode is DrawMode.STREAMED or batch.rows is None:
                layout = layout._replace(listed=False)
            self._set_material(batch, gpu_instances, part, features, layout)
            self.bind_texture(UNIT_OF["records"], gpu_instances.records.id)
            if root:
                self.bind_block("Root", root)
            if part.deformation:
                self.bind_texture(UNIT_OF["poses"], gpu_instances.poses.id)
            topology = _POINTS if extras_of(part.geometry).topology == "points" else _TRIANGLES
            # A hook may move or colour each vertex by its own normal.
            firsts = pool.first_index if part.material.revision else pool.first_shared
            if batch.mode is DrawMode.INSTANCED:
                if lists and batch.rows is not None:
                    self.bind_texture(UNIT_OF["list"], lists.id)
                vertices, triangles = self._instanced(batch, gpu_instances, topology, firsts, start)
                start += 0 if batch.rows is None else len(batch.rows)
            elif batch.mode is DrawMode.MERGED:
                table = tables[batch.source, batch.round]
                vertices, triangles = self._merged(batch, gpu_instances, topology, firsts, table)
            else:
                vertices, triangles = self._streamed(batch, gpu_instances, topology)
            self._queued_triangles += triangles
            most = self.profile.flush_triangles
            if batch.flush or (most and self._queued_triangles >= most):
                self._queued_triangles = 0
                self.channel.writer.draw("flush")
            if features.kind is PassKind.COLOR:
                stats = self.stats
                stats.instances += batch.instances
                stats.vertices += vertices
                stats.triangles += 0 if part.stroke else triangles

    def _prepare(
        self, gpu_instances: GpuInstances, view: View, role: Hashable
    ) -> tuple[RecordLayout, int]:
        """What draws from a holding read, and the id of its root block, if it has one."""
        root, origin, block = gpu_instances.source.root, view.origin, 0
        if root is not None:
            origin = blocks.scene_origin(root, view)
            data = blocks.root_block(root, view, origin)
            block = gpu_instances.transient.get(("root", role), Block).upload(data)
        far = gpu_instances.has_id_texel and bool(origin.any())
        return RecordLayout(
            True,
            gpu_instances.reads_linear(),
            gpu_instances.tinted,
            gpu_instances.has_id_texel,
            far,
            block > 0,
        ), block

    def _point_tables(
        self, batches: list[Batch], all_gpu_instances: dict[Source, GpuInstances], role: Hashable
    ) -> dict[tuple[Source, int], SlotTable]:
        merged: dict[tuple[Source, int], list[Any]] = {}
        for batch in batches:
            if batch.mode is DrawMode.MERGED:
                merged.setdefault((batch.source, batch.round), []).append((batch.slots, batch.rows))
        tables = {}
        for (source, number), pairs in merged.items():
            gpu_instances = all_gpu_instances[source]
            table = tables[source, number] = gpu_instances.transient.get((role, number), SlotTable)
            table.point(gpu_instances, *map(np.concatenate, zip(*pairs, strict=True)))
        return tables

    def _set_material(
        self,
        batch: Batch,
        gpu_instances: GpuInstances,
        part: Part,
        features: PassFeatures,
        layout: RecordLayout,
    ) -> None:
        residency, material, params = self.residency, part.material, part.material.params
        held = residency.transient.get((material.key, part.stroke), _GpuMaterial)
        if not held.sent:
            held.sent = True
            held.material.upload(blocks.material_block(material, part.stroke))
            if material.values:
                held.custom.upload(blocks.custom_block(material))
        if held.programs_version != residency.programs.version:
            held.programs, held.programs_version = {}, residency.programs.version
        faded = bool(batch.flags & FADED)
        variant = features, layout, batch.flags, int(gpu_instances.faces[batch.leaf])
        key = variant, part.layout
        if key not in held.programs:
            held.programs[key] = residency.programs.surface(part, variant)
        self.use(*held.programs[key])
        blend = Blend.NONE
        if features.kind is PassKind.COLOR and (faded or params.blend in ("alpha", "add")):
            blend = Blend.ADD if params.blend == "add" else Blend.OVER
        cull = not (params.double_sided or part.stroke or features.two_sided)
        self.command("state", blend, cull, batch.flags & MIRRORED, True, not blend)
        self.bind_block("Material", held.material.id)
        if material.values:
            self.bind_block("Custom", held.custom.id)
        if material.maps or material.samplers:
            textures = residency.textures
            for unit, name, texture in textures_of(material):
                self.bind_texture(unit, textures.held[name].id, textures.sampler(texture.sampling))

    def _instanced(
        self, batch: Batch, gpu_instances: GpuInstances, topology: int, firsts: Array, start: int
    ) -> tuple[int, int]:
        pool, slot = self.residency.geometry, int(gpu_instances.slots[batch.leaf])
        count = batch.instances if batch.rows is None else len(batch.rows) << batch.shift
        copies, vertices = min(int(pool.copies[slot]), count), int(pool.vertices[slot])
        morphing = 0, 0
        if slot in pool.morphs:
            self.bind_texture(UNIT_OF["morphs"], pool.morphs[slot].id)
            morphing = int(pool.first_vertex[slot]), vertices
        start = 0 if batch.rows is None else start
        self.command(
            "values", -slot, copies, count, start, batch.shift, gpu_instances.stride, *morphing
        )
        indices = int(firsts[slot]), int(pool.indices[slot]) * copies
        self.call(
            "draw", pool.arenas[pool.format[slot]].id, topology, *indices, -(-count // copies)
        )
        return vertices * batch.instances, int(pool.triangles[slot]) * batch.instances

    def _merged(
        self,
        batch: Batch,
        gpu_instances: GpuInstances,
        topology: int,
        firsts: Array,
        table: SlotTable,
    ) -> tuple[int, int]:
        pool, slots = self.residency.geometry, batch.slots
        assert slots is not None
        self.bind_texture(UNIT_OF["list"], table.texture.id)
        self.command("values", -table.first_slot, 0, _ANY_NUMBER, 0, 0, gpu_instances.stride, 0, 0)
        arena, counts = pool.arenas[pool.format[slots[0]]].id, pool.indices[slots]
        self._ranges(arena, topology, firsts[slots], counts)
        return int(pool.vertices[slots].sum()), int(counts.sum()) // 3

    def _streamed(
        self, batch: Batch, gpu_instances: GpuInstances, topology: int
    ) -> tuple[int, int]:
        stream, rows = gpu_instances.stream, batch.rows
        assert rows is not None
        self.command("values", 0, 0, _ANY_NUMBER, 0, 0, gpu_instances.stride, 0, 0)
        counts = stream.indices[rows]
        self._ranges(int(stream.arena[rows[0]]), topology, stream.first[rows], counts)
        return int(stream.vertices[rows].sum()), int(counts.sum()) // 3

    def _ranges(self, arena: int, topology: int, firsts: Array, counts: Array) -> None:
        joined = run_starts(firsts - np.cumsum(counts) + counts)
        firsts, counts = firsts[joined], np.add.reduceat(counts, joined)
        if len(joined) == 1:
            self.call("draw", arena, topology, int(firsts[0]), int(counts[0]), 1)
        else:
            self.call("multi_draw", arena, topology, np.array([counts, firsts], np.uint32))


def _word_texture(channel: HostChannel) -> DataTexture:
    return DataTexture(channel, TextureFormat.WORDS)

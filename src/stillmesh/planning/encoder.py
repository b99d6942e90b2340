"""Writing batches as draw commands, leaving out state that the host has already."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from stillmesh.packet.layout import BLOCK_BINDINGS, BLOCKS, TOPOLOGIES, Blend, TextureFormat
from stillmesh.planning import blocks
from stillmesh.planning.batching.batch import Batch, Way
from stillmesh.planning.residency.holding import Holding
from stillmesh.planning.residency.link import Block, DataTexture, Link
from stillmesh.planning.residency.slot_table import SlotTable
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import UNIT_OF, textures_of
from stillmesh.planning.sources import Source
from stillmesh.planning.variants import Fetch, Purpose, Setting
from stillmesh.planning.view import View
from stillmesh.processing.arrays import Array, run_starts
from stillmesh.world.item_table import FADED, MIRRORED
from stillmesh.world.part import Part

_BINDING_OF = {name: binding for binding, name in enumerate(BLOCK_BINDINGS)}
_TRIANGLES, _POINTS = TOPOLOGIES.index("TRIANGLES"), TOPOLOGIES.index("POINTS")
# A software driver fills pixels on other threads, but only from when it is told to start.
_KICK_TRIANGLES = 16_000
_ANY_NUMBER = 2**31 - 1
_ZEROS = bytes(16 * max(sum(members.values()) for members in BLOCKS.values()))


class _HeldLook:
    """A look's uniform blocks, and the programs already chosen for it."""

    def __init__(self, link: Link) -> None:
        self.material, self.custom = Block(link), Block(link)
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
        self.link = residency.link
        self._set: dict[Hashable, tuple[Any, ...]] = {}

    def command(self, name: str, *fields: Any, slot: Hashable = None) -> None:
        """Write a command that sets state, unless it is so already."""
        if self._set.get((name, slot)) != fields:
            self._set[name, slot] = fields
            self.link.writer.draw(name, *fields)

    def bind_block(self, name: str, id: int) -> None:
        self.command("bind_block", _BINDING_OF[name], id, slot=name)

    def show_block(self, name: str, role: Hashable, data: bytes) -> None:
        self.bind_block(name, self.residency.scratch.get((name, role), Block).show(data))

    def bind_texture(self, unit: int, id: int, sampler: int = 0) -> None:
        self.command("bind_texture", unit, id, sampler, slot=unit)

    def use(self, *programs: int) -> None:
        if self._set.get(("use", None)) != programs:
            self._set.pop(("values", None), None)  # they belong to the program
        self.command("use", *programs)

    def call(self, name: str, *fields: Any) -> None:
        self.link.writer.draw(name, *fields)
        self.link.stats.draw_calls += 1

    def begin(
        self, target: int, area: tuple[int, ...], clear: int, color: tuple[float, ...] = (0,) * 4
    ) -> None:
        if not self._set:  # WebGL2 wants a buffer behind every block, read or not
            zeros = self.residency.scratch.get("zeros", Block).show(_ZEROS)
            for name in BLOCKS:
                self.bind_block(name, zeros)
        self.link.writer.draw("begin", target, *area, clear, *color)

    def fill(
        self, fragment: str, picture: int, values: tuple[int, ...] = (), **defines: int
    ) -> None:
        """Run a fragment shader over the viewport, reading the picture of a target."""
        self.use(self.residency.programs.simple("fill.vert", fragment, **defines), 0, 0)
        self.command("state", Blend.NONE, False, False, False, False)
        if values:
            self.command("values", *values, *(0,) * (8 - len(values)))
        self.bind_texture(UNIT_OF["picture"], picture)
        self.link.writer.draw("fill")

    def flush(self, *, ends_frame: bool) -> None:
        self.link.writer.flush(ends_frame=ends_frame)
        self._set.clear()

    def draw(
        self,
        batches: list[Batch],
        holdings: dict[Source, Holding],
        view: View,
        setting: Setting,
        role: Hashable,
    ) -> None:
        """`role` tells this pass's lists from those of the frame's other passes."""
        listed = [b.rows for b in batches if b.way is Way.INSTANCED and b.rows is not None]
        lists = None
        if listed:
            lists = self.residency.scratch.get(("list", role), _word_texture)
            lists.show(np.concatenate(listed, dtype=np.uint32, casting="unsafe"))
        tables = self._point_tables(batches, holdings, role)
        fetches = {
            source: self._prepare(holding, view, role) for source, holding in holdings.items()
        }
        pool, start = self.residency.geometry, 0
        for batch in batches:
            holding, part = holdings[batch.source], batch.source.part(batch.leaf)
            fetch, root = fetches[batch.source]
            if batch.way is Way.STREAMED or batch.rows is None:
                fetch = fetch._replace(listed=False)
            self._set_look(batch, holding, part, setting, fetch)
            self.bind_texture(UNIT_OF["records"], holding.records.id)
            if root:
                self.bind_block("Root", root)
            if part.deformation:
                self.bind_texture(UNIT_OF["poses"], holding.poses.id)
            topology = _POINTS if part.geometry._extras.topology == "points" else _TRIANGLES
            # A hook may move or colour each vertex by its own normal.
            firsts = pool.first_index if part.look.revision else pool.first_shared
            if batch.way is Way.INSTANCED:
                if lists and batch.rows is not None:
                    self.bind_texture(UNIT_OF["list"], lists.id)
                vertices, triangles = self._instanced(batch, holding, topology, firsts, start)
                start += 0 if batch.rows is None else len(batch.rows)
            elif batch.way is Way.MERGED:
                table = tables[batch.source, batch.round]
                vertices, triangles = self._merged(batch, holding, topology, firsts, table)
            else:
                vertices, triangles = self._streamed(batch, holding, topology)
            self._queued_triangles += triangles
            if batch.kick or (self.link.software and self._queued_triangles >= _KICK_TRIANGLES):
                self._queued_triangles = 0
                self.link.writer.draw("kick")
            if setting.purpose is Purpose.COLOR:
                stats = self.link.stats
                stats.instances += batch.instances
                stats.vertices += vertices
                stats.triangles += 0 if part.stroke else triangles

    def _prepare(self, holding: Holding, view: View, role: Hashable) -> tuple[Fetch, int]:
        """What draws from a holding read, and the id of its root block, if it has one."""
        root, origin, block = holding.source.root, view.origin, 0
        if root is not None:
            origin = blocks.scene_origin(root, view)
            data = blocks.root_block(root, view, origin)
            block = holding.scratch.get(("root", role), Block).show(data)
        far = holding.tail and bool(origin.any())
        return Fetch(
            True, holding.reads_linear(), holding.tinted, holding.tail, far, block > 0
        ), block

    def _point_tables(
        self, batches: list[Batch], holdings: dict[Source, Holding], role: Hashable
    ) -> dict[tuple[Source, int], SlotTable]:
        merged: dict[tuple[Source, int], list[Any]] = {}
        for batch in batches:
            if batch.way is Way.MERGED:
                merged.setdefault((batch.source, batch.round), []).append((batch.slots, batch.rows))
        tables = {}
        for (source, number), pairs in merged.items():
            holding = holdings[source]
            table = tables[source, number] = holding.scratch.get((role, number), SlotTable)
            table.point(holding, *map(np.concatenate, zip(*pairs, strict=True)))
        return tables

    def _set_look(
        self, batch: Batch, holding: Holding, part: Part, setting: Setting, fetch: Fetch
    ) -> None:
        residency, look, finish = self.residency, part.look, part.look.finish
        held = residency.scratch.get((look.key, part.stroke), _HeldLook)
        if not held.sent:
            held.sent = True
            held.material.show(blocks.material_block(look, part.stroke))
            if look.values:
                held.custom.show(blocks.custom_block(look))
        if held.programs_version != residency.programs.version:
            held.programs, held.programs_version = {}, residency.programs.version
        faded = bool(batch.flags & FADED)
        variant = setting, fetch, batch.flags, int(holding.faces[batch.leaf])
        key = variant, part.layout
        if key not in held.programs:
            held.programs[key] = residency.programs.surface(part, variant)
        self.use(*held.programs[key])
        blend = Blend.NONE
        if setting.purpose is Purpose.COLOR and (faded or finish.blend in ("alpha", "add")):
            blend = Blend.ADD if finish.blend == "add" else Blend.OVER
        cull = not (finish.double_sided or part.stroke or setting.two_sided)
        self.command("state", blend, cull, batch.flags & MIRRORED, True, not blend)
        self.bind_block("Material", held.material.id)
        if look.values:
            self.bind_block("Custom", held.custom.id)
        if look.maps or look.samplers:
            textures = residency.textures
            for unit, name, texture in textures_of(look):
                self.bind_texture(unit, textures.held[name].id, textures.sampler(texture.sampling))

    def _instanced(
        self, batch: Batch, holding: Holding, topology: int, firsts: Array, start: int
    ) -> tuple[int, int]:
        pool, slot = self.residency.geometry, int(holding.slots[batch.leaf])
        count = batch.instances if batch.rows is None else len(batch.rows) << batch.shift
        copies, vertices = min(int(pool.copies[slot]), count), int(pool.vertices[slot])
        morphing = 0, 0
        if slot in pool.morphs:
            self.bind_texture(UNIT_OF["morphs"], pool.morphs[slot].id)
            morphing = int(pool.first_vertex[slot]), vertices
        start = 0 if batch.rows is None else start
        self.command("values", -slot, copies, count, start, batch.shift, holding.stride, *morphing)
        indices = int(firsts[slot]), int(pool.indices[slot]) * copies
        self.call(
            "draw", pool.arenas[pool.format[slot]].id, topology, *indices, -(-count // copies)
        )
        return vertices * batch.instances, int(pool.triangles[slot]) * batch.instances

    def _merged(
        self, batch: Batch, holding: Holding, topology: int, firsts: Array, table: SlotTable
    ) -> tuple[int, int]:
        pool, slots = self.residency.geometry, batch.slots
        assert slots is not None
        self.bind_texture(UNIT_OF["list"], table.texture.id)
        self.command("values", -table.first_slot, 0, _ANY_NUMBER, 0, 0, holding.stride, 0, 0)
        arena, counts = pool.arenas[pool.format[slots[0]]].id, pool.indices[slots]
        self._ranges(arena, topology, firsts[slots], counts)
        return int(pool.vertices[slots].sum()), int(counts.sum()) // 3

    def _streamed(self, batch: Batch, holding: Holding, topology: int) -> tuple[int, int]:
        stream, rows = holding.stream, batch.rows
        assert rows is not None
        self.command("values", 0, 0, _ANY_NUMBER, 0, 0, holding.stride, 0, 0)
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


def _word_texture(link: Link) -> DataTexture:
    return DataTexture(link, TextureFormat.WORDS)

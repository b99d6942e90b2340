"""Everything that one host holds, kept within its limits. This is all of a planner's state."""

import weakref
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from stillmesh.errors import LimitError
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.limits import Limits
from stillmesh.planning.residency.geometry_pool import Arrival, GeometryPool
from stillmesh.planning.residency.holding import Holding
from stillmesh.planning.residency.link import Link
from stillmesh.planning.residency.programs import Programs
from stillmesh.planning.residency.records import FULL_STRIDE
from stillmesh.planning.residency.scratch import Scratch
from stillmesh.planning.residency.textures import TextureKey, TexturePool, resident_size
from stillmesh.planning.sources import NO_ITEMS, SceneSource, TableSource
from stillmesh.recording.content import Content
from stillmesh.world.snapshots import Lineage
from stillmesh.world.texture import Pixels

_IDLE_FRAMES = 32  # after which a table's holding goes


class _Key(NamedTuple):
    """What tells a source in one frame from the others, and finds it in the next."""

    lineage: weakref.ref[Lineage] | None  # of a scene; None for a table
    number: int  # how many of the same come before it in the frame


class Residency:
    def __init__(self, capabilities: Capabilities, limits: Limits) -> None:
        self.link = Link(capabilities)
        self.geometry = GeometryPool(self.link)
        self.textures = TexturePool(self.link)
        self.programs = Programs(self.link)
        self.scratch = Scratch(self.link)
        self._limits = limits
        self._holdings: dict[_Key, Holding] = {}
        self._drawn: list[Holding] = []
        self._new_geometry: dict[int, Arrival] = {}
        self._new_textures: dict[TextureKey, Pixels] = {}

    @property
    def resident_bytes(self) -> int:
        placements = sum(h.resident_bytes for h in self._holdings.values() if h.records.id)
        return self.geometry.resident_bytes + self.textures.resident_bytes + placements

    def admit(self, contents: Sequence[Content], images: Sequence[Pixels]) -> list[list[Holding]]:
        """The holdings of each pass; or `LimitError`, if the frame cannot fit. It sends nothing."""
        self.link.frame += 1
        seen: Counter[Hashable] = Counter()
        passes = [self._holdings_of(content, seen) for content in contents]
        instances = sum(holding.source.count for holding in self._drawn)
        self._limits._require("instances", instances)
        largest = max((holding.source.count for holding in self._drawn), default=0)
        if largest * FULL_STRIDE > self.link.most_texels:
            most = self.link.most_texels // FULL_STRIDE
            raise LimitError(
                f"A scene or array has {largest:,} instances; this GPU takes {most:,}. Split it."
            )
        for holding in self._drawn:
            holding.find_needs(self.geometry, self._new_geometry)
            for key, reference in holding.textures.items():
                pixels = reference()
                assert pixels is not None  # the frame holds them
                self.textures.need(key, pixels, self._new_textures)
        for pixels in images:
            self.textures.need((pixels.id, TextureFormat.SRGB), pixels, self._new_textures)
        if max(self._excess()) > 0:
            pool, frame = self.geometry, self.link.frame
            kept = (pool.drawn == frame) & (pool.geometry > 0)
            self._limits._require("meshes", int(kept.sum()) + len(self._new_geometry))
            textures = sum(t.bytes for t in self.textures.held.values() if t.drawn == frame)
            placements = sum(holding.resident_bytes for holding in self._drawn)
            needed = int(pool.bytes[kept].sum()) + textures + placements + self.arriving_bytes()
            self._limits._require("resident_bytes", needed)
        return passes

    def upload(self) -> None:
        """Free what is dead, evict what no longer fits, and send what the admitted frame lacks."""
        for key in list(filter(self._is_finished, self._holdings)):
            self._holdings.pop(key).delete()
        self.geometry.free_unleased()
        self.textures.free_unleased()
        self.programs.free_dead()
        self.scratch.sweep()
        if max(self._excess()) > 0:
            self._evict()
        self.geometry.upload(list(self._new_geometry.values()))
        for name, pixels in self._new_textures.items():
            self.textures.upload(name, pixels)
        for holding in self._drawn:
            holding.upload(self.geometry)

    def let_go(self) -> None:
        """Drop every reference to the frame, so that its geometry can die."""
        for holding in self._drawn:
            holding.source.frozen = NO_ITEMS
        self._drawn, self._new_geometry, self._new_textures = [], {}, {}

    def _holdings_of(self, content: Content, seen: Counter[Hashable]) -> list[Holding]:
        first = len(self._drawn)
        for table in content.tables:
            source = self._holding(None, seen).source
            assert isinstance(source, TableSource)
            source.update(table)
        for draw in content.scenes:
            source = self._holding(weakref.ref(draw.snapshot.lineage), seen).source
            assert isinstance(source, SceneSource)
            source.update(draw)
        return self._drawn[first:]

    def _holding(self, lineage: weakref.ref[Lineage] | None, seen: Counter[Hashable]) -> Holding:
        key = _Key(lineage, seen[lineage])
        seen[lineage] += 1
        if key not in self._holdings:
            self._holdings[key] = Holding(self.link, SceneSource() if lineage else TableSource())
        self._drawn.append(self._holdings[key])
        return self._drawn[-1]

    def _is_finished(self, key: _Key) -> bool:
        """A living scene keeps one holding, however long it goes undrawn."""
        if key.lineage and key.lineage() is None:
            return True
        idle = self.link.frame - self._holdings[key].drawn > _IDLE_FRAMES
        return idle and not (key.lineage and key.number == 0)

    def arriving_bytes(self) -> int:
        geometry = sum(arrival.bytes for arrival in self._new_geometry.values())
        return geometry + sum(map(resident_size, self._new_textures.values()))

    def _excess(self) -> tuple[int, int]:
        """How many meshes and bytes too many there would be, with nothing evicted."""
        placements = sum(holding.resident_bytes for holding in self._holdings.values())
        held = self.geometry.resident_bytes + self.textures.resident_bytes + placements
        return (
            len(self.geometry.slot_of) + len(self._new_geometry) - self._limits.meshes,
            held + self.arriving_bytes() - self._limits.resident_bytes,
        )

    def _evict(self) -> None:
        pool, frame = self.geometry, self.link.frame
        slots = np.flatnonzero((pool.geometry > 0) & (pool.drawn != frame))
        slots = slots[np.argsort(pool.drawn[slots], kind="stable")]
        meshes = max(self._excess()[0], 0)
        pool.free(slots[:meshes])
        slots = slots[meshes:]
        textures = [(t.drawn, t.bytes, key) for key, t in self.textures.held.items()]
        scenes = [(h.drawn, h.resident_bytes, key) for key, h in self._holdings.items()]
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
                self._holdings.pop(key).delete()
            else:
                self.textures.free(key)

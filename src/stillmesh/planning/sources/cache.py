"""The sources of one planner, and how each is found again in the next frame."""

import weakref
from collections.abc import Callable
from typing import TypeVar, cast

from stillmesh.planning.sources.expansion import Expansion
from stillmesh.planning.sources.scene import SceneSource
from stillmesh.planning.sources.source import Placement, Source
from stillmesh.planning.sources.table import TableSource
from stillmesh.recording.content import Content
from stillmesh.world.scene.snapshot import SceneIdentity, SceneSnapshot

_SourceT = TypeVar("_SourceT", bound=Source)
_IDLE_FRAMES = 32  # after which a source goes, unless it is the first of a living scene


class SourceCache:
    """Tables are known by their turn in the frame, and scenes by their identity."""

    def __init__(self) -> None:
        self.frame = 0
        self.in_use: list[Source] = []  # by this frame, each parent before its expansion
        self._tables: list[TableSource] = []
        self._tables_used = 0
        self._tiled: Source | None = None
        # A scene has several if one frame draws it before and after a change, or in two materials.
        self._scenes: dict[weakref.ref[SceneIdentity], list[SceneSource]] = {}
        self._expansions: dict[Source, Expansion] = {}
        self._ended: list[weakref.ref[SceneIdentity]] = []  # filled by whichever thread drops one
        self._held: list[SceneSnapshot] = []

    @property
    def has_expansions(self) -> bool:
        return bool(self._expansions)

    def start_frame(self) -> None:
        self.frame += 1
        self._tables_used = 0

    def placements(self, content: Content) -> list[Placement]:
        """One for each table of a pass, then one for each scene."""
        placements: list[Placement] = []
        for table in content.tables:
            if self._tables_used == len(self._tables):
                self._tables.append(TableSource())
            source = self._tables[self._tables_used]
            self._tables_used += 1
            self._use(source)
            source.update(table)
            placements.append(Placement(source, None, 0, len(placements), 0))
        for snapshot, root, call, _ in content.scenes:
            scene = self.scene(snapshot)
            earlier = sum(each.source is scene for each in placements)
            placements.append(Placement(scene, root, call, len(placements), earlier))
        return placements

    def tiled(self, make: Callable[[], _SourceT]) -> _SourceT:
        """The one source that groups of views are drawn from."""
        source = self._tiled = self._tiled or make()
        self._use(source)
        return cast(_SourceT, source)

    def scene(self, snapshot: SceneSnapshot) -> SceneSource:
        sources = self._scenes.get(weakref.ref(snapshot.identity))
        if sources is None:
            sources = self._scenes[weakref.ref(snapshot.identity, self._ended.append)] = []
        for source in sources:
            if source.snapshot is snapshot:
                break
        else:
            source = next((s for s in sources if s.drawn != self.frame), None) or SceneSource()
            if source not in sources:
                sources.append(source)
        if self._use(source):
            self._held.append(snapshot)
            source.update(snapshot)
        return source

    def expansion(self, parent: Source) -> Expansion:
        if parent not in self._expansions:
            self._expansions[parent] = Expansion(parent)
        expansion = self._expansions[parent]
        if self._use(expansion):
            expansion.start_frame()
        return expansion

    def revisit(self, reached: dict[Source, int]) -> bool:
        """Use nested sources again, if all still have the versions that an earlier frame saw."""
        for source, version in reached.items():
            if source.version != version:
                return False
            if isinstance(source, Expansion):
                if self.expansion(source.parent) is not source or source.version != version:
                    return False
            elif isinstance(source, SceneSource):
                snapshot = source.snapshot
                if snapshot is None or self.scene(snapshot) is not source:
                    return False
        return True

    def let_go(self) -> None:
        for source in self.in_use:
            source.let_go()
        self.in_use, self._held = [], []

    def take_finished(self) -> list[Source]:
        """Forget and return the sources of dead scenes, and those long unused."""
        finished: list[Source] = []
        while self._ended:
            finished += self._scenes.pop(self._ended.pop(), ())
        if self.frame % _IDLE_FRAMES == 0:
            idle = self.frame - _IDLE_FRAMES
            while self._tables and self._tables[-1].drawn < idle:
                finished.append(self._tables.pop())
            if self._tiled and self._tiled.drawn < idle:
                finished.append(self._tiled)
                self._tiled = None
            for sources in self._scenes.values():
                while len(sources) > 1 and sources[-1].drawn < idle:
                    finished.append(sources.pop())
            for parent in [p for p, each in self._expansions.items() if each.drawn < idle]:
                finished.append(self._expansions.pop(parent))
        for source in finished:  # the list grows as it goes, to any depth
            if source in self._expansions:
                finished.append(self._expansions.pop(source))
        return finished

    def _use(self, source: Source) -> bool:
        """True the first time in a frame."""
        if source.drawn == self.frame:
            return False
        source.drawn = self.frame
        self.in_use.append(source)
        return True

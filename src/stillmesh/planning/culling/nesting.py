"""Selecting through nested models and scenes, each of which is first culled as a whole."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.planning.sources.source import Placement, Source
from stillmesh.world.instances.facts import LARGE, NESTED
from stillmesh.world.instances.rows import FADED, MIRRORED, compose
from stillmesh.world.instances.snapshots import Group


class NestedSearch:
    """One search of a pass. It remembers which nested sources it went through.

    Args:
        select: Chooses among the rows of a table or scene.
        narrow: Chooses among the entries of a selection.
    """

    def __init__(
        self,
        sources: SourceCache,
        select: Callable[[Placement], list[Selection]],
        narrow: Callable[[Selection], Selection],
    ) -> None:
        self._sources, self._select, self._narrow = sources, select, narrow
        # Each with the version that it had once the search had first used it.
        self.reached: dict[Source, int] = {}

    def find(self, placements: list[Placement]) -> list[Selection]:
        """The entries that are not nested, at any depth."""
        found: list[Selection] = []
        for placement in placements:
            for selection in self._select(placement):
                self._unnest(selection, found)
        return found

    def _unnest(self, selection: Selection, found: list[Selection]) -> None:
        items = selection.source.items
        if not len(selection):
            return
        if selection.shift or not items.any_traits & NESTED:
            return found.append(selection)
        traits = items.traits[selection.leaf]
        if len(plain := selection.where(traits & NESTED == 0)):
            found.append(plain)
        filled = items.geometry[selection.leaf] != 0
        if len(small := selection.where((traits & (NESTED | LARGE) == NESTED) & filled)):
            self._unnest(self._narrow(self._expanded(small)), found)
        if items.any_traits & LARGE:
            found += self.find(self._placements(selection.where((traits & LARGE > 0) & filled)))

    def _expanded(self, nested: Selection) -> Selection:
        outer, expansion = nested.placement, self._sources.expansion(nested.source)
        rows = expansion.rows_of(_in_order(nested))
        self.reached.setdefault(expansion, expansion.version)
        placement = Placement(expansion, outer.root, outer.call, outer.draw, outer.name)
        leaves = expansion.placed_items()[rows] * expansion.items.width
        flags = expansion.flags[rows] ^ outer.flags & MIRRORED | outer.flags & FADED
        boxes = outer.to_world(expansion.boxes.take(rows, axis=1))
        return Selection(placement, rows, leaves, flags, boxes)

    def _placements(self, nested: Selection) -> list[Placement]:
        outer, source, rows = nested.placement, nested.source, _in_order(nested)
        roots = source.read(rows)
        if outer.root is not None:
            roots = compose(outer.root.take(np.zeros(len(rows), np.intp)), roots)
        calls, names = outer.calls(rows)[0].tolist(), source.identities(rows).tolist()
        placements = []
        for number, index in enumerate(roots.column("item").tolist()):
            item: Any = source.item(index)
            snapshot: Any = item.resident if isinstance(item, Group) else item
            if source.material:
                snapshot = snapshot.with_material(source.material)
            scene = self._sources.scene(snapshot)
            self.reached[scene] = scene.version
            root, name = roots.take(np.array([number])), hash((outer.name, names[number]))
            placements.append(Placement(scene, root, calls[number], outer.draw, name))
        return placements


def _in_order(selection: Selection) -> Any:
    """Its rows, in the order that they were recorded or added."""
    assert selection.rows is not None
    return selection.rows[np.argsort(selection.source.calls(selection.rows)[1], kind="stable")]

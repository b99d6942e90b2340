"""Several meshes that are drawn as one thing."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from stillmesh.world.geometry import Geometry
from stillmesh.world.live import Live
from stillmesh.world.mesh import Mesh
from stillmesh.world.pages import FrozenItems, FrozenRows, RowPages, to_records
from stillmesh.world.rows import Rows
from stillmesh.world.snapshots import Group, Lineage, SceneSnapshot

# With more rows than this, a model keeps its placements on the GPU, as a scene does.
_RESIDENT_ABOVE = 64


class Model(Live[Group]):
    def __init__(self, parts: Iterable[Mesh | Geometry]) -> None:
        leaves = [Mesh._of(part) if isinstance(part, Geometry) else part for part in parts]
        self._assemble(leaves, Rows(np.zeros((3, len(leaves))), item=np.arange(len(leaves))))

    def _assemble(self, leaves: Sequence[Live[Any]], rows: Rows) -> None:
        """`rows.item` indexes `leaves`, each of which freezes into a part or a chain."""
        self._leaves, self._rows = leaves, rows
        self._lineage = Lineage()
        self._pages: FrozenRows | None = None
        for leaf in leaves:
            self._follow(leaf)

    def _snapshot(self) -> Group:
        group = Group([leaf._freeze() for leaf in self._leaves], self._rows)
        if len(self._rows) > _RESIDENT_ABOVE:
            if self._pages is None:
                pages = RowPages()
                records = to_records(self._rows, np.arange(len(self._rows)))
                pages.write(pages.allocate(self._rows), records)
                self._pages = pages.freeze()
            group.resident = SceneSnapshot(self._lineage, self._pages, FrozenItems.of(group.items))
        return group

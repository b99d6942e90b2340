"""One instance of everything that a pass holds, in view or not, for `Screen.prepare`.

Drivers finish compiling a program only when it first draws, so each must really be drawn.
"""

from dataclasses import replace

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.nesting import NestedSearch
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.planning.sources.source import Placement


def sample_entries(placements: list[Placement], sources: SourceCache) -> list[Selection]:
    """An entry for each level of each item."""
    found = []
    for selection in NestedSearch(sources, _one_row_each, _one_entry_each).find(placements):
        items = selection.source.items
        leaves = items.leaves_of(selection.leaf // items.width)
        every = selection.take(np.arange(len(selection)).repeat(items.width))
        found.append(replace(every, leaf=leaves).where(items.geometry[leaves] != 0))
    return found


def _one_row_each(placement: Placement) -> list[Selection]:
    source = placement.source
    if source.immediate is not None:  # streamed rows have no slots to be looked for in
        return []
    item = source.placed_items()
    rows = _one_of_each(item)
    boxes, flags = source.items.place(source.read(rows))
    leaves = item[rows] * source.items.width
    return [Selection(placement, rows, leaves, flags, placement.to_world(boxes))]


def _one_entry_each(selection: Selection) -> Selection:
    return selection.take(_one_of_each(selection.leaf))


def _one_of_each(numbers: Array) -> Array:
    """An index of each distinct number that is not negative."""
    found = np.full(int(numbers.max(initial=0)) + 3, -1)
    found[numbers] = np.arange(len(numbers))
    indices: Array = found[:-2][found[:-2] >= 0]
    return indices

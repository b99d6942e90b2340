"""Instances that were chosen for drawing."""

from dataclasses import dataclass

import numpy as np

from stillmesh.core.arrays import Array, same_array
from stillmesh.planning.sources.source import Placement, Source
from stillmesh.world.instances.rows import FADED
from stillmesh.world.materials.snapshot import BLENDED


@dataclass(slots=True)
class Selection:
    """Entries to draw. Each is one row; or a cluster of `2 ** shift` places of a scene."""

    placement: Placement
    rows: Array | None  # the row or first place of each entry; None for every row of a crowd
    leaf: Array  # for a crowd, this and `flags` have a single element
    flags: Array
    boxes: Array | None  # (6, N) in the world; None for a crowd
    shift: int = 0
    counts: Array | None = None  # how many of a cluster's rows are shown
    hidden: Array | None = None  # a mask of those that occlusion has found unseen

    def __len__(self) -> int:
        return self.source.size if self.rows is None else len(self.rows)

    @property
    def source(self) -> Source:
        return self.placement.source

    @property
    def instances(self) -> int:
        return len(self) if self.counts is None else int(self.counts.sum())

    @property
    def may_be_blended(self) -> bool:
        return bool(self.source.items.any_traits & BLENDED or self.flags.max() >= FADED)

    def is_same(self, other: "Selection") -> bool:
        """Whether another view chose the same entries, of sources that have not changed."""
        own, its = self.placement, other.placement
        if (own.source, own.name, own.draw, self.shift) != (
            its.source,
            its.name,
            its.draw,
            other.shift,
        ):
            return False
        if self.rows is None or other.rows is None:
            return self.rows is other.rows
        return same_array(self.rows, other.rows) and same_array(self.leaf, other.leaf)

    def take(self, which: Array) -> "Selection":
        """Some entries, by index. Not for a crowd."""
        assert self.rows is not None and self.boxes is not None
        counts = None if self.counts is None else self.counts[which]
        hidden = None if self.hidden is None else self.hidden[which]
        columns = self.rows[which], self.leaf[which], self.flags[which]
        boxes = self.boxes.take(which, axis=1)
        return Selection(self.placement, *columns, boxes, self.shift, counts, hidden)

    def where(self, mask: Array) -> "Selection":
        if np.count_nonzero(mask) == len(mask):
            return self
        if self.boxes is None:
            return Selection(self.placement, np.zeros(0, np.intp), self.leaf, self.flags, None)
        return self.take(np.flatnonzero(mask))


def with_traits(found: list[Selection], wanted: int = 0, unwanted: int = 0) -> list[Selection]:
    """The entries that have a geometry, all `wanted` traits and no `unwanted` one."""
    kept = []
    for selection in found:
        items, leaf = selection.source.items, selection.leaf
        if wanted or items.any_traits & unwanted or items.any_empty:
            fits = items.traits[leaf] & (wanted | unwanted) == wanted
            selection = selection.where(fits & (items.geometry[leaf] != 0))
        if len(selection):
            kept.append(selection)
    return kept

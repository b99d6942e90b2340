"""The rows of a group, each paired with a view that draws it."""

from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.levels import pixel_lengths
from stillmesh.planning.sources.table import TableSource
from stillmesh.planning.tiling.layout import CROSSES, ROW_BITS
from stillmesh.planning.tiling.views import TileViews


class TileSource(TableSource):
    """The flat table of a group. Its selections have list entries in place of rows."""

    def calls(self, rows: Array) -> tuple[Array, Array]:
        return super().calls(rows & (1 << ROW_BITS) - 1)


class Pairs(NamedTuple):
    """Rows, each as one view sees it."""

    rows: Array
    views: Array
    centers: Array  # (3, N) of the row's box, relative to the eye
    halves: Array

    @staticmethod
    def of(
        source: TileSource, views: TileViews, shared: Array, own: Array, owners: Array, count: int
    ) -> "Pairs":
        """The `shared` rows in each of `count` views, then the `own` rows in their `owners`."""
        rows = np.concatenate([np.repeat(shared, count), own])
        numbers = np.concatenate([np.tile(np.arange(count), len(shared)), owners])
        low, high = source.boxes[:3], source.boxes[3:]
        centers = ((low + high) / 2).take(rows, axis=1) - views.of(views.cameras.eyes, numbers)
        return Pairs(rows, numbers, centers, ((high - low) / 2).take(rows, axis=1))

    def take(self, mask: Array) -> "Pairs":
        if mask.all():
            return self
        which = np.flatnonzero(mask)
        return Pairs(*(values.take(which, axis=-1) for values in self))

    def entries(self, crosses: Array) -> Array:
        """Their list entries. `crosses` marks those that reach past their tiles."""
        entries: Array = self.rows | self.views << ROW_BITS | crosses * CROSSES
        return entries

    def along(self, directions: Array) -> tuple[Array, Array]:
        """How far along (3, N) or (3, 1) directions each centre lies, and each box reaches."""
        middles = np.einsum("in,in->n", directions, self.centers)
        return middles, np.einsum("in,in->n", np.abs(directions), self.halves)

    def distances(self) -> Array:
        """From the eye to the nearest point of each box."""
        return lengths_of(np.maximum(np.abs(self.centers) - self.halves, 0))

    def leaves(self, source: TileSource, views: TileViews, distances: Array) -> Array:
        """The leaf of each, at its level of detail. Hysteresis is left out."""
        items, item = source.items, source.placed_items()[self.rows]
        if items.width == 1:
            return item
        measure = lengths_of(self.centers)
        if (by_error := items.by_error[item]).any():
            scales = views.cameras.lenses[:2] * np.array(views.size)[:, None]
            lengths = views.of(2 / scales.max(axis=0), self.views)
            if not views.orthographic:
                axes, slant = (views.of(x, self.views) for x in (views.cameras.axes, views.slant))
                lengths = lengths * pixel_lengths(self.centers, self.halves, distances, axes, slant)
            stretch = source.stretch(np.arange(source.size))[self.rows]
            measure = np.where(by_error, lengths / stretch, measure)
        levels = (measure >= items.thresholds.take(item, axis=1)).sum(axis=0)
        leaves: Array = item * items.width + levels
        return leaves


def lengths_of(vectors: Array) -> Array:
    lengths: Array = np.sqrt(np.einsum("in,in->n", vectors, vectors))
    return lengths

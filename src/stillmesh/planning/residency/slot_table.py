"""How a merged call finds the record for each of its geometries."""

import numpy as np

from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.residency.holding import Holding
from stillmesh.planning.residency.link import DataTexture, Link
from stillmesh.processing.arrays import Array, ranges, run_starts


class SlotTable:
    """For merged calls: the row that each geometry slot is drawn at."""

    def __init__(self, link: Link) -> None:
        self.texture = DataTexture(link, TextureFormat.WORDS)
        self.first_slot = 0
        self._rows = np.zeros(0, np.uint32)

    def point(self, holding: Holding, slots: Array, rows: Array) -> None:
        at = slots - self.first_slot
        if at.min() < 0 or at.max() >= len(self._rows):
            self._fill(holding)
            self._rows[slots - self.first_slot] = rows
            self.texture.reserve(len(self._rows), spare=0)
            self.texture.write(0, self._rows.copy())
        elif len(wrong := np.sort(at[self._rows[at] != rows])):
            self._rows[at] = rows
            blocks = wrong >> 6
            starts = blocks[run_starts(blocks)] << 6
            counts = np.full(len(starts), 64)
            self.texture.write_runs(starts, counts, self._rows[ranges(starts, counts)])

    def delete(self) -> None:
        self.texture.delete()

    def _fill(self, holding: Holding) -> None:
        """Start with every row, so that nothing is sent as more of them come into view."""
        used = holding.slots[holding.slots > 0]
        self.first_slot = int(used.min()) & ~63
        self._rows = np.zeros((int(used.max()) | 63) + 1 - self.first_slot, np.uint32)
        placed = holding.source.placed_items()
        rows = np.flatnonzero(placed >= 0)
        for slots in holding.slots.reshape(-1, holding.source.items.width).T:
            own = slots[placed[rows]]
            self._rows[own[own > 0] - self.first_slot] = rows[own > 0]

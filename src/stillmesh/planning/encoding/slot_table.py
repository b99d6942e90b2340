"""How a merged call finds the record for each of its geometries."""

import numpy as np

from stillmesh.core.arrays import Array, ranges, run_starts
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.gpu_instances import GpuInstances


class SlotTable:
    """For merged calls: the row that each geometry slot is drawn at."""

    def __init__(self, channel: HostChannel) -> None:
        self.texture = DataTexture(channel, TextureFormat.WORDS)
        self.first_slot = 0
        self._rows = np.zeros(0, np.uint32)

    def point(self, gpu_instances: GpuInstances, slots: Array, rows: Array) -> None:
        at = slots - self.first_slot
        if at.min() < 0 or at.max() >= len(self._rows):
            self._fill(gpu_instances)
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

    def _fill(self, gpu_instances: GpuInstances) -> None:
        """Start with every row, so that nothing is sent as more of them come into view."""
        used = gpu_instances.storage.slots[gpu_instances.storage.slots > 0]
        self.first_slot = int(used.min()) & ~63
        self._rows = np.zeros((int(used.max()) | 63) + 1 - self.first_slot, np.uint32)
        placed = gpu_instances.source.placed_items()
        rows = np.flatnonzero(placed >= 0)
        for slots in gpu_instances.storage.slots.reshape(-1, gpu_instances.source.items.width).T:
            own = slots[placed[rows]]
            self._rows[own[own > 0] - self.first_slot] = rows[own > 0]

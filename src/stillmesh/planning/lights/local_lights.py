"""Keeping a pass's point and spot lights on the host."""

import numpy as np

from stillmesh.core.arrays import distinct
from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lights.light_grid import GridShape, LightGrid
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.lighting import Lighting, split_lights


class _GpuLights:
    """A grid, and the host's copy of it."""

    def __init__(self, channel: HostChannel) -> None:
        self.lighting: Lighting | None = None
        self.grid = LightGrid()
        self.lights = DataTexture(channel, TextureFormat.VECTORS)
        self.cells = DataTexture(channel, TextureFormat.WORDS)

    def delete(self) -> None:
        self.lights.delete()
        self.cells.delete()


def bind_local_lights(
    encoder: Encoder, lighting: Lighting, most_per_cell: int, pass_number: int
) -> GridShape | None:
    _, local = split_lights(lighting)
    if not (lighting.lit and local):
        return None
    held = encoder.transient.get(("lights", pass_number), _GpuLights)
    if held.lighting is not lighting:
        held.lighting = lighting
        held.grid.update(local, most_per_cell)
        held.lights.upload(held.grid.texels().view(np.uint32))
        words, changed = held.grid.words, held.grid.changed
        if changed is None:
            held.cells.reserve(len(words), spare=0)
            held.cells.write(0, words.copy())
        elif changed:
            held.cells.write_at(distinct(np.concatenate(changed)), 1, words.take)
    encoder.bind_texture(UNIT_OF["lights"], held.lights.id)
    encoder.bind_texture(UNIT_OF["light_grid"], held.cells.id)
    return held.grid.shape

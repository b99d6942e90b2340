"""Keeping a pass's point and spot lights on the host."""

import numpy as np

from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.lights.light_grid import LightGrid, build_grid
from stillmesh.planning.residency.channel import DataTexture, HostChannel
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.lighting import Lighting, Sun


class _GpuLights:
    def __init__(self, channel: HostChannel) -> None:
        self.key: object = None
        self.grid: LightGrid | None = None
        self.lights = DataTexture(channel, TextureFormat.VECTORS)
        self.cells = DataTexture(channel, TextureFormat.WORDS)

    def delete(self) -> None:
        self.lights.delete()
        self.cells.delete()


def bind_local_lights(
    encoder: Encoder, lighting: Lighting, most_per_cell: int, pass_number: int
) -> LightGrid | None:
    if not (lighting.lit and lighting.lights):
        return None
    held = encoder.transient.get(("lights", pass_number), _GpuLights)
    if (key := (lighting.lights, lighting.quality)) != held.key:
        held.key, held.grid = key, None
        if local := [light for light in lighting.lights if not isinstance(light, Sun)]:
            held.grid = build_grid(local, most_per_cell)
            held.lights.upload(held.grid.lights.view(np.uint32))
            held.cells.upload(held.grid.words)
    if held.grid:
        encoder.bind_texture(UNIT_OF["lights"], held.lights.id)
        encoder.bind_texture(UNIT_OF["light_grid"], held.cells.id)
    return held.grid

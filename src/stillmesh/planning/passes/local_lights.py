"""Keeping a pass's point and spot lights on the host."""

import numpy as np

from stillmesh.packet.layout import TextureFormat
from stillmesh.planning.light_grid import LightGrid, build_grid
from stillmesh.planning.passes.stage import Stage
from stillmesh.planning.residency.link import DataTexture, Link
from stillmesh.planning.residency.textures import UNIT_OF
from stillmesh.world.lighting import Sun


class _HeldLights:
    def __init__(self, link: Link) -> None:
        self.key: object = None
        self.grid: LightGrid | None = None
        self.lights = DataTexture(link, TextureFormat.VECTORS)
        self.cells = DataTexture(link, TextureFormat.WORDS)

    def delete(self) -> None:
        self.lights.delete()
        self.cells.delete()


def bind_local_lights(stage: Stage) -> LightGrid | None:
    lighting = stage.lighting
    if not (lighting.lit and lighting.lights):
        return None
    held = stage.scratch.get(("lights", stage.number), _HeldLights)
    if (key := (lighting.lights, lighting.quality)) != held.key:
        held.key, held.grid = key, None
        if local := [light for light in lighting.lights if not isinstance(light, Sun)]:
            held.grid = build_grid(local, stage.quality.lights_per_cell)
            held.lights.show(held.grid.lights.view(np.uint32))
            held.cells.show(held.grid.words)
    if held.grid:
        stage.encoder.bind_texture(UNIT_OF["lights"], held.lights.id)
        stage.encoder.bind_texture(UNIT_OF["light_grid"], held.cells.id)
    return held.grid

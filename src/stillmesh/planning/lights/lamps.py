"""Laying out the shadow maps of point and spot lights in one atlas. Pure."""

import math
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.view import View, origin_near
from stillmesh.world.camera import Camera, Lens, axes_of
from stillmesh.world.lighting import Lighting, SpotLight, shadowed_lights

_WIDEST_SINGLE_CONE = 60  # degrees; a wider spot light takes a cube, as a point light does
_NEAR_SHARE = 1 / 4096  # of the range
_MARGIN = 6  # pixels across a tile that the filter may read past the light's own view
# The right, up and back of each face of a cube, in the order of `light/lamp_shadows.glsl`.
_CUBE = [
    np.roll(np.eye(3), -turn, axis=0) * [[sign], [1], [sign]]
    for turn in range(3)
    for sign in (1, -1)
]


class Lamp(NamedTuple):
    """All that a light's shadow depends on."""

    number: int  # among the point and spot lights
    position: tuple[float, ...]
    range: float
    direction: tuple[float, ...] | None  # None for a cube
    angle: float


class Lamps(NamedTuple):
    """The lights of one pass that cast shadows, and the side of their atlas."""

    lamps: tuple[Lamp, ...]
    atlas: int

    @staticmethod
    def of(lighting: Lighting, atlas: int) -> "Lamps | None":
        lamps = []
        for number, light in shadowed_lights(lighting).items():
            lamp = Lamp(number, tuple(np.ravel(light.position).tolist()), light.range, None, 45.0)
            if isinstance(light, SpotLight) and light.angle <= _WIDEST_SINGLE_CONE:
                direction = tuple(np.ravel(light.direction).tolist())
                lamp = lamp._replace(direction=direction, angle=max(light.angle, 0.1))
            lamps.append(lamp)
        return Lamps(tuple(lamps), atlas) if lamps else None

    @property
    def columns(self) -> int:
        return math.ceil(math.sqrt(sum(1 if each.direction else 6 for each in self.lamps)))

    @property
    def pixels(self) -> int:
        """Along the side of a tile."""
        return self.atlas // self.columns

    def views(self, lamp: Lamp) -> list[View]:
        """What a light sees: one view for each of its tiles."""
        eye, pixels = np.array(lamp.position), self.pixels
        scale = (1 - _MARGIN / pixels) / math.tan(math.radians(lamp.angle))
        faces: list[Array] = _CUBE
        if lamp.direction:
            faces = [axes_of(Camera((0, 0, 0), lamp.direction))]
        rest = origin_near(eye, lamp.range), lamp.range * _NEAR_SHARE, lamp.range
        return [
            View(eye, axes, Lens(scale, scale), False, (pixels, pixels), 1.0, *rest)
            for axes in faces
        ]

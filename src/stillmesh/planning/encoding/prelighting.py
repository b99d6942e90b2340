"""Folding a pass's light into the numbers of a plain matte material.

A software driver loads every uniform again for each few pixels, and this leaves it half as many.
"""

from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Vector
from stillmesh.core.color import linear_rgba
from stillmesh.planning.encoding.blocks import ambient_of
from stillmesh.world.lighting import Lighting, split_lights
from stillmesh.world.materials.snapshot import MaterialSnapshot


class MatteLight(NamedTuple):
    """Ambient light and one sun, as linear colours."""

    ambient: Vector
    sun: Vector
    exposure: float


def matte_light(lighting: Lighting) -> MatteLight | None:
    """None if there is more to the lighting than a `MatteLight` holds."""
    suns, local_lights = split_lights(lighting)
    if (
        not lighting.lit
        or len(suns) != 1
        or local_lights
        or suns[0].shadows
        or lighting.environment
    ):
        return None
    red, green, blue, _ = (value * suns[0].intensity for value in linear_rgba(suns[0].color))
    return MatteLight(ambient_of(lighting), (red, green, blue), lighting.exposure)


def is_matte(material: MaterialSnapshot) -> bool:
    """Whether its colour and emission are all that it has."""
    is_more = material.physical or material.maps or material.revision or material.layers
    return material.params.lit and not is_more


def prelit(block: bytes, light: MatteLight) -> bytes:
    """A material block whose colour is what the sun adds, and whose emission is all the rest."""
    numbers = np.frombuffer(block, np.float32).copy()
    color, emissive = numbers[:3], numbers[4:7]
    emissive[:] = (emissive + color * light.ambient) * light.exposure
    color *= np.multiply(light.sun, light.exposure)
    return numbers.tobytes()

"""KHR_lights_punctual, turned from lux and candela into lights that need no exposure setting.

Files disagree on brightness by a factor of thousands, so only the ratios within a file are kept.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.factors import srgb_of
from stillmesh.formats.gltf.nodes import Nodes
from stillmesh.formats.source import Source
from stillmesh.world.lighting import MAX_LOCAL_LIGHTS, MAX_SUNS, PointLight, SpotLight, Sun
from stillmesh.world.models.model import Light

LIGHTS = "KHR_lights_punctual"
_DAYLIGHT = 0.7  # with the default ambient light, a white surface that faces the sun just fits
_LAMPLIGHT = 0.5
_FAINTEST = 0.1  # a lamp's range ends where it gives this share of the model's usual light
_ENDLESS = 1e30


def read_lights(top: Entry, nodes: Nodes, bounds: Array, source: Source) -> tuple[Light, ...]:
    table = top.child("extensions").child(LIGHTS)
    lights: list[Light] = []
    for index in nodes.in_scene:
        if use := nodes.entries[index].extension(LIGHTS):
            try:
                lights.append(_physical(use.follow("light", "lights", table), nodes.world[index]))
            except ValueError as error:
                source.warn(f"the light of {nodes.entries[index].place} is left out: {error}")
    suns = sorted((s for s in lights if isinstance(s, Sun)), key=lambda sun: -sun.intensity)
    lamps = [lamp for lamp in lights if not isinstance(lamp, Sun)]
    if len(suns) > MAX_SUNS or len(lamps) > MAX_LOCAL_LIGHTS:
        source.warn(f"only the brightest {MAX_SUNS} suns and {MAX_LOCAL_LIGHTS} lamps are kept.")
        suns, lamps = suns[:MAX_SUNS], sorted(lamps, key=lambda x: -x.intensity)[:MAX_LOCAL_LIGHTS]
    lux = sum(sun.intensity for sun in suns)
    lamps, lamp_lux = _expose(lamps, lux, bounds) if lamps else ([], 0.0)
    share = _DAYLIGHT * max(lux / (lux + lamp_lux), 0.6) if lux else 0.0
    return *(replace(sun, intensity=share * (sun.intensity / (lux or 1))) for sun in suns), *lamps


def _physical(entry: Entry, world: Array) -> Light:
    """A light that still has the file's units."""
    kind = entry.choice("type", ("directional", "point", "spot"))
    shared: dict[str, Any] = {
        "color": srgb_of(entry.numbers("color", (1, 1, 1))),
        "intensity": entry.number("intensity", 1),
    }
    direction = -world[:3, 2] / np.linalg.norm(world[:3, 2])
    if kind == "directional":
        return Sun(direction, **shared)
    shared["range"] = entry.number("range", 0) or _ENDLESS
    if kind == "point":
        return PointLight(world[:3, 3], **shared)
    cone = entry.child("spot")
    outer = min(cone.number("outerConeAngle", math.pi / 4), math.pi / 2)
    softness = min(max(1 - cone.number("innerConeAngle", 0) / (outer or 1), 0), 1)
    return SpotLight(
        world[:3, 3], direction, angle=math.degrees(outer), softness=softness, **shared
    )


def _expose(
    lamps: list[PointLight | SpotLight], sun_lux: float, bounds: Array
) -> tuple[list[PointLight | SpotLight], float]:
    """Convert lamps from candela. Also returns the lux that they give the model's brighter part.

    Our lights fade from a finite peak to nothing at their range, not by the inverse square. So all
    lamps get the same peak intensity, and a stronger one gets a longer range.
    """
    cells = (np.indices((6, 6, 6)).reshape(3, -1).T + 0.5) / 6
    probes = bounds[0] + cells * (bounds[1] - bounds[0])
    offsets = probes - np.array([lamp.position for lamp in lamps])[:, None]
    squares = np.maximum((offsets**2).sum(axis=2), 1e-30)  # by lamp and probe
    candela = np.array([lamp.intensity for lamp in lamps])
    lux = float(np.percentile((candela[:, None] / squares).max(axis=0), 75))
    reach = np.sqrt(candela / max(_FAINTEST * max(lux, sun_lux), 1e-200))
    reach = np.minimum(reach, [lamp.range for lamp in lamps]).clip(1e-30)
    overlap = (np.maximum(1 - squares / reach[:, None] ** 2, 0) ** 2).sum(axis=0)
    peak = _LAMPLIGHT / max(float(np.percentile(overlap, 95)), 1)
    exposed = [
        replace(lamp, intensity=peak if lamp.intensity else 0, range=distance)
        for lamp, distance in zip(lamps, reach.tolist(), strict=True)
    ]
    return exposed, lux

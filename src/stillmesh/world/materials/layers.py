"""What glTF's extensions add to a material. One that uses none of them has no `Layers`."""

import math
import struct
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from stillmesh.core.checks import as_flag, as_number, as_positive, as_tuple
from stillmesh.core.color import Rgba, linear_rgba, parse_color
from stillmesh.world.materials.texture import TextureBinding

# Each with the feature that reads it, from the most important to the least.
LAYER_MAPS = {
    "transmission_texture": "transmission",
    "sheen_texture": "sheen_layer",
    "clearcoat_texture": "clearcoat",
    "specular_color_texture": "specular",
    "specular_texture": "specular",
    "iridescence_texture": "iridescence",
    "anisotropy_texture": "anisotropy",
    "thickness_texture": "volume",
    "iridescence_thickness_texture": "iridescence",
    "clearcoat_normal_texture": "clearcoat",
    "clearcoat_roughness_texture": "clearcoat",
    "sheen_roughness_texture": "sheen_layer",
}
# These hold sRGB colours, or are read only for their alpha and often share an image with those.
COLOR_MAPS = (
    "sheen_texture",
    "specular_color_texture",
    "sheen_roughness_texture",
    "specular_texture",
)
# A fragment shader is sure of 16 samplers. Lights, shadows and effects may take 7, and a material
# has these. Its layers' textures take whichever it leaves free.
MATERIAL_UNITS = (
    *("custom3", "custom2", "custom1", "custom0", "emissive_texture", "occlusion_texture"),
    *("normal_texture", "metallic_roughness_texture", "texture"),
)
LAYER_NUMBERS = struct.Struct("24f")  # the first six members of the `Layers` block
_LARGEST = 1e12  # so that the shader's squares of them stay finite


class BrightColor(tuple[float, ...]):
    """An sRGB colour that may pass 1, as a file's specular colour may."""


class Layers(NamedTuple):
    """A material's extensions, as the shader takes them."""

    features: tuple[str, ...]  # those that show, which choose its program
    numbers: bytes
    units: dict[str, str]  # the texture unit of each map that it reads

    @property
    def style(self) -> str:
        return f"{self.features}{self.units}"


def layers_of(material: Any, taken: set[str], maps: dict[str, TextureBinding]) -> Layers | None:
    """None if it has no extension that shows.

    Args:
        taken: The texture units of its other textures.
        maps: Its textures among `LAYER_MAPS`.
    """
    features = _features(material, maps)
    if not features:
        return None
    wanted = {name: each for name, each in maps.items() if LAYER_MAPS[name] in features}
    return Layers(features, _numbers(material), _units(wanted, taken))


def _features(m: Any, maps: dict[str, TextureBinding]) -> tuple[str, ...]:
    if m.shadow_catcher:
        return ("catcher",)
    textured = {LAYER_MAPS[name] for name in maps}
    volume = m.transmission and m.thickness
    shown = {
        "transmission": m.transmission,
        "volume": volume,
        "dispersion": volume and m.dispersion,
        "specular": (m.ior, m.specular, *m.specular_color[:3]) != (1.5, 1, 1, 1, 1)
        or "specular" in textured,
        "clearcoat": m.clearcoat,
        "sheen_layer": any(m.sheen[:3])
        and (m.sheen_roughness is not None or "sheen_layer" in textured),
        "iridescence": m.iridescence,
        "anisotropy": m.anisotropy,
    }
    return tuple(name for name, value in shown.items() if value and m.lit)


def _numbers(m: Any) -> bytes:
    # Beer's law: so much is absorbed in each unit of length. Black would make that infinite.
    kept = linear_rgba(m.attenuation_color)[:3]
    absorbed = [-math.log(max(each, 1e-9)) / m.attenuation_distance for each in kept]
    film = m.iridescence_thickness
    angle = math.radians(m.anisotropy_rotation)
    sheen_roughness = m.roughness if m.sheen_roughness is None else m.sheen_roughness
    numbers = (
        *(m.transmission, m.ior, m.thickness, m.dispersion),
        *(*absorbed, 0),
        *(*linear_rgba(m.specular_color)[:3], m.specular),
        *(m.clearcoat, m.clearcoat_roughness, sheen_roughness, 0),
        *(m.iridescence, m.iridescence_ior, *(film if isinstance(film, tuple) else (0, film))),
        *(math.cos(angle), math.sin(angle), m.anisotropy, 0),
    )
    return LAYER_NUMBERS.pack(*(min(number, _LARGEST) for number in numbers))


def _units(maps: dict[str, TextureBinding], taken: set[str]) -> dict[str, str]:
    """Maps that read one image alike share a unit. Those for which none is left are dropped."""
    free = [unit for unit in MATERIAL_UNITS if unit not in taken]
    by_image: dict[Any, str] = {}
    units = {}
    for name, (cell, sampling) in maps.items():
        image = cell.id, sampling[:5], name in COLOR_MAPS
        if image not in by_image and free:
            by_image[image] = free.pop(0)
        if image in by_image:
            units[name] = by_image[image]
    if lost := [name for name in maps if name not in units]:
        warnings.warn(
            f"A material can read {len(MATERIAL_UNITS)} images, so it is drawn without its "
            f"{', '.join(lost)}. Pack maps into the channels of one image, or leave some out.",
            stacklevel=2,
        )
    return units


def _as_distance(value: Any, name: str) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else as_positive(value, name)


def _as_specular_color(color: Any, name: str) -> Rgba | BrightColor:
    return color if isinstance(color, BrightColor) else parse_color(color, name)


def _as_film(value: Any, name: str) -> float | tuple[float, ...]:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return _as_length(value, name)
    return tuple(_as_length(each, name) for each in as_tuple(value, name, 2))


as_share, _as_length = partial(as_number, low=0, high=1), partial(as_number, low=0)
_as_ior = partial(as_number, low=1)
LAYER_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "transmission": as_share,
    "ior": _as_ior,
    "thickness": _as_length,
    "attenuation_color": parse_color,
    "attenuation_distance": _as_distance,
    "dispersion": _as_length,
    "specular": as_share,
    "specular_color": _as_specular_color,
    "clearcoat": as_share,
    "clearcoat_roughness": as_share,
    "sheen_roughness": lambda value, name: None if value is None else as_share(value, name),
    "iridescence": as_share,
    "iridescence_ior": _as_ior,
    "iridescence_thickness": _as_film,
    "anisotropy": as_share,
    "anisotropy_rotation": as_number,
    "shadow_catcher": as_flag,
}

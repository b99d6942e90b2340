"""glTF's material extensions, as fields of `Material`. Numbers out of range are clamped."""

import math
from collections.abc import Callable
from typing import Any

from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.factors import saturate, srgb_of
from stillmesh.world.materials.layers import BrightColor

_PREFIX = "KHR_materials_"
_MIRROR_IOR = 1e6  # an index of 0 stands for an infinite one


def read_layers(material: Entry, fields: dict[str, Any], maps: dict[str, Entry]) -> None:
    """Add a material's extensions to `fields`, and their uses of textures to `maps`."""
    for name, (read, textures) in _READERS.items():
        if extension := material.extension(_PREFIX + name):
            fields.update(read(extension))
            maps.update({field: extension.child(key) for field, key in textures.items()})


def _transmission(entry: Entry) -> dict[str, Any]:
    return {"transmission": saturate(entry.number("transmissionFactor", 0))}


def _volume(entry: Entry) -> dict[str, Any]:
    distance = entry.number("attenuationDistance", 0)
    return {
        "thickness": max(entry.number("thicknessFactor", 0), 0),
        "attenuation_color": srgb_of(entry.numbers("attenuationColor", (1, 1, 1))),
        "attenuation_distance": distance if distance > 0 else math.inf,
    }


def _ior(entry: Entry) -> dict[str, Any]:
    return {"ior": max(entry.number("ior", 1.5) or _MIRROR_IOR, 1)}


def _dispersion(entry: Entry) -> dict[str, Any]:
    return {"dispersion": max(entry.number("dispersion", 0), 0)}


def _specular(entry: Entry) -> dict[str, Any]:
    linear = entry.numbers("specularColorFactor", (1, 1, 1))
    color: Any = srgb_of(linear)
    if max(linear) > 1:
        pairs = zip(linear, color, strict=True)
        color = BrightColor(
            [*(1.055 * x ** (1 / 2.4) - 0.055 if x > 1 else y for x, y in pairs), 1]
        )
    return {"specular": saturate(entry.number("specularFactor", 1)), "specular_color": color}


def _clearcoat(entry: Entry) -> dict[str, Any]:
    return {
        "clearcoat": saturate(entry.number("clearcoatFactor", 0)),
        "clearcoat_roughness": saturate(entry.number("clearcoatRoughnessFactor", 0)),
    }


def _sheen(entry: Entry) -> dict[str, Any]:
    return {
        "sheen": srgb_of(entry.numbers("sheenColorFactor", (0, 0, 0))),
        "sheen_roughness": saturate(entry.number("sheenRoughnessFactor", 0)),
    }


def _iridescence(entry: Entry) -> dict[str, Any]:
    return {
        "iridescence": saturate(entry.number("iridescenceFactor", 0)),
        "iridescence_ior": max(entry.number("iridescenceIor", 1.3), 1),
        "iridescence_thickness": (
            max(entry.number("iridescenceThicknessMinimum", 100), 0),
            max(entry.number("iridescenceThicknessMaximum", 400), 0),
        ),
    }


def _anisotropy(entry: Entry) -> dict[str, Any]:
    return {
        "anisotropy": saturate(entry.number("anisotropyStrength", 0)),
        "anisotropy_rotation": math.degrees(entry.number("anisotropyRotation", 0)),
    }


# For each extension: what reads its numbers, and the key of each of its textures.
_READERS: dict[str, tuple[Callable[[Entry], dict[str, Any]], dict[str, str]]] = {
    "transmission": (_transmission, {"transmission_texture": "transmissionTexture"}),
    "volume": (_volume, {"thickness_texture": "thicknessTexture"}),
    "ior": (_ior, {}),
    "dispersion": (_dispersion, {}),
    "specular": (
        _specular,
        {"specular_texture": "specularTexture", "specular_color_texture": "specularColorTexture"},
    ),
    "clearcoat": (
        _clearcoat,
        {
            "clearcoat_texture": "clearcoatTexture",
            "clearcoat_roughness_texture": "clearcoatRoughnessTexture",
            "clearcoat_normal_texture": "clearcoatNormalTexture",
        },
    ),
    "sheen": (
        _sheen,
        {"sheen_texture": "sheenColorTexture", "sheen_roughness_texture": "sheenRoughnessTexture"},
    ),
    "iridescence": (
        _iridescence,
        {
            "iridescence_texture": "iridescenceTexture",
            "iridescence_thickness_texture": "iridescenceThicknessTexture",
        },
    ),
    "anisotropy": (_anisotropy, {"anisotropy_texture": "anisotropyTexture"}),
}
LAYER_EXTENSIONS = tuple(_PREFIX + name for name in _READERS)

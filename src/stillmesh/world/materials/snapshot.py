"""A material as frames keep it: a style, which decides the draw call, and numbers, which do not."""

import struct
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from stillmesh.core.color import Rgba
from stillmesh.world.materials.layers import MATERIAL_UNITS, Layers
from stillmesh.world.materials.shader import ShaderRevision
from stillmesh.world.materials.texture import TextureBinding
from stillmesh.world.materials.uniforms import UniformValue

MAPS = (
    "texture",
    "metallic_roughness_texture",
    "normal_texture",
    "occlusion_texture",
    "emissive_texture",
)
# Traits: what culling and ordering need to know of a material, as bits.
BLENDED, ADDITIVE, CASTS, SHADOW_ONLY, OCCLUDES, TEXTURED, HOOKED = (1 << bit for bit in range(7))
TRANSMITS, CATCHES = 1 << 7, 1 << 8
TWO_SIDED, EDGED = 1 << 23, 1 << 24
# Colour; emissive colour and alpha cut-off; metallic, roughness, and the strengths of normals and
# occlusion; sheen and emissive strength. Colours are sRGB.
NUMBERS = struct.Struct("16d")


class MaterialParams(NamedTuple):
    """The fields of a material that are plain values."""

    color: Rgba
    blend: Literal["opaque", "mask", "alpha", "add"]
    alpha_cutoff: float
    lit: bool
    double_sided: bool
    casts_shadows: bool | Literal["only"]
    receives_shadows: bool
    metallic: float
    roughness: float
    sheen: Rgba
    emissive: Rgba | None
    emissive_strength: float
    normal_strength: float
    occlusion_strength: float
    edges: Rgba | None


class MaterialSnapshot:
    """A material at one moment, with its shader's source pinned.

    Attributes:
        style: Equal for materials that one draw call can mix.
        numbers: The rest of it, packed as `NUMBERS`, and then the numbers of its `layers`.
        key: Equal for materials that draw alike. It keeps no image alive.
        premultiplies: Whether its base texture is filtered with colour multiplied by alpha.
    """

    __slots__ = (
        *("params", "maps", "revision", "values", "samplers", "layers"),
        *("style", "numbers", "key", "traits", "padding", "physical", "premultiplies"),
    )

    def __init__(
        self,
        params: tuple[Any, ...],
        maps: dict[str, TextureBinding],
        revision: ShaderRevision | None,
        values: dict[str, UniformValue],
        samplers: dict[str, TextureBinding],
        layers: Layers | None = None,
    ) -> None:
        own = self.params = MaterialParams._make(params)
        self.maps = maps
        self.revision = revision
        self.values = values
        self.samplers = samplers
        self.layers = layers
        self.padding = revision.bounds_padding if revision else 0.0
        sheen = own.sheen[:3]
        self.physical = (
            any(sheen)
            or own.metallic > 0
            or own.roughness < 1
            or "metallic_roughness_texture" in maps
        )
        # A hook, or a cut-off of 0, may show the colour of texels whose alpha is 0.
        hides_clear = own.blend != "opaque" and (own.blend != "mask" or own.alpha_cutoff > 0)
        self.premultiplies = hides_clear and not revision
        glow = own.emissive[:3] if own.emissive else (float("emissive_texture" in maps),) * 3
        finish = own.metallic, own.roughness, own.normal_strength, own.occlusion_strength
        self.numbers = NUMBERS.pack(
            *own.color, *glow, own.alpha_cutoff, *finish, *sheen, own.emissive_strength
        )
        # Text, since Python's hash of a tuple cannot tell -1.0 from -2.0.
        style = f"{own.blend}{own[3:7]}{self.physical}{any(sheen)}{hides_clear}"
        if maps or revision:
            images = [(n, t.cell.id, *t.sampling) for n, t in (*maps.items(), *samplers.items())]
            style += f"{images}{revision and revision.id}{values}"
        if own.edges:
            style += str(own.edges)
        self.style = style
        self.key = self.numbers + style.encode()
        self.traits = (
            BLENDED * (own.blend in ("alpha", "add"))
            | ADDITIVE * (own.blend == "add")
            | CASTS * (bool(own.casts_shadows) and own.blend != "add")
            | SHADOW_ONLY * (own.casts_shadows == "only")
            | OCCLUDES * (own.blend == "opaque" and not revision)
            | TEXTURED * bool(maps or samplers)
            | HOOKED * bool(revision)
            | TWO_SIDED * own.double_sided
            | EDGED * bool(own.edges)
        )
        if layers:
            self._add_layers(layers)

    @property
    def has_spare_unit(self) -> bool:
        """Whether its program can also read a table of the numbers of its layers."""
        own = self.layers.units if self.layers else {}
        units = {own.get(name, name) for name in self.maps}
        return len(units) + len(self.samplers) < len(MATERIAL_UNITS)

    def _add_layers(self, layers: Layers) -> None:
        catches = "catcher" in layers.features
        self.physical = not catches
        self.numbers += layers.numbers
        self.style += layers.style + ("" if self.has_spare_unit else layers.numbers.hex())
        self.key = self.numbers + self.style.encode()
        self.traits |= CATCHES * catches
        if "transmission" in layers.features:
            self.traits = self.traits & ~OCCLUDES | TRANSMITS

    def __reduce__(self) -> tuple[Any, ...]:
        hooks = self.revision, self.values, self.samplers
        return MaterialSnapshot, (self.params, self.maps, *hooks, self.layers)


@lru_cache(maxsize=1024)
def plain_snapshot(params: tuple[Any, ...]) -> MaterialSnapshot:
    """The snapshot of a material with no texture or shader. Equal ones made afresh share it."""
    return MaterialSnapshot(params, {}, None, {}, {})

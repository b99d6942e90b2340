"""glTF materials and their textures."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from stillmesh.core.arrays import Array
from stillmesh.core.color import is_solid
from stillmesh.formats.gltf.buffers import Buffers
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.factors import saturate, srgb_of
from stillmesh.formats.gltf.layers import LAYER_EXTENSIONS, read_layers
from stillmesh.formats.images import Images
from stillmesh.formats.source import Source
from stillmesh.world.materials.material import DEFAULT_MATERIAL, Material
from stillmesh.world.materials.texture import Filter, Sampling, Texture, Wrap

_UNLIT = "KHR_materials_unlit"
_GLOW = "KHR_materials_emissive_strength"
_GLOSS = "KHR_materials_pbrSpecularGlossiness"
_TRANSFORM = "KHR_texture_transform"
_IMAGE_FORMATS = ("EXT_texture_webp", "EXT_texture_avif")
EXTENSIONS = (_UNLIT, _GLOW, _GLOSS, _TRANSFORM, *LAYER_EXTENSIONS, *_IMAGE_FORMATS)

_BLENDS = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "alpha"}
_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}


class Surface(NamedTuple):
    """A material, and which of a primitive's UV sets its textures read."""

    material: Material
    uv_sets: tuple[int, ...] = (0,)  # the TEXCOORD numbers behind a geometry's one or two uvs


class Materials:
    """Reads a file's materials as primitives ask for them. Equal ones become one object."""

    def __init__(self, buffers: Buffers, source: Source) -> None:
        self._buffers = buffers
        self._source = source
        self._images = Images(source)
        self._decoded: dict[str, Texture | None] = {}
        self._surfaces: dict[tuple[str, bool, tuple[int, ...]], Surface] = {}
        self._distinct = {DEFAULT_MATERIAL: DEFAULT_MATERIAL}
        self._solid: dict[Material, Material] = {}

    def of(self, owners: list[Entry], lit: bool) -> tuple[list[Material], tuple[int, ...]]:
        """The materials that a primitive and its variants name, and the UV sets that they share."""
        surfaces = [self._surface(owner, lit, ()) for owner in owners]
        uv_sets = surfaces[0].uv_sets
        if any(each.uv_sets != uv_sets for each in surfaces[1:]):
            uv_sets = _first_two(number for each in surfaces for number in each.uv_sets)
            surfaces = [self._surface(owner, lit, uv_sets) for owner in owners]
        return [each.material for each in surfaces], uv_sets

    def _surface(self, owner: Entry, lit: bool, uv_sets: tuple[int, ...]) -> Surface:
        """An owner that names no material is matte white, not glTF's dull metal."""
        entry = owner.follow("material", "materials") if "material" in owner else None
        key = entry.place if entry else "", lit, uv_sets
        if key not in self._surfaces:
            read = self._read(entry, lit, uv_sets) if entry else Surface(Material(lit=lit))
            material, uv_sets = read
            self._surfaces[key] = Surface(self._distinct.setdefault(material, material), uv_sets)
        return self._surfaces[key]

    def opaque_if_solid(self, material: Material, vertex_colors: Array | None) -> Material:
        """`material`, or an opaque copy if it is marked as blended but its alpha is 1 throughout.

        Blending writes no depth, so the far triangles of such a mesh would cover its near ones.
        """
        if material.blend != "alpha" or not is_solid(vertex_colors):
            return material
        if material not in self._solid:
            texture = material.texture
            solid = is_solid(material.color, texture.pixels if texture else None)
            result = replace(material, blend="opaque") if solid else material
            self._solid[material] = self._distinct.setdefault(result, result)
        return self._solid[material]

    def _read(self, entry: Entry, lit: bool, uv_sets: tuple[int, ...]) -> Surface:
        pbr, gloss = entry.child("pbrMetallicRoughness"), entry.extension(_GLOSS)
        lit = lit and not entry.extension(_UNLIT)
        base, prefix = (gloss, "diffuse") if gloss else (pbr, "baseColor")
        *color, alpha = base.numbers(f"{prefix}Factor", (1, 1, 1, 1))
        fields: dict[str, Any] = {
            "color": (*srgb_of(color), saturate(alpha)),
            "blend": _BLENDS[entry.choice("alphaMode", _BLENDS, "OPAQUE")],
            "alpha_cutoff": max(entry.number("alphaCutoff", 0.5), 0),
            "double_sided": entry.flag("doubleSided"),
            "lit": lit,
        }
        maps = {"texture": base.child(f"{prefix}Texture")}
        if lit:
            glow = entry.extension(_GLOW)
            emissive = srgb_of(entry.numbers("emissiveFactor", (0, 0, 0)))
            maps["normal_texture"] = entry.child("normalTexture")
            maps["occlusion_texture"] = entry.child("occlusionTexture")
            fields["normal_strength"] = maps["normal_texture"].number("scale", 1)
            fields["occlusion_strength"] = saturate(maps["occlusion_texture"].number("strength", 1))
            if any(emissive):
                maps["emissive_texture"] = entry.child("emissiveTexture")
                fields["emissive"] = emissive
                fields["emissive_strength"] = (
                    max(glow.number("emissiveStrength", 1), 0) if glow else 1
                )
            if gloss:  # the older model, approximated as a non-metal
                textured = "specularGlossinessTexture" in gloss
                shine = saturate(gloss.number("glossinessFactor", 1))
                fields["roughness"] = 1 - shine * (0.5 if textured else 1)
            else:
                maps["metallic_roughness_texture"] = pbr.child("metallicRoughnessTexture")
                fields["metallic"] = saturate(pbr.number("metallicFactor", 1))
                fields["roughness"] = saturate(pbr.number("roughnessFactor", 1))
            read_layers(entry, fields, maps)
        maps = {name: use for name, use in maps.items() if use.fields}
        uv_sets = uv_sets or _first_two(map(_uv_set, maps.values()))
        for name, use in maps.items():
            if _uv_set(use) in uv_sets:
                strength = use.number("scale", 1) if name == "clearcoat_normal_texture" else 1.0
                fields[name] = self._texture(use, uv_sets.index(_uv_set(use)), strength)
            else:
                self._source.warn(f"{use.place} is left out: a material can read two UV sets.")
        if "emissive_texture" in maps and not fields.get("emissive_texture"):
            del fields["emissive"]  # without its mask, the whole surface would glow
        return Surface(Material(**fields), uv_sets or (0,))

    def _texture(self, use: Entry, uv_set: int, strength: float) -> Texture | None:
        texture = use.follow("index", "textures")
        holders = [*filter(None, map(texture.extension, _IMAGE_FORMATS)), texture]
        images = (self._image(h.follow("source", "images")) for h in holders if "source" in h)
        image = next(filter(None, images), None)
        if image is None:
            if not any("source" in holder for holder in holders):
                self._source.warn(f"{texture.place} is left out: it has no image that can be read.")
            return None
        # `child` gives an empty sampler, which has every default.
        has_sampler = "sampler" in texture
        sampler = texture.follow("sampler", "samplers") if has_sampler else texture.child("sampler")
        sampling = Sampling(
            _WRAPS[sampler.choice("wrapS", _WRAPS, 10497)],
            _WRAPS[sampler.choice("wrapT", _WRAPS, 10497)],
            _FILTERS[sampler.choice("magFilter", _FILTERS, 9729)][0],
            *_FILTERS[sampler.choice("minFilter", _FILTERS, 9987)],
            uv_set,
            _uv_transform(use),
            strength,
        )
        return self._images.sampled(image, sampling)

    def _image(self, image: Entry) -> Texture | None:
        if image.place not in self._decoded:
            if "bufferView" in image:
                view = self._buffers.view(image)
                self._source.spend(len(view), image.place)
                decoded = self._images.read(image.place, lambda: bytes(view))
            else:
                uri = image.text("uri")
                name = image.place if uri.startswith("data:") else repr(uri[:200])
                decoded = self._images.read(name, lambda: self._buffers.fetch(image))
            self._decoded[image.place] = decoded
        return self._decoded[image.place]


def _first_two(uv_sets: Iterable[int]) -> tuple[int, ...]:
    return tuple(sorted(list(dict.fromkeys(uv_sets))[:2]))


def _uv_set(use: Entry) -> int:
    own, transform = use.integer("texCoord", 0), use.extension(_TRANSFORM)
    return transform.integer("texCoord", own) if transform else own


def _uv_transform(use: Entry) -> tuple[float, ...]:
    transform = use.extension(_TRANSFORM)
    if transform is None:
        return Sampling().transform
    (left, top), (wide, tall) = (
        transform.numbers("offset", (0, 0)),
        transform.numbers("scale", (1, 1)),
    )
    angle = transform.number("rotation", 0)
    cosine, sine = math.cos(angle), math.sin(angle)
    return cosine * wide, sine * tall, left, -sine * wide, cosine * tall, top

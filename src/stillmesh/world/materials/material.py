"""How a surface looks."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial, wraps
from operator import attrgetter
from typing import Any, Literal

from stillmesh.core.checks import as_flag, as_number, require_choice, require_type
from stillmesh.core.color import ColorLike, parse_color
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.materials.layers import LAYER_CHECKS, LAYER_MAPS, as_share, layers_of
from stillmesh.world.materials.shader import Shader
from stillmesh.world.materials.snapshot import (
    MAPS,
    MaterialParams,
    MaterialSnapshot,
    plain_snapshot,
)
from stillmesh.world.materials.texture import Texture, binding_of
from stillmesh.world.materials.uniforms import Uniforms

Blend = Literal["opaque", "mask", "alpha", "add"]
_NO_UNIFORMS = Uniforms({})


@dataclass(frozen=True, kw_only=True, eq=False)
class Material(Tracked[MaterialSnapshot]):
    """How a surface looks. The default is opaque, lit, matte white.

    Vary one with `dataclasses.replace`. A texture field also takes whatever `Texture` does.

    Attributes:
        color: Multiplies the vertex colours and `texture`.
        texture: The base colour image, in sRGB.
        blend: "opaque" ignores alpha, "mask" cuts holes where it is below `alpha_cutoff`,
            "alpha" is see-through and "add" adds light.
        lit: False shows the base colour whatever the lights are.
        double_sided: Whether back faces are drawn too.
        casts_shadows: True, False, or "only" for an invisible object that has a shadow.
        receives_shadows: Whether shadows darken it.
        metallic: 0 to 1. Any metal, any roughness below 1, their texture, a sheen or any field
            from `transmission` on selects glTF's physical model in place of plain diffuse light.
        roughness: 0 is a mirror, 1 is matte.
        sheen: The colour of cloth's soft glow at grazing angles, as on velvet.
        metallic_roughness_texture: Green multiplies `roughness` and blue `metallic`.
        normal_texture: A tangent-space normal map, scaled by `normal_strength`.
        occlusion_texture: Red darkens ambient light, by `occlusion_strength`.
        emissive: Light that the surface gives off, times `emissive_strength` and
            `emissive_texture`. It is black by default, or white where there is a texture.
        shader: Custom GLSL hooks.
        uniforms: Numbers, vectors, matrices and textures for the hooks, by name.
        edges: The colour in which to draw the edges of the triangles over them, unlit and one
            logical pixel wide; or None.
        transmission: 0 to 1: how much light passes through, as in glass. `roughness` frosts it.
        ior: The index of refraction, from 1. It also sets how much a non-metal reflects.
        thickness: How far light travels inside, in the mesh's units. 0 is a wall that bends none.
        attenuation_color: What white light becomes after `attenuation_distance` inside.
        attenuation_distance: In world units.
        dispersion: How far colours part: 20 / the Abbe number, such as 0.36 for diamond.
        specular: 0 to 1: the strength of a non-metal's reflection, tinted by `specular_color`.
        clearcoat: 0 to 1: a layer of varnish, with its own `clearcoat_roughness` and
            `clearcoat_normal_texture`.
        sheen_roughness: None means `roughness`. `sheen_texture` multiplies `sheen`.
        iridescence: 0 to 1: a thin film of index `iridescence_ior`, as on a soap bubble.
        iridescence_thickness: The film's, in nanometres: a number, which its texture multiplies,
            or the (least, most) that its texture runs between. With no texture it is the most.
        anisotropy: 0 to 1: how far highlights stretch, as on brushed metal.
        anisotropy_rotation: The way that they stretch, in degrees anticlockwise from the u axis.
        shadow_catcher: Whether it is invisible but for the shadows that fall on it.
    """

    color: ColorLike = (1.0, 1.0, 1.0, 1.0)
    texture: Texture | None = None
    blend: Blend = "opaque"
    alpha_cutoff: float = 0.5
    lit: bool = True
    double_sided: bool = False
    casts_shadows: bool | Literal["only"] = True
    receives_shadows: bool = True
    metallic: float = 0.0
    roughness: float = 1.0
    sheen: ColorLike = (0.0, 0.0, 0.0, 1.0)
    metallic_roughness_texture: Texture | None = None
    normal_texture: Texture | None = None
    normal_strength: float = 1.0
    occlusion_texture: Texture | None = None
    occlusion_strength: float = 1.0
    emissive: ColorLike | None = None
    emissive_strength: float = 1.0
    emissive_texture: Texture | None = None
    shader: Shader | None = None
    uniforms: Mapping[str, Any] = _NO_UNIFORMS
    edges: ColorLike | None = None
    transmission: float = 0.0
    transmission_texture: Texture | None = None
    ior: float = 1.5
    thickness: float = 0.0
    thickness_texture: Texture | None = None
    attenuation_color: ColorLike = (1.0, 1.0, 1.0, 1.0)
    attenuation_distance: float = math.inf
    dispersion: float = 0.0
    specular: float = 1.0
    specular_texture: Texture | None = None
    specular_color: ColorLike = (1.0, 1.0, 1.0, 1.0)
    specular_color_texture: Texture | None = None
    clearcoat: float = 0.0
    clearcoat_texture: Texture | None = None
    clearcoat_roughness: float = 0.0
    clearcoat_roughness_texture: Texture | None = None
    clearcoat_normal_texture: Texture | None = None
    sheen_texture: Texture | None = None
    sheen_roughness: float | None = None
    sheen_roughness_texture: Texture | None = None
    iridescence: float = 0.0
    iridescence_texture: Texture | None = None
    iridescence_ior: float = 1.3
    iridescence_thickness: float | tuple[float, float] = (100.0, 400.0)
    iridescence_thickness_texture: Texture | None = None
    anisotropy: float = 0.0
    anisotropy_rotation: float = 0.0
    anisotropy_texture: Texture | None = None
    shadow_catcher: bool = False

    def __post_init__(self) -> None:
        """Check the fields that were given. The others are read from the class."""
        own = self.__dict__
        for name, value in own.items():
            if check := _CHECKS.get(name):
                own[name] = check(value, name)
        if self.shader:
            self._follow(self.shader)

    def _compared(self) -> tuple[Any, ...]:
        """Its fields. Most materials have no layers, and are spared reading those."""
        layers = () if _LAYER_NAMES.isdisjoint(self.__dict__) else _layer_fields(self)
        return _core_fields(self), () if layers == _NO_LAYERS else layers

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Material) or type(other) is not type(self):
            return NotImplemented
        return self._compared() == other._compared()

    def __hash__(self) -> int:
        own = self.__dict__
        if "_hash" not in own:
            own["_hash"] = hash(self._compared())
        number: int = own["_hash"]
        return number

    def _can_change(self) -> bool:
        return self.shader is not None

    def _snapshot(self) -> MaterialSnapshot:
        params = _plain_fields(self)
        is_layered = not _LAYER_NAMES.isdisjoint(self.__dict__)
        if self.shader is None and not is_layered and _maps(self) == _NO_MAPS:
            return plain_snapshot(params)
        uniforms: Any = self.uniforms if self.shader else _NO_UNIFORMS
        maps = {n: binding_of(each) for n, each in zip(MAPS, _maps(self), strict=True) if each}
        layers = None
        if is_layered:
            further = {n: binding_of(each) for n in LAYER_MAPS if (each := getattr(self, n))}
            taken = {*maps, *(f"custom{number}" for number in range(len(uniforms.textures)))}
            layers = layers_of(self, taken, further)
            maps.update({name: further[name] for name in (layers.units if layers else ())})
        if self.shadow_catcher:
            params = MaterialParams._make(params)._replace(**_CATCHING)
            maps = {"texture": maps["texture"]} if self.texture else {}
        return MaterialSnapshot(
            params,
            maps,
            snapshot_of(self.shader) if self.shader else None,
            uniforms.numbers,
            {name: binding_of(texture) for name, texture in uniforms.textures.items()},
            layers,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(_less_defaults(state))
        self.__post_init__()


@wraps(Material.__init__)
def _init_given(self: Material, **given: Any) -> None:
    """Stands in for the dataclass's `__init__`, which stores every field and is far slower."""
    self.__dict__.update(given if given.keys() <= _CORE_NAMES else _less_defaults(given))
    self.__post_init__()


def _less_defaults(given: dict[str, Any]) -> dict[str, Any]:
    """`dataclasses.replace` gives every field. Those that are still the class's need no check."""
    try:
        return {name: value for name, value in given.items() if value is not _DEFAULTS[name]}
    except KeyError as error:
        raise TypeError(f"{error} is no field of Material. Use: {', '.join(_DEFAULTS)}.") from None


def _one_of(choices: tuple[Any, ...], value: Any, name: str) -> Any:
    require_choice(value, name, choices)
    return choices[choices.index(value)]


def _as_optional_color(color: Any, name: str) -> Any:
    return None if color is None else parse_color(color, name)


def _as_texture(image: Any, name: str) -> Texture | None:
    return image if image is None or isinstance(image, Texture) else Texture(image)


def _as_shader(shader: Any, name: str) -> Any:
    require_type(shader, name, Shader, optional=True)
    return shader


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "color": parse_color,
    "blend": partial(_one_of, ("opaque", "mask", "alpha", "add")),
    "alpha_cutoff": partial(as_number, low=0),
    "lit": as_flag,
    "double_sided": as_flag,
    "casts_shadows": partial(_one_of, (True, False, "only")),
    "receives_shadows": as_flag,
    "metallic": as_share,
    "roughness": as_share,
    "sheen": parse_color,
    "normal_strength": as_number,
    "occlusion_strength": as_share,
    "emissive": _as_optional_color,
    "emissive_strength": partial(as_number, low=0),
    **dict.fromkeys(MAPS, _as_texture),
    "edges": _as_optional_color,
    "shader": _as_shader,
    "uniforms": lambda given, _: Uniforms({} if given is None else given),
}
_CORE_NAMES, _core_fields = frozenset(_CHECKS), attrgetter(*_CHECKS)
_CHECKS |= LAYER_CHECKS | dict.fromkeys(LAYER_MAPS, _as_texture)
_LAYER_NAMES = frozenset([*LAYER_CHECKS, *LAYER_MAPS])
_layer_fields = attrgetter(*LAYER_CHECKS, *LAYER_MAPS)
_plain_fields = attrgetter(*MaterialParams._fields)
_DEFAULTS = {field.name: field.default for field in fields(Material)}
_NO_LAYERS = _layer_fields(Material)
_CATCHING: dict[str, Any] = {
    "blend": "alpha",
    "lit": True,
    "casts_shadows": False,
    "sheen": Material.sheen,
}
_maps, _NO_MAPS = attrgetter(*MAPS), (None,) * len(MAPS)
Material.__init__ = _init_given  # type: ignore[method-assign]

DEFAULT_MATERIAL = Material()

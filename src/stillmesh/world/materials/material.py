"""How a surface looks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial, wraps
from operator import attrgetter
from typing import Any, Literal

from stillmesh.core.checks import as_flag, as_number, require_choice, require_type
from stillmesh.core.color import ColorLike, parse_color
from stillmesh.core.tracking import Tracked, snapshot_of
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


@dataclass(frozen=True, kw_only=True)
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
        metallic: 0 to 1. Any metal, any roughness below 1, their texture or a sheen selects
            glTF's physical model in place of plain diffuse light.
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

    def __post_init__(self) -> None:
        """Check the fields that were given. The others are read from the class."""
        own = self.__dict__
        for name, value in own.items():
            if check := _CHECKS.get(name):
                own[name] = check(value, name)
        if self.shader:
            self._follow(self.shader)

    def __hash__(self) -> int:
        own = self.__dict__
        if "_hash" not in own:
            own["_hash"] = hash(_all_fields(self))
        number: int = own["_hash"]
        return number

    def _can_change(self) -> bool:
        return self.shader is not None

    def _snapshot(self) -> MaterialSnapshot:
        params = _plain_fields(self)
        if self.shader is None and _maps(self) == _NO_MAPS:
            return plain_snapshot(params)
        uniforms: Any = self.uniforms if self.shader else _NO_UNIFORMS
        return MaterialSnapshot(
            params,
            {name: binding_of(each) for name, each in zip(MAPS, _maps(self), strict=True) if each},
            snapshot_of(self.shader) if self.shader else None,
            uniforms.numbers,
            {name: binding_of(texture) for name, texture in uniforms.textures.items()},
        )

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()


@wraps(Material.__init__)
def _init_given(self: Material, **given: Any) -> None:
    """Stands in for the dataclass's `__init__`, which stores every field and is far slower."""
    if not given.keys() <= _CHECKS.keys():
        unknown = min(given.keys() - _CHECKS.keys())
        raise TypeError(f"{unknown!r} is no field of Material. Use: {', '.join(_CHECKS)}.")
    self.__dict__.update(given)
    self.__post_init__()


def _one_of(choices: tuple[Any, ...], value: Any, name: str) -> Any:
    require_choice(value, name, choices)
    return choices[choices.index(value)]


def _as_share(value: Any, name: str) -> float:
    return as_number(value, name, 0, 1)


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
    "metallic": _as_share,
    "roughness": _as_share,
    "sheen": parse_color,
    "normal_strength": as_number,
    "occlusion_strength": _as_share,
    "emissive": lambda color, name: None if color is None else parse_color(color, name),
    "emissive_strength": partial(as_number, low=0),
    **dict.fromkeys(MAPS, _as_texture),
    "edges": lambda color, name: None if color is None else parse_color(color, name),
    "shader": _as_shader,
    "uniforms": lambda given, _: Uniforms({} if given is None else given),
}
_all_fields, _plain_fields = attrgetter(*_CHECKS), attrgetter(*MaterialParams._fields)
_maps, _NO_MAPS = attrgetter(*MAPS), (None,) * len(MAPS)
Material.__init__ = _init_given  # type: ignore[method-assign]

DEFAULT_MATERIAL = Material()

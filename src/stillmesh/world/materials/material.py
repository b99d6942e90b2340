"""How a surface looks."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import numpy as np

from stillmesh.core.checks import (
    as_number,
    as_numbers,
    require_choice,
    require_finite,
    require_type,
    store,
    store_flags,
)
from stillmesh.core.color import ColorLike, Rgba, parse_color
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.materials.shader import Shader, ShaderRevision
from stillmesh.world.materials.texture import Texture, TextureSnapshot

Blend = Literal["opaque", "mask", "alpha", "add"]
MAPS = (
    "texture",
    "metallic_roughness_texture",
    "normal_texture",
    "occlusion_texture",
    "emissive_texture",
)
MAX_SHADER_TEXTURES = 4
MAX_UNIFORM_VECTORS = 256
_NAME = re.compile(r"(?!gl_|sm_)(?!.*__)[A-Za-z_][A-Za-z0-9_]*")


class UniformValue(NamedTuple):
    shape: tuple[int, ...]
    numbers: tuple[float, ...]


class Uniforms(Mapping[str, Any]):
    """A frozen, hashable copy of a shader's named values."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        if not isinstance(given, Mapping):
            raise TypeError(f"uniforms is {given!r:.60}, expected a dict of names and values.")
        checked = {name: _check_uniform(name, value) for name, value in given.items()}
        self.textures = {n: v for n, v in sorted(checked.items()) if isinstance(v, Texture)}
        self.numbers = {n: v for n, v in sorted(checked.items()) if isinstance(v, UniformValue)}
        vectors = sum(v.shape[0] if len(v.shape) == 2 else 1 for v in self.numbers.values())
        if len(self.textures) > MAX_SHADER_TEXTURES or vectors > MAX_UNIFORM_VECTORS:
            raise ValueError(
                f"uniforms holds {len(self.textures)} textures and {vectors} vectors; the limits "
                f"are {MAX_SHADER_TEXTURES} and {MAX_UNIFORM_VECTORS}. Pack data into a texture."
            )

    def __getitem__(self, name: str) -> Any:
        if name in self.textures:
            return self.textures[name]
        shape, numbers = self.numbers[name]
        return numbers if len(shape) == 1 else np.reshape(numbers, shape).tolist()

    def __iter__(self) -> Iterator[str]:
        return iter([*self.numbers, *self.textures])

    def __len__(self) -> int:
        return len(self.numbers) + len(self.textures)

    def __hash__(self) -> int:
        return hash((*self.numbers.items(), *self.textures.items()))

    def __repr__(self) -> str:
        return repr(dict(self))


def _check_uniform(name: str, value: Any) -> Texture | UniformValue:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(
            f"uniforms has the name {name!r}. Use letters, digits and single underscores, "
            "and do not start with a digit, gl_ or sm_."
        )
    if isinstance(value, Texture):
        return value
    label = f"uniforms[{name!r}]"
    array = as_numbers(value, label).astype(np.float64)
    if array.ndim > 2 or array.size == 0 or array.shape[-1:] > (4,):
        raise ValueError(
            f"{label} has shape {array.shape}, expected a number, 2 to 4 numbers, a matrix, "
            "an (N, 1) to (N, 4) array, or a Texture."
        )
    require_finite(array, label)
    return UniformValue(array.shape, tuple(array.ravel().tolist()))


class MaterialParams(NamedTuple):
    """The fields of a material that are plain values."""

    color: Rgba
    blend: Blend
    alpha_cutoff: float
    lit: bool
    double_sided: bool
    casts_shadows: bool | Literal["only"]
    receives_shadows: bool
    metallic: float
    roughness: float
    sheen: Rgba
    emissive: Rgba
    emissive_strength: float
    normal_strength: float
    occlusion_strength: float


class MaterialSnapshot:
    """A material at one moment, with its textures' pixels and its shader's source pinned.

    Looks with equal `key` draw alike. The key keeps no image alive.
    """

    __slots__ = ("key", "maps", "params", "revision", "samplers", "values")

    def __init__(
        self,
        params: MaterialParams,
        maps: dict[str, TextureSnapshot],
        revision: ShaderRevision | None,
        values: dict[str, UniformValue],
        samplers: dict[str, TextureSnapshot],
    ) -> None:
        self.params = params
        self.maps = maps
        self.revision = revision
        self.values = values
        self.samplers = samplers
        images = tuple((n, t.pixels.id, t.sampling) for n, t in (*maps.items(), *samplers.items()))
        self.key = (params, images, revision and revision.id, tuple(values.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return MaterialSnapshot, (self.params, self.maps, self.revision, self.values, self.samplers)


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
    uniforms: Mapping[str, Any] = Uniforms({})

    def __post_init__(self) -> None:
        require_choice(self.blend, "blend", ("opaque", "mask", "alpha", "add"))
        require_choice(self.casts_shadows, "casts_shadows", (True, False, "only"))
        store_flags(self, "lit", "double_sided", "receives_shadows")
        require_type(self.shader, "shader", Shader, optional=True)
        store(
            self,
            color=parse_color(self.color),
            sheen=parse_color(self.sheen, "sheen"),
            emissive=None if self.emissive is None else parse_color(self.emissive, "emissive"),
            emissive_strength=as_number(self.emissive_strength, "emissive_strength", 0),
            alpha_cutoff=as_number(self.alpha_cutoff, "alpha_cutoff", 0),
            normal_strength=as_number(self.normal_strength, "normal_strength"),
            uniforms=Uniforms({} if self.uniforms is None else self.uniforms),
        )
        for name in ("metallic", "roughness", "occlusion_strength"):
            store(self, **{name: as_number(getattr(self, name), name, 0, 1)})
        for name in MAPS:
            image = getattr(self, name)
            if image is not None and not isinstance(image, Texture):
                store(self, **{name: Texture(image)})
        sources = [self.shader, *self._maps().values(), *self._uniforms.textures.values()]
        store(self, _fixed=not any(sources))
        for source in sources:
            self._follow(source)

    @property
    def _uniforms(self) -> Uniforms:
        assert isinstance(self.uniforms, Uniforms)
        return self.uniforms

    def _maps(self) -> dict[str, Texture]:
        return {name: texture for name in MAPS if (texture := getattr(self, name))}

    def _can_change(self) -> bool:
        return not vars(self)["_fixed"]

    def _snapshot(self) -> MaterialSnapshot:
        values = {name: getattr(self, name) for name in MaterialParams._fields}
        if self.emissive is None:
            values["emissive"] = parse_color("white" if self.emissive_texture else "black")
        uniforms = self._uniforms if self.shader else Uniforms({})
        return MaterialSnapshot(
            MaterialParams(**values),
            {name: snapshot_of(texture) for name, texture in self._maps().items()},
            snapshot_of(self.shader) if self.shader else None,
            uniforms.numbers,
            {name: snapshot_of(texture) for name, texture in uniforms.textures.items()},
        )

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        store(self, **state)
        self.__post_init__()


DEFAULT_MATERIAL = Material()

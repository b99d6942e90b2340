"""Lights and fog."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.checks import (
    as_direction,
    as_list,
    as_number,
    as_positive,
    as_vector,
    require_choice,
    require_type,
    store,
    store_flags,
)
from stillmesh.core.color import ColorLike, parse_color

if TYPE_CHECKING:
    from stillmesh.world.environments.environment import Environment

MAX_LOCAL_LIGHTS = 4096
MAX_SHADOWED_LIGHTS = 8
MAX_SUNS = 4
_has_shadows = attrgetter("shadows")


def _check_light(light: "Sun | PointLight | SpotLight") -> None:
    store(
        light, color=parse_color(light.color), intensity=as_number(light.intensity, "intensity", 0)
    )
    if light.shadows is not False:
        store_flags(light, "shadows")


@dataclass(frozen=True, slots=True)
class Sun:
    """Parallel light. `direction` is the way it travels, and `shadows=True` is all shadows need.

    Attributes:
        follows_camera: Whether `direction` is in each viewer's camera space, where x is right, y is
            up and the view is along -z.
        angular_diameter: Degrees, up to 90. Above 0, shadows soften with distance from their
            casters. The real sun's is 0.5, and a studio's soft box's 10 or more.
    """

    direction: ArrayLike
    _: KW_ONLY
    color: ColorLike = "white"
    intensity: float = 1.0
    shadows: bool = False
    follows_camera: bool = False
    angular_diameter: float = 0.0

    def __post_init__(self) -> None:
        _check_light(self)
        store_flags(self, "follows_camera")
        store(
            self,
            direction=as_direction(self.direction, "direction"),
            angular_diameter=as_number(self.angular_diameter, "angular_diameter", 0, 90),
        )


@dataclass(frozen=True, slots=True)
class PointLight:
    """Light from a point. At distance d it has `intensity * (1 - (d / range) ** 2) ** 2`."""

    position: ArrayLike
    _: KW_ONLY
    color: ColorLike = "white"
    intensity: float = 1.0
    range: float = 10.0
    shadows: bool = False

    def __post_init__(self) -> None:
        _check_light(self)
        position = as_vector(self.position, "position")
        store(self, position=position, range=as_positive(self.range, "range"))


@dataclass(frozen=True, slots=True)
class SpotLight:
    """A point light that shines in a cone.

    Attributes:
        angle: Degrees from `direction` to the edge of the cone.
        softness: The outer share of that angle over which the light fades.
    """

    position: ArrayLike
    direction: ArrayLike
    _: KW_ONLY
    color: ColorLike = "white"
    intensity: float = 1.0
    range: float = 10.0
    angle: float = 30.0
    softness: float = 0.25
    shadows: bool = False

    def __post_init__(self) -> None:
        _check_light(self)
        store(
            self,
            position=as_vector(self.position, "position"),
            direction=as_direction(self.direction, "direction"),
            range=as_positive(self.range, "range"),
            angle=as_number(self.angle, "angle", 0, 90),
            softness=as_number(self.softness, "softness", 0, 1),
        )


@dataclass(frozen=True, slots=True)
class Fog:
    """Surfaces fade evenly into `color` between two distances from the camera."""

    color: ColorLike = "lightgray"
    start: float = 0.0
    end: float = 100.0

    def __post_init__(self) -> None:
        start, end = as_number(self.start, "start", 0), as_number(self.end, "end")
        if end <= start:
            raise ValueError(f"start is {start} and end is {end}. Make end the larger.")
        store(self, color=parse_color(self.color), start=start, end=end)


_DEFAULT_SUN = Sun((-0.35, -0.8, -0.55), intensity=0.8)


class _Lights(tuple[Any, ...]):
    """A lighting's `lights`, which may be thousands, with each kind already picked out."""

    suns: "tuple[Sun, ...]" = ()
    local: "tuple[PointLight | SpotLight, ...]" = ()
    shadowed: tuple[int, ...] = ()  # the places in `local` of those that cast shadows
    has_effects = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Lighting:
    """The light of a pass. A plain surface shows `color * (ambient + intensity * max(n.l, 0))`.

    Attributes:
        sun: The main light, and the only sun that can cast shadows; or None.
        ambient: Light from all around: a linear number, or a colour.
        lights: Up to 4,096 point and spot lights, and further suns up to four in all. The first
            sun among them replaces the default one, so `lights=model.lights` is the file's own.
            Up to eight point and spot lights may have `shadows=True`.
        fog: A `Fog`, or None.
        exposure: Multiplies the light that leaves every lit surface.
        tone_mapping: Which lit surfaces roll off softly into white: those with a "physical"
            material, "all" or "none".
        quality: "low", "medium" or "high": trades shadow detail and overlapping lights for speed.
        lit: False shows base colours, as `sm.UNLIT` does. Fog still applies.
        eye_dome: How strongly `Points` are darkened where they lie behind their neighbours, which
            shows the shape of a bare cloud. 1 suits most, and any above 0 draws the clouds twice.
        environment: An `Environment` that lights everything, in place of `ambient`. Under one,
            every lit material is physical. The sun still shines, unless it is None.
        ambient_occlusion: Whether corners and creases get less of the light from all around.
        bloom: How strongly light that is brighter than white glows: 0 is off, and 1 is strong.
    """

    sun: Sun | None = _DEFAULT_SUN
    ambient: float | ColorLike = 0.3
    lights: Iterable[Sun | PointLight | SpotLight] = ()
    fog: Fog | None = None
    exposure: float = 1.0
    tone_mapping: Literal["physical", "all", "none"] = "physical"
    quality: Literal["low", "medium", "high"] = "medium"
    lit: bool = True
    eye_dome: float = 0
    environment: "Environment | None" = None
    ambient_occlusion: bool = False
    bloom: float = 0.0

    def __post_init__(self) -> None:
        require_type(self.sun, "sun", Sun, optional=True)
        require_type(self.fog, "fog", Fog, optional=True)
        require_choice(self.tone_mapping, "tone_mapping", ("physical", "all", "none"))
        require_choice(self.quality, "quality", ("low", "medium", "high"))
        store_flags(self, "lit", "ambient_occlusion")
        store(self, bloom=as_number(self.bloom, "bloom", 0))
        if self.environment is not None:
            from stillmesh.world.environments.environment import Environment

            require_type(self.environment, "environment", Environment, optional=True)
        lights = as_list(self.lights, "lights")
        suns = []
        if not {*map(type, lights)} <= {PointLight, SpotLight}:  # which is quick for thousands
            for light in [each for each in lights if type(each) is not PointLight]:
                if not isinstance(light, Sun | PointLight | SpotLight):
                    raise TypeError(
                        f"lights holds {light!r:.60}, expected PointLight, SpotLight or Sun."
                    )
                suns += [light] if isinstance(light, Sun) else []
        local = len(lights) - len(suns)
        if suns and self.sun in (None, _DEFAULT_SUN):
            lights.remove(suns[0])
            store(self, sun=suns.pop(0))
        if len(suns) >= MAX_SUNS or local > MAX_LOCAL_LIGHTS:
            raise ValueError(
                f"There are {len(suns) + 1} suns and {local} other lights; the limits are "
                f"{MAX_SUNS} and {MAX_LOCAL_LIGHTS}. Leave out those that matter least."
            )
        checked = _Lights(lights)
        checked.suns = tuple(suns)
        checked.local = tuple([e for e in lights if not isinstance(e, Sun)] if suns else lights)
        if any(map(_has_shadows, checked.local)):
            checked.shadowed = _shadowed(checked.local)
        is_soft = self.sun and self.sun.shadows and self.sun.angular_diameter
        checked.has_effects = self.lit and bool(
            self.environment or self.ambient_occlusion or self.bloom or is_soft or checked.shadowed
        )
        is_color = isinstance(self.ambient, str) or np.ndim(self.ambient) > 0
        store(
            self,
            lights=checked,
            eye_dome=as_number(self.eye_dome, "eye_dome", 0),
            exposure=as_number(self.exposure, "exposure", 0),
            ambient=parse_color(self.ambient, "ambient")
            if is_color
            else as_number(self.ambient, "ambient", 0),
        )


def _shadowed(lights: tuple[PointLight | SpotLight, ...]) -> tuple[int, ...]:
    places = tuple(number for number, light in enumerate(lights) if light.shadows)
    if len(places) > MAX_SHADOWED_LIGHTS:
        raise ValueError(
            f"{len(places)} point and spot lights have shadows=True; the limit is "
            f"{MAX_SHADOWED_LIGHTS}. Keep it on those that matter most."
        )
    return places


def has_effects(lighting: Lighting) -> bool:
    """Whether it asks for anything that `planning/effects` draws."""
    lights: Any = lighting.lights
    return bool(lights.has_effects)


def shadowed_lights(lighting: Lighting) -> dict[int, PointLight | SpotLight]:
    """The point and spot lights that cast shadows, by their places among all of those."""
    lights: Any = lighting.lights
    return {number: lights.local[number] for number in lights.shadowed if lighting.lit}


def split_lights(lighting: Lighting) -> tuple[tuple[Sun, ...], tuple[PointLight | SpotLight, ...]]:
    """All its suns, the main one first; and its other lights."""
    lights: Any = lighting.lights
    return (lighting.sun, *lights.suns) if lighting.sun else lights.suns, lights.local


def has_following_sun(lighting: Lighting) -> bool:
    return any(sun.follows_camera for sun in split_lights(lighting)[0])


def direction_of(sun: Sun, axes: Array) -> Any:
    """The way that a sun's light travels in the world, for a camera with these axes as rows."""
    return tuple(axes.T.dot(sun.direction).tolist()) if sun.follows_camera else sun.direction


def with_fixed_suns(lighting: Lighting, axes: Array) -> Lighting:
    """The same light as a camera with these axes sees, but with no sun that follows a camera."""

    def fixed(light: Any) -> Any:
        follows = isinstance(light, Sun) and light.follows_camera
        return (
            replace(light, direction=direction_of(light, axes), follows_camera=False)
            if follows
            else light
        )

    if not has_following_sun(lighting):
        return lighting
    return replace(lighting, sun=fixed(lighting.sun), lights=list(map(fixed, lighting.lights)))


UNLIT = Lighting(sun=None, ambient=1.0, lit=False)
"""Lighting that shows every surface's base colour."""

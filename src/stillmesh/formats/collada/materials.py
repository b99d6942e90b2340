"""COLLADA's effects as materials."""

from typing import Any
from urllib.parse import unquote

import numpy as np

from stillmesh.formats.images import Images
from stillmesh.formats.source import Source
from stillmesh.world.materials.material import Material
from stillmesh.world.materials.texture import Texture
from stillmesh.world.meshes.geometry import Geometry


class Materials:
    """Reads each effect once. Highlights are left out, as they are for OBJ."""

    def __init__(self, source: Source) -> None:
        self._source, self._images = source, Images(source)
        self._made: dict[tuple[int, bool, bool], Material] = {}

    def of(self, effect: Any, geometry: Geometry) -> Material:
        lit, has_uvs = geometry.triangle_count > 0, geometry.uvs is not None
        key = id(effect), lit, has_uvs
        if key not in self._made:
            fields = {"lit": lit, **(self._fields(effect, has_uvs) if effect else {})}
            # CAD exporters wind faces either way, and do not say so.
            self._made[key] = Material(double_sided=True, **fields)
        return self._made[key]

    def _fields(self, effect: Any, has_uvs: bool) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        base = effect.diffuse
        if effect.shadingtype == "constant":
            base, fields["lit"] = effect.emission, False
        elif isinstance(effect.emission, tuple) and any(effect.emission[:3]):
            fields["emissive"] = _color(effect.emission)
        opacity = _opacity(effect)
        fields["color"] = *(_color(base) if isinstance(base, tuple) else (1, 1, 1)), opacity
        fields["blend"] = "alpha" if opacity < 1 else "opaque"
        if has_uvs and hasattr(base, "sampler"):
            fields["texture"] = texture = self._texture(base.sampler.surface.image.path or "")
            has_alpha_map = hasattr(effect.transparent, "sampler")
            if has_alpha_map and texture and texture.pixels[..., 3].min() < 255:
                fields["blend"] = "alpha"
        return fields

    def _texture(self, reference: str) -> Texture | None:
        path = reference.strip().removeprefix("file://")

        def fetch() -> bytes:
            return self._source.read_reference(unquote(path), path)

        return self._images.read(repr(reference.strip()), fetch)


def _color(values: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(np.nan_to_num(values[:3]).clip(0, 1).tolist())


def _opacity(effect: Any) -> float:
    """The specification's formula, but a result of 0 is taken as opaque.

    Exporters disagree on which way `transparency` runs, and none means a mesh to be invisible.
    """
    if not isinstance(effect.transparent, tuple):
        return 1.0
    amount = effect.transparency if isinstance(effect.transparency, float) else 1.0
    if effect.opaque_mode == "RGB_ZERO":
        opacity = 1 - amount * sum(effect.transparent[:3]) / 3
    else:
        opacity = amount * effect.transparent[3]
    return float(opacity) if 0 < opacity < 1 else 1.0

"""The materials and textures of an `MjModel`."""

from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.materials.material import Material
from stillmesh.world.materials.texture import Texture

_DEFAULT_RGBA = [0.5, 0.5, 0.5, 1.0]
# The fields that each of MuJoCo's texture roles fills. Later roles win.
_FIELDS = {
    "RGB": ("texture",),
    "RGBA": ("texture",),
    "NORMAL": ("normal_texture",),
    "EMISSIVE": ("emissive_texture",),
    "OCCLUSION": ("occlusion_texture",),
    "ORM": ("occlusion_texture", "metallic_roughness_texture"),
}


class TextureMapping(NamedTuple):
    """How a material lays its textures on a geom."""

    cube_faces: int  # 0 for a 2D texture; 1 or 6 for the images that a cube texture stacks
    repeat: tuple[float, float]
    uniform: bool  # whether `repeat` counts for each unit of length, not for the whole geom


class Materials:
    """Makes each texture once, and the material of each geom."""

    def __init__(self, mujoco: Any, model: Any) -> None:
        self._model = model
        self._roles = {
            int(getattr(mujoco.mjtTextureRole, f"mjTEXROLE_{role}")): fields
            for role, fields in _FIELDS.items()
        }
        self._flat = int(mujoco.mjtTexture.mjTEXTURE_2D)
        self._textures: dict[int, Texture] = {}

    def of(self, geom: int) -> tuple[Material, TextureMapping | None] | None:
        """A geom's material and, if that has textures, their mapping. None if it is invisible."""
        model, index = self._model, self._model.geom_matid[geom]
        rgba = model.geom_rgba[geom]
        if index >= 0 and rgba.tolist() == _DEFAULT_RGBA:  # a colour of the geom's own wins
            rgba = model.mat_rgba[index]
        rgba = rgba.clip(0, 1)
        if rgba[3] == 0:
            return None
        fields: dict[str, Any] = {"color": rgba, "blend": "alpha" if rgba[3] < 1 else "opaque"}
        if index < 0:
            return Material(**fields), None
        mapping = None
        for role, names in self._roles.items():
            if (texture := int(model.mat_texid[index, role])) >= 0:
                fields.update(dict.fromkeys(names, self._texture(texture)))
                mapping = mapping or self._mapping(index, texture)
        if "texture" in fields and fields["texture"].pixels[..., 3].min() < 255:
            fields["blend"] = "alpha"
        if (emission := float(model.mat_emission[index])) > 0:
            fields.update(emissive=rgba[:3], emissive_strength=emission)
            fields.setdefault("emissive_texture", fields.get("texture"))
        # A negative value means that the file gives none.
        for name in ("metallic", "roughness"):
            if (value := float(getattr(model, f"mat_{name}")[index])) >= 0:
                fields[name] = min(value, 1.0)
            elif "metallic_roughness_texture" in fields:
                fields[name] = 1.0
        return Material(**fields), mapping

    def _mapping(self, material: int, texture: int) -> TextureMapping:
        model = self._model
        faces = 6 if model.tex_height[texture] == 6 * model.tex_width[texture] else 1
        across, down = (value or 1.0 for value in model.mat_texrepeat[material].tolist())
        cube_faces = 0 if model.tex_type[texture] == self._flat else faces
        return TextureMapping(cube_faces, (across, down), bool(model.mat_texuniform[material]))

    def _texture(self, index: int) -> Texture:
        if index not in self._textures:
            model, start = self._model, self._model.tex_adr[index]
            shape = model.tex_height[index], model.tex_width[index], model.tex_nchannel[index]
            pixels: Array = model.tex_data[start : start + np.prod(shape, dtype=np.int64)]
            flat = model.tex_type[index] == self._flat
            self._textures[index] = Texture(
                pixels.reshape(shape), wrap="repeat" if flat else "clamp"
            )
        return self._textures[index]

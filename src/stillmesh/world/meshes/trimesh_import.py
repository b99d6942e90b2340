"""Meshes from the trimesh library, read through their attributes so that it is never imported."""

from dataclasses import replace
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import is_solid, to_srgb
from stillmesh.world.materials.images import guess_blend
from stillmesh.world.materials.material import Blend, Material
from stillmesh.world.materials.texture import Texture
from stillmesh.world.meshes.geometry import Geometry

_BLENDS: dict[str | None, Blend] = {"MASK": "mask", "BLEND": "alpha"}


def read_trimesh(mesh: Any) -> tuple[Geometry, Material | None]:
    """The geometry of a `trimesh.Trimesh`, and the material that its colours or texture need."""
    if not all(hasattr(mesh, name) for name in ("vertices", "faces", "visual")):
        raise TypeError(
            f"mesh is {mesh!r:.60}, expected a trimesh.Trimesh. For a trimesh.Scene, pass "
            "scene.to_mesh(), or open the file with sm.load."
        )
    positions, indices, visual = np.asarray(mesh.vertices), np.asarray(mesh.faces), mesh.visual
    # Only given normals: reading the property would invent smooth ones, which round off a box.
    # Only trimesh's private cache tells whether any were given.
    normals = np.asarray(mesh.vertex_normals) if "vertex_normals" in mesh._cache else None
    colors = uvs = material = None
    if visual.kind == "texture":
        if visual.uv is not None and len(visual.uv):
            uvs = np.asarray(visual.uv) * (1, -1) + (0, 1)
        material = _material(visual.material, uvs is not None)
        colors = _gltf_colors(getattr(visual, "vertex_attributes", {}).get("color", None))
        pixels = material.texture.pixels if material.texture else None
        if material.blend == "alpha" and is_solid(material.color, pixels, colors):
            material = replace(material, blend="opaque")  # so that it hides its own far side
    elif visual.kind == "vertex":
        colors = np.asarray(visual.vertex_colors)
    elif visual.kind == "face":  # each face needs corners of its own
        colors, corners = np.repeat(visual.face_colors, 3, axis=0), indices.ravel()
        positions, normals = positions[corners], None if normals is None else normals[corners]
        indices = np.arange(len(corners))
    if material is None and not is_solid(colors):
        material = Material(blend="alpha")
    return Geometry(positions, indices, normals, colors, uvs), material


def _gltf_colors(stored: Any) -> Array | None:
    """The colours that trimesh keeps beside a material, which are linear as glTF stores them."""
    if stored is None:
        return None
    values = np.asarray(stored)
    white = np.iinfo(values.dtype).max if values.dtype.kind == "u" else 1
    if values.dtype.kind == "i":  # a program's own list of bytes
        white = 255
    colors: Array = (values / white).clip(0, 1)
    colors[:, :3] = to_srgb(colors[:, :3]).round(12)
    return colors


def _material(source: Any, has_uvs: bool) -> Material:
    def texture(name: str) -> Texture | None:
        image = getattr(source, name, None)
        return Texture(image) if has_uvs and image is not None else None

    if not hasattr(source, "baseColorFactor"):
        image, diffuse = texture("image"), getattr(source, "diffuse", "white")
        # trimesh fills in a dark grey where a material has only an image, and Maya writes black.
        if image and any(np.array_equal(diffuse, (n, n, n, 255)) for n in (0, 102)):
            diffuse = "white"
        blend = guess_blend(image.pixels) if image else "opaque"
        return Material(color=diffuse, texture=image, blend=blend)

    def given(name: str, default: Any) -> Any:
        value = getattr(source, name)
        return default if value is None else value

    color: Array = np.asarray(given("baseColorFactor", (255, 255, 255, 255))) / 255
    return Material(
        color=(*to_srgb(color[:3]).round(12), color[3]),
        texture=texture("baseColorTexture"),
        blend=_BLENDS.get(source.alphaMode, "opaque"),
        alpha_cutoff=given("alphaCutoff", 0.5),
        double_sided=bool(source.doubleSided),
        metallic=given("metallicFactor", 1),
        roughness=given("roughnessFactor", 1),
        metallic_roughness_texture=texture("metallicRoughnessTexture"),
        normal_texture=texture("normalTexture"),
        occlusion_texture=texture("occlusionTexture"),
        emissive=to_srgb(given("emissiveFactor", (0, 0, 0))).round(12),
        emissive_texture=texture("emissiveTexture"),
    )

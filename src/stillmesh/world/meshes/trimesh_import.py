"""Meshes from the trimesh library, read through their attributes so that it is never imported."""

from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_srgb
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
    normals = np.asarray(mesh.vertex_normals) if "vertex_normals" in mesh._cache else None
    colors = uvs = material = None
    if visual.kind == "texture":
        if visual.uv is not None and len(visual.uv):
            uvs = np.asarray(visual.uv) * (1, -1) + (0, 1)
        material = _material(visual.material, uvs is not None)
    elif visual.kind == "vertex":
        colors = np.asarray(visual.vertex_colors)
    elif visual.kind == "face":  # each face needs corners of its own
        colors, corners = np.repeat(visual.face_colors, 3, axis=0), indices.ravel()
        positions, normals = positions[corners], None if normals is None else normals[corners]
        indices = np.arange(len(corners))
    if colors is not None and (colors[:, 3:] < 255).any():
        material = Material(blend="alpha")
    return Geometry(positions, indices, normals, colors, uvs), material


def _material(source: Any, has_uvs: bool) -> Material:
    def texture(name: str) -> Texture | None:
        image = getattr(source, name, None)
        return Texture(image) if has_uvs and image is not None else None

    if not hasattr(source, "baseColorFactor"):
        image, diffuse = texture("image"), getattr(source, "diffuse", "white")
        # trimesh fills in a dark grey where a material has only an image.
        if image and np.array_equal(diffuse, (102, 102, 102, 255)):
            diffuse = "white"
        return Material(color=diffuse, texture=image)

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

"""Meshes that trimesh has loaded look as they do through `sm.load`."""

import io

import numpy as np
import pytest
import trimesh
from formats.samples import seen_from
from model_fixtures import TRIANGLE, Gltf, png_bytes

import stillmesh as sm


@pytest.mark.parametrize(("dtype", "white"), [("f4", 1), ("u1", 255), ("u2", 65535)])
def test_vertex_colours_beside_a_material(screen, dtype, white):
    gltf = Gltf()
    colors = np.array([[1, 0.2, 0, 1]] * 3) * white
    accessor = gltf.accessor(colors, dtype, normalized=white > 1)
    material = gltf.add("materials", alphaMode="BLEND", pbrMetallicRoughness={"metallicFactor": 0})
    gltf.node(mesh=gltf.mesh(TRIANGLE, [0, 1, 2], COLOR_0=accessor, material=material))
    (source,) = trimesh.load_scene(io.BytesIO(gltf.glb()), "glb").geometry.values()
    mesh = sm.Mesh.from_trimesh(source)
    assert seen_from(screen, mesh) == seen_from(screen, gltf.load()) == [[255, 124, 0]]
    assert mesh.material.blend == "opaque"


def test_a_black_material_with_a_cut_out_texture(tmp_path):
    (tmp_path / "leaf.png").write_bytes(png_bytes([[(0, 160, 0, 255), (0, 0, 0, 0)]]))
    (tmp_path / "leaf.mtl").write_text("newmtl leaf\nKd 0 0 0\nmap_Kd leaf.png\n")
    (tmp_path / "leaf.obj").write_text(
        "mtllib leaf.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl leaf\nf 1/1 2/1 3/1\n"
    )
    material = sm.Mesh.from_trimesh(trimesh.load_mesh(tmp_path / "leaf.obj")).material
    assert (material.color, material.blend) == ((1, 1, 1, 1), "mask")

"""What glTF files turn into."""

import io
import math
import sys

import numpy as np
import pytest
from formats.samples import (
    QUADRANTS,
    SQUARE_INDICES,
    SQUARE_UVS,
    draco_gltf,
    meshopt_gltf,
    static_gltf,
)
from model_fixtures import SQUARE, TRIANGLE, Gltf, placement

import stillmesh as sm
from stillmesh.core.tracking import snapshot_of
from stillmesh.world.materials.texture import sampling_of
from stillmesh.world.meshes.geometry import extras_of

pytestmark = pytest.mark.filterwarnings("error")


def only_mesh(gltf):
    (mesh,) = gltf.load().meshes
    return mesh


def test_embedded_external_and_binary_files_give_one_model(tmp_path):
    gltf = static_gltf()
    (tmp_path / "é data.bin").write_bytes(gltf.binary)
    files = {
        "a.glb": gltf.glb(),
        "b.GLTF": gltf.text(),
        "c.gltf": gltf.text("%C3%A9%20data.bin"),
        "d.gltf": b"\xef\xbb\xbf" + gltf.text("é data.bin"),
        "no ending": gltf.text(),
        "really a glb.obj": gltf.glb(),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        model = sm.load(tmp_path / name)
        assert (model.triangle_count, model._count("lines"), model._count("points")) == (10, 4, 4)
        assert model.bounds.tolist() == [[1, 2, 3], [5, 8, 3]]


def test_the_hierarchy_places_a_shared_mesh():
    gltf = Gltf()
    mesh, turn = gltf.mesh(), sm.rotation((0, 0, 1), 90).tolist()
    parent = gltf.node(mesh=mesh, translation=[10, 0, 0], rotation=turn, scale=[2, 2, 2])
    gltf.node(parent, mesh=mesh, matrix=placement((3, 0, 1)).T.ravel().tolist())
    model = gltf.load()
    assert (len(model.meshes), model.triangle_count) == (1, 2)
    np.testing.assert_allclose(model.bounds, [[8, 0, 0], [10, 8, 2]], atol=1e-6)


def test_only_the_default_scene_is_shown():
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh())
    other = gltf.add("nodes", mesh=gltf.mesh(SQUARE, SQUARE_INDICES))
    gltf.json["scene"] = gltf.add("scenes", nodes=[other])
    assert gltf.load().triangle_count == 2
    del gltf.json["scenes"], gltf.json["scene"]
    assert gltf.load().triangle_count == 3


@pytest.mark.parametrize(
    ("mode", "indices"),
    [
        (0, [[0], [1], [2], [3]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 0]]),
        (3, [[0, 1], [1, 2], [2, 3]]),
        (5, [[0, 1, 2], [1, 3, 2]]),
        (6, [[0, 1, 2], [0, 2, 3]]),
    ],
)
def test_primitive_modes(mode, indices):
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh(SQUARE, mode=mode))
    assert only_mesh(gltf).indices.tolist() == indices


def test_interleaved_quantized_and_sparse_accessors():
    gltf = Gltf()
    rows = np.int16([[-32768, 0, 0, 9, 0, 0], [32767, 0, 0, 9, 2, 0], [0, 32767, 0, 9, 0, 3]])
    shared = {"bufferView": gltf.view(rows.tobytes(), byteStride=12), "componentType": 5122}
    positions = gltf.add("accessors", type="VEC3", count=3, normalized=True, **shared)
    uvs = gltf.add("accessors", type="VEC2", count=3, byteOffset=8, **shared)
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\2\0"), "componentType": 5123},
        "values": {"bufferView": gltf.view(np.float32([0, 0, 1]).tobytes())},
    }
    normals = gltf.add("accessors", type="VEC3", count=3, componentType=5126, sparse=sparse)
    gltf.node(mesh=gltf.mesh(positions, TEXCOORD_0=uvs, NORMAL=normals))
    mesh = only_mesh(gltf)
    assert mesh.positions.tolist() == [[-1, 0, 0], [1, 0, 0], [0, 1, 0]]
    assert mesh.uvs.tolist() == [[0, 0], [2, 0], [0, 3]]
    assert mesh.normals.tolist() == [[0, 0, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("spare", [1, 100])
def test_unused_vertices_are_dropped(spare):
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh([[math.nan, 9, 9]] * spare + TRIANGLE, np.add([2, 0, 1], spare)))
    mesh = only_mesh(gltf)
    assert (mesh.positions.tolist(), mesh.indices.tolist()) == (TRIANGLE, [[2, 0, 1]])


def test_equal_data_materials_and_images_are_shared():
    gltf = Gltf()
    positions = gltf.accessor(TRIANGLE)
    for color in ([1, 1, 1, 1], [1, 1, 1, 1], [1, 0, 0, 1]):
        pbr = {"baseColorFactor": color, "baseColorTexture": {"index": gltf.texture(QUADRANTS)}}
        gltf.node(
            mesh=gltf.mesh(positions, material=gltf.add("materials", pbrMetallicRoughness=pbr))
        )
    white, red = gltf.load().meshes
    assert white.geometry is red.geometry
    assert white.material.texture is red.material.texture


def test_linear_colours_become_srgb():
    gltf = Gltf()
    material = gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorFactor": [0.214, 1, 0, 0.214], "roughnessFactor": 0.25},
        emissiveFactor=[0, 0.214, 0],
        alphaMode="BLEND",
        doubleSided=True,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
    )
    colors = gltf.accessor([[14025, 65535, 0, 14025]] * 3, "u2", normalized=True)
    gltf.node(mesh=gltf.mesh(COLOR_0=colors, material=material))
    mesh = only_mesh(gltf)
    look = mesh.material
    np.testing.assert_allclose([look.color, mesh.colors[0]], [[0.5, 1, 0, 0.214]] * 2, atol=1e-3)
    np.testing.assert_allclose(look.emissive, [0, 0.5, 0, 1], atol=1e-3)
    assert (look.blend, look.double_sided, look.emissive_strength) == ("alpha", True, 3)
    assert (look.metallic, look.roughness) == (1, 0.25)


def test_any_two_uv_sets_are_kept_and_a_third_warns():
    gltf = Gltf()
    texture = gltf.texture(QUADRANTS)
    material = gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorTexture": {"index": texture, "texCoord": 3}},
        normalTexture={"index": texture, "texCoord": 1},
        occlusionTexture={"index": texture},
    )
    sets = {f"TEXCOORD_{n}": [[n, n]] * 3 for n in range(4)}
    gltf.node(mesh=gltf.mesh(material=material, **sets))
    with pytest.warns(UserWarning, match=r"materials\[0\].occlusionTexture is left out"):
        mesh = only_mesh(gltf)
    assert (mesh.uvs[0, 0], extras_of(mesh.geometry).second_uvs[0, 0]) == (1, 3)
    assert sampling_of(mesh.material.texture).uv_set == 1
    assert sampling_of(mesh.material.normal_texture).uv_set == 0


def test_the_specular_glossiness_model_keeps_its_colour():
    gltf = Gltf()
    gloss = {"diffuseFactor": [1, 0, 0, 1], "glossinessFactor": 0.25}
    material = gltf.add("materials", extensions={"KHR_materials_pbrSpecularGlossiness": gloss})
    gltf.node(mesh=gltf.mesh(material=material))
    look = only_mesh(gltf).material
    assert (look.color, look.metallic, look.roughness) == ((1, 0, 0, 1), 0, 0.75)


def test_a_webp_texture_is_preferred():
    from PIL import Image

    gltf, webp = Gltf(), io.BytesIO()
    Image.new("RGB", (3, 1), (0, 200, 0)).save(webp, "WEBP", lossless=True)
    better = {
        "EXT_texture_webp": {"source": gltf.add("images", bufferView=gltf.view(webp.getvalue()))}
    }
    pbr = {"baseColorTexture": {"index": gltf.texture(QUADRANTS, extensions=better)}}
    gltf.node(mesh=gltf.mesh(material=gltf.add("materials", pbrMetallicRoughness=pbr)))
    assert only_mesh(gltf).material.texture.pixels.tolist() == [[[0, 200, 0, 255]] * 3]


@pytest.mark.parametrize(
    "write",
    [
        meshopt_gltf,
        draco_gltf,
        lambda: draco_gltf(preserve_order=True),
        lambda: draco_gltf(
            create_metadata=True, generic_attributes={"heat": np.ones((4, 1), "f4")}
        ),
    ],
)
def test_compressed_geometry(write):
    mesh = only_mesh(write())
    found = sorted(sorted(triangle) for triangle in mesh.positions[mesh.indices].round(3).tolist())
    assert found == sorted(sorted(t) for t in np.array(SQUARE)[SQUARE_INDICES].tolist())
    assert mesh.uvs is None or sorted(mesh.uvs.tolist()) == sorted(SQUARE_UVS)


@pytest.mark.parametrize(
    ("write", "module", "extra"),
    [(draco_gltf, "DracoPy", "draco"), (meshopt_gltf, "meshopt", "meshopt")],
)
def test_a_missing_decoder_names_its_extra(write, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(sm.Error, match=rf"pip install .*\[{extra}\]"):
        write().load()


def test_a_hundred_thousand_instances_are_all_there():
    gltf = Gltf()
    attributes = {
        "TRANSLATION": gltf.accessor(np.arange(100_000)[:, None] * [1, 0, 0]),
        "ROTATION": gltf.accessor([[0, 0, 127, 0]] * 100_000, "i1", normalized=True),
    }
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    gltf.node(mesh=gltf.mesh(), scale=[2, 2, 2], extensions=instancing)
    model = gltf.load()
    assert model.triangle_count == 100_000
    assert model.bounds.tolist() == [[-2, -2, 0], [199_998, 0, 0]]


def test_unknown_extensions_warn_once_or_refuse():
    gltf = static_gltf()
    gltf.json["extensionsUsed"] = ["ACME_fur", "KHR_materials_unlit", "ACME_fur"]
    with pytest.warns(UserWarning, match="without ACME_fur, which") as caught:
        assert gltf.load().triangle_count == 10
    assert [warning.filename.endswith("model_fixtures.py") for warning in caught] == [True]
    gltf.json["extensionsRequired"] = ["ACME_fur"]
    with pytest.raises(sm.LoadError, match="requires ACME_fur"):
        gltf.load()


def test_cameras_keep_their_place_and_lens():
    perspective, orthographic = static_gltf().load().cameras
    assert (perspective.position, perspective.near, perspective.far) == ((1, 2, 3), 0.1, 50)
    assert perspective.fov == pytest.approx(math.degrees(0.7))
    assert perspective.target[:2] == (1, 2)
    assert perspective.target[2] < 3
    assert (orthographic.height, orthographic.near) == (2, 0)


def lit_square(lights, size=1):
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh(np.multiply(SQUARE, size), SQUARE_INDICES))
    gltf.json["extensions"] = {"KHR_lights_punctual": {"lights": lights}}
    for number in range(len(lights)):
        above = [size / 2, size / 2, size]
        gltf.node(translation=above, extensions={"KHR_lights_punctual": {"light": number}})
    return gltf.load()


@pytest.mark.parametrize("lux", [0.01, 3, 100_000])
def test_suns_are_exposed_alike_and_keep_their_ratio(lux):
    bright, dim = lit_square([{"type": "directional", "intensity": n * lux} for n in (1, 3)]).lights
    assert (bright.intensity, dim.intensity) == pytest.approx((0.525, 0.175))
    assert bright.direction == (0, 0, -1)


@pytest.mark.parametrize(("candela", "size", "count"), [(1, 1, 1), (54_000, 0.01, 1), (2, 500, 40)])
def test_lamps_light_the_model_neither_white_nor_black(candela, size, count):
    lamps = lit_square([{"type": "point", "intensity": candela}] * count, size).lights
    assert 0.3 < sum(lamp.intensity * (1 - (size / lamp.range) ** 2) ** 2 for lamp in lamps) < 0.7


def test_a_spot_keeps_its_cone_and_range():
    cone = {"innerConeAngle": math.pi / 8, "outerConeAngle": math.pi / 6}
    (spot,) = lit_square([{"type": "spot", "spot": cone, "range": 2}]).lights
    assert (spot.angle, spot.softness, spot.range) == pytest.approx((30, 0.25, 2))


def test_more_suns_than_a_lighting_takes_are_thinned():
    with pytest.warns(UserWarning, match="brightest 4 suns"):
        model = lit_square([{"type": "directional"}] * 6)
    assert len(sm.Lighting(lights=model.lights).lights) == 3


def test_a_node_scaled_to_nothing_is_hidden_but_a_flat_one_shows():
    gltf = Gltf()
    gltf.node(mesh=gltf.mesh(), scale=[0, 0, 0], translation=[50, 0, 0])
    gltf.node(mesh=0, scale=[2, 3, 0])
    model = gltf.load()
    np.testing.assert_allclose(model.bounds, [[0, 0, 0], [2, 3, 0]], atol=1e-6)
    (linear,) = snapshot_of(model).rows.linear.T
    assert np.linalg.det(linear) > 0

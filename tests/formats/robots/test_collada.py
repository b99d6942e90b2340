"""COLLADA: units, nodes, polygons and materials."""

import io

import numpy as np
import pytest
from model_fixtures import png_bytes

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
TEXTURED = '<diffuse><texture texture="image" texcoord="uv"/></diffuse>'
GREEN = "<diffuse><color>0 1 0 1</color></diffuse>"


def source(name, values, components):
    params = "".join(f'<param name="{each}" type="float"/>' for each in components)
    return f"""<source id="{name}"><float_array id="{name}s">{values}</float_array>
    <technique_common><accessor source="#{name}s" stride="{len(components)}">{params}</accessor>
    </technique_common></source>"""


def document(shading=GREEN, corners="0 0 1 1 2 2 3 3", up="Z_UP"):
    """A square 200 mm across, shown twice: at the origin, and through <instance_node> beside it."""
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
    <asset><unit meter="0.01"/><up_axis>{up}</up_axis></asset>
    <library_images><image id="image"><init_from>a%20b.png</init_from></image></library_images>
    <library_effects><effect id="effect"><profile_COMMON><technique sid="common">
      <lambert>{shading}</lambert></technique></profile_COMMON></effect></library_effects>
    <library_materials><material id="paint"><instance_effect url="#effect"/></material>
    </library_materials>
    <library_geometries><geometry id="square"><mesh>
      {source("point", "-200 -200 0 200 -200 0 200 200 0 -200 200 0", "XYZ")}
      {source("uv", "0 0 1 0 1 1 0 1", "ST")}
      <vertices id="vertices"><input semantic="POSITION" source="#point"/></vertices>
      <polylist count="1" material="slot"><input semantic="VERTEX" source="#vertices" offset="0"/>
      <input semantic="TEXCOORD" source="#uv" offset="1"/><vcount>4</vcount><p>{corners}</p>
    </polylist></mesh></geometry></library_geometries>
    <library_nodes><node id="tile"><instance_geometry url="#square"><bind_material>
      <technique_common><instance_material symbol="slot" target="#paint"/></technique_common>
    </bind_material></instance_geometry></node></library_nodes>
    <library_visual_scenes><visual_scene id="scene">
      <node name="left"><instance_node url="#tile"/></node>
      <node name="right"><translate>500 0 100</translate><instance_node url="#tile"/></node>
    </visual_scene></library_visual_scenes>
    <scene><instance_visual_scene url="#scene"/></scene></COLLADA>""".encode()


def corners_of(screen, camera, model):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    frame.draw(model)
    return screen.render(frame).color[16::32, 16::32, :3]


@pytest.mark.parametrize("up", ["X_UP", "Y_UP", "Z_UP"])
def test_units_and_nodes_apply_and_the_up_axis_does_not(screen, camera, up):
    model = sm.load(io.BytesIO(document(up=up)))
    np.testing.assert_allclose(model.bounds, [[-2, -2, 0], [7, 2, 1]])
    assert (len(model.meshes), model.triangle_count) == (1, 4)
    assert model.links == ("left", "tile", "right", "tile#3")
    assert (corners_of(screen, camera, model) == (0, 255, 0)).all()


def test_a_texture_is_upright_and_a_missing_one_warns(tmp_path, screen, camera):
    (path := tmp_path / "m.dae").write_bytes(document(TEXTURED))
    with pytest.warns(UserWarning, match="a%20b.png' is left out"):
        assert (corners_of(screen, camera, sm.load(path)) == 255).all()
    pixels = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])
    (tmp_path / "a b.png").write_bytes(png_bytes(pixels.repeat(8, 0).repeat(8, 1)))
    assert (corners_of(screen, camera, sm.load(path)) == pixels).all()


@pytest.mark.parametrize(
    ("mode", "color", "amount", "opacity"),
    [
        ("A_ONE", "1 1 1 1", 0.25, 0.25),
        ("RGB_ZERO", "1 1 1 1", 0.25, 0.75),
        ("RGB_ZERO", "0 0 0 1", 1, 1),
        ("A_ONE", "1 1 1 1", 0, 1),
    ],
)
def test_transparency_never_hides_a_mesh(mode, color, amount, opacity):
    shading = f"""{GREEN}<transparent opaque="{mode}"><color>{color}</color></transparent>
    <transparency><float>{amount}</float></transparency>"""
    material = sm.load(io.BytesIO(document(shading))).meshes[0].material
    assert (material.color[3], material.blend) == (opacity, "alpha" if opacity < 1 else "opaque")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (document(corners="0 0 1 1 2 2 9 3"), "not sound COLLADA"),
        (document(corners="0 0 1 1 2 2 -1 3"), "uses VERTEX -1"),
        (document(corners="0 0 1 1 2 2"), "3 corners, but counts 4"),
        (document()[:900], "cut short"),
        (document().replace(b"0.01", b"-1"), "<unit> is -1"),
    ],
    ids=range(5),
)
def test_a_wrong_file_is_explained(data, message):
    with pytest.raises(sm.LoadError, match=message):
        sm.load(io.BytesIO(data))


@pytest.mark.parametrize(("last", "kept"), [("0 0 1", False), ("0.1 0 1", True)])
def test_normals_are_kept_unless_flat_shading_shows_the_same(last, kept):
    data = document().decode().replace('"TEXCOORD" source="#uv"', '"NORMAL" source="#normal"')
    normals = source("normal", "0 0 1 " * 3 + last, "XYZ")

    model = sm.load(io.BytesIO(data.replace("<vertices ", normals + "<vertices ").encode()))

    assert (model.meshes[0].normals is not None) == kept

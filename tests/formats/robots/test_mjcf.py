"""MJCF files and `MjModel`s, with MuJoCo's own kinematics and rays as the reference."""

import math
import sys

import mujoco
import numpy as np
import pytest
from model_fixtures import png_bytes

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
ZOO = """<mujoco>
<asset>
  <mesh name="m" vertex="0 0 0 .6 0 0 0 .5 0 0 0 .4"/>
  <hfield name="h" nrow="2" ncol="3" size=".4 .3 .3 .1" elevation="0 0 1 0 0 1"/>
</asset>
<worldbody>
  <camera pos="0 -4 3" xyaxes="1 0 0 0 1 1"/>
  <camera pos="0 -4 3" xyaxes="1 0 0 0 1 1" resolution="64 64" sensorsize="1 1"
          focalpixel="70 60" principalpixel="6 4"/>
  <geom type="plane" size="0 0 1"/>
  <geom type="hfield" hfield="h" pos="1.2 -.8 .2"/>
  <geom size="9" group="3"/><geom size="8" rgba="1 1 1 0"/>
  <body name="a" pos="0 0 1" euler="10 20 30">
    <joint name="hinge" axis="1 2 0" pos=".1 .2 .3" range="-90 90" ref="20"/>
    <joint type="slide" axis="0 1 1" ref=".5"/><joint axis="0 0 1" pos=".2 0 0"/>
    <geom type="capsule" size=".15 .3"/><geom type="mesh" mesh="m" pos=".4 0 0"/>
    <body pos="-.8 0 0"><joint type="ball"/><geom type="ellipsoid" size=".3 .2 .4"/></body>
  </body>
  <body name="b" pos="-1 -1 .5" euler="40 0 20">
    <freejoint/><geom type="cylinder" size=".2 .3"/><geom type="box" size=".1 .4 .2" pos=".5 0 0"/>
  </body>
</worldbody></mujoco>"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


@pytest.fixture
def zoo():
    model = mujoco.MjModel.from_xml_string(ZOO)
    data = mujoco.MjData(model)
    data.qpos[:3] = 0.9, 0.2, -0.7
    mujoco.mj_forward(model, data)
    return model, data, sm.Model.from_mujoco(model)


def test_joints_move_bodies_as_in_mujoco(zoo):
    _, data, robot = zoo
    assert robot.links == ("world", "a", "#2", "b")
    assert list(robot.joints) == ["hinge", "#1", "#2"]
    assert robot.joints["hinge"] == pytest.approx((-math.pi / 2, math.pi / 2))
    assert robot.joints["#1"] == (-math.inf, math.inf)
    matrices = np.array(list(robot.pose(joints=data.qpos[:3]).matrices.values()))
    np.testing.assert_allclose(matrices[:, :3, 3], data.xpos, atol=1e-12)
    np.testing.assert_allclose(matrices[:, :3, :3].reshape(-1, 9), data.xmat, atol=1e-12)
    assert robot.pose(joints={}).matrices["a"][:3, 3].tolist() == [0, 0, 1]
    assert np.abs(robot.bounds).max() < 2  # the plane and the hidden spheres are outside it


@pytest.mark.parametrize("which", [0, 1])
def test_the_picture_shows_what_mujocos_rays_hit(zoo, screen, which):
    model, data, robot = zoo
    camera = robot.cameras[which]
    frame = sm.Frame(camera)
    frame.draw(robot.pose(links=data, ids=[1, 2, 3, 4]))
    image = screen.render(frame, ids=True, depth=True)
    origins, rays = camera.ray(np.mgrid[:64, :64].T.reshape(-1, 2), (64, 64))
    geom, groups, hits = np.zeros(1, np.int32), np.uint8([1, 1, 1, 0, 0, 0]), []
    for origin, ray in zip(origins, rays, strict=True):
        distance = mujoco.mj_ray(model, data, origin, ray, groups, 1, -1, geom)
        hits.append((model.geom_bodyid[geom[0]] + 1, -distance * ray @ data.cam_xmat[which][2::3]))
    bodies, depths = np.transpose(hits)
    assert set(image.ids.ravel()) == {1, 2, 3, 4}
    assert (image.ids.ravel() == bodies).mean() > 0.995
    assert (np.abs(image.depth.ravel() - depths) < 0.01).mean() > 0.99


def test_data_must_be_the_models_own_and_placed(zoo):
    model, _, robot = zoo
    with pytest.raises(ValueError, match="mj_forward"):
        robot.pose(links=mujoco.MjData(model))
    with pytest.raises(ValueError, match="1 bodies, but the model has 4 links"):
        robot.pose(links=mujoco.MjData(mujoco.MjModel.from_xml_string("<mujoco/>")))
    with pytest.raises(TypeError, match=r"expected a mujoco\.MjModel"):
        sm.Model.from_mujoco("robot.xml")


@pytest.mark.parametrize("kind", ["2d", "cube"])
def test_a_texture_is_upright_and_a_missing_one_warns(tmp_path, screen, camera, kind):
    text = f"""<mujoco><compiler texturedir="pictures"/>
    <asset><texture type="{kind}" file="t.png"/><material name="m" texture="t"/></asset>
    <worldbody><geom type="box" size="2 2 2" material="m"/></worldbody></mujoco>"""
    path = write(tmp_path, {"r.xml": text})

    def corners(model):
        frame = sm.Frame(camera, lighting=sm.UNLIT)
        frame.draw(model)
        return screen.render(frame).color[16::32, 16::32, :3]

    with pytest.warns(UserWarning, match="texture 't.png'.* is left out"):
        assert (corners(sm.load(path)) == 255).all()
    pixels = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])
    write(tmp_path, {"pictures/t.png": png_bytes(pixels.repeat(8, 0).repeat(8, 1))})
    assert (corners(sm.load(path)) == pixels).all()


def test_a_generated_texture_past_the_limit_is_left_out_though_it_names_a_file(tmp_path):
    text = """<mujoco><asset>
    <texture builtin="flat" type="2d" width="99999" height="99999" file="t.png"/></asset>
    <worldbody><geom size="1"/></worldbody></mujoco>"""
    with pytest.warns(UserWarning, match="the texture <texture.* is left out: .* the limit"):
        assert sm.load(write(tmp_path, {"r.xml": text})).meshes


def test_includes_asset_folders_and_attached_models_are_followed(tmp_path):
    part = """<asset><mesh file="t.obj"/></asset>
        <worldbody><body name="b"><geom type="mesh" mesh="t"/></body></worldbody>"""
    files = {
        "r.xml": """<!-- a licence --><mujoco><compiler assetdir="a"/><include file="sub/p.xml"/>
            <asset><model name="o" file="other/o.xml"/></asset>
            <worldbody><body><attach model="o" body="b" prefix="o/"/></body></worldbody>
            </mujoco>""",
        "sub/p.xml": f"<mujocoinclude>{part}</mujocoinclude>",
        "a/t.obj": TETRAHEDRON,
        "other/o.xml": f"<mujoco>{part}</mujoco>",
        "other/t.obj": TETRAHEDRON.replace("v 1", "v 5"),
    }
    model = sm.load(write(tmp_path, files))
    assert model.links == ("world", "b", "#2", "o/b")
    np.testing.assert_allclose(model.bounds, [[0, 0, 0], [5, 1, 1]], atol=1e-5)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<asset><mesh file="../t.obj"/></asset>', "lies outside"),
        ('<asset><mesh file="{top}/t.obj"/></asset>', "lies outside"),
        ('<compiler meshdir=".."/><asset><mesh file="t.obj"/></asset>', "lies outside"),
        ('<compiler assetdir="{top}"/><asset><hfield file="t.obj"/></asset>', "lies outside"),
        ('<include file="../o.xml"/>', "lies outside"),
        ('<include file="inner.xml"/>', "lies outside"),
        ('<asset><model file="../o.xml"/></asset>', "lies outside"),
        ('<asset><model file="inner.xml"/></asset>', "lies outside"),
        ('<worldbody><flexcomp type="mesh" file="../t.obj"/></worldbody>', "lies outside"),
        ('<include file="r.xml"/>', "includes itself"),
        ('<asset><model file="r.xml"/></asset>', "holds itself"),
        ('<asset><mesh file="gone.stl"/></asset>', "'gone.stl' of <mesh .* no such file"),
        ('<worldbody><geom type="blob"/></worldbody>', "MuJoCo cannot compile it: .*blob"),
    ],
)
def test_a_wrong_file_is_explained_and_nothing_outside_the_root_is_read(tmp_path, body, message):
    files = {
        "p/r.xml": f"<mujoco>{body.format(top=tmp_path)}</mujoco>",
        "p/inner.xml": '<mujoco><asset><mesh file="../t.obj"/></asset></mujoco>',
        "t.obj": TETRAHEDRON,
        "o.xml": "<mujoco/>",
    }
    with pytest.raises(sm.LoadError, match=message):
        sm.load(write(tmp_path, files))


@pytest.mark.parametrize(("tag", "extra"), [("mujoco", "mujoco"), ("COLLADA", "collada")])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, tag, extra):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(sm.Error, match=rf"pip install .*\[{extra}\]"):
        sm.load(write(tmp_path, {"r.xml": f"<{tag}/>"}))


def test_a_camera_without_a_focal_length_is_named(tmp_path):
    text = """<mujoco><worldbody><geom size="1"/>
    <camera name="wrist" sensorsize="1 1" resolution="8 8" focal="0 0"/></worldbody></mujoco>"""
    with pytest.raises(sm.LoadError, match=r"r.xml: the camera 'wrist' .* fx and fy above 0"):
        sm.load(write(tmp_path, {"r.xml": text}))

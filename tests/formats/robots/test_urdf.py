"""URDF: kinematics, visuals, packages, and files that are wrong."""

import io
import math
import pickle

import numpy as np
import pytest
from model_fixtures import png_bytes

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
QUARTER = math.pi / 2
STL = """solid s
facet normal 0 0 1
outer loop
vertex -1 -1 0
vertex 1 -1 0
vertex 0 1 0
endloop
endfacet
endsolid
"""
OBJ = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"
RED = '<material name="red"><color rgba="1 0 0 1"/></material>'


def link(name, shape="", extra=""):
    visual = f"<visual><geometry>{shape}</geometry>{extra}</visual>" if shape else ""
    return f'<link name="{name}">{visual}</link>'


def joint(name, parent, child, kind="revolute", extra=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{extra}</joint>'


def robot(*elements):
    return '<robot name="r">\n' + "\n".join(elements) + "\n</robot>"


def load(*elements):
    return sm.load(io.BytesIO(robot(*elements).encode()))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def with_mesh(reference, extra=""):
    return robot(link("a", f'<mesh filename="{reference}"/>', extra))


def middle(screen, camera, drawable):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    frame.draw(drawable)
    return screen.render(frame).color[32, 32, :3].tolist()


ARM = (
    link("hand", '<box size=".5 .5 .5"/>', RED),
    link("base"),
    link("arm"),
    link("finger"),
    joint("slide", "arm", "hand", "prismatic", '<origin xyz="1 0 0"/><limit upper=".5"/>'),
    joint("turn", "base", "arm", "continuous", '<axis xyz="0 0 2"/><limit lower="0" upper="1"/>'),
    joint(
        "grip", "hand", "finger", "prismatic", '<mimic joint="slide" multiplier="2" offset="1"/>'
    ),
)


def test_joints_and_links_are_in_file_order_and_mimics_follow():
    arm = load(*ARM)
    assert arm.links == ("hand", "base", "arm", "finger")
    assert list(arm.joints.items()) == [("slide", (0, 0.5)), ("turn", (-math.inf, math.inf))]
    with pytest.raises(TypeError):
        arm.joints["turn"] = (0, 1)
    assert arm.pose().matrices["finger"][:3, 3].tolist() == [2, 0, 0]
    for joints in ({"turn": QUARTER, "slide": 3}, [3, QUARTER]):
        matrices = pickle.loads(pickle.dumps(arm.pose(joints=joints))).matrices
        assert matrices["hand"][:3, 3] == pytest.approx([0, 4, 0])
        assert matrices["finger"][:3, 3] == pytest.approx([0, 11, 0])


def test_a_mimic_may_follow_another_mimic_or_a_fixed_joint():
    arm = load(
        *(link(name, '<box size="1 1 1"/>') for name in "abcdef"),
        joint("1", "a", "b", "prismatic"),
        joint("2", "a", "c", "prismatic", '<mimic joint="3" multiplier="3" offset="1"/>'),
        joint("3", "a", "d", "prismatic", '<mimic joint="1" multiplier="-1" offset="2"/>'),
        joint("4", "a", "e", "fixed"),
        joint("5", "a", "f", "prismatic", '<mimic joint="4" offset="7"/>'),
    )
    matrices = arm.pose(joints=[5]).matrices
    assert [matrices[name][0, 3] for name in "bcdef"] == [5, -8, -3, 0, 7]


def test_rpy_turns_about_fixed_axes():
    origin = f'<origin rpy="{QUARTER} 0 {QUARTER}"/>'
    arm = load(
        link("a"), link("b", '<sphere radius="1"/>'), joint("j", "a", "b", "floating", origin)
    )
    turn = arm.pose().matrices["b"][:3, :3]
    assert turn.round(9).tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
    assert not arm.joints


def test_posing_moves_the_picture_and_uploads_no_geometry(screen, camera):
    arm, images = load(*ARM), []
    for angle in (0, QUARTER):
        frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
        frame.draw(arm.pose(joints={"turn": angle}, ids=[7, 8, 9, 10]))
        images.append(screen.render(frame, ids=True))
    assert [image.ids[[32, 16], [48, 32]].tolist() for image in images] == [[7, 0], [0, 7]]
    assert images[1].color[16, 32].tolist() == [255, 0, 0, 255]
    assert images[0].stats.geometry_bytes > 0 == images[1].stats.geometry_bytes
    assert frame.pick((32, 16), (64, 64)).id == 7


@pytest.mark.parametrize(
    ("shape", "corner"),
    [
        ('<box size="1 2 3"/>', [0.5, 1, 1.5]),
        ('<sphere radius="2"/>', [2, 2, 2]),
        ('<cylinder radius="1" length="6"/>', [1, 1, 3]),
        ('<capsule radius="2" length="6"/>', [2, 2, 5]),
    ],
)
def test_primitives_have_their_sizes(shape, corner):
    np.testing.assert_allclose(load(link("a", shape)).bounds, [np.negative(corner), corner], 1e-6)


def test_a_mesh_is_scaled_before_its_origin_and_read_once(tmp_path):
    shape, origin = (
        '<mesh filename="m.stl" scale="2 -3 1"/>',
        f'<origin rpy="0 0 {QUARTER}" xyz="1 0 0"/>',
    )
    text = robot(link("a", shape, origin), link("b", shape, origin), joint("j", "a", "b"))
    model = sm.load(write(tmp_path, {"r.urdf": text, "m.stl": STL}))
    np.testing.assert_allclose(model.bounds, [[-2, -2, 0], [4, 2, 0]], atol=1e-9)
    assert (len(model.meshes), model.triangle_count) == (1, 2)


@pytest.mark.parametrize(
    ("files", "color"),
    [
        ({"m.stl": STL}, [255, 0, 0]),
        ({"m.obj": OBJ}, [255, 0, 0]),
        (
            {"s/m.obj": "mtllib m.mtl\nusemtl g\n" + OBJ, "s/m.mtl": "newmtl g\nKd 0 1 0\n"},
            [0, 255, 0],
        ),
    ],
)
def test_the_robots_material_colours_meshes_that_have_none(tmp_path, screen, camera, files, color):
    text = with_mesh(next(iter(files)), '<material name="red"/>').replace(
        "</robot>", RED + "</robot>"
    )
    assert middle(screen, camera, sm.load(write(tmp_path, {"r.urdf": text, **files}))) == color


def test_a_texture_shows_and_a_missing_one_warns(tmp_path, screen, camera):
    text = robot(
        link("a", '<box size="1 1 1"/>', '<material><texture filename="t.png"/></material>')
    )
    path = write(tmp_path, {"r.urdf": text})
    with pytest.warns(UserWarning, match="t.png.*left out"):
        assert middle(screen, camera, sm.load(path)) == [255, 255, 255]
    write(tmp_path, {"t.png": png_bytes([[(0, 0, 255)]])})
    assert middle(screen, camera, sm.load(path)) == [0, 0, 255]


MANIFEST = "<package><name>arm</name></package>"


@pytest.mark.parametrize(
    ("reference", "files", "root"),
    [
        ("package://arm/m.stl", {"p/m.stl": STL, "p/package.xml": MANIFEST}, None),
        ("package://p/a%20b.stl", {"p/a b.stl": STL}, None),
        ("../m.stl", {"p/m.stl": STL, "p/package.xml": MANIFEST}, None),
        ("package:///m.stl", {"p/urdf/m.stl": STL}, None),
        ("package://meshes/m.stl", {"p/urdf/meshes/m.stl": STL}, None),
        (
            "package://arm/m.stl",
            {"arm/x": "", "src/q/m.stl": STL, "src/q/package.xml": MANIFEST},
            ".",
        ),
        ("file:///home/someone/meshes/m.stl", {"p/urdf/meshes/m.stl": STL}, None),
    ],
)
def test_packages_are_found(tmp_path, reference, files, root):
    path = write(tmp_path, {"p/urdf/r.urdf": with_mesh(reference), **files})
    assert sm.load(path, root=root and tmp_path / root).triangle_count == 1


@pytest.mark.parametrize(
    ("reference", "root", "message"),
    [
        ("../../m.stl", None, "lies outside"),
        ("package://arm/../m.stl", None, "lies outside"),
        ("{top}/m.stl", None, "lies outside"),
        ("package://arm/link.stl", None, "lies outside"),
        ("../own.stl", "p/urdf", "lies outside"),
        ("package://{name}/m.stl", None, "no package .* Pass root="),
        ("package://arm/gone.stl", None, "gone.stl' of <mesh> on line 2: there is no such file"),
        ("r.urdf", None, "a robot, not a mesh"),
    ],
)
def test_nothing_outside_the_root_is_read(tmp_path, reference, root, message):
    text = with_mesh(reference.format(top=tmp_path, name=tmp_path.name))
    files = {"p/urdf/r.urdf": text, "m.stl": STL, "p/own.stl": STL, "p/package.xml": MANIFEST}
    path = write(tmp_path, files)
    (tmp_path / "p/link.stl").symlink_to(tmp_path / "m.stl")
    with pytest.raises(sm.LoadError, match=message):
        sm.load(path, root=root and tmp_path / root)


LINKS = tuple(map(link, "abc"))


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ((), "no <link>"),
        ((link("a"), link("a")), "line 3 repeats .* line 2"),
        ((*LINKS, joint("1", "b", "c"), joint("2", "c", "b")), "'b', 'c' form a cycle"),
        ((*LINKS, joint("1", "a", "c"), joint("2", "b", "c")), "'c' is the child of"),
        ((*LINKS, joint("1", "a", "x")), "child 'x', but the links are: 'a', 'b', 'c'"),
        ((*LINKS, joint("1", "a", "b", "hinge")), "type 'hinge', expected"),
        ((*LINKS, joint("1", "a", "b", extra='<axis xyz="0 0 0"/>')), "axis 0 0 0"),
        ((*LINKS, joint("1", "a", "b", extra='<mimic joint="x"/>')), "mimics 'x'"),
        ((*LINKS, joint("1", "a", "b", extra='<mimic joint="1"/>')), "mimic in a cycle"),
        ((link("a", '<box size="1,5 1 1"/>'),), "size='1,5 1 1', expected 3"),
        ((link("a", '<sphere radius="nan"/>'),), "radius='nan'"),
        ((link("a", '<sphere radius="-1"/>'),), "size -1"),
        ((link("a", '<sphere radius="${r}"/>'),), r"xacro template.*\$\{r\}.*Expand"),
        (('<xacro:include filename="x"/>',), "xacro template"),
        (("<link>",), "not well-formed XML.*line 3"),
        (("<a>" * 1000,), "nested past"),
    ],
)
def test_a_wrong_file_is_explained(elements, message):
    with pytest.raises(sm.LoadError, match=message):
        load(*elements)


@pytest.mark.parametrize("tag", ["robot", "mujoco", "COLLADA"])
def test_entities_are_never_expanded(tag):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    text = f'<?xml version="1.0"?><!DOCTYPE {tag} [<!ENTITY e0 "x">{entities}]><{tag} a="&e12;"/>'
    with pytest.raises(sm.LoadError, match="entity 'e0'"):
        sm.load(io.BytesIO(text.encode()))


@pytest.mark.parametrize(
    ("start", "encoding"),
    [
        ("", "utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
        ('<?xml version="1.0" encoding="windows-1252"?>', "cp1252"),
        ('\n<!-- a licence -->\n<?xml version="1.0"?>', "utf-8"),
    ],
)
def test_files_load_as_people_save_them(start, encoding):
    stray = '<xacro:property name="w" value="1"/><gazebo><plugin file="$(find x)"/></gazebo>'
    text = (start + robot(stray, link("épaule", '<box size=" 1\t1\n1 "/>'))).replace("\n", "\r\n")
    model = sm.load(io.BytesIO(text.encode(encoding)))
    assert (model.links, model.triangle_count) == (("épaule",), 12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"joints": {"trun": 1}}, "'trun', but the model's joints are: 'slide', 'turn'"),
        ({"joints": {"grip": 1}}, "'grip', but"),
        ({"joints": [1, 2, 3]}, r"\(3,\), expected \(2,\)"),
        ({"joints": np.zeros((5, 2))}, "draw_many"),
        ({"joints": [0, math.nan]}, r"joints\[1\] is nan"),
        ({"links": np.zeros((3, 4, 4))}, r"expected \(4, 4, 4\)"),
        ({"links": np.ones((4, 4, 4))}, r"links\[0\] has the last row"),
        ({"links": [np.eye(4)] * 4, "joints": [0, 0]}, "pass it alone"),
        ({"ids": [1, 2]}, r"expected \(4,\)"),
    ],
)
def test_a_wrong_pose_is_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        load(*ARM).pose(**arguments)


def test_the_corners_of_an_stl_are_shared(tmp_path):
    facet = STL.removeprefix("solid s\n").removesuffix("endsolid\n")
    fan = STL.replace("endsolid", facet.replace("1 -1 0\nvertex 0 1 0", "0 1 0\nvertex -1 1 0"))

    (mesh,) = sm.load(
        write(tmp_path, {"r.urdf": with_mesh("a.stl"), "a.stl": fan + "endsolid"})
    ).meshes

    assert (mesh.triangle_count, len(mesh.positions)) == (2, 4)

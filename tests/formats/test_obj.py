"""OBJ and MTL, as exporters write them."""

import io
import unicodedata

import numpy as np
import pytest
from formats.samples import MTL, OBJ, QUADRANTS, write_companions
from model_fixtures import png_bytes

import stillmesh as sm
from stillmesh.core.tracking import snapshot_of
from stillmesh.formats import text
from stillmesh.world.materials.texture import sampling_of

pytestmark = pytest.mark.filterwarnings("error")
CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"


def load(obj):
    return sm.load(io.BytesIO(obj.encode()))


def contents(model):
    """Everything that decides the picture, corner by corner."""
    return [
        (
            [
                a if a is None else a[m.indices].tolist()
                for a in (m.positions, m.normals, m.colors, m.uvs)
            ],
            snapshot_of(m.material).params,
            m.material.texture and m.material.texture.pixels.tolist(),
        )
        for m in model.meshes
    ]


def material_from(folder, mtl, name=b"m"):
    (folder / "a.mtl").write_bytes(mtl)
    (folder / "a.obj").write_bytes(
        b"mtllib a.mtl\nusemtl %b\n%bf 1 2 3\n" % (name, CORNERS.encode())
    )
    return sm.load(folder / "a.obj").meshes[0].material


def test_a_file_with_every_statement(tmp_path):
    write_companions(tmp_path)
    model = sm.load(tmp_path / "house.obj")
    wall, roof = model.meshes[:2]
    assert (model.triangle_count, model._count("lines"), model._count("points")) == (7, 2, 2)
    assert wall.colors[:4].tolist() == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]]
    assert wall.uvs[:3].tolist() == [[0, 1], [1, 1], [1, 0]]
    assert wall.material.blend == "mask"
    assert wall.material.texture.pixels[0].tolist() == [[255, 0, 0, 0], [0, 255, 0, 255]]
    assert sampling_of(wall.material.texture).transform == (2, 0, 0.5, 0, 2, -1)
    assert sampling_of(wall.material.texture).wrap_u == "clamp"
    assert (roof.material.color, roof.material.blend) == ((0.8, 0.1, 0.1, 0.5), "alpha")
    assert (roof.material.emissive, roof.material.roughness) == ((0.2, 0, 0, 1), 0.5)


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\xef\xbb\xbf" + data.removeprefix(b"# a house\n"),
        lambda data: data.upper(),
        lambda data: data.replace(b" ", b" \t ").replace(b"\n", b"  \n\t"),
        lambda data: data.replace(b"\\\n", b"").replace(b"\n", b" # a note\n\n"),
        lambda data: data.replace(b"\nv 2", b"\n# from C:\\models\\\nv 2").replace(
            b"Kd ", b"Kd \\\n"
        ),
        lambda data: data.rstrip(),
        lambda data: data + b"\x1a",
        lambda data: data.replace(b"red roof", "toit é #2".encode("latin-1")),
    ],
)
def test_the_way_it_was_saved_changes_nothing(tmp_path, saved):
    write_companions(tmp_path)
    clean = contents(sm.load(tmp_path / "house.obj"))
    (tmp_path / "house.obj").write_bytes(saved(OBJ))
    (tmp_path / "house.mtl").write_bytes(saved(MTL))
    assert contents(sm.load(tmp_path / "house.obj")) == clean


def test_blocks_may_end_anywhere(tmp_path, monkeypatch):
    write_companions(tmp_path)
    whole = contents(sm.load(tmp_path / "house.obj"))
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1)
    assert contents(sm.load(tmp_path / "house.obj")) == whole


def test_negative_indices_count_back_from_their_own_line():
    first, second = CORNERS + "vn 0 0 1\n", CORNERS.replace("0\n", "5\n") + "vn 0 1 0\n"
    relative = "f -3//-1 -2//-1 -1//-1\n"
    absolute = f"{first}f 1//1 2//1 3//1\n{second}f 4//2 5//2 6//2\n"
    assert contents(load(first + relative + second + relative)) == contents(load(absolute))


def test_corners_pick_their_own_uvs_and_normals():
    random = np.random.default_rng(0)
    pools = [random.integers(0, 99, (count, 3)) for count in (20, 7, 5)]
    picks = np.stack([random.integers(0, len(pool), (200, 3)) for pool in pools], axis=-1)
    lines = [
        f"{k} {x} {y} {z}" for k, p in zip(("v", "vt", "vn"), pools, strict=True) for x, y, z in p
    ]
    lines += ["f " + " ".join(f"{v}/{t}/{n}" for v, t, n in face) for face in picks + 1]
    (mesh,) = load("\n".join(lines)).meshes
    assert (mesh.positions[mesh.indices] == pools[0][picks[..., 0]]).all()
    assert (mesh.uvs[mesh.indices][..., 0] == pools[1][picks[..., 1], 0]).all()
    assert (mesh.normals[mesh.indices] == pools[2][picks[..., 2]]).all()
    assert len(mesh.positions) == len(np.unique(picks.reshape(-1, 3), axis=0))


@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(0, 0), (4, 0), (1, 1), (0, 4)], 4),
        ([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], 7),
        ([(0, 0), (1, 0), (2, 0), (2, 2), (0, 2)], 4),
    ],
)
def test_concave_polygons_are_filled_within_their_outline(outline, area):
    count, flat = len(outline), np.pad(outline, ((0, 0), (0, 1)))
    turns = [(start, axis, way) for start in range(count) for axis in range(3) for way in (1, -1)]
    lines, normals = [], []
    for start, axis, way in turns:
        lines += [f"v {x} {y} {z}" for x, y, z in np.roll(flat, (start, axis), (0, 1))[::way]]
        lines.append("f " + " ".join(map(str, range(-count, 0))))
        normals.append(np.roll([0, 0, way], axis))
    (mesh,) = load("\n".join(lines)).meshes
    a, b, c = mesh.positions[mesh.indices.T]
    areas = (
        np.cross(b - a, c - a).reshape(len(turns), count - 2, 3) * np.array(normals)[:, None]
    ).sum(2)
    assert areas.min() >= 0
    assert areas.sum(axis=1).tolist() == [2 * area] * len(turns)


def test_smoothing_groups_make_normals_where_the_file_has_none():
    fold = CORNERS + "v 0 0 1\ns {}\nf 1 2 3\ns {}\nf 1 4 2\n"
    assert load(fold.format("off", 0)).meshes[0].normals is None
    np.testing.assert_allclose(
        load(fold.format(1, 1)).meshes[0].normals[0], [0, 0.5**0.5, 0.5**0.5]
    )
    (apart,) = load(fold.format(1, 2)).meshes
    assert apart.normals[apart.indices[:, 0]].tolist() == [[0, 0, 1], [0, 1, 0]]


def test_vertices_alone_are_a_point_cloud_and_far_ones_keep_their_digits():
    (cloud,) = load("v 500000.001 4000000.002 0 255 0 51\nv 500001 4000001 1 0 0 0\n").meshes
    assert cloud.positions[0].tolist() == [500000.001, 4000000.002, 0]
    assert cloud.colors[0].tolist() == pytest.approx([1, 0, 0.2])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("v 1 2", "should have 3 or"),
        ("v 1,5 2 3", "'1,5' in place of a number; write decimals with a point"),
        ("v 1 2 1.#INF", "in place of a number"),
        ("v 1 2 3-4", "in place of a number"),
        ("v 1 nan 3", "should have numbers below"),
        ("f 1 2 4", "uses vertex 4 of 3"),
        ("f 0 1 2", "count from 1"),
        ("f -4 1 2", "count from 1"),
        ("f 1 2 99999999999999999999999", "count from 1"),
        ("f 1 2 3.5", "corners such as"),
        ("f 1/1/1/1 2 3", "corners such as"),
        ("f /1 2 3", "corners such as"),
    ],
)
def test_a_broken_line_is_named(line, message):
    with pytest.raises(sm.LoadError, match=rf"line 7 \('{line}'\) .*{message}"):
        load(f"{CORNERS}f 1 \\\n2 3\r\n\n{line}\nf 1 2 3\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("f 1 2", "line 4 .* too few corners"),
        ("curv 0 1 1 2", "line 4 .* free-form curve"),
        ("hello", "line 4 .* not an OBJ statement"),
        ("f 1//1 2//1 3//1", "defines none"),
        ("vn nan nan nan", "normals are not finite"),
        ("usemtl gold", "'gold' is defined nowhere"),
        ("mtllib gone.mtl\nusemtl gold", "'gone.mtl' is left out"),
    ],
)
def test_what_is_left_out_warns_once(line, message):
    with pytest.warns(UserWarning, match=message) as caught:
        assert load(f"{CORNERS}{line}\nf 1 2 3\n").triangle_count >= 1
    assert len(caught) == 1


def test_a_file_cut_before_its_faces_warns():
    with pytest.warns(UserWarning, match="may be cut short"):
        assert load(CORNERS + "v 1 2 0.")._count("points") == 4


@pytest.mark.parametrize(
    "written",
    [
        "Maps/façade 1.png".encode(),
        "maps\\FAÇADE 1.PNG".encode(),
        unicodedata.normalize("NFD", "./Maps/façade 1.png").encode(),
        "Maps/façade 1.png".encode("cp1252"),
        '-bm 0.5 -o 0 0 "Maps/façade 1.png"'.encode(),
        "C:\\Users\\someone\\Maps\\façade 1.png".encode(),
    ],
)
def test_textures_are_found_however_their_path_is_written(tmp_path, written):
    (tmp_path / "Maps").mkdir()
    (tmp_path / "Maps" / "façade 1.png").write_bytes(png_bytes(QUADRANTS))
    assert material_from(tmp_path, b"newmtl m\nmap_Kd " + written).texture.size == (2, 2)


def test_one_statement_may_name_several_libraries_or_one_with_spaces(tmp_path):
    for name, color in (("a", "1 0 0"), ("b", "0 1 0"), ("c d", "0 0 1")):
        (tmp_path / f"{name}.mtl").write_text(f"newmtl {name}\nKd {color}\n")
    faces = "".join(f"usemtl {name}\nf 1 2 3\n" for name in ("a", "b", "c d", "a"))
    (tmp_path / "m.obj").write_text(f"mtllib a.mtl b.mtl\nmtllib c d.mtl\n{CORNERS}{faces}")
    found = [(m.material.color[:3], m.triangle_count) for m in sm.load(tmp_path / "m.obj").meshes]
    assert found == [((1, 0, 0), 2), ((0, 1, 0), 1), ((0, 0, 1), 1)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"map_Kd gone.png", r"'gone.png' \(a.mtl, line 3\) is left out: there is no such file"),
        (b"map_Kd a.mtl", "is none of PNG"),
        (b"d 0,5", "a.mtl, line 3 is skipped: it has '0,5'"),
    ],
)
def test_a_fault_in_a_library_warns_and_the_rest_is_used(tmp_path, line, message):
    with pytest.warns(UserWarning, match=message):
        assert material_from(tmp_path, b"newmtl m\nKd 1 0 0\n" + line).color == (1, 0, 0, 1)


def test_a_bump_map_is_used_only_if_it_holds_normals(tmp_path):
    for color, used in (((128, 128, 255), True), ((200, 200, 200), False)):
        (tmp_path / "b.png").write_bytes(png_bytes([[color]]))
        assert bool(material_from(tmp_path, b"newmtl m\nmap_Bump b.png").normal_texture) == used

"""STL and PLY, as text and binary."""

import io

import numpy as np
import pytest
from formats.samples import (
    CORNERS,
    RGB,
    SQUARE_INDICES,
    STL,
    XYZ,
    binary_stl,
    colored_ply,
    ply,
    textured_ply,
    write_companions,
)
from model_fixtures import SQUARE, TRIANGLE

import stillmesh as sm
from stillmesh.world.meshes.geometry import arrays_of

pytestmark = pytest.mark.filterwarnings("error")
WEDGE = [[0, 0, 0], [1.5, 0, 0], [0, 0.25, 0], [0, 0, -1], [0, 1, -1], [1, 0, -1]]
every_encoding = pytest.mark.parametrize(
    "encoding", ["ascii", "binary_little_endian", "binary_big_endian"]
)
every_way_of_saving = pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.upper(),
        lambda data: data.replace(b" ", b"\t ").replace(b"\n", b" \n\n "),
        lambda data: data.rstrip(),
    ],
)


def load(data):
    return sm.load(io.BytesIO(data))


def arrays(data):
    (mesh,) = load(data).meshes
    return [array if array is None else array.tolist() for array in arrays_of(mesh.geometry)]


@pytest.mark.parametrize("header", [b"", b"solid wedge".ljust(80), b"ply", b"<html>"])
def test_binary_stl_loads_whatever_its_header_says(header):
    assert arrays(binary_stl(np.reshape(WEDGE, (2, 3, 3)), header)) == arrays(STL)
    assert arrays(STL)[:3] == [WEDGE, [[0, 1, 2], [3, 4, 5]], None]


@every_way_of_saving
def test_the_way_text_was_saved_changes_nothing(saved):
    for data in (STL, colored_ply("ascii")):
        assert arrays(saved(data)) == arrays(data)


def test_several_solids_with_any_names():
    assert load(STL + STL.replace(b"wedge", "vertex 1 2 3 é".encode())).triangle_count == 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            STL.replace(b"    vertex 1.5 0 0\n", b""),
            r"line 6 \('endloop'\) should start with vertex",
        ),
        (STL.replace(b"1.5 0 0", b"1.5 0"), "line 5 .* three numbers"),
        (STL.replace(b"1.5", b"1,5"), "line 5 .* '1,5' in place of a number"),
        (STL[: STL.index(b"endloop")], "cut short"),
        (STL.decode().encode("utf-16"), "UTF-16"),
        (binary_stl([TRIANGLE] * 3, b"solid")[:-9], "promises 3 triangles, but .* for 2"),
        (binary_stl([TRIANGLE, np.full((3, 3), np.inf)]), r"vertex 3 is \[inf"),
    ],
)
def test_a_broken_stl_says_where(tmp_path, data, message):
    (tmp_path / "part.stl").write_bytes(data)
    with pytest.raises(sm.LoadError, match=rf"part\.stl: .*{message}"):
        sm.load(tmp_path / "part.stl")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (STL[: STL.index(b"endsolid")], "lacks the final endsolid"),
        (bytes(84) + binary_stl([TRIANGLE] * 2)[84:], "promises no triangles"),
        (binary_stl([TRIANGLE] * 2) + bytes(60), "goes on past"),
    ],
)
def test_a_sloppy_stl_warns(tmp_path, data, message):
    (tmp_path / "part.STL").write_bytes(data)
    with pytest.warns(UserWarning, match=message):
        assert sm.load(tmp_path / "part.STL").triangle_count == 2


@every_encoding
def test_a_coloured_ply_is_the_same_in_every_encoding(encoding):
    positions, indices, _, colors, _ = arrays(colored_ply(encoding))
    assert positions == [*SQUARE, [0.5, 0.5, 1.25]]
    assert indices == [[0, 1, 4], [3, 2, 1], [3, 1, 0], [1, 2, 4]]
    assert colors == [[60 * n, 255 - 50 * n, 7] for n in range(5)]


@every_encoding
def test_other_elements_and_properties_are_stepped_over(encoding):
    data = ply(
        encoding,
        camera=(["double zoom", "list int ushort tags"], [(1, []), (2, [7, 8])]),
        vertex=(["char flag", *XYZ], [(-1, *point) for point in [*SQUARE, [9, 9, 9]]]),
        face=(["ushort a", CORNERS, "double b"], [(1, face, 2) for face in SQUARE_INDICES]),
    )
    assert arrays(data)[:2] == [SQUARE, SQUARE_INDICES]


@every_encoding
def test_face_colours_win_and_keep_hard_edges(encoding):
    vertex = (XYZ + RGB, [(*point, 1, 2, 3) for point in SQUARE])
    faces = [(face, 200 * n, 0, 0, 255) for n, face in enumerate(SQUARE_INDICES)]
    (mesh,) = load(
        ply(encoding, vertex=vertex, face=([CORNERS, *RGB, "uchar alpha"], faces))
    ).meshes
    assert mesh.colors[mesh.indices].tolist() == [[[0, 0, 0]] * 3, [[200, 0, 0]] * 3]
    assert mesh.material.blend == "opaque"


@every_encoding
@pytest.mark.parametrize(
    ("kind", "top"), [("float", 1), ("float", 255), ("ushort", 65535), ("int", 255)]
)
def test_colours_of_any_type_in_a_point_cloud(encoding, kind, top):
    names = [f"{kind} diffuse_{name}" for name in ("red", "green", "blue")]
    model = load(
        ply(encoding, vertex=(XYZ + names, [(1, 2, 3, top, 0, top)]), face=([CORNERS], []))
    )
    assert (model._count("points"), model.meshes[0].colors.tolist()) == (1, [[1, 0, 1]])


@every_encoding
def test_textures_by_face_and_edges(tmp_path, encoding):
    write_companions(tmp_path)
    (tmp_path / "a.ply").write_bytes(textured_ply(encoding))
    brick, mask, edge = sm.load(tmp_path / "a.ply").meshes
    assert (brick.material.texture.size, mask.material.texture.size) == ((2, 2), (2, 1))
    assert mask.uvs[mask.indices].tolist() == [[[0, 1], [1, 1], [1, 0]]]
    assert edge.positions[edge.indices].tolist() == [[SQUARE[0], SQUARE[2]]]


def test_strips_keep_one_winding():
    data = ply(vertex=(XYZ, SQUARE), tristrips=([CORNERS], [([0, 1, 3, 2, -1, 0, 1, 2],)]))
    assert arrays(data)[1] == [[0, 1, 3], [3, 1, 2], [0, 1, 2]]


def test_gaps_in_a_scan_are_skipped_with_a_warning():
    with pytest.warns(UserWarning, match="1 points are not finite"):
        assert load(ply(vertex=(XYZ, [*TRIANGLE, [np.nan] * 3])))._count("points") == 3


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"1 0 0 60", b"1 0 60", r"line 14 .* has 5 numbers, but a vertex here needs 6"),
        (b"4 3 2 1 0", b"4 3 2 1", r"line 19 .* has 4 numbers, but a face here needs 5"),
        (b"face 3", b"face 2", "line 20 .* comes after all the rows"),
        (b"face 3", b"face 4", "cut short"),
        (b"vertex 5", b"vertex 999999999999", "line 18|cut short"),
        (b"3 1 2 4", b"3 1 2 5", "uses vertex 5, but they run from 0 to 4"),
        (b"3 1 2 4", b"3 1 2 1.5", "uses vertex 1.5"),
        (b"float y", b"quad y", r"line 5 \('property quad y'\)"),
        (b"float y", b"float why", "no x, y and z"),
        (b"end_header", b"", "no end_header"),
    ],
)
def test_a_broken_ply_says_where(old, new, message, ending):
    with pytest.raises(sm.LoadError, match=message):
        load(colored_ply("ascii").replace(old, new).replace(b"\n", ending))

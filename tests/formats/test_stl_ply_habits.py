"""The colours of STL and PLY, in each of the ways that exporters store them."""

import io

import numpy as np
import pytest
from formats.samples import CORNERS, RGB, XYZ, binary_stl, colored_ply, ply, seen_from
from model_fixtures import png_bytes
from pictures import BLUE, GREEN, RED, WHITE

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
TRIANGLE = [[-1, -1, 0], [1, -1, 0], [0, 1, 0]]
FACE = ([CORNERS], [([0, 1, 2],)])
MAGICS = b"STLB ATF COLOR=\x10\x20\x30\xff"
MESHLAB = b"COLOR=\x7f\x7f\x7f MATERIAL=\x7f\x7f\x7f \x7f\x7f\x7f \x7f\x7f\x7f"
every_encoding = pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])


def load(data):
    return sm.load(io.BytesIO(data))


def with_vertex_values(encoding, properties, values, **rest):
    vertex = (XYZ + properties, [(*point, *values) for point in TRIANGLE])
    return ply(encoding, vertex=vertex, **{"face": FACE, **rest})


@pytest.mark.parametrize(
    ("header", "attribute", "color"),
    [
        (MAGICS, 0x001F, RED),
        (MAGICS, 0x4E73, [156] * 3),
        (MAGICS, 0x8000, [16, 32, 48]),
        (MAGICS, 0, [16, 32, 48]),
        (MESHLAB, 0xFC00, BLUE),
        (MESHLAB, 0, WHITE),
        (b"VisCAM", 0xFC00, RED),
        (b"VisCAM", 0x83E0, GREEN),
        (b"padded with spaces", 0x2020, WHITE),
    ],
)
def test_the_colours_of_a_binary_stl(screen, header, attribute, color):
    assert seen_from(screen, load(binary_stl([TRIANGLE], header, attribute))) == [color]


def test_facets_back_to_back_each_show_on_their_own_side(screen):
    faces = ([CORNERS, *RGB], [([0, 1, 2], *RED), ([2, 1, 0], *BLUE)])
    for data in (
        binary_stl([TRIANGLE, TRIANGLE[::-1]], b"", [0xFC00, 0x801F]),
        ply(vertex=(XYZ, TRIANGLE), face=faces),
    ):
        assert [seen_from(screen, load(data), z) for z in (3, -3)] == [[RED], [BLUE]]


@every_encoding
def test_a_gaussian_splat_has_its_base_colour(encoding):
    names = [
        f"float {name}" for name in ("nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2", "opacity")
    ]
    data = with_vertex_values(encoding, names, (0, 0, 0, 9, -1, 0, -3), face=([CORNERS], []))
    (cloud,) = load(data).meshes
    np.testing.assert_allclose(cloud.colors, [[1, 0.2179, 0.5]] * 3, atol=1e-4)
    assert not cloud.material.lit


@pytest.mark.parametrize(
    ("kind", "values"), [("uchar", (1.0, 0.2, 0.0)), ("float", (65535, 13107, 0))]
)
def test_colours_whose_range_is_not_that_of_their_type(screen, kind, values):
    names = [f"{kind} {name}" for name in ("red", "green", "blue")]
    assert seen_from(screen, load(with_vertex_values("ascii", names, values))) == [[255, 51, 0]]


@every_encoding
def test_a_default_grey_for_faces_does_not_hide_the_colours_of_vertices(screen, encoding):
    face = ([CORNERS, *RGB], [([0, 1, 2], 192, 192, 192)])
    assert seen_from(screen, load(with_vertex_values(encoding, RGB, RED, face=face))) == [RED]


@every_encoding
@pytest.mark.parametrize("comment", [b"comment made by scan\0", b"comment a\0b\0\0"])
def test_a_nul_in_a_comment_changes_nothing(encoding, comment):
    clean = colored_ply(encoding)
    (mesh,) = load(clean.replace(b"element vertex", comment + b"\nelement vertex")).meshes
    assert mesh.colors.tolist() == load(clean).meshes[0].colors.tolist()


@pytest.mark.parametrize("name", ["<this>.png", '"scan.png"', "scan.png\0"])
def test_a_texture_shows_through_colours_that_were_never_filled_in(screen, tmp_path, name):
    (tmp_path / "scan.png").write_bytes(png_bytes([[GREEN]]))
    names, comments = ["float s", "float t", *RGB], [f"TextureFile {name}"]
    (tmp_path / "scan.ply").write_bytes(
        with_vertex_values("ascii", names, (0, 0, 0, 0, 0), comments=comments)
    )
    assert seen_from(screen, sm.load(tmp_path / "scan.ply")) == [GREEN]


def test_a_texture_without_uvs_warns(tmp_path):
    (tmp_path / "a.png").write_bytes(png_bytes([[GREEN]]))
    (tmp_path / "a.ply").write_bytes(
        ply("ascii", ["TextureFile a.png"], vertex=(XYZ, TRIANGLE), face=FACE)
    )
    with pytest.warns(UserWarning, match="textures but no UVs"):
        assert sm.load(tmp_path / "a.ply").triangle_count == 1


def test_old_spellings_of_nan_mark_gaps_in_a_scan():
    data = ply(vertex=(XYZ, [*TRIANGLE, ["-1.#IND", "1.#QNAN", "1.#INF00"]]))
    with pytest.warns(UserWarning, match="1 points are not finite"):
        assert load(data).meshes[0].positions.tolist() == TRIANGLE

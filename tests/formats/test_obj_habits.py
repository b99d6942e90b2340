"""OBJ and MTL where exporters depart from the format, judged by what is drawn."""

import numpy as np
import pytest
from formats.samples import seen_from
from model_fixtures import png_bytes
from pictures import BLUE, GREEN, RED, WHITE

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
CORNERS = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n"
UVS = "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
FACE = "f 1/1 2/2 3/3 4/4\n"
CARD = f"mtllib a.mtl\n{CORNERS}{UVS}usemtl m\n{FACE}"
SIDES = "newmtl front\nKd 1 0 0\nnewmtl back\nKd 0 0 1\n"
ORANGE = [220, 120, 30]


@pytest.fixture
def load(tmp_path):
    """Loads an OBJ beside a.mtl, skin.png (orange) and any other images, given by name."""

    def write_and_load(mtl, obj=CARD, **images):
        for name, pixels in {"skin": [[ORANGE]], **images}.items():
            (tmp_path / f"{name}.png").write_bytes(png_bytes(pixels))
        (tmp_path / "a.mtl").write_text(mtl)
        (tmp_path / "card.obj").write_text(obj)
        return sm.load(tmp_path / "card.obj")

    return write_and_load


@pytest.mark.parametrize(
    ("front", "back"),
    [
        ("f 1 2 3\nf 1 3 4", "f 3 2 1\nf 4 3 1"),
        ("f 1 2 3 4", "f 4 3 2 1"),
        ("f 1 2 3\nf 1 3 4", "f 4 3 2\nf 4 2 1"),
        ("f 1 2 3 4", f"{CORNERS.replace(' 0', ' -0.0')}f 6 5 8 7"),
        ("f 1 2 3 4\nf 2 3 4 1", "f 4 3 2 1\nf 1 4 3 2"),
    ],
    ids=["triangles", "quads", "other diagonal", "own vertices", "listed twice"],
)
def test_faces_back_to_back_each_show_on_their_own_side(screen, load, front, back):
    wall = load(SIDES, f"mtllib a.mtl\n{CORNERS}usemtl front\n{front}\nusemtl back\n{back}\n")
    assert (seen_from(screen, wall, 3), seen_from(screen, wall, -3)) == ([RED], [BLUE])


def test_two_sides_may_show_two_parts_of_one_texture(screen, load):
    faces = "vt 0.25 0.5\nvt 0.75 0.5\nusemtl m\nf 1/1 2/1 3/1 4/1\nf 4/2 3/2 2/2 1/2\n"
    card = load("newmtl m\nmap_Kd two.png", f"mtllib a.mtl\n{CORNERS}{faces}", two=[[RED, BLUE]])
    assert (seen_from(screen, card, 3), seen_from(screen, card, -3)) == ([RED], [BLUE])


def test_two_sides_with_the_same_part_of_a_texture_stay_one_mesh(load):
    (mesh,) = load("newmtl m\nmap_Kd skin.png", f"{CARD}f 4/4 3/3 2/2 1/1\n").meshes
    assert mesh.material.double_sided


def test_other_faces_stay_double_sided(load):
    start = f"mtllib a.mtl\n{CORNERS}v 0 0 1\nusemtl front\n"
    for faces, double_sided in (
        ("f 1 2 3\nf 1 2 5\nusemtl back\nf 3 2 1\n", [True, False, False]),
        ("f 1 2 3\nf 3 2 1\nusemtl back\nf 1 2 5\n", [True, True]),  # both sides look alike
        ("f 1 2 3\nf 1 5 2\nusemtl back\nf 2 5 3\nf 3 5 1\n", [True, True]),  # a tetrahedron
    ):
        assert [m.material.double_sided for m in load(SIDES, start + faces).meshes] == double_sided


@pytest.mark.parametrize(
    ("statements", "color"),
    [
        ("Kd 0.00 0.00 0.00\nmap_Kd skin.png", ORANGE),
        ("Kd 1 0 0\nmap_Kd skin.png", [220, 0, 0]),
        ("Kd 0 0 0\nmap_Kd", [0, 0, 0]),
        ("Kd 220 120 30", ORANGE),
        ("Kd 2 2 0", [255, 255, 0]),
        ("Kd 1.0e+000 0.0D+00 0", RED),
        ("Kd 1 0 0\nTr 1", RED),
        ("Kd 1 0 0\nd 0\nmap_d solid.png", RED),
    ],
)
def test_the_colour_of_a_material(screen, load, statements, color):
    assert seen_from(screen, load(f"newmtl m\n{statements}", solid=[[255]])) == [color]


def test_a_black_material_does_not_hide_vertex_colours(screen, load):
    card = load("newmtl m\nKd 0 0 0", CARD.replace(" 0\nv", " 0 0 1 0\nv", 4))
    assert seen_from(screen, card) == [GREEN]


def test_the_clear_parts_of_a_texture_are_cut_out(screen, camera, load):
    leaf = np.zeros((16, 16, 4))
    leaf[:, :8] = 0, 160, 0, 255
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="white")
    frame.draw(load("newmtl m\nd 1\nmap_Kd leaf.png", leaf=leaf), id=1)
    image = screen.render(frame, ids=True)
    assert image.color[32, [24, 40], :3].tolist() == [[0, 160, 0], WHITE]
    assert image.ids[32, [24, 40]].tolist() == [1, 0]


@pytest.mark.parametrize("alphas", [(0, 0), (90, 200)], ids=["never filled in", "gloss"])
def test_an_alpha_that_is_not_opacity_is_ignored(screen, load, alphas):
    card = load("newmtl m\nmap_Kd b.png", b=[[(*ORANGE, alpha) for alpha in alphas]])
    assert seen_from(screen, card) == [ORANGE]


@pytest.mark.parametrize("use", ["", "usemtl\n"])
def test_the_only_material_is_used_though_no_face_names_it(screen, load, use):
    card = load("newmtl m\nmap_Kd skin.png", CARD.replace("usemtl m\n", use))
    assert seen_from(screen, card) == [ORANGE]


@pytest.mark.parametrize(
    ("mtl", "obj", "message", "color"),
    [
        (SIDES, CARD.replace("usemtl m\n", ""), "no face uses 'front'.*usemtl", WHITE),
        ("", CARD, "'a.mtl' is left out: it is empty", WHITE),
        ("", CARD.replace("usemtl m\n", ""), "'a.mtl' is left out: it is empty", WHITE),
        ("# Blender MTL File\n", CARD, "'a.mtl' is left out: it has no 'newmtl'", WHITE),
        ("newmtl m\nKd 1 0 0\nd 0", CARD, "'d 0'.*drawn solid", RED),
        ("newmtl m\nKd 1 0 0\nd -1.#IND00", CARD, "line 3 .* expected a finite number", RED),
        ("newmtl m\nKd 0 0 0\nmap_Kd gone.png", CARD, "no such file. Put 'gone.png' in", WHITE),
        ("newmtl m\nmap_Kd old/maps/skin.png", CARD, "is read from .*skin.png", ORANGE),
    ],
)
def test_a_doubtful_library_warns_once_and_names_the_cause(screen, load, mtl, obj, message, color):
    with pytest.warns(UserWarning, match=message) as caught:
        card = load(mtl, obj)
    assert (len(caught), seen_from(screen, card)) == (1, [color])


def test_blenders_library_for_a_model_without_materials_is_no_fault(screen, load):
    card = load("# Blender MTL File: 'None'\n# www.blender.org\n", CARD.replace("usemtl m\n", ""))
    assert seen_from(screen, card) == [WHITE]


def test_a_lost_emissive_map_does_not_make_everything_glow(load):
    with pytest.warns(UserWarning, match="gone.png"):
        assert load("newmtl m\nKe 1 1 1\nmap_Ke gone.png").meshes[0].material.emissive is None


@pytest.mark.parametrize("reference", ["", "mtllib before renaming.mtl"])
def test_a_library_named_like_the_model_is_found(screen, load, tmp_path, reference):
    (tmp_path / "card.mtl").write_text("newmtl m\nKd 0 1 0")
    assert seen_from(screen, load("", CARD.replace("mtllib a.mtl", reference))) == [GREEN]


def test_underscores_may_stand_for_spaces(screen, load):
    obj = CARD.replace("usemtl m", "usemtl old_oak")
    card = load("newmtl old oak\nmap_Kd oak_bark.png", obj, **{"oak bark": [[GREEN]]})
    assert seen_from(screen, card) == [GREEN]


@pytest.mark.parametrize(
    "word", ["-1.#IND00", "1.#QNAN0", "1.#INF", "-1.#INF00e+000", "1.#J", "-nan(ind)", "NaN"]
)
def test_not_a_number_as_old_runtimes_print_it(screen, camera, load, word):
    face = "f 1//1 2//1 3//1 4//1\n"
    with pytest.warns(UserWarning, match="some normals are not finite"):
        card = load("", f"{CORNERS}vn {word} {word} {word}\n{face}")
    pictures = []
    for model in (card, load("", f"{CORNERS}vn 0 0 1\n{face}")):
        frame = sm.Frame(camera, lighting=sm.Lighting(sun=sm.Sun((0, 0, -1)), ambient=0))
        frame.draw(model)
        pictures.append(screen.render(frame).color[32, 32].tolist())
    assert pictures[0] == pictures[1] and pictures[0][0] > 200
    with pytest.raises(sm.LoadError, match=r"line 1 .* NaN or infinity"):
        load("", f"v 0 {word} 0\n{CORNERS}f 1 2 3\n")


def test_a_normal_of_no_length_follows_its_faces(load):
    (mesh,) = load("", f"{CORNERS}vn 0 0 0\nvn 0 1 0\nf 1//1 2//2 3//2\n").meshes
    assert mesh.normals.tolist() == [[0, 0, 1], [0, 1, 0], [0, 1, 0]]


def test_vertex_colours_from_zbrush_and_vertices_without_any(load):
    painted = f"{CORNERS}#MRGB ffff0000ff00ff00\n#MRGB 000000ffffffffff\nf 1 2 3 4\n"
    assert (load("", painted).meshes[0].colors * 255).tolist() == [RED, GREEN, BLUE, WHITE]
    with pytest.warns(UserWarning, match="4 of them for 5 vertices"):
        assert load("", painted + "v 0 0 0\n").meshes[0].colors is None
    marked = load("", "v 0 0 0 -1 -1 -1\nv 1 0 0 1 0 0\nv 0 1 0 1 0 0\nf 1 2 3\n")
    assert (marked.meshes[0].colors * 255).tolist() == [WHITE, RED, RED]

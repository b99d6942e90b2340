import re

import numpy as np
import PIL.Image
import pytest
from pictures import at, flat_frame, quad

import stillmesh as sm

TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"positions": [[0, 0, np.nan], *TRIANGLE[1:]]}, ValueError, "positions[0, 2] is nan"),
        ({"positions": np.full((3, 3), 1e39)}, ValueError, "past float32"),
        ({"positions": np.zeros((3, 2))}, ValueError, "(3, 2)"),
        ({"positions": np.zeros((4, 3))}, ValueError, "no multiple of 3"),
        ({"positions": "cube"}, TypeError, "'cube'"),
        ({"indices": [1, 2, 3]}, ValueError, "subtract 1"),
        ({"indices": [0, 1, -1]}, ValueError, "is -1"),
        ({"indices": [[0, 1, 2, 0]]}, ValueError, "quads"),
        ({"indices": [0.0, 1.0, 2.0]}, TypeError, "astype(int)"),
        ({"normals": np.zeros((2, 3))}, ValueError, "expected (3, 3)"),
        ({"uvs": [[0, 0], [0, np.inf], [1, 1]]}, ValueError, "uvs[1, 1] is inf"),
        ({"colors": [[255, 0, 0]] * 3}, ValueError, "Divide by 255"),
        ({"colors": "reddish"}, ValueError, "'reddish'"),
        ({"colors": np.ones((2, 3))}, ValueError, "one row for each position"),
        ({"material": "red"}, TypeError, "sm.Material"),
    ],
)
def test_bad_geometry_names_the_value_or_the_cure(arguments, error, words):
    with pytest.raises(error, match=re.escape(words)):
        sm.Mesh(**{"positions": TRIANGLE, **arguments})


def test_arrays_are_copied_and_cannot_be_written():
    given = np.array(TRIANGLE, np.float32)
    mesh = sm.Mesh(given, [0, 1, 2], normals=given, colors=given, uvs=given[:, :2])
    given[:] = 0.5
    assert mesh.positions.tolist() == mesh.colors.tolist() == TRIANGLE
    assert mesh.indices.shape == (1, 3)
    for array in (mesh.positions, mesh.indices, mesh.normals, mesh.colors, mesh.uvs):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
    with pytest.raises(AttributeError):
        mesh.positions = given
    with pytest.raises(AttributeError, match="edit"):
        mesh.geometry.positions = given


def test_a_view_kept_from_an_edit_cannot_reach_the_mesh():
    mesh = sm.Mesh.box()
    with mesh.edit() as data:
        kept = data.positions
        data.colors[0] = "blue"
        data.colors[1] = (0, 1, 0)
    kept[:] = 9
    assert mesh.positions.max() == 0.5
    assert mesh.colors[:2].tolist() == [[0, 0, 1, 1], [0, 1, 0, 1]]


def test_an_edit_of_uint8_colours_takes_any_way_to_write_one():
    mesh = sm.Mesh(TRIANGLE * 2, colors=np.zeros((6, 3), np.uint8))
    with mesh.edit() as data:
        data.colors[0], data.colors[1], data.colors[2:4] = (1, 0.5, 0), (9, 8, 7), ["red", "blue"]
    assert mesh.colors[:4].tolist() == [[255, 128, 0], [9, 8, 7], [255, 0, 0], [0, 0, 255]]


def test_a_failed_edit_changes_nothing():
    mesh = sm.Mesh.box()
    before = mesh.geometry
    with pytest.raises(ValueError, match="nan"), mesh.edit() as data:
        data.positions[3] = np.nan
    with pytest.raises(KeyError), mesh.edit() as data:
        data.positions *= 2
        raise KeyError
    assert mesh.geometry is before


def test_an_edit_may_change_the_length_and_leaves_copies_alone():
    mesh = sm.Mesh(TRIANGLE)
    copy = mesh.copy()
    assert copy.geometry is mesh.geometry
    with mesh.edit() as data:
        data.positions = TRIANGLE * 2
    assert (mesh.triangle_count, copy.triangle_count) == (2, 1)
    assert mesh.geometry.id > copy.geometry.id


@pytest.mark.parametrize(
    ("mesh", "half_size", "volume"),
    [
        (sm.Mesh.box((1, 2, 3)), (0.5, 1, 1.5), 6),
        (sm.Mesh.sphere(2, segments=128), (2, 2, 2), 32 / 3 * np.pi),
        (sm.Mesh.cone(1, 3, segments=128), (1, 1.5, 1), np.pi),
        (sm.Mesh.cylinder(1, 3, segments=128), (1, 1.5, 1), 3 * np.pi),
        (sm.Mesh.capsule(1, 2, segments=128), (1, 2, 1), 10 / 3 * np.pi),
        (sm.Mesh.torus(2, 0.5, segments=128), (2.5, 0.5, 2.5), np.pi**2),
        (sm.Mesh.plane((2, 4)), (1, 0, 2), 0),
    ],
)
def test_shapes_are_centred_closed_and_face_outwards(mesh, half_size, volume):
    np.testing.assert_allclose(mesh.bounds, [np.negative(half_size), half_size], atol=1e-6)
    a, b, c = mesh.positions[mesh.indices.T].astype(float)
    assert (a * np.cross(b, c)).sum() / 6 == pytest.approx(volume, rel=0.005)
    assert ((np.cross(b - a, c - a) * mesh.normals[mesh.indices].sum(axis=1)).sum(axis=1) > 0).all()


def test_an_empty_mesh_draws_nothing(screen, camera):
    frame = flat_frame(camera)
    empty = sm.Mesh(np.zeros((0, 3)))
    assert frame.draw(empty) and frame.draw_immediate(empty) and frame.draw(quad())
    assert frame.draw_many(quad(), []) == 0
    image = screen.render(frame)
    assert (at(image, 0), image.stats.triangles, image.stats.mesh_uploads) == ([255] * 3, 2, 1)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: PIL.Image.new("RGB", (3, 5), (0, 200, 0)).quantize(), [0, 200, 0]),
        (lambda: PIL.Image.new("L", (3, 5), 90), [90] * 3),
        (lambda: PIL.Image.new("LA", (1, 1), (90, 255)), [90] * 3),
        (lambda: PIL.Image.fromarray(np.full((5, 3), 90 * 257, np.uint16)), [90] * 3),
        (lambda: PIL.Image.new("RGB", (7, 3), (10, 200, 30)), [10, 200, 30]),
    ],
    ids=["palette", "grey", "grey-alpha", "16-bit", "odd-width"],
)
def test_png_kinds_keep_their_colours(screen, camera, tmp_path, make, expected):
    make().save(tmp_path / "t.png")
    frame = flat_frame(camera)
    frame.draw(quad(texture=sm.Texture(tmp_path / "t.png")))
    assert at(screen.render(frame), 0) == pytest.approx(expected, abs=1)


def test_a_file_that_is_no_image_is_a_load_error(tmp_path):
    (tmp_path / "page.png").write_text("<html>")
    for name in ("page.png", "missing.png"):
        with pytest.raises(sm.LoadError, match=name):
            sm.Texture(tmp_path / name)


def test_equal_descriptors_hash_alike():
    assert {sm.Material(color="red"), sm.Material(color=[1, 0, 0])} == {sm.Material(color="#f00")}
    assert len({sm.Camera(np.ones(3), [0, 0, 0]), sm.Camera((1, 1, 1), (0, 0, 0))}) == 1
    assert len({sm.Lighting(lights=[sm.PointLight([0, 1, 0])]) for _ in range(2)}) == 1
    assert len({sm.Material(uniforms={"a": value}) for value in ([1, 2], (1, 2), (2, 1))}) == 2


@pytest.mark.parametrize("count", [3, 30_000])
def test_byte_colours_and_pixels_are_copied(count):
    given = np.zeros((count, 4), np.uint8)
    mesh, texture = sm.Mesh(np.zeros((count, 3)), colors=given), sm.Texture(given[None])
    given[:] = 9
    assert not mesh.colors.any()
    assert not texture.pixels.any()


@pytest.mark.parametrize("red", [300, -1, np.nan])
def test_byte_colours_do_not_wrap_around_in_an_edit(red):
    mesh = sm.Mesh(TRIANGLE, colors=np.zeros((3, 3), np.uint8))
    with pytest.raises(ValueError, match=f"given {red}"), mesh.edit() as data:
        data.colors[0] = (red, 0, 0)


def test_large_32_bit_integers_stay_exact():
    given = np.array(TRIANGLE, np.int32) + 2**24
    assert sm.Mesh(given).positions.tolist() == given.tolist()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sm.Sun((0, -1, 0), shadows="no"), "shadows is 'no', expected True or False"),
        (lambda: sm.Material(double_sided=[1]), "double_sided is [1]"),
        (lambda: sm.Culling(occlusion="off"), "occlusion is 'off'"),
        (lambda: sm.Lighting(lights=sm.PointLight((0, 0, 0))), "expected a list"),
        (lambda: sm.Lod(sm.Mesh.box(), []), "meshes is <Mesh"),
        (lambda: sm.Mesh.join(sm.Mesh.box()), "parts is <Mesh"),
    ],
)
def test_a_wrong_flag_or_list_is_named_where_it_is_given(make, words):
    with pytest.raises(TypeError, match=re.escape(words)):
        make()


def test_meshes_from_one_template_share_equal_arrays_until_one_is_edited():
    ball = sm.Mesh.sphere(segments=8)
    first, second = (
        sm.Mesh(ball.positions * size, ball.indices.tolist(), normals=ball.normals.copy())
        for size in (1, 2)
    )
    assert np.shares_memory(first.indices, second.indices)
    assert np.shares_memory(first.normals, second.normals)
    with first.edit() as data:
        data.normals[0], data.indices[0] = 1, 0
    assert np.array_equal(second.normals, ball.normals)
    assert np.array_equal(second.indices, ball.indices)
    for positions, indices in ((3, ball.indices), (None, ball.indices.astype(np.int64) + 2**32)):
        with pytest.raises(ValueError, match="vertices"):
            sm.Mesh(ball.positions[:positions], indices)

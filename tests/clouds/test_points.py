"""`Points` and `Lines`. On `screen`, `camera` has 16 pixels to a unit, and the origin at 31.5."""

import pickle

import numpy as np
import pytest
from catalogue import hills

import stillmesh as sm
from stillmesh.algorithms.chunking import make_chunks

SURVEY = np.array([500_000.0, 5_400_000.0, 300.0])


def drawn(camera, what, **options):
    frame = sm.Frame(camera, background="black")
    frame.draw(what, **options)
    return frame


def picked(frame, size=64):
    pixels = [(x, y) for y in range(24, 40) for x in range(24, 40)]
    hits = (frame.pick(pixel, (size, size)) for pixel in pixels)
    return np.reshape([hit.id if hit else 0 for hit in hits], (16, 16))


def test_a_point_is_one_disc_in_colour_depth_ids_and_pick(screen, camera):
    frame = drawn(camera, sm.Points([(0, 0, 1)], colors="red", size=10), id=7)
    image = screen.render(frame, depth=True, ids=True, normals=True)
    y, x = np.mgrid[:64, :64]
    disc = np.hypot(x - 31.5, y - 31.5) <= 5
    assert ((image.color[..., 0] == 255) == disc).all() and (image.ids == 7 * disc).all()
    assert np.allclose(image.depth[disc], 9) and np.allclose(image.normals[disc], (0, 0, 1))
    assert (picked(frame) == image.ids[24:40, 24:40]).all()
    hit = frame.pick((34, 31), (64, 64))
    assert hit.point.tolist() == [0, 0, 1] and hit.distance == pytest.approx(9)


def test_lines_are_as_wide_in_ids_and_pick_even_through_the_eye(screen):
    camera = sm.Camera((0.1, 0.5, 3), (0, 0, 0))
    frame = drawn(camera, sm.Lines([[(0, 0, -1), (0.3, 0, 9)]], colors="red", width=5), id=3)
    image = screen.render(frame, ids=True, depth=True)
    assert ((image.color[..., 0] == 255) == (image.ids == 3)).all()
    assert (image.ids[40:] == 3).sum(axis=1).tolist() == [5] * 24
    assert (picked(frame) != image.ids[24:40, 24:40]).sum() <= 1
    x = int(np.flatnonzero(image.ids[50])[2])
    hit = frame.pick((x, 50), (64, 64))
    assert camera.project(hit.point, (64, 64)) == pytest.approx((x, 50), abs=1)


@pytest.mark.parametrize("options", [{"strip": True, "width": 7}, {"width": 3}])
def test_retained_lines_look_like_streamed_ones(screen, camera, options):
    points = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (np.nan, 0, 0), (-1, 1, 0), (-1, -1, 0)]
    colors = np.random.default_rng(0).random((6, 3))
    streamed = sm.Frame(camera, background="black")
    streamed.lines(points, colors, **options)
    expected = screen.render(streamed)
    image = screen.render(drawn(camera, sm.Lines(points, colors=colors, **options)))
    assert (image.color == expected.color).all() and image.color[..., :3].any()
    assert image.stats.rejected == expected.stats.rejected > 0


def test_a_cloud_is_uploaded_once_at_sixteen_bytes_a_point(screen, camera):
    cloud = sm.Points(hills(100) / 2, colors=np.random.default_rng(0).random((10_000, 3)))
    first = screen.render(drawn(camera, cloud)).stats
    assert (first.geometry_bytes, first.resident_bytes, first.vertices) == (160_000,) * 2 + (
        10_000,
    )
    cloud.size, cloud.budget = 5, 1000
    second = screen.render(drawn(camera, cloud, position=(0.1, 0, 0))).stats
    assert (second.geometry_bytes, second.immediate_bytes, second.vertices) == (0, 0, 1000)
    del cloud
    assert screen.render(sm.Frame(camera)).stats.resident_bytes == 0


@pytest.mark.parametrize("kind", [sm.Points, sm.Lines])
def test_an_edit_costs_its_size_and_shows(screen, camera, kind):
    positions = hills(100) / 4
    positions[::50] = np.nan
    thing = kind(positions, colors="blue")
    screen.render(drawn(camera, thing))
    with thing.edit() as data:
        data.positions[502:504], data.colors[502:504] = [(-1.5, -1.47, 0), (1.5, -1.47, 0)], "red"
    image = screen.render(drawn(camera, thing))
    assert 0 < image.stats.geometry_bytes < 400 and image.color[55, 8, :3].tolist() == [255, 0, 0]
    fresh = screen.render(drawn(camera, kind(thing.positions, colors=thing.colors)))
    assert (image.color == fresh.color).all()


@pytest.mark.parametrize("kind", [sm.Points, sm.Lines])
def test_an_empty_one_can_grow_and_a_failed_edit_changes_nothing(screen, camera, kind):
    thing = kind(np.zeros((0, 3)), colors="red")
    assert not screen.render(drawn(camera, thing)).color[..., :3].any()
    with thing.edit() as data:
        data.positions = [(0, 0.01, 0), (1, 0.01, 0)]
    with pytest.raises(ValueError, match="colors has shape"), thing.edit() as data:
        data.colors = np.ones((5, 3))
    assert screen.render(drawn(camera, thing)).color[31, 32, :3].tolist() == [255, 0, 0]


@pytest.mark.parametrize("count", [3, 300, 5000])
def test_they_go_wherever_a_mesh_does(screen, camera, count, driver_profile):
    dot = sm.Points([(0, 0, 0), (np.inf, 0, 0)], colors="red", size=8)
    dash = sm.Lines([(-0.2, 1, 0), (0.2, 1, 0)], colors="lime", width=4)
    places = np.zeros((count, 3))
    places[1:, 0] = np.linspace(1, 1.5, count - 1)
    model, scene, many = sm.Model([dot, dash]), sm.Scene(), sm.Frame(camera, background="black")
    scene.add_many(model, places, ids=5)
    many.draw_many(model.with_lod().with_materials(roughness=0.5), places, ids=5)
    for frame in (many, drawn(camera, scene), pickle.loads(pickle.dumps(drawn(camera, scene)))):
        image = screen.render(frame, ids=True)
        assert image.color[[31, 16], 32, :3].tolist() == [[255, 0, 0], [0, 255, 0]]
        assert image.ids[29, 32] == frame.pick((32, 29), (64, 64)).id == 5
        assert image.stats.rejected == count and image.color[31, 55, 0] == 255
    assert (screen.render_many(many, count=2).color == image.color).all()
    assert sm.Model([(dot, np.diag([1, 1, 1, 1.0]) + np.eye(4, k=1) / 2)]).bounds.max() == 0.5


def test_a_wide_line_shows_though_its_middle_is_out_of_view(screen, camera):
    model = sm.Model([sm.Lines([(2.5, -1, 0), (2.5, 1, 0)], width=40)])
    assert screen.render(drawn(camera, model)).color[32, 52:, :3].min() == 255


def test_survey_coordinates_stay_exact(screen):
    offsets = np.array([(0, 0, 0), (0.004, 0, 0), (-300, 200, 5), (250, -100, 0)])
    cloud = sm.Points(SURVEY + offsets, colors=["red", "lime", "blue", "blue"], size=4)
    frame = drawn(sm.Camera.orthographic(SURVEY + (0, 0, 9), SURVEY, height=0.016), cloud)
    assert screen.render(frame).color[31, [31, 47], :3].tolist() == [[255, 0, 0], [0, 255, 0]]
    assert (frame.pick((47, 31), (64, 64)).point == SURVEY + offsets[1]).all()


def test_a_budget_is_spent_evenly_over_the_picture_and_depends_on_the_camera_alone(screen):
    ground = np.random.default_rng(0).uniform(-20, 20, (400_000, 3)) * (1, 0, 1)
    cloud, camera = sm.Points(ground, size=3, budget=20_000), sm.Camera((0, 4, 18), (0, 0, 10))
    whole = screen.render(drawn(camera, sm.Points(ground, size=3)), depth=True)
    image = screen.render(drawn(camera, cloud), depth=True)
    assert image.stats.vertices == 20_000 < whole.stats.vertices < 350_000
    assert np.isfinite(image.depth[np.isfinite(whole.depth)]).mean() > 0.995
    screen.render(drawn(sm.Camera((30, 9, 0), (0, 0, 0)), cloud))
    assert (screen.render(drawn(camera, cloud)).color == image.color).all()
    for count in (3, 100):
        frame = sm.Frame(camera)
        frame.draw_many(cloud, np.arange(count)[:, None] * (0, 0.01, 0))
        assert 19_000 < screen.render(frame).stats.vertices <= 20_000


def test_chunks_stay_small_beside_an_outlier_and_a_heap():
    points = np.concatenate([hills(150), [(1e12, 0, 0)], np.full((9000, 3), 9.0)])
    order, chunks = make_chunks(points, None, np.concatenate([points.min(0), points.max(0)]))
    assert (np.sort(order) == np.arange(len(points))).all() and chunks.counts.max() <= 4096
    assert (chunks.boxes[3:] - chunks.boxes[:3]).max() < 5


@pytest.mark.parametrize("lens", [{"height": 4}, {}, {"near": 1e-4, "far": 1e4}])
def test_eye_dome_darkens_only_what_lies_behind_its_neighbours(screen, lens):
    x, y = np.mgrid[-4:4:200j, -4:4:200j].reshape(2, -1)
    step = sm.Points(np.column_stack([x, y, np.where(x < 0, 1.0, 0)]), size=2)
    make = sm.Camera.orthographic if "height" in lens else sm.Camera
    frame = drawn(make((0, 0, 5), (0, 0, 0), **lens), step)
    assert screen.render(frame).color[32, :, 0].min() == 255
    frame.lighting = sm.Lighting(eye_dome=1)
    row = screen.render(frame).color[32, :, 0]
    assert row[:31].min() == row[37:].min() == 255 and row[31:37].min() < 200


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sm.Points(np.zeros((4, 2))), r"shape \(4, 2\)"),
        (lambda: sm.Points(np.zeros((4, 3)), size=0), "size"),
        (lambda: sm.Points(np.zeros((4, 3)), size=300), "size"),
        (lambda: sm.Points(np.zeros((4, 3)), budget=0), "budget"),
        (lambda: sm.Lines(np.zeros((3, 3))), "strip=True"),
        (lambda: sm.Lighting(eye_dome=-1), "eye_dome"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_they_show_themselves_in_notebooks():
    assert sm.Points._ipython_display_ is sm.Lines._ipython_display_ is sm.Mesh._ipython_display_


def test_joined_meshes_are_a_mesh_whichever_class_joins_them():
    assert type(sm.Points.join([sm.Mesh.box()])) is sm.Mesh


def test_a_point_may_lie_the_least_possible_distance_from_zero(screen, camera):
    point = np.array([[5e-324, 0, 0]])
    retained, streamed = (sm.Frame(camera, background="black") for _ in range(2))
    retained.draw(sm.Points(point, size=4))
    streamed.points(point)
    assert all(screen.render(each).color[32, 32].min() == 255 for each in (retained, streamed))

"""A change sends its own size, and gives the picture that a fresh screen would."""

import pickle

import numpy as np
import pytest
from pictures import BLUE, GREEN, RED, assert_same, at, flat_frame, quad, render_fresh

import stillmesh as sm
from stillmesh.planning.encoding.script import Script
from stillmesh.planning.lights.light_grid import LightGrid
from stillmesh.world.scene.index import SceneIndex

ABOVE = sm.Camera((0, 9, 9), (0, 0, 0))
SUN = sm.Lighting(sun=sm.Sun((-1, -2, -0.5), shadows=True), quality="low")


def showing(*things, camera=ABOVE, **options):
    frame = sm.Frame(camera, **options)
    for thing in things:
        frame.draw(thing)
    return frame


def smooth():
    return sm.Mesh.sphere(4, segments=96)


def faceted():
    ball = sm.Mesh.sphere(4, segments=48)
    corners = ball.positions[ball.indices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, 0)
    return sm.Mesh(corners.reshape(-1, 3), normals=normals, colors="white")


@pytest.mark.parametrize("make", [smooth, faceted])
@pytest.mark.parametrize("name", ["positions", "normals", "colors"])
def test_an_edit_of_a_few_vertices_sends_those(driver_profile, make, name):
    mesh = make()
    rows = np.argsort(-mesh.positions @ (0, 1, 1))[:40]
    with sm.Offscreen(64, 64) as screen:
        first = screen.render(old := showing(mesh))
        for step in range(3):
            for row in np.split(rows, 2):  # two edits between frames
                with mesh.edit() as data:
                    getattr(data, name)[row, 0] = (0.9, 0.2, 0.6)[step]
            image = screen.render(showing(mesh))
            assert 0 < image.stats.geometry_bytes < first.stats.geometry_bytes / 20
            assert (image.color != first.color).any()
            assert_same(image, render_fresh(showing(mesh)))
        assert_same(screen.render(old), first)


def test_an_edit_of_a_few_triangles_sends_those(screen):
    mesh = smooth()
    screen.render(showing(mesh))
    with mesh.edit() as data:
        data.indices[2000:2200] = 0
    image = screen.render(showing(mesh))
    assert image.stats.geometry_bytes == 200 * 12
    assert_same(image, render_fresh(showing(mesh)))


def test_an_edit_leaves_a_copy_its_memory(screen):
    mesh = smooth()
    other, scene = mesh.copy(), sm.Scene()
    scene.add(other, (100, 0, 0))
    screen.render(showing(mesh, scene))
    with mesh.edit() as data:
        data.positions[0] = 0
    screen.render(showing(mesh, scene))
    assert screen.render(showing(other)).stats.mesh_uploads == 0


@pytest.mark.parametrize("blend", ["opaque", "alpha"])
def test_an_edit_of_a_few_texels_sends_their_tiles(screen, camera, blend):
    texture = sm.Texture(np.random.default_rng(0).random((100, 200, 4)))
    card = quad(size=4, texture=texture, blend=blend)
    first = screen.render(old := showing(card, camera=camera))
    for corner in (np.s_[:9, :9], np.s_[-3:, -3:]):
        with texture.edit() as data:
            data.pixels[corner] = 255
        image = screen.render(showing(card, camera=camera))
        assert 0 < image.stats.texture_bytes <= 32 * 32 * 4
        assert_same(image, render_fresh(showing(card, camera=camera)))
    assert_same(screen.render(old), first)


def test_a_view_kept_from_a_texture_edit_cannot_change_it():
    texture = sm.Texture(np.zeros((4, 4, 4)))
    with texture.edit() as data:
        corner = data.pixels[:2]
    corner[:] = 9
    assert not texture.pixels.any()


@pytest.mark.parametrize("in_scene", [False, True])
def test_each_draw_shows_its_texture_as_it_was_then(screen, camera, in_scene):
    texture, frame, scene = sm.Texture(np.zeros((1, 1, 3))), flat_frame(camera), sm.Scene()
    card = quad(texture=texture)
    scene.add(card)
    for x, color in ((-1, RED), (0, GREEN), (1, BLUE), (9, (9, 9, 9))):
        with texture.edit() as data:
            data.pixels[..., :3] = color
        if x < 9:
            frame.draw(scene if in_scene else card, (x, 0, 0))
    for each in (frame, pickle.loads(pickle.dumps(frame))):
        image = screen.render(each)
        assert [at(image, x) for x in (-1, 0, 1)] == [RED, GREEN, BLUE]


def test_edits_of_a_mesh_with_many_instances_leave_its_rows_alone(screen, monkeypatch):
    box, scene, fresh = sm.Mesh.box(0.2), sm.Scene(), sm.Scene()
    places = np.random.default_rng(0).uniform(-60, 60, (5000, 3)) * (1, 0, 1)
    scene.add_many(box, places)
    touched, update = [], SceneIndex._show
    monkeypatch.setattr(
        SceneIndex,
        "_show",
        lambda s, slots, *rest: (touched.append(len(slots)), update(s, slots, *rest)),
    )
    for step in range(6):
        touched.clear()
        with box.edit() as data:
            data.positions[:, 1] *= 1.02 if step < 5 else 30
        image = screen.render(showing(scene))
        assert bool(touched) == (step in (0, 1, 5))
        assert image.stats.instance_bytes == (0 if step else 80 * 5000)
    fresh.add_many(box, places)
    expected = render_fresh(showing(fresh))
    assert_same(image, expected)
    assert image.stats.instances == expected.stats.instances
    np.testing.assert_array_equal(scene.bounds, fresh.bounds)


def test_a_new_material_for_many_instances_sends_no_placement(screen, camera):
    scene = sm.Scene()
    handle = scene.add_many(quad(), [(-1, 0, 0), (1, 0, 0)])
    screen.render(showing(scene, camera=camera))
    handle.update(material=sm.Material(color="red", lit=False))
    image = screen.render(showing(scene, camera=camera))
    assert (at(image, 1), image.stats.instance_bytes) == (RED, 0)


def test_one_moved_draw_among_many_sends_its_record(screen):
    box, places = sm.Mesh.box(0.1), np.random.default_rng(0).uniform(-4, 4, (3000, 3))
    for step in range(2):
        places[[5, 2900], 1] += 1
        frame = sm.Frame(ABOVE)
        frame.draw_many(box, places)
        image = screen.render(frame)
        assert image.stats.instance_bytes == 16 * (2 if step else 3000)
    assert_same(image, render_fresh(frame))


@pytest.mark.parametrize("way", ["handle", "draw", "nested", "lines"])
def test_only_the_shadows_of_what_moved_are_drawn_again(monkeypatch, way):
    box, scene, inner = sm.Mesh.box(0.1), sm.Scene(), sm.Scene()
    scene.add(sm.Mesh.plane(12), (0, -0.2, 0))
    scene.add_many(box, np.random.default_rng(0).uniform(-5, 5, (20_000, 3)) * (1, 0.02, 1))
    mover = (inner if way == "nested" else scene).add(sm.Mesh.box((1, 0.2, 0.3)), (0, 1, 0))
    scene.add(inner)
    drawn, draw = [], Script.draw
    monkeypatch.setattr(
        Script, "draw", lambda s, *a: (drawn.append(a[3] * a[4] // 36), draw(s, *a))
    )
    camera = sm.Camera((0, 3, 3), (0, 0, 0), fov=20)
    with sm.Offscreen(64, 64) as screen:
        for step in range(4):
            frame = showing(
                scene if way in ("draw", "lines") else sm.Scene(), camera=camera, lighting=SUN
            )
            if way == "draw":
                frame.draw(box, (step / 9, 0.5, 0))
            elif way == "lines":
                frame.lines([(0, 0, 0), (step / 9, 0.5, 0)])
            else:
                mover.update(rotation=sm.rotation((0, 1, 0), 40 * step))
                frame.draw(scene)
            drawn.clear()
            image = screen.render(frame)
            assert (sum(drawn) < 5000) == (step > 0)
            assert_same(image, render_fresh(frame))


def test_a_moved_light_redoes_only_the_cells_around_it(screen, monkeypatch):
    random, floor = np.random.default_rng(0), sm.Mesh.plane(20)
    lights = [
        sm.PointLight(at, range=1.5, intensity=0.2)
        for at in random.uniform(-9, 9, (600, 3)) * (1, 0.05, 1)
    ]
    cells, fill = [], LightGrid._fill
    monkeypatch.setattr(
        LightGrid,
        "_fill",
        lambda s, shape, a, b: (cells.append(np.prod(b - a + 1)), fill(s, shape, a, b)),
    )
    for step in range(5):
        extra = [sm.SpotLight((step, 0.3, 0), (0, -1, 0), range=1.5, angle=80)] * (step != 3)
        frame = showing(
            floor, lighting=sm.Lighting(sun=None, lights=[*lights, *extra], quality="low")
        )
        cells.clear()
        image = screen.render(frame)
        assert (sum(cells) < 200) == (step > 0)
        assert_same(image, render_fresh(frame))

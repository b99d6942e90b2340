"""What is drawn and sent follows what is in view, however a world was put together."""

import numpy as np
import pytest
from pictures import assert_alike, assert_same, render_fresh

import stillmesh as sm
from stillmesh.hosts.gl.targets import Target
from stillmesh.planning.encoding import script

NEAR = sm.Camera((0, 20, 1), (0, 0, 0), far=40)
ABOVE = sm.Camera((0, 60, 60), (0, 0, 0))


def land(count, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, (count, 3)) * (count**0.5, 0, count**0.5)


def showing(what, camera=NEAR, **options):
    frame = sm.Frame(camera, **options)
    frame.draw(what)
    return frame


def in_batches(scene, box, places, screen):
    for number, batch in enumerate(np.split(places, 400)):
        scene.add_many(box, batch)
        if number % 7 == 0:
            screen.render(showing(scene))


def from_a_pool(scene, box, places, screen):
    pool = scene.add_many(box, np.zeros_like(places))
    screen.render(showing(scene, sm.Camera((0, 9, 0), (0, 10, 1))))
    for rows in np.split(np.arange(len(places)), 8):
        pool.update(places[rows], rows=rows)
        screen.render(showing(scene, sm.Camera((0, 9, 0), (0, 10, 1))))


def shuffled(scene, box, places, screen):
    handle = scene.add_many(box, places[::-1])
    screen.render(showing(scene))
    handle.update(places)


def after_a_cull(scene, box, places, screen):
    others = scene.add_many(box, land(3 * len(places), 1))
    scene.add_many(box, places)
    screen.render(showing(scene))
    others.remove()


def beside_an_outlier(scene, box, places, screen):
    scene.add_many(box, np.vstack([places, [(1e12, 0, 0)]]))


@pytest.mark.parametrize(
    "fill", [in_batches, from_a_pool, shuffled, after_a_cull, beside_an_outlier]
)
def test_culling_does_not_depend_on_how_a_scene_was_filled(screen, fill):
    box, places, scene, plain = sm.Mesh.box(), land(40_000), sm.Scene(), sm.Scene()
    fill(scene, box, places, screen)
    plain.add_many(box, places)
    camera = sm.Camera((0, 20, 1), (0, 0, 0), near=1, far=40)
    image, expected = screen.render(showing(scene, camera)), render_fresh(showing(plain, camera))
    assert image.stats.instances == expected.stats.instances < 100
    assert_alike(image, expected)


@pytest.mark.parametrize("house_rows", [20, 3000])
def test_nested_scenes_are_culled_whole_at_any_depth(screen, house_rows):
    box, house, street, town = sm.Mesh.box(0.3), sm.Scene(), sm.Scene(), sm.Scene()
    rooms = np.random.default_rng(0).uniform(-3, 3, (house_rows, 3))
    walls = house.add_many(box, rooms, ids=np.arange(1, house_rows + 1))
    along = np.arange(-20, 20)[:, None] * 20.0
    street.add_many(house, along * (1, 0, 0))
    town.add_many(street, along * (0, 0, 1))
    image = screen.render(showing(town), ids=True)
    stats = image.stats
    assert stats.instances + stats.culled == 1600 * house_rows
    assert stats.instances <= 9 * house_rows and stats.instance_bytes < 80 * (500 + 2 * house_rows)
    assert_alike(image, render_fresh(showing(house)))
    y, x = np.argwhere(image.ids)[0]
    assert showing(town).pick((x, y), (64, 64)).id == image.ids[y, x]
    assert screen.render(showing(town)).stats.instance_bytes == 0
    walls.update((0, 4, 0), rows=0)
    image = screen.render(showing(town))
    assert image.stats.instance_bytes == 80
    assert_alike(image, render_fresh(showing(house)))


def test_models_out_of_view_are_not_laid_out(screen):
    model = sm.Model([(sm.Mesh.box(0.2), (n % 5, 0, n // 5 / 4)) for n in range(40)])
    frame = sm.Frame(NEAR)
    for x in range(500):
        frame.draw(model, (100 * x, 0, 0))
    image = screen.render(frame)
    assert (image.stats.instances, image.stats.culled) == (40, 499 * 40)
    assert image.stats.instance_bytes <= 500 * 16 + 40 * 80
    assert_alike(image, render_fresh(showing(model)))


def test_too_many_copies_of_a_model_are_refused_at_once():
    model, scene = sm.Model([sm.Mesh.box()] * 200), sm.Scene()
    with pytest.raises(sm.LimitError, match="400,000,000 instances"):
        scene.add_many(model, np.zeros((2_000_000, 3), np.float32))
    assert not scene.bounds.any()


@pytest.mark.parametrize("in_scene", [False, True])
def test_a_world_past_the_limits_draws_if_what_is_in_view_fits(in_scene):
    meshes = [sm.Mesh.box(material=sm.Material(texture=np.ones((2, 2, 3)))) for _ in range(300)]
    scene = sm.Scene()
    for number, mesh in enumerate(meshes):
        scene.add(mesh, (5 * number, 0, 0))

    def frame_at(x, height=20):
        frame = sm.Frame(sm.Camera((x, height, 1), (x, 0, 0)))
        for number, mesh in enumerate(() if in_scene else meshes):
            frame.draw(mesh, (5 * number, 0, 0))
        if in_scene:
            frame.draw(scene)
        return frame

    with sm.Offscreen(64, 64, limits=sm.Limits(meshes=20)) as screen:
        for x in (0, 700, 1400, 0):
            image = screen.render(frame_at(x))
            assert image.stats.resident_meshes <= 20
            assert_same(image, render_fresh(frame_at(x)))
        with pytest.raises(sm.LimitError, match="meshes"):
            screen.render(frame_at(700, height=500))
        assert_same(screen.render(frame_at(300)), render_fresh(frame_at(300)))
    assert render_fresh(frame_at(0)).stats.mesh_uploads == 300


@pytest.mark.parametrize("as_model", [False, True])
def test_occlusion_needs_no_scene(as_model):
    ball, frame = sm.Mesh.sphere(0.4, segments=64), sm.Frame(sm.Camera((0, 0, 9), (0, 0, 0)))
    parts = [(ball, (n % 7 - 3, n // 7 - 3, -3)) for n in range(49)] + [
        (sm.Mesh.box((40, 40, 1)), (0, 0, 0))
    ]
    for part in [(sm.Model(parts), (0, 0, 0))] if as_model else parts:
        frame.draw(*part)
    stats = render_fresh(frame).stats
    assert (stats.triangles, stats.culled) == (12, 49)


def test_render_targets_are_bounded_and_shadow_atlases_shared(screen):
    def targets():
        return [r for r in screen._renderer.host.resources.held.values() if isinstance(r, Target)]

    for step in range(24):
        screen.render(sm.Frame(), size=(1900 + step, 1080))
    assert sum(8 * target.size[0] * target.size[1] for target in targets()) < 290e6
    frame, box = (
        sm.Frame(lighting=sm.Lighting(sun=sm.Sun((1, -2, 0), shadows=True), quality="low")),
        sm.Mesh.box(),
    )
    alone = []
    for number in range(8):
        alone.append(sm.Frame(sm.Camera((0, 5, 3), (0, 0, 0)), lighting=frame.lighting))
        frame.begin_pass(
            camera=alone[-1].camera, viewport=(number % 4 * 16, number // 4 * 16, 16, 16)
        )
        for each in (frame, alone[-1]):
            each.draw(box, (0, -1, 0), scale=(9, 0.1, 9))
            each.draw(box, (number / 4 - 1, 0, 0))
    for _ in range(2):
        color = screen.render(frame).color
        assert sum(target.size == (1024, 1024) for target in targets()) == 4
        for number in (0, 4, 7):
            y, x = number // 4 * 16, number % 4 * 16
            expected = render_fresh(alone[number], (16, 16)).color
            np.testing.assert_allclose(color[y : y + 16, x : x + 16], expected, atol=1)


def test_long_runs_of_indices_are_drawn_in_several_calls(monkeypatch):
    frame = sm.Frame(ABOVE)
    for x in (-20, 0, 20):
        frame.draw(sm.Mesh.sphere(9), (x, 0, abs(x)))
    frame.draw_many(sm.Mesh.torus(5, 2), [(x, 9, 30) for x in range(-40, 40, 4)])
    whole = render_fresh(frame)
    monkeypatch.setattr(script, "MOST_INDICES", 999)
    cut = render_fresh(frame)
    assert cut.stats.draw_calls > whole.stats.draw_calls
    assert_same(cut, whole)

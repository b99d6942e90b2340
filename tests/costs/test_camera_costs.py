"""What a moving camera costs while the world stands still."""

import numpy as np
import pytest
from pictures import assert_same, render_fresh, rocks

import stillmesh as sm
from stillmesh.planning.passes import order


def test_an_orbit_keeps_its_batches_and_its_pictures_have_no_history(screen, monkeypatch):
    made, make = [], order.make_batches
    monkeypatch.setattr(order, "make_batches", lambda *a, **k: made.append(1) or make(*a, **k))
    random, scene = np.random.default_rng(0), sm.Scene()
    for rock in rocks(20, random):
        place = random.uniform(-3, 3, 3)
        for color in ("red", "blue"):  # twins tie in depth, so any change of order shows
            scene.add(rock, place, color=color)
    for step in range(60):
        frame = sm.Frame(
            sm.Camera((20 * np.sin(step / 200), 8, 20 * np.cos(step / 200)), (0, 0, 0))
        )
        frame.draw(scene)
        image = screen.render(frame)
    assert len(made) <= 6
    assert_same(image, render_fresh(frame))


def assert_no_history(screen, cameras, *drawn):
    for camera in cameras:
        frame = sm.Frame(camera)
        frame.draw(*drawn)
        image = screen.render(frame)
    assert_same(image, render_fresh(frame))


@pytest.mark.parametrize("start", [1000, 5000])
def test_a_placed_scene_follows_a_camera_far_from_zero(screen, start):
    scene = sm.Scene()
    scene.add(sm.Mesh.box((40, 40, 40), color="red"))
    cameras = [sm.Camera((start + x, 0, 300), (start + x, 0, 0)) for x in (0, 1, 2, 40)]
    assert_no_history(screen, cameras, scene, (start + 20, 0, 0))


def test_a_cloud_is_thinned_again_for_a_camera_that_has_moved(screen):
    points = np.random.default_rng(0).uniform((-50, -5, 0), (50, 5, 0.1), (100_000, 3))
    cameras = [sm.Camera((x, 0, 10), (x, 0, 0)) for x in (-30, -29, -28, 30)]
    assert_no_history(screen, cameras, sm.Points(points))


def test_a_walk_draws_its_shadow_maps_only_now_and_then(screen):
    scene, lighting = sm.Scene(), sm.Lighting(sun=sm.Sun((1, -2, 1), shadows=True), quality="low")
    scene.add_many(sm.Mesh.box(), np.indices((20, 1, 20)).reshape(3, -1).T * 6.0 - (57, 0, 57))
    calls = []
    for step in range(40):
        camera = sm.Camera((0, 1.7, -step / 40), (0, 1.6, -1 - step / 40))
        frame = sm.Frame(camera, lighting=lighting)
        frame.draw(scene)
        image = screen.render(frame)
        calls.append(image.stats.draw_calls)
    assert calls[0] > 1 and calls.count(1) >= 34
    assert_same(image, render_fresh(frame))

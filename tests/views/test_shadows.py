"""Shadows in a batch are those of single renders, and cost no pass for each view."""

import numpy as np
import pytest
from view_fixtures import arm, assert_views

import stillmesh as sm

LIGHTING = sm.Lighting(sun=sm.Sun((-0.6, -1, 0.2), shadows=True), quality="low")
CAMERA = sm.Camera((2, 3, 5), (0, 0, 0), fov=45)
ANGLES = np.random.default_rng(0).uniform(0, 3, (12, 2))
POST = sm.Mesh.box((0.3, 2, 0.3))


def stage(floor, post=(2, 0.5, 0)):
    frame = sm.Frame(CAMERA, lighting=LIGHTING)
    frame.draw(floor, (0, -0.5, 0))
    frame.draw(POST, post)
    return frame


def singles_of(model, floor, **options):
    frames = [stage(floor, **options) for _ in ANGLES]
    for frame, angles in zip(frames, ANGLES, strict=True):
        frame.draw(model.pose(joints=angles))
    return frames


@pytest.mark.parametrize("side", [12, 200], ids=["one cascade", "several"])
@pytest.mark.parametrize("as_frames", [False, True])
def test_views_share_an_atlas_and_keep_their_own_shadows(screen, side, as_frames, driver_profile):
    model, floor = arm(), sm.Mesh.plane(side)
    singles, frame = singles_of(model, floor), stage(floor)
    frame.draw_many(model, joints=ANGLES, views=range(len(ANGLES)))

    first, images = (screen.render_many(singles if as_frames else frame) for _ in range(2))

    assert_views(images, [screen.render(each) for each in singles], edges=0.001)
    assert images.stats.draw_calls < min(first.stats.draw_calls, len(ANGLES))


def test_a_shared_caster_that_moves_takes_its_shadow_along(screen):
    model, floor = arm(), sm.Mesh.plane(12)
    screen.render_many(singles_of(model, floor))
    moved = singles_of(model, floor, post=(1.5, 0.5, 1.5))

    assert_views(screen.render_many(moved), [screen.render(each) for each in moved], edges=0.001)


@pytest.mark.parametrize("side", [8, 200], ids=["shared", "each alone"])
def test_cameras_of_their_own_see_the_shadows_that_they_would_alone(screen, side):
    singles = singles_of(arm(), sm.Mesh.plane(side))[:4]
    cameras = [sm.Camera((x, 3, 5), (0, 0, 0)) for x in (-3, -1, 1, 3)]

    images = screen.render_many(singles, cameras)

    assert_views(images, list(map(screen.render, singles, cameras)), edges=0.001)


def test_a_caster_out_of_sight_shades_its_own_view_alone(screen):
    sun = sm.Sun((0, -1, 0), shadows=True)
    frame = sm.Frame(sm.Camera((0, 1, 4), (0, 0, 0)), lighting=sm.Lighting(sun=sun))
    frame.draw(sm.Mesh.plane(6))
    frame.draw_many(sm.Mesh.box(), [(0, 9, 0), (2, 9, 0)], views=[1, 2])

    below = screen.render_many(frame).color[:, 32, 32, 0].astype(int)

    assert below[0] == below[2] > below[1] + 50


def test_a_shared_chain_casts_the_level_that_each_camera_sees(screen):
    lod = sm.Lod([sm.Mesh.box(2), sm.Mesh.box(0.5)], [7], hysteresis=0)
    frame = stage(sm.Mesh.plane(8))
    frame.draw(lod, (0, 1, 0))
    cameras = [sm.Camera((0, 4, z), (0, 0, 0)) for z in (5, 8)]

    images = screen.render_many(frame, cameras)

    assert_views(images, [screen.render(frame, each) for each in cameras], edges=0.001)

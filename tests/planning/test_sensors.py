"""Depth, ids and normals are measurements: metric, exact, and blind to what only colour shows."""

import numpy as np
import pytest
import ray_caster as rc

import stillmesh as sm

SIZE = (64, 48)
ALL = {"depth": True, "ids": True, "normals": True}
FRONT = sm.Camera((0, 0, 5), (0, 0, 0))
K = np.array([[70.0, 0, 25.3], [0, 52.0, 30.1], [0, 0, 1]])
POSE = rc.look_at(np.array([1.0, 2.0, 6.0]), (0.3, 0, 0), (0.2, 1, 0))
CAMERAS = {
    "perspective": sm.Camera((3, 2, 5), (0, 0, 0), fov=40),
    "orthographic": sm.Camera.orthographic((3, 2, 5), (0, 0, 0), height=4),
    "intrinsics": sm.Camera.from_intrinsics(K, SIZE, POSE),
}
BIG_IDS = (2**24 + 1, 2**24 + 2, 2**32 - 1)


@pytest.fixture(scope="module")
def sensor():
    with sm.Offscreen(*SIZE) as screen:
        yield screen


@pytest.fixture(scope="module")
def smooth_sensor():
    with sm.Offscreen(*SIZE, samples=4) as screen:
        yield screen


def wall(camera=None):
    """The plane z = 0, facing +Z."""
    frame = sm.Frame(camera)
    frame.draw(sm.Mesh.plane(60), rotation=sm.rotation((1, 0, 0), 90), id=3)
    return frame


def crossing_boxes():
    frame, beam = sm.Frame(CAMERAS["perspective"]), sm.Mesh.box((3.5, 0.7, 0.7), color="orange")
    for id, axis in zip(BIG_IDS, [(0, 1, 0), (0, 0, 1), (1, -1, -2)], strict=True):
        frame.draw(beam, rotation=sm.rotation(axis, 50), id=id)
    return frame


def assert_same_measurements(first, second):
    assert first.ids.any()
    for name in ALL:
        assert np.array_equal(getattr(first, name), getattr(second, name)), name


@pytest.mark.parametrize("camera", [FRONT, sm.Camera.orthographic((0, 0, 5), (0, 0, 0), height=3)])
def test_a_plane_five_metres_away_has_depth_five(sensor, camera):
    image = sensor.render(wall(camera), **ALL)

    assert np.abs(image.depth - 5).max() < 0.001
    assert (image.ids == 3).all()
    assert np.abs(image.normals - (0, 0, 1)).max() < 0.005


def test_channels_have_their_types_and_their_values_for_nothing(sensor):
    image = sensor.render(crossing_boxes(), **ALL)

    assert (image.depth.dtype, image.depth.shape) == (np.float32, (48, 64))
    assert (image.ids.dtype, image.ids.shape) == (np.uint32, (48, 64))
    assert image.normals.shape == (48, 64, 3)
    empty = image.ids == 0
    assert 0 < empty.mean() < 1
    assert np.array_equal(np.isposinf(image.depth), empty)
    assert not image.normals[empty].any()


@pytest.mark.parametrize("name", ALL)
def test_one_channel_alone_is_the_same_and_the_others_are_none(sensor, name):
    frame = crossing_boxes()

    alone, together = sensor.render(frame, **{name: True}), sensor.render(frame, **ALL)

    assert np.array_equal(getattr(alone, name), getattr(together, name))
    assert all(getattr(alone, other) is None for other in ALL if other != name)
    assert np.array_equal(alone.color, sensor.render(frame).color)


@pytest.mark.parametrize("zoom", [1, 2])
def test_off_centre_intrinsics_see_a_tilted_plane_through_opencv_pixel_centres(sensor, zoom):
    size = (SIZE[0] * zoom, SIZE[1] * zoom)
    pixels = (rc.pixel_grid(size) + 0.5) / zoom - 0.5
    origins, directions = rc.pinhole_rays(K, POSE, pixels)
    expected = (-origins[:, 2] / directions[:, 2]).reshape(size[::-1])

    image = sensor.render(wall(), CAMERAS["intrinsics"], size=size, depth=True)

    assert np.abs(np.diff(expected, axis=0)).min() / 2 > 0.001  # half a pixel off would show
    assert np.abs(image.depth - expected).max() < 0.001


def test_antialiasing_smooths_the_colour_and_leaves_ids_exact(sensor, smooth_sensor):
    frame = crossing_boxes()

    sharp, smooth = sensor.render(frame, **ALL), smooth_sensor.render(frame, **ALL)

    assert np.unique(smooth.ids).tolist() == [0, *BIG_IDS]
    assert not np.array_equal(sharp.color, smooth.color)
    assert_same_measurements(sharp, smooth)


def test_a_hud_lines_and_points_change_only_the_colour(sensor):
    frame = crossing_boxes()
    bare = sensor.render(frame, **ALL)
    frame.rect((10, 10), (40, 20), "red")
    frame.circle((32, 24), 9, "blue")
    frame.text("HUD", (2, 2))

    with_hud, hud_left_out = sensor.render(frame, **ALL), sensor.render(frame, overlays=False)
    frame.lines([(-3, 1, 2), (3, 1, 2)], "lime", width=5)
    frame.points([(1.5, 1, 2.5)], "lime", size=12)
    with_strokes = sensor.render(frame, overlays=False, **ALL)

    assert with_hud.color[12, 48, :3].tolist() == [255, 0, 0]
    assert np.array_equal(hud_left_out.color, bare.color)
    assert with_strokes.color[24, 32, :3].tolist() == [0, 255, 0]
    assert_same_measurements(bare, with_hud)
    assert_same_measurements(bare, with_strokes)


def test_a_device_that_does_not_exist_is_an_error_that_lists_the_real_ones():
    devices = sm.devices()

    with pytest.raises(sm.DeviceError) as raised:
        sm.Offscreen(*SIZE, device=len(devices) + 7)

    assert devices and all(device.name in str(raised.value) for device in devices)


def test_project_is_opencvs_projection():
    points = np.random.default_rng(0).uniform(-1, 1, (20, 3))
    inside = (points @ POSE[:3, :3].T + POSE[:3, 3]) @ K.T

    assert CAMERAS["intrinsics"].project(points, SIZE) == pytest.approx(
        inside[:, :2] / inside[:, 2:]
    )


def test_project_by_hand():
    camera = sm.Camera((0, 0, 5), (0, 0, 0), fov=90)

    pixels = camera.project([(0, 0, 0), (5, 5, 0), (0, 0, 6)], SIZE)

    assert pixels[:2] == pytest.approx(np.array([[31.5, 23.5], [55.5, -0.5]]))
    assert np.isnan(pixels[2]).all()


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_depth_along_rays_rebuilds_the_surface_and_projects_back(sensor, camera):
    frame = sm.Frame(camera)
    frame.draw(sm.Mesh.box(2))
    depth = sensor.render(frame, depth=True).depth.ravel()
    pixels, depth = rc.pixel_grid(SIZE)[depth < np.inf], depth[depth < np.inf]

    origins, directions = camera.ray(pixels, SIZE)
    forward = rc.unit(np.subtract(camera.target, camera.position))
    points = origins + directions * (depth / (directions @ forward))[:, None]

    assert len(points) > 300
    assert np.linalg.norm(directions, axis=1) == pytest.approx(1)
    assert np.abs(points).max(axis=1) == pytest.approx(1, abs=0.001)
    assert camera.project(points, SIZE) == pytest.approx(pixels, abs=1e-6)


def test_size_gives_what_a_screen_of_that_size_gives_and_only_once(sensor):
    frame = crossing_boxes()
    with sm.Offscreen(91, 33) as other:
        expected = other.render(frame, **ALL)

    resized, after = sensor.render(frame, size=(91, 33), **ALL), sensor.render(frame)

    assert np.array_equal(resized.color, expected.color)
    assert_same_measurements(resized, expected)
    assert after.color.shape == (48, 64, 4)


def test_several_cameras_on_one_frame_upload_nothing_twice(sensor):
    scene, random = sm.Scene(), np.random.default_rng(1)
    crate = sm.Mesh.box(0.2, material=sm.Material(texture=random.random((8, 8, 3))))
    scene.add_many(crate, random.uniform(-1, 1, (2000, 3)), ids=np.arange(1, 2001))
    frame = sm.Frame()
    frame.draw(scene)
    frame.draw_many(sm.Mesh.sphere(0.1), random.uniform(-1, 1, (2000, 3)), ids=5000)

    first, *others = (sensor.render(frame, camera, **ALL) for camera in CAMERAS.values())

    assert first.stats.geometry_bytes > 0 and first.stats.texture_bytes > 0
    for image in others:
        assert image.ids.max() == 5000 and not np.array_equal(image.ids, first.ids)
        assert (image.stats.geometry_bytes, image.stats.texture_bytes) == (0, 0)
        # Each camera sends the numbers of the instances that it sees, but no placement.
        assert image.stats.instance_bytes <= 4 * 4000 + 1024 < first.stats.instance_bytes


def test_opaque_surfaces_are_drawn_once_for_colour_and_sensors(screen):
    frame = sm.Frame(sm.Camera((1, 2, 4), (0, 0, 0)))
    frame.draw(sm.Mesh.torus(), id=3)
    plain = screen.render(frame)

    once = screen.render(frame, depth=True, ids=True, normals=True)
    frame.rect((-9, -9), (1, 1))
    twice = screen.render(frame, depth=True, ids=True, normals=True)

    assert once.stats.draw_calls == plain.stats.draw_calls == 1 < twice.stats.draw_calls
    assert np.array_equal(once.color, plain.color) and once.ids.any()
    for name in ("color", "depth", "ids", "normals"):
        assert np.array_equal(getattr(once, name), getattr(twice, name))

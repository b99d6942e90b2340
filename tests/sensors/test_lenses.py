import pickle

import cv2
import numpy as np
import pytest
import ray_caster
from lens_fixtures import CALIBRATIONS, PINHOLE, POSE, SIZE, lens, neighbourhood, ring_of_things

import stillmesh as sm

LENSES = [*CALIBRATIONS, "panorama"]
PIXELS = ray_caster.pixel_grid(SIZE)


@pytest.fixture(scope="module")
def wide_screen():
    with sm.Offscreen(*SIZE) as opened:
        yield opened


@pytest.mark.parametrize("name", CALIBRATIONS)
def test_project_agrees_with_opencv(name):
    (matrix, distortion, fisheye), camera = CALIBRATIONS[name], lens(name)
    inside = np.random.default_rng(0).uniform((-0.7, -0.5, 1), (0.7, 0.5, 1), (500, 3))
    inside *= (9, 9, 2) if fisheye else 3
    points = (inside - POSE[:3, 3]) @ POSE[:3, :3]
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    turn = cv2.Rodrigues(POSE[:3, :3])[0]

    expected = project(points[None], turn, POSE[:3, 3].copy(), matrix, np.array(distortion))[0]

    assert abs(camera.project(points, SIZE) - expected.reshape(-1, 2)).max() < 1e-6


@pytest.mark.parametrize("name", LENSES)
def test_ray_undoes_project_at_any_size(name):
    camera = pickle.loads(pickle.dumps(lens(name)))
    for size, pixels in ((SIZE, PIXELS), ((400, 300), 2 * PIXELS)):
        origins, directions = camera.ray(pixels, size)
        assert abs(camera.project(origins + 3 * directions, size) - pixels).max() < 1e-4


def test_a_fisheye_sees_behind_itself_and_a_panorama_all_round():
    assert (lens("fisheye").ray(PIXELS, SIZE)[1] @ POSE[2, :3]).min() < -0.5
    camera = sm.Camera.panorama((0, 0, 0), (0, 0, -1))
    pixels = camera.project([(0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, -1)], (360, 180))
    assert np.allclose(pixels + 0.5, [(180, 90), (270, 90), (90, 90), (180, 45)])


@pytest.mark.parametrize("name", LENSES)
def test_every_image_agrees_with_rays(name, driver_profile):
    (frame, solids), camera = ring_of_things(lighting=sm.UNLIT, background="black"), lens(name)
    origins, directions = camera.ray(PIXELS, SIZE)
    seen = ray_caster.cast(solids, origins, directions)
    ids, distances = seen.id.reshape(SIZE[::-1]), seen.depth.reshape(SIZE[::-1])
    along = 1 if name in ("fisheye", "panorama") else (directions @ POSE[2, :3]).reshape(ids.shape)

    with sm.Offscreen(*SIZE) as screen:
        image = screen.render(frame, camera, depth=True, ids=True, normals=True)

    assert (image.ids != ids).mean() < 0.01
    assert (neighbourhood(ids) == image.ids).any(axis=0).mean() > 0.9995
    assert (abs(image.color[..., 0] - 20.0 * image.ids) <= 1).all()  # to the very pixel
    hit = (image.ids == ids) & (ids > 0)
    error = abs(image.depth[hit] / (distances * along)[hit] - 1)
    assert np.median(error) < 1e-5 and (error < 1e-3).mean() > 0.99
    assert (np.isinf(image.depth) == (image.ids == 0)).all()
    assert ((image.normals * seen.normal.reshape(*ids.shape, 3)).sum(2)[hit] > 0.999).mean() > 0.98
    assert np.median(abs(image.points()[image.ids == 1][:, 1])) < 1e-5
    for row, column in np.argwhere(hit)[::997].tolist():
        picked = frame.pick((column, row), SIZE, camera)
        assert picked.id == ids[row, column]
        assert picked.distance == pytest.approx(distances[row, column], rel=1e-5)


@pytest.mark.parametrize("name", ["four", "fisheye", "panorama"])
def test_points_and_lines_are_picked_where_they_bend_and_behind_the_camera(wide_screen, name):
    frame, camera = sm.Frame(), lens(name)
    frame.draw(sm.Lines([(-9, 2.2, -2), (9, 2.2, -2), (2, 0, -9), (2, 0, 9)], width=9), id=1)
    frame.draw(sm.Points([(0, 0.5, -3), (-3, 1.5, 1.2), (-1, 1, 4)], size=16), id=2)

    ids = wide_screen.render(frame, camera, ids=True).ids

    around = neighbourhood(ids)
    is_plain = (around == ids).all(axis=0)
    is_beside = (neighbourhood(around.max(axis=0)) > 0).any(axis=0)
    for id in (0, 1, 2):
        places = np.argwhere(is_plain & is_beside & (ids == id))
        assert len(places) > 20
        for row, column in places[:: len(places) // 20].tolist():
            hit = frame.pick((column, row), SIZE, camera)
            assert (hit.id if hit else 0) == id


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("name", ["four", "eight", "fisheye", "panorama"])
def test_markers_are_drawn_where_they_project(name, samples):
    camera, frame = lens(name), sm.Frame(lighting=sm.UNLIT, background="black")
    places = np.mgrid[20:190:23, 35:120:20].reshape(2, -1).T + np.array([0.3, 0.6])
    centres = camera.ray(places, SIZE)[1] * 5 + camera.position
    step = np.linalg.norm(camera.ray(places + 1, SIZE)[1] * 5 + camera.position - centres, axis=1)
    frame.draw_many(sm.Mesh.sphere(1), centres, scales=2.5 * step[:, None] * np.ones(3))

    with sm.Offscreen(*SIZE, samples=samples) as screen:
        light = ray_caster.decode(screen.render(frame, camera).color[..., 0] / 255).ravel()

    for place in places:
        weights = light * (abs(PIXELS - place).max(axis=1) < 9)
        assert np.hypot(*(weights @ PIXELS / weights.sum() - place)) < 0.5


@pytest.mark.parametrize("samples", [1, 4])
def test_the_centre_is_as_sharp_as_a_pinholes(samples):
    frame, places = sm.Frame(lighting=sm.UNLIT, background="black"), np.arange(-1, 1, 0.083)
    frame.draw_many(sm.Mesh.box((0.04, 3, 0.001)), places[:, None] * (1, 0, 0) + (0, 0, 3))

    def contrast(**options):
        camera = sm.Camera.from_intrinsics(PINHOLE, SIZE, np.eye(4), **options)
        return ray_caster.decode(screen.render(frame, camera).color[60:90, 70:130, 0] / 255).std()

    with sm.Offscreen(*SIZE, samples=samples) as screen:
        least = 0.93 * contrast()
        assert contrast(distortion=[-0.2, 0.05, 0, 0]) > least and contrast(fisheye=True) > least


@pytest.mark.parametrize("follows", [False, True])
def test_light_and_shadow_have_no_seams(wide_screen, follows):
    """Turning a panorama about its axis moves the seams of its faces, and shifts its picture."""
    sun = sm.Sun((0, -1, 0) if follows else (-1, -1, -0.4), shadows=True, follows_camera=follows)
    lamp = sm.PointLight((0, 3, 0), intensity=3, shadows=True)
    frame, _ = ring_of_things(lighting=sm.Lighting(sun=sun, lights=[lamp], bloom=0.5))
    frame.draw(sm.Mesh.sphere(0.2, material=sm.Material(emissive=(1, 1, 1))), (2, 2, -2.1))

    ahead, turned = (
        wide_screen.render(frame, sm.Camera.panorama((0, 1, 0), target), size=(256, 128)).color
        for target in ((0, 1, -1), (0.5**0.5, 1, -(0.5**0.5)))
    )

    error = abs(np.roll(turned, 32, axis=1).astype(int) - ahead).max(axis=2)
    assert np.median(error) <= 1 and (error > 12).mean() < 0.03


def test_a_fisheyes_near_and_far_are_along_the_ray(wide_screen):
    (frame, solids), camera = ring_of_things(), lens("fisheye", near=2, far=5)
    expected = ray_caster.cast(solids, *camera.ray(PIXELS, SIZE), near=2, far=5).id

    image = wide_screen.render(frame, camera, depth=True, ids=True)

    assert (image.ids.ravel() != expected).mean() < 0.015
    assert 2 <= image.depth.min() < 2.05 and 4.9 < image.depth[image.ids > 0].max() <= 5


def test_outside_a_fisheyes_circle_there_is_only_background(wide_screen):
    camera = sm.Camera.from_intrinsics(
        [[20, 0, 99], [0, 20, 74], [0, 0, 1]], SIZE, POSE, fisheye=True
    )
    frame, _ = ring_of_things(background="blue")

    image = wide_screen.render(frame, camera, depth=True)

    assert (image.color[:, :30] == (0, 0, 255, 255)).all() and np.isinf(image.depth[:, :30]).all()
    assert np.isnan(camera.ray((0, 0), SIZE)[1]).all() and frame.pick((0, 0), SIZE, camera) is None


def test_a_still_lens_sends_nothing_and_a_changed_frame_is_never_stale(wide_screen):
    sunny = sm.Lighting(sun=sm.Sun((-1, -1, -0.4), shadows=True))
    frame, _ = ring_of_things(lighting=sunny)
    for name in ("fisheye", "four", "pinhole", "panorama", "fisheye"):
        wide_screen.render(frame, lens(name))
        stats = wide_screen.render(frame, lens(name)).stats
        assert stats.geometry_bytes == stats.instance_bytes == 0
        frame.draw(sm.Mesh.box(), (len(name) - 6, 3, 1))
        with sm.Offscreen(*SIZE) as fresh:
            expected = fresh.render(frame, lens(name)).color
        assert (wide_screen.render(frame, lens(name)).color == expected).all()


def test_passes_text_and_a_pictured_background_go_with_a_lens(wide_screen):
    backdrop = sm.Texture(np.array([[[255, 0, 0], [0, 255, 0]]], np.uint8), filter="nearest")
    frame, _ = ring_of_things(camera=lens("fisheye"), background=backdrop)
    alone = wide_screen.render(frame, ids=True)
    frame.begin_pass(camera=sm.Camera((0, 0, 2), (0, 0, 0)), viewport=(150, -10, 60, 60))
    frame.draw(sm.Mesh.sphere(0.5), id=77)
    frame.rect((0, 140), (10, 10), "yellow")

    image = wide_screen.render(frame, ids=True)

    assert image.color[0, [60, 140], :3].tolist() == [[255, 0, 0], [0, 255, 0]]
    assert image.boxes()[77] == (167, 7, 193, 33)
    assert (image.ids == alone.ids)[image.ids != 77].all()
    assert (image.color == alone.color)[:140][image.ids[:140] != 77].all()
    assert image.color[145, 5].tolist() == [255, 255, 0, 255]


def test_a_batch_has_each_views_own_lens(wide_screen):
    frame, _ = ring_of_things()
    cameras = [lens(name) for name in ("pinhole", "four", "fisheye")]
    poses = np.array([POSE, ray_caster.look_at((0, 2, 0), (3, 0, 1), (0, 1, 0))])
    for images, own in (
        (wide_screen.render_many(frame, cameras, depth=True), cameras),
        (
            wide_screen.render_many(frame, cameras[2], world_to_camera=poses, depth=True),
            [lens("fisheye", pose) for pose in poses],
        ),
    ):
        for image, camera in zip(images, own, strict=True):
            alone = wide_screen.render(frame, camera, depth=True)
            assert (image.color != alone.color).any(axis=2).mean() < 0.002
            assert (
                np.isclose(image.points(), alone.points(), atol=1e-3, equal_nan=True).mean() > 0.998
            )


def test_intrinsics_and_pose_make_the_same_camera_again():
    camera, points = sm.Camera((1, 2, 3), (0, 1, 0), fov=50), np.eye(3)
    again = sm.Camera.from_intrinsics(camera.intrinsics(SIZE), SIZE, camera.world_to_camera)
    assert np.allclose(again.project(points, SIZE), camera.project(points, SIZE))
    skewed = PINHOLE + np.eye(3, k=1) * [[2], [0], [0]]
    calibrated = sm.Camera.from_intrinsics(skewed, SIZE, POSE, distortion=[[0.1, 0, 0, 0, 0]])
    assert np.allclose(calibrated.intrinsics(SIZE), skewed)
    assert np.allclose(calibrated.world_to_camera, POSE)
    for name in ("orthographic", "panorama"):
        with pytest.raises(ValueError, match="no camera matrix"):
            lens(name).intrinsics(SIZE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distortion": [0.1] * 3}, r"shape \(3,\), expected 4, 5 or 8"),
        ({"distortion": [0.0] * 14}, "without thin prism"),
        ({"distortion": [0.0] * 5, "fisheye": True}, "4 for a fisheye"),
        ({"distortion": [-0.6, 0, 0, 0]}, "folds over inside the picture.*calibrate again"),
        ({"distortion": [0, 0, 0.4, 0]}, "folds over"),
        ({"distortion": [-0.6, 0, 0, 0], "fisheye": True}, "folds over"),
        ({"distortion": [np.nan, 0, 0, 0]}, "distortion"),
    ],
)
def test_a_bad_calibration_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        sm.Camera.from_intrinsics(PINHOLE, SIZE, POSE, **options)

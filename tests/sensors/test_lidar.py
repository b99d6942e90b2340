import numpy as np
import pytest
import ray_caster
from lens_fixtures import POSE, ring_of_things

import stillmesh as sm

PLACE = np.linalg.inv(POSE)


def spinning(rings, columns):
    up, around = np.meshgrid(
        np.radians(np.linspace(-25, 15, rings)),
        np.arange(columns) * 2 * np.pi / columns,
        indexing="ij",
    )
    return np.stack([np.cos(up) * np.sin(around), -np.sin(up), np.cos(up) * np.cos(around)], axis=2)


@pytest.mark.parametrize(
    ("directions", "matrix"),
    [
        (spinning(32, 512), PLACE),
        (spinning(1, 720), PLACE @ np.diag([2, -1, 3, 1])),
        (np.random.default_rng(0).normal(size=(9000, 3)), PLACE),
        (np.array([0.1, 0.3, 1]), PLACE),
    ],
    ids=["spinning", "scaled ring", "scattered", "one beam"],
)
def test_a_scan_matches_exact_rays_and_has_no_points_in_mid_air(driver_profile, directions, matrix):
    frame, solids = ring_of_things()
    rays = ray_caster.unit(directions.reshape(-1, 3) @ matrix[:3, :3].T)
    seen = ray_caster.cast(solids, np.tile(matrix[:3, 3], (len(rays), 1)), rays)

    with sm.Offscreen(8, 8) as own:
        scan = own.scan(frame, matrix, directions)

    assert scan.distances.shape == scan.ids.shape == directions.shape[:-1]
    distances, ids, points = scan.distances.ravel(), scan.ids.ravel(), scan.points.reshape(-1, 3)
    assert (ids != seen.id).mean() < 0.005
    hit = (ids == seen.id) & (ids > 0)
    assert (abs(distances[hit] / seen.depth[hit] - 1) < 0.001).mean() > 0.997
    assert np.isinf(distances[ids == 0]).all() and np.isnan(points[ids == 0]).all()
    for solid in solids:  # each point lies on what it names, even beside an edge
        local = (points[ids == solid.id] - solid.matrix[:3, 3]) @ solid.matrix[:3, :3]
        away = abs(local[:, 1]) if solid.id == 1 else abs(abs(local).max(axis=1) - 0.75)
        assert (away / distances[ids == solid.id]).max(initial=0) < 0.005


def test_a_lidar_sees_what_depth_sees(screen):
    frame, wall = sm.Frame(sm.Camera((0, 0, 9), (0, 0, 0))), sm.Mesh.box((4, 4, 0.1))
    frame.draw(wall, (0, 0, 1), material=sm.Material(blend="add"), id=1)
    frame.lines([(-1, 0, 2), (1, 0, 2)], width=9)
    frame.draw(wall, (0, 0, 3), color=(1, 1, 1, 0.5), id=3)
    frame.begin_pass(camera=sm.Camera((5, 0, 0), (0, 0, 0)), viewport=(0, 0, 9, 9))
    frame.draw(wall, (0, 0, 0.5), id=4)

    scan = screen.scan(frame, np.eye(4), [(0, 0, 2), (0, 0, -1)])

    assert scan.ids.tolist() == [3, 0] and scan.distances[0] == pytest.approx(2.95)
    assert np.isinf(screen.scan(sm.Frame(), np.eye(4), np.eye(3)).distances).all()


def test_survey_coordinates_stay_exact(screen):
    far, frame, matrix = np.array([5e5, 30, 4e6]), sm.Frame(), np.eye(4)
    frame.draw(sm.Mesh.plane(50), far)
    matrix[:3, 3] = far + np.array([0.3, 2, 0.1])

    scan = screen.scan(frame, matrix, spinning(4, 90)[:2] * (1, -1, 1))

    assert abs(scan.points[..., 1] - 30).max() < 0.001


@pytest.mark.parametrize(
    ("matrix", "directions", "message"),
    [
        (np.eye(4), [(1, 0, 0), (0, 0, 0)], r"directions\[1\] is zero.*Leave that beam out"),
        (np.eye(4), np.zeros((0, 3)), "at least one beam"),
        (np.eye(4), [(1, 0)], r"expected \(\.\.\., 3\)"),
        (np.eye(4), [(np.nan, 0, 1)], "directions"),
        (np.eye(3), [(1, 0, 0)], r"expected \(4, 4\)"),
        (PLACE.T, [(1, 0, 0)], "transpose it"),
    ],
)
def test_bad_beams_are_refused(screen, matrix, directions, message):
    with pytest.raises(ValueError, match=message):
        screen.scan(sm.Frame(), matrix, directions)

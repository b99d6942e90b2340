import numpy as np
import pytest
from lens_fixtures import SIZE, lens, ring_of_things

import stillmesh as sm


def test_boxes_hold_exactly_each_ids_pixels():
    ids = np.random.default_rng(0).integers(0, 300, (30, 40)).astype(np.uint32) * 14_000_000
    image = sm.Image(color=np.zeros((30, 40, 4), np.uint8), ids=ids, stats=sm.Stats())

    boxes = image.boxes()

    assert list(boxes) == np.unique(ids)[1:].tolist()
    for id, box in boxes.items():
        rows, columns = np.nonzero(ids == id)
        assert box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


@pytest.mark.parametrize("name", ["pinhole", "orthographic"])
def test_points_project_to_their_own_pixels_alone_and_in_a_batch(screen, name):
    (frame, _), camera = ring_of_things(), lens(name)
    batch = screen.render_many(frame, camera, count=3, size=SIZE, depth=True, ids=True)

    for image in (screen.render(frame, camera, size=SIZE, depth=True, ids=True), batch[1:][-1]):
        points, (rows, columns) = image.points(), np.nonzero(image.ids)
        assert np.isnan(points[image.ids == 0]).all()
        assert abs(points[image.ids == 1][:, 1]).max() < 1e-3
        assert abs(camera.project(points[rows, columns], SIZE).T - (columns, rows)).max() < 1e-3


def test_points_follow_each_viewports_camera(screen, camera):
    frame = sm.Frame()
    for left, x in ((0, 0), (32, 50)):
        frame.begin_pass(camera=sm.Camera((x, 0, 5), (x, 0, 0)), viewport=(left, 0, 32, 64))
        frame.draw(sm.Mesh.box(2), (x, 0, 0))
    points = screen.render(frame, depth=True).points()
    assert np.allclose(points[32, [16, 48]], [(0, 0, 1), (50, 0, 1)], atol=0.05)
    frame.begin_pass(camera=camera)
    frame.draw(sm.Mesh.box())
    with pytest.raises(ValueError, match="overlap and have different cameras"):
        screen.render(frame, depth=True).points()


def test_labels_need_their_sensors(screen):
    image = screen.render(sm.Frame())
    with pytest.raises(ValueError, match="ids=True"):
        image.boxes()
    with pytest.raises(ValueError, match="depth=True"):
        image.points()
    empty = screen.render(sm.Frame(), ids=True, depth=True)
    assert empty.boxes() == {} and np.isnan(empty.points()).all()

"""What `render_many` returns, what it costs, and how it refuses wrong arguments."""

import pickle
import threading
import tracemalloc

import numpy as np
import pytest
from view_fixtures import SENSORS, arm, assert_views

import stillmesh as sm
from stillmesh.planning.encoding.encoder import Encoder


def arms(camera, count, model=None):
    frame = sm.Frame(camera)
    frame.draw(sm.Mesh.box((3, 3, 0.1)), (0, 0, -2), id=9)
    angles = np.random.default_rng(0).uniform(-3, 3, (count, 2))
    frame.draw_many(model or arm(), joints=angles, views=np.arange(count), ids=1)
    return frame


def test_images_are_contiguous_arrays_that_index_into_image(screen, camera):
    images = screen.render_many(arms(camera, 5), size=(40, 30), **SENSORS)

    expected = {"color": "u1", "depth": "f4", "ids": "u4", "normals": "f4"}
    for name, dtype in expected.items():
        array = getattr(images, name)
        assert array.shape[:3] == (5, 30, 40) and array.dtype == dtype
        assert array.flags.c_contiguous and array.flags.writeable
        assert np.shares_memory(getattr(images[-1], name), array[4])
    assert len(images) == len(list(images)) == 5 and len(images[1:3]) == 2
    assert type(images) is sm.Images and type(images[np.int64(0)]) is sm.Image
    assert images.stats is screen.stats and images.stats.instances == 5 * 4
    assert np.array_equal(pickle.loads(pickle.dumps(images)).ids, images.ids)
    assert screen.render_many(arms(camera, 5)).depth is None
    with pytest.raises(IndexError, match="no view 5"):
        images[5]


def test_out_is_filled_in_place(screen, camera):
    first = screen.render_many(sm.Frame(camera), count=4, depth=True)
    color = first.color

    again = screen.render_many(arms(camera, 4), out=first)

    assert again is first and again.color is color and again.stats.instances == 16
    assert_views(again, list(screen.render_many(arms(camera, 4), depth=True)), edges=0)


def test_the_number_of_views_comes_from_whatever_gives_one(screen, camera):
    frame, plain = arms(camera, 3), sm.Frame(camera)

    assert len(screen.render_many(frame)) == 3
    assert len(screen.render_many(frame, count=5)) == 5
    assert len(screen.render_many([frame], [camera] * 4)) == 4
    assert len(screen.render_many(plain)) == 1
    assert len(screen.render_many(plain for _ in range(2))) == 2
    assert screen.render_many([], depth=True).depth.shape == (0, 64, 64)
    assert_views(screen.render_many([frame] * 3), list(screen.render_many(frame)))


def test_geometry_is_uploaded_once_and_draw_calls_do_not_grow_with_the_views(
    camera, driver_profile
):
    model = arm()
    with sm.Offscreen(16, 16) as screen:
        frame = arms(camera, 8, model)
        first = screen.render_many(frame, depth=True).stats
        few = screen.render_many(frame, depth=True).stats
        frame.draw_many(model, joints=np.zeros((56, 2)), views=np.arange(8, 64))
        many = screen.render_many(frame, depth=True).stats

    assert first.geometry_bytes > 0 and few.geometry_bytes == many.geometry_bytes == 0
    assert many.instances == 8 * few.instances and many.draw_calls == few.draw_calls <= 4


def test_a_batch_larger_than_a_target_is_split_unseen(screen, camera):
    model, count = arm(), 1500
    angles = np.random.default_rng(0).uniform(-3, 3, (count, 2))
    frame, views = sm.Frame(camera), np.random.default_rng(1).permutation(count)
    frame.draw_many(model, joints=angles[views], views=views)

    images = screen.render_many(frame, depth=True)

    singles = [sm.Frame(camera) for _ in range(0, count, 107)]
    for single, state in zip(singles, angles[::107], strict=True):
        single.draw(model.pose(joints=state))
    assert_views(images[::107], [screen.render(each, depth=True) for each in singles])
    assert images.stats.instances == 3 * count


def test_memory_beyond_the_result_does_not_grow_with_the_views(camera):
    def peak(count):
        frame = sm.Frame(camera)
        frame.draw_many(boxes, links=np.zeros((count, 0, 4, 4)), views=range(count))
        out = screen.render_many(frame, depth=True)
        tracemalloc.start()
        try:
            screen.render_many(frame, out=out)
            kept, highest = tracemalloc.get_traced_memory()
            return highest - kept  # the result keeps each view's camera, for `points`
        finally:
            tracemalloc.stop()

    boxes = sm.Model([sm.Mesh.box()] * 4)
    with sm.Offscreen(8, 8) as screen:
        assert peak(10_000) < 1.1 * peak(2000) + 100_000


FRAME = sm.Frame(sm.Camera((0, 0, 5), (0, 0, 0)))
FRAME.draw_many(sm.Mesh.box(), views=[0, 2])
POSES = np.tile(np.eye(4), (3, 1, 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frames": "a.urdf"}, "frames is 'a.urdf'"),
        ({"frames": [FRAME, None]}, r"frames\[1\] is None"),
        ({"cameras": [FRAME.camera, 3]}, r"cameras\[1\] is 3"),
        ({"frames": [FRAME] * 3, "cameras": [FRAME.camera] * 4}, "frames has 3, cameras has 4"),
        ({"cameras": [FRAME.camera] * 3, "count": 4}, "cameras has 3, count is 4"),
        ({"count": 2}, "views holds 2, but there are only 2 views"),
        ({"count": -1}, "count is -1"),
        ({"count": 10**12}, "1,000,000,000,000 views"),
        ({"size": (0, 4)}, "width is 0"),
        ({"world_to_camera": POSES[:, :2]}, r"shape \(3, 2, 4\), expected \(N, 4, 4\)"),
        ({"world_to_camera": POSES * [1, 1, 2, 1]}, r"world_to_camera\[0\] is .* a rotation"),
        ({"world_to_camera": POSES * np.nan}, r"world_to_camera\[0, 0, 0\] is nan"),
        ({"world_to_camera": POSES, "cameras": [FRAME.camera] * 3}, "moves one camera"),
        ({"world_to_camera": POSES, "frames": sm.Frame()}, "no camera"),
        ({"out": np.zeros(3)}, "expected sm.Images"),
    ],
)
def test_a_wrong_argument_is_named_and_the_screen_goes_on(screen, arguments, message):
    with pytest.raises((TypeError, ValueError, sm.LimitError), match=message):
        screen.render_many(**{"frames": FRAME, **arguments})

    assert np.isfinite(screen.render_many(FRAME, depth=True).depth[:, 32, 32]).tolist() == [1, 0, 1]


def test_an_out_that_does_not_fit_is_explained(screen):
    out = screen.render_many(FRAME)

    with pytest.raises(ValueError, match="out has no depth"):
        screen.render_many(FRAME, depth=True, out=out)
    with pytest.raises(ValueError, match=r"expected uint8 of shape \(4, 64, 64, 4\)"):
        screen.render_many(FRAME, count=4, out=out)
    with pytest.raises(ValueError, match="not C-contiguous"):
        screen.render_many(FRAME, out=out[::-1])


@pytest.fixture
def three_contexts(monkeypatch):
    """Makes every batch of 48 views heavy enough for three contexts."""
    monkeypatch.setattr("stillmesh.screens.native.batches.usable_contexts", lambda: 6)
    monkeypatch.setattr("stillmesh.screens.native.batches._FEWEST_TRIANGLES_TO_SHARE", 1)


@pytest.mark.parametrize("overlays", [False, True], ids=["tiles", "one by one"])
def test_further_contexts_give_the_same_pictures(screen, camera, request, overlays):
    frame = arms(camera, 48)
    frame.rect((0, 0), (4, 4))
    alone = screen.render_many(frame, depth=True, overlays=overlays)
    request.getfixturevalue("three_contexts")
    threads = threading.active_count()

    shared = screen.render_many(frame, depth=True, overlays=overlays)

    assert_views(shared, list(alone))
    assert shared.stats.instances == alone.stats.instances and shared.stats.geometry_bytes == 0
    assert shared.stats.draw_calls == alone.stats.draw_calls * (1 if overlays else 3)
    assert threading.active_count() == threads


@pytest.mark.parametrize("error", [KeyboardInterrupt, sm.DeviceError])
def test_a_failure_on_any_context_is_raised_and_the_next_batch_is_right(
    screen, camera, three_contexts, monkeypatch, error
):
    frame, flush = arms(camera, 48), Encoder.flush
    expected = list(screen.render_many(frame))

    def fail_on_one_thread(*arguments, **options):
        if (threading.current_thread() is threading.main_thread()) == (error is KeyboardInterrupt):
            raise error("stop")
        flush(*arguments, **options)

    with monkeypatch.context() as patched:
        patched.setattr(Encoder, "flush", fail_on_one_thread)
        with pytest.raises(error, match="stop"):
            screen.render_many(frame)

    assert_views(screen.render_many(frame), expected, edges=0)
    assert_views([screen.render(frame)], expected[:1])


def test_limits_apply_to_each_view(camera):
    frame = arms(camera, 20)
    with sm.Offscreen(16, 16, limits=sm.Limits(instances=4)) as screen:
        assert screen.render_many(frame).stats.instances == 80
        frame.draw(sm.Mesh.box())
        with pytest.raises(sm.LimitError, match="needs 5 instances"):
            screen.render_many(frame)

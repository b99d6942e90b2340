"""Labels, axes, grids, frustums and annotating strokes; and suns that follow the camera."""

import pickle

import numpy as np
import pytest

import stillmesh as sm

BOX = sm.Mesh.box(color="red")
LIME = [0, 255, 0]
FAR_AWAY = np.array([500_000.0, 0, 5_400_000])


def annotate(frame):
    frame.grid(up="z")
    frame.axes(size=30)
    frame.label("a label", (0.2, 0, 0))
    frame.frustum(sm.Camera((0, 0, 40), (0, 0, 0)))
    frame.lines([(-99, 0.3, 1), (99, 0.3, 1)], "lime", 3, annotation=True)
    frame.points([(0, -0.3, 1)], "lime", 8, annotation=True)
    return frame


def blank(camera=None):
    return sm.Frame(camera, lighting=sm.UNLIT, background="black")


def middle_of(mask):
    rows, columns = np.nonzero(mask)
    return (columns.min() + columns.max()) / 2, (rows.min() + rows.max()) / 2


def test_they_are_in_the_colour_alone_and_leave_the_framing_as_it_was(screen):
    plain, annotated = sm.Frame(), annotate(sm.Frame())
    for frame in plain, annotated:
        frame.draw(BOX, id=3)
    sensors = {"depth": True, "ids": True, "normals": True}
    expected, found = (screen.render(frame, **sensors) for frame in (plain, annotated))
    for name in sensors:
        assert np.array_equal(getattr(found, name), getattr(expected, name))
    assert (found.color != expected.color).any(axis=-1).mean() > 0.2 and expected.ids.any()
    assert np.array_equal(screen.render(annotated, overlays=False).color, expected.color)
    assert annotated.pick((32, 32), (64, 64)).distance == plain.pick((32, 32), (64, 64)).distance
    assert np.array_equal(screen.render(pickle.loads(pickle.dumps(annotated))).color, found.color)


@pytest.mark.parametrize("origin", [np.zeros(3), FAR_AWAY], ids=["near", "far away"])
@pytest.mark.parametrize("lens", [{}, {"height": 4}, {"near": 1e-4, "far": 1e4}], ids=str)
def test_surfaces_hide_strokes_at_any_depth_but_not_labels(screen, origin, lens):
    camera = sm.Camera(origin + (0, 0, 4), origin, **lens)
    frame = blank(camera)
    frame.draw(BOX, origin)
    for y, z in (0.3, -2), (0, 0.5), (-0.2, 2):  # behind it, on its face and before it
        frame.lines(origin + [(-50, y, z), (50, y, z)], "lime", 2, annotation=True)
    frame.points(origin + [(0, 1.5, 9)], "lime", 16, annotation=True)  # behind the eye
    color = screen.render(frame).color[..., :3]
    rows = camera.project(origin + [(0, 0.3, -2), (0, 0, 0.5), (0, -0.2, 2)], (64, 64))[:, 1]
    behind, on, before = rows.round().astype(int)
    assert color[[behind, on, before], 1].tolist() == [LIME] * 3
    assert color[[behind, on, before], 32].tolist() == [[255, 0, 0], LIME, LIME]
    assert color[:12].any() == ("height" in lens)  # an orthographic view has no behind
    frame.label("H", origin + (0.1, 0.2, -0.5))
    changed = (screen.render(frame).color[..., :3] != color).any(axis=-1)
    expected = camera.project(origin + (0.1, 0.2, -0.5), (64, 64))
    assert middle_of(changed) == pytest.approx(expected, abs=1.5)


def test_a_line_that_passes_the_eye_is_cut_there(screen):
    frame = blank(sm.Camera((0, 0, 0), (0, 0, -1), fov=90))
    frame.lines([(0, -1, -4), (0, -1, 1000)], "lime", 2, annotation=True)
    frame.label("behind", (0, 0, 1)), frame.label("nowhere", (0, np.nan, -1))
    rows, columns = np.nonzero(screen.render(frame).color[..., :3].any(axis=-1))
    assert (rows.min(), rows.max(), set(columns)) == (40, 63, {31, 32})


@pytest.mark.parametrize("up", ["x", "y", "z"])
def test_the_grid_fills_an_empty_view_with_lines_at_whole_numbers(up):
    normal = np.eye(3)["xyz".index(up)]
    middle = (1 - normal) * 1000
    frame = blank(sm.Camera.orthographic(middle + normal, middle, height=10, up=np.roll(normal, 1)))
    frame.grid(up)
    with sm.Offscreen(201, 201) as screen:
        color = screen.render(frame).color[..., 0]
    for line in color[10], color[:, 190]:
        lit = np.flatnonzero(line > 20)
        assert set(np.round(lit / 20.1).astype(int)) == set(range(11))
        assert np.abs((lit - 100 + 10) % 20.1 - 10).max() <= 1


def test_the_grid_shows_on_a_floor_but_not_through_a_box(screen):
    frame = blank(sm.Camera((0.5, 4, 3), (0.5, 0, 0.5)))
    frame.draw(BOX, (0, -0.5, 0), scale=(50, 1, 50), color="black")
    frame.draw(BOX, (0.5, 1, 0.5), id=1)
    frame.grid()
    image = screen.render(frame, ids=True)
    assert (image.color[image.ids == 1, :3] == (255, 0, 0)).all() and image.ids.any()
    assert 0.08 < image.color[image.ids == 0, 1].astype(bool).mean() < 0.9


def test_axes_follow_their_matrix_and_a_frustum_its_lens(screen, camera):
    frame = blank(camera)
    frame.axes([[0, -1, 0, -1], [1, 0, 0, -1], [0, 0, 1, 0], [0, 0, 0, 1]], size=0.5)
    red, green, _ = np.moveaxis(screen.render(frame).color[..., :3] > 200, -1, 0)
    assert middle_of(red) == pytest.approx((15.5, 43.5), abs=1.5)
    assert middle_of(green) == pytest.approx((11.5, 47.5), abs=1.5)
    frame, K = blank(camera), [[50, 0, 24.5], [0, 50, 24.5], [0, 0, 1]]
    frame.frustum(sm.Camera.from_intrinsics(K, (100, 50), np.diag([1, -1, -1, 1])))
    rows, columns = np.nonzero(screen.render(frame).color[..., 0])
    ends = columns.min(), columns.max(), rows.min(), rows.max()
    assert ends == pytest.approx((23.5, 55.5, 19.5, 39.5), abs=1)  # with its triangle on top


def test_a_thousand_labels_are_one_call_and_only_what_changed_is_sent(screen):
    points = np.random.default_rng(0).uniform(-1, 1, (1000, 3))

    def render(x, on=screen):
        frame = blank(sm.Camera((x, 0, 5), (0, 0, 0)))
        for number, point in enumerate(points):
            frame.label(f"part {number}", point)
        return on.render(frame)

    first, turned = render(0), render(2)
    points[-1] = 2
    moved = render(2)
    assert first.stats.draw_calls == 1 and (first.color != turned.color).any()
    assert (turned.stats.immediate_bytes, moved.stats.immediate_bytes) == (0, 16)
    with sm.Offscreen(64, 64) as fresh:
        assert np.array_equal(moved.color, render(2, fresh).color)


@pytest.mark.parametrize("overlays", [True, False])
@pytest.mark.parametrize("follows", [True, False])
def test_each_of_many_views_has_its_own(screen, overlays, follows):
    frame = annotate(sm.Frame(lighting=sm.Lighting(sun=sm.Sun((0, 0, -1), follows_camera=follows))))
    frame.draw_many(BOX, [(0, 0, 0), (0, 0.5, 0)], views=[0, 1])
    alone = annotate(sm.Frame(lighting=frame.lighting))
    alone.draw(BOX, (0, 0.5, 0))
    cameras = [sm.Camera((0, 1, 3), (0, 0, 0)), sm.Camera((3, 1, 0), (0, 0, 0))]
    found = screen.render_many(frame, cameras, overlays=overlays).color[1]
    assert np.array_equal(found, screen.render(alone, cameras[1], overlays=overlays).color)


def test_they_belong_to_their_pass(screen, camera):
    frame = blank(camera)
    frame.begin_pass(viewport=(32, 0, 32, 32))
    frame.label("i", (0, 0, 0))
    frame.points([(0, 0, 0)], "#00ff0080", 100, annotation=True)
    color = screen.render(frame).color[..., :3]
    assert color[:32, 32:].any(axis=-1).all() and not color[32:].any() and not color[:, :32].any()
    assert middle_of(color[:32, 32:, 1] < 100) == pytest.approx((15.5, 15.5), abs=1)  # the plate


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda frame: frame.label(3, (0, 0, 0)), "expected text"),
        (lambda frame: frame.label("a", (0, 0)), "expected 3 numbers"),
        (lambda frame: frame.axes(np.eye(3)), r"expected \(4, 4\)"),
        (lambda frame: frame.axes(size=0), "size is 0"),
        (lambda frame: frame.grid("w"), "up is 'w'"),
        (lambda frame: frame.frustum(np.eye(4)), "expected sm.Camera"),
    ],
)
def test_wrong_arguments_are_named(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call(sm.Frame())


def test_a_sun_that_follows_the_camera_is_a_fixed_sun_turned_with_it(screen):
    def render(position, direction, follows):
        sun = sm.Sun(direction, shadows=True, follows_camera=follows)
        frame = sm.Frame(sm.Camera(position, (0, 0, 0)), lighting=sm.Lighting(sun=sun))
        frame.draw(sm.Mesh.sphere(0.6)), frame.draw(BOX, (0.3, -1, 0), scale=(3, 0.1, 3))
        return screen.render(frame).color.astype(int)

    for position, turned in ((0, 0, 4), (1, -2, -1)), ((4, 0, 0), (-1, -2, -1)):
        expected = render(position, turned, False)
        assert np.abs(render(position, (1, -2, -1), True) - expected).max() <= 1
    assert np.abs(render((4, 0, 0), (1, -2, -1), False) - expected).max() > 50

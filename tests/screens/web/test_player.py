"""Recordings, played offline in a real browser."""

import contextlib
import os
import subprocess
import sys

import catalogue
import chromium
import numpy as np
import pytest
from chromium import counters, picture, until, wait_for_frame
from model_fixtures import write_robot

import stillmesh as sm
from stillmesh.screens.orbit import Orbit

SIZE = catalogue.SIZE


@pytest.fixture
def path(tmp_path):
    return tmp_path / "recording.html"


@pytest.fixture(scope="module")
def native():
    with sm.Offscreen(*SIZE) as screen:
        yield screen


def record(path, frames, **options):
    with sm.HtmlRecorder(path, **{"size": SIZE, "samples": 1, **options}) as recorder:
        for frame in frames:
            recorder.show(frame)
    return recorder


@contextlib.contextmanager
def playing(browser, path, size=SIZE, script="", **options):
    with chromium.open_page(browser, size, offline=True, **options) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.add_init_script(script)
        page.goto(path.as_uri())
        wait_for_frame(page)
        yield page
        assert set(requests) == {path.as_uri()}


def seek(page, index):
    page.wait_for_function("n => document.querySelector('input')?.max >= n", arg=index)
    page.get_by_role("slider").fill(str(index))
    page.wait_for_selector(f"canvas[data-frame='{index + 1}']")


def boxes(count):
    for number in range(count):
        frame = sm.Frame(catalogue.CAMERA, lighting=sm.UNLIT)
        frame.draw(sm.Mesh.box(2, color=catalogue.COLORS[number % 6]))
        yield frame


def test_any_frame_of_rigid_and_deforming_meshes_replays_in_any_order(browser, path, native):
    robot, blob = sm.load(write_robot(path.with_name("robot.glb"))), sm.Mesh.sphere(color="gold")
    frames = []
    for number in range(40):  # long enough for unused resources to go, and their ids to be reused
        with blob.edit() as data:
            data.positions[:, 0] *= 1.02
        frame = catalogue.on_the_ground(catalogue.SHADOWS)
        frame.draw(blob, (-1.5, 1, 0), scale=0.6)
        if not 2 < number < 37:
            frame.draw(robot.pose("Walk", number / 10), (1.5, 0, 0))
        frames.append(frame)
    record(path, frames)
    with playing(browser, path, reduced_motion="reduce") as page:
        for index in (39, 1, 20, 21, 0):
            seek(page, index)
            catalogue.assert_alike(picture(page), native.render(frames[index]).color)


def test_unchanged_geometry_is_stored_once_and_uploaded_once(browser, path):
    ball, frames = sm.Mesh.sphere(segments=200), []
    for number in range(60):
        frames.append(sm.Frame(catalogue.CAMERA, lighting=sm.UNLIT))
        frames[-1].draw(ball, (number / 30, 0, 0))
    record(path, frames[:1])
    one = path.stat().st_size
    record(path, frames)
    assert one > 200_000 and path.stat().st_size - one < 59 * 400
    with playing(browser, path, script=chromium.SPY, reduced_motion="reduce") as page:
        uploaded = page.evaluate("spied.geometry")
        for index in (59, 0, 30):
            seek(page, index)
        assert page.evaluate("spied.geometry") == uploaded > 500_000


def test_it_plays_pauses_steps_and_survives_a_lost_context(browser, path):
    record(path, boxes(6), fps=20, title="</title><b>")
    with playing(browser, path) as page:
        wait_for_frame(page, 3)
        page.get_by_role("button", name="Pause").click()
        seek(page, 2)
        page.locator("canvas").click()
        page.keyboard.press("ArrowRight")
        page.wait_for_selector("canvas[data-frame='4']")  # not a later one, left from playing
        before = picture(page)
        assert before[120, 160, :3].tolist() == [0, 128, 128] and page.title() == "</title><b>"
        chromium.lose_context(page)
        chromium.restore_context(page)
        wait_for_frame(page, 4)
        assert np.array_equal(picture(page), before)
        page.get_by_role("button", name="Play").click()
        until(page, lambda: counters(page)["frame"] < 4)  # it has looped


def test_a_frame_with_no_camera_fills_the_page_and_orbits_as_the_live_view_does(browser, path):
    frame = catalogue.in_a_row(sm.Frame(), catalogue.six_shapes(), scale=0.6)
    frame.draw(sm.Mesh.box(color="white"), (0, 0, 9))  # behind the eye at first
    start = sm.Camera((1, 2, 6), (0, 0, 0))

    def steer(page):
        page.mouse.move(100, 100)
        page.mouse.down()
        page.mouse.move(130, 110)
        page.mouse.up()
        page.mouse.move(190, 95)
        page.mouse.wheel(0, 700)
        page.mouse.down(button="right")
        page.mouse.move(230, 85)
        page.mouse.up(button="right")

    with sm.HtmlRecorder(path, size=SIZE, samples=1) as recorder:
        recorder.orbit_start = start
        recorder.show(frame)
    orbit = Orbit(start)
    orbit.turn(30, 10, 200)
    # Chromium counts an emulated wheel in device pixels.
    orbit.zoom(-7 / 1.5, (-10 / 200, -5 / 200))
    orbit.pan(40, -10, 200)
    with sm.Offscreen(600, 300) as screen:
        expected = screen.render(frame, orbit.current)
    assert expected.stats.instances == 7
    with playing(browser, path, (400, 200), scale=1.5) as page:
        assert page.get_by_role("slider").count() == 0
        steer(page)
        chromium.eventually(page, lambda: catalogue.assert_alike(picture(page), expected.color))


def red_box_of(page):
    """Its middle and its area."""
    rows, columns = np.nonzero((picture(page)[..., :3] == (255, 0, 0)).all(axis=-1))
    assert len(rows)
    return np.array([columns.mean(), rows.mean()]), len(rows)


@pytest.mark.parametrize("height", [None, 6], ids=["perspective", "orthographic"])
def test_a_double_click_focuses_as_the_live_view_does_and_a_button_fits_all(browser, path, height):
    frame, start = sm.Frame(lighting=sm.UNLIT), sm.Camera((0, 0, 7), (0, 0, 0), height=height)
    frame.draw(sm.Mesh.box(color="red"), (-1.5, 1, 2))
    frame.draw(sm.Mesh.box(color="lime"), (1.5, 0, -1))
    with sm.HtmlRecorder(path, size=SIZE, samples=1) as recorder:
        recorder.orbit_start = start
        recorder.show(frame)
    orbit, (x, y) = Orbit(start), start.project((-1.5, 1, 2.5), SIZE).round().tolist()

    def matches():
        with sm.Offscreen(*SIZE) as screen:
            expected = screen.render(frame, orbit.current).color
        chromium.eventually(page, lambda: assert_nearly(picture(page), expected))

    def assert_nearly(found, expected):
        assert (found != expected).any(axis=-1).mean() < 0.01

    with playing(browser, path) as page:
        page.mouse.dblclick(x, y)
        orbit.focus(frame.pick((x - 0.5, y - 0.5), SIZE, start).point)
        page.mouse.down()
        page.mouse.move(x + 30, y + 20)
        page.mouse.up()
        orbit.turn(30, 20, SIZE[1])
        matches()
        page.reload()
        matches()
        page.get_by_role("button", name="Fit all").click()
        orbit.fit(np.array([[-2, -0.5, -1.5], [2, 1.5, 2.5]]), SIZE[0] / SIZE[1])
        matches()
    assert (orbit.current.height is None) == (height is None)


def test_annotations_and_a_following_sun_turn_with_the_camera(browser, path, native):
    suns = [sm.Sun((1, -0.5, -1), follows_camera=True), sm.Sun((0, -1, 0), intensity=0.3)]
    frame = sm.Frame(lighting=sm.Lighting(sun=suns[0], lights=suns[1:]))
    catalogue.in_a_row(frame, catalogue.six_shapes(), scale=0.6)
    frame.grid(), frame.axes(size=2), frame.label(" █ ", (1, 1.5, 1))
    orbit = Orbit(sm.Camera((1, 2, 6), (0, 0, 0)))
    with sm.HtmlRecorder(path, size=SIZE, samples=1) as recorder:
        recorder.orbit_start = orbit.current
        recorder.show(frame)
    orbit.turn(120, -50, SIZE[1])
    expected = native.render(frame, orbit.current).color
    with playing(browser, path) as page:
        page.mouse.move(100, 100)
        page.mouse.down()
        page.mouse.move(220, 50)
        chromium.eventually(page, lambda: catalogue.assert_alike(picture(page), expected))


def test_every_frame_is_framed_and_the_bar_leaves_the_keys_working(browser, path):
    frames = [sm.Frame(lighting=sm.UNLIT) for _ in range(5)]
    for number, frame in enumerate(frames):
        frame.draw(sm.Mesh.box(color="red"), (3 * number, 0, 0))
    record(path, frames, fps=10)
    with playing(browser, path, (360, 400), reduced_motion="reduce") as page:
        seek(page, 4)
        assert 200 < red_box_of(page)[0][0] < 350
        page.get_by_text("5 / 5").click()
        page.keyboard.press("ArrowLeft")
        page.get_by_text("4 / 5").wait_for()
        for control in page.get_by_role("slider"), page.get_by_role("button", name="Play"):
            assert min(control.bounding_box()[side] for side in ("width", "height")) >= 44
        page.get_by_role("slider").click()
        page.keyboard.press("Space")
        page.get_by_role("button", name="Pause").click()
        page.keyboard.press("Home")
        page.wait_for_selector("canvas[data-frame='1']")
        assert 10 < red_box_of(page)[0][0] < 160


def test_text_is_kept_at_twice_the_size_and_the_picture_keeps_its_shape(browser, path):
    frame = sm.Frame(background="navy")
    frame.text("Sharp", (10, 10), size=40)
    record(path, [frame])
    large = sm.Frame(background="navy")
    large.text("Sharp", (20, 20), size=80)
    with playing(browser, path, (520, 240), scale=2) as page, sm.Offscreen(640, 480) as screen:
        shot = chromium.decode(page.screenshot())
        catalogue.assert_alike(shot[:, 200:840], screen.render(large).color)
    assert (shot[:, :200, :3] == (0, 0, 128)).all() and (shot[..., 0] == 255).sum() > 1000


def test_frames_that_fail_are_left_out_and_the_rest_play(browser, path, monkeypatch):
    first, second, third = boxes(3)
    with sm.HtmlRecorder(path, size=SIZE, limits=sm.Limits(instances=1)) as recorder:
        recorder.show(first)
        with pytest.raises(sm.LimitError):
            recorder.show(catalogue.shapes())
        second.text("x", (0, 0))
        monkeypatch.setattr("stillmesh.planning.passes.overlay.draw_quads", None)
        with pytest.raises(TypeError):
            recorder.show(second)
        recorder.show(third)
    with playing(browser, path, reduced_motion="reduce") as page:
        for index, color in [(1, [46, 139, 87]), (0, [255, 99, 71])]:
            seek(page, index)
            assert picture(page)[120, 160, :3].tolist() == color


def test_a_file_cut_short_plays_what_it_has_and_says_so(browser, path):
    record(path, boxes(4))
    whole = path.read_bytes()
    path.write_bytes(whole[:-60] + whole[-10:])
    with playing(browser, path) as page:
        assert "after 3 frames" in page.get_by_role("alert").inner_text()
        seek(page, 2)


def test_ticks_are_at_the_fixed_rate(path):
    times = []
    with sm.HtmlRecorder(path, fps=4) as recorder:
        sm.run(lambda frame, tick: times.append(tick.time), screen=recorder, frames=3)
    assert times == [0, 0.25, 0.5] and os.listdir(path.parent) == [path.name]


def test_an_interrupted_recording_keeps_its_frames_and_the_earlier_file(path):
    def interrupted():
        yield from boxes(2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record(path, interrupted())
    kept = path.read_bytes()
    assert kept.count(b'\n<script type="text/plain">') == 2
    path.write_text("earlier")
    record(path, [])
    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning, match="2 frames"):
        record(path, interrupted())
    assert path.read_text() == "earlier"
    assert path.with_name("recording.partial.html").read_bytes() == kept


def test_a_full_disk_keeps_the_whole_frames_and_the_earlier_file(browser, path):
    path.write_text("earlier")
    program = f"""
import resource, numpy as np, stillmesh as sm
resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))
with sm.HtmlRecorder({str(path)!r}, samples=1) as recorder:
    while True:
        frame = sm.Frame()
        frame.draw(sm.Mesh(np.random.default_rng().random((3000, 3))))
        recorder.show(frame)
"""
    done = subprocess.run([sys.executable, "-B", "-c", program], capture_output=True, timeout=120)
    partial = path.with_name("recording.partial.html")
    assert f"What was written is in {partial}" in done.stderr.decode().splitlines()[-1]
    assert path.read_text() == "earlier" and partial.read_bytes().endswith(b"</script>\n")
    with playing(browser, partial, reduced_motion="reduce") as page:
        seek(page, 2)
        assert page.get_by_role("alert").count() == 0


def test_wrong_arguments_are_named(path):
    with pytest.raises(ValueError, match="folder that exists"):
        sm.HtmlRecorder(path / "deeper.html")
    with pytest.raises(ValueError, match="fps"):
        sm.HtmlRecorder(path, fps=0)
    with pytest.raises(ValueError, match="4096"):
        sm.HtmlRecorder(path, size=(4097, 100))
    assert os.listdir(path.parent) == []

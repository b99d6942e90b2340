"""The `stillmesh` command, as its users run it."""

import contextlib
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import av
import chromium
import numpy as np
import PIL.Image
import pytest
from model_fixtures import write_robot
from xvfb import wait_for, without_display, xvfb

import stillmesh as sm
from stillmesh.cli.main import main
from stillmesh.demo import tour
from stillmesh.demo.world import City

SMALL = "--size 160x120 --background transparent"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_robot(tmp_path / "robot.glb")


@pytest.fixture
def cli(capsys):
    """Runs a command line, and gives its status, its output and its lines of standard error."""

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        output, errors = capsys.readouterr()
        return status, output, errors.splitlines()

    return run


@pytest.fixture
def render(cli):
    def run(line):
        assert cli(f"render {SMALL} {line} -o out.png") == (0, "out.png\n", [])
        return np.array(PIL.Image.open("out.png")).astype(int)

    return run


@contextlib.contextmanager
def started(line, env):
    heed = "import signal, runpy; signal.signal(signal.SIGINT, signal.default_int_handler); "
    command = [sys.executable, "-c", heed + "runpy.run_module('stillmesh', run_name='__main__')"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, *line.split()], env=env, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def write_box(name, size=1, center=0):
    box = sm.Mesh.box()
    points = box.positions.astype(float) * size + center
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in points.tolist()]
    Path(name).write_text("\n".join(lines + [f"f {a} {b} {c}" for a, b, c in box.indices + 1]))


def extent(covered):
    """Left, top, right and bottom of what is covered, from 0 to 1."""
    rows, columns = np.nonzero(covered)
    edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    return edges / np.tile(covered.shape[::-1], 2)


def assert_well_framed(covered):
    left, top, right, bottom = extent(covered)
    assert min(left, top, 1 - right, 1 - bottom) > 0.02
    assert max(right - left, bottom - top) > 0.78
    assert (left + right, top + bottom) == pytest.approx((1, 1), abs=0.06)


def test_a_model_is_well_framed_and_well_lit(render):
    pixels = render("robot.glb")
    assert pixels.shape == (120, 160, 4)
    assert_well_framed(pixels[..., 3] > 0)
    brightness = pixels[pixels[..., 3] == 255][:, :3].max(axis=1)
    assert np.median(brightness) > 130
    assert (brightness == 255).mean() < 0.02


@pytest.mark.parametrize(
    ("size", "center"),
    [(1e-4, 0), (1e6, 0), (1, 1e7), ((1, 0, 1), 0), ((0, 1, 1), 0), ((1, 1, 0), 0)],
)
def test_any_size_place_or_flatness_is_framed(render, size, center):
    write_box("box.obj", size, center)
    covered = render("box.obj")[..., 3] > 0
    assert_well_framed(covered)
    assert covered.mean() > 0.25


def test_three_sides_of_a_white_box_can_be_told_apart(render):
    write_box("box.obj")
    pixels = render("box.obj")
    assert np.diff(pixels[[65, 65, 17], [112, 60, 80], 0]).min() > 15


def test_the_up_axis_and_camera_choose_the_view(render):
    write_box("post.obj", (1, 2, 4))

    def shape(options):
        left, top, right, bottom = extent(render(f"post.obj {options}")[..., 3] > 0)
        return (right - left) * 160 / ((bottom - top) * 120)

    assert shape("--camera front") == pytest.approx(1 / 2, rel=0.06)
    assert shape("--camera left") == pytest.approx(2, rel=0.06)
    assert shape("--camera top") == pytest.approx(1 / 4, rel=0.08)
    assert shape("--camera front --up z") == pytest.approx(1 / 4, rel=0.08)
    assert shape("--camera -9,0,0") == pytest.approx(2, rel=0.06)
    assert extent(render("post.obj --camera 0,0,9 --target -2,0,0")[..., 3] > 0)[0] > 0.5


def test_clip_and_time_pose_the_model(render):
    posed = render("robot.glb --clip Wave --time 0.5")
    assert np.array_equal(posed, render("robot.glb --clip 1 --time 0.5"))
    assert (posed != render("robot.glb --clip Wave")).any()
    assert (posed != render("robot.glb --clip Walk --time 0.5")).any()


def test_background_and_lighting_are_as_asked(render):
    write_box("box.obj")
    pixels = render("box.obj --background 102030 --lighting none")
    assert pixels[[0, 60], [0, 80]].tolist() == [[16, 32, 48, 255], [255] * 4]


def test_many_files_all_get_a_picture_and_a_broken_one_stops_nothing(cli):
    os.mkdir("more")
    for name in ("robot.obj", "more/robot.obj", "box.obj"):
        write_box(name)
    Path("broken.glb").write_text("<html>")
    files = "robot.glb broken.glb robot.obj more/robot.obj box.obj"
    status, output, errors = cli(f"render {files} {SMALL} -o new/{{name}}.jpg")

    names = ["robot.glb.jpg", "robot.obj.jpg", "robot.obj-2.jpg", "box.jpg"]
    assert (status, output.split()) == (1, [f"new/{name}" for name in names])
    assert {PIL.Image.open(f"new/{name}").format for name in names} == {"JPEG"}
    assert sum("broken.glb" in line for line in errors) == 1
    assert errors[-1] == f"[{'#' * 24}] 5/5 files"


def test_a_terminal_gets_a_bar_that_is_drawn_over_and_erased(cli, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    assert cli(f"render robot.glb {SMALL} -o a.gif --duration 1 --fps 4")[0] == 0
    assert "[############            ] 2/4 frames" in terminal.getvalue()
    assert "\n" not in terminal.getvalue()
    assert terminal.getvalue().endswith("\r\x1b[K")


def video_frames(name):
    with av.open(name) as file:
        return np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)], int)


def test_a_video_is_a_turntable_that_keeps_the_model_in_view(cli):
    write_box("plank.obj", (1, 0.5, 4))
    assert cli(f"render plank.obj {SMALL} -o turn.mp4 --fps 3")[:2] == (0, "turn.mp4\n")
    covered = video_frames("turn.mp4").max(axis=3) > 60
    assert covered.shape == (12, 120, 160)
    assert_well_framed(covered.any(axis=0))
    assert (covered[0] != covered[3]).mean() > 0.05  # a quarter of the way round
    assert (covered[0] != covered[6]).mean() < 0.01  # half way, a box looks the same


def test_a_video_with_a_clip_plays_it_once(cli):
    assert cli(f"render robot.glb {SMALL} -o wave.webm --clip Wave --fps 5")[0] == 0
    frames = video_frames("wave.webm")
    assert len(frames) == 10
    assert np.abs(frames - frames[0]).max() > 100


def test_info_says_what_a_file_holds(cli):
    write_box("box.obj", (1, 2, 3))
    status, output, errors = cli("info box.obj robot.glb")
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert (status, errors) == (0, [])
    assert {"triangles 12", "size 1 x 2 x 3", "clip 0 Walk, 1 s", "clip 1 Wave, 2 s"} <= set(lines)


def test_a_warning_is_one_line_and_cannot_steer_the_terminal(cli):
    Path("a.obj").write_text("mtllib \x1b[2J.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    status, _, (warning,) = cli("info a.obj")
    assert status == 0
    assert warning.startswith("stillmesh: warning: a.obj")
    assert "\x1b" not in warning


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("draw robot.glb", "invalid choice"),
        ("render", "required: FILE"),
        ("render missing.glb", "missing.glb"),
        ("render .", "folder"),
        ("render robot.glb -o a.doc", "End its name in one of .png"),
        ("render robot.glb -o robot.glb/a.png", "robot.glb: "),
        ("render robot.glb robot.glb -o a.png", "2 models cannot all be written to a.png"),
        ("render robot.glb --size big", "such as 800x600"),
        ("render robot.glb --size 999999x9", "pixels a side"),
        ("render robot.glb --clip Run", "Its clips are: 0 Walk, 1 Wave."),
        ("render robot.glb --time nan", "not a number of seconds"),
        ("render robot.glb --camera 3", "has no camera 3"),
        ("render robot.glb --camera 1,2", "not a point"),
        ("render robot.glb --background blurple", "blurple"),
        ("render robot.glb --lighting file", "has no lights"),
        ("render robot.glb -o a.gif --fps 60", "fps is 60"),
        ("view missing.glb", "missing.glb"),
        ("view robot.glb --lighting file", "has no lights"),
        ("view robot.glb --port 99999", "not a port"),
        ("info missing.glb", "missing.glb"),
        ("demo -o city.txt", "End its name"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(cli, line, message):
    status, output, (error,) = cli(line)
    assert status in (1, 2)
    assert message in error
    assert (output, os.listdir()) == ("", ["robot.glb"])


@pytest.mark.parametrize("command", ["", "render", "view", "info", "demo", "doctor", "build"])
def test_every_command_has_help(cli, command):
    status, output, _ = cli(f"{command} --help")
    assert status == 0
    assert output.startswith(f"usage: stillmesh {command}")


def test_the_installed_command_says_its_version():
    command = Path(sys.executable).with_name("stillmesh")
    assert subprocess.check_output([command, "--version"], text=True).startswith("stillmesh 0.")


def test_doctor_tells_what_works_and_how_to_mend_the_rest():
    def findings(env):
        with started("doctor", env) as child:
            output, errors = child.communicate(timeout=60)
        assert errors == ""
        return child.returncode, {line.split()[1]: line for line in output.splitlines()[1:]}

    status, lines = findings(without_display())
    assert status == 0
    assert [lines[name].split()[0] for name in ("pictures", "window", "browser")] == [
        "yes", "no", "yes",
    ]  # fmt: skip
    status, lines = findings({**without_display(), "__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"})
    assert status == 1
    assert "apt install" in lines["pictures"]


def test_view_plays_pauses_and_switches_clips_in_a_window():
    line = "view robot.glb --size 320x240 --background black"
    with xvfb((320, 240)) as display, started(line, display.env) as child:
        display.window("robot.glb")

        def label():
            return display.screenshot().crop((0, 0, 100, 32)).tobytes()

        def model():
            return display.screenshot().crop((0, 60, 320, 240)).tobytes()

        wait_for(lambda: any(model()), "the model")
        first, walk = model(), label()
        wait_for(lambda: model() != first, "the clip to play")
        display.xdotool("key", "space", "key", "Right")
        wait_for(lambda: label() != walk, "the next clip")
        display.xdotool("key", "Left")
        wait_for(lambda: label() == walk, "the first clip")
        pictures = []
        wait_for(lambda: pictures.append(model()) or pictures[-25:-1] == [model()] * 24, "a pause")
        display.xdotool("key", "Escape")
        assert (*child.communicate(timeout=60), child.returncode) == ("", "", 0)


def test_view_and_an_exported_page_show_the_model_in_a_browser(cli):
    write_box("box.obj", (1, 1, 3))
    options = "box.obj --size 160x120 --background black --camera left"
    assert cli(f"render {options} -o box.html")[:2] == (0, "box.html\n")
    with started(f"view {options}", without_display()) as child, chromium.launch() as browser:
        for url in (child.stdout.readline().split()[1], Path("box.html").resolve().as_uri()):
            with chromium.open_page(browser, (320, 240)) as page:
                page.goto(url)
                chromium.wait_for_frame(page)
                left, top, right, bottom = extent(chromium.picture(page)[..., :3].any(axis=2))
                assert (right - left) * 4 / ((bottom - top) * 3) == pytest.approx(3, rel=0.1)
                assert page.title() == "box.obj"
        child.send_signal(signal.SIGINT)
        assert (*child.communicate(timeout=60), child.returncode) == ("", "", 130)


def test_the_city_is_large_uploads_once_and_has_moving_traffic():
    city, camera = City("low"), tour.camera_at(0)
    with sm.Offscreen(320, 140) as screen:
        first, second = (screen.render(city.frame(time, camera)) for time in (0, 1))

    assert city.vertex_count >= 1_200_000
    assert first.stats.geometry_bytes > 20 * city.vertex_count
    assert second.stats.geometry_bytes == 0
    assert 50_000 < second.stats.vertices < city.vertex_count / 2
    assert second.stats.culled > 1000
    assert (first.color[:100] != second.color[:100]).any()  # above the river
    for material in (city._facade, city._mirrored, city._water):
        assert material.shader.status == "ready"


def test_the_demo_writes_a_picture_of_a_lit_city_under_a_dark_sky(cli):
    assert cli("demo -o city.png --size 480x210") == (0, "city.png\n", [])
    red, _, blue, _ = np.array(PIL.Image.open("city.png")).astype(int).transpose(2, 0, 1)
    assert np.median(red[:20, 300:]) < 40
    assert ((red > 150) & (red > blue + 40))[120:].mean() > 0.03

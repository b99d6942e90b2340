"""`sm.run`: when it stops, what it closes, and which screen it picks."""

import signal
import subprocess
import sys
import urllib.request

import pytest
from xvfb import wait_for, without_display, xvfb

import stillmesh as sm
from stillmesh.screens import loop

PROGRAM = """
import stillmesh as sm

def update(frame, tick):
    frame.background = "red"
    if tick.index == 2:
        print("running", flush=True)
    if "q" in tick.pressed:
        tick.quit()

try:
    sm.run(update)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture(scope="module")
def display():
    with xvfb() as started:
        yield started


@pytest.fixture
def start():
    children = []

    def start(env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A test run in the background ignores Ctrl-C, and so would its children.
        heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        children.append(subprocess.Popen([sys.executable, "-c", heed + PROGRAM], env=env, **pipes))
        return children[-1]

    yield start
    for child in children:
        with child:
            child.kill()


def test_each_update_gets_a_new_frame_and_the_screen_is_left_open(screen):
    box, calls = sm.Mesh.box(), []

    def update(frame, tick):
        frame.draw(box)
        calls.append((tick.index, tick.size))

    sm.run(update, screen=screen, frames=3)
    assert calls == [(index, (64, 64)) for index in range(3)]
    assert screen.is_open
    assert (screen.stats.instances, screen.stats.geometry_bytes) == (1, 0)


def test_the_frame_that_quits_is_still_shown(screen):
    def update(frame, tick):
        frame.draw_many(sm.Mesh.box(), [(x, 0, 0) for x in range(tick.index + 1)])
        if tick.index == 3:
            tick.quit()

    sm.run(update, screen=screen)
    assert screen.stats.instances == 4


def test_closing_the_screen_ends_the_loop(screen):
    calls = []
    sm.run(lambda frame, tick: calls.append(screen.close()), screen=screen)
    assert len(calls) == 1


def test_the_screen_sets_the_pace_between_frames(screen, monkeypatch):
    calls = []
    monkeypatch.setattr(screen, "_pace", lambda: calls.append("pace"))
    sm.run(lambda frame, tick: calls.append("update"), screen=screen, frames=2)
    assert calls == ["update", "pace", "update"]


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_closes_only_a_screen_that_run_opened(screen, monkeypatch, kind):
    def update(frame, tick):
        raise kind

    with pytest.raises(kind):
        sm.run(update, screen=screen)
    assert screen.render(sm.Frame(background="red")).color[0, 0].tolist() == [255, 0, 0, 255]

    monkeypatch.setattr(loop, "open_screen", lambda _: screen)
    with pytest.raises(kind):
        sm.run(update)
    assert not screen.is_open


def test_wrong_arguments_are_named(monkeypatch):
    with pytest.raises(TypeError, match="update is None"):
        sm.run(None)
    with pytest.raises(TypeError, match="screen is <class"):
        sm.run(print, screen=sm.Offscreen)
    with pytest.raises(ValueError, match="frames is -1"):
        sm.run(print, frames=-1)
    monkeypatch.setenv("STILLMESH_SCREEN", "web")
    with pytest.raises(ValueError, match="STILLMESH_SCREEN is 'web'"):
        sm.run(print)


def test_with_a_display_it_opens_a_window(display, start):
    child = start(display.env)
    assert child.stdout.readline() == "running\n"
    display.window("stillmesh")
    wait_for(lambda: display.screenshot().getpixel((640, 360)) == (255, 0, 0), "a red window")
    display.xdotool("key", "q")
    assert (*child.communicate(timeout=60), child.returncode) == ("", "", 0)


def test_ctrl_c_reaches_a_program_with_a_window(display, start):
    child = start(display.env)
    assert child.stdout.readline() == "running\n"
    child.send_signal(signal.SIGINT)
    assert child.communicate(timeout=60) == ("interrupted\n", "")


@pytest.mark.parametrize("why", ["no display", "asked for", "no window"])
def test_otherwise_it_serves_a_browser(display, start, why):
    env = {
        "no display": without_display(),
        "asked for": {**display.env, "STILLMESH_SCREEN": "browser"},
        "no window": {**display.env, "PYGLFW_LIBRARY": "none.so"},
    }
    child = start(env[why])
    url = child.stdout.readline().split()[1]
    assert child.stdout.readline() == "running\n"
    assert url.startswith("http://127.0.0.1:")
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
        assert b"<title>stillmesh</title>" in page.read()
    child.send_signal(signal.SIGINT)
    output, complaints = child.communicate(timeout=60)
    assert output == "interrupted\n"
    assert len(complaints.splitlines()) == (why == "no window")


def test_a_window_that_was_asked_for_is_not_swapped_for_a_browser(start):
    child = start({**without_display(), "STILLMESH_SCREEN": "window"})
    assert "DeviceError: There is no display" in child.communicate(timeout=60)[1]

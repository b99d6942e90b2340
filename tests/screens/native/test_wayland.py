"""A real window under Weston, with WAYLAND_DISPLAY set and XDG_SESSION_TYPE unset."""

import subprocess
import sys

import numpy as np
import pytest
from xvfb import wait_for, weston, xvfb

SHOW_UNTIL_TOLD = """
import select, sys, stillmesh as sm

with sm.Window(120, 90) as window:
    while not select.select([sys.stdin], [], [], 0)[0]:
        window.show(sm.Frame(background="lime"))
    import glfw  # only now, so that stillmesh chooses between its X11 and Wayland libraries
    glfw.iconify_window(window._context.window)
    for shown in range(1, 31):
        window.show(sm.Frame(background="red"))
        window.poll()
print(glfw.get_platform() == glfw.PLATFORM_WAYLAND, shown)
"""


@pytest.fixture(scope="module")
def desktop():
    with xvfb((400, 300)) as display, weston(display) as env:
        display.xdotool("mousemove", 399, 0)  # or the pointer may cover part of a window
        yield display, env


@pytest.mark.parametrize("driver", ["llvmpipe", "softpipe"])  # softpipe has no robust contexts
def test_a_window_opens_and_the_loop_goes_on_once_it_is_minimised(desktop, driver):
    display, env = desktop
    command = [sys.executable, "-W", "error", "-c", SHOW_UNTIL_TOLD]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def is_shown():
        assert child.poll() is None
        return (np.array(display.screenshot()) == (0, 255, 0)).all(axis=2).sum() == 120 * 90

    with subprocess.Popen(command, env={**env, "GALLIUM_DRIVER": driver}, **pipes) as child:
        try:
            wait_for(is_shown, "the window")
            assert child.communicate("minimise\n", timeout=60)[0].split() == ["True", "30"]
        finally:
            child.kill()


def test_a_session_type_that_names_no_running_display_is_ignored(desktop):
    """This is how `xvfb-run` and `ssh -X` look from a Wayland desktop."""
    program = "import stillmesh as sm; w = sm.Window(32, 32); w.show(sm.Frame()); print(w.is_open)"
    env = {**desktop[0].env, "XDG_SESSION_TYPE": "wayland"}
    assert subprocess.check_output([sys.executable, "-c", program], env=env).split() == [b"True"]

"""A private X display, and real input for the windows on it.

Open windows in a child process with `env=display.env`: Xlib ends a process whose server quits.
"""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PIL import ImageGrab


def wait_for(condition, what="the condition", seconds=60):
    """Poll `condition` until it gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}."
        time.sleep(0.02)
    return result


def without_display():
    """The environment of a machine that has no display."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "STILLMESH_SCREEN")
    return {name: value for name, value in os.environ.items() if name not in hidden}


class Display:
    def __init__(self, name):
        self.name = name
        self.env = {**without_display(), "DISPLAY": name}

    def xdotool(self, *arguments, check=True):
        command = ["xdotool", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, check=check, capture_output=True, timeout=60)
        return done.stdout.decode()

    def window(self, title="."):
        """Wait for a window whose title matches, put it at the origin, focus it and give its id."""
        search = ("search", "--onlyvisible", "--name", title)
        found = wait_for(lambda: self.xdotool(*search, check=False).split(), f"window {title!r}")
        self.xdotool("windowmove", found[0], 0, 0, "windowfocus", "--sync", found[0])
        return found[0]

    def screenshot(self):
        """The whole display, as an RGB Pillow image."""
        return ImageGrab.grab(xdisplay=self.name)


@contextmanager
def xvfb(size=(1280, 720)):
    """Run an X server with no window manager, on a number that is free."""
    screen = ["-screen", "0", f"{size[0]}x{size[1]}x24"]
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", *screen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            number = server.stdout.readline().decode().strip()
            assert number, "Xvfb did not start."
            yield Display(f":{number}")
        finally:
            server.terminate()


@contextmanager
def weston(display):
    """Run a Wayland compositor that fills an X display, and give its clients' environment.

    Weston's headless backend has no seat, and GLFW crashes on that.
    """
    width, height = display.screenshot().size
    command = ["weston", "--backend=x11-backend.so", "--use-pixman", "--no-config"]
    command += ["--socket=wayland", "--idle-time=0", f"--width={width}", f"--height={height}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as folder:
        runtime = {"XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env={**display.env, **runtime}, **quiet) as server:
            try:
                wait_for(Path(folder, "wayland").exists, "Weston's socket")
                yield {**without_display(), **runtime, "WAYLAND_DISPLAY": "wayland"}
            finally:
                server.terminate()

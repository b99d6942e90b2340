"""A real window under Xvfb, driven by real key and mouse events."""

import ast
import contextlib
import subprocess
import sys

import numpy as np
import pytest
from xvfb import wait_for, without_display, xvfb

import stillmesh as sm
from stillmesh.screens.input import KEY_NAMES

# Runs each line that it is sent, and answers with the value of its last expression.
PROGRAM = """
import ctypes, sys, glfw, numpy as np, stillmesh as sm

box, ticks = sm.Mesh.box(color="red"), []

def scene(camera=None):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="blue")
    frame.draw(box)
    frame.rect((0, 0), (20, 10), "lime")
    return frame

def heard():
    ticks.append(window.poll())
    return {
        "keys": sorted(ticks[-1].keys), "pointer": ticks[-1].pointer, "size": ticks[-1].size,
        "pressed": sorted({key for tick in ticks for key in tick.pressed}),
        "released": sorted({key for tick in ticks for key in tick.released}),
        "wheel": sum(tick.wheel for tick in ticks),
        "moved": np.sum([tick.pointer_delta for tick in ticks], axis=0).tolist(),
    }

def set_property(x_window, name, kind, bits, data, count):  # as a desktop would
    x = ctypes.CDLL("libX11.so.6")
    x.XOpenDisplay.restype = ctypes.c_void_p
    display = ctypes.c_void_p(x.XOpenDisplay(None))
    target = x_window or x.XDefaultRootWindow(display)
    ids = target, x.XInternAtom(display, name, 0), x.XInternAtom(display, kind, 0)
    x.XChangeProperty(display, *map(ctypes.c_ulong, ids), bits, 0, data, count)
    x.XCloseDisplay(display)

for line in sys.stdin:
    statements, _, expression = line.rpartition(";")
    try:
        exec(statements)
        print(repr(eval(expression)), flush=True)
    except sm.Error as error:
        print(repr(str(error)), flush=True)
"""
RED, LIME, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SIZE = 200, 150


class Program:
    def __init__(self, display, process):
        self.display, self.process, self.xdotool = display, process, display.xdotool
        self.id = None

    def ask(self, line):
        print(line, file=self.process.stdin, flush=True)
        return ast.literal_eval(self.process.stdout.readline())

    def open(self):
        self.xdotool("mousemove", 630, 470)
        self.ask(f"window = sm.Window(*{SIZE}, title='fenêtre', samples=1); None")
        self.id = self.display.window("^fen")
        self.ask("window.show(scene()); window.poll(); ticks.clear()")

    def hear(self, name, value):
        """Poll until the program's input has this value, and return all of that input."""
        wait_for(lambda: self.ask("heard()")[name] == value, f"{name} to be {value}")
        return self.ask("heard()")

    def pixels(self, size=SIZE):
        return np.array(self.display.screenshot())[: size[1], : size[0]]

    def see(self, condition, action="window.show(scene())", size=SIZE):
        """Repeat the action until the window's pixels meet the condition, and return them."""

        def look():
            self.ask(action)
            pixels = self.pixels(size)
            return [pixels] if condition(pixels) else None

        return wait_for(look, "the picture")[0]


@contextlib.contextmanager
def start():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [sys.executable, "-X", "utf8", "-W", "error", "-c", PROGRAM]
    with xvfb((640, 480)) as display, subprocess.Popen(command, env=display.env, **pipes) as child:
        yield Program(display, child)
    assert child.returncode == 0


@pytest.fixture(scope="module")
def running():
    with start() as program:
        yield program


@pytest.fixture
def program(running):
    running.open()
    yield running
    running.ask("window.close()")


def where(pixels, color):
    return (pixels == color).all(axis=2)


def has_box(pixels):
    return where(pixels, RED).any()


def middle_of_box(pixels):
    return np.argwhere(where(pixels, RED)).mean(axis=0)[::-1]


def test_the_window_shows_what_an_image_would_and_uploads_once(program):
    frame = sm.Frame(lighting=sm.UNLIT, background="blue")
    frame.draw(sm.Mesh.box(color="red"))
    frame.rect((0, 0), (20, 10), "lime")
    with sm.Offscreen(*SIZE) as screen:
        expected = screen.render(frame).color[..., :3]

    assert np.array_equal(program.see(has_box), expected)
    assert program.ask("window.stats.triangles, window.stats.geometry_bytes") == (12, 0)


def test_every_key_has_its_name_and_a_brief_press_is_kept(program):
    keysyms = {
        "enter": "Return", "escape": "Escape", "tab": "Tab", "backspace": "BackSpace",
        "page_up": "Prior", "page_down": "Next", "shift": "Shift_R", "ctrl": "Control_L",
        "alt": "Alt_L", "meta": "Super_L", "space": "space", "`": "grave", "-": "minus",
        "=": "equal", "[": "bracketleft", "]": "bracketright", "\\": "backslash",
        ";": "semicolon", "'": "apostrophe", ",": "comma", ".": "period", "/": "slash",
    }  # fmt: skip
    for name in sorted(KEY_NAMES - {"mouse_left", "mouse_middle", "mouse_right"}):
        program.xdotool("key", keysyms.get(name, name.title() if name[1:] else name))
        assert program.hear("released", [name])["pressed"] == [name]
        program.ask("ticks.clear()")


def test_held_keys_are_released_when_the_focus_goes(program):
    program.xdotool("keydown", "w")
    assert program.hear("keys", ["w"])["released"] == []
    program.ask("other = sm.Window(50, 50, title='other'); None")
    program.display.window("other")
    try:
        assert program.hear("keys", [])["released"] == ["w"]
    finally:
        program.xdotool("keyup", "w")
        program.ask("other.close()")


def test_the_pointer_its_buttons_and_the_wheel_are_reported(program):
    program.xdotool("mousemove", 30, 40, "mousemove", 50, 35, "click", 2, "click", 3)
    program.xdotool("click", 4, "click", 4, "click", 5, "click", 4, "mousedown", 1)
    heard = program.hear("keys", ["mouse_left"])
    program.xdotool("mouseup", 1)

    assert heard["released"] == ["mouse_middle", "mouse_right"]
    assert (heard["pointer"], heard["moved"], heard["wheel"]) == ((50, 35), [20, -5], 2)


def drag(program, button, dx, dy):
    program.xdotool("mousemove", 100, 75, "mousedown", button)
    program.xdotool("mousemove", 100 + dx, 75 + dy, "mouseup", button)


def test_a_left_drag_turns_the_view_in_a_loop_that_never_polls(program):
    before = program.see(has_box)
    drag(program, 1, 20, -15)
    after = program.see(lambda pixels: (pixels != before).any())
    assert middle_of_box(after) == pytest.approx((100, 75), abs=8)


@pytest.mark.parametrize(("button", "key"), [(3, "x"), (2, "x"), (1, "Shift_L")])
def test_other_drags_pan_the_view_with_the_pointer(program, button, key):
    program.xdotool("mousemove", 100, 75, "click", "--repeat", 6, "--delay", 1, 5)
    program.hear("wheel", -6)
    program.ask("window.show(scene())")
    before = program.see(lambda pixels: where(pixels, RED).mean() < 0.1)
    program.xdotool("keydown", key)
    drag(program, button, 30, -10)
    program.xdotool("keyup", key)
    after = program.see(lambda pixels: (pixels != before).any())
    assert middle_of_box(after) - middle_of_box(before) == pytest.approx((30, -10), abs=4)


def test_the_wheel_zooms_while_the_program_only_polls(program):
    area = where(program.see(has_box), RED).sum()
    program.xdotool("mousemove", 100, 75, "click", 5)
    after = program.see(lambda pixels: where(pixels, RED).sum() != area, "heard()")
    assert where(after, RED).sum() / area == pytest.approx(0.88**2, abs=0.05)


def test_a_frame_with_a_camera_is_not_steered(program):
    fixed = "window.show(scene(sm.Camera.orthographic((0, 0, 5), (0, 0, 0), height=3)))"
    before = program.see(lambda pixels: where(pixels, RED).sum() == 50 * 50, fixed)
    drag(program, 1, 40, 20)
    program.hear("released", ["mouse_left"])
    program.ask(fixed)
    assert np.array_equal(program.pixels(), before)


def test_a_resized_window_is_filled(program):
    program.xdotool("windowsize", program.id, 333, 211)
    program.hear("size", (333, 211))
    pixels = program.see(lambda pixels: where(pixels, BLUE)[-1, -1], size=(333, 211))
    assert middle_of_box(pixels) == pytest.approx((166, 105), abs=10)
    assert where(pixels, LIME).sum() == 200


def test_a_locked_pointer_moves_without_limit_until_escape(program):
    program.ask("window.poll().lock_pointer()")
    program.xdotool("mousemove", 60, 50, "click", 1)
    program.hear("released", ["mouse_left"])
    program.ask("ticks.clear()")
    for step in range(1, 7):
        program.xdotool("mousemove_relative", 50, 0)
        assert program.hear("moved", [50 * step, 0])["pointer"] == (60, 50)

    program.xdotool("key", "Escape", "key", "a")
    assert program.hear("released", ["a"])["pressed"] == ["a"]
    program.xdotool("mousemove", 10, 20)
    program.hear("pointer", (10, 20))


def test_a_minimised_window_draws_nothing_and_comes_back(program):
    def become(state):
        value = f"(ctypes.c_long * 2)({state}, 0)"
        program.ask(f"set_property({program.id}, b'WM_STATE', b'WM_STATE', 32, {value}, 2)")

    before = program.see(has_box)
    become(3)
    program.ask("window.show(sm.Frame(background='lime'))")
    assert np.array_equal(program.pixels(), before)
    become(1)
    program.see(
        lambda pixels: where(pixels, LIME).all(), "window.show(sm.Frame(background='lime'))"
    )


def test_closing_by_the_user_is_quiet_and_by_the_program_is_final(program):
    program.ask("glfw.set_window_should_close(window._context.window, True)")
    assert program.ask("window.poll(); window.show(scene()); window.is_open") is False
    wait_for(lambda: not has_box(program.pixels()), "the window to go")
    assert "is closed" in program.ask("window.close(); window.close(); window.show(scene())")


def test_a_lost_context_is_rebuilt(program):
    before = program.see(has_box)
    program.ask(
        "from stillmesh.screens.native.context import ContextLost; context = window._context; "
        "make = context._make_current; lost = [lambda: (_ for _ in ()).throw(ContextLost())]; "
        "context._make_current = lambda: (lost.pop() if lost else make)(); window.show(scene())"
    )
    assert program.ask("window.stats.mesh_uploads") == 1
    assert program.display.window("^fen") != program.id
    assert np.array_equal(program.see(has_box), before)


@pytest.mark.parametrize("api", ["NATIVE_CONTEXT_API", "EGL_CONTEXT_API"])
def test_the_callers_context_stays_current_beside_a_window_and_an_offscreen(program, api):
    program.ask(
        "from OpenGL import GL; glfw.window_hint(glfw.VISIBLE, False); "
        f"glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.{api}); "
        "own = glfw.create_window(8, 8, '', None, None); glfw.make_context_current(own); "
        "GL.glClearColor(0.25, 0.5, 0.75, 1)"
    )
    is_current = (
        "GL.glGetFloatv(GL.GL_COLOR_CLEAR_VALUE).tolist() == [0.25, 0.5, 0.75, 1] and "
        "ctypes.addressof(glfw.get_current_context()[0]) == ctypes.addressof(own[0])"
    )
    for step in (
        "second, image = sm.Window(30, 30), sm.Offscreen(16, 16)",
        "second.show(scene())",
        "assert image.render(scene()).color[12, 8].tolist() == [255, 0, 0, 255]",
        "second.close(); image.close(); window.show(scene())",
    ):
        assert program.ask(f"{step}; {is_current}") is True
    program.see(has_box)
    program.ask("glfw.destroy_window(own)")


def test_the_hidden_context_of_windows_renders(running):
    assert running.ask(
        "from unittest.mock import patch; "
        "from stillmesh.screens.native import glfw_context, offscreen; "
        "hidden = patch.object(offscreen, 'open_context', lambda _: glfw_context.hidden_context());"
        " hidden.start(); image = sm.Offscreen(32, 32); hidden.stop(); "
        "pixel = image.render(scene()).color[16, 16].tolist(); image.close(); pixel"
    ) == [*RED, 255]


def test_under_the_rules_of_macos_only_the_main_thread_destroys_a_window(running):
    assert running.ask(
        "from concurrent.futures import ThreadPoolExecutor; from unittest.mock import patch; "
        "from stillmesh.screens.native import glfw_context as module; "
        "lone = module.hidden_context(); "
        "rules = patch.object(module, '_NEEDS_MAIN_THREAD', True); rules.start(); "
        "other = ThreadPoolExecutor(1); refusal = str(other.submit(lone.renew).exception()); "
        "other.submit(lone.destroy).result(); waits = bool(lone.window); "
        "module.hidden_context().destroy(); rules.stop(); "
        "'main thread' in refusal, waits, lone.window"
    ) == (True, True, None)


@pytest.mark.parametrize("scale", [1.5, 2])
def test_a_dense_display_gets_more_pixels_for_the_same_logical_size(scale):
    with start() as program:
        setting = f"Xft.dpi: {96 * scale:.0f}".encode()
        program.ask(f"set_property(0, b'RESOURCE_MANAGER', b'STRING', 8, {setting}, 12)")
        program.open()
        pixels = program.see(has_box, size=(640, 480))
        program.xdotool("mousemove", 60, 120)

        assert program.hear("pointer", (60 / scale, 120 / scale))["size"] == SIZE
        assert pixels.any(axis=2).sum() == SIZE[0] * SIZE[1] * scale**2
        assert where(pixels, LIME).sum() == 200 * scale**2


@pytest.mark.parametrize(
    ("setting", "message"),
    [({}, "no display to open a window on"), ({"PYGLFW_LIBRARY": "none.so"}, "glfw library")],
)
def test_what_is_missing_is_named(setting, message):
    command = [sys.executable, "-W", "error", "-c", PROGRAM.replace("glfw, ", "")]
    env, line = {**without_display(), **setting}, "sm.Window(64, 64)\n"
    done = subprocess.run(command, input=line, env=env, capture_output=True, text=True, timeout=60)
    assert message in done.stdout
    assert done.stderr == ""

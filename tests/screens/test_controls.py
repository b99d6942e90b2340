"""`tick.ui` and `tick.camera` as a program meets them, and what a viewer may send back."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from screens.web.stand_in import HELLO, SIZE, note_of

import stillmesh as sm
from stillmesh.screens.web.session import Session
from stillmesh.screens.web.web_screen import WebScreen

FRONT = sm.Camera((0, 0, 6), (0, 0, 0))


class Watched(WebScreen):
    """A web screen whose pages are driven by hand, one message at a time."""

    def __init__(self):
        super().__init__((1280, 720), sm.Limits())
        self._session = Session(self._input, sm.Limits(), samples=1)

    def open_page(self, **size):
        return Page(self._session, size)

    def step(self, update):
        results = []
        sm.run(lambda frame, tick: results.append(update(frame, tick)), screen=self, frames=1)
        return results[0]


class Page:
    def __init__(self, session, size):
        self._notes = []
        self._viewer = session.join(lambda message: self._notes.append(note_of(message)))
        self.say(**SIZE | size)
        self.say(**HELLO)

    def say(self, **fields):
        self._viewer.receive(json.dumps(fields))

    def edit(self, control, value):
        self.say(type="edit", control=control, value=value, serial=1)

    def take(self, draws=True):
        """All that the program has for it now, as one note."""
        self._notes.clear()
        if self._viewer.is_due:
            self._viewer.serve()
        note = {name: value for note in self._notes for name, value in note.items()}
        if draws and "serial" in note:
            self.say(type="done", serial=note["serial"], gpu_ms=-1)
        return note


@pytest.fixture
def web():
    with Watched() as opened:
        yield opened


def every_control(frame, tick):
    ui = tick.ui
    return [
        ui.slider("a", -2, 2),
        ui.slider("b", 1, 9, 3, step=2),
        ui.checkbox("c"),
        ui.button("d"),
        ui.choice("e", [10, None, 30], 30),
        ui.text("f", "hi"),
        ui.color("g", "red"),
        ui.gizmo("h", np.eye(4)).tolist(),
        ui.note("i"),
        ui.plot("j", [1, np.nan, 3]),
    ]


STARTING = [0.0, 3, False, False, 30, "hi", (1, 0, 0), np.eye(4).tolist(), None, None]


def test_a_screen_without_input_gives_the_starting_values_and_draws_no_panel(screen):
    results = []
    sm.run(lambda *both: results.append(every_control(*both)), screen=screen, frames=2)
    assert results == [STARTING, STARTING] and screen.stats.draw_calls == 0
    assert [type(value) for value in results[0][:2]] == [float, int]
    assert every_control(None, sm.Tick()) == STARTING


def test_edits_reach_the_next_tick_and_every_viewer(web):
    first, second = web.open_page(), web.open_page()
    web.step(every_control)
    assert first.take()["order"] == second.take()["order"] == list(range(1, 11))
    for control, value in enumerate([1.5, 6.8, True, True, "None", "é", "#0000ff", [5, 90]], 1):
        first.edit(control, value)
    assert second.take()["controls"]["2"]["value"] == 7  # though the program has yet to run
    *values, matrix, _, _ = web.step(every_control)
    assert values == [1.5, 7, True, True, None, "é", (0, 0, 1)]
    assert np.allclose(np.array(matrix)[:3, 0], (0, 1, 0))
    assert web.step(every_control)[:4] == [1.5, 7, True, False]
    assert web.open_page().take()["controls"]["1"]["value"] == 1.5


def test_values_that_a_control_cannot_have_never_reach_the_program(web):
    page = web.open_page()
    web.step(every_control)
    misfits = [None, {}, [], 99, -1e300, 10**400, float("nan"), [6, 1], [0, "1"], [0, float("inf")]]
    for control in range(13):
        for value in [*misfits, "x" * 5000, *(["1", "#12345g"] if control != 6 else [])]:
            page.edit(control, value)
    page.edit(1, True), page.edit(3, 1), page.edit(4, False)
    assert web.step(every_control) == STARTING


def test_each_press_of_a_button_is_true_in_one_tick(web):
    page, press = web.open_page(), lambda frame, tick: tick.ui.button("go")
    web.step(press)
    page.edit(1, True), page.edit(1, True)
    web.poll()  # a tick that calls no control loses no press
    assert [web.step(press) for _ in range(3)] == [True, True, False]


def test_a_value_outlives_its_arguments_but_not_its_control(web):
    def slider(high, value):
        return web.step(lambda frame, tick: tick.ui.slider("x", 0, high, value))

    page = web.open_page()
    assert [slider(10, 8), slider(10, 2), slider(5, 2)] == [8, 8, 5]
    assert page.take()["controls"]["1"]["high"] == 5
    web.show(sm.Frame())  # with no tick since the last frame
    assert "order" not in page.take()
    web.step(lambda frame, tick: None)
    assert page.take()["order"] == [] and slider(10, 2) == 2


def test_unchanged_controls_send_nothing_and_cost_a_few_calls_each(web):
    def fifty(frame, tick):
        for number in range(50):
            tick.ui.slider(f"joint {number}", -1, 1)

    def calls_in(update):
        web.step(update), page.take()
        calls = []
        sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
        try:
            web.step(update)
            note = page.take()
        finally:
            sys.setprofile(None)
        return len(calls), set(note)

    page = web.open_page()
    calls_in(lambda frame, tick: None)
    (bare, bare_note), (full, full_note) = calls_in(lambda frame, tick: None), calls_in(fifty)
    assert full_note == bare_note and 50 < full - bare < 50 * 4 + 20


def test_a_long_plot_is_sent_small_with_its_spikes(web):
    values, page = np.zeros(100_000), web.open_page()
    values[777], values[50_000:60_000] = 5, np.nan
    web.step(lambda frame, tick: tick.ui.plot("force", values))
    plot = page.take()["controls"]["1"]
    assert len(plot["heights"]) == 256 and set(plot["heights"]) == {-1, 0, 1000}
    values[-1] = -3  # in place
    web.step(lambda frame, tick: tick.ui.plot("force", values))
    assert page.take()["controls"]["1"]["range"] == [-3, 5]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda ui: (ui.slider("x", 0, 1), ui.button("x")), "Two controls have the label 'x'"),
        (lambda ui: ui.slider(3, 0, 1), "label is 3"),
        (lambda ui: ui.slider("x", 1, 0), "Swap"),
        (lambda ui: ui.slider("x", -np.inf, np.inf), "finite ends"),
        (lambda ui: ui.slider("x", 0, 1, 2), "value of slider 'x' is 2"),
        (lambda ui: ui.slider("x", 0, 1, step=0), "step of slider 'x'"),
        (lambda ui: ui.checkbox("x", "no"), "True or False"),
        (lambda ui: ui.choice("x", []), "no options"),
        (lambda ui: ui.choice("x", "abc"), "expected a list"),
        (lambda ui: ui.choice("x", ["a"], "b"), "one of its options: a"),
        (lambda ui: ui.text("x", 3), "expected text"),
        (lambda ui: ui.color("x", "reed"), "color 'x'"),
        (lambda ui: ui.gizmo("x", np.eye(3)), r"expected \(4, 4\)"),
        (lambda ui: ui.gizmo("x", np.zeros((4, 4))), "no scale of 0"),
        (lambda ui: ui.plot("x", np.eye(2)), r"expected \(N,\)"),
        (lambda ui: ui.note(3), "expected text"),
    ],
)
def test_wrong_arguments_are_named(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call(sm.Tick().ui)


def test_groups_keep_equal_labels_apart():
    ui = sm.Tick().ui
    for side in ("left", "right"):
        with ui.group(side):
            assert ui.text("name", side) == side
    with pytest.raises(ValueError, match="in the group 'left' have the label 'name'"):  # noqa: SIM117
        with ui.group("left"):
            ui.text("name")


def boxes(first_id):
    def update(frame, tick):
        frame.draw(sm.Mesh.box(), (0, 0, 1), id=first_id)
        frame.draw(sm.Mesh.box(), (0, 0, -1), id=first_id + 1)
        return tick, frame.pick(tick.pointer, tick.size)

    return update


def test_a_click_is_traced_through_the_frame_and_camera_that_its_viewer_saw(web):
    web.orbit_start = FRONT
    assert web.poll().camera == FRONT
    turned, slow = web.open_page(), web.open_page(width=100, height=200)
    web.step(boxes(10)), turned.take(), slow.take()
    turned.say(type="turn", dx=300, dy=0)  # half a turn
    turned.say(type="move", x=320, y=180, dx=0, dy=0)
    tick, hit = web.step(boxes(20))
    assert (hit.id, tick.size, tick.click, tick.clicked) == (21, (640, 360), None, None)
    turned.take(), slow.take(draws=False)
    slow.say(type="click", x=50, y=100, double=False)
    turned.say(type="click", x=320, y=180, double=False)
    turned.say(type="click", x=1, y=1, double=False)
    first, second, third, fourth = (web.step(boxes(30))[0] for _ in range(4))
    assert (first.click, first.clicked.id, first.size) == ((50, 100), 10, (100, 200))
    assert first.camera == FRONT and np.allclose(second.camera.position, (0, 0, -6))
    assert second.clicked.id == 21 and np.allclose(second.clicked.point[2], -1.5)
    assert (third.click, third.clicked, fourth.click) == ((1, 1), None, None)
    assert pickle.loads(pickle.dumps(first)).clicked.id == 10


def test_without_a_viewer_the_camera_is_the_framing(screen):
    frame = sm.Frame()
    frame.draw(sm.Mesh.box(), (100, 0, 0))
    assert screen.poll().camera.target == (0, 0, 0)
    screen.show(frame)
    assert screen.poll().camera == sm.Camera.framing([[99.5, -0.5, -0.5], [100.5, 0.5, 0.5]])


@pytest.mark.parametrize("height", [None, 5], ids=["perspective", "orthographic"])
def test_zoom_goes_to_the_pointer_and_the_lens_stays(web, height):
    web.orbit_start, page = sm.Camera((0, 0, 6), (0, 0, 0), height=height), web.open_page()
    web.step(boxes(1)), page.take()
    page.say(type="turn", dx=40, dy=20)
    before = web.poll().camera
    origin, direction = before.ray((499.5, 79.5), (640, 360))
    page.say(type="move", x=500, y=80, dx=0, dy=0)
    page.say(type="zoom", notches=3)
    after = web.poll().camera
    assert np.allclose(after.project(origin + 5 * direction, (640, 360)), (499.5, 79.5))
    assert after.height == (height and pytest.approx(height * 0.88**3)) and after != before


@pytest.mark.parametrize(
    ("handle", "start", "end", "x_axis", "position"),
    [
        ("move", (320, 180), (356, 144), (2, 0, 0), (1, 1, 0)),
        ("move x", (360, 180), (396, 100), (2, 0, 0), (1, 0, 0)),
        ("turn z", (382, 180), (320, 100), (0, 2, 0), (0, 0, 0)),
        ("turn y", (320, 180), (320 + 62 * np.pi / 2, 180), (0, 0, -2), (0, 0, 0)),  # edge on
    ],
)
def test_a_gizmo_follows_the_pointer_and_keeps_its_scale(web, handle, start, end, x_axis, position):
    def update(frame, tick):
        frame.camera = sm.Camera.orthographic((0, 0, 9), (0, 0, 0), height=10)
        return tick.ui.gizmo("goal", np.diag([2, 2, 2, 1]))

    page = web.open_page()
    web.step(update)
    assert "move z" not in [name for _, name, _ in page.take()["handles"]]  # it points at the eye
    page.say(type="grab", control=1, handle=handle, x=start[0], y=start[1])
    page.say(type="drag", x=end[0], y=end[1])
    matrix = web.step(update)
    assert np.allclose(matrix[:3, 0], x_axis) and np.allclose(matrix[:3, 3], position)


def test_a_program_without_controls_imports_none():
    program = """
import sys, stillmesh as sm
with sm.Browser() as web:
    sm.run(lambda frame, tick: tick.clicked, screen=web, frames=2)
assert not [name for name in sys.modules if "screens.controls" in name]
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)

"""Controls, clicks and cameras in a real browser, by mouse, touch and keyboard."""

import socket
from urllib.parse import urlsplit

import chromium
import numpy as np
import pytest
from chromium import until, wait_for_frame

import stillmesh as sm

FRONT = sm.Camera((0, 0, 6), (0, 0, 0))
MARKUP = "<img src=x onerror=alert(1)>"
BOX = sm.Mesh.box(color="red")


class Program:
    """Runs a frame only when told to, which makes it as slow as a program can be."""

    def __init__(self, web):
        self.web, self.ticks, self.presses, self.shows_more = web, [], 0, True
        web.orbit_start = FRONT
        self.step()

    def step(self):
        sm.run(self._update, screen=self.web, frames=1)
        return self

    def open(self, page):
        page.goto(self.web.url)
        wait_for_frame(page)

    def _update(self, frame, tick):
        self.ticks.append(tick)
        ui = tick.ui
        with ui.group("Arm"):
            self.elbow = ui.slider("elbow", 0, 100, 50)
            self.wire = ui.checkbox("wire")
        self.presses += ui.button("Reset")
        self.name = ui.text("name")
        if self.shows_more:
            self.mode = ui.choice("mode", ["walk", MARKUP])
            self.paint = ui.color("paint", "red")
            ui.plot("speed", [0, 1, 4])
            ui.note(MARKUP)
        self.goal = ui.gizmo("goal", np.eye(4))
        frame.draw(BOX, (-2, 1, 0), id=7)

    def saw_no_input(self):
        idle = (not (t.pressed or t.click or t.wheel) and t.camera == FRONT for t in self.ticks)
        return all(idle)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def touch_drag(page, start, end):
    screen = page.context.new_cdp_session(page)
    for kind, share in [("touchStart", 0), ("touchMove", 0.5), ("touchMove", 1)]:
        x, y = np.add(start, share * np.subtract(end, start)).tolist()
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def middle_of(locator):
    box = locator.bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


@pytest.fixture
def desk(browser):
    with chromium.open_page(browser, (900, 560)) as opened:
        yield opened


def test_each_control_works_by_mouse_and_keyboard_and_leaves_the_game_alone(desk, web):
    page, program = desk, Program(web)
    program.open(page)
    slider = page.get_by_role("group", name="Arm").get_by_role("slider", name="elbow")
    drag(page, middle_of(slider), middle_of(slider) - (400, 0))
    until(page, lambda: program.step().elbow == 0)
    for key in ["ArrowRight", "Tab", "Space", "Tab", "Enter", "Tab", "w", "a", "Tab", "ArrowDown"]:
        page.keyboard.press(key)
    page.get_by_label("paint").fill("#00ff00")
    page.get_by_label("goal yaw").fill("90")
    page.get_by_text("1", exact=True).click()
    page.keyboard.type("12.5\n")
    until(page, lambda: program.step().elbow == 12.5)
    assert (program.wire, program.presses, program.name) == (True, 1, "wa")
    assert (program.mode, program.paint) == (MARKUP, (0, 1, 0))
    drag(page, (450, 280), (400, 330))  # the gizmo's centre
    until(page, lambda: program.step().goal[1, 3] < -0.6)
    assert np.allclose(program.goal[:3, 0], (0, 1, 0)) and program.saw_no_input()
    assert page.get_by_role("img", name="speed").is_visible() and not page.locator("img").count()
    slider.focus()
    program.shows_more = False
    program.step()
    page.get_by_label("paint").wait_for(state="detached")
    assert slider.evaluate("slider => slider === document.activeElement")


def test_values_hold_while_the_program_is_slow_and_all_viewers_agree(browser, desk, web):
    page, program = desk, Program(web)
    program.open(page)
    slider = page.get_by_role("slider")
    with chromium.open_page(browser, (700, 300)) as other:
        program.open(other)
        page.mouse.move(*middle_of(slider))
        page.mouse.down()
        page.mouse.move(*middle_of(slider) + (400, 0))
        until(other, lambda: other.get_by_role("slider").input_value() == "100")
        other.get_by_role("slider").fill("20")
        until(page, lambda: program.step().elbow == 20)
        wait_for_frame(page, len(program.ticks))
        assert slider.input_value() == "100"  # it is still held
        page.mouse.up()
        until(page, lambda: slider.input_value() == "20")
    page.reload()
    assert slider.input_value() == "20"


def test_a_phone_starts_folded_and_works_by_touch(browser, web):
    program = Program(web)
    with chromium.open_page(browser, (360, 640), has_touch=True, is_mobile=True) as page:
        program.open(page)
        assert not page.get_by_label("elbow").is_visible()
        touch_drag(page, (180, 320 - 80), (200, 320 - 150))  # the gizmo's y arrow
        until(page, lambda: program.step().goal[1, 3] > 0.7)
        page.get_by_text("Controls").tap()
        slider = page.get_by_role("slider")
        touch_drag(page, middle_of(slider), middle_of(slider) + (170, 0))
        page.get_by_role("button", name="Reset").tap()
        until(page, lambda: program.step().presses)
        assert program.elbow == 100 and program.goal[0, 3] == 0 and program.saw_no_input()
        assert page.evaluate("document.querySelector('.sm-panel').scrollWidth") <= 360
        for _ in range(2):
            page.touchscreen.tap(*FRONT.project((-1.7, 1, 0.5), (360, 640)).tolist())
        until(page, lambda: program.step().ticks[-1].camera.target[0] < -1.5)
        assert [tick.clicked.id for tick in program.ticks if tick.click] == [7, 7]


def test_a_click_names_the_part_a_drag_is_none_and_the_camera_survives_a_reload(desk, web):
    def camera():
        return program.step().ticks[-1].camera

    page, program = desk, Program(web)
    program.open(page)
    drag(page, (100, 400), (160, 380))
    until(page, lambda: camera() != FRONT and "mouse_left" not in program.ticks[-1].keys)
    # The page learns where its camera is with the next frame.
    remembered = "() => JSON.parse(sessionStorage.getItem(sessionStorage.key(0)))?.[0] ?? [0, 0, 0]"
    until(page, lambda: np.allclose(page.evaluate(remembered), camera().position))
    turned = camera()
    page.reload()
    wait_for_frame(page)
    assert np.allclose(camera().position, turned.position)
    pixel = turned.project((-2, 1, 0), (900, 560)).round().tolist()
    page.mouse.click(*pixel)
    until(page, lambda: program.step().ticks[-1].click)
    assert [(t.click, t.clicked.id) for t in program.ticks if t.click] == [(tuple(pixel), 7)]
    page.get_by_role("button", name="Fit all").click()
    until(page, lambda: camera().target == (-2, 1, 0))


def test_with_a_token_an_open_tab_follows_the_next_run(desk, monkeypatch):
    monkeypatch.setattr("stillmesh.screens.web.server._CLOSING_SECONDS", 60)
    page, listener = desk, socket.create_server(("127.0.0.1", 0))
    # Both runs share one listener, since a freed port could go to another test.
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: listener.dup())
    with listener:
        with sm.Browser(token="my tökén&", samples=1) as web:
            program = Program(web)
            program.open(page)
            page.mouse.wheel(0, 300)
            page.wait_for_function("() => sessionStorage.length")
            moved = program.step().ticks[-1].camera
        notice = page.get_by_text("this page will follow").bounding_box()
        assert notice["y"] >= page.locator("canvas").bounding_box()["height"] - 1
        with sm.Browser(token="my tökén&", samples=1) as web:
            program = Program(web)
            page.get_by_role("status").wait_for(state="detached")
            page.get_by_label("wire").check()
            until(page, lambda: program.step().wire)
            assert np.allclose(program.ticks[-1].camera.position, moved.position) and moved != FRONT


def test_a_short_token_is_refused_where_other_machines_can_reach_it():
    for options in {"host": "0.0.0.0"}, {"public_url": "https://example.org/"}:
        with pytest.raises(ValueError, match=r"token has 6 characters.*at least 16"):
            sm.Browser(token="secret", **options)
    for token in "", 1234, "a\nb":
        with pytest.raises((TypeError, ValueError), match="token"):
            sm.Browser(token=token)
    with sm.Browser(token="dev") as web:
        assert urlsplit(web.url).query == "token=dev"

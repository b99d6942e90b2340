"""Keys, pointers and each viewer's own camera, in a real browser."""

import chromium
import pytest
from chromium import picture, until, wait_for_frame
from screens.web.live_page import LIME, RED, middle, unlit, watch

import stillmesh as sm


def test_each_viewer_has_its_own_size_and_orbit_while_paused(browser, page, web):
    web.orbit_start = sm.Camera((0, 0, 6), (0, 0, 0))
    frame = unlit(sm.Mesh.box(color="red"), camera=None)
    frame.draw(sm.Mesh.box(color="lime"), (0, 0, -1))
    watch(page, web, frame)
    with chromium.open_page(browser, (200, 100)) as other:
        other.goto(web.url)
        wait_for_frame(other)
        page.mouse.move(60, 120)
        page.mouse.down()
        page.mouse.move(260, 120, steps=4)  # half a turn
        page.mouse.up()
        until(page, lambda: middle(page) == LIME)
        assert middle(other) == RED and picture(other).shape == (100, 200, 4)
        other.set_viewport_size({"width": 150, "height": 130})
        until(other, lambda: picture(other).shape == (130, 150, 4))
        assert middle(other) == RED and web.poll().size == (150, 130)
    page.mouse.move(160, 120)
    page.mouse.wheel(0, -900)
    until(page, lambda: (picture(page)[..., 1] == 255).mean() > 0.5)
    page.mouse.move(260, 120)
    page.mouse.down(button="right")
    page.mouse.move(10, 120)
    until(page, lambda: picture(page)[120, 300, :3].tolist() == [0, 0, 0])


@pytest.mark.parametrize("scale", [1, 1.5, 2])
def test_at_any_device_scale_a_click_picks_the_same_object_and_text_is_sharp(browser, web, scale):
    frame, box = unlit(), sm.Mesh.box(0.2)
    for number in range(5):
        frame.draw(box, (number / 5, 0, 0), id=number + 1)
    frame.text("Sharp text", (10, 10), size=20)
    with chromium.open_page(browser, scale=scale) as page:
        watch(page, web, frame)
        page.mouse.click(160 + 3 * 12, 120)
        until(page, lambda: "mouse_left" in web.poll().released)
        tick, pixels = web.poll(), chromium.decode(page.screenshot())
    assert tick.size == (320, 240) and frame.pick(tick.pointer, tick.size).id == 4
    large = unlit()
    large.text("Sharp text", (10 * scale, 10 * scale), size=20 * scale)
    with sm.Offscreen(round(320 * scale), round(240 * scale)) as native:
        expected = native.render(large).color
    assert pixels.shape == expected.shape and (expected[:90, :, 0] > 200).sum() > 100
    assert abs(pixels[:90].astype(int) - expected[:90]).max() <= 3


def test_keys_pointer_and_wheel_reach_the_tick(page, web):
    watch(page, web, unlit())
    for key in ["KeyW", "ArrowLeft", "Digit1", "Space", "F2", "Slash", "PageDown"]:
        page.keyboard.press(key)
    page.mouse.move(10, 20)
    page.mouse.move(40, 25)
    page.mouse.wheel(0, -200)
    page.mouse.down(button="right")
    page.keyboard.down("Shift")
    until(page, lambda: "shift" in web._input._down and web._input._next.wheel)
    tick = web.poll()
    assert tick.keys == {"shift", "mouse_right"}
    assert tick.released == {"w", "left", "1", "space", "f2", "/", "page_down"}
    assert tick.pressed == tick.keys | tick.released
    assert (tick.pointer, tick.pointer_delta, tick.wheel) == ((40, 25), (30, 5), 2)
    page.evaluate("document.activeElement.blur()")
    until(page, lambda: not web.poll().keys)


def test_a_touch_is_the_left_button_and_a_pinch_zooms(browser, web):
    with chromium.open_page(browser, has_touch=True) as page:
        watch(page, web, unlit(sm.Mesh.box(color="red"), camera=None))
        page.touchscreen.tap(30, 40)
        until(page, lambda: "mouse_left" in web.poll().released)
        assert web.poll().pointer == (30, 40)
        covered = (picture(page)[..., 0] == 255).mean()
        screen = page.context.new_cdp_session(page)
        for kind, gap in [("touchStart", 100), ("touchMove", 50), ("touchMove", 25)]:
            points = [{"x": 160 + side * gap, "y": 120, "id": side + 1} for side in (-1, 1)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        until(page, lambda: 0 < (picture(page)[..., 0] == 255).mean() < covered / 8)


def test_pointer_lock_takes_hold_at_a_click_and_ends_when_the_program_says(page, web):
    web.poll().lock_pointer()
    watch(page, web, unlit())
    assert page.evaluate("document.pointerLockElement") is None
    page.mouse.click(100, 100)
    page.wait_for_function("() => document.pointerLockElement")
    until(page, lambda: web.poll().pointer_locked)
    web.poll().lock_pointer(False)
    web.show(unlit())
    page.wait_for_function("() => !document.pointerLockElement")
    until(page, lambda: not web.poll().pointer_locked)

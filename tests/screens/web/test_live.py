"""The live page, in a real browser."""

import gc
import http.client
import re
import socket
import time
from urllib.parse import urlsplit

import catalogue
import chromium
import numpy as np
import pytest
from chromium import counters, picture, until, wait_for_frame
from screens.web.proxy import Proxy

import stillmesh as sm
from stillmesh.screens.screen import favour_speed

FRONT = sm.Camera.orthographic((0, 0, 10), (0, 0, 0), height=4)
RED, LIME, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


@pytest.fixture
def patient_goodbye(monkeypatch):
    """On a busy machine, Chromium may take longer to hear a reason than the server waits."""
    monkeypatch.setattr("stillmesh.screens.web.server._CLOSING_SECONDS", 60)


def unlit(*things, camera=FRONT, **options):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    for thing in things:
        frame.draw(thing, **options)
    return frame


def middle(page):
    pixels = picture(page)
    return pixels[len(pixels) // 2, pixels.shape[1] // 2, :3].tolist()


def watch(page, web, frame):
    web.show(frame)
    page.goto(web.url)
    wait_for_frame(page)


def test_the_canvas_fills_the_page_alone_and_has_its_counters(page, patient_goodbye):
    title = "</title><script>window.injected = 1</script> é"
    with sm.Browser(title=title, samples=1) as web:
        frame, box = unlit(), sm.Mesh.box(color="red")
        for x in (0, 1, 50):
            frame.draw(box, (x, 0, 0))
        watch(page, web, frame)
        assert counters(page) == {
            "resident-meshes": 1,
            "draw-calls": 1,
            "vertices": 48,
            "mesh-uploads": 1,
            "upload-bytes": web.stats.geometry_bytes,
            "visible": 2,
            "culled": 1,
            "frame": 1,
        }
        assert page.locator("canvas").bounding_box() == {
            "x": 0,
            "y": 0,
            "width": 320,
            "height": 240,
        }
        assert np.array_equal(chromium.decode(page.screenshot()), picture(page))
        assert (page.title(), page.evaluate("window.injected")) == (title, None)
        assert web.stats.gpu_ms is None  # SwiftShader is software
    page.get_by_text("The program has ended").wait_for()
    assert middle(page) == RED


@pytest.mark.parametrize("favours_speed", [False, True])
def test_only_a_screen_that_favours_speed_drops_smoothing_on_software(page, favours_speed):
    with sm.Browser() as web:
        frame = unlit(sm.Mesh.box(), rotation=sm.rotation((0, 0, 1), 20))
        if favours_speed:
            favour_speed(web)
        watch(page, web, frame)
    assert (len(np.unique(picture(page))) == 2) == favours_speed


def test_counters_are_shown_when_asked_for(page):
    with sm.Browser(counters=True, samples=1) as web:
        watch(page, web, unlit(sm.Mesh.box()))
        assert re.search(r"triangles +12\n", page.get_by_role("note").inner_text())


def test_geometry_is_uploaded_once_and_freed_with_its_mesh(page, web):
    held = "[...spied.alive].reduce((sum, buffer) => sum + buffer.bytes, 0)"
    page.add_init_script(chromium.SPY)
    ball = sm.Mesh.sphere(segments=256, color="red")
    watch(page, web, unlit(ball))
    uploaded = page.evaluate("spied.geometry")
    assert page.evaluate(held) >= uploaded == web.stats.geometry_bytes > 1e6
    for number in (2, 3, 4):
        web.show(
            unlit(ball, position=(number / 10, 0, 0), camera=sm.Camera((number, 1, 4), (0, 0, 0)))
        )
        wait_for_frame(page, number)
    assert page.evaluate("spied.geometry") == uploaded and middle(page) == RED
    del ball
    web.show(unlit())
    wait_for_frame(page, 5)
    gc.collect()
    web.show(unlit())
    wait_for_frame(page, 6)
    assert counters(page)["resident-meshes"] == 0
    assert page.evaluate(held) < uploaded / 10


def test_a_prepared_frame_is_uploaded_but_not_shown(page, web):
    page.add_init_script(chromium.SPY)
    ball, box = sm.Mesh.sphere(segments=256, color="lime"), sm.Mesh.box(color="red")
    web.prepare(unlit(ball))  # before the page has opened
    watch(page, web, unlit(box))
    assert page.evaluate("spied.geometry") > 1e6 and middle(page) == RED
    web.show(unlit(ball))
    wait_for_frame(page, 2)
    assert counters(page)["upload-bytes"] == 0 and middle(page) == LIME
    uploaded = page.evaluate("spied.geometry")
    web.prepare(unlit(cone := sm.Mesh.cone(color="blue")))
    until(page, lambda: page.evaluate("spied.geometry") > uploaded)
    assert counters(page)["frame"] == 2 and middle(page) == LIME
    web.show(unlit(cone))
    wait_for_frame(page, 3)
    assert counters(page)["upload-bytes"] == 0 and middle(page) == BLUE


def test_frames_sent_as_differences_arrive_exactly(page, web):
    frame = catalogue.merged_meshes()
    frame.draw(sm.Mesh(np.zeros((90_000, 3))))  # so that only the first packet's ends are kept
    watch(page, web, frame)
    with sm.Offscreen(320, 240) as native:
        for number in range(2, 8):
            camera = sm.Camera((number, 3, 7), (0, 0, 0), fov=30)
            web.show(frame, camera)
            wait_for_frame(page, number)
        catalogue.assert_alike(picture(page), native.render(frame, camera).color)


def test_a_slow_viewer_skips_frames_but_misses_no_mesh(page, web):
    page.add_init_script("window.requestAnimationFrame = (then) => setTimeout(then, 200)")
    watch(page, web, unlit())
    page.evaluate("""() => {
      window.drawn = 0;
      const counting = new MutationObserver((changes) => (drawn += changes.length));
      counting.observe(document.querySelector("canvas"), {attributeFilter: ["data-frame"]});
    }""")
    world, start = sm.Scene(), time.monotonic()
    for number in range(400):
        world.add(
            sm.Mesh.box(0.2, color="lime"), (number % 20 / 5 - 1.9, number // 20 / 5 - 1.9, 0)
        )
        web.show(unlit(world))
        time.sleep(0.002)
    wait_for_frame(page, 401)
    assert page.evaluate("drawn") <= 3 + 5 * (time.monotonic() - start)
    assert (picture(page)[1:-1, 41:279, :3] == LIME).all()


def test_a_page_sent_more_than_it_asked_for_draws_only_the_newest(page, web):
    page.add_init_script("window.held = []; requestAnimationFrame = (then) => held.push(then)")
    page.goto(web.url)
    until(page, lambda: web._session.viewers and web._session.viewers[0].wants_next_frame)
    (viewer,) = web._session.viewers
    for number in range(8):  # the last three leave the shadow map as it is
        if number < 5:
            frame = catalogue.on_the_ground(catalogue.SHADOWS)
            frame.draw(sm.Mesh.box(), (number - 3, 1, 0))
        viewer.stop_waiting()  # as a notebook does while its kernel is busy
        web.show(frame)
        until(page, lambda: not viewer.is_behind)
    until(page, lambda: page.evaluate("document.querySelector('canvas').dataset.frame") == "3")
    page.evaluate("setInterval(() => held.splice(0).forEach((then) => then()), 20)")
    until(page, lambda: counters(page)["frame"] == 8)
    with sm.Offscreen(320, 240) as native:
        catalogue.assert_alike(picture(page), native.render(frame).color)


def test_a_lost_context_comes_back_to_the_same_picture(page, web):
    frame = catalogue.blends()
    watch(page, web, frame)
    before, shown = picture(page), 1
    for playing in (False, True):
        chromium.lose_context(page)
        for step in range(20 * playing):
            web.show(frame)
            shown += 1
            if step == 10:
                chromium.restore_context(page)
        if not playing:
            chromium.restore_context(page)
        wait_for_frame(page, shown)
        assert np.array_equal(picture(page), before) and len(np.unique(before)) > 100
        assert page.get_by_role("status").count() == 0


def test_joining_reloading_and_reconnecting_behind_a_proxy_while_paused(page, monkeypatch):
    with Proxy() as proxy:
        listener = socket.create_server(("127.0.0.1", 0))  # a freed port could go to another test
        port = proxy.upstream = listener.getsockname()[1]
        monkeypatch.setattr(socket, "create_server", lambda *_, **__: listener)
        with sm.Browser(port=port, public_url=proxy.url, samples=1) as web:
            assert web.url.startswith(proxy.url + "?token=")
            watch(page, web, unlit(sm.Mesh.box(color="red")))
            page.reload()
            wait_for_frame(page)
            assert middle(page) == RED
            proxy.cut()
            page.get_by_text("no connection to the program").wait_for()
            web.show(unlit(sm.Mesh.box(color="lime")))
            proxy.upstream = port
            wait_for_frame(page, 2)
            assert middle(page) == LIME and page.get_by_role("status").count() == 0
            unstripped = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            unstripped.request("GET", "/view/?" + urlsplit(web.url).query)
            assert unstripped.getresponse().status == 200
        proxy.shutdown()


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


def test_a_failed_reload_keeps_the_last_good_shader_and_shows_why(page, web):
    source = "void fragment(inout Surface s) {{\n  s.color.rgb = {};\n}}".format
    shader = sm.Shader(fragment=source("vec3(0.0, 1.0, 0.0)"))
    box = sm.Mesh.box(material=sm.Material(shader=shader))
    watch(page, web, unlit(box))
    until(page, lambda: shader.status == "ready")
    assert middle(page) == LIME

    shader.reload(fragment=source("unheard_of"))
    web.show(unlit(box))
    shown = page.get_by_role("alert").inner_text()
    assert "fragment line 2" in shown and "unheard_of" in shown
    assert shader.status == "failed" and shader.status.message in shown
    assert middle(page) == LIME

    shader.reload(fragment=source("vec3(0.0, 0.0, 1.0)"))
    web.show(unlit(box))
    wait_for_frame(page, 3)
    until(page, lambda: shader.status == "ready")
    assert middle(page) == BLUE and page.get_by_role("alert").count() == 0


def test_a_frame_that_fails_half_way_is_explained_and_the_next_is_whole(
    page, web, monkeypatch, caplog
):
    def fail(*_):
        raise RuntimeError("<b>out of ink</b>")

    box = sm.Mesh.box(color="red")
    watch(page, web, unlit(box))
    monkeypatch.setattr("stillmesh.planning.passes.overlay.draw_quads", fail)
    frame = unlit(box, sm.Mesh.cone())
    frame.text("x", (0, 0))
    web.show(frame)
    assert "<b>out of ink</b>" in page.get_by_role("alert").inner_text()
    web.show(unlit(box))
    wait_for_frame(page, 3)
    assert middle(page) == RED and page.get_by_role("alert").count() == 0
    assert "out of ink" in caplog.text


def test_a_long_upload_shows_progress(page, web):
    page.add_init_script("""
      window.said = [];
      const note = (changes) => said.push(...changes.map((change) => change.target.textContent));
      new MutationObserver(note).observe(document, {subtree: true, childList: true});
    """)
    watch(page, web, unlit(sm.Mesh(np.zeros((300_000, 3))), sm.Mesh.box(color="red")))
    progress = rf"Loading: \d+ of {web.stats.geometry_bytes / 1e6:.0f} MB"
    assert any(re.fullmatch(progress, text or "") for text in page.evaluate("said"))
    assert middle(page) == RED and page.get_by_role("status").count() == 0


def test_no_webgl2_is_explained(page, web):
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page.goto(web.url)
    assert "no WebGL2" in page.get_by_role("status").inner_text()


def test_another_version_is_explained(page, web, monkeypatch, patient_goodbye):
    monkeypatch.setattr("stillmesh.screens.web.viewer_messages.VERSION", 99)
    page.goto(web.url)
    page.get_by_text("another version of stillmesh").wait_for()


def test_gpu_time_comes_from_timer_queries_unless_the_clock_jumped(page, web):
    page.add_init_script("""
      const gl = WebGL2RenderingContext.prototype;
      const {getExtension, getParameter} = gl;
      const timer = {TIME_ELAPSED_EXT: 0x88bf, GPU_DISJOINT_EXT: 0x8fbb};
      const answers = () => ({0x9246: "A real GPU", 0x8fbb: window.jumped ?? false});
      gl.getExtension = function (name) {
        return /timer/.test(name) ? timer : getExtension.call(this, name);
      };
      gl.getParameter = function (name) {
        return answers()[name] ?? getParameter.call(this, name);
      };
      gl.beginQuery = gl.endQuery = () => {};
      gl.getQueryParameter = (query, name) => {
        if (name === gl.QUERY_RESULT_AVAILABLE) return (query.asked = (query.asked ?? 0) + 1) > 1;
        if (query.asked < 2) throw new Error("This would have waited for the GPU.");
        return 2_500_000;
      };
    """)
    watch(page, web, unlit())
    for expected in (2.5, None):
        until(page, lambda: web.show(unlit()) or web.stats.gpu_ms == expected)  # noqa: B023
        page.evaluate("window.jumped = true")

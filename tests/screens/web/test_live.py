"""Frames on their way to the live page, in a real browser."""

import gc
import re
import time

import catalogue
import chromium
import numpy as np
import pytest
from chromium import counters, picture, until, wait_for_frame
from screens.web.live_page import BLUE, LIME, RED, middle, unlit, watch

import stillmesh as sm
from stillmesh.screens.screen import favour_speed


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

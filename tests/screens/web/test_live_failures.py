"""How the live page recovers from failures and explains them, in a real browser."""

import http.client
import socket
from urllib.parse import urlsplit

import catalogue
import chromium
import numpy as np
from chromium import picture, until, wait_for_frame
from screens.web.live_page import BLUE, LIME, RED, middle, unlit, watch
from screens.web.proxy import Proxy

import stillmesh as sm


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


def test_no_webgl2_is_explained(page, web):
    page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    page.goto(web.url)
    assert "no WebGL2" in page.get_by_role("status").inner_text()


def test_another_version_is_explained(page, web, monkeypatch, patient_goodbye):
    monkeypatch.setattr("stillmesh.screens.web.viewer_messages.VERSION", 99)
    page.goto(web.url)
    page.get_by_text("another version of stillmesh").wait_for()

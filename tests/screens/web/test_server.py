"""The server and its protocol, with no browser."""

import contextlib
import gc
import http.client
import json
import random
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
import weakref
from urllib.parse import urlsplit

import catalogue
import numpy as np
import pytest
from screens.web.rubbish import Listener, rubbish
from screens.web.stand_in import HELLO, StandIn, note_of, open_socket, wait_until
from websockets.exceptions import ConnectionClosed, InvalidStatus

import stillmesh as sm
from stillmesh.screens.web.viewer_messages import LONGEST_MESSAGE
from stillmesh.screens.web.wire import PacketEncoder


def frame_of(*things):
    frame = sm.Frame()
    for thing in things:
        frame.draw(thing)
    return frame


def get(web, target=None, **headers):
    address = urlsplit(web.url)
    connection = http.client.HTTPConnection("127.0.0.1", address.port, timeout=60)
    connection.request("GET", (target or "/?{}").format(address.query), headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def closing_of(peer):
    with pytest.raises(ConnectionClosed) as caught:
        while True:
            peer.recv(60)
    return caught.value.rcvd


def test_the_address_is_loopback_with_a_token_of_its_own(web):
    with sm.Browser() as other:
        tokens = {urlsplit(screen.url).query for screen in (web, other)}
    assert urlsplit(web.url).hostname == "127.0.0.1"
    assert len(tokens) == 2 and min(map(len, tokens)) >= len("token=") + 32
    assert get(web)[0] == 200


@pytest.mark.parametrize("target", ["/", "/?token=", "/?token=wrong", "/?{}x", "/?token=%C3%A9"])
def test_a_wrong_token_is_refused(web, target):
    status, text = get(web, target)
    assert status == 403 and "token" in text
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(web.url.partition("/?")[0] + target.format(urlsplit(web.url).query))


@pytest.mark.parametrize("path", ["/../pyproject.toml", "/%2e%2e/errors.py", "/errors.py", "/a/.."])
def test_nothing_but_the_page_is_served(web, path):
    assert get(web, path + "?{}")[0] == 404


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:1", "null", ""])
def test_a_foreign_origin_is_refused(web, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(web.url, origin=origin)


def test_a_foreign_host_name_is_refused_but_a_tunnel_is_not(web):
    status, text = get(web, Host="other.example", Origin="http://other.example")
    assert status == 403 and "public_url" in text
    assert get(web, Host="localhost:9", Origin="http://localhost:9")[0] == 200


def test_wrong_arguments_and_a_busy_port_are_named(web):
    with pytest.raises(sm.DeviceError, match="port=0"):
        sm.Browser(port=urlsplit(web.url).port)
    with pytest.raises(ValueError, match="70000"):
        sm.Browser(port=70000)
    with pytest.raises(ValueError, match="public_url"):
        sm.Browser(public_url="view.example/path")


def test_a_message_is_taken_at_the_size_limit_and_refused_past_it(web):
    with open_socket(web.url) as peer:
        peer.send(json.dumps({"type": "key", "name": "w", "down": True}).ljust(LONGEST_MESSAGE))
        wait_until(lambda: "w" in web.poll().keys)
        peer.send(" " * (LONGEST_MESSAGE + 1))
        assert closing_of(peer).code == 1009
    wait_until(lambda: not web.poll().keys)


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"\0", "must be text"),
        ("{", "did not understand"),
        ('{"type": "wheel", "notches": NaN}', "malformed wheel"),
        ('{"type": "key", "name": "any", "down": true}', "malformed key"),
        (json.dumps({**HELLO, "version": 99}), "another version"),
    ],
)
def test_rubbish_drops_its_sender_alone(web, message, reason):
    with open_socket(web.url) as good, open_socket(web.url) as bad:
        viewer = StandIn(good)
        bad.send(message)
        assert reason in closing_of(bad).reason
        web.show(frame_of(sm.Mesh.box()))
        assert viewer.next_frame()["counters"]["visible"] == 1


def test_random_messages_are_refused_or_harmless():
    chance, listener = random.Random(0), Listener()
    results = [listener.converse([rubbish(chance) for _ in range(25)]) for _ in range(30)]
    refused, sent = np.sum(results, axis=0)
    assert refused > 50 and sent > 100


def test_each_viewer_is_sent_geometry_once(web):
    frame = frame_of(sm.Mesh.sphere())
    with open_socket(web.url) as first, open_socket(web.url) as second:
        for viewer in StandIn(first), StandIn(second):
            uploads = []
            for _ in range(3):
                web.show(frame)
                uploads.append(viewer.next_frame()["counters"]["mesh-uploads"])
            assert uploads == [1, 0, 0]
    assert (web.stats.instances, web.stats.resident_meshes, web.stats.gpu_ms) == (1, 1, None)


def many_parts(side, own_materials):
    chance, parts = np.random.default_rng(0), []
    for place in catalogue.grid(side, 1):
        matrix, color = np.eye(4), chance.random(3) if own_materials else "white"
        matrix[:3, 3] = place
        parts.append((sm.Mesh.box(0.5, material=sm.Material(color=color)), matrix))
    return sm.Model(parts)


def forest():
    world = sm.Scene()
    world.add_many(sm.Mesh.cone(0.3, segments=6), catalogue.grid(316, 1))
    return world


@pytest.mark.parametrize(
    "make",
    [lambda: many_parts(55, False), lambda: many_parts(32, True), forest],
    ids=["3,025 parts", "1,024 materials", "99,856 trees"],
)
def test_orbiting_a_static_model_takes_under_4_kb_a_frame(web, make):
    web.show(frame_of(make()))
    with open_socket(web.url) as peer:
        viewer, sizes = StandIn(peer), []
        assert viewer.next_frame()["bytes"] > 1_000_000
        for _ in range(20):
            viewer.say(type="zoom", notches=0.4)
            sizes.append(viewer.next_frame()["bytes"])
            viewer.say(type="turn", dx=4, dy=0)
            sizes.append(viewer.next_frame()["bytes"])
    assert web.stats.culled > 0 and web.stats.instances > 0
    assert max(sizes) < 4096


def test_comparing_a_frame_with_a_large_upload_takes_little_memory():
    encoder, chance = PacketEncoder(1), np.random.default_rng(0)
    encoder.encode({}, bytearray(chance.bytes(2 << 20)))
    tracemalloc.start()
    encoder.encode({}, bytearray(chance.bytes(2000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0 < peak < 0.6e6  # the allocator keeps this much for each viewer's thread


@pytest.mark.parametrize("leaving", ["goodbye", "rubbish", "in an upload"])
def test_a_viewer_that_leaves_is_freed_without_the_cycle_collector(web, leaving):
    vertices = 1_500_000 if leaving == "in an upload" else 3
    web.show(frame_of(sm.Mesh(np.random.default_rng(0).random((vertices, 3)))))
    gc.disable()
    try:
        with open_socket(web.url, max_queue=1, close_timeout=0) as peer:
            StandIn(peer)
            peer.recv(60)
            planner = weakref.ref(web._session.viewers[0]._context.planner)
            if leaving == "rubbish":
                peer.send("{")
                closing_of(peer)
        wait_until(lambda: planner() is None)
    finally:
        gc.enable()


def test_a_viewer_that_floods_is_heard_in_full_but_at_2000_messages_a_second(web):
    with open_socket(web.url) as peer:
        start, notch = time.monotonic(), json.dumps({"type": "wheel", "notches": 1})
        with open_socket(web.url) as flooder:
            for _ in range(2001):
                flooder.send(notch)
            heard = []
            wait_until(lambda: heard.append(web.poll().wheel) or sum(heard) == 2001)
        assert time.monotonic() - start >= 1
        web.show(frame_of())
        assert StandIn(peer).next_frame()["counters"]["frame"] == 1


def test_64_viewers_are_taken_and_the_next_is_refused_until_one_leaves(web):
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(open_socket(web.url)) for _ in range(64)]
        wait_until(lambda: len(web._session.viewers) == 64)
        with pytest.raises(InvalidStatus, match="503") as refused:
            open_socket(web.url)
        assert b"64 viewers" in refused.value.response.body
        peers[0].close()
        wait_until(lambda: get(web)[0] == 200)


@pytest.mark.parametrize(("width", "drawn"), [(8192, [8192, 64]), (16384, [8192, 32])])
def test_a_canvas_past_8192_pixels_gets_a_smaller_picture(web, width, drawn):
    with open_socket(web.url) as peer:
        viewer = StandIn(peer)
        viewer.say(**{**HELLO, "max_size": 32768})
        viewer.say(type="size", width=width, height=64, scale=1)
        wait_until(lambda: web.poll().size == (width, 64))
        web.show(frame_of())
        assert viewer.next_frame()["size"] == drawn


def test_a_viewer_that_does_not_answer_is_sent_two_frames_then_the_newest(web):
    mesh = sm.Mesh.box()
    with open_socket(web.url) as peer:
        viewer = StandIn(peer)
        for _ in range(2):
            web.show(frame_of(mesh))
            serial = viewer.next_frame(answer=False)["serial"]
        for _ in range(500):
            web.show(frame_of(mesh, sm.Mesh.box()))
        viewer.say(type="done", serial=serial, gpu_ms=2.5)
        counters = viewer.next_frame()["counters"]
    assert (counters["frame"], counters["mesh-uploads"], counters["visible"]) == (502, 1, 2)
    assert web.stats.gpu_ms == 2.5


def test_a_viewer_stuck_in_an_upload_holds_up_neither_show_nor_others_nor_close():
    big = sm.Mesh(np.random.default_rng(0).random((1_500_000, 3)))
    web, threads = sm.Browser(), threading.active_count() - 1
    with open_socket(web.url, max_queue=1, close_timeout=0) as stuck, web:
        web.show(frame_of(big))
        StandIn(stuck)
        received, total = note_of(stuck.recv(60))["progress"]
        assert 0 < received < total
        with open_socket(web.url) as peer:
            for _ in range(100):
                web.show(frame_of(sm.Mesh.box()))
            assert StandIn(peer).next_frame()["counters"]["frame"] == 101
    wait_until(lambda: threading.active_count() <= threads)


def test_a_frame_past_a_limit_raises_from_show_and_changes_nothing():
    box = sm.Mesh.box()
    with sm.Browser(limits=sm.Limits(meshes=1)) as web:
        web.show(frame_of(box))
        with pytest.raises(sm.LimitError, match="2 meshes"):
            web.show(frame_of(box, sm.Mesh.box()))
        with open_socket(web.url) as peer:
            viewer = StandIn(peer)
            assert viewer.next_frame()["counters"]["visible"] == 1
            web.show(frame_of(sm.Mesh.cone()))
            assert viewer.next_frame()["counters"]["frame"] == 2


def test_what_one_viewer_cannot_draw_is_told_to_its_page_and_the_log(web, caplog):
    wide = frame_of(sm.Mesh.box(material=sm.Material(texture=np.ones((1, 8193)))))
    with open_socket(web.url) as peer:
        viewer = StandIn(peer)
        web.show(wide)
        assert "8193x1" in viewer.next_frame()["errors"]
        web.show(wide)  # other viewers may manage it, so the program goes on
        viewer.next_frame()
        web.show(frame_of(sm.Mesh.box()))
        assert viewer.next_frame()["errors"] == ""
    assert caplog.text.count("8193x1") == 1


def test_closing_says_goodbye_and_frees_the_port():
    with sm.Browser() as web, open_socket(web.url) as peer:
        viewer = StandIn(peer)
        web.show(frame_of())
        viewer.next_frame()
        web.close()
        assert closing_of(peer).code == 1000
    with pytest.raises(sm.DeviceError, match="closed"):
        web.show(frame_of())
    socket.create_server(("127.0.0.1", urlsplit(web.url).port)).close()


def test_closing_hangs_up_on_a_connection_that_never_asked_for_anything(web):
    with socket.create_connection(("127.0.0.1", urlsplit(web.url).port), timeout=60) as spare:
        assert get(web)[0] == 200
        gc.disable()
        try:
            web.close()
            assert spare.recv(1) == b""
        finally:
            gc.enable()


def test_run_does_not_spin_when_nobody_watches(web):
    times = []
    sm.run(lambda frame, tick: times.append(tick.time), screen=web, frames=12)
    assert times[-1] > 9 / 60


def test_it_loads_no_opengl_and_does_not_keep_a_program_alive(tmp_path):
    program = f"""
import sys, stillmesh as sm
frame = sm.Frame()
frame.draw(sm.Mesh.box())
sm.Browser().show(frame)
with sm.HtmlRecorder({str(tmp_path / "a.html")!r}) as recorder:
    recorder.show(frame)
assert recorder.is_open is False and not {{"OpenGL", "glfw"}} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")

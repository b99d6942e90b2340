"""What the specifications allow a driver to do, and Mesa never does."""

import re

import catalogue
import numpy as np
import pytest
from OpenGL import GL
from OpenGL.error import GLError
from pictures import assert_alike, assert_drawn, assert_same, flat_frame, quad, render_fresh

import stillmesh as sm
from stillmesh.hosts.gl import host
from stillmesh.hosts.gl.api import unchecked
from stillmesh.packet.layout import TEXTURE_UNITS
from stillmesh.screens.native import egl_context
from stillmesh.shaders import source

CONTEXT_LOST, INNOCENT_RESET = 0x507, 0x8254
# The least that OpenGL 3.3 or WebGL2 promises.
LEAST_SIDE, SAMPLERS_IN_A_STAGE, BLOCKS_IN_A_STAGE = 1024, 16, 12


@pytest.fixture
def frame(camera):
    made = flat_frame(camera)
    made.draw(quad("red"))
    return made


def fail_once(monkeypatch, call, code):
    """PyOpenGL raises at once. After an unchecked call, the error waits for glGetError."""
    checked, waiting = getattr(GL, call), []

    def fail(*_):
        monkeypatch.setattr(GL, call, checked)
        raise GLError(code)

    def fail_quietly(*_):
        monkeypatch.delitem(vars(unchecked), call)
        waiting.append(code)

    get_error = unchecked.glGetError
    monkeypatch.setattr(GL, call, fail)
    monkeypatch.setitem(vars(unchecked), call, fail_quietly)
    monkeypatch.setattr(unchecked, "glGetError", lambda: waiting.pop() if waiting else get_error())


@pytest.mark.parametrize("answers", [[INNOCENT_RESET], [0, INNOCENT_RESET]], ids=["idle", "busy"])
def test_a_reset_that_fails_no_call_is_noticed(screen, frame, monkeypatch, answers):
    before, left = screen.render(frame), iter(answers)
    monkeypatch.setattr(unchecked, "glGetGraphicsResetStatusARB", lambda: next(left, 0))
    after = screen.render(frame)
    assert_same(before, after)
    assert after.stats.geometry_bytes == before.stats.geometry_bytes > 0


@pytest.mark.parametrize("call", ["glDrawElementsInstanced", "glReadPixels", "glGetQueryObjectiv"])
def test_a_reset_may_fail_any_call(frame, monkeypatch, call):
    monkeypatch.setattr(host, "is_software", lambda _: False)  # so that frames are timed
    with sm.Offscreen(64, 64) as screen:
        before = screen.render(frame)
        fail_once(monkeypatch, call, CONTEXT_LOST)
        after = screen.render(frame)
        assert_same(before, after)
        assert after.stats.geometry_bytes > 0
        context = screen._renderer.context
        fail_once(monkeypatch, "glDeleteVertexArrays", CONTEXT_LOST)
    assert context.handle is None


def test_a_reset_while_opening_is_a_device_error(monkeypatch):
    fail_once(monkeypatch, "glGenVertexArrays", CONTEXT_LOST)
    with pytest.raises(sm.DeviceError, match="reset"):
        sm.Offscreen(8, 8)


def test_lack_of_memory_is_noticed_when_pyopengl_checks_nothing(screen, frame, monkeypatch):
    """Programs that use PyOpenGL themselves often set `OpenGL.ERROR_CHECKING = False`."""
    waiting, allocate = [], GL.glBufferData

    def fail_quietly(*arguments):
        waiting.append(GL.GL_OUT_OF_MEMORY)
        allocate(*arguments)

    monkeypatch.setattr(unchecked, "glGetError", lambda: waiting.pop() if waiting else 0)
    with monkeypatch.context() as patch, pytest.raises(sm.DeviceError, match="out of memory"):
        patch.setattr(GL, "glBufferData", fail_quietly)
        patch.setattr(unchecked, "glDrawElementsInstanced", None)  # nothing may be drawn from them
        screen.render(frame)
    assert screen.render(frame).color[32, 32].tolist() == [255, 0, 0, 255]


def test_a_device_whose_context_needs_a_surface_is_passed_over(monkeypatch):
    real = egl_context.egl

    def refusing(name, *types):
        return (lambda *_: False) if name == "eglMakeCurrent" else real(name, *types)

    monkeypatch.setattr(egl_context, "egl", refusing)
    assert sm.devices() == []
    with pytest.raises(sm.DeviceError, match="cannot use its context"):
        sm.Offscreen(8, 8)


@pytest.fixture
def least_gpu(monkeypatch):
    real = host._limit
    monkeypatch.setattr(host, "_limit", lambda n: LEAST_SIDE if "SIZE" in n else real(n))


def test_the_smallest_textures_allowed_serve_large_scenes_shadows_and_text(request):
    scene = sm.Scene()
    scene.add_many(sm.Mesh.box(0.05), np.random.default_rng(0).normal(size=(5000, 3)), scales=2)
    sun = sm.Sun((1, -2, -1), shadows=True)
    frame = sm.Frame(catalogue.CAMERA, lighting=sm.Lighting(sun=sun, quality="low"))
    frame.draw(scene)
    frame.text("ABCDEFGH", (0, 0), size=300)
    expected = render_fresh(frame, catalogue.SIZE)
    request.getfixturevalue("least_gpu")
    assert_same(render_fresh(frame, catalogue.SIZE), expected)
    frame.lighting = sm.Lighting(sun=sun, quality="high")  # which asks for a larger shadow map
    assert_drawn(render_fresh(frame, catalogue.SIZE))


def test_instances_up_to_what_a_texture_holds_are_drawn(least_gpu, camera):
    most, speck = LEAST_SIDE**2 // 5, quad("red", 0.2)
    with sm.Offscreen(64, 64) as screen:
        for count in (most + 1, most):
            places = np.full((count, 3), 99.0)
            places[-1] = 0
            frame = flat_frame(camera)
            frame.draw_many(speck, places, scales=np.full(count, 2), ids=np.arange(1, count + 1))
            if count > most:
                with pytest.raises(sm.LimitError, match=f"takes {most:,}"):
                    screen.render(frame)
            else:
                assert screen.render(frame, ids=True).ids[32, 32] == most


@pytest.mark.parametrize("stage", ["surface.vert", "surface.frag"])
def test_no_variant_can_need_more_samplers_or_blocks_than_every_gpu_has(stage):
    custom = sum(name.startswith("custom") for name in TEXTURE_UNITS)
    assert 0 < len(re.findall(r"uniform u?sampler", source(stage))) <= SAMPLERS_IN_A_STAGE - custom
    assert 0 < source(stage).count("std140") < BLOCKS_IN_A_STAGE  # and one for custom uniforms


def test_what_is_planned_for_a_gpu_gives_the_same_pictures(monkeypatch):
    """It interpolates what software takes from one corner, which may round a step apart."""
    with sm.Offscreen(*catalogue.SIZE) as usual:
        monkeypatch.setattr(host, "is_software", lambda _: False)
        with sm.Offscreen(*catalogue.SIZE) as gpu:
            for make in catalogue.SCENES.values():
                frame = make()
                assert_alike(gpu.render(frame), usual.render(frame), edge_share=0)


def test_a_frame_that_fails_leaves_no_query_open(frame, monkeypatch):
    """Mesa writes to freed memory if a context is destroyed with one."""
    monkeypatch.setattr(host, "is_software", lambda _: False)
    with sm.Offscreen(64, 64) as screen:
        fail_once(monkeypatch, "glDrawElementsInstanced", GL.GL_OUT_OF_MEMORY)
        with pytest.raises(sm.DeviceError, match="out of memory"):
            screen.render(frame)
        with screen._renderer.context.current():
            assert GL.glGetQueryiv(GL.GL_TIME_ELAPSED, GL.GL_CURRENT_QUERY) == 0


def test_a_driver_that_cannot_invert_rows_gives_the_same_arrays():
    frame, wanted = catalogue.shapes(), {"depth": True, "ids": True, "normals": True}
    with sm.Offscreen(61, 47) as screen:
        assert screen._renderer.host._can_invert
        expected = screen.render(frame, **wanted)
        screen._renderer.host._can_invert = False
        with screen._renderer.context.current():
            GL.glPixelStorei(0x8758, False)
        seen = screen.render(frame, **wanted)
    assert_same(seen, expected)
    for name in ("color", *wanted):
        array = getattr(expected, name)
        np.testing.assert_array_equal(getattr(seen, name), array)
        assert array.flags.c_contiguous and array.flags.writeable


def test_a_steady_frame_makes_no_call_through_pyopengl(monkeypatch):
    """Each would cost ten times as much, and wait for the driver's thread."""
    monkeypatch.setattr(host, "is_software", lambda _: False)  # so that frames are timed
    frame, calls = catalogue.shadows_and_cut_outs(), []
    frame.text("Hi", (2, 2))
    with sm.Offscreen(*catalogue.SIZE, samples=4) as screen:
        before = [screen.render(frame, depth=True) for _ in range(2)]
        with monkeypatch.context() as patch:
            for name in [name for name in dir(GL) if re.match("gl[A-Z]", name)]:
                patch.setattr(GL, name, lambda *_, name=name: calls.append(name))
            after = screen.render(frame, depth=True)
    assert calls == []
    assert_same(after, before[0])


def test_an_error_from_an_unchecked_call_is_raised(screen, frame, monkeypatch):
    screen.render(frame)
    viewport = unchecked.glViewport
    with monkeypatch.context() as patch, pytest.raises(sm.DeviceError, match="error 0x501"):
        patch.setattr(unchecked, "glViewport", lambda *_: viewport(0, 0, -1, -1))
        screen.render(frame)
    assert screen.render(frame).color[32, 32].tolist() == [255, 0, 0, 255]

"""Failures, threads, processes and neighbours. The full-length runs are in soak/."""

import gc
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_void_p
from pathlib import Path

import numpy as np
import psutil
import pytest
from gl_faults import accounted_objects, alive_objects, lose_context, replace_call
from OpenGL import GL
from OpenGL.error import GLError
from pictures import RED, assert_same, at, flat_frame, quad, render_fresh

import stillmesh as sm
from stillmesh.screens.native.devices import open_context
from stillmesh.screens.native.system_gl import egl


def busy_frame():
    scene = sm.Scene()
    scene.add(sm.Mesh.plane(6, material=sm.Material(texture=np.eye(4))))
    light = sm.Lighting(sun=sm.Sun((1, -2, -1), shadows=True), quality="low")
    frame = sm.Frame(sm.Camera((0, 3, 5), (0, 0, 0)), lighting=light)
    frame.draw(scene)
    frame.draw(sm.Mesh.box(), (0, 1, 0), color=(1, 0, 0, 0.6))
    frame.text("Hi", (2, 2))
    return frame


def run_python(program, *arguments, **environment):
    command = [sys.executable, "-c", textwrap.dedent(program), *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env={**os.environ, **environment}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_lost_context_is_rebuilt_from_the_snapshots(screen):
    frame = busy_frame()
    before = screen.render(frame)
    for _ in range(2):
        lose_context(screen)
        after = screen.render(frame)
        assert_same(before, after)
        assert after.stats.geometry_bytes == before.stats.geometry_bytes > 0
    lose_context(screen)  # and closing a lost one is harmless


def test_a_lost_context_is_not_mistaken_for_a_newer_one(screen, camera):
    frame, other_frame = busy_frame(), flat_frame(camera)
    other_frame.draw(quad("red"))
    before = screen.render(frame)
    lose_context(screen)
    with sm.Offscreen(64, 64) as other:  # may be given the very address that was freed
        other.render(other_frame)
        assert_same(before, screen.render(frame))
        assert at(other.render(other_frame), 0) == RED


@pytest.mark.parametrize(
    ("call", "fault", "raised"),
    [
        ("glBufferData", GLError(GL.GL_OUT_OF_MEMORY), sm.DeviceError),
        ("glTexImage2D", GLError(GL.GL_OUT_OF_MEMORY), sm.DeviceError),
        ("glBufferSubData", MemoryError(), MemoryError),
        ("glLinkProgram", KeyboardInterrupt(), KeyboardInterrupt),
        ("glDrawElementsInstanced", KeyboardInterrupt(), KeyboardInterrupt),
        ("glReadPixels", KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_frame_that_fails_half_way_leaves_the_screen_usable(
    screen, monkeypatch, call, fault, raised
):
    def fail(*_):
        raise fault

    frame = busy_frame()
    with monkeypatch.context() as patch, pytest.raises(raised):
        replace_call(patch, call, fail)
        screen.render(frame)
    assert_same(screen.render(frame), render_fresh(frame))
    assert alive_objects(screen) == accounted_objects(screen)


def test_gpu_time_comes_from_queries_on_hardware_and_is_none_on_software(screen, monkeypatch):
    frame = busy_frame()
    expected = screen.render(frame)
    assert sm.devices()[0].software == (screen.render(frame).stats.gpu_ms is None)
    monkeypatch.setattr("stillmesh.hosts.gl.host.is_software", lambda _: False)
    with sm.Offscreen(64, 64) as timed:
        images = [timed.render(frame) for _ in range(6)]
    assert_same(images[-1], expected)
    assert images[-1].stats.gpu_ms >= 0


def test_closing_twice_is_harmless_and_later_use_is_a_clear_error():
    with sm.Offscreen(8, 8) as screen:
        screen.show(busy_frame())
        assert screen.is_open and screen.stats.resident_meshes == 2
    screen.close()
    assert not screen.is_open and screen.stats.resident_bytes == 0
    for use in (screen.poll, lambda: screen.render(sm.Frame())):
        with pytest.raises(sm.DeviceError, match="closed"):
            use()


def test_200_screens_closed_or_forgotten_leak_nothing(camera):
    frame, process, marks = flat_frame(camera), psutil.Process(), []
    frame.draw(quad("red"))
    for number in range(200):
        screen = sm.Offscreen(256, 256)
        assert screen.render(frame).color[128, 128, 0] == 255
        if number % 2:
            screen.close()
        if number in (49, 199):
            gc.collect()
            marks.append((process.num_fds(), process.num_threads(), process.memory_info().rss))
    assert marks[1][0] <= marks[0][0] and marks[1][1] <= marks[0][1]
    assert marks[1][2] - marks[0][2] < 20e6  # their colour and depth alone would be 79 MB


def test_screens_work_from_any_thread_and_side_by_side(screen):
    frame = busy_frame()
    expected = screen.render(frame)

    def own_screen(_):
        with sm.Offscreen(64, 64) as own:
            return [own.render(frame) for _ in range(5)][-1]

    with ThreadPoolExecutor(2) as pool:
        images = [*pool.map(own_screen, range(2)), *pool.map(screen.render, [frame] * 6)]
    for image in images:
        assert_same(image, expected)


def test_the_callers_context_is_current_again():
    theirs = open_context(None)
    with theirs.current():
        GL.glClearColor(0.25, 0.5, 0.75, 1)
        with sm.Offscreen(8, 8) as screen:
            screen.render(busy_frame())
            sm.devices()
            assert egl("eglGetCurrentContext", c_void_p)() == theirs.handle
        assert GL.glGetFloatv(GL.GL_COLOR_CLEAR_VALUE).tolist() == [0.25, 0.5, 0.75, 1]
    theirs.destroy()


def test_a_forked_child_is_told_to_spawn_and_the_parent_is_unharmed():
    output = run_python("""
        import os, stillmesh as sm
        screen, frame = sm.Offscreen(8, 8), sm.Frame(background="red")
        screen.render(frame)
        if os.fork() == 0:
            for attempt in (lambda: screen.render(frame), lambda: sm.Offscreen(8, 8)):
                try:
                    attempt()
                except sm.DeviceError as error:
                    print(error, flush=True)
            screen.close()
            os._exit(0)
        os.wait()
        print(screen.render(frame).color[0, 0].tolist())
    """)
    assert output.count("'spawn'") == 2 and "[255, 0, 0, 255]" in output


@pytest.mark.parametrize(("missing", "named"), [("libEGL", "libegl1"), ("GL.so", "libopengl0")])
def test_a_missing_library_names_what_to_install(missing, named):
    program = """
        import ctypes, sys, stillmesh as sm
        real = ctypes.CDLL
        def load(name, *rest, **options):
            if sys.argv[1] in name and ("EGL" in name) == ("EGL" in sys.argv[1]):
                raise OSError(name)
            return real(name, *rest, **options)
        ctypes.CDLL = load
        try:
            sm.Offscreen(8, 8)
        except sm.DeviceError as error:
            print(error)
    """
    assert named in run_python(program, missing)


def test_importing_loads_no_gl_window_server_or_image_library():
    loaded = run_python("import sys, stillmesh; stillmesh.Mesh.box(); print(*sys.modules)").split()
    assert "numpy" in loaded and not {"OpenGL", "glfw", "websockets", "PIL"} & set(loaded)


def test_a_failed_save_leaves_the_older_file(screen, tmp_path):
    image, path = screen.render(busy_frame()), Path(tmp_path, "picture.txt")
    path.write_text("mine")
    with pytest.raises(ValueError, match=r"\.png"):
        image.save(path)
    image.save(tmp_path / "picture.JPG")
    assert path.read_text() == "mine" and sm.Texture(tmp_path / "picture.JPG").size == (64, 64)

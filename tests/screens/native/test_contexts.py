"""Choosing and making a context on systems that are not here, against stand-ins for their calls.

The stand-ins follow EGL_NV_device_cuda and Apple's CGL reference.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_uint

import pytest
from xvfb import xvfb

import stillmesh as sm
from stillmesh.screens.native import cgl_context, devices, egl_context

EGL_CUDA_DEVICE_NV, CGL_ACCELERATED, CGL_OPENGL_PROFILE = 0x323A, 73, 99


@pytest.fixture
def four_gpus(monkeypatch):
    """EGL lists devices 1 to 4 after a software one. CUDA numbers those in the returned mapping."""
    ordinals = {}

    def list_devices(_, found, count):
        found[:5], count._obj.value = (9, 1, 2, 3, 4), 5

    def query(device, name, value):
        value._obj.value = ordinals.get(device, 0)
        return name == EGL_CUDA_DEVICE_NV and device in ordinals

    calls = {
        "eglQueryDevicesEXT": list_devices,
        "eglQueryDeviceAttribEXT": query,
        "eglQueryDeviceStringEXT": lambda device, _: (
            b"EGL_MESA_device_software" if device == 9 else b"EGL_NV_device_cuda EGL_EXT_device_drm"
        ),
    }
    monkeypatch.setattr(egl_context, "_extension", lambda name, *_: calls[name])
    monkeypatch.setattr(egl_context, "_open_display", lambda _, device: device)
    monkeypatch.setattr(devices, "EglContext", lambda display: display)
    return ordinals


@pytest.mark.parametrize(
    ("visible", "ordinals", "chosen"),
    [("2", {3: 0}, 3), ("3,1", {4: 0, 2: 1}, 4), ("GPU-8932f937", {2: 0}, 2), ("", {}, 1)],
)
def test_the_default_device_follows_cuda(four_gpus, monkeypatch, visible, ordinals, chosen):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    four_gpus.update(ordinals)
    assert devices.open_context(None) == chosen
    assert [devices.open_context(index) for index in range(5)] == [1, 2, 3, 4, 9]


def test_cuda_visible_devices_is_harmless_without_cuda(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    with sm.Offscreen(8, 8) as screen:
        assert screen.render(sm.Frame(background="red")).color[0, 0].tolist() == [255, 0, 0, 255]


class Mac:
    """CGL's calls, on a machine with no accelerated pixel format, backed by real EGL contexts."""

    def __init__(self):
        self.display = next(egl_context.egl_displays())
        self.formats, self.contexts, self.asked = set(), {}, []
        self.has_renderer = True

    def CGLChoosePixelFormat(self, attributes, pixel_format, _):
        self.asked.append(list(attributes))
        if CGL_ACCELERATED in attributes or not self.has_renderer:
            return 10002
        pixel_format._obj.value = 1
        self.formats.add(1)
        return 0

    def CGLCreateContext(self, _, shared, context):
        made = egl_context.EglContext(self.display)
        context._obj.value, self.contexts[made.handle] = made.handle, made
        return 0

    def CGLDestroyPixelFormat(self, pixel_format):
        self.formats.remove(pixel_format.value)

    def CGLDestroyContext(self, handle):
        self.contexts.pop(handle).destroy()

    def CGLSetCurrentContext(self, handle):
        make = egl_context.egl("eglMakeCurrent", c_uint, *(egl_context.c_void_p,) * 4)
        return not make(self.display, None, None, handle)


@pytest.fixture
def mac(monkeypatch):
    made = Mac()
    monkeypatch.setattr(devices, "_SYSTEM", "darwin")
    monkeypatch.setattr(cgl_context, "cgl", lambda name, *_: getattr(made, name))
    return made


def test_a_mac_with_no_gpu_renders_from_any_thread(mac):
    def pixel():
        with sm.Offscreen(8, 8) as screen:
            return screen.render(sm.Frame(background="red")).color[0, 0].tolist()

    assert ThreadPoolExecutor(1).submit(pixel).result() == [255, 0, 0, 255]
    assert [CGL_ACCELERATED in asked for asked in mac.asked] == [True, False]
    assert all(asked[0] == CGL_OPENGL_PROFILE and asked[-1] == 0 for asked in mac.asked)
    assert not mac.formats and not mac.contexts


def test_a_mac_with_no_renderer_says_so(mac):
    mac.has_renderer = False
    with pytest.raises(sm.DeviceError, match="CGL error 10002"):
        sm.Offscreen(8, 8)


def test_threads_that_open_hidden_windows_together_take_turns_in_glfw():
    """This is the path of Windows, which `scripts/platforms` runs under Wine."""
    program = """
import threading, time, glfw, stillmesh as sm
from concurrent.futures import ThreadPoolExecutor
from stillmesh.screens.native import devices

devices._SYSTEM, inside, start = "win32", threading.Lock(), threading.Barrier(4)

def alone(call):
    def checked(*arguments):
        assert inside.acquire(blocking=False), "two threads are inside glfw"
        time.sleep(0.01)
        try:
            return call(*arguments)
        finally:
            inside.release()
    return checked

for name in ("init", "create_window", "destroy_window"):
    setattr(glfw, name, alone(getattr(glfw, name)))

def red(level):
    start.wait()
    with sm.Offscreen(8, 8) as screen:
        return screen.render(sm.Frame(background=f"#{level:02x}0000")).color[0, 0, 0]

print(*ThreadPoolExecutor(4).map(red, (10, 20, 30, 40)))
"""
    with xvfb() as display:
        output = subprocess.check_output([sys.executable, "-c", program], env=display.env)
    assert output.split() == [b"10", b"20", b"30", b"40"]

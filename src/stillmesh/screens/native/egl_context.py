"""Contexts with no window and no display, through EGL."""

import ctypes
import os
import weakref
from collections.abc import Iterator
from ctypes import c_char_p, c_int, c_ssize_t, c_uint, c_void_p
from typing import Any

from stillmesh.errors import DeviceError
from stillmesh.screens.native.context import INSTALL_GL, Context, ContextLost, require_own_driver
from stillmesh.screens.native.system_gl import egl, function

_BAD_CONTEXT, _NONE, _EXTENSIONS, _OPENGL_API = 0x3006, 0x3038, 0x3055, 0x30A2
_PLATFORM_DEVICE, _PLATFORM_SURFACELESS = 0x313F, 0x31DD
_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT = 0x3033, 1, 0x3040, 8
_CORE_3_3 = (0x3098, 3, 0x30FB, 3, 0x30FD, 1)  # major version, minor version, profile
_LOSE_ON_RESET = (0x31BD, 0x31BF)
_CUDA_DEVICE = 0x323A
_MOST_DEVICES = 64
# The context that each handle belongs to. If other code destroys one of ours, the driver may give
# its handle to the next context that is made, and the old owner must then stop using it.
_owners: "weakref.WeakValueDictionary[int, EglContext]" = weakref.WeakValueDictionary()


def egl_displays(*, cuda_first: bool = False) -> Iterator[int]:
    """A display for each device that works, hardware first. Each is initialised when reached.

    With `cuda_first`, the devices that CUDA_VISIBLE_DEVICES names come first, in its order.
    """
    require_own_driver()
    if egl("eglGetError", c_int) is None:
        raise DeviceError(f"The EGL library (libEGL.so.1) is missing. {INSTALL_GL}")
    if not any(function(name, "glGetError", c_uint) for name in ("libOpenGL.so.0", "libGL.so.1")):
        raise DeviceError(f"The OpenGL library (libOpenGL.so.0) is missing. {INSTALL_GL}")
    devices = _devices()
    if cuda_first and os.environ.get("CUDA_VISIBLE_DEVICES"):
        devices.sort(key=_cuda_ordinal)
    found = False
    for device in devices:
        if display := _open_display(_PLATFORM_DEVICE, device):
            found = True
            yield display
    if not found:
        if not (display := _open_display(_PLATFORM_SURFACELESS, None)):
            raise DeviceError(f"EGL found no graphics driver. {INSTALL_GL}")
        yield display


def _devices() -> list[int]:
    query = _extension("eglQueryDevicesEXT", c_uint, c_int, c_void_p, c_void_p)
    devices, count = (c_void_p * _MOST_DEVICES)(), c_int()
    if query:
        query(_MOST_DEVICES, devices, ctypes.byref(count))
    found = [device for device in devices[: count.value] if device]
    return sorted(found, key=lambda device: b"device_software" in _extensions_of(device))


def _extensions_of(device: int) -> bytes:
    describe = _extension("eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
    return (describe and describe(device, _EXTENSIONS)) or b""


def _cuda_ordinal(device: int) -> int:
    """The device's number in CUDA, or a number past them all if CUDA does not see it.

    CUDA has already applied CUDA_VISIBLE_DEVICES, whether that holds indices or UUIDs.
    """
    query = _extension("eglQueryDeviceAttribEXT", c_uint, c_void_p, c_int, c_void_p)
    ordinal = c_ssize_t(-1)
    if query and b"EGL_NV_device_cuda" in _extensions_of(device):
        answered = query(device, _CUDA_DEVICE, ctypes.byref(ordinal))
        if answered and ordinal.value >= 0:
            return ordinal.value
    return _MOST_DEVICES


def _open_display(platform: int, device: int | None) -> int | None:
    # Displays are shared by the whole process, other GL users included, so none is ever terminated.
    get = _extension("eglGetPlatformDisplayEXT", c_void_p, c_uint, c_void_p, c_void_p)
    display = get and get(platform, device, None)
    initialize = egl("eglInitialize", c_uint, c_void_p, c_void_p, c_void_p)
    return display if display and initialize(display, None, None) else None


class EglContext(Context):
    """An OpenGL context on one EGL display, with no surface."""

    def __init__(self, display: int) -> None:
        super().__init__()
        self.display = display
        self.handle: int | None = None
        self._make = egl("eglMakeCurrent", c_int, *(c_void_p,) * 4)
        self.renew()
        try:  # a driver may make a context, yet refuse to use it without a surface
            with self.current():
                pass
        except BaseException:
            self.destroy()
            raise

    def renew(self) -> None:
        self.destroy()
        config, count = c_void_p(), c_int()
        wanted = _attributes(_SURFACE_TYPE, _PBUFFER_BIT, _RENDERABLE_TYPE, _OPENGL_BIT)
        choose = egl("eglChooseConfig", c_uint, c_void_p, c_void_p, c_void_p, c_int, c_void_p)
        choose(self.display, wanted, ctypes.byref(config), 1, ctypes.byref(count))
        bind, create = egl("eglBindAPI", c_uint, c_uint), egl("eglCreateContext", *(c_void_p,) * 5)
        callers_api = egl("eglQueryAPI", c_uint)()
        bind(_OPENGL_API)
        for attributes in ((*_CORE_3_3, *_LOSE_ON_RESET), _CORE_3_3):
            self.handle = self.handle or create(
                self.display, config, None, _attributes(*attributes)
            )
        error = egl("eglGetError", c_int)()
        bind(callers_api)
        if not self.handle:
            raise DeviceError(f"The driver has no OpenGL 3.3 (EGL error {error:#x}). {INSTALL_GL}")
        earlier = _owners.get(self.handle, self)
        if earlier is not self and earlier.handle == self.handle:
            earlier.handle = None
        _owners[self.handle] = self

    def destroy(self) -> None:
        if self.handle:
            egl("eglDestroyContext", c_uint, c_void_p, c_void_p)(self.display, self.handle)
        self.handle = None

    def _make_current(self) -> None:
        if not self.handle or not self._make(self.display, None, None, self.handle):
            if egl("eglGetError", c_int)() == _BAD_CONTEXT:
                self.handle = None
            raise ContextLost

    def _release(self) -> None:
        self._make(self.display, None, None, None)


def _attributes(*values: int) -> Any:
    return (c_int * (len(values) + 1))(*values, _NONE)


def _extension(name: str, result: Any, *arguments: Any) -> Any:
    address = egl("eglGetProcAddress", c_void_p, c_char_p)(name.encode())
    return address and ctypes.CFUNCTYPE(result, *arguments)(address)

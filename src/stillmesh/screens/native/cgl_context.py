"""Contexts with no window on macOS, through CGL. Unlike a window, any thread may make one."""

from ctypes import byref, c_int, c_void_p

from stillmesh.errors import DeviceError
from stillmesh.screens.native.context import Context, ContextLost, require_own_driver
from stillmesh.screens.native.system_gl import cgl

_ACCELERATED, _ALLOW_OFFLINE_RENDERERS, _OPENGL_PROFILE = 73, 96, 99
_CORE = 0x3200  # asks for 3.2, and gives the newest core version that the renderer has
_ANY_RENDERER = (_OPENGL_PROFILE, _CORE, _ALLOW_OFFLINE_RENDERERS)


class CglContext(Context):
    """An OpenGL context on a GPU, or on Apple's software renderer where there is none."""

    def __init__(self) -> None:
        super().__init__()
        require_own_driver()
        self.handle: int | None = None
        self.renew()

    def renew(self) -> None:
        self.destroy()
        choose = cgl("CGLChoosePixelFormat", c_int, c_void_p, c_void_p, c_void_p)
        create = cgl("CGLCreateContext", c_int, c_void_p, c_void_p, c_void_p)
        # Virtual machines and CI runners have no accelerated pixel format.
        for wanted in ((*_ANY_RENDERER, _ACCELERATED), _ANY_RENDERER):
            attributes = (c_int * (len(wanted) + 1))(*wanted, 0)
            pixel_format, context = c_void_p(), c_void_p()
            error = choose(attributes, byref(pixel_format), byref(c_int()))
            if pixel_format:
                error = create(pixel_format, None, byref(context))
                cgl("CGLDestroyPixelFormat", c_int, c_void_p)(pixel_format)
            if context:
                self.handle = context.value
                return
        raise DeviceError(f"This Mac has no OpenGL 3.3 renderer (CGL error {error}).")

    def destroy(self) -> None:
        handle, self.handle = self.handle, None
        if handle:
            cgl("CGLDestroyContext", c_int, c_void_p)(handle)

    def _make_current(self) -> None:
        if not self.handle or cgl("CGLSetCurrentContext", c_int, c_void_p)(self.handle):
            raise ContextLost

    def _release(self) -> None:
        cgl("CGLSetCurrentContext", c_int, c_void_p)(None)

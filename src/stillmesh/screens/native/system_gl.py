"""Releasing and restoring whichever context is current, through the system's own interface.

These calls are made in every frame, and must work before any context exists, so they go
straight to the libraries.
"""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_int, c_ulong, c_void_p
from functools import cache
from operator import call
from typing import Any

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A


@cache
def function(library: str, name: str, result: Any, *arguments: Any) -> Any:
    """A C function, or None if its library is not installed."""
    try:
        found = getattr(ctypes.CDLL(library), name)
    except OSError:
        return None
    found.restype, found.argtypes = result, arguments
    return found


def egl(name: str, result: Any, *arguments: Any) -> Any:
    """A function of EGL, which makes contexts with no display on Linux."""
    return function("libEGL.so.1", name, result, *arguments)


def cgl(name: str, result: Any, *arguments: Any) -> Any:
    """A function of CGL, which makes contexts on macOS."""
    return function("/System/Library/Frameworks/OpenGL.framework/OpenGL", name, result, *arguments)


def _glx(name: str, result: Any, *arguments: Any) -> Any:
    return function("libGLX.so.0", name, result, *arguments)


def release_current() -> Callable[[], Any]:
    """Release this thread's context, and return a function that makes it current again.

    EGL and GLX refuse to replace each other's context, so on Linux the release must be explicit.
    """
    if sys.platform == "darwin":
        context = cgl("CGLGetCurrentContext", c_void_p)()
        return lambda: cgl("CGLSetCurrentContext", c_int, c_void_p)(context)
    if sys.platform == "win32":
        device = function("opengl32", "wglGetCurrentDC", c_void_p)()
        context = function("opengl32", "wglGetCurrentContext", c_void_p)()
        return lambda: function("opengl32", "wglMakeCurrent", c_int, c_void_p, c_void_p)(
            device, context
        )
    if not any(map(call, _linux_context_queries())):  # the usual case
        return _do_nothing
    return _release_glx() or _release_egl() or _do_nothing


@cache
def _linux_context_queries() -> list[Any]:
    queries = _glx("glXGetCurrentContext", c_void_p), egl("eglGetCurrentContext", c_void_p)
    return [query for query in queries if query]


def _do_nothing() -> None:
    pass


def _release_glx() -> Callable[[], Any] | None:
    current = _glx("glXGetCurrentContext", c_void_p)
    if not (context := current and current()):
        return None
    display = _glx("glXGetCurrentDisplay", c_void_p)()
    draw, read = (_glx(f"glXGetCurrent{kind}Drawable", c_ulong)() for kind in ("", "Read"))
    make = _glx("glXMakeContextCurrent", c_int, c_void_p, c_ulong, c_ulong, c_void_p)
    make(display, 0, 0, None)
    return lambda: make(display, draw, read, context)


def _release_egl() -> Callable[[], Any] | None:
    current = egl("eglGetCurrentContext", c_void_p)
    if not (context := current and current()):
        return None
    display = egl("eglGetCurrentDisplay", c_void_p)()
    draw, read = map(egl("eglGetCurrentSurface", c_void_p, c_int), (_EGL_DRAW, _EGL_READ))
    make = egl("eglMakeCurrent", c_int, *(c_void_p,) * 4)
    make(display, None, None, None)
    return lambda: make(display, draw, read, context)

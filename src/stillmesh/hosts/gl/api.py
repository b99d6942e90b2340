"""The OpenGL functions, and helpers to check a packet's fields before they reach them.

Importing this loads the OpenGL library, so only an open native screen does.
"""

import ctypes
from functools import cache
from typing import Any, NoReturn

import numpy as np
from OpenGL import GL, platform

from stillmesh.errors import DeviceError
from stillmesh.packet.reader import PacketError


class Unchecked:
    """The driver's own entry points, for the calls that every frame makes.

    PyOpenGL converts each argument and calls glGetError after each call. That costs ten times the
    call itself, and stalls a driver that works on a thread of its own. These functions do neither,
    and the host asks for errors once for each packet.

    A Python int goes as a C int, so pass a pointer as `bytes` or `c_void_p`, a size or offset in a
    buffer as `c_ssize_t`, and a float as `c_float`. A result is a C int.
    """

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("gl"):
            raise AttributeError(name)
        system: Any = platform.PLATFORM
        # Windows exports only OpenGL 1.1 from its library, and Linux no extensions.
        exported = getattr(system.GL, name, None)
        found = exported and ctypes.cast(exported, ctypes.c_void_p).value
        if not (found := found or system.getExtensionProcedure(name.encode())):
            raise DeviceError(f"The driver has no {name}, though it claims OpenGL 3.3. Update it.")
        # The library's class of function has its calling convention. PyOpenGL may have put
        # argument types on the library's own instance, so this makes another.
        function = type(system.GL.glFlush)(found)
        setattr(self, name, function)
        return function


gl: Any = GL
unchecked: Any = Unchecked()


@cache
def enum(name: str) -> int:
    """The value of a constant, named without `GL_`."""
    return int(getattr(gl, f"GL_{name}"))


def choose(table: Any, number: int, what: str) -> Any:
    """The entry of `table` that a packet names by its position."""
    if number >= len(table):
        refuse(f"an unknown {what}")
    return table[number]


def require(condition: object, wrong: str) -> None:
    """Refuse the packet unless `condition` holds."""
    if not condition:
        refuse(wrong)


def refuse(wrong: str) -> NoReturn:
    """Raise the error for a packet that asks for something impossible."""
    raise PacketError(f"The packet asks for {wrong}.")


def address(data: memoryview) -> ctypes.c_void_p:
    """A pointer to contiguous bytes. The caller keeps them alive while it is used."""
    if data.readonly or not data.nbytes:  # ctypes, which is quicker, takes neither of these
        return ctypes.c_void_p(np.frombuffer(data, np.uint8).ctypes.data)
    return ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(data)))

"""OpenGL itself. Importing this loads the library, so only an open native screen does."""

import ctypes
from typing import Any

import numpy as np
from OpenGL import GL

from stillmesh.packet.reader import PacketError

gl: Any = GL


def enum(name: str) -> int:
    return int(getattr(gl, f"GL_{name}"))


def choose(table: Any, number: int, what: str) -> Any:
    require(number < len(table), f"an unknown {what}")
    return table[number]


def require(condition: object, wrong: str) -> None:
    if not condition:
        raise PacketError(f"The packet asks for {wrong}.")


def address(data: memoryview) -> ctypes.c_void_p:
    """A pointer to a packet's bytes, which spares PyOpenGL its search for a conversion."""
    return ctypes.c_void_p(np.frombuffer(data, np.uint8).ctypes.data)

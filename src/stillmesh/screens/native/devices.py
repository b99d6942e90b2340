"""The GPUs that an offscreen renderer can use."""

import sys
from dataclasses import dataclass

from stillmesh.core.checks import as_count
from stillmesh.errors import DeviceError
from stillmesh.screens.native.context import Context
from stillmesh.screens.native.egl_context import EglContext, egl_displays


@dataclass(frozen=True, slots=True)
class Device:
    """One entry of `sm.devices()`. Pass it, or its `index`, as `device=`."""

    index: int
    name: str
    software: bool


def devices() -> list[Device]:
    """The GPUs that have OpenGL 3.3, hardware first. Each has `index`, `name` and `software`."""
    found = []
    for index in range(len(egl_displays()) if sys.platform == "linux" else 1):
        try:
            context = open_context(index)
        except DeviceError:
            continue
        from stillmesh.hosts.gl.host import is_software, renderer_name

        try:
            with context.current():
                name = renderer_name()
        finally:
            context.destroy()
        found.append(Device(index, name, is_software(name)))
    return found


def open_context(device: int | Device | None) -> Context:
    """A context with no visible window, on the given device or else on the first that works."""
    if isinstance(device, Device):
        device = device.index
    displays = egl_displays() if sys.platform == "linux" else [0]
    if device is not None and not 0 <= as_count(device, "device", -sys.maxsize) < len(displays):
        known = "; ".join(f"{d.index}: {d.name}" for d in devices())
        raise DeviceError(f"There is no device {device}. These exist: {known}.")
    if sys.platform != "linux":
        from stillmesh.screens.native.glfw_context import hidden_context

        return hidden_context()
    *fallible, last = displays if device is None else [displays[device]]
    for display in fallible:
        try:
            return EglContext(display)
        except DeviceError:
            continue
    return EglContext(last)

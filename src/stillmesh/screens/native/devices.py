"""The GPUs that an offscreen renderer can use."""

import sys
from dataclasses import dataclass

from stillmesh.core.checks import as_count
from stillmesh.errors import DeviceError
from stillmesh.screens.native.context import Context
from stillmesh.screens.native.egl_context import EglContext, egl_displays

_SYSTEM: str = sys.platform


@dataclass(frozen=True, slots=True)
class Device:
    """One entry of `sm.devices()`. Pass it, or its `index`, as `device=`."""

    index: int
    name: str
    software: bool


def devices() -> list[Device]:
    """The GPUs that have OpenGL 3.3, hardware first. Each has `index`, `name` and `software`."""
    found = []
    for index in range(_device_count()):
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
    """A context with no visible window, on the given device or else on the first that works.

    Schedulers such as Ray and Slurm give each worker its GPU through CUDA_VISIBLE_DEVICES, so with
    no device given, the GPUs named there are tried first.
    """
    if isinstance(device, Device):
        device = device.index
    if device is not None and not 0 <= as_count(device, "device", -sys.maxsize) < _device_count():
        known = "; ".join(f"{d.index}: {d.name}" for d in devices())
        raise DeviceError(f"There is no device {device}. These exist: {known}.")
    if _SYSTEM == "darwin":
        from stillmesh.screens.native.cgl_context import CglContext

        return CglContext()
    if _SYSTEM != "linux":
        from stillmesh.screens.native.glfw_context import hidden_context

        return hidden_context()
    if device is not None:
        return EglContext(list(egl_displays())[device])
    refusals = []
    for display in egl_displays(cuda_first=True):
        try:
            return EglContext(display)
        except DeviceError as refusal:
            refusals.append(refusal)
    raise refusals[-1]


def _device_count() -> int:
    """Only EGL can list devices. Elsewhere the system picks one."""
    return len(list(egl_displays())) if _SYSTEM == "linux" else 1

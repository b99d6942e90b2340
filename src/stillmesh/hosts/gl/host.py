"""Executes packets on the OpenGL 3.3 context that is current. It decides nothing."""

from typing import Any

from numpy.typing import NDArray
from OpenGL.error import GLError

from stillmesh.errors import DeviceError
from stillmesh.hosts.gl.api import gl, require
from stillmesh.hosts.gl.passes import Passes
from stillmesh.hosts.gl.resources import Resources
from stillmesh.hosts.gl.targets import Target
from stillmesh.hosts.gl.timer import Timer
from stillmesh.packet import layout
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.packet.reader import read_packet

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "noop")
_CONTEXT_LOST = 0x507


class ContextReset(Exception):
    """The driver has dropped the context and all that it held."""


def renderer_name() -> str:
    return bytes(gl.glGetString(gl.GL_RENDERER)).decode("utf-8", "replace")


def is_software(renderer: str) -> bool:
    return any(word in renderer.lower() for word in _SOFTWARE)


class Host:
    """A new host holds nothing, and takes only packets of its `epoch`."""

    def __init__(self, epoch: int) -> None:
        self.epoch = epoch
        self.software = is_software(renderer_name())
        self._gone = False
        self.capabilities = Capabilities(
            min(_limit("MAX_TEXTURE_SIZE"), _limit("MAX_RENDERBUFFER_SIZE")),
            max(1, min(_limit("MAX_SAMPLES"), _limit("MAX_DEPTH_TEXTURE_SAMPLES"))),
        )
        self.resources = Resources(self.capabilities)
        self._passes = Passes(self.resources)
        self._timer = None if self.software else Timer()  # software timers are meaningless
        self._commands = {
            name: (getattr(owner, name), owner is self.resources)
            for name in layout.COMMANDS
            for owner in [self.resources if hasattr(self.resources, name) else self._passes]
        }

    def execute(self, packet: bytes | bytearray) -> None:
        epoch, ends_frame, commands = read_packet(packet)
        require(epoch == self.epoch, "resources of a context that is gone")
        self._passes.forget_bindings()
        drawing = False
        try:
            for name, fields in commands:
                run, is_resource = self._commands[name]
                require(not (drawing and is_resource), "a resource in the middle of its passes")
                if self._timer and not (drawing or is_resource):
                    self._timer.start()
                drawing = not is_resource
                run(*fields)
            if self._timer and ends_frame:
                self._timer.stop()
        except GLError as error:
            raise driver_error(error) from error

    def read(self, target: int, attachment: int = 0) -> NDArray[Any]:
        """Wait for a target's (H, W, channels) pixels. Row 0 is the bottom."""
        surface: Target = self.resources.get(target, Target)
        try:
            return surface.read(attachment)
        except GLError as error:
            raise driver_error(error) from error

    def take_reports(self) -> list[ShaderReport]:
        reports, self.resources.reports = self.resources.reports, []
        return reports

    def gpu_milliseconds(self) -> float | None:
        if self._timer is None:
            return None
        self._timer.collect()
        return self._timer.milliseconds

    def abandon(self) -> None:
        """Forget objects that went with their context, whose names a new context will reuse."""
        self._gone = True

    def delete(self) -> None:
        """Free every GL object. The host cannot be used afterwards."""
        if self._gone:
            return
        self._gone = True
        self._passes.delete()
        if self._timer:
            self._timer.delete()
        while self.resources.held:
            self.resources.held.popitem()[1].delete()


def driver_error(error: Any) -> Exception:
    if error.err == _CONTEXT_LOST:
        return ContextReset()
    if error.err == gl.GL_OUT_OF_MEMORY:
        return DeviceError(
            "The GPU is out of memory. Draw less, lower Limits(resident_bytes=...), "
            "or use a smaller picture."
        )
    call = getattr(error.baseOperation, "__name__", "OpenGL")
    return DeviceError(f"The graphics driver reported error {int(error.err):#x} in {call}.")


def _limit(name: str) -> int:
    return int(gl.glGetIntegerv(getattr(gl, f"GL_{name}")))

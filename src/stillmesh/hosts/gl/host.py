"""Executes packets on the OpenGL 3.3 context that is current. It decides nothing."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from numpy.typing import NDArray
from OpenGL.error import GLError
from OpenGL.GL.ARB import robustness

from stillmesh.errors import DeviceError
from stillmesh.hosts.gl.api import enum, gl, require
from stillmesh.hosts.gl.passes import Passes
from stillmesh.hosts.gl.resources import Resources
from stillmesh.hosts.gl.targets import Target
from stillmesh.hosts.gl.timer import Timer
from stillmesh.packet import layout
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.packet.reader import read_packet

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "noop")
_CONTEXT_LOST = 0x507
_MOST_ERRORS = 16  # a context that is lost may never run out of them


class ContextReset(DeviceError):
    def __init__(self, message: str = "The graphics driver was reset. Try again.") -> None:
        super().__init__(message)


@contextmanager
def _driver_errors() -> Iterator[None]:
    """PyOpenGL checks every call, unless another part of the program has turned that off."""
    try:
        yield
    except GLError as error:
        raise _explain(error.err, getattr(error.baseOperation, "__name__", "OpenGL")) from error
    _raise_waiting_error()


def renderer_name() -> str:
    return bytes(gl.glGetString(gl.GL_RENDERER)).decode("utf-8", "replace")


def is_software(renderer: str) -> bool:
    return any(word in renderer.lower() for word in _SOFTWARE)


class Host:
    """A new host holds nothing, and takes only packets of its `epoch`."""

    @_driver_errors()
    def __init__(self, epoch: int) -> None:
        _take_errors()  # of the host before
        self.epoch = epoch
        self.software = is_software(renderer_name())
        self._gone = False
        extensions = (gl.glGetStringi(gl.GL_EXTENSIONS, n) for n in range(_limit("NUM_EXTENSIONS")))
        self._hears_of_resets = b"GL_ARB_robustness" in extensions
        self.capabilities = Capabilities(
            min(_limit("MAX_TEXTURE_SIZE"), _limit("MAX_RENDERBUFFER_SIZE")),
            max(1, min(_limit("MAX_SAMPLES"), _limit("MAX_DEPTH_TEXTURE_SAMPLES"))),
            self.software,
        )
        self.resources = Resources(self.capabilities)
        self._passes = Passes(self.resources)
        self._timer = None if self.software else Timer()  # software timers are meaningless
        self._commands = {
            name: (getattr(owner, name), owner is self.resources)
            for name in layout.COMMANDS
            for owner in [self.resources if hasattr(self.resources, name) else self._passes]
        }

    @_driver_errors()
    def execute(self, packet: bytes | bytearray) -> None:
        epoch, ends_frame, commands = read_packet(packet)
        require(epoch == self.epoch, "resources of a context that is gone")
        self._raise_if_reset()
        self._passes.forget_bindings()
        drawing = False
        for name, fields in commands:
            run, is_resource = self._commands[name]
            require(not (drawing and is_resource), "a resource in the middle of its passes")
            if not (drawing or is_resource):
                _raise_waiting_error()  # never draw from a buffer that could not be allocated
                if self._timer:
                    self._timer.start()
            drawing = not is_resource
            run(*fields)
        if self._timer and ends_frame:
            self._timer.stop()

    @_driver_errors()
    def read(self, target: int, attachment: int = 0) -> NDArray[Any]:
        """Wait for a target's (H, W, channels) pixels. Row 0 is the bottom."""
        pixels: NDArray[Any] = self.resources.get(target, Target).read(attachment)
        self._raise_if_reset()
        return pixels

    def take_reports(self) -> list[ShaderReport]:
        reports, self.resources.reports = self.resources.reports, []
        return reports

    def gpu_milliseconds(self) -> float | None:
        if self._timer is None:
            return None
        with _driver_errors():
            self._timer.collect()
        return self._timer.milliseconds

    def interrupt(self) -> None:
        """End a frame that failed. Mesa corrupts memory if a context dies with a query open."""
        if self._timer:
            with suppress(GLError):
                self._timer.stop()

    def abandon(self) -> None:
        """Forget objects that went with their context, whose names a new context will reuse."""
        self._gone = True

    def delete(self) -> None:
        """Free every GL object. The host cannot be used afterwards."""
        if self._gone:
            return
        self._gone = True
        with _driver_errors():
            _take_errors()  # of the frame that failed
            self._passes.delete()
            if self._timer:
                self._timer.delete()
            while self.resources.held:
                self.resources.held.popitem()[1].delete()

    def _raise_if_reset(self) -> None:
        """Before OpenGL 4.5, a reset need not make any call fail: they may just do nothing."""
        if self._hears_of_resets and robustness.glGetGraphicsResetStatusARB():
            raise ContextReset


def _take_errors() -> list[int]:
    return list(islice(iter(gl.glGetError, gl.GL_NO_ERROR), _MOST_ERRORS))


def _raise_waiting_error() -> None:
    if codes := _take_errors():
        raise _explain(codes[0], "OpenGL")


def _explain(code: int, call: str) -> DeviceError:
    if code == _CONTEXT_LOST:
        return ContextReset()
    if code == gl.GL_OUT_OF_MEMORY:
        return DeviceError(
            "The GPU is out of memory. Draw less, lower Limits(resident_bytes=...), "
            "or use a smaller picture."
        )
    return DeviceError(f"The graphics driver reported error {int(code):#x} in {call}.")


def _limit(name: str) -> int:
    return int(gl.glGetIntegerv(enum(name)))

"""Executes packets on the OpenGL 3.3 context that is current. It decides nothing."""

from itertools import islice
from typing import Any

from numpy.typing import NDArray
from OpenGL.error import GLError

from stillmesh.errors import DeviceError
from stillmesh.hosts.gl.api import enum, gl, refuse, require, unchecked
from stillmesh.hosts.gl.passes import Passes
from stillmesh.hosts.gl.resources import Resources
from stillmesh.hosts.gl.targets import Target
from stillmesh.hosts.gl.timer import Timer
from stillmesh.packet import layout
from stillmesh.packet.capabilities import Capabilities, ShaderReport
from stillmesh.packet.reader import read_packet

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render", "noop")
_FIRST_CORNER_APIS = ("apple", "metal", "d3d", "angle")  # which OpenGL may be translated to
_CONTEXT_LOST = 0x507
_MOST_ERRORS = 16  # a lost context may report errors without end


class ContextReset(DeviceError):
    """The driver was reset, and the context has lost all that it held."""

    def __init__(self, message: str = "The graphics driver was reset. Try again.") -> None:
        super().__init__(message)


class _DriverErrors:
    """A context manager that turns OpenGL's errors into `DeviceError`.

    PyOpenGL raises for its own calls, unless the program has turned that off. The errors of all
    other calls wait in the driver until the block ends.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error is None:
            _raise_waiting_error()
        elif isinstance(error, GLError):
            raise _explain(error.err, getattr(error.baseOperation, "__name__", "OpenGL")) from error


_driver_errors = _DriverErrors()


def renderer_name() -> str:
    """The name of the current context's GPU or software driver."""
    return bytes(gl.glGetString(gl.GL_RENDERER)).decode("utf-8", "replace")


def is_software(renderer: str) -> bool:
    """Whether a renderer of this name draws on the CPU."""
    return any(word in renderer.lower() for word in _SOFTWARE)


class Host:
    """Owns a context's GL objects and runs packets on them.

    A new host holds nothing, and takes only packets of its `epoch`.
    """

    def __init__(self, epoch: int) -> None:
        self.epoch = epoch
        self._gone = False
        with _driver_errors:
            _take_errors()  # which an earlier host on this context may have left
            renderer = renderer_name()
            self.software = is_software(renderer)
            count = _limit("NUM_EXTENSIONS")
            extensions = {gl.glGetStringi(gl.GL_EXTENSIONS, number) for number in range(count)}
            self._reports_resets = b"GL_ARB_robustness" in extensions
            self._can_invert = b"GL_MESA_pack_invert" in extensions
            self.capabilities = Capabilities(
                min(_limit("MAX_TEXTURE_SIZE"), _limit("MAX_RENDERBUFFER_SIZE")),
                max(1, min(_limit("MAX_SAMPLES"), _limit("MAX_DEPTH_TEXTURE_SAMPLES"))),
                self.software,
                min(_limit("SUBPIXEL_BITS"), 8),
                not any(word in renderer.lower() for word in _FIRST_CORNER_APIS),
                shifts_points="softpipe" in renderer,
            )
            self.resources = Resources(self.capabilities)
            self._passes = Passes(self.resources)
            self._timer = None if self.software else Timer()  # software timers are meaningless
        self._resource_commands = {
            name: getattr(self.resources, name)
            for name in layout.COMMANDS
            if hasattr(self.resources, name)
        }
        self._drawing_commands = {
            name: _misplaced if name in self._resource_commands else getattr(self._passes, name)
            for name in layout.COMMANDS
        }

    def execute(self, packet: bytes | bytearray) -> None:
        """Run a packet's resource commands, then those that draw."""
        epoch, ends_frame, commands = read_packet(packet)
        require(epoch == self.epoch, "resources of a context that is gone")
        with _driver_errors:
            self._raise_if_reset()
            done = 0
            for name, fields in commands:
                if name not in self._resource_commands:
                    break
                self._resource_commands[name](*fields)
                done += 1
            if done < len(commands):
                self._draw(commands[done:])
            if self._timer and ends_frame:
                self._timer.stop()

    def read(self, target: int, attachment: int = 0) -> NDArray[Any]:
        """Wait for a target's (H, W, channels) pixels. Row 0 is the bottom.

        The rows may run backwards in memory.
        """
        with _driver_errors:
            source: Target = self.resources.get(target, Target)
            pixels = source.read(attachment, self._can_invert)
            self._raise_if_reset()
        return pixels

    def take_reports(self) -> list[ShaderReport]:
        """How the custom shaders compiled, for those built since the last call."""
        reports, self.resources.reports = self.resources.reports, []
        return reports

    def gpu_milliseconds(self) -> float | None:
        """The GPU's time for the latest frame that has finished, if it is known."""
        if self._timer is None:
            return None
        with _driver_errors:
            self._timer.collect()
        return self._timer.milliseconds

    def interrupt(self) -> None:
        """End a frame that failed. Mesa corrupts memory if a context dies with a query open."""
        if self._timer:
            self._timer.stop()

    def abandon(self) -> None:
        """Forget objects that went with their context, whose names a new context will reuse."""
        self._gone = True

    def delete(self) -> None:
        """Free every GL object. The host cannot be used afterwards."""
        if self._gone:
            return
        self._gone = True
        with _driver_errors:
            _take_errors()  # which a failed frame may have left
            self._passes.delete()
            if self._timer:
                self._timer.delete()
            while self.resources.held:
                self.resources.held.popitem()[1].delete()

    def _draw(self, commands: list[tuple[str, tuple[Any, ...]]]) -> None:
        _raise_waiting_error()  # never draw from a buffer that could not be allocated
        self._passes.forget_bindings()
        if self._timer:
            self._timer.start()
        run = self._drawing_commands
        for name, fields in commands:
            run[name](*fields)

    def _raise_if_reset(self) -> None:
        """Before OpenGL 4.5, a reset need not make any call fail: they may just do nothing."""
        if self._reports_resets and unchecked.glGetGraphicsResetStatusARB():
            raise ContextReset


def _misplaced(*_: object) -> None:
    refuse("a resource in the middle of its passes")


def _take_errors() -> list[int]:
    return list(islice(iter(unchecked.glGetError, gl.GL_NO_ERROR), _MOST_ERRORS))


def _raise_waiting_error() -> None:
    if code := unchecked.glGetError():
        _take_errors()
        raise _explain(code, "OpenGL")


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

"""A native window."""

import time
from typing import Any, Self

from stillmesh.core.checks import as_count, as_size
from stillmesh.planning.limits import Limits
from stillmesh.planning.output import Output
from stillmesh.planning.planned import Planned
from stillmesh.planning.planner import check_size
from stillmesh.planning.stats import Stats
from stillmesh.recording.sealed import Recording
from stillmesh.screens.native.context import require_own_driver
from stillmesh.screens.native.glfw_context import GlfwContext, is_wayland, start_glfw
from stillmesh.screens.native.window_events import WindowEvents
from stillmesh.screens.native.window_gestures import WindowGestures
from stillmesh.screens.screen import DEFAULT_LIMITS, Screen
from stillmesh.world.camera import Camera

_LARGEST_SIDE = 16384
_HIDDEN_PERIOD = 1 / 30


class Window(Screen):
    """A resizable window. Open and use it on the main thread.

    When a frame has no camera the user steers one: a left drag turns it, a right, middle or Shift
    drag pans, the wheel zooms and a double click focuses. Once the user closes the window,
    `is_open` is False and `show` does nothing.

    Args:
        width: In logical pixels, as is `height`; a dense display gives each more than one pixel.
        samples: For each pixel; 4 smooths edges. More than the GPU has means its most.
        vsync: Whether `show` waits for the display's next refresh.
    """

    def __init__(
        self,
        width: int,
        height: int,
        *,
        title: str = "stillmesh",
        samples: int = 4,
        vsync: bool = True,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        super().__init__(as_size((width, height)), limits)
        if max(self._size) > _LARGEST_SIDE:
            raise ValueError(
                f"The window is {width}x{height}, expected at most {_LARGEST_SIDE} pixels a side."
            )
        if not isinstance(title, str):
            raise TypeError(f"title is {title!r:.60}, expected a string.")
        self._samples = as_count(samples, "samples")
        self._gestures = WindowGestures(self._input, self._read_clipboard)
        self._last: tuple[Recording, Camera | None] | None = None
        self._idle = False  # whether the program has polled since it last showed a frame
        self._dismissed = False
        self._shown_at = 0.0
        self._glfw = start_glfw()
        # On Wayland a synchronised swap waits for a frame callback, which a minimised or covered
        # window never gets. Nothing tears there, so sleeping sets the pace instead.
        self._swap_interval = int(bool(vsync) and not is_wayland(self._glfw))
        self._period = _refresh_period(self._glfw) if vsync else 0.0
        if self._swap_interval:
            self._period *= 0.9  # so that, where vsync works, it alone sets the pace
        # A file name in a title may hold undecodable bytes, which glfw could not encode.
        title = title.encode(errors="replace").decode()
        self._context = GlfwContext(self._size, title, self._attach_window)
        # This loads the OpenGL library, so it waits until a context has shown that there is one.
        from stillmesh.screens.native.renderer import Renderer

        self._renderer = Renderer(self._context, limits)
        try:
            check_size(self._events.pixels, self._renderer.host.capabilities)
        except BaseException:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        """False once it is closed, by the program or by its user."""
        return not (self._closed or self._dismissed)

    def _favour_speed(self) -> Self:
        """Turn antialiasing off on a software driver, where it costs most of a frame."""
        if self._renderer.host.software:
            self._samples = 1
        return self

    def _attach_window(self, window: Any) -> None:
        if self._last:
            self._events.release_keys()  # those held in the window that was lost
        self._events: WindowEvents = WindowEvents(self._glfw, window, self._input, self._gestures)
        self._interval_set = False
        self._glfw.show_window(window)

    def _show(self, recording: Recording, camera: Camera | None) -> None:
        self._pump()
        self._last, self._idle = (recording, camera), False
        stats = self._draw(recording, camera)
        self._stats = stats or self._stats
        # Many drivers ignore the swap interval, and all do for a window that nobody can see.
        period = self._period if stats else _HIDDEN_PERIOD
        now = time.perf_counter()
        # Counting from when the frame was due keeps a late wake-up from slowing the next one.
        self._shown_at = max(self._shown_at + period, now)
        time.sleep(self._shown_at - now)

    def _prepare(self, recording: Recording, camera: Camera | None) -> None:
        self._pump()
        size = self._events.pixels if all(self._events.pixels) else self._size
        output = Output(size=size, scale=self._events.scale, samples=self._samples, prepare=True)
        self._stats = self._renderer.render(recording, camera, output, lambda _, done: done.stats)

    def _gather_input(self) -> None:
        self._pump()
        if self._idle and self._events.stale and self._last:
            self._draw(*self._last)
        self._idle = True

    def _viewer_camera(self) -> Camera | None:
        return self._gestures.steering.camera

    def _read_clipboard(self) -> str:
        text = self._glfw.get_clipboard_string(self._context.window)
        return str(text.decode(errors="replace")) if text else ""

    def _pump(self) -> None:
        require_own_driver()
        self._events.pump()
        pixels, scale = self._events.pixels, self._events.scale
        if all(pixels):
            self._size = max(round(pixels[0] / scale), 1), max(round(pixels[1] / scale), 1)
        if not self._dismissed and self._glfw.window_should_close(self._context.window):
            self._dismissed = True
            self._glfw.hide_window(self._context.window)

    def _draw(self, recording: Recording, camera: Camera | None) -> Stats | None:
        """Draw and swap. Returns None if the window is closed, minimised or of no size."""
        glfw, events = self._glfw, self._events
        minimised = glfw.get_window_attrib(self._context.window, glfw.ICONIFIED)
        if self._dismissed or minimised or not all(pixels := events.pixels):
            return None
        shown = self._gestures.steering.look_at(recording, camera, self.orbit_start, self._size)
        recording, camera = self._gestures.with_controls(shown, events.scale)
        events.stale = False
        output = Output(size=pixels, scale=events.scale, samples=self._samples, present=True)
        return self._renderer.render(recording, camera, output, self._swap)

    def _swap(self, _: object, planned: Planned) -> Stats:
        if not self._interval_set:
            self._glfw.swap_interval(self._swap_interval)
            self._interval_set = True
        self._glfw.swap_buffers(self._context.window)
        return planned.stats

    def _close(self) -> None:
        self._last = self._gestures.steering.on_screen = None
        self._renderer.close()
        del self._renderer


def _refresh_period(glfw: Any) -> float:
    """Seconds between refreshes of the fastest monitor, and at most a sixtieth."""
    modes = map(glfw.get_video_mode, glfw.get_monitors())
    return 1 / max([60, *(int(mode.refresh_rate) for mode in modes if mode)])

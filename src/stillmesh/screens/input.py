"""Gathering input events into ticks, under names that are the same on every screen."""

import string
import threading
import time
from collections import deque

from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.screens.tick import Requests, Tick, link_tick
from stillmesh.world.camera import Camera

# Keys are named for their place on a US keyboard, so "w", "a", "s", "d" are a cluster anywhere.
KEY_NAMES = frozenset(
    [
        *string.ascii_lowercase,
        *string.digits,
        *(f"f{number}" for number in range(1, 13)),
        *("left", "right", "up", "down", "space", "enter", "escape", "tab", "backspace"),
        *("delete", "insert", "home", "end", "page_up", "page_down"),
        *("shift", "ctrl", "alt", "meta"),
        *"`-=[]\\;',./",
        *("mouse_left", "mouse_right", "mouse_middle"),
    ]
)
_MOST_WAITING_CLICKS = 16  # each keeps its frame alive, and a program may never poll


class Input:
    """Accumulates events from any thread, and hands them out as one `Tick` at a time."""

    def __init__(self, fixed_dt: float | None = None) -> None:
        self.requests = Requests()
        self.pointer_locked = False  # set by the screen
        self._fixed_dt = fixed_dt
        self._lock = threading.Lock()
        self._down: set[str] = set()
        self._next = Tick()
        self._clicks: deque[tuple[Pixel, ShownFrame | None]] = deque(maxlen=_MOST_WAITING_CLICKS)
        self._started = 0.0
        self._last_time = 0.0

    def key(self, name: str, down: bool) -> None:
        with self._lock:
            if down and name not in self._down:
                self._down.add(name)
                self._next.pressed |= {name}
            elif not down and name in self._down:
                self._down.remove(name)
                self._next.released |= {name}

    def move(self, position: tuple[float, float], delta: tuple[float, float]) -> None:
        with self._lock:
            x, y = self._next.pointer_delta
            self._next.pointer, self._next.pointer_delta = position, (x + delta[0], y + delta[1])

    def scroll(self, notches: float) -> None:
        with self._lock:
            self._next.wheel += notches

    def click(self, pixel: Pixel, shown: ShownFrame | None) -> None:
        """Clicks wait in line, so that a slow program gets each in a tick of its own."""
        with self._lock:
            self._clicks.append((pixel, shown))

    def drop_frames(self) -> None:
        with self._lock:
            self._clicks.clear()
            self.requests.unframed = None

    def tick(self, size: tuple[int, int], camera: Camera | None = None) -> Tick:
        with self._lock:
            tick = self._next
            self._next = Tick(index=tick.index + 1, pointer=tick.pointer)
            tick.keys, tick.size = frozenset(self._down), size
            click = self._clicks.popleft() if self._clicks else None
        link_tick(tick, self.requests, camera, click)
        if controls := self.requests.controls:
            controls.start_tick()
        tick.pointer_locked = self.pointer_locked
        if self._fixed_dt is not None:
            tick.time, tick.dt = tick.index * self._fixed_dt, self._fixed_dt
            return tick
        now = time.perf_counter()
        if tick.index == 0:
            self._started = now
        tick.time = now - self._started
        tick.dt, self._last_time = tick.time - self._last_time, tick.time
        return tick

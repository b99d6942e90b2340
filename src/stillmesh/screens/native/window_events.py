"""Turning a glfw window's events into input, orbiting and pointer lock."""

import signal
import string
import threading
from typing import Any

from stillmesh.screens.input import KEY_NAMES, Input
from stillmesh.screens.native.window_gestures import WindowGestures

_BUTTONS = {0: "mouse_left", 1: "mouse_right", 2: "mouse_middle"}
_MODIFIERS = {"SHIFT": "shift", "CONTROL": "ctrl", "ALT": "alt", "SUPER": "meta"}


def _key_names(glfw: Any) -> dict[int, str]:
    # glfw numbers a printable key by its ASCII capital, and spells the rest as we do.
    printable = {name for name in KEY_NAMES if name in string.printable and len(name) == 1}
    spelt = KEY_NAMES - printable - {*_MODIFIERS.values(), *_BUTTONS.values()}
    return {
        **{ord(name.upper()): name for name in printable},
        **{getattr(glfw, f"KEY_{name.upper()}"): name for name in spelt},
        **{
            getattr(glfw, f"KEY_{side}_{key}"): name
            for key, name in _MODIFIERS.items()
            for side in ("LEFT", "RIGHT")
        },
        glfw.KEY_KP_ENTER: "enter",
    }


class WindowEvents:
    """Passes one glfw window's events to its controls and camera, and what is left to an `Input`.

    glfw itself reports every key as released when focus is lost.
    """

    def __init__(self, glfw: Any, window: Any, input: Input, gestures: WindowGestures) -> None:
        self._gestures = gestures
        self.stale = False  # whether the picture on screen needs drawing again
        self._glfw, self._window, self._input = glfw, window, input
        self._names = {**_key_names(glfw), **_BUTTONS}
        self._down: dict[int, str] = {}
        self._pointer: tuple[float, float] | None = None
        self._locked_at: tuple[float, float] | None = None
        glfw.set_key_callback(window, self._key)
        glfw.set_char_callback(window, lambda _, code: gestures.type(chr(code)))
        glfw.set_mouse_button_callback(window, self._button)
        glfw.set_cursor_pos_callback(window, self._move)
        glfw.set_cursor_enter_callback(window, self._cross_edge)
        glfw.set_scroll_callback(window, self._scroll)
        glfw.set_window_focus_callback(window, self._focus)
        glfw.set_window_refresh_callback(window, self._damage)
        glfw.set_framebuffer_size_callback(window, self._damage)
        glfw.set_window_content_scale_callback(window, self._damage)

    @property
    def pixels(self) -> tuple[int, int]:
        width, height = self._glfw.get_framebuffer_size(self._window)
        return width, height

    @property
    def scale(self) -> float:
        """Physical pixels for each logical pixel."""
        return float(self._glfw.get_window_content_scale(self._window)[0]) or 1.0

    def pump(self) -> None:
        """Handle the events that are waiting."""
        handler = signal.getsignal(signal.SIGINT)
        if callable(handler) and threading.current_thread() is threading.main_thread():
            # Raised inside a C callback, KeyboardInterrupt would be printed and then dropped.
            held: list[Any] = []
            signal.signal(signal.SIGINT, lambda *arguments: held.append(arguments))
            try:
                self._glfw.poll_events()
            finally:
                signal.signal(signal.SIGINT, handler)
            if held:
                handler(*held[0])
        else:
            self._glfw.poll_events()
        if not self._input.requests.pointer_lock:
            self._lock(False)

    def release_keys(self) -> None:
        for code in list(self._down):
            self._press(code, self._glfw.RELEASE)

    def _key(self, _: Any, code: int, __: int, action: int, modifiers: int) -> None:
        glfw, name = self._glfw, self._names.get(code)
        shift = bool(modifiers & glfw.MOD_SHIFT)
        command = bool(modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER))
        is_offered = name and action != glfw.RELEASE and not self._locked_at
        if name and is_offered and self._gestures.key(name, shift=shift, command=command):
            self.stale = True
        else:
            self._press(code, action)

    def _button(self, _: Any, code: int, action: int, __: int) -> None:
        if (name := _BUTTONS.get(code)) is None:
            return
        moves, is_taken = self._gestures.steering.moves, False
        if action == self._glfw.PRESS and not self._locked_at:
            is_taken = self._gestures.press(name, self._pointer_now())
        elif name == "mouse_left":
            self._gestures.release(is_click=not self._locked_at)
        if not is_taken:
            self._press(code, action)
        self.stale |= bool(self._input.requests.controls) or moves != self._gestures.steering.moves

    def _pointer_now(self) -> tuple[float, float]:
        return self._pointer or self._logical(*self._glfw.get_cursor_pos(self._window))

    def _press(self, code: int, action: int) -> None:
        name = self._names.get(code)
        if name is None or action == self._glfw.REPEAT:
            return
        if action == self._glfw.RELEASE:
            self._down.pop(code, None)
        elif name == "escape" and self._locked_at:
            self._lock(False)  # as in a browser, the program is not told of this key press
        else:
            self._down[code] = name
            if code in _BUTTONS and self._input.requests.pointer_lock:
                self._lock(True)
        self._input.key(name, name in self._down.values())

    def _move(self, _: Any, x: float, y: float) -> None:
        x, y = self._logical(x, y)
        last_x, last_y = self._pointer or (x, y)
        dx, dy = x - last_x, y - last_y
        self._pointer = x, y
        gestures, height = self._gestures, max(self.pixels[1] / self.scale, 1)
        moves, down = gestures.steering.moves, set(self._down.values())
        if not self._locked_at and gestures.move((x, y), (dx, dy), down, height):
            self.stale = True
        else:
            self._input.move(self._locked_at or (x, y), (dx, dy))
            self.stale |= moves != gestures.steering.moves

    def _cross_edge(self, _: Any, entered: bool) -> None:
        # A pointer that leaves by one side and returns by another must not report a jump.
        if not (entered or self._locked_at or self._down.keys() & _BUTTONS):
            self._pointer = None

    def _scroll(self, _: Any, __: float, notches: float) -> None:
        is_taken = self._gestures.scroll(notches, None if self._locked_at else self._pointer_now())
        if not is_taken:
            self._input.scroll(notches)
        self.stale |= is_taken or self._gestures.steering.is_orbiting

    def _focus(self, _: Any, focused: bool) -> None:
        if not focused:
            self._lock(False)

    def _damage(self, *_: Any) -> None:
        self.stale = True

    def _lock(self, locked: bool) -> None:
        if locked == bool(self._locked_at):
            return
        glfw, window = self._glfw, self._window
        mode = glfw.CURSOR_DISABLED if locked else glfw.CURSOR_NORMAL
        glfw.set_input_mode(window, glfw.CURSOR, mode)
        self._pointer = self._logical(*glfw.get_cursor_pos(window))
        self._locked_at = self._pointer if locked else None
        self._input.pointer_locked = locked

    def _logical(self, x: float, y: float) -> tuple[float, float]:
        # Window coordinates are pixels on X11 and Windows, but points on macOS and Wayland.
        width = self._glfw.get_window_size(self._window)[0]
        factor = (self.pixels[0] / width if width else 1) / self.scale
        return x * factor, y * factor

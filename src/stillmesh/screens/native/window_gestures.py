"""What a window's pointer and keys act on: a control, a gizmo, the camera or the program."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from stillmesh.recording import overlay
from stillmesh.recording.sealed import Recording
from stillmesh.screens.input import Input
from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.screens.steering import Steering
from stillmesh.world.camera import Camera

if TYPE_CHECKING:
    from stillmesh.screens.controls.window_gizmos import WindowGizmos
    from stillmesh.screens.controls.window_panel import WindowPanel

# As in client/input.js.
_CLICK_SLOP, _DOUBLE_SLOP, _DOUBLE_CLICK_SECONDS = 4, 6, 0.4
_FIT_SIZE, _FIT_MARGIN, _SMALLEST_WITH_FIT = (64, 28), 8, 240


class WindowGestures:
    """Methods that return True have used the event up, and the program is not to hear of it."""

    def __init__(self, input: Input, clipboard: Callable[[], str]) -> None:
        self.steering = Steering(input)
        self._requests, self._clipboard = input.requests, clipboard
        self._panel: WindowPanel | None = None
        self._gizmos: WindowGizmos | None = None
        self._fit_corner: Pixel | None = None  # while the button is shown
        self._is_on_control = False  # whether the left button went down on one
        self._pressed_at: Pixel | None = None  # while the press may yet be a click
        self._last_click: tuple[Pixel, float] | None = None

    def with_controls(self, shown: ShownFrame, scale: float) -> tuple[Recording, Camera | None]:
        """What to draw: the frame, with the controls and the button that fits all on top of it."""
        recording, camera = shown.recording, shown.camera
        self.steering.on_screen = shown
        overlays = self._fit_button(shown.size)
        if store := self._requests.controls:
            if not (self._panel and self._gizmos):
                from stillmesh.screens.controls.window_gizmos import WindowGizmos
                from stillmesh.screens.controls.window_panel import WindowPanel

                self._panel, self._gizmos = WindowPanel(store, self._clipboard), WindowGizmos(store)
            overlays += self._panel.overlays(shown.size, scale)
            if passes := self._gizmos.passes(shown):
                if all(recorded.is_empty for recorded in recording.passes):
                    camera = None  # or it would be taken for the handles' pass
                recording = replace(recording, passes=recording.passes + passes)
        if overlays:
            recording = replace(recording, overlays=(*recording.overlays, *overlays))
        return recording, camera

    def press(self, name: str, pointer: Pixel) -> bool:
        if name != "mouse_left":
            self._pressed_at = None
            return bool(self._panel and self._panel.covers(pointer))
        self._is_on_control = self._press_control(pointer)
        if not self._is_on_control:
            self._pressed_at = pointer
            self.steering.press()
        return self._is_on_control

    def release(self, *, is_click: bool) -> None:
        """Of the left button."""
        at, self._pressed_at, self._is_on_control = self._pressed_at, None, False
        if at and is_click:
            last, now = self._last_click, time.perf_counter()
            is_soon = last is not None and now - last[1] < _DOUBLE_CLICK_SECONDS
            double = bool(last and is_soon and math.dist(at, last[0]) <= _DOUBLE_SLOP)
            self._last_click = None if double else (at, now)
            self.steering.click(at, double=double)
        self.steering.release()
        if self._panel and self._gizmos:
            self._panel.release()
            self._gizmos.release()

    def move(self, pointer: Pixel, step: Pixel, down: set[str], height: float) -> bool:
        if self._is_on_control:
            if self._panel and self._gizmos:
                self._panel.drag(pointer)
                self._gizmos.drag(pointer)
            return True
        if at := self._pressed_at:  # the camera holds still while this may be a click
            if math.dist(at, pointer) <= _CLICK_SLOP:
                return False
            step, self._pressed_at = (pointer[0] - at[0], pointer[1] - at[1]), None
        if not down.isdisjoint(("mouse_left", "mouse_right", "mouse_middle")):
            pans = not down.isdisjoint(("mouse_right", "mouse_middle", "shift"))
            self.steering.drag(*step, height, pans=pans)
        return False

    def scroll(self, notches: float, pointer: Pixel | None) -> bool:
        if pointer and self._panel and self._panel.covers(pointer):
            self._panel.scroll(notches)
            return True
        self.steering.zoom(notches, pointer)
        return False

    def key(self, name: str, *, shift: bool, command: bool) -> bool:
        return bool(self._panel and self._panel.key(name, shift=shift, command=command))

    def type(self, character: str) -> None:
        if self._panel:
            self._panel.type(character)

    def _press_control(self, pointer: Pixel) -> bool:
        if self._panel and self._panel.press(pointer):
            return True
        if corner := self._fit_corner:
            sides = zip(pointer, corner, _FIT_SIZE, strict=True)
            if all(0 <= at - start < length for at, start, length in sides):
                self.steering.fit()
                return True
        shown = self.steering.on_screen
        return bool(self._gizmos and shown and self._gizmos.press(pointer, shown))

    def _fit_button(self, size: tuple[int, int]) -> list[overlay.Overlay]:
        """It appears once the user has moved the camera, so an untouched picture is the frame's."""
        self._fit_corner = None
        if not (self.steering.is_orbiting and self.steering.place) or size[0] < _SMALLEST_WITH_FIT:
            return []
        width, height = _FIT_SIZE
        x, y = self._fit_corner = size[0] - _FIT_MARGIN - width, size[1] - _FIT_MARGIN - height
        return [
            overlay.rect((x, y), _FIT_SIZE, "#4a4d54", 6),
            overlay.rect((x + 1, y + 1), (width - 2, height - 2), "#171a21", 5),
            overlay.text("Fit all", (x + width / 2, y + height / 2), 12, "#eef1f6", "center", None),
        ]

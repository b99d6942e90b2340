"""One viewer's camera and clicks, the same for a window and for a page."""

import threading

from stillmesh.recording.framing import content_bounds
from stillmesh.recording.sealed import Recording
from stillmesh.screens.input import Input
from stillmesh.screens.orbit import Orbit, Place
from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.world.camera import Camera


class Steering:
    """Applies a viewer's gestures to its orbit, and reports its clicks.

    Gestures may come on one thread while `look_at` runs on another. Focusing and fitting search
    the frame, so they are left for `look_at`, where they hold up no other viewer's input.
    """

    def __init__(self, input: Input) -> None:
        self.moves = 0  # counts changes of the camera, each of which needs a new picture
        self.is_orbiting = False
        self.on_screen: ShownFrame | None = None  # set by the screen, once the user can see it
        self._input = input
        self._orbit = Orbit()
        self._lock = threading.Lock()
        self._pressed_on: ShownFrame | None = None
        self._focus_on: tuple[ShownFrame, Pixel] | None = None
        self._wants_fit = False

    @property
    def camera(self) -> Camera | None:
        """What the viewer looks through, or None if it has been shown nothing with a camera."""
        if self.is_orbiting:
            return self._orbit.current
        shown = self.on_screen
        return (shown.camera or shown.recording.passes[0].camera) if shown else None

    @property
    def place(self) -> Place | None:
        """Where the user has moved the orbit camera to, if they have."""
        return self._orbit.place

    def look_at(
        self, recording: Recording, camera: Camera | None, start: Camera | None, size: Pixel
    ) -> ShownFrame:
        """How this viewer sees a frame at a logical size. `camera` is the one passed to `show`."""
        with self._lock:
            focus_on, self._focus_on = self._focus_on, None
            wants_fit, self._wants_fit = self._wants_fit, False
        hit = focus_on and focus_on[0].pick(focus_on[1])
        bounds = content_bounds(recording) if wants_fit or (focus_on and not hit) else None
        with self._lock:
            self._orbit.start_from(start)
            if hit:
                self._orbit.focus(hit.point)
            if bounds is not None:
                width, height = self.on_screen.viewport[2:] if self.on_screen else size
                self._orbit.fit(bounds, width / height)
            own = None if camera else self._orbit.camera(recording, size)
            self.is_orbiting = own is not None
        return ShownFrame(
            recording, camera or own, (max(round(size[0]), 1), max(round(size[1]), 1))
        )

    def restore(self, place: Place) -> None:
        with self._lock:
            self._orbit.restore(place)
            self.moves += 1

    def drag(self, dx: float, dy: float, height: float, *, pans: bool) -> None:
        with self._lock:
            if self.is_orbiting:
                (self._orbit.pan if pans else self._orbit.turn)(dx, dy, height)
                self.moves += 1

    def zoom(self, notches: float, pointer: Pixel | None) -> None:
        with self._lock:
            if not self.is_orbiting:
                return
            toward = 0.0, 0.0
            if pointer and self.on_screen:
                x, y, width, height = self.on_screen.viewport
                toward = (pointer[0] - x - width / 2) / height, (pointer[1] - y) / height - 0.5
            self._orbit.zoom(notches, toward)
            self.moves += 1

    def fit(self) -> None:
        with self._lock:
            self._wants_fit = self.is_orbiting
            self.moves += 1

    def press(self) -> None:
        """Note the frame that the user aimed at, which may have moved on by the release."""
        self._pressed_on = self.on_screen

    def release(self) -> None:
        self._pressed_on = None

    def click(self, pixel: Pixel, *, double: bool) -> None:
        """Called between `press` and `release`. A double click focuses, or on nothing fits all."""
        shown = self._pressed_on or self.on_screen
        self._input.click(pixel, shown)
        if double and shown and self.is_orbiting:
            with self._lock:
                self._focus_on = shown, pixel
                self.moves += 1

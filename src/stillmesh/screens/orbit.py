"""The camera that a viewer steers when the frame has none. `client/player/orbit.js` mirrors it."""

import math
from dataclasses import replace

import numpy as np

from stillmesh.core.arrays import Array, Vector
from stillmesh.core.checks import store
from stillmesh.recording.framing import content_bounds, framing_camera
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, axes_of, lens_of, model_of

_TURNS_PER_HEIGHT = 0.6
_ZOOM_PER_NOTCH = 0.88
_ZOOM_PER_FOCUS = 0.6
_STEEPEST = math.radians(89)
_CLOSEST, _FARTHEST = 1e-5, 1e3  # as shares of the span that the view started with
_MARGIN = 1.12
_VAST = 4  # content this much larger than a `FittedStart`'s box holds a floor, not worth fitting

Place = tuple[Vector, Vector, float]  # position, target, and the height if it is orthographic


class FittedStart(Camera):
    """An `orbit_start` that each viewer moves along its axis until `bounds` fills that screen."""

    bounds: Array

    @classmethod
    def of(cls, camera: Camera, bounds: Array) -> "FittedStart":
        start = cls(camera.position, camera.target, up=camera.up, fov=camera.fov)
        store(start, bounds=bounds)
        return start


class Orbit:
    """A camera that turns about its target. It starts from `start`, or frames the first content."""

    def __init__(self, start: Camera | None = None) -> None:
        self.current: Camera | None = None  # None until it has started
        self.has_moved = False
        self._start: Camera | None = None
        self._first_span = 0.0
        self._fitted_to = 0.0  # the aspect that a `FittedStart` was last fitted to
        self._restored: Place | None = None
        self.start_from(start)

    @property
    def place(self) -> Place | None:
        """Where the user has put the camera, for `restore`; None if they have not touched it."""
        camera = self.current if self.has_moved else None
        return (camera.position, camera.target, camera.height or 0.0) if camera else None

    def start_from(self, start: Camera | None) -> None:
        """Does nothing once it has started."""
        if start and not (self._start or self.has_moved):
            self.current = self._start = start
            self._first_span = _span(start)

    def restore(self, place: Place) -> None:
        """Go to an earlier `place` at the next frame. The lens and `up` stay the program's."""
        self._restored = place

    def camera(self, recording: Recording, size: tuple[float, float]) -> Camera | None:
        """What to pass to the planner: None if the frame needs no camera of the viewer's."""
        first, aspect = recording.passes[0], size[0] / size[1]
        uses_main = (p is first or p.camera is None for p in recording.passes if not p.is_empty)
        if first.camera is not None or not any(uses_main):
            return None
        if self._start is None and not self.has_moved:
            if (bounds := content_bounds(recording)) is not None:
                self.start_from(Camera.framing(bounds, aspect=aspect))
            elif any(p.annotations for p in recording.passes):  # these serve until content comes
                self.current = framing_camera(recording, size)
                self._first_span = _span(self.current)
        start = self._start
        if isinstance(start, FittedStart) and not self.has_moved and aspect != self._fitted_to:
            self.current, self._fitted_to = _fitted(start, start.bounds, aspect), aspect
        if self.current and self._restored:
            (position, target, height), self._restored = self._restored, None
            # A program that is run again may show something of quite another size.
            before = self.current.height or _distance(self.current)
            after = height if self.current.height else math.dist(position, target)
            if _CLOSEST / 10 < after / before < _FARTHEST * 10:
                self._move(self.current, np.array(target), np.subtract(position, target), height)
        return self.current

    def turn(self, dx: float, dy: float, height: float) -> None:
        if camera := self.current:
            right, _, back = axes_of(camera)
            up = np.array(camera.up) / math.hypot(*camera.up)
            rate = 2 * math.pi * _TURNS_PER_HEIGHT / height
            pitch = math.asin(min(max(back @ up, -1), 1)) + dy * rate
            pitch = min(max(pitch, -_STEEPEST), _STEEPEST)
            level = np.cross(right, up) * math.cos(dx * rate) - right * math.sin(dx * rate)
            offset = (level * math.cos(pitch) + up * math.sin(pitch)) * _distance(camera)
            self._move(camera, np.array(camera.target), offset)

    def pan(self, dx: float, dy: float, height: float) -> None:
        if camera := self.current:
            right, above, back = axes_of(camera)
            step = (above * dy - right * dx) * _span(camera) / height
            self._move(camera, camera.target + step, back * _distance(camera))

    def zoom(self, notches: float, toward: tuple[float, float] = (0.0, 0.0)) -> None:
        """Zoom about `toward`, which is right of and below the centre, in picture heights."""
        if camera := self.current:
            right, above, _ = axes_of(camera)
            factor = self._limited(camera, _ZOOM_PER_NOTCH ** min(max(notches, -100), 100))
            aside = (right * toward[0] - above * toward[1]) * _span(camera)
            self._scale(camera, camera.target + aside * (1 - factor), factor)

    def focus(self, point: Array) -> None:
        """Turn about `point` from now on, with it in the centre and somewhat nearer."""
        if camera := self.current:
            depth = float((camera.position - point) @ axes_of(camera)[2])
            factor = _ZOOM_PER_FOCUS * (1 if camera.height else depth / _distance(camera))
            self._scale(camera, point, self._limited(camera, factor))

    def fit(self, bounds: Array, aspect: float) -> None:
        """Show all of a (2, 3) box, from the present direction."""
        if camera := self.current:
            if isinstance(start := self._start, FittedStart):
                is_vast = math.dist(*bounds) > _VAST * math.dist(*start.bounds)
                bounds = start.bounds if is_vast else bounds
            self.current, self.has_moved = _fitted(camera, bounds, aspect), True
            self._first_span = _span(self.current)

    def _limited(self, camera: Camera, factor: float) -> float:
        first = self._first_span / _span(camera)
        return min(max(factor, _CLOSEST * first), _FARTHEST * first)

    def _scale(self, camera: Camera, target: Array, factor: float) -> None:
        # An orthographic camera keeps its distance, since coming nearer would only clip things.
        distance = _distance(camera) * (1 if camera.height else factor)
        self._move(camera, target, axes_of(camera)[2] * distance, (camera.height or 0) * factor)

    def _move(self, camera: Camera, target: Array, offset: Array, height: float = 0) -> None:
        if ((target + offset) != target).any():
            kept = camera.height and (height or camera.height)
            moved = Camera(target + offset, target, up=camera.up, fov=camera.fov, height=kept)
            if model_of(camera):
                moved = replace(camera, position=moved.position, target=moved.target)
            self.current, self.has_moved = moved, True


def _distance(camera: Camera) -> float:
    return math.dist(camera.position, camera.target)


def _span(camera: Camera) -> float:
    """How much of the world the picture's height covers, at the target."""
    return 2 / lens_of(camera, 1).scale_y * (1 if camera.height else _distance(camera))


def _fitted(camera: Camera, bounds: Array, aspect: float) -> Camera:
    axes = axes_of(camera)
    fitted = Camera.framing(bounds, direction=-axes[2], up=camera.up, fov=camera.fov, aspect=aspect)
    if camera.height is None:
        return fitted
    sides = np.ptp(bounds, axis=0)
    width, height, _ = np.abs(axes) @ sides
    # Stand outside the box from every side, so that turning clips nothing.
    position = fitted.target + axes[2] * max(_distance(fitted), math.hypot(*sides))
    needed = _MARGIN * max(height, width / aspect)
    return replace(fitted, position=position, height=needed or camera.height)

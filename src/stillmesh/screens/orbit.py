"""The camera that a viewer steers when the frame has none."""

import math

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.recording.framing import content_bounds
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, axes_of

_TURNS_PER_HEIGHT = 0.6
_ZOOM_PER_NOTCH = 0.88
_STEEPEST = math.radians(89)


class Orbit:
    """A camera that turns about its target. It starts from `start`, or frames the first content."""

    def __init__(self, start: Camera | None = None) -> None:
        self._camera = start
        self._first_distance = 0.0

    def start_from(self, start: Camera | None) -> None:
        """Does nothing once it has started."""
        self._camera = self._camera or start

    def camera(self, recording: Recording, size: tuple[float, float]) -> Camera | None:
        """What to pass to the planner: None if the frame needs no camera of the viewer's."""
        first = recording.passes[0]
        uses_main = (
            p is first or p.camera is None for p in recording.passes if len(p.calls.recorder)
        )
        if first.camera is not None or not any(uses_main):
            return None
        if self._camera is None and (bounds := content_bounds(recording)) is not None:
            self._camera = Camera.framing(bounds, aspect=size[0] / size[1])
        return self._camera

    def turn(self, dx: float, dy: float, height: float) -> None:
        if camera := self._camera:
            right, _, back = axes_of(camera)
            up = np.array(camera.up) / math.hypot(*camera.up)
            rate = 2 * math.pi * _TURNS_PER_HEIGHT / height
            pitch = math.asin(min(max(back @ up, -1), 1)) + dy * rate
            pitch = min(max(pitch, -_STEEPEST), _STEEPEST)
            level = np.cross(right, up) * math.cos(dx * rate) - right * math.sin(dx * rate)
            offset = (level * math.cos(pitch) + up * math.sin(pitch)) * self._distance(camera)
            self._move(camera, np.array(camera.target), offset)

    def pan(self, dx: float, dy: float, height: float) -> None:
        if camera := self._camera:
            right, above, back = axes_of(camera)
            distance = self._distance(camera)
            per_pixel = 2 * distance * math.tan(math.radians(camera.fov) / 2) / height
            self._move(
                camera, camera.target + (above * dy - right * dx) * per_pixel, back * distance
            )

    def zoom(self, notches: float) -> None:
        if camera := self._camera:
            distance = self._distance(camera) * _ZOOM_PER_NOTCH ** min(max(notches, -100), 100)
            distance = min(max(distance, 1e-5 * self._first_distance), 1e3 * self._first_distance)
            self._move(camera, np.array(camera.target), axes_of(camera)[2] * distance)

    def _distance(self, camera: Camera) -> float:
        distance = math.dist(camera.position, camera.target)
        self._first_distance = self._first_distance or distance
        return distance

    def _move(self, camera: Camera, target: Array, offset: Array) -> None:
        if ((target + offset) != target).any():
            self._camera = Camera(target + offset, target, up=camera.up, fov=camera.fov)

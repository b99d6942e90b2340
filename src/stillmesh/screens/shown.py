"""A frame as one viewer was shown it."""

from dataclasses import dataclass
from functools import cached_property

from stillmesh.recording.framing import framing_camera, with_cameras
from stillmesh.recording.picking.search import Hit, pick
from stillmesh.recording.regions import Area, viewport_area
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera

Pixel = tuple[float, float]


@dataclass(frozen=True, eq=False)
class ShownFrame:
    """A recording with the camera and size that it was planned for, for tracing clicks."""

    recording: Recording
    camera: Camera | None  # as passed to the planner
    size: tuple[int, int]  # in logical pixels

    @cached_property
    def main_camera(self) -> Camera:
        """The camera that the first pass was seen through."""
        if named := self.camera or self.recording.passes[0].camera:
            return named
        seen = with_cameras(self.recording, None, self.size)
        return seen[0][1] if seen else framing_camera(self.recording, self.size)

    @cached_property
    def viewport(self) -> Area:
        """The (x, y, width, height) of the picture that `main_camera` fills."""
        for recorded, camera in with_cameras(self.recording, self.main_camera, self.size):
            if camera == self.main_camera:
                return viewport_area(recorded.viewport, self.size)
        return 0, 0, *self.size

    def pick(self, pixel: Pixel) -> Hit | None:
        return pick(self.recording, pixel, self.size, self.camera)

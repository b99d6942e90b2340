"""The part of a picture that a pass fills, in whole pixels."""

from typing import NamedTuple

from stillmesh.recording.passes import Viewport
from stillmesh.world.camera import Camera

Area = tuple[int, int, int, int]  # a corner's x and y, then the width and height


def viewport_area(viewport: Viewport | None, size: tuple[int, int], scale: float = 1) -> Area:
    """A viewport in pixels from the top left. None is the whole picture.

    Each edge is rounded, so that neighbours leave no gap. At least one pixel is left.
    """
    if viewport is None:
        return 0, 0, *size
    x, y, width, height = viewport
    left, top = round(x * scale), round(y * scale)
    right, bottom = round((x + width) * scale), round((y + height) * scale)
    return left, top, max(right - left, 1), max(bottom - top, 1)


def flip_area(area: Area, size: tuple[int, int]) -> Area:
    """From the top left to the bottom left, where OpenGL counts from, or back."""
    x, y, width, height = area
    return x, size[1] - y - height, width, height


class CameraRegion(NamedTuple):
    """A pass's camera, and the area from the top left that it fills."""

    camera: Camera
    area: Area

    @staticmethod
    def from_bottom(camera: Camera, area: Area, size: tuple[int, int]) -> "CameraRegion":
        return CameraRegion(camera, flip_area(area, size))

    def overlap(self, size: tuple[int, int]) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
        """The rows and columns of what it shares with the image: in that, and in its own area."""
        into, own = [], []
        for start, length, side in zip(self.area[1::-1], self.area[:1:-1], size[::-1], strict=True):
            first = max(start, 0)
            last = max(min(start + length, side), first)
            into.append(slice(first, last))
            own.append(slice(first - start, last - start))
        return tuple(into), tuple(own)

"""What lies under a pixel, by a ray cast on the CPU."""

from typing import NamedTuple

from stillmesh.processing.arrays import Array
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera


class Hit(NamedTuple):
    id: int
    point: Array
    distance: float


def pick(
    recording: Recording, pixel: tuple[float, float], size: tuple[int, int], camera: Camera | None
) -> Hit | None:
    raise NotImplementedError

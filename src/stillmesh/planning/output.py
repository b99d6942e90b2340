"""What a screen asks its planner for."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

from stillmesh.core.arrays import Array
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera


class Delivery(Enum):
    """How packets reach their host."""

    DIRECT = 0  # to a host at hand, where bytes cost little
    WIRE = 1  # over a connection: lists are kept short and steady
    REPLAY = 2  # stored, and any frame may be played without the passes of those before


class Output(NamedTuple):
    """The pictures that a frame is to give, and where its packets go."""

    size: tuple[int, int]  # in pixels
    scale: float = 1.0  # pixels to a logical pixel
    samples: int = 1
    present: bool = False  # whether the picture is copied to the window or canvas
    overlays: bool = True
    prepare: bool = False  # whether to compile for what is out of view too, for `Screen.prepare`
    sensors: bool = False  # ids and depth
    ids: bool = True  # False if, of those two, only depth will be read
    normals: bool = False
    one_pass: bool = True  # whether the colour pass may write those too
    remembers: bool = True  # whether levels of detail keep to those of the last frame
    delivery: Delivery = Delivery.DIRECT
    # The player may overwrite the main camera's block: nothing may depend on where that looks.
    steerable: bool = False
    culls_occluded: bool = True  # whether what is hidden may be left out
    gpu_ms: float | None = None  # of a recent frame, if the host can tell
    read: Callable[[int], Array] | None = None  # reads a target back, if the host is at hand
    # For optical flow: the frame before, and what replaces the camera of its first pass.
    previous: tuple[Recording, Camera | None] | None = None
    beams: Array | None = None  # a lidar's (3, N) unit directions, in place of the camera's pixels
    # The rest are for the pictures that `planning/lenses/` combines.
    subview: int = 0  # keeps their targets apart
    is_resizable: bool = False  # whether a window's size decides theirs
    motion: bool = False  # whether the sensors hold each surface's motion in place of its normal


class Targets(NamedTuple):
    """Those that hold a picture and its sensors' images. They may be the same; 0 is none."""

    picture: int
    sensors: int

    def attachment(self, image: str) -> tuple[int, int]:
        """The target and attachment that hold "color", "depth", "ids", "normals" or "motion"."""
        if image == "color" or self.sensors == self.picture:
            return self.picture, ("color", "depth", "ids", "normals").index(image)
        return self.sensors, {"ids": 0, "depth": 1, "normals": 2, "motion": 2}[image]

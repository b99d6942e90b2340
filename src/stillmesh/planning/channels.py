"""The arrays that a rendered image can have."""

from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array


class Channel(NamedTuple):
    """One pixel of such an array."""

    dtype: Any
    shape: tuple[int, ...]
    empty: float  # its value where there is no surface


CHANNELS = {
    "color": Channel(np.uint8, (4,), 0),
    "depth": Channel(np.float32, (), np.inf),
    "ids": Channel(np.uint32, (), 0),
    "normals": Channel(np.float32, (3,), 0),
    "flow": Channel(np.float32, (2,), np.nan),
}


def empty_image(name: str, shape: tuple[int, ...]) -> Array:
    """Pixels of this shape that show no surface."""
    channel = CHANNELS[name]
    return np.full(shape + channel.shape, channel.empty, channel.dtype)

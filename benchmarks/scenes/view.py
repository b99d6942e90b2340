"""What every contestant is told about the camera, the light and the HUD."""

import argparse
import re
from typing import NamedTuple

import numpy as np

from benchmarks.scenes.shapes import unit

SIZE = (640, 360)
FOV = 60  # vertical, in degrees
SUN = tuple(unit(np.array([-0.45, -0.7, -0.55])).tolist())  # the way the light travels
INTENSITY = 0.7
AMBIENT = 0.3
BACKGROUND = (0.6, 0.72, 0.88)  # sRGB

HUD_SIZE = (200, 64)  # a black panel in the top left corner
HUD_TEXT_SIZE = 14
HUD_LINE_HEIGHT = 18
HUD_MARGIN = 6


def parse_size(text):
    """A command line's WIDTHxHEIGHT."""
    if not (found := re.fullmatch(r"([1-9]\d*)x([1-9]\d*)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size; write one like 1920x1080")
    return int(found[1]), int(found[2])


def hud_lines(index):
    return ["Twenty meshes and a HUD", f"frame {index}", f"{index / 60:.2f} s"]


def to_linear(srgb):
    srgb = np.asarray(srgb)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


_LINEAR_BYTES = np.rint(to_linear(np.arange(256) / 255) * 255).astype(np.uint8)


def linear_bytes(colors):
    """Vertex colours decoded beforehand, so that a peer's shader need not do it in each frame."""
    return _LINEAR_BYTES[colors]


class View(NamedTuple):
    eye: tuple
    target: tuple
    near: float
    far: float

    def matrix(self, size):
        """World to OpenGL clip space, with the translation in the last column."""
        back = unit(np.subtract(self.eye, self.target))
        right = unit(np.array([back[2], 0, -back[0]]))
        look = np.eye(4)
        look[:3, :3] = right, np.cross(back, right), back
        look[:3, 3] = -look[:3, :3] @ self.eye
        zoom, depth = 1 / np.tan(np.radians(FOV / 2)), self.near - self.far
        lens = np.diag([zoom * size[1] / size[0], zoom, (self.far + self.near) / depth, 0])
        lens[2, 3], lens[3, 2] = 2 * self.far * self.near / depth, -1
        return lens @ look

    def sees(self, centers, extents, size):
        """Mark the boxes, given as (N, 3) centres and half sizes, that touch the frustum."""
        matrix = self.matrix(size)
        planes = np.concatenate([matrix[3] + matrix[:3], matrix[3] - matrix[:3]])
        reach = planes[:, :3] @ centers.T + np.abs(planes[:, :3]) @ extents.T + planes[:, 3:]
        return (reach >= 0).all(axis=0)

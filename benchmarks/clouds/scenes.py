"""A made-up aerial survey, as points or as a mesh, and the cameras that look at it. Z is up."""

import math
from typing import NamedTuple

import numpy as np

SIZE, FOV, NEAR, FAR = (1280, 720), 45, 1.0, 4000.0
SIDE, POINT_SIZE = 1000, 2
UP = (0, 0, 1)


class Survey(NamedTuple):
    positions: np.ndarray
    colors: np.ndarray
    triangles: np.ndarray | None = None


def _ground(x, y):
    height = 25 * np.sin(x / 70) * np.cos(y / 90) + 4 * np.sin(x / 11 + y / 17)
    colors = np.column_stack([128 + 4 * height, 150 + 60 * np.sin(y / 40), 120 - 3 * height])
    return np.column_stack([x, y, height]), colors


def cloud(count):
    """In strips, as an aircraft scans it, which is also a good order to draw in."""
    random, strip = np.random.default_rng(0), count // 1000
    positions, colors = np.empty((count, 3), np.float32), np.empty((count, 3), np.uint8)
    along = np.linspace(-0.5, 0.5, strip, dtype=np.float32)
    for number in range(1000):
        across = (number + random.random(strip, np.float32)) / 1000 - 0.5
        part = slice(number * strip, (number + 1) * strip)
        positions[part], colors[part] = _ground(SIDE * along, SIDE * across)
    return Survey(positions, colors)


def mesh(triangles):
    side = round(math.sqrt(triangles / 2)) + 1
    y, x = SIDE * np.mgrid[-0.5 : 0.5 : side * 1j, -0.5 : 0.5 : side * 1j].reshape(2, -1)
    positions, colors = _ground(x, y)
    first = (np.arange(side - 1)[:, None] * side + np.arange(side - 1)).ravel()
    corners = first[:, None] + [0, 1, side + 1, 0, side + 1, side]
    return Survey(positions.astype(np.float32), colors.astype(np.uint8), corners.reshape(-1, 3))


def from_above(turn):
    """An eye and a target that have all of it in view."""
    return (1300 * math.sin(turn / 20), -1300 * math.cos(turn / 20), 1150), (0, 0, -80)


def from_within(turn):
    return (5 * turn, -300, 70), (5 * turn + 40, -100, 0)

"""The scenes that are many plain objects on open ground, each of which tests one thing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.scenes import shapes
from benchmarks.scenes.view import View

STEP = 1 / 60  # seconds from one frame to the next


@dataclass(frozen=True)
class World:
    """N objects, each a shape that is scaled, turned about Y and moved."""

    shapes: list[shapes.Shape]
    shape_of: np.ndarray  # (N,) index into `shapes`
    positions: np.ndarray  # (N, 3) float32
    view: Callable[[int], View]  # the camera of a frame
    yaws: np.ndarray | None = None  # (N,) radians; given together with `scales`, or not at all
    scales: np.ndarray | None = None  # (N,)
    moves: np.ndarray | None = None  # (K, N, 3) positions that the frames take in turn
    redrawn: bool = False  # stillmesh gets a call per object in each frame, not a Scene
    hud: bool = False
    model: Path | None = None  # a skinned model that stands in for the shapes

    @property
    def is_crowd(self):
        """Whether all objects are copies of one shape, which an expert would instance."""
        return len(self.shapes) == 1

    def positions_at(self, index):
        return self.moves[index % len(self.moves)]

    def placements(self):
        """(shape index, position, yaw, scale) of each object, in Python's own numbers."""
        count = len(self.positions)
        yaws = [0.0] * count if self.yaws is None else self.yaws.tolist()
        scales = [1.0] * count if self.scales is None else self.scales.tolist()
        positions = zip(*self.positions.T.tolist(), strict=True)
        return zip(self.shape_of.tolist(), positions, yaws, scales, strict=True)


def orbit(index, *, radius, height, drop=0.0):
    angle = 0.1 * index * STEP
    across, along = math.sin(angle), math.cos(angle)
    distance = math.hypot(radius, height)
    eye = (radius * across, height, radius * along)
    return View(eye, (0.0, -drop, 0.0), distance / 10, distance * 3)


def stroll(index, *, speed, far):
    """At eye level along -Z, looking a little upward and from side to side."""
    time = index * STEP
    heading, z = 0.6 * math.sin(0.7 * time), -speed * time
    return View((0.0, 1.7, z), (math.sin(heading), 1.8, z - math.cos(heading)), 0.5, far)


def around(radius):
    """An orbit that keeps a flat disc of this radius wholly in view."""
    return partial(orbit, radius=1.05 * radius, height=1.35 * radius, drop=0.4 * radius)


def disc(count, spacing):
    """Points spread evenly over the ground around the origin, and the radius that holds them."""
    rank = np.arange(count) + 0.5
    radii, angles = spacing * np.sqrt(rank / np.pi), rank * np.pi * (3 - np.sqrt(5))
    points = np.stack([radii * np.cos(angles), np.zeros(count), radii * np.sin(angles)], 1)
    return points.astype(np.float32), float(radii[-1] + spacing)


def turned_and_scaled(count, random):
    yaws, scales = random.uniform((0, 0.7), (2 * np.pi, 1.3), (count, 2)).T
    return {"yaws": yaws.astype(np.float32), "scales": scales.astype(np.float32)}


def field_of(props, spacing, random):
    """One object for each shape, all of them in view."""
    positions, radius = disc(len(props), spacing)
    placed = turned_and_scaled(len(props), random)
    return World(props, np.arange(len(props)), positions, around(radius), **placed)


def static(count=2_000):
    random = np.random.default_rng(1)
    return field_of(shapes.rocks(count, random), 2.6, random)


def city(count=20_000):
    random = np.random.default_rng(2)
    columns = 2 * round(math.sqrt(count) / 2)  # even, so that a street runs along x = 0
    row, column = np.divmod(np.arange(count), columns)
    lots = np.stack([column - (columns - 1) / 2, np.zeros(count), row - row[-1] / 2], 1)
    view = partial(stroll, speed=10.0, far=4000.0)
    positions = (lots * 30).astype(np.float32)
    return World(shapes.towers(count, random), np.arange(count), positions, view)


def calls(count=10_000):
    random = np.random.default_rng(3)
    positions, radius = disc(count, 1.2)
    shape_of = random.integers(8, size=count)
    positions = random.permutation(positions)
    return World(shapes.solids(), shape_of, positions, around(radius), redrawn=True)


def swarm(count=100_000):
    random = np.random.default_rng(4)
    radius = 1.3 * count ** (1 / 3)
    start = shapes.unit(random.normal(size=(count, 3))) * random.random((count, 1)) ** (1 / 3)
    start *= radius * np.array([1.4, 0.6, 1.4])
    velocities = random.normal(0, 6, (count, 3))
    # Worked out beforehand: the simulation is the program's cost, not the renderer's.
    moves = (start + velocities * STEP * np.arange(8)[:, None, None]).astype(np.float32)
    view = partial(orbit, radius=2.3 * radius, height=0.8 * radius)
    return World([shapes.dart()], np.zeros(count, np.uint8), moves[0], view, moves=moves)


def forest(count=1_000_000):
    """A tree to 16 square metres, in random order. A larger count only adds land further out."""
    ground, _ = disc(count, 4.0)
    random = np.random.default_rng(5)
    x, z, yaws, scales = random.random((count, 4), np.float32).T
    ground[:, 0] += 4 * x - 2
    ground[:, 2] += 4 * z - 2
    # A track to walk along, so that the camera is never inside a tree.
    ground[:, 0] += np.copysign(np.float32(2), ground[:, 0])
    order = random.permutation(count)
    return World(
        [shapes.tree()],
        np.zeros(count, np.uint8),
        ground[order],
        partial(stroll, speed=1.5, far=560.0),
        yaws=yaws[order] * np.float32(2 * np.pi),
        scales=0.7 + 0.6 * scales[order],
    )


def wide_forest():
    return forest(10_000_000)


def small(count=20):
    random = np.random.default_rng(6)
    return replace(field_of(shapes.vases(count, random), 2.4, random), redrawn=True, hud=True)


def foxes(model, count=500):
    """Positions are in model lengths."""
    positions, radius = disc(count, 1.1)
    return World([], np.zeros(count, np.uint8), positions, around(radius), model=model)

"""`sandbox`: objects that appear, hop about and go, as a function of the frame's number alone.

Objects are numbered as they appear, and each lives for the same number of frames. Its place, mesh
and material owe nothing to its number, so what changes in a frame is scattered over all of them.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.scenes import shapes
from benchmarks.scenes.fields import orbit
from benchmarks.scenes.shapes import Shape

BIRTHS = 20  # in each frame, and as many go
HOP_FRAMES = 25  # so 500 objects are in the air
MATERIALS, LINES = 50, 200
LINE_COLORS = np.uint8([(255, 60, 60), (60, 255, 60), (255, 255, 60), (255, 255, 255)])
SPACING = 1.6  # metres between neighbours, on average


class Objects(NamedTuple):
    numbers: np.ndarray  # (N,)
    shapes: np.ndarray  # (N,)
    materials: np.ndarray  # (N,)
    positions: np.ndarray  # (N, 3) float32
    yaws: np.ndarray  # (N,) float32
    scales: np.ndarray  # (N,) float32

    def rows(self):
        """The fields of each object, in Python's own numbers."""
        return list(zip(*(column.tolist() for column in self), strict=True))


class Changes(NamedTuple):
    """What a renderer must be told to get from one frame to another."""

    gone: Objects
    new: Objects
    moved: Objects
    edited: dict[int, Shape]  # new positions and normals, by the mesh's number
    lines: np.ndarray  # (200, 2, 3) float32
    line_colors: np.ndarray  # (200, 3) uint8 sRGB


@dataclass(frozen=True)
class Sandbox:
    count: int
    shapes: list[Shape]
    ground: Shape
    colors: np.ndarray  # (50, 3) the materials, in sRGB
    starts: Objects  # object n starts as row n of these, which repeat
    hops: np.ndarray  # for each of those, how far it goes along X and Z, and turns
    view: partial

    hud = True

    def progress(self, numbers, index):
        """How many frames of its hop each object has made."""
        age = index + self.count // BIRTHS - 1 - numbers // BIRTHS
        # Those born together wake at different ages, so that as many move in every frame.
        waking = numbers % BIRTHS * (self.count // BIRTHS - HOP_FRAMES) // BIRTHS
        return np.clip(age - waking, 0, HOP_FRAMES)

    def objects(self, numbers, index):
        rows = numbers % len(self.hops)
        start = Objects(numbers, *(column[rows] for column in self.starts[1:]))
        share = (self.progress(numbers, index) / HOP_FRAMES).astype(np.float32)
        x, z, turn = self.hops[rows].T * share
        offsets = np.column_stack([x, 4 * share * (1 - share), z])
        return start._replace(positions=start.positions + offsets, yaws=start.yaws + turn)

    def alive(self, index):
        return BIRTHS * index + np.arange(self.count)

    def shape_at(self, number, index):
        """The meshes take turns to be edited: each is squashed or stretched anew."""
        shape, edited = self.shapes[number], index - (index - number) % len(self.shapes)
        height = 1 + 0.25 * np.sin(edited / 30 + number)
        stretch = np.float32([height**-0.5, height, height**-0.5])
        normals = shapes.unit(shape.normals / stretch)
        return shape._replace(positions=shape.positions * stretch, normals=normals)

    def moving(self, before, index):
        staying = np.intersect1d(self.alive(before), self.alive(index))
        return staying[self.progress(staying, before) != self.progress(staying, index)]

    def changes(self, before, index):
        """From the frame `before`, or from an empty world if that is None, to the frame `index`."""
        now, meshes = self.alive(index), range(len(self.shapes))
        if before is None:
            were = moved = now[:0]
        else:
            were, moved = self.alive(before), self.moving(before, index)
            meshes = [
                n for n in meshes if (index - n) // len(meshes) != (before - n) // len(meshes)
            ]
        # A debug line shows where an object in the air is heading.
        watched = self.moving(index - 1, index)[:LINES]
        tails = self.objects(watched, index).positions + np.float32([0, 0.5, 0])
        heads = tails + np.insert(self.hops[watched % len(self.hops), :2], 1, 1, axis=1)
        return Changes(
            self.objects(np.setdiff1d(were, now), index),
            self.objects(np.setdiff1d(now, were), index),
            self.objects(moved, index),
            {number: self.shape_at(number, index) for number in meshes},
            np.stack([tails, heads], 1),
            LINE_COLORS[watched % len(LINE_COLORS)],
        )


def props(random):
    """Twenty white meshes that stand on the ground: solids, pots and smooth pebbles."""
    made = [*shapes.solids(), *shapes.vases(8, random)]
    for rings in (3, 4, 5, 7):
        directions, triangles = shapes.globe(rings, 2 * rings + 2)
        made.append(shapes.shape(directions, directions, 0, triangles))
    standing = []
    for positions, normals, _, triangles in made:
        bottom, height = positions[:, 1].min(), np.ptp(positions[:, 1])
        fitted = (positions - (0, bottom, 0)) * 0.9 / height
        standing.append(shapes.shape(fitted, normals, 255, triangles))
    return standing


def sandbox(count=5_000):
    """`count` is a multiple of 20 above 500."""
    random, rows, reach = np.random.default_rng(9), 4 * count, SPACING * count**0.5 / 2
    meshes = props(random)
    starts = Objects(
        np.arange(rows),
        random.integers(len(meshes), size=rows),
        random.integers(MATERIALS, size=rows),
        random.uniform((-reach, 0.01, -reach), (reach, 0.01, reach), (rows, 3)).astype(np.float32),
        *random.uniform((0, 0.7), (2 * np.pi, 1.3), (rows, 2)).T.astype(np.float32),
    )
    hops = random.uniform((-1, -1, -3), (1, 1, 3), (rows, 3)).astype(np.float32)
    ground = shapes.facets(shapes.ring(2**0.5 * (reach + 2), 0, 4)[None], (120, 135, 115))
    view = partial(orbit, radius=0.7 * reach, height=0.3 * reach)
    return Sandbox(
        count, meshes, ground, random.integers(76, 256, (MATERIALS, 3)) / 255, starts, hops, view
    )

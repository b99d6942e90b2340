"""`interior`: a block of furnished rooms as a tree of groups, and a walk through it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchmarks.scenes import furniture
from benchmarks.scenes.fields import STEP
from benchmarks.scenes.furniture import CORRIDOR, DEPTH, HEIGHT, WALL, WIDTH, Surface
from benchmarks.scenes.materials import Material, Palette
from benchmarks.scenes.view import View

BAYS = 10  # along a corridor, each with a room on either side
FINISHES = 16  # of each piece of furniture
SPEED, EYE_HEIGHT, NEAR, FAR = 1.4, 1.65, 0.1, 400.0
QUARTER = math.pi / 2


class Part(NamedTuple):
    surface: Surface
    material: int


class Child(NamedTuple):
    node: "Part | Group"
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    yaw: float = 0.0


@dataclass(frozen=True, eq=False, repr=False)  # a whole tree is too much to print
class Group:
    """A "model", which is one thing; or a "set" of furniture, "room", "storey" or "building"."""

    kind: str
    children: list[Child]


@dataclass(frozen=True)
class Interior:
    building: Group
    bounds: np.ndarray  # (2, 3) of the building
    ground: Group  # outside the windows
    materials: list[Material]
    textures: np.ndarray  # (50, 256, 256, 4) uint8 sRGB
    route: np.ndarray  # (K, 3) the eye in each frame of a closed walk

    hud = False

    def view(self, index):
        """Looking a little downward, at where the walk will be in half a second."""
        eye, ahead = self.route[np.array([index, index + 30]) % len(self.route)]
        target = eye + (ahead - eye) / math.dist(eye, ahead) - (0, 0.12, 0)
        return View(tuple(eye.tolist()), tuple(target.tolist()), NEAR, FAR)


class Furnisher:
    """Makes rooms that all differ, from one catalogue of models."""

    def __init__(self, palette, random):
        self.palette, self.random = palette, random
        self.designs, self.catalogue = furniture.designs(), {}

    def new(self, name):
        parts = [Part(surface, self.palette.deal(family)) for family, surface in self.designs[name]]
        return Group("model", [Child(part) for part in parts])

    def stock(self, name):
        key = name, self.random.integers(FINISHES)
        if key not in self.catalogue:
            self.catalogue[key] = self.new(name)
            if name == "bookcase":
                rows = [Child(self.stock("books"), (0, y, 0.02)) for y in (0.1, 0.55, 1.0, 1.45)]
                self.catalogue[key].children.extend(rows)
        return self.catalogue[key]

    def put(self, name, x, y, z, yaw=0.0, askew=0.0):
        return Child(self.stock(name), (x, y, z), yaw + self.random.uniform(-askew, askew))

    # A set stands against a wall at z = 0, and is at most 2.6 m wide and 1.5 m deep.

    def office(self):
        return [
            self.put("desk", -0.3, 0, 0.4),
            self.put("chair", -0.3, 0, 1.0, math.pi, askew=0.6),
            self.put("monitor", -0.3, 0.75, 0.25, askew=0.3),
            self.put("desk lamp", -0.85, 0.75, 0.25),
            self.put("plant", 0.9, 0, 0.35, askew=3),
        ]

    def lounge(self):
        return [
            self.put("sofa", -0.2, 0, 0.45),
            self.put("low table", -0.2, 0, 1.2, askew=0.15),
            self.put("vase", -0.1, 0.42, 1.2),
            self.put("floor lamp", 1.1, 0, 0.25),
            self.put("picture", -0.2, 0, 0),
        ]

    def library(self):
        return [
            self.put("bookcase", -0.8, 0, 0.18),
            self.put("bookcase", 0.2, 0, 0.18),
            self.put("armchair", 0.6, 0, 0.95, -0.4, askew=0.3),
        ]

    def storage(self):
        return [
            self.put("cabinet", -0.5, 0, 0.25),
            self.put("vase", -0.8, 0.85, 0.25),
            self.put("desk lamp", -0.2, 0.85, 0.25),
            self.put("picture", -0.5, 0, 0),
            self.put("chair", 0.6, 0, 0.4, askew=0.4),
        ]

    def room(self):
        sets = self.office, self.lounge, self.library, self.storage
        children = [Child(self.new("room")), self.put("rug", 0, 0, DEPTH / 2, askew=0.1)]
        for corner, which in enumerate(self.random.permutation(4).tolist()):
            side, z = (-1, 1)[corner % 2], (1.5, 4.3)[corner // 2]
            place = side * (WIDTH / 2 - WALL), 0.0, z
            children.append(Child(Group("set", sets[which]()), place, -side * QUARTER))
        return Group("room", children)

    def storey(self, bays):
        children = []
        for x in (WIDTH * (np.arange(bays) - bays // 2)).tolist():
            children += [
                Child(self.new("corridor"), (x, 0.0, 0.0)),
                Child(self.room(), (x, 0.0, CORRIDOR / 2)),
                Child(self.room(), (x, 0.0, -CORRIDOR / 2), math.pi),
            ]
        return Group("storey", children)


def walk(height):
    """Along the corridor, around a room on the sunny side, on into a shaded one, and back."""

    def visit(x, side):
        turn = [
            (0, 0),
            (0, 1.7),
            (0.6, 3.4),
            (0.5, 4.5),
            (-0.5, 4.5),
            (-0.6, 3.4),
            (0, 1.7),
            (0, 0),
        ]
        return [(x + across, side * along) for across, along in turn]

    corners = np.array([*visit(0, 1), *visit(WIDTH, -1), *visit(-WIDTH, 1), (0, 0)])
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    steps = np.arange(0, along[-1], SPEED * STEP) - 4  # it starts 4 m before the first door
    # The mean over a metre either way rounds the corners off.
    nearby = (steps[:, None] + np.linspace(-1, 1, 41)) % along[-1]
    x, z = (np.interp(nearby, along, axis).mean(axis=1) for axis in corners.T)
    return np.column_stack([x, np.full(len(x), height), z])


def interior(storeys=10, bays=BAYS):
    random = np.random.default_rng(8)
    palette = Palette(random)
    furnisher = Furnisher(palette, random)
    floors = [Child(furnisher.storey(bays), (0.0, HEIGHT * n, 0.0)) for n in range(storeys)]
    route = walk(HEIGHT * (storeys // 2) + EYE_HEIGHT)
    left, across = -WIDTH * (bays // 2 + 0.5), DEPTH + CORRIDOR / 2
    bounds = np.array([(left, -WALL, -across), (left + WIDTH * bays, HEIGHT * storeys, across)])
    building, ground = Group("building", floors), furnisher.new("ground")
    return Interior(building, bounds, ground, palette.materials, palette.textures, route)


def placed(group, position=(0.0, 0.0, 0.0), yaw=0.0, down_to=None):
    """Each part under a group, or each group of the kind `down_to`, as a `Child` in the world."""
    cos, sin = math.cos(yaw), math.sin(yaw)
    for node, (x, y, z), turn in group.children:
        moved = position[0] + cos * x + sin * z, position[1] + y, position[2] + cos * z - sin * x
        if isinstance(node, Part) or node.kind == down_to:
            yield Child(node, moved, yaw + turn)
        else:
            yield from placed(node, moved, yaw + turn, down_to)

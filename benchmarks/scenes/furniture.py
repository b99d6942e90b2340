"""The meshes of `interior`, in metres. A design lists (family of material, surface) pairs.

Furniture stands on y = 0 and faces +Z. A room has its door at z = 0 and its window at z = DEPTH.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.scenes import shapes
from benchmarks.scenes.shapes import Shape, unit

WIDTH, DEPTH, HEIGHT, CORRIDOR = 5.0, 6.0, 3.0, 2.4
CEILING, WALL, DOOR_WIDTH, DOOR_HEIGHT = 2.8, 0.1, 1.2, 2.1


@dataclass(frozen=True, eq=False)
class Surface:
    """One geometry, which many parts share."""

    shape: Shape
    uvs: np.ndarray  # (V, 2) float32


def surface(pieces):
    """Join (shape, uvs) pieces, and bake soft light into their vertex colours, as games do."""
    shape = shapes.join([shape for shape, _ in pieces])
    normals = shape.normals
    shape.colors[:, :3] = (222 + 33 * normals[:, 1] + 22 * np.abs(normals[:, 2]))[:, None].clip(
        0, 255
    )
    return Surface(shape, np.concatenate([uvs for _, uvs in pieces], dtype=np.float32))


def block(low, high):
    """A box between two corners, with the texture laid squarely on each face."""
    cube = shapes.lathe([(0.5**0.5, 0), (0.5**0.5, 1)], 4, 0)
    rim = shapes.ring(0.5**0.5, 0, 4)
    cube = shapes.join([cube, shapes.facets(np.stack([rim[::-1], rim + (0, 1, 0)]), 0)])
    positions = np.where(cube.positions > (0, 0.5, 0), high, low).astype(np.float32)
    normals = np.rint(cube.normals)
    x, y, z = positions.T
    uvs = np.column_stack([np.where(normals[:, 0], z, x), np.where(normals[:, 1], z, y)])
    return cube._replace(positions=positions, normals=normals), uvs


def slab(width, depth, bottom, top, x=0.0, z=0.0):
    return block((x - width / 2, bottom, z - depth / 2), (x + width / 2, top, z + depth / 2))


def rounded(center, size, squareness=0.4):
    """A cushion, or with a squareness of 1 an ellipsoid."""
    directions, triangles = shapes.globe(5, 12)
    half, signs = np.divide(size, 2), np.sign(directions.round(6))
    positions = center + half * signs * np.abs(directions) ** squareness
    normals = unit(signs * np.abs(directions) ** (2 - squareness) / half)
    uvs = positions @ [[1, 0.3], [0, 1], [0.6, -0.8]]
    return shapes.shape(positions, normals, 0, triangles), uvs


def turned(profile, x=0.0, z=0.0, sides=12):
    shape = shapes.lathe(profile, sides, 0)
    positions = shape.positions + np.float32((x, 0, z))
    return shape._replace(positions=positions), positions @ [[1, 0], [0, 1], [0, 1]]


def legs(width, depth, height):
    profile = [(0.018, 0), (0.03, 0.8 * height), (0.025, height)]
    return [turned(profile, x * width, z * depth, 6) for x, z in product((-0.5, 0.5), repeat=2)]


def table(width, depth, height):
    top = slab(width, depth, height - 0.04, height)
    return [("wood", [top]), ("paint", legs(width - 0.12, depth - 0.12, height - 0.04))]


def chair():
    rails = [slab(0.04, 0.03, 0.44, 0.78, x, -0.2) for x in (-0.19, -0.06, 0.06, 0.19)]
    frame = [
        *legs(0.38, 0.38, 0.4),
        slab(0.44, 0.44, 0.4, 0.44),
        slab(0.44, 0.04, 0.78, 0.9, 0, -0.2),
    ]
    return [("wood", frame + rails), ("fabric", [rounded((0, 0.47, 0.02), (0.42, 0.08, 0.4))])]


def sofa(seats):
    width, middles = 0.6 * seats, 0.6 * (np.arange(seats) - (seats - 1) / 2)
    body = [slab(width, 0.7, 0.12, 0.3), slab(width, 0.12, 0.3, 0.75, 0, -0.29)]
    body += [rounded((x * (width + 0.12), 0.38, 0), (0.2, 0.52, 0.8)) for x in (-0.5, 0.5)]
    cushions = [rounded((x, 0.38, 0.07), (0.62, 0.2, 0.64)) for x in middles]
    cushions += [rounded((x, 0.66, -0.18), (0.6, 0.46, 0.2)) for x in middles]
    return [("wood", legs(width, 0.6, 0.12)), ("fabric", body), ("fabric", cushions)]


def bookcase():
    sides = [slab(0.03, 0.32, 0, 1.9, x) for x in (-0.465, 0.465)]
    shelves = [slab(0.9, 0.3, y - 0.03, y, 0, 0.01) for y in (0.1, 0.55, 1.0, 1.45, 1.9)]
    return [("wood", sides + shelves), ("paint", [slab(0.9, 0.02, 0, 1.9, 0, -0.15)])]


def books():
    """A shelf's worth, in three bindings."""
    spines = [slab(0.055, 0.2, 0, 0.22 + 0.02 * (7 * n % 5), 0.06 * n - 0.4) for n in range(12)]
    return [(family, spines[n::3]) for n, family in enumerate(("paint", "fabric", "paint"))]


def cabinet():
    places = list(product((-0.27, 0.27), (0.14, 0.37, 0.6)))
    drawers = [slab(0.5, 0.02, y, y + 0.2, x, 0.235) for x, y in places]
    handles = [slab(0.14, 0.02, y + 0.1, y + 0.12, x, 0.255) for x, y in places]
    body = [slab(1.1, 0.45, 0.1, 0.85), *legs(1, 0.35, 0.1)]
    return [("wood", body), ("wood", drawers), ("paint", handles)]


def lamp(height):
    stand = turned([(0.12, 0), (0.11, 0.02), (0.012, 0.04), (0.012, height - 0.2)])
    shade = turned([(0, height - 0.2), (0.17, height - 0.22), (0.1, height), (0, height)])
    return [("paint", [stand]), ("fabric", [shade])]


def plant():
    pot = turned([(0.13, 0), (0.2, 0.35), (0.17, 0.35), (0.02, 0.3), (0.012, 1.2)])
    places = [(0.13 * np.sin(2.4 * n), 0.65 + 0.14 * n, 0.13 * np.cos(2.4 * n)) for n in range(5)]
    return [("tiles", [pot]), ("paint", [rounded(at, (0.34, 0.2, 0.34), 1) for at in places])]


def vase():
    return [("painting", [turned([(0.05, 0), (0.1, 0.1), (0.04, 0.24), (0.06, 0.3), (0, 0.26)])])]


def monitor():
    case = [slab(0.24, 0.16, 0, 0.02), slab(0.05, 0.03, 0.02, 0.12), slab(0.6, 0.03, 0.12, 0.48)]
    return [("paint", case), ("painting", [slab(0.56, 0.01, 0.14, 0.46, 0, 0.02)])]


def picture():
    canvas = slab(0.8, 0.01, 1.35, 1.95, 0, 0.035)
    return [("wood", [slab(0.9, 0.03, 1.3, 2.0, 0, 0.015)]), ("painting", [canvas])]


def pierced_wall(near, far, opening, sill, lintel):
    """The blocks of a wall across the room, around an opening in its middle."""
    inner, outer = opening / 2, WIDTH / 2
    spans = [(-outer, -inner, 0, CEILING), (inner, outer, 0, CEILING)]
    spans += [(-inner, inner, lintel, CEILING)] + [(-inner, inner, 0, sill)] * (sill > 0)
    return [block((left, low, near), (right, high, far)) for left, right, low, high in spans]


def floor_and_ceiling(depth, middle):
    spans = [("tiles", -WALL, 0), ("wallpaper", CEILING, HEIGHT - WALL)]
    return [(family, [slab(WIDTH, depth, low, high, 0, middle)]) for family, low, high in spans]


def room():
    sides = [
        slab(WALL, DEPTH - 3 * WALL, 0, CEILING, x * (WIDTH - WALL), DEPTH / 2 - WALL / 2)
        for x in (-0.5, 0.5)
    ]
    ends = pierced_wall(0, WALL, DOOR_WIDTH, 0, DOOR_HEIGHT)
    ends += pierced_wall(DEPTH - 2 * WALL, DEPTH, 3.8, 0.5, 2.6)
    bars = [slab(0.1, 0.08, 0.5, 2.6, x, DEPTH - WALL) for x in (-0.65, 0.65)]
    walls = [("wallpaper", sides), ("wallpaper", ends), ("paint", bars)]
    return floor_and_ceiling(DEPTH, DEPTH / 2) + walls


def corridor():
    """The length between two facing rooms, with its own lining on their walls."""
    edge = CORRIDOR / 2
    linings = pierced_wall(-edge, WALL - edge, DOOR_WIDTH, 0, DOOR_HEIGHT)
    linings += pierced_wall(edge - WALL, edge, DOOR_WIDTH, 0, DOOR_HEIGHT)
    return [*floor_and_ceiling(CORRIDOR, 0), ("wallpaper", linings)]


def designs():
    pieces = {
        "desk": table(1.5, 0.7, 0.75),
        "low table": table(0.9, 0.5, 0.42),
        "sofa": sofa(3),
        "armchair": sofa(1),
        "desk lamp": lamp(0.5),
        "floor lamp": lamp(1.6),
        "rug": [("fabric", [slab(1.8, 2.4, 0, 0.015)])],
        "ground": [("fabric", [slab(300, 300, -1, -WALL)])],
    }
    for make in (chair, bookcase, books, cabinet, plant, vase, monitor, picture, room, corridor):
        pieces[make.__name__] = make()
    return {
        name: [(family, surface(blocks)) for family, blocks in parts]
        for name, parts in pieces.items()
    }

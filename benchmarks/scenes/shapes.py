"""The meshes of the scenes, as plain arrays that owe nothing to any renderer."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    positions: np.ndarray  # (V, 3) float32
    normals: np.ndarray  # (V, 3) float32
    colors: np.ndarray  # (V, 4) uint8 sRGB, opaque
    triangles: np.ndarray  # (T, 3) uint32, counter-clockwise


def shape(positions, normals, colors, triangles):
    """Make a `Shape` from arrays of any type; `colors` is RGB from 0 to 255 and broadcasts."""
    rgba = np.full((len(positions), 4), 255, np.uint8)
    rgba[:, :3] = colors
    return Shape(
        np.ascontiguousarray(positions, np.float32),
        np.ascontiguousarray(normals, np.float32),
        rgba,
        np.ascontiguousarray(triangles, np.uint32),
    )


def join(shapes):
    positions, normals, colors, triangles = zip(*shapes, strict=True)
    starts = np.cumsum([0, *map(len, positions[:-1])], dtype=np.uint32)
    return Shape(
        np.concatenate(positions),
        np.concatenate(normals),
        np.concatenate(colors),
        np.concatenate(triangles) + np.repeat(starts, list(map(len, triangles)))[:, None],
    )


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def facets(corners, color):
    """Flat faces from (F, 3 or 4, 3) corners. Each face has vertices of its own, for its normal."""
    count, sides = corners.shape[:2]
    normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    fan = np.array([[0, 1, 2], [0, 2, 3]][: sides - 2])
    triangles = (np.arange(count)[:, None, None] * sides + fan).reshape(-1, 3)
    return shape(corners.reshape(-1, 3), np.repeat(normals, sides, axis=0), color, triangles)


def ring(radius, height, sides):
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.stack([radius * np.sin(angles), np.full(sides, height), radius * np.cos(angles)], 1)


def lathe(profile, sides, color):
    """Turn (radius, height) points, listed from the bottom up, about Y into flat faces."""
    bands = []
    for lower, upper in pairwise(profile):
        below, above = ring(*lower, sides), ring(*upper, sides)
        corners = [below, np.roll(below, -1, 0), np.roll(above, -1, 0), above]
        if lower[0] == 0:
            del corners[0]
        elif upper[0] == 0:
            del corners[3]
        bands.append(facets(np.stack(corners, 1), color))
    return join(bands)


def globe(rings, sides):
    """Directions and triangles of a closed sphere of `rings * sides + 2` shared vertices."""
    latitudes = np.linspace(0, np.pi, rings + 2)[1:-1]
    circles = [ring(np.sin(angle), -np.cos(angle), sides) for angle in latitudes]
    directions = np.concatenate([*circles, [(0, -1, 0), (0, 1, 0)]])
    here = np.arange(rings * sides).reshape(rings, sides)
    after = np.roll(here, -1, axis=1)
    south, north = np.full(sides, rings * sides), np.full(sides, rings * sides + 1)
    quads = np.stack([here[:-1], after[:-1], after[1:], here[:-1], after[1:], here[1:]], -1)
    bottom, top = np.stack([south, after[0], here[0]], 1), np.stack([here[-1], after[-1], north], 1)
    return directions, np.concatenate([bottom, quads.reshape(-1, 3), top])


def rocks(count, random):
    """Closed, smooth-shaded boulders of 580 vertices, each with its own lumps and mottling."""
    rings, sides = 17, 34
    directions, triangles = globe(rings, sides)
    frequencies = np.repeat([2.0, 4.0, 8.0], 3)
    made = []
    for _ in range(count):
        waves = unit(random.normal(size=(9, 3))) * frequencies[:, None]
        phases = directions @ waves.T + random.uniform(0, 2 * np.pi, 9)
        lumps = np.sin(phases) @ (0.18 / frequencies)
        slopes = (np.cos(phases) * (0.18 / frequencies)) @ waves
        slopes -= directions * (slopes * directions).sum(axis=1, keepdims=True)
        stretch = random.uniform(0.7, 1.1, 3)
        positions = directions * (1 + lumps[:, None]) * stretch
        normals = unit((directions * (1 + lumps[:, None]) - slopes) / stretch)
        colors = (random.uniform(130, 190) + random.uniform(-25, 25, 3)) * (1 + lumps[:, None] / 2)
        made.append(shape(positions, normals, colors.clip(0, 255), triangles))
    return made


def towers(count, random):
    """Stacks of 10 to 30 storeys that step inward. A storey is four walls and a roof."""
    sides = ring(np.sqrt(2), 0, 4)
    roof = sides + np.array([0, 1, 0])
    walls = np.stack([sides, np.roll(sides, -1, 0), np.roll(roof, -1, 0), roof], 1)
    storey = facets(np.concatenate([walls, roof[None]]), 0)
    tallest = join([storey] * 30)
    made = []
    for storeys in random.integers(10, 31, count):
        steps = np.cumprod(random.uniform(0.94, 0.995, storeys))[:, None]
        widths = random.uniform(7, 10, 2) * steps
        heights = random.uniform(2.5, 4, storeys)
        positions = storey.positions * np.insert(widths, 1, heights, axis=1)[:, None]
        positions[:, :, 1] += (np.cumsum(heights) - heights)[:, None]
        colors = random.uniform(120, 220, 3) * random.uniform(0.85, 1.1, (storeys, 1))
        made.append(
            shape(
                positions.reshape(-1, 3),
                tallest.normals[: storeys * 20],
                np.repeat(colors, 20, axis=0),
                tallest.triangles[: storeys * 10],
            )
        )
    return made


def solids():
    """Eight small solids of 6 to 32 triangles."""
    spindle = [(0, -0.5), (0.45, 0), (0, 0.5)]
    cone = [(0, -0.4), (0.5, -0.4), (0, 0.5)]
    drum = [(0, -0.4), (0.45, -0.4), (0.45, 0.4), (0, 0.4)]
    return [
        lathe(cone, 3, (230, 90, 80)),
        lathe(spindle, 4, (240, 170, 70)),
        lathe(cone, 8, (225, 220, 100)),
        lathe(drum, 3, (110, 200, 110)),
        lathe(drum, 4, (90, 200, 200)),
        lathe(spindle, 8, (100, 130, 230)),
        lathe(drum, 6, (170, 110, 220)),
        lathe(drum, 8, (230, 130, 180)),
    ]


def vases(count, random):
    """Low-polygon props of 40 to 80 triangles."""
    made = []
    for sides in random.integers(5, 11, count):
        outline = zip(random.uniform(0.3, 0.8, 4), np.linspace(0, 1.6, 4), strict=True)
        made.append(lathe([(0, 0), *outline, (0, 1.6)], sides, random.uniform(90, 240, 3)))
    return made


def dart():
    return lathe([(0, -0.3), (0.2, 0), (0, 0.3)], 3, (240, 150, 70))


def tree():
    trunk = lathe([(0.25, 0), (0.18, 2.4)], 3, (130, 95, 70))
    skirt = lathe([(0, 2.2), (1.3, 2.0), (0, 5.0)], 6, (70, 135, 75))
    tip = lathe([(0.85, 3.9), (0, 6.5)], 6, (90, 160, 85))
    return join([trunk, skirt, tip])

"""Primitive shapes, centred on the origin with their axis along Y."""

from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array


class Shape(NamedTuple):
    """The vertex arrays and triangles of a primitive shape."""

    positions: Array
    indices: Array
    normals: Array
    uvs: Array


_QUAD_UVS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], np.float32)
_QUAD_CORNERS = _QUAD_UVS * (1, -1) + (-0.5, 0.5)
_QUAD_TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]])
# For each face of a box, the directions that point right and up when seen from outside.
_RIGHT = np.array([[0, 0, -1], [0, 0, 1], [1, 0, 0], [1, 0, 0], [1, 0, 0], [-1, 0, 0]])
_UP = np.array([[0, 1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [0, 1, 0], [0, 1, 0]])
_OUT = np.cross(_RIGHT, _UP)
_FACES = _QUAD_CORNERS[:, :1] * _RIGHT[:, None] + _QUAD_CORNERS[:, 1:] * _UP[:, None]
_TOP_FACE = 2


def box(size: Array) -> Shape:
    return Shape(
        (_FACES + 0.5 * _OUT[:, None]).reshape(-1, 3) * size,
        (_QUAD_TRIANGLES + 4 * np.arange(6)[:, None, None]).reshape(-1, 3),
        np.repeat(_OUT, 4, axis=0),
        np.tile(_QUAD_UVS, (6, 1)),
    )


def plane(size: Array) -> Shape:
    positions = _FACES[_TOP_FACE] * (size[0], 0, size[1])
    return Shape(positions, _QUAD_TRIANGLES, np.tile(_OUT[_TOP_FACE], (4, 1)), _QUAD_UVS)


def sphere(radius: float, segments: int) -> Shape:
    normals = _arc(0, np.pi, max(2, segments // 2))
    return _lathe([(normals * radius, normals)], segments)


def cone(radius: float, height: float, segments: int) -> Shape:
    outline = np.array([[0, height / 2], [radius, -height / 2]])
    slope = np.array([height, radius]) / np.hypot(height, radius)
    return _lathe([(outline, np.array([slope, slope])), _cap(radius, -height / 2)], segments)


def cylinder(radius: float, height: float, segments: int) -> Shape:
    wall = np.array([[radius, height / 2], [radius, -height / 2]]), np.array([[1, 0], [1, 0]])
    return _lathe([_cap(radius, height / 2), wall, _cap(radius, -height / 2)], segments)


def capsule(radius: float, height: float, segments: int) -> Shape:
    steps = max(1, segments // 4)
    normals = np.concatenate([_arc(0, np.pi / 2, steps), _arc(np.pi / 2, np.pi, steps)])
    lift = np.repeat([[0, height / 2], [0, -height / 2]], steps + 1, axis=0)
    return _lathe([(normals * radius + lift, normals)], segments)


def torus(radius: float, tube: float, segments: int) -> Shape:
    normals = _arc(0, 2 * np.pi, max(3, segments // 2))
    return _lathe([(normals * tube + (radius, 0), normals)], segments)


def _arc(start: float, stop: float, steps: int) -> Array:
    """Unit (radius, y) pairs, by their angle from straight up."""
    angles = np.linspace(start, stop, steps + 1)
    # Rounding closes seams and puts poles exactly on the axis.
    return np.stack([np.sin(angles), np.cos(angles)], axis=1).round(12)


def _cap(radius: float, y: float) -> tuple[Array, Array]:
    outline = np.array([[0, y], [radius, y]])
    return outline if y > 0 else outline[::-1], np.array([[0, np.sign(y)]] * 2)


def _lathe(strips: list[tuple[Array, Array]], segments: int) -> Shape:
    """Turn smooth strips of (radius, y) points and normals, listed top down, about Y."""
    outline = np.concatenate([points for points, _ in strips])
    slopes = np.concatenate([normals for _, normals in strips])
    v = np.concatenate([np.linspace(0, 1, len(points)) for points, _ in strips])
    sin, cos = _arc(0, 2 * np.pi, segments).T

    def turn(pairs: Array) -> Array:
        radii, y = pairs[:, :1], pairs[:, 1:]
        return np.stack(np.broadcast_arrays(radii * sin, y, radii * cos), axis=-1).reshape(-1, 3)

    strip_ends = np.cumsum([len(points) for points, _ in strips]) - 1
    rings = np.delete(np.arange(len(outline)), strip_ends)
    above = rings[:, None] * (segments + 1) + np.arange(segments)
    below = above + segments + 1
    triangles = np.stack([above, below, below + 1, above, below + 1, above + 1], axis=-1)
    has_area = np.stack([outline[rings + 1, 0] != 0, outline[rings, 0] != 0], axis=-1)
    triangles = triangles.reshape(-1, 3)[np.repeat(has_area, segments, axis=0).ravel()]
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, segments + 1), v), axis=-1).reshape(-1, 2)
    return Shape(turn(outline), triangles, turn(slopes), uvs)

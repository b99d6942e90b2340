"""A robot of 30 parts and 4,800 triangles, and its states, as plain arrays."""

import numpy as np

from benchmarks.scenes.shapes import globe, shape, unit
from benchmarks.scenes.view import View

LIMBS, SEGMENTS = 6, 5
CAMERA = View((0.9, 1.0, 1.5), (0, 0, 0), 0.25, 8.0)
_LENGTH = 0.2


def parts():
    """One smooth, distinct ellipsoid of one colour for each link. It runs along the link's X."""
    random, (directions, triangles) = np.random.default_rng(0), globe(8, 10)
    made = []
    for _ in range(LIMBS * SEGMENTS):
        radii = np.array([0.62 * _LENGTH, *random.uniform(0.05, 0.09, 2)])
        positions, color = directions * radii + (_LENGTH / 2, 0, 0), random.uniform(80, 240, 3)
        made.append(shape(positions, unit(directions / radii), color, triangles))
    return made


def states(count):
    """(count, 30, 4, 4) link matrices: six limbs around the origin, bent at random."""
    bends = np.random.default_rng(1).uniform(-0.6, 0.6, (count, LIMBS, SEGMENTS))
    links = _turns(np.arange(LIMBS) * 2 * np.pi / LIMBS, 2, 0)[:, None] @ _turns(bends, 0, 1)
    for segment in range(1, SEGMENTS):
        joint = _turns(bends[..., segment], 0, 1 + segment % 2)
        joint[..., 0, 3] = _LENGTH
        links[:, :, segment] = links[:, :, segment - 1] @ joint
    return links.reshape(count, -1, 4, 4)


def _turns(angles, first, second):
    """Matrices that turn one axis towards another."""
    matrices = np.tile(np.eye(4), (*angles.shape, 1, 1))
    matrices[..., first, first] = matrices[..., second, second] = np.cos(angles)
    matrices[..., second, first], matrices[..., first, second] = np.sin(angles), -np.sin(angles)
    return matrices

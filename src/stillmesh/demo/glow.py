"""Soft light around lamps."""

import numpy as np
from numpy.typing import ArrayLike

import stillmesh as sm

_GLOW = sm.Material(lit=False, blend="add", double_sided=True, casts_shadows=False)

_ANGLES = np.arange(6) * np.pi / 3
_DISC = np.vstack([[0, 0, 0], np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])])
# Two upright discs that cross, so that it looks round from every side.
_POINTS = np.vstack([_DISC, _DISC[:, ::-1]])
_FAN = np.array([(0, 1 + k, 1 + (k + 1) % 6) for k in range(6)])
_TRIANGLES = np.vstack([_FAN, _FAN + 7]).ravel()


def halos(centers: np.ndarray, radius: ArrayLike, colors: ArrayLike) -> sm.Mesh:
    """One mesh with a glow at each of the (N, 3) centres, which fades to nothing at `radius`."""
    tints = np.zeros((len(centers), len(_POINTS), 3))
    tints[:, ::7] = np.reshape(colors, (-1, 1, 3))
    indices = len(_POINTS) * np.arange(len(centers))[:, None] + _TRIANGLES
    positions = (centers[:, None] + np.multiply(radius, _POINTS)).reshape(-1, 3)
    return sm.Mesh(positions, indices.ravel(), colors=tints.reshape(-1, 3), material=_GLOW)

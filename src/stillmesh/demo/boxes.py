"""The boxes that the city is built from, and their conversion into meshes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

import stillmesh as sm

Color = tuple[int, int, int]
# The shader reads a box's `facade` from vertex alpha. Values between these are kinds of window.
BLANK, GLOWING = 0, 255
BAY, STOREY = 3.0, 3.6

_RGBA, _GROUP, _IS_FINE = slice(6, 10), 12, 13  # columns of the row that `box` writes
_CORNERS = np.array([(-1, 1), (1, 1), (1, -1), (-1, -1)])
# Of the 20 vertices of four walls and a roof: which corner, whether at the top, and how far along.
_CORNER = np.array([*((side + step) % 4 for side in range(4) for step in (0, 1, 1, 0)), 0, 1, 2, 3])
_TOP = np.array([0, 0, 1, 1] * 4 + [1] * 4)
_ALONG = np.array([0, 1, 1, 0] * 5)
_FACE = np.arange(20) // 4
_TRIANGLES = (4 * np.arange(5)[:, None] + [0, 1, 2, 0, 2, 3]).ravel()


class BoxBuilder:
    """Collects boxes in numbered groups, and makes a mesh of each group.

    Boxes marked `fine` are left out of the distant level of detail.
    """

    def __init__(self) -> None:
        self.group = 0
        self._rows: list[tuple[float, ...]] = []

    def box(
        self,
        foot: Sequence[float],
        size: Sequence[float],
        color: Color,
        facade: int = BLANK,
        *,
        taper: float = 1,
        turn: float = 0,
        fine: bool = False,
    ) -> None:
        """Add a box. `foot` is the middle of its base, and `taper` scales its top."""
        self._rows.append((*foot, *size, *color, facade, taper, turn, self.group, fine))

    def meshes(self, material: sm.Material, *, fine: bool = True) -> list[sm.Mesh]:
        """A mesh for each group, with or without its fine boxes."""
        rows = np.array(self._rows, np.float32)
        rows = rows if fine else rows[rows[:, _IS_FINE] == 0]
        positions, colors, uvs = _vertices(rows)
        starts = np.flatnonzero(np.diff(rows[:, _GROUP], prepend=-1, append=-1))
        indices = 20 * np.arange(np.diff(starts).max())[:, None] + _TRIANGLES
        return [
            sm.Mesh(
                positions[start:end].reshape(-1, 3),
                indices[: end - start].ravel(),
                colors=colors[start:end].reshape(-1, 4),
                uvs=uvs[start:end].reshape(-1, 2),
                material=material,
            )
            for start, end in pairwise(starts)
        ]


def _vertices(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(N, 20) positions, colours and uvs. The uvs count windows and storeys."""
    columns: list[np.ndarray] = list(rows.T[..., None])
    x, y, z, width, height, depth, *_, taper, turn, _, _ = columns
    top, corner = _TOP.astype(np.float32), _CORNERS[_CORNER].astype(np.float32)
    half = (1 + (taper - 1) * top) / 2
    across, along = corner[:, 0] * width * half, corner[:, 1] * depth * half
    cos, sin = np.cos(turn), np.sin(turn)
    up = y + height * top
    positions = np.stack([x + across * cos + along * sin, up, z + along * cos - across * sin], -1)
    colors = np.repeat(rows[:, None, _RGBA].astype(np.uint8), 20, axis=1)
    colors[:, 16:, 3] *= colors[:, 16:, 3] == GLOWING  # roofs have no windows
    bays = np.round(np.where(_FACE % 2, depth, width) / BAY)
    offsets = np.round(x + 3 * z) % 64 + (_FACE * 32).astype(np.float32)
    uvs = np.stack([bays * _ALONG.astype(np.float32) + offsets, up / STOREY], -1)
    return positions, colors, uvs

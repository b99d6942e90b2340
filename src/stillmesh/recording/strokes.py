"""Lines and points in the world, as parts."""

from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers, as_positive
from stillmesh.core.color import check_colors, to_bytes
from stillmesh.core.tracking import snapshot_of
from stillmesh.core.transforms import LARGEST
from stillmesh.world.instances.part import Part
from stillmesh.world.materials.material import Material
from stillmesh.world.meshes.geometry import Extras, Geometry, Topology

_SOLID = Material(lit=False, double_sided=True, casts_shadows=False)
_SEE_THROUGH = Material(lit=False, double_sided=True, casts_shadows=False, blend="alpha")


def line_part(points: Any, color: Any, width: float, strip: bool) -> tuple[Part, int]:
    """The part for `Frame.lines`, and how many segments were left out as not finite."""
    given = as_numbers(points, "points")
    paired = given.shape[1:] == (2, 3) or (given.shape[1:] == (3,) and len(given) % 2 == 0)
    if given.size and not (given.shape[1:] == (3,) if strip else paired):
        raise ValueError(
            f"points has shape {given.shape}, expected (N, 2, 3) or (2N, 3) for separate segments, "
            "or (N, 3) with strip=True for one joined line."
        )
    count = given.size // 3
    starts = np.arange(count - 1) if strip else np.arange(0, count, 2)
    colors = check_colors(color, "color")
    if not strip and colors.shape[:-1] == (len(starts),):
        colors = np.repeat(colors, 2, axis=0)
    segments = starts[:, None] + np.arange(2)
    return _part("lines", given, segments, colors, as_positive(width, "width"))


def point_part(positions: Any, color: Any, size: float) -> tuple[Part, int]:
    """The part for `Frame.points`, and how many were left out as not finite."""
    given = as_numbers(positions, "positions")
    if given.size and (given.ndim > 2 or given.shape[-1:] != (3,)):
        raise ValueError(f"positions has shape {given.shape}, expected (N, 3).")
    indices = np.arange(given.size // 3)[:, None]
    return _part("points", given, indices, check_colors(color, "color"), as_positive(size, "size"))


def _part(
    topology: Topology, points: Array, indices: Array, colors: Array, stroke: float
) -> tuple[Part, int]:
    points = points.reshape(-1, 3).astype(np.promote_types(points.dtype, np.float32), copy=False)
    rgba = to_bytes(colors)
    if rgba.ndim > 1 and rgba.size != 4 * len(points):
        raise ValueError(
            f"color has shape {colors.shape}, expected one colour or one for each of the "
            f"{len(points)} points."
        )
    given = len(indices)
    if not np.abs(points).max(initial=0) < LARGEST:  # gaps in sensor data are normal
        good = np.logical_and.reduce(np.abs(points) < LARGEST, axis=1)
        indices = indices[good[indices].all(axis=1)]
        points = np.where(good[:, None], points, points[good.argmax()] if good.any() else 0)
    vertex_colors = rgba if rgba.ndim == 1 else rgba.reshape(-1, 4)
    geometry = Geometry(points, indices, None, vertex_colors, None, Extras(topology=topology))
    material = _SEE_THROUGH if (rgba[..., 3] < 255).any() else _SOLID
    return Part(geometry, snapshot_of(material), stroke=stroke), given - len(indices)

"""The geometry of `Points`, whose indices list its finite points in the order of their chunks."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from stillmesh.algorithms.chunking import Chunks, chunk_boxes, make_chunks
from stillmesh.core.arrays import Array, Vector, distinct
from stillmesh.core.boxes import LEAST_SPAN
from stillmesh.world.meshes.geometry import (
    Geometry,
    box_of,
    extras_of,
    origin_of,
    revised,
)
from stillmesh.world.meshes.vertex_checks import finite_rows

_MOST_LOOSENING = 2.0  # how much chunks may grow, as points move, before they are made again


def with_chunks(geometry: Geometry) -> Geometry:
    """The same points, ready to be drawn."""
    good, box = finite_rows(geometry.positions), box_of(geometry)
    members = None if good is None else np.flatnonzero(good)
    order, chunks = make_chunks(geometry.positions, members, np.array(box))
    extras = replace(
        extras_of(geometry),
        chunks=chunks,
        chunk_extent=_extent(chunks),
        origin=central_origin(geometry),
        left_out=len(geometry.positions) - len(order),
    )
    return revised(geometry, extras, indices=order)


def revised_cloud(old: Geometry, arrays: dict[str, Any], count: int) -> Geometry:
    """A cloud with some arrays replaced. It keeps its order while that still serves.

    A screen can then patch the points that changed, where a new order would move them all.
    """
    extras = extras_of(old)
    if count != len(old.positions):
        return with_chunks(revised(old, replace(extras, intensities=None), **arrays, indices=[]))
    new = revised(old, **arrays)
    if new.positions is old.positions:
        return new
    before, after = finite_rows(old.positions), finite_rows(new.positions)
    if not np.array_equal(before, after) or not is_near_origin(new):  # type: ignore[arg-type]
        return with_chunks(new)
    assert extras.chunks
    starts, counts, boxes = extras.chunks
    moved = np.zeros(count, bool)
    moved[np.flatnonzero(old.positions != new.positions) // 3] = True
    order = new.indices.ravel()
    touched = distinct(np.searchsorted(starts, np.flatnonzero(moved[order]), side="right") - 1)
    boxes = boxes.copy()
    boxes[:, touched] = chunk_boxes(new.positions, order, starts[touched], counts[touched])
    chunks = Chunks(starts, counts, boxes)
    if _extent(chunks) > _MOST_LOOSENING * extras.chunk_extent and 4 * moved.sum() > count:
        return with_chunks(new)
    return revised(new, replace(extras, chunks=chunks))


def central_origin(geometry: Geometry) -> Vector:
    """A round place near the middle, from which float32 keeps the most of a survey's digits."""
    box = box_of(geometry)
    size, away = math.dist(box[:3], box[3:]), max(map(abs, box))
    if away <= 2 * size or geometry.positions.dtype == np.float32:
        return 0.0, 0.0, 0.0
    step = 2.0 ** math.floor(math.log2(max(size / 8, away * 1e-15, LEAST_SPAN)))
    x, y, z = (round((box[axis] + box[axis + 3]) / 2 / step) * step for axis in range(3))
    return x, y, z


def is_near_origin(geometry: Geometry) -> bool:
    """Whether its origin, which an earlier state chose, is still nearly as good as a new one."""
    box = box_of(geometry)
    return math.dist(origin_of(geometry), central_origin(geometry)) <= 4 * math.dist(
        box[:3], box[3:]
    )


def _extent(chunks: Chunks) -> float:
    sides: Array = chunks.boxes[3:] - chunks.boxes[:3]
    return float(sides.sum())

"""Which vertices and triangles an edit changed, so that a screen sends only those."""

import numpy as np

from stillmesh.core.arrays import Array, distinct
from stillmesh.world.meshes.geometry import (
    Edit,
    Geometry,
    arrays_of,
    edits_of,
    extras_of,
    origin_of,
    set_edits,
)

_MOST_ANCESTORS = 8


def note_edits(old: Geometry, new: Geometry) -> None:
    """Let screens that hold `old` make `new` out of it."""
    set_edits(new, _edits(old, new))


def _edits(old: Geometry, new: Geometry) -> tuple[Edit, ...]:
    """How `new` differs from `old` and its ancestors, as far back as most of it is the same."""
    differing = []
    for before, after in zip(arrays_of(old), arrays_of(new), strict=True):
        if before is after:
            differing.append(np.zeros(0, np.intp))
        elif (
            before is None
            or after is None
            or (before.shape, before.dtype) != (after.shape, after.dtype)
            or np.count_nonzero(differs := _differing(before, after, old))
            > max(before.size // 4, 64)
        ):
            return ()
        else:
            differing.append(distinct(np.flatnonzero(differs) // before.shape[1]))
    if origin_of(old) != origin_of(new):
        return ()
    positions, triangles, normals, colors, uvs = differing
    vertices = distinct(np.concatenate([positions, normals, colors, uvs]))
    edits = [Edit(old.id, vertices, triangles, bool(len(normals) or len(colors)))]
    for older in edits_of(old)[: _MOST_ANCESTORS - 1]:
        if len(older.vertices) + len(vertices) > len(new.positions) // 2:
            break
        both = (
            distinct(np.concatenate(pair)) for pair in zip(older[1:3], edits[0][1:3], strict=True)
        )
        edits.append(
            Edit(older.ancestor, next(both), next(both), older.shading or edits[0].shading)
        )
    return tuple(edits)


def _differing(before: Array, after: Array, old: Geometry) -> Array:
    differs: Array = before != after
    if extras_of(old).left_out:  # a gap that stays one is no change, though NaN equals nothing
        differs &= (before == before) | (after == after)
    return differs

"""The box around a group's vertices."""

from collections.abc import Sequence

import numpy as np

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.boxes import place_boxes, union
from stillmesh.world.instances.part import Item, Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.instances.snapshots import Group
from stillmesh.world.meshes.geometry import box_of, extras_of
from stillmesh.world.models.deforming import deformed_positions

_VERTICES_AT_ONCE = 1 << 18


def loose_bounds(group: Group) -> Array:
    """A (2, 3) box around the items' boxes, which takes no pass over their vertices."""
    rows, loose = _loose_boxes(group)
    return union(loose).reshape(2, 3) if len(rows) else np.zeros((2, 3))


def exact_bounds(group: Group, without: Sequence[int] = ()) -> Array:
    """The (2, 3) minimum and maximum of the items not in `without`; zeros if none is drawn."""
    rows, loose = _loose_boxes(group, without)
    if not len(rows):
        return read_only(np.zeros((2, 3)))
    # Measure the outermost rows first. Of the rest, only those that stick out of that box matter.
    outermost = np.array(sorted({*loose[:3].argmin(axis=1), *loose[3:].argmax(axis=1)}))
    inner = _measure(group, rows.take(outermost))[:, None]
    beyond = np.logical_or.reduce((loose[:3] < inner[:3]) | (loose[3:] > inner[3:]))
    beyond[outermost] = False
    if beyond.any():
        inner = np.column_stack([inner, _measure(group, rows.take(np.flatnonzero(beyond)))])
    return read_only(union(inner).reshape(2, 3))


def _loose_boxes(group: Group, without: Sequence[int] = ()) -> tuple[Rows, Array]:
    """The rows that draw anything, and a (6, N) box around each."""
    filled = np.array([bool(_filled(item)) for item in group.items], bool)
    filled[list(without)] = False
    rows = group.rows.take(np.flatnonzero(filled[group.rows.column("item")]))
    own = np.reshape([_loose_box(item) for item in group.items], (-1, 6)).T
    return rows, place_boxes(own.take(rows.column("item"), axis=1), rows.linear, rows.translation)


def _filled(item: Item) -> list[Part]:
    return [part for part in item.levels if len(part.geometry.indices)]


def _loose_box(item: Item) -> Array:
    parts = _filled(item) or item.levels
    boxes = [part.deformation.box if part.deformation else box_of(part.geometry) for part in parts]
    return np.array(boxes[0]) if len(boxes) == 1 else union(np.array(boxes).T)


def _measure(group: Group, rows: Rows) -> Array:
    order = np.argsort(rows.column("item"), kind="stable")
    items, starts = np.unique(rows.column("item")[order], return_index=True)
    boxes = [
        _placed_boxes(part, rows.take(members))
        for item, members in zip(items.tolist(), np.split(order, starts[1:]), strict=True)
        for part in _filled(group.items[item])
    ]
    return union(np.concatenate(boxes, axis=1))


def _placed_boxes(part: Part, rows: Rows) -> Array:
    points, linear = part.geometry.positions, rows.linear
    if part.deformation:
        points = deformed_positions(part.geometry, *part.deformation[1:])
    elif linear is None or (np.count_nonzero(linear, axis=1) == 1).all():  # a box stays a box
        return place_boxes(np.array(box_of(part.geometry))[:, None], linear, rows.translation)
    if extras_of(part.geometry).left_out:
        points = points[part.geometry.indices.ravel()]
    columns = np.ascontiguousarray(points.T, np.float64)
    linear = rows.column("linear").astype(np.float64)
    boxes = np.empty((6, len(rows)))
    step = max(1, _VERTICES_AT_ONCE // len(points))
    for start in range(0, len(rows), step):
        some = slice(start, start + step)
        turned = np.einsum("ijr,jv->irv", linear[..., some], columns)
        boxes[:3, some], boxes[3:, some] = turned.min(axis=2), turned.max(axis=2)
    placed: Array = boxes + np.tile(rows.translation, (2, 1))
    return placed

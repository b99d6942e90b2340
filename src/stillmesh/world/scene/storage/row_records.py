"""A scene's row as one record of a fixed size, which is quick to copy and to compare."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.instances.rows import IDENTITY, Rows

EMPTY, REJECTED = -1, -2  # in place of an item; hidden and removed rows are empty
NOWHERE = -1  # in place of a place
RECORD = np.dtype(
    [
        ("translation", "f8", 3),
        ("linear", "f8", (3, 3)),
        ("tint", "u4"),
        ("id", "u4"),
        ("item", "i8"),
        ("order", "i8"),  # rises with the time of adding, and breaks ties in depth
        ("slot", "i4"),
        ("place", "i4"),  # in the scene's `SpatialOrder`
    ]
)
DRAWN_WORDS = 14  # how many of a record's 64-bit words the GPU gets
RECORD_BYTES = np.dtype((np.void, RECORD.itemsize))  # far quicker to move than structures


def to_records(rows: Rows, order: Array, slots: Array) -> Array:
    records = np.empty(len(rows), RECORD)
    records["translation"] = rows.translation.T
    records["linear"] = np.eye(3) if rows.linear is None else rows.linear.transpose(2, 0, 1)
    for name in ("tint", "id", "item"):
        records[name] = rows.column(name)
    records["order"], records["slot"] = order, slots
    return records


def empty_records(slots: Array) -> Array:
    records = np.zeros(len(slots), RECORD)
    records["item"], records["slot"], records["place"] = EMPTY, slots, NOWHERE
    return records


def from_records(records: Array, turned: bool) -> Rows:
    """`turned` says whether any may have a rotation or scale."""
    linear = np.ascontiguousarray(records["linear"].transpose(1, 2, 0)) if turned else IDENTITY
    return Rows(
        np.ascontiguousarray(records["translation"].T),
        None if not turned or (linear == IDENTITY).all() else linear,
        records["tint"],
        records["id"],
        records["item"],
    )


def take_records(records: Array, indices: Array) -> Array:
    return records.view(RECORD_BYTES).take(indices).view(RECORD)

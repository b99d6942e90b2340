"""What culling and batching need to know of an item, packed as bytes.

Those bytes are the item's `key`. Thousands of them become arrays in one join, with no loop.
"""

import struct
from collections.abc import Iterable
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.materials.snapshot import CASTS, EDGED, OCCLUDES, TWO_SIDED

# Traits, beyond those of `materials/snapshot.py`. LARGE and LOOSE are of nested things that have a
# hierarchy, and whose box has room to spare. FLAT meshes have no normals.
STROKE, UNMERGEABLE, POSED, CHAIN, NESTED, LARGE, LOOSE, FLAT = (1 << bit for bit in range(9, 17))
# SENSED strokes are `Points` and `Lines`, and a CLOUD is the former. WIDE ones are of more than
# `NARROW_STROKE` logical pixels. Something nested is SENSED or WIDE if anything within it is.
SENSED, WIDE, CLOUD = (1 << bit for bit in range(25, 28))
NARROW_STROKE, WIDEST_STROKE = 2.0, 255.0
INHERITED = LOOSE | SENSED | WIDE
MATERIAL_TRAITS = STROKE - 1 | TWO_SIDED | EDGED
NOT_FOR_STROKES = CASTS | OCCLUDES | EDGED

FACTS = np.dtype(
    [
        ("box", "f8", 6),  # minima and maxima, without padding
        ("origin", "f8", 3),
        ("padding", "f8"),  # how far its shader may move a vertex
        ("stretch", "f8"),  # the most that it lengthens its meshes, and so their padding
        ("geometry", "i8"),  # the id; 0 if it draws nothing, and -1 if it is nested
        ("style", "i8"),  # hashes of the two halves of its material
        ("numbers", "i8"),
        ("layout", "i8"),  # all that a program needs to know of its vertices
        ("traits", "i8"),
        ("triangles", "i8"),
        ("instances", "i8"),  # that it multiplies out to
        ("rejected", "i8"),
        ("serial", "i8"),  # tells apart poses, chains and nested things
    ]
)
pack_facts = struct.Struct("11d9q").pack
unpack_facts = struct.Struct("11d9q").unpack
NO_FACTS = bytes(FACTS.itemsize)


def facts_of(keys: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(keys), FACTS)


def as_columns(facts: Array) -> Any:
    """The same fields by name, each contiguous if there are so many that it matters."""
    if len(facts) < 256:
        return facts
    words = np.ascontiguousarray(facts.view(np.int64).reshape(len(facts), -1).T)
    numbers = words.view(np.float64)
    columns = {"box": numbers[:6].T, "origin": numbers[6:9].T}
    columns.update(padding=numbers[9], stretch=numbers[10])
    return columns | dict(zip((FACTS.names or ())[4:], words[11:], strict=True))


def padded_boxes(facts: Any, padding: Array) -> Array:
    """The (6, N) boxes of items whose vertices may move by `padding`."""
    boxes = np.array(facts["box"].T, order="C")
    boxes[:3] -= padding
    boxes[3:] += padding
    return boxes

"""The facts about a list of items that culling and batching need, as arrays.

It holds no item, so it keeps no geometry alive. Updating it costs what changed.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, grown
from stillmesh.core.boxes import apply_linear, determinants, place_boxes
from stillmesh.world.instances.pages import ITEMS_PER_PAGE, FrozenItems
from stillmesh.world.instances.part import Item, LodChain, Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.materials.material import MaterialSnapshot
from stillmesh.world.meshes.geometry import extras_of, origin_of

# Bits of `ItemTable.traits`.
BLENDED, ADDITIVE, CASTS, SHADOW_ONLY, STROKE, UNMERGEABLE, OCCLUDES = (
    1 << bit for bit in range(7)
)
# Bits of a row's flags.
MIRRORED, FADED = 1, 2


class ItemChanges(NamedTuple):
    indices: Array
    reshaped: Array  # those of `indices` whose rows need new bounds
    shifted: Array  # those whose rows need new records


_LEAF_COLUMNS = ("geometry", "state", "traits", "triangles")
_NO_CHANGES = ItemChanges(*(np.zeros(0, np.intp),) * 3)


class ItemTable:
    """Columns by item, and by leaf: level `k` of item `i` is leaf `i * width + k`."""

    def __init__(self) -> None:
        self.width = 1
        self._keys: list[list[Any]] = []
        self._stamps: list[Hashable] = []
        self._states: dict[Hashable, int] = {}
        self.box = np.zeros((6, 0))  # relative to `origin`
        self.origin = np.zeros((3, 0))
        self.clusters = np.zeros(0, bool)  # whether its rows may be drawn a cluster at a time
        self.thresholds = np.zeros((0, 0))
        self.hysteresis = np.zeros(0)
        self.by_error = np.zeros(0, bool)
        self.geometry = np.zeros(0, np.int64)  # by leaf from here on; 0 where there is none
        self.state = np.zeros(0, np.int64)  # equal for leaves that one program and look can draw
        self.traits = np.zeros(0, np.int64)
        self.triangles = np.zeros(0, np.int64)
        self.any_traits = 0  # those that any leaf has
        self.any_empty = False  # whether any leaf has ever had no primitives
        self.widest_stroke = 0.0
        self.shifted = False  # whether any origin is not zero

    def sync(self, items: FrozenItems) -> ItemChanges:
        changed: list[tuple[int, Item | None]] = []
        for number in range(max(len(items.pages), len(self._keys))):
            page = items.pages[number] if number < len(items.pages) else ()
            stamp = items.stamps[number] if page else None
            if number == len(self._keys):
                self._keys.append([])
                self._stamps.append(None)
            elif stamp is not None and stamp == self._stamps[number]:
                continue
            keys, old = [item and item.key for item in page], self._keys[number]
            self._keys[number], self._stamps[number] = keys, stamp
            if keys != old:
                old = old + [None] * (len(keys) - len(old))
                changed += [
                    (number * ITEMS_PER_PAGE + slot, page[slot] if slot < len(page) else None)
                    for slot, key in enumerate(old)
                    if key != (keys[slot] if slot < len(keys) else None)
                ]
        if not changed:
            return _NO_CHANGES
        width = max((len(item.levels) for _, item in changed if item), default=1)
        if width > self.width:
            self._widen(width)
        if len(self._states) > 2 * len(self.state) + 256:
            self._forget_unused_states()
        return self._write(changed)

    def leaves_of(self, indices: Array) -> Array:
        leaves: Array = indices[:, None] * self.width + np.arange(self.width)
        return leaves.ravel()

    def is_empty(self, indices: Array) -> Array:
        empty: Array = self.geometry.reshape(-1, self.width)[indices].max(axis=1) == 0
        return empty

    def part(self, items: FrozenItems, leaf: int) -> Part:
        return items.at(leaf // self.width).levels[leaf % self.width]

    def translations(self, rows: Rows) -> Array:
        """Where the rows put their geometries' own origins."""
        if not self.shifted:
            return rows.translation
        origins = self.origin.take(rows.column("item"), axis=1)
        turned = origins if rows.linear is None else apply_linear(rows.linear, origins)
        shifted: Array = rows.translation + turned
        return shifted

    def place(self, rows: Rows) -> tuple[Array, Array]:
        """The (6, N) boxes of the rows, and their flags."""
        boxes = self.box[:, :1] if rows.item is None else self.box.take(rows.item, axis=1)
        return place_boxes(boxes, rows.linear, self.translations(rows)), row_flags(rows)

    def _write(self, changed: list[tuple[int, Item | None]]) -> ItemChanges:
        indices = np.array([index for index, _ in changed])
        if indices[-1] >= len(self.clusters):
            self._grow(int(indices[-1]) + 1 + len(self.clusters) // 2)
        leaves = self.leaves_of(indices)
        self.geometry[leaves] = self.traits[leaves] = self.triangles[leaves] = 0
        self.thresholds[:, indices] = np.inf
        shapes: list[float] = []
        facts: list[int] = []
        styles: dict[Hashable, tuple[int, int]] = {}
        for index, item in changed:
            if item is None:
                shapes += (0.0,) * 10
                continue
            for leaf, part in enumerate(item.levels, index * self.width):
                geometry = part.geometry
                morphs = extras_of(geometry).morph_positions is not None
                style = part.material, part.stroke, part.layout, morphs and geometry.id
                if (known := styles.get(style)) is None:
                    known = styles[style] = self._state_and_traits(*style)
                state, traits = known
                drawn = geometry.id if len(geometry.indices) else 0
                facts += leaf, drawn, state, traits, geometry.triangle_count
            clusters = drawn != 0 and not traits & BLENDED
            if isinstance(item, LodChain):
                thresholds, self.hysteresis[index], self.by_error[index] = item.lod
                self.thresholds[: len(thresholds), index] = thresholds
                clusters = False
            shapes += (*item.box, *origin_of(item.levels[0].geometry), clusters)
        if facts:
            where, *columns = np.array(facts, np.int64).reshape(-1, 5).T
            self.geometry[where], self.state[where] = columns[:2]
            self.traits[where], self.triangles[where] = columns[2:]
            self.any_empty = self.any_empty or not columns[0].all()
        self.any_traits = int(np.bitwise_or.reduce(self.traits))
        shape = np.array(shapes, np.float64).reshape(-1, 10).T
        origin, clustering = shape[6:9], shape[9] > 0
        box = shape[:6] - np.concatenate([origin, origin])
        shifted = (self.origin[:, indices] != origin).any(axis=0)
        reshaped = (self.box[:, indices] != box).any(axis=0) | (
            self.clusters[indices] != clustering
        )
        self.box[:, indices], self.origin[:, indices] = box, origin
        self.clusters[indices] = clustering
        self.shifted = self.shifted or bool(origin.any())
        return ItemChanges(indices, indices[reshaped | shifted], indices[shifted])

    def _state_and_traits(
        self, material: MaterialSnapshot, stroke: float, layout: Hashable, morphed_geometry: int
    ) -> tuple[int, int]:
        params = material.params
        key = material.key, stroke, layout, morphed_geometry
        traits = (
            BLENDED * (params.blend in ("alpha", "add"))
            | ADDITIVE * (params.blend == "add")
            | CASTS * (bool(params.casts_shadows) and params.blend != "add" and not stroke)
            | SHADOW_ONLY * (params.casts_shadows == "only")
            | STROKE * (stroke > 0)
            | UNMERGEABLE * bool(morphed_geometry)
            | OCCLUDES * (params.blend == "opaque" and not stroke and not material.revision)
        )
        self.widest_stroke = max(self.widest_stroke, stroke)
        return self._states.setdefault(key, len(self._states)), traits

    def _widen(self, width: int) -> None:
        for name in _LEAF_COLUMNS:
            setattr(self, name, grown(getattr(self, name).reshape(-1, self.width), width).ravel())
        self.thresholds, self.width = grown(self.thresholds.T, width - 1, np.inf).T.copy(), width

    def _forget_unused_states(self) -> None:
        """A material whose uniforms change makes a new state in every frame."""
        used, self.state = np.unique(self.state, return_inverse=True)
        numbers = {old: new for new, old in enumerate(used.tolist())}
        self._states = {key: numbers[old] for key, old in self._states.items() if old in numbers}

    def _grow(self, count: int) -> None:
        for name in ("box", "origin", "clusters", "thresholds", "hysteresis", "by_error"):
            setattr(self, name, grown(getattr(self, name), count))
        for name in _LEAF_COLUMNS:
            setattr(self, name, grown(getattr(self, name), count * self.width))


def row_flags(rows: Rows) -> Array:
    flags = np.zeros(len(rows), np.uint8)
    if rows.linear is not None:
        flags |= determinants(rows.linear) < 0
    if rows.tint is not None:
        flags |= (rows.tint < 0xFF000000) * np.uint8(FADED)
    return flags

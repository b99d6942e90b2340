"""The facts about a list of items that culling and batching need, as arrays.

It holds no item, so it keeps no geometry alive. Updating it costs what changed.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, as_slice, distinct, grown, scrambled
from stillmesh.core.boxes import apply_linear, place_boxes
from stillmesh.world.instances.facts import (
    CHAIN,
    MATERIAL_TRAITS,
    NESTED,
    NO_FACTS,
    NOT_FOR_STROKES,
    POSED,
    STROKE,
    as_columns,
    facts_of,
    padded_boxes,
)
from stillmesh.world.instances.item_pages import ITEMS_PER_PAGE, FrozenItems
from stillmesh.world.instances.part import Deformation, Item
from stillmesh.world.instances.posed import JoinedItems, PoseRun
from stillmesh.world.instances.rows import Rows, row_flags
from stillmesh.world.materials.snapshot import BLENDED, MaterialSnapshot


class ItemChanges(NamedTuple):
    """The items that an update of an `ItemTable` wrote."""

    indices: Array
    reshaped: Array  # those whose `box` changed
    outgrown: Array  # those whose rows a hierarchy must look at again
    shifted: Array  # those whose rows need new records


_ITEM_COLUMNS = ("box", "hull", "origin", "clusters", "instances", "rejected", "serial")
_LOD_COLUMNS = ("thresholds", "hysteresis", "by_error")
_LEAF_COLUMNS = ("geometry", "state", "layout", "numbers", "traits", "triangles", "signature")
NO_CHANGES = ItemChanges(*(np.zeros(0, np.intp),) * 4)


class ItemTable:
    """Columns by item, and by leaf: level `k` of item `i` is leaf `i * width + k`."""

    def __init__(self) -> None:
        self.width = 1
        self.box = np.zeros((6, 0))  # relative to `origin`
        self.hull = np.zeros((6, 0))  # the same, or a roomier box that outlasts small edits
        self.origin = np.zeros((3, 0))
        self.clusters = np.zeros(0, bool)  # whether its rows may be drawn a cluster at a time
        self.instances = np.zeros(0, np.int64)  # that a row multiplies out to; 0 if it is empty
        self.rejected = np.zeros(0, np.int64)
        self.serial = np.zeros(0, np.int64)
        self.thresholds = np.zeros((0, 0))
        self.hysteresis = np.zeros(0)
        self.by_error = np.zeros(0, bool)
        self.geometry = np.zeros(0, np.int64)  # by leaf from here on; 0 where there is none
        self.state = np.zeros(0, np.int64)  # numbers the materials' styles; 0 for none
        self.layout = np.zeros(0, np.int64)  # numbers the layouts of vertices
        self.numbers = np.zeros(0, np.int64)  # equal for leaves whose materials' numbers are
        self.traits = np.zeros(0, np.int64)
        self.triangles = np.zeros(0, np.int64)
        self.signature = np.zeros(0, np.int64)  # equal for leaves that draw alike
        self.varied = np.zeros(1, bool)  # by state: whether its leaves differ in `numbers`
        self.any_traits = 0  # those that any leaf has
        self.any_empty = False  # whether any leaf has ever had no primitives
        self.any_varied = False
        self.shifted = False  # whether any origin has ever been other than zero
        self.most_stretch = 1.0  # that any nested item has ever had
        self.poses: dict[int, Deformation] = {}
        self.pose_runs: list[PoseRun] = []  # further poses, in bulk
        self.poses_version = 0
        self._keys: list[list[bytes]] = []
        self._stamps: tuple[int, ...] = ()
        self._whole_facts = b""
        self._override: tuple[int, float] | None = None
        self._states: dict[int, int] = {0: 0}
        self.layouts: dict[int, int] = {}
        self._members = np.zeros(1, np.int64)  # by state, as is the next
        self._first_numbers = np.zeros(1, np.int64)

    def override(self, material: MaterialSnapshot | None) -> bool:
        """Let one material stand for every item's. True if all items must be written again."""
        old = self._override
        self._override = (material.traits, material.padding) if material else None
        if old != self._override:
            self._keys, self._stamps = [[b""] * len(keys) for keys in self._keys], ()
        return old != self._override

    def sync(self, items: FrozenItems) -> ItemChanges:
        """Become the table of `items`."""
        old_stamps, self._stamps = self._stamps, items.stamps
        if old_stamps is items.stamps:
            return NO_CHANGES
        if items.whole:
            return self._sync_whole(items.whole)
        self._whole_facts, self.pose_runs = b"", []
        self._keys += [[] for _ in items.pages[len(self._keys) :]]
        numbers: list[int] = []  # of the pages that differ
        listed: list[Any] = []
        keys: list[bytes] = []
        old_keys: list[bytes] = []
        for number, old in enumerate(self._keys):
            if number >= len(items.pages):
                page: Sequence[Item | None] = ()
            elif number < len(old_stamps) and old_stamps[number] == items.stamps[number]:
                continue
            else:
                page = items.pages[number]
            new = self._keys[number] = [NO_FACTS if item is None else item.key for item in page]
            if new != old:
                if keys:  # all pages but the last are filled up
                    listed += [None] * (gap := -len(keys) % ITEMS_PER_PAGE)
                    keys += [NO_FACTS] * gap
                    old_keys += [NO_FACTS] * gap
                extra = len(new) - len(old)
                numbers.append(number)
                listed += page
                keys += new
                old_keys += old
                if extra:
                    listed += [None] * -extra
                    keys += [NO_FACTS] * -extra
                    old_keys += [NO_FACTS] * extra
        if not numbers:
            return NO_CHANGES
        # If all of a sample differ, as when a draw is left out, comparing the rest saves nothing.
        is_all_new = len(keys) > 1024 and all(map(ne, keys[::16], old_keys[::16]))
        differs = b"\1" * len(keys) if is_all_new else bytes(map(ne, keys, old_keys))
        if not len(which := np.flatnonzero(np.frombuffer(differs, bool))):
            return NO_CHANGES
        indices = (
            np.array(numbers)[which // ITEMS_PER_PAGE] * ITEMS_PER_PAGE + which % ITEMS_PER_PAGE
        )
        if not is_all_new:
            keys, listed = list(compress(keys, differs)), list(compress(listed, differs))
        return self.write(indices, facts_of(keys), listed, items.hulls)

    def _sync_whole(self, items: JoinedItems) -> ItemChanges:
        facts = items.facts().tobytes()
        if facts == self._whole_facts:
            return NO_CHANGES
        self._whole_facts, self.pose_runs = facts, items.pose_runs()
        count = max(
            len(items), sum(map(len, self._keys[-1:])) + ITEMS_PER_PAGE * (len(self._keys) - 1)
        )
        starts = range(0, len(items), ITEMS_PER_PAGE)
        self._keys = [[b""] * min(ITEMS_PER_PAGE, len(items) - start) for start in starts]
        self.poses, self.poses_version = {}, self.poses_version + 1
        return self.write(
            np.arange(count), facts_of([facts, NO_FACTS * (count - len(items))]), items
        )

    def write(
        self,
        indices: Array,
        facts: Any,
        items: Sequence[Any],
        hulls: Mapping[int, tuple[float, ...]] = {},
    ) -> ItemChanges:
        """Put items, or None, at distinct indices."""
        if (count := int(indices.max()) + 1) > len(self.clusters):
            self._grow(count + len(self.clusters) // 2)
        records, facts = facts, as_columns(facts)
        traits = self._traits(facts)
        chains = {n: items[n] for n in np.flatnonzero(traits & CHAIN).tolist()}
        if (width := max((len(each.levels) for each in chains.values()), default=1)) > self.width:
            self._widen(width)
        self._write_leaves(
            indices, facts if self.width == 1 else self._levels(indices, records, chains)
        )
        if self.poses or self.any_traits & POSED:
            for index in self.poses.keys() & indices.tolist() if self.poses else ():
                del self.poses[index]
            listed = len(items.plain) if isinstance(items, JoinedItems) else len(items)
            for number in np.flatnonzero(traits[:listed] & POSED).tolist():
                self.poses[indices.item(number)] = items[number].levels[0].deformation
                self.poses_version += 1
        filled = facts["geometry"] != 0
        self.any_empty = self.any_empty or bool((facts["stretch"] * ~filled).any())
        clusters = filled & (traits & (BLENDED | CHAIN | NESTED) == 0)
        return self._write_shapes(indices, facts, clusters, facts["instances"] * filled, hulls)

    def leaves_of(self, indices: Array) -> Array:
        if self.width == 1:
            return indices
        leaves: Array = indices[:, None] * self.width + np.arange(self.width)
        return leaves.ravel()

    def translations(self, rows: Rows) -> Array:
        """Where the rows put their geometries' own origins."""
        if not self.shifted:
            return rows.translation
        origins = self.origin.take(rows.column("item"), axis=1)
        turned = origins if rows.linear is None else apply_linear(rows.linear, origins)
        shifted: Array = rows.translation + turned
        return shifted

    def place(self, rows: Rows, *, hulls: bool = False) -> tuple[Array, Array]:
        """The (6, N) boxes of the rows, and their flags."""
        own = self.hull if hulls else self.box
        boxes = own[:, :1] if rows.item is None else own.take(rows.item, axis=1)
        return place_boxes(boxes, rows.linear, self.translations(rows)), row_flags(rows)

    def _traits(self, facts: Any) -> Array:
        traits: Array = facts["traits"]
        if self._override:
            traits = traits & ~MATERIAL_TRAITS | self._override[0] * (facts["instances"] > 0)
            traits[traits & STROKE > 0] &= ~NOT_FOR_STROKES
        return traits

    def _write_shapes(
        self,
        indices: Array,
        facts: Any,
        clusters: Array,
        instances: Array,
        hulls: Mapping[int, tuple[float, ...]],
    ) -> ItemChanges:
        padding = self._override[1] * facts["stretch"] if self._override else facts["padding"]
        origin = facts["origin"].T
        origins = np.concatenate([origin, origin])
        box = hull = padded_boxes(facts, padding) - origins
        if hulls:
            roomy = facts["box"].copy()
            for number in [n for n, index in enumerate(indices.tolist()) if index in hulls]:
                roomy[number] = hulls[indices.item(number)]
            hull = padded_boxes({"box": roomy}, padding) - origins
        at = as_slice(indices)
        shifted = np.logical_or.reduce(self.origin[:, at] != origin)
        reshaped = shifted | np.logical_or.reduce(self.box[:, at] != box)
        regrouped = (self.clusters[at] != clusters) | (self.instances[at] != instances)
        outgrown = shifted | regrouped | np.logical_or.reduce(self.hull[:, at] != hull)
        self.box[:, at], self.hull[:, at], self.origin[:, at] = box, hull, origin
        self.clusters[at], self.instances[at] = clusters, instances
        self.rejected[at], self.serial[at] = facts["rejected"], facts["serial"]
        self.shifted = self.shifted or bool(origin.any())
        self.most_stretch = max(self.most_stretch, float(facts["stretch"].max()))
        return ItemChanges(
            indices, indices[reshaped | regrouped], indices[outgrown], indices[shifted]
        )

    def _levels(self, indices: Array, facts: Array, chains: dict[int, Any]) -> Any:
        """Note the thresholds of chains, and return the facts of all the items' leaves."""
        keys = [NO_FACTS] * (len(indices) * self.width)
        self.thresholds[:, indices] = np.inf
        for number, chain in chains.items():
            start, index = number * self.width, indices.item(number)
            keys[start : start + len(chain.levels)] = [part.key for part in chain.levels]
            thresholds, self.hysteresis[index], self.by_error[index] = chain.lod
            self.thresholds[: len(thresholds), index] = thresholds
        firsts, facts = facts, facts_of(keys).copy()
        by_item, plain = facts.reshape(-1, self.width), firsts["traits"] & CHAIN == 0
        by_item[plain, 0] = firsts[plain]
        # The table of materials has one row for an item, so levels that differ cannot use it.
        numbers = by_item["numbers"]
        mixed = ((numbers != numbers[:, :1]) & (by_item["instances"] > 0)).any(axis=1)
        by_item["style"][mixed] ^= numbers[mixed]
        self.any_empty = self.any_empty or bool(
            (facts["instances"] * (facts["geometry"] == 0)).any()
        )
        return as_columns(facts)

    def _write_leaves(self, indices: Array, facts: Any) -> None:
        leaves, own = as_slice(self.leaves_of(indices)), self._override is None
        self._members -= np.bincount(self.state[leaves], minlength=len(self._members))
        geometry, numbers = facts["geometry"], facts["numbers"] * own
        styles = (facts["style"] * own | 1) * (geometry > 0)
        self.layout[leaves] = _numbered(facts["layout"], self.layouts)
        self.geometry[leaves], self.triangles[leaves] = geometry, facts["triangles"]
        self.numbers[leaves], self.traits[leaves] = numbers, self._traits(facts)
        self.signature[leaves] = scrambled(scrambled(geometry) + facts["serial"]) ^ styles ^ numbers
        self.any_traits = int(np.bitwise_or.reduce(self.traits))
        self._write_states(leaves, styles, numbers)

    def _write_states(self, leaves: Any, styles: Array, numbers: Array) -> None:
        known = self._states
        states = _numbered(styles, known)
        if len(known) > len(self.varied):
            for name in ("varied", "_members", "_first_numbers"):
                setattr(self, name, grown(getattr(self, name), 2 * len(known)))
        self.state[leaves] = states
        self.varied &= self._members > 0
        first = self._members[states] <= 0
        self._first_numbers[states[first]] = numbers[first]
        self.varied[states[numbers != self._first_numbers[states]]] = True
        self.varied[0] = False
        self._members += np.bincount(states, minlength=len(self._members))
        self.any_varied = bool(self.varied.any())
        if len(known) > 2 * len(self.state) + 256:
            self._forget_unused_states()

    def _forget_unused_states(self) -> None:
        """A material whose uniforms change makes a new state in every frame."""
        used = self._members > 0
        used[0] = True
        numbers = np.cumsum(used) - 1
        self._states = {key: numbers.item(old) for key, old in self._states.items() if used[old]}
        self.state = numbers[self.state]
        for name in ("varied", "_members", "_first_numbers"):
            setattr(self, name, getattr(self, name)[used])

    def _widen(self, width: int) -> None:
        for name in _LEAF_COLUMNS:
            setattr(self, name, grown(getattr(self, name).reshape(-1, self.width), width).ravel())
        self.thresholds, self.width = grown(self.thresholds.T, width - 1, np.inf).T.copy(), width

    def _grow(self, count: int) -> None:
        for name in (*_ITEM_COLUMNS, *_LOD_COLUMNS):
            setattr(self, name, grown(getattr(self, name), count))
        for name in _LEAF_COLUMNS:
            setattr(self, name, grown(getattr(self, name), count * self.width))


def _numbered(values: Array, known: dict[int, int]) -> Array:
    """The number of each value in `known`, which gains those that are new."""
    if (values == values[0]).all():
        return np.full(len(values), known.setdefault(values.item(0), len(known)))
    order = distinct(values)
    numbers = np.array([known.setdefault(value, len(known)) for value in order.tolist()])
    return numbers[np.searchsorted(order, values)]

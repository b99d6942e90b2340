"""What drawables of several parts freeze into, and the one door from drawables to snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import place_boxes, stretches, union
from stillmesh.core.checks import require_type
from stillmesh.core.tracking import Tracked, new_id, snapshot_of
from stillmesh.errors import LimitError
from stillmesh.world.instances.facts import (
    INHERITED,
    LARGE,
    NESTED,
    facts_of,
    pack_facts,
    padded_boxes,
)
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.part import Item, LodChain, Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.materials.material import Material
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.meshes.geometry import Geometry

# With more rows than this, something nested is searched through its own hierarchy where it is in
# view. With fewer, its rows are copied out, so that they share draw calls with its neighbours'.
LARGE_ABOVE = 2048
_MOST_INSTANCES = 1 << 28


class Assembly:
    """Rows of items: a model, a pose or a scene. As an item itself, it is culled as a whole."""

    levels: tuple[Part, ...] = ()
    material: MaterialSnapshot | None = None  # stands for those of all its items
    _key = b""
    _restyled: "tuple[bytes, Assembly] | None" = None

    @property
    def key(self) -> bytes:
        if not self._key:
            self._key = self._measure()
        return self._key

    @property
    def instances(self) -> int:
        """How many it multiplies out to."""
        raise NotImplementedError

    def flattened(self) -> "Group":
        """Its shown rows, in the order that they were added."""
        raise NotImplementedError

    def all_items(self) -> tuple[object, FrozenItems]:
        """Its items, with an object that stays the same while they are edited."""
        raise NotImplementedError

    def with_material(self, material: MaterialSnapshot) -> Self:
        last: Any = self._restyled
        if last is None or last[0] != material.key:
            last = self._restyled = material.key, self._restyle(material)
        restyled: Self = last[1]
        return restyled

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_key": b"", "_restyled": None}  # both hold this process's ids

    def _measure(self) -> bytes:
        raise NotImplementedError

    def _restyle(self, material: MaterialSnapshot) -> "Assembly":
        raise NotImplementedError


def nested_key(
    box: Array | None, stretch: float, traits: int, instances: int, rejected: int
) -> bytes:
    """The `FACTS` of an assembly."""
    corners = (0.0,) * 6 if box is None else box.tolist()
    counts = min(instances, 2 * _MOST_INSTANCES), min(rejected, 2 * _MOST_INSTANCES), new_id()
    drawn = 0 if box is None else -1
    return pack_facts(*corners, 0, 0, 0, 0, stretch, drawn, 0, 0, 0, NESTED | traits, 0, *counts)


@dataclass(eq=False)
class Group(Assembly):
    """Items at places relative to one another. `rows.item` indexes `items`."""

    items: Sequence[Item]
    rows: Rows
    resident: Assembly | None = None  # the same as a scene, if it is worth keeping on the GPU
    rejected: int = 0

    @property
    def instances(self) -> int:
        return len(self.rows)

    def flattened(self) -> "Group":
        return self

    def all_items(self) -> tuple[object, FrozenItems]:
        return self, FrozenItems.of(self.items)

    def _restyle(self, material: MaterialSnapshot) -> "Group":
        items = [item.with_material(material) for item in self.items]
        resident = self.resident and self.resident.with_material(material)
        return Group(items, self.rows, resident, self.rejected)

    def _measure(self) -> bytes:
        own = facts_of([item.key for item in self.items])
        item = self.rows.column("item")
        rejected = self.rejected + int(own["rejected"][item].sum())
        filled = own["geometry"][item] != 0
        if not filled.any():
            return nested_key(None, 1.0, 0, 0, rejected)
        rows = self.rows if filled.all() else self.rows.take(np.flatnonzero(filled))
        item = rows.column("item")
        boxes = padded_boxes(own, own["padding"]).take(item, axis=1)
        stretch = own["stretch"][item] * (1 if rows.linear is None else stretches(rows.linear))
        traits = LARGE * (self.resident is not None and len(rows) > LARGE_ABOVE)
        return nested_key(
            union(place_boxes(boxes, rows.linear, rows.translation)),
            float(stretch.max()),
            traits | int(np.bitwise_or.reduce(own["traits"])) & INHERITED,
            int(own["instances"][item].sum()),
            rejected,
        )


class Deferred:
    """A snapshot that is cheaper to work out together with others of its class, such as a pose."""

    @property
    def instances(self) -> int:
        """How many it multiplies out to, at the most."""
        raise NotImplementedError

    @classmethod
    def resolve_all(cls, snapshots: Sequence[Self]) -> list[Group]:
        raise NotImplementedError

    def with_material(self, material: MaterialSnapshot) -> "Deferred":
        raise NotImplementedError


Snapshot: TypeAlias = Part | LodChain | Assembly | Deferred


class Drawable(Protocol):
    """A mesh, geometry, LOD chain, model, pose or scene."""

    @property
    def _frozen(self) -> Any: ...


def freeze(what: Drawable, material: Material | None = None) -> Snapshot:
    """`what` as it is now, with `material` in place of all its own."""
    if material is not None:
        require_type(material, "material", Material, optional=True)
    frozen: Any = None
    if isinstance(what, Tracked):
        frozen = snapshot_of(what)
    elif isinstance(what, Geometry):
        frozen = Part(what)
    if not hasattr(frozen, "with_material"):
        raise TypeError(
            f"what is {what!r:.60}, expected a Mesh, Geometry, Lod, Model, pose or Scene. "
            "Files are opened with sm.load."
        )
    snapshot: Snapshot = frozen if material is None else frozen.with_material(snapshot_of(material))
    return snapshot


def resolve(snapshots: Sequence[Any]) -> list[Any]:
    """The same snapshots, with each deferred one replaced by its group."""
    resolved = list(snapshots)
    waiting: dict[type[Deferred], list[int]] = {}
    for index, snapshot in enumerate(resolved):
        if isinstance(snapshot, Deferred):
            waiting.setdefault(type(snapshot), []).append(index)
    for kind, indices in waiting.items():
        groups = kind.resolve_all([resolved[index] for index in indices])
        for index, group in zip(indices, groups, strict=True):
            resolved[index] = group
    return resolved


def require_drawable_count(instances: int) -> None:
    """Refuse more instances than any screen takes, before memory is spent on them."""
    if instances > _MOST_INSTANCES:
        raise LimitError(
            f"The models multiply out to {instances:,} instances, and no screen takes more "
            f"than {_MOST_INSTANCES:,}. Draw fewer copies."
        )

"""What drawables of several parts freeze into, and the one door from drawables to snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

import numpy as np

from stillmesh.core.checks import require_type
from stillmesh.core.tracking import Tracked, snapshot_of
from stillmesh.world.instances.pages import (
    REJECTED,
    FrozenItems,
    FrozenRows,
    from_records,
    take_records,
)
from stillmesh.world.instances.part import Item, Part
from stillmesh.world.instances.rows import Rows
from stillmesh.world.materials.material import Material, MaterialSnapshot
from stillmesh.world.meshes.geometry import Geometry

if TYPE_CHECKING:
    from stillmesh.world.scene.hierarchy import SceneIndex


class SceneIdentity:
    """Shared by a scene's snapshots, so what was made from one is updated to the next."""

    spare_index: "SceneIndex | None" = None  # for bounds and picking, which have no screen

    def __reduce__(self) -> tuple[Any, ...]:
        return SceneIdentity, ()


@dataclass(slots=True, eq=False)
class Group:
    """Items at places relative to one another. `rows.item` indexes `items`."""

    items: Sequence[Item]
    rows: Rows
    resident: "SceneSnapshot | None" = None  # the same content, if it is worth keeping on the GPU

    def with_material(self, material: MaterialSnapshot) -> "Group":
        items = [item.with_material(material) for item in self.items]
        return Group(items, self.rows, self.resident and self.resident.with_material(material))


@dataclass(slots=True, eq=False)
class SceneSnapshot:
    identity: SceneIdentity
    rows: FrozenRows
    items: FrozenItems
    # Scenes inside this one, each with its good placements and the count of its bad ones.
    children: "tuple[tuple[SceneSnapshot, Rows, int], ...]" = ()
    _restyled: "tuple[Any, SceneSnapshot] | None" = field(default=None, repr=False)

    def with_material(self, material: MaterialSnapshot) -> "SceneSnapshot":
        if self._restyled is None or self._restyled[0].key != material.key:
            pages = tuple(
                [item and item.with_material(material) for item in p] for p in self.items.pages
            )
            children = tuple(
                (child.with_material(material), *rest) for child, *rest in self.children
            )
            items = FrozenItems(pages, (object(),) * len(pages))
            self._restyled = material, SceneSnapshot(self.identity, self.rows, items, children)  # type: ignore[arg-type]
        return self._restyled[1]

    def flattened(self) -> tuple[Group, int]:
        """Its own shown rows in the order they were added, and how many are rejected."""
        records = self.rows.read_pages(np.arange(len(self.rows.pages)))
        shown = np.flatnonzero(records["item"] >= 0)
        rows = from_records(take_records(records, shown[np.argsort(records["order"][shown])]))
        used, rows.item = np.unique(rows.column("item"), return_inverse=True)
        group = Group([self.items.at(index) for index in used.tolist()], rows)
        return group, int((records["item"] == REJECTED).sum())


class Deferred:
    """A snapshot that is cheaper to work out together with others of its class, such as a pose."""

    @classmethod
    def resolve_all(cls, snapshots: Sequence[Self]) -> list[Group]:
        raise NotImplementedError

    def with_material(self, material: MaterialSnapshot) -> "Deferred":
        raise NotImplementedError


Snapshot: TypeAlias = Item | Group | SceneSnapshot | Deferred


class Drawable(Protocol):
    """A mesh, geometry, LOD chain, model, pose or scene."""

    @property
    def _frozen(self) -> Any: ...


def freeze(what: Drawable, material: Material | None = None) -> Snapshot:
    """`what` as it is now, with `material` in place of all its own."""
    require_type(material, "material", Material, optional=True)
    frozen: Any = Part(what) if isinstance(what, Geometry) else None
    if isinstance(what, Tracked):
        frozen = snapshot_of(what)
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

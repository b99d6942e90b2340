"""What drawables of several parts freeze into, and the one door from drawables to snapshots."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeAlias

import numpy as np

from stillmesh.world.checks import require_type
from stillmesh.world.geometry import Geometry
from stillmesh.world.live import Live
from stillmesh.world.material import Look, Material
from stillmesh.world.pages import REJECTED, FrozenItems, FrozenRows, from_records, take_records
from stillmesh.world.part import Item, Part
from stillmesh.world.rows import Rows

if TYPE_CHECKING:
    from stillmesh.world.scene_index import SceneIndex


class Lineage:
    """Shared by a scene's snapshots, so what was made from one is updated to the next."""

    spare_index: "SceneIndex | None" = None  # for bounds and picking, which have no screen

    def __reduce__(self) -> tuple[Any, ...]:
        return Lineage, ()


@dataclass(slots=True, eq=False)
class Group:
    """Items at places relative to one another. `rows.item` indexes `items`."""

    items: Sequence[Item]
    rows: Rows
    resident: "SceneSnapshot | None" = None  # the same content, if it is worth keeping on the GPU

    def restyled(self, look: Look) -> "Group":
        items = [item.restyled(look) for item in self.items]
        return Group(items, self.rows, self.resident and self.resident.restyled(look))


@dataclass(slots=True, eq=False)
class SceneSnapshot:
    lineage: Lineage
    rows: FrozenRows
    items: FrozenItems
    # Scenes inside this one, each with its good placements and the count of its bad ones.
    children: "tuple[tuple[SceneSnapshot, Rows, int], ...]" = ()
    _restyled: "tuple[Any, SceneSnapshot] | None" = field(default=None, repr=False)

    def restyled(self, look: Look) -> "SceneSnapshot":
        if self._restyled is None or self._restyled[0].key != look.key:
            pages = tuple([item and item.restyled(look) for item in p] for p in self.items.pages)
            children = tuple((child.restyled(look), *rest) for child, *rest in self.children)
            items = FrozenItems(pages, (object(),) * len(pages))
            self._restyled = look, SceneSnapshot(self.lineage, self.rows, items, children)  # type: ignore[arg-type]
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

    def restyled(self, look: Look) -> "Deferred":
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
    if isinstance(what, Live):
        frozen = what._freeze()
    if not hasattr(frozen, "restyled"):
        raise TypeError(
            f"what is {what!r:.60}, expected a Mesh, Geometry, Lod, Model, pose or Scene. "
            "Files are opened with sm.load."
        )
    snapshot: Snapshot = frozen if material is None else frozen.restyled(material._freeze())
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

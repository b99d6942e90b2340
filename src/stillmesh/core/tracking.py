"""Things that can change, and the immutable snapshots that frames take of them.

A change travels up (texture, material, mesh, LOD chain, model, scene) and only drops cached
snapshots, so drawing an unchanged thing is one attribute read however much it holds.
"""

import itertools
import weakref
from typing import Any, Generic, TypeVar

SnapshotT = TypeVar("SnapshotT")

# Identities of immutable data. They are never reused, and unpickling draws new ones.
new_id = itertools.count(1).__next__


class Tracked(Generic[SnapshotT]):
    _frozen: SnapshotT | None = None
    _version = 0
    _dependents: "dict[int, weakref.ref[Tracked[Any]]] | None" = None

    def _snapshot(self) -> SnapshotT:
        raise NotImplementedError

    def _freeze(self) -> SnapshotT:
        frozen = self._frozen
        if frozen is None:
            version = self._version
            frozen = self._snapshot()
            object.__setattr__(self, "_frozen", frozen)
            if version != self._version:  # another thread changed it meanwhile
                object.__setattr__(self, "_frozen", None)
        return frozen

    def _follow(self, source: object) -> None:
        """Be told when `source` changes, for as long as both live."""
        if not isinstance(source, Tracked) or not source._can_change():
            return
        dependents = source._dependents or {}
        size = len(dependents)
        if size >= 8 and size & (size - 1) == 0:  # sweeping at powers of two is constant on average
            dependents = {key: ref for key, ref in dependents.items() if ref() is not None}
        dependents[id(self)] = weakref.ref(self)
        object.__setattr__(source, "_dependents", dependents)

    def _can_change(self) -> bool:
        return True

    def _changed(self, source: "Tracked[Any] | None" = None) -> None:
        """Drop the snapshot, because this object or the `source` it follows is different now."""
        object.__setattr__(self, "_version", self._version + 1)
        object.__setattr__(self, "_frozen", None)
        for reference in list((self._dependents or {}).values()):
            if (dependent := reference()) is not None:
                dependent._changed(self)


def snapshot_of(tracked: Tracked[SnapshotT]) -> SnapshotT:
    """An immutable copy of `tracked` as it is now. It is made once after each change."""
    return tracked._freeze()


class Lease:
    """Screens keep a resource on the GPU while its lease lives; replacing it evicts them all."""

    __slots__ = ("__weakref__",)

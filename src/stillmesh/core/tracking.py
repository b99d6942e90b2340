"""Things that can change, and the immutable snapshots that frames take of them.

A change travels up (shader, material, mesh, LOD chain, model, scene) and only drops cached
snapshots, so drawing an unchanged thing is one attribute read however much it holds.

Ctrl-C and other threads strike at calls and loops, never between the stores of one statement. The
code here relies on that to make two stores as one.
"""

import itertools
import weakref
from typing import Any, Generic, TypeVar

SnapshotT = TypeVar("SnapshotT")

# Identities of immutable data. They are never reused, and unpickling draws new ones.
new_id = itertools.count(1).__next__


class Tracked(Generic[SnapshotT]):
    """Caches its snapshot, and tells the objects that follow it when that is out of date."""

    _frozen: SnapshotT | None = None
    _version = 0
    _dependents: "dict[int, weakref.ref[Tracked[Any]]] | None" = None

    def _snapshot(self) -> SnapshotT:
        raise NotImplementedError

    def _freeze(self) -> SnapshotT:
        frozen = self._frozen
        if frozen is None:
            own, version = self.__dict__, self._version
            frozen = self._snapshot()
            # Not kept if another thread made a change meanwhile.
            own["_frozen"] = frozen if version == self._version else None
        return frozen

    def _follow(self, source: object) -> None:
        """Be told when `source` changes, for as long as both live."""
        if not isinstance(source, Tracked) or not source._can_change():
            return
        dependents = source.__dict__.setdefault("_dependents", {})
        size = len(dependents)
        if size >= 8 and size & (size - 1) == 0:  # sweeping at powers of two is constant on average
            for key, reference in dependents.copy().items():
                if reference() is None and key in dependents and dependents[key] is reference:
                    del dependents[key]
        dependents[id(self)] = weakref.ref(self)

    def _can_change(self) -> bool:
        return True

    def _replace(self, name: str, value: object) -> None:
        """Set an attribute that the snapshot is made from, and announce it even after Ctrl-C."""
        try:
            self.__dict__[name] = value
            self._changed()
        except BaseException:
            self._changed()
            raise

    def _changed(self, source: "Tracked[Any] | None" = None) -> None:
        """Drop the snapshot, because this object or the `source` it follows is different now."""
        own = self.__dict__
        own["_version"], own["_frozen"] = new_id(), None
        if self._dependents:
            for reference in self._dependents.copy().values():
                if (dependent := reference()) is not None:
                    dependent._changed(self)


def snapshot_of(tracked: Tracked[SnapshotT]) -> SnapshotT:
    """An immutable copy of `tracked` as it is now. It is made once after each change."""
    return tracked._freeze()


class Lease:
    """Screens keep a resource on the GPU while its lease lives; replacing it evicts them all."""

    __slots__ = ("__weakref__",)

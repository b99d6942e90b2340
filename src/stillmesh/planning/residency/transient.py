"""Resources that frames ask for by role, and that go once frames stop asking."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from stillmesh.planning.residency.channel import HostChannel

# Long enough for a program that takes turns between a few cameras, sizes or materials.
_IDLE_FRAMES = 16


class Deletable(Protocol):
    def delete(self) -> None: ...


_ResourceT = TypeVar("_ResourceT", bound=Deletable)


class TransientCache:
    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._recent: dict[Hashable, Any] = {}
        self._older: dict[Hashable, Any] = {}

    def get(self, role: Hashable, make: Callable[[HostChannel], _ResourceT]) -> _ResourceT:
        resource: _ResourceT | None = self._recent.get(role)
        if resource is None:
            resource = self._recent[role] = self._older.pop(role, None) or make(self._channel)
        return resource

    def sweep(self) -> None:
        if self._channel.frame % _IDLE_FRAMES == 0:
            for resource in self._older.values():
                resource.delete()
            self._older, self._recent = self._recent, {}

    def delete(self) -> None:
        for held in (self._recent, self._older):
            while held:
                held.popitem()[1].delete()

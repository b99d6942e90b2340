"""Resources that frames ask for by role, and that go once frames stop asking."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from stillmesh.packet.layout import TargetKind
from stillmesh.planning.residency.channel import HostChannel

# Long enough for a program that takes turns between a few cameras, sizes or materials.
_IDLE_FRAMES = 16
_MOST_IDLE_TARGET_BYTES = 256 << 20
_PIXEL_BYTES = {
    TargetKind.COLOR: 8,
    TargetKind.MIPMAPPED: 10,
    TargetKind.HALF_FLOAT: 12,
    TargetKind.SENSOR: 12,
    TargetKind.SENSOR_NORMALS: 28,
    TargetKind.COLOR_DEPTH: 12,
    TargetKind.COLOR_SENSOR: 16,
    TargetKind.COLOR_SENSOR_NORMALS: 32,
}


class Deletable(Protocol):
    """Something that a host holds."""

    def delete(self) -> None: ...


_ResourceT = TypeVar("_ResourceT", bound=Deletable)


class TransientCache:
    """Keeps each resource until it has gone unasked for a whole generation of frames."""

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
            self._channel.version += 1  # so that all which is still in use is asked for again

    def delete(self) -> None:
        for held in (self._recent, self._older):
            while held:
                held.popitem()[1].delete()


class Target:
    """A render target."""

    def __init__(self, id: int) -> None:
        self.id = id
        self.shape: tuple[int, ...] = ()  # kind, width, height and samples
        self.bytes = self.drawn = 0
        self.contents: Any = None  # what a pass left in it, if that is worth remembering


class TargetPool:
    """Keeps targets between frames, within a bound on those that the present frame does not use."""

    def __init__(self, channel: HostChannel) -> None:
        self._channel = channel
        self._targets: dict[Hashable, Target] = {}
        self._bytes = 0

    def get(
        self, role: Hashable, kind: TargetKind, size: tuple[int, int], samples: int = 1
    ) -> Target:
        target = self._targets.get(role)
        if target is None:
            target = self._targets[role] = Target(self._channel.new_id())
        target.drawn = self._channel.frame
        if target.shape != (shape := (kind, *size, samples)):
            cost = size[0] * size[1] * samples * _PIXEL_BYTES.get(kind, 4)
            self._bytes += cost - target.bytes
            target.shape, target.bytes, target.contents = shape, cost, None
            self._channel.writer.resource("target", target.id, *shape)
        return target

    def sweep(self) -> None:
        """Call it once the frame has asked for all its targets."""
        frame = self._channel.frame
        if frame % _IDLE_FRAMES and self._bytes <= _MOST_IDLE_TARGET_BYTES:
            return
        idle = 0
        for role, target in sorted(self._targets.items(), key=lambda pair: -pair[1].drawn):
            idle += target.bytes * (target.drawn != frame)
            if idle > _MOST_IDLE_TARGET_BYTES or frame - target.drawn > _IDLE_FRAMES:
                self._bytes -= self._targets.pop(role).bytes
                self._channel.delete(target.id)

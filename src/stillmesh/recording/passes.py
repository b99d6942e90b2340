"""One pass of a frame: while it is being recorded, and once it is sealed."""

from dataclasses import dataclass
from functools import cached_property
from operator import mul
from typing import Any

from stillmesh.recording.content import Content, instances_in
from stillmesh.world.camera import Camera
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.row_recorder import ORIGIN, RowRecorder
from stillmesh.world.lighting import Lighting

Viewport = tuple[float, float, float, float]


class Calls:
    """The sealed calls of a pass. They are turned into arrays by whoever first needs those."""

    def __init__(self, kinds: list[Any], recorder: RowRecorder, rejected: int) -> None:
        self.kinds = kinds
        self.recorder = recorder
        self.rejected = rejected

    @cached_property
    def fewest_instances(self) -> int:
        sizes = [1 if type(kind) is Part else instances_in(kind) for kind in self.kinds]
        if all(size == 1 for size in sizes):
            return len(self.recorder)
        return sum(map(mul, self.recorder.uses(), sizes))

    @cached_property
    def content(self) -> Content:
        return Content(self.kinds, self.recorder.to_rows(), self.rejected)


@dataclass(frozen=True, slots=True)
class RecordedPass:
    camera: Camera | None  # None takes the first pass's
    lighting: Lighting
    viewport: Viewport | None  # x, y, width and height in logical pixels
    calls: Calls


class PassRecorder:
    def __init__(
        self, camera: Camera | None, lighting: Lighting | None, viewport: Viewport | None
    ) -> None:
        self.camera = camera
        self.lighting = lighting
        self.viewport = viewport
        self.recorder = RowRecorder()
        self.kinds: list[Any] = []
        self.numbers: dict[Any, int] = {}  # from a snapshot, perhaps with a look, to its kind
        self.rejected = 0
        self._calls: Calls | None = None

    def add_kind(self, kind: Any) -> int:
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def record_unplaced(self, kind: Any) -> None:
        self.recorder.record(self.add_kind(kind), ORIGIN, None, 1, None, None, 0)

    def seal(self, default_lighting: Lighting) -> RecordedPass:
        calls, counts = self._calls, (len(self.recorder), self.rejected)
        if not calls or (len(calls.recorder), calls.rejected) != counts:
            calls = self._calls = Calls(self.kinds.copy(), self.recorder.copy(), self.rejected)
        return RecordedPass(self.camera, self.lighting or default_lighting, self.viewport, calls)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "numbers": {}, "_calls": None}  # both hold this process's ids

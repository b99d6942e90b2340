"""One pass of a frame: while it is being recorded, and once it is sealed."""

from operator import mul
from typing import Any, NamedTuple

from stillmesh.recording.content import Content, instances_in
from stillmesh.recording.strokes import StrokeCall, stroke_call
from stillmesh.world.camera import Camera
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.row_recorder import ROW_BYTES, RowRecorder, pack_row
from stillmesh.world.lighting import Lighting
from stillmesh.world.materials.pixels import EditHistory

Viewport = tuple[float, float, float, float]


class Calls:
    """The sealed calls of a pass. They are turned into arrays by whoever first needs those."""

    def __init__(self, open_pass: "PassRecorder") -> None:
        self.strokes = open_pass.strokes.copy()
        self.recorder = open_pass.recorder.copy()
        self.kinds = open_pass.kinds.copy()
        self.rejected = open_pass.rejected
        self._history = open_pass.history
        self._content: Content | None = None

    @property
    def fewest_instances(self) -> int:
        if {*map(type, self.kinds)} <= {Part}:
            return len(self.recorder)
        sizes = list(map(instances_in, self.kinds))
        return sum(map(mul, self.recorder.uses(), sizes))

    @property
    def content(self) -> Content:
        if self._content is None:
            rows = self.recorder.to_rows()
            self._content = Content(self.kinds, rows, self.strokes, self.rejected, self._history)
        return self._content


class RecordedPass(NamedTuple):
    """One pass of a `Recording`."""

    camera: Camera | None  # None takes the first pass's
    lighting: Lighting
    viewport: Viewport | None  # x, y, width and height in logical pixels
    calls: Calls


class PassRecorder:
    """A pass that is still being drawn into."""

    def __init__(
        self, camera: Camera | None, lighting: Lighting | None, viewport: Viewport | None
    ) -> None:
        self.camera = camera
        self.lighting = lighting
        self.viewport = viewport
        self.recorder = RowRecorder()
        self.kinds: list[Any] = []  # the distinct things drawn; None stands for lines and points
        # `history.numbers` leads from a snapshot, perhaps with a material, to its kind.
        self.history = EditHistory(self.kinds, {})
        self.strokes: list[StrokeCall] = []
        self.rejected = 0
        self._stroke_row = b""
        self._calls: Calls | None = None

    def add_kind(self, kind: Any) -> int:
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def record_unplaced(self, kind: Any) -> None:
        self.recorder.rows += pack_row(self.add_kind(kind), 0, 0, 0, 0)

    def record_stroke(self, shape: int, points: Any, color: Any, width: float) -> None:
        rows = self.recorder.rows
        stroke = stroke_call(len(rows) // ROW_BYTES, shape, points, color, width)
        if not self._stroke_row:
            self._stroke_row = pack_row(self.add_kind(None), 0, 0, 0, 0)
        rows += self._stroke_row
        self.strokes.append(stroke)

    def seal(self, default_lighting: Lighting) -> RecordedPass:
        calls, counts = self._calls, (len(self.recorder), self.rejected)
        if not calls or (len(calls.recorder), calls.rejected) != counts:
            calls = self._calls = Calls(self)
        return RecordedPass(self.camera, self.lighting or default_lighting, self.viewport, calls)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_calls": None}  # which holds this process's ids

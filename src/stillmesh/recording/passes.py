"""One pass of a frame: while it is being recorded, and once it is sealed."""

from copy import copy
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from stillmesh.recording.annotations import Annotations
from stillmesh.recording.content import Content, DrawTable, instances_in
from stillmesh.recording.strokes import StrokeCall, stroke_call
from stillmesh.recording.views.rows import ViewRows, check_views, gather_rows
from stillmesh.world.camera import Camera
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.placements import Columns
from stillmesh.world.instances.row_recorder import ROW_BYTES, RowRecorder, pack_row
from stillmesh.world.instances.rows import Rows
from stillmesh.world.lighting import Lighting
from stillmesh.world.materials.pixels import EditHistory
from stillmesh.world.models.states import States

Viewport = tuple[float, float, float, float]


class Calls:
    """The sealed calls of a pass. They are turned into arrays by whoever first needs those."""

    def __init__(self, open_pass: "PassRecorder") -> None:
        self.strokes = open_pass.strokes.copy()
        self.recorder = open_pass.recorder.copy()
        self.kinds = self.recorded_kinds = open_pass.kinds.copy()  # of one view, and of all
        self.last_view = open_pass.last_view
        self.rejected = open_pass.rejected
        self.history = open_pass.history
        self._content: Content | None = None
        if self.last_view >= 0:
            self.kinds = self._kinds_in(0)

    def in_view(self, view: int) -> "Calls":
        """The same calls as another view than 0 sees them."""
        if self.last_view < 0 or view == 0:
            return self
        other = copy(self)
        other.kinds, other._content = self._kinds_in(view), None
        return other

    def with_only(self, items: list[Any], rows: Rows) -> "Calls":
        """Other instances in place of these, which see the textures as the last call did."""
        other, moment = copy(self), len(self.kinds) - 1
        other._content = Content([], rows.take(np.zeros(0, np.intp)), (), 0, EditHistory([], {}))
        other._content.history = self.history
        other._content.tables.append(DrawTable(FrozenItems.of(items), rows, 0, moment))
        return other

    def _kinds_in(self, view: int) -> list[Any]:
        views = np.array([view])
        return [k.within(views)[0] if type(k) is ViewRows else k for k in self.recorded_kinds]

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
            self._content = Content(self.kinds, rows, self.strokes, self.rejected, self.history)
        return self._content


class RecordedPass(NamedTuple):
    """One pass of a `Recording`."""

    camera: Camera | None  # None takes the first pass's
    lighting: Lighting
    viewport: Viewport | None  # x, y, width and height in logical pixels
    calls: Calls
    annotations: Annotations | None = None

    @property
    def is_empty(self) -> bool:
        """Whether nothing was asked of it, so that it need not be drawn."""
        return not (len(self.calls.recorder) or self.calls.rejected or self.annotations)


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
        self.annotations: Annotations | None = None  # made at the first
        self.rejected = 0
        self.last_view = -1  # the highest that any `views=` named
        self._stroke_row = b""
        self._calls: Calls | None = None

    def add_kind(self, kind: Any) -> int:
        self.kinds.append(kind)
        return len(self.kinds) - 1

    def record_unplaced(self, kind: Any) -> None:
        self.recorder.rows += pack_row(self.add_kind(kind), 0, 0, 0, 0)

    def record_rows(self, what: Any, columns: Columns, states: States | None, views: Any) -> int:
        """Record a `draw_many` that has views or states, and return how many rows were good."""
        views = None if views is None else check_views(views)
        kind, good, bad = gather_rows(what, columns, states, views)
        self.rejected += bad
        if views is not None:
            self.last_view = max(self.last_view, int(views.max(initial=-1)))
        if good:
            self.record_unplaced(kind)
        return good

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
        lighting, annotations = self.lighting or default_lighting, self.annotations
        return RecordedPass(
            self.camera, lighting, self.viewport, calls, annotations and annotations.copy()
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_calls": None}  # which holds this process's ids

"""Which camera each pass of a recording is seen through."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import place_boxes, union
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera
from stillmesh.world.scene.snapshot import exact_box, exact_row_boxes


def content_bounds(recording: Recording) -> Array | None:
    """The (2, 3) box around all that the frame's own camera sees, or None if there is nothing."""
    boxes = [np.zeros((6, 0))]
    first = recording.passes[0]
    for content in (p.calls.content for p in recording.passes if p is first or p.camera is None):
        for table in content.tables:
            items = table.items.whole or [item for page in table.items.pages for item in page]
            boxes.append(
                table.strokes.boxes if table.strokes else exact_row_boxes(items, table.rows)
            )
        for snapshot, root, *_ in content.scenes:
            if (box := exact_box(snapshot)) is not None:
                boxes.append(place_boxes(box[:, None], root.linear, root.translation))
    joined = np.concatenate(boxes, axis=1)
    return union(joined).reshape(2, 3) if joined.size else None


def framing_camera(recording: Recording, size: tuple[float, float]) -> Camera:
    """The camera for a frame that has none."""
    bounds = content_bounds(recording)
    box = [[-1, -1, -1], [1, 1, 1]] if bounds is None else bounds
    return Camera.framing(box, aspect=size[0] / size[1])


def earlier_camera(earlier: Recording, given: Camera | None, now: Camera | None) -> Camera | None:
    """What replaces a previous frame's camera. One that has none is seen as the present one is."""
    return given or (None if earlier.passes[0].camera else now)


def with_cameras(
    recording: Recording, camera: Camera | None, size: tuple[float, float]
) -> list[tuple[RecordedPass, Camera]]:
    """The passes that draw anything, each with its camera. `camera` replaces the first pass's."""
    passes = [p for p in recording.passes if not p.is_empty]
    first = recording.passes[0]
    if recording.scenery and not passes:
        passes = [first]
    main = camera or first.camera
    seen = []
    for number, recorded in enumerate(passes):
        own = recorded.camera
        # A frame that opens with `begin_pass` has that pass as its first.
        if recorded is first or (number == 0 and camera and not first.camera):
            own = main
        if own is None:
            own = main = main or framing_camera(
                recording, recorded.viewport[2:] if recorded.viewport else size
            )
        seen.append((recorded, own))
    return seen

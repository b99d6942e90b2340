"""Which camera each pass of a recording is seen through."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import place_boxes, union
from stillmesh.recording.passes import RecordedPass
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera
from stillmesh.world.instances.item_table import ItemTable
from stillmesh.world.scene.hierarchy import borrowed_index


def content_bounds(recording: Recording) -> Array | None:
    """The (2, 3) box around all that the frame's own camera sees, or None if there is nothing."""
    boxes = []
    first = recording.passes[0]
    for content in (p.calls.content for p in recording.passes if p is first or p.camera is None):
        for table in content.tables:
            items = ItemTable()
            items.sync(table.items)
            solid = ~items.is_empty(table.rows.column("item"))
            if solid.any():
                boxes.append(items.place(table.rows)[0].compress(solid, axis=1))
        for snapshot, root, _ in content.scenes:
            with borrowed_index(snapshot) as index:
                if index.box is not None:
                    boxes.append(place_boxes(index.box[:, None], root.linear, root.translation))
    return union(np.concatenate(boxes, axis=1)).reshape(2, 3) if boxes else None


def framing_camera(recording: Recording, size: tuple[float, float]) -> Camera:
    """The camera for a frame that has none."""
    bounds = content_bounds(recording)
    box = [[-1, -1, -1], [1, 1, 1]] if bounds is None else bounds
    return Camera.framing(box, aspect=size[0] / size[1])


def with_cameras(
    recording: Recording, camera: Camera | None, size: tuple[float, float]
) -> list[tuple[RecordedPass, Camera]]:
    """The passes that draw anything, each with its camera. `camera` replaces the first pass's."""
    passes = [p for p in recording.passes if len(p.calls.recorder) or p.calls.rejected]
    first = recording.passes[0]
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

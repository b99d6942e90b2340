"""The gizmos' handles in a window, drawn as a last pass in the picture's own pixels."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.recording.frame import Frame, seal
from stillmesh.recording.passes import RecordedPass
from stillmesh.screens.controls.gizmo import GizmoDrag, Handle, handle_under, handles_of
from stillmesh.screens.controls.store import ControlStore
from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.world.camera import Camera
from stillmesh.world.lighting import UNLIT

_COLORS = {"x": "#f2555a", "y": "#5fd068", "z": "#5b9dff"}  # by a handle's last letter
_HELD, _OUTLINE = "#ffe066", "#101216"
_REACH = 8  # logical pixels


class WindowGizmos:
    """Draws the handles, and drags one when the pointer has taken it."""

    def __init__(self, store: ControlStore) -> None:
        self._store = store
        self._drag: GizmoDrag | None = None
        self._handles: dict[int, list[Handle]] = {}
        self._made_from: object = None
        self._passes: tuple[RecordedPass, ...] = ()

    def passes(self, shown: ShownFrame) -> tuple[RecordedPass, ...]:
        gizmos = self._store.gizmos()
        places = [(number, bytes(matrix)) for number, matrix in gizmos.items()]
        source = gizmos and (shown.main_camera, shown.viewport, shown.size, places, self._drag)
        if source != self._made_from:
            self._made_from = source
            self._handles = {number: handles_of(matrix, shown) for number, matrix in gizmos.items()}
            self._passes = self._record(*shown.size) if any(self._handles.values()) else ()
        return self._passes

    def press(self, pointer: Pixel, shown: ShownFrame) -> bool:
        """Whether a handle lies under the pointer."""
        for number, matrix in reversed(self._store.gizmos().items()):
            if name := handle_under(self._handles.get(number, []), pointer, _REACH):
                self._drag = GizmoDrag(number, matrix, name, shown, pointer)
                return True
        return False

    def drag(self, pointer: Pixel) -> None:
        if self._drag:
            self._store.edit(self._drag.number, self._drag.to(pointer))

    def release(self) -> None:
        self._drag = None

    def _record(self, width: int, height: int) -> tuple[RecordedPass, ...]:
        # Looking along +z with -y up, x and y in the world are those of the pointer.
        middle = width / 2, height / 2
        camera = Camera.orthographic((*middle, -1), (*middle, 0), up=(0, -1, 0), height=height)
        frame, depth = Frame(camera, lighting=UNLIT), 2.0 * sum(map(len, self._handles.values()))
        for number, handles in self._handles.items():
            for name, pixels in handles:
                is_held = self._drag and (self._drag.number, self._drag.handle) == (number, name)
                color = _HELD if is_held else _COLORS.get(name[-1], "white")
                for ink, thickness in (_OUTLINE, 5), (color, 3):
                    points = np.pad(_outline(pixels), [(0, 0), (0, 1)], constant_values=depth)
                    depth -= 1
                    if len(points) == 1:
                        frame.points(points, ink, 10 + thickness)
                    else:
                        frame.lines(points, ink, thickness, strip=True)
        return seal(frame).passes


def _outline(pixels: Array) -> Array:
    """An arrow gains its head."""
    if len(pixels) != 2:
        return pixels
    x, y = back = (pixels[0] - pixels[1]) / np.hypot(*(pixels[0] - pixels[1]))
    barbs = pixels[1] + 11 * back + np.outer((4, -4), (-y, x))
    return np.concatenate([pixels, barbs, pixels[1:]])

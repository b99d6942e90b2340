"""What the user of one page does: keys, pointer, camera gestures and controls."""

from typing import TYPE_CHECKING, Any

from stillmesh.screens.shown import Pixel
from stillmesh.screens.steering import Steering

if TYPE_CHECKING:
    from stillmesh.screens.controls.gizmo import GizmoDrag
    from stillmesh.screens.web.session import Session


class ViewerInput:
    """Acts on a page's input messages, each in the `on_` method of its name."""

    def __init__(self, session: "Session") -> None:
        self.steering = Steering(session.input)
        self.size: tuple[int, int] | None = None  # in logical pixels
        self.keys: frozenset[str] = frozenset()
        self.holds_pointer = False
        self.edits_heard = 0  # the page keeps its own value for a control until this catches up
        self._session = session
        self._pointer: Pixel | None = None
        self._drag: GizmoDrag | None = None

    def resize(self, size: tuple[int, int]) -> None:
        is_first, self.size = self.size is None, size
        if not is_first:
            self._act()

    def on_key(self, name: str, down: bool) -> None:
        self.keys = self.keys | {name} if down else self.keys - {name}
        if down:  # keys also come up when the user turns to another viewer
            self._act()
        if name == "mouse_left":
            self.steering.press() if down else self.steering.release()
        self._session.update_key(name)

    def on_move(self, x: float, y: float, dx: float, dy: float) -> None:
        self._act()
        self._pointer = float(x), float(y)
        self._session.input.move(self._pointer, (dx, dy))

    def on_click(self, x: float, y: float, double: bool) -> None:
        self._act()
        self.steering.click((float(x), float(y)), double=double)

    def on_lock(self, held: bool) -> None:
        self.holds_pointer = held
        self._session.update_pointer_lock()

    def on_wheel(self, notches: float) -> None:
        self._act()
        self._session.input.scroll(notches)

    def on_turn(self, dx: float, dy: float, pans: bool = False) -> None:
        if self.size:
            self._act()
            self.steering.drag(dx, dy, self.size[1], pans=pans)

    def on_pan(self, dx: float, dy: float) -> None:
        self.on_turn(dx, dy, pans=True)

    def on_zoom(self, notches: float) -> None:
        self._act()
        self.steering.zoom(notches, self._pointer)

    def on_fit(self) -> None:
        self._act()
        self.steering.fit()

    def on_restore(self, position: list[float], target: list[float], height: float) -> None:
        (x, y, z), (a, b, c) = position, target
        self.steering.restore(((x, y, z), (a, b, c), height))

    def on_edit(self, control: int, value: Any, serial: int) -> None:
        self._act()
        if controls := self._session.input.requests.controls:
            controls.edit(control, value)
        self.edits_heard = serial

    def on_grab(self, control: int, handle: str, x: float, y: float) -> None:
        controls, shown = self._session.input.requests.controls, self.steering.on_screen
        self._drag = None
        if controls and shown and (matrix := controls.gizmos().get(control)) is not None:
            from stillmesh.screens.controls.gizmo import HANDLES, GizmoDrag

            if handle in HANDLES:
                self._act()
                self._drag = GizmoDrag(control, matrix, handle, shown, (x, y))

    def on_drag(self, x: float, y: float) -> None:
        if (controls := self._session.input.requests.controls) and self._drag:
            controls.edit(self._drag.number, self._drag.to((x, y)))

    def _act(self) -> None:
        self._session.actor = self

"""What the user of one page does: keys, pointer, camera gestures and controls."""

from typing import TYPE_CHECKING, Any

from stillmesh.screens.shown import Pixel, ShownFrame
from stillmesh.screens.steering import Steering

if TYPE_CHECKING:
    from stillmesh.screens.controls.control import Description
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


class PanelNews:
    """Works out what one page has yet to be told of the controls."""

    def __init__(self, session: "Session", input: ViewerInput) -> None:
        self._requests, self._input = session.input.requests, input
        self._panel: dict[int, Description] | None = None
        self._order: list[int] | None = None
        self._heard = 0
        self._handles_from: object = ()  # what the gizmos' handles were last made from

    @property
    def is_due(self) -> bool:
        if (controls := self._requests.controls) is None:
            return False
        return controls.panel is not self._panel or self._input.edits_heard != self._heard

    def take(self, shown: ShownFrame | None) -> dict[str, Any]:
        """The fields to add to a note. `shown` is the last frame that was sent."""
        if (controls := self._requests.controls) is None:
            return {}
        # Read in this order, the panel holds every edit that is said to have been heard.
        heard, panel = self._input.edits_heard, controls.panel
        news: dict[str, Any] = {}
        if panel is not self._panel:
            told, self._panel = self._panel or {}, panel
            if changed := {n: row for n, row in panel.items() if told.get(n) != row}:
                news["controls"] = changed
            if (order := list(panel)) != self._order:
                news["order"] = self._order = order
        if heard != self._heard:
            news["heard"] = self._heard = heard
        gizmos = controls.gizmos()
        if shown is None or not (gizmos or self._handles_from):
            return news
        source = gizmos and (
            shown.main_camera,
            shown.viewport,
            [*map(bytes, gizmos.values())],
            [*gizmos],
        )
        if source != self._handles_from:
            from stillmesh.screens.controls.gizmo import handles_of

            self._handles_from = source
            news["handles"] = [
                (number, handle.name, handle.pixels.round(1).tolist())
                for number, matrix in gizmos.items()
                for handle in handles_of(matrix, shown)
            ]
        return news

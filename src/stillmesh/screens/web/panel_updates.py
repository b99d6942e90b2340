"""What one page has yet to be told of the controls and their gizmos."""

from typing import TYPE_CHECKING, Any

from stillmesh.screens.shown import ShownFrame
from stillmesh.screens.web.viewer_input import ViewerInput

if TYPE_CHECKING:
    from stillmesh.screens.controls.control import Description
    from stillmesh.screens.web.session import Session


class PanelUpdates:
    """Remembers what the page was last sent, and gives only what has changed since."""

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

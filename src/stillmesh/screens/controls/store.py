"""The controls of one screen, between the program that declares them and the viewers that edit."""

import threading
from collections.abc import Hashable
from typing import Any, TypeVar

from stillmesh.core.arrays import Array
from stillmesh.screens.controls.control import Control, Description, Refused

_ControlT = TypeVar("_ControlT", bound=Control)


class ControlStore:
    """Owns the values. The program's thread declares and publishes; any thread edits and reads.

    Attributes:
        declared: The controls called for the coming frame, in order, by their group and label.
        declarer: The `Ui` that called them. A later tick's calls replace an earlier one's.
        known: Every control that has a value, likewise.
        panel: What viewers show, by each control's number. It is replaced, never changed, so
            viewers notice news by identity alone.
    """

    def __init__(self) -> None:
        self.declared: dict[Hashable, Control] = {}
        self.declarer: object = None
        self.known: dict[Hashable, Control] = {}
        self.panel: dict[int, Description] = {}
        self._lock = threading.Lock()
        self._shown: dict[Hashable, Control] = {}
        self._published: dict[int, Control] = {}
        self._reconfigured: set[Control] = set()
        self._edited: set[Control] = set()
        self._count = 0
        self._has_ticked = False

    def add(
        self, kind: type[_ControlT], key: tuple[Any, Any], label: str, start: Any, arguments: Any
    ) -> _ControlT:
        self._count += 1
        control = kind(self._count, key[0], label)
        control.configure(*arguments)
        control.value = control.newest = control.start(start)
        control.arguments, self.known[key] = arguments, control
        return control

    def reconfigure(self, control: Control, arguments: Any) -> None:
        with self._lock:
            control.configure(*arguments)
            control.arguments = arguments
            control.value, control.newest = map(control.keep, (control.value, control.newest))
            self._reconfigured.add(control)

    def restart_declaring(self, declarer: object) -> None:
        if self.declared:  # no frame was shown, so nothing else would forget old controls
            self.known = {**self._shown, **self.declared}
        self.declarer, self.declared = declarer, {}

    def start_tick(self) -> None:
        """Hand viewers' edits to the program all at once, so that a tick's values agree."""
        self._has_ticked = True
        if self._edited:
            with self._lock:
                for control in self._edited:
                    control.value = control.newest
                self._edited.clear()

    def publish(self) -> None:
        """Show the declared controls, and forget the rest. A frame shown again changes nothing."""
        declared, self.declared, self.declarer = self.declared, {}, None
        has_ticked, self._has_ticked = self._has_ticked, False
        if not (declared or has_ticked):
            return
        self.known, self._shown = declared.copy(), declared
        if not self._reconfigured and list(declared.values()) == list(self._published.values()):
            return
        with self._lock:
            old = self.panel
            stale, self._reconfigured = self._reconfigured, set()
            self._published = {control.number: control for control in declared.values()}
            self.panel = {
                number: old[number] if number in old and c not in stale else c.describe()
                for number, c in self._published.items()
            }

    def edit(self, number: int, given: Any) -> None:
        """Take a viewer's value, unless it is of the wrong type, out of range or for no control."""
        with self._lock:
            if (control := self._published.get(number)) is None:
                return
            try:
                control.newest = control.read(given)
            except Refused:
                return
            self._edited.add(control)
            self.panel = {**self.panel, number: control.describe()}

    def gizmos(self) -> dict[int, Array]:
        """The newest matrix of each gizmo that is shown, by its number."""
        return {
            n: control.newest for n, control in self._published.items() if control.kind == "gizmo"
        }

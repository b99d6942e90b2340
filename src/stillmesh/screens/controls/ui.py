"""The calls that a program makes for its controls."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from numpy.typing import ArrayLike

from stillmesh.core.arrays import Array
from stillmesh.core.color import ColorLike
from stillmesh.screens.controls import control as kinds
from stillmesh.screens.controls.gizmo import Gizmo
from stillmesh.screens.controls.store import ControlStore

_ControlT = TypeVar("_ControlT", bound=kinds.Control)
_OptionT = TypeVar("_OptionT")


class Ui:
    """`tick.ui`: controls that appear on the tick's screen with its next frame.

    Each call returns the control's current value. Its label, within its group, is its identity,
    and `value` is only where it starts. A control that a frame leaves out disappears and loses its
    value. A screen without input returns the starting values.
    """

    def __init__(self, store: ControlStore) -> None:
        self._store = store
        self._groups: tuple[str, ...] = ()
        self._notes: dict[tuple[str, ...], int] = {}  # how many each group has had

    def slider(
        self,
        label: str,
        low: float,
        high: float,
        value: float | None = None,
        *,
        step: float | None = None,
    ) -> Any:
        """A number from `low` to `high`. It is an int if `low` and `step` are.

        Args:
            value: The default is 0, or the end nearest to it.
            step: The distance between values, counted from `low`. None allows any.
        """
        return self._declare(kinds.Slider, label, value, (low, high, step)).value

    def checkbox(self, label: str, value: bool = False) -> bool:
        """Whether it is ticked."""
        return bool(self._declare(kinds.Checkbox, label, value).value)

    def button(self, label: str) -> bool:
        """True in one tick for each press."""
        button = self._declare(kinds.Button, label, 0)
        is_pressed: bool = button.answered < button.value
        button.answered += is_pressed
        return is_pressed

    def choice(
        self, label: str, options: Iterable[_OptionT], value: _OptionT | None = None
    ) -> _OptionT:
        """The chosen one of `options`, which are shown by `str`. The default is the first."""
        given = kinds.option_tuple(label, options)
        choice = self._declare(kinds.Choice, label, (given, value), tuple(map(str, given)))
        chosen: _OptionT = given[choice.places[choice.value]]
        return chosen

    def text(self, label: str, value: str = "") -> str:
        """One line of text, as typed so far."""
        return str(self._declare(kinds.Text, label, value).value)

    def color(self, label: str, value: ColorLike) -> tuple[float, ...]:
        """An sRGB (r, g, b) from 0 to 1, followed by the alpha of `value` if that is below 1."""
        return tuple(self._declare(kinds.Color, label, value).value)

    def gizmo(self, label: str, matrix: ArrayLike) -> Array:
        """A 4x4 transform, with handles in the picture that move and turn it."""
        current: Array = self._declare(Gizmo, label, matrix).value
        return current.copy()

    def note(self, string: str) -> None:
        """Show plain text, which may change with every frame."""
        self._begin()
        place = self._notes[self._groups] = self._notes.get(self._groups, 0) + 1
        kinds.require_text(string, "string")
        self._place(kinds.Note, (self._groups, place), "", None, (string,))

    def plot(self, label: str, values: ArrayLike) -> None:
        """Show (N,) numbers as a line, scaled to their range. NaN leaves a gap."""
        self._declare(kinds.Plot, label, None, (kinds.plotted_values(label, values).tobytes(),))

    @contextmanager
    def group(self, label: str) -> Iterator[None]:
        """Put the controls of a `with` block under a heading that folds. Groups may nest."""
        kinds.require_text(label, "label")
        outer, self._groups = self._groups, (*self._groups, label)
        try:
            yield
        finally:
            self._groups = outer

    def _begin(self) -> None:
        if self._store.declarer is not self:
            self._store.restart_declaring(self)
            self._notes = {}

    def _declare(
        self, kind: type[_ControlT], label: str, start: Any, arguments: Any = ()
    ) -> _ControlT:
        if type(label) is not str:
            kinds.require_text(label, "label")
        if self._store.declarer is not self:
            self._begin()
        key = self._groups, label
        if key in self._store.declared:
            where = f" in the group {self._groups[-1]!r}" if self._groups else ""
            raise ValueError(
                f"Two controls{where} have the label {label!r}. Rename one, or put each in a "
                "`with tick.ui.group(...)` of its own."
            )
        return self._place(kind, key, label, start, arguments)

    def _place(
        self, kind: type[_ControlT], key: tuple[Any, Any], label: str, start: Any, arguments: Any
    ) -> _ControlT:
        store = self._store
        control = store.known.get(key)
        if type(control) is not kind:
            control = store.add(kind, key, label, start, arguments)
        elif control.arguments != arguments:
            store.reconfigure(control, arguments)
        store.declared[key] = control
        return control

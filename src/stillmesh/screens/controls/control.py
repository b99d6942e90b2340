"""Each kind of control: its arguments, what a viewer is told of it, and which edits it takes."""

import math
from collections.abc import Iterable
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_list, as_number, as_numbers, as_positive
from stillmesh.core.color import parse_color

LONGEST_TEXT = 4000  # characters, which keeps an edit within the limit on a viewer's message
_PLOT_COLUMNS = 128
_HEX_DIGITS = frozenset("0123456789abcdefABCDEF")

# What a viewer is told of a control: plain data, made anew at each change.
Description = dict[str, Any]


class Refused(Exception):
    """A viewer's value is not one that the control can have."""


class Control:
    """One row of the panel. It lives for as long as each frame declares it.

    Attributes:
        arguments: Those of the last call, as given, so that an equal call needs no checking.
        value: What the program reads. It changes only between ticks.
        newest: What viewers see. An edit lands here first.
    """

    kind: ClassVar[str]

    def __init__(self, number: int, groups: tuple[str, ...], label: str) -> None:
        self.number, self.groups, self.label = number, groups, label
        self.arguments: Any = None
        self.value: Any = None
        self.newest: Any = None

    def start(self, value: Any) -> Any:
        """The checked starting value. `configure` has been called."""
        return value

    def configure(self, *arguments: Any) -> None:
        """Check and take the arguments that may differ from one frame to the next."""

    def keep(self, value: Any) -> Any:
        """The nearest thing to `value` that the control can have after `configure`."""
        return value

    def read(self, given: Any) -> Any:
        """The value that a viewer means by `given`. Raises `Refused`."""
        raise Refused

    def details(self) -> Description:
        return {"value": self.newest}

    def describe(self) -> Description:
        return {"kind": self.kind, "groups": self.groups, "label": self.label, **self.details()}


class Slider(Control):
    """A number in a range."""

    kind = "slider"

    def configure(self, *arguments: Any) -> None:
        low, high, step = arguments
        name = f"slider {self.label!r}"
        if any(isinstance(end, float | np.floating) and math.isinf(end) for end in (low, high)):
            raise ValueError(
                f"The {name} runs from {low} to {high}. Give it finite ends, such as -3.14 and "
                "3.14 for a joint that turns freely."
            )
        ends = as_number(low, f"low of {name}"), as_number(high, f"high of {name}")
        if low > high:
            raise ValueError(f"The {name} runs from {low} down to {high}. Swap the two.")
        self.step = None if step is None else as_positive(step, f"step of {name}")
        self.low, self.high = ends
        self._is_whole = isinstance(low, Integral) and isinstance(step, Integral)

    def start(self, value: Any) -> Any:
        if value is None:
            return self.keep(0)
        number = as_number(value, f"value of slider {self.label!r}", self.low, self.high)
        return int(number) if self._is_whole and number.is_integer() else number

    def keep(self, value: Any) -> Any:
        number = min(max(value, self.low), self.high)
        if self.step:
            last = math.floor((self.high - self.low) / self.step + 1e-9)
            number = self.low + self.step * min(round((number - self.low) / self.step), last)
            # Three steps of 0.1 are 0.3 to the user, and not 0.30000000000000004.
            number = round(number, 9 - math.floor(math.log10(self.step)))
            number = min(max(number, self.low), self.high)
        return int(number) if self._is_whole else float(number)

    def read(self, given: Any) -> Any:
        slack = 1e-12 * max(abs(self.low), abs(self.high))  # browsers round the ends to 15 digits
        if type(given) not in (int, float) or not self.low - slack <= given <= self.high + slack:
            raise Refused
        return self.keep(given)

    def details(self) -> Description:
        return {"value": self.newest, "low": self.low, "high": self.high, "step": self.step}


class Checkbox(Control):
    """True or False."""

    kind = "checkbox"

    def start(self, value: Any) -> Any:
        if not isinstance(value, int | np.integer | np.bool_):
            raise TypeError(
                f"value of checkbox {self.label!r} is {value!r:.60}, expected True or False."
            )
        return bool(value)

    def read(self, given: Any) -> Any:
        if type(given) is not bool:
            raise Refused
        return given


class Button(Control):
    """Its values count presses, and `answered` counts those that the program has been told of."""

    kind = "button"
    answered = 0

    def read(self, given: Any) -> Any:
        if given is not True:
            raise Refused
        return self.newest + 1

    def details(self) -> Description:
        return {}


class Choice(Control):
    """One of a list. Its values are the options' names, which outlast a change of their order."""

    kind = "choice"

    def configure(self, *arguments: Any) -> None:
        if not arguments:
            raise ValueError(f"The choice {self.label!r} has no options. Give it at least one.")
        places: dict[str, int] = {}
        for place, shown in enumerate(arguments):
            name, copy = shown, 1
            while name in places:
                copy += 1
                name = f"{shown} ({copy})"
            places[name] = place
        self.places = places

    def start(self, value: Any) -> Any:
        options, wanted = value
        for name, option in zip(self.places, options, strict=True):
            if option is wanted or (wanted is not None and np.array_equal(option, wanted)):
                return name
        if wanted is not None:
            raise ValueError(
                f"value of choice {self.label!r} is {wanted!r:.60}, expected one of its options: "
                f"{', '.join(self.places):.200}."
            )
        return next(iter(self.places))

    def keep(self, value: Any) -> Any:
        return value if value in self.places else next(iter(self.places))

    def read(self, given: Any) -> Any:
        if type(given) is not str or given not in self.places:
            raise Refused
        return given

    def details(self) -> Description:
        return {"value": self.newest, "options": list(self.places)}


class Text(Control):
    """One line of text."""

    kind = "text"

    def start(self, value: Any) -> Any:
        require_text(value, f"value of text {self.label!r}")
        return value

    def read(self, given: Any) -> Any:
        if type(given) is not str or len(given) > LONGEST_TEXT:
            raise Refused
        return given.encode(errors="replace").decode()  # half a surrogate pair cannot be printed


class Color(Control):
    """An sRGB colour. Viewers leave its alpha as it started."""

    kind = "color"

    def start(self, value: Any) -> Any:
        color = parse_color(value, f"value of color {self.label!r}")
        return color[:3] if color[3] == 1 else color

    def read(self, given: Any) -> Any:
        if not (type(given) is str and len(given) == 7 and given[0] == "#"):
            raise Refused
        if not _HEX_DIGITS.issuperset(given[1:]):
            raise Refused
        return *parse_color(given)[:3], *self.newest[3:]

    def details(self) -> Description:
        return {"value": "#" + bytes(round(255 * part) for part in self.newest[:3]).hex()}


class Note(Control):
    """Text to read."""

    kind = "note"

    def configure(self, *arguments: Any) -> None:
        require_text(arguments[0], "string")
        self._string = arguments[0]

    def details(self) -> Description:
        return {"value": self._string}


class Plot(Control):
    """A line through numbers. A gap in them, as NaN, is a gap in the line."""

    kind = "plot"

    def configure(self, *arguments: Any) -> None:
        values = np.frombuffer(arguments[0], np.float64)
        values = np.where(np.isfinite(values), values, np.nan)
        self._last = float(values[-1]) if len(values) and not np.isnan(values[-1]) else None
        if len(values) > 2 * _PLOT_COLUMNS:  # each column's least and greatest keep spikes visible
            starts = np.arange(_PLOT_COLUMNS) * len(values) // _PLOT_COLUMNS
            ends = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
            values = np.column_stack(ends).ravel()
        known = values[~np.isnan(values)]
        self._range = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        low, high = (end / 2 for end in self._range)  # halved, so that the span cannot overflow
        shares = (values / 2 - low) / (high - low) if high > low else values * 0 + 0.5
        self._heights = np.nan_to_num(shares * 1000 + 0.5, nan=-1).astype(int).tolist()

    def details(self) -> Description:
        """Heights run from 0 to 1000 over `range`, and a gap is -1."""
        return {"value": self._last, "heights": self._heights, "range": self._range}


def plotted_values(label: str, values: Any) -> Array:
    name = f"values of plot {label!r}"
    array = as_numbers(values if isinstance(values, np.ndarray) else as_list(values, name), name)
    if array.ndim != 1:
        raise ValueError(f"{name} has shape {array.shape}, expected (N,). Plot one line at a time.")
    return array.astype(np.float64, copy=False)


def option_tuple(label: str, options: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(options, list | tuple):
        return tuple(options)
    return tuple(as_list(options, f"options of choice {label!r}"))


def require_text(value: Any, name: str) -> None:
    if not isinstance(value, str):
        raise TypeError(f"{name} is {value!r:.60}, expected text. Convert it with str().")

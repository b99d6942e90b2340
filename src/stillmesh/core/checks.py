"""Argument checks that name the value and the cure."""

import math
import operator
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, Vector

KEEP: Any = ...  # the default of an argument that leaves things as they are, where None would not
PLAIN_NUMBERS = {float, int}


def as_numbers(value: Any, name: str) -> Array:
    """`value` as an array of real numbers, without copying where it already is one."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths. Make them equal.") from None
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} is {value!r:.60}, expected numbers.")
    return array


def require_finite(array: Array, name: str) -> None:
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:  # quicker than `all` on small arrays
        where = tuple(np.argwhere(~finite)[0].tolist())
        raise ValueError(
            f"{name}{list(where)} is {array[where]}, expected a finite number that fits float32. "
            "Remove that row or replace the value, for instance with np.nan_to_num."
        )


def as_tuple(value: Any, name: str, length: int) -> tuple[float, ...]:
    is_plain = type(value) is tuple and {*map(type, value)} <= PLAIN_NUMBERS
    if is_plain and len(value) == length and math.isfinite(sum(value)):
        return tuple(map(float, value))  # spared NumPy, which is several times slower
    array = as_numbers(value, name)
    if array.shape != (length,):
        raise ValueError(f"{name} is {value!r:.60}, expected {length} numbers.")
    numbers = tuple(map(float, array.tolist()))
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f"{name} is {numbers}, expected finite numbers.")
    return numbers


def as_vector(value: Any, name: str) -> Vector:
    x, y, z = as_tuple(value, name, 3)
    return x, y, z


def as_direction(value: Any, name: str) -> Vector:
    vector = as_vector(value, name)
    if not any(vector):
        raise ValueError(f"{name} is {vector}, which points nowhere. Give it some length.")
    return vector


def as_number(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number from `low` to `high`, both included."""
    try:
        finite = math.isfinite(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r:.60}, expected a number.") from None
    if not finite:
        raise ValueError(f"{name} is {value}, expected a finite number.")
    if not low <= value <= high:
        wanted = f"at least {low:g}" if high == math.inf else f"{low:g} to {high:g}"
        raise ValueError(f"{name} is {value}, expected {wanted}.")
    return float(value)


def as_positive(value: Any, name: str) -> float:
    number = as_number(value, name)
    if number <= 0:
        raise ValueError(f"{name} is {value}, expected a number above 0.")
    return number


def as_count(value: Any, name: str, low: int = 1) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r:.60}, expected a whole number.") from None
    if count < low:
        raise ValueError(f"{name} is {count}, expected at least {low}.")
    return count


def as_size(size: Any, name: str = "size") -> tuple[int, int]:
    if np.shape(size) != (2,):
        raise ValueError(f"{name} is {size!r:.60}, expected (width, height).")
    return as_count(size[0], "width"), as_count(size[1], "height")


def as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, Iterable) or isinstance(value, str):
        raise TypeError(f"{name} is {value!r:.60}, expected a list, even of one.")
    return list(value)


def as_flag(value: Any, name: str) -> bool:
    """True or False. Text is refused, since "no" would be true."""
    if not isinstance(value, int | np.integer | np.bool_):
        raise TypeError(f"{name} is {value!r:.60}, expected True or False.")
    return bool(value)


def store_flags(instance: object, *names: str) -> None:
    """Check fields of a frozen dataclass that are True or False."""
    for name in names:
        object.__setattr__(instance, name, as_flag(getattr(instance, name), name))


def require_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} is {value!r}, expected one of {', '.join(map(repr, choices))}.")


def require_type(value: Any, name: str, kind: type, *, optional: bool = False) -> None:
    if not (isinstance(value, kind) or (optional and value is None)):
        wanted = f"sm.{kind.__name__}{' or None' if optional else ''}"
        raise TypeError(f"{name} is {value!r:.60}, expected {wanted}.")


def store(instance: object, **values: object) -> None:
    """Put checked values on a frozen dataclass."""
    for name, value in values.items():
        object.__setattr__(instance, name, value)

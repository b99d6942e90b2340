"""A glTF file's JSON, read through checks that name the place of whatever is wrong."""

import json
from collections.abc import Collection
from typing import Any, TypeVar

from stillmesh.errors import LoadError
from stillmesh.formats import limits

_T = TypeVar("_T")
_REQUIRED: Any = object()


class Entry:
    """One JSON object, and where it is in the file. A null counts as absent."""

    __slots__ = ("fields", "place", "top")

    def __init__(self, fields: Any, place: str, top: "Entry | None") -> None:
        if not isinstance(fields, dict):
            raise LoadError(f"{place or 'the JSON'} is {_brief(fields)}, expected an object.")
        self.fields: dict[str, Any] = fields
        self.place = place
        self.top = top

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def at(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def wrong(self, key: str, wanted: str) -> LoadError:
        found = _brief(self.fields[key]) if key in self else "missing"
        return LoadError(f"{self.at(key)} is {found}, expected {wanted}.")

    def _typed(self, key: str, kind: type[_T], default: Any, wanted: str) -> _T:
        value = self.fields.get(key)
        value = default if value is None else value
        if type(value) is not kind:
            raise self.wrong(key, wanted)
        return value

    def text(self, key: str, default: str = _REQUIRED) -> str:
        return self._typed(key, str, default, "text")

    def flag(self, key: str) -> bool:
        return self._typed(key, bool, False, "true or false")

    def array(self, key: str) -> list[Any]:
        return self._typed(key, list, [], "an array")

    def integer(self, key: str, default: int = _REQUIRED) -> int:
        value = self.fields.get(key)
        whole = _whole(default if value is None else value)
        if whole is None:
            raise self.wrong(key, "a whole number from 0")
        return whole

    def number(self, key: str, default: float = _REQUIRED) -> float:
        value = self.fields.get(key)
        value = default if value is None else value
        if not _is_number(value):
            raise self.wrong(key, "a finite number")
        return float(value)

    def numbers(self, key: str, default: Collection[float]) -> list[float]:
        """As many numbers as `default` has."""
        if key not in self:
            return list(map(float, default))
        values = self.array(key)
        if len(values) != len(default) or not all(map(_is_number, values)):
            raise self.wrong(key, f"{len(default)} finite numbers")
        return list(map(float, values))

    def choice(self, key: str, choices: Collection[_T], default: Any = _REQUIRED) -> _T:
        value = self.fields[key] if key in self else default
        for choice in choices:
            if choice == value:
                return choice
        raise self.wrong(key, f"one of {', '.join(map(str, choices))}")

    def child(self, key: str) -> "Entry":
        """The object under `key`; an empty one if there is none."""
        return Entry(self.fields[key] if key in self else {}, self.at(key), self.top or self)

    def extension(self, name: str) -> "Entry | None":
        if "extensions" in self and name in (extensions := self.child("extensions")):
            return extensions.child(name)
        return None

    def item(self, key: str, index: int) -> "Entry":
        return Entry(self.array(key)[index], f"{self.at(key)}[{index}]", self.top or self)

    def items(self, key: str) -> "list[Entry]":
        return [self.item(key, index) for index in range(len(self.array(key)))]

    def index(self, key: str, table: str, owner: "Entry | None" = None) -> int:
        """An index into one of the file's own arrays, or into one of `owner`."""
        index, count = self.integer(key), len((owner or self.top or self).array(table))
        if index >= count:
            raise LoadError(f"{self.at(key)} is {index}, but there are {count} {table}.")
        return index

    def indices(self, key: str, table: str) -> list[int]:
        count = len((self.top or self).array(table))
        indices = []
        for value in self.array(key):
            index = _whole(value)
            if index is None or index >= count:
                found = f"{self.at(key)} holds {_brief(value)}"
                raise LoadError(f"{found}, expected the index of one of the {count} {table}.")
            indices.append(index)
        return indices

    def follow(self, key: str, table: str, owner: "Entry | None" = None) -> "Entry":
        return (owner or self.top or self).item(table, self.index(key, table, owner))


def _whole(value: Any) -> int | None:
    return int(value) if _is_number(value) and 0 <= value < 2**53 and value % 1 == 0 else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < limits.MAGNITUDE


def _brief(value: Any) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list) and any(isinstance(inner, list | dict) for inner in value):
        return "a nested array"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."

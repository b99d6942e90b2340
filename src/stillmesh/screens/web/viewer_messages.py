"""Checking what a viewer says. Nothing from a page is believed before it has passed here."""

import json
from typing import Any

from stillmesh.errors import Error
from stillmesh.packet.layout import VERSION
from stillmesh.screens.input import KEY_NAMES

LONGEST_MESSAGE = 64 << 10

# A field is a type, a set of strings, the least and most of an integer or of any number, or a list
# of such rules. A control's value may be anything here, since only the control can judge it.
_COUNT, _PIXELS, _LENGTH, _NOTCHES = (0, 2**53), (1, 1 << 16), (-1e6, 1e6), (-1e4, 1e4)
_POINT = [(-1e30, 1e30)] * 3
_FIELDS: dict[str, dict[str, Any]] = {
    "hello": {
        "version": _COUNT,
        "start": _COUNT,
        "max_size": (2048, 1 << 20),
        "max_samples": (1, 1024),
        "software": bool,
    },
    "size": {"width": _PIXELS, "height": _PIXELS, "scale": (0.05, 20.0)},
    "done": {"serial": _COUNT, "gpu_ms": (-1.0, 1e14)},
    "shown": {"serial": _COUNT},
    "report": {"epoch": _COUNT, "group": _COUNT, "error": str},
    "lost": {},
    "failed": {"message": str},
    "key": {"name": KEY_NAMES, "down": bool},
    "move": {"x": _LENGTH, "y": _LENGTH, "dx": _LENGTH, "dy": _LENGTH},
    "lock": {"held": bool},
    "wheel": {"notches": _NOTCHES},
    "turn": {"dx": _LENGTH, "dy": _LENGTH},
    "pan": {"dx": _LENGTH, "dy": _LENGTH},
    "zoom": {"notches": _NOTCHES},
    "fit": {},
    "restore": {"position": _POINT, "target": _POINT, "height": (0.0, 1e30)},
    "click": {"x": _LENGTH, "y": _LENGTH, "double": bool},
    "edit": {"control": _COUNT, "value": Any, "serial": _COUNT},
    "grab": {"control": _COUNT, "handle": str, "x": _LENGTH, "y": _LENGTH},
    "drag": {"x": _LENGTH, "y": _LENGTH},
}


class BadMessage(Error):
    """The viewer is to be dropped. The text is for its page, and quotes nothing that it sent."""


def read_message(text: object) -> tuple[str, dict[str, Any]]:
    """The type of a message and its fields."""
    if not isinstance(text, str) or len(text) > LONGEST_MESSAGE:
        raise BadMessage(f"A viewer's message must be text of at most {LONGEST_MESSAGE} bytes.")
    try:
        fields = json.loads(text)
        kind = fields.pop("type")
        rules = _FIELDS[kind]
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        raise BadMessage("The program did not understand this page. Reload it.") from None
    if kind == "hello" and fields.get("version") != VERSION:
        raise BadMessage("This page is from another version of stillmesh. Reload it.")
    if fields.keys() != rules.keys() or not all(_fits(fields[n], rules[n]) for n in rules):
        raise BadMessage(f"This page sent a malformed {kind} message. Reload it.")
    return kind, fields


def _fits(value: Any, rule: Any) -> bool:
    if rule is Any:
        return True
    if isinstance(rule, list):
        return type(value) is list and len(value) == len(rule) and all(map(_fits, value, rule))
    if isinstance(rule, tuple):
        return type(value) in (int, type(rule[0])) and bool(rule[0] <= value <= rule[1])
    return type(value) is rule if isinstance(rule, type) else type(value) is str and value in rule

"""GLSL bodies for both hosts. A host puts only its version and precision lines in front."""

import re
from collections.abc import Container
from functools import cache
from importlib.resources import files

from stillmesh.packet import layout

_INCLUDE = re.compile(r'#include "(.+)"$', re.MULTILINE)
_INCLUDE_IF = re.compile(r'#include "(.+)" if (\w+)$', re.MULTILINE)


def source(name: str, defined: Container[str] = ()) -> str:
    """A shader file with its `#include "file"` lines resolved and its comments dropped.

    `#include "file" if NAME` is left out unless NAME is in `defined`, so that a program is not sent
    the text of features that it lacks.
    """
    return _INCLUDE_IF.sub(
        lambda match: source(match[1], defined) if match[2] in defined else "", _text(name)
    )


@cache
def _text(name: str) -> str:
    if name == "layout":
        return _layout()
    if name.startswith("layout/"):
        block = name.removeprefix("layout/")
        return _block(block, layout.OPTIONAL_BLOCKS[block])
    text = re.sub(r"\s*//.*", "", files(__name__).joinpath(name).read_text("utf-8"))
    return _INCLUDE.sub(lambda match: _text(match[1]), text)


def _layout() -> str:
    lines = [
        f"#define SM_AT_{attribute.name.upper()} layout(location = {location})"
        for location, attribute in enumerate(layout.ATTRIBUTES)
    ]
    return "\n".join([*lines, *(_block(*each) for each in layout.BLOCKS.items())])


def _block(block: str, members: dict[str, int]) -> str:
    fields = (f"vec4 sm_{name}{f'[{n}]' if n > 1 else ''};" for name, n in members.items())
    return f"layout(std140) uniform sm_{block} {{ {' '.join(fields)} }};"

"""GLSL bodies for both hosts. A host puts only its version and precision lines in front."""

import re
from functools import cache
from importlib.resources import files

from stillmesh.packet import layout


@cache
def source(name: str) -> str:
    """A shader file with its `#include "file"` lines resolved and its comments dropped."""
    if name == "layout":
        return _layout()
    text = re.sub(r"\s*//.*", "", files(__name__).joinpath(name).read_text("utf-8"))
    return re.sub(r'#include "(.+)"', lambda match: source(match[1]), text)


def _layout() -> str:
    lines = [
        f"#define SM_AT_{attribute.name.upper()} layout(location = {location})"
        for location, attribute in enumerate(layout.ATTRIBUTES)
    ]
    for block, members in layout.BLOCKS.items():
        fields = (f"vec4 sm_{name}{f'[{n}]' if n > 1 else ''};" for name, n in members.items())
        lines.append(f"layout(std140) uniform sm_{block} {{ {' '.join(fields)} }};")
    return "\n".join(lines)

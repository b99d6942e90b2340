"""Splicing a user's hook into the surface shader.

Uniforms become ordinary globals that are filled from one block. So hosts know nothing of them, and
the last good program still reads the right values while a newer source is failing.
"""

import re
from collections.abc import Iterator

from stillmesh.world.materials.shader_files import blank, without_comments
from stillmesh.world.materials.snapshot import MaterialSnapshot

_STAGES = ("vertex", "fragment")
_OWN_LINES_FROM = 100_000
_UNIFORM = re.compile(r"\buniform\s+(?:(?:high|medium|low)p\s+)?(\w+)\s+([^;{]+);")
_DECLARATOR = re.compile(r"(?:^|,)\s*([A-Za-z_]\w*)\s*(\[[^\]]*\])?\s*(=?)")
# Mesa writes "1:5(3):", ANGLE and Apple "1:5:", and NVIDIA "1(5) :".
_PLACE = re.compile(r"(?m)^((?:ERROR|WARNING): )?(\d)(?::(\d+)(?:\(\d+\))?|\((\d+)\) ?):")


def interface_of(material: MaterialSnapshot) -> tuple[object, ...]:
    """All that a program's text takes from a material's uniforms."""
    return *((name, value.shape) for name, value in material.values.items()), *material.samplers


def hook_source(source: str, stage: str, material: MaterialSnapshot) -> str:
    if not source:
        return ""
    declared: dict[str, tuple[str, bool]] = {}
    loads = []

    def demote(match: re.Match[str]) -> str:
        if match[1].startswith("sampler"):
            return blank(match[0])
        for name, brackets, assigned in _DECLARATOR.findall(match[2]):
            declared[name] = match[1], bool(brackets)
            if name not in material.values and not brackets and not assigned:
                loads.append(f"{name} = {match[1]}(0);")
        return match[0].replace("uniform", "", 1)

    body = _UNIFORM.sub(demote, without_comments(source))
    body = re.sub(r"(?m)^[ \t]*#version.*", "", body)  # each host has its own
    head = []
    start = 0
    for name, (shape, _) in material.values.items():
        rows = shape[0] if len(shape) == 2 else 1
        kind, is_array = declared.get(name) or _natural_type(shape)
        if name not in declared:
            head.append(f"{kind} {name}{f'[{rows}]' if is_array else ''};")
        loads += _loads(name, kind, is_array, start, rows)
        start += rows
    if start:
        head.append(f"layout(std140) uniform sm_Custom {{ vec4 sm_values[{start}]; }};")
    for unit, name in enumerate(material.samplers):
        head += f"uniform sampler2D sm_custom{unit};", f"#define {name} sm_custom{unit}"
    return "\n".join(
        [
            *head,
            f"#line 1 {_STAGES.index(stage) + 1}",
            body,
            f"#line {_OWN_LINES_FROM} 0",
            *(f"#undef {name}" for name in material.samplers),
            f"void sm_load_uniforms() {{ {' '.join(loads)} }}",
        ]
    )


def _natural_type(shape: tuple[int, ...]) -> tuple[str, bool]:
    if len(shape) == 2 and shape[0] == shape[1] > 1:
        return f"mat{shape[0]}", False
    width = shape[-1] if shape else 1
    return "float" if width == 1 else f"vec{width}", len(shape) == 2


def _loads(name: str, kind: str, is_array: bool, start: int, rows: int) -> Iterator[str]:
    if is_array:
        loop = f"for (int sm_k = 0; sm_k < min({name}.length(), {rows}); sm_k++)"
        yield f"{loop} {name}[sm_k] = {kind}(sm_values[{start} + sm_k]);"
    elif kind.startswith("mat"):
        vectors = ", ".join(f"vec{rows}(sm_values[{start + row}])" for row in range(rows))
        yield f"{name} = transpose({kind}({vectors}));"
    else:
        yield f"{name} = {kind}(sm_values[{start}]);"


def readable_log(log: str) -> str:
    """A compiler's log with its places written as "fragment line 3:"."""

    def place(match: re.Match[str]) -> str:
        line = int(match[3] or match[4])
        if line >= _OWN_LINES_FROM:
            return f"{match[1] or ''}after the hook:"
        stage = {"1": "vertex ", "2": "fragment "}.get(match[2], "")
        return f"{match[1] or ''}{stage}line {line}:"

    return _PLACE.sub(place, log.replace("\0", "")).strip()

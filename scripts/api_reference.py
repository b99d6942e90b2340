"""Write docs/api.md from the docstrings, and tests/public_api.txt from the signatures."""

import dataclasses
import inspect
import re
from pathlib import Path

import stillmesh as sm
from stillmesh.screens.controls.ui import Ui
from stillmesh.world.materials.texture import TextureData
from stillmesh.world.meshes.mesh_data import MeshData
from stillmesh.world.models.clips import Animation

ROOT = Path(__file__).parents[1]
# Classes that programs meet, but that are not in `__all__`.
RETURNED = [Animation, MeshData, TextureData, Ui]
# Classes in `__all__` that only stillmesh makes. Their constructors are not public.
NEVER_MADE = (sm.Device, sm.Geometry, sm.Handle, sm.Hit, sm.Image, sm.ManyHandle, sm.Pose)
NEVER_MADE += (sm.Images, sm.Scan, sm.Stats, sm.Tick)
# What `Lines` and `Points` inherit from `Mesh`, but which means nothing for them.
OF_TRIANGLES = {key for key, member in vars(sm.Mesh).items() if isinstance(member, classmethod)}
OF_TRIANGLES |= {"triangle_count", "uvs"}
HEAD = """# API reference

Made from the docstrings by `scripts/api_reference.py`. Everything is `stillmesh.<name>`, except the
last few classes, which are only ever returned. A wrong argument raises `ValueError` or `TypeError`;
every other error derives from `Error`.
"""


class Shown(str):
    __repr__ = str.__str__


def signature(function):
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        if dataclasses.is_dataclass(default):
            plain = type(default).__name__ != "Sun"
            default = Shown(f"{type(default).__name__}({'' if plain else '...'})")
        elif default is Ellipsis or type(default) is object:
            default = Shown("...")
        if parameter.name != "self" and not parameter.name.startswith("_"):
            parameters.append(parameter.replace(default=default, annotation=parameter.empty))
    return str(inspect.Signature(parameters))


def is_ours(owner):
    return owner.__module__.startswith("stillmesh")


def members(owner):
    """The (heading, docstring) of a public thing, then of each of its members."""
    name = owner.__name__
    if inspect.isfunction(owner):
        yield name + signature(owner), inspect.getdoc(owner)
        return
    made = not issubclass(owner, (Exception, *RETURNED, *NEVER_MADE))
    yield name + (signature(owner) if made else ""), inspect.getdoc(owner)
    bases = filter(is_ours, owner.__mro__)
    for key in dict.fromkeys(key for base in bases for key in vars(base) if key[0] != "_"):
        if owner in (sm.Lines, sm.Points) and key in OF_TRIANGLES:
            continue
        member = getattr(owner, key)
        if isinstance(member, property) or type(member).__name__ == "cached_property":
            yield f"{name}.{key}", inspect.getdoc(member)
        elif inspect.isroutine(member):
            yield f"{name}.{key}{signature(member)}", inspect.getdoc(member)


def fields(owner):
    names = getattr(owner, "__annotations__", {}) if inspect.isclass(owner) else {}
    return [f"{owner.__name__}.{name}" for name in names if name[0] != "_"]


def markdown(docstring):
    text = re.sub(r"\n {8}", " ", docstring or "")
    text = re.sub(r"(?m)^ {4}(\w+): ", r"- `\1`: ", text)
    return re.sub(r"(?m)^(Args|Attributes):\n", "", text).replace("Returns:\n    ", "Returns: ")


def public_things():
    return [getattr(sm, name) for name in sm.__all__ if name != "UNLIT"] + RETURNED


def reference():
    parts = [HEAD, "## UNLIT\n\nThe `Lighting` that shows every surface's base colour.\n"]
    for owner in public_things():
        (heading, text), *rest = members(owner)
        call = f"`{heading}`\n\n" if "(" in heading else ""
        parts.append(f"## {owner.__name__}\n\n{call}{markdown(text)}\n")
        parts += [f"#### `{heading}`\n\n{markdown(text)}\n" for heading, text in rest]
    return "\n".join(parts)


def pins():
    lines = ["UNLIT"]
    for owner in public_things():
        lines += [heading for heading, _ in members(owner)] + fields(owner)
    return "\n".join(sorted(set(lines))) + "\n"


if __name__ == "__main__":
    (ROOT / "docs/api.md").write_text(reference(), "utf-8")
    (ROOT / "tests/public_api.txt").write_text(pins(), "utf-8")

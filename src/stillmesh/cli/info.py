"""Say what is in model files: size, meshes, clips, joints, cameras and lights."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path

import stillmesh as sm
from stillmesh.cli.console import MISTAKES, announce, complain, explain
from stillmesh.cli.options import MODEL_HELP, add_root

_MOST_NODES_LISTED = 12


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=MODEL_HELP)
    add_root(parser)


def run(arguments: Namespace) -> int:
    failures = 0
    for path in arguments.files:
        try:
            facts = list(_facts(sm.load(path, root=arguments.root)))
        except MISTAKES as error:
            complain(explain(error))
            failures += 1
            continue
        announce(str(path))
        for label, value in facts:
            announce(f"  {label:<10} {value}")
    return 1 if failures else 0


def _facts(model: sm.Model) -> Iterator[tuple[str, str]]:
    meshes, (low, high) = model.meshes, model.bounds
    materials = {mesh.material for mesh in meshes}
    values = (getattr(material, f.name) for material in materials for f in fields(sm.Material))
    counts = {
        "triangles": model.triangle_count,
        "lines": sum(len(mesh.indices) for mesh in meshes if mesh.indices.shape[1] == 2),
        "points": sum(len(mesh.indices) for mesh in meshes if mesh.indices.shape[1] == 1),
        "vertices": sum(len(mesh.positions) for mesh in meshes),
        "meshes": len(meshes),
        "materials": len(materials),
        "textures": len({value for value in values if isinstance(value, sm.Texture)}),
    }
    yield from ((name, f"{n:,}") for name, n in counts.items() if n or name == "triangles")
    yield "size", _numbers(high - low, " x ")
    yield "bounds", f"({_numbers(low)}) to ({_numbers(high)})"
    for number, clip in enumerate(model.animations):
        yield f"clip {number}", f"{clip.name or '(no name)'}, {clip.duration:.3g} s"
    for number, camera in enumerate(model.cameras):
        lens = "orthographic" if camera.height else f"{camera.fov:.3g} degrees"
        yield f"camera {number}", f"at ({_numbers(camera.position)}), {lens}"
    for name in model.variants:
        yield "variant", name
    if lights := Counter(type(light).__name__ for light in model.lights):
        yield "lights", ", ".join(f"{n} {kind}" for kind, n in lights.items())
    for name, limits in model.joints.items():
        yield "joint", f"{name}, {_numbers(limits, ' to ')}"
    if names := list(model.nodes):
        more = len(names) - _MOST_NODES_LISTED
        yield "nodes", ", ".join(names[:_MOST_NODES_LISTED]) + f" and {more:,} more" * (more > 0)


def _numbers(values: Iterable[float], between: str = ", ") -> str:
    return between.join(f"{value + 0:.6g}" for value in values)

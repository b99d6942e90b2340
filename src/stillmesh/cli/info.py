"""Say what is in model files: size, meshes, clips, joints, cameras and lights."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path

import stillmesh as sm
from stillmesh.cli.console import USER_ERRORS, explain, print_error, print_line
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
        except USER_ERRORS as error:
            print_error(explain(error))
            failures += 1
            continue
        print_line(str(path))
        for label, value in facts:
            print_line(f"  {label:<10} {value}")
    return 1 if failures else 0


def _facts(model: sm.Model) -> Iterator[tuple[str, str]]:
    meshes, (low, high) = model.meshes, model.bounds
    materials = {mesh.material for mesh in meshes}
    values = (getattr(material, f.name) for material in materials for f in fields(sm.Material))
    counts = {
        "triangles": model.triangle_count,
        "lines": sum(len(mesh.indices) for mesh in meshes if mesh.topology == "lines"),
        "points": sum(len(mesh.indices) for mesh in meshes if mesh.topology == "points"),
        "vertices": sum(len(mesh.positions) for mesh in meshes),
        "meshes": len(meshes),
        "materials": len(materials),
        "textures": len({value for value in values if isinstance(value, sm.Texture)}),
    }
    yield from ((name, f"{n:,}") for name, n in counts.items() if n or name == "triangles")
    yield "size", _numbers(high - low, " x ")
    yield "bounds", f"({_place(low)}) to ({_place(high)})"
    for number, clip in enumerate(model.animations):
        yield f"clip {number}", f"{clip.name or '(no name)'}, {clip.duration:.3g} s"
    for number, camera in enumerate(model.cameras):
        lens = "orthographic" if camera.height else f"{camera.fov:.3g} degrees"
        yield f"camera {number}", f"at ({_place(camera.position)}), {lens}"
    for name in model.variants:
        yield "variant", name
    if lights := Counter(type(light).__name__ for light in model.lights):
        yield "lights", ", ".join(f"{n} {kind}" for kind, n in lights.items())
    for name, limits in model.joints.items():
        yield "joint", f"{name}, {_numbers(limits, ' to ')}"
    if model.joints:  # all of them, since a camera or an id may go on any
        yield "links", ", ".join(model.links)
    elif names := list(model.nodes):
        more = len(names) - _MOST_NODES_LISTED
        yield "nodes", ", ".join(names[:_MOST_NODES_LISTED]) + f" and {more:,} more" * (more > 0)


def _place(values: Iterable[float]) -> str:
    """Coordinates to six digits, or to three decimals where that is more, as on a map grid."""
    return ", ".join(f"{x:.3f}" if 1e3 <= abs(x) < 1e12 else _numbers([x]) for x in values)


def _numbers(values: Iterable[float], between: str = ", ") -> str:
    return between.join(f"{value + 0:.6g}" for value in values)

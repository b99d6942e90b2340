"""Who takes part, and in which scenes."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.scenes import FIELDS, MAIN, SCENES, STATIC_PARTS
from benchmarks.scenes.fields import World, wide_forest


@dataclass(frozen=True)
class Entry:
    name: str
    source: str  # module:class in benchmarks.contestants
    kind: str  # "ours", "reference", "natural" or "expert"
    scenes: tuple[str, ...] = tuple(MAIN)
    world: Callable[[], World] | None = None  # in place of the scene's own
    environment: tuple[tuple[str, str], ...] = ()
    compared_with: str = "opengl"
    survives_noop: bool = True
    needs_display: bool = False
    usually_isolated: bool = True  # own cost takes a second set-up, so by default not everyone's


def both_ways(peer, **options):
    return [
        Entry(f"{peer}-expert", f"with_{peer}:Expert", "expert", usually_isolated=False, **options),
        Entry(f"{peer}-natural", f"with_{peer}:Natural", "natural", **options),
    ]


ROSTER = [
    Entry("stillmesh", "with_stillmesh:Plain", "ours", tuple(SCENES)),
    Entry(
        "stillmesh-gpu", "with_stillmesh:Plain", "ours", environment=(("STILLMESH_PROFILE", "gpu"),)
    ),
    Entry(
        "stillmesh-immediate",
        "with_stillmesh:Immediate",
        "ours",
        ("small", "static", *STATIC_PARTS),
        compared_with="stillmesh",
    ),
    Entry(
        "stillmesh-lod",
        "with_stillmesh:AutoLod",
        "ours",
        ("static",),
        compared_with="stillmesh",
        usually_isolated=False,
    ),
    Entry(
        "stillmesh-10x",
        "with_stillmesh:Plain",
        "ours",
        ("forest",),
        world=wide_forest,
        usually_isolated=False,
    ),
    Entry("stillmesh-webgl", "with_stillmesh_webgl:WebGl", "ours", usually_isolated=False),
    Entry("opengl", "opengl:HandWritten", "reference"),
    *both_ways("raylib", needs_display=True),
    *both_ways("panda3d"),
    *both_ways("three"),
    *both_ways("vtk", scenes=(*FIELDS, "sandbox")),
    # wgpu finds no usable device under GALLIUM_NOOP.
    *both_ways("pygfx", scenes=(*FIELDS, "sandbox"), survives_noop=False),
]


def named(word):
    """The entry of this name; failing that, all of a peer ("raylib") or of a kind ("expert")."""
    exact = [entry for entry in ROSTER if entry.name == word]
    return exact or [entry for entry in ROSTER if word in (entry.kind, entry.name.split("-")[0])]

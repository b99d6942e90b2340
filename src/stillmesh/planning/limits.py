"""How much one screen may hold and draw."""

from dataclasses import dataclass, fields

from stillmesh.core.checks import as_count, store
from stillmesh.errors import LimitError


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """Past `meshes` or `resident_bytes`, a screen evicts what it drew least recently.

    A single frame that cannot fit raises `LimitError` before anything changes.

    Attributes:
        meshes: Distinct geometries held at once.
        resident_bytes: Geometry, textures and scenes' placements held at once.
        instances: In one frame, before culling. Each part of a model counts.
    """

    meshes: int = 1 << 20
    resident_bytes: int = 2 << 30
    instances: int = 1 << 24

    def __post_init__(self) -> None:
        store(self, **{f.name: as_count(getattr(self, f.name), f.name, 0) for f in fields(self)})


def require_within(limits: Limits, name: str, needed: int) -> None:
    if needed > (limit := getattr(limits, name)):
        raise LimitError(
            f"The frame needs {needed:,} {name.replace('_', ' ')}, and the limit is {limit:,}. "
            f"Draw less, or open the screen with limits=sm.Limits({name}={needed})."
        )

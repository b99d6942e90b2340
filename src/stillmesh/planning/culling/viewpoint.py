"""All that decides what a pass sees, besides what is drawn."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from stillmesh.recording.culling import Culling
from stillmesh.recording.cuts import Cuts
from stillmesh.world.camera import Camera

if TYPE_CHECKING:
    from stillmesh.planning.lights.lamps import Lamps


class Sunlight(NamedTuple):
    """What the fit of shadows takes from a pass's lighting."""

    direction: Any
    atlas: int
    fog_end: float | None
    around: Camera | None = None  # one that sees in many directions, of which the view is a face


class Viewpoint(NamedTuple):
    """All that a `Visibility` depends on, besides what is drawn."""

    camera: Camera  # first, so that the rest can be compared without it
    size: tuple[int, int]
    scale: float
    culling: Culling
    steerable: bool
    longest_list: int
    sunlight: Sunlight | None
    is_remote: bool  # whether lists are sent over a wire, or stored
    drawing: Hashable  # what else decides the batches
    cuts: Cuts = ()
    lamps: "Lamps | None" = None
    reach: tuple[float, float] | None = None  # the distances from the eye between which it draws
    borrows_shadows: bool = False

    def with_borrowed_shadows(self) -> "Viewpoint":
        return self._replace(sunlight=None, lamps=None, borrows_shadows=True)

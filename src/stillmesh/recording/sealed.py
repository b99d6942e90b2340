"""A frame as screens get it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, TypeAlias

from stillmesh.core.color import Rgba
from stillmesh.recording.culling import Culling
from stillmesh.recording.cuts import Cuts
from stillmesh.recording.overlay import Overlay
from stillmesh.recording.passes import RecordedPass
from stillmesh.world.materials.texture import TextureSnapshot

if TYPE_CHECKING:
    from stillmesh.world.environments.environment import Environment

Transparency = Literal["sorted", "recorded", "exact"]
Scenery: TypeAlias = "Environment | TextureSnapshot"


@dataclass(frozen=True, slots=True)
class Recording:
    """Immutable, so any thread may plan it while the frame it came from is drawn into further."""

    passes: tuple[RecordedPass, ...]  # at least one
    overlays: tuple[Overlay, ...]
    background: Rgba
    culling: Culling
    transparency: Transparency
    cuts: Cuts = ()
    scenery: "Scenery | None" = None  # drawn over `background`, which is as opaque as it is

    def in_view(self, view: int) -> "Recording":
        """The frame as one view of a batch sees it. Every other screen sees view 0."""
        passes = tuple(each._replace(calls=each.calls.in_view(view)) for each in self.passes)
        return replace(self, passes=passes)

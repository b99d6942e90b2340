"""A frame as screens get it."""

from dataclasses import dataclass
from typing import Literal

from stillmesh.core.color import Rgba
from stillmesh.recording.culling import Culling
from stillmesh.recording.overlay import Overlay
from stillmesh.recording.passes import RecordedPass

Transparency = Literal["sorted", "recorded"]


@dataclass(frozen=True, slots=True)
class Recording:
    """Immutable, so any thread may plan it while the frame it came from is drawn into further."""

    passes: tuple[RecordedPass, ...]  # at least one
    overlays: tuple[Overlay, ...]
    background: Rgba
    culling: Culling
    transparency: Transparency

"""What a frame may leave undrawn."""

from dataclasses import dataclass

from stillmesh.core.checks import as_positive, store, store_flags


@dataclass(frozen=True, slots=True, kw_only=True)
class Culling:
    """How unseen objects are skipped. Only `max_distance` changes the picture.

    Attributes:
        frustum: Skip what is outside the view.
        occlusion: Skip what is hidden behind other things, where that pays.
        max_distance: Skip objects whose bounds are all farther than this from the camera.
    """

    frustum: bool = True
    occlusion: bool = True
    max_distance: float | None = None

    def __post_init__(self) -> None:
        store_flags(self, "frustum", "occlusion")
        if self.max_distance is not None:
            store(self, max_distance=as_positive(self.max_distance, "max_distance"))

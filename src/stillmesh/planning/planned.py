"""What planning leaves for a screen to read."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.view import View
from stillmesh.planning.output import Targets
from stillmesh.planning.stats import Stats
from stillmesh.recording.regions import CameraRegion

if TYPE_CHECKING:
    from stillmesh.planning.lenses.subviews import SeparatePass
    from stillmesh.planning.tiling.layout import Tiling


@dataclass(slots=True)
class Planned:
    """What a screen needs to know of a frame whose packets are made."""

    stats: Stats
    picture: int  # the target that holds the colour image
    sensors: int  # the one with ids, depth and normals; 0 if not asked for
    view: View | None = None  # of the first pass that draws anything
    content: Array | None = None  # the (6,) box around what that pass draws
    tiling: "Tiling | None" = None  # where each view lies, if it was a group of them
    separate: "list[SeparatePass] | None" = None  # if its passes were drawn apart
    regions: tuple[CameraRegion, ...] = ()  # of each pass, if sensors were asked for

    def attachment(self, image: str) -> tuple[int, int]:
        return Targets(self.picture, self.sensors).attachment(image)

    def images(
        self, read: Callable[[int, int], Array], size: tuple[int, int], names: Collection[str]
    ) -> dict[str, Array]:
        """Some of the arrays of an `Image`, by name. `read` gives an attachment, bottom up."""

        def top_down(targets: Targets, name: str) -> Array:
            channels = {"ids": 0, "depth": 0, "normals": slice(3)}.get(name, slice(4))
            return np.ascontiguousarray(read(*targets.attachment(name))[::-1, :, channels])  # type: ignore[index]

        own = Targets(self.picture, self.sensors)
        if self.separate is None:
            return {name: top_down(own, name) for name in names}
        from stillmesh.planning.lenses.reading import read_passes

        images = read_passes(self.separate, size, {*names} - {"color"}, top_down)
        return {**images, "color": top_down(own, "color")} if "color" in names else images

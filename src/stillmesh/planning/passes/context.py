"""One `begin_pass` of a frame, as every render pass sees it: a view and what lies before it."""

from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import union
from stillmesh.planning.culling.frustum import Region, Selection, select
from stillmesh.planning.culling.levels import choose_levels
from stillmesh.planning.culling.view import View
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.residency.gpu_instances import GpuInstances
from stillmesh.recording.culling import Culling
from stillmesh.recording.passes import RecordedPass
from stillmesh.world.camera import Camera
from stillmesh.world.instances.item_table import SHADOW_ONLY


class Quality(NamedTuple):
    shadow_atlas: int
    shadow_taps: int  # along each axis
    lights_per_cell: int


_QUALITIES = {
    "low": Quality(1024, 1, 4),
    "medium": Quality(2048, 2, 64),
    "high": Quality(4096, 3, 512),
}
_LONGEST_LIST = {Delivery.DIRECT: 4096, Delivery.WIRE: 768, Delivery.REPLAY: 768}
_NO_CULLING = Culling(frustum=False, occlusion=False)


class PassContext:
    """The camera, lighting and sources of one recorded pass. It writes no commands."""

    def __init__(
        self,
        output: Output,
        culling: Culling,
        number: int,
        recorded: RecordedPass,
        camera: Camera,
        all_gpu_instances: list[GpuInstances],
    ) -> None:
        self._longest_list = _LONGEST_LIST[output.delivery]
        self.number, self.camera, self.lighting = number, camera, recorded.lighting
        self.quality = _QUALITIES[recorded.lighting.quality]
        self.steerable = output.steerable and number == 0
        self.culling = _NO_CULLING if self.steerable else culling
        self.area = _area(recorded, output)
        self.view = View.of(camera, self.area[2:], output.scale)
        self.all_gpu_instances = {
            h.source: h for h in all_gpu_instances if h.source.box is not None
        }
        self.storage = {
            source: gpu_instances.storage
            for source, gpu_instances in self.all_gpu_instances.items()
        }
        boxes = [source.box for source in self.all_gpu_instances]
        self.content = union(np.array(boxes).T) if len(boxes) > 1 else next(iter(boxes), None)
        self.view.fit_depth(camera, self.content, self._boxes_within)
        for gpu_instances in self.all_gpu_instances.values():
            gpu_instances.upload_table(far=bool(self.view.origin.any()))

    def select(self, view: View, *, margin: float = 0.0) -> list[Selection]:
        """What `view` sees, at the levels of detail that the pass's own camera asks for."""
        planes = view.planes(margin) if self.culling.frustum else None
        region = Region(planes, self.view.eye, self.culling.max_distance, self._longest_list)
        found = []
        for source, gpu_instances in self.all_gpu_instances.items():
            for selection in select(source, region):
                if not self.steerable:
                    selection, levels = choose_levels(selection, self.view, gpu_instances.levels)
                    if view is self.view and levels is not None:
                        gpu_instances.levels = levels
                found.append(selection)
        return found

    def visible(self) -> tuple[list[Selection], int]:
        """What the camera may see, and how many instances it certainly does not."""
        sources = self.all_gpu_instances
        margin = 1 + max((source.items.widest_stroke for source in sources), default=0)
        found = self.select(self.view, margin=margin)
        culled = sum(s.count for s in sources) - sum(s.instances for s in found)
        return with_traits(found, unwanted=SHADOW_ONLY), culled

    def _boxes_within(self, reach: float) -> Array:
        found = [source.boxes_within(self.view.eye, reach) for source in self.all_gpu_instances]
        return np.concatenate([np.zeros((6, 0)), *found], axis=1)


def with_traits(found: list[Selection], wanted: int = 0, unwanted: int = 0) -> list[Selection]:
    """The entries that have a geometry, all `wanted` traits and no `unwanted` one."""
    kept = []
    for selection in found:
        items = selection.source.items
        if wanted or items.any_traits & unwanted or items.any_empty:
            fits = (items.traits & (wanted | unwanted) == wanted) & (items.geometry != 0)
            selection = selection.where(fits[selection.leaf])
        kept.append(selection)
    return kept


def _area(recorded: RecordedPass, output: Output) -> tuple[int, int, int, int]:
    """A pass's viewport in pixels, from the bottom left."""
    if recorded.viewport is None:
        return 0, 0, *output.size
    x, y, width, height = recorded.viewport
    left, top, right, bottom = (round(v * output.scale) for v in (x, y, x + width, y + height))
    return left, output.size[1] - bottom, max(1, right - left), max(1, bottom - top)

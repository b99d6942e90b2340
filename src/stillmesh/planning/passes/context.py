"""What every step of one 3D pass shares: its view and its sources."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import union
from stillmesh.packet.layout import MAIN_CAMERA_ID
from stillmesh.planning.batching.batch import Batch
from stillmesh.planning.culling.frustum import Region, Selection, select
from stillmesh.planning.culling.levels import choose_levels
from stillmesh.planning.culling.view import View
from stillmesh.planning.encoding import blocks
from stillmesh.planning.encoding.encoder import Encoder
from stillmesh.planning.encoding.variants import PassFeatures
from stillmesh.planning.output import Delivery, Output
from stillmesh.planning.residency.channel import Block
from stillmesh.planning.residency.gpu_instances import GpuInstances
from stillmesh.recording.culling import Culling
from stillmesh.recording.passes import RecordedPass
from stillmesh.world.camera import Camera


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
    def __init__(
        self,
        encoder: Encoder,
        output: Output,
        culling: Culling,
        number: int,
        recorded: RecordedPass,
        camera: Camera,
        all_gpu_instances: list[GpuInstances],
    ) -> None:
        self.encoder, self.transient, self.output = encoder, encoder.residency.transient, output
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
        longest = _LONGEST_LIST[self.output.delivery]
        region = Region(planes, self.view.eye, self.culling.max_distance, longest)
        found = []
        for source, gpu_instances in self.all_gpu_instances.items():
            for selection in select(source, region):
                if not self.steerable:
                    selection, levels = choose_levels(selection, self.view, gpu_instances.levels)
                    if view is self.view and levels is not None:
                        gpu_instances.levels = levels
                found.append(selection)
        return found

    def bind_camera(self) -> None:
        data = blocks.camera_block(self.view)
        if self.number:
            self.encoder.upload_block("Camera", self.number, data)
        else:  # always sent, since a player may have steered it
            self.encoder.bind_block(
                "Camera", Block(self.encoder.channel, MAIN_CAMERA_ID).upload(data)
            )

    def draw(
        self, batches: list[Batch], view: View, features: PassFeatures, role: Hashable
    ) -> None:
        self.encoder.draw(batches, self.all_gpu_instances, view, features, (role, self.number))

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

"""Rendering a batch of views into arrays: in tiles where they can be, and else one by one."""

import threading
from collections.abc import Iterator
from dataclasses import fields
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import LimitError
from stillmesh.planning.limits import Limits, require_within
from stillmesh.planning.output import Output
from stillmesh.planning.planned import Planned
from stillmesh.planning.stats import Stats
from stillmesh.planning.tiling.layout import TooManyTiles
from stillmesh.planning.tiling.splitting import TileGroup, split
from stillmesh.recording.sealed import Recording
from stillmesh.recording.views.batch import ViewBatch
from stillmesh.recording.views.flattening import count_triangles
from stillmesh.screens.alpha import straighten_alpha
from stillmesh.screens.images import Images, TileCamera, arrays_of, regions_of
from stillmesh.screens.native.workers import Workers, usable_contexts

if TYPE_CHECKING:
    from stillmesh.hosts.gl.host import Host
    from stillmesh.screens.native.renderer import Renderer

# A further context compiles and uploads everything again, so it must have this much to do.
_FEWEST_VIEWS_TO_SHARE, _FEWEST_TRIANGLES_TO_SHARE = 16, 400_000
_MOST_TRIANGLES_TO_COPY = 2_000_000
# Filling pixels on the driver's own threads takes half of the cores, unless the triangles are this
# dense, or those threads wait while this many pixels are read back.
_DENSE_TRIANGLES_A_PIXEL, _SLOW_TO_READ = 4, 1 << 21
_NOT_SUMMED = ("gpu_ms", "resident_meshes", "resident_bytes")
# Further contexts only repeat these.
_OF_ONE_CONTEXT = (*_NOT_SUMMED, "mesh_uploads", "geometry_bytes", "texture_bytes")


class BatchRun:
    """One call of `render_many`."""

    def __init__(
        self, renderer: "Renderer", batch: ViewBatch, output: Output, limits: Limits, images: Images
    ) -> None:
        self._renderer = renderer
        self._batch, self._output, self._limits = batch, output, limits
        self._arrays, self._stats = arrays_of(images), images.stats
        self._regions = regions_of(images)
        self._counting = threading.Lock()

    def render(self, workers: Workers) -> None:
        capabilities = self._renderer.host.capabilities
        contexts = _contexts_for(self._batch, self._output.size) if capabilities.software else 1
        jobs = split(self._batch, self._output, capabilities, self._limits, contexts)
        if "flow" in self._arrays:  # each view is compared with a frame of its own
            jobs = iter([np.arange(self._batch.count)])
        workers.share(self._renderer, contexts, _singly(jobs), self._render)

    def _render(self, renderer: "Renderer", job: TileGroup | int) -> None:
        if isinstance(job, int):
            return self._render_alone(renderer, job)
        try:
            return self._render_tiles(renderer, job)
        except TooManyTiles as refusal:
            most = refusal.most
        except LimitError:  # what each view sees may still fit
            most = 1
        for piece in _singly(job.pieces(most)):
            self._render(renderer, piece)

    def _render_tiles(self, renderer: "Renderer", group: TileGroup) -> None:
        def read(host: "Host", planned: Planned) -> Stats:
            assert planned.tiling
            for name, array in self._arrays.items():
                planned.tiling.cut(host.read(*planned.attachment(name)), array, group.views)
            return planned.stats

        stats = renderer.render_tiles(group, self._output, read)
        if "depth" in self._arrays:
            cameras = range(len(group.cameras.distances))  # one for all, or one for each
            self._regions[group.views] = [TileCamera(group.cameras, number) for number in cameras]
        self._finish(renderer, group.views.tolist(), group.recordings, stats)

    def _render_alone(self, renderer: "Renderer", view: int) -> None:
        def read(host: "Host", planned: Planned) -> Stats:
            for name, own in planned.images(host.read, output.size, self._arrays).items():
                self._arrays[name][view] = own
            self._regions[view] = planned.regions
            return planned.stats

        recording = self._batch.recording(view)
        output = self._output._replace(previous=self._batch.previous(view))
        fewest = sum(each.calls.fewest_instances for each in recording.passes)
        require_within(self._limits, "instances", fewest)
        stats = renderer.render(recording, self._batch.camera(view), output, read)
        self._finish(renderer, [view], [recording], stats)

    def _finish(
        self, renderer: "Renderer", views: list[int], frames: list[Recording], stats: Stats
    ) -> None:
        for view, recording in zip(views, cycle(frames)):
            if recording.background[3] < 1:
                straighten_alpha(self._arrays["color"][view])
        with self._counting:
            total, rejected = self._stats, self._stats.rejected
            for field in fields(Stats):
                value = getattr(stats, field.name)
                if field.name not in _NOT_SUMMED:
                    value += getattr(total, field.name)
                if renderer is self._renderer or field.name not in _OF_ONE_CONTEXT:
                    setattr(total, field.name, value)
            if len(self._batch.recordings) == 1:  # each part of the work has counted the same ones
                total.rejected = max(rejected, stats.rejected)


def _contexts_for(batch: ViewBatch, size: tuple[int, int]) -> int:
    """It is judged by the batch alone, so that the same batch is always divided alike."""
    most = min(usable_contexts(), batch.count // _FEWEST_VIEWS_TO_SHARE)
    if most < 2 or (triangles := count_triangles(batch.recording(0))) > _MOST_TRIANGLES_TO_COPY:
        return 1
    pixels = size[0] * size[1]
    if triangles < _DENSE_TRIANGLES_A_PIXEL * pixels and batch.count * pixels < _SLOW_TO_READ:
        most = min(most, -(-usable_contexts() // 2))
    return max(1, min(most, batch.count * triangles // _FEWEST_TRIANGLES_TO_SHARE))


def _singly(jobs: Iterator[TileGroup | Array]) -> Iterator[TileGroup | int]:
    for job in jobs:
        yield from [job] if isinstance(job, TileGroup) else map(int, job)

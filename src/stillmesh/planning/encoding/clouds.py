"""The calls that draw point clouds: the chunks in view, each thinned to its share of a budget."""

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.core.boxes import inside_planes, place_boxes
from stillmesh.planning.batching.batch import Batch
from stillmesh.planning.culling.thinning import covered_areas, share_out
from stillmesh.planning.culling.view import View
from stillmesh.planning.culling.viewpoint import Viewpoint
from stillmesh.planning.encoding.script import MOST_INDICES, Script
from stillmesh.planning.residency.store import Residency
from stillmesh.world.instances.facts import CLOUD
from stillmesh.world.instances.part import Part
from stillmesh.world.meshes.geometry import extras_of

# With more instances of a cloud in view than this, they are thinned alike and drawn together.
_MOST_THINNED_APART = 64
_POINTS_PER_FLUSH = 1 << 18  # on a software driver, which fills those while it transforms more


class CloudDraws:
    """What the clouds among one view's batches draw. A cloud's instances share its budget."""

    def __init__(
        self, residency: Residency, batches: list[Batch], view: View, viewpoint: Viewpoint | None
    ) -> None:
        self._residency, self._view, self._viewpoint = residency, view, viewpoint
        # By batch: the points of each chunk, in a row for each instance or in one row for all.
        self._counts: dict[int, Array] = {}
        self._is_partial = False  # whether points are still on their way to the host
        groups: dict[tuple[int, int], tuple[Part, list[Batch]]] = {}
        for batch in batches:
            source = batch.placement.source
            if source.items.traits[batch.leaf] & CLOUD:
                part = source.part(batch.leaf)
                groups.setdefault((part.geometry.id, part.budget), (part, []))[1].append(batch)
        for part, members in groups.values():
            self._choose(part, members)

    def draw(self, script: Script, batch: Batch, start: int, record: tuple[int, int]) -> int:
        """Returns how many points it drew. `start` is the batch's place in the lists."""
        geometry, counts = batch.placement.source.part(batch.leaf).geometry, self._counts[id(batch)]
        pool, chunks = self._residency.geometry, extras_of(geometry).chunks
        assert chunks
        arena = pool.clouds[pool.slot_of[geometry.id]].arena.id
        places = batch.instances if batch.rows is None else len(batch.rows) << batch.shift
        together = places if len(counts) == 1 else 1
        flushes = self._residency.channel.profile.flush_triangles is not None
        script.is_partial = self._is_partial
        for number, own in enumerate(counts):
            script.values(0, 1, together, start + number, *record, 0, 0)
            for ranges in _calls(
                chunks.starts, own, _POINTS_PER_FLUSH if flushes else MOST_INDICES
            ):
                script.commands.append(("draw_points", (arena, together, ranges)))
                script.calls += 1
                if flushes and own.sum() > _POINTS_PER_FLUSH:
                    script.commands.append(("flush", ()))
        return int(counts.sum()) * batch.instances // len(counts)

    def _choose(self, part: Part, batches: list[Batch]) -> None:
        chunks, pool = extras_of(part.geometry).chunks, self._residency.geometry
        assert chunks
        instances = sum(batch.instances for batch in batches)
        is_apart = instances <= _MOST_THINNED_APART and not any(each.shift for each in batches)
        if is_apart and (part.budget or len(chunks.counts) > 1):
            counts = self._thinned(part, batches, instances)
            rows = np.split(
                counts, np.cumsum([batch.instances for batch in batches[:-1]], dtype=int)
            )
        else:
            counts = chunks.counts
            if part.budget:
                areas = covered_areas(chunks.boxes, None)
                counts = share_out(counts, areas, part.budget // instances)
            counts = counts[None]
            rows = [counts] * len(batches)
        cloud = pool.clouds[pool.slot_of[part.geometry.id]]
        if not cloud.fetch(part.geometry, counts.max(axis=0)):
            self._is_partial = self._residency.channel.is_arriving = True
        for batch, own in zip(batches, rows, strict=True):
            self._counts[id(batch)] = np.minimum(own, cloud.arrived)

    def _thinned(self, part: Part, batches: list[Batch], instances: int) -> Array:
        """(instances, chunks) numbers of points."""
        chunks, view, viewpoint = extras_of(part.geometry).chunks, self._view, self._viewpoint
        assert chunks
        own = chunks.boxes + part.material.padding * np.repeat([[-1.0], [1.0]], 3, axis=0)
        boxes = np.concatenate([each for batch in batches for each in _placed(own, batch)], axis=1)
        counts = np.tile(chunks.counts, instances)
        if viewpoint and viewpoint.culling.frustum:
            counts *= inside_planes(np.array(view.planes(1 + part.stroke)), boxes)
        if part.budget:
            areas = covered_areas(boxes, None if viewpoint and viewpoint.steerable else view)
            counts = share_out(counts, areas * (counts > 0), part.budget)
        return counts.reshape(instances, -1)


def _placed(boxes: Array, batch: Batch) -> list[Array]:
    """The boxes in the world, for each instance of a batch."""
    rows = batch.placement.source.read(
        np.arange(batch.instances) if batch.rows is None else batch.rows
    )
    each = (rows.take(np.array([number])) for number in range(len(rows)))
    return [batch.placement.to_world(place_boxes(boxes, r.linear, r.translation)) for r in each]


def _calls(starts: Array, counts: Array, most: int) -> list[Array]:
    """The counts and the firsts of the ranges of each call, which draws about `most` points."""
    starts, counts = starts[counts > 0], counts[counts > 0]
    if not len(counts):
        return []
    before = np.cumsum(counts) - counts
    calls = before // most
    joined = run_starts(starts - before, calls)
    ranges = np.array([np.add.reduceat(counts, joined), starts[joined]], np.uint32)
    return [each.copy() for each in np.split(ranges, run_starts(calls[joined])[1:], axis=1)]

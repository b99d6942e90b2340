"""What lies under a pixel, by a ray cast on the CPU."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.raycast import box_spans
from stillmesh.core.arrays import Array
from stillmesh.core.boxes import distances_to
from stillmesh.recording.content import Content, DrawTable, SceneDraw
from stillmesh.recording.framing import with_cameras
from stillmesh.recording.sealed import Recording
from stillmesh.recording.surface_hits import surface_hits
from stillmesh.world.camera import Camera, axes_of
from stillmesh.world.instances.item_table import ItemTable
from stillmesh.world.instances.pages import FrozenItems, from_records
from stillmesh.world.instances.rows import Rows, compose
from stillmesh.world.scene.hierarchy import borrowed_index

# Rows are tried nearest first, in batches that grow, since the first few nearly always settle it.
_FIRST_BATCH, _LARGEST_BATCH = 4, 1024


class Hit(NamedTuple):
    """The surface under a pixel.

    Attributes:
        id: The id that it was drawn with; 0 if it was given none.
        point: (3,) in the world.
        distance: Along the ray, from the origin that `Camera.ray` gives.
    """

    id: int
    point: Array
    distance: float


class _Ray(NamedTuple):
    origin: Array  # (3, 1)
    direction: Array  # (3, 1)
    start: float
    stop: float

    def entries(self, boxes: Array) -> Array:
        """Where it enters each of (6, N) boxes; inf for those that it misses."""
        enter, leave = box_spans(boxes, self.origin, self.direction)
        met = (enter <= leave) & (enter <= self.stop) & (leave >= self.start)
        return np.where(met, enter, np.inf)

    def seen_from(self, rows: Rows) -> tuple[Array, Array]:
        """Its (3, N) origins and directions in each row's own space. Distances stay the same."""
        origins = self.origin - rows.translation
        both = np.stack([origins, np.broadcast_to(self.direction, origins.shape)])
        if rows.linear is not None:
            # Rounding can flatten the product of two good transforms, which `inv` would refuse.
            x, y, z = rows.linear.astype(np.float64).swapaxes(0, 1)
            inverse = np.cross([y, z, x], [z, x, y], axis=1)
            with np.errstate(divide="ignore", invalid="ignore"):
                inverse /= (inverse[0] * x).sum(axis=0)
            both = np.einsum("ijn,kjn->kin", inverse, both)
        return both[0], both[1]


class _Candidates(NamedTuple):
    """Rows in world space that the ray may meet."""

    items: FrozenItems
    rows: Rows
    calls: Array
    boxes: Array
    leaves: Array  # `item * width + level`
    width: int


class _Found(NamedTuple):
    """Sorts by what wins: the nearer, and at equal depth the later."""

    distance: float
    earliness: tuple[int, int]
    id: int


def pick(
    recording: Recording, pixel: tuple[float, float], size: tuple[int, int], camera: Camera | None
) -> Hit | None:
    if not _holds(size, pixel):
        return None
    for recorded, seen_by in reversed(with_cameras(recording, camera, size)):
        x, y, width, height = recorded.viewport or (0, 0, *size)
        left, top = round(x), round(y)
        area = round(x + width) - left, round(y + height) - top
        within = pixel[0] - left, pixel[1] - top
        if not _holds(area, within):
            continue
        ray = _ray_through(seen_by, within, area)
        eye, found = np.array(seen_by.position), []
        for candidates in _candidates(recorded.calls.content, ray, eye):
            entries = ray.entries(candidates.boxes)
            if (reach := recording.culling.max_distance) is not None:
                entries[distances_to(candidates.boxes, eye) > reach] = np.inf
            found += _nearest(candidates, entries, ray)
            if found:
                ray = ray._replace(stop=min(found).distance)
        if found:
            distance, _, id = min(found)
            return Hit(id, (ray.origin + distance * ray.direction)[:, 0], distance)
    return None


def _holds(size: tuple[int, int], pixel: tuple[float, float]) -> bool:
    """A pixel's centre is a whole number, but a pointer may be anywhere up to the far edge."""
    return -0.5 <= pixel[0] < size[0] and -0.5 <= pixel[1] < size[1]


def _ray_through(camera: Camera, pixel: tuple[float, float], size: tuple[int, int]) -> _Ray:
    origin, direction = camera.ray(pixel, size)
    depth_per_step = float(-axes_of(camera)[2] @ direction)
    near = 0.0 if camera.near is None else camera.near
    far = np.inf if camera.far is None else camera.far
    return _Ray(origin[:, None], direction[:, None], near / depth_per_step, far / depth_per_step)


def _candidates(content: Content, ray: _Ray, eye: Array) -> Iterator[_Candidates]:
    for table in content.tables:
        yield _in_table(table, ray, eye)
    for draw in content.scenes:
        yield from _in_scene(draw, ray, eye)


def _in_table(table: DrawTable, ray: _Ray, eye: Array) -> _Candidates:
    facts = ItemTable()
    facts.sync(table.items)
    met = np.flatnonzero(ray.entries(facts.place(table.rows)[0]) < np.inf)
    calls = np.broadcast_to(table.calls, len(table.rows))[met]
    return _with_levels(table.items, facts, table.rows.take(met), calls, eye)


def _in_scene(draw: SceneDraw, ray: _Ray, eye: Array) -> list[_Candidates]:
    local = _Ray(*ray.seen_from(draw.root), ray.start, ray.stop)
    with borrowed_index(draw.snapshot) as index:
        met = index.search(lambda boxes: local.entries(boxes) < np.inf)
        if not len(met):
            return []
        own = from_records(draw.snapshot.rows.read(met[np.argsort(index.order[met])]))
        rows = compose(draw.root.take(np.zeros(len(met), np.intp)), own)
        calls = np.full(len(met), draw.call)
        return [_with_levels(draw.snapshot.items, index.items, rows, calls, eye)]


def _with_levels(
    items: FrozenItems, facts: ItemTable, rows: Rows, calls: Array, eye: Array
) -> _Candidates:
    boxes, item = facts.place(rows)[0], rows.column("item")
    distances = np.linalg.norm((boxes[:3] + boxes[3:]) / 2 - eye[:, None], axis=0)
    levels = (facts.thresholds[:, item] <= distances).sum(axis=0) * ~facts.by_error[item]
    return _Candidates(items, rows, calls, boxes, item * facts.width + levels, facts.width)


def _nearest(candidates: _Candidates, entries: Array, ray: _Ray) -> list[_Found]:
    """Some hits, with the nearest among them if there is any."""
    entries[candidates.rows.column("tint") >> 24 == 0] = np.inf  # faded out altogether
    waiting = np.argsort(entries)[: np.count_nonzero(entries < np.inf)]
    ids, found = candidates.rows.column("id"), []
    size, stop = _FIRST_BATCH, ray.stop
    while len(waiting) and entries[waiting[0]] <= stop:
        batch, waiting = waiting[:size], waiting[size:]
        size = min(4 * size, _LARGEST_BATCH)
        for leaf in sorted(set(candidates.leaves[batch].tolist())):
            rows = batch[(candidates.leaves[batch] == leaf) & (entries[batch] <= stop)]
            if not len(rows):
                continue
            item, level = divmod(leaf, candidates.width)
            part = candidates.items.at(item).levels[level]
            which, distances = surface_hits(part, *ray.seen_from(candidates.rows.take(rows)))
            ahead = (distances >= ray.start) & (distances <= stop)
            if ahead.any():
                stop = float(distances[ahead].min())
                row = int(rows[which[distances == stop]].max())
                found.append(_Found(stop, (-int(candidates.calls[row]), -row), int(ids[row])))
    return found

"""Finding the nearest hit among the passes, tables and scenes of a frame."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.raycast import box_spans
from stillmesh.core.arrays import Array
from stillmesh.core.boxes import distances_to, place_boxes
from stillmesh.recording.content import Content
from stillmesh.recording.cuts import are_kept
from stillmesh.recording.framing import with_cameras
from stillmesh.recording.picking.stroke_hits import Pointer, stroke_hit
from stillmesh.recording.picking.surface_hits import PixelsOf, surface_hits
from stillmesh.recording.regions import viewport_area
from stillmesh.recording.sealed import Recording
from stillmesh.world.camera import Camera, axes_of, measures_along_ray
from stillmesh.world.instances.facts import (
    LARGE,
    NARROW_STROKE,
    NESTED,
    SENSED,
    WIDE,
    WIDEST_STROKE,
)
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.item_table import ItemTable
from stillmesh.world.instances.rows import Rows, compose
from stillmesh.world.instances.snapshots import Assembly, Group
from stillmesh.world.materials.snapshot import MaterialSnapshot
from stillmesh.world.scene.snapshot import SceneSnapshot, borrowed_index

# Rows are tried nearest first, in batches that grow, since the first few nearly always settle it.
_FIRST_BATCH, _LARGEST_BATCH = 4, 1024
_NONE = np.zeros(0, np.intp)


class Hit(NamedTuple):
    """The surface under a pixel.

    Attributes:
        id: The id that it was drawn with; 0 if it was given none.
        point: (3,) in the world. Of `Points` it is the point itself, not a place on its disc.
        distance: Along the ray, from the origin that `Camera.ray` gives.
    """

    id: int
    point: Array
    distance: float


class _Ray(NamedTuple):
    """A line of sight, between two distances along it."""

    origin: Array  # (3, 1)
    direction: Array  # (3, 1)
    start: float
    stop: float
    pointer: Pointer

    def entries(self, boxes: Array, traits: int = 0) -> Array:
        """Where it enters each of (6, N) boxes; inf for those that it misses.

        `traits` are of what the boxes hold. Points and lines reach past theirs on the screen.
        """
        if traits & SENSED:
            boxes = self.pointer.padded(
                boxes, 2 + (WIDEST_STROKE if traits & WIDE else NARROW_STROKE)
            )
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
    nested: Array  # the `NESTED` and `LARGE` traits of each row
    material: MaterialSnapshot | None  # stands for those of the items
    traits: Array  # of each row


class _Found(NamedTuple):
    """Sorts by what wins: the nearer, and at equal depth the later."""

    distance: float
    earliness: tuple[int, int]
    id: int
    # Of a point or line, whose `distance` is lifted: where it really is, and how far away.
    stroke: tuple[float, ...] = ()


def pick(
    recording: Recording, pixel: tuple[float, float], size: tuple[int, int], camera: Camera | None
) -> Hit | None:
    if not _holds(size, pixel):
        return None
    for recorded, seen_by in reversed(with_cameras(recording, camera, size)):
        left, top, width, height = viewport_area(recorded.viewport, size)
        area, within = (width, height), (pixel[0] - left, pixel[1] - top)
        if not _holds(area, within):
            continue
        ray = _ray_through(Pointer(seen_by, within, area, recording.cuts))
        if np.isnan(ray.direction).any():  # outside a fisheye's image circle
            continue
        eye, found = np.array(seen_by.position), []
        content = recorded.calls.content
        for candidates, moment in _candidates(content, ray, eye):
            entries = ray.entries(candidates.boxes)
            if len(strokes := np.flatnonzero(candidates.traits & SENSED)):
                traits = int(np.bitwise_or.reduce(candidates.traits))
                entries[strokes] = ray.entries(candidates.boxes[:, strokes], traits)
            if (reach := recording.culling.max_distance) is not None:
                entries[distances_to(candidates.boxes, eye) > reach] = np.inf
            found += _nearest(
                candidates, entries, ray, partial(content.history.pixels, kind=moment)
            )
            if found:
                ray = ray._replace(stop=min(found).distance)
        if found:
            distance, _, id, stroke = min(found)
            if stroke:
                return Hit(id, np.array(stroke[:3]), stroke[3])
            return Hit(id, (ray.origin + distance * ray.direction)[:, 0], distance)
    return None


def _holds(size: tuple[int, int], pixel: tuple[float, float]) -> bool:
    """A pixel's centre is a whole number, but a pointer may be anywhere up to the far edge."""
    return -0.5 <= pixel[0] < size[0] and -0.5 <= pixel[1] < size[1]


def _ray_through(pointer: Pointer) -> _Ray:
    camera = pointer.camera
    origin, direction = camera.ray(pointer.pixel, pointer.size)
    depth_per_step = 1 if measures_along_ray(camera) else float(-axes_of(camera)[2] @ direction)
    near = 0.0 if camera.near is None else camera.near
    far = np.inf if camera.far is None else camera.far
    span = near / depth_per_step, far / depth_per_step
    return _Ray(origin[:, None], direction[:, None], *span, pointer)


def _candidates(content: Content, ray: _Ray, eye: Array) -> Iterator[tuple[_Candidates, int]]:
    """What the ray may meet, each with the moment at which its textures are read."""
    for table in content.tables:
        if not table.strokes:
            found = _in_table(table.items, table.rows, table.calls, ray, eye)
            yield from ((each, table.moment) for each in _with_nested(found, ray, eye))
    for draw in content.scenes:
        found = _in_scene(draw.snapshot, draw.root, draw.call, ray, eye)
        yield from ((each, draw.moment) for each in _with_nested(found, ray, eye))


def _with_nested(found: _Candidates, ray: _Ray, eye: Array) -> Iterator[_Candidates]:
    yield found
    for row in np.flatnonzero(found.nested).tolist():
        item = found.items.at(found.leaves.item(row) // found.width)
        item = item.with_material(found.material) if found.material else item
        assert isinstance(item, Assembly)
        root, call = found.rows.take(np.array([row])), found.calls.item(row)
        if found.nested[row] & LARGE:
            scene = item.resident if isinstance(item, Group) else item
            assert isinstance(scene, SceneSnapshot)
            inner = _in_scene(scene, root, call, ray, eye)
        else:
            group = item.flattened()
            rows = compose(root.take(np.zeros(len(group.rows), np.intp)), group.rows)
            inner = _in_table(FrozenItems.of(group.items), rows, call, ray, eye)
        yield from _with_nested(inner, ray, eye)


def _in_table(
    items: FrozenItems, rows: Rows, calls: Array | int, ray: _Ray, eye: Array
) -> _Candidates:
    facts = ItemTable()
    facts.sync(items)
    met = _NONE
    if len(rows):
        met = np.flatnonzero(ray.entries(facts.place(rows)[0], facts.any_traits) < np.inf)
    return _with_levels(items, facts, rows.take(met), np.broadcast_to(calls, len(rows))[met], eye)


def _in_scene(scene: SceneSnapshot, root: Rows, call: int, ray: _Ray, eye: Array) -> _Candidates:
    local = _Ray(*ray.seen_from(root), ray.start, ray.stop, ray.pointer)
    with borrowed_index(scene) as index:

        def meets(boxes: Array) -> Array:
            if (
                traits := index.items.any_traits
            ) & SENSED:  # pixels have a length only in the world
                with np.errstate(invalid="ignore"):
                    placed = place_boxes(boxes, root.linear, root.translation)
                return np.where(boxes[0] <= boxes[3], ray.entries(placed, traits), np.inf) < np.inf
            return local.entries(boxes) < np.inf

        met = index.slot[index.search(meets)]
        own = index.read(met[np.argsort(index.order[met])])
        rows = compose(root.take(np.zeros(len(met), np.intp)), own)
        found = _with_levels(scene.items, index.items, rows, np.full(len(met), call), eye)
    return found._replace(material=scene.material)


def _with_levels(
    items: FrozenItems, facts: ItemTable, rows: Rows, calls: Array, eye: Array
) -> _Candidates:
    rows.item = item = rows.column("item")
    boxes = facts.place(rows)[0]
    distances = np.linalg.norm((boxes[:3] + boxes[3:]) / 2 - eye[:, None], axis=0)
    levels = (facts.thresholds[:, item] <= distances).sum(axis=0) * ~facts.by_error[item]
    leaves = item * facts.width + levels
    nested = facts.traits[leaves] & (NESTED | LARGE)
    return _Candidates(
        items, rows, calls, boxes, leaves, facts.width, nested, None, facts.traits[leaves]
    )


def _nearest(
    candidates: _Candidates, entries: Array, ray: _Ray, pixels_of: PixelsOf
) -> list[_Found]:
    """Some hits, with the nearest among them if there is any."""
    entries[candidates.rows.column("tint") >> 24 == 0] = np.inf  # faded out altogether
    entries[candidates.nested > 0] = np.inf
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
            part = part.with_material(candidates.material) if candidates.material else part
            if candidates.traits[rows[0]] & SENSED:
                for row in rows.tolist():
                    hit = stroke_hit(part, candidates.rows.take(np.array([row])), ray.pointer)
                    if hit and hit.lifted <= stop:
                        stop, where = hit.lifted, (*hit.point.tolist(), hit.distance)
                        earliness = -int(candidates.calls[row]), -row
                        found.append(_Found(stop, earliness, int(ids[row]), where))
                continue
            lines = ray.seen_from(candidates.rows.take(rows))
            which, distances = surface_hits(part, *lines, pixels_of)
            ahead = (distances >= ray.start) & (distances <= stop)
            if cuts := ray.pointer.cuts:
                ahead &= are_kept(cuts, (ray.origin + distances * ray.direction).T)
            if ahead.any():
                stop = float(distances[ahead].min())
                row = int(rows[which[ahead & (distances == stop)]].max())
                found.append(_Found(stop, (-int(candidates.calls[row]), -row), int(ids[row])))
    return found

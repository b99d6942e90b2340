"""Which instances of a source a view can see. Pure: it reads sources and changes nothing."""

from dataclasses import dataclass

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import box_planes, distances_to, inside_planes
from stillmesh.planning.sources import SceneSource, Source, TableSource
from stillmesh.world.instances.item_table import FADED, MIRRORED
from stillmesh.world.scene.hierarchy import FAN_BITS, PAGE_LEVEL

_OPPOSITE_CORNER = [3, 4, 5, 0, 1, 2]
_SAMPLE_STEP, _NEARLY_ALL = 61, 0.99  # a prime step, so that it does not follow a grid's rows


@dataclass(slots=True)
class Region:
    """Where instances are wanted."""

    planes: Array | None  # (P, 4), inward
    eye: Array
    max_distance: float | None
    # A scene is drawn in clusters once listing its instances one by one would be longer than this.
    longest_list: int


@dataclass(slots=True)
class Selection:
    """Entries to draw. Each is `2 ** shift` consecutive rows of one leaf."""

    source: Source
    rows: Array | None  # the first row of each entry; None for every row of a crowd
    leaf: Array  # for a crowd, this and `flags` have a single element
    flags: Array
    boxes: Array | None  # (6, N); None for a crowd
    shift: int = 0
    counts: Array | None = None  # how many of an entry's rows are shown, if not one
    hidden: Array | None = None  # a mask of those that occlusion has found unseen

    def __len__(self) -> int:
        return self.source.count if self.rows is None else len(self.rows)

    @property
    def instances(self) -> int:
        return len(self) if self.counts is None else int(self.counts.sum())

    def take(self, which: Array) -> "Selection":
        """Some entries, by index. Not for a crowd."""
        assert self.rows is not None and self.boxes is not None
        counts = None if self.counts is None else self.counts[which]
        columns = self.rows[which], self.leaf[which], self.flags[which]
        boxes, hidden = (
            self.boxes.take(which, axis=1),
            None if self.hidden is None else self.hidden[which],
        )
        return Selection(self.source, *columns, boxes, self.shift, counts, hidden)

    def where(self, mask: Array) -> "Selection":
        if mask.all():
            return self
        if self.boxes is None:
            return Selection(self.source, np.zeros(0, np.intp), self.leaf, self.flags, None)
        return self.take(np.flatnonzero(mask))


def select(source: Source, region: Region) -> list[Selection]:
    """What `region` holds of `source`, with every chain at its finest level."""
    if source.box is None:
        return []
    planes = _cutting_planes(region.planes, source.box)
    if isinstance(source, SceneSource):
        return _select_in_scene(source, planes, region)
    assert isinstance(source, TableSource)
    if source.crowd and region.max_distance is None:
        return [_select_in_crowd(source, planes)]
    leaves = source.rows.column("item") * source.items.width
    everything = Selection(source, np.arange(source.count), leaves, source.flags, source.boxes)
    inside = _inside(source.boxes, planes, region)
    return [everything if inside is None else everything.where(inside)]


def _cutting_planes(planes: Array | None, box: Array) -> Array | None:
    """Those of the planes that leave any part of `box` outside, ready to test boxes."""
    if planes is None:
        return None
    weights = box_planes(planes)
    cutting: Array = weights[weights[:, :6] @ box[_OPPOSITE_CORNER] + weights[:, 6] < 0]
    return cutting if len(cutting) else None


def _inside(boxes: Array, planes: Array | None, region: Region) -> Array | None:
    inside = None if planes is None else inside_planes(planes, boxes)
    if region.max_distance is not None:
        near = distances_to(boxes, region.eye) <= region.max_distance
        inside = near if inside is None else inside & near
    return inside


def _select_in_crowd(source: TableSource, planes: Array | None) -> Selection:
    rows = None
    if planes is not None and source.rows.linear is not None:
        rows = _rows_inside(planes, source.boxes)
    elif planes is not None:
        # All boxes are one box moved about, so move the planes instead and test bare points.
        assert source.box is not None
        normals = planes[:, :3] + planes[:, 3:6]
        offsets = planes[:, :6] @ source.items.box[:, 0] + planes[:, 6]
        largest = np.abs(normals).sum(axis=1) * np.abs(source.box).max() + np.abs(offsets)
        offsets += 4 * np.finfo(source.points.dtype).eps * largest
        moved = np.column_stack([normals, offsets]).astype(source.points.dtype)
        rows = _rows_inside(moved, source.points)
    return Selection(source, rows, np.zeros(1, np.intp), source.flags[:1], None)


def _rows_inside(planes: Array, columns: Array) -> Array | None:
    """None for all of them, if a sample says that testing and listing cost more than they save."""
    if inside_planes(planes, columns[:, ::_SAMPLE_STEP]).mean() >= _NEARLY_ALL:
        return None
    return np.flatnonzero(inside_planes(planes, columns))


def _select_in_scene(source: SceneSource, planes: Array | None, region: Region) -> list[Selection]:
    index, width = source.index, source.items.width
    mirrored, faded = source.root_flags & MIRRORED, source.root_flags & FADED
    found: list[Selection] = []
    level, nodes = index.start()
    while True:
        here = index.levels[level]
        boxes = source.to_world(here.box.take(nodes, axis=1))
        inside = _inside(boxes, planes, region)
        if inside is not None:
            nodes, boxes = nodes[inside], boxes.compress(inside, axis=1)
        if level == 0:
            flags = index.flags[nodes] ^ mirrored | faded
            return [*found, Selection(source, nodes, index.item[nodes] * width, flags, boxes)]
        if level <= PAGE_LEVEL and len(nodes) << FAN_BITS > region.longest_list and not faded:
            kinds = here.kind[nodes]
            whole = kinds >= 0
            if region.max_distance is not None:
                farthest = np.abs(boxes.reshape(2, 3, -1) - region.eye[:, None]).max(axis=0)
                whole &= np.linalg.norm(farthest, axis=0) <= region.max_distance
            if int(whole.sum()) << FAN_BITS > region.longest_list:
                shift, flags = FAN_BITS * level, (kinds & MIRRORED ^ mirrored).astype(np.uint8)
                columns = nodes << shift, (kinds >> 2) * width, flags, boxes
                found.append(Selection(source, *columns, shift, here.count[nodes]).where(whole))
                nodes = nodes[~whole]
        if not len(nodes):
            return found
        level, nodes = index.descend(
            level, nodes, 1 if len(nodes) << 6 > region.longest_list else 0
        )

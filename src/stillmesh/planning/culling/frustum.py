"""Which instances of a source a view can see. Pure: it reads sources and changes nothing."""

from dataclasses import dataclass
from operator import mul

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import distances_to, inside_planes
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.sources.scene import SceneSource
from stillmesh.planning.sources.source import Placement
from stillmesh.planning.sources.table import TableSource
from stillmesh.world.instances.rows import FADED, MIRRORED
from stillmesh.world.scene.hierarchy import FAN_BITS, PAGE_LEVEL

# Up to this many rows of a scene are put in the order of adding, so that which of two surfaces at
# equal depth shows does not depend on how the scene came to be.
_MOST_SORTED = 4096
_SAMPLE_STEP, _NEARLY_ALL = 61, 0.99  # a prime step, so that it does not follow a grid's rows


@dataclass(slots=True)
class Region:
    """Where instances are wanted."""

    planes: list[list[float]] | None  # as `View.planes` gives them
    eye: Array
    max_distance: float | None
    # A scene is drawn in clusters once listing its instances one by one would be longer than this.
    longest_list: int


def select(placement: Placement, region: Region) -> list[Selection]:
    """What `region` holds of a table or scene, with every chain at its finest level."""
    source, box = placement.source, placement.box
    if box is None:
        return []
    planes = _cutting_planes(region.planes, box)
    if isinstance(source, SceneSource):
        return _select_in_scene(placement, source, planes, region)
    assert isinstance(source, TableSource)
    if source.crowd and region.max_distance is None:
        return [_select_in_crowd(placement, source, planes)]
    leaves = source.placed_items() * source.items.width
    everything = Selection(placement, np.arange(source.size), leaves, source.flags, source.boxes)
    inside = _inside(source.boxes, planes, region)
    return [everything if inside is None else everything.where(inside)]


def narrow(selection: Selection, region: Region) -> Selection:
    """The entries that `region` holds."""
    assert selection.boxes is not None
    planes = None if region.planes is None else np.array(region.planes)
    inside = _inside(selection.boxes, planes, region)
    return selection if inside is None else selection.where(inside)


def _cutting_planes(planes: list[list[float]] | None, box: Array) -> Array | None:
    """Those of the planes that leave any part of `box` outside, ready to test boxes."""
    if planes is None:
        return None
    ends = box.tolist()
    opposite = [*ends[3:], *ends[:3], 1]
    cutting = [plane for plane in planes if sum(map(mul, plane, opposite)) < 0]
    return np.array(cutting) if cutting else None


def _inside(boxes: Array, planes: Array | None, region: Region) -> Array | None:
    inside = None if planes is None else inside_planes(planes, boxes)
    if region.max_distance is not None:
        near = distances_to(boxes, region.eye) <= region.max_distance
        inside = near if inside is None else inside & near
    return inside


def _select_in_crowd(placement: Placement, source: TableSource, planes: Array | None) -> Selection:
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
    return Selection(placement, rows, np.zeros(1, np.intp), source.flags[:1], None)


def _rows_inside(planes: Array, columns: Array) -> Array | None:
    """None for all of them, if a sample says that testing and listing cost more than they save."""
    if inside_planes(planes, columns[:, ::_SAMPLE_STEP]).mean() >= _NEARLY_ALL:
        return None
    return np.flatnonzero(inside_planes(planes, columns))


def _select_in_scene(
    placement: Placement, source: SceneSource, planes: Array | None, region: Region
) -> list[Selection]:
    index, width = source.index, source.items.width
    mirrored, faded = placement.flags & MIRRORED, placement.flags & FADED
    found: list[Selection] = []
    level, nodes = index.start()
    while True:
        boxes = placement.to_world(index.node_boxes(level, nodes))
        inside = _inside(boxes, planes, region)
        if inside is not None:
            nodes, boxes = nodes[inside], boxes.compress(inside, axis=1)
        if not len(nodes):
            return found
        if level == 0:
            if index.loose:
                boxes = placement.to_world(index.boxes(nodes))
                if (inside := _inside(boxes, planes, region)) is not None:
                    nodes, boxes = nodes[inside], boxes.compress(inside, axis=1)
            slots = index.slot[nodes].astype(np.intp)
            if len(slots) <= _MOST_SORTED:
                order = index.order[slots].argsort()
                slots, boxes = slots[order], boxes.take(order, axis=1)
            flags = index.flags[slots] ^ mirrored | faded if placement.flags else index.flags[slots]
            return [*found, Selection(placement, slots, index.item[slots] * width, flags, boxes)]
        if level <= PAGE_LEVEL and len(nodes) << FAN_BITS > region.longest_list and not faded:
            here = index.levels[level]
            kinds = here.kind[nodes]
            whole = kinds >= 0
            if region.max_distance is not None:
                farthest = np.abs(boxes.reshape(2, 3, -1) - region.eye[:, None]).max(axis=0)
                whole &= np.linalg.norm(farthest, axis=0) <= region.max_distance
            if int(whole.sum()) << FAN_BITS > region.longest_list:
                shift, flags = FAN_BITS * level, (kinds & MIRRORED ^ mirrored).astype(np.uint8)
                columns = nodes << shift, (kinds >> 2) * width, flags, boxes
                found.append(Selection(placement, *columns, shift, here.count[nodes]).where(whole))
                nodes = nodes[~whole]
        if not len(nodes):
            return found
        level, nodes = index.descend(
            level, nodes, 1 if len(nodes) << 6 > region.longest_list else 0
        )

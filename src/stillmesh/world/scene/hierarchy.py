"""A bounding hierarchy over a scene's rows.

Level 0 is the rows, in the scene's `SpatialOrder`. Node `n` of each level above covers nodes `8n`
to `8n + 7` of the level below, so no pointers are needed.
"""

import numpy as np

from stillmesh.core.arrays import Array, distinct, grown, run_starts, slices, with_room
from stillmesh.core.boxes import union
from stillmesh.core.tracking import new_id
from stillmesh.world.scene.row_boxes import GROUP_BITS, RowBoxes, empty_boxes, grown_boxes
from stillmesh.world.scene.storage.row_records import EMPTY, NOWHERE

FAN_BITS = GROUP_BITS
LEVELS = 5
PAGE_LEVEL = 3
MIXED = -2  # in place of a node's kind
_FAN = 1 << FAN_BITS
_EACH_CHILD = np.ones(_FAN, np.int64)
# Testing this many boxes costs about as much as one more step down the hierarchy.
_FLAT_TEST = 2048


class Level:
    """The nodes of one level above the rows."""

    def __init__(self) -> None:
        self.box = np.zeros((6, 0))
        self.count = np.zeros(0, np.int64)  # of the instances that its shown rows multiply out to
        # `item * 4 + flags` where all shown rows agree and may be drawn as a cluster.
        self.kind = np.zeros(0, np.int32)
        self.stamp = np.zeros(0, np.int64)  # new whenever a row within it changes

    def grow(self, size: int) -> None:
        self.box, self.stamp = grown_boxes(self.box, size), grown(self.stamp, size)
        self.count, self.kind = grown(self.count, size), grown(self.kind, size, EMPTY)


class Hierarchy:
    """The nodes, and the way down through them. A subclass puts the rows in their places."""

    def __init__(self) -> None:
        self.levels = {height: Level() for height in range(1, LEVELS)}
        self.slot = np.zeros(0, np.int32)  # by place
        self.box: Array | None = None
        self.count = 0
        self._row_boxes = RowBoxes()
        self._regrouped = False  # whether more than boxes has changed since the last refit
        self._start: tuple[int, Array] = 0, np.zeros(0, np.intp)

    def start(self) -> tuple[int, Array]:
        """The level at which to begin a search, and its nodes that hold anything."""
        return self._start

    def descend(self, level: int, nodes: Array, steps: int = 0) -> tuple[int, Array]:
        """What `nodes` hold, `steps` levels down; or, for 0, as far down as is cheap to test."""
        if not steps:
            steps = 1
            while steps < level and len(nodes) << FAN_BITS * (steps + 1) <= _FLAT_TEST:
                steps += 1
        span, level = 1 << FAN_BITS * steps, level - steps
        below = (nodes[:, None] * span + np.arange(span)).ravel()
        return level, below[self.levels[level].count[below] > 0 if level else self.slot[below] >= 0]

    def _contents(self, slots: Array) -> tuple[Array, Array]:
        """The `Level.count` and `Level.kind` of single rows, or of NOWHERE."""
        raise NotImplementedError

    def _fill_run(self, places: slice, boxes: Array) -> None:
        """Make level 1 from the (6, N) boxes of a run that starts a node, and keep none of them."""
        nodes, boxes = _nodes_over(places), grown_boxes(boxes, -(-boxes.shape[1] // _FAN) * _FAN)
        boxes[:, np.flatnonzero(self.slot[places] < 0)] = empty_boxes(1)
        self.levels[1].box[:, nodes] = _merged_boxes(boxes.reshape(6, -1, _FAN))
        self._merge_contents(1, np.r_[nodes])

    def _empty_run(self, places: slice) -> None:
        level, nodes = self.levels[1], _nodes_over(places)
        self.slot[places] = NOWHERE
        level.box[:, nodes], level.count[nodes], level.kind[nodes] = empty_boxes(1), 0, EMPTY

    def _refit(self, places: Array, runs: tuple[slice, ...]) -> None:
        """Remake the nodes above some places, and above runs whose level 1 is right already."""
        nodes, stamp = places, new_id()
        self._regrouped = self._regrouped or bool(runs)
        for height, level in self.levels.items():
            nodes = nodes >> FAN_BITS
            nodes = nodes[run_starts(nodes)]
            runs = tuple(map(_nodes_over, runs))
            if height == 2 and runs:
                nodes = distinct(np.concatenate([nodes, *(np.r_[run] for run in runs)]))
            for changed in (nodes, *runs):
                level.stamp[changed] = stamp
            for some in slices(len(nodes), _FLAT_TEST):
                self._merge_boxes(height, nodes[some])
                if self._regrouped:
                    self._merge_contents(height, nodes[some])
        self._survey()

    def _merge_boxes(self, height: int, nodes: Array) -> None:
        if height == 1:
            rows = self._row_boxes
            below, groups = rows.box, rows.columns(nodes << FAN_BITS) >> FAN_BITS
        else:
            below, groups = self.levels[height - 1].box, nodes
        children = below.reshape(6, -1, _FAN).take(groups, axis=1)
        self.levels[height].box[:, nodes] = _merged_boxes(children)

    def _merge_contents(self, height: int, nodes: Array) -> None:
        if height == 1:
            counts, kinds = self._contents(self.slot.reshape(-1, _FAN).take(nodes, axis=0))
        else:
            below = self.levels[height - 1]
            counts = below.count.reshape(-1, _FAN).take(nodes, axis=0)
            kinds = below.kind.reshape(-1, _FAN).take(nodes, axis=0)
        kinds = np.ascontiguousarray(kinds.T)
        highest, level = kinds.max(axis=0), self.levels[height]
        agree = ((kinds == highest) | (kinds == EMPTY)).all(axis=0) & (kinds != MIXED).all(axis=0)
        level.count[nodes], level.kind[nodes] = (
            counts @ _EACH_CHILD,
            np.where(agree, highest, MIXED),
        )

    def _survey(self) -> None:
        """Find the box and count of the whole, and where searches begin."""
        height = LEVELS - 1
        top = self.levels[height]
        if not self._regrouped:
            self.box = union(top.box)
            return
        nodes = np.flatnonzero(top.count)
        self.count = int(top.count.sum())
        self.box = union(top.box) if len(nodes) else None
        while height and len(nodes) * _FAN <= 2 * _FLAT_TEST:
            if len(lower := self.descend(height, nodes, 1)[1]) > _FLAT_TEST:
                break
            height, nodes = height - 1, lower
        self._start = height, nodes

    def _reserve_places(self, places: int) -> None:
        if places <= len(self.slot):
            return
        top_bits = FAN_BITS * (LEVELS - 1)
        size = ((with_room(places, len(self.slot)) - 1 >> top_bits) + 1) << top_bits
        for height, level in self.levels.items():
            level.grow(size >> FAN_BITS * height)
        self._row_boxes.grow(size)
        self.slot = grown(self.slot, size, NOWHERE)


def _nodes_over(run: slice) -> slice:
    """The nodes of the next level up that cover a run."""
    return slice(run.start >> FAN_BITS, -(-run.stop >> FAN_BITS))


def _merged_boxes(children: Array) -> Array:
    """The (6, N) boxes around (6, N, 8) others."""
    boxes = np.ascontiguousarray(children.swapaxes(1, 2))  # laid out for whole-array steps
    return np.concatenate([boxes[:3].min(axis=1), boxes[3:].max(axis=1)])

"""The boxes of a scene's single rows, by place."""

import numpy as np

from stillmesh.core.arrays import Array, distinct, grown, ranges

GROUP_BITS = 3
_GROUP = 1 << GROUP_BITS


def empty_boxes(count: int) -> Array:
    """(6, count) boxes that add nothing to a union."""
    return grown_boxes(np.zeros((6, 0)), count)


def grown_boxes(boxes: Array, size: int) -> Array:
    """(6, size) boxes, the new ones empty."""
    larger = grown(boxes, size, np.inf)
    larger[3:, boxes.shape[1] :] = -np.inf
    return larger


class RowBoxes:
    """Holds a box for every place, or once it is sparse, only for the groups of 8 that were opened.

    A box is larger than all else that is kept of a row in a `RowBlock`, and most are never needed.
    """

    def __init__(self) -> None:
        self.box = np.zeros((6, 0))  # by column
        self.opened = 0  # places, while it is sparse
        self._places = 0
        self._starts: Array | None = None  # by group: its first column, or 0 if it is closed

    @property
    def is_sparse(self) -> bool:
        return self._starts is not None

    def grow(self, places: int) -> None:
        self._places = places
        if self._starts is None:
            self.box = grown_boxes(self.box, places)
        else:
            self._starts = grown(self._starts, places >> GROUP_BITS)

    def close_all(self) -> None:
        """Forget every box, and be sparse from now on."""
        self._starts = np.zeros(self._places >> GROUP_BITS, np.int32)
        self.box, self.opened = np.zeros((6, _GROUP)), 0

    def closed(self, places: Array, bits: int) -> Array:
        """The places that are closed, in the runs of `2 ** bits` around those given that are."""
        if self._starts is None or (starts := self._starts[places >> GROUP_BITS]).all():
            return places[:0]
        runs, size = distinct(places[starts == 0] >> bits), 1 << bits - GROUP_BITS
        groups = ranges(runs * size, np.full(len(runs), size))
        groups = groups[self._starts[groups] == 0]
        return ranges(groups << GROUP_BITS, np.full(len(groups), _GROUP))

    def open(self, places: Array, boxes: Array) -> None:
        """Take the (6, N) boxes of places that `closed` gave."""
        assert self._starts is not None
        start, self.opened = _GROUP + self.opened, self.opened + len(places)
        if (end := start + len(places)) > self.box.shape[1]:
            self.box = grown(self.box, 2 * end)
        self.box[:, start:end] = boxes
        self._starts[places[::_GROUP] >> GROUP_BITS] = np.arange(start, end, _GROUP)

    def columns(self, places: Array) -> Array:
        """Where in `box` some open places are."""
        if self._starts is None:
            return places
        found: Array = self._starts[places >> GROUP_BITS] | places & _GROUP - 1
        return found

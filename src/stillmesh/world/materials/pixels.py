"""Immutable images, and how a frame keeps the ones that it was recorded with.

Materials refer to a texture's `PixelCell`, not to its pixels, so an edit touches none of the meshes
that use it. In return, each edit leaves the old pixels with every frame that is still alive.
"""

import weakref
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, read_only
from stillmesh.core.tracking import Lease, new_id

TILE = 32  # edits are tracked in squares of this many pixels a side
_MOST_ANCESTORS = 8


class Pixels:
    """An immutable (H, W, 4) uint8 image. Textures that share one upload it once."""

    __slots__ = ("__weakref__", "_translucent", "ancestors", "array", "id", "lease")
    is_radiance = False

    def __init__(self, array: Array, parent: "Pixels | None" = None) -> None:
        self.array = read_only(array)
        self.id = new_id()
        self.lease = Lease()
        # The ids of the images that it was edited from, each with a mask of the tiles that differ.
        self.ancestors: list[tuple[int, Array]] = []
        self._translucent: bool | None = None
        if parent and parent.array.shape == array.shape:
            tiles = _differing_tiles(parent.array, array)
            older = parent.ancestors[: _MOST_ANCESTORS - 1]
            self.ancestors = [(parent.id, tiles), *((id, mask | tiles) for id, mask in older)]

    @property
    def translucent(self) -> bool:
        """Whether any alpha is below 255."""
        if self._translucent is None:
            self._translucent = bool(self.array.view(np.uint32).min() < 0xFF000000)
        return self._translucent

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.array,)


def _differing_tiles(old: Array, new: Array) -> Array:
    height, width = old.shape[:2]
    tiles = np.zeros((-(-height // TILE), -(-width // TILE)), bool)
    before, after = old.view(np.uint32)[..., 0], new.view(np.uint32)[..., 0]
    columns = np.arange(0, width, TILE)
    for row in range(len(tiles)):  # a strip at a time stays in the cache
        strip = slice(row * TILE, (row + 1) * TILE)
        if (differs := before[strip] != after[strip]).any():
            tiles[row] = np.logical_or.reduceat(differs.any(axis=0), columns)
    return tiles


class PixelCell:
    """Holds one texture's present pixels."""

    __slots__ = ("__weakref__", "id", "now")

    def __init__(self, pixels: Pixels) -> None:
        self.now = pixels
        self.id = new_id()

    def replace(self, pixels: Pixels) -> None:
        for reference in _histories.copy():
            if (history := reference()) is not None:
                history.keep(self)
        self.now = pixels

    def __reduce__(self) -> tuple[Any, ...]:
        return PixelCell, (self.now,)


class EditHistory:
    """The pixels that were replaced during the life of one recorded pass.

    Time is counted in kinds: the distinct things that the pass has drawn so far.
    """

    def __init__(self, kinds: list[Any], numbers: dict[Any, int]) -> None:
        self._kinds, self._numbers = kinds, numbers
        self._earlier: weakref.WeakKeyDictionary[PixelCell, list[tuple[int, Pixels]]] | None = None
        _histories.add(weakref.ref(self, _histories.discard))

    def keep(self, cell: PixelCell) -> None:
        """Note that the kinds drawn so far saw the pixels that `cell` is about to lose."""
        if self._earlier is None:
            self._earlier = weakref.WeakKeyDictionary()
        kept = self._earlier.get(cell, [])
        if (count := len(self._kinds)) > (kept[-1][0] if kept else 0):
            self._earlier[cell] = [*kept, (count, cell.now)]
        self._numbers.clear()  # so that whatever is drawn next is a new kind

    def pixels(self, cell: PixelCell, kind: int) -> Pixels:
        """The pixels of `cell` when the pass drew its kind of this number."""
        now = cell.now  # read first, since an edit stores the old pixels before it replaces them
        if self._earlier:
            for count, pixels in self._earlier.get(cell, ()):
                if kind < count:
                    return pixels
        return now

    def edits_within(self, kinds: int) -> dict[int, set[PixelCell]]:
        """The cells that were edited between two of the first `kinds`, by the later one."""
        edits: dict[int, set[PixelCell]] = {}
        for cell, kept in self._kept():
            for count, _ in kept:
                if count < kinds:
                    edits.setdefault(count, set()).add(cell)
        return edits

    def replaced_since(self, kinds: int) -> frozenset[tuple[int, int]] | None:
        """The ids of the cells that have been edited since the pass drew its first kind, each with
        the id of its earlier pixels. None if one was edited between two of the first `kinds`."""
        kept = self._kept()
        if any(edits[0][0] < kinds for _, edits in kept):
            return None
        return frozenset((cell.id, edits[0][1].id) for cell, edits in kept)

    def _kept(self) -> list[tuple[PixelCell, list[tuple[int, Pixels]]]]:
        earlier = self._earlier
        if not earlier:
            return []
        cells = (reference() for reference in earlier.keyrefs())
        return [(cell, earlier[cell]) for cell in cells if cell is not None]

    def __reduce__(self) -> tuple[Any, ...]:
        return EditHistory, (self._kinds, {}), self._kept()

    def __setstate__(self, kept: list[tuple[PixelCell, list[tuple[int, Pixels]]]]) -> None:
        self._earlier = weakref.WeakKeyDictionary(kept)

    @property
    def numbers(self) -> dict[Any, int]:
        """The pass's table from what is drawn to its kind, which each edit empties."""
        return self._numbers


_histories: set[weakref.ref[EditHistory]] = set()

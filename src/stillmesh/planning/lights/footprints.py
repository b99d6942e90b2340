"""Which parts of a shadow map differ between two sets of casters, however those came to differ."""

import numpy as np

from stillmesh.core.arrays import Array, scrambled
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View
from stillmesh.planning.culling.visibility import Sighting
from stillmesh.planning.sources.scene import SceneSource
from stillmesh.planning.sources.table import TableSource
from stillmesh.world.instances.rows import row_hashes
from stillmesh.world.materials.snapshot import OCCLUDES
from stillmesh.world.scene.hierarchy import FAN_BITS

_CELLS = 4  # changes are gathered into one area for each of this many cells along a side
_MARGIN = 2  # texels, for rounding


class Footprints:
    """For each caster, a hash of all that its shadow depends on, and the texels it may cover."""

    def __init__(self, casters: Sighting) -> None:
        selections, self._size = casters.selections, casters.view.size[0]
        self._hashes = np.concatenate([np.zeros(0, np.int64), *map(_hashes, selections)])
        boxes = np.concatenate([np.zeros((6, 0)), *map(_boxes, selections)], axis=1)
        self._areas = _on_map(boxes, casters.view)

    def changed_areas(
        self, old: "Footprints", selections: list[Selection]
    ) -> list[tuple[tuple[int, ...], list[Selection]]] | None:
        """Each (x, y, width, height) to draw again, with the casters that reach into it.

        None if that would be no quicker than drawing all. `selections` are this one's own.
        """
        gone, new = _differences(old._hashes, self._hashes)
        if 4 * len(new) > len(self._hashes) > 4:
            return None
        changed = np.concatenate([old._areas[:, gone], self._areas[:, new]], axis=1)
        changed = changed[:, (changed[2:] > changed[:2]).all(axis=0)]
        x, y = (changed[:2] + changed[2:]) * _CELLS // (2 * self._size + 1)
        cells, areas, drawn = x * _CELLS + y, [], 0
        span = np.ptp(changed.reshape(2, 2, -1), axis=(0, 2)).max() if len(cells) else 0
        if span * _CELLS <= self._size:
            cells[:] = 0  # they are no more than a cell apart, though a border may run between them
        ends = np.cumsum([len(selection.leaf) for selection in selections])
        for cell in sorted(set(cells.tolist())):
            own = changed[:, cells == cell]
            low, high = own[:2].min(axis=1, keepdims=True), own[2:].max(axis=1, keepdims=True)
            inside = np.logical_and.reduce((self._areas[:2] < high) & (self._areas[2:] > low))
            drawn += int(inside.sum())
            masks = np.split(inside, ends[:-1]) if selections else []
            reaching = [s.where(mask) for s, mask in zip(selections, masks, strict=True)]
            areas.append(((*low.ravel().tolist(), *(high - low).ravel().tolist()), reaching))
        return None if len(areas) > 1 and drawn > len(self._hashes) else areas


def _differences(old: Array, new: Array) -> tuple[Array, Array]:
    """The indices of the hashes that only `old` has, and of those that only `new` has."""
    gone, come = np.arange(len(old)), np.arange(len(new))
    if len(old) == len(new):  # mostly they are in the same order
        gone = come = np.flatnonzero(old != new)
    return gone[~_among(old[gone], new[come])], come[~_among(new[come], old[gone])]


def _among(values: Array, others: Array) -> Array:
    if not len(others):
        return np.zeros(len(values), bool)
    ordered = np.sort(others)
    found: Array = ordered.take(np.searchsorted(ordered, values), mode="clip") == values
    return found


def _hashes(selection: Selection) -> Array:
    source, rows = selection.source, selection.rows
    if rows is None or selection.boxes is None:  # a crowd counts as one caster
        assert isinstance(source, TableSource)
        placed = np.array([source.rows_version])
    elif selection.shift:
        assert isinstance(source, SceneSource)
        stamps = source.index.levels[selection.shift // FAN_BITS].stamp[rows >> selection.shift]
        placed = scrambled(stamps) + rows + selection.shift
    else:
        placed = row_hashes(source.read(rows))
    shared = selection.placement.root_hash
    if source.material and not source.material.traits & OCCLUDES:
        shared ^= hash(source.material.key)
    return scrambled(scrambled(placed) + source.items.signature[selection.leaf]) ^ shared


def _boxes(selection: Selection) -> Array:
    return np.asarray(selection.source.box)[:, None] if selection.boxes is None else selection.boxes


def _on_map(boxes: Array, view: View) -> Array:
    """The (4, N) lowest and highest texels that (6, N) boxes may cover, the highest exclusive."""
    size = view.size[0]
    to_texels = view.axes[:2] * (view.lens.scale_x * size / 2)
    centers = np.einsum("ij,jn->in", to_texels, (boxes[:3] + boxes[3:]) / 2 - view.eye[:, None])
    reach = np.einsum("ij,jn->in", np.abs(to_texels), (boxes[3:] - boxes[:3]) / 2) + _MARGIN
    ends = np.concatenate([centers - reach, centers + reach + 1]) + size / 2
    texels: Array = np.clip(ends, 0, size).astype(np.int32)
    return texels

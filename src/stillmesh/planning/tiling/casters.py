"""The sun's shadows for a group of views. Pure.

Casters that are alike in every view go into one atlas. The others lie within a small window of a
cascade, and each view gets a map of that window, on the cascade's own texels. So a view has the
shadows that it would have alone, for a fraction of the texels.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array, run_starts, scrambled
from stillmesh.core.boxes import corners, place_boxes, union
from stillmesh.planning.culling.selection import Selection, with_traits
from stillmesh.planning.culling.view import View
from stillmesh.planning.lights.cascades import Cascade, ShadowFit, fit_shadows
from stillmesh.planning.sources.source import Placement
from stillmesh.planning.tiling.layout import Tiling, TooManyTiles, fit_tiling
from stillmesh.planning.tiling.pairs import Pairs, TileSource
from stillmesh.planning.tiling.views import TileViews
from stillmesh.recording.views.flattening import EVERY_VIEW
from stillmesh.world.camera import Camera, Lens
from stillmesh.world.instances.rows import row_hashes
from stillmesh.world.lighting import Lighting, direction_of
from stillmesh.world.materials.snapshot import CASTS

# In texels: how far the filter reads from a point, and how far from its edge a cascade is used.
FILTER_REACH, _RIM = 4, 7
_LONGEST_SIDE = 4096  # of the target that holds the windows
_FEWEST_VIEWS = 8  # that are worth their windows
_NO_ROWS = np.zeros(0, np.intp)


class ShadowArea(NamedTuple):
    """One cascade of the atlas, or every view's map of one window."""

    light: View
    corner: tuple[int, int]  # in its target
    tiling: Tiling
    selections: list[Selection]
    low: tuple[int, int] = (0, 0)  # the texel of the cascade at which it starts


class TileShadows(NamedTuple):
    """What to draw into the atlas and into the windows."""

    fit: ShadowFit
    atlas: list[ShadowArea]
    stamp: list[list[bytes]]  # equal for equal casters in the atlas
    windows: dict[int, ShadowArea]  # by cascade, one above another in their target

    @property
    def windows_size(self) -> tuple[int, int]:
        widths, heights = zip(*(each.tiling.whole for each in self.windows.values()), strict=True)
        return max(widths), sum(heights)


def common_fit(
    views: TileViews, lighting: Lighting, contents: Array, atlas: int, max_distance: float | None
) -> ShadowFit:
    """Cascades on the texels that every view would choose. Raises `TooManyTiles` if none are.

    `contents` is the (6, N) box around what each view draws.
    """

    def fit_of(number: int, content: Array) -> tuple[ShadowFit, Any]:
        assert lighting.sun
        view, cameras, own = views.view(number), views.cameras, 0 if views.is_shared else number
        target = view.eye + view.forward * cameras.distances[own]
        camera = Camera(view.eye, target, up=cameras.ups[:, own])
        reach = min(x for x in (view.far, lighting.fog and lighting.fog.end, max_distance) if x)
        direction = direction_of(lighting.sun, view.axes)
        fit = fit_shadows(np.array(direction), content, atlas, camera, view, reach)
        # Cascades of one width share their texels. Where the last one lies matters no further,
        # if it holds everything.
        places = [each.center[:2] for each in fit.cascades[: -1 if fit.holds_all else None]]
        return fit, (direction, [each.width for each in fit.cascades], places)

    common, texels = fit_of(0, union(contents))
    known = set()
    for number, content in enumerate(contents.T):
        if not (views.is_shared and content.tobytes() in known):
            known.add(content.tobytes())
            if fit_of(number, content)[1] != texels:
                raise TooManyTiles
    return common


class CasterSearch:
    """Finds the casters of one group."""

    def __init__(
        self, source: TileSource, views: TileViews, fit: ShadowFit, max_distance: float | None
    ) -> None:
        self._source, self._views, self._fit = source, views, fit
        self._max_distance, self._is_limited = max_distance or np.inf, max_distance is not None
        # Along the light's right, up and forward.
        self._boxes = place_boxes(source.boxes, fit.axes[:, :, None], np.zeros((3, 1)))

    def find(self, view_of_rows: Array, count: int, content: Array, max_size: int) -> TileShadows:
        """Raises `TooManyTiles` if the windows would not fit a target."""
        source, cascades = self._source, self._fit.cascades
        items, item = source.items, source.placed_items()
        casts = (items.traits.reshape(-1, items.width) & CASTS).any(axis=1) & (items.instances > 0)
        hashes = scrambled(row_hashes(source.rows) + items.serial[item])
        hashes ^= items.signature[item * items.width]
        shared, own = _alike_in_all(np.flatnonzero(casts[item]), hashes, view_of_rows, count)
        owners = view_of_rows[own]
        if not self._views.is_shared:  # each camera has its own levels of detail, and distances
            apart = np.isfinite(items.thresholds[:1, item[shared]]).any(axis=0) | self._is_limited
            own = np.concatenate([own, np.repeat(shared[apart], count)])
            owners = np.concatenate([owners, np.tile(np.arange(count), apart.sum())])
            shared = shared[~apart]
        atlas = [
            self._area(each, np.zeros(2, int), np.full(2, each.pixels), shared, 0 * shared, 1)
            for each in cascades
        ]
        stamp = [
            [(hashes[each.rows] + items.signature[each.leaf]).tobytes() for each in area.selections]
            for area in atlas
        ]
        windows, top = {}, 0
        for number, cascade in enumerate(cascades if len(own) else ()):
            ends = self._texels(cascade, union(self._boxes.take(own, axis=1))[:, None])[:, 0]
            low, high = np.floor(ends[:2]).astype(int), np.ceil(ends[2:]).astype(int)
            if (high < 0).any() or (low > cascade.pixels).any():
                continue
            is_last = low.min() > _RIM and high.max() < cascade.pixels - _RIM
            low = np.maximum(low, 0) - 2 * FILTER_REACH
            size = np.minimum(high, cascade.pixels) + 2 * FILTER_REACH - low
            area = self._area(cascade, low, size, own, owners, count)
            windows[number] = area._replace(corner=(0, top))
            top += area.tiling.whole[1]
            if is_last and self._deepest(own, content) < cascade.center[2] + cascade.depth / 2:
                break  # nothing in their shadow looks it up in a coarser cascade
        shadows = TileShadows(self._fit, atlas, stamp, windows)
        if windows and (excess := max(shadows.windows_size) / min(_LONGEST_SIDE, max_size)) > 1:
            most = min(int(count / excess**2), count * 3 // 4)
            raise TooManyTiles(most if most >= _FEWEST_VIEWS else 1)
        return shadows

    def _area(
        self, cascade: Cascade, low: Array, size: Array, rows: Array, owners: Array, count: int
    ) -> ShadowArea:
        """A part of a cascade for each of `count` views, with those rows that reach into it."""
        source, views = self._source, self._views
        ends = self._texels(cascade, self._boxes) - np.tile(low, 2)[:, None]
        starts, stops, limit = ends[:2], ends[2:], size[:, None]
        inside = ((stops >= 0) & (starts <= limit)).all(axis=0)[rows]
        pairs = Pairs.of(source, views, _NO_ROWS, rows[inside], owners[inside], count)
        pairs = pairs.take(pairs.distances() <= self._max_distance)
        leaves = pairs.leaves(source, views, pairs.distances())
        crosses = ((starts < 0) | (stops > limit)).any(axis=0)[pairs.rows] & (count > 1)
        ratios = (2 * np.abs(ends).max(axis=0) / size.min())[pairs.rows[crosses]]
        (x, y), (width, height) = low.tolist(), size.tolist()
        tiling = fit_tiling((width, height), count, ratios, source.items.triangles[leaves[crosses]])
        columns = pairs.entries(crosses), leaves, source.flags[pairs.rows]
        casters = Selection(Placement(source, None, 0, 0, 0), *columns, np.zeros((6, len(leaves))))

        texel, whole = cascade.width / cascade.pixels, self._fit.view(cascade)
        eye = whole.eye + (low + (size - cascade.pixels) / 2) * texel @ self._fit.axes[:2]
        lens = Lens(2 / (width * texel), 2 / (height * texel))
        light = replace(whole, eye=eye, lens=lens, size=(width, height))
        return ShadowArea(light, cascade.corner, tiling, with_traits([casters], CASTS), (x, y))

    def _texels(self, cascade: Cascade, boxes: Array) -> Array:
        """The (4, N) lowest and highest texel coordinates of boxes in the light's space."""
        centers = np.tile(cascade.center[:2], 2)[:, None]
        texels: Array = ((boxes[[0, 1, 3, 4]] - centers) / cascade.width + 0.5) * cascade.pixels
        return texels.clip(-1e15, 1e15)

    def _deepest(self, rows: Array, content: Array) -> float:
        """How far along the light the shadow of some rows can reach, within the content's box."""
        right, up, forward = self._fit.axes
        across = corners(union(self._boxes.take(rows, axis=1)))[:, :2] @ [right, up]
        moving = np.abs(forward) > 1e-9
        walls = np.where(forward > 0, content[3:], content[:3])
        return float(((walls - across)[:, moving] / forward[moving]).max(axis=0).min())


def _alike_in_all(
    rows: Array, hashes: Array, view_of_rows: Array, count: int
) -> tuple[Array, Array]:
    """One of each set of rows that every view has, such as a robot's floor; and the other rows."""
    shared, own = rows[view_of_rows[rows] == EVERY_VIEW], rows[view_of_rows[rows] != EVERY_VIEW]
    if not len(own):
        return shared, own
    own = own[np.lexsort((view_of_rows[own], hashes[own]))]
    starts = run_starts(hashes[own])
    new_views = np.zeros(len(own), np.intp)
    new_views[run_starts(hashes[own], view_of_rows[own])] = 1
    in_all = np.add.reduceat(new_views, starts) == count
    differing = ~np.repeat(in_all, np.diff(starts, append=len(own)))
    return np.sort(np.concatenate([shared, own[starts[in_all]]])), np.sort(own[differing])

"""The geometry and textures that a frame needs on its host: now, or once the camera turns."""

import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array, run_starts
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.residency.textures import Encoding, TextureKey, textures_of
from stillmesh.planning.sources.source import Source
from stillmesh.world.instances.item_pages import FrozenItems
from stillmesh.world.instances.part import Part
from stillmesh.world.instances.snapshots import Assembly
from stillmesh.world.materials.pixels import PixelCell, Pixels
from stillmesh.world.materials.snapshot import OCCLUDES, TEXTURED, MaterialSnapshot

# The pixels of a texture, for the table or scene of a pass that has this number.
PixelsOf = Callable[[PixelCell, int], Pixels]
# For each nested model or scene, the stamps of the pages of items that have been gone through.
Visited = weakref.WeakKeyDictionary[Any, tuple[int, ...]]


class Needs:
    """What some selections draw with. It keeps none of it alive."""

    def __init__(self, selections: list[Selection], *, depth_only: bool) -> None:
        self.selections = selections
        self.every_leaf: list[tuple[Source, Array]] = []
        self.leaves: list[tuple[Source, Array]] = []  # those that are not streamed
        self.textures: list[tuple[weakref.ref[PixelCell], Encoding, int]] = []
        self.texture_keys: list[TextureKey] = []  # of those, in this frame
        self.slots = np.zeros(0, np.int64)
        self.pool_version = -1  # at which `slots` was right
        for selection in selections:
            source, leaves, items = selection.source, selection.leaf, selection.source.items
            if len(leaves) > 2 * len(items.geometry):
                leaves = np.flatnonzero(np.bincount(leaves))
            self.every_leaf.append((source, leaves))
            self.leaves.append((source, retained(source, leaves)))
            if items.any_traits & TEXTURED:
                if depth_only:
                    leaves = leaves[items.traits[leaves] & OCCLUDES == 0]
                draw = selection.placement.draw
                self.textures += [(*image, draw) for image in _images(source, leaves)]


def _images(source: Source, leaves: Array) -> list[tuple[weakref.ref[PixelCell], Encoding]]:
    """The textures of the leaves. A source remembers them by signature."""
    leaves = _one_of_each_style(source, leaves)
    known = {} if source.material else source.textures
    if len(known) > 2 * len(source.items.state) + 64:
        known.clear()
    images = []
    for leaf, signature in zip(
        leaves.tolist(), source.items.signature[leaves].tolist(), strict=True
    ):
        if signature not in known:
            textures = textures_of(source.part(leaf).material)
            known[signature] = [
                (weakref.ref(each.cell), encoding) for _, each, encoding in textures
            ]
        images += known[signature]
    return images


def retained(source: Source, leaves: Array) -> Array:
    if source.immediate is None:
        return leaves
    streamed = np.zeros(len(source.items.clusters), bool)
    streamed[: len(source.immediate)] = source.immediate
    kept: Array = leaves[~streamed[leaves // source.items.width]]
    return kept


def textured_materials(source: Source, leaves: Array) -> list[MaterialSnapshot]:
    """One material for each style among the leaves that has textures."""
    return [source.part(leaf).material for leaf in _one_of_each_style(source, leaves).tolist()]


def _one_of_each_style(source: Source, leaves: Array) -> Array:
    """Among those that have textures."""
    items = source.items
    leaves = leaves[(items.traits[leaves] & TEXTURED > 0) & (items.geometry[leaves] > 0)]
    leaves = leaves[np.argsort(items.state[leaves])]
    return leaves[run_starts(items.state[leaves])] if len(leaves) else leaves


def parts_within(
    items: FrozenItems, copies: float, visited: Visited, known: tuple[int, ...] = ()
) -> Iterator[tuple[Part, MaterialSnapshot | None, float]]:
    """Each part at any depth, with any material that stands for its own, and about how often it is
    drawn. Pages whose stamps are `known`, or in `visited`, are left out."""
    for number, page in enumerate(items.pages):
        if number < len(known) and known[number] == items.stamps[number]:
            continue
        for item in page:
            if isinstance(item, Assembly):
                yield from parts_of(item, copies, visited)
            elif item is not None:
                yield from ((part, None, copies) for part in item.levels)


def parts_of(
    assembly: Assembly, copies: float, visited: Visited
) -> Iterator[tuple[Part, MaterialSnapshot | None, float]]:
    owner, items = assembly.all_items()
    known = visited.get(owner, ())
    if known and owner is assembly:  # a group never changes
        return
    visited[owner] = items.stamps
    copies *= assembly.instances / max(1, sum(map(len, items.pages)))
    for part, material, times in parts_within(items, copies, visited, known):
        yield part, assembly.material or material, times

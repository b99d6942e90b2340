"""For `Screen.prepare`: adding to a frame one instance of all that it holds out of view."""

import numpy as np

from stillmesh.planning.culling.samples import sample_entries
from stillmesh.planning.culling.selection import Selection, with_traits
from stillmesh.planning.passes.context import PassContext
from stillmesh.planning.residency.needs import Needs, PixelsOf
from stillmesh.planning.residency.store import Residency
from stillmesh.planning.residency.textures import texture_key, textures_of
from stillmesh.planning.sources.cache import SourceCache
from stillmesh.world.materials.snapshot import CASTS, SHADOW_ONLY, TEXTURED


def find_samples(contexts: list[PassContext], sources: SourceCache) -> list[list[Selection]]:
    """The samples of each pass. Call it before the passes look for what they see."""
    while True:
        versions = {source: source.version for source in sources.in_use}
        samples = [with_traits(sample_entries(each.placements, sources)) for each in contexts]
        # Once everything nested is copied out, a further search renumbers nothing.
        if versions == {source: source.version for source in sources.in_use}:
            return samples


def add_samples(context: PassContext, samples: list[Selection], residency: Residency) -> None:
    """Draw those samples too that the limits left room to upload."""
    held = [_held(selection, residency, context.pixels_of) for selection in samples]
    residency.settle(Needs(held, depth_only=False))
    visibility = context.visibility
    visibility.seen.selections += with_traits(held, unwanted=SHADOW_ONLY)
    for casters in list(visibility.casters.values())[:1] + visibility.lamp_casters[:1]:
        casters.selections += with_traits(held, CASTS)


def _held(selection: Selection, residency: Residency, pixels_of: PixelsOf) -> Selection:
    source, leaves = selection.source, selection.leaf
    held = ~np.isin(leaves, residency.instances[source].locate(residency.geometry, leaves))
    draw = selection.placement.draw
    for entry in np.flatnonzero(source.items.traits[leaves] & TEXTURED).tolist():
        textures = textures_of(source.part(leaves.item(entry)).material)
        keys = [texture_key(pixels_of(each.cell, draw), encoding) for _, each, encoding in textures]
        held[entry] &= all(key in residency.textures.held for key in keys)
    return selection.where(held)

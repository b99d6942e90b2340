"""How far a simplified surface lies from the one that it was made from."""

from typing import NamedTuple

import numpy as np

from stillmesh.algorithms.simplification.planar import NEXT, blocks, dot, gather
from stillmesh.algorithms.simplification.surface import Samples, Surface
from stillmesh.core.arrays import Array


class Lineage(NamedTuple):
    """How a coarse surface came from a fine one. Both number their points alike."""

    heirs: Array  # (P,) the point that each has gone into
    sources: Array  # for each coarse triangle, the fine one that it was
    places: Array  # (3, P)
    owners: Array  # (P,)


def deviation(
    fine: Surface, coarse: Surface, lineage: Lineage, seamed: Array, least: float
) -> Array:
    """For each mesh, how far `coarse`, or what it shows, lies from `fine` at the worst.

    Args:
        seamed: For each mesh, whether attributes can differ between corners that touch.
        least: No result is less than this.
    """
    floors = np.full(len(seamed), least, np.float32)
    steps = gather(lineage.places, lineage.heirs) - lineage.places
    slides = np.zeros(len(lineage.heirs), np.float32)
    np.maximum.at(slides, lineage.heirs, np.sqrt(dot(steps, steps)))
    slid = slides[coarse.points]
    _farthest_shown(fine, *_on_coarse(coarse, lineage, slid), floors, seamed)

    samples, homes, origins = _on_fine(fine, coarse, lineage)
    plausible = (floors * (2 - seamed).astype(np.float32))[samples.owners]
    unmatched = coarse.farthest(samples, plausible, floors, seamed)
    if not len(unmatched):
        return floors
    # A thin stripe that is gone may have no match for miles, yet its loss shows only across its
    # width. So ask instead how far off the thing is that `coarse` shows in its place.
    spots = samples.take(unmatched).bare
    distances, triangles = coarse.search(spots)
    np.maximum.at(floors, spots.owners, distances)
    weights = coarse.weights(spots.coordinates, triangles)
    shown = (gather(coarse.features, gather(coarse.corners, triangles)) * weights).sum(axis=1)
    samples = Samples(shown, origins[unmatched], gather(homes, unmatched), spots.owners)
    _farthest_shown(fine, samples, dot(weights, gather(slid, triangles)), floors, seamed)
    return floors


def _on_coarse(coarse: Surface, lineage: Lineage, slid: Array) -> tuple[Samples, Array]:
    """The middles of its edges and triangles, and how far the points near each have slid."""
    count = coarse.points.shape[1]
    # The triangle beside it has the same edge, running the other way.
    edges = np.flatnonzero(coarse.points < coarse.points[NEXT])
    ends = np.stack([edges, (edges + count) % (3 * count)])
    triangles = np.concatenate([edges % count, np.arange(count)])
    middles = _means(coarse.features, coarse.corners.ravel()[ends], coarse.corners)
    hints = gather(coarse.points.astype(np.int32), triangles)
    slides = np.concatenate([slid.ravel()[ends].mean(axis=0), slid.mean(axis=0)])
    return Samples(middles, lineage.sources[triangles], hints, lineage.owners[hints[0]]), slides


def _on_fine(fine: Surface, coarse: Surface, lineage: Lineage) -> tuple[Samples, Array, Array]:
    """Its lost points and the middles of its changed triangles.

    Also returns the (3, N) points and the triangle of `fine` at which each sample lies.
    """
    heirs, count = lineage.heirs.astype(np.int32), fine.points.shape[1]
    gone = (heirs != np.arange(len(heirs)))[fine.points]
    one_corner = np.full(len(heirs), -1)
    one_corner[fine.points[gone]] = np.flatnonzero(gone)
    lost = np.flatnonzero(one_corner >= 0)
    changed = np.flatnonzero(gone.any(axis=0))
    vertices = fine.corners.ravel()[one_corner[lost]]
    coordinates = _means(fine.features, vertices[None], gather(fine.corners, changed))
    homes = np.concatenate([[lost] * 3, gather(fine.points, changed)], axis=1, dtype=np.int32)
    origins = np.concatenate([one_corner[lost] % count, changed], dtype=np.int32)

    # Start at what became of the triangle, or else of one that touches it, or else at its heir.
    numbers = np.arange(coarse.points.shape[1], dtype=np.int32)
    by_point = np.zeros(len(heirs), np.int32)
    by_point[coarse.points] = numbers
    by_point = by_point[heirs]
    by_point[gather(fine.points, lineage.sources)] = numbers
    by_triangle = by_point[fine.points[0]]
    by_triangle[lineage.sources] = numbers
    starts = np.concatenate([by_point[lost], by_triangle[changed]])
    return Samples(coordinates, starts, heirs[homes], lineage.owners[homes[0]]), homes, origins


def _means(features: Array, *groups: Array) -> Array:
    """The mean features of each column of some (K, N) vertices, one group after another."""
    means = np.empty((len(features), sum(group.shape[1] for group in groups)), np.float32)
    rest = means
    for group in groups:
        own, rest = rest[:, : group.shape[1]], rest[:, group.shape[1] :]
        for part in blocks(group.shape[1]):
            own[:, part] = sum(gather(features, row) for row in group[:, part]) / len(group)
    return means


def _farthest_shown(
    fine: Surface, samples: Samples, slides: Array, floors: Array, seamed: Array
) -> None:
    """Attributes that `fine` has nowhere near are no more wrong than the points there have slid."""
    unmatched = fine.farthest(samples, slides, floors, seamed)
    spots = samples.take(unmatched).bare
    np.maximum.at(floors, spots.owners, slides[unmatched])
    np.maximum.at(floors, spots.owners, fine.search(spots, floors[spots.owners])[0])

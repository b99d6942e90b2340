"""Choosing a level for each instance of a LOD chain."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import distances_to
from stillmesh.planning.culling.selection import Selection
from stillmesh.planning.culling.view import View


class LevelMemory(NamedTuple):
    """The levels that instances with hysteresis had, sorted by their identities."""

    identities: Array = np.zeros(0, np.int64)
    levels: Array = np.zeros(0, np.int64)


def choose_levels(
    selection: Selection, view: View, memory: LevelMemory
) -> tuple[Selection, LevelMemory | None]:
    """The selection with its leaves at their levels, and what to remember, if it has any chain."""
    source, items = selection.source, selection.source.items
    if items.width == 1 or selection.shift or selection.boxes is None or selection.rows is None:
        return selection, None
    item = selection.leaf // items.width
    chains = np.flatnonzero(items.thresholds[0, item] < np.inf)
    item, rows, boxes = item[chains], selection.rows[chains], selection.boxes.take(chains, axis=1)
    offsets = (boxes[:3] + boxes[3:]) / 2 - view.eye[:, None]
    measure = np.sqrt(np.einsum("ij,ij->j", offsets, offsets))
    if (by_error := items.by_error[item]).any():
        measure = np.where(
            by_error, _pixel_lengths(boxes, view) / selection.placement.stretch(rows), measure
        )
    thresholds = items.thresholds.take(item, axis=1)
    levels = (measure >= thresholds).sum(axis=0)
    remembered = LevelMemory()
    if (slack := items.hysteresis[item]).any():
        identities = source.identities(rows)
        if len(memory.identities):
            at = np.minimum(np.searchsorted(memory.identities, identities), len(memory.levels) - 1)
            finest = (measure > thresholds * (1 + slack)).sum(axis=0)
            coarsest = (measure >= thresholds * (1 - slack)).sum(axis=0)
            kept = np.clip(memory.levels[at], finest, coarsest)
            levels = np.where((memory.identities[at] == identities) & (slack > 0), kept, levels)
        order = np.argsort(identities)
        remembered = LevelMemory(identities[order], levels[order])
    leaf = selection.leaf.copy()
    leaf[chains] += levels
    return replace(selection, leaf=leaf), remembered


def _pixel_lengths(boxes: Array, view: View) -> Array:
    """The longest world length that covers at most one pixel, anywhere in each box."""
    pixels = max(view.lens.scale_x * view.size[0], view.lens.scale_y * view.size[1]) / 2
    if view.orthographic:
        return np.full(boxes.shape[1], 1 / pixels)
    centers, halves = (boxes[:3] + boxes[3:]) / 2 - view.eye[:, None], (boxes[3:] - boxes[:3]) / 2
    distances, slant = distances_to(boxes, view.eye), 1 / math.hypot(1, view.spread)
    return pixel_lengths(centers, halves, distances, view.axes[..., None], slant) / pixels


def pixel_lengths(
    centers: Array, halves: Array, distances: Array, axes: Array, slant: Array | float
) -> Array:
    """The same for perspective cameras whose focal length is one pixel, one for all or for each.

    Args:
        centers: (3, N) of the boxes, relative to the eye.
        distances: From the eye to each box.
        axes: (3, 3, N) or (3, 3, 1).
        slant: The least depth of anything in view, for each unit of its distance.
    """
    middle = np.einsum("ijn,jn->in", axes, centers)
    reach = np.einsum("ijn,jn->in", np.abs(axes), halves)
    depths, sideways = -middle[2] - reach[2], np.hypot(*(np.abs(middle[:2]) + reach[:2]))
    # Off the axis, perspective stretches a length by the inverse of the angle's cosine.
    cosines = np.maximum(depths / np.hypot(depths, sideways + 1e-300), slant)
    lengths: Array = np.maximum(depths, distances * cosines) * cosines
    return lengths

"""What an image's ids and depth say of the world: boxes and points."""

from collections.abc import Sequence

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.recording.regions import CameraRegion
from stillmesh.world.camera import opencv_axes
from stillmesh.world.unprojecting import camera_points


def boxes_of(ids: Array) -> dict[int, tuple[int, int, int, int]]:
    """It works on runs of equal ids along rows, which are far fewer than pixels."""
    width, flat = ids.shape[1], ids.ravel()
    begins = np.ones(ids.shape, bool)
    begins[:, 1:] = ids[:, 1:] != ids[:, :-1]
    starts = np.flatnonzero(begins)
    lengths, named = np.diff(starts, append=len(flat)), np.flatnonzero(flat[starts])
    if not len(named):
        return {}
    runs = named[np.argsort(flat[starts[named]], kind="stable")]
    rows, lefts = np.divmod(starts[runs], width)
    visible, firsts = np.unique(flat[starts[runs]], return_index=True)
    least = np.minimum.reduceat([lefts, rows], firsts, axis=1)
    most = np.maximum.reduceat([lefts + lengths[runs], rows + 1], firsts, axis=1)
    return dict(
        zip(visible.tolist(), zip(*least.tolist(), *most.tolist(), strict=True), strict=True)
    )


def points_of(depth: Array, regions: Sequence[CameraRegion]) -> Array:
    points, size = np.full((*depth.shape, 3), np.nan), (depth.shape[1], depth.shape[0])
    taken = np.zeros(depth.shape, bool)
    for region in dict.fromkeys(regions):
        into, out_of = region.overlap(size)
        if taken[into].any():
            raise ValueError(
                "The frame has passes that overlap and have different cameras, so a pixel's depth "
                "may be from either. Render a frame with just one of those passes."
            )
        taken[into] = True
        own = np.full(region.area[:1:-1], np.inf)
        own[out_of] = depth[into]
        turn = opencv_axes(region.camera).T.tolist()
        world = camera_points(region.camera, own, slice(None), turn, region.camera.position)
        points[into] = np.stack(world, axis=-1)[out_of]
    return points

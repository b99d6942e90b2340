"""From whole images back into space: the ray of every pixel, and the points of a depth image."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.world.camera import Camera, Lens, lens_of, model_of, rays_through

if TYPE_CHECKING:
    from stillmesh.world.lenses import LensModel


def pixel_rays(camera: Camera, size: tuple[int, int]) -> tuple[Array, ...]:
    """The float32 x, y and z of each pixel's point at depth 1, which broadcast to (H, W)."""
    return _pixel_rays(lens_of(camera, size[0] / size[1]), model_of(camera), size)


def camera_points(camera: Camera, depth: Array, rows: slice, turn: Any, shift: Any) -> list[Array]:
    """The x, y and z of some rows of a depth image, turned and shifted out of OpenCV's axes.

    They are NaN where the image is empty.
    """
    x, y, z = (
        (each[rows] if len(each) > 1 else each).astype(depth.dtype, copy=False)
        for each in pixel_rays(camera, (depth.shape[1], depth.shape[0]))
    )
    depth = np.where(depth[rows] < np.inf, depth[rows], np.nan)
    if camera.height:
        return [a * x + b * y + (c * depth + d) for (a, b, c), d in zip(turn, shift, strict=True)]
    return [(a * x + (b * y + c * z)) * depth + d for (a, b, c), d in zip(turn, shift, strict=True)]


@lru_cache(4)
def _pixel_rays(lens: Lens, model: "LensModel | None", size: tuple[int, int]) -> tuple[Array, ...]:
    rays = rays_through(lens, model, np.arange(size[0])[None], np.arange(size[1])[:, None], size)
    return tuple(each.astype(np.float32) for each in rays)

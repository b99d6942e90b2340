"""What `culling/view.py` works out for one camera, for all the cameras of a group at once."""

from collections.abc import Sequence

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.planning.culling.view import (
    LOG_DEPTH_FROM,
    NEAR_INSIDE,
    NEAR_SHARE,
    REACH_SHARE,
    View,
)
from stillmesh.planning.tiling.layout import Tiling
from stillmesh.recording.views.cameras import Cameras
from stillmesh.world.camera import Lens

_SUN_TEXELS = 9  # the Lighting block begins with the suns' directions and colours, and the ambient


class TileViews:
    """Arrays with the views along their last axis, which has length 1 if they share a camera."""

    near: Array
    far: Array

    def __init__(self, cameras: Cameras, origin: Array, size: tuple[int, int]) -> None:
        self.origin, self.size = origin, size
        self._take(cameras)

    def _take(self, cameras: Cameras) -> None:
        self.cameras, self.is_shared = cameras, len(cameras.distances) == 1
        self.orthographic = bool(cameras.orthographic[0])
        self.forward = -cameras.axes[2]
        (right, up, back), (sx, sy, cx, cy, skew) = cameras.axes, cameras.lenses
        # From world space, relative to the eye, to the x, y and w of clip space.
        self._x, self._y = sx * right + skew * up - cx * back, sy * up - cy * back
        self._w = self.forward * (not self.orthographic)
        y = (1 + np.abs(cy)) / sy
        # The least depth of anything in view, for each unit of its distance.
        self.slant = 1 / np.hypot(1, np.hypot((1 + np.abs(cx) + np.abs(skew) * y) / sx, y))

    def of(self, values: Array, views: Array) -> Array:
        """One of its arrays for each of some views, in a shape that broadcasts."""
        return values if self.is_shared else values.take(views, axis=-1)

    @property
    def sides(self) -> Array:
        """(4, 3, N) inward normals of the planes at the edges of the picture, through the eye.

        For orthographic cameras, each plane has an offset of 1.
        """
        return np.array(
            [self._w + self._x, self._w - self._x, self._w + self._y, self._w - self._y]
        )

    @property
    def log_depth(self) -> bool:
        return not self.orthographic and bool((self.far > self.near * LOG_DEPTH_FROM).any())

    def fit_depth(self, content: Array, views: Array, distances: Array, sizes: Array) -> None:
        """Choose the planes that the cameras leave open, by the rules of `View.fit_depth`.

        Args:
            content: The (6, N) box around what each view draws.
            views: For each box in sight, its view; then its distance from the eye, and its size.
        """
        near, far = np.broadcast_to(self.cameras.planes, (2, content.shape[1]))
        middle = (self.forward * ((content[:3] + content[3:]) / 2 - self.cameras.eyes)).sum(axis=0)
        half = (np.abs(self.forward) * (content[3:] - content[:3])).sum(axis=0) / 2
        least, most = middle - half, middle + half
        size = np.linalg.norm(content[3:] - content[:3], axis=0)
        size = np.where(size > 0, size, np.where(most != 0, np.abs(most), 1))
        if self.orthographic:
            step = _power_below(np.maximum(size, 1e-5 * np.abs(most)) / 8)
            fitted = np.maximum(0, (least // step - 1) * step), (most // step + 2) * step
        else:
            reach = size * REACH_SHARE
            inside = reach * self.slant
            close = np.flatnonzero(distances <= reach[views])
            views, sizes = views[close], sizes[close]
            floors = np.minimum(np.where(sizes > 0, sizes, reach[views]) * NEAR_SHARE, NEAR_INSIDE)
            depths = np.maximum(distances[close] * self.of(self.slant, views), floors)
            np.minimum.at(inside, views, depths)
            closest = np.where(np.isnan(near), np.where(least >= reach, least, inside), near)
            fitted = _power_below(0.99 * closest), 2 * _power_below(1.01 * np.fmax(most, closest))
        is_open = np.isnan(far)
        near, far = np.where(np.isnan(near), fitted[0], near), np.where(is_open, fitted[1], far)
        wrong = near >= far
        far = np.where(wrong & is_open, near + np.maximum(np.abs(near), size), far)
        near = np.where(wrong & ~is_open, far - size if self.orthographic else far / 2, near)
        self.near, self.far = near, far
        if (
            self.is_shared
            and self.orthographic
            and far.max() - near.min() > 64 * (far - near).min()
        ):
            # One view with something far away must not cost the others their depth precision.
            self._take(self.cameras.take(np.zeros(len(near), np.intp)))
        if self.is_shared:
            self.near, self.far = near.min(keepdims=True), far.max(keepdims=True)

    def view(self, number: int) -> View:
        """One of them. The camera block of the first holds what all share."""
        cameras, number = self.cameras, 0 if self.is_shared else number
        pose = cameras.eyes[:, number], cameras.axes[:, :, number]
        lens = Lens(*cameras.lenses[:, number].tolist())
        planes = self.near.item(number), self.far.item(number)
        return View(*pose, lens, self.orthographic, self.size, 1.0, self.origin, *planes)

    def table(self, tiling: Tiling, lighting_blocks: Sequence[bytes]) -> Array:
        """The texels that tiles.glsl reads. There is a block for each view, or else none."""
        texels = tiling.table()
        if lighting_blocks:
            blocks = np.frombuffer(b"".join(lighting_blocks), np.float32)
            texels[:, 10:] = blocks.reshape(tiling.views, -1, 4)[:, :_SUN_TEXELS]
        if not self.is_shared:
            near, far = self.near, self.far
            if self.orthographic:
                z, offsets = 2 / (far - near), ((far + near) / (near - far), np.ones(len(near)))
            else:
                z, offsets = (far + near) / (far - near), (2 * far * near / (near - far), 0 * near)
            texels[:, 2:5] = np.array([self._x, self._y, self.forward * z, self._w]).T
            texels[:, 5, 2:] = np.transpose(offsets)
            texels[:, 6, :3], texels[:, 6, 3] = self.cameras.eyes.T - self.origin, self.orthographic
            texels[:, 7, :3], texels[:, 8, :3] = self.forward.T, self.cameras.ups.T
            texels[:, 9, 0], texels[:, 9, 1] = near, far
            if self.log_depth:
                texels[:, 9, 2] = 1 / np.log2(far / near)
        return texels


def _power_below(values: Array) -> Array:
    powers: Array = np.ldexp(0.5, np.frexp(values)[1])
    return powers

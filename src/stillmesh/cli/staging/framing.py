"""Cameras that fill the picture with a model.

`axes` holds the model's right, up and front as rows. `side` is a key of `SIDES`, or None to choose.
"""

import math
from dataclasses import replace

import numpy as np

import stillmesh as sm

# Towards the camera, along the axes. From straight above, the front is at the picture's foot.
SIDES = {
    "front": (0, 0, 1),
    "back": (0, 0, -1),
    "left": (-1, 0, 0),
    "right": (1, 0, 0),
    "top": (0, 1, 1e-4),
    "bottom": (0, -1, 1e-4),
}
_THREE_QUARTERS = (0.6, 0.45, 1)
_FACING_THIN_AXIS = [(1, 0.2, 0.25), (0.45, 0.9, 1), (0.25, 0.2, 1)]
_THIN = 0.12  # of the middle extent: a model that is thinner is seen face on
_FOV = 32
_FILL = 0.88  # of the picture's tighter direction
_PROBE_PIXELS = 256


def fit_to_bounds(
    bounds: np.ndarray, size: tuple[int, int], axes: np.ndarray, side: str | None
) -> sm.Camera:
    """A camera that sees all of a (2, 3) box."""
    extents = np.abs(axes) @ np.ptp(bounds, axis=0)
    is_thin = extents.min() < _THIN * sorted(extents)[1]
    best = _FACING_THIN_AXIS[extents.argmin()] if is_thin else _THREE_QUARTERS
    direction = -(np.array(SIDES[side] if side else best) @ axes)
    aspect = size[0] / size[1]
    return sm.Camera.framing(bounds, direction=direction, up=axes[1], fov=_FOV, aspect=aspect)


def fit_to_outline(
    screen: sm.Offscreen,
    frames: list[sm.Frame],
    camera: sm.Camera,
    size: tuple[int, int],
    axes: np.ndarray,
    side: str | None,
) -> sm.Camera:
    """Aim and zoom a camera from `fit_to_bounds` at the pixels that the frames cover."""
    width, height = (max(each * _PROBE_PIXELS // max(size), 1) for each in size)
    # A wider view, so that corners which turn towards the camera stay in view.
    wide = replace(camera, fov=2 * _FOV if len(frames) > 1 else _FOV)
    covered = _outline(screen, frames, wide, (width, height))
    if not covered.any() and side is None:  # a sheet, seen from behind
        wide = replace(wide, position=2 * np.array(wide.target) - wide.position)
        covered = _outline(screen, frames, wide, (width, height))
    if not covered.any():
        return camera
    rows, columns = np.nonzero(covered)
    xs, ys = (columns.min() - 1, columns.max() + 1), (rows.min() - 1, rows.max() + 1)
    middle = wide.ray((np.mean(xs), np.mean(ys)), (width, height))[1]
    target = wide.position + middle * math.dist(wide.position, wide.target)
    # From straight above or below, the least change of aim would spin the picture.
    up = {"top": -axes[2], "bottom": axes[2]}.get(side or "", wide.up)
    aimed = sm.Camera(wide.position, target, up=up, fov=wide.fov)
    origins, rays = wide.ray([(x, y) for x in xs for y in ys], (width, height))
    corners = aimed.project(origins + rays, (width, height))
    share = np.abs((2 * corners + 1) / (width, height) - 1).max() / _FILL
    fov = 2 * math.atan(math.tan(math.radians(wide.fov) / 2) * max(share, 0.2))
    return replace(aimed, fov=math.degrees(fov))


def _outline(
    screen: sm.Offscreen, frames: list[sm.Frame], camera: sm.Camera, size: tuple[int, int]
) -> np.ndarray:
    """Which pixels any of the frames covers."""
    covered = np.zeros(size[::-1], bool)
    for frame in frames:
        frame.lighting, frame.background = sm.UNLIT, "transparent"
        covered |= screen.render(frame, camera, size=size).color.any(axis=2)
    return covered

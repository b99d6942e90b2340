"""Fitting the sun's shadow maps to a view and its content. Pure.

Sizes are rounded and centres snapped to many texels at a time. So shadow edges hold still as the
camera moves, and a map lasts for many frames.
"""

import math
from typing import NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.boxes import corners
from stillmesh.planning.culling.view import View, origin_near
from stillmesh.world.camera import Camera, Lens, axes_of

_CASCADES, _RATIO = 4, 4
_RIM = 1.12  # room for the filter, and for the fade at the edge of the last cascade
# Steps across its width by which a cascade moves. Shadows end with the last, so its steps are fine.
_INNER_STEPS, _OUTER_STEPS = 8, 64
_LONGEST_REACH = 512  # towards the sun, in widths; more would cost depth precision


class Cascade(NamedTuple):
    """One square shadow map."""

    center: tuple[float, float, float]  # along the light's right, up and forward
    width: float
    depth: float
    corner: tuple[int, int]  # of its tile in the atlas
    pixels: int


class ShadowFit(NamedTuple):
    """The cascades of one pass, which share an atlas."""

    axes: Array  # the light's right, up and forward, as rows
    atlas: int
    cascades: list[Cascade]
    holds_all: bool = False  # whether the last one covers all the content

    def view(self, cascade: Cascade) -> View:
        """What the sun sees of a cascade. It does not depend on the camera, so it can be kept."""
        eye = np.array(cascade.center) @ self.axes
        lens, size = Lens(2 / cascade.width, 2 / cascade.width), (cascade.pixels, cascade.pixels)
        origin, axes = origin_near(eye, cascade.width), self.axes * [[1], [1], [-1]]
        return View(eye, axes, lens, True, size, 1.0, origin, -cascade.depth / 2, cascade.depth / 2)


def fit_shadows(
    direction: Array,
    content: Array,
    atlas: int,
    camera: Camera,
    view: View,
    reach: float | None,
    *,
    is_all_around: bool = False,
) -> ShadowFit:
    """`reach` is how far the view can see; None fits the content whatever the view."""
    axes = axes_of(Camera((0, 0, 0), direction)) * [[1], [1], [-1]]
    seen = corners(content) @ axes.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    least = 1e-9 * float(np.abs(seen).max()) + 1e-20  # content may be a single point
    whole = _round_up(_RIM * max((high - low)[:2].max(), 1e-3 * (high[2] - low[2]), least))
    spheres = [] if reach is None else _view_spheres(camera, view, content, reach, is_all_around)

    def cascade(center: Array | None, width: float, number: int, pixels: int) -> Cascade:
        is_inner = center is not None and number < len(spheres) - 1
        stride = width / (_INNER_STEPS if is_inner else _OUTER_STEPS)
        start, end = low[2], high[2]
        if center is None:
            center = (low + high) / 2
        else:
            if not view.orthographic:  # the eye may be at its very edge, and must not be cut off
                center = center + np.clip(axes @ view.eye - center, -stride / 2, stride / 2)
            end = min(end, center[2] + width)
            start = min(max(start, center[2] - _LONGEST_REACH * width), end)
        step = width / 4
        start, end = (start // step - 1) * step, (end // step + 2) * step
        x, y = (round(value / stride) * stride for value in center[:2].tolist())
        corner = number % 2 * pixels, number // 2 * pixels
        return Cascade((x, y, float(start + end) / 2), width, float(end - start), corner, pixels)

    if not spheres or whole <= 2 * spheres[0][1]:
        return ShadowFit(axes, atlas, [cascade(None, whole, 0, atlas)], holds_all=True)
    cascades = []
    for number, (center, width) in enumerate(spheres):
        if width >= whole:
            cascades.append(cascade(None, whole, number, atlas // 2))
            return ShadowFit(axes, atlas, cascades, holds_all=True)
        cascades.append(cascade(axes @ center, width, number, atlas // 2))
    return ShadowFit(axes, atlas, cascades)


def _view_spheres(
    camera: Camera, view: View, content: Array, reach: float, is_all_around: bool
) -> list[tuple[Array, float]]:
    """The centre and width of nested spheres around ever more of the view."""
    spread = view.spread
    if view.orthographic:
        center = view.eye + view.forward * _depth_of_interest(camera, view, content)
        return [(center, _round_up(2 * _RIM * spread * 3**k)) for k in range(_CASCADES)]
    # The scale of what is being looked at: the target's distance, or, since a first-person
    # target is a mere step ahead, the height above the lowest content.
    distance = math.dist(camera.position, camera.target)
    up = np.array(camera.up) / math.hypot(*camera.up)
    height = float(((view.eye - corners(content)) @ up).max())
    first = 2.0 ** round(math.log2(max(distance / 2, 2 * min(height, 4 * distance), view.near)))
    spheres = []
    for number in range(_CASCADES):
        depth = first * _RATIO**number
        if number == _CASCADES - 1 and reach > depth:
            depth *= 2
        middle = min(depth, depth * (1 + spread**2) / 2)
        radius = math.hypot(depth - middle, depth * spread)
        if is_all_around:
            middle, radius = 0, depth
        spheres.append((view.eye + view.forward * middle, _round_up(2 * radius)))
        if depth >= reach:
            break
    return spheres


def _depth_of_interest(camera: Camera, view: View, content: Array) -> float:
    """The target's depth, kept to where the view's axis is level with some content."""
    up = np.array(camera.up)
    depth = math.dist(camera.position, camera.target)
    if abs(slope := float(view.forward @ up)) > 0.05 * np.linalg.norm(up):
        depths = (corners(content) - view.eye) @ up / slope
        depth = float(np.clip(depth, depths.min(), depths.max()))
    return depth


def _round_up(length: float) -> float:
    return float(2 ** (math.ceil(4 * math.log2(length)) / 4))

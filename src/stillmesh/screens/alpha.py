"""Turning a see-through picture into one with straight alpha, or with none."""

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.color import to_linear, to_srgb


def over_black(color: Array) -> Array:
    """The (H, W, 3) picture that a black background would have given."""
    flat = color[..., :3].copy()
    see_through = color[..., 3] < 255
    if see_through.any():
        levels = np.arange(256) / 255
        blended = (to_srgb(np.outer(levels, to_linear(levels))) * 255 + 0.5).astype(np.uint8)
        flat[see_through] = blended[color[see_through, 3:], flat[see_through]]
    return flat


def straighten_alpha(color: Array) -> None:
    """Undo, in place, the multiplication by alpha that blending in linear light leaves."""
    alpha = color[..., 3]
    partial = (alpha > 0) & (alpha < 255)
    pixels = color[partial]
    linear = to_linear(np.arange(256) / 255)[pixels[:, :3]] / (pixels[:, 3:] / 255)
    pixels[:, :3] = to_srgb(linear) * 255 + 0.5
    color[partial] = pixels

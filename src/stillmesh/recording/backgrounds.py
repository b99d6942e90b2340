"""Backgrounds that are images."""

from typing import Any

from stillmesh.core.color import Rgba, parse_color
from stillmesh.recording.sealed import Scenery
from stillmesh.world.environments.environment import Environment
from stillmesh.world.materials.texture import Texture, TextureSnapshot, binding_of


def read_background(given: Any) -> "tuple[Rgba, Environment | Texture | None, Scenery | None]":
    """The colour to clear to; and for an image, the image and what a recording keeps of it."""
    if isinstance(given, Environment):
        return (0.0, 0.0, 0.0, 1.0), given, given
    if isinstance(given, Texture):
        cell, sampling = binding_of(given)
        alpha = 0.0 if cell.now.translucent else 1.0
        return (0.0, 0.0, 0.0, alpha), given, TextureSnapshot(cell.now, sampling)
    return parse_color(given, "background"), None, None

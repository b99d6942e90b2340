"""A photographer's studio as a panorama, for metal and glass to reflect."""

from functools import cache

import numpy as np

import stillmesh as sm

_WIDTH = 1024
# Degrees to the right of the front and above the horizon, half their width and height, and light.
_BOXES = (
    (-30, 38, 22, 16, (6.0, 5.8, 5.5)),
    (88, 18, 9, 28, (3.4, 3.5, 3.8)),
    (-125, 22, 8, 26, (4.0, 4.0, 4.1)),
    (175, 50, 30, 9, (3.5, 3.5, 3.5)),
    (35, 8, 16, 7, (1.0, 1.0, 1.0)),
)


def needs_reflections(model: sm.Model) -> bool:
    """Whether any of it is metal, glass or coated, which lamps alone leave dull."""
    materials = {mesh.material for mesh in model.meshes if mesh.material.lit}
    return any(
        (each.metallic > 0.5 and (each.roughness < 1 or each.metallic_roughness_texture))
        or each.transmission
        or each.clearcoat
        or each.iridescence
        for each in materials
    )


@cache
def softboxes() -> sm.Environment:
    """Grey walls that lighten upwards, a pale floor, and soft boxes that are brightest on top."""
    steps = (np.arange(_WIDTH, dtype=np.float32) + 0.5) / _WIDTH
    right, above = 270 - 360 * steps, 90 - 360 * steps[: _WIDTH // 2, None]
    walls = np.interp(above, (-90, -25, -3, 3, 40, 90), (0.3, 0.36, 0.2, 0.1, 0.3, 0.55))
    light = np.tile(walls[..., None].astype(np.float32), (1, _WIDTH, 3))
    for x, y, width, height, color in _BOXES:
        across, up = np.abs((right - x + 180) % 360 - 180), above - y
        inside = np.clip((width - across) / 2, 0, 1) * np.clip((height - np.abs(up)) / 2, 0, 1)
        light += (inside * (1 + 0.3 * up / height))[..., None] * np.array(color, np.float32)
    return sm.Environment(light)

"""Making a file's point clouds quick to draw and easy to read."""

import numpy as np

import stillmesh as sm
from stillmesh.world.meshes.geometry import extras_of

_BUDGET = 3_000_000  # for all of a file's clouds together
_SAMPLE = 100_000
# From low to high. It never gets very dark, since eye-dome lighting only darkens.
_RAMP = np.array([(70, 96, 190), (52, 168, 186), (112, 204, 120), (240, 222, 96), (255, 246, 226)])
_PIXELS_TO_FILL = 600_000  # about what a framed cloud covers of the default picture


def prepare_clouds(model: sm.Model, up: np.ndarray) -> bool:
    """Give each cloud a budget, a size, and colours if it has none. True if there is any."""
    clouds = [mesh for mesh in model.meshes if isinstance(mesh, sm.Points)]
    total = sum(len(cloud.positions) for cloud in clouds)
    for cloud in clouds:
        cloud.budget = max(_BUDGET * len(cloud.positions) // total, 1)
        cloud.size = float(np.clip(round((_PIXELS_TO_FILL / total) ** 0.5 + 0.5), 2, 5))
        if cloud.colors is None and cloud.material.color == (1, 1, 1, 1):
            with cloud.edit() as data:
                data.colors = _colors_of(cloud, up)
    return bool(clouds)


def _colors_of(cloud: sm.Points, up: np.ndarray) -> np.ndarray:
    """By intensity, if the scanner recorded any, and otherwise by height."""
    values = extras_of(cloud.geometry).intensities
    if values is None or values.min() == values.max():
        values = cloud.positions[:, np.abs(up).argmax()]
    # Percentiles, since a few reflectors or birds would leave all else one colour.
    low, high = np.percentile(values[:: len(values) // _SAMPLE + 1], [2, 98])
    shares = (values - low) / (high - low) if high > low else np.full(len(values), 0.5)
    stops = np.linspace(0, 255, len(_RAMP))
    table = np.column_stack([np.interp(np.arange(256), stops, channel) for channel in _RAMP.T])
    colors: np.ndarray = table.astype(np.uint8)[(shares.clip(0, 1) * 255).astype(np.uint8)]
    return colors

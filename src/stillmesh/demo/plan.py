"""The street plan, in metres. Streets run along the multiples of `PITCH`, and the river along X."""

import numpy as np

PITCH = 84.0
BLOCK = 54.0
DOWNTOWN = (84.0, -294.0)
RADIUS = 1650.0
RIVER = (0.0, 4 * PITCH)  # the streets along its two banks
MIDSTREAM = sum(RIVER) / 2
QUAY = 16.0  # from those streets to the water
WATER_LEVEL = -5.0
BRIDGES = (0.0, 8 * PITCH, -9 * PITCH)
HORIZON = 7000.0


def block_centers() -> np.ndarray:
    """The (N, 2) x and z of the middle of each block."""
    steps = (np.arange(-26, 26) + 0.5) * PITCH
    centers = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    within = np.linalg.norm(centers - DOWNTOWN, axis=1) < RADIUS
    on_land: np.ndarray = centers[within & ~over_river(centers[:, 1])]
    return on_land


def over_river(z: np.ndarray) -> np.ndarray:
    return (z > RIVER[0] + QUAY) & (z < RIVER[1] - QUAY)

"""Whether two contestants drew the same thing."""

import numpy as np

from benchmarks.scenes.view import HUD_SIZE

# Scenes that are compared as means of so many pixels each way. stillmesh filters textures
# anisotropically and has shadow cascades; the peers are spared the cost of both.
BLOCKS = {"interior": 4}


def difference(picture, reference, has_hud=False, scene=None):
    """Mean error out of 255, and the shares of pixels that differ at all and by more than 8."""
    error = picture.astype(np.int16) - reference
    if has_hud:
        error[: HUD_SIZE[1], : HUD_SIZE[0]] = 0  # each library brings its own font
    if side := BLOCKS.get(scene):
        rows, columns = len(error) // side, error.shape[1] // side
        error = error[: rows * side, : columns * side].reshape(rows, side, columns, side, -1)
        error = error.mean(axis=(1, 3))
    error = np.abs(error)
    worst = error.max(axis=2)
    return {
        "mean_error": float(error.mean()),
        "share_differing": float((worst > 0).mean()),
        "share_off": float((worst > 8).mean()),
    }


def is_same(found):
    """Rasterisers may give an edge pixel to either side, and round colours differently."""
    return found["mean_error"] < 0.6 and found["share_off"] < 0.01

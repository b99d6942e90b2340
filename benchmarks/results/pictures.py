"""Whether two contestants drew the same thing."""

import numpy as np

from benchmarks.view import HUD_SIZE


def difference(picture, reference, has_hud=False):
    """Mean error out of 255, and the shares of pixels that differ at all and by more than 8."""
    error = np.abs(picture.astype(np.int16) - reference)
    if has_hud:
        error[: HUD_SIZE[1], : HUD_SIZE[0]] = 0  # each library brings its own font
    worst = error.max(axis=2)
    return {
        "mean_error": float(error.mean()),
        "share_differing": float((worst > 0).mean()),
        "share_off": float((worst > 8).mean()),
    }


def is_same(found):
    """Rasterisers may give an edge pixel to either side, and round colours differently."""
    return found["mean_error"] < 0.6 and found["share_off"] < 0.01

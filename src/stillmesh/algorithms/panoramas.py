"""Resizing and blurring equirectangular images, with their energy kept."""

from collections.abc import Callable

import numpy as np

from stillmesh.core.arrays import Array

_WEIGHTS_AT_ONCE = 1 << 19


def resampled(image: Array, width: int) -> Array:
    """An (H, W, 3) float32 panorama at (width / 2, width, 3)."""
    rows = _resampled(image, width // 2, wraps=False)
    return np.ascontiguousarray(_resampled(rows.swapaxes(0, 1), width, wraps=True).swapaxes(0, 1))


def _resampled(image: Array, count: int, wraps: bool) -> Array:
    """Along the first axis: by area if that shrinks it, and else linearly."""
    size = len(image)
    if size == count:
        return image
    result = np.zeros((count, *image.shape[1:]), np.float32)
    starts = np.arange(count) * size / count
    if size > count:
        ends = starts + size / count
        for step in range(size // count + 2 * bool(size % count)):
            index = starts.astype(np.intp) + step
            overlap = np.clip(np.minimum(ends, index + 1) - np.maximum(starts, index), 0, 1)
            weights = (overlap * count / size).astype(np.float32)[:, None, None]
            result += image[np.minimum(index, size - 1)] * weights
        return result
    below, share = np.divmod(starts + size / count / 2 - 0.5, 1)
    for step, weights in enumerate((1 - share, share)):
        texels = image.take(below.astype(np.intp) + step, axis=0, mode="wrap" if wraps else "clip")
        result += texels * weights.astype(np.float32)[:, None, None]
    return result


def convolved(image: Array, lobe: Callable[[Array], Array]) -> Array:
    """Each texel of an (H, 2H, 3) panorama as the weighted mean of all the others.

    Every texel counts, so a small bright sun spreads evenly where sampling would make it sparkle.
    Between any two rows the sum is a circular convolution, which a Fourier transform makes cheap.

    Args:
        lobe: Gives the weight for `1 - cos(angle)` between two directions.
    """
    height, width = image.shape[:2]
    polar = (np.arange(height) + 0.5) * np.pi / height
    sines, steps = np.sin(polar).astype(np.float32), np.arange(height + 1)
    around = (1 - np.cos(steps * np.pi / height)).astype(np.float32)
    # The weights are even in azimuth, so their transform is a sum of cosines over half a turn.
    cosines = 2 * np.cos(np.outer(steps, steps) * np.pi / height).astype(np.float32)
    cosines[:, [0, -1]] /= 2
    # The southern rows have the weights of the northern ones, so both are done at once.
    spectrum = np.fft.rfft(image * sines[:, None, None], axis=1).astype(np.complex64)
    both = np.concatenate([spectrum, spectrum[::-1]], axis=2).swapaxes(0, 1)
    both = np.ascontiguousarray(both).view(np.float32)  # (frequency, row, 12)
    north = np.empty((height + 1, height // 2, 12), np.float32)
    reach = int(np.flatnonzero(lobe(around))[-1]) + 1  # in rows
    count = max(1, _WEIGHTS_AT_ONCE // (height * min(height, 2 * reach)))
    for start in range(0, height // 2, count):
        rows = slice(start, min(start + count, height // 2))
        near = slice(max(start - reach, 0), rows.stop + reach)
        apart = (1 - np.cos(polar[rows, None] - polar[near])).astype(np.float32)
        weights = lobe(apart + around[:, None, None] * (sines[rows, None] * sines[near]))
        weights = (cosines @ weights.reshape(height + 1, -1)).reshape(weights.shape)
        north[:, rows] = weights @ both[:, near] / (weights[0] @ sines[near])[:, None]
    halves = north.view(np.complex64).swapaxes(0, 1)
    whole = np.concatenate([halves[..., :3], halves[::-1, :, 3:]])
    blurred: Array = np.maximum(np.fft.irfft(whole, width, axis=1), 0).astype(np.float32)
    return blurred

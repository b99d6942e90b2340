"""The 50 textures and 300 materials of `interior`."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

SIDE = 256  # texels; a texture covers a square metre
TINTS_A_TEXTURE, PAINTS = 5, 50
V, U = np.mgrid[:SIDE, :SIDE] / SIDE


class Material(NamedTuple):
    color: tuple[float, float, float]  # sRGB
    texture: int | None


def noise(random, across, down):
    """A pattern that repeats, of about -1 to 1, with up to so many waves each way."""
    waves = np.fft.fftfreq(SIDE, 1 / SIDE)
    weights = np.exp(-((waves[None, : SIDE // 2 + 1] / across) ** 2) - (waves[:, None] / down) ** 2)
    pattern = np.fft.irfft2(np.fft.rfft2(random.normal(size=(SIDE, SIDE))) * weights)
    return pattern / (2 * pattern.std())


def colored(color, brightness):
    return np.multiply(color, brightness[..., None])


def wood(random):
    color = np.multiply((225, 175, 125), random.uniform(0.75, 1.05))
    return colored(color, 0.9 + 0.1 * noise(random, 2, 30))


def fabric(random):
    stripes = np.sign(np.sin(2 * np.pi * random.integers(4, 12) * U))
    brightness = 0.87 + 0.06 * stripes + 0.05 * noise(random, 60, 60)
    return colored(random.uniform(130, 255, 3), brightness)


def wallpaper(random):
    across, down = 2 * np.pi * random.integers(3, 9, 2)
    brightness = 0.93 + 0.05 * np.sin(across * U) * np.sin(down * V) + 0.02 * noise(random, 25, 25)
    return colored(random.uniform(225, 255, 3), brightness)


def tiles(random):
    across, down = random.integers(2, 5, 2)
    joints = (U * across % 1 < 0.012 * across) | (V * down % 1 < 0.012 * down)
    brightness = (0.9 + 0.07 * noise(random, 8, 8)) * np.where(joints, 0.7, 1)
    return colored(random.uniform(200, 245) + random.uniform(-15, 15, 3), brightness)


def painting(random):
    return 170 + 80 * np.dstack([noise(random, 3, 3) for _ in range(3)])


TEXTURES = {wood: 12, fabric: 12, wallpaper: 10, tiles: 8, painting: 8}


class Palette:
    """The textures and materials. `deal` gives each of a family in turn, so that all are used."""

    def __init__(self, random):
        textures, self.materials, self.families = [], [], {}
        for make, count in TEXTURES.items():
            layers = np.repeat(np.arange(count) + len(textures), TINTS_A_TEXTURE).tolist()
            textures += [make(random) for _ in range(count)]
            self.add(make.__name__, random.uniform(0.85, 1, (len(layers), 3)), layers, random)
        self.add("paint", random.uniform(0.45, 1, (PAINTS, 3)), [None] * PAINTS, random)
        self.textures = np.full((len(textures), SIDE, SIDE, 4), 255, np.uint8)
        self.textures[..., :3] = np.clip(textures, 0, 255)

    def add(self, family, colors, layers, random):
        numbers = len(self.materials) + random.permutation(len(layers))
        self.families[family] = cycle(numbers.tolist())
        colors = np.rint(colors * 255) / 255  # as a colour picker gives them
        self.materials += map(Material, map(tuple, colors.tolist()), layers)

    def deal(self, family):
        return next(self.families[family])

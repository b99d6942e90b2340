"""The dome, stars and moon. Below the horizon they are upside down, for the river to show."""

import numpy as np

import stillmesh as sm
from stillmesh.demo.glow import halos
from stillmesh.demo.plan import HORIZON

HAZE = (100, 66, 112)
# Degrees above the horizon, and the colour there.
_GRADIENT = {
    0: HAZE,
    1: (104, 68, 114),
    3: (78, 60, 114),
    6: (50, 50, 106),
    9: (32, 41, 92),
    17: (12, 21, 60),
    40: (5, 9, 30),
}
_MOON = np.array([0.09, 0.225, -0.97])
_FLAT = sm.Material(lit=False, double_sided=True)


def build_sky() -> sm.Scene:
    sky = sm.Scene()
    sky.add(_dome())
    random = np.random.default_rng(1)
    directions = random.normal(size=(1800, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    directions = directions[directions[:, 1] > 0.1]
    brightness = np.minimum(3 * directions[:, 1:2], 1) * random.uniform(
        0.3, 1, (len(directions), 1)
    )
    sky.add(halos(directions * 0.97 * HORIZON, 9, brightness * (0.85, 0.9, 1)))
    for radius, color, texture in ((1900, "#4a5890", _halo()), (150, "white", _moon())):
        material = sm.Material(lit=False, blend="add", color=color, texture=sm.Texture(texture))
        sky.add(_facing_the_city(radius, material))
    return sky


def _dome() -> sm.Mesh:
    heights = np.array([0, 0.5, 1, 2, 3, 4, 6, 9, 13, 17, 25, 40, 90])
    heights = np.concatenate([-heights[:0:-1], heights])
    stops = np.array(list(_GRADIENT.values())).T
    colors = np.column_stack([np.interp(abs(heights), list(_GRADIENT), stop) for stop in stops])
    up, around = np.meshgrid(np.radians(heights), np.linspace(0, 2 * np.pi, 25), indexing="ij")
    points = np.stack([np.cos(up) * np.cos(around), np.sin(up), np.cos(up) * np.sin(around)], -1)
    corners = np.arange(up.size).reshape(up.shape)[:-1, :-1].reshape(-1, 1)
    return sm.Mesh(
        HORIZON * points.reshape(-1, 3),
        (corners + np.array([0, 1, 26, 0, 26, 25])).ravel(),
        colors=np.repeat(colors / 255, 25, axis=0),
        material=_FLAT,
    )


def _facing_the_city(radius: float, material: sm.Material) -> sm.Mesh:
    right = np.cross(_MOON, (0, 1, 0))
    right /= np.linalg.norm(right)
    uvs = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
    corners = 0.88 * HORIZON * _MOON + radius * (2 * uvs - 1) @ [right, np.cross(_MOON, right)]
    return sm.Mesh(corners, [0, 1, 2, 0, 2, 3], uvs=uvs, material=material)


def _halo() -> np.ndarray:
    distance = np.hypot(*np.mgrid[-1:1:128j, -1:1:128j])
    image: np.ndarray = np.clip(1 - distance, 0, 1) ** 2
    return image


def _moon() -> np.ndarray:
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    spots = np.random.default_rng(4).uniform((-0.7, -0.7, 0.08), (0.7, 0.5, 0.3), (16, 3))
    cx, cy, size = spots.T[..., None, None]
    seas = np.exp(-((((x - cx) ** 2 + (y - cy) ** 2) / size**2) ** 1.5)).sum(axis=0)
    disc = np.clip((0.96 - np.hypot(x, y)) * 40, 0, 1) * (1 - 0.13 * np.minimum(seas, 1.2))
    image: np.ndarray = disc[..., None] * (1, 0.96, 0.86)
    return image

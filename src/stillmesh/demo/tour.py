"""The camera's flight: over the bridge, up the avenue, and round the towers back to the river."""

import numpy as np

import stillmesh as sm

# Where the camera is and what it looks at, `_LEG` seconds apart.
_STOPS = np.array([
    (-315, 120, 505, 60, 100, -200),
    (-130, 100, 420, 60, 110, -220),
    (0, 88, 230, 20, 100, -300),
    (0, 56, 10, 0, 70, -400),
    (0, 34, -200, 0, 50, -600),
    (0, 60, -420, 0, 60, -800),
    (0, 210, -660, 250, 110, -860),
    (260, 330, -900, 330, 100, -400),
    (700, 290, -660, 120, 120, -280),
    (820, 220, -80, 100, 130, -250),
    (520, 110, 230, 60, 130, -220),
    (130, 170, 640, 70, 110, -220),
    (-380, 160, 720, 60, 100, -200),
], float)  # fmt: skip
_LEG = 7.0
_SECONDS = _LEG * len(_STOPS)
_CATMULL_ROM = np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]]) / 2


def camera_at(time: float) -> sm.Camera:
    leg, share = divmod(time % _SECONDS / _LEG, 1)
    stops = _STOPS.take(np.arange(-1, 3) + int(leg), axis=0, mode="wrap")
    place = share ** np.arange(4) @ _CATMULL_ROM @ stops
    return sm.Camera(place[:3], place[3:], fov=42, near=2)

"""The quays and bridges."""

import numpy as np

from stillmesh.demo.boxes import GLOWING, BoxBuilder
from stillmesh.demo.plan import BRIDGES, HORIZON, MIDSTREAM, QUAY, RIVER, WATER_LEVEL

_STONE, _PYLON, _CABLE, _RAIL = (62, 66, 80), (116, 42, 30), (255, 214, 160), (70, 200, 255)
_NORTH, _SOUTH = RIVER[0] + QUAY, RIVER[1] - QUAY
_SPAN = _SOUTH - _NORTH
DECK = 24.0, _SPAN
_PYLON_HEIGHT = 62.0


def build_waterfront(boxes: BoxBuilder) -> None:
    for z in (_NORTH, _SOUTH):
        boxes.box((0, WATER_LEVEL, z), (2 * HORIZON, 1 - WATER_LEVEL, 1.5), _STONE)
    for x in BRIDGES:
        boxes.group += 1
        boxes.box((x, -2, MIDSTREAM), (DECK[0], 1.5, _SPAN), _STONE)
        for side in (-12.2, 12.2):
            boxes.box((x + side, -1.2, MIDSTREAM), (0.6, 0.7, _SPAN), _RAIL, GLOWING)
            _suspension(boxes, x + side)
        for z in (MIDSTREAM - 0.3 * _SPAN, MIDSTREAM + 0.3 * _SPAN):
            boxes.box((x, WATER_LEVEL, z), (34, 4, 9), _STONE)
            for height in (0.5, 0.92):
                boxes.box((x, height * _PYLON_HEIGHT, z), (24, 3, 2.2), _PYLON, GLOWING)


def lamp_places() -> np.ndarray:
    """The (N, 3) feet of the lamps along the quays and bridges."""
    quays = [(x, 0, z) for x in range(-1386, 1500, 28) for z in (_NORTH - 1, _SOUTH + 1)]
    along = np.arange(RIVER[0] + 28, RIVER[1], 28)
    bridges = [(x + 10.5 * (-1) ** n, 0, z) for x in BRIDGES for n, z in enumerate(along)]
    return np.array([*quays, *bridges])


def _suspension(boxes: BoxBuilder, x: float) -> None:
    """Two pylons, and a string of lights that hangs from them."""
    for end in (-0.3, 0.3):
        z = MIDSTREAM + end * _SPAN
        boxes.box((x, -1, z), (3.8, _PYLON_HEIGHT + 3, 4.4), _PYLON, GLOWING, taper=0.65)
        boxes.box((x, _PYLON_HEIGHT + 2, z), (1.4, 1.4, 1.4), (255, 40, 30), GLOWING)
    for number, share in enumerate(np.linspace(-0.5, 0.5, 121).tolist()):
        rise = abs(share) / 0.3 if abs(share) < 0.3 else (0.5 - abs(share)) / 0.2
        y, z = 4 + (_PYLON_HEIGHT - 4) * rise**1.8, MIDSTREAM + share * _SPAN
        boxes.box((x, y, z), (0.9, 0.9, 0.9), _CABLE, GLOWING)
        if number % 3 == 0:
            boxes.box((x, 0, z), (0.25, y, 0.25), (130, 96, 70), GLOWING)

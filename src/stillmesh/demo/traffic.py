"""Cars, all moved from one array each frame."""

import numpy as np

import stillmesh as sm
from stillmesh.demo.boxes import GLOWING, BoxBuilder
from stillmesh.demo.plan import BRIDGES, DOWNTOWN, PITCH, RIVER

_REACH = 1100.0
_GAP, _BUSY_GAP = 90.0, 24.0


class Traffic:
    """The cars of the city, which drive along straight lanes at constant speeds."""

    def __init__(self, material: sm.Material) -> None:
        random = np.random.default_rng(2)
        lanes = np.array(list(_lanes()))
        cars = lanes[np.repeat(np.arange(len(lanes)), (lanes[:, 4] // lanes[:, 5]).astype(int))]
        zero = np.zeros(len(cars))
        self._starts = np.column_stack([cars[:, 0], zero, cars[:, 1]])
        self._headings = np.column_stack([cars[:, 2], zero, cars[:, 3]])
        self._lengths = cars[:, 4]
        self._offsets = (np.arange(len(cars)) + random.uniform(0, 0.7, len(cars))) * (
            cars[:, 4] / (cars[:, 4] // cars[:, 5])
        )
        self._speeds = 13 + (cars[:, 0] + cars[:, 1]) % 7  # one to a lane, so that none collide
        half_turn = np.arctan2(cars[:, 2], cars[:, 3]) / 2
        self._rotations = np.column_stack([zero, np.sin(half_turn), zero, np.cos(half_turn)])
        self._car = _car(material)

    def draw(self, frame: sm.Frame, time: float) -> None:
        frame.draw_many(self._car, self.positions(time), rotations=self._rotations)

    def positions(self, time: float) -> np.ndarray:
        travelled = (self._offsets + self._speeds * time) % self._lengths
        positions: np.ndarray = self._starts + self._headings * travelled[:, None]
        return positions


def _lanes() -> list[tuple[float, ...]]:
    """Each lane's start and heading as x and z, its length, and the gap between its cars."""
    west, north = np.subtract(DOWNTOWN, _REACH)
    east, south = np.add(DOWNTOWN, _REACH)
    roads = []
    for at in np.arange(-16, 16) * PITCH:
        if north < at < south and not RIVER[0] < at < RIVER[1]:
            roads.append(((west, at), (east, at), at in RIVER))
        if at in BRIDGES:
            roads.append(((at, north), (at, south), True))
        elif west < at < east:
            roads += ((at, north), (at, RIVER[0]), False), ((at, RIVER[1]), (at, south), False)
    lanes: list[tuple[float, ...]] = []
    for one, other, busy in roads:
        for start, end in ((one, other), (other, one)):
            length = float(np.linalg.norm(np.subtract(end, start)))
            x, z = np.subtract(end, start) / length
            for aside in (2.2, 6.4) if busy else (2.2,):
                place = start[0] - z * aside, start[1] + x * aside
                lanes.append((*place, x, z, length, _BUSY_GAP if busy else _GAP))
    return lanes


def _car(material: sm.Material) -> sm.Lod:
    """A car that faces +Z. Its far level is only its lights, streaked as in a long exposure."""
    white, red = (255, 240, 208), (255, 36, 22)
    near, far = BoxBuilder(), BoxBuilder()
    near.box((0, 0.25, 0), (1.9, 0.75, 4.5), (190, 194, 204), taper=0.96)
    near.box((0, 1, -0.3), (1.75, 0.6, 2.8), (50, 58, 74), taper=0.75)
    for side in (-0.62, 0.62):
        near.box((side, 0.55, 2.2), (0.55, 0.32, 0.35), white, GLOWING)
        near.box((side, 0.62, -2.2), (0.6, 0.28, 0.35), red, GLOWING)
    far.box((0, 0.3, 2), (1.5, 0.7, 3), white, GLOWING)
    far.box((0, 0.3, -2.2), (1.5, 0.7, 4.4), red, GLOWING)
    return sm.Lod([*near.meshes(material), *far.meshes(material)], [220])

"""Every building is different: low streets of flats, stepped towers and three landmarks."""

import math
from random import Random

from stillmesh.demo.boxes import BAY, GLOWING, STOREY, BoxBuilder, Color
from stillmesh.demo.plan import BLOCK, DOWNTOWN, RIVER

_WALLS: list[Color] = [
    (150, 140, 134), (128, 138, 156), (104, 120, 146), (158, 132, 118), (170, 168, 170),
    (92, 112, 128), (140, 112, 104),
]  # fmt: skip
_NEON: list[Color] = [
    (70, 220, 255), (255, 80, 160), (255, 196, 110), (255, 214, 160), (150, 130, 255),
    (200, 232, 255),
]  # fmt: skip
_STEEL, _BEACON, _GOLD = (120, 126, 138), (255, 40, 30), (255, 190, 104)
_UPTOWN = (-620.0, -820.0), (1000.0, -330.0)
Vector = tuple[float, float, float]


def build_block(boxes: BoxBuilder, x: float, z: float, random: Random) -> None:
    if landmark := _LANDMARKS.get((x, z)):
        boxes.box((x, 0, z), (BLOCK, 4 * STOREY, BLOCK), _WALLS[4], 200)
        landmark(boxes, x, z)
        return
    density = math.exp(-((math.dist((x, z), DOWNTOWN) / 340) ** 2))
    density += sum(0.5 * math.exp(-((math.dist((x, z), hub) / 230) ** 2)) for hub in _UPTOWN)
    density *= 0.45 if -100 < z < RIVER[0] else 1  # so that the skyline climbs from the water
    if random.random() < 0.75 * density + 0.025 * (z < RIVER[0]):
        boxes.box((x, 0, z), (BLOCK, 3 * STOREY, BLOCK), random.choice(_WALLS), 200)
        storeys = round(16 + random.uniform(22, 58) * density + 8 * random.random())
        _tower(boxes, (x, 3 * STOREY, z), storeys, random.randint(10, 15), random)
        return
    for dx, dz in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
        foot = x + dx * BLOCK / 3.9, 0.0, z + dz * BLOCK / 3.9
        storeys = round(3 + 6 * random.random() ** 2 + 38 * density * random.random())
        if storeys > 14:
            _tower(boxes, foot, storeys, 8, random)
        else:
            size = random.randint(7, 8) * BAY, storeys * STOREY, random.randint(7, 8) * BAY
            wall = random.choice(_WALLS)
            boxes.box(foot, size, wall, random.randint(1, 130))
            _trim(boxes, foot, size, wall, fins=0)
            _roof(boxes, (foot[0], size[1], foot[2]), size[0], size[2], random)
            if random.random() < 0.12:
                sign = foot[0] - size[0] / 2, size[1] * 0.35, foot[2] + size[2] / 2
                boxes.box(sign, (1.4, size[1] * 0.5, 1.4), random.choice(_NEON), GLOWING)


def _tower(boxes: BoxBuilder, foot: Vector, storeys: int, bays: int, random: Random) -> None:
    x, y, z = foot
    wall, windows, neon = random.choice(_WALLS), random.randint(60, 254), random.choice(_NEON)
    width, depth = bays * BAY, (bays - random.randint(0, 2)) * BAY
    fins = random.choice((0, 2, 3))
    tiers = random.choice(((1.0,), (0.8, 0.2), (0.6, 0.26, 0.14), (0.55, 0.22, 0.13, 0.1)))
    crowned = random.random() < (0.65 if storeys > 30 else 0.2)
    for number, share in enumerate(tiers):
        if number:
            width, depth = (max(side - 2 * BAY, 3 * BAY) for side in (width, depth))
        size = width, max(round(storeys * share), 1) * STOREY, depth
        boxes.box((x, y, z), size, wall, windows)
        _trim(boxes, (x, y, z), size, wall, fins)
        y += size[1]
        if crowned and number >= len(tiers) - 2:
            _band(boxes, (x, y, z), width, depth, neon)
    if crowned and len(tiers) > 2 and windows % 2:
        boxes.box((x, y, z), (width, 0.9 * width, depth), _dimmed(neon, 0.5), GLOWING, taper=0.05)
        _mast(boxes, (x, y + 0.8 * width, z), 0.4 * storeys)
    else:
        _roof(boxes, (x, y, z), width, depth, random)
        if storeys > 28:
            _mast(boxes, (x, y, z), random.uniform(8, 30))


def _trim(boxes: BoxBuilder, foot: Vector, size: Vector, wall: Color, fins: int) -> None:
    """Ledges, a parapet, and a fin after every `fins` windows."""
    (x, y, z), (width, height, depth) = foot, size
    for storey in range(1, round(height / STOREY), 2 if height < 60 else 6):
        ledge = x, y + storey * STOREY - 0.25, z
        boxes.box(ledge, (width + 0.7, 0.5, depth + 0.7), wall, fine=True)
    for side in (-0.5, 0.5):
        boxes.box((x + side * width, y + height, z), (0.6, 1.1, depth), wall, fine=True)
        boxes.box((x, y + height, z + side * depth), (width, 1.1, 0.6), wall, fine=True)
    if fins:
        for bay in range(fins, round(width / BAY), fins):
            fin = x - width / 2 + bay * BAY, y, z
            boxes.box(fin, (0.6, height + 0.4, depth + 1.1), wall, fine=True)
        for bay in range(fins, round(depth / BAY), fins):
            fin = x, y, z - depth / 2 + bay * BAY
            boxes.box(fin, (width + 1.1, height + 0.3, 0.6), wall, fine=True)


def _roof(boxes: BoxBuilder, top: Vector, width: float, depth: float, random: Random) -> None:
    for number in range(7):
        x, z = (top[k] + side * random.uniform(-0.33, 0.33) for k, side in ((0, width), (2, depth)))
        side = random.uniform(1.5, 3.2) if number else width / 3.5
        size = side, random.uniform(1, 2) if number else 4, side * random.uniform(0.7, 1.2)
        boxes.box((x, top[1], z), size, random.choice(_WALLS), fine=number > 0)


def _band(boxes: BoxBuilder, top: Vector, width: float, depth: float, color: Color) -> None:
    x, y, z = top
    boxes.box((x, y - 1.8, z), (width + 1.3, 1.4, depth + 1.3), color, GLOWING)


def _mast(boxes: BoxBuilder, foot: Vector, height: float) -> None:
    boxes.box(foot, (1.8, height, 1.8), _STEEL, taper=0.3)
    boxes.box((foot[0], foot[1] + height, foot[2]), (1.7, 1.7, 1.7), _BEACON, GLOWING)


def _dimmed(color: Color, share: float) -> Color:
    return round(color[0] * share), round(color[1] * share), round(color[2] * share)


def _twist(boxes: BoxBuilder, x: float, z: float) -> None:
    for level in range(2, 42):
        y, side, turn = 2 * level * STOREY, 41 - 0.3 * level, 0.055 * level
        boxes.box((x, y, z), (side, 2 * STOREY, side), _WALLS[2], 243, turn=turn)
        blend = level / 42
        color = round(60 + 195 * blend**2), round(220 - 130 * blend), round(255 - 50 * blend)
        boxes.box((x, y + 5.8, z), (side + 1, 1.3, side + 1), color, GLOWING, turn=turn)


def _spire(boxes: BoxBuilder, x: float, z: float) -> None:
    y = 4 * STOREY
    for bays, storeys in ((16, 30), (14, 22), (11, 16), (8, 7), (6, 4), (4, 3)):
        size = bays * BAY, storeys * STOREY, bays * BAY
        boxes.box((x, y, z), size, _WALLS[0], 170)
        _trim(boxes, (x, y, z), size, _WALLS[0], fins=2)
        for dx, dz in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            edge = x + dx * size[0] / 2, y, z + dz * size[0] / 2
            boxes.box(edge, (1.1, size[1] + 3, 1.1), _GOLD, GLOWING)
        y += size[1]
        _band(boxes, (x, y, z), size[0], size[0], _GOLD)
    boxes.box((x, y, z), (9, 58, 9), _GOLD, GLOWING, taper=0.03)


def _shard(boxes: BoxBuilder, x: float, z: float) -> None:
    boxes.box((x, 4 * STOREY, z), (51, 60 * STOREY, 51), _WALLS[5], 251, taper=0.3)
    boxes.box((x, 64 * STOREY, z), (15.3, 62, 15.3), (150, 225, 255), GLOWING, taper=0.04)


_LANDMARKS = {(126.0, -294.0): _spire, (-126.0, -126.0): _twist, (378.0, -126.0): _shard}

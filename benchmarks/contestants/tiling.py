"""What an expert does by hand: merge or instance the objects, in tiles that can be culled."""

import numpy as np

from benchmarks.scenes.shapes import join
from benchmarks.scenes.view import linear_bytes

OBJECTS_PER_TILE = 256
VERTICES_PER_TILE = 65_535  # what 16-bit indices reach, and so the most that raylib takes
VERTEX = np.dtype([("position", "f4", 3), ("normal", "f4", 3), ("color", "u1", 4)])


def interleaved(shape):
    vertices = np.empty(len(shape.positions), VERTEX)
    vertices["position"], vertices["normal"] = shape.positions, shape.normals
    vertices["color"] = linear_bytes(shape.colors)
    return vertices


def neighbourhoods(positions, per_tile):
    """Split the objects into groups that are compact on the ground: strips, then runs of each."""
    strips = int(np.ceil(np.sqrt(len(positions) / per_tile)))
    groups = []
    for strip in np.array_split(np.argsort(positions[:, 0]), strips):
        along = strip[np.argsort(positions[strip, 2])]
        groups += np.array_split(along, -(-len(along) // per_tile))
    return groups


def turn(vectors, yaws):
    x, y, z = vectors.T
    cos, sin = np.cos(yaws), np.sin(yaws)
    return np.stack([cos * x + sin * z, y, cos * z - sin * x], 1)


def merge(world, rows):
    """One shape in world space from the objects `rows`."""
    parts = [world.shapes[which] for which in world.shape_of[rows]]
    merged = join(parts)
    owner = np.repeat(rows, [len(part.positions) for part in parts])
    positions, normals = merged.positions, merged.normals
    if world.yaws is not None:
        positions = turn(positions, world.yaws[owner]) * world.scales[owner, None]
        normals = turn(normals, world.yaws[owner])
    return merged._replace(
        positions=positions + world.positions[owner],
        normals=normals,
        triangles=merged.triangles.astype(np.uint16),
    )


def corners(points):
    axes = np.ascontiguousarray(points.T)  # NumPy reduces along rows many times faster
    return axes.min(axis=1), axes.max(axis=1)


class Tiles:
    """Boxes around groups of objects."""

    def __init__(self, bounds):
        self.bounds = np.array(bounds, np.float64)  # (N, 2, 3)
        self.centers = self.bounds.mean(axis=1)
        self.extents = self.bounds[:, 1] - self.centers

    def visible(self, view, size):
        """Indices of the tiles in the frustum, near to far."""
        seen = np.flatnonzero(view.sees(self.centers, self.extents, size))
        return seen[np.argsort(((self.centers[seen] - view.eye) ** 2).sum(axis=1))].tolist()


def merged_tiles(world, upload):
    """Merge the world tile by tile. Return the `Tiles`, and what `upload` made of each shape.

    A tile's arrays are dropped once uploaded, so that they do not count as a peer's memory.
    """
    largest = max(len(shape.positions) for shape in world.shapes)
    per_tile = min(OBJECTS_PER_TILE, VERTICES_PER_TILE // largest)
    bounds, uploaded = [], []
    for rows in neighbourhoods(world.positions, per_tile):
        shape = merge(world, rows)
        bounds.append(corners(shape.positions))
        uploaded.append(upload(shape))
    return Tiles(bounds), uploaded


def turn_records(world):
    """(N, 6) rows of position, cosine, sine and scale."""
    return np.column_stack([world.positions, np.cos(world.yaws), np.sin(world.yaws), world.scales])


class Crowd:
    """The instances of one shape to draw in each frame, as one float32 array.

    A moving crowd gives its positions. A standing one gives the `records` of the tiles in view,
    near to far.
    """

    def __init__(self, world, records=turn_records):
        self.world = world
        self.shape = world.shapes[0]
        self.is_turned = world.moves is None
        self.capacity = len(world.positions)
        if not self.is_turned:
            return
        groups = neighbourhoods(world.positions, OBJECTS_PER_TILE)
        everyone = records(world)
        self.records = [everyone[rows] for rows in groups]
        low, high = corners(self.shape.positions)
        reach = np.hypot(*self.shape.positions[:, ::2].T).max()
        padding = world.scales.max() * np.array([[-reach, low[1], -reach], [reach, high[1], reach]])
        self.tiles = Tiles([corners(world.positions[rows]) + padding for rows in groups])
        self.capacity = min(self.capacity, 65_536)  # twice what the widest view holds

    def at(self, index, size):
        if not self.is_turned:
            return self.world.positions_at(index)
        seen = self.tiles.visible(self.world.view(index), size)
        return np.concatenate([self.records[tile] for tile in seen])

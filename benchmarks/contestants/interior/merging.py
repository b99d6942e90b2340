"""What an expert does by hand: a merged tile for each room, and a shadow map that is drawn once."""

from typing import NamedTuple

import numpy as np

from benchmarks.contestants.tiling import Tiles, corners, turn
from benchmarks.scenes import view
from benchmarks.scenes.building import Group, Part, placed
from benchmarks.scenes.shapes import join, unit

SHADOW_SIDE = 4096  # over the building, about as fine as stillmesh's nearest cascade
SHADOW_OFFSET = 0.04  # metres along the normal, which prevents acne
# The colour holds the material's too, in linear light, and then the texture's layer.
VERTEX = np.dtype([("position", "f4", 3), ("normal", "f4", 3), ("uv", "f4", 2), ("color", "f4", 4)])
LINEAR = view.to_linear(np.arange(256) / 255).astype(np.float32)


class Merged(NamedTuple):
    vertices: np.ndarray  # (V,) VERTEX
    triangles: np.ndarray  # (T, 3) uint16


def texture_layers(world):
    """The textures, and a white one for the materials without."""
    return np.concatenate([world.textures, np.full_like(world.textures[:1], 255)])


def merge(parts, materials):
    surfaces = [child.node.surface for child in parts]
    shape = join([surface.shape for surface in surfaces])
    owner = np.repeat(np.arange(len(parts)), [len(surface.uvs) for surface in surfaces])
    positions = np.float32([child.position for child in parts])[owner]
    yaws = np.array([child.yaw for child in parts])[owner]
    vertices = np.empty(len(owner), VERTEX)
    vertices["position"] = turn(shape.positions, yaws) + positions
    vertices["normal"] = turn(shape.normals, yaws)
    vertices["uv"] = np.concatenate([surface.uvs for surface in surfaces])
    colors = materials[[child.node.material for child in parts]][owner]
    vertices["color"] = colors * LINEAR[shape.colors]
    return Merged(vertices, shape.triangles.astype(np.uint16))


def merged_rooms(world, upload):
    """Return the `Tiles`, and what `upload` made of each. The last is the ground.

    The corridor of each storey is a tile. In a room, furniture comes before the walls behind it.
    """
    white = len(world.textures)
    materials = np.float32(
        [
            (*view.to_linear(color), white if layer is None else layer)
            for color, layer in world.materials
        ]
    )
    tiles = []
    for storey in placed(world.building, down_to="storey"):
        children = list(placed(*storey, down_to="room"))
        tiles += [list(placed(*room)) for room in children if isinstance(room.node, Group)]
        tiles.append([child for child in children if isinstance(child.node, Part)])
    bounds, uploaded = [], []
    for parts in (*tiles, list(placed(world.ground))):
        merged = merge(parts[::-1], materials)
        bounds.append(corners(merged.vertices["position"]))
        uploaded.append(upload(merged))
    return Tiles(bounds), uploaded


def sun_box(world):
    """The sun's right, up and back as rows, and the building's low and high corner along them."""
    back = -np.array(view.SUN)
    right = unit(np.array([back[2], 0, -back[0]]))
    axes = np.array([right, np.cross(back, right), back])
    seen = np.array(np.meshgrid(*world.bounds.T)).reshape(3, -1).T @ axes.T
    return axes, seen.min(axis=0) - 1, seen.max(axis=0) + 1


def sun_matrix(world):
    """World to the clip space of a shadow map that holds the building."""
    axes, low, high = sun_box(world)
    scale = np.array([2, 2, -2]) / (high - low)
    matrix = np.eye(4, dtype=np.float32)
    matrix[:3, :3], matrix[:3, 3] = axes * scale[:, None], -(low + high) / 2 * scale
    return matrix

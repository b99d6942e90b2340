"""glTF cameras."""

import math

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.formats.gltf.document import Entry
from stillmesh.formats.gltf.nodes import Nodes
from stillmesh.formats.source import Source
from stillmesh.world.camera import Camera


def read_cameras(nodes: Nodes, bounds: Array, source: Source) -> tuple[Camera, ...]:
    cameras = []
    for index in nodes.in_scene:
        node = nodes.entries[index]
        if "camera" in node:
            try:
                entry = node.follow("camera", "cameras")
                cameras.append(_camera(entry, nodes.world[index], bounds))
            except ValueError as error:
                source.warn(f"the camera of {node.place} is left out: {error}")
    return tuple(cameras)


def _camera(entry: Entry, world: Array, bounds: Array) -> Camera:
    kind = entry.choice("type", ("perspective", "orthographic"))
    lens = entry.child(kind)
    position, forward = world[:3, 3], -world[:3, 2] / np.linalg.norm(world[:3, 2])
    # A file gives only a direction. The target goes as far ahead as the model's centre is, so
    # that orbiting turns about the model.
    ahead = float((bounds.mean(axis=0) - position) @ forward)
    target = position + forward * (max(ahead, 0.05 * math.dist(*bounds)) or 1)
    up = world[:3, 1] / np.linalg.norm(world[:3, 1])
    near, far = lens.number("znear"), lens.number("zfar") if "zfar" in lens else None
    if kind == "orthographic":
        height = 2 * abs(lens.number("ymag"))
        return Camera.orthographic(position, target, height=height, up=up, near=near, far=far)
    fov = math.degrees(lens.number("yfov"))
    return Camera(position, target, up=up, fov=fov, near=near or None, far=far)

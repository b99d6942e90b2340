"""A slow, plain ray caster that the renderer is checked against. It imports none of its code."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass
class Solid:
    positions: np.ndarray  # (V, 3)
    triangles: np.ndarray  # (T, 3), counter-clockwise
    normals: np.ndarray | None  # (V, 3); None is flat
    colors: np.ndarray  # (V, 3) sRGB from 0 to 1
    matrix: np.ndarray  # (4, 4)
    id: int
    double_sided: bool = False


class Seen(NamedTuple):
    """One value for each ray."""

    triangle: np.ndarray  # counted over all the solids; -1 for a miss
    id: np.ndarray
    depth: np.ndarray
    normal: np.ndarray
    albedo: np.ndarray  # linear


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def decode(srgb):
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def encode(linear):
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def pixel_grid(size):
    """The (H * W, 2) pixel centres, row by row."""
    rows, columns = np.indices(size[::-1])
    return np.stack([columns.ravel(), rows.ravel()], axis=1).astype(float)


def look_at(eye, target, up):
    """The world-to-camera matrix in OpenCV's axes: x right, y down, z forward."""
    forward = unit(np.subtract(target, eye))
    right = unit(np.cross(forward, up))
    pose = np.eye(4)
    pose[:3, :3] = right, np.cross(forward, right), forward
    pose[:3, 3] = -pose[:3, :3] @ eye
    return pose


def intrinsics_of(fov, size):
    focal = size[1] / 2 / np.tan(np.radians(fov) / 2)
    return np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])


def pinhole_rays(intrinsics, pose, pixels):
    """Origins and directions. A step of one direction is a step of one in depth."""
    back = np.linalg.inv(pose)
    inside = np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(intrinsics).T
    return np.tile(back[:3, 3], (len(pixels), 1)), inside @ back[:3, :3].T


def parallel_rays(height, size, pose, pixels):
    back = np.linalg.inv(pose)
    inside = (pixels - (np.array(size) - 1) / 2) * height / size[1]
    return inside @ back[:3, :2].T + back[:3, 3], np.tile(back[:3, 2], (len(pixels), 1))


def cast(solids, origins, directions, near=0.0, far=np.inf):
    count = len(origins)
    seen = Seen(
        np.full(count, -1),
        np.zeros(count, np.uint32),
        np.full(count, np.inf),
        np.zeros((count, 3)),
        np.zeros((count, 3)),
    )
    first = 0
    for solid in solids:
        linear = solid.matrix[:3, :3]
        triangles = solid.triangles[:, ::-1] if np.linalg.det(linear) < 0 else solid.triangles
        a, b, c = (solid.positions @ linear.T + solid.matrix[:3, 3])[triangles.T]
        faces = np.cross(b - a, c - a)
        # In the frame of a triangle's two edges and its normal, the ray is a hit where z is 0.
        frames = np.linalg.inv(np.stack([b - a, c - a, faces], axis=2))
        start = frames @ origins.T - frames @ a[:, :, None]
        step = frames @ directions.T
        with np.errstate(divide="ignore", invalid="ignore"):
            depths = -start[:, 2] / step[:, 2]
            u, v = start[:, 0] + depths * step[:, 0], start[:, 1] + depths * step[:, 1]
            hits = (u >= 0) & (v >= 0) & (u + v <= 1) & (depths > near) & (depths < far)
        depths[~(hits & ((step[:, 2] < 0) | solid.double_sided))] = np.inf
        rays = np.flatnonzero(depths.min(axis=0) < seen.depth)
        best = depths.argmin(axis=0)[rays]
        u, v = u[best, rays], v[best, rays]
        weights = np.stack([1 - u - v, u, v], axis=1)[:, :, None]
        normals = faces[best]
        if solid.normals is not None:
            turned = unit(solid.normals @ np.linalg.inv(linear))
            normals = (turned[triangles[best]] * weights).sum(axis=1)
        seen.triangle[rays], seen.id[rays] = first + best, solid.id
        seen.depth[rays] = depths[best, rays]
        seen.normal[rays] = unit(normals) * -np.sign(step[best, 2, rays])[:, None]
        seen.albedo[rays] = (decode(solid.colors)[triangles[best]] * weights).sum(axis=1)
        first += len(triangles)
    return seen


def diffuse(seen, sun_direction, intensity, ambient):
    """sRGB from 0 to 255."""
    facing = np.maximum(seen.normal @ -unit(np.asarray(sun_direction)), 0)
    return 255 * encode(seen.albedo * (ambient + intensity * facing[:, None]))

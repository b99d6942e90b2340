"""The cameras of many views, as arrays."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.core.checks import as_numbers, require_finite
from stillmesh.world.camera import Camera, Lens, axes_of, lens_of

_FROM_OPENCV = np.array([1.0, -1.0, -1.0])[:, None, None]


class Cameras(NamedTuple):
    """N cameras along the last axis of every array. With N = 1, all views share the camera."""

    eyes: Array  # (3, N)
    axes: Array  # (3, 3, N): right, up and back, as rows
    ups: Array  # (3, N), of unit length
    lenses: Array  # (5, N), in the order of `Lens`
    planes: Array  # (2, N): near and far, NaN where they are to fit the content
    distances: Array  # to the target
    orthographic: Array

    @staticmethod
    def of(cameras: Sequence[Camera], aspect: float) -> "Cameras":
        if all(each is cameras[0] or each == cameras[0] for each in cameras):
            cameras = cameras[:1]
        rows = [
            (
                *(each.position, axes_of(each), each.up, lens_of(each, aspect)),
                *((each.near, each.far), math.dist(each.position, each.target), bool(each.height)),
            )
            for each in cameras
        ]
        eyes, axes, ups, *rest = (
            np.moveaxis(np.array(column, np.float64), 0, -1).copy()
            for column in zip(*rows, strict=True)
        )
        return Cameras(eyes, axes, ups / np.linalg.norm(ups, axis=0), *rest)

    def moved(self, world_to_camera: Array) -> "Cameras":
        """These cameras at (N, 3, 4) poses, as `move_camera` puts each."""
        turns = world_to_camera[:, :, :3]
        eyes = np.linalg.solve(turns, -world_to_camera[:, :, 3:])[:, :, 0].T
        _, up, back = turns.transpose(1, 2, 0) * _FROM_OPENCV
        right = np.cross(up, back, axis=0)
        axes = np.array([right, np.cross(back, right, axis=0), back])
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        own = self.take(np.arange(len(turns)) % len(self.distances))
        return own._replace(eyes=eyes, axes=axes, ups=axes[1])

    def camera(self, number: int) -> Camera:
        """One that sees as that view's does."""
        eye, (_, up, back) = self.eyes[:, number], self.axes[..., number]
        lens = Lens(*self.lenses[:, number].tolist())
        height = 2 / lens.scale_y if self.orthographic[number] else None
        return Camera(eye, eye - back * self.distances[number], up=up, height=height, _lens=lens)

    def take(self, which: Array) -> "Cameras":
        return Cameras(*(values.take(which, axis=-1) for values in self))


def move_camera(camera: Camera, world_to_camera: Array) -> Camera:
    """The camera at a (3, 4) pose in OpenCV's axes, with its lens and distance to the target."""
    axes = world_to_camera[:, :3]
    position: Any = np.linalg.solve(axes, -world_to_camera[:, 3])
    target = position + axes[2] * math.dist(camera.position, camera.target)
    return replace(camera, position=position, target=target, up=-axes[1])


def check_poses(world_to_camera: Any) -> Array:
    """(N, 3, 4) float64 for (N, 4, 4) or (N, 3, 4) rigid transforms."""
    poses = as_numbers(world_to_camera, "world_to_camera")
    if poses.shape[1:] not in ((4, 4), (3, 4)):
        raise ValueError(
            f"world_to_camera has shape {poses.shape}, expected (N, 4, 4): a matrix for each view."
        )
    require_finite(poses, "world_to_camera")
    poses = poses.astype(np.float64)
    turns = poses[:, :3, :3]
    bad = (np.abs(turns @ turns.swapaxes(1, 2) - np.eye(3)) > 1e-3).any(axis=(1, 2))
    bad |= (np.linalg.det(turns) < 0) | poses[:, 3:, :3].any(axis=(1, 2))
    if bad.any():
        index = int(bad.argmax())
        raise ValueError(
            f"world_to_camera[{index}] is {poses[index].tolist()}, expected a rotation with the "
            "translation in the last column. Remove any scale or mirror, or transpose it."
        )
    return poses[:, :3]

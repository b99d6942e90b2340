"""The bodies, joints and cameras of an `MjModel`."""

import math
from typing import Any

import numpy as np

from stillmesh.core.arrays import Array
from stillmesh.errors import import_extra
from stillmesh.world.camera import Camera
from stillmesh.world.meshes.lod import Lod
from stillmesh.world.meshes.mesh import Mesh
from stillmesh.world.models.builder import RigBuilder
from stillmesh.world.models.kinematics import Coordinate, Joint
from stillmesh.world.models.mujoco_import.geoms import Geoms
from stillmesh.world.models.rig import Rig, matrices_from

_LAST_VISIBLE_GROUP = 2  # as in MuJoCo's own viewer


def read_mujoco(model: Any) -> tuple[list[Mesh | Lod], Rig, list[Camera]]:
    """The meshes, the rig that places them, and the cameras at `qpos0`."""
    mujoco = import_extra("mujoco", "mujoco", "Model.from_mujoco")
    if not isinstance(model, mujoco.MjModel):
        raise TypeError(
            f"model is {model!r:.60}, expected a mujoco.MjModel. Files are opened with sm.load."
        )
    builder = RigBuilder()
    for body, matrix in enumerate(_matrices(model.body_pos, model.body_quat)):
        builder.add_node(
            model.body(body).name, int(model.body_parentid[body]) if body else -1, matrix
        )
    for index in range(model.njnt):
        _add_joint(builder, model, index, mujoco.mjtJoint(model.jnt_type[index]).name)
    geoms = Geoms(mujoco, model)
    for geom, matrix in enumerate(_matrices(model.geom_pos, model.geom_quat)):
        if model.geom_group[geom] <= _LAST_VISIBLE_GROUP and (shown := geoms.visual(geom)):
            body, scaled = int(model.geom_bodyid[geom]), matrix * (*shown.scale, 1)
            builder.add_part(shown.mesh, body, scaled, bounded=not shown.is_plane)
    return builder.leaves, builder.rig(), _cameras(mujoco, model)


def _matrices(positions: Array, quaternions: Array) -> Array:
    """MuJoCo writes a quaternion's w first."""
    scales = np.ones_like(positions)
    return matrices_from(np.hstack([positions, np.roll(quaternions, -1, axis=1), scales]))


def _add_joint(builder: RigBuilder, model: Any, index: int, kind: str) -> None:
    if kind not in ("mjJNT_HINGE", "mjJNT_SLIDE"):
        return
    joint = model.joint(index)
    low, high = joint.range.tolist() if model.jnt_limited[index] else (-math.inf, math.inf)
    axis, pivot = tuple(joint.axis.tolist()), tuple(joint.pos.tolist())
    body, slides = int(model.jnt_bodyid[index]), kind == "mjJNT_SLIDE"
    builder.joints.append(Joint(body, len(builder.coordinates), slides, axis, pivot))
    rest = float(model.qpos0[model.jnt_qposadr[index]])
    builder.coordinates.append(Coordinate(joint.name or f"#{index}", low, high, rest))


def _cameras(mujoco: Any, model: Any) -> list[Camera]:
    if not model.ncam:
        return []
    # Cameras that track or aim at a body are placed by MuJoCo itself.
    data = mujoco.MjData(model)
    for step in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
        step(model, data)
    cameras = []
    for index, (position, axes) in enumerate(zip(data.cam_xpos, data.cam_xmat, strict=True)):
        try:
            cameras.append(_camera(model, index, position, axes.reshape(3, 3)))
        except ValueError as error:
            name = model.camera(index).name or f"#{index}"
            raise ValueError(f"the camera {name!r} cannot be used: {error}") from None
    return cameras


def _camera(model: Any, index: int, position: Array, axes: Array) -> Camera:
    if model.cam_sensorsize[index].all() and model.cam_resolution[index].all():
        size = model.cam_resolution[index]
        pixels = np.tile(size / model.cam_sensorsize[index], 2)
        fx, fy, left, up = model.cam_intrinsic[index] * pixels
        matrix = [[fx, 0, (size[0] - 1) / 2 - left], [0, fy, (size[1] - 1) / 2 - up], [0, 0, 1]]
        turn = axes.T * [[1], [-1], [-1]]
        return Camera.from_intrinsics(matrix, size, np.column_stack([turn, -turn @ position]))
    # A camera has only a direction. A target level with the model is the one to orbit about.
    ahead = max(float((position - model.stat.center) @ axes[:, 2]), 0.05 * model.stat.extent)
    target, fovy = position - axes[:, 2] * ahead, float(model.cam_fovy[index])
    # Older releases of MuJoCo have the second name.
    flat = model.cam_projection if hasattr(model, "cam_projection") else model.cam_orthographic
    if flat[index]:
        return Camera.orthographic(position, target, height=fovy, up=axes[:, 1])
    return Camera(position, target, up=axes[:, 1], fov=fovy)

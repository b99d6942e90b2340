"""Public robots against the joints, link matrices and bounds that other readers worked out.

The files are not in the repository. STILLMESH_CORPUS names the folder that holds robots/.
"""

import json
import math
import os
from pathlib import Path

import mujoco
import numpy as np
import pytest

import stillmesh as sm

if not os.environ.get("STILLMESH_CORPUS"):
    pytest.skip("set STILLMESH_CORPUS to the folder of the model corpus", allow_module_level=True)
CORPUS = Path(os.environ["STILLMESH_CORPUS"]) / "robots"
ROBOTS = json.loads((CORPUS / "expected.json").read_bytes())["models"]
pytestmark = pytest.mark.filterwarnings("error")


def poses_of(robot, expected, state):
    """Every way of putting the robot in that state."""
    yield robot.pose(links=[state["links"][name] for name in robot.links])
    if "joints" in state:
        yield robot.pose(joints=state["joints"])
        yield robot.pose(joints=[state["joints"][name] for name in robot.joints])
        return
    model = mujoco.MjModel.from_xml_path(str(CORPUS / expected["file"]))
    data = mujoco.MjData(model)
    data.qpos = state["qpos"]
    mujoco.mj_kinematics(model, data)
    yield robot.pose(links=data)


@pytest.mark.parametrize("expected", ROBOTS, ids=lambda robot: robot["id"])
def test_a_robot_has_its_joints_and_puts_every_link_in_its_place(expected):
    robot = sm.load(CORPUS / expected["file"])

    single = [joint for joint in expected["joints"] if joint["type"] not in ("free", "ball")]
    assert list(robot.joints) == [joint["name"] for joint in single]
    for joint in single:
        limits = joint["limits"] or (-math.inf, math.inf)
        assert robot.joints[joint["name"]] == pytest.approx(limits, abs=1e-8)
    assert sorted(robot.links) == sorted(expected["poses"][0]["links"])
    if not expected["primitives"]:
        assert robot.triangle_count == expected["mesh_triangles"] + 2 * expected.get("planes", 0)
    for state in expected["poses"]:
        diagonal = math.dist(*state["bounds"])
        slack = diagonal * (5e-3 if expected["primitives"] else 1e-4)
        poses = list(poses_of(robot, expected, state))
        for pose in [*poses, robot.pose()] if state["name"] == "zero" else poses:
            for name, matrix in state["links"].items():
                np.testing.assert_allclose(pose.matrices[name], matrix, atol=1e-5, err_msg=name)
            np.testing.assert_allclose(pose.bounds, state["bounds"], atol=slack)
        for name, box in state["link_bounds"].items():
            # A link that is scaled to nothing is not drawn.
            alone = [
                state["links"][name] if x == name else np.diag([0, 0, 0, 1]) for x in robot.links
            ]
            np.testing.assert_allclose(
                robot.pose(links=alone).bounds, box, atol=slack, err_msg=name
            )

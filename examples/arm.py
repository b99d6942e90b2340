"""Pose a robot arm by sliders, and reach for a target: python examples/arm.py [ROBOT.urdf]"""

import sys
from collections import deque
from pathlib import Path

import numpy as np

import stillmesh as sm

robot = sm.load(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("arm.urdf"))
ball, distances, picked = sm.Mesh.sphere(0.03, color="gold"), deque(maxlen=300), "Click a link"
limits = {name: np.clip(ends, -7, 7) for name, ends in robot.joints.items()}  # some are infinite
start = np.array([[1, 0, 0, 0.4], [0, 1, 0, 0.2], [0, 0, 1, 0.5], [0, 0, 0, 1]])


def update(frame, tick):
    global picked
    with tick.ui.group("Joints"):
        joints = [tick.ui.slider(name, *ends) for name, ends in limits.items()]
    pose = robot.pose(joints=joints, ids=np.arange(len(robot.links)) + 1)
    target, hand = tick.ui.gizmo("target", start), pose.matrices[robot.links[-1]]
    distances.append(np.linalg.norm(target[:3, 3] - hand[:3, 3]))
    tick.ui.plot("distance to the target", distances)
    if tick.clicked and tick.clicked.id:
        picked = robot.links[tick.clicked.id - 1]
    tick.ui.note(picked)
    frame.lighting = sm.Lighting(sun=sm.Sun((-0.4, 0.6, -1)))
    frame.grid(up="z")
    frame.draw(pose)
    frame.axes(hand, size=0.1)
    frame.draw(ball, matrix=target)


with sm.Browser(title="Arm") as web:
    print(f"Open {web.url} in a browser. Ctrl-C stops.", flush=True)
    web.orbit_start = sm.Camera((1.3, -1.8, 1.1), (0.25, 0.1, 0.45), up=(0, 0, 1), fov=40)
    sm.run(update, screen=web)

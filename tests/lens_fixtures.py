"""Cameras with lenses, and a world that a ray caster knows too."""

import numpy as np
import ray_caster

import stillmesh as sm

SIZE = 200, 150
POSE = ray_caster.look_at((0.3, 1.4, 0.6), (0.1, 0.7, -4), (0.05, 1, 0))
PINHOLE = np.array([[150.0, 0, 101.3], [0, 148, 72.8], [0, 0, 1]])
WIDE = np.array([[55.0, 0, 99.1], [0, 54, 75.6], [0, 0, 1]])
CALIBRATIONS = {
    "four": (PINHOLE, [-0.28, 0.07, 0.002, -0.001], False),
    "five": (PINHOLE, [0.12, -0.05, -0.003, 0.002, 0.02], False),
    "eight": (PINHOLE, [0.6, -0.1, 0.001, 0.002, -0.01, 0.95, 0.05, -0.04], False),
    "fisheye": (WIDE, [0.02, -0.008, 0.001, 0.0001], True),  # 260 degrees from corner to corner
}


def lens(name, pose=POSE, **planes):
    if name in CALIBRATIONS:
        matrix, distortion, fisheye = CALIBRATIONS[name]
        return sm.Camera.from_intrinsics(
            matrix, SIZE, pose, distortion=distortion, fisheye=fisheye, **planes
        )
    pinhole = sm.Camera.from_intrinsics(PINHOLE, SIZE, pose)
    place = pinhole.position, pinhole.target
    if name == "orthographic":
        return sm.Camera.orthographic(*place, up=pinhole.up, height=5)
    return sm.Camera.panorama(*place, up=pinhole.up) if name == "panorama" else pinhole


def ring_of_things(**options):
    """A floor and tilted boxes all round the origin: the frame, and its solids."""
    frame, solids = sm.Frame(**options), []
    things = [(sm.Mesh.plane(30), np.eye(4))]
    for number in range(9):
        matrix = np.eye(4)
        matrix[:3, :3] = ray_caster.look_at((0, 0, 0), (1, number / 3, 2), (0.3, 1, 0))[:3, :3]
        reach = 3 + number % 3
        matrix[:3, 3] = (
            reach * np.sin(number * 0.7),
            0.7 + number % 2,
            -reach * np.cos(number * 0.7),
        )
        things.append((sm.Mesh.box(1.5), matrix))
    for id, (mesh, matrix) in enumerate(things, 1):
        frame.draw(mesh, matrix=matrix, id=id, color=(id / 255 * 20, 0.5, 0.5))
        positions, white = mesh.positions.astype(float), np.ones((len(mesh.positions), 3))
        solids.append(ray_caster.Solid(positions, mesh.indices, None, white, matrix, id))
    return frame, solids


def neighbourhood(image):
    """The values of each pixel and its eight neighbours, along a new first axis."""
    padded, (height, width) = np.pad(image, 1, "edge"), image.shape
    return np.array([padded[y : y + height, x : x + width] for y in range(3) for x in range(3)])

"""Scenes for point clouds, retained lines, edges and cuts."""

import numpy as np

import stillmesh as sm
from catalogue.props import CAMERA, SHADOWS, in_a_row, on_the_ground, scene, six_shapes


def hills(side):
    """Points on a grid, so that no two are at nearly the same place."""
    x, z = np.mgrid[-3 : 3 : side * 1j, -3 : 3 : side * 1j].reshape(2, -1)
    return np.column_stack([x, 0.5 + 0.4 * np.sin(2 * x) * np.cos(2 * z), z])


@scene
def retained_points_and_lines():
    frame, ball = on_the_ground(sm.Lighting()), sm.Mesh.sphere(0.8, segments=64)
    frame.draw(sm.Points(ball.positions, normals=ball.normals, colors="gold", size=9), (-2, 1, 0))
    frame.draw_many(sm.Points(np.eye(3) / 2, colors=np.eye(3), size=12), [(0, 1, 0), (1, 1, 0)])
    square = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 0)]
    frame.draw(sm.Lines(square, colors="teal", width=8, strip=True), (2, 0.5, 0))
    return frame


@scene
def eye_dome_under_a_budget():
    frame = sm.Frame(CAMERA, lighting=sm.Lighting(eye_dome=1))
    frame.draw(sm.Points(hills(400), size=3, budget=100_000))
    return frame


@scene
def edges():
    frame, wires = on_the_ground(sm.Lighting()), sm.Material(edges="navy")
    frame.draw(sm.Mesh.box(1.5, color="gold", material=wires), (-1.5, 0.8, 0))
    frame.draw_immediate(sm.Mesh.box(1.5, color="tomato", material=wires), (1.5, 0.8, 0))
    return frame


@scene
def cuts():
    frame = on_the_ground(SHADOWS)
    frame.clip = [((0, 0.9, 0), (0.1, 1, 0)), ((0, 0, 2), (0.2, 0, 1))]
    return in_a_row(frame, six_shapes(), scale=0.7, material=sm.Material(double_sided=True))

"""Cut through a simulation's mesh with a slider: the temperature in a block with two heaters."""

import numpy as np

import stillmesh as sm

CELLS = 20
RAMP = np.array([(45, 70, 170), (70, 180, 200), (250, 230, 120), (215, 50, 40)]) / 255


def simulate():
    """Steady heat on the nodes of a grid, from 0 to 1. The bottom is kept cold."""
    heat = np.zeros((CELLS + 1,) * 3)
    for _ in range(300):
        padded = np.pad(heat, 1, mode="edge")
        around = sum(np.roll(padded, step, axis) for axis in range(3) for step in (-1, 1))
        heat = around[1:-1, 1:-1, 1:-1] / 6
        heat[4:8, 11:15, 5:13], heat[13:17, 6:9, 9:16], heat[:, 0] = 1, 0.8, 0
    return heat


def cell_faces(heat):
    """Every face of every cell, so that a cut anywhere shows the cells behind it."""
    nodes = np.arange(heat.size).reshape(heat.shape)
    triangles = []
    for axis in range(3):
        sheets = np.moveaxis(nodes, axis, 0)
        a, b, c, d = sheets[:, :-1, :-1], sheets[:, 1:, :-1], sheets[:, 1:, 1:], sheets[:, :-1, 1:]
        triangles.append(np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))
    positions = np.indices(heat.shape).reshape(3, -1).T / CELLS - 0.5
    stops = np.linspace(0, 1, len(RAMP))
    colors = np.column_stack([np.interp(heat.ravel(), stops, channel) for channel in RAMP.T])
    return sm.Mesh(positions, np.concatenate(triangles), colors=colors)


block = cell_faces(simulate())
plain, wired = (sm.Material(double_sided=True, edges=edges) for edges in (None, "#0006"))


def update(frame, tick):
    depth = tick.ui.slider("cut at z", -0.5, 0.5, 0.0, step=1 / CELLS)
    # A little in front of a layer of faces, which then closes the section.
    frame.clip = [((0, 0, depth + 1e-4), (0, 0, 1))]
    frame.lighting = sm.Lighting(ambient=0.55)
    frame.draw(block, material=wired if tick.ui.checkbox("edges", True) else plain)


if __name__ == "__main__":
    sm.run(update)

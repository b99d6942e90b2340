"""What the scenes are built from, and how two pictures of one are compared."""

import numpy as np

import stillmesh as sm

SIZE = 320, 240
SCENES = {}
SMOOTHED = ("antialiasing",)  # drawn with four samples
CAMERA = sm.Camera((2.1, 3.3, 7.2), (0, 0.5, 0), fov=45)
SHADOWS = sm.Lighting(sun=sm.Sun((-0.6, -0.9, -0.35), intensity=0.8, shadows=True))
COLORS = ["tomato", "gold", "seagreen", "teal", "orchid", "skyblue"]


def scene(make):
    SCENES[make.__name__] = make
    return make


def assert_alike(seen, expected):
    """The tolerance between two independent rasterisers."""
    assert seen.shape == expected.shape
    seen, expected = (p.astype(float) for p in (seen, expected))
    for pixels in (seen, expected):  # a colour matters only as far as it is opaque
        pixels[..., :3] *= pixels[..., 3:] / 255
    error = abs(seen - expected)
    mean, far_off = error[..., :3].mean(), (error.max(axis=2) > 8).mean()
    assert mean < 0.6 and far_off < 0.01, f"mean error {mean:.2f}, {far_off:.2%} off by over 8"


def in_a_row(frame, things, **options):
    for number, thing in enumerate(things):
        frame.draw(thing, (1.5 * (number - (len(things) - 1) / 2), 0.6, 0), **options)
    return frame


def on_the_ground(lighting, camera=CAMERA):
    frame = sm.Frame(camera, lighting=lighting)
    frame.draw(sm.Mesh.plane(9, color="#9aa59a"))
    return frame


def six_shapes():
    makers = [sm.Mesh.box, sm.Mesh.sphere, sm.Mesh.cone, sm.Mesh.cylinder, sm.Mesh.capsule]
    return [make(color=color) for make, color in zip([*makers, sm.Mesh.torus], COLORS, strict=True)]


def grid(side, spacing):
    x, z = (np.indices((side, side)).reshape(2, -1) - (side - 1) / 2) * spacing
    return np.column_stack([x, np.zeros_like(x), z])


def pattern(side=16):
    """Smooth and different in each channel, with a round hole in its alpha."""
    v, u = (np.indices((side, side)) + 0.5) / side
    alpha = np.clip(6 * np.hypot(u - 0.5, v - 0.5) - 1.2, 0, 1)
    return np.dstack([u, v, 0.5 + 0.5 * np.sin(2 * np.pi * (u + v)), alpha])


def card(material, repeats=1):
    corners = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
    positions = np.column_stack([corners * (1.3, -1.3) + (-0.65, 0.65), np.zeros(4)])
    return sm.Mesh(positions, [0, 1, 2, 0, 2, 3], uvs=corners * repeats, material=material)

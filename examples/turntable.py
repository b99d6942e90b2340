"""A bottle of scent on a turntable: glass, brushed gold and lacquer in a studio."""

import sys

import numpy as np

import stillmesh as sm


def studio():
    """Dark walls, a pale floor, a soft box overhead and three tall ones."""
    heights = np.interp(np.arange(256), (0, 110, 165, 215), (0.5, 0.12, 0.2, 0.7))
    light = np.tile(heights[:, None, None], (1, 512, 3))
    light[25:60, 370:490] = 4
    light[75:170, 445:480], light[75:170, 255:275], light[75:170, 30:45] = 4.5, 3.5, 2.5
    return light


def lathe(profile, material):
    """The surface that a line of (radius, height) sweeps about the y axis."""
    (radius, y), turn = np.transpose(profile)[..., None], np.linspace(0, 2 * np.pi, 97)

    def swept(out, up):
        return np.dstack(np.broadcast_arrays(out * np.sin(turn), up, out * np.cos(turn)))

    normals = swept(np.gradient(y, axis=0), -np.gradient(radius, axis=0)).reshape(-1, 3)
    first = np.arange(len(normals)).reshape(len(y), -1)[:-1, :-1].reshape(-1, 1)
    indices = (first + (0, 1, 98, 0, 98, 97)).reshape(-1, 3)
    return sm.Mesh(swept(radius, y).reshape(-1, 3), indices, normals=normals, material=material)


def rounded(radius, height, squareness):
    angle = np.linspace(-np.pi / 2, np.pi / 2, 80)
    cos, sin = np.cos(angle), np.sin(angle)
    reach = (abs(cos) ** squareness + abs(sin) ** squareness) ** (-1 / squareness)
    return np.column_stack([radius * reach * cos, height / 2 * (1 + reach * sin)])


glass = sm.Material(
    transmission=1,
    roughness=0.03,
    thickness=1.4,
    dispersion=1,
    attenuation_color="#ffc48a",
    attenuation_distance=1.6,
)
gold = sm.Material(
    color="#f3cf87", metallic=1, roughness=0.22, anisotropy=0.5, anisotropy_rotation=90
)
lacquer = sm.Material(color="#efe9e2", roughness=0.5, clearcoat=1, clearcoat_roughness=0.04)
pearl = sm.Material(color="#8f8a94", metallic=1, roughness=0.2, iridescence=1)
product = sm.Model(
    [
        lathe(rounded(1.5, 0.24, 14), lacquer),
        (lathe(rounded(0.7, 1.4, 3), glass), (-0.3, 0.24, 0)),
        (lathe(rounded(0.025, 1.3, 9), gold), (-0.3, 0.4, 0)),
        (lathe(rounded(0.26, 0.55, 10), gold), (-0.3, 1.62, 0)),
        (lathe(rounded(0.4, 0.34, 7), gold), (0.8, 0.24, 0.4)),
        *((sm.Mesh.sphere(0.13, material=pearl), (x, 0.37, 1.05)) for x in (-0.5, -0.15)),
    ]
)
floor = sm.Mesh.plane(9, material=sm.Material(shadow_catcher=True))
lighting = sm.Lighting(
    sun=sm.Sun((1, -2, -0.8), intensity=0.6, shadows=True, angular_diameter=14),
    environment=sm.Environment(sys.argv[1] if sys.argv[1:] else studio()),
    ambient_occlusion=True,
)


def update(frame, tick):
    frame.camera = sm.Camera((0, 2.9, 6.3), (0, 0.85, 0), fov=28)
    frame.lighting, frame.background = lighting, "#c9c3bd"
    frame.draw(floor)
    frame.draw(product, rotation=sm.rotation((0, 1, 0), 30 * tick.time))


sm.run(update)

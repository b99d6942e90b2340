"""Scenes for each way of drawing."""

import numpy as np

import stillmesh as sm
from catalogue.props import (
    CAMERA,
    COLORS,
    card,
    grid,
    in_a_row,
    on_the_ground,
    pattern,
    scene,
    six_shapes,
)


@scene
def shapes():
    return in_a_row(sm.Frame(CAMERA), six_shapes(), scale=0.6)


@scene
def antialiasing():
    frame = shapes()
    frame.rect((20, 20), (90, 40), (1, 1, 1, 0.5), radius=10)
    return frame


@scene
def flat_shading_and_vertex_colors():
    ball = sm.Mesh.sphere(1.8, segments=10)
    frame = sm.Frame(CAMERA)
    frame.draw(sm.Mesh(ball.positions, ball.indices, colors=ball.normals * 0.49 + 0.5))
    return frame


@scene
def mirrors_and_shears():
    frame, cone = sm.Frame(CAMERA), sm.Mesh.cone(0.6, 1.2, color="gold")
    matrices = np.tile(np.eye(4), (4, 1, 1))
    matrices[:, 0, 3] = -2.4, -0.8, 0.8, 2.4
    matrices[1, 0, 0], matrices[2, 1, 1], matrices[3, 0, 1] = -1, -3, 0.7
    frame.draw_many(cone, matrices=matrices)
    return frame


@scene
def instances_with_copies():
    frame, places = sm.Frame(CAMERA), grid(45, 0.3)
    colors = np.random.default_rng(1).random((len(places), 3))
    frame.draw_many(sm.Mesh.box(0.22), places, colors=colors)
    return frame


@scene
def merged_meshes():
    frame, chance = sm.Frame(CAMERA), np.random.default_rng(2)
    for place in grid(14, 0.8):  # some are out of view, which leaves gaps between the ranges
        frame.draw(sm.Mesh.box(0.3 + 0.3 * chance.random(3), color=chance.random(3)), place)
    return frame


@scene
def scene_with_clusters_and_a_root():
    world, places = sm.Scene(), grid(90, 0.6)
    world.add_many(sm.Mesh.cone(0.25, 0.6, segments=6, color="seagreen"), places)
    world.add(sm.Mesh.box(color="tomato"), (0, 1, 0))
    world.add(sm.Mesh.box(3)).visible = False
    frame = sm.Frame(CAMERA)
    frame.draw(world, (0.3, -0.2, 0), sm.rotation((0, 1, 0), 25), 1.2, color="lightyellow")
    return frame


@scene
def levels_of_detail():
    levels = [sm.Mesh.sphere(0.5, segments=24 >> n, color=COLORS[n]) for n in range(3)]
    frame = sm.Frame(CAMERA)
    frame.draw_many(sm.Lod(levels, [7.5, 10.5]), grid(6, 1.5))
    return frame


@scene
def immediate():
    frame = sm.Frame(CAMERA)
    for number, shape in enumerate(six_shapes()):
        frame.draw_immediate(shape, (number - 2.5, 0.5, number % 2), scale=(0.5, 0.5, -0.5))
    return frame


@scene
def lines_and_points():
    frame, turn = sm.Frame(CAMERA), np.linspace(0, 12, 60)
    spiral = np.column_stack([2 * np.cos(turn), turn / 6, 2 * np.sin(turn)])
    frame.lines(spiral, pattern(60)[30, :, :3], 3, strip=True)
    frame.lines([[-3, 0, -3], [3, 0, 30]], "yellow", 2)  # ends behind the eye
    frame.points(grid(5, 0.9), "cyan", 9)
    frame.points(grid(4, 0.9), "white", 2)
    return frame


@scene
def text_and_2d():
    frame = sm.Frame(background="#335")
    frame.rect((10, 10), (300, 70), (0, 0, 0, 0.5), radius=12)
    frame.text("Héllo, Ωμ, Привет\nsecond line", (20, 18), size=20)
    frame.text("centred", (160, 110), size=32, color="gold", anchor="center")
    frame.circle((270, 190), 35, "tomato")
    frame.image(pattern(), (20, 140), (80, 80))
    frame.image(sm.Texture(pattern(7), filter="nearest"), (120, 150), (70, 70), color="lime")
    return frame


@scene
def passes_and_viewports():
    frame = shapes()
    above = sm.Camera.orthographic((0, 9, 0), (0, 0, 0), up=(0, 0, -1), height=8)
    frame.begin_pass(camera=above, lighting=sm.UNLIT, viewport=(210, 10, 100, 80))
    frame.draw(sm.Mesh.plane(12, color="navy"))
    in_a_row(frame, six_shapes(), scale=0.6)
    frame.begin_pass()
    frame.draw(sm.Mesh.box(color="white"), (0, 0, -3))  # far away, yet drawn on top
    return frame


@scene
def blends():
    frame, texture = on_the_ground(sm.Lighting()), sm.Texture(pattern())
    modes = ["opaque", "mask", "alpha", "add"]
    in_a_row(frame, [card(sm.Material(texture=texture, blend=mode)) for mode in modes])
    for depth, color in enumerate([(1, 0, 0, 0.5), (0, 1, 0, 0.5), (0, 0, 1, 0.5)]):
        frame.draw(sm.Mesh.box(), (0.4 * depth, 0.6, 3.5 - 1.1 * depth), color=color)
    frame.rect((10, 10), (120, 40), (1, 1, 1, 0.4))
    return frame


@scene
def transparent_background():
    frame = sm.Frame(CAMERA, background="transparent", transparency="recorded")
    frame.draw(sm.Mesh.box(2, color="gold"), (-1, 0, 0))
    frame.draw(sm.Mesh.sphere(1.3), (0.6, 0.5, 1), color=(0.2, 0.6, 1, 0.5))
    return frame


@scene
def textures_and_samplers():
    frame = sm.Frame(CAMERA, lighting=sm.UNLIT)
    textures = [sm.Texture(pattern(), wrap=wrap) for wrap in ("repeat", "clamp", "mirror")]
    textures.append(sm.Texture(pattern(3), filter="nearest", mipmaps=False))
    in_a_row(frame, [card(sm.Material(texture=texture), 2) for texture in textures])
    checks = np.indices((256, 256)).sum(axis=0) % 2 * 1.0  # grey only through its mipmaps
    frame.draw(card(sm.Material(texture=checks), 3), (0, 2.1, 0))
    return frame


@scene
def grazing_floor():
    v, u = 2 * np.pi * np.indices((64, 64)) / 64
    floor = card(sm.Material(texture=0.5 + 0.3 * np.sin(u) + 0.1 * np.sin(v)), 30)
    frame = sm.Frame(sm.Camera((0.1, 1, 0), (0, 0.6, -3)), lighting=sm.UNLIT)
    frame.draw(floor, (0, 0, 0), sm.rotation((1, 0, 0), -90), 40)
    return frame


@scene
def fog():
    frame = sm.Frame(CAMERA, lighting=sm.Lighting(fog=sm.Fog("#aab", 5, 14)), background="#aab")
    frame.draw_many(sm.Mesh.box(0.8, color="firebrick"), grid(7, 1.6))
    return frame


@scene
def orthographic():
    camera = sm.Camera.orthographic((3, 3, 5), (0, 0.5, 0), height=6)
    return in_a_row(sm.Frame(camera), six_shapes(), scale=0.6)


@scene
def far_coordinates():
    far, box = np.array([1e7, -3e6, 2e7]), sm.Mesh.box(color="tomato")
    frame, world = sm.Frame(sm.Camera(far + CAMERA.position, far)), sm.Scene()
    world.add_many(sm.Mesh.sphere(0.4, color="teal"), far + grid(3, 1.37))
    frame.draw(world)
    frame.draw(box, far + np.array([2.7, 0.3, 0.1]))
    frame.draw(sm.Mesh(box.positions + far + (-2.9, 0.3, 0.1), box.indices))
    return frame


@scene
def logarithmic_depth():
    frame = sm.Frame(sm.Camera((0, 2, 0), (0, 2, -1), near=0.05), lighting=sm.UNLIT)
    frame.draw(sm.Mesh.plane(2e6, color="olive"))
    frame.draw(card(sm.Material(color="lime")), (0, 16, -50), scale=12)
    frame.draw(card(sm.Material(color="red")), (0, 16, -50.01), scale=20)
    return frame


@scene
def seventy_thousand_vertices():
    side = 265
    positions = grid(side, 6 / side)
    positions[:, 1] = 0.3 * np.sin(2 * positions[:, 0]) * np.cos(2 * positions[:, 2])
    positions[65535, 1] = 2  # a spike at the index that means "restart" in 16 bits
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    indices = corner + np.array([0, 1, side, 1, side + 1, side])
    frame = sm.Frame(CAMERA, lighting=sm.UNLIT)
    frame.draw(sm.Mesh(positions, indices.ravel(), colors=np.clip(positions / 6 + 0.5, 0, 1)))
    return frame

"""The scenes that both hosts must draw alike at `SIZE`. Every visual feature has one."""

import tempfile
from pathlib import Path

import numpy as np
from model_fixtures import Gltf, write_robot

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


@scene
def shadows_and_cut_outs():
    frame = on_the_ground(SHADOWS)
    leaf = card(sm.Material(texture=pattern(), blend="mask", double_sided=True))
    frame.draw(leaf, (-1.5, 1.2, 1.5), sm.rotation((1, 0, 0), -70), 1.5)
    frame.draw(sm.Mesh.sphere(0.7, color="gold"), (1.5, 1, 0))
    frame.draw(sm.Mesh.box(material=sm.Material(casts_shadows="only")), (2, 1, 2.5))
    return frame


@scene
def shadow_cascades():
    frame = sm.Frame(sm.Camera((1, 3, 9), (0, 1, 0)), lighting=SHADOWS)
    frame.draw(sm.Mesh.plane(400, color="#9aa59a"))
    frame.draw_many(sm.Mesh.box((1, 6, 1), color="tan"), grid(24, 7))
    return frame


@scene
def point_and_spot_lights():
    lamps = [
        sm.PointLight(place + np.array([0, 0.6, 0]), color=COLORS[number % 6], range=1.6)
        for number, place in enumerate(grid(4, 2))
    ]
    spot = sm.SpotLight((0, 4, 0), (0, -1, 0), angle=20, range=8)
    frame = on_the_ground(sm.Lighting(sun=None, ambient=0.03, lights=[*lamps, spot]))
    frame.draw(sm.Mesh.sphere(0.7), (0, 0.7, 0))
    return frame


@scene
def physical_materials():
    finishes = [(0, 0.25), (0, 0.7), (1, 0.3), (1, 0.8)]
    materials = [sm.Material(color="gold", metallic=m, roughness=r) for m, r in finishes]
    materials.append(sm.Material(color="black", roughness=0.7, sheen="royalblue"))
    return in_a_row(sm.Frame(CAMERA), [sm.Mesh.sphere(0.7, material=m) for m in materials])


@scene
def physical_maps():
    texels = pattern(32)[..., :3]
    material = sm.Material(
        texture=texels,
        metallic=1,
        metallic_roughness_texture=0.4 + 0.6 * texels,
        normal_texture=texels * (0.5, 0.5, 0) + (0.25, 0.25, 1),
        occlusion_texture=texels[:, ::-1],
        emissive_texture=0.3 * texels[::-1],
    )
    frame = sm.Frame(CAMERA)
    frame.draw(sm.Mesh.sphere(2, material=material), (0, 0.5, 0))
    return frame


@scene
def tone_mapping():
    lighting = sm.Lighting(exposure=3, tone_mapping="all", lights=[sm.Sun((1, 0, -1), color="red")])
    return in_a_row(sm.Frame(CAMERA, lighting=lighting), six_shapes(), scale=0.6)


@scene
def baked_occlusion():
    ring = sm.Mesh.torus(1.6, 0.7)
    sm.bake_ambient_occlusion(ring, occluders=sm.Mesh.sphere(1), rays=32)
    frame = sm.Frame(CAMERA, lighting=sm.UNLIT)
    frame.draw(ring)
    return frame


@scene
def custom_shaders():
    shader = sm.Shader(
        vertex="""void vertex(inout Vertex v) {
            v.position.x += sway * sin(6.0 * v.position.y);
            v.custom.x = v.position.y;
        }""",
        fragment="""void fragment(inout Surface s) {
            s.color.rgb = mix(texture(image, s.uv).rgb, paint, 0.5 + 0.5 * s.custom.x);
        }""",
        bounds_padding=0.3,
    )
    frame, image = on_the_ground(SHADOWS), sm.Texture(pattern())
    for x, sway, paint in [(-1.4, 0.1, (1, 0, 0)), (1.4, 0.25, (0, 0.3, 1))]:
        uniforms = {"sway": sway, "paint": paint, "image": image}
        material = sm.Material(shader=shader, uniforms=uniforms)
        frame.draw(sm.Mesh.sphere(material=material), (x, 1, 0))
    return frame


@scene
def skins():
    with tempfile.TemporaryDirectory() as folder:
        robot = sm.load(write_robot(Path(folder, "robot.glb")))
    frame = sm.Frame(CAMERA)
    frame.draw(robot.pose("Walk", 0.25), (-1.3, -1, 0), scale=1.8)
    frame.draw(robot.pose("Wave", 0.7), (1.3, -1, 0), scale=1.8)
    return frame


@scene
def morphs():
    ball, gltf = sm.Mesh.sphere(0.7), Gltf()
    moves = [ball.positions * (0, 1.5, 0), ball.positions * (0.8, -0.5, 0)]
    targets = [{"POSITION": gltf.accessor(move)} for move in moves]
    node = gltf.node(
        mesh=gltf.mesh(ball.positions, ball.indices, NORMAL=ball.normals, targets=targets)
    )
    gltf.animation("Squash", (node, "weights", [0, 1], [1, 0, 0, 1]))
    model = gltf.load()
    return in_a_row(sm.Frame(CAMERA), [model.pose(0, time) for time in (0, 0.5, 0.99)])


@scene
def material_table():
    frame, ball = on_the_ground(SHADOWS), sm.Mesh.sphere(0.5)
    for n, color in enumerate(COLORS):
        finish = sm.Material(color=color, metallic=n / 5, roughness=0.7 - n / 10)
        frame.draw(ball, (1.2 * n - 3, 0.5, 0), material=finish)
    return frame


@scene
def mixed_blended_meshes():
    frame, random = on_the_ground(sm.Lighting()), np.random.default_rng(0)
    for mesh in (sm.Mesh.box(0.4, color="gold"), sm.Mesh.cone(0.3, 0.6, segments=8, color="teal")):
        frame.draw_many(
            mesh, random.uniform(-3, 3, (80, 3)) * (1, 0.2, 1) + (0, 1, 0), colors="#fff8"
        )
    return frame


@scene
def annotations():
    frame = in_a_row(sm.Frame(CAMERA), six_shapes(), scale=0.6)
    frame.grid(), frame.axes(size=2), frame.label("A label", (1, 1.5, 1))
    frame.points([(2, 2, 0), (2.2, 2, 0)], "#ffd70080", 20, annotation=True)
    return frame

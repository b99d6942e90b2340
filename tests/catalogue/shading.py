"""Scenes for lights, materials, shaders and poses."""

import tempfile
from pathlib import Path

import numpy as np
from model_fixtures import Gltf, write_robot

import stillmesh as sm
from catalogue.props import (
    CAMERA,
    COLORS,
    SHADOWS,
    card,
    grid,
    in_a_row,
    on_the_ground,
    pattern,
    scene,
    six_shapes,
)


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

"""Loaded and posed models, judged by their pixels."""

import numpy as np
import pytest
from formats.samples import QUADRANTS, SQUARE_INDICES, SQUARE_UVS, animated_gltf
from model_fixtures import SQUARE, Gltf, placement, write_robot

import stillmesh as sm
from stillmesh.world.instances.snapshots import freeze, resolve
from stillmesh.world.models.deforming import deformed_positions


def shot(screen, camera, drawable, lighting=sm.UNLIT, **placing):
    frame = sm.Frame(camera, lighting=lighting, background="transparent")
    frame.draw(drawable, **placing)
    return screen.render(frame)


def covered(image):
    """The left, right, bottom and top of what `camera` sees, in world units."""
    rows, columns = np.nonzero(image.color[..., 3])
    edges = columns.min() - 32, columns.max() - 31, 31 - rows.max(), 32 - rows.min()
    return [edge / 16 for edge in edges]


@pytest.mark.parametrize(
    ("use", "top_left"),
    [
        ({}, [255, 0, 0]),
        ({"extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}, [0, 255, 0]),
        ({"extensions": {"KHR_texture_transform": {"rotation": np.pi / 2}}}, [0, 0, 255]),
        ({"texCoord": 1}, [255, 255, 0]),
    ],
)
def test_textures_are_read_through_their_uv_set_and_transform(screen, camera, use, top_left):
    gltf = Gltf()
    texture = gltf.texture(QUADRANTS, sampler=gltf.add("samplers", magFilter=9728, minFilter=9728))
    look = gltf.add(
        "materials", pbrMetallicRoughness={"baseColorTexture": {"index": texture, **use}}
    )
    uvs = {"TEXCOORD_0": SQUARE_UVS, "TEXCOORD_1": np.subtract(1, SQUARE_UVS)}
    gltf.node(mesh=gltf.mesh(SQUARE, SQUARE_INDICES, material=look, **uvs))
    assert shot(screen, camera, gltf.load()).color[20, 36, :3].tolist() == top_left


def test_playing_clips_uploads_no_geometry(screen, camera):
    model = animated_gltf().load()
    assert shot(screen, camera, model).stats.geometry_bytes > 0
    for pose, edges in (
        (model.pose("Grow", 0.5), [0, 1, 0, 1.5]),
        (model.pose("Lean", 1, loop=False), [-1, 1, 0, 1]),
        (model.pose(nodes={"Base": placement((0, -1, 0), (-2, 1, 1))}), [-2, 0, -1, 0]),
    ):
        image = shot(screen, camera, pose)
        assert covered(image) == edges
        assert image.stats.geometry_bytes == 0


def test_culling_follows_the_pose(screen, camera):
    model = animated_gltf().load()
    assert shot(screen, camera, model, position=(0, -4, 0)).stats.culled == 1
    reaching = shot(screen, camera, model.pose("Grow", 2, loop=False), position=(0, -4, 0))
    assert covered(reaching) == [0, 1, -2, -1]


def baked(pose):
    """The pose as rigid meshes, bent on the CPU."""
    (group,) = resolve([freeze(pose)])
    parts = []
    for row, item in enumerate(group.rows.item.tolist()):
        part, matrix = group.items[item], placement(group.rows.translation[:, row])
        matrix[:3, :3] = group.rows.column("linear")[..., row]
        bent = deformed_positions(part.geometry, *(part.deformation or (None,) * 3)[1:])
        look = sm.Material(color=part.material.params.color)
        parts.append((sm.Mesh(bent, part.geometry.indices, material=look), matrix))
    return sm.Model(parts)


@pytest.mark.parametrize("way", ["draw", "draw_many", "scene"])
def test_a_crowd_looks_like_its_baked_poses(screen, camera, tmp_path, way):
    robot = sm.load(write_robot(tmp_path / "robot.glb"))
    poses = [robot.pose("Walk", 0.2), robot.pose("Wave", 0.5), robot.pose("Walk", 0.7)]

    def picture(drawables):
        frame, scene = sm.Frame(camera, lighting=sm.UNLIT, background="black"), sm.Scene()
        for x, drawable in zip((-1.3, 0.2, 1.3), drawables, strict=True):
            places = [(x, -2, 0), (x, 0, 0)]
            if way == "draw_many":
                frame.draw_many(drawable, places)
            for place in places if way != "draw_many" else ():
                (frame.draw if way == "draw" else scene.add)(drawable, place)
        frame.draw(scene)
        return screen.render(frame, size=(128, 128)).color

    posed, rigid = picture(poses), picture(map(baked, poses))
    assert rigid[..., :3].any(axis=2).mean() > 0.2
    assert (posed != rigid).any(axis=2).mean() < 0.002


def test_shadows_follow_the_pose(screen, camera):
    model, wall = animated_gltf().load(), sm.Mesh.box((4, 4, 0.1))
    lighting = sm.Lighting(sun=sm.Sun((-1, 0, -1), shadows=True), ambient=0.1)

    def wall_beside_the_top(drawable):
        frame = sm.Frame(camera, lighting=lighting)
        frame.draw(wall, (0, 0, -1.55))
        frame.draw(drawable, (0, -1, 0))
        return int(screen.render(frame).color[24, 16, 0])

    assert wall_beside_the_top(model) > 200
    assert wall_beside_the_top(model.pose("Grow", 1)) < 110


def test_lines_follow_their_morph_targets(screen, camera, tmp_path):
    gltf = Gltf()
    lift = {"POSITION": gltf.accessor([[0, 1, 0]] * 2)}
    ends = [[-1, 1 / 32, 0], [1, 1 / 32, 0]]
    gltf.node(mesh=gltf.mesh(ends, mode=1, targets=[lift]), weights=[1])
    frame = sm.Frame(camera, background="black")
    (tmp_path / "line.glb").write_bytes(gltf.glb())
    frame.draw(sm.load(tmp_path / "line.glb"))
    assert np.flatnonzero(screen.render(frame).color[:, 32, 0]).tolist() == [15]

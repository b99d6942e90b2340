"""Models, their clips and their poses."""

import pickle

import numpy as np
import pytest
import trimesh
from formats.samples import QUADRANTS, SQUARE_INDICES, animated_gltf
from model_fixtures import SQUARE, TRIANGLE, Gltf, placement, write_robot

import stillmesh as sm
from stillmesh.world.instances.snapshots import freeze, resolve
from stillmesh.world.models.deforming import deformed_positions

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def robot(tmp_path):
    return sm.load(write_robot(tmp_path / "robot.glb"))


@pytest.fixture
def square():
    return animated_gltf().load()


def moving_triangle(*channel, **node):
    gltf = Gltf()
    gltf.animation(None, (gltf.node(mesh=gltf.mesh(), **node), *channel))
    return gltf.load()


def group_of(drawable, material=None):
    return resolve([freeze(drawable, material)])[0]


@pytest.mark.parametrize(
    ("interpolation", "values", "expected"),
    [
        ("STEP", [10, 20, 40], [10, 10, 20, 20, 40, 40]),
        ("LINEAR", [10, 20, 40], [10, 10, 20, 25, 40, 40]),
        # A quarter through two seconds: 20 + 20 * 5/32, + 2 * 8 * 9/64, - 2 * 4 * 3/64.
        ("CUBICSPLINE", [0, 10, 0, 0, 20, 8, 4, 40, 0], [10, 10, 20, 25, 40, 40]),
    ],
)
def test_interpolation(interpolation, values, expected):
    model = moving_triangle(
        "translation", [0.05, 0.1, 2.1], np.outer(values, (1, 0, 0)), interpolation
    )
    found = [model.pose(0, t, loop=False).bounds[0, 0] for t in (-1, 0.05, 0.1, 0.6, 2.1, 9)]
    assert found == pytest.approx(expected, abs=1e-4)


def test_rotation_is_even_and_takes_the_short_way():
    model = moving_triangle("rotation", [0, 1], sm.rotation((0, 0, 1), [0, 120]) * [[1], [-1]])
    cosine = np.cos(np.radians(30))
    np.testing.assert_allclose(
        model.pose(0, 0.25).bounds, [[-0.5, 0, 0], [cosine, cosine, 0]], atol=1e-6
    )


def test_channels_with_their_own_keys_do_not_mix():
    gltf = Gltf()
    mesh, keys = gltf.mesh(), ([0, 4], [0.5, 1, 1.5], [3], [1, 2, 2, 3])
    channels = [
        (gltf.node(mesh=mesh), "translation", times, np.outer(np.square(times), (1, 0, 0)))
        for times in keys
    ]
    gltf.animation("All", *channels)
    model = gltf.load()
    for time in (0, 0.75, 1.5, 2.5, 3.9):
        expected = [np.interp(time, times, np.square(times)) for times in keys]
        assert group_of(model.pose("All", time)).rows.translation[0] == pytest.approx(expected)


def test_a_node_placed_by_matrix_can_be_animated():
    turned = np.array([[0, -2, 0, 0], [-3, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    model = moving_triangle("translation", [0], [[5, 0, 0]], matrix=turned.T.ravel().tolist())
    np.testing.assert_allclose(model.pose(0).bounds, [[3, -3, 0], [5, 0, 0]], atol=1e-6)


def test_time_loops_unless_told_not_to(square):
    assert [(clip.name, clip.duration) for clip in square.animations[:2]] == [
        ("Grow", 2),
        ("Lean", 1),
    ]
    assert [square.pose("Grow", time).bounds[1, 1] for time in (0.5, 4.5, -1.5)] == [1.5] * 3
    assert square.pose(square.animations[0], 4.5, loop=False).bounds[1, 1] == 3
    assert square.pose().bounds.tolist() == square.bounds.tolist() == [[0, 0, 0], [1, 1, 0]]


def test_morphs_follow_a_clip_and_default_weights():
    gltf = animated_gltf()
    assert gltf.load().pose("Lean", 0.5).bounds[0, 0] == pytest.approx(-0.5)
    del gltf.json["nodes"][2]["weights"]
    gltf.json["meshes"][0]["weights"] = [2]
    model = gltf.load()
    assert model.bounds[0, 0] == model.pose("Grow", 1).bounds[0, 0] == -2


def test_nodes_override_the_clip_and_are_copied(square):
    assert square.nodes["Tip"].tolist() == placement((0, 1, 0)).tolist()
    matrix = placement((4, 1, 0))
    pose = square.pose("Grow", 1, nodes={"Tip": matrix})
    matrix[0, 3] = 99
    assert pose.bounds.tolist() == [[0, 0, 0], [5, 1, 0]]
    with pytest.raises(ValueError, match="read-only"):
        square.nodes["Tip"][0, 0] = 2


def test_a_skinned_mesh_ignores_its_own_node(square):
    assert (
        square.pose(nodes={"Body": placement((9, 9, 9))}).bounds.tolist() == square.bounds.tolist()
    )


def test_a_far_or_mirrored_skeleton_shows_in_the_row_not_the_joints(square):
    pose = square.pose(nodes={"Base": placement((1e7 + 0.25, 0, 0), (-1, 1, 1))})
    group = group_of(pose)
    assert pose.bounds[:, 0].tolist() == [1e7 - 0.75, 1e7 + 0.25]
    assert np.abs(group.items[0].deformation.joints).max() == 1
    assert np.linalg.det(group.rows.linear[..., 0]) == -1


def test_the_four_strongest_of_eight_joints_are_kept():
    gltf = Gltf()
    joints = [gltf.node(translation=[n, 0, 0]) for n in range(8)]
    sets = {"JOINTS_0": [[0, 1, 2, 3]] * 3, "WEIGHTS_0": [[0, 0.1, 0, 0.225]] * 3}
    sets |= {"JOINTS_1": [[4, 5, 6, 7]] * 3, "WEIGHTS_1": [[0.225, 0.225, 0.225, 0]] * 3}
    gltf.node(mesh=gltf.mesh(**sets), skin=gltf.add("skins", joints=joints))
    with pytest.warns(UserWarning, match="strongest four"):
        assert gltf.load().bounds[0, 0] == pytest.approx(4.5)


def test_unnamed_and_repeated_nodes_get_names():
    gltf = Gltf()
    for name in ("Wheel", "", "Wheel", "#1"):
        gltf.node(mesh=gltf.mesh(), name=name)
    assert list(gltf.load().nodes) == ["Wheel", "#1#1", "Wheel#2", "#1"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"clip": "Run"}, ValueError, "'Run'.*'Grow', 'Lean', 'Turn'"),
        ({"clip": 3}, ValueError, "clip is 3"),
        ({"clip": 0.5}, TypeError, "Time comes second"),
        ({"time": np.nan}, ValueError, "time is nan"),
        ({"nodes": {"Top": np.eye(4)}}, ValueError, "'Top'.*'Base', 'Tip'"),
        ({"nodes": {"Tip": np.eye(3)}}, ValueError, r"shape \(3, 3\)"),
        ({"nodes": {"Tip": placement((1, 0, 0)).T}}, ValueError, "transpose"),
        ({"nodes": [np.eye(4)]}, TypeError, "dict"),
    ],
)
def test_wrong_arguments_name_the_cure(square, arguments, error, message):
    with pytest.raises(error, match=message):
        square.pose(**arguments)


def test_a_crowd_equals_its_poses_one_by_one_and_stays_in_its_boxes(robot, square):
    def crowd():
        nod = {"Head": placement((0, 1, 0))}
        poses = [robot.pose(n % 2, n / 71, nodes=nod if n % 5 else None) for n in range(500)]
        return [freeze(pose) for pose in poses + [square.pose(n % 3, n / 23) for n in range(60)]]

    for group, snapshot in list(zip(resolve(crowd()), crowd(), strict=True))[::7]:
        (alone,) = resolve([snapshot])
        for name in ("translation", "linear", "item"):
            np.testing.assert_allclose(*(g.rows.column(name) for g in (group, alone)), atol=1e-6)
        for part, other in zip(group.items, alone.items, strict=True):
            if part.deformation:
                np.testing.assert_allclose(
                    part.deformation.joints, other.deformation.joints, atol=1e-6
                )
                points = deformed_positions(part.geometry, *part.deformation[1:])
                low, high = np.reshape(part.box, (2, 3))
                assert ((points > low - 1e-5) & (points < high + 1e-5)).all()


def test_a_pose_follows_edits_and_a_snapshot_does_not(square):
    pose, scene = square.pose("Grow", 1), sm.Scene()
    scene.add(pose, (10, 0, 0))
    before = freeze(pose)
    assert scene.bounds[1, 0] == 11
    with square.meshes[0].edit() as data:
        data.positions[:, 0] *= 3
    assert (square.bounds[1, 0], pose.bounds[1, 0], scene.bounds[1, 0]) == (3, 3, 13)
    assert resolve([before])[0].items[0].box[3] == 1


def test_a_material_override_keeps_the_pose(square):
    (part,) = group_of(square.pose("Grow", 1), sm.Material(color="red")).items
    assert (part.material.params.color, part.box[4]) == ((1, 0, 0, 1), 2)


def test_a_pose_that_hides_everything_can_be_drawn_and_added():
    hidden = moving_triangle("scale", [0], [[0, 0, 0]]).pose(0)
    scene = sm.Scene()
    scene.add(hidden)
    scene.add_many(hidden, TRIANGLE)
    assert len(group_of(hidden).rows) == 0
    assert not hidden.bounds.any()
    assert not scene.bounds.any()


def test_models_poses_and_snapshots_pickle_with_shared_geometry(robot):
    pose = robot.pose("Walk", 0.3, nodes={"Head": placement((0, 2, 0))})
    bounds, names = pose.bounds, list(robot.nodes)
    model, copy, snapshot = pickle.loads(pickle.dumps((robot, pose, freeze(pose))))
    assert (copy.bounds.tolist(), list(model.nodes)) == (bounds.tolist(), names)
    assert resolve([snapshot])[0].items[0].geometry is model.meshes[0].geometry
    with model.meshes[0].edit() as data:
        data.positions[0] = 0, 50, 0
    assert copy.bounds[1, 1] > 50


def test_a_model_of_parts():
    box, ball = sm.Mesh.box(2), sm.Mesh.sphere(segments=8)
    chain = sm.Lod([ball, box], [10])
    model = sm.Model([box, (box, (5, 0, 0)), (chain, placement((0, 9, 0))), box.geometry])
    assert model.triangle_count == 36 + ball.triangle_count
    assert model.bounds.tolist() == model.pose().bounds.tolist() == [[-1, -1, -1], [6, 10, 1]]
    assert model.meshes[:2] == (box, ball)
    assert (model.animations, model.cameras, model.lights, dict(model.nodes)) == ((), (), (), {})
    assert sm.Model([]).bounds.tolist() == [[0, 0, 0]] * 2
    with pytest.raises(TypeError, match=r"parts\[1\] is 'a.glb'"):
        sm.Model([box, "a.glb"])


def test_bounds_are_exact_under_rotation():
    random = np.random.default_rng(1)
    mesh, matrices = sm.Mesh(random.normal(size=(30, 3))), np.tile(np.eye(4), (300, 1, 1))
    matrices[:, :3] = random.normal(size=(300, 3, 4))
    points = (
        np.einsum("nij,vj->nvi", matrices[:, :3, :3], mesh.positions) + matrices[:, None, :3, 3]
    )
    expected = [points.min(axis=(0, 1)), points.max(axis=(0, 1))]
    np.testing.assert_allclose(sm.Model((mesh, m) for m in matrices).bounds, expected, atol=1e-5)


def test_from_trimesh_keeps_colours_textures_and_hard_edges():
    from PIL import Image

    def convert(**fields):
        return sm.Mesh.from_trimesh(
            trimesh.Trimesh(SQUARE, SQUARE_INDICES, process=False, **fields)
        )

    plain = convert()
    assert (plain.positions.tolist(), plain.indices.tolist()) == (SQUARE, SQUARE_INDICES)
    assert plain.normals is plain.colors is None
    assert convert(vertex_normals=[[0, 1, 0]] * 4).normals.tolist() == [[0, 1, 0]] * 4
    assert convert(vertex_colors=[[9, 8, 7, 128]] * 4).material.blend == "alpha"
    by_face = convert(face_colors=[[255, 0, 0], [0, 0, 255]])
    assert by_face.colors[by_face.indices][:, :, 0].tolist() == [[255] * 3, [0] * 3]
    image, uvs = Image.fromarray(np.uint8(QUADRANTS)), np.array(SQUARE)[:, :2]
    pbr = trimesh.visual.material.PBRMaterial(baseColorTexture=image, doubleSided=True)
    for fields in ({"image": image}, {"material": pbr}):
        textured = convert(visual=trimesh.visual.TextureVisuals(uvs, **fields))
        assert textured.uvs[0].tolist() == [0, 1]
        assert textured.material.texture.pixels[0, 0].tolist() == [255, 0, 0, 255]
        assert textured.material.color == (1, 1, 1, 1)
    with pytest.raises(TypeError, match="to_mesh"):
        sm.Mesh.from_trimesh(trimesh.Scene())

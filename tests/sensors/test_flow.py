import pickle

import numpy as np
import pytest
import ray_caster
from lens_fixtures import POSE, SIZE, lens, neighbourhood
from model_fixtures import Gltf, write_robot

import stillmesh as sm

BOX, BALL = sm.Mesh.box(0.8), sm.Mesh.sphere(0.5)


def painted(mesh):
    """Each point keeps its colour wherever it goes, and no two nearby points have the same."""
    colors = (mesh.positions - mesh.bounds[0]) / np.maximum(np.ptp(mesh.bounds, axis=0), 1e-6)
    return sm.Mesh(mesh.positions, mesh.indices, colors=0.3 + 0.7 * colors)


def flow_of(screen, camera, before, now):
    """By id, the flow in world units of an orthographic camera, which must be even over each."""
    image = screen.render(now, camera, ids=True, previous=before)
    assert np.isnan(image.flow[image.ids == 0]).all()
    found = {}
    for id in image.boxes():
        own = image.flow[image.ids == id] / (16, -16)
        found[id] = sorted({tuple(each) for each in np.nan_to_num(own, nan=99).round(3).tolist()})
    return found


def frame_of(*draws):
    frame = sm.Frame()
    for what, position, id in draws:
        frame.draw(what, position, id=id)
    return frame


@pytest.mark.parametrize("name", ["pinhole", "orthographic", "eight", "fisheye", "panorama"])
def test_the_previous_picture_warped_by_the_flow_is_the_present_one(name, driver_profile):
    ball, floor = painted(sm.Mesh.sphere(1, segments=48)), painted(sm.Mesh.plane(12))

    def at(time):
        pose = ray_caster.look_at((0.3 + time / 3, 1.4, 0.6), (0.1 - time / 2, 0.7, -4), (0, 1, 0))
        frame = sm.Frame(lens(name, pose), lighting=sm.UNLIT)
        frame.draw(floor, id=1)
        frame.draw(ball, (time / 2, 1, -2.5), sm.rotation((1, 1, 0), 25 * time), 1 - time / 9, id=2)
        return frame

    before, now = at(0), at(1)
    with sm.Offscreen(*SIZE) as screen:
        old, image = screen.render(before, ids=True), screen.render(now, ids=True, previous=before)

    assert image.depth is None and image.flow.dtype == np.float32
    places = np.nan_to_num(ray_caster.pixel_grid(SIZE) + image.flow.reshape(-1, 2), nan=-9)
    x, y = np.rint(places).astype(int).T.reshape(2, *image.ids.shape)
    inside = (x >= 0) & (x < SIZE[0]) & (y >= 0) & (y < SIZE[1])
    x, y = x * inside, y * inside
    steady = np.where((neighbourhood(old.ids) == old.ids).all(axis=0), old.ids, 0)
    shared = inside & (steady[y, x] == image.ids) & (image.ids == 2)
    warped, unwarped = (
        abs(each.astype(int) - image.color)[shared].max(axis=1)
        for each in (old.color[y, x], old.color)
    )
    assert shared.sum() > 0.6 * (image.ids == 2).sum() > 100
    assert np.percentile(warped, 85) <= 5 < np.median(unwarped) / 3
    expected = before.camera.project(screen_points(now), SIZE)
    assert (
        np.nanmax(abs(expected.reshape(-1, 2) - places)[(inside & (image.ids == 1)).ravel()]) < 0.01
    )


def screen_points(frame):
    with sm.Offscreen(*SIZE) as screen:
        return screen.render(frame, depth=True).points()


def test_draws_correspond_by_mesh_id_and_order(screen, camera):
    before = frame_of(
        (BOX, (-1, 1, 0), 1), (BALL, (1, 1, 0), 2), (BOX, (-1, 0, 0), 3), (BOX, (1, 0, 0), 3)
    )
    now = frame_of(
        *((BOX, (0, -1.5, 0), 9), (BALL, (1.25, 1, 0), 2), (BOX, (-1, 1, 0), 1)),
        *((BOX, (-1, -0.25, 0), 3), (BOX, (1, -0.5, 0), 3), (BALL, (0, 1, 0), 3)),
    )

    assert flow_of(screen, camera, before, now) == {
        1: [(0, 0)],
        2: [(-0.25, 0)],
        3: [(0, 0.25), (0, 0.5), (99, 99)],
        9: [(99, 99)],
    }


def test_a_moved_thing_behind_a_still_one_does_not_show(screen, camera):
    before, now = (frame_of((BOX, (0, 0, 1), 1), (BALL, (x, 0, -1), 2)) for x in (0, 0.5))
    assert flow_of(screen, camera, before, now) == {1: [(0, 0)], 2: [(-0.5, 0)]}


def test_handles_keep_to_themselves_at_any_depth(screen, camera):
    inner, scene = sm.Scene(), sm.Scene()
    gone, moved = scene.add(BOX, (-1, 1, 0), id=1), scene.add(BOX, (0, 1, 0), id=1)
    nested = inner.add(BALL, (0, 0, 0), id=2)
    inner.add(BALL, (1, 0, 0), id=3)
    scene.add(inner, (0, -1, 0))
    before = frame_of((scene, (0, 0, 0), 0))
    gone.remove()
    moved.update(position=(0.5, 1, 0))
    nested.update(position=(-0.25, 0, 0))
    scene.add(BOX, (-1, 0, 0), id=4)

    found = flow_of(screen, camera, before, frame_of((scene, (0, 0, 0), 0)))
    assert found == {1: [(-0.5, 0)], 2: [(0.25, 0)], 3: [(0, 0)], 4: [(99, 99)]}
    found = flow_of(screen, camera, before, frame_of((scene, (0, 0.25, 0), 0)))
    assert found == {1: [(-0.5, -0.25)], 2: [(0.25, -0.25)], 3: [(0, -0.25)], 4: [(99, 99)]}


def test_arrays_rebuilt_scenes_points_and_pickles(screen, camera):
    cloud, far = (
        sm.Points([(0, 0, 0)], size=6),
        sm.Mesh(BOX.positions.astype(float) + 5e6, BOX.indices),
    )

    def at(x):
        scene, frame = (
            sm.Scene(),
            frame_of((cloud, (x, -1.5, 0), 4), (far, (x - 5e6, -5e6, -5e6), 5)),
        )
        scene.add(BALL, (x - 1.5, 0, 0), id=3)
        frame.draw(scene)
        frame.draw_many(BOX, [(-1, 1.5, 0), (1 + x, 1.5, 0)], ids=[1, 2])
        return frame

    expected = {1: [(0, 0)], **{id: [(-0.25, 0)] for id in (2, 3, 4, 5)}}
    assert flow_of(screen, camera, at(0), at(0.25)) == expected
    assert flow_of(screen, camera, *pickle.loads(pickle.dumps((at(0), at(0.25))))) == expected


def test_skins_and_joints(tmp_path):
    robot = sm.load(write_robot(tmp_path / "robot.glb"))
    camera = sm.Camera((1, 1.2, 3), (0, 1, 0), fov=40)
    before, now = (frame_of((robot.pose("Walk", time), (0, 0, 0), 1)) for time in (0.1, 0.2))
    with sm.Offscreen(160, 160) as screen:
        old = screen.render(before, camera, previous=now, overlays=False)
        image = screen.render(now, camera, previous=before)

    rows, columns = np.nonzero(np.hypot(*image.flow.T).T > 1.5)
    x, y = np.rint(image.flow[rows, columns] + np.column_stack([columns, rows])).astype(int).T
    there_and_back = np.hypot(*(image.flow[rows, columns] + old.flow[y, x]).T)
    assert len(rows) > 300 and (there_and_back < 0.4).mean() > 0.8


@pytest.mark.parametrize("weights", [(0, 0.5), (0.5, 0), (0.25, 0.75)])
def test_morphs(screen, camera, weights):
    gltf = Gltf()
    primitive = gltf.primitive(BOX.positions, BOX.indices)
    shift = gltf.accessor(np.tile(np.float32([1, 0, 0]), (len(BOX.positions), 1)))
    primitive["targets"] = [{"POSITION": shift}]
    node = gltf.node(mesh=gltf.add("meshes", primitives=[primitive]))
    gltf.animation("Slide", (node, "weights", [0, 1], [0, 1]))
    model = gltf.load()

    before, now = (frame_of((model.pose("Slide", w), (0, 0, 0), 1)) for w in weights)

    assert flow_of(screen, camera, before, now) == {1: [(weights[0] - weights[1], 0)]}


def test_each_pass_has_its_own_camera(screen, camera):
    def at(x):
        frame = frame_of((BOX, (x, -1, 0), 1))
        frame.begin_pass(
            camera=sm.Camera.orthographic((x, 0, 9), (x, 0, 0), height=2), viewport=(0, 0, 32, 32)
        )
        frame.draw(BOX, id=2)
        return frame

    assert flow_of(screen, camera, at(0), at(0.25)) == {1: [(-0.25, 0)], 2: [(0.25, 0)]}


def test_a_batch_takes_one_previous_frame_or_one_for_each(screen, camera):
    def at(x):
        frame = sm.Frame()
        frame.draw_many(BOX, [(x, 0, 0), (0, x, 0)], views=[0, 1])
        return frame

    beside = sm.Camera.orthographic((1, 0, 10), (1, 0, 0), height=4)
    images = screen.render_many(at(0.25), camera, previous=at(0))
    assert images.flow[:, 32, 32].tolist() == [[-4, 0], [0, 4]]
    screen.render_many(
        at(0), camera, previous=[at(0), at(0.5)], previous_camera=[beside, camera], out=images
    )
    assert [each.flow[32, 32].tolist() for each in images] == [[-16, 0], [0, -8]]
    with pytest.raises(ValueError, match="previous has 3"):
        screen.render_many([at(0), at(1)], camera, previous=[at(0)] * 3)
    with pytest.raises(ValueError, match="without previous"):
        screen.render(at(0), previous_camera=camera)
    with pytest.raises(TypeError, match="previous"):
        screen.render(at(0), previous=images)


def test_what_stands_still_is_not_drawn_again(screen):
    scene = sm.Scene()
    scene.add_many(BOX, np.random.default_rng(0).uniform(-9, 9, (5000, 3)))
    frame, moved = frame_of((scene, (0, 0, 0), 0)), lens("pinhole", POSE + np.eye(4, k=3))
    plain = screen.render(frame, lens("pinhole"), depth=True).stats

    stats = screen.render(frame, lens("pinhole"), previous=frame, previous_camera=moved).stats

    assert stats.draw_calls <= plain.draw_calls and stats.geometry_bytes == 0

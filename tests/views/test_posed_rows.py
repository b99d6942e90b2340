"""`draw_many` with `joints=`, `links=` and `views=`."""

import pickle

import mujoco
import numpy as np
import pytest
from model_fixtures import write_robot
from view_fixtures import SENSORS, arm, assert_views, links_of

import stillmesh as sm

ANGLES = np.array([(0.3, 1.0), (2.0, -0.5), (4.0, 0.2)])
PLACES = np.array([(-0.5, 0, 0), (0.5, 0.5, 1), (0, -0.7, -1)])


@pytest.mark.parametrize("by", ["joints", "links"])
@pytest.mark.parametrize(
    "ids", [5, [5, 6, 7], np.arange(1, 10).reshape(3, 3)], ids=["1", "N", "NL"]
)
def test_rows_are_posed_then_placed(screen, camera, by, ids):
    model, frame, single = arm(), sm.Frame(camera), sm.Frame(camera)
    states = ANGLES if by == "joints" else links_of(model, ANGLES)
    turn, colors = sm.rotation((1, 0, 0), 30), [(1, 1, 1), (0.5, 1, 1), (1, 1, 0.5)]

    drawn = frame.draw_many(model, PLACES, rotations=turn, colors=colors, ids=ids, **{by: states})

    by_link = np.broadcast_to(np.transpose(ids), (3, 3)).T
    for row in range(3):
        pose = model.pose(joints=ANGLES[row], ids=by_link[row])
        single.draw(pose, PLACES[row], turn, color=colors[row])
    assert drawn == 3
    assert_views([screen.render(frame, **SENSORS)], [screen.render(single, **SENSORS)])
    assert frame.pick((24, 32), (64, 64)).id == single.pick((24, 32), (64, 64)).id


def test_render_and_pick_see_view_0(screen, camera):
    frame, box = sm.Frame(camera), sm.Mesh.box()
    frame.draw_many(box, [(-1, 0, 0), (1, 0, 0), (0, 1, 0)], views=[0, 1, 0], ids=[1, 2, 3])
    frame.draw_many(arm(), (1, -1, 0), joints=ANGLES, views=[2, 1, 2], ids=4)

    image = screen.render(frame, ids=True)

    assert np.unique(image.ids).tolist() == [0, 1, 3] and image.stats.instances == 2
    assert frame.pick((16, 32), (64, 64)).id == 1 and frame.pick((48, 32), (64, 64)) is None


def test_the_frame_keeps_its_own_copy_and_pickles(screen, camera):
    model, frame = arm(), sm.Frame(camera)
    links, views = links_of(model, ANGLES), np.arange(3)
    frame.draw_many(model, links=links, views=views, material=sm.Material(color="lime"))
    before = screen.render_many(frame)

    links[:], views[:] = 0, 0

    assert not before.color[:, 32, 32, [0, 2]].any() and before.color[:, 32, 32, 1].all()
    assert_views(screen.render_many(pickle.loads(pickle.dumps(frame))), list(before), edges=0)


def test_a_diverged_simulation_leaves_only_its_own_view_empty(screen, camera):
    angles, frame = ANGLES.copy(), sm.Frame(camera)
    angles[2, 1] = np.nan

    assert frame.draw_many(arm(), joints=angles, views=range(3)) == 2

    images = screen.render_many(frame, depth=True)
    assert np.isfinite(images.depth).any(axis=(1, 2)).tolist() == [True, True, False]
    assert images.stats.rejected == 1


def test_skins_follow_their_links_in_each_view(screen, tmp_path):
    write_robot(tmp_path / "robot.glb")
    model = sm.load(tmp_path / "robot.glb")
    camera = sm.Camera.framing(model.bounds)
    poses = [model.pose("Walk", time) for time in (0, 0.2, 0.6)]
    frame, singles = sm.Frame(camera), [sm.Frame(camera) for _ in poses]
    frame.draw_many(model, links=[list(pose.matrices.values()) for pose in poses], views=range(3))
    for single, pose in zip(singles, poses, strict=True):
        single.draw(pose)

    expected = [screen.render(single, **SENSORS) for single in singles]

    assert not np.array_equal(expected[0].depth, expected[1].depth)
    assert_views(screen.render_many(frame, **SENSORS), expected)
    assert_views(screen.render_many(singles, **SENSORS), expected)


def test_a_list_of_mjdata_gives_each_its_view(screen, camera):
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body><freejoint/><geom size=".3"/></body></worldbody></mujoco>'
    )
    simulations = [mujoco.MjData(model) for _ in range(3)]
    for x, data in enumerate(simulations, -1):
        data.qpos[0] = x
        mujoco.mj_forward(model, data)
    frame = sm.Frame(camera)

    assert frame.draw_many(arm(), links=[], views=[]) == 0
    frame.draw_many(sm.Model.from_mujoco(model), links=simulations, views=range(3), ids=[[0, 8]])

    assert np.array_equal(screen.render_many(frame, ids=True).ids[:, 32, 16:49:16], 8 * np.eye(3))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"joints": np.zeros((3, 5))}, r"\(3, 5\), expected \(N, 2\).*'shoulder', 'elbow'"),
        ({"joints": [0, 0]}, r"One pose is model.pose\(joints=\)"),
        ({"joints": {"elbow": [1, 2]}}, "in the order of model.joints"),
        ({"links": np.zeros((3, 2, 4, 4))}, r"expected \(N, 3, 4, 4\)"),
        ({"joints": ANGLES, "links": np.zeros((3, 3, 4, 4))}, "Pass one of them"),
        ({"joints": ANGLES, "positions": np.zeros((2, 3))}, "positions has 2, joints has 3"),
        ({"joints": ANGLES, "views": [0, 1]}, "views has 2, joints has 3"),
        ({"joints": ANGLES, "ids": np.ones((3, 2), int)}, r"\(3, 2\), expected \(3, 3\)"),
        ({"joints": ANGLES, "what": sm.Mesh.box()}, "only a Model"),
        ({"views": [0, -1]}, "views holds -1"),
        ({"views": [0.5]}, "expected whole numbers"),
        ({"views": [[0, 1]]}, r"views has shape \(1, 2\)"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_drawn(screen, camera, arguments, message):
    frame = sm.Frame(camera)

    with pytest.raises((TypeError, ValueError), match=message):
        frame.draw_many(**{"what": arm(), **arguments})

    assert screen.render_many(frame).stats.instances == 0

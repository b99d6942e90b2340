import catalogue
import numpy as np
import pytest

import stillmesh as sm
from stillmesh.planning.encoding import edges

WIRES = sm.Material(color="blue", edges="red", lit=False)
RIGHT = ((0, 0, 0), (1, 0, 0))


def square(material=WIRES):
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) + (1 / 64, 1 / 64, 0)
    return sm.Mesh(corners, [(0, 1, 2), (0, 2, 3)], material=material)


def reds(image):
    return image.color[..., 0] > 200


@pytest.mark.parametrize("way", ["draw", "draw_immediate", "crowd", "merged", "scene", "glass"])
def test_edges_are_one_pixel_wide_however_a_mesh_is_drawn(screen, camera, way, driver_profile):
    frame, scene = sm.Frame(camera, background="black"), sm.Scene()
    if way == "crowd":
        frame.draw_many(square(), np.arange(300)[:, None] * (0, 0, -0.01))
    elif way in ("merged", "glass"):
        for depth in range(40):
            frame.draw(square(), (0, 0, -depth / 9), color="#fffe" if way == "glass" else None)
    elif way == "scene":
        scene.add(square(None))
        frame.draw(scene, material=WIRES)
    else:
        getattr(frame, way)(square())
    image = screen.render(frame, depth=True)
    assert reds(image)[17:47].sum(axis=1).tolist() == [3] * 30
    assert image.color[20, 20, :3].tolist() == [0, 0, 255] and image.depth[20, 20] == 10
    assert (screen.render_many(frame, count=2).color == image.color).all()


def test_edges_widen_with_the_pixel_ratio(screen, camera, monkeypatch):
    assert [edges.edge_width(scale) for scale in (0.5, 1.25, 2, 3)] == [1, 1, 2, 3]
    monkeypatch.setattr(edges, "edge_width", lambda scale: 2)
    frame = sm.Frame(camera, background="black")
    frame.draw(square())
    red = reds(screen.render(frame))
    assert red[32, :20].sum() == red[32, 44:].sum() == red[:20, 32].sum() == red[44:, 32].sum() == 2


@pytest.mark.parametrize("planes", [{}, {"near": 1e-4, "far": 1e4}])
def test_edges_are_whole_at_a_grazing_angle_and_hidden_behind_faces(screen, planes):
    camera, clear = sm.Camera((0.3, -3, 0.4), (0, 0, 0), up=(0, 0, 1), **planes), "transparent"
    solid, bare, covered = (sm.Frame(camera, background="black") for _ in range(3))
    solid.draw(square())
    bare.draw(square(sm.Material(color=clear, blend="alpha", edges="red")))
    covered.draw(square())
    covered.draw(square(sm.Material(color="blue", lit=False)), (0, 0, 0.05), scale=2)
    expected = reds(screen.render(bare))
    assert expected.sum() > 100 and (reds(screen.render(solid)) == expected).all()
    assert not reds(screen.render(covered)).any()


def test_edges_are_uploaded_once_and_follow_edits(screen, camera):
    def render():
        frame = sm.Frame(camera, background="black")
        frame.draw(mesh)
        return screen.render(frame)

    mesh = square(None)
    render()
    mesh.material = WIRES
    assert [render().stats.geometry_bytes for _ in range(2)] == [5 * 2 * 4, 0]
    with mesh.edit() as data:
        data.positions[[1, 2], 0] += 0.5
    assert np.flatnonzero(reds(render())[32]).max() == 56
    before = reds(render())
    with mesh.edit() as data:
        data.indices[:] = [(0, 1, 3), (1, 2, 3)]
    after, mesh = reds(render()), sm.Mesh(mesh.positions, mesh.indices, material=WIRES)
    assert (after == reds(render())).all() and (after != before).any()


def test_edges_follow_a_skin(screen, tmp_path):
    from model_fixtures import write_robot

    write_robot(tmp_path / "robot.glb")
    model = sm.load(tmp_path / "robot.glb").with_materials(edges="red", color="blue", lit=False)
    camera, shapes = sm.Camera.framing(model.bounds), []
    for time in (0, 0.4):
        frame = sm.Frame(camera, background="black")
        frame.draw(model.pose(0, time))
        image = screen.render(frame, depth=True)
        near = np.isfinite(image.depth)
        near = np.any([np.roll(near, (x, y), (0, 1)) for x in (-1, 0, 1) for y in (-1, 0, 1)], 0)
        assert reds(image).sum() > 30 and (reds(image) & ~near).sum() <= 2
        shapes.append(reds(image))
    assert (shapes[0] != shapes[1]).any()


@pytest.mark.parametrize("offset", [(0, 0, 0), (500_000.0, 5_400_000.0, 300.0)])
def test_a_cut_applies_to_everything_and_to_every_image(screen, offset):
    at = np.array(offset)
    frame = sm.Frame(sm.Camera.orthographic(at + (0, 0, 10), at, height=4), background="black")
    frame.draw(square(), at, id=1)
    frame.draw(sm.Points([(-1, 1.5, 0), (1, 1.5, 0)], size=6), at, id=2)
    frame.draw(sm.Lines([(-1, -1.5, 0), (1, -1.5, 0)], width=4), at, id=3)
    frame.lines(at + [(-1, -1.8, 0), (1, -1.8, 0)], width=2)
    whole = screen.render(frame, ids=True)
    frame.clip = [(at, (2, 0, 0))]
    image = screen.render(frame, ids=True, depth=True)
    assert (image.color[:, :31] == whole.color[:, :31]).all() and whole.color[:, 33:, :3].any()
    assert not image.color[:, 33:, :3].any() and not image.ids[:, 32:].any()
    assert np.isinf(image.depth[:, 32:]).all()
    assert [frame.pick((x, y), (64, 64)).id for x, y in [(20, 20), (16, 8), (20, 56)]] == [1, 2, 3]
    assert not any(frame.pick(pixel, (64, 64)) for pixel in [(40, 20), (48, 8), (40, 56)])
    assert (screen.render_many(frame, count=2).color == image.color).all()
    frame.clip = None
    assert (screen.render(frame).color == whole.color).all()


def test_what_is_cut_away_casts_no_shadow_and_hides_nothing(screen):
    frame, bare = (catalogue.on_the_ground(catalogue.SHADOWS) for _ in range(2))
    for each in (frame, bare):
        each.draw_many(sm.Mesh.sphere(0.1, segments=64), catalogue.grid(8, 0.3) + (0, 0.2, 0))
    frame.draw(sm.Mesh.box((9, 0.1, 9)), (0, 1.5, 1))
    screen.render(frame), screen.render(frame)
    frame.clip = [((9, 9, 9), (1, 1, 1))] * 7 + [((0, 1, 0), (0, 1, 0))]
    catalogue.assert_alike(screen.render(frame).color, screen.render(bare).color)
    assert frame.pick((32, 50), (64, 64)).point[1] < 1


def test_a_face_that_lies_in_the_plane_stays_whole(screen):
    frame = sm.Frame(sm.Camera((1, 3, 2), (0, 0, 0)))
    frame.draw(sm.Mesh.box(0.6), (0, 0.4, 0))
    whole = screen.render(frame).color
    frame.clip = [((0, 0.7, 0), (0, 1, 0))]
    assert (screen.render(frame).color == whole).all()


@pytest.mark.parametrize(
    ("clip", "message"),
    [
        ([((0, 0, 0), (0, 0, 0))], r"normal of clip\[0\].*points nowhere"),
        ([RIGHT, ((0, np.nan, 0), (0, 0, 1))], r"point of clip\[1\]"),
        (RIGHT, r"write clip=\[\(point, normal\)\]"),
        ([RIGHT] * 9, "limit is 8"),
    ],
)
def test_bad_planes_are_named_and_change_nothing(clip, message):
    frame = sm.Frame(clip=[RIGHT])
    with pytest.raises(ValueError, match=message):
        frame.clip = clip
    assert frame.clip == (RIGHT,)

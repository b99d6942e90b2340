"""`Frame.pick` follows the id image's rules, and looks at little of a large world."""

import gc
import weakref

import numpy as np
import pytest

import stillmesh as sm
from stillmesh.algorithms import raycast
from stillmesh.core.tracking import Tracked
from stillmesh.recording.picking import search
from stillmesh.world.instances.part import Deformation, Part
from stillmesh.world.meshes.geometry import Extras

SIZE, MIDDLE = (33, 33), (16, 16)
FRONT = sm.Camera((0, 0, 5), (0, 0, 0))
FLAT = sm.Camera.orthographic((0, 0, 5), (0, 0, 0), height=3.3)  # a pixel is 0.1 across
CORNERS = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
FACES, UVS = [(0, 1, 2), (0, 2, 3)], [(0, 1), (1, 1), (1, 0), (0, 0)]
BOX = sm.Mesh.box()


def card(colors=None, **material):
    return sm.Mesh(CORNERS, FACES, uvs=UVS, colors=colors, material=sm.Material(**material))


def id_at(frame, pixel=MIDDLE, size=SIZE, camera=None):
    hit = frame.pick(pixel, size, camera)
    return hit and hit.id


def before_a_wall(what, camera=FLAT, **placement):
    frame = sm.Frame(camera)
    frame.draw(card(), (0, 0, -2), scale=9, id=9)
    frame.draw(what, id=1, **placement)
    return frame


def test_a_hit_has_the_id_the_point_and_the_distance_along_the_ray():
    frame = sm.Frame(sm.Camera((0, 0, 4), (0, 0, 0), fov=90))
    frame.draw(card(), scale=10, id=2**32 - 1)

    hit = frame.pick((69.5, 39.5), (80, 80))

    assert hit.id == 2**32 - 1
    assert hit.point == pytest.approx([3, 0, 0]) and hit.distance == pytest.approx(5)


def test_a_miss_an_empty_frame_and_a_pixel_off_the_picture_give_none():
    frame = sm.Frame(FRONT)
    assert frame.pick(MIDDLE, SIZE) is None
    frame.draw(BOX)
    assert frame.pick((0, 0), SIZE) is None and id_at(frame) == 0
    assert [id_at(before_a_wall(BOX), (x, 3)) for x in (-1, 0, 32.9, 33)] == [None, 9, 9, None]


def test_the_camera_is_the_given_one_or_else_frames_the_content():
    frame = sm.Frame()
    frame.draw(BOX, (100, 0, 0), id=4)

    assert (id_at(frame), id_at(frame, camera=FRONT)) == (4, None)


def test_back_faces_count_only_when_double_sided_and_mirrors_keep_their_front():
    turned = sm.rotation((0, 1, 0), 180)

    assert id_at(before_a_wall(card(), rotation=turned)) == 9
    assert id_at(before_a_wall(card(double_sided=True), rotation=turned)) == 1
    assert id_at(before_a_wall(card(), scale=(-1, 1, 1))) == 1
    assert id_at(before_a_wall(card(), scale=(1, 1, -1))) == 9


@pytest.mark.parametrize(
    ("material", "tint", "expected"),
    [
        ({"color": (1, 1, 1, 0)}, None, 1),
        ({"color": (1, 1, 1, 0.01), "blend": "alpha"}, None, 1),
        ({"color": (1, 1, 1, 0), "blend": "alpha"}, None, 9),
        ({"color": (1, 1, 1, 0.4), "blend": "mask"}, None, 9),
        ({"blend": "mask"}, (1, 1, 1, 0.1), 1),
        ({}, (1, 1, 1, 0), 9),
        ({"blend": "add"}, None, 9),
        ({"casts_shadows": "only"}, None, 9),
    ],
)
def test_what_cannot_be_seen_or_only_adds_light_is_passed_through(material, tint, expected):
    assert id_at(before_a_wall(card(**material), color=tint)) == expected


def test_a_mask_multiplies_material_vertex_and_texture_alpha():
    image = np.ones((2, 1, 4))
    image[1, :, 3] = 0  # the lower half is a hole
    fading = [(1, 1, 1, alpha) for alpha in (0, 1, 1, 0)]  # 0.8 of it passes 0.6 at x = 0.5
    texture = sm.Texture(image, filter="nearest")
    masked = card(fading, color=(1, 1, 1, 0.8), texture=texture, blend="mask", alpha_cutoff=0.6)
    frame = before_a_wall(masked)

    assert [id_at(frame, pixel) for pixel in [(22, 15), (20, 15), (22, 17)]] == [1, 9, 9]


def test_lines_points_and_overlays_are_passed_through():
    frame = before_a_wall(BOX)
    frame.lines([(-1, 0, 2), (1, 0, 2)], width=9)
    frame.points([(0, 0, 2)], size=9)
    frame.rect((0, 0), SIZE)

    assert id_at(frame) == 1


def test_near_far_and_max_distance_apply():
    def seen(**planes):
        return id_at(before_a_wall(card(), sm.Camera((0, 0, 5), (0, 0, 0), **planes)), (20, 12))

    assert [seen(near=4.99), seen(near=5.01), seen(far=5.01), seen(far=4.99)] == [1, 9, 1, None]
    frame = before_a_wall(BOX, FRONT)
    frame.culling = sm.Culling(max_distance=7.1)
    assert id_at(frame, (0, 0)) == 9  # the wall's nearest point counts, not the one that is hit
    frame.culling = sm.Culling(max_distance=6.9)
    assert id_at(frame, (0, 0)) is None


def test_the_last_pass_that_hits_wins_within_its_viewport():
    frame = before_a_wall(BOX)
    frame.begin_pass(camera=FLAT, viewport=(11, 0, 11, 22))
    frame.draw(card(), (0, -1, -50), id=2)

    assert [id_at(frame, (16, y)) for y in (3, 13, 25)] == [9, 2, 9]
    assert [id_at(frame, (x, 13)) for x in (10, 11, 21, 22)] == [9, 2, 2, 9]


def test_at_equal_depth_the_later_draw_wins():
    frame = sm.Frame(FLAT)
    for id in range(1, 30):
        frame.draw_immediate(card(), id=id)

    assert id_at(frame) == 29


def test_a_scenes_own_id_replaces_its_rows_unless_it_is_zero():
    inner, outer = sm.Scene(), sm.Scene()
    inner.add(BOX, (1, 0, 0), id=5)
    outer.add(inner, scale=(-1, 1, 1))
    frame = sm.Frame(FLAT)
    frame.draw(inner)
    frame.draw(outer, id=7)

    assert (id_at(frame, (26, 16)), id_at(frame, (6, 16))) == (5, 7)


def test_each_frame_picks_the_scene_as_it_was_drawn():
    scene, mesh, frames = sm.Scene(), sm.Mesh.box(), [sm.Frame(FRONT) for _ in range(4)]
    handle = scene.add(mesh, id=1)
    frames[0].draw(scene)
    handle.update(position=(0, 0, 1))
    frames[1].draw(scene)
    with mesh.edit() as data:
        data.positions *= 2
    frames[2].draw(scene)
    handle.visible = False
    frames[3].draw(scene)

    hits = [frames[number].pick(MIDDLE, SIZE) for number in (2, 0, 3, 1)]

    assert [hit and hit.distance for hit in hits] == pytest.approx([3, 4.5, None, 3.5])


@pytest.mark.parametrize(("away", "radius"), [(9.9, 0.5), (10.1, 1), (30, 1.5)])
def test_an_authored_chain_is_hit_at_the_level_for_its_distance(away, radius):
    frame = sm.Frame(sm.Camera((0, 0, away), (0, 0, 0)))
    frame.draw(sm.Lod([sm.Mesh.box(size) for size in (1, 2, 3)], [10, 20]))

    assert frame.pick(MIDDLE, SIZE).point[2] == pytest.approx(radius)


def test_an_automatic_chain_is_hit_at_its_finest():
    ball, hits = sm.Mesh.sphere(segments=16), []
    for what in (ball, sm.Lod.auto(ball)):
        frame = sm.Frame(sm.Camera((300, 200, 500), (0, 0, 0)))
        frame.draw(what)
        hits.append(frame.pick(MIDDLE, SIZE).distance)

    assert hits[0] == hits[1]


def test_a_posed_part_is_morphed_and_then_skinned():
    extras = Extras(
        joints=np.tile([0, 1, 0, 0], (4, 1)),
        weights=np.tile([0.5, 0.5, 0, 0], (4, 1)),
        morph_positions=np.tile([0.0, 0, 1], (1, 4, 1)),
    )
    joints = np.float32([np.eye(4)[:3], 3 * np.eye(4)[:3]])

    class Pose(Tracked):
        def _snapshot(self):
            deformation = Deformation((-2, -2, 1, 2, 2, 1), joints, np.float32([0.5]))
            return Part(sm.Geometry(CORNERS, FACES, _extras=extras), deformation=deformation)

    assert before_a_wall(Pose()).pick((31, 16), SIZE).point == pytest.approx([1.5, 0, 1])


def test_far_from_the_origin_the_point_is_still_exact():
    away = np.array([1e7, 0, 1e7])
    frame = sm.Frame(sm.Camera.orthographic(away + FLAT.position, away, height=3.3))
    frame.draw(sm.Mesh(CORNERS + away + (0, 0, 0.123), FACES), id=1)

    assert frame.pick((17, 16), SIZE).point - away == pytest.approx([0.1, 0, 0.123], abs=1e-6)


def test_no_ray_slips_between_the_triangles_of_a_closed_mesh():
    ball = sm.Mesh.sphere(segments=12)
    frame = sm.Frame()
    frame.draw(ball)

    hits = [frame.pick(MIDDLE, SIZE, sm.Camera(3.0 * p, (0, 0, 0))) for p in ball.positions]

    assert [hit.distance for hit in hits] == pytest.approx([2] * len(hits), abs=1e-5)


def test_a_large_world_costs_few_box_tests_and_one_hierarchy_a_mesh(monkeypatch):
    x, z = np.indices((400, 400)).reshape(2, -1)
    scene = sm.Scene()
    ring = sm.Mesh.torus(segments=300)
    scene.add_many(ring, 3.0 * np.column_stack([x, 0 * x, z]), ids=1 + np.arange(len(x)))
    frame = sm.Frame(sm.Camera((301, 50, 600), (301, 0, 600)))
    frame.draw(scene)
    frame.pick(MIDDLE, SIZE)
    tested, box_spans = [], raycast.box_spans

    def counting(boxes, *line):
        tested.append(boxes.shape[1])
        return box_spans(boxes, *line)

    monkeypatch.setattr(raycast, "box_spans", counting)
    monkeypatch.setattr(search, "box_spans", counting)
    monkeypatch.setattr(raycast.TriangleTree, "__init__", None)

    hit = frame.pick(MIDDLE, SIZE)

    assert (hit.id, hit.distance) == (1 + 100 * 400 + 200, pytest.approx(49.75, abs=1e-3))
    assert 0 < sum(tested) < 5000


def test_picking_keeps_no_geometry_alive():
    mesh = sm.Mesh.sphere()
    geometry = weakref.ref(mesh.geometry)
    assert id_at(before_a_wall(mesh)) == 1

    del mesh
    gc.collect()

    assert geometry() is None


def busy_frame(camera):
    random = np.random.default_rng(5)
    holes = np.ones((3, 3, 4))
    holes[::2, ::2, 3] = 0
    cut_out = card(texture=sm.Texture(holes, mipmaps=False), blend="mask", double_sided=True)
    chain = sm.Lod([sm.Mesh.cone(), BOX], [5], hysteresis=0)
    things = [BOX, chain, cut_out, card(blend="add"), card(blend="alpha", color=(1, 0, 0, 0.3))]
    things += [card(casts_shadows="only"), sm.Model([sm.Mesh.torus(segments=8), BOX])]
    frame, scene = sm.Frame(camera), sm.Scene()
    for number, what in enumerate(things * 3):
        place = scene.add if number % 2 else frame.draw
        scale = random.uniform(0.4, 0.9, 3) * random.choice([-1, 1], 3)
        place(what, random.uniform(-2, 2, 3), random.normal(size=4), scale, id=number + 1)
    frame.draw(scene, (0.3, 0, 0), sm.rotation((0, 0, 1), 20), (-1, 1, 1))
    frame.draw(BOX, (0.7, 0.7, 7), id=77)  # behind the camera
    frame.begin_pass(camera=sm.Camera((2, 2, 3), (0, 0, 0)), viewport=(17.4, 2, 19.3, 11))
    frame.draw(BOX, scale=2, color=(1, 1, 1, 0.5), id=99)
    return frame


@pytest.mark.parametrize("camera", [FRONT, FLAT], ids=["perspective", "orthographic"])
def test_pick_agrees_with_the_id_and_depth_images(camera):
    frame = busy_frame(camera)
    with sm.Offscreen(*SIZE) as screen:
        image = screen.render(frame, ids=True, depth=True)

    pixels = np.argwhere(np.indices(SIZE).sum(axis=0) % 2)
    hits = [frame.pick(pixel, SIZE) for pixel in pixels]

    drawn = image.ids[pixels[:, 1], pixels[:, 0]]
    assert len(np.unique(drawn)) >= 8 and 99 in drawn
    for pixel, hit, id in zip(pixels, hits, drawn, strict=True):
        if (hit.id if hit else 0) != id:  # only a pixel whose centre is on an edge may differ
            nudges = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)]) / 32
            assert id in [id_at(frame, pixel + nudge) or 0 for nudge in nudges]
        elif hit and id != 99:
            assert 5 - hit.point[2] == pytest.approx(image.depth[pixel[1], pixel[0]], abs=0.01)


def test_a_viewport_whose_edges_round_together_is_picked_where_it_is_drawn(screen, camera):
    frame = sm.Frame()
    frame.begin_pass(camera=camera, viewport=(1.5, 3.5, 1, 1))
    frame.draw(sm.Mesh.box(3), id=7)
    assert screen.render(frame, ids=True).boxes() == {7: (2, 4, 3, 5)}
    assert frame.pick((2, 4), (64, 64)).id == 7

import gc
import pickle
import weakref

import numpy as np
import pytest
from pictures import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    assert_alike,
    assert_light,
    assert_same,
    at,
    flat_frame,
    quad,
    render_fresh,
    rocks,
)

import stillmesh as sm
from stillmesh.hosts.gl import host

VIEW = sm.Camera((2, 5, 12), (0, 0, 0))


def show(screen, camera, scene, **options):
    frame = flat_frame(camera)
    frame.draw(scene)
    return screen.render(frame, **options)


def lit(what, *placement, camera=VIEW, **options):
    frame = sm.Frame(camera)
    frame.draw(what, *placement, **options)
    return frame


def test_an_unchanged_scene_uploads_nothing_and_2000_meshes_take_few_calls(screen):
    random, scene = np.random.default_rng(0), sm.Scene()
    for mesh in rocks(2000, random):
        for _ in range(2):
            scene.add(mesh, random.uniform(-4, 4, 3), random.normal(size=4), 0.3)
    first = screen.render(lit(scene)).stats
    second = screen.render(lit(scene, camera=sm.Camera((9, 9, 9), (0, 0, 0)))).stats
    assert (first.mesh_uploads, first.instance_bytes) == (2000, 4000 * 80)
    assert (second.geometry_bytes, second.instance_bytes, second.instances) == (0, 0, 4000)
    assert second.draw_calls == 4  # with and without normals, two rounds each


def test_moving_one_of_a_million_sends_under_64_kb(screen, monkeypatch):
    land = np.indices((1000, 1, 1000)).reshape(3, -1).T - (500, 0, 500)
    scene, camera = sm.Scene(), sm.Camera((0, 2, 0), (0, 1, -10), far=150)
    trees = scene.add_many(quad(size=0.2), land)
    before = show(screen, camera, scene)
    assert before.stats.instances < 25_000 and before.stats.culled > 975_000
    host, sent = screen._renderer.host, []
    execute = host.execute
    monkeypatch.setattr(host, "execute", lambda data: (sent.append(len(data)), execute(data)))
    trees.update([(0, 1.5, -5)], colors="red", scales=10, rows=[123_456])
    after = show(screen, camera, scene)
    assert (at(before, 0, 0.2) != RED) and at(after, 0, 0.2) == RED
    assert after.stats.instance_bytes == 80 and sum(sent) < 64_000


def test_a_new_object_inherits_nothing_from_a_removed_one(screen, camera):
    mesh, scene = quad(), sm.Scene()
    old = scene.add(mesh, color="red", id=7, scale=3)
    assert at(show(screen, camera, scene), 0) == RED
    old.visible = False
    assert at(show(screen, camera, scene), 0) == BLACK
    old.remove()
    scene.add(mesh)
    image = show(screen, camera, scene, ids=True)
    assert [at(image, 0), at(image, 1), image.ids.max()] == [WHITE, BLACK, 0]
    for use in (old.remove, old.update, lambda: old.visible):
        with pytest.raises(sm.Error, match="removed"):
            use()


def test_an_update_keeps_what_it_does_not_name(screen):
    mesh, turn, scene = sm.Mesh.cone(), sm.rotation((1, 0, 0), 70), sm.Scene()
    one = scene.add(mesh, (9, 9, 9), turn, 2, color="red")
    many = scene.add_many(mesh, np.zeros((3, 3)), rotations=turn, colors="blue")
    placed = scene.add(mesh, matrix=np.diag([1.0, 2, 1, 1]))
    screen.render(lit(scene))
    assert one.update((-4, 0, 0)) and placed.update(position=(0, 3, 0))
    assert many.update([(4, 0, 0), (0, -3, 0)], rows=[0, -1]) == 2
    assert many.update(scales=0.5, rows=slice(1, None)) == 2
    assert many.update(colors="lime", rows=[True, False, False]) == 1
    for wrong in ({"positions": np.zeros((2, 3))}, {"rows": 3}, {"colors": "nope"}):
        with pytest.raises(ValueError, match=r"rows|nope"):
            many.update(**{"scales": 9, **wrong})
    with pytest.raises(ValueError, match="nope"):
        one.update((0, 0, 0), color="nope")
    expected = lit(mesh, (-4, 0, 0), turn, 2, color="red")
    expected.draw(mesh, (0, 3, 0), scale=(1, 2, 1))
    expected.draw(mesh, (4, 0, 0), turn, color="lime")
    expected.draw_many(mesh, [(0, 0, 0), (0, -3, 0)], rotations=turn, scales=0.5, colors="blue")
    assert_same(screen.render(lit(scene)), screen.render(expected))


def test_a_bad_update_hides_a_row_until_it_is_mended(screen, camera):
    scene = sm.Scene()
    one, many = scene.add(quad(), (-1, 0, 0)), scene.add_many(quad(), [(1, 0, 0), (0, 1, 0)])
    assert one.update(scale=0) is False and many.update(scales=[np.nan, 1]) == 1
    image = show(screen, camera, scene)
    assert [at(image, -1), at(image, 1), at(image, 0, 1)] == [BLACK, BLACK, WHITE]
    assert image.stats.rejected == 2
    assert one.update(scale=1) is True and many.update(scales=1, rows=0) == 1
    image = show(screen, camera, scene)
    assert [at(image, -1), at(image, 1), image.stats.rejected] == [WHITE, WHITE, 0]


@pytest.mark.parametrize("copies", [2, 12])
def test_a_scene_can_be_placed_tinted_and_named_like_a_mesh(screen, copies):
    mesh, scene, frame, expected = sm.Mesh.cone(0.4, 1), sm.Scene(), sm.Frame(VIEW), sm.Frame(VIEW)
    scene.add(mesh, (1, 0, 0), color="yellow", id=3)
    for n in range(copies):
        place, name = (n - 4, 1 - n % 3, 0), (2**31 + 9) * (n % 2)
        frame.draw(scene, place, scale=(-1, 2, 1), color="cyan", id=name)
        expected.draw(mesh, (n - 5, place[1], 0), scale=(-1, 2, 1), color="lime", id=name or 3)
    image, wanted = (screen.render(f, ids=True, size=(160, 160)) for f in (frame, expected))
    assert_alike(image, wanted)
    assert (image.ids != wanted.ids).mean() < 0.001 and image.ids.max() == 2**31 + 9


def test_scenes_nest_and_follow_each_other(screen, camera):
    inner, outer = sm.Scene(), sm.Scene()
    handle = inner.add(quad("red"), (0, 1, 0))
    outer.add_many(inner, [(-1, 0, 0), (1, 0, 0)])
    assert [at(show(screen, camera, outer), x, 1) for x in (-1, 1)] == [RED, RED]
    handle.update((0, -1, 0))
    image = show(screen, camera, outer)
    assert [at(image, 1, 1), at(image, 1, -1)] == [BLACK, RED]
    assert outer.bounds.tolist() == [[-1.5, -1.5, 0], [1.5, -0.5, 0]]
    with pytest.raises(ValueError, match="itself"):
        inner.add(outer)


def test_one_frame_may_hold_a_scene_before_and_after_a_change(screen, camera):
    scene, frame = sm.Scene(), flat_frame(camera)
    handle = scene.add(quad(), (-1, 0, 0), color="red")
    frame.draw(scene)
    handle.update((1, 0, 0), color="blue")
    frame.draw(scene)
    frame.draw(scene, (0, 1, 0), material=sm.Material(blend="alpha", color=(1, 1, 1, 0.5)))
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1)] == [RED, BLUE]
    assert_light(at(image, 1, 1), (0, 0, 0.5))


@pytest.mark.parametrize("seed", range(6))
def test_a_scene_after_random_changes_equals_one_built_afresh(screen, seed):
    random = np.random.default_rng(seed)
    meshes = rocks(5, random)
    things = [*meshes, sm.Model(meshes[:2]), sm.Lod(meshes[2:4], [12], hysteresis=0)]

    def values(count):
        return {
            "positions": random.uniform(-7, 7, (count, 3)),
            "rotations": random.normal(size=(count, 4)),
            "scales": random.choice([0.2, 0.3, -0.3, 0], count, p=[0.5, 0.4, 0.09, 0.01]),
            "colors": random.random((count, 3)),
            "ids": random.integers(1, 2**32, count),
        }

    def first(columns):
        return {name[:-1]: column[0] for name, column in columns.items()}

    scene, entries = sm.Scene(), []
    for step in range(40):
        action = random.integers(6) if entries else 0
        if action < 2:
            what, count = things[random.integers(len(things))], random.choice([1, 1, 30, 1500])
            columns = values(count)
            add = scene.add if count == 1 else scene.add_many
            entries.append(
                (add(what, **(first(columns) if count == 1 else columns)), what, columns)
            )
            continue
        handle, _, columns = entries[index := random.integers(len(entries))]
        if action == 2:
            entries.pop(index)[0].remove()
        elif action == 3:
            handle.visible = not handle.visible
        else:
            count = len(columns["ids"])
            rows = random.permutation(count)[: random.choice([1, count // 2 + 1])]
            rows = slice(None) if action == 4 else rows
            new = {
                k: v for k, v in values(len(columns["ids"][rows])).items() if random.random() < 0.6
            }
            for name, column in new.items():
                columns[name][rows] = column
            handle.update(
                **(first(new) if count == 1 else {**new, "rows": None if action == 4 else rows})
            )
        if step % 3 == 0:
            fresh = sm.Scene()
            for handle, what, columns in entries:
                if handle.visible:
                    fresh.add_many(what, **columns)
            image = screen.render(lit(scene), ids=True)
            wanted = screen.render(lit(fresh), ids=True)
            np.testing.assert_array_equal(image.color, wanted.color)
            np.testing.assert_array_equal(image.ids, wanted.ids)
            assert image.stats.rejected == wanted.stats.rejected


def level_at(screen, chain, distance, scene=None):
    frame = flat_frame(sm.Camera((0, 0, distance), (0, 0, 0), fov=1))
    frame.draw(scene or chain)
    return [RED, GREEN, BLUE].index(at(screen.render(frame), 0))


@pytest.mark.parametrize("in_scene", [False, True])
def test_levels_have_hysteresis_and_jump_several_at_once(screen, in_scene):
    chain = sm.Lod([quad("red"), quad("lime"), quad("blue")], [10, 20], hysteresis=0.1)
    scene = sm.Scene() if in_scene else None
    if scene:
        scene.add(chain)
    path = [5, 10.9, 11.1, 9.1, 8.9, 50, 18.5, 2, 21]
    assert [level_at(screen, chain, d, scene) for d in path] == [0, 0, 1, 1, 0, 2, 2, 0, 1]
    assert screen.stats.geometry_bytes == 0


def test_levels_are_chosen_for_each_instance_within_the_union_of_their_bounds(screen, camera):
    wide = sm.Mesh(quad().positions + (50, 0, 0), quad().indices, colors="blue")
    frame = flat_frame(camera)
    frame.draw_many(sm.Lod([quad("red"), quad("lime")], [0, 15]), [(-1, 0, 0), (1, 0, -10)])
    frame.draw(sm.Lod([quad(), wide], [1]), (-50, 1, 0))
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1), at(image, 0, 1)] == [RED, GREEN, BLUE]


@pytest.mark.parametrize(
    ("count", "distances"), [(17, range(1, 17)), (0, []), (3, [5, 5]), (3, [5]), (2, [np.nan])]
)
def test_a_bad_chain_is_refused(count, distances):
    with pytest.raises(ValueError, match=r"levels|distances"):
        sm.Lod([quad()] * count, list(distances))


def test_pickles_keep_sharing_and_following_and_draw_new_ids(screen, camera):
    shader = sm.Shader(fragment="void fragment(inout Surface s) { s.color.b = blue; }")
    mesh = quad("red", texture=np.ones((2, 2, 3)), shader=shader, uniforms={"blue": 1})
    scene, frame = sm.Scene(), flat_frame(camera)
    handle = scene.add(mesh.copy(), (-1, 0, 0))
    scene.add_many(sm.Lod([mesh], []), [(1, 0, 0)])
    frame.draw(scene)
    frame.draw(sm.Model([mesh]), (0, 1, 0))
    frame.draw_immediate(mesh, (0, -1, 0))
    frame.lines([[-2, 0, 0], [2, 1, 0]])
    frame.text("hi", (0, 0))
    original = screen.render(frame)
    mesh2, scene2, handle2, frame2 = pickle.loads(pickle.dumps((mesh, scene, handle, frame)))
    image = screen.render(frame2)
    assert_same(image, original)
    assert (image.stats.mesh_uploads, image.stats.texture_bytes) == (1, 16)
    assert mesh2.geometry.id != mesh.geometry.id
    handle2.update((0, 0, 0))
    with mesh2.edit() as data:
        data.colors[:] = "black"
    image = show(screen, camera, scene2)
    assert [at(image, x) for x in (-1, 0, 1)] == [BLACK, [255, 0, 255], BLUE]
    frame2.draw(mesh2, (1.5, 1.5, 0))
    assert at(render_fresh(frame2), 1.5, 1.5) == BLUE


def test_new_materials_and_a_first_chain_send_no_other_placement_again(screen, camera):
    scene, mesh = sm.Scene(), quad()
    scene.add_many(mesh, np.tile((1, 0, 0), (100, 1)))
    handle = scene.add(mesh, (-1, 0, 0))
    show(screen, camera, scene)
    for step in range(300):
        handle.update(material=sm.Material(color=(step / 299, 0, 0)))
        assert show(screen, camera, scene).stats.instance_bytes == 80
    scene.add(sm.Lod([mesh, quad("blue")], [1]), (0, 1, 0))
    image = show(screen, camera, scene)
    assert [at(image, -1), at(image, 1), at(image, 0, 1)] == [RED, WHITE, BLUE]
    assert (image.stats.instance_bytes, image.stats.mesh_uploads) == (80, 1)


def test_removed_objects_stay_gone_when_frames_are_shown_out_of_order(screen, camera):
    scene, mesh = sm.Scene(), quad(size=0.1)
    scene.add(mesh)
    small, full, thinned = (flat_frame(camera) for _ in range(3))
    small.draw(scene)
    places = np.random.default_rng(0).uniform(-2, 2, (12_000, 3))
    handles = [scene.add(mesh, place, id=1 + number % 2) for number, place in enumerate(places)]
    full.draw(scene)
    for handle in handles[::2]:
        handle.remove()
    thinned.draw(scene)
    seen = [set(np.unique(screen.render(f, ids=True).ids)) - {0} for f in (full, small, thinned)]
    assert seen == [{1, 2}, set(), {2}]


def test_a_refused_draw_of_nested_scenes_leaves_the_frame_sound(screen, camera):
    inner, outer, frame = sm.Scene(), sm.Scene(), flat_frame(camera)
    inner.add(quad(), color=np.str_("lime"))
    outer.add(inner)
    with pytest.raises(ValueError, match="position"):
        frame.draw(outer, (1, 2))
    frame.draw(quad("red"))
    assert at(screen.render(frame), 0) == RED


@pytest.mark.parametrize("in_scene", [False, True])
def test_an_empty_mesh_moves_no_framing_until_it_is_filled(screen, in_scene):
    box, chunk, scene = sm.Mesh.box(), sm.Mesh(np.zeros((0, 3))), sm.Scene()
    scene.add(box, (100, 0, 0))
    scene.add(chunk)
    frame = lit(scene, camera=None) if in_scene else lit(box, (100, 0, 0), camera=None)
    frame.draw(chunk)
    assert_same(screen.render(frame), screen.render(lit(box, (100, 0, 0), camera=None)))
    with chunk.edit() as data:
        data.positions = box.positions[:3]
    assert scene.bounds[0, 0] == 0.5 and screen.render(lit(scene, camera=None)).stats.instances == 2


def test_a_handle_may_be_pickled_before_its_scene(screen, camera):
    scene = sm.Scene()
    handle, scene = pickle.loads(pickle.dumps((scene.add(quad(), (-1, 0, 0)), scene)))
    handle.update((1, 0, 0))
    image = show(screen, camera, scene)
    assert [at(image, -1), at(image, 1)] == [BLACK, WHITE]


def test_instances_that_share_an_id_keep_levels_of_their_own(screen, camera):
    frame = flat_frame(camera)
    frame.draw_many(sm.Lod([quad("red"), quad("blue")], [10]), [(-1, 0, 5), (0, 0, -0.5)], ids=7)
    assert [at(screen.render(frame), 0) for _ in range(2)] == [BLUE, BLUE]


def test_copies_of_a_scene_blend_one_after_the_other(screen, camera):
    scene, places = sm.Scene(), [(0, 0, -3), (0, 0, 0)]
    scene.add(quad(), color=(1, 0, 0, 0.5))
    scene.add(quad(), (0, 0, 1), color=(0, 0, 1, 0.5))
    many, single = (flat_frame(camera, transparency="recorded") for _ in range(2))
    many.draw_many(scene, places)
    for place in places:
        single.draw(scene, place)
    assert_same(screen.render(many), screen.render(single))


@pytest.mark.parametrize("way", ["draw", "added", "root"])
def test_content_at_1e7_can_be_turned_and_brought_home(screen, way):
    box, far, turn = sm.Mesh.box(3), np.array([1e7, 0, 1e7]), sm.rotation((0, 1, 0), 30)
    matrix = np.eye(4)
    matrix[::2, ::2] = [[np.sqrt(0.75), 0.5], [-0.5, np.sqrt(0.75)]]
    matrix[:3, 3] = -matrix[:3, :3] @ far
    distant, scene = sm.Mesh(box.positions + far, box.indices, normals=box.normals), sm.Scene()
    scene.add(distant, matrix=matrix if way == "added" else None)
    frame = lit(distant if way == "draw" else scene, matrix=None if way == "added" else matrix)
    assert_alike(screen.render(frame), screen.render(lit(box, (0, 0, 0), turn)))


@pytest.mark.parametrize("drawn", [False, True])
def test_a_dropped_scene_frees_its_meshes_without_the_cycle_collector(screen, camera, drawn):
    mesh, inner, outer = quad(), sm.Scene(), sm.Scene()
    geometry = weakref.ref(mesh.geometry)
    inner.add(mesh)
    outer.add(inner)
    outer.add_many(inner, [(1, 0, 0), (0, 1, 0)])
    gc.disable()
    try:
        if drawn:
            assert show(screen, camera, outer).stats.instances == 3
            screen.render(sm.Frame())
        del mesh, inner, outer
        assert geometry() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(("count", "pieces"), [(20, 1), (100, 2), (400, 4)])
def test_a_heavy_call_is_cut_for_software_alone_and_draws_the_same(count, pieces, monkeypatch):
    random, scene = np.random.default_rng(0), sm.Scene()
    for rock in rocks(2 * count, random, segments=24)[1::2]:  # those with normals
        scene.add(rock, random.uniform(-20, 20, 3))
    frame = sm.Frame(culling=sm.Culling(occlusion=False))
    frame.draw(scene)
    images = []
    for software in (True, False):
        monkeypatch.setattr(host, "is_software", lambda _, answer=software: answer)
        with sm.Offscreen(128, 96) as screen:
            images.append(screen.render(frame))
    cut, whole = (image.stats for image in images)
    assert (cut.draw_calls, whole.draw_calls) == (pieces, 1)
    assert (cut.instances, cut.triangles) == (count, whole.triangles)
    assert_same(*images)

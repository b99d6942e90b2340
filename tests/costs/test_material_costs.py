"""Materials, transparency and small calls share draws, and look as they would one by one."""

import numpy as np
import pytest
from pictures import (
    BLUE,
    GREEN,
    RED,
    assert_alike,
    assert_light,
    assert_same,
    at,
    flat_frame,
    quad,
    render_fresh,
)

import stillmesh as sm
from stillmesh.hosts.gl.programs import Program
from stillmesh.planning.batching import queue

VIEW = sm.Camera((0, 6, 9), (0, 0, 0))
pytestmark = pytest.mark.usefixtures("driver_profile")


def grid(count):
    return [(n % 8 - 3.5, 0, n // 8 - 3.5) for n in range(count)]


@pytest.mark.parametrize("way", ["draw", "scene", "nested", "lod"])
def test_materials_that_differ_in_numbers_share_a_call(way):
    random, ball = np.random.default_rng(0), sm.Mesh.sphere(0.4, segments=8)
    materials = [
        sm.Material(color=c[:3], emissive=c[3:6] / 4, metallic=c[6], roughness=0.2 + c[7] / 2)
        for c in random.random((64, 8))
    ]
    camera = sm.Camera((0, 6, 9), (0, 0, 0), near=1, far=30)
    frame, scene, alone = sm.Frame(camera), sm.Scene(), sm.Frame(camera)
    what = sm.Lod([ball, ball.copy()], [10]) if way == "lod" else ball
    for place, material in zip(grid(64), materials, strict=True):
        inner = sm.Scene()
        inner.add(ball, material=material)
        if way == "nested":
            scene.add(inner, place)
        else:
            (frame.draw if way == "draw" else scene.add)(what, place, material=material)
    frame.draw(scene)
    for row in range(64):  # a pass has one material, so it is in no table
        alone.begin_pass()
        alone.draw(ball, grid(64)[row], material=materials[row])
    image = render_fresh(frame, (160, 120))
    assert image.stats.draw_calls == 1
    assert_alike(image, render_fresh(alone, (160, 120)))


def test_equal_materials_made_afresh_are_one(screen, camera):
    frame, mesh = flat_frame(camera), quad()
    for x in (-1, 0, 1):
        frame.draw(mesh, (x, 0, 0), material=sm.Material(color="red", roughness=0.5))
    stats = screen.render(frame).stats
    assert (stats.draw_calls, stats.instance_bytes) == (1, 3 * 16)


def test_uniforms_of_minus_one_and_minus_two_are_told_apart(screen, camera):
    shader = sm.Shader(
        fragment="void fragment(inout Surface s) { s.color.rg = vec2(-1.0 - k, 2.0 + k); }"
    )
    frame = flat_frame(camera)
    for k in (-1, -2):
        frame.draw(quad("yellow", shader=shader, uniforms={"k": k}), (2 * k + 3, 0, 0))
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1)] == [RED, GREEN]


@pytest.mark.parametrize("faded", [False, True])
def test_blended_instances_of_several_meshes_share_a_call(monkeypatch, faded):
    random = np.random.default_rng(1)
    glass = (
        sm.Material()
        if faded
        else sm.Material(blend="alpha", color=(1, 1, 1, 0.5), texture=random.random((4, 4, 3)))
    )
    box = sm.Mesh.box(0.6)
    meshes = [
        box,
        sm.Mesh.sphere(0.4, segments=8, color="red"),
        sm.Mesh(box.positions, box.indices),
    ]
    frame, tint = sm.Frame(VIEW), (1, 1, 1, 0.5 if faded else 1)
    for mesh in meshes:
        turns = random.normal(size=(100, 4))
        frame.draw_many(
            mesh,
            random.uniform(-3, 3, (100, 3)),
            rotations=turns,
            material=glass,
            colors=tint,
            ids=random.integers(1, 99, 100),
        )
    shared = render_fresh(frame, (160, 120), ids=True)
    monkeypatch.setattr(queue, "_FEWEST_CALLS_SAVED", 10**9)
    apart = render_fresh(frame, (160, 120), ids=True)
    assert shared.stats.draw_calls == 2 and apart.stats.draw_calls > 300
    assert shared.stats.triangles == apart.stats.triangles
    assert_alike(shared, apart)
    np.testing.assert_array_equal(shared.ids, apart.ids)


def test_additive_draws_regroup_but_keep_their_side_of_glass(camera):
    frame, depths = flat_frame(camera), np.linspace(-1, 1, 20)[:, None] * (0, 0, 1)
    for color in ((1, 0, 0, 0.04), (0, 1, 0, 0.04)):
        frame.draw_many(quad(color, blend="add"), depths)
    assert render_fresh(frame).stats.draw_calls <= 2
    frame.draw(quad((0, 0, 0, 1), blend="alpha"))  # black, so only what is in front of it shows
    image = render_fresh(frame)
    assert image.stats.draw_calls <= 5
    assert_light(at(image, 0), np.array([1, 1, 0]) * 10 * 10 / 255, within=4)


def test_the_overlay_batches_across_shapes_text_and_images(screen, camera):
    icons = [sm.Texture(np.full((2, 2, 3), (n / 19, 0, 1))) for n in range(20)]
    for count, calls in ((8, 1), (20, 3)):
        frame = flat_frame(camera)
        for number, icon in enumerate(icons[:count]):
            frame.rect((3 * number, 0), (3, 8), "lime")
            frame.image(icon, (3 * number, 4), (3, 8))
            frame.text("x", (3 * number, 30))
        image = screen.render(frame)
        assert image.stats.draw_calls == calls
        assert image.color[2, 1 : 3 * count : 3, :3].tolist() == [GREEN] * count
        reds = image.color[6, 1 : 3 * count : 3, 0]
        np.testing.assert_allclose(reds, np.arange(count) / 19 * 255, atol=1)


def test_lines_and_points_of_many_calls_share_two(camera):
    frame, box = flat_frame(camera), sm.Mesh.box(0.1)
    for x in np.linspace(-1.5, 1.5, 50).tolist():
        frame.draw(box, (x, -1.5, 0))
        frame.lines([(x, 0, 0), (x, 1, 0)], "red", width=2 + abs(x))
        frame.points([(x, -1, 0)], "blue", size=3)
    frame.lines([(100, 0, 0), (101, 0, 0)])
    frame.points([(np.nan, 0, 0)])
    with sm.Offscreen(64, 64) as screen:
        image = screen.render(frame)
        assert (image.stats.draw_calls, image.stats.culled, image.stats.rejected) == (3, 1, 1)
        assert [at(image, 0, 0.5), at(image, 0, -1)] == [RED, BLUE]
        again = screen.render(frame)
    assert again.stats.immediate_bytes == 0
    assert_same(again, image)


def programs(screen):
    return sum(isinstance(held, Program) for held in screen._renderer.host.resources.held.values())


@pytest.mark.parametrize("segments", [8, 240])
def test_no_change_of_placement_or_tint_compiles(segments):
    box, scene, counts = sm.Mesh.sphere(0.5, segments=segments), sm.Scene(), set()
    handle = scene.add(box)
    changes = [
        {},
        {"rotation": sm.rotation((0, 1, 0), 30)},
        {"color": "red"},
        {"color": (1, 1, 1, 0.5)},
        {"scale": (-1, 1, 1), "id": 7},
    ]
    with sm.Offscreen(32, 32) as screen:
        for far in (0, 1e7):
            for change in changes:
                frame = sm.Frame(sm.Camera((far, 2, 5), (far, 0, 0)))
                handle.update(**change)
                frame.draw(box, (far + 1, 0, 0), **change)
                frame.draw(scene, (far - 1, 0, 0), **change)
                assert_same(screen.render(frame), render_fresh(frame, (32, 32)))
                counts.add(programs(screen))
    assert len(counts) == 1


def test_prepare_compiles_and_uploads_what_is_out_of_view():
    scene, prefab = sm.Scene(), sm.Scene()
    prefab.add(sm.Mesh.cone(material=sm.Material(texture=np.ones((4, 4, 3)), blend="mask")))
    scene.add(sm.Mesh.box())
    scene.add(prefab, (50, 0, 0))
    scene.add(
        sm.Lod([sm.Mesh.sphere(material=sm.Material(metallic=1)), quad(lit=False)], [30]),
        (100, 0, 0),
    )

    def frame_at(x, distance=5):
        frame = sm.Frame(sm.Camera((x, 2, distance), (x, 0, 0), near=1, far=60))
        frame.lighting = sm.Lighting(sun=sm.Sun((1, -1, 0), shadows=True), quality="low")
        frame.draw(scene)
        return frame

    with sm.Offscreen(64, 64) as screen:
        screen.prepare(frame_at(0))
        prepared = programs(screen)
        for frame in (frame_at(0), frame_at(50), frame_at(100), frame_at(100, 40)):
            image = screen.render(frame, depth=True)
            assert (image.stats.geometry_bytes, image.stats.texture_bytes) == (0, 0)
            assert programs(screen) == prepared
            assert_same(image, render_fresh(frame))

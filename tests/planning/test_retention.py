import gc
import threading
from collections import Counter

import numpy as np
import pytest
from OpenGL import GL
from pictures import (
    BLACK,
    GREEN,
    RED,
    WHITE,
    assert_same,
    at,
    flat_frame,
    quad,
    render_fresh,
    rocks,
)

import stillmesh as sm


def show(screen, camera, *meshes):
    frame = flat_frame(camera)
    for mesh in meshes:
        frame.draw(mesh)
    return screen.render(frame)


def test_the_driver_sees_no_geometry_after_the_first_frame(screen, monkeypatch):
    sent = Counter()

    def spy(name, size_at):
        original = getattr(GL, name)

        def call(*arguments):
            if arguments[0] != GL.GL_UNIFORM_BUFFER:
                sent[name] += arguments[size_at]
            return original(*arguments)

        monkeypatch.setattr(GL, name, call)

    spy("glBufferData", 1)
    spy("glBufferSubData", 2)
    meshes = rocks(30, np.random.default_rng(0))
    pictures = []
    for step in range(4):
        light = sm.Lighting(sun=sm.Sun((step - 2, -1, -1)))
        frame = sm.Frame(sm.Camera((4 * step, 2, 5), (4 * step, 0, 0)), lighting=light)
        for number, mesh in enumerate(meshes):  # most start outside the view
            mesh.material = sm.Material(color=(1, 1, step / 4))
            frame.draw(mesh, (number, step / 3, 0), sm.rotation((0, 1, 0), 20 * step))
        pictures.append(screen.render(frame))
        assert sent["glBufferSubData"] == (pictures[0].stats.geometry_bytes if step == 0 else 0)
        assert step == 0 or not sent
        sent.clear()
    assert pictures[0].stats.geometry_bytes > 0
    assert (pictures[2].color != pictures[3].color).any()
    assert_same(pictures[3], render_fresh(frame))


def test_a_frame_keeps_what_it_was_given(screen, camera):
    texture = sm.Texture(np.ones((1, 1, 3)))
    mesh, scene = quad("red", texture=texture), sm.Scene()
    one, many, added = np.array([-1.0, 0, 0]), np.array([[1.0, 0, 0]]), np.array([0, 1.0, 0])
    handle = scene.add(mesh, added)
    frame = flat_frame(camera)
    frame.draw(mesh, one)
    frame.draw_many(mesh, many)
    frame.draw(scene)
    one[:], many[:], added[:] = 9, 9, 9
    handle.update(color="black")
    with mesh.edit() as data:
        data.colors[:] = "blue"
    with texture.edit() as data:
        data.pixels[..., :3] = 0
    assert at(show(screen, camera, scene), 0, 1) == BLACK
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1), at(image, 0, 1)] == [RED] * 3


def test_an_edit_shows_everywhere_and_uploads_that_mesh_alone():
    block, ground = sm.Mesh.box(color="red"), sm.Mesh.plane(12)
    chain = sm.Lod([block, sm.Mesh.box()], [100])

    def build():
        scene = sm.Scene()
        scene.add(ground)
        scene.add(block, (-2, 0.5, 0))
        scene.add(chain, (2, 0.5, 0))
        scene.add(sm.Model([block]), (0, 0.5, -30))  # out of view until the edit
        return scene

    def frame_of(scene):
        light = sm.Lighting(sun=sm.Sun((1, -2, 0.5), shadows=True))
        frame = sm.Frame(sm.Camera((0, 9, 4), (0, 0, 0)), lighting=light)
        frame.draw(scene)
        return frame

    scene = build()
    with sm.Offscreen(64, 64) as first, sm.Offscreen(64, 64) as second:
        before = [screen.render(frame_of(scene)) for screen in (first, second)]
        with block.edit() as data:
            data.positions *= (1, 3, 58)
            data.colors[:] = "lime"
        for screen, old in zip((first, second), before, strict=True):
            image = screen.render(frame_of(scene))
            assert (image.stats.mesh_uploads, image.stats.instance_bytes) == (1, 0)
            assert (old.stats.culled, image.stats.culled) == (1, 0)
            assert_same(image, render_fresh(frame_of(build())))


def test_a_texture_edit_reaches_a_scene_through_any_material(screen, camera):
    texture = sm.Texture(np.ones((2, 2, 3)))
    scene = sm.Scene()
    scene.add(quad(texture=texture), (-1, 0, 0))
    scene.add(quad(), (1, 0, 0), material=sm.Material(texture=texture, lit=False))
    assert show(screen, camera, scene).stats.texture_bytes == 16
    with texture.edit() as data:
        data.pixels = np.array([[GREEN]], np.uint8)
    image = show(screen, camera, scene)
    assert [at(image, -1), at(image, 1)] == [GREEN, GREEN]
    assert (image.stats.texture_bytes, image.stats.geometry_bytes) == (4, 0)


def test_a_thousand_edits_are_right_and_memory_is_level(screen, camera):
    mesh, held = quad(), set()
    for step in range(1000):
        with mesh.edit() as data:
            data.colors[:] = (step % 256 / 255, 0, 1)
        image = show(screen, camera, mesh)
        assert at(image, 0) == pytest.approx([step % 256, 0, 255], abs=1)
        host = screen._renderer.host.resources.held
        sizes = sum(sum(getattr(resource, "sizes", ())) for resource in host.values())
        held.add((image.stats.resident_meshes, image.stats.resident_bytes, len(host), sizes))
    assert len(held) == 1


def test_a_draw_left_out_of_13000_is_gone(screen, camera):
    mesh = quad()

    def render(skipped):
        frame = flat_frame(camera)
        for number in range(13_000):
            if number != skipped:
                frame.draw(mesh, (1 if number == 7777 else -1, 0, -number * 1e-4), id=number + 1)
        return screen.render(frame, ids=True)

    before, after = render(None), render(7777)
    assert (at(before, 1), before.ids[32, 48]) == (WHITE, 7778)
    assert (at(after, 1), after.ids[32, 48], after.stats.geometry_bytes) == (BLACK, 0, 0)


def test_more_textures_than_units_upload_once_each(screen, camera):
    tiles = [quad(size=0.5, texture=np.full((1, 1, 3), 4 * n, np.uint8)) for n in range(64)]
    for expected in (64 * 4, 0):
        frame = flat_frame(camera)
        for number, tile in enumerate(tiles):
            frame.draw(tile, (number % 8 / 2 - 1.75, 1.75 - number // 8 / 2, 0))
        image = screen.render(frame)
        assert image.stats.texture_bytes == expected
        np.testing.assert_allclose(image.color[4::8, 4::8, 0].ravel(), range(0, 256, 4), atol=1)


def test_dead_geometry_and_textures_go_without_the_cycle_collector(screen, camera):
    gc.disable()
    try:
        keep, scene = quad(), sm.Scene()
        alone = show(screen, camera, keep).stats.resident_bytes
        doomed = [quad(texture=np.ones((8, 8, 3))), quad().geometry, scene]
        handle = scene.add(sm.Mesh.box())
        scene.add(sm.Mesh.cone())
        assert show(screen, camera, keep, *doomed).stats.resident_meshes == 5
        handle.remove()
        assert show(screen, camera, keep, scene).stats.resident_meshes == 4
        del scene
        dropping = threading.Thread(target=doomed.clear)
        dropping.start()
        dropping.join()
        stats = show(screen, camera, keep).stats
        assert (stats.resident_meshes, stats.resident_bytes) == (1, alone)
    finally:
        gc.enable()


def test_release_waits_for_a_frame_that_does_not_draw_it(screen, camera):
    mesh = quad()
    assert show(screen, camera, mesh, mesh.copy()).stats.mesh_uploads == 1
    assert show(screen, camera).stats.resident_meshes == 1
    mesh.release()
    assert show(screen, camera, mesh).stats.mesh_uploads == 0
    assert show(screen, camera).stats.resident_meshes == 0
    image = show(screen, camera, mesh)
    assert (at(image, 0), image.stats.mesh_uploads) == (WHITE, 1)


@pytest.mark.parametrize("limit", ["meshes", "resident_bytes"])
def test_the_least_recently_drawn_is_evicted_and_a_refusal_changes_nothing(screen, camera, limit):
    a, b, c = quad("red"), quad("lime"), quad("blue")
    two = getattr(show(screen, camera, a, b).stats, limit.replace("meshes", "resident_meshes"))
    with sm.Offscreen(64, 64, limits=sm.Limits(**{limit: two})) as small:
        uploads = [show(small, camera, mesh).stats.mesh_uploads for mesh in (a, b, a, c, a, b)]
        assert uploads == [1, 1, 0, 1, 0, 1]
        with pytest.raises(sm.LimitError, match=f"Limits.{limit}="):
            show(small, camera, a, b, c)
        image = show(small, camera, b)
        assert (at(image, 0), image.stats.mesh_uploads) == (GREEN, 0)


def test_instances_past_the_limit_are_refused(camera):
    with sm.Offscreen(64, 64, limits=sm.Limits(instances=3)) as small:
        scene = sm.Scene()
        scene.add_many(quad(), np.zeros((3, 3)))
        with pytest.raises(sm.LimitError, match="4 instances"):
            show(small, camera, scene, quad())
        assert at(show(small, camera, scene), 0) == WHITE


def test_images_past_the_gpus_size_are_refused(screen, camera):
    too_long = screen._renderer.host.capabilities.max_size + 1
    with pytest.raises(sm.LimitError, match=f"{too_long}x1"):
        show(screen, camera, quad(texture=np.ones((1, too_long))))
    with pytest.raises(sm.LimitError, match=f"1x{too_long}"):
        screen.render(sm.Frame(), size=(1, too_long))
    with pytest.raises(sm.LimitError, match=f"{too_long}x8"):
        sm.Offscreen(too_long, 8)
    assert at(show(screen, camera, quad(texture=np.ones((1, too_long - 1)))), 0) == WHITE


def test_freed_space_in_the_shared_buffers_is_reused(screen, camera):
    random = np.random.default_rng(1)
    meshes, tops = rocks(200, random), []
    for _ in range(8):
        for index in random.choice(200, 60, replace=False):
            meshes[index] = rocks(1, random)[0]
        show(screen, camera, *meshes)
        tops.append(screen._renderer.planner.residency.geometry._space[0][0].top)
    assert len(set(tops)) == 1 and tops[0] == 200 * len(meshes[0].positions)

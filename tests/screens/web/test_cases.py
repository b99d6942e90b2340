"""Faults that renderers are known for, on the WebGL2 host."""

import catalogue
import chromium
import numpy as np
import pytest
from pictures import flat_frame, quad, srgb

import stillmesh as sm

SIZE = 96, 64
FRONT = sm.Camera.orthographic((0, 0, 10), (0, 0, 0), height=4)
HELD_BYTES = "[...spied.alive].reduce((sum, buffer) => sum + buffer.bytes, 0)"


class Watched:
    """A page that holds what earlier frames left in it."""

    def __init__(self, web, page):
        self.web, self.page, self.shown = web, page, 0

    def see(self, frame):
        self.web.show(frame)
        self.shown += 1
        chromium.wait_for_frame(self.page, self.shown)
        return chromium.picture(self.page)

    def check(self, frame):
        """Its picture must be that of a native screen that has drawn nothing else."""
        seen = self.see(frame)
        with sm.Offscreen(*SIZE) as fresh:
            expected = fresh.render(frame).color
        assert (expected != expected[0, 0]).any(), "the picture is blank"
        catalogue.assert_alike(seen, expected)
        return seen


@pytest.fixture(scope="module")
def watched(browser):
    with sm.Browser(samples=1) as web, chromium.open_page(browser, SIZE) as page:
        page.add_init_script(chromium.SPY)
        page.goto(web.url)
        yield Watched(web, page)


def frame_of(*things, camera=catalogue.CAMERA, **options):
    frame = sm.Frame(camera, **options)
    for thing in things:
        frame.draw(thing)
    return frame


def test_depth_is_cleared_and_the_light_follows(watched):
    scene = sm.Scene()
    scene.add_many(sm.Mesh.box(2), [(-1.5, 0, 0), (1.5, 0, -1)])
    for step in range(3):
        camera = sm.Camera((step, 2, 5 + step), (0, 0, 0))
        lighting = sm.Lighting(sun=sm.Sun((step - 1, -1, -step)))
        watched.check(frame_of(scene, camera=camera, lighting=lighting))
    assert watched.web.stats.geometry_bytes == 0


def test_an_edit_reaches_a_scene_a_chain_and_a_shadow(watched):
    mesh, scene = sm.Mesh.box(color="red"), sm.Scene()
    scene.add(sm.Mesh.plane(12))
    scene.add(mesh, (-1.5, 1, 0))
    scene.add(sm.Lod([mesh, sm.Mesh.cone()], [100]), (1.5, 1, 0))
    before = watched.check(frame_of(scene, lighting=catalogue.SHADOWS))
    with mesh.edit() as data:
        data.positions *= (2, 2, 1)
    after = watched.check(frame_of(scene, lighting=catalogue.SHADOWS))
    assert (before != after).mean() > 0.05 and watched.web.stats.mesh_uploads == 1


def test_many_edits_are_right_and_memory_is_level(watched):
    mesh, held = sm.Mesh.sphere(segments=40, color="black"), []
    for step in range(40):
        with mesh.edit() as data:
            data.colors[:, 1] = step / 51
        seen = watched.see(frame_of(mesh, camera=FRONT, lighting=sm.UNLIT))
        assert seen[32, 48, 1] == pytest.approx(5 * step, abs=1)
        held.append(watched.page.evaluate(HELD_BYTES))
    assert 0 < max(held[20:]) <= max(held[:20])


def test_what_is_left_out_or_removed_leaves_nothing_behind(watched):
    speck, scene = quad("red"), sm.Scene()
    for first in (0, 1):
        frame = flat_frame(FRONT)
        frame.draw_many(speck, [(0, 0, 0), *[(2, 1, 0)] * 12_999][first:])
        assert watched.check(frame)[32, 48, 0] == (0 if first else 255)
    assert watched.web.stats.geometry_bytes == 0
    old = scene.add(quad(), color="blue")
    watched.check(frame_of(scene, camera=FRONT, lighting=sm.UNLIT))
    old.visible = False
    old.remove()
    scene.add(quad())
    assert (watched.see(frame_of(scene, camera=FRONT, lighting=sm.UNLIT))[32, 48] == 255).all()


def test_more_textures_than_units_of_odd_widths_upload_once(watched):
    frame = flat_frame(FRONT)
    for number in range(40):
        pixels = np.full((3, 1 + 2 * number, 3), (6 * number, 200, 0), np.uint8)
        frame.draw(quad(size=0.5, texture=pixels), (number % 10 / 2 - 2.25, number // 10 / 2, 0))
    for uploads in (True, False):
        assert len(np.unique(watched.check(frame)[..., 0])) == 40
        assert (watched.web.stats.texture_bytes > 0) == uploads


def test_green_reads_back_by_tint_vertex_colour_and_texture(watched):
    green, frame = np.array([0, 200, 0], np.uint8), flat_frame(FRONT)
    frame.draw(quad(), (-2, 0, 0), color=green)
    frame.draw(quad(green))
    frame.draw(quad(texture=green.reshape(1, 1, 3)), (2, 0, 0))
    np.testing.assert_allclose(watched.see(frame)[32, [16, 48, 80], :3], [green] * 3, atol=1)


@pytest.mark.parametrize("side", [1, -1])
def test_translucent_cubes_blend_far_to_near(watched, side):
    frame = flat_frame(sm.Camera.orthographic((0, 0, 10 * side), (0, 0, 0), height=4))
    red, blue = sm.Mesh.box(color="red"), sm.Mesh.box(color="blue")
    for mesh, z in [(blue, 0), (red, 2), (blue, -4), (red, -2)]:
        frame.draw(mesh, (0, 0, z), color=(1, 1, 1, 0.5))
    light = [1 / 2 + 1 / 8, 0, 1 / 4 + 1 / 16][::side]  # the nearest is red, or from behind blue
    np.testing.assert_allclose(watched.see(frame)[32, 48, :3], srgb(light), atol=2)


@pytest.mark.parametrize("size", [1e-4, 1e6])
def test_a_model_of_any_size_is_lit_and_unclipped(watched, size):
    box = sm.Mesh.box(size)
    bounds = np.array([[-0.5] * 3, [0.5] * 3]) * size
    watched.check(frame_of(box, camera=sm.Camera.framing(bounds)))


def test_zero_normals_and_a_camera_along_its_up_leave_no_black(watched):
    plane = sm.Mesh.plane(2)
    indices = [*plane.indices, (0, 0, 1)]
    mesh = sm.Mesh(plane.positions, indices, normals=np.zeros_like(plane.positions))
    seen = watched.check(frame_of(mesh, camera=sm.Camera((0, 3.1, 0), (0, 0, 0))))
    assert seen[24:40, 40:56, :3].min() > 50


def test_a_tower_outside_the_view_casts_into_it(watched):
    lighting = sm.Lighting(sun=sm.Sun((-1, -1, 0), shadows=True), ambient=0.1)
    frame = frame_of(sm.Mesh.plane(20), camera=sm.Camera((0, 3, 0.1), (0, 0, 0)), lighting=lighting)
    frame.draw(sm.Mesh.box((1, 12, 1)), (8, 6, 0))
    seen = watched.check(frame)
    assert seen[32, 48, 0] < 100 and seen[4, 48, 0] > 200 and watched.web.stats.culled == 1

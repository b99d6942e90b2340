"""Occlusion that is worked out from the occluders' triangles, for GPUs and browsers."""

import numpy as np
import pytest
from pictures import assert_same, flat_frame, quad, render_fresh
from screens.web.stand_in import HELLO, StandIn, open_socket

import stillmesh as sm
from stillmesh.hosts.gl.host import Host
from stillmesh.hosts.gl.passes import Passes

AHEAD = sm.Camera((0.3, 0.2, 10), (0, 0, 0))


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("STILLMESH_PROFILE", "gpu")
    with sm.Offscreen(160, 120, samples=4) as opened:
        yield opened


def crowd(count=500):
    scene = sm.Scene()
    places = np.random.default_rng(0).uniform((-3, -3, -12), (3, 3, -8), (count, 3))
    scene.add_many(sm.Mesh.sphere(0.5), places)
    return scene


def hidden_behind(screen, draw, camera=AHEAD, **options):
    """How many of the crowd are left out, once the picture is known to be the same without that."""
    images, scene = [], crowd()
    for occlusion in (True, False):
        frame = flat_frame(camera, culling=sm.Culling(occlusion=occlusion), **options)
        frame.draw(scene)
        draw(frame)
        images.append(screen.render(frame))
    assert_same(*images)
    return images[1].stats.instances - images[0].stats.instances


def planks(gap):
    """One mesh of level strips that share no corner. A gap below 0 is an overlap."""
    levels = np.arange(-12, 12)[:, None, None] * np.array([0, 0.5, 0])
    corners = np.array([(-6, 0, 0), (6, 0, 0), (6, 0.5 - gap, 0), (-6, 0.5 - gap, 0)]) + levels
    triangles = np.arange(24)[:, None] * 4 + (0, 1, 2, 0, 2, 3)
    return sm.Mesh(corners.reshape(-1, 3), triangles.reshape(-1, 3), colors="red")


def test_a_wall_hides_a_crowd_and_only_the_picture_is_read(screen, monkeypatch):
    reads, read = [], Host.read
    monkeypatch.setattr(Host, "read", lambda *given: reads.append(given) or read(*given))
    wall = sm.Mesh.box((12, 12, 1), color="red")
    assert hidden_behind(screen, lambda frame: frame.draw(wall)) == 500
    assert len(reads) == 2


@pytest.mark.parametrize(("gap", "hidden"), [(-0.05, 500), (0.001, 0), (0.05, 0)])
def test_planks_hide_only_if_no_crack_can_open(screen, gap, hidden):
    wall = planks(gap)
    turn = sm.rotation((0, 0, 1), 0.1)
    assert hidden_behind(screen, lambda frame: frame.draw(wall, rotation=turn)) == hidden


@pytest.mark.parametrize(
    ("scale", "material", "hidden"),
    [
        ((1, 1, 1), {}, 500),
        ((-1, 1, 1), {}, 500),
        ((-1, 1, -1), {}, 0),
        ((1, 1, -1), {}, 0),
        ((1, 1, -1), {"double_sided": True}, 500),
        ((1, 1, 1), {"blend": "add"}, 0),
    ],
)
def test_a_face_hides_only_from_the_side_that_is_drawn(screen, scale, material, hidden):
    wall = quad("red", 12, **material)
    assert hidden_behind(screen, lambda frame: frame.draw(wall, scale=scale)) == hidden


def test_a_floor_that_reaches_behind_the_eye_hides_the_cellar(screen):
    floor, camera = sm.Mesh.box((400, 0.1, 400), color="red"), sm.Camera((0, 9, 15), (0, 0, -10))
    assert hidden_behind(screen, lambda frame: frame.draw(floor, (0, 7, 0)), camera) == 500


def test_what_a_cut_or_the_near_plane_removes_hides_nothing(screen):
    wall, close = quad("red", 12), sm.Camera((0, 0, 10), (0, 0, 0), near=11)
    assert hidden_behind(screen, lambda frame: frame.draw(wall), close) == 0
    assert (
        hidden_behind(screen, lambda frame: frame.draw(wall), clip=[((0, 0, -1), (0, 0, 1))]) == 0
    )


def test_a_gpu_that_reports_quick_frames_is_left_to_draw_everything(screen, monkeypatch):
    monkeypatch.setattr(Host, "gpu_milliseconds", lambda _: 0.5)
    screen.render(sm.Frame())
    wall = quad("red", 12)
    assert hidden_behind(screen, lambda frame: frame.draw(wall)) == 0


@pytest.mark.parametrize(("software", "count"), [(True, 500), (False, 10_000)])
def test_a_viewer_is_not_asked_to_draw_what_is_hidden(software, count, monkeypatch):
    monkeypatch.setitem(HELLO, "software", software)
    frame = flat_frame(AHEAD)
    frame.draw(crowd(count))
    frame.draw(quad("red", 12))
    with sm.Browser() as web, open_socket(web.url) as socket:
        viewer = StandIn(socket)
        web.show(frame)
        viewer.next_frame()
        assert (web.stats.instances, web.stats.culled) == (1, count)


def test_casters_in_the_shadow_of_a_roof_are_left_out_of_the_map(driver_profile, monkeypatch):
    drawn, draw = [], Passes.draw
    monkeypatch.setattr(Passes, "draw", lambda *a: drawn.append(a[4] * a[5]) or draw(*a))
    sun, scene = sm.Sun((0.1, -1, 0.05), shadows=True), crowd()
    scene.add(sm.Mesh.box((10, 0.2, 10)), (0, 5, -10))
    scene.add(sm.Mesh.box((14, 0.2, 14)), (0, -5, -10))
    images, corners, beneath = [], [], sm.Camera((0, -4, 2), (0, -9, -10), fov=30)
    for occlusion in (True, False):
        lighting, culling = sm.Lighting(sun=sun, quality="low"), sm.Culling(occlusion=occlusion)
        frame = sm.Frame(beneath, lighting=lighting, culling=culling)
        frame.draw(scene)
        images.append(render_fresh(frame))
        corners.append(sum(drawn) - sum(corners))
    assert_same(*images)
    assert 4 * corners[0] < corners[1]  # the occluders are drawn, twice by a software driver


def test_a_prepass_changes_no_pixel_of_a_textured_room(driver_profile, monkeypatch):
    writes, switch = [], Passes.color_writes
    monkeypatch.setattr(Passes, "color_writes", lambda *a: writes.append(a[1]) or switch(*a))
    texture = np.random.default_rng(0).random((8, 8, 3))
    wall, poster = (quad(size=size, texture=texture) for size in (12, 2))

    def draw(frame):
        frame.draw(wall)
        frame.draw(poster)  # at the very depth of the wall
        frame.draw(quad((1, 0, 0, 0.5), 3), (1, 1, 1))

    with sm.Offscreen(160, 120) as screen:
        assert hidden_behind(screen, draw) == 500
    assert writes.count(0) == 1

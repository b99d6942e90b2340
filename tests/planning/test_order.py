"""Depth, blending, immediate draws, passes and 2D: what lies over what."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from pictures import BLACK, BLUE, GREEN, RED, WHITE, assert_light, assert_same, at, flat_frame, quad

import stillmesh as sm
from stillmesh.planning.overlay.fonts import DEFAULT_FONT

HALF = 128 / 255  # an alpha of 0.5, as eight bits hold it


def over(*layers):
    """Half-transparent linear colours blended over black, in order."""
    result = np.zeros(3)
    for color in layers:
        result = HALF * np.array(color) + (1 - HALF) * result
    return result


@pytest.mark.parametrize("ways", list(itertools.product(["draw", "draw_immediate"], repeat=2)))
def test_retained_and_immediate_share_one_depth_buffer(screen, camera, ways):
    frame = flat_frame(camera)
    for x, z in ((-1, 1), (1, -1)):
        getattr(frame, ways[0])(quad("red"), (x, 0, 0))
        getattr(frame, ways[1])(quad("lime"), (x, 0, z))
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1)] == [GREEN, RED]


def test_opaque_draws_never_pass_an_immediate_one(screen, camera):
    red, green, frame = quad("red"), quad("lime"), flat_frame(camera)
    scene = sm.Scene()
    scene.add(red, (0, 1, 0))
    frame.draw(red, (-1, 0, 0))
    for position in ((-1, 0, 0), (1, 0, 0), (0, 1, 0), (0, -1, 0)):
        frame.draw_immediate(green, position)
    frame.draw(red, (1, 0, 0))
    frame.draw(scene)
    frame.draw_many(red, np.tile((0, -1, 0), (40_000, 1)), scales=0.1)
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1), at(image, 0, 1), at(image, 0, -1)] == [GREEN] + [RED] * 3
    assert image.stats.draw_calls == 5


def test_neighbouring_immediate_draws_share_a_call_in_order(screen, camera):
    frame = flat_frame(camera)
    for number in range(100):
        frame.draw_immediate(quad((number / 255, 0, 0)))
    image = screen.render(frame)
    assert (at(image, 0), image.stats.draw_calls, image.stats.resident_meshes) == ([99, 0, 0], 1, 0)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_translucent_cubes_blend_far_to_near(screen, side, order):
    meshes, colors, scene = [sm.Mesh.box(), sm.Mesh.box(0.9)], np.eye(3), sm.Scene()
    frame = flat_frame(sm.Camera((0, 0, 10 * side), (0, 0, 0)))
    for n in order:  # the middle one is in a scene, and still sorts among the others
        place = scene.add if n == 1 else frame.draw
        place(meshes[n % 2], (0, 0, 2 * n - 2), color=(*colors[n], 0.5))
    frame.draw(scene)
    assert_light(at(screen.render(frame), 0), over(*colors[::side]), within=2)


@pytest.mark.parametrize("in_scene", [False, True])
def test_coplanar_decals_stack_in_the_order_given(screen, camera, in_scene):
    frame, scene = flat_frame(camera), sm.Scene()
    for x, color in zip((0.1, -0.1, 0), np.eye(3), strict=True):
        (scene.add if in_scene else frame.draw)(quad(), (x, 0, 0), color=(*color, 0.5))
    frame.draw(scene)
    assert_light(at(screen.render(frame), 0), over(*np.eye(3)), within=2)


def test_recorded_transparency_keeps_order_and_shares_calls(screen, camera):
    glass, frame = quad(), flat_frame(camera, transparency="recorded")
    frame.draw(glass, (-1, 0, 1), color=(1, 0, 0, 0.5))
    frame.draw(glass, (-1, 0, 0), color=(0, 1, 0, 0.5))
    frame.draw(glass, (1, 0, 1), color=(1, 0, 0, 0.5))
    frame.draw(quad("blue"), (1, 0, 0))  # behind the glass, which wrote no depth
    image = screen.render(frame)
    assert_light(at(image, -1), over((1, 0, 0), (0, 1, 0)), within=2)
    assert (at(image, 1), image.stats.draw_calls) == (BLUE, 2)


def test_the_four_blends_and_no_leak_into_the_hud(screen, camera):
    frame = flat_frame(camera)
    frame.draw(quad("blue", 4), (0, 0, -1))
    for x, blend in zip((-1.5, -0.5, 0.5, 1.5), ("opaque", "mask", "alpha", "add"), strict=True):
        frame.draw(quad((1, 0, 0, 0.4), blend=blend), (x, 0, 0))
    frame.draw(quad((1, 0, 0, 0.6), blend="mask"), (-0.5, 1, 0), scale=(-1, 1, 1))
    frame.rect((0, 56), (64, 8), "lime")
    image = screen.render(frame, depth=True)
    assert [at(image, -1.5), at(image, -0.5), at(image, -0.5, 1)] == [RED, BLUE, RED]
    assert_light(at(image, 0.5), (0.4, 0, 0.6))
    assert_light(at(image, 1.5), (0.4, 0, 1))
    assert at(image, 0, -1.8) == GREEN
    assert image.depth[32, 8::16].tolist() == pytest.approx([10, 11, 10, 11])


def test_a_transparent_background_gives_straight_alpha(screen, camera):
    frame = flat_frame(camera, background="transparent")
    frame.draw(quad(), color=(1, 0.5, 0, 0.5))
    color = screen.render(frame).color
    assert color[32, 32].tolist() == pytest.approx([255, 128, 0, 128], abs=2)
    assert color[0, 0, 3] == 0


def test_back_faces_show_only_when_double_sided_and_are_lit_as_seen(screen, camera):
    frame = flat_frame(camera, lighting=sm.Lighting(sun=sm.Sun((0, 0, -1)), ambient=0))
    away = sm.rotation((0, 1, 0), 180)
    frame.draw(quad(), (-1, 0, 0), away)
    frame.draw(quad(double_sided=True), (1, 0, 0), away)
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1)] == [BLACK, WHITE]


def test_a_pass_clears_the_depth_of_its_viewport_alone(screen, camera):
    frame = flat_frame(camera)
    frame.draw(quad("red", 3), (0, 0, 5), id=1)
    frame.begin_pass(viewport=(32, 0, 32, 32), lighting=sm.Lighting(sun=None, ambient=0.5))
    frame.draw(quad("lime", 40), (0, 0, -5), id=2)
    frame.begin_pass(camera=sm.Camera((100, 0, 9), (100, 0, 0)))
    frame.draw(quad("blue"), (100, 0, 0), id=3)
    image = screen.render(frame, ids=True)
    assert_light(at(image, 1, 1), (0, 0.5, 0))
    assert [at(image, -1, 1), at(image, 1, -1), at(image, 0)] == [RED, RED, BLUE]
    assert image.ids[[16, 48, 32], [48, 48, 32]].tolist() == [2, 1, 3]


def test_lines_and_points_have_their_width_and_obey_depth(screen, camera):
    frame = flat_frame(camera)
    frame.draw(quad("blue"), (0, 0, 1), id=5)
    frame.lines([[-1.5, 0, 0], [1.5, 0, 0], [0, np.nan, 0], [0, 0, 0]], "red", width=4)
    frame.points([[0, 1.5, 0], [np.inf, 0, 0]], "lime", size=8)
    image = screen.render(frame, depth=True, ids=True)
    assert np.flatnonzero(image.color[:, 12, 0]).tolist() == [30, 31, 32, 33]
    assert at(image, 0) == BLUE
    assert (image.color[..., 1] == 255).sum() == pytest.approx(np.pi * 16, abs=4)
    assert np.isfinite(image.depth).sum() == (image.ids == 5).sum() == 16 * 16
    assert image.stats.rejected == 2


def test_a_line_may_pass_behind_the_eye(screen):
    frame = flat_frame(sm.Camera((0, 1, 0), (0, 1, -1)))
    frame.lines([[0, 0, -50], [0, 0, 50]], width=2)
    lit = screen.render(frame).color[..., 0] > 0
    assert lit[35:, 31:33].all() and lit.sum() == lit[32:, 31:33].sum()


def test_2d_is_drawn_last_in_call_order(screen, camera):
    frame = flat_frame(camera)
    frame.rect((8, 8), (40, 40), "red")
    frame.image(np.array([[BLUE]], np.uint8), (16, 16), (24, 24))
    frame.circle((32, 32), 6, "lime")
    frame.draw(quad("white", 4), (0, 0, 5))
    color = screen.render(frame).color[..., :3]
    assert color[[7, 8, 16, 32, 47, 48], 32].tolist() == [WHITE, RED, BLUE, GREEN, RED, WHITE]
    assert (screen.render(frame, overlays=False).color == 255).all()


def ink(screen, string, position=(2, 2), **options):
    frame = flat_frame(None)
    frame.text(string, position, **options)
    return screen.render(frame)


def test_text_has_real_glyphs_anchors_and_lines(screen):
    pictures = {ink(screen, letter).color.tobytes() for letter in "eéèñЖΩ\U0010ffff "}
    assert len(pictures) == 8
    assert_same(ink(screen, "e\u0301"), ink(screen, "é", font=DEFAULT_FONT))
    rows, columns = np.nonzero(ink(screen, "H", (32, 32), anchor="center", size=30).color[..., 0])
    assert (rows.mean(), columns.mean()) == pytest.approx((31.5, 31.5), abs=1.5)
    rows, columns = np.nonzero(ink(screen, "H\nH", (64, 64), anchor="bottom-right").color[..., 0])
    assert 58 < columns.max() < 64 and 56 < rows.max() < 64 and rows.min() < 32


def test_text_is_the_same_after_the_atlas_has_filled_up(screen):
    before = ink(screen, "Agé")
    for size in (150, 151, 152):
        assert ink(screen, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", (0, -40), size=size).color[..., 0].any()
    assert_same(before, ink(screen, "Agé"))
    assert ink(screen, "Agé").stats.texture_bytes == 0


def test_the_default_font_works_without_pillow(screen):
    program = """
import sys
sys.modules["PIL"] = None
import stillmesh as sm
frame = sm.Frame(background="black")
frame.text("Hé Ж", (2, 2), size=24)
sys.stdout.buffer.write(sm.Offscreen(64, 64).render(frame).color.tobytes())
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    baked = np.frombuffer(output, np.uint8).reshape(64, 64, 4)[..., 0].ravel()
    assert np.corrcoef(baked, ink(screen, "Hé Ж", size=24).color[..., 0].ravel())[0, 1] > 0.8

"""Lines on surfaces, the corners of strips, and the rims of textures."""

import numpy as np
import pytest
from pictures import flat_frame, quad, render_fresh

import stillmesh as sm

CAMERAS = {
    "perspective": sm.Camera((3, 4, 7), (0, 0, 0)),
    "logarithmic": sm.Camera((3, 4, 7), (0, 0, 0), near=1e-3, far=1e5),
    "orthographic": sm.Camera.orthographic((3, 4, 7), (0, 0, 0), height=9),
}


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
@pytest.mark.parametrize("width", [1, 5])
def test_lines_and_points_on_a_floor_are_whole_and_those_under_it_hidden(camera, width):
    steps = np.arange(-2.0, 3)
    ends = [[(x, 0, -2), (x, 0, 2)] for x in steps] + [[(-2, 0, z), (2, 0, z)] for z in steps]

    def ink(floor_height):
        frame = flat_frame(camera)
        frame.lines(ends, "red", width)
        frame.points([(0.5, 0, 0.5), (-1.5, 0, 1.5)], "red", width + 2)
        frame.draw(sm.Mesh.plane(12, color="blue"), (0, floor_height, 0))
        return render_fresh(frame, (320, 240)).color[..., 0] > 128

    alone = ink(-1)
    assert alone.sum() > 500 and (ink(0) & alone).sum() >= 0.99 * alone.sum()
    assert not ink(0.3).any()


@pytest.mark.parametrize("order", [1, -1])
def test_every_corner_of_a_closed_strip_is_joined(camera, order):
    frame = flat_frame(camera)
    square = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (-1, -1, 0)]
    frame.lines(square[::order], width=12, strip=True)
    color = render_fresh(frame).color[..., 0]
    assert color[np.ix_([14, 49], [14, 49])].all() and not color[32, 32]


def test_a_gap_in_a_strip_is_not_joined_across(camera):
    frame = flat_frame(camera)
    frame.lines([(-2, 0, 0), (-1, 0, 0), (np.nan,) * 3, (1, 1, 0), (2, 1, 0)], width=8, strip=True)
    color = render_fresh(frame).color[..., 0]
    assert color[32, 8] and color[16, 56] and not color[:, 18:46].any()


@pytest.mark.parametrize("way", ["alpha", "mask", "image"])
def test_invisible_texels_lend_no_colour(camera, way):
    pixels = np.zeros((8, 8, 4), np.uint8)
    pixels[2:5, 3:6] = 255
    for background, check in (
        ("white", lambda c: c.min() >= 254),
        ("black", lambda c: c.max() == 255),
    ):
        frame = flat_frame(camera, background=background)
        if way == "image":
            frame.image(pixels, (0, 0), (64, 64))
        else:
            frame.draw(quad(size=4, texture=pixels, blend=way))
        assert check(render_fresh(frame).color[..., :3])


def test_antialiasing_shows_no_other_cell_of_an_atlas():
    atlas = np.full((8, 8, 3), (255, 0, 0), np.uint8)
    atlas[4:, 4:] = 0, 255, 0
    tile = sm.Mesh.plane(
        material=sm.Material(texture=sm.Texture(atlas, filter="nearest", mipmaps=False))
    )
    with tile.edit() as data:
        data.uvs = 0.501 + 0.498 * data.uvs
    frame = flat_frame(CAMERAS["perspective"])
    frame.draw_many(tile, [(x, 0, z) for x in range(-3, 4) for z in range(-3, 4)])
    with sm.Offscreen(320, 240, samples=4) as screen:
        color = screen.render(frame).color
    assert color[..., 1].any() and not color[..., 0].any()


def test_strokes_in_one_place_stack_in_call_order_whatever_their_widths(camera):
    frame, ends = flat_frame(camera), [(-1, 0, 0), (1, 0, 0)]
    frame.lines(ends, "blue", width=12)
    frame.points([(0, 0, 0)], "lime", size=8)
    frame.lines(ends, "red", width=2)
    column = render_fresh(frame).color[:, 32, :3]
    assert column[[27, 29, 32]].argmax(axis=1).tolist() == [2, 1, 0]

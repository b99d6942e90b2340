"""Colours and images in every byte order and common dtype."""

import re

import numpy as np
import PIL.Image
import pytest
from pictures import at, flat_frame, quad

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
ORANGE = [255, 102, 0]
WHITES = {"u1": 255, "u2": 65535, "f2": 1, "f4": 1, "f8": 1}


def orange(dtype, white, *shape):
    return np.tile(np.multiply(ORANGE, white) / 255, (*shape, 1)).astype(dtype)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", WHITES)
def test_every_use_of_colours_takes_them(screen, camera, order, kind):
    def colors(*shape):
        return orange(order + kind, WHITES[kind], *shape)

    edited = quad()
    with edited.edit() as data:
        data.colors[:] = colors(4)
    frame = flat_frame(camera, background=colors())
    frame.rect((0, 0), (64, 16), "black")
    meshes = quad(colors(4)), quad(texture=colors(2, 2)), edited, quad()
    for x, mesh in zip((-1.5, -0.5, 0.5, 1.5), meshes, strict=True):
        frame.draw(mesh, (x, 0, 0), color=colors() if x == 1.5 else None)
    frame.draw_many(quad(), [(0, -1, 0)], colors=colors(1))
    image = screen.render(frame)
    places = [(-1.5, 0), (-0.5, 0), (0.5, 0), (1.5, 0), (0, -1), (-1.5, -1.5)]
    assert [at(image, *place) for place in places] == [ORANGE] * 6


def test_bytes_that_a_scanner_kept_in_16_bits_are_not_black():
    assert quad(orange(">u2", 255, 4)).colors.tolist() == [ORANGE] * 4
    assert quad(np.uint16([1, 0, 1])).colors[0].tolist() == [1, 0, 1]


def test_names_in_an_array_of_objects():
    assert quad(np.array(["red"] * 4, object)).colors[0].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("dtype", "white"), [("i8", 255), (">i4", 65535), ("u4", 65535), ("f4", 255), (">f8", 65535)]
)
def test_the_advice_for_other_ranges_works(dtype, white):
    for make, values in ((quad, orange(dtype, white, 4)), (sm.Texture, orange(dtype, white, 1, 1))):
        with pytest.raises(ValueError, match="Divide by") as caught:
            make(values)
        made = make(values / int(re.search(r"Divide by (\d+)", str(caught.value))[1]))
        found = made.colors * 255 if make is quad else made.pixels[0]
        assert found[0, :3].tolist() == pytest.approx(ORANGE)


@pytest.mark.parametrize(
    ("color", "advice"),
    [
        ([1.0000001, 0, 0], "Clip them first"),
        ([-0.1, 0, 0], "Clip them first"),
        ([-3, 200, 0], "Clip them at 0, then divide by 255"),
        ([np.nan, 0, 0], "nan_to_num"),
        ([0, np.inf, 0], "nan_to_num"),
        (np.int8([-1, 0, 0]), r"view\(np.uint8\)"),
    ],
)
def test_dividing_is_not_advised_where_it_would_not_help(color, advice):
    with pytest.raises(ValueError, match=advice):
        quad(color)


def test_images_of_floats_and_with_channels_first(tmp_path):
    PIL.Image.fromarray(np.full((2, 2), 0.4, np.float32)).save(tmp_path / "grey.tiff")
    assert sm.Texture(tmp_path / "grey.tiff").pixels[0, 0].tolist() == [102, 102, 102, 255]
    with pytest.raises(ValueError, match="moveaxis"):
        sm.Texture(np.zeros((3, 8, 8)))

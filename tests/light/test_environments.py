"""Environments: where their light comes from, how much of it there is, and what they refuse."""

import io
import pickle
import random
from dataclasses import replace

import numpy as np
import OpenEXR
import pytest
from formats.samples import damage_bytes
from model_fixtures import png_bytes
from panoramas import SIDES, compass, compass_image, hdr_bytes, white
from pictures import BLUE, GREEN, RED, WHITE, assert_light, assert_same, at, quad

import stillmesh as sm
from stillmesh.algorithms.panoramas import convolved, resampled
from stillmesh.algorithms.reflectance import ggx_lobe
from stillmesh.core.color import to_linear
from stillmesh.world.environments.radiance import decode_radiance

TOWARDS = {"+x": (1, 0, 0), "-x": (-1, 0, 0), "+z": (0, 0, 1), "-z": (0, 0, -1), "+y": (0, 1, 0.01)}
MIRROR = sm.Material(metallic=1, roughness=0)


def under(environment, **fields):
    return sm.Lighting(sun=None, environment=environment, tone_mapping="none", **fields)


def looking(screen, environment, direction, up=(0, 1, 0)):
    camera = sm.Camera((0, 0, 0), direction, up=up)
    return at(screen.render(sm.Frame(camera, lighting=under(None), background=environment)), 0)


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_a_white_furnace_keeps_energy_at_every_roughness(screen, camera, metallic):
    ball, lighting = sm.Mesh.sphere(1.9), under(replace(white(), intensity=0.8), ambient=5)
    for roughness in np.linspace(0, 1, 11):
        frame = sm.Frame(camera, lighting=lighting)
        frame.draw(ball, material=sm.Material(metallic=metallic, roughness=roughness), id=1)
        image = screen.render(frame, ids=True)
        light = to_linear(image.color[image.ids == 1, :3] / 255)
        assert len(light) > 2000 and abs(light / 0.8 - 1).max() < 0.02


@pytest.mark.parametrize("side", SIDES)
def test_the_background_and_a_mirror_show_each_direction_in_its_place(screen, side):
    assert_light(looking(screen, compass(), TOWARDS[side]), np.multiply(SIDES[side], 0.5))
    camera = sm.Camera.orthographic(np.multiply(TOWARDS[side], 9), (0, 0, 0), height=4)
    frame = sm.Frame(camera, lighting=under(compass()))
    frame.draw(sm.Mesh.sphere(1.9, material=MIRROR))
    seen = to_linear(np.divide(at(screen.render(frame), 0), 255))
    np.testing.assert_allclose(seen, np.multiply(SIDES[side], 0.5), atol=0.01)


def test_it_turns_anticlockwise_about_the_axis_that_is_up(screen):
    assert_light(looking(screen, replace(compass(), azimuth=90), (0, 0, -1)), (0.5, 0, 0))
    z_up = sm.Environment(compass(), up="z")
    assert_light(looking(screen, z_up, (0, 0, 1)), 0.5)
    assert_light(looking(screen, replace(z_up, azimuth=90), (0, 1, 0), (0, 0, 1)), (0.5, 0, 0))


def test_turning_dimming_and_making_it_again_upload_nothing(screen, camera):
    def shot(environment):
        frame = sm.Frame(camera, lighting=under(environment), background=environment)
        frame.draw(quad(size=2, metallic=1, roughness=0))
        return screen.render(frame)

    first = shot(compass())
    turned = shot(sm.Environment(compass_image(), azimuth=-90, intensity=0.5))
    assert_light(at(first, 0), (0, 0.5, 0))
    assert_light(at(turned, 0), (0.25, 0, 0))
    assert turned.stats.texture_bytes == 0
    copied = shot(pickle.loads(pickle.dumps(compass())))
    assert copied.stats.texture_bytes > 0
    assert_same(copied, first)


def test_blur_softens_the_background_alone(screen, camera):
    def shot(blur):
        environment = replace(compass(), blur=blur)
        frame = sm.Frame(camera, lighting=under(environment), background=environment)
        frame.draw(quad(size=2, metallic=1, roughness=0))
        return screen.render(frame)

    assert at(shot(1), 0) == at(shot(0), 0)
    assert at(shot(0), 1.5)[2] == 0 and at(shot(1), 1.5)[2] > 60


def test_a_tiny_sun_spreads_smoothly_and_keeps_its_energy():
    light = np.zeros((250, 500, 3), np.float32)
    light[80, 300] = 1e6
    small = resampled(light, 128)
    blurred = convolved(small, lambda apart: ggx_lobe(apart, 0.4))

    def mean(image):
        weights = np.sin((np.arange(len(image)) + 0.5) * np.pi / len(image))
        return np.average(image[..., 0].mean(axis=1), weights=weights)

    assert mean(blurred) == pytest.approx(mean(light), rel=0.02)
    falling = blurred[20, 77:100, 0]
    assert (np.diff(falling) < 0).all()


def test_a_texture_fills_the_picture_as_it_was_when_it_was_given(screen, camera):
    photo = sm.Texture(np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8), filter="nearest")
    frame = sm.Frame(camera, lighting=sm.UNLIT, background=photo)
    frame.draw(quad("black", 1), id=3)
    with photo.edit() as data:
        data.pixels[:] = 0
    image = screen.render(frame, ids=True)
    assert [at(image, x, y) for y in (1, -1) for x in (-1, 1)] == [RED, GREEN, BLUE, WHITE]
    assert at(image, 0) == [0, 0, 0] and (image.ids == 3).sum() == 256 == (image.ids > 0).sum()
    assert frame.background is photo


def test_views_of_a_batch_are_lit_as_single_ones_are(screen):
    frame = sm.Frame(lighting=replace(under(compass()), sun=sm.Sun((0, -1, 0), intensity=0.2)))
    frame.draw(sm.Mesh.sphere())
    cameras = [sm.Camera((3 * np.cos(n), 1, 3 * np.sin(n)), (0, 0, 0)) for n in range(4)]
    images = screen.render_many(frame, cameras)
    assert images.stats.draw_calls == 1
    for color, camera in zip(images.color, cameras, strict=True):
        assert abs(color - screen.render(frame, camera).color.astype(int)).mean() < 0.5


def test_every_format_gives_the_same_light(tmp_path):
    light = np.random.default_rng(0).integers(1, 200, (4, 8, 3)).astype(np.float32) / 4
    light[1] = 2
    OpenEXR.File({}, {"RGB": light}).write(str(tmp_path / "sky.exr"))
    exr = (tmp_path / "sky.exr").read_bytes()
    upside_down = hdr_bytes(light[::-1], size="+Y {} +X {}")
    for data in (hdr_bytes(light), hdr_bytes(light, encoded=False), upside_down, exr):
        np.testing.assert_array_equal(decode_radiance("sky", data), light)
    np.testing.assert_allclose(decode_radiance("sky", png_bytes([[[188] * 3]])), 0.503, atol=1e-3)
    with pytest.raises(sm.LoadError, match="damaged or cut short"):
        sm.Environment(io.BytesIO(exr[:200]))


def test_a_damaged_hdr_file_ends_in_light_or_a_load_error():
    data, chance = hdr_bytes(compass_image()[::8, ::4]), random.Random(0)
    for end in range(len(data)):
        with pytest.raises(sm.LoadError, match=r"sky\.hdr"):
            decode_radiance("sky.hdr", data[:end])
    refused = 0
    for _ in range(300):
        try:
            assert np.isfinite(decode_radiance("sky.hdr", damage_bytes(data, chance))).all()
        except sm.LoadError:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: sm.Environment("absent.hdr"), sm.LoadError, "absent.hdr"),
        (lambda: sm.Environment(io.BytesIO(b"#?\n\n-Y 99999 +X 99999\n")), sm.LoadError, "limit"),
        (lambda: sm.Environment([[[1.0] * 3, [np.nan] * 3]]), ValueError, "nan at row 0, column 1"),
        (lambda: sm.Environment(-np.ones((2, 4, 3))), ValueError, "-1.0 at row 0"),
        (lambda: sm.Environment(np.ones((3, 4, 8))), ValueError, r"shape \(3, 4, 8\)"),
        (lambda: sm.Environment(np.ones((2, 4)), blur=2), ValueError, "blur is 2"),
        (lambda: sm.Lighting(environment="sky.hdr"), TypeError, "Environment"),
        (lambda: sm.Lighting(bloom=-1), ValueError, "bloom is -1"),
        (lambda: sm.Sun((0, -1, 0), angular_diameter=200), ValueError, "0 to 90"),
        (lambda: sm.Lighting(lights=[sm.PointLight((0, 0, 0), shadows=True)] * 9), ValueError, "8"),
        (lambda: sm.Material(transmission=2), ValueError, "transmission is 2"),
        (lambda: sm.Material(ior=0.5), ValueError, "at least 1"),
        (lambda: sm.Material(attenuation_distance=0), ValueError, "above 0"),
        (lambda: sm.Material(iridescence_thickness=(1, -1)), ValueError, "iridescence_thickness"),
        (lambda: sm.Material(clear_coat=1), TypeError, "clear_coat"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()

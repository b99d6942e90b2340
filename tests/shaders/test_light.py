"""Each feature against a value worked out by hand."""

import numpy as np
import pytest
from pictures import (
    BLACK,
    WHITE,
    assert_light,
    assert_same,
    at,
    flat_frame,
    quad,
    render_fresh,
    seen_at,
    srgb,
)

import stillmesh as sm

HEAD_ON = sm.Sun((0, 0, -1))
GREY = 0.21586  # sRGB 128 in linear light


def shade(screen, camera, mesh, **lighting):
    frame = flat_frame(camera, lighting=sm.Lighting(**{"sun": None, "ambient": 0, **lighting}))
    frame.draw(mesh, scale=4)
    return screen.render(frame)


@pytest.mark.parametrize("normals", ["flat", "none", "smooth"])
def test_a_plain_surface_follows_the_formula(screen, camera, normals):
    mesh = quad("#ff8000")
    with mesh.edit() as data:
        data.normals = {"flat": data.normals, "none": None}.get(
            normals, data.normals + (data.positions - (1 / 128, -1 / 128, 0)) / 8
        )
    sun = sm.Sun((0, -np.sqrt(3), -1), intensity=1.2)
    image = shade(screen, camera, mesh, sun=sun, ambient=0.1)
    assert_light(at(image, 0), np.array([1, GREY, 0]) * (0.1 + 1.2 * 0.5))
    behind = shade(screen, camera, mesh, sun=sm.Sun((0, 0, 1)), ambient="#808080")
    assert_light(at(behind, 0), np.array([1, GREY, 0]) * GREY)


def test_further_suns_add_up(screen, camera):
    lights = [sm.Sun((0, 0, -1), color="red"), sm.Sun((0, -1, -1), color="blue")]
    assert_light(at(shade(screen, camera, quad(), lights=lights), 0), (1, 0, np.sqrt(0.5)))
    assert sm.Lighting(lights=lights).sun == lights[0]


def test_fog_blends_in_linear_light_by_distance(screen, camera):
    image = shade(screen, camera, quad("red", lit=False), fog=sm.Fog("blue", start=5, end=25))
    assert_light(at(image, 0), (0.75, 0, 0.25))


def test_a_point_light_falls_off_to_nothing_at_its_range(screen, camera):
    light = sm.PointLight((1 / 32, -1 / 32, 1), color="yellow", intensity=0.9, range=2)
    image = shade(screen, camera, quad(), lights=[light])
    assert_light(at(image, 0), np.array([0.9, 0.9, 0]) * (1 - 1 / 4) ** 2)
    assert_light(at(image, 1), np.array([0.9, 0.9, 0]) * (1 - 2 / 4) ** 2 * np.sqrt(0.5))
    assert at(image, 1.8) == BLACK


def test_a_spot_light_keeps_to_its_cone(screen, camera):
    spot = sm.SpotLight((1 / 32, -1 / 32, 2), (0, 0, -1), range=1000, angle=30, softness=0.2)
    image = shade(screen, camera, quad(), lights=[spot])
    assert_light(at(image, 0.75), 2 / np.hypot(2, 0.75))
    assert 0 < at(image, 1)[0] < 200 and at(image, 1.25) == BLACK


def test_a_thousand_lights_each_light_their_own_spot():
    random = np.random.default_rng(0)
    places, colors = random.uniform((-32, -32, 0.5), (32, 32, 1), (1000, 3)), random.random(1000)
    ranges = np.append(random.uniform(1.5, 3, 999), 500)
    lights = [
        sm.PointLight(place, intensity=color / 2, range=reach)
        for place, color, reach in zip(places, colors, ranges, strict=True)
    ]
    camera = sm.Camera.orthographic((0, 0, 9), (0, 0, 0), height=128)
    frame = sm.Frame(camera, lighting=sm.Lighting(sun=None, ambient=0, lights=lights))
    frame.draw(quad(size=200))
    offsets = places - (camera.ray(np.indices((64, 64)).T, (64, 64))[0] * (1, 1, 0))[:, :, None]
    distances = np.linalg.norm(offsets, axis=-1)
    each = (
        colors / 2 * np.maximum(1 - (distances / ranges) ** 2, 0) ** 2 * offsets[..., 2] / distances
    )
    np.testing.assert_allclose(render_fresh(frame).color[..., 0], srgb(each.sum(axis=-1)), atol=1.5)


def test_low_quality_keeps_the_four_brightest_lights(screen, camera):
    lights = [sm.PointLight((0, 0, 50), intensity=n / 100, range=1e5) for n in range(1, 11)]
    assert_light(at(shade(screen, camera, quad(), lights=lights), 0), 0.55)
    assert_light(at(shade(screen, camera, quad(), lights=lights, quality="low"), 0), 0.34)
    with pytest.raises(ValueError, match="4097"):
        sm.Lighting(lights=lights[:1] * 4097)


@pytest.mark.parametrize("by_texture", [False, True])
@pytest.mark.parametrize("metallic", [0, 1])
def test_the_physical_model_head_on(screen, camera, metallic, by_texture):
    finish = {"metallic": metallic, "roughness": 0.8}
    if by_texture:
        finish = {"metallic": 1, "metallic_roughness_texture": [[[0, 0.8, metallic]]]}
    image = shade(screen, camera, quad("#808080", **finish), sun=HEAD_ON, tone_mapping="none")
    highlight = 1 / (4 * 0.8**4)  # pi D V, with every angle zero
    assert_light(at(image, 0), GREY * highlight if metallic else 0.96 * GREY + 0.04 * highlight)


def test_sheen_adds_its_lobe(screen, camera):
    lighting = {"sun": sm.Sun((0, -np.sqrt(3), -1)), "tone_mapping": "none"}
    image = shade(screen, camera, quad("black", sheen="blue"), **lighting)
    # With roughness 1 and the light 60 degrees off: n.l = 0.5, n.v = 1, and sin(n, h) = 0.5.
    highlight, fibres = 0.04 * 0.5 / 1.5, 1.5 * 0.5 / 4
    assert_light(at(image, 0), 0.5 * np.array([highlight, highlight, highlight + fibres]))


def test_metal_is_not_black_without_a_sun(screen, camera):
    ball = sm.Mesh.sphere(0.4, material=sm.Material(metallic=1, roughness=0.1))
    color = shade(screen, camera, ball, ambient=0.4).color[16:48, 16:48, 0]
    assert color.min() > 60 and color[:8].mean() > color[-8:].mean() + 30  # sky above, floor below


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_normal_map_leans_along_u_and_up_the_image(screen, camera, mirrored):
    mesh = quad(normal_texture=[[[0.8, 0.6, (1 + np.sqrt(0.6)) / 2]]])  # (0.6, 0.2, 0.77)
    with mesh.edit() as data:
        data.uvs[:, 0] *= -1 if mirrored else 1
    from_the_side = sm.Sun((1 if mirrored else -1, 0, 0))
    assert_light(at(shade(screen, camera, mesh, sun=from_the_side), 0), 0.6)
    assert_light(at(shade(screen, camera, mesh, sun=sm.Sun((0, -1, 0))), 0), 0.2)


def test_occlusion_dims_ambient_alone_and_emission_adds(screen, camera):
    mesh = quad(occlusion_texture=[[0.2]], emissive_texture=[[[0, 0, 128 / 255]]])
    image = shade(screen, camera, mesh, sun=sm.Sun((0, 0, -1), intensity=0.3), ambient=0.5)
    assert_light(at(image, 0), (0.4, 0.4, 0.4 + GREY))


def test_exposure_and_tone_mapping_leave_unlit_colours_alone(screen, camera):
    lighting = {"sun": HEAD_ON, "exposure": 2, "tone_mapping": "all"}
    assert_light(at(shade(screen, camera, quad("#808080"), **lighting), 0), 2 * GREY)
    assert_light(at(shade(screen, camera, quad(), **lighting), 0), 1 - 0.24**2 / (2 + 0.24 - 0.76))
    assert at(shade(screen, camera, quad(lit=False), **lighting), 0) == WHITE
    frame = flat_frame(camera)
    frame.draw(quad("#808080", metallic=1, emissive="red"))
    assert at(screen.render(frame), 0) == [128] * 3


SLANT = sm.Lighting(sun=sm.Sun((1, -1, 0), intensity=0.8, shadows=True), ambient=0.1)
SUNNY, SHADY = 0.1 + 0.8 * np.sqrt(0.5), 0.1
ABOVE = sm.Camera((0, 6, 0.5), (0, 0, 0))


def yard(caster=None, position=(-1, 1, 0), ground=None, camera=ABOVE, size=20):
    """A caster whose shadow falls on the origin."""
    frame = sm.Frame(camera, lighting=SLANT)
    frame.draw(sm.Mesh.plane(size), material=ground)
    frame.draw(caster or sm.Mesh.plane(), position)
    return frame


@pytest.mark.parametrize("ground", [8, 1e5])
@pytest.mark.parametrize("size", [1e-4, 1, 1e5])
def test_shadows_have_no_acne_and_touch_their_casters_at_any_size(screen, size, ground):
    camera = sm.Camera(np.array([1, 3, 1]) * size, (0, 0, 0))
    frame = yard(sm.Mesh.box(size), (-size, size / 2, 0), camera=camera, size=ground * size)
    image = screen.render(frame, size=(160, 160))
    for x, light in ((-0.42, SHADY), (0.4, SHADY), (0.6, SUNNY)):
        assert_light(seen_at(image, camera, (x * size, 0, 0)), light)
    assert_light(seen_at(image, camera, (-size, size, 0)), SUNNY)
    np.testing.assert_allclose(image.color[130:, 80:, 0], srgb(SUNNY), atol=1)


def test_a_tower_outside_the_view_casts_into_it(screen):
    image = screen.render(yard(sm.Mesh.box(), (-60, 60, 0), size=2000))
    assert image.stats.culled == 1
    assert_light(seen_at(image, ABOVE, (0, 0, 0)), SHADY)
    assert_light(seen_at(image, ABOVE, (0, 0, 2)), SUNNY)


def test_cascades_shade_both_near_and_far(screen):
    camera = sm.Camera((0, 2, 0), (0, 1.8, -1))
    frame = yard(sm.Mesh.plane(0.3), (-5, 5, -3), camera=camera, size=4000)
    frame.draw(sm.Mesh.plane(60), (-100, 100, -120))
    image = screen.render(frame, size=(320, 320))
    for z, light in ((-3, SHADY), (-3.4, SUNNY), (-40, SUNNY), (-120, SHADY)):
        assert_light(seen_at(image, camera, (0, 0, z)), light, within=2)


def test_shadow_edges_are_filtered_and_hold_still_as_the_camera_moves(screen):
    def render(pixels):
        x = pixels / 16
        camera = sm.Camera.orthographic((x, 9, 0), (x, 0, 0), height=4)
        return screen.render(yard(sm.Mesh.sphere(0.6), (-3, 3, 0), camera=camera, size=900)).color

    first = render(0)[..., 0].astype(int)
    assert ((first > srgb(SHADY) + 5) & (first < srgb(SUNNY) - 5)).any()
    for pixels in (1, 2, 5):
        assert np.abs(render(pixels)[:, :-pixels, 0] - first[:, pixels:]).max() <= 2


def test_cut_outs_opt_outs_and_shadow_only_objects(screen):
    def origin(frame, x=0.0):
        return seen_at(screen.render(frame), ABOVE, (x, 0, 0))

    half = sm.Texture([[[1, 1, 1, 1], [1, 1, 1, 0]]], filter="nearest")
    cut = sm.Mesh.plane(material=sm.Material(texture=half, blend="mask"))
    assert_light(origin(yard(cut), -0.25), SHADY)
    assert_light(origin(yard(cut), 0.25), SUNNY)
    assert_light(origin(yard(sm.Mesh.plane(material=sm.Material(casts_shadows=False)))), SUNNY)
    assert_light(origin(yard(ground=sm.Material(receives_shadows=False))), SUNNY)
    ghost = yard(sm.Mesh.plane(color="red", material=sm.Material(casts_shadows="only")))
    assert_light(origin(ghost), SHADY)
    assert_light(origin(ghost, -1.2), SUNNY)


def test_an_unchanged_shadow_map_is_not_redrawn_and_a_changed_one_is(screen):
    ground, caster = sm.Mesh.plane(8), sm.Mesh.box()

    def frame_at(eye, caster_x):
        frame = sm.Frame(sm.Camera(eye, (0, 0, 0)), lighting=SLANT)
        frame.draw(ground)
        frame.draw(caster, (caster_x, 1, 0))
        return frame

    frames = [frame_at((0, 6, 1), 0), frame_at((2, 6, 3), 0), frame_at((2, 6, 3), -1)]
    images = [screen.render(frame) for frame in frames]
    assert [image.stats.draw_calls for image in images] == [2, 1, 2]
    for frame, image in zip(frames, images, strict=True):
        assert_same(image, render_fresh(frame))


def test_shadows_cope_with_content_that_is_a_single_point(screen, camera):
    frame = flat_frame(camera, lighting=SLANT)
    frame.points([[1, 1, 1]])
    assert at(screen.render(frame), 1, 1) == WHITE

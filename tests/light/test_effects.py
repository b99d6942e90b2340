"""Soft and local shadows, the shadow catcher, occlusion, bloom and exact transparency."""

import itertools
import re

import numpy as np
import pytest
from panoramas import white
from pictures import assert_light, at, flat_frame, quad, seen_at

import stillmesh as sm
from stillmesh.core.color import to_linear
from stillmesh.packet import layout
from stillmesh.packet.capabilities import Capabilities
from stillmesh.packet.reader import read_packet
from stillmesh.planning.output import Output
from stillmesh.planning.planner import Planner
from stillmesh.recording.frame import seal

UNSEEN = {"casts_shadows": "only"}


def test_a_penumbra_is_as_wide_as_the_suns_disc_makes_it(screen, camera):
    def light_across(height):
        sun = sm.Sun((0, 0, -1), shadows=True, angular_diameter=20)
        frame = sm.Frame(camera, lighting=sm.Lighting(sun=sun, ambient=0))
        frame.draw(quad(size=8))
        frame.draw(quad(size=4, **UNSEEN), (-2, 0, height))
        return to_linear(screen.render(frame).color[24:40, :, 0] / 255).mean(axis=0)

    for height in (1, 3):
        x = np.clip((np.arange(64) - 31.5) / 16 / (height * np.tan(np.radians(10))), -1, 1)
        share_of_disc = 0.5 + (x * np.sqrt(1 - x * x) + np.arcsin(x)) / np.pi
        np.testing.assert_allclose(light_across(height), share_of_disc, atol=0.08)


@pytest.mark.parametrize("axis", [*np.eye(3), *-np.eye(3)], ids=str)
def test_a_point_light_casts_shadows_in_every_direction(screen, axis):
    aside, other = np.roll(axis, 1), np.roll(axis, 2)
    camera = sm.Camera(0.1 * other, 4 * axis, up=other, fov=110)
    lights = [sm.PointLight((9, 9, 9), range=0.1), sm.PointLight((0, 0, 0), range=99, shadows=True)]
    frame = sm.Frame(camera, lighting=sm.Lighting(sun=None, ambient=0, lights=lights))
    frame.draw(sm.Mesh.box(20), 14 * axis)
    spot = axis + 0.5 * aside + 0.25 * other
    frame.draw(sm.Mesh.sphere(0.4, material=sm.Material(**UNSEEN)), 2 * spot)
    image = screen.render(frame)
    assert seen_at(image, camera, 4 * spot) == [0, 0, 0]
    for mirrored in (spot - aside, spot - 0.5 * other, axis + 1.1 * other):
        assert_light(seen_at(image, camera, 4 * mirrored), 1 / np.linalg.norm(mirrored), within=3)


def test_a_spot_lights_map_is_drawn_again_only_when_it_must_be(screen, camera):
    spot = sm.SpotLight((0, 0, 4), (0, 0, -1), angle=40, range=99, shadows=True)
    lighting = sm.Lighting(sun=None, ambient=0, lights=[spot])
    floor, caster = quad(size=8), quad(size=0.4, **UNSEEN)

    def shot(x):
        frame = sm.Frame(camera, lighting=lighting)
        frame.draw(floor), frame.draw(caster, (x, 0.25, 2))
        return screen.render(frame)

    first, again, moved = shot(0.5), shot(0.5), shot(-0.5)
    assert at(first, 1, 0.5) == at(again, 1, 0.5) == at(moved, -1, 0.5) == [0, 0, 0]
    assert min(at(first, -1, 0.5) + at(first, 1, -0.5) + at(moved, 1, 0.5)) > 240
    assert again.stats.draw_calls == 1 < moved.stats.draw_calls


def test_a_catcher_shows_only_the_light_that_shadows_take(screen, camera):
    lighting = sm.Lighting(sun=sm.Sun((0, 0, -1), intensity=0.6, shadows=True), ambient=0.2)
    frame = sm.Frame(camera, lighting=lighting, background="transparent")
    frame.draw(quad(size=8, shadow_catcher=True))
    frame.draw(quad(**UNSEEN), (0, 0, 1))
    color = screen.render(frame).color
    assert color[32, 32].tolist() == [0, 0, 0, round(255 * 0.75)] and not color[:16].any()
    frame.background = sm.Texture([[[0.0, 1.0, 0.0]]])
    image = screen.render(frame)
    assert_light(at(image, 0), (0, 0.25, 0))
    assert at(image, 1.5) == [0, 255, 0]
    frame.lighting = sm.UNLIT
    assert at(screen.render(frame), 0) == [0, 255, 0]


def test_occlusion_darkens_only_corners_and_only_the_light_from_all_around(screen):
    camera = sm.Camera((0, 2, 4), (0, 0.5, 0))
    frame = sm.Frame(camera)
    frame.draw(sm.Mesh.plane(20), id=1), frame.draw(sm.Mesh.box(20), (0, 0, -10), id=2)

    def shot(**lighting):
        frame.lighting = sm.Lighting(**lighting)
        return screen.render(frame, ids=True, depth=True)

    plain, occluded = (shot(sun=None, ambient=0.5, ambient_occlusion=on) for on in (False, True))
    assert seen_at(occluded, camera, (0, 0, 0.1))[0] < seen_at(plain, camera, (0, 0, 0.1))[0] - 15
    assert (occluded.color[:8] == plain.color[:8]).all() and (
        occluded.color[-3:] == plain.color[-3:]
    ).all()
    assert (occluded.ids == plain.ids).all() and (occluded.depth == plain.depth).all()
    sunny = [shot(ambient=0, ambient_occlusion=on).color.astype(int) for on in (False, True)]
    assert abs(sunny[0] - sunny[1]).max() <= 1


def test_only_light_beyond_white_blooms_and_sensors_ignore_it(screen, camera):
    def shot(strength, bloom, covered=False):
        frame = sm.Frame(camera, lighting=sm.Lighting(bloom=bloom), background="black")
        frame.draw(quad("black", 0.5, emissive="red", emissive_strength=strength), id=1)
        if covered:
            frame.draw(quad("black"), (0, 0, 1))
        return screen.render(frame, ids=True)

    weak, strong, off = shot(3, 1), shot(12, 1), shot(12, 0)
    assert at(off, 0.5) == at(shot(1, 1), 0.5) == at(shot(12, 1, True), 0.6) == [0, 0, 0]
    assert 0 < at(weak, 0.5)[0] < at(strong, 0.5)[0] and at(strong, 0.5)[1:] == [0, 0]
    assert at(strong, 0.9)[0] < at(strong, 0.5)[0]
    assert (strong.ids == off.ids).all() and strong.stats.triangles == off.stats.triangles


def stack(depths, colors):
    """Blended squares in one mesh, which sorting cannot reorder."""
    square = quad(size=3)
    positions = np.concatenate([square.positions + (0, 0, z) for z in depths])
    indices = np.concatenate([square.indices + 4 * n for n in range(len(depths))])
    material = sm.Material(blend="alpha")
    return sm.Mesh(positions, indices, colors=np.repeat(colors, 4, axis=0), material=material)


@pytest.mark.parametrize("samples", [1, 4])
def test_exact_transparency_blends_by_depth_whatever_the_order_of_triangles(camera, samples):
    colors = np.column_stack([np.eye(3), [0.6] * 3])
    with sm.Offscreen(64, 64, samples=samples) as screen:
        for order in map(list, itertools.permutations(range(3))):
            frame = flat_frame(camera, transparency="exact")
            frame.draw(stack(np.negative(order), colors[order]), rotation=sm.rotation((1, 1, 0), 5))
            frame.draw(quad("white", 0.5), (1, 1, -0.5))
            image = screen.render(frame)
            assert_light(at(image, 0), (0.6, 0.24, 0.096), within=1.5)
            assert (image.color[24:40, 24:40] == image.color[32, 32]).all(), "there is a seam"
            assert_light(at(image, 1, 1), (1, 0.4, 0.4), within=1.5)


def test_layers_past_the_limit_are_still_drawn(screen, camera):
    frame = flat_frame(camera, transparency="exact")
    frame.draw(stack(-np.arange(12) / 4, [(1, 1, 1, 0.2)] * 12))
    image = screen.render(frame)
    assert_light(at(image, 0), 1 - 0.8**12, within=2)
    assert image.stats.triangles == 24


def active_samplers(source):
    """Those that are left once the #if lines are obeyed, each of which tests only names."""
    defined, live, found = set(), [[True, True]], set()
    for line in source.splitlines():
        word, _, rest = line.strip().partition(" ")
        if word in ("#if", "#ifdef", "#ifndef"):
            live.append([False, False])
        if word in ("#if", "#ifdef", "#ifndef", "#elif", "#else"):
            test = re.sub(r"defined|\s>\s\d", "", rest or "True").replace("!", " not ")
            test = re.sub(r"SM_\w+", lambda name: str(name[0] in defined), test)
            holds = eval(test.replace("&&", "and").replace("||", "or")) != (word == "#ifndef")
            live[-1] = [holds and not live[-1][1], holds or live[-1][1]]
        elif word == "#endif":
            live.pop()
        elif all(now for now, _ in live):
            defined.update(re.findall(r"^#define (\w+)", line))
            found.update(re.findall(r"uniform u?sampler\w+ (\w+)", line))
    return found


@pytest.mark.parametrize("blend", ["opaque", "alpha"])
@pytest.mark.parametrize("images", [3, 4])
def test_everything_at_once_fits_the_samplers_of_every_gpu(camera, blend, images):
    sun = sm.Sun((0, 0, -1), shadows=True, angular_diameter=5)
    lamps = [sm.PointLight((0, 0, 3), shadows=True)]
    lighting = sm.Lighting(sun=sun, lights=lamps, environment=white(), ambient_occlusion=True)
    names = ["texture", "normal_texture", "occlusion_texture", "emissive_texture"]
    names += ["metallic_roughness_texture", "specular_texture", "specular_color_texture"]
    names += ["clearcoat_texture", "clearcoat_normal_texture"][: images - 2]
    maps = {name: sm.Texture([[1.0]]) for name in names}
    frame, packets = sm.Frame(camera, lighting=lighting, transparency="exact"), []
    for transmission, clearcoat in itertools.product((0, 1), (0.5, 1)):
        frame.draw(quad(blend=blend, transmission=transmission, clearcoat=clearcoat, **maps))
    Planner(Capabilities(2048, 4), sm.Limits(), 1).plan(
        seal(frame), None, Output((8, 8)), packets.append
    )
    commands = [command for packet in packets for command in read_packet(packet).commands]
    sources = [bytes(fields[-1]).decode() for name, fields in commands if name == "program"]
    assert 15 <= max(len(active_samplers(source)) for source in sources) <= 16
    assert len(layout.TEXTURE_UNITS) < 32

"""Each of glTF's material extensions, against a value worked out from its specification."""

import pickle
from dataclasses import fields, replace

import numpy as np
import pytest
from model_fixtures import SQUARE, Gltf, png_bytes
from panoramas import white
from pictures import assert_light, assert_same, at, quad

import stillmesh as sm
from stillmesh.cli.main import main
from stillmesh.core.color import to_linear, to_srgb
from stillmesh.planning.effects import glass

FURNACE = sm.Lighting(sun=None, environment=white(), tone_mapping="none")
DARK = sm.Lighting(sun=None, ambient=0, tone_mapping="none")
# Many layers at once but too faint to see, so that the tests which vary one share a program.
FAINT = {"ior": 1.5000001, "clearcoat": 1e-9, "iridescence": 1e-9, "anisotropy": 1e-9}
FAINT |= {"sheen": (1e-9,) * 3, "sheen_roughness": 1}
GLASS = {"transmission": 1, "roughness": 0, "thickness": 1e-9, "dispersion": 1e-9, "ior": 1.5000001}


def shade(screen, camera, lighting, color="black", **material):
    frame = sm.Frame(camera, lighting=lighting)
    frame.draw(quad(color, 3, **FAINT | material))
    return at(screen.render(frame), 0)


def sunlit(towards_sun):
    return replace(DARK, sun=sm.Sun(np.negative(towards_sun)))


def test_ior_and_specular_set_the_reflectance_at_normal_incidence(screen, camera):
    assert_light(shade(screen, camera, FURNACE, roughness=0, ior=2.4), (1.4 / 3.4) ** 2)
    tinted = {"ior": 3, "specular": 0.5, "specular_color": to_srgb([1, 0.5, 0])}
    assert_light(shade(screen, camera, FURNACE, roughness=0, **tinted), (0.125, 0.0625, 0))


def test_a_clear_coat_reflects_four_percent_and_dims_what_is_under_it(screen, camera):
    assert_light(shade(screen, camera, FURNACE, specular=0, clearcoat=1), 0.04)
    highlight = 1 / (4 * 0.5**4)  # pi D V, head on, is 1 / (4 alpha^2)
    coated = {"specular": 0, "clearcoat": 1, "clearcoat_roughness": 0.5, "emissive": "blue"}
    expected = 0.04 * highlight + np.array([0, 0, 0.96 * 0.5])
    assert_light(
        shade(screen, camera, sunlit((0, 0, 1)), emissive_strength=0.5, **coated), expected
    )


def test_sheen_has_its_own_roughness(screen, camera):
    angle, alpha = np.radians(70), 0.8**2
    nl, charlie = np.cos(angle), (2 + 1 / alpha) * np.sin(angle / 2) ** (1 / alpha) / (2 * np.pi)
    lighting = sunlit((np.sin(angle), 0, nl))
    seen = shade(screen, camera, lighting, specular=0, sheen="lime", sheen_roughness=0.8)
    assert_light(seen, (0, np.pi * charlie / 4 * nl, 0))


@pytest.mark.parametrize("rotation", [0, 90])
def test_anisotropy_stretches_the_highlight_along_its_direction(screen, camera, rotation):
    angle, across = np.radians(40), 0.4**2
    along = across + (1 - across) * 0.7**2
    alpha = across if rotation else along  # in the plane of the light, which is that of u
    spread = (np.sin(angle / 2) / alpha) ** 2 + np.cos(angle / 2) ** 2
    nl = np.cos(angle)
    visibility = 0.5 / (nl + np.hypot(alpha * np.sin(angle), nl))
    brushed = {"metallic": 1, "roughness": 0.4, "anisotropy": 0.7, "anisotropy_rotation": rotation}
    seen = shade(screen, camera, sunlit((np.sin(angle), 0, nl)), "white", **brushed)
    assert_light(seen, visibility * nl / (along * across * spread**2))


@pytest.mark.parametrize("nanometres", [150, 275])
def test_iridescence_follows_airys_formula_for_a_thin_film(screen, camera, nanometres):
    """In green, which is close to the one wavelength of 550 nm."""
    top, bottom = (1 - 2) / (1 + 2), (2 - 1.5) / (2 + 1.5)
    phase = np.exp(4j * np.pi * 2 * nanometres / 550)
    airy = abs((top + bottom * phase) / (1 + top * bottom * phase)) ** 2
    film = {"iridescence": 1, "iridescence_ior": 2, "iridescence_thickness": nanometres}
    seen = to_linear(np.divide(shade(screen, camera, FURNACE, roughness=0, **film), 255))
    assert seen[1] == pytest.approx(airy, abs=0.025) and np.ptp(seen) > 0.04


def through(screen, camera, behind, background="black", rotation=None, scale=1, **material):
    frame = sm.Frame(camera, lighting=DARK, background=background)
    if behind:
        frame.draw(behind, (0, 0, -5), id=1)
    frame.draw(quad(size=3 / scale, **GLASS | material), rotation=rotation, scale=scale, id=2)
    return screen.render(frame, ids=True, depth=True)


def test_glass_passes_what_it_does_not_reflect_or_absorb(screen, camera):
    wall = quad("white", 9, lit=False)
    clear = through(screen, camera, wall)
    assert_light(at(clear, 0), 0.96)
    assert (clear.ids[32, 32], clear.depth[32, 32], clear.stats.instances) == (2, 10, 2)
    volume = {
        "thickness": 1,
        "attenuation_color": to_srgb([1, 0.5, 0.2]),
        "attenuation_distance": 1,
    }
    doubled = through(screen, camera, wall, scale=2, **volume)
    assert_light(at(doubled, 0), 0.96 * np.array([1, 0.25, 0.04]))
    assert through(screen, camera, None, "transparent").color[32, 32, 3] == round(0.04 * 255)


def test_glass_bends_each_colour_by_snells_law(screen, camera):
    ramp = np.tile(to_srgb((np.arange(64) + 0.5) / 64), (2, 1))
    wall, tilt = quad(size=4, lit=False, texture=ramp), np.radians(45)
    turned = sm.rotation((0, 1, 0), 45)
    image = through(screen, camera, wall, rotation=turned, thickness=3, dispersion=10, specular=0)
    iors = 1.5 + 0.5 * 0.025 * 10 * np.array([-1, 0, 1])
    shifts = -3 * np.sin(tilt - np.arcsin(np.sin(tilt) / iors))
    assert_light(at(image, 0), (shifts + 2 + 1 / 32) / 4, within=1.5)
    frosted = through(screen, camera, quad("white", 0.5, lit=False), roughness=0.8)
    assert 0 < at(frosted, 0.5)[0] < at(frosted, 0)[0] < 200


@pytest.mark.parametrize("finish", [{}, {"thickness": 0.1}, {"roughness": 0.5}], ids=str)
def test_drawing_only_what_lies_behind_glass_changes_nothing(screen, monkeypatch, finish):
    scene, areas = sm.Scene(), []
    scene.add_many(sm.Mesh.sphere(0.1, material=sm.Material(**GLASS | finish)), np.eye(3) / 8)
    frame = sm.Frame(sm.Camera((1, 1, 6), (0, 0, 0)), lighting=DARK)
    frame.draw(
        quad(size=9, lit=False, texture=np.random.default_rng(0).random((8, 8, 3))), (0, 0, -2)
    )
    frame.draw(scene, (0.5, -0.3, 0), scale=3)
    find = glass.area_behind_glass
    monkeypatch.setattr(glass, "area_behind_glass", lambda *a: areas.append(find(*a)) or areas[-1])
    cropped = screen.render(frame)
    monkeypatch.setattr(glass, "area_behind_glass", lambda *_: (0, 0, 64, 64))
    assert_same(cropped, screen.render(frame))
    assert max(areas[0][2:]) < 56


def test_glass_in_a_later_pass_shows_the_earlier_one(screen, camera):
    frame = sm.Frame(camera, lighting=DARK, background="black")
    frame.draw(quad("red", 9, lit=False))
    frame.begin_pass()
    frame.draw(quad(size=3, **GLASS))
    assert_light(at(screen.render(frame, ids=True), 0), (0.96, 0, 0))


def test_materials_that_differ_only_in_numbers_share_a_draw_call(screen, camera):
    frame, card = sm.Frame(camera, lighting=FURNACE), quad()
    for x, ior in ((-1, 2), (1, 3)):
        frame.draw(card, (x, 0, 0), material=sm.Material(color="black", roughness=0, ior=ior))
    image = screen.render(frame)
    assert_light(at(image, -1), 1 / 9)
    assert_light(at(image, 1), 1 / 4)
    assert image.stats.draw_calls == 1


def test_each_texture_multiplies_its_number_by_the_channel_that_gltf_names(screen, camera):
    def texel(channel, level):
        return sm.Texture(np.uint8([[[level if n == channel else 255 for n in range(4)]]]))

    lighting = replace(FURNACE, sun=sm.Sun((-1, -0.3, -1)), exposure=0.6)
    channels = {"transmission": 0, "specular": 3, "clearcoat": 0, "clearcoat_roughness": 1}
    channels |= {"sheen_roughness": 3, "iridescence": 0, "iridescence_thickness": 1, "thickness": 1}
    whole = dict.fromkeys(channels, 1) | {"iridescence_thickness": 600}
    rest = {"roughness": 0.5, "sheen": "white", "attenuation_color": "teal", "ior": 2}
    rest |= {"attenuation_distance": 1, "anisotropy": 0.8}
    levels = dict(zip(channels, range(90, 250, 20), strict=True))
    maps = {f"{name}_texture": texel(channels[name], levels[name]) for name in channels}
    scaled = {name: whole[name] * levels[name] / 255 for name in channels}
    upwards = np.uint8([[[128, 255, 255]]])
    mapped = shade(
        screen, camera, lighting, "gray", **rest, **whole, **maps, anisotropy_texture=upwards
    )
    expected = shade(screen, camera, lighting, "gray", **rest, **scaled, anisotropy_rotation=90)
    np.testing.assert_allclose(mapped, expected, atol=1)
    assert mapped != shade(screen, camera, lighting, "gray", **rest, **whole)


def test_a_material_with_too_many_images_loses_the_least_important():
    names = [field.name for field in fields(sm.Material) if field.name.endswith("texture")]
    everything = FAINT | GLASS
    with pytest.warns(UserWarning, match="without its .*sheen_roughness_texture") as caught:
        sm.Frame().draw(quad(**everything, **{name: [[1.0]] for name in names}))
    assert "transmission_texture" not in str(caught[0].message)


def test_defaults_leave_a_material_as_it_was(screen, camera):
    plain = sm.Material(color="teal")
    spelled = replace(plain, ior=1.5, thickness=3, clearcoat_roughness=1, specular_color="white")
    frame = sm.Frame(camera)
    for x, material in ((-1, plain), (1, spelled)):
        frame.draw(quad(), (x, 0, 0), material=material)
    image = screen.render(frame)
    assert at(image, -1) == at(image, 1) != at(image, 0)
    assert {plain: 1}[replace(plain, ior=float("1.5"))] and spelled != plain


def with_variants():
    gltf = Gltf()
    grey = {"index": gltf.texture([[[128] * 4]]), "scale": 0.5}
    extensions = {
        "transmission": {"transmissionFactor": 0.5, "transmissionTexture": grey},
        "volume": {"thicknessFactor": 2, "attenuationDistance": 3, "attenuationColor": [1, 0, 0]},
        "ior": {"ior": 1.7},
        "dispersion": {"dispersion": 0.3},
        "specular": {"specularFactor": 7, "specularColorFactor": [4, 1, 0]},
        "clearcoat": {"clearcoatFactor": 1, "clearcoatNormalTexture": grey},
        "sheen": {"sheenColorFactor": [0, 1, 0], "sheenColorTexture": grey},
        "iridescence": {"iridescenceFactor": 1, "iridescenceThicknessMaximum": 500},
        "anisotropy": {"anisotropyStrength": 0.2, "anisotropyRotation": np.pi},
    }
    gltf.add("materials", extensions={f"KHR_materials_{k}": v for k, v in extensions.items()})
    for color in ([1, 0, 0, 1], [0, 0, 1, 1]):
        gltf.add("materials", pbrMetallicRoughness={"baseColorFactor": color})
    key = "KHR_materials_variants"
    gltf.json["extensions"] = {key: {"variants": [{"name": n} for n in ("Fancy", "Blue", "Same")]}}
    gltf.json["extensionsRequired"] = [key, *(f"KHR_materials_{name}" for name in extensions)]
    mappings = {"mappings": [{"material": 0, "variants": [0]}, {"material": 2, "variants": [1]}]}
    gltf.node(mesh=gltf.mesh(SQUARE, [0, 1, 2, 0, 2, 3], material=1, extensions={key: mappings}))
    return gltf


def test_a_files_extensions_become_fields():
    material = with_variants().load().with_variant("Fancy").meshes[0].material
    expected = {"transmission": 0.5, "thickness": 2, "attenuation_distance": 3, "ior": 1.7}
    expected |= {"attenuation_color": (1, 0, 0, 1), "dispersion": 0.3, "specular": 1}
    expected |= {"clearcoat": 1, "sheen": (0, 1, 0, 1), "sheen_roughness": 0, "iridescence": 1}
    expected |= {"iridescence_thickness": (100, 500), "anisotropy": 0.2, "anisotropy_rotation": 180}
    assert {name: getattr(material, name) for name in expected} == expected
    assert material.transmission_texture and material.sheen_texture
    copied = pickle.loads(pickle.dumps(replace(material, color="red")))
    np.testing.assert_allclose(to_linear(copied.specular_color[:3]), (4, 1, 0))


def test_variants_share_geometry_and_outlast_other_changes():
    def color(model):
        return model.meshes[0].material.color[:3]

    model = with_variants().load()
    blue = model.with_variant("Blue")
    assert model.variants == blue.variants == ("Fancy", "Blue", "Same")
    assert (color(model), color(blue), color(blue.with_variant("Same"))) == (
        (1, 0, 0),
        (0, 0, 1),
        (1, 0, 0),
    )
    assert blue.meshes[0].geometry is model.meshes[0].geometry
    changed = pickle.loads(pickle.dumps(model.with_materials(lit=False).with_lod())).with_variant(
        "Blue"
    )
    assert color(changed) == (0, 0, 1) and not changed.meshes[0].material.lit
    with pytest.raises(ValueError, match="'Green', but the model's variants are: 'Fancy', 'Blue'"):
        model.with_variant("Green")


def test_the_command_line_takes_a_variant_and_an_environment(tmp_path, capsys):
    (tmp_path / "card.glb").write_bytes(with_variants().glb())
    (tmp_path / "sky.png").write_bytes(png_bytes([[[0, 160, 200]]]))
    line = ["render", f"{tmp_path}/card.glb", "-o", f"{tmp_path}/card.png", "--size", "32x24"]
    assert main([*line, "--variant", "Blue", "--environment", f"{tmp_path}/sky.png"]) == 0
    pixels = sm.Texture(tmp_path / "card.png").pixels
    assert pixels[0, 0, :3].tolist() == [0, 160, 200]
    assert pixels[12, 16, 2] > 150 and pixels[12, 16, :2].max() < 30
    assert main([*line, "--variant", "Green"]) == 1 and "'Fancy'" in capsys.readouterr().err


def test_ktx2_is_refused_with_the_cure():
    gltf = with_variants()
    gltf.json["extensionsRequired"] = ["KHR_texture_basisu"]
    with pytest.raises(sm.LoadError, match=r"KTX2.*PNG"):
        gltf.load()

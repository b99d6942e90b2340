"""Very large images in models, and the alpha of a glTF material."""

import io

import numpy as np
import PIL.Image
import pytest
from formats.samples import seen_from
from model_fixtures import Gltf
from pictures import BLUE, RED

from stillmesh.formats import limits

pytestmark = pytest.mark.filterwarnings("error")
TRIANGLE = np.array([[-1, -1, 0], [1, -1, 0], [0, 1, 0]])


def card_with(image, kind):
    encoded, gltf = io.BytesIO(), Gltf()
    image.save(encoded, kind)
    source = gltf.add("images", bufferView=gltf.view(encoded.getvalue()))
    pbr = {"baseColorTexture": {"index": gltf.add("textures", source=source)}}
    material = gltf.add("materials", pbrMetallicRoughness=pbr)
    gltf.node(mesh=gltf.mesh(TRIANGLE, TEXCOORD_0=TRIANGLE[:, :2], material=material))
    return gltf.load()


def test_a_scans_16k_texture_is_scaled_down_and_drawn(screen):
    card = card_with(PIL.Image.new("L", (16384, 16384), 90), "JPEG")
    assert card.meshes[0].material.texture.size == (8192, 8192)
    assert seen_from(screen, card) == [[90] * 3]


@pytest.mark.parametrize("mode", ["RGBA", "RGB", "P", "LA"])
def test_scaling_down_keeps_the_colour_under_a_clear_texel(mode):
    wide = PIL.Image.new("RGBA", (limits.IMAGE_SIDE + 2, 2), (51, 51, 51, 0))
    wide = wide.convert(mode) if "A" in mode else wide.convert("RGB").convert(mode)
    pixels = card_with(wide, "PNG").meshes[0].material.texture.pixels
    assert pixels.shape == (1, limits.IMAGE_SIDE // 2 + 1, 4)
    assert (pixels == (51, 51, 51, 0 if "A" in mode else 255)).all()


def test_pillows_own_limit_is_told_in_our_words(monkeypatch):
    monkeypatch.setattr(PIL.Image, "MAX_IMAGE_PIXELS", 4)
    with pytest.warns(UserWarning, match="save it as PNG or JPEG"):
        card_with(PIL.Image.new("RGB", (4, 4)), "BMP")
    for kind in ("PNG", "JPEG"):
        assert card_with(PIL.Image.new("RGB", (4, 4)), kind).meshes[0].material.texture


def near_then_far(factor=1, texel=255, vertex=1):
    """A red triangle before a blue one, in one primitive that is marked as blended."""
    gltf = Gltf()
    texture = {"index": gltf.texture([[(255, 255, 255, texel)]])}
    pbr = {"baseColorFactor": [1, 1, 1, factor], "baseColorTexture": texture}
    material = gltf.add("materials", alphaMode="BLEND", pbrMetallicRoughness=pbr)
    positions = np.concatenate([TRIANGLE, TRIANGLE - (0, 0, 1)])
    colors = np.column_stack([np.repeat([RED, BLUE], 3, axis=0) / 255, [vertex] * 6])
    attributes = {"COLOR_0": colors, "TEXCOORD_0": positions[:, :2]}
    gltf.node(mesh=gltf.mesh(positions, material=material, **attributes))
    return gltf.load()


def test_a_blended_material_whose_alpha_is_one_hides_its_far_side(screen):
    assert seen_from(screen, near_then_far()) == [RED]


@pytest.mark.parametrize("alpha", [{"factor": 0.9}, {"texel": 254}, {"vertex": 0.9}], ids=str)
def test_any_other_alpha_stays_blended(alpha):
    assert near_then_far(**alpha).meshes[0].material.blend == "alpha"

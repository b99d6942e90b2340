"""Anisotropic filtering, on a square whose texture is squeezed along one axis only."""

import numpy as np
import pytest
from pictures import flat_frame, quad, srgb

import stillmesh as sm

COLUMNS = np.tile(np.arange(64) % 2 * 1.0, (512, 1))  # 8 texels to a pixel down, and 1 across


def grey_levels(screen, camera, **material):
    frame = flat_frame(camera, lighting=sm.Lighting(sun=None, ambient=1))
    frame.draw(quad(size=4, **material))
    return screen.render(frame).color[..., 0]


@pytest.mark.parametrize("turned", [False, True])
def test_detail_across_a_squeezed_texture_stays_sharp(screen, camera, turned):
    seen = grey_levels(screen, camera, texture=COLUMNS.T if turned else COLUMNS)
    np.testing.assert_allclose(seen.T if turned else seen, 255 * COLUMNS[:64], atol=2)


def test_so_does_that_of_an_emissive_map(screen, camera):
    seen = grey_levels(screen, camera, color="black", emissive="white", emissive_texture=COLUMNS)
    np.testing.assert_allclose(seen, 255 * COLUMNS[:64], atol=2)


def test_detail_along_it_is_averaged_in_linear_light(screen, camera):
    rows = np.tile(np.arange(512)[:, None] % 8 // 6 * 1.0, (1, 64))  # two white in each eight
    np.testing.assert_allclose(grey_levels(screen, camera, texture=rows), srgb(0.25), atol=2)


def test_hard_texels_are_never_mixed(screen, camera):
    noise = np.random.default_rng(0).integers(2, size=(512, 64)) * 1.0
    texture = sm.Texture(noise, filter="nearest", mipmaps=False)
    assert set(np.unique(grey_levels(screen, camera, texture=texture))) == {0, 255}

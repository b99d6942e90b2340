"""Public model files against counts, bounds and pictures that another renderer worked out.

The files are not in the repository. STILLMESH_CORPUS names the folder that holds expected.json.
"""

import base64
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stillmesh as sm
from stillmesh.planning.encoding import variants
from stillmesh.planning.residency import programs
from stillmesh.world.camera import axes_of
from stillmesh.world.materials.pixels import Pixels
from stillmesh.world.materials.texture import Sampling

CORPUS = Path(os.environ.get("STILLMESH_CORPUS", ""))
if not os.environ.get("STILLMESH_CORPUS"):
    pytest.skip("set STILLMESH_CORPUS to the folder of the model corpus", allow_module_level=True)
MODELS = json.loads((CORPUS / "expected.json").read_bytes())["models"]
pytestmark = pytest.mark.filterwarnings("error", "ignore:.*quadknot.obj.mtl")


@pytest.fixture(scope="module")
def sensor():
    with sm.Offscreen(256, 256) as opened:
        yield opened


@pytest.fixture(autouse=True)
def trilinear(monkeypatch):
    """Filter as the references were: without anisotropy, and with straight alpha, which lets the
    black of invisible texels darken the rims of feathers."""
    monkeypatch.setattr(Pixels, "translucent", False)
    features = variants.surface_features

    def straight(*arguments):
        return {name: n for name, n in features(*arguments).items() if name != "PREMULTIPLIED"}

    monkeypatch.setattr(programs, "surface_features", straight)
    monkeypatch.setattr(Sampling, "most_taps", 1)


def unlit(sensor, drawable, expected, side):
    frame = sm.Frame(sm.Camera(**expected["camera"]), lighting=sm.UNLIT, background="transparent")
    frame.draw(drawable)
    return sensor.render(frame, size=(side, side)).color


def assert_bounds(found, expected):
    diagonal = np.linalg.norm(np.subtract(*expected))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4 * diagonal)


def assert_silhouette(color, packed, features):
    mask = np.unpackbits(np.frombuffer(base64.b64decode(packed), np.uint8)).reshape(128, 128) > 0
    drawn = color[..., 3] > 0
    assert (drawn & mask).sum() >= (0.95 if "alpha-mask" in features else 0.98) * (
        drawn | mask
    ).sum()


def block_means(color):
    """Premultiplied means of 8 x 8 pixels, which do not depend on how a driver picks mipmaps."""
    weighted = np.dstack([color[..., :3] * (color[..., 3:] / 255), color[..., 3]])
    return weighted.reshape(32, 8, 32, 8, 4).mean(axis=(1, 3))


@pytest.mark.parametrize("expected", MODELS, ids=lambda model: model["id"])
def test_a_file_and_its_clips(expected, sensor):
    model = sm.load(CORPUS / expected["file"])
    counts = model.triangle_count, model._count("lines"), model._count("points")
    assert counts == (expected["triangles"], expected["lines"], expected["points"])
    assert_bounds(model.bounds, expected["bounds"])
    for own, given in zip(model.cameras, expected.get("file_cameras", []), strict=True):
        assert (own.height is None) == (given["type"] == "perspective")
        assert own.position == pytest.approx(given["position"], abs=1e-5)
        assert -axes_of(own)[2] == pytest.approx(given["direction"], abs=1e-5)
    for own, given in zip(model.lights, expected.get("file_lights", []), strict=True):
        # The forest's sun has a quaternion of length 0.998, which the reference did not normalise.
        assert own.direction == pytest.approx(given["direction"], abs=2e-3)
    if not expected["triangles"]:
        return
    for mesh in model.meshes:
        if not mesh.triangle_count:  # the references leave out lines and points
            mesh.material = sm.Material(color="transparent", blend="mask")
        if expected["format"] == "stl":  # the references draw it white, whatever its colours
            with mesh.edit() as data:
                data.colors = None
    with Image.open(CORPUS / expected["reference"]) as image:
        reference = block_means(np.asarray(image.convert("RGBA")))
    errors = np.abs(block_means(unlit(sensor, model, expected, 256)) - reference)
    assert errors[reference[..., 3] > 0].mean() < 1.5
    # The reference draws a blended mesh's back faces before its front ones, and we keep the file's
    # order. That shows in a few blocks of the one model which overlaps itself so.
    assert errors.max() < (48 if expected["id"] == "gltf-phoenix_bird" else 16)
    # The picture has checked opacity. The silhouettes also count texels too faint for 8 bits.
    for mesh in model.meshes:
        if mesh.material.blend == "alpha":
            mesh.material = replace(mesh.material, blend="opaque")
    features = expected["features"]
    assert_silhouette(unlit(sensor, model, expected, 128), expected["silhouette"], features)
    for clip, given in zip(model.animations, expected.get("animations", []), strict=True):
        assert (clip.name, clip.duration) == (given["name"], pytest.approx(given["duration"]))
        pose = model.pose(clip, given["time"])
        assert_bounds(pose.bounds, given["bounds"])
        assert_silhouette(unlit(sensor, pose, expected, 128), given["silhouette"], features)


def test_the_forest_has_all_its_trees(sensor):
    frame = sm.Frame(culling=sm.Culling(frustum=False, occlusion=False))
    frame.draw(sm.load(CORPUS / "gltf/forest.glb"))
    assert sensor.render(frame, size=(32, 32)).stats.instances == 100_001


def test_the_diorama_is_well_exposed_by_its_own_sun_and_uploads_its_image_once(sensor):
    model = sm.load(CORPUS / "gltf/platformer-diorama.glb")
    frame = sm.Frame(
        model.cameras[0], lighting=sm.Lighting(lights=model.lights), background="transparent"
    )
    frame.draw(model)
    image = sensor.render(frame)
    brightest = image.color[image.color[..., 3] > 0][:, :3].max(axis=1)
    assert (brightest == 255).mean() < 0.05
    assert brightest.mean() > 100
    size = next(m.material.texture for m in model.meshes if m.material.texture).pixels.nbytes
    assert size <= image.stats.texture_bytes < 2 * size

"""Models made from other models, and links of models that are no robots."""

import io

import numpy as np
import pytest
from formats.samples import animated_gltf
from model_fixtures import placement

import stillmesh as sm

pytestmark = pytest.mark.filterwarnings("error")
SLIDER = b"""<robot><link name="base"/><link name="ball"><visual>
<geometry><sphere radius="1"/></geometry></visual></link>
<joint name="x" type="prismatic"><parent link="base"/><child link="ball"/></joint></robot>"""


@pytest.fixture
def slider():
    return sm.load(io.BytesIO(SLIDER))


def picture(screen, camera, drawable, **placing):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    frame.draw(drawable, **placing)
    return screen.render(frame, ids=True)


def test_models_as_parts_keep_their_joints_under_distinct_names(slider):
    pair = sm.Model(
        [slider, (sm.Mesh.box(), (0, -5, 0)), (slider, placement((0, 5, 0), (2, 2, 2)))]
    )
    assert pair.links == ("base", "ball", "base#2", "ball#3")
    assert list(pair.joints) == ["x", "x#1"]
    assert len(pair.meshes) == 2
    pose = pair.pose(joints=[-3, 4])
    assert pose.matrices["ball#3"][:3, 3].tolist() == [8, 5, 0]
    np.testing.assert_allclose(pose.bounds, [[-4, -5.5, -2], [10, 7, 2]])
    again = pair.pose(links=list(pose.matrices.values()))
    np.testing.assert_allclose(again.bounds, pose.bounds)


def test_models_as_parts_keep_their_skins_morphs_and_clips():
    square = animated_gltf().load()
    pair = sm.Model([(square, (0, 0, 1)), sm.Model([(square, (10, 0, 0))])])
    count = len(square.animations)
    assert pair.bounds.tolist() == [[0, 0, 0], [11, 1, 1]]
    for clip in range(count):
        moved = square.pose(clip, 0.5).bounds
        for index, boxes in (
            (clip, [moved + (0, 0, 1), square.bounds + (10, 0, 0)]),
            (clip + count, [square.bounds + (0, 0, 1), moved + (10, 0, 0)]),
        ):
            expected = np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))
            np.testing.assert_allclose(pair.pose(index, 0.5).bounds, expected, atol=1e-6)


def test_a_model_follows_the_meshes_of_the_models_in_it(screen, camera, slider):
    outer = sm.Model([slider])
    assert picture(screen, camera, outer).color[32, 32].tolist() == [255] * 4
    slider.meshes[0].material = sm.Material(color="red")
    assert picture(screen, camera, outer).color[32, 32].tolist() == [255, 0, 0, 255]


def test_the_links_of_a_skinned_model_are_its_nodes(screen, camera):
    square = animated_gltf().load()
    assert square.links == tuple(square.nodes)
    assert not square.joints
    grown = square.pose("Grow", 0.5)
    copied = square.pose(links=list(grown.matrices.values()), ids=[5] * len(square.links))
    np.testing.assert_allclose(copied.bounds, grown.bounds)
    assert set(picture(screen, camera, copied).ids.ravel()) == {0, 5}
    assert set(picture(screen, camera, copied, id=9).ids.ravel()) == {0, 9}
    assert square.with_lod().pose("Grow", 0.5).bounds.tolist() == grown.bounds.tolist()


def test_with_materials_shares_the_geometry_and_leaves_the_original(screen, camera, slider):
    for model in (slider, slider.with_lod()):
        picture(screen, camera, model)
        red = picture(screen, camera, model.with_materials(color="red").pose(joints=[1]))
        assert red.color[32, [24, 56], :3].tolist() == [[0, 0, 0], [255, 0, 0]]
        assert red.stats.geometry_bytes == 0
        assert picture(screen, camera, model).color[32, 32].tolist() == [255] * 4
    with pytest.raises(TypeError, match=r"'colour' is no field of Material\. Use: color"):
        slider.with_materials(colour="red")
    with pytest.raises(ValueError, match="roughness is 2"):
        slider.with_materials(roughness=2)


def test_with_lod_draws_fewer_triangles_in_the_same_place(screen, camera, slider):
    full, coarse = (
        picture(screen, camera, model.pose(joints=[2]), scale=0.4, id=1)
        for model in (slider, slider.with_lod())
    )
    assert 0 < coarse.stats.triangles < full.stats.triangles / 3
    assert (coarse.ids != full.ids).sum() < 0.25 * full.ids.sum()
    with pytest.raises(ValueError, match="pixels is 0"):
        slider.with_lod(0)

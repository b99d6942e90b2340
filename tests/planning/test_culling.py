import numpy as np
import pytest
from pictures import BLACK, WHITE, assert_same, at, flat_frame, quad, rocks

import stillmesh as sm
from stillmesh.planning.occlusion.depths import farthest_by_tile

OFF = sm.Culling(frustum=False, occlusion=False)


def random_town(random, shift):
    """Walls, arches, glass, cut-outs and mirrored copies, with much rubble behind them."""
    holes = np.dstack([np.ones((8, 8, 3)), random.random((8, 8)) > 0.4])
    solids = [
        sm.Mesh.box(color="tan"),
        sm.Mesh.box(color="gray", material=sm.Material(double_sided=True)),
        sm.Mesh.torus(0.5, 0.15, segments=12),
        sm.Mesh.box(color=(0.3, 0.6, 1, 0.4)),
        sm.Mesh.box(
            material=sm.Material(texture=sm.Texture(holes, filter="nearest"), blend="mask")
        ),
        quad("pink"),
    ]
    scene = sm.Scene()
    for number in range(70):
        matrix = np.eye(4)
        matrix[:3, :3] = (np.eye(3) + random.normal(0, 0.25, (3, 3))) * random.uniform(3, 9, 3)
        matrix[:3, 0] *= random.choice([1, -1])
        matrix[:3, 3] = shift + random.normal(0, 14, 3) * (1, 0.3, 1)
        scene.add(solids[number % 6], matrix=matrix, id=number + 1)
    pebbles = rocks(30, random, segments=12)
    for number in range(1500):
        scene.add(pebbles[number % 30], shift + random.uniform(-60, 60, 3) * (1, 0.1, 1), id=99)
    scene.add_many(sm.Mesh.box(0.4), shift + random.uniform(-80, 80, (30_000, 3)) * (1, 0.1, 1))
    return scene


def assert_same_but_for_ties(a, b):
    """Where two objects cross, a pixel may be at equal depth in both, and then either may win."""
    differs = (a.color != b.color).any(axis=2) | (a.ids != b.ids)
    assert differs.sum() <= 2 and (a.ids != b.ids)[differs].all()
    np.testing.assert_allclose(a.depth[differs], b.depth[differs], rtol=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_culling_changes_no_pixel(seed, driver_profile):
    random = np.random.default_rng(seed)
    shift = np.array([1000.0 * (seed % 2), 0, 0])
    scene, occluded = random_town(random, shift), 0
    smooth = seed % 3 == 2
    light = sm.Lighting(sun=sm.Sun((1, -2, 1), shadows=seed == 0), quality="low")
    for view in range(4):
        eye = shift + random.normal(0, 12, 3) * (1, 0.2, 1)  # often inside something
        # A depth image cannot show a tie between samples, so MSAA gets depth too fine for ties.
        camera = sm.Camera(eye, shift, fov=random.uniform(30, 100), near=0.3 if smooth else None)
        if view == 3:
            camera = sm.Camera.orthographic(eye, shift, height=12)
        images = []
        with sm.Offscreen(128, 96, samples=2 if smooth else 1) as screen:
            for culling in (sm.Culling(), sm.Culling(occlusion=False), OFF):
                frame = sm.Frame(camera, lighting=light, culling=culling)
                frame.draw(scene)
                images.append(screen.render(frame, ids=True, depth=True))
        assert_same(images[0], images[1])
        assert_same_but_for_ties(images[0], images[2])
        assert images[2].stats.culled == 0 < images[1].stats.culled
        assert {i.stats.instances + i.stats.culled for i in images} == {31_570}
        occluded += images[0].stats.culled - images[1].stats.culled
    assert occluded > 0


@pytest.mark.parametrize(("size", "tile"), [((6, 9), 3), ((7, 11), 3), ((1, 5), 2), ((3, 2), 4)])
def test_a_tile_keeps_its_farthest_depth_even_if_the_picture_ends_within_it(size, tile):
    depths = np.random.default_rng(0).integers(2**32, size=size, dtype=np.uint32)
    wanted = [
        [depths[y : y + tile, x : x + tile].max() / 2**32 for x in range(0, size[1], tile)]
        for y in range(0, size[0], tile)
    ]
    np.testing.assert_allclose(farthest_by_tile(depths, tile), wanted, rtol=1e-7)


def test_occlusion_is_exact_in_the_very_frame_a_wall_moves(screen):
    scene, camera = sm.Scene(), sm.Camera((0, 0, 10), (0, 0, 0))
    wall = scene.add(sm.Mesh.box((30, 30, 1), color="black"))
    scene.add_many(sm.Mesh.sphere(0.5), np.random.default_rng(0).normal((0, 0, -20), 2, (500, 3)))
    seen = []
    for x in (0, 100, 0):
        wall.update((x, 0, 0))
        frame = flat_frame(camera)
        frame.draw(scene)
        image = screen.render(frame)
        seen.append((at(image, 0), image.stats.instances))
    assert seen[:2] == [(BLACK, 1), (WHITE, 500)] and seen[2][0] == BLACK


@pytest.mark.parametrize("panels", [1, 40])
def test_a_still_camera_keeps_hiding_as_much(screen, panels):
    scene, places = sm.Scene(), np.random.default_rng(0).uniform(-2, 2, (400, 3)) - (0, 0, 4)
    scene.add_many(sm.Mesh.sphere(0.2), places)
    across = (np.arange(panels) - (panels - 1) / 2) * 7 / panels
    scene.add_many(sm.Mesh.box((7.2 / panels, 7, 0.2)), across[:, None] * (1, 0, 0))
    frame = sm.Frame(sm.Camera((0, 0, 10), (0, 0, 0)))
    frame.draw(scene)
    assert {screen.render(frame).stats.triangles for _ in range(70)} == {12 * panels}


def test_a_scene_that_hides_nothing_pays_for_no_depth_image(screen):
    scene, frame = sm.Scene(), sm.Frame(sm.Camera((0, 60, 1), (0, 0, 0)))
    scene.add_many(sm.Mesh.sphere(0.5, segments=12), np.indices((25, 1, 25)).reshape(3, -1).T - 12)
    frame.draw(scene)
    stats = screen.render(frame).stats
    assert (stats.draw_calls, stats.instances) == (1, 625)


@pytest.mark.parametrize("in_scene", [False, True])
def test_max_distance_is_to_the_nearest_point_of_the_bounds(screen, camera, in_scene):
    frame, scene = flat_frame(camera, culling=sm.Culling(max_distance=12)), sm.Scene()
    place = scene.add if in_scene else frame.draw
    place(sm.Mesh.box((1, 1, 100)), (-1, 0, -51.9))
    place(sm.Mesh.box(), (1, 0, -2.6))
    frame.draw(scene)
    image = screen.render(frame)
    assert [at(image, -1), at(image, 1), image.stats.culled] == [WHITE, BLACK, 1]


def test_max_distance_is_exact_among_clusters(screen):
    land = np.indices((400, 1, 400)).reshape(3, -1).T - (200.0, 0, 200)
    scene = sm.Scene()
    scene.add_many(quad(size=0.001), land)
    culling = sm.Culling(frustum=False, max_distance=150.2)
    frame = flat_frame(sm.Camera((0, 0, 0), (0, 0, -1)), culling=culling)
    frame.draw(scene)
    gaps = np.maximum(np.abs(land) - (0.0005, 0.0005, 0), 0)
    assert screen.render(frame).stats.instances == (np.linalg.norm(gaps, axis=1) <= 150.2).sum()

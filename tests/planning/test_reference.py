"""The rendered picture equals an independent ray caster's, on seeded random scenes."""

from functools import cache

import numpy as np
import pytest
import ray_caster as rc

import stillmesh as sm

SIZE = (56, 40)
# Drivers snap vertices to a grid as coarse as 1/16 of a pixel, so each pixel is cast at its centre
# and around it, and must lie within what those rays see.
NUDGES = np.array([[0, 0], [-1, -1], [1, -1], [-1, 1], [1, 1]]) / 32
LENSES = ("perspective", "orthographic", "intrinsics")


@pytest.fixture(scope="module")
def sensor():
    with sm.Offscreen(*SIZE) as screen:
        yield screen


def random_solids(random):
    shapes = [
        sm.Mesh.box(1.4),
        sm.Mesh.sphere(0.9, segments=6),
        sm.Mesh.cone(0.8, 1.6, segments=5),
        sm.Mesh.torus(0.8, 0.35, segments=6),
        sm.Mesh(random.normal(size=(12, 3))),
    ]
    shapes = [(shape, random.integers(256, size=shape.positions.shape) / 255) for shape in shapes]
    solids = []
    for number in range(10):
        shape, colors = shapes[number % len(shapes)]
        matrix = np.eye(4)
        turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
        shear = np.eye(3) + np.triu(random.uniform(-0.6, 0.6, (3, 3)), 1)
        matrix[:3, :3] = turn @ shear * random.uniform(0.5, 1.5, 3) * random.choice([-1, 1], 3)
        matrix[:3, 3] = random.uniform(-2, 2, 3)
        normals = shape.normals if random.random() < 0.7 else None
        id, double_sided = int(random.integers(1, 2**32)), random.random() < 0.3
        solids.append(
            rc.Solid(shape.positions, shape.indices, normals, colors, matrix, id, double_sided)
        )
    return solids


def random_view(lens, random, planes):
    """Our camera, and the reference's rays for every nudge of every pixel."""
    eye, target = 6.5 * rc.unit(random.normal(size=3)), random.uniform(-0.5, 0.5, 3)
    up = random.normal(size=3)
    pose = rc.look_at(eye, target, up)
    pixels = (rc.pixel_grid(SIZE) + NUDGES[:, None]).reshape(-1, 2)
    if lens == "orthographic":
        camera = sm.Camera.orthographic(eye, target, height=5.5, up=up, **planes)
        return camera, rc.parallel_rays(5.5, SIZE, pose, pixels)
    if lens == "perspective":
        fov = random.uniform(35, 65)
        camera = sm.Camera(eye, target, up=up, fov=fov, **planes)
        return camera, rc.pinhole_rays(rc.intrinsics_of(fov, SIZE), pose, pixels)
    fx, fy, cx, cy, skew = random.uniform((40, 40, 20, 12, -5), (70, 70, 36, 28, 5))
    intrinsics = np.array([[fx, skew, cx], [0, fy, cy], [0, 0, 1]])
    camera = sm.Camera.from_intrinsics(intrinsics, SIZE, pose, **planes)
    return camera, rc.pinhole_rays(intrinsics, pose, pixels)


@cache
def case(seed):
    random = np.random.default_rng(seed)
    solids = random_solids(random)
    planes = {"near": 5.0, "far": 7.5} if seed % 4 == 3 else {}
    camera, rays = random_view(LENSES[seed % 3], random, planes)
    sun = random.normal(size=3) + 0.3 * np.subtract(camera.target, camera.position)
    seen = rc.cast(solids, *rays, **planes)
    colors = rc.diffuse(seen, sun, 0.7, 0.25).reshape(len(NUDGES), -1, 3)
    seen = rc.Seen(*(values.reshape(len(NUDGES), -1, *values.shape[1:]) for values in seen))
    lighting = sm.Lighting(sun=sm.Sun(sun, intensity=0.7), ambient=0.25)
    return solids, camera, lighting, seen, colors


def record(solids, camera, lighting, way):
    frame, scene = sm.Frame(camera, lighting=lighting, background="transparent"), sm.Scene()
    for solid in solids:
        mesh = sm.Mesh(
            solid.positions,
            solid.triangles,
            normals=solid.normals,
            colors=solid.colors,
            material=sm.Material(double_sided=solid.double_sided),
        )
        if way == "draw_many":
            frame.draw_many(mesh, matrices=[solid.matrix], ids=[solid.id])
        else:
            place = scene.add if way == "scene" else getattr(frame, way)
            place(mesh, matrix=solid.matrix, id=solid.id)
    if way == "scene":
        frame.draw(scene)
    return frame


def assert_among(actual, nudged, slack):
    excess = np.maximum(nudged.min(axis=0) - actual, actual - nudged.max(axis=0))
    assert excess.max() <= slack


@pytest.mark.parametrize("way", ["draw", "draw_many", "draw_immediate", "scene"])
@pytest.mark.parametrize("seed", range(12))
def test_every_channel_matches_the_ray_caster(sensor, seed, way):
    solids, camera, lighting, seen, colors = case(seed)
    frame = record(solids, camera, lighting, way)

    image = sensor.render(frame, depth=True, ids=True, normals=True)

    sure = (seen.triangle == seen.triangle[0]).all(axis=0)
    solid, empty = sure & (seen.triangle[0] >= 0), sure & (seen.triangle[0] < 0)
    assert sure.mean() > 0.9 and solid.mean() > 0.15 and len(np.unique(seen.id[0, solid])) >= 4
    color, depth = image.color.reshape(-1, 4), image.depth.ravel()
    assert (color[solid, 3] == 255).all() and (color[empty, 3] == 0).all()
    assert np.array_equal(image.ids.ravel()[sure], seen.id[0, sure])
    assert np.isposinf(depth[empty]).all()
    assert_among(depth[solid], seen.depth[:, solid], 1e-4)
    assert_among(image.normals.reshape(-1, 3)[solid], seen.normal[:, solid], 5e-3)
    assert_among(color[solid, :3], colors[:, solid], 1.5)


@pytest.mark.parametrize("seed", range(12))
def test_picking_matches_the_ray_caster(seed):
    solids, camera, lighting, seen, _ = case(seed)
    frame = record(solids, camera, lighting, "scene" if seed % 2 else "draw")
    forward = rc.unit(np.subtract(camera.target, camera.position))
    sure = np.flatnonzero((seen.triangle == seen.triangle[0]).all(axis=0))[::37]

    hits = [frame.pick(pixel, SIZE) for pixel in rc.pixel_grid(SIZE)[sure]]

    assert any(hits)
    assert [hit.id if hit else 0 for hit in hits] == seen.id[0, sure].tolist()
    depths = [(hit.point - camera.position) @ forward if hit else np.inf for hit in hits]
    assert depths == pytest.approx(seen.depth[0, sure], abs=1e-4)

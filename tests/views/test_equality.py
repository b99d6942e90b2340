"""Each view of a batch is what `render` would give."""

from dataclasses import replace

import catalogue
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from view_fixtures import SENSORS, arm, assert_views

import stillmesh as sm

SIZE = 60, 44
CAMERA = sm.Camera((1, 2, 6), (0, 0, 0), fov=45)
STRIPES = sm.Shader(
    fragment="""void fragment(inout Surface s) {
        s.color.rgb *= 0.6 + 0.3 * sin(2.0 * s.position.x) * s.view.z;
    }"""
)


@pytest.fixture(scope="module")
def sensor():
    with sm.Offscreen(*SIZE) as screen:
        yield screen


@pytest.fixture(scope="module")
def things():
    box, ball = sm.Mesh.box(color="gold"), sm.Mesh.sphere(0.7, segments=12)
    pair = sm.Scene()
    pair.add(box, (-0.6, 0, 0), id=7)
    pair.add(ball, (0.6, 0, 0), color="teal")
    return [
        box,
        pair,
        arm(),
        sm.Mesh(ball.positions, ball.indices, material=sm.Material(color="teal", emissive="#400")),
        sm.Mesh.plane(30, color="gray"),
        sm.Mesh.box(material=sm.Material(color=(0, 1, 0, 0.5), blend="alpha")),
        sm.Mesh.cone(material=sm.Material(color=(0.3, 0, 0.4), blend="add")),
        sm.Mesh.torus(material=sm.Material(metallic=0.8, roughness=0.5)),
        sm.Mesh.box(material=sm.Material(shader=STRIPES)),
        catalogue.card(sm.Material(texture=catalogue.pattern(), blend="mask", double_sided=True)),
        sm.Lod([ball, box], [6.5], hysteresis=0),
        sm.Lod.auto(sm.Mesh.sphere(segments=24), pixels=2),
    ]


LIGHTINGS = [
    sm.Lighting(ambient=(0.6, 0.4, 0.5), exposure=1.3, sun=sm.Sun((1, -1, -1), color="wheat")),
    sm.Lighting(
        sun=sm.Sun((0.3, -0.4, -1), follows_camera=True),
        lights=[sm.PointLight((0, 2, 2), range=6)],
        fog=sm.Fog("white", 3, 14),
    ),
]


def random_camera(random):
    position, target = random.normal(size=3) + (0, 1, 6), random.normal(size=3)
    if random.random() < 0.2:
        return sm.Camera.orthographic(position, target, height=random.uniform(3, 7))
    planes = {"near": 4, "far": 8} if random.random() < 0.2 else {}
    up = random.normal(size=3) * 0.3 + (0, 1, 0)
    return sm.Camera(position, target, up=up, fov=random.uniform(25, 80), **planes)


@settings(max_examples=10, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32), as_frames=st.booleans(), one_camera=st.booleans())
def test_a_random_batch_equals_single_renders(sensor, things, seed, as_frames, one_camera):
    random = np.random.default_rng(seed)
    count = int(random.integers(2, 7))
    cameras = [CAMERA] * count if one_camera else [random_camera(random) for _ in range(count)]
    options = {
        "lighting": LIGHTINGS[random.integers(len(LIGHTINGS))],
        "background": random.choice(["navy", "transparent"]).item(),
        "transparency": random.choice(["sorted", "recorded"]).item(),
    }
    whole, singles = sm.Frame(**options), [sm.Frame(each, **options) for each in cameras]
    for frame in (whole, *singles):
        frame.draw(things[0], (0, -1, 0), id=99)
    for which in random.integers(len(things), size=4):
        rows = int(random.integers(1, 9))
        columns = {
            "positions": random.normal(size=(rows, 3)) * 1.5,
            "rotations": random.normal(size=(rows, 4)),
            "scales": random.choice([-1, 1, 1.5], rows),
            "ids": random.integers(3, size=rows) * 2**30,
        }
        views = None if random.random() < 0.3 else random.integers(count, size=rows)
        whole.draw_many(things[which], **columns, views=views)
        for view, frame in enumerate(singles):
            own = slice(None) if views is None else views == view
            frame.draw_many(things[which], **{name: x[own] for name, x in columns.items()})
    sensors = SENSORS if seed % 3 else {"depth": True}

    if as_frames:
        images = sensor.render_many(singles, **sensors)
    else:
        images = sensor.render_many(
            whole, CAMERA if one_camera else cameras, count=count, **sensors
        )

    assert_views(images, [sensor.render(frame, **sensors) for frame in singles])


@pytest.mark.parametrize("name", catalogue.SCENES)
def test_every_visual_feature_works_in_a_batch(sensor, name):
    frame = catalogue.SCENES[name]()
    first = frame.camera or CAMERA
    step = (np.subtract(first.target, first.position) * 0.06)[[2, 1, 0]]
    cameras = [replace(first, position=first.position + step * k) for k in (-1, 0, 2)]
    options = {"size": (160, 120)}

    images = sensor.render_many(frame, cameras, **options)

    # Fresh frames, since `render` would remember their levels of detail.
    assert_views(images, [sensor.render(catalogue.SCENES[name](), c, **options) for c in cameras])


@pytest.mark.parametrize("samples", [1, 4])
def test_nothing_crosses_into_a_neighbouring_view(camera, samples, driver_profile):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    frame.draw_many(sm.Mesh.box((400, 400, 1)), views=[1, 4, 7])

    with sm.Offscreen(33, 17, samples=samples) as screen:
        images = screen.render_many(frame, count=9, depth=True)

    for view, image in enumerate(images):
        assert (image.color[..., :3] == 255 * (view % 3 == 1)).all()
        assert (np.isfinite(image.depth) == (view % 3 == 1)).all()


def test_frames_keep_their_own_light_background_and_2d(sensor, things):
    frames = []
    for index in range(6):
        lighting = sm.Lighting(sun=sm.Sun((index - 3, -1, -1)), ambient=index % 3 / 4)
        frame = sm.Frame(CAMERA, lighting=lighting, background=(index / 6, 0, 0.3, 1 - index % 2))
        frame.draw(things[index % 2 * 7])
        if index == 3:
            frame.lines([(-9, 1, 0), (9, 0, 0)], "red", 2)
        if index > 3:
            frame.rect((-5, 30), (100, 100), "lime")
        frames.append(frame)

    for overlays in (True, False):
        images = sensor.render_many(frames, overlays=overlays, **SENSORS)
        assert_views(images, [sensor.render(f, overlays=overlays, **SENSORS) for f in frames])
    assert images.stats.draw_calls == 2 + 3  # the tiles, and the frame with lines


def test_each_frame_shows_meshes_and_textures_as_they_were_when_it_was_drawn(sensor):
    texture = sm.Texture(np.zeros((2, 2, 3), np.uint8))
    mesh, frames = sm.Mesh.box(2, material=sm.Material(texture=texture)), []
    for index in range(4):
        with texture.edit() as data:
            data.pixels[..., 0] = 60 * (index + 1)
        with mesh.edit() as data:
            data.positions *= 1.1
        frames.append(sm.Frame(CAMERA, lighting=sm.UNLIT))
        frames[-1].draw(mesh)

    images = sensor.render_many(frames)

    assert images.color[:, 22, 30, 0].tolist() == [60, 120, 180, 240]
    assert_views(images, [sensor.render(frame) for frame in frames])


def test_frames_without_a_camera_are_each_framed(sensor, things):
    frames = [sm.Frame() for _ in range(3)]
    for index, frame in enumerate(frames):
        frame.draw(things[index], (100 * index, 0, 0))

    assert_views(sensor.render_many(frames), [sensor.render(frame) for frame in frames])


def test_world_to_camera_moves_the_one_camera(sensor, things):
    K = [[50, 0, 27.5], [0, 55, 24], [0, 0, 1]]
    poses = np.tile(np.diag([1.0, -1, -1, 1]), (5, 1, 1))
    for pose, angle in zip(poses, np.linspace(-0.5, 0.5, 5), strict=True):
        pose[:2, :2] = pose[:2, :2] @ [
            [np.cos(angle), -np.sin(angle)],
            [np.sin(angle), np.cos(angle)],
        ]
        pose[:3, 3] = angle, 0.2, 5 + angle
    frame = sm.Frame(sm.Camera.from_intrinsics(K, SIZE, np.eye(4), far=5.2))
    frame.draw(things[2], id=4)
    frame.draw(things[7], (-1, 0, 0))

    images = sensor.render_many(frame, world_to_camera=poses, **SENSORS)

    cameras = [sm.Camera.from_intrinsics(K, SIZE, pose, far=5.2) for pose in poses]
    assert_views(images, [sensor.render(frame, each, **SENSORS) for each in cameras])


def test_views_far_apart_and_far_from_the_origin_are_exact(sensor, things):
    places = np.array([(0, 0, 0), (5e6, 0, 3e5), (-4e4, 7e6, 0)])
    cameras = [sm.Camera(place + (1, 2, 6), place) for place in places]
    frame = sm.Frame()
    frame.draw_many(things[2], places + 0.123)

    images = sensor.render_many(frame, cameras, **SENSORS)

    assert_views(images, [sensor.render(frame, each, **SENSORS) for each in cameras])


def test_a_batch_ignores_hysteresis(screen):
    lod = sm.Lod([sm.Mesh.box(color="red"), sm.Mesh.box(color="blue")], [5], hysteresis=0.5)
    frame = sm.Frame(lighting=sm.UNLIT)
    frame.draw(lod)
    cameras = [sm.Camera((0, 0, z), (0, 0, 0)) for z in (4, 6, 4)]
    screen.render(frame, cameras[0])

    for _ in range(2):
        assert screen.render_many(frame, cameras).color[:, 32, 32, 0].tolist() == [255, 0, 255]
        frame.text("2D too", (0, 0))


@pytest.mark.parametrize("side", [100, 3000, 1e6])
def test_a_vast_floor_stays_in_its_view_and_keeps_its_depth(screen, side):
    camera, floor = sm.Camera((0.3, 0.5, 2), (0, 0, 0)), sm.Mesh.plane(side)
    frame, single = sm.Frame(camera), sm.Frame(camera)
    frame.draw_many(floor, views=range(0, 120, 2), ids=1)
    single.draw(floor, id=1)

    images = screen.render_many(frame, count=120, depth=True, ids=True)

    assert not images.ids[1::2].any()
    assert_views(images[::2], [screen.render(single, depth=True, ids=True)] * 60, edges=0.02)


def test_one_view_of_something_far_away_costs_the_others_no_precision(screen, camera):
    frame = sm.Frame(camera)
    frame.draw_many(sm.Mesh.box(), [(0, 0, 0.001), (0.2, 0, 0)], ids=[1, 2])
    frame.draw_many(sm.Mesh.box(), (0, 0, -1e9), views=1)

    assert screen.render_many(frame, ids=True).ids[0, 32, 32] == 1

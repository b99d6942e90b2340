import re

import numpy as np
import pytest
from pictures import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    assert_alike,
    assert_light,
    assert_same,
    at,
    flat_frame,
    quad,
    render_fresh,
    rocks,
    seen_at,
)

import stillmesh as sm

SHEAR = np.array([[1, 0.6, 0], [0, 1, 0], [0.3, 0, 1]])
LINEARS = [np.eye(3), np.diag([-1.0, 1, 1]), np.diag([1.0, 4, 1]), SHEAR, -SHEAR]
VIEW = sm.Camera((1, 4, 11), (0, 0, 0))


def affine(linear, translation):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = linear, translation
    return matrix


def transformed(mesh, matrix):
    linear = matrix[:3, :3]
    normals = None if mesh.normals is None else mesh.normals @ np.linalg.inv(linear)
    indices = mesh.indices if np.linalg.det(linear) > 0 else mesh.indices[:, ::-1]
    positions = mesh.positions @ linear.T + matrix[:3, 3]
    return sm.Mesh(positions, indices, normals=normals, colors=mesh.colors)


@pytest.mark.parametrize("shape", ["smooth", "faceted", "no normals"])
def test_every_way_to_draw_gives_the_same_picture(screen, shape):
    mesh = sm.Mesh.box(color="tan") if shape == "faceted" else sm.Mesh.cone(0.8, 1, color="tan")
    if shape == "no normals":
        mesh = sm.Mesh(mesh.positions, mesh.indices, colors=mesh.colors)
    matrices = [affine(linear, (2.3 * n - 4.6, 0, 0)) for n, linear in enumerate(LINEARS)]
    light = sm.Lighting(fog=sm.Fog("navy", 5, 30))
    frames = {
        way: sm.Frame(VIEW, lighting=light) for way in ["draw", "many", "now", "scene", "baked"]
    }
    scene = sm.Scene()
    for matrix in matrices:
        frames["draw"].draw(mesh, matrix=matrix)
        frames["now"].draw_immediate(mesh, matrix=matrix)
        frames["baked"].draw(transformed(mesh, matrix))
        scene.add(mesh, matrix=matrix)
    frames["many"].draw_many(mesh, matrices=matrices)
    frames["scene"].draw(scene)
    images = {way: screen.render(frame, size=(200, 120)) for way, frame in frames.items()}
    for way in ("many", "now", "scene"):
        assert_same(images[way], images["draw"])
    assert_alike(images["baked"], images["draw"])
    assert images["draw"].stats.draw_calls == 2  # mirrored, and not
    assert images["now"].stats.immediate_bytes > 0 == images["now"].stats.geometry_bytes


def test_position_rotation_and_scale_equal_their_matrix(screen):
    mesh, turn = sm.Mesh.box(), sm.rotation((0, 0, 2), 90)
    frames = [sm.Frame(VIEW) for _ in range(3)]
    frames[0].draw(mesh, (1, 2, 0), 3 * turn, (4, 1, 2), color="gold")
    frames[1].draw_many(mesh, (1, 2, 0), rotations=turn, scales=[[4, 1, 2]], colors="gold")
    frames[2].draw(mesh, matrix=affine([[0, -1, 0], [4, 0, 0], [0, 0, 2]], (1, 2, 0)), color="gold")
    first, *others = map(screen.render, frames)
    for image in others:
        assert_alike(first, image)


def test_10000_draws_of_8_meshes_make_8_calls(screen, camera):
    random = np.random.default_rng(0)
    meshes, frame = rocks(8, random), sm.Frame(camera)
    for number, position in enumerate(random.uniform(-1.5, 1.5, (10_000, 3))):
        frame.draw(meshes[number % 8], position, scale=0.05, color=(1, number / 1e4, 1))
    stats = screen.render(frame).stats
    assert (stats.draw_calls, stats.instances, stats.mesh_uploads) == (8, 10_000, 8)
    assert stats.triangles == 10_000 * meshes[0].triangle_count
    assert stats.vertices == 10_000 * len(meshes[0].positions)


@pytest.mark.parametrize(("count", "turned"), [(3001, False), (40_003, False), (40_003, True)])
def test_crowds_of_a_tiny_mesh_equal_unbatched_draws(count, turned):
    random = np.random.default_rng(2)
    positions = random.uniform(-30, 30, (count, 3)).astype(np.float32)
    turns = random.normal(size=(count, 4)) if turned else None
    tile, colors = quad(size=0.4), random.random((count, 3))
    images = []
    for frustum in (True, False):
        with sm.Offscreen(96, 96) as screen:
            frame = sm.Frame(VIEW, culling=sm.Culling(frustum=frustum))
            if not frustum:  # seen alone first, it is stored without copies
                frame.draw(tile)
                screen.render(frame)
                frame = sm.Frame(VIEW, culling=frame.culling)
            frame.draw_many(tile, positions, rotations=turns, colors=colors)
            images.append(screen.render(frame))
    assert_same(*images)
    assert images[0].stats.culled > count / 2 and images[1].stats.culled == 0
    assert images[0].stats.instances + images[0].stats.culled == count


@pytest.mark.parametrize(
    "placement",
    [
        {"position": (np.nan, 0, 0)},
        {"position": np.array([0, np.inf, 0])},
        {"position": (1e39, 0, 0)},
        {"rotation": (0, 0, 0, 0)},
        {"rotation": (0, np.nan, 0, 1)},
        {"scale": 0},
        {"scale": (1, 0, 1)},
        {"scale": np.float32("inf")},
        {"matrix": affine([[1, 2, 3], [2, 4, 6], [0, 1, 0]], 0)},
        {"matrix": affine(np.eye(3), (1, 2, 3)).T},
        {"matrix": np.full((4, 4), np.nan)},
    ],
)
def test_a_bad_transform_is_counted_and_not_drawn(screen, camera, placement):
    frame, mesh, scene = flat_frame(camera), sm.Mesh.box(), sm.Scene()
    ((name, value),) = placement.items()
    plural = {"matrices" if name == "matrix" else f"{name}s": [value]}
    assert frame.draw(mesh, **placement) is False
    assert frame.draw_immediate(mesh, **placement) is False
    assert frame.draw_many(mesh, **plural) == 0
    scene.add(mesh, **placement)
    scene.add_many(sm.Model([mesh, mesh]), **plural)
    frame.draw(scene)
    assert frame.draw(quad("red"), (1, 0, 0)) is True
    image = screen.render(frame)
    assert (image.stats.rejected, image.stats.instances) == (5, 1)
    assert [at(image, 0), at(image, 1)] == [BLACK, RED]


def test_a_scale_of_1e_minus_9_is_drawn_and_lit(screen, camera):
    frames = sm.Frame(camera), sm.Frame(camera), sm.Frame(camera)
    frames[0].draw(sm.Mesh.sphere())
    assert frames[1].draw(sm.Mesh.sphere(1e9), scale=1e-9)
    assert frames[2].draw(sm.Mesh.sphere(1e9), matrix=np.diag([1e-9, 1e-9, 1e-9, 1]))
    first, *others = map(screen.render, frames)
    for image in others:
        assert_alike(first, image)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda f, m: f.draw("robot.glb"), TypeError, "sm.load"),
        (lambda f, m: f.draw(sm.Material()), TypeError, "expected a Mesh"),
        (lambda f, m: f.draw(m, (1, 2)), ValueError, "position has shape (2,)"),
        (lambda f, m: f.draw(m, np.zeros((3, 3))), ValueError, "draw_many"),
        (lambda f, m: f.draw(m, rotation=(0, 90, 0)), ValueError, "sm.rotation"),
        (lambda f, m: f.draw(m, (1, 0, 0), matrix=np.eye(4)), ValueError, "matrix alone"),
        (lambda f, m: f.draw(m, matrix=np.eye(3)), ValueError, "4x4"),
        (lambda f, m: f.draw(m, color=(255, 0, 0)), ValueError, "Divide by 255"),
        (lambda f, m: f.draw(m, material="red"), TypeError, "sm.Material"),
        (lambda f, m: f.draw(m, id=2**32), ValueError, "4294967296"),
        (lambda f, m: f.draw(m, id=1.5), TypeError, "whole"),
        (lambda f, m: f.draw_many(m, np.ones((5, 3)), scales=(1, 2, 3)), ValueError, "[[x, y, z]]"),
        (lambda f, m: f.draw_many(m, np.ones((2, 3)), ids=[1, -1]), ValueError, "holds -1"),
        (lambda f, m: f.lines(np.zeros((3, 3))), ValueError, "strip=True"),
        (lambda f, m: f.text(3.5, (0, 0)), TypeError, "str()"),
        (lambda f, m: f.text("a", (0, 0), anchor="middle"), ValueError, "'center'"),
        (lambda f, m: f.text("a", (0, 0), size=513), ValueError, "512"),
        (lambda f, m: f.text("a", (0, 0), font="no.ttf"), sm.LoadError, "no.ttf"),
        (lambda f, m: f.begin_pass(viewport=(0, 0, 0.5, 1)), ValueError, "in pixels"),
    ],
)
def test_a_wrong_argument_raises_and_records_nothing(screen, camera, call, error, words):
    frame = flat_frame(camera)
    with pytest.raises(error, match=re.escape(words)):
        call(frame, sm.Mesh.box())
    frame.draw(quad("red"))
    image = screen.render(frame)
    assert (at(image, 0), image.stats.instances, image.stats.rejected) == (RED, 1, 0)


def test_green_reads_back_by_tint_vertex_colour_material_and_texture(screen, camera):
    green, frame = np.array([0, 200, 0], np.uint8), flat_frame(camera)
    frame.draw(quad(), (-1.5, 0, 0), color=green)
    frame.draw(quad(green), (-0.5, 0, 0))
    frame.draw(quad(texture=green[None, None]), (0.5, 0, 0))
    frame.draw(quad(), (1.5, 0, 0), material=sm.Material(color=green))
    image = screen.render(frame)
    assert [at(image, x) for x in (-1.5, -0.5, 0.5, 1.5)] == [pytest.approx(green, abs=1)] * 4


def test_textures_have_row_0_on_top_and_mipmaps_in_linear_light(screen, camera):
    frame = flat_frame(camera)
    halves = sm.Texture(np.array([[RED], [BLUE]], np.uint8), filter="nearest")
    frame.draw(quad(texture=halves), (-1, 0, 0))
    frame.draw(quad(texture=np.indices((256, 256)).sum(axis=0) % 2), (1, 0, 0))
    image = screen.render(frame)
    assert [at(image, -1, 0.3), at(image, -1, -0.3)] == [RED, BLUE]
    assert_light(at(image, 1), 0.5, within=2)


def test_msaa_averages_an_edge_in_linear_light(camera):
    frame = flat_frame(camera)
    frame.draw(quad(size=2), (1 + 1 / 32, 0, 0))
    with sm.Offscreen(64, 64, samples=4) as smooth:
        image = smooth.render(frame)
    assert_light(at(image, 0), 0.5, within=2)
    assert [at(image, -0.05), at(image, 0.07)] == [BLACK, WHITE]


@pytest.mark.parametrize("way", ["placements", "scene", "root", "vertices", "levels"])
def test_a_world_shifted_by_1e7_looks_as_at_the_origin(screen, way):
    mesh, offsets = sm.Mesh.cone(0.3, 1, color="tan"), np.random.default_rng(0).normal(size=(9, 3))

    def render(shift):
        light = sm.Lighting(sun=sm.Sun((1, -1, -1)), lights=[sm.PointLight(shift, range=3)])
        frame, scene = sm.Frame(sm.Camera(shift + (0, 1, 4), shift), lighting=light), sm.Scene()
        scene.add_many(mesh, offsets + (shift if way == "scene" else 0))
        if way == "placements":
            frame.draw_many(mesh, offsets + shift)
        elif way in ("scene", "root"):
            frame.draw(scene, shift if way == "root" else (0, 0, 0))
        for offset in offsets if way in ("vertices", "levels") else ():
            baked = transformed(mesh, affine(np.eye(3), offset + shift))
            other = transformed(mesh, affine(100 * np.eye(3), shift))
            frame.draw(baked if way == "vertices" else sm.Lod([other, baked], [0.01]))
        return screen.render(frame, size=(160, 120))

    assert_alike(render(np.array([1e7 + 0.3, -1e7, 1e7 + 0.7])), render(np.zeros(3)))


@pytest.mark.parametrize("target", [(0, 2, -1), (0, 2, -50)])
@pytest.mark.parametrize("order", [1, -1])
def test_planes_1_cm_apart_at_50_m_with_ground_to_1000_km(screen, target, order):
    frame = flat_frame(sm.Camera((0, 2, 0), target))
    frame.draw(sm.Mesh.box((2e6, 10, 2e6), color="blue"), (0, -5, 0))
    frame.draw(
        sm.Mesh.box(color="blue"), (0, 2, 0)
    )  # around the eye, which draws the near plane in
    for color, z in [("lime", -50), ("red", -50.01)][::order]:
        frame.draw_immediate(quad(color, 20), (0, 10, z))
    image = screen.render(frame)
    assert (image.color[14:33, 22:42, :3] == GREEN).all()
    assert (image.color[36:, :, :3] == BLUE).all() and at(image, -1.9, -0.03) == BLUE


@pytest.mark.parametrize("size", [1e-4, 1e6])
def test_the_default_camera_frames_a_model_of_any_size(screen, size):
    def render(radius):
        frame = sm.Frame(background="black")
        frame.draw(sm.Mesh.sphere(radius), (3 * radius, 0, 0))
        return screen.render(frame, depth=True)

    image = render(size)
    assert_alike(image, render(1))
    covered = np.isfinite(image.depth)
    assert covered.mean() > 0.15 and not (covered[[0, -1]].any() or covered[:, [0, -1]].any())


def test_something_close_to_the_eye_in_a_large_world_is_not_clipped(screen):
    frame = flat_frame(sm.Camera((0, 2, 0), (0, 2, -100)))
    frame.draw(sm.Mesh.plane(2000))
    frame.draw(quad("red", 0.005), (0, 2, -0.02))
    assert at(screen.render(frame), 0) == RED


def test_a_camera_may_look_along_its_up(screen):
    camera = sm.Camera((0, 5, 0), (0, 0, 0))
    frame = flat_frame(camera)
    frame.draw(sm.Mesh.box(color="red"), (1, 0, -1))
    image = screen.render(frame)
    assert image.color[21, 43, :3].tolist() == seen_at(image, camera, (1, 0.5, -1)) == RED


def test_zero_normals_and_degenerate_triangles_leave_no_black(screen, camera):
    good = quad(size=2)
    indices = [*good.indices.tolist(), [0, 0, 1], [2, 2, 2]]
    frames = sm.Frame(camera), sm.Frame(camera)
    frames[0].draw(good)
    frames[1].draw(sm.Mesh(good.positions, indices, normals=np.zeros((4, 3))))
    assert_same(*map(screen.render, frames))


def test_index_65535_is_an_ordinary_index(camera):
    positions = np.zeros((70_000, 3))
    positions[65_534:65_538] = quad(size=2).positions
    frame = flat_frame(camera)
    frame.draw(sm.Mesh(positions, quad().indices + 65_534))
    assert (render_fresh(frame).color[16:48, 16:48, :3] == 255).all()


def test_joined_meshes_look_like_their_parts(screen):
    cone, box, mirror = (
        sm.Mesh.cone(color="tan"),
        sm.Mesh.box(color="teal"),
        affine(-SHEAR, (3, 0, 0)),
    )
    whole, parts = sm.Frame(VIEW), sm.Frame(VIEW)
    whole.draw(sm.Mesh.join([cone, (box, (-3, 0, 0)), (cone, mirror)]))
    parts.draw(cone)
    parts.draw(box, (-3, 0, 0))
    parts.draw(cone, matrix=mirror)
    assert_alike(screen.render(whole), screen.render(parts))
    with pytest.raises(ValueError, match="2 materials"):
        sm.Mesh.join([cone, quad(lit=False)])

"""Flat-shaded meshes are drawn from fewer vertices on software drivers, and look the same."""

import numpy as np
import pytest
from pictures import assert_same, render_fresh

import stillmesh as sm
from stillmesh.packet.layout import VertexFormat
from stillmesh.planning.residency.geometry.vertices import pack, shared_indices

VIEW = sm.Camera((2, 3, 7), (0, 0, 0))


def split(mesh, *, normals="face", colors="face", seed=0):
    """`mesh` with three vertices of its own for each triangle."""
    random, corners = np.random.default_rng(seed), mesh.positions[mesh.indices]
    across = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    directions = {"face": across.repeat(3, 0), "vertex": corners.reshape(-1, 3), "none": None}
    shades = random.random((len(corners), 3 if colors == "vertex" else 1, 3))
    return sm.Mesh(
        corners.reshape(-1, 3),
        normals=directions[normals],
        colors=np.broadcast_to(shades, corners.shape).reshape(-1, 3),
        uvs=random.integers(2, size=(corners.size // 3, 2)),
    )


def vertices_used(mesh):
    counts, shares = np.array([[len(mesh.positions)], [mesh.indices.size]]), np.array([True])
    packed = pack([mesh.geometry], VertexFormat.PLAIN, np.array([1]), shares)
    return len(set(shared_indices(packed, shares, *counts).tolist()))


def test_few_vertices_are_left_to_transform():
    ball = sm.Mesh.sphere(segments=12)
    assert vertices_used(sm.Mesh.box()) <= 12  # of 24
    assert vertices_used(split(ball)) <= 1.25 * ball.triangle_count  # of three times as many
    soup = sm.Mesh(split(ball).positions)
    assert vertices_used(soup) <= 0.75 * ball.triangle_count


@pytest.mark.parametrize("colors", ["face", "vertex"])
@pytest.mark.parametrize("normals", ["face", "vertex", "none"])
def test_the_picture_is_that_of_all_the_vertices(screen, normals, colors):
    texture = sm.Texture(np.random.default_rng(1).integers(256, size=(4, 4, 3), dtype=np.uint8))
    ball = split(sm.Mesh.sphere(segments=7), normals=normals, colors=colors)
    others = [split(sm.Mesh.sphere(segments=7), seed=seed) for seed in (1, 2)]  # same corners
    frames = [sm.Frame(VIEW, lighting=sm.Lighting(fog=sm.Fog("navy", 5, 20))) for _ in range(2)]
    for draw in (frames[0].draw, frames[1].draw_immediate):  # streamed vertices are never shared
        draw(ball, (-2, 0, 0))
        draw(ball, (0, 0, 0), material=sm.Material(texture=texture, roughness=0.4))
        draw(others[0], (2, 0, 0), scale=(-1, 1, 1))
        draw(others[1], (0, 2, 0), color=(1, 1, 1, 0.5))
    shared, whole = (screen.render(f, size=(160, 120), depth=True, normals=True) for f in frames)
    assert_same(shared, whole)
    np.testing.assert_array_equal(shared.depth, whole.depth)
    np.testing.assert_array_equal(shared.normals, whole.normals)


def test_a_vertex_hook_sees_every_vertex_with_its_own_normal(screen):
    burst = sm.Shader(vertex="void vertex(inout Vertex v) { v.position += 0.5 * v.normal; }")
    box, frames = sm.Mesh.box(2, color="tan"), [sm.Frame(VIEW) for _ in range(3)]
    frames[0].draw(box)
    frames[1].draw(box, material=sm.Material(shader=burst))
    moved = box.positions + 0.5 * box.normals
    frames[2].draw(sm.Mesh(moved, box.indices, normals=box.normals, colors=box.colors))
    screen.render(frames[0])
    image = screen.render(frames[1])
    assert image.stats.geometry_bytes == 0
    assert_same(image, render_fresh(frames[2]))

"""Baked shade equals values worked out by hand, and a bake changes all its meshes or none."""

import io
import sys

import numpy as np
import pytest
import ray_caster as rc

import stillmesh as sm
from stillmesh.world.meshes import baking as occlusion_baking


def at(x, y, z, scale=1):
    matrix = np.diag([*np.broadcast_to(scale, 3), 1.0])
    matrix[:3, 3] = x, y, z
    return matrix


def speck(**options):
    """A tiny square at the origin, facing up."""
    plane = sm.Mesh.plane(0.001)
    return sm.Mesh(plane.positions, plane.indices, **options)


def light(mesh):
    return rc.decode(mesh.colors[:, 0])


CEILING = sm.Mesh.plane(100), at(0, 1, 0)


def test_a_ceiling_blocks_the_rays_that_are_steep_enough_to_reach_it():
    # At height h, rays of length d reach it within acos(h / d) of the normal: 1 - (h / d) ** 2.
    floor = speck()

    sm.bake_ambient_occlusion(floor, occluders=CEILING, distance=2)

    assert light(floor) == pytest.approx(0.25, abs=0.005)


def test_a_sphere_overhead_blocks_its_form_factor():
    floor = speck()

    sm.bake_ambient_occlusion(floor, occluders=(sm.Mesh.sphere(segments=96), (0, 2, 0)), distance=9)

    assert light(floor) == pytest.approx(1 - (1 / 2) ** 2, abs=0.01)


def test_a_floor_that_ends_at_a_wall_loses_half_its_light_there():
    floor = sm.Mesh.plane(2)
    wall = sm.Mesh.box((2, 400, 400)), at(2, 0, 0)

    sm.bake_ambient_occlusion(floor, occluders=[wall], distance=1.9, rays=1024)

    touching = floor.positions[:, 0] == 1
    assert light(floor)[touching] == pytest.approx(0.5, abs=0.01)
    assert (light(floor)[~touching] == 1).all()


@pytest.mark.parametrize("matrix", [np.eye(4), at(1e7, 0, 0, (-1, 3, 1)), at(0, 0, 0, 1e-5)])
@pytest.mark.parametrize("shape", [sm.Mesh.box, sm.Mesh.sphere, sm.Mesh.cone])
def test_a_convex_mesh_does_not_shade_itself(shape, matrix):
    mesh = shape(color="tomato")
    before = mesh.colors

    sm.bake_ambient_occlusion((mesh, matrix))

    assert np.array_equal(mesh.colors, before)


def test_a_torus_shades_its_hole_and_shows_no_seam():
    torus = sm.Mesh.torus(1, 0.6)

    sm.bake_ambient_occlusion(torus, distance=3)

    radii = np.hypot(*torus.positions[:, ::2].T)
    assert light(torus)[radii < 0.45].max() < 0.65 and light(torus)[radii > 1.5].min() == 1
    _, first, twin = np.unique(torus.positions + 0, axis=0, return_index=True, return_inverse=True)
    assert len(first) < len(twin) and np.array_equal(torus.colors, torus.colors[first[twin]])


def test_colours_are_multiplied_in_linear_light_and_keep_their_type_and_alpha():
    floor = speck(colors=np.tile(np.uint8([255, 128, 0, 77]), (4, 1)))

    sm.bake_ambient_occlusion(floor, occluders=CEILING, distance=2, strength=2 / 3)

    assert floor.colors.dtype == np.uint8
    assert floor.colors.tolist() == [[188, 92, 0, 77]] * 4  # half of 1.0 and of 0.216


def test_meshes_shade_one_another_and_occluders_stay_as_they_are():
    floor, lid, bystander = speck(), sm.Mesh.plane(100), sm.Mesh.box()
    twin, before = floor.copy(), bystander.geometry

    sm.bake_ambient_occlusion(
        [floor, (lid, at(0, 1, 0))], occluders=(bystander, at(50, 2, 50)), distance=2
    )

    assert light(floor) == pytest.approx(0.25, abs=0.005)
    assert (light(lid) < 1).tolist() == (lid.positions[:, ::2] == 50).all(axis=1).tolist()
    assert bystander.geometry is before and twin.colors is None


def test_an_occluder_may_have_many_places():
    ball, together, apart = sm.Mesh.sphere(0.5), speck(), speck()
    places = [at(-1, 1, 0), at(1, 1, 0)]

    sm.bake_ambient_occlusion(together, occluders=(ball, places), distance=5, rays=2048)
    sm.bake_ambient_occlusion(
        apart, occluders=[(ball, place) for place in places], distance=5, rays=2048
    )

    assert np.array_equal(together.colors, apart.colors)
    assert light(together) == pytest.approx(1 - 2 * (0.25 / 2) * 0.5**0.5, abs=0.01)


def test_a_mirror_keeps_the_outside_out():
    floor = speck()

    sm.bake_ambient_occlusion((floor, at(0, 0, 0, (-1, 1, 1))), occluders=CEILING, distance=2)

    assert light(floor) == pytest.approx(0.25, abs=0.005)


def test_what_casts_no_shadow_gives_no_shade():
    floor, glass = speck(), sm.Mesh.plane(100, material=sm.Material(casts_shadows=False))

    sm.bake_ambient_occlusion(floor, occluders=(glass, at(0, 1, 0)), distance=2)

    assert floor.colors is None


def test_loose_vertices_flat_triangles_and_empty_meshes_are_left_alone():
    square = speck()
    floor = sm.Mesh([*square.positions, (0, 0.5, 0)], [*square.indices, (0, 0, 4)])

    sm.bake_ambient_occlusion(
        [floor, sm.Mesh([]), sm.Mesh(np.zeros((3, 3)))], occluders=CEILING, distance=2
    )

    assert light(floor) == pytest.approx([0.25] * 4 + [1], abs=0.005)


def test_the_same_input_gives_the_same_colours_and_progress_rises_to_one():
    first, second, shares = sm.Mesh.torus(), sm.Mesh.torus(), []

    sm.bake_ambient_occlusion(first, distance=3, progress=shares.append)
    sm.bake_ambient_occlusion(second, distance=3)

    assert first.colors.min() < 1 and np.array_equal(first.colors, second.colors)
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize("moment", [0.6, 1])
def test_an_interrupted_bake_changes_nothing(moment):
    meshes = [sm.Mesh.torus(1, 0.6), sm.Mesh.torus(3, 1)]
    before = [mesh.geometry for mesh in meshes]

    def interrupt(share):
        if share >= moment:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sm.bake_ambient_occlusion(meshes, progress=interrupt)

    assert [mesh.geometry for mesh in meshes] == before


@pytest.mark.parametrize(("terminal", "quiet"), [(True, 0), (False, 0), (True, 1e9)])
def test_only_a_long_bake_on_a_terminal_writes_a_line(monkeypatch, terminal, quiet):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(occlusion_baking, "_QUIET_SECONDS", quiet)

    sm.bake_ambient_occlusion(sm.Mesh.torus())

    last = stream.getvalue().rpartition("\r")[2]
    assert last == ("Baking ambient occlusion: 100%\n" if terminal and not quiet else "")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"occluders": "wall.glb"}, TypeError, "occluders holds 'wall.glb'"),
        ({"occluders": (CEILING[0], np.eye(3))}, ValueError, r"shape \(3, 3\), expected"),
        ({"occluders": (CEILING[0], at(0, 0, 0, 0))}, ValueError, "invertible"),
        ({"occluders": (CEILING[0], at(np.nan, 0, 0))}, ValueError, "finite"),
        ({"distance": 0}, ValueError, "distance is 0"),
        ({"strength": 2}, ValueError, "strength is 2"),
        ({"rays": 0.5}, TypeError, "rays is 0.5"),
        ({"progress": True}, TypeError, "progress is True"),
    ],
)
def test_a_wrong_argument_is_named(options, error, message):
    with pytest.raises(error, match=message):
        sm.bake_ambient_occlusion(speck(), **options)


def test_one_mesh_cannot_be_baked_in_two_places():
    box = sm.Mesh.box()

    with pytest.raises(ValueError, match=r"mesh\.copy\(\)"):
        sm.bake_ambient_occlusion([box, (box, at(2, 0, 0))])


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "embreex.rtcore_scene", None)

    with pytest.raises(sm.Error, match=r"pip install .*\[ao\]"):
        sm.bake_ambient_occlusion(speck())

"""`Lod.auto` keeps what a mesh looks like, and its stated errors are true."""

import gc
import pickle
import weakref
from collections import Counter

import numpy as np
import pytest
import ray_caster as rc

import stillmesh as sm
from stillmesh.algorithms.simplification.levels import simplify
from stillmesh.core.tracking import snapshot_of
from stillmesh.world.meshes import auto_levels
from stillmesh.world.meshes.geometry import origin_of


@pytest.fixture(scope="module")
def sensor():
    with sm.Offscreen(160, 90) as screen:
        yield screen


def errors(lod):
    return snapshot_of(lod).lod.thresholds


def ground(side, height=lambda x, z: 0 * x):
    """The positions and triangles of a grid from -1 to 1."""
    x, z = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    cells = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = cells + np.array([0, side, 1, 1, side, side + 1])
    return np.stack([x, height(x, z), z], axis=-1).reshape(-1, 3), triangles.reshape(-1, 3)


def boulder(segments=32):
    ball = sm.Mesh.sphere(segments=segments)
    lumps = 1 + 0.12 * np.sin(ball.positions @ [[3, 1], [1, -5], [2, 4]]).sum(axis=1, keepdims=True)
    return sm.Mesh(ball.positions * lumps, ball.indices, normals=ball.normals)


def stepped_terrain(side=32):
    """Flat green treads and brown risers, each square with vertices and a normal of its own."""
    x, z = np.indices((side, side)) / side
    heights = np.rint(3 + 2.9 * np.sin(5 * x + 1) * np.cos(4 * z))
    filled = np.pad(np.arange(6)[:, None] < heights[:, None, :], 1)
    filled[1:-1, 0, 1:-1] = True
    quads, normals = [], []
    for axis, sign in [(0, 1), (0, -1), (1, 1), (2, 1), (2, -1)]:
        out, u, v = np.roll(np.eye(3), -axis, axis=0)
        square = np.array([-u - v, u - v, u + v, v - u])[::sign] / 2 + sign * out / 2
        cells = np.argwhere(filled & ~np.roll(filled, -sign, axis))
        quads.append(cells[:, None] + square)
        normals.append(np.tile(sign * out, (4 * len(cells), 1)))
    positions, normals = np.concatenate(quads).reshape(-1, 3), np.concatenate(normals)
    triangles = np.arange(0, len(positions), 4)[:, None] + [0, 1, 2, 0, 2, 3]
    colors = np.where(normals[:, 1:2] == 1, (0.3, 0.7, 0.3), (0.5, 0.3, 0.1))
    positions = (positions - (side / 2, 0, side / 2)) * (1, 0.25, 1)
    return sm.Mesh(positions, triangles.ravel(), normals=normals, colors=colors)


def soup(mesh):
    return sm.Mesh(mesh.positions[mesh.indices.ravel()])


def notched_plate():
    """Thin, so that closing the notch would move no point of it far from the result."""
    positions, triangles = ground(13)
    x, _, z = positions[triangles].mean(axis=1).T
    top = triangles[(np.abs(x) > 0.34) | (z < 0)]
    rim = np.array([(a, b) for a, b in open_edges(top.tolist())]).T
    low = len(positions)
    walls = np.column_stack([rim[1], rim[0], rim[0] + low, rim[1], rim[0] + low, rim[1] + low])
    faces = np.concatenate([top, top[:, ::-1] + low, walls.reshape(-1, 3)])
    return sm.Mesh(np.concatenate([positions, positions - (0, 0.01, 0)]), faces)


def open_edges(triangles):
    edges = Counter((t[n], t[(n + 1) % 3]) for t in triangles for n in range(3))
    return edges - Counter({(b, a): count for (a, b), count in edges.items()})


def outline(mesh):
    return open_edges([list(map(tuple, t)) for t in mesh.positions[mesh.indices].tolist()])


def farthest(source, target, count=250):
    """The greatest distance from random points of one mesh to another, by trying every triangle."""
    random = np.random.default_rng(0)
    chosen = source.positions[source.indices[random.integers(source.triangle_count, size=count)]]
    points = np.einsum("nk,nki->ni", random.dirichlet([0.5] * 3, count), chosen)[:, None]
    a, b, c = target.positions[target.indices.T].astype(float)
    normals = rc.unit(np.cross(b - a, c - a))
    distances, inside = np.inf, True
    for start, edge in ((a, b - a), (b, c - b), (c, a - c)):
        offsets = points - start
        share = np.clip(np.vecdot(offsets, edge) / np.vecdot(edge, edge), 0, 1)
        distances = np.minimum(distances, np.linalg.norm(offsets - share[..., None] * edge, axis=2))
        inside &= np.vecdot(offsets, np.cross(normals, edge)) >= 0
    return np.where(inside, np.abs(np.vecdot(points - a, normals)), distances).min(axis=1).max()


SHAPES = {
    "boulder": boulder,
    "soup": lambda: soup(boulder(24)),
    "torus": sm.Mesh.torus,
    "hills": lambda: sm.Mesh(*ground(25, lambda x, z: 0.2 * np.sin(4 * x) * np.cos(3 * z))),
    "steps": lambda: stepped_terrain(16),
    "plate": notched_plate,
}


@pytest.mark.parametrize("make", SHAPES.values(), ids=SHAPES)
def test_levels_shrink_keep_their_outline_and_stay_within_their_errors(make):
    mesh = make()

    lod = sm.Lod.auto(mesh)

    finest, *coarser = lod.meshes
    counts = [level.triangle_count for level in lod.meshes]
    assert finest is mesh and 0 < counts[-1] < counts[0] / 5
    assert (np.diff(counts) < 0).all() and (np.diff([0, *errors(lod)]) > 0).all()
    for level, error in zip(coarser, errors(lod), strict=True):
        assert outline(level) == outline(mesh)
        assert max(farthest(mesh, level), farthest(level, mesh)) <= error


def test_meshes_are_simplified_together_and_come_out_as_they_would_alone(monkeypatch):
    makers = [*SHAPES.values(), sm.Mesh.box, lambda: sm.Mesh(np.zeros((300, 3)))] * 2
    auto_levels.build_requested_levels()
    expected = []
    for make in makers:
        lod = sm.Lod.auto(make())
        expected.append((errors(lod), [m.positions[m.indices].tolist() for m in lod.meshes]))
    batches = []
    monkeypatch.setattr(auto_levels, "simplify", lambda x: batches.append(len(x)) or simplify(x))

    scene, together = sm.Scene(), []
    for make in makers:
        together.append(sm.Lod.auto(make()))
        scene.add(together[-1])

    for lod, (own_errors, triangles) in zip(together, expected, strict=True):
        assert errors(lod) == own_errors
        assert [m.positions[m.indices].tolist() for m in lod.meshes] == triangles
    assert batches == [len(makers)]


def test_a_large_mesh_is_simplified_at_once_rather_than_in_the_first_frame(monkeypatch):
    lod = sm.Lod.auto(sm.Mesh(*ground(180)))
    monkeypatch.setattr(auto_levels, "simplify", None)

    assert lod.meshes[-1].triangle_count < 2000


def test_the_errors_are_not_much_overstated():
    mesh = boulder()
    lod = sm.Lod.auto(mesh)

    for level, error in zip(lod.meshes[1:], errors(lod), strict=True):
        assert error < 3 * max(farthest(mesh, level), farthest(level, mesh))


def test_flat_ground_loses_its_inside_at_no_cost_and_keeps_its_uvs():
    positions, triangles = ground(30)

    lod = sm.Lod.auto(sm.Mesh(positions, triangles, uvs=positions[:, ::2] * 3))

    coarsest = lod.meshes[-1]
    assert coarsest.triangle_count < len(triangles) / 6 and errors(lod)[-1] < 1e-4
    assert coarsest.uvs == pytest.approx(coarsest.positions[:, ::2] * 3)


def test_a_pattern_on_flat_ground_counts_as_detail():
    positions, triangles = ground(31)
    spot = np.linalg.norm(positions, axis=1, keepdims=True) < 0.3
    lod = sm.Lod.auto(sm.Mesh(positions, triangles, colors=np.where(spot, (1.0, 0, 0), 1.0)))
    origins = np.column_stack([np.linspace(-0.9, 0.9, 181), np.ones(181), np.full(181, 0.01)])

    assert errors(lod)[0] < 0.1
    for level, error in zip(lod.meshes[1:], errors(lod), strict=True):
        solid = rc.Solid(level.positions, level.indices, None, level.colors, np.eye(4), 1)
        green = rc.cast([solid], origins, np.tile([0, -1.0, 0], (181, 1))).albedo[:, 1]
        past_edge = np.abs(origins[:, 0]) - 0.3
        assert (green[past_edge < -error - 0.04] < 0.5).all()
        assert (green[past_edge > error + 0.04] > 0.5).all()


def test_hard_edges_and_their_colours_stay_hard():
    lod = sm.Lod.auto(stepped_terrain())

    assert errors(lod)[0] < 1e-3
    for level in lod.meshes[1:]:
        for values in (level.normals, level.colors):
            assert not np.ptp(values[level.indices], axis=1).any()
    a, b, c = lod.meshes[1].positions[lod.meshes[1].indices.T]
    normals = lod.meshes[1].normals[lod.meshes[1].indices[:, 0]]
    assert rc.unit(np.cross(b - a, c - a)) == pytest.approx(normals, abs=1e-6)


def test_small_separate_pieces_never_vanish():
    ball = sm.Mesh.sphere(0.01, segments=8)
    places = np.indices((3, 3, 3)).reshape(3, -1).T
    indices = ball.indices + len(ball.positions) * np.arange(len(places))[:, None, None]
    cloud = sm.Mesh((ball.positions + places[:, None]).reshape(-1, 3), indices.ravel())

    coarsest = sm.Lod.auto(cloud).meshes[-1]

    assert coarsest.triangle_count < cloud.triangle_count / 4
    assert len(np.unique(np.rint(coarsest.positions) + 0, axis=0)) == len(places)


@pytest.mark.parametrize(
    "mesh",
    [
        sm.Mesh([]),
        sm.Mesh.box(),
        sm.Mesh(np.zeros((300, 3))),
        sm.Mesh(np.random.default_rng(0).random((300, 3))),
    ],
    ids=["empty", "box", "one point", "loose triangles"],
)
def test_a_mesh_with_nothing_to_spare_has_one_level(mesh):
    assert sm.Lod.auto(mesh).meshes == (mesh,)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_tangled_and_degenerate_triangles_keep_their_outline(seed):
    random = np.random.default_rng(seed)
    ball = boulder(16)
    indices = ball.indices.copy()
    indices.flat[random.integers(indices.size, size=8)] = random.integers(100, size=8)
    indices = np.concatenate([indices, indices[:20], indices[40:90, ::-1]])
    mesh = sm.Mesh(np.rint(ball.positions * (3 + seed)) + 0, indices, normals=0 * ball.normals)
    proper = [t for t in mesh.positions[indices].tolist() if len(set(map(tuple, t))) == 3]

    lod = sm.Lod.auto(mesh)

    assert len(lod.meshes) > 1 and np.isfinite(errors(lod)).all()
    for level in lod.meshes[1:]:
        assert outline(level) == outline(sm.Mesh(np.reshape(proper, (-1, 3))))


@pytest.mark.parametrize(("scale", "shift"), [(2.0**-14, 0), (2.0**20, 0), (1, 1e7)])
def test_size_and_place_only_scale_the_errors(scale, shift):
    positions = np.rint(boulder().positions * 1024) / 1024
    here = sm.Lod.auto(sm.Mesh(positions, boulder().indices))

    there = sm.Lod.auto(sm.Mesh(positions * scale + shift, boulder().indices))

    assert np.divide(errors(there), scale) == pytest.approx(errors(here))
    assert len({origin_of(level.geometry) for level in there.meshes}) == 1


def test_more_pixels_switch_sooner_on_the_same_levels():
    mesh = boulder(16)

    strict, loose = sm.Lod.auto(mesh), sm.Lod.auto(mesh.geometry, pixels=4)

    assert errors(strict) == pytest.approx(4 * np.array(errors(loose)))
    assert strict.meshes[-1].geometry is loose.meshes[-1].geometry


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match=r"mesh is 'rock\.glb'"):
        sm.Lod.auto("rock.glb")
    with pytest.raises(ValueError, match="pixels is 0"):
        sm.Lod.auto(sm.Mesh.box(), pixels=0)


def test_an_edit_rebuilds_the_levels_and_frees_the_old_ones():
    mesh = boulder(16)
    lod = sm.Lod.auto(mesh)
    old, before = weakref.ref(lod.meshes[-1].geometry), errors(lod)

    with mesh.edit() as data:
        data.positions *= 2
    gc.collect()

    assert old() is None
    assert errors(lod) == pytest.approx(2 * np.array(before))
    assert np.array_equal(lod.bounds, mesh.bounds)


def test_it_pickles_with_its_levels_and_still_follows_its_mesh(monkeypatch):
    lod = sm.Lod.auto(boulder(16), pixels=2)
    pickled = pickle.dumps((lod.meshes[0], lod))
    with monkeypatch.context() as patched:
        patched.setattr("stillmesh.world.meshes.auto_levels.simplify", None)
        mesh, copy = pickle.loads(pickled)
        assert errors(copy) == errors(lod) and copy.meshes[0] is mesh

    assert np.array_equal(copy.meshes[-1].positions, lod.meshes[-1].positions)
    with mesh.edit() as data:
        data.positions *= 2
    assert np.array_equal(copy.bounds, 2 * lod.bounds)


def picture(sensor, what, camera, **placement):
    frame = sm.Frame(camera, lighting=sm.UNLIT, background="black")
    frame.draw(what, id=1, **placement)
    return sensor.render(frame, ids=True)


def test_a_new_material_shows_on_a_coarse_level_and_uploads_nothing(sensor):
    mesh, camera = boulder(), sm.Camera((0, 0, 25), (0, 0, 0))
    lod = sm.Lod.auto(mesh)
    before = picture(sensor, lod, camera)

    mesh.material = sm.Material(color="red")
    after = picture(sensor, lod, camera)

    assert before.stats.geometry_bytes > 0 and after.stats.geometry_bytes == 0
    assert 0 < after.stats.triangles < mesh.triangle_count / 3
    assert after.color[45, 80, :3].tolist() == [255, 0, 0]


@pytest.mark.parametrize("scale", [1, 10])
def test_a_level_is_taken_once_its_error_is_one_pixel(sensor, scale):
    lod = sm.Lod.auto(boulder())
    reach = lod.bounds[1, 2] + errors(lod)[1] * 45  # the focal length in pixels, at 90 degrees

    def triangles(away):
        camera = sm.Camera((0, 0, away * scale), (0, 0, 0), fov=90)
        return picture(sensor, lod, camera, scale=scale).stats.triangles

    assert [triangles(0.97 * reach), triangles(1.03 * reach)] == [
        level.triangle_count for level in lod.meshes[1:3]
    ]


def grown(mask, pixels):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(mask, pixels), (2 * pixels + 1,) * 2)
    return windows.any(axis=(2, 3))


@pytest.mark.parametrize("pixels", [1, 3])
def test_stepped_terrain_at_a_low_angle_has_no_holes_and_keeps_within_its_pixels(sensor, pixels):
    terrain = stepped_terrain()
    lod, counts = sm.Lod.auto(terrain, pixels=pixels), set()

    for away in (22, 35, 60, 100, 160):
        camera = sm.Camera((0.4 * away, 0.15 * away, away), (0, 0, 0), fov=30)
        exact, simple = picture(sensor, terrain, camera), picture(sensor, lod, camera)
        counts.add(simple.stats.triangles)

        solid, drawn = exact.ids > 0, simple.ids > 0
        assert drawn.sum() > 100
        assert drawn[~grown(~solid, pixels)].all(), "a hole"
        assert grown(solid, pixels)[drawn].all(), "a bulge"
    assert len(counts) > 1 and max(counts) < terrain.triangle_count / 2

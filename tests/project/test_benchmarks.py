"""The benchmark scenes are what they are said to be, and the contestants do the same work."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import stillmesh as sm
from benchmarks import contestants, scenes
from benchmarks.contestants.opengl import HandWritten
from benchmarks.contestants.with_stillmesh import Immediate, Plain
from benchmarks.harness import capacity
from benchmarks.programs import calls, worlds
from benchmarks.results import targets
from benchmarks.results.pictures import difference, is_same
from benchmarks.scenes import building, fields
from benchmarks.scenes.view import SIZE

REDUCED = {"small": 20, "static": 30, "calls": 300, "city": 400, "swarm": 2_000, "forest": 3_000}


def in_view(world, index):
    return world.view(index).sees(world.positions, np.zeros_like(world.positions), SIZE).sum()


def distinct(shapes):
    return len({shape.positions.tobytes() for shape in shapes})


def picture_of(kind, world, frames=(0, 91), size=(320, 180)):
    contestant = kind(world, size)
    try:
        for index in frames:
            contestant.measure(index)
        return contestant.picture()
    finally:
        contestant.close()


def benchmarks(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_static_is_two_thousand_distinct_meshes_in_view():
    world = fields.static()
    assert distinct(world.shapes) == in_view(world, 0) == in_view(world, 400) == 2_000
    assert sum(len(shape.positions) for shape in world.shapes) == 1_160_000
    thousands = [round(build.args[0] * 0.58) for build in scenes.STATIC_PARTS.values()]
    assert thousands == [158, 376, 718]


def test_city_is_twenty_thousand_distinct_towers_seen_from_the_street():
    world = fields.city()
    triangles = [len(shape.triangles) for shape in world.shapes]
    assert distinct(world.shapes) == len(world.positions) == 20_000
    assert (min(triangles), max(triangles)) == (100, 300)
    assert world.view(0).eye[1] < 2
    assert world.view(1).eye != world.view(0).eye


def test_calls_is_ten_thousand_objects_over_eight_shapes():
    world = fields.calls()
    assert in_view(world, 0) == len(world.positions) == 10_000
    assert distinct(world.shapes) == len(set(world.shape_of)) == 8
    assert world.redrawn


def test_swarm_moves_a_hundred_thousand_instances_in_each_frame():
    world = fields.swarm()
    assert [len(shape.triangles) for shape in world.shapes] == [6]
    assert in_view(world, 0) == 100_000
    assert (world.positions_at(1) != world.positions_at(0)).any(axis=1).all()


def test_forest_shows_about_twenty_thousand_of_a_million_trees():
    world = fields.forest()
    assert [len(shape.triangles) for shape in world.shapes] == [24]
    assert len(world.positions) == 1_000_000
    assert 19_000 < in_view(world, 0) < 21_000


def test_more_forest_keeps_the_trees_that_were_there():
    def trees(world):
        return set(map(tuple, np.column_stack([world.positions, world.yaws, world.scales])))

    assert trees(fields.forest(500)) < trees(fields.forest(5_000))


def test_small_is_twenty_meshes_and_a_hud():
    world = fields.small()
    assert distinct(world.shapes) == in_view(world, 0) == 20
    assert world.hud


def test_interior_is_two_hundred_rooms_that_use_every_material_and_texture():
    world = scenes.interior()
    rooms = {child.node for child in building.placed(world.building, down_to="room")}
    used = {world.materials[child.node.material] for child in building.placed(world.building)}
    assert sum(isinstance(room, building.Group) for room in rooms) == 200
    assert len(used) == len(world.materials) == 300
    assert len({world.textures[m.texture].tobytes() for m in used if m.texture is not None}) == 50
    assert ((world.route > world.bounds[0]) & (world.route < world.bounds[1])).all()


@pytest.mark.parametrize("index", [1, 91, 260, 5000])
def test_sandbox_changes_as_much_in_every_frame(index):
    world = scenes.sandbox()
    everything = world.changes(None, index).new
    assert len(everything.numbers) == 5_000
    assert (len(set(everything.shapes)), len(set(everything.materials))) == (20, 50)
    changes = world.changes(index - 1, index)
    assert [len(each.numbers) for each in changes[:3]] == [20, 20, 500]
    assert (len(changes.edited), len(changes.lines)) == (1, 200)
    before = world.objects(changes.moved.numbers, index - 1)
    assert (before.positions != changes.moved.positions).any(axis=1).all()


def test_a_frame_of_sandbox_is_the_same_whatever_came_before():
    kind, world = contestants.load("opengl:HandWritten", "sandbox"), scenes.sandbox(600)
    direct = picture_of(kind, world, [24])
    np.testing.assert_array_equal(picture_of(kind, world, [0, 70, 21, 22, 23, 24]), direct)
    assert (picture_of(kind, world, [23]) != direct).any()


@pytest.mark.parametrize(("scene", "extent"), [("interior", (1, 3)), ("sandbox", (5_000,))])
def test_stillmesh_draws_the_applications_as_hand_written_opengl_does(scene, extent):
    world = scenes.SCENES[scene](*extent)
    ours, reference = (
        picture_of(contestants.load(source, scene), world, [150], SIZE)
        for source in ("with_stillmesh:Plain", "opengl:HandWritten")
    )
    assert is_same(difference(ours, reference, world.hud, scene))
    assert not is_same(difference(np.roll(ours, 2, axis=1), reference, world.hud, scene))


@pytest.mark.parametrize(
    ("scene", "kind"), [*((scene, Plain) for scene in REDUCED), ("static", Immediate)]
)
def test_stillmesh_draws_what_hand_written_opengl_draws(scene, kind):
    world = scenes.SCENES[scene](REDUCED[scene])
    reference = picture_of(HandWritten, world)
    empty = np.broadcast_to(reference[-1, 0], reference.shape)

    assert is_same(difference(picture_of(kind, world), reference, world.hud))
    assert not is_same(difference(empty, reference, world.hud))


def test_a_target_is_set_by_the_fastest_peer_with_the_right_picture():
    wrong = {"mean_error": 30, "share_off": 0.5}
    city = {
        "stillmesh": {"kind": "ours", "frame_ms": 30},
        "slow": {"kind": "expert", "frame_ms": 400},
        "fast": {"kind": "expert", "frame_ms": 100},
        "blank": {"kind": "expert", "frame_ms": 1, "picture": wrong},
        "absent": {"status": "not installed"},
    }
    (target,) = targets.evaluate({"scenes": {"city": city}})
    assert target == ("city: frame, stillmesh / fast", 0.3, 0.12, "x")
    assert not target.is_met


def test_the_gpu_plan_and_the_wide_forest_have_targets_of_their_own():
    forest = {
        "stillmesh-gpu": {"frame_ms": 40, "own_units": 3},
        "stillmesh-10x": {"setup_s": 8, "memory_bytes": 2e9},
        "opengl": {"frame_ms": 80},
    }
    found = [target[1:3] for target in targets.evaluate({"scenes": {"forest": forest}})]
    assert found == [(0.5, 1), (3, 2), (8, 10), (2, 1.5)]


def test_a_run_writes_figures_tables_and_pictures(tmp_path):
    run = benchmarks("--scenes=small", "--only=stillmesh,opengl", "--rounds=2", "--out", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr

    ours = json.loads((tmp_path / "results.json").read_text())["scenes"]["small"]["stillmesh"]
    assert len(ours["round_ms"]) == 2
    assert ours["own_ms"] == max(ours["noop_ms"], ours["python_ms"])
    assert ours["own_units"] > 0
    assert "same as opengl" in (tmp_path / "results.md").read_text()
    assert is_same(ours["picture"])
    assert (tmp_path / "pictures/small.stillmesh.png").exists()


def test_an_unknown_scene_is_named_with_those_that_exist():
    run = benchmarks("--scenes=town")
    assert run.returncode == 2
    assert "no scene 'town'; choose from small, static" in run.stderr


@pytest.mark.parametrize(
    ("limit", "rocks", "ended_at"), [(None, 96, "the speed of the driver"), (50, 32, "a limit")]
)
def test_the_search_for_capacity_ends_at_the_speed_or_a_limit(monkeypatch, limit, rocks, ended_at):
    def frame_ms(world, size):
        if limit and len(world.shapes) > limit:
            raise sm.LimitError("Too many.")
        return capacity.BUDGET_MS * len(world.shapes) / 100

    monkeypatch.setattr(capacity, "SHAPES", 4)
    monkeypatch.setattr(capacity, "frame_ms", frame_ms)
    found = capacity.search(SIZE)
    assert found["vertices"] == 580 * rocks and found["ended_at"].startswith(ended_at)


def test_the_ordinary_programs_draw_in_few_calls(screen):
    fills = [set_up(2000) for set_up in worlds.PROGRAMS.values()] + [*calls.PROGRAMS.values()]
    for fill in fills:
        for step in range(2):
            frame = sm.Frame()
            fill(frame, step)
            image = screen.render(frame)
        assert (image.color != image.color[0, 0]).any() and image.stats.draw_calls <= 3


def test_the_contestants_of_the_views_benchmark_draw_the_same_pictures():
    options = "--only", "batch", "frames", "loop", "--views", "5", "--sides", "64", "--rounds", "1"
    command = [sys.executable, "-m", "benchmarks.views", *options]

    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert done.stdout.count("| same |") == 4, done.stdout + done.stderr


def test_the_cloud_benchmarks_run_and_their_contestants_cover_the_same_pixels():
    command = [sys.executable, "-m", "benchmarks.clouds", "--million", "2000", "--rounds", "1"]
    command += ["--scenes", "all_in_view", "edges"]
    root = Path(__file__).parents[2]
    table = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout
    covered = [row.split("|")[5] for row in table.splitlines() if row.startswith("| all_in_view")]
    assert len(covered) >= 3 and len(set(covered)) == 1 and "4,000 drawn, 0 bytes sent" in table

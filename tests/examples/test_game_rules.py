"""Both games played to their endings by a script, with made-up ticks."""

import math
import runpy
from collections import deque

import numpy as np
import pytest
from sites import EXAMPLES

import stillmesh as sm

SIZE = 480, 270


def start(name):
    return runpy.run_path(str(EXAMPLES / f"{name.lower()}.py"))[name]()


def step(game, *keys, dt=0.1, **fields):
    frame, held = sm.Frame(), frozenset(keys)
    game.update(frame, sm.Tick(dt=dt, size=SIZE, keys=held, pressed=held, **fields))
    return frame


def turn_towards(offset, heading):
    return (math.atan2(offset[0], offset[2]) - heading + math.pi) % math.tau - math.pi


def test_a_good_driver_wins_and_may_race_again():
    game = start("Racer")
    while game.state != "finished":
        assert game.clock < 60
        turn = turn_towards(game.track.at(game.progress[0] + 16)[0] - game.position, game.heading)
        step(game, "up", *(["left" if turn > 0 else "right"] if abs(turn) > 0.07 else []))
    assert (game.place, game.lap) == (0, 2)
    assert game.score > 3000  # the prize, and some coins

    step(game, "enter")
    assert (game.state, game.score, game.place, game.lap) == ("ready", 0, 3, 1)


def test_a_driver_who_never_steers_stays_by_the_road_and_is_last():
    game = start("Racer")
    for _ in range(60):
        step(game, "w", dt=0.25)
    assert game.place == 3
    assert np.linalg.norm(game.track.points - game.position, axis=1).min() < 13


def next_cell(walls, here, goal):
    """The neighbour of `here` on a shortest way to `goal`."""
    towards, queue = {goal: goal}, deque([goal])
    while here not in towards:
        x, z = cell = queue.popleft()
        for other in ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)):
            if not walls[other] and other not in towards:
                towards[other] = cell
                queue.append(other)
    return towards[here]


@pytest.mark.parametrize("restarts", [0, 1])
def test_a_maze_can_be_solved_in_time(restarts):
    game = start("Maze")
    first = game.walls
    for _ in range(restarts):
        step(game, "enter")
        assert not np.array_equal(game.walls, first)

    def cell(position):
        return tuple(np.rint(position[::2] / 3).astype(int).tolist())

    while game.state in ("ready", "playing"):
        goal = game.crystals[0] if len(game.crystals) else game.portal
        x, z = next_cell(game.walls, cell(game.position), cell(goal))
        turn = turn_towards((3 * x, 0, 3 * z) - game.position, game.yaw)
        step(game, "w", dt=0.25, pointer_locked=True, pointer_delta=(-turn / 0.0025, 0))
    assert game.state == "escaped"
    assert game.score > 700  # the crystals, and a bonus for the time left


def test_walls_hold_and_night_ends_the_maze():
    game = start("Maze")
    game.left = 5
    for _ in range(21):
        step(game, "s", "d", dt=0.25)
    assert (game.state, game.score) == ("lost", 0)
    assert game.position[::2].tolist() == pytest.approx([2, 2], abs=0.1)


@pytest.mark.parametrize("name", ["Racer", "Maze"])
def test_play_uploads_no_geometry_and_every_shader_compiles(name, monkeypatch):
    shaders, make = [], sm.Shader
    monkeypatch.setattr(sm, "Shader", lambda **hooks: shaders.append(make(**hooks)) or shaders[-1])
    game = start(name)
    with sm.Offscreen(*SIZE) as screen:
        first = screen.render(step(game))
        for _ in range(10):
            frame = step(game, "up")
        later = screen.render(frame)
        game.position[::2], game.yaw = (18, 15), 0  # in the maze, this faces the portal
        screen.render(step(game, dt=0))

    assert first.stats.geometry_bytes > 0
    assert later.stats.geometry_bytes == 0
    assert later.stats.triangles > 1000
    assert not np.array_equal(first.color, later.color)
    assert [(shader.status, shader.status.message) for shader in shaders] == [("ready", "")] * 3

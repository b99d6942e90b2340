"""Wherever Ctrl-C or another thread cuts in, the next picture shows a whole state of the scene."""

import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from pictures import flat_frame, quad

import stillmesh as sm

PACKAGE = str(Path(sm.__file__).parent)
CAMERA = sm.Camera.orthographic((0, 0, 10), (0, 0, 0), height=8)


class World:
    """A small scene with one of everything, and a change of each kind."""

    def __init__(self):
        self.texture = sm.Texture(np.ones((1, 1, 3)))
        self.mesh, self.card = quad("red"), quad(texture=self.texture)
        self.scene, self.inner = sm.Scene(), sm.Scene()
        self.one = self.scene.add(self.mesh, (-3, 3, 0))
        self.doomed = self.scene.add(self.card, (3, 3, 0))
        self.many = self.scene.add_many(self.card, [(-3, 1, 0), (-1, 1, 0)])
        self.nested = self.inner.add(self.mesh, (3, -3, 0))
        self.scene.add(self.inner)

    def edit_mesh(self):
        with self.mesh.edit() as data:
            data.colors[:] = "lime"

    def edit_texture(self):
        with self.texture.edit() as data:
            data.pixels[..., 0] = 0

    def changes(self):
        return [
            lambda: self.one.update((-1, 3, 0)),
            lambda: self.many.update([(-3, -1, 0)], colors="yellow", rows=[0]),
            self.edit_mesh,
            self.edit_texture,
            lambda: self.nested.update((1, -3, 0), color="gray"),
            self.doomed.remove,
            lambda: self.scene.add(self.mesh, (3, 0, 0)),
            lambda: setattr(self.one, "visible", False),
        ]

    def change_from(self, first):
        for change in self.changes()[first:]:
            change()

    def picture(self, screen):
        frame = flat_frame(CAMERA)
        frame.draw(self.scene)
        return screen.render(frame).color.tobytes()


@pytest.fixture(scope="module")
def small_screen():
    with sm.Offscreen(16, 16) as screen:
        yield screen


@pytest.fixture(scope="module")
def states(small_screen):
    """The picture after each number of changes, from scenes that had never been drawn."""
    pictures = []
    for count in range(len(World().changes()) + 1):
        world = World()
        for change in world.changes()[:count]:
            change()
        pictures.append(world.picture(small_screen))
    assert len(set(pictures)) == len(pictures)
    return pictures


def run_with(work, at_line):
    """Run `work`, calling `at_line` with the place of each line of stillmesh before it runs."""

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(PACKAGE):
            return None
        if event == "line":
            at_line((frame.f_code.co_filename, frame.f_lineno))
        return trace

    sys.settrace(trace)
    try:
        return work()
    finally:
        sys.settrace(None)


def lines_of(work):
    lines = []
    run_with(work, lines.append)
    return list(dict.fromkeys(lines))


def run_until(work, line, action):
    """Run `work`, with `action` just before the first time that it comes to `line`."""
    waiting = [action]
    return run_with(work, lambda here: waiting.pop()() if here == line and waiting else None)


def interrupt():
    raise KeyboardInterrupt


def world_after(count, screen):
    """Drawn once as it began, and then changed."""
    world = World()
    world.picture(screen)
    for change in world.changes()[:count]:
        change()
    return world


def ready_for(number, screen):
    world = world_after(number, screen)
    world.picture(screen)
    return world, world.changes()[number]


@pytest.mark.parametrize("number", range(8))
def test_ctrl_c_at_every_line_of_a_change(small_screen, states, number):
    for line in lines_of(ready_for(number, small_screen)[1]):
        world, change = ready_for(number, small_screen)
        with pytest.raises(KeyboardInterrupt):
            run_until(change, line, interrupt)
        picture = world.picture(small_screen)
        assert picture in states[number : number + 2], line
        world.change_from(number + (picture != states[number]))
        assert world.picture(small_screen) == states[-1], line


def test_ctrl_c_at_every_line_of_drawing(states):
    with sm.Offscreen(16, 16) as screen:
        world = world_after(8, screen)
        lines = lines_of(partial(world.picture, screen))
        assert len(lines) > 1000
        for line in lines:
            world = world_after(8, screen)
            with suppress(KeyboardInterrupt):  # a few lines run only in some frames
                run_until(partial(world.picture, screen), line, interrupt)
            assert world.picture(screen) == states[-1], line


def on_a_thread(work):
    """Starts `work`, and gives it time to finish unless it has to wait for a lock."""
    results = []
    thread = threading.Thread(target=lambda: results.append(work()))

    def start():
        thread.start()
        thread.join(0.01)

    def finish():
        if thread.ident is None:
            thread.start()
        thread.join()
        return results[0]

    return start, finish


def test_a_second_thread_changes_the_scene_at_every_line_of_drawing(small_screen, states):
    world = world_after(4, small_screen)
    for line in lines_of(partial(world.picture, small_screen)):
        world = world_after(4, small_screen)
        start, finish = on_a_thread(partial(world.change_from, 4))
        seen = run_until(partial(world.picture, small_screen), line, start)
        finish()
        assert seen in states[4:], line
        assert world.picture(small_screen) == states[-1], line


@pytest.mark.parametrize("number", range(8))
def test_a_second_thread_draws_at_every_line_of_a_change(small_screen, states, number):
    for line in lines_of(ready_for(number, small_screen)[1]):
        world, change = ready_for(number, small_screen)
        start, finish = on_a_thread(partial(world.picture, small_screen))
        run_until(change, line, start)
        assert finish() in states[number : number + 2], line
        assert world.picture(small_screen) == states[number + 1], line

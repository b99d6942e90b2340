"""Any mix of operations leaves a picture equal to a fresh screen's, and no GL object astray."""

import gc
import os

import numpy as np
from gl_faults import accounted_objects, alive_objects, lose_context
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import stillmesh as sm

SIZE = (32, 32)
CAMERA = sm.Camera((1, 2, 6), (0, 0, 0))
TINY_BUDGET = sm.Limits(resident_bytes=7000, meshes=5)
pick = st.integers(0, 99)
# Whole numbers, so that surfaces often tie in depth.
place = st.tuples(*[st.integers(-2, 2)] * 3)
color = st.sampled_from(["red", "lime", "white", (0, 0, 1, 0.5)])


class Renderer(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.screens = [sm.Offscreen(*SIZE, limits=TINY_BUDGET), sm.Offscreen(*SIZE)]
        self.texture = sm.Texture(np.ones((2, 2, 3)))
        self.meshes, self.draws, self.handles, self.old_frames = [], [], [], []
        self.scene = sm.Scene()
        self.second_is_watching = False
        self.create("white", 3, False)
        self.draw(0, (0, 0, 0), "white", "draw")

    def teardown(self):
        for screen in self.screens:
            screen.close()

    def mesh(self, number):
        return self.meshes[number % len(self.meshes)]

    @rule(color=color, segments=st.integers(3, 9), textured=st.booleans())
    def create(self, color, segments, textured):
        material = sm.Material(texture=self.texture) if textured else None
        self.meshes.append(sm.Mesh.cylinder(segments=segments, color=color, material=material))

    @rule(number=pick, color=color, shrink=st.booleans())
    def edit(self, number, color, shrink):
        with self.mesh(number).edit() as data:
            data.colors[:] = sm.Material(color=color).color
            data.positions += 0.25
            data.indices = data.indices[: -2 if shrink else None]

    @rule(shade=st.integers(0, 255))
    def edit_texture(self, shade):
        with self.texture.edit() as data:
            data.pixels[0, :, 1] = shade

    @rule(number=pick)
    def copy(self, number):
        self.meshes.append(self.mesh(number).copy())

    @rule(number=pick, where=place, color=color, way=st.sampled_from(["draw", "draw_immediate"]))
    def draw(self, number, where, color, way):
        self.draws = [*self.draws[-3:], (way, self.mesh(number), where, color)]

    @rule(number=pick, where=place, many=st.booleans())
    def add(self, number, where, many):
        add = self.scene.add_many if many else self.scene.add
        self.handles.append(add(self.mesh(number), [where, (0, 0, -3)] if many else where))

    @precondition(lambda self: self.handles)
    @rule(number=pick, where=place, action=st.sampled_from(["move", "hide", "remove"]))
    def change_scene(self, number, where, action):
        handle = self.handles[number % len(self.handles)]
        if action == "move":
            handle.update(where)
        elif action == "hide":
            handle.visible = not handle.visible
        else:
            self.handles.remove(handle)
            handle.remove()

    @rule(number=pick)
    def release(self, number):
        self.mesh(number).release()
        self.texture.release()

    @precondition(lambda self: len(self.meshes) > 1)
    @rule(number=pick)
    def forget(self, number):
        gone = self.meshes.pop(number % len(self.meshes))
        self.draws = [draw for draw in self.draws if draw[1] is not gone]
        self.old_frames.clear()
        del gone
        gc.collect(0)

    @rule(which=st.integers(0, 1))
    def lose(self, which):
        lose_context(self.screens[which])
        self.screens[which].render(sm.Frame())

    @rule()
    def toggle_second_screen(self):
        self.second_is_watching = not self.second_is_watching

    @precondition(lambda self: self.old_frames)
    @rule(number=pick)
    def show_an_old_frame(self, number):
        self.check(*self.old_frames[number % len(self.old_frames)])

    @invariant()
    def equals_a_fresh_screen(self):
        frame = sm.Frame(CAMERA)
        frame.draw(self.scene)
        for way, mesh, where, color in self.draws:
            getattr(frame, way)(mesh, where, color=color)
        with sm.Offscreen(*SIZE) as fresh:
            expected = fresh.render(frame)
        self.old_frames = [*self.old_frames[-4:], (frame, expected)]
        self.check(frame, expected)

    def check(self, frame, expected):
        needs = expected.stats
        fits = needs.resident_bytes <= 7000 and needs.resident_meshes <= 5
        for screen in self.screens[: 1 + self.second_is_watching]:
            tiny = screen is self.screens[0]
            try:
                image = screen.render(frame)
            except sm.LimitError:
                assert tiny and not fits
                continue
            np.testing.assert_array_equal(image.color, expected.color)
            assert not tiny or (
                image.stats.resident_bytes <= 7000 and image.stats.resident_meshes <= 5
            )
            owned = accounted_objects(screen)
            assert alive_objects(screen, max(map(max, filter(None, owned.values()))) + 8) == owned


TestRenderer = Renderer.TestCase
TestRenderer.settings = settings(
    max_examples=int(os.environ.get("STILLMESH_EXAMPLES", 12)),
    stateful_step_count=30,
    derandomize="STILLMESH_EXAMPLES" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

"""After any history, the picture equals that of a world built afresh, on a fresh screen."""

import os
from dataclasses import dataclass, field

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import stillmesh as sm

SIZE = 48, 48
pick = st.integers(0, 999)


@dataclass
class Added:
    """What a handle should stand for."""

    scene: int
    what: tuple[str, int]
    places: np.ndarray
    handle: object
    material: int | None = None
    visible: bool = True
    color: str = "white"
    turns: np.ndarray = field(default_factory=lambda: np.array([0, 0, 0, 1.0]))


def material(number, texture):
    """Many that differ in numbers, of a few styles."""
    if number is None:
        return None
    color = (number % 7 / 6, number % 5 / 4, number % 3 / 2, 0.6)
    styles = [{}, {"texture": texture}, {"metallic": 0.3 + number / 2000}, {"blend": "alpha"}]
    styles.append({"texture": texture, "blend": "mask", "alpha_cutoff": 0.3})
    return sm.Material(color=color, **styles[number % len(styles)])


def drawables(meshes, scenes):
    parts = [(meshes[n % 3], (n % 3 * 0.4, n // 3 * 0.4, 0.01 * n)) for n in range(12)]
    return {
        "mesh": meshes,
        "model": [sm.Model(parts)] * 3,
        "lod": [sm.Lod([meshes[n], meshes[n - 1]], [12], hysteresis=0) for n in range(3)],
        "scene": scenes,
    }


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.screen, self.random = sm.Offscreen(*SIZE), np.random.default_rng(0)
        self.texture = sm.Texture(np.ones((4, 4, 4)), filter="nearest")
        self.meshes = [
            sm.Mesh.box(0.4),
            sm.Mesh.cone(0.3, 0.6, segments=5),
            sm.Mesh.sphere(0.3, segments=6),
        ]
        self.scenes = [sm.Scene() for _ in range(3)]  # each may hold those after it
        self.things = drawables(self.meshes, self.scenes)
        self.added, self.old_frames = [], []
        self.eye, self.shadows, self.override = (1, 7, 11), True, None
        self.add(0, "scene", 0, 2, None)
        self.add(1, "mesh", 0, 5, None)

    def teardown(self):
        self.screen.close()

    def places(self, count):
        return self.random.uniform(-1, 1, (count, 3)) * (3 + count**0.5, 1, 3 + count**0.5)

    @rule(
        scene=st.integers(0, 2),
        kind=st.sampled_from(["mesh", "mesh", "model", "lod", "scene"]),
        number=pick,
        count=st.sampled_from([1, 1, 3, 40, 700, 2500]),
        look=st.none() | pick,
    )
    def add(self, scene, kind, number, count, look):
        number %= 3
        if kind == "scene":
            if scene == 2:
                return
            number, count = scene + 1 + number % (2 - scene), min(count, 3)
        places = self.places(min(count, 40) if kind == "model" else count)
        what, own = self.things[kind][number], material(look, self.texture)
        if count == 1:
            handle = self.scenes[scene].add(what, places[0], material=own)
        else:
            handle = self.scenes[scene].add_many(what, places, material=own)
        self.added.append(Added(scene, (kind, number), places, handle, look))

    @precondition(lambda self: self.added)
    @rule(
        number=pick, action=st.sampled_from(["move", "nudge", "turn", "restyle", "hide", "remove"])
    )
    def change(self, number, action):
        added = self.added[number % len(self.added)]
        handle, single = added.handle, len(added.places) == 1
        if action == "move" or (action == "nudge" and single):
            added.places = self.places(len(added.places))
            handle.update(added.places[0] if single else added.places)
        elif action == "nudge":
            added.places[::3] += 0.3
            handle.update(added.places[::3], rows=slice(None, None, 3))
        elif action == "turn":
            added.turns, added.color = self.random.normal(size=4), "orange"
            names = ("rotation", "color") if single else ("rotations", "colors")
            handle.update(**dict(zip(names, (added.turns, added.color), strict=True)))
        elif action == "restyle":
            added.material = number
            handle.update(material=material(number, self.texture))
        elif action == "hide":
            handle.visible = added.visible = not added.visible
        else:
            self.added = [each for each in self.added if each is not added]
            handle.remove()

    @rule(number=pick, whole=st.booleans())
    def edit_mesh(self, number, whole):
        with self.meshes[number % 3].edit() as data:
            data.positions[slice(None) if whole else number % len(data.positions)] *= 1.05

    @rule(number=pick)
    def edit_texture(self, number):
        with self.texture.edit() as data:
            data.pixels[number % 4] = self.random.integers(256, size=4)

    @rule(x=st.integers(-20, 20), shadows=st.booleans(), override=st.none() | st.none() | pick)
    def look(self, x, shadows, override):
        self.eye, self.shadows, self.override = (x, 7, 11), shadows, override

    @precondition(lambda self: self.old_frames)
    @rule(number=pick)
    def show_an_old_frame(self, number):
        frame, color = self.old_frames[number % len(self.old_frames)]
        np.testing.assert_array_equal(self.screen.render(frame).color, color)

    def frame(self, scene, texture):
        sun = sm.Sun((-1, -2, -1), shadows=self.shadows)
        camera = sm.Camera(self.eye, (self.eye[0], 0, 0), fov=40, near=1, far=40)
        frame = sm.Frame(camera, lighting=sm.Lighting(sun=sun, quality="low"))
        # Much wider and deeper than the rest, so that it alone decides the fit of the shadows.
        frame.draw_many(sm.Mesh.box(1), [(0, -300, 0), (0, 300, 0), (300, 0, 300), (-300, 0, -300)])
        frame.draw(sm.Mesh.plane(600), (0, -2, 0))
        frame.draw(scene, material=material(self.override, texture))
        return frame

    def built_afresh(self):
        texture, scenes = (
            sm.Texture(self.texture.pixels, filter="nearest"),
            [sm.Scene() for _ in range(3)],
        )
        meshes = [
            sm.Mesh(m.positions, m.indices, normals=m.normals, colors=m.colors, uvs=m.uvs)
            for m in self.meshes
        ]
        things = drawables(meshes, scenes)
        for each in self.added:
            what, own = things[each.what[0]][each.what[1]], material(each.material, texture)
            if each.visible:
                scenes[each.scene].add_many(
                    what, each.places, rotations=each.turns, colors=each.color, material=own
                )
        return scenes[0], texture

    @invariant()
    def equals_a_world_built_afresh(self):
        frame, (scene, texture) = self.frame(self.scenes[0], self.texture), self.built_afresh()
        image = self.screen.render(frame)
        with sm.Offscreen(*SIZE) as fresh:
            expected = fresh.render(self.frame(scene, texture))
        np.testing.assert_array_equal(image.color, expected.color)
        np.testing.assert_allclose(self.scenes[0].bounds, scene.bounds, atol=1e-9)
        totals = [each.stats.instances + each.stats.culled for each in (image, expected)]
        assert totals[0] == totals[1]
        self.old_frames = [*self.old_frames[-3:], (frame, image.color)]


TestHistories = Histories.TestCase
TestHistories.settings = settings(
    max_examples=int(os.environ.get("STILLMESH_EXAMPLES", 8)),
    stateful_step_count=25,
    derandomize="STILLMESH_EXAMPLES" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

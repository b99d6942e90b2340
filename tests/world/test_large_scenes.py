"""A large `add_many` is stored in few bytes a row, and behaves like any other."""

import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from pictures import assert_alike, assert_drawn, assert_same, quad, rocks

import stillmesh as sm
from stillmesh.world.scene import index, store

SUN = sm.Lighting(sun=sm.Sun((-1, -2, -0.5), shadows=True), quality="low")
NEAR = sm.Camera((0, 20, 1), (0, 0, 0), far=40)


def showing(scene, camera=NEAR, **options):
    frame = sm.Frame(camera, **options)
    frame.draw(scene)
    return frame


def land(count, random):
    return random.uniform(-2, 2, (count, 3)) * (count**0.5, 0, count**0.5)


def bytes_kept(work):
    """How much more memory Python and NumPy have allocated after `work`, and at most."""
    tracemalloc.start()
    try:
        result = work()
        gc.collect()
        return result, *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("dtype", "turned", "given"), [("f4", True, 32), ("f8", False, 24)])
def test_a_row_takes_what_was_given_and_little_more(screen, dtype, turned, given):
    random, count, mesh = np.random.default_rng(0), 400_000, quad(size=2)
    columns = {"positions": land(count, random)}
    if turned:
        columns |= {"rotations": random.normal(size=(count, 4)), "scales": random.random(count) + 1}
    columns = {name: values.astype(dtype) for name, values in columns.items()}

    def set_up(rows):
        scene = sm.Scene()
        scene.add_many(mesh, **{k: v[:rows] for k, v in columns.items()}, colors="red", ids=7)
        return scene, screen.render(showing(scene, sm.Camera((0, 9, 1), (0, 0, 0), far=20)))

    set_up(40_000)  # imports and compiles
    (_, image), kept, peak = bytes_kept(lambda: set_up(count))
    assert_drawn(image)
    # Of these 60, some 26 are zeros that are never written, which the system gives no memory.
    assert kept < (given + 60) * count
    assert peak < kept + 100 * count + 15_000_000  # such zeros also start the records' texture
    assert image.stats.instance_bytes == 80 * count


def test_only_the_rows_that_differ_are_sent_after_a_whole_update(screen):
    places, scene = land(40_000, np.random.default_rng(0)), sm.Scene()
    handle = scene.add_many(sm.Mesh.box(), places)
    first = screen.render(old := showing(scene))
    moved = places.copy()
    moved[7] = 0, 10, 0
    handle.update(moved)
    image = screen.render(showing(scene))
    assert image.stats.instance_bytes == 80 and (image.color != first.color).any()
    assert_same(screen.render(old), first)
    handle.update(places)
    assert_same(screen.render(showing(scene)), first)


def test_a_frame_that_was_pickled_with_a_handle_keeps_what_it_saw(screen):
    scene, places = sm.Scene(), land(33_000, np.random.default_rng(0))
    handle = scene.add_many(sm.Mesh.box(), places)
    handle, frame = pickle.loads(pickle.dumps((handle, showing(scene)), protocol=4))
    handle.update(np.array([[0.0, 10, 0]]), rows=[5])
    assert_same(screen.render(frame), screen.render(showing(scene)))


def test_a_large_table_far_from_zero_is_as_exact_as_one_near_it(screen):
    random, far, images = np.random.default_rng(0), np.array([1e7, 0, -1e7]), []
    places, turns = land(33_000, random), random.normal(size=(33_000, 4)).astype("f4")
    for shift in (0 * far, far):
        scene = sm.Scene()
        scene.add_many(sm.Mesh.box(), places + shift, rotations=turns)
        camera = sm.Camera(shift + (0, 20, 1), shift, far=40)
        images.append(screen.render(showing(scene, camera)))
    assert_alike(*images)


@pytest.mark.parametrize("count", [600, 33_000])
def test_positions_may_decay_to_almost_zero(count):
    scene = sm.Scene()
    scene.add_many(sm.Mesh.box(), land(count, np.random.default_rng(0)) * 1e-310)
    np.testing.assert_array_equal(scene.bounds, [[-0.5] * 3, [0.5] * 3])


def test_a_large_table_takes_the_slots_of_one_that_was_removed(screen):
    random, scene, box = np.random.default_rng(0), sm.Scene(), sm.Mesh.box()
    handles = [scene.add_many(box, land(33_000, random)) for _ in range(2)]
    screen.render(showing(scene))
    for _ in range(3):
        handles.pop(0).remove()
        handles.append(scene.add_many(box, land(33_000, random)))
        assert screen.render(showing(scene)).stats.instance_bytes == 80 * 33_000


def test_large_batches_on_the_same_ground_draw_little_more_than_one_would(screen):
    places, mesh = land(264_000, np.random.default_rng(0)), quad()
    camera, drawn = sm.Camera((0, 2, 0), (3, 2, -10), far=560), []
    for batches in (1, 8):
        scene = sm.Scene()
        for batch in np.split(places, batches):
            scene.add_many(mesh, batch)
        drawn.append(screen.render(showing(scene, camera)).stats.instances)
    assert 10_000 < drawn[1] < 1.25 * drawn[0]


class Twins:
    """Two scenes that get the same changes, of which only the first stores tables as blocks."""

    def __init__(self, seed, monkeypatch):
        self.random = random = np.random.default_rng(seed)
        self.meshes = meshes = rocks(4, random)
        model = sm.Model([meshes[0], (meshes[1], (1, 0.5, 0))])
        self.things = [*meshes[:2], model, sm.Lod(meshes[2:], [12], hysteresis=0)]
        self.scenes, self.entries, self.monkeypatch = (sm.Scene(), sm.Scene()), [], monkeypatch

    def values(self, count, share=1.0):
        random, dtype = self.random, self.random.choice(["f4", "f8"])
        columns = {
            "positions": random.uniform(-9, 9, (count, 3)).astype(dtype),
            "rotations": random.normal(size=(count, 4)).astype(dtype),
            "scales": random.choice([0.2, 0.3, -0.3, 0], count, p=[0.5, 0.4, 0.09, 0.01]),
            "colors": random.random((count, 3)),
            "ids": random.integers(1, 2**32, count),
        }
        if share < 1 and random.random() < 0.15:
            matrices = np.tile(np.diag([0.2, 0.4, 0.3, 1]), (count, 1, 1))
            matrices[:, :3, 3] = columns["positions"]
            return {"matrices": matrices.astype(dtype)}
        return {name: values for name, values in columns.items() if random.random() < share}

    def change(self):
        random = self.random
        action = random.integers(10) if self.entries else 0
        if action < 2:
            what = self.things[random.integers(len(self.things))]
            columns = self.values(random.choice([3, 45, 203, 700]))
            self.entries.append([scene.add_many(what, **columns) for scene in self.scenes])
            return
        handles = self.entries[number := random.integers(len(self.entries))]
        if action == 2:
            for handle in self.entries.pop(number):
                handle.remove()
        elif action == 3:
            for handle in handles:
                handle.visible = not handle.visible
        elif action == 4:
            with self.meshes[random.integers(4)].edit() as data:
                data.positions *= random.uniform(0.7, 1.4)
        else:
            count = len(handles[0])
            rows = random.permutation(count)[: random.choice([1, count // 8 + 1, count // 3])]
            change = {**self.values(len(rows), 0.5), "rows": rows}
            if action == 5:
                change = self.values(count, 0.5)
            elif action == 6:
                change = {"material": sm.Material(color=random.random(3))}
            assert handles[0].update(**change) == handles[1].update(**change)

    def frames(self):
        camera = sm.Camera(self.random.uniform(-12, 12, 3), (0, 0, 0), fov=30)
        for scene, least in zip(self.scenes, (40, 1 << 30), strict=True):
            self.monkeypatch.setattr(store, "BLOCKED_FROM", least)
            yield showing(scene, camera, lighting=SUN)


@pytest.mark.parametrize("seed", range(2))
def test_blocks_draw_what_records_do_after_any_changes(screen, monkeypatch, seed):
    monkeypatch.setattr(index, "_SPARE_BOXES", -4000)  # so that boxes are forgotten too
    monkeypatch.setattr(store, "has_room", lambda *_: True)
    twins, history = Twins(seed, monkeypatch), []
    for step in range(16):
        for _ in range(twins.random.integers(1, 4)):
            twins.change()
        history.append(frames := list(twins.frames()))
        earlier = history[twins.random.integers(len(history))]
        if step % 5 == 4:
            frames = pickle.loads(pickle.dumps(frames))
        for pair, before in ((frames, earlier), (earlier, (None, None)))[: 1 + step % 2]:
            image, wanted = (
                screen.render(frame, ids=True, previous=old if step % 4 == 0 else None)
                for frame, old in zip(pair, before, strict=True)
            )
            np.testing.assert_array_equal(image.color, wanted.color)
            np.testing.assert_array_equal(image.ids, wanted.ids)
            np.testing.assert_array_equal(image.flow, wanted.flow)
            for name in ("instances", "culled", "rejected"):
                assert getattr(image.stats, name) == getattr(wanted.stats, name)
        assert len({getattr(frame.pick((32, 32), (64, 64)), "id", None) for frame in frames}) == 1
        np.testing.assert_allclose(*(scene.bounds for scene in twins.scenes))

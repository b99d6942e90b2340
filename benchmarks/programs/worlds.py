"""Programs that change and see the same few things, in a world of any size.

Each takes the number of things in its world, and returns the function that fills a frame.
"""

import numpy as np

import stillmesh as sm

PROGRAMS = {}


def program(set_up):
    PROGRAMS[set_up.__name__] = set_up
    return set_up


def field(count, spacing=4.0):
    """Places on the ground, as dense whatever their number."""
    side = spacing * count**0.5
    return np.random.default_rng(1).uniform(-side / 2, side / 2, (count, 3)) * (1, 0, 1)


def walking_through(what, change=lambda step: None, lighting=None):
    def fill(frame, step):
        change(step)
        frame.camera = sm.Camera((step / 20, 18, 4), (step / 20, 0, 0), far=40)
        frame.lighting = lighting or frame.lighting
        frame.draw(what)

    return fill


def crates(count):
    scene, crate = sm.Scene(), sm.Mesh.box()
    return scene, crate, scene.add_many(crate, field(count))


@program
def built_at_once(count):
    return walking_through(crates(count)[0])


@program
def grown_while_drawn(count):
    scene, crate = sm.Scene(), sm.Mesh.box()
    for batch in np.array_split(field(count), 200):
        scene.add_many(crate, batch)
        sm.Frame().draw(scene)
    return walking_through(scene)


@program
def placed_from_a_pool(count):
    scene = sm.Scene()
    pool = scene.add_many(sm.Mesh.box(), np.zeros((count, 3)))
    sm.Frame().draw(scene)
    pool.update(field(count))
    return walking_through(scene)


@program
def prefabs_of_prefabs(count):
    shelf, room, town = sm.Scene(), sm.Scene(), sm.Scene()
    shelf.add_many(sm.Mesh.box(0.2), field(10, 0.4))
    room.add_many(shelf, field(10, 2))
    town.add_many(room, field(count // 100, 12))
    return walking_through(town)


@program
def a_material_each(count):
    scene, crate = sm.Scene(), sm.Mesh.box()
    shades = np.random.default_rng(2).random((count // 10, 3)).tolist()
    for place, shade in zip(field(count // 10).tolist(), shades, strict=True):
        scene.add(crate, place, material=sm.Material(color=tuple(shade)))
    return walking_through(scene)


@program
def a_hundred_rows_move(count):
    scene, _, handle = crates(count)
    rows = np.random.default_rng(3).choice(count, 100, replace=False)
    homes = field(count)[rows]
    return walking_through(scene, lambda step: handle.update(homes + step % 2, rows=rows))


@program
def the_mesh_is_edited(count):
    scene, crate, _ = crates(count)

    def breathe(step):
        with crate.edit() as data:
            data.positions *= 1.01 if step % 2 else 1 / 1.01

    return walking_through(scene, breathe)


@program
def a_shared_texture_is_painted(count):
    scene, canvas = sm.Scene(), sm.Texture(np.ones((256, 256, 3)))
    material = sm.Material(texture=canvas)
    for place in field(count // 10).tolist():
        scene.add(sm.Mesh.plane(material=material), place)

    def paint(step):
        with canvas.edit() as data:
            data.pixels[step % 256, :8] = 0

    return walking_through(scene, paint)


@program
def one_shadow_moves(count):
    scene, crate, _ = crates(count)
    mover = scene.add(crate)
    sun = sm.Lighting(sun=sm.Sun((-1, -2, -1), shadows=True))

    def fill(frame, step):
        mover.update((step % 5, 0, 0))
        frame.camera, frame.lighting = sm.Camera((0, 18, 4), (0, 0, 0), far=40), sun
        frame.draw(scene)

    return fill

"""A labelled image set, rendered in batches by Ray actors that each upload the world once.

pip install ray
python examples/ray_dataset.py out --images 200 --actors 4

Each view gives a picture, an .npz of depth and ids, and a line in labels.jsonl.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import ray

import stillmesh as sm

SIZE, OBJECTS, BATCH = (480, 320), 150, 4
CLASSES = ["box", "sphere", "cone", "capsule", "torus"]  # object `id` is of class `id % 5`


def make_world():
    random, world = np.random.default_rng(0), sm.Scene()
    world.add(sm.Mesh.plane(400, color="#c9c4ba"))
    places = random.permutation(np.mgrid[-21:22:3, -21:22:3].reshape(2, -1).T)[:OBJECTS]
    shapes = [getattr(sm.Mesh, name)() for name in CLASSES]
    for id, (x, z) in enumerate(places + random.uniform(-0.4, 0.4, places.shape), 1):
        shape, scale = shapes[id % len(shapes)], random.uniform(0.6, 1)
        position = x, -shape.bounds[0, 1] * scale, z
        turn = sm.rotation((0, 1, 0), random.uniform(0, 90))
        world.add(shape, position, turn, scale, color=random.uniform(0.2, 1, 3), id=id)
    return world


def label(image):
    """The class and box of each object: [left, top, right, bottom], the last two exclusive."""
    boxes = image.boxes().items()
    return [{"id": id, "class": CLASSES[id % len(CLASSES)], "box": list(box)} for id, box in boxes]


class Photographer:
    """An ordinary class. Its screen keeps the world on the GPU from one call to the next."""

    def __init__(self, world):
        self.world, self.screen = world, sm.Offscreen(*SIZE, samples=4)

    def shoot(self, numbers):
        """A batch of views under one sun, and their labels."""
        random = np.random.default_rng(numbers[0])  # so it does not matter who takes which batch
        sun = sm.Sun(random.uniform((-1, -1.5, -1), (1, -1, 1)), intensity=0.8, shadows=True)
        frame = sm.Frame(lighting=sm.Lighting(sun=sun))
        frame.draw(self.world)
        ends = random.uniform([(-12, 5, -12), (-4, 0, -4)], [(12, 9, 12), (4, 0, 4)], (BATCH, 2, 3))
        cameras = [sm.Camera(eye, target, fov=40) for eye, target in ends[: len(numbers)]]
        images = self.screen.render_many(frame, cameras, depth=True, ids=True)
        return images, [label(image) for image in images]


def batches_of(images):
    return [range(start, min(start + BATCH, images)) for start in range(0, images, BATCH)]


def shoot_on_ray(world, images, actors):
    """Yield what `shoot` returns for each batch, in order."""
    stored = ray.put(world)  # pickled once, whatever the number of actors
    photographers = [ray.remote(Photographer).remote(stored) for _ in range(actors)]
    pool = ray.util.ActorPool(photographers)
    yield from pool.map(lambda actor, numbers: actor.shoot.remote(numbers), batches_of(images))


def save(shots, folder):
    folder.mkdir(parents=True, exist_ok=True)
    count = uploads = 0
    with open(folder / "labels.jsonl", "w") as labels:
        for images, found in shots:
            uploads += images.stats.geometry_bytes > 0
            for image, objects in zip(images, found, strict=True):
                name, count = f"{count:05}", count + 1
                image.save(folder / f"{name}.png")
                np.savez_compressed(folder / f"{name}.npz", depth=image.depth, ids=image.ids)
                print(json.dumps({"image": f"{name}.png", "objects": objects}), file=labels)
    print(f"{count} images in {folder}; {uploads} batches uploaded geometry")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--images", type=int, default=24)
    parser.add_argument("--actors", type=int, default=2)
    arguments = parser.parse_args()
    save(shoot_on_ray(make_world(), arguments.images, arguments.actors), arguments.folder)

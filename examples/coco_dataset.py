"""A randomised data set of your models through a distorting lens, with COCO boxes and masks.

python examples/coco_dataset.py out chair.glb duck.glb --environment studio.hdr --images 500

Run it again after an interrupt, and it goes on. The same seed gives the same files. With
`--actors 4` it runs on Ray.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import stillmesh as sm

SIZE, MOST_OBJECTS, FEWEST_PIXELS = (640, 480), 9, 20
K = [[520, 0, 321.5], [0, 520, 238.0], [0, 0, 1]]  # put your camera's calibration here
DISTORTION = [-0.28, 0.08, 0.0005, -0.0003, 0.0]
SKY = np.linspace((0.5, 0.7, 1.1), (0.7, 0.6, 0.5), 32)[:, None].repeat(64, axis=1)


def run_lengths(mask):
    """COCO's uncompressed mask: runs down the columns, starting with one of background."""
    changes = np.flatnonzero(np.diff(mask.T.ravel(), prepend=False))
    return {"size": mask.shape, "counts": np.diff(changes, prepend=0, append=mask.size).tolist()}


class Photographer:
    """An ordinary class. Its screen keeps the models on the GPU from one picture to the next."""

    def __init__(self, models, environment, seed):
        self.models, self.environment, self.seed = models, environment, seed
        self.floor, self.screen = sm.Mesh.plane(30), sm.Offscreen(*SIZE, samples=4)

    def arrange(self, random):
        """A frame, and the category of each id in it."""
        sky = replace(self.environment, azimuth=random.uniform(0, 360))
        sun = sm.Sun(random.uniform((-1, -2, -1), (1, -1, 1)), intensity=0.5, shadows=True)
        eye = random.uniform((-3, 1, 3), (3, 3, 4))
        pose = sm.Camera(eye, random.uniform(-0.4, 0.4, 3)).world_to_camera
        camera = sm.Camera.from_intrinsics(K, SIZE, pose, distortion=DISTORTION)
        frame = sm.Frame(camera, lighting=sm.Lighting(sun=sun, environment=sky), background=sky)
        frame.draw(self.floor, color=random.uniform(0.35, 0.6, 3))
        spots = random.permutation(np.mgrid[-1:2, -1:2].reshape(2, -1).T * 1.5)
        kinds = random.integers(len(self.models), size=random.integers(3, MOST_OBJECTS + 1))
        for id, (kind, (x, z)) in enumerate(zip(kinds, spots, strict=False), 1):
            model, turn = self.models[kind], sm.rotation((0, 1, 0), random.uniform(0, 360))
            low, high = model.bounds
            scale, foot = random.uniform(1, 1.5) / np.linalg.norm(high - low), (low + high) / 2
            foot[1] = low[1]
            standing = sm.Scene()
            standing.add(model, -foot * scale, scale=scale)
            frame.draw(standing, (x, 0, z), turn, id=id)
        return frame, dict(enumerate((kinds + 1).tolist(), 1))

    def shoot(self, number):
        """A picture and its annotations. Its number seeds it, so any actor may take it."""
        frame, categories = self.arrange(np.random.default_rng([self.seed, number]))
        image, found = self.screen.render(frame, ids=True), []
        for id, (left, top, right, bottom) in image.boxes().items():
            mask = image.ids == id
            if (area := int(mask.sum())) >= FEWEST_PIXELS:
                labels = {"category_id": categories[id], "area": area, "iscrowd": 0}
                labels["bbox"] = left, top, right - left, bottom - top
                labels["segmentation"] = run_lengths(mask)
                found.append({"id": number * MOST_OBJECTS + id, "image_id": number, **labels})
        return number, image, found


def shoot_on_ray(setting, numbers, actors):
    import ray

    stored = [ray.put(each) for each in setting]  # pickled once, whatever the number of actors
    pool = ray.util.ActorPool([ray.remote(Photographer).remote(*stored) for _ in range(actors)])
    yield from pool.map_unordered(lambda actor, number: actor.shoot.remote(number), numbers)


def write_whole(path, value):
    """An interrupt leaves the whole file or none of it."""
    path.with_suffix(".partial").write_text(json.dumps(value), "utf-8")
    path.with_suffix(".partial").replace(path)


def write_data_set(folder, paths, environment, images, seed, actors):
    models = [sm.load(path) for path in paths]
    setting = models, sm.Environment(environment or SKY), seed
    recipe, saved = (
        [[path.name for path in paths], environment and environment.name, seed],
        folder / "recipe.json",
    )
    if saved.exists() and (earlier := json.loads(saved.read_text("utf-8"))) != recipe:
        raise SystemExit(f"{folder} holds a data set of {earlier}. Use those, or another folder.")
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    write_whole(saved, recipe)
    labels = [folder / "labels" / f"{number:06}.json" for number in range(images)]
    left = [number for number, path in enumerate(labels) if not path.exists()]
    shots = (
        shoot_on_ray(setting, left, actors) if actors else map(Photographer(*setting).shoot, left)
    )
    for done, (number, image, found) in enumerate(shots, images - len(left) + 1):
        image.save(folder / "images" / f"{number:06}.jpg")
        write_whole(labels[number], found)  # last, since it marks the picture as done
        print(f"\r{done} of {images} images", end="", flush=True)
    size = {"width": SIZE[0], "height": SIZE[1]}
    coco = {
        "info": {"seed": seed, "K": K, "distortion": DISTORTION},
        "categories": [{"id": id, "name": path.stem} for id, path in enumerate(paths, 1)],
        "images": [{"id": n, "file_name": f"images/{n:06}.jpg", **size} for n in range(images)],
        "annotations": [each for path in labels for each in json.loads(path.read_text("utf-8"))],
    }
    write_whole(folder / "coco.json", coco)
    print(f"\n{len(coco['annotations'])} annotations in {folder / 'coco.json'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("paths", metavar="model", type=Path, nargs="+", help="each is a category")
    parser.add_argument("--environment", type=Path, help="an .hdr file; the default is a plain sky")
    parser.add_argument("--images", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--actors", type=int, default=0, help="on Ray; the default is one process")
    try:
        write_data_set(**vars(parser.parse_args()))
    except (sm.Error, OSError) as error:
        raise SystemExit(error) from None
    except KeyboardInterrupt:
        raise SystemExit("\nInterrupted. Run the same command to go on.") from None

"""Fuzz one of the model readers, or the reader of .hdr files, with atheris.

    python soak/fuzz_formats.py gltf --seconds 600

Every input must end in a working model, finite light or a LoadError, within 10 s and 2 GiB. One
that does not is saved in the current folder as crash-*, timeout-* or oom-*, and the run fails.
"""

import argparse
import contextlib
import io
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris
import laspy

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

with atheris.instrument_imports(include=["stillmesh"]):
    import stillmesh.formats.collada.reader
    import stillmesh.formats.gltf.reader
    import stillmesh.formats.las
    import stillmesh.formats.loading
    import stillmesh.formats.obj.reader
    import stillmesh.formats.ply.reader
    import stillmesh.formats.robots.mjcf
    import stillmesh.formats.robots.urdf
    import stillmesh.formats.stl
    from stillmesh.world.environments.radiance import decode_radiance

import panoramas
from formats import samples
from formats.robots import test_collada, test_mjcf

# atheris 3.0 keeps every array that a comparison gives, which would fill the 2 GiB in minutes.
# So a run is several turns, each in a new process.
TURN_SECONDS = 120
TARGETS = {
    "gltf": "model.glb",
    "hdr": "sky.hdr",
    "obj": "house.obj",
    "mtl": "house.mtl",
    "ply": "model.ply",
    "stl": "model.stl",
    "urdf": "robot.urdf",
    "mjcf": "robot.xml",
    "dae": "model.dae",
    "las": "scan.las",
}
DOCUMENTS = {
    "robot.urdf": Path(__file__).parents[1].joinpath("examples", "arm.urdf").read_bytes(),
    "robot.xml": test_mjcf.ZOO.encode(),
    "model.dae": test_collada.document(),
}


def mutate(data, max_size, seed):
    """Mix libFuzzer's own changes with ones that know the formats, which reach deeper."""
    chance = random.Random(seed)
    if data.startswith(b"glTF") and chance.random() < 0.85:
        # It raises if an earlier change has already broken the JSON.
        with contextlib.suppress(ValueError, TypeError, IndexError):
            return samples.damage_glb(data, chance)[:max_size]
    if chance.random() < 0.3:
        return samples.damage_bytes(data, chance)[:max_size]
    return atheris.Mutate(data, max_size)


def las_bytes():
    scan, file = laspy.create(point_format=2), io.BytesIO()
    scan.x, scan.y, scan.z = [0, 1, 2], [0, 2, 1], [1, 0, 0]
    scan.write(file)
    return file.getvalue()


def sound_files(name):
    if name == "scan.las":
        return [las_bytes()]
    if text := DOCUMENTS.get(name):
        return [text]
    if name != "sky.hdr":
        return samples.sound_files()[name]
    light = panoramas.compass_image()[::8, ::4]
    return [panoramas.hdr_bytes(light, encoded=encoded) for encoded in (True, False)]


def fuzz(name, workspace, seconds):
    """One turn, which goes on from the inputs that earlier turns have left. It never returns."""
    folder, seeds = workspace / "model", workspace / "seeds"
    if not folder.exists():
        folder.mkdir()
        seeds.mkdir()
        samples.write_companions(folder)
        for number, data in enumerate(sound_files(name)):
            (seeds / str(number)).write_bytes(data)

    def run_one(data):
        if name != "sky.hdr":
            return samples.load_and_use(folder, name, data)
        with contextlib.suppress(stillmesh.LoadError):
            assert 0 <= decode_radiance(name, data).max() < float("inf")

    flags = [f"-max_total_time={seconds}", "-timeout=10", "-rss_limit_mb=2048"]
    flags += ["-max_len=16384", "-verbosity=0", "-print_final_stats=1"]
    atheris.Setup([sys.argv[0], str(seeds), *flags], run_one, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--turn-in", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.turn_in:
        fuzz(TARGETS[options.target], options.turn_in, options.seconds)
    with tempfile.TemporaryDirectory(prefix="stillmesh-fuzz-") as workspace:
        for left in range(options.seconds, 0, -TURN_SECONDS):
            turn = f"--seconds={min(left, TURN_SECONDS)}", f"--turn-in={workspace}"
            if status := subprocess.call([sys.executable, __file__, options.target, *turn]):
                sys.exit(status)


if __name__ == "__main__":
    main()

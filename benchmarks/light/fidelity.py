"""How far our pictures are from those of the Khronos glTF Sample Renderer.

    python -m benchmarks.light.fidelity CORPUS/pbr [--sheet pictures.png] [NAME ...]

The folder's `expected.json` lists the cases: a model, an environment, a camera, the reference's
picture, and three.js's distance from that. Distances are in decibels, and lower is closer.
"""

import argparse
import json
import statistics
from pathlib import Path

import numpy as np
from PIL import Image

import stillmesh as sm
from stillmesh.core.color import to_linear, to_srgb

SIDE, SUPERSAMPLING = 256, 4
YIQ = np.array(
    [
        [0.29889531, 0.58662247, 0.11448223],
        [0.59597799, -0.2741761, -0.32180189],
        [0.21147017, -0.52261711, 0.31114694],
    ]
)


def cases(folder):
    return json.loads((folder / "expected.json").read_text())["cases"]


def frame_of(folder, case, environment):
    model = sm.load(folder / case["file"])
    lighting = sm.Lighting(sun=None, environment=environment)
    frame = sm.Frame(sm.Camera(**case["camera"]), lighting=lighting, background="#808080")
    frame.draw(model.with_variant(case["variant"]) if case["variant"] else model)
    return frame


def picture(screen, frame):
    """Averaged down to the reference's size in linear light, as the reference was."""
    light = to_linear(np.arange(256) / 255)[screen.render(frame).color[..., :3]]
    factor = len(light) // SIDE
    return np.rint(255 * to_srgb(light.reshape(SIDE, factor, SIDE, factor, 3).mean(axis=(1, 3))))


def reference(folder, case):
    return np.asarray(Image.open(folder / case["reference"]).convert("RGB"), float)


def distance(folder, case, seen):
    """Pixelmatch's YIQ difference, over the pixels that the model covers."""
    mask = np.asarray(Image.open(folder / case["mask"]), bool)
    delta = ((seen - reference(folder, case))[mask] @ YIQ.T) ** 2 @ [0.5053, 0.299, 0.1957]
    return 10 * np.log10(np.sqrt(np.mean(delta**2)) / 35215)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="only the cases whose names start so")
    parser.add_argument("--sheet", type=Path, help="save each picture beside its reference")
    options = parser.parse_intermixed_args()
    folder, environments, rows, pairs = options.folder, {}, [], []
    print(f"{'':32}{'stillmesh':>10}{'three.js':>10}")
    with sm.Offscreen(SIDE * SUPERSAMPLING, SIDE * SUPERSAMPLING) as screen:
        for case in cases(folder):
            if case["id"].startswith(tuple(options.names) or ""):
                name = case["environment"]
                environments[name] = environments.get(name) or sm.Environment(folder / name)
                seen = picture(screen, frame_of(folder, case, environments[name]))
                rows.append((distance(folder, case, seen), case["decibels"]["three.js"]))
                pairs.append(np.hstack([seen, reference(folder, case)]))
                print("{:32}{:10.1f}{:10.1f}".format(case["id"], *rows[-1]), flush=True)
    print(
        "{:32}{:10.1f}{:10.1f}".format("median", *map(statistics.median, zip(*rows, strict=True)))
    )
    if options.sheet:
        pairs += [0 * pairs[0]] * (-len(pairs) % 3)
        sheet = np.vstack([np.hstack(pairs[n : n + 3]) for n in range(0, len(pairs), 3)])
        Image.fromarray(sheet.astype(np.uint8)).save(options.sheet)


if __name__ == "__main__":
    main()

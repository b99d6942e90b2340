"""The catalogue's values on llvmpipe. `python -m benchmarks.gpu.reference` makes them again.

A scene's values are the means of its 8 x 8 blocks of pixels, which two rasterisers agree on
though they give some edge pixels to different sides.
"""

import base64
import sys
import zlib
from pathlib import Path

import catalogue
import numpy as np

import stillmesh as sm

PATH = Path(__file__).with_name("reference.txt")
BLOCK = 8
CHANNELS = 5  # premultiplied red, green and blue, alpha, and nearness


def draw(scene: str) -> tuple[np.ndarray, np.ndarray]:
    """A scene's (H, W, 4) picture, and its (H / 8, W / 8, 5) values from 0 to 255."""
    samples = 4 if scene in catalogue.SMOOTHED else 1
    with sm.Offscreen(*catalogue.SIZE, samples=samples) as screen:
        image = screen.render(catalogue.SCENES[scene](), depth=True)
    alpha = image.color[..., 3:]
    nearness = 255 / (1 + np.abs(image.depth) / 8)  # the catalogue's camera is 8 units away
    pixels = np.dstack([image.color[..., :3] * (alpha / 255), alpha, np.nan_to_num(nearness)])
    blocks = pixels.reshape(len(pixels) // BLOCK, BLOCK, -1, BLOCK, CHANNELS)
    return image.color, blocks.mean(axis=(1, 3)).round().astype(np.uint8)


def errors(values: np.ndarray, expected: np.ndarray) -> tuple[float, float]:
    """The mean error out of 255, and the share of blocks that are off by more than 8.

    The mean forgives one level, since a driver may round a whole background the other way.
    """
    error = np.abs(values.astype(int) - expected)
    return float(np.maximum(error - 1, 0).mean()), float((error.max(axis=2) > 8).mean())


def is_alike(mean: float, share_off: float) -> bool:
    """Whether errors are within what two right drivers differ by."""
    return mean < 0.2 and share_off < 0.005


def load() -> dict[str, np.ndarray]:
    """The values of each scene."""
    width, height = catalogue.SIZE
    shape = CHANNELS, height // BLOCK, width // BLOCK
    found = {}
    for line in PATH.read_text("ascii").splitlines():
        if not line.startswith("#"):
            scene, text = line.split()
            planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
            found[scene] = planes.reshape(shape).transpose(1, 2, 0)
    return found


def remake() -> None:
    """Write the values of every scene, one to a line so that changes to them merge."""
    if "llvmpipe" not in (driver := sm.devices()[0].name):
        sys.exit(f"The values are made on llvmpipe, but the default device here is {driver}.")
    lines = ["# Made by: python -m benchmarks.gpu.reference"]
    for scene in sorted(catalogue.SCENES):
        packed = zlib.compress(draw(scene)[1].transpose(2, 0, 1).tobytes(), 9)
        lines.append(f"{scene} {base64.b64encode(packed).decode()}")
    PATH.write_text("\n".join(lines) + "\n", "ascii")


if __name__ == "__main__":
    remake()

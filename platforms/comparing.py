"""Comparing a platform's pictures of the catalogue with this machine's own."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import catalogue
import numpy as np
from PIL import Image

import stillmesh as sm
from platforms.outcome import Outcome


def samples_of(scene: str) -> int:
    """The samples for each pixel that a scene is drawn with."""
    return 4 if scene in catalogue.SMOOTHED else 1


@cache
def expected(scene: str) -> np.ndarray:
    """The (H, W, 4) picture from this machine's default driver."""
    with sm.Offscreen(*catalogue.SIZE, samples=samples_of(scene)) as screen:
        return screen.render(catalogue.SCENES[scene]()).color


def compare(
    draw: Callable[[str], np.ndarray], folder: Path, scenes: Iterable[str] = catalogue.SCENES
) -> Outcome:
    """Check what `draw` gives for each scene. Each picture is saved beside the expected one."""
    scenes, failures = list(scenes), []
    for scene in scenes:
        try:
            seen = draw(scene)
            Image.fromarray(np.hstack([seen, expected(scene)])).save(folder / f"{scene}.png")
            catalogue.assert_alike(seen, expected(scene))
        except (AssertionError, ValueError) as error:
            failures.append(f"{scene}: {error}")
    return Outcome(f"{len(scenes) - len(failures)} of {len(scenes)} scenes alike", failures)

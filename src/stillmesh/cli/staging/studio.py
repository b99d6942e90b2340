"""A loaded model with the clip, camera and lighting that a command's options ask for."""

import math
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import stillmesh as sm
from stillmesh.cli.console import printable
from stillmesh.cli.staging.clouds import prepare_clouds
from stillmesh.cli.staging.framing import fit_to_bounds, fit_to_outline
from stillmesh.cli.staging.softboxes import needs_reflections, softboxes

# Right, up and front, as rows.
_AXES = {
    "x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
}
_Z_UP = (".stl", ".dae", ".urdf", ".xml", ".mjcf", ".las", ".laz")
_CLIP_SAMPLES = 12
_SLATE = "#333945"
_BEHIND_GLASS = "#8c8c8c"  # tone mapping would deepen the hue of a dark colour seen through it
_BACKGROUND_BLUR = 0.25


class Studio:
    """Makes the frames of `render` and `view`, whatever the model's size, shape and axes."""

    def __init__(
        self, path: Path, options: Namespace, *, play: bool = False, every_clip: bool = False
    ) -> None:
        """With `play`, the camera takes in the whole of the clip, or of `every_clip`."""
        self.model = sm.load(path, root=options.root, points=True)
        if options.variant is not None:
            self.model = self.model.with_variant(options.variant)
        if options.lighting == "file" and not self.model.lights:
            raise ValueError(f"{path} has no lights. Leave out --lighting file.")
        self._path, self._options = path, options
        up: Any = options.up or ("z" if path.suffix.lower() in _Z_UP else "y")
        self._axes = np.array(_AXES[up], float)
        self._eye_dome = float(prepare_clouds(self.model, self._axes[1]))
        has_glass = any(mesh.material.transmission for mesh in self.model.meshes)
        self._background: Any = options.background or (_BEHIND_GLASS if has_glass else _SLATE)
        self._environment = None
        if options.environment:
            self._environment = sm.Environment(options.environment, up=up, blur=_BACKGROUND_BLUR)
            self._background = options.background or self._environment
        elif options.lighting == "studio" and needs_reflections(self.model):
            self._environment = replace(softboxes(), up=up)
        self.clip = self._find_clip(options.clip)
        self.start: float = options.time or 0.0
        if self.clip is None and (options.time or (play and self.model.animations)):
            self.clip = self._find_clip("0")
        self.times = [self.start]
        if play and self.clip is not None:
            self.times += np.linspace(0, self.duration, _CLIP_SAMPLES, endpoint=False).tolist()
        poses = [self._posed(time) for time in self.times]
        for number, clip in enumerate(self.model.animations if every_clip else ()):
            times = np.linspace(0, clip.duration, _CLIP_SAMPLES, endpoint=False)
            poses += [self.model.pose(number, time) for time in times.tolist()]
        boxes = np.concatenate([pose.bounds for pose in poses])
        self._bounds = np.array([boxes.min(axis=0), boxes.max(axis=0)], float)
        self._center = self._bounds.mean(axis=0)
        self.camera = self._first_camera()
        self.shadows = True

    @property
    def duration(self) -> float:
        return 0.0 if self.clip is None else self.model.animations[self.clip].duration

    @property
    def clip_names(self) -> list[str]:
        clips = enumerate(self.model.animations)
        return [printable(clip.name or f"Clip {number}")[:80] for number, clip in clips]

    @property
    def framed_bounds(self) -> np.ndarray | None:
        """The box that `camera` was fitted to, or None if the options placed it."""
        is_fitted = isinstance(self._options.camera, str | None) and not self._options.target
        return self._bounds if is_fitted else None

    def empty_frame(self) -> sm.Frame:
        """An empty frame with the lighting and background, and no camera."""
        return sm.Frame(lighting=self._lighting(), background=self._background)

    def frame(self, time: float, degrees: float = 0) -> sm.Frame:
        """The model at a time in its clip, turned about its centre. The frame has no camera."""
        frame = self.empty_frame()
        frame.draw(self._posed(time), matrix=self._turn(degrees))
        return frame

    def fit_to_outline(self, screen: sm.Offscreen, moments: Iterable[tuple[float, float]]) -> None:
        """Fit the picture to the outline of these frames, which a bounding box overstates."""
        if self.framed_bounds is None:
            return
        frames, options = [self.frame(*moment) for moment in moments], self._options
        self.camera = fit_to_outline(
            screen, frames, self.camera, options.size, self._axes, options.camera
        )

    def _find_clip(self, wanted: str | None) -> int | None:
        if wanted is None:
            return None
        names = [clip.name for clip in self.model.animations]
        if wanted in names:
            return names.index(wanted)
        if wanted.isdecimal() and int(wanted) < len(names):
            return int(wanted)
        if not names:
            raise ValueError(f"{self._path} has no clips. Leave out --clip and --time.")
        known = ", ".join(f"{number} {name or ''}".strip() for number, name in enumerate(names))
        raise ValueError(f"{self._path} has no clip {wanted!r}. Its clips are: {known}.")

    def _posed(self, time: float) -> Any:
        if self.clip is None:
            return self.model
        return self.model.pose(self.clip, time, loop=time > self.duration)

    def _turn(self, degrees: float) -> np.ndarray:
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        matrix = np.eye(4)
        matrix[:3, :3] = self._axes.T @ [[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]] @ self._axes
        matrix[:3, 3] = self._center - matrix[:3, :3] @ self._center
        return matrix

    def _first_camera(self) -> sm.Camera:
        wanted, target, up = self._options.camera, self._options.target, self._axes[1]
        if isinstance(wanted, int):
            cameras = self.model.cameras
            if wanted >= len(cameras):
                known = f"Use 0 to {len(cameras) - 1}." if cameras else "It has none."
                raise ValueError(f"{self._path} has no camera {wanted}. {known}")
            camera = cameras[wanted]
        elif isinstance(wanted, tuple):
            camera = sm.Camera(wanted, target or self._center, up=up, fov=45)
        else:
            camera = fit_to_bounds(self._bounds, self._options.size, self._axes, wanted)
        return replace(camera, target=target) if target else camera

    def _lighting(self) -> sm.Lighting:
        if self._options.lighting == "none":
            return sm.UNLIT
        lighting = partial(sm.Lighting, tone_mapping="all", eye_dome=self._eye_dome)
        if self._options.lighting == "file":
            return lighting(sun=None, lights=self.model.lights, environment=self._environment)
        if self._options.environment:
            return lighting(sun=None, environment=self._environment)
        # A key light over the camera's left shoulder, a fill from its right, and a rim behind.
        sun = partial(sm.Sun, follows_camera=True)
        key = sun((0.45, -0.8, -0.68), color="#fffaf2", intensity=0.85, shadows=self.shadows)
        if self._environment:
            return lighting(sun=replace(key, intensity=0.45), environment=self._environment)
        fill = sun((-0.9, 0.1, -0.45), color="#e6eeff", intensity=0.16)
        rim = sun((-0.3, -0.4, 1), intensity=0.3)
        return lighting(sun=key, lights=[fill, rim], ambient=0.27)

"""Framing and lighting a model, whatever its size, shape and axes."""

import math
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import stillmesh as sm
from stillmesh.cli.clouds import dress_clouds
from stillmesh.cli.console import printable
from stillmesh.cli.softboxes import needs_reflections, softboxes

# Right, up and front, as rows.
_AXES = {
    "x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
}
# Towards the camera, along those axes. From straight above, the front is at the picture's foot.
_SIDES = {
    "front": (0, 0, 1),
    "back": (0, 0, -1),
    "left": (-1, 0, 0),
    "right": (1, 0, 0),
    "top": (0, 1, 1e-4),
    "bottom": (0, -1, 1e-4),
}
_Z_UP = (".stl", ".dae", ".urdf", ".xml", ".mjcf", ".las", ".laz")
_THREE_QUARTERS = (0.6, 0.45, 1)
_FACING_THIN_AXIS = [(1, 0.2, 0.25), (0.45, 0.9, 1), (0.25, 0.2, 1)]
_THIN = 0.12
_FOV = 32
_FILL = 0.88  # of the picture's tighter direction
_PROBE_PIXELS = 256
_CLIP_SAMPLES = 12
_SLATE = "#333945"
_BEHIND_GLASS = "#8c8c8c"  # tone mapping would deepen the hue of a dark colour seen through it
_BACKGROUND_BLUR = 0.25


class Studio:
    """A loaded file with its clip, camera and lighting, as the command's options ask."""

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
        self._eye_dome = float(dress_clouds(self.model, self._axes[1]))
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

    def stage(self) -> sm.Frame:
        """An empty frame with the lighting and background, and no camera."""
        return sm.Frame(lighting=self._lighting(), background=self._background)

    def frame(self, time: float, degrees: float = 0) -> sm.Frame:
        """The model at a time in its clip, turned about its centre. The frame has no camera."""
        frame = self.stage()
        frame.draw(self._posed(time), matrix=self._turn(degrees))
        return frame

    def close_in(self, screen: sm.Offscreen, moments: Iterable[tuple[float, float]]) -> None:
        """Fit the picture to the outline of these frames, which a bounding box overstates."""
        if self.framed_bounds is None:
            return
        frames = [self.frame(*moment) for moment in moments]
        longest = max(self._options.size)
        width, height = (max(side * _PROBE_PIXELS // longest, 1) for side in self._options.size)
        # A wider view, so that corners which turn towards the camera stay in view.
        wide = replace(self.camera, fov=2 * _FOV if len(frames) > 1 else _FOV)
        covered = _outline(screen, frames, wide, (width, height))
        if not covered.any() and self._options.camera is None:  # a sheet, seen from behind
            wide = replace(wide, position=2 * self._center - wide.position)
            covered = _outline(screen, frames, wide, (width, height))
        if not covered.any():
            return
        rows, columns = np.nonzero(covered)
        xs, ys = (columns.min() - 1, columns.max() + 1), (rows.min() - 1, rows.max() + 1)
        middle = wide.ray((np.mean(xs), np.mean(ys)), (width, height))[1]
        target = wide.position + middle * math.dist(wide.position, wide.target)
        # From straight above or below, the least change of aim would spin the picture.
        ups = {"top": -self._axes[2], "bottom": self._axes[2]}
        aimed = sm.Camera(
            wide.position, target, up=ups.get(self._options.camera, wide.up), fov=wide.fov
        )
        origins, rays = wide.ray([(x, y) for x in xs for y in ys], (width, height))
        corners = aimed.project(origins + rays, (width, height))
        share = np.abs((2 * corners + 1) / (width, height) - 1).max() / _FILL
        fov = 2 * math.atan(math.tan(math.radians(wide.fov) / 2) * max(share, 0.2))
        self.camera = replace(aimed, fov=math.degrees(fov))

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
            extents = np.abs(self._axes) @ np.ptp(self._bounds, axis=0)
            thin = extents.min() < _THIN * sorted(extents)[1]
            best = _FACING_THIN_AXIS[extents.argmin()] if thin else _THREE_QUARTERS
            direction = -(np.array(_SIDES[wanted] if wanted else best) @ self._axes)
            aspect = self._options.size[0] / self._options.size[1]
            camera = sm.Camera.framing(
                self._bounds, direction=direction, up=up, fov=_FOV, aspect=aspect
            )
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


def _outline(
    screen: sm.Offscreen, frames: list[sm.Frame], camera: sm.Camera, size: tuple[int, int]
) -> np.ndarray:
    """Which pixels any of the frames covers."""
    covered = np.zeros(size[::-1], bool)
    for frame in frames:
        frame.lighting, frame.background = sm.UNLIT, "transparent"
        covered |= screen.render(frame, camera, size=size).color.any(axis=2)
    return covered

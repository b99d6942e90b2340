"""Recording frames to a video file."""

import os
from pathlib import Path

from stillmesh.core.checks import as_number, as_size
from stillmesh.planning.limits import Limits
from stillmesh.recording.frame import Frame
from stillmesh.screens.alpha import over_black
from stillmesh.screens.native.offscreen import Offscreen
from stillmesh.screens.orbit import Orbit
from stillmesh.screens.recorders.recorder import Recorder
from stillmesh.screens.recorders.video_encoders import GIF_FPS, SUFFIXES, open_encoder
from stillmesh.screens.screen import DEFAULT_LIMITS
from stillmesh.world.camera import Camera


class VideoRecorder(Recorder):
    """A screen that adds each frame to an .mp4, .webm or .gif file. Its ticks are `1 / fps` apart.

    Frames go to `name.partial.mp4`, which takes the place of `path` on closing. A recording that
    is cut short, by an exception or a full disk, keeps its frames but never replaces an older file.
    Frames with no camera are all seen from where the first was.

    Args:
        fps: Frames a second; at most 50 for a GIF.
        samples: For each pixel; 4 smooths edges.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        width: int,
        height: int,
        *,
        fps: float = 30,
        samples: int = 4,
        limits: Limits = DEFAULT_LIMITS,
    ) -> None:
        suffix = Path(path).suffix.lower()
        if suffix not in SUFFIXES:
            raise ValueError(f"path is {str(path)!r}. End it in one of {', '.join(SUFFIXES)}.")
        fps = as_number(fps, "fps", 0.01, GIF_FPS if suffix == ".gif" else 1000)
        super().__init__(as_size((width, height)), limits, fps)
        self._orbit = Orbit()
        self._offscreen = Offscreen(width, height, samples=samples, limits=limits)
        try:
            self._open_output(Path(path), lambda partial: open_encoder(partial, self._size, fps))
        except BaseException:
            self._offscreen.close()
            raise

    def show(self, frame: Frame, camera: Camera | None = None) -> None:
        """Add a frame to the video. `camera` replaces that of its first pass."""
        recording = self._accept_shown(frame, camera)
        image = self._offscreen.render(frame, camera or self._orbit.camera(recording, self._size))
        self._stats = image.stats
        self._record(over_black(image.color))  # a video has no alpha

    def prepare(self, frame: Frame, camera: Camera | None = None) -> None:
        """Compile and upload what a frame needs, without adding it to the video."""
        self._require_open()
        self._offscreen.prepare(frame, camera)

    def _viewer_camera(self) -> Camera | None:
        return self._named_camera or self._orbit.current

    def _close(self) -> None:
        try:
            super()._close()
        finally:
            self._offscreen.close()

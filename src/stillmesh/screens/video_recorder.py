"""Recording frames to a video file."""

import os
import warnings
import weakref
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import TracebackType

import numpy as np

from stillmesh.errors import DeviceError
from stillmesh.planning.limits import Limits
from stillmesh.recording.frame import Frame
from stillmesh.screens.offscreen import Offscreen
from stillmesh.screens.orbit import Orbit
from stillmesh.screens.screen import DEFAULT_LIMITS, Screen
from stillmesh.screens.video_encoders import GIF_FPS, SUFFIXES, open_encoder
from stillmesh.world.camera import Camera
from stillmesh.world.checks import as_number, as_size
from stillmesh.world.color import to_linear, to_srgb


class VideoRecorder(Screen):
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
            self._take = _Take(Path(path), self._size, fps)
        except BaseException:
            self._offscreen.close()
            raise
        self._forgotten = weakref.finalize(self, self._take.cut_short)

    def show(self, frame: Frame, camera: Camera | None = None) -> None:
        """Add a frame to the video. `camera` replaces that of its first pass."""
        recording = self._accept(frame, camera)
        image = self._offscreen.render(frame, camera or self._orbit.camera(recording, self._size))
        self._stats = image.stats
        pixels = np.ascontiguousarray(image.color[..., :3])
        if recording.background[3] < 1:  # a video has no alpha: it is laid over black
            linear = to_linear(np.arange(256) / 255)[pixels] * (image.color[..., 3:] / 255)
            pixels = (to_srgb(linear) * 255 + 0.5).astype(np.uint8)
        try:
            self._take.add(pixels)
        except DeviceError:
            self.close()
            raise

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        try:
            if error is not None and not (isinstance(error, SystemExit) and not error.code):
                self._forgotten()
        finally:
            self.close()

    def _close(self) -> None:
        self._forgotten.detach()
        try:
            self._take.finish()
        finally:
            self._offscreen.close()


class _Take:
    """A video on its way to `path`."""

    def __init__(self, path: Path, size: tuple[int, int], fps: float) -> None:
        self._path = path.resolve()
        if self._path.is_dir() or not self._path.parent.is_dir():
            raise ValueError(f"path is {str(path)!r}, expected a file in a folder that exists.")
        self._frames = 0
        self._running_in: int | None = os.getpid()  # a forked child must leave the file alone
        for number in count(1):
            mark = "partial" if number == 1 else f"partial-{number}"
            self._partial = self._path.with_name(f"{self._path.stem}.{mark}{path.suffix}")
            with suppress(FileExistsError):
                self._partial.touch(exist_ok=False)
                break
        try:
            self._encoder = open_encoder(self._partial, size, fps)
        except BaseException:
            self._partial.unlink()
            raise

    def add(self, pixels: np.ndarray) -> None:
        try:
            self._encoder.add(pixels)
        except OSError as error:
            with suppress(OSError):
                self._stop()
            raise self._failure(error) from error
        self._frames += 1

    def finish(self) -> None:
        try:
            if not self._stop():
                return
            if self._frames:
                self._partial.replace(self._path)
            else:
                self._partial.unlink()
        except OSError as error:
            raise self._failure(error) from error

    def cut_short(self) -> None:
        with suppress(OSError):
            if not self._stop():
                return
        if (kept := self._keep()) and kept != self._path:
            warnings.warn(
                f"The recording was cut short, so {self._path} is unchanged. "
                f"Its {self._frames} frames are in {kept}.",
                stacklevel=1,
            )

    def _stop(self) -> bool:
        """Close the file, and say whether that was still to do."""
        if self._running_in != os.getpid():
            return False
        self._running_in = None
        self._encoder.finish()
        return True

    def _keep(self) -> Path | None:
        """Where the frames of an unfinished video end up."""
        if not self._partial.exists():
            return None
        if not (self._frames and self._partial.stat().st_size):
            self._partial.unlink()
            return None
        return self._partial if self._path.exists() else self._partial.replace(self._path)

    def _failure(self, error: OSError) -> DeviceError:
        kept = self._keep()
        saved = f"What was written is in {kept}." if kept else "Nothing was written."
        return DeviceError(f"Cannot write {self._path}: {error.strerror}. {saved}")

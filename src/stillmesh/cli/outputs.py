"""Writing frames to the kind of file that a suffix names."""

from collections.abc import Callable
from pathlib import Path

import stillmesh as sm
from stillmesh.cli.console import progress

PICTURES = (".png", ".jpg", ".jpeg", ".webp")
VIDEOS = (".mp4", ".webm", ".gif")
PAGE = ".html"
SAMPLES = 4


def kind_of(path: Path, allowed: tuple[str, ...]) -> str:
    suffix = path.suffix.lower()
    if suffix not in allowed:
        raise ValueError(f"Cannot write {path}. End its name in one of {', '.join(allowed)}.")
    return suffix


def record(
    recorder: "sm.VideoRecorder",
    frame_at: Callable[[float], sm.Frame],
    duration: float,
    fps: float,
) -> None:
    """Show the frames from time 0 up to `duration`, and close the recorder."""
    with recorder:
        for index in progress(range(max(round(duration * fps), 1)), "frames"):
            recorder.show(frame_at(index / fps))

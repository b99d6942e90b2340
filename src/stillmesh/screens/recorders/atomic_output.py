"""Writes to a partial file and renames it on success, so a failure leaves the old file intact."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from stillmesh.errors import DeviceError


class Encoder(Protocol):
    """Writes frames into one file."""

    def add(self, frame: Any, /) -> None: ...

    def finish(self) -> None: ...


class AtomicOutput:
    """Frames go to `name.partial.suffix`, which takes the place of `path` once finished."""

    def __init__(self, path: Path, open_encoder: Callable[[Path], Encoder]) -> None:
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
            self._encoder = open_encoder(self._partial)
        except BaseException:
            self._partial.unlink()
            raise

    def add(self, frame: Any) -> None:
        try:
            self._encoder.add(frame)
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
        """Where the frames of an unfinished recording end up."""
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

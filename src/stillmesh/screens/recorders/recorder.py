"""What screens that write a file have in common."""

import weakref
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any

from stillmesh.errors import DeviceError
from stillmesh.screens.recorders.atomic_output import AtomicOutput, Encoder
from stillmesh.screens.screen import Screen


class Recorder(Screen):
    """Closing finishes its file. An exception, or dropping it unclosed, cuts the file short."""

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        try:
            if error is not None and not (isinstance(error, SystemExit) and not error.code):
                self._cut_short()
        finally:
            self.close()

    def _open_output(self, path: Path, open_encoder: Callable[[Path], Encoder]) -> None:
        self._output = AtomicOutput(path, open_encoder)
        self._cut_short = weakref.finalize(self, self._output.cut_short)

    def _record(self, frame: Any) -> None:
        try:
            self._output.add(frame)
        except DeviceError:
            self.close()
            raise

    def _close(self) -> None:
        self._cut_short.detach()
        self._output.finish()

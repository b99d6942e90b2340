"""Further contexts for a software driver, which transforms each context's vertices on one core."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from stillmesh.errors import DeviceError
from stillmesh.planning.limits import Limits
from stillmesh.screens.native.context import Context

if TYPE_CHECKING:
    from stillmesh.screens.native.renderer import Renderer

_JobT = TypeVar("_JobT")
# Each holds its own copy of the geometry, and planning for more would queue for Python's lock.
_MOST_CONTEXTS = 8


def usable_contexts() -> int:
    """How many contexts to keep busy: one for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_CONTEXTS)


class Workers:
    """The renderers that help a screen's own with heavy batches. Each is opened at first need."""

    def __init__(self, open_context: Callable[[], Context], limits: Limits) -> None:
        self._open_context, self._limits = open_context, limits
        self._renderers: list[Renderer] = []
        self._lock = threading.Lock()

    def share(
        self,
        first: "Renderer",
        count: int,
        jobs: Iterator[_JobT],
        do: Callable[["Renderer", _JobT], None],
    ) -> None:
        """Do all the jobs on up to `count` renderers at once, `first` on this thread."""
        errors: list[BaseException] = []
        taking = threading.Lock()

        def work(renderer: "Renderer", job: _JobT | None) -> None:
            try:
                while job is not None and not errors:
                    do(renderer, job)
                    with taking:
                        job = next(jobs, None)
            except BaseException as error:
                errors.append(error)

        # Each has a job from the start, so that all compile and upload in the first batch.
        helpers = self._get(count - 1)
        own, *others = [next(jobs, None) for _ in range(1 + len(helpers))]
        threads = [threading.Thread(target=work, args=a) for a in zip(helpers, others, strict=True)]
        try:
            for thread in threads:
                thread.start()
            work(first, own)
            for thread in threads:
                thread.join()
        except BaseException as error:  # Ctrl-C while waiting
            errors.insert(0, error)
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
        if errors:
            raise errors[0]

    def close(self) -> None:
        while self._renderers:
            self._renderers.pop().close()

    def abandon(self) -> None:
        """For a screen that was dropped unclosed."""
        while self._renderers:
            self._renderers.pop().context.abandon()

    def _get(self, count: int) -> "list[Renderer]":
        from stillmesh.screens.native.renderer import Renderer

        with self._lock, suppress(DeviceError):  # with fewer, the batch only takes longer
            while len(self._renderers) < count:
                self._renderers.append(Renderer(self._open_context(), self._limits))
        return self._renderers[:count]

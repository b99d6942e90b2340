"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

import stillmesh as sm

_ItemT = TypeVar("_ItemT")

USER_ERRORS = (sm.Error, ValueError, OSError, MemoryError)
_BAR_WIDTH = 24
_LOG_PERIOD = 2.0  # seconds between lines of progress, where a line cannot be drawn over


def explain(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return "There is not enough memory." if isinstance(error, MemoryError) else str(error)


def printable(text: str) -> str:
    """Text with its control characters escaped, so that names from a file are safe to print."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def print_error(message: str) -> None:
    _erase_bar()
    print(f"stillmesh: {printable(message)}", file=sys.stderr, flush=True)


def print_line(line: str) -> None:
    _erase_bar()
    print(printable(line), flush=True)


def progress(items: Sequence[_ItemT], unit: str) -> Iterator[_ItemT]:
    """Yield the items while showing how many are done."""
    total = len(items)
    started = logged = time.monotonic()

    def show(done: int) -> None:
        nonlocal logged
        now = time.monotonic()
        line = f"[{'#' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}] {done}/{total} {unit}"
        if 0 < done < total:
            line += f", {(now - started) * (total - done) / done:.0f} s left"
        if sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif done == total or now > logged + _LOG_PERIOD:
            print(line, file=sys.stderr, flush=True)
            logged = now

    if total < 2:
        yield from items
        return
    try:
        for done, item in enumerate(items):
            show(done)
            yield item
        show(total)
    finally:
        _erase_bar()


def _erase_bar() -> None:
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

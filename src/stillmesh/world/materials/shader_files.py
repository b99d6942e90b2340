"""Following a shader's files on disk."""

import os
import re
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path

_POLL_SECONDS = 0.1
_STAGES = ("vertex", "fragment")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def blank(text: str) -> str:
    """Only the line breaks of `text`, so that what follows keeps its line numbers."""
    return "\n" * text.count("\n")


def without_comments(source: str) -> str:
    return _COMMENT.sub(lambda comment: blank(comment[0]) or " ", source)


def follow_files(reload: Callable[..., None], paths: Iterable[str | os.PathLike[str]]) -> None:
    """Call the bound method `reload` now and after each change, for as long as its owner lives."""
    files = [Path(path).absolute() for path in paths]
    if not files:
        raise ValueError("paths is empty. Name the file or files that hold the hooks.")
    texts = _read(files)
    if texts:
        reload(**_stage_sources(texts))
    elif missing := [file for file in files if not file.is_file()]:  # likely a slip in its name
        warnings.warn(f"{missing[0]} is missing, so the shader waits for it.", stacklevel=3)
    if sys.platform != "emscripten":  # a built page has no threads, and its files never change
        arguments = (weakref.WeakMethod(reload), files, texts)
        threading.Thread(target=_poll, args=arguments, name="stillmesh-watch", daemon=True).start()


def _poll(
    reference: weakref.WeakMethod[Callable[..., None]], files: list[Path], loaded: list[str] | None
) -> None:
    while reload := reference():
        texts = _read(files)
        if texts and texts != loaded:
            loaded = texts
            reload(**_stage_sources(texts))
        del reload
        time.sleep(_POLL_SECONDS)


def _read(files: list[Path]) -> list[str] | None:
    """The files' text, or None while an editor has one of them removed or emptied."""
    try:
        texts = [file.read_text("utf-8-sig", errors="replace") for file in files]
    except OSError:
        return None
    return texts if all(text.strip() for text in texts) else None


def _stage_sources(texts: list[str]) -> dict[str, str | None]:
    texts = [without_comments(text) for text in texts]
    hooks = [{stage for stage in _STAGES if _find_hook(text, stage)} for text in texts]
    shared = [text for text, found in zip(texts, hooks, strict=True) if not found]
    sources: dict[str, str | None] = {}
    for stage, other in (_STAGES, _STAGES[::-1]):
        own = [
            _drop_hook(t, other) for t, found in zip(texts, hooks, strict=True) if stage in found
        ]
        # With no hook anywhere, the compiler's complaint is better than a silent plain material.
        sources[stage] = "\n#line 1\n".join(shared + own) if own or not any(hooks) else None
    return sources


def _find_hook(text: str, stage: str) -> re.Match[str] | None:
    return re.search(rf"\bvoid\s+{stage}\s*\(", text)


def _drop_hook(text: str, stage: str) -> str:
    """Cut out the other stage's hook, which may use words such as `discard`."""
    hook = _find_hook(text, stage)
    if hook is None:
        return text
    depth = 0
    for brace in re.compile("[{}]").finditer(text, hook.end()):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            start, end = hook.start(), brace.end()
            return text[:start] + blank(text[start:end]) + text[end:]
    return text
